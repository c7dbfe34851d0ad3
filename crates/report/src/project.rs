//! The user's source files, and places in them.

use serde::{Deserialize, Serialize};

/// One file of C. A name that ends in `.h` is only included; any other is compiled and linked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    pub code: String,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, code: impl Into<String>) -> Self {
        Self { name: name.into(), code: code.into() }
    }

    pub fn is_header(&self) -> bool {
        self.name.ends_with(".h")
    }
}

/// A file's text as positions count it, however an editor saved it.
pub fn normalize_source(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// A stretch of source. Lines and columns count from 1, a column is a Unicode scalar value, and
/// the end is exclusive.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}
