//! Tests of typing, linking and lowering that an annotated program cannot express.

mod annotations;
mod errors;
mod graphs;
mod linking;
mod predicates;
mod sizes;

use invar_ir::{Function, Program};
use invar_report::{Diagnostic, Options, SourceFile};

use crate::{Purpose, compile};

fn link(codes: &[&str], options: &Options) -> Result<Program, Diagnostic> {
    let names = ["a.c", "b.c", "c.c"];
    let files: Vec<_> =
        names.iter().zip(codes).map(|(name, code)| SourceFile::new(*name, *code)).collect();
    compile(&files, options, Purpose::Verify, &|_| None)
}

fn lowered(code: &str) -> Program {
    link(&[code], &Options::default()).unwrap_or_else(|error| panic!("{error}"))
}

fn function<'p>(program: &'p Program, name: &str) -> &'p Function {
    program.functions.iter().find(|function| function.name == name).expect("it is lowered")
}
