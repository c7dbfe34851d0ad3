//! `invar check`.

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anstream::AutoStream;
use invar::{Diagnostic, Progress, Report, Session, Status};

use crate::arguments::{CheckArguments, Format};
use crate::{fault, files, print, render};

/// The fuel between two looks at the clock.
const SLICE: u64 = 50_000;

pub fn check(arguments: &CheckArguments, start: Instant) -> Result<ExitCode, Diagnostic> {
    let options = arguments.verify.options();
    let sources = files::read_sources(&arguments.verify.program.files)?;
    let mut session = Session::new(&sources, &options, &files::read_header)?;
    if arguments.dump_ir {
        print(|out| out.write_all(session.dump_ir().as_bytes()))?;
        return Ok(ExitCode::SUCCESS);
    }

    work(&mut session, arguments, options.property.is_some(), start);
    let report = session.report();

    print(|out| match arguments.format {
        Format::Text => {
            let mut text = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
            render::report(&mut text, &report, &|file| session.source(file), arguments.verbose)?;
            out.write_all(&text.into_inner())
        }
        Format::Json => {
            serde_json::to_writer_pretty(&mut *out, &report)?;
            writeln!(out)
        }
    })?;
    if let Some(path) = &arguments.harness {
        write_harness(&session, &report, path)?;
    }
    // The process is about to end, and taking a large analysis apart would only delay that.
    std::mem::forget(session);
    Ok(ExitCode::from(match report.verdict {
        Status::Proved => 0,
        Status::Violated => 1,
        Status::Unknown => 3,
    }))
}

fn work(session: &mut Session, arguments: &CheckArguments, is_property: bool, start: Instant) {
    let mut fuel = if arguments.timeout.is_some() { u64::MAX } else { arguments.fuel };
    while fuel > 0 && arguments.timeout.is_none_or(|timeout| start.elapsed() < timeout) {
        let slice = fuel.min(SLICE);
        fuel -= slice;
        match session.advance(slice) {
            // A property is a question of yes or no, so invariants are not worth waiting for.
            Progress::Settled if is_property && !session.has_uncertified_proofs() => return,
            Progress::Finished => return,
            Progress::Working | Progress::Settled => {}
        }
    }
}

fn write_harness(session: &Session, report: &Report, path: &Path) -> Result<(), Diagnostic> {
    let Some(harness) = report.checks.iter().find_map(|check| session.harness(check.id)) else {
        eprintln!("note: nothing is violated, so `{}` was not written", path.display());
        return Ok(());
    };
    // `--harness a.c b.c` is an easy slip, and must not cost the user `a.c`.
    if files::read_text(path).is_ok_and(|old| !old.is_empty() && !invar::is_harness(&old)) {
        let message =
            format!("`{}` exists and is not a harness, so it was left alone", path.display());
        return Err(Diagnostic {
            help: Some("give `--harness` another name".into()),
            ..fault(message)
        });
    }
    std::fs::write(path, harness)
        .map_err(|error| fault(format!("cannot write `{}`: {error}", path.display())))
}
