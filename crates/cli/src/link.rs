//! `invar link`.

use std::path::Path;
use std::process::ExitCode;

use invar::link::Link;
use invar::{Diagnostic, Options, Session, SourceFile};

use crate::arguments::VerifyArguments;
use crate::{fault, files, print};

pub fn link(arguments: &VerifyArguments) -> Result<ExitCode, Diagnostic> {
    // A link is for others to see, so it names no folder of this machine.
    let mut shared: Vec<SourceFile> = Vec::new();
    let (sources, given) = (files::read_sources(&arguments.program.files)?, arguments.options()?);
    for SourceFile { name, code } in sources.iter().chain(&given.instrument) {
        let name = Path::new(name).file_name().unwrap_or_default().to_string_lossy();
        if shared.iter().any(|earlier| earlier.name == name) {
            return Err(fault(format!("a link cannot hold two files that are named `{name}`")));
        }
        shared.push(SourceFile::new(name, invar::normalize_source(code)));
    }
    let instrument = shared.split_off(sources.len());
    let options = Options { include_paths: Vec::new(), instrument, ..given.clone() };
    // A link may show an error, but not one that only comes of leaving a header behind.
    if let Err(error) = Session::new(&shared, &options, &|_| None)
        && Session::new(&sources, &given, &files::read_header).is_ok()
    {
        let help = "a link holds only the files that are named, without their folders: name the headers too";
        return Err(Diagnostic { help: Some(help.into()), ..error });
    }
    let fragment = Link::new(shared, options).encode().map_err(|error| fault(error.to_string()))?;
    print(|out| writeln!(out, "{fragment}"))?;
    Ok(ExitCode::SUCCESS)
}
