//! `invar link`.

use std::path::Path;
use std::process::ExitCode;

use invar::link::Link;
use invar::{Diagnostic, Options, SourceFile};

use crate::arguments::VerifyArguments;
use crate::{fault, files, print};

pub fn link(arguments: &VerifyArguments) -> Result<ExitCode, Diagnostic> {
    // A link is for others to see, so it names no folder of this machine.
    let mut shared: Vec<SourceFile> = Vec::new();
    for SourceFile { name, code } in files::read_sources(&arguments.program.files)? {
        let name = Path::new(&name).file_name().unwrap_or_default().to_string_lossy();
        if shared.iter().any(|earlier| earlier.name == name) {
            return Err(fault(format!("a link cannot hold two files that are named `{name}`")));
        }
        shared.push(SourceFile::new(name, invar::normalize_source(&code)));
    }
    let options = Options { include_paths: Vec::new(), ..arguments.options() };
    let fragment = Link::new(shared, options).encode().map_err(|error| fault(error.to_string()))?;
    print(|out| writeln!(out, "{fragment}"))?;
    Ok(ExitCode::SUCCESS)
}
