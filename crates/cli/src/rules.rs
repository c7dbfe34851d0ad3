//! The files of rules that `--instrument` names, and `invar rules`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use invar::{Diagnostic, SourceFile, rules};

use crate::{fault, files, print};

fn example(name: &str) -> Option<SourceFile> {
    let (_, code) = rules::EXAMPLES.into_iter().find(|example| example.0 == name)?;
    Some(SourceFile::new(format!("{name}.json"), code))
}

fn with_examples(error: Diagnostic) -> Diagnostic {
    let names = rules::EXAMPLES.map(|(name, _)| format!("`{name}`")).join(", ");
    Diagnostic { help: Some(format!("the rules that come with Invar are {names}")), ..error }
}

/// The rules, each with the file that it names for its monitors. A file hides an example of the
/// same name.
pub fn read(paths: &[PathBuf]) -> Result<Vec<SourceFile>, Diagnostic> {
    let mut all = Vec::new();
    for path in paths {
        let file = match path.to_str().and_then(example).filter(|_| !path.is_file()) {
            Some(example) => example,
            None => {
                files::read_sources(std::slice::from_ref(path)).map_err(with_examples)?.remove(0)
            }
        };
        if file.is_of_monitors() {
            let help = Some("give the JSON file that names it as its `monitor-file`".into());
            let message = format!("`{}` is C, and not a file of rules", file.name);
            return Err(Diagnostic { help, ..fault(message) });
        }
        // One that cannot be read is reported later, at its name in the rules.
        let monitors = rules::monitor_file(&file).and_then(|name| {
            Some(SourceFile::new(&name, files::read_text(Path::new(&name)).ok()?))
        });
        for file in [file].into_iter().chain(monitors.filter(SourceFile::is_of_monitors)) {
            if !all.contains(&file) {
                all.push(file);
            }
        }
    }
    Ok(all)
}

pub fn show(name: Option<&str>) -> Result<ExitCode, Diagnostic> {
    let text = match name {
        Some(name) => {
            let missing = || with_examples(fault(format!("there are no rules named `{name}`")));
            example(name).ok_or_else(missing)?.code
        }
        None => String::from_iter(rules::EXAMPLES.map(|(name, code)| {
            let description = rules::description(&SourceFile::new(name, code));
            format!("{name:8}{}\n", description.unwrap_or_default())
        })),
    };
    print(|out| out.write_all(text.as_bytes()))?;
    Ok(ExitCode::SUCCESS)
}
