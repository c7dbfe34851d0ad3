//! The `invar` command: files, the clock and the terminal around the `invar` library.

mod arguments;
mod cache;
mod check;
mod files;
mod link;
mod marking;
mod render;
mod rules;
mod run;
mod slice;
mod smt;
mod table;

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;
use std::time::Instant;

use clap::Parser;
use invar::Diagnostic;

use crate::arguments::Command;

/// Syntax trees are millions of small blocks, on which glibc's allocator slows as the heap grows.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let start = Instant::now();
    let outcome = match Command::parse() {
        Command::Check(arguments) => check::check(&arguments, start),
        Command::Slice(arguments) => slice::slice(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Link(arguments) => link::link(&arguments),
        Command::Header => print(|out| out.write_all(invar::contracts_header().as_bytes()))
            .map(|()| ExitCode::SUCCESS),
        Command::Rules { name } => rules::show(name.as_deref()),
        Command::Smt { file } => smt::smt(&file),
    };
    outcome.unwrap_or_else(|diagnostic| {
        anstream::eprintln!("{}", render::rejection(&diagnostic));
        ExitCode::from(BAD_INPUT)
    })
}

/// A fault that has no place in the source.
fn fault(message: String) -> Diagnostic {
    Diagnostic { message, location: None, help: None, source_line: None }
}

/// A reader that has seen enough, such as `head`, does not change the exit status.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Diagnostic> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(fault(format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}
