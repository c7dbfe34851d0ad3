//! Writes C that feeds a program its failing inputs.

use invar_interp::Violation;
use invar_ir::{CheckId, EntryId, Program};

pub(crate) fn write(_: &Program, _: CheckId, _: EntryId, _: &Violation) -> String {
    String::new()
}

const FIRST_LINE: &str = "/* A harness written by Invar.";

/// Whether a file's text is a harness, which can be replaced without loss.
pub fn is_harness(text: &str) -> bool {
    text.starts_with(FIRST_LINE)
}
