//! Writes the programs of the Invar C verifier as C, for people and for other verifiers.
//!
//! The text behaves as the interpreter does, and a check that fails in one fails in the other.
//! Where C cannot say something, the result has a note, or the program is refused.
//!
//! For each function, `checks` drops the checks that C's operations imply, and `flow` folds
//! temporaries and conditions. `statements` writes each node, `structure` nests the nodes, and
//! `scopes` places the declarations. Then `unit` orders and names all that `main` needs.

mod calls;
mod checks;
mod expressions;
mod flow;
mod functions;
mod initializers;
mod layout;
mod names;
mod numbers;
mod places;
mod printing;
mod scopes;
mod statements;
mod structure;
mod support;
mod tree;
mod types;
mod unit;
mod writer;

use invar_base::Fuel;
use invar_ir::Program;
use invar_report::{Diagnostic, Integers, Options};

use crate::unit::Unit;
use crate::writer::Writer;

const FIRST_WORDS: &str = "/* Written by Invar";

/// One C file.
pub struct Emitted {
    pub text: String,
    /// Where it means less than the program does. Its first comment has these too.
    pub notes: Vec<String>,
}

/// Writes a program that was compiled with these options. `caveat` becomes its first note.
///
/// # Errors
/// The first thing that the program does and C cannot.
pub async fn emit(
    program: &Program,
    options: &Options,
    caveat: Option<&str>,
    fuel: &Fuel,
) -> Result<Emitted, Diagnostic> {
    if options.integers == Integers::Math {
        let message = "a program with unbounded integers cannot be written as C".into();
        let help = Some("use machine integers".into());
        return Err(Diagnostic { message, location: None, help, source_line: None });
    }
    let mut writer = Writer::new(program, options);
    writer.notes.extend(caveat.map(String::from));
    let (mut unit, roots) = Unit::new(writer, fuel).await;
    if let Some(refusal) = unit.writer.refusal.take() {
        return Err(refusal);
    }
    let text = unit.text(roots);
    Ok(Emitted { text, notes: unit.writer.notes.into_iter().collect() })
}

/// Whether a file's text came from [`emit`], and can be replaced without loss.
pub fn is_emitted(text: &str) -> bool {
    text.starts_with(FIRST_WORDS)
}
