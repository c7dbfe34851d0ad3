//! Runs SMT-LIB 2 scripts on Invar's solver. It is a crate of its own so that the playground does
//! not download it.
//!
//! ```
//! let script = "(declare-const x Int) (assert (< 2 (* 2 x) 5)) (check-sat) (get-value (x))";
//! let mut responses = Vec::new();
//! assert!(invar_smtlib::run(script, &mut responses)?);
//! assert_eq!(responses, b"sat\n((x 2))\n");
//! # Ok::<(), std::io::Error>(())
//! ```

mod commands;
mod operators;
mod queries;
mod scope;
mod syntax;
mod term;

use std::io::{self, Write};

use crate::commands::{Response, Script};
use crate::syntax::{Error, Reader};

/// Writes each command's response as soon as it is known, and tells whether there was no error.
///
/// An error ends the script, since later answers would be about formulas that it did not mean.
/// Only after an error in a `get-` command, which changes nothing, does it go on.
pub fn run(text: &str, out: &mut dyn Write) -> io::Result<bool> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (mut reader, mut script, mut is_clean) = (Reader::new(text), Script::default(), true);
    loop {
        let (outcome, is_query) = match reader.command() {
            Ok(None) => return Ok(is_clean),
            Ok(Some(command)) => (script.execute(command), commands::is_query(command)),
            Err(error) => (Err(error), false),
        };
        match outcome {
            Ok(Response::Done | Response::Exit) if script.options.print_success => {
                writeln!(out, "success")?;
            }
            Ok(Response::Done) => continue,
            Ok(Response::Exit) => {}
            Ok(Response::Text(ref text)) => writeln!(out, "{text}")?,
            Err(ref error) => writeln!(out, "{}", complaint(text, error))?,
        }
        out.flush()?;
        is_clean &= outcome.is_ok();
        if matches!(outcome, Ok(Response::Exit)) || outcome.is_err() && !is_query {
            return Ok(is_clean);
        }
    }
}

fn complaint(text: &str, error: &Error) -> String {
    let before = &text[..error.offset];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
    let message = error.message.replace('"', "\"\"").replace(char::is_control, " ");
    format!("(error \"line {line} column {column}: {message}\")")
}
