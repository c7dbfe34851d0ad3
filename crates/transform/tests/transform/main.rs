//! The transformations, on C programs.

mod generator;
mod modular;
mod termination;

use invar_front::Purpose;
use invar_ir::Program;
use invar_report::{Options, SourceFile};

fn compile(code: &str) -> Program {
    let files = [SourceFile::new("main.c", code)];
    invar_front::compile(&files, &Options::default(), Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error}\n{code}"))
}
