//! Preprocesses, parses, types and lowers C for the Invar verifier.
//!
//! Text becomes lang-c's tree in [`syntax`], a typed `tree` in `typing`, and the IR in `lower`.
//! This is the only crate that knows C's rules.

mod constant;
pub mod library;
mod logic;
mod lower;
mod misspelling;
mod module;
pub mod monitoring;
mod predicates;
pub mod syntax;
#[cfg(test)]
mod tests;
mod tree;
mod types;
mod typing;

use invar_ir::{ExprId, FunctionId, Program};
use invar_report::{Diagnostic, Options, SourceFile};

use crate::module::{Module, Side};
use crate::monitoring::Instrumenter;
pub use crate::predicates::BadPredicate;
use crate::predicates::Given;
use crate::syntax::Environment;

/// What a program is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Verify,
    /// One run of `main` on real input. Allocation never fails, nothing leaks, and contracts are
    /// ignored.
    Run,
}

/// Compiles and links the files that are not headers. `read` gives the text of an included file
/// that is not among `files`. It inserts no call to a monitor, whatever the options say.
///
/// # Errors
/// The first fault in the program, at the place where it is.
pub fn compile(
    files: &[SourceFile],
    options: &Options,
    purpose: Purpose,
    read: &dyn Fn(&str) -> Option<String>,
) -> Result<Program, Diagnostic> {
    Ok(translate(files, options, purpose, read, &[], None)?.0)
}

/// What each of a user's predicates means in each function whose names it uses. The formulas are
/// of type `BOOL`, and nothing guards their loads and arithmetic.
pub type Predicates = Result<Vec<(FunctionId, ExprId)>, BadPredicate>;

/// Compiles a program for verifying, and with it some C conditions over its variables.
///
/// # Errors
/// The first fault in the program. One in a predicate comes with the program.
pub fn compile_with_predicates(
    files: &[SourceFile],
    options: &Options,
    read: &dyn Fn(&str) -> Option<String>,
    predicates: &[String],
) -> Result<(Program, Predicates), Diagnostic> {
    compile_with_monitors(files, options, Purpose::Verify, read, predicates, None)
}

/// Like [`compile_with_predicates`], with the calls to monitors that `instrumenter` asks for.
///
/// # Errors
/// The first fault in the program, the monitors or the hooks.
pub fn compile_with_monitors(
    files: &[SourceFile],
    options: &Options,
    purpose: Purpose,
    read: &dyn Fn(&str) -> Option<String>,
    predicates: &[String],
    instrumenter: Option<&dyn Instrumenter>,
) -> Result<(Program, Predicates), Diagnostic> {
    let (program, given) = translate(files, options, purpose, read, predicates, instrumenter)?;
    let mut formulas = Vec::new();
    for (index, given) in given.into_iter().enumerate() {
        match given.finish() {
            Ok(more) => formulas.extend(more),
            Err(diagnostic) => return Ok((program, Err(BadPredicate { index, diagnostic }))),
        }
    }
    Ok((program, Ok(formulas)))
}

fn translate(
    files: &[SourceFile],
    options: &Options,
    purpose: Purpose,
    read: &dyn Fn(&str) -> Option<String>,
    predicates: &[String],
    instrumenter: Option<&dyn Instrumenter>,
) -> Result<(Program, Vec<Given>), Diagnostic> {
    let is_plain_run = purpose == Purpose::Run;
    let environment = Environment { files, options, is_plain_run, opens_files: false, read };
    let mut module = Module::new(&environment);
    module.predicates.resize_with(predicates.len(), Given::default);
    for file in files.iter().filter(|file| !file.is_header()) {
        let id = module.sources.add(&file.name, &file.code, false);
        let unit = syntax::parse_file(id, &mut module.sources, &environment)?;
        for (given, text) in module.predicates.iter_mut().zip(predicates) {
            given.read(text, &file.name, &mut module.sources, &environment);
        }
        typing::add_unit(&mut module, &unit, Side::User).map_err(|error| *error)?;
    }
    // A competition's task is no typing exercise, and its undefined functions are meant.
    if options.property.is_none() {
        misspelling::refuse_misspelt_calls(&module).map_err(|error| *error)?;
    }
    module.note_use_of_files();
    if let Some(units) = instrumenter.map(Instrumenter::units) {
        monitoring::add_units(&mut module, units, &environment).map_err(|error| *error)?;
    }
    let program =
        lower::lower(&mut module, options, purpose, instrumenter).map_err(|error| *error)?;
    debug_assert_eq!(program.validate(), Ok(()));
    Ok((program, module.predicates))
}
