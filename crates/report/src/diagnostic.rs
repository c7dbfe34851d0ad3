//! Why a program was not accepted.

use serde::{Deserialize, Serialize};

use crate::Location;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The cause in plain words, with code between backticks.
    pub message: String,
    /// Absent when the fault is in the options, or in the program as a whole.
    pub location: Option<Location>,
    /// What to do about it.
    pub help: Option<String>,
    /// The line at `location`, for those who do not hold the file that it names.
    pub source_line: Option<String>,
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(Location { file, line, column, .. }) = &self.location {
            write!(out, "{file}:{line}:{column}: ")?;
        }
        out.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
