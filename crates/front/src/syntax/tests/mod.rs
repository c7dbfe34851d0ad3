//! Tests of everything up to lang-c's tree.

mod errors;
mod limits;
mod mending;
mod mutation;
mod positions;
mod preprocessor;

use invar_ir::{FileId, Sources};
use invar_report::{Diagnostic, Options, SourceFile};

use super::{Environment, Unit, parse_file, preprocessed_tokens};

/// Runs a stage on the first of some files.
fn run<T>(
    files: &[(&str, &str)],
    options: &Options,
    stage: fn(FileId, &mut Sources, &Environment) -> Result<T, Diagnostic>,
) -> Result<(T, Sources), Diagnostic> {
    let files: Vec<_> = files.iter().map(|&(name, code)| SourceFile::new(name, code)).collect();
    let environment = Environment {
        files: &files,
        options,
        is_plain_run: false,
        opens_files: false,
        read: &|_| None,
    };
    let mut sources = Sources::default();
    let file = sources.add(&files[0].name, &files[0].code, false);
    Ok((stage(file, &mut sources, &environment)?, sources))
}

fn parse(code: &str) -> Result<(Unit, Sources), Diagnostic> {
    run(&[("a.c", code)], &Options::default(), parse_file)
}

/// The preprocessor's tokens, with a space between each two.
fn expand(files: &[(&str, &str)], options: &Options) -> Result<String, Diagnostic> {
    Ok(run(files, options, preprocessed_tokens)?.0.join(" "))
}
