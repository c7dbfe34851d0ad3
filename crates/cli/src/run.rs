//! `invar run`.

use std::io::IsTerminal;
use std::io::{self, BufWriter, Read, StdinLock, StdoutLock, Write};
use std::process::ExitCode;

use invar::{Console, Diagnostic, Ending, Location};

use crate::arguments::ProgramArguments;
use crate::{fault, files, render};

/// What a shell reports of a process that aborts.
const ABORTED: u8 = 134;
/// What a shell reports of a process that writes to a closed pipe.
const BROKEN_PIPE: i32 = 141;
/// As in `invar check`: Invar cannot tell how the program goes on.
const STUCK: u8 = 3;

pub fn run(arguments: &ProgramArguments) -> Result<ExitCode, Diagnostic> {
    let sources = files::read_sources(&arguments.files)?;
    let terminal = Terminal {
        input: io::stdin().lock(),
        output: BufWriter::new(io::stdout().lock()),
        is_interactive: io::stdout().is_terminal(),
    };
    let ending =
        invar::run(&sources, &arguments.options()?, &files::read_header, terminal)?.finish();
    Ok(ExitCode::from(match ending {
        Ending::Exited(status) => status as u8,
        Ending::Aborted => ABORTED,
        Ending::Failed(check) => {
            let line = source_line(&check.location);
            anstream::eprintln!("{}", render::check(&check, line.as_deref()));
            ABORTED
        }
        Ending::Stuck { reason, location } => {
            let source_line = location.as_ref().and_then(source_line);
            let diagnostic = Diagnostic { location, source_line, ..fault(reason) };
            anstream::eprintln!("{}", render::rejection(&diagnostic));
            STUCK
        }
    }))
}

fn source_line(location: &Location) -> Option<String> {
    let text = invar::normalize_source(&files::read_header(&location.file)?);
    text.lines().nth(location.line as usize - 1).map(Into::into)
}

struct Terminal {
    input: StdinLock<'static>,
    output: BufWriter<StdoutLock<'static>>,
    is_interactive: bool,
}

impl Terminal {
    /// A program that prints for ever must stop when nobody reads any more.
    fn or_exit(written: io::Result<()>) {
        if written.is_err() {
            std::process::exit(BROKEN_PIPE);
        }
    }
}

impl Console for Terminal {
    fn read(&mut self) -> Option<u8> {
        Self::or_exit(self.output.flush());
        self.input.by_ref().bytes().next()?.ok()
    }

    fn write(&mut self, is_error: bool, bytes: &[u8]) {
        Self::or_exit(if is_error {
            self.output.flush().and_then(|()| io::stderr().write_all(bytes))
        } else {
            self.output.write_all(bytes)
        });
        if self.is_interactive {
            Self::or_exit(self.output.flush());
        }
    }
}
