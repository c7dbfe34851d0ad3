//! Reads the user's files.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use invar::{Diagnostic, SourceFile};

/// More than the front end takes, so that it is the one to refuse, and little enough to read at once.
const MOST_BYTES: u64 = 64 << 20;

pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn read_sources(paths: &[PathBuf]) -> Result<Vec<SourceFile>, Diagnostic> {
    let read = |path: &PathBuf| match read_text(path) {
        Ok(code) => Ok(SourceFile::new(path.to_string_lossy(), code)),
        Err(error) => Err(crate::fault(format!("cannot read `{}`: {error}", path.display()))),
    };
    paths.iter().map(read).collect()
}

/// The [`invar::Reader`] for included files.
pub fn read_header(name: &str) -> Option<String> {
    read_text(Path::new(name)).ok()
}
