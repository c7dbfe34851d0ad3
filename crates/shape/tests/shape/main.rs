//! The shape analysis on C programs, against real executions.

mod contracts;
mod drawings;
mod executions;
mod generator;
mod numbers;
mod recursive;

use std::ops::Range;

use invar_front::Purpose;
use invar_ir::Program;
use invar_report::{Options, SourceFile};

/// `INVAR_SEEDS=FIRST..END` chooses other random programs.
fn seeds(quick: Range<u64>) -> Range<u64> {
    let Ok(seeds) = std::env::var("INVAR_SEEDS") else { return quick };
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn compile(code: &str, options: &Options) -> Program {
    let files = [SourceFile::new("main.c", code)];
    invar_front::compile(&files, options, Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error:?}\n{code}"))
}
