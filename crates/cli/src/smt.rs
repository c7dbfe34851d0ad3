//! `invar smt`.

use std::path::Path;
use std::process::ExitCode;

use invar::Diagnostic;

use crate::{BAD_INPUT, fault, print};

pub fn smt(path: &Path) -> Result<ExitCode, Diagnostic> {
    let script = std::fs::read(path)
        .map_err(|error| fault(format!("cannot read `{}`: {error}", path.display())))?;
    let mut is_clean = true;
    print(|out| {
        invar_smtlib::run(&String::from_utf8_lossy(&script), out).map(|outcome| is_clean = outcome)
    })?;
    Ok(if is_clean { ExitCode::SUCCESS } else { ExitCode::from(BAD_INPUT) })
}
