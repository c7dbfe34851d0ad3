//! `invar check`.

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anstream::AutoStream;
use invar::{DEFAULT_FUEL, Diagnostic, Progress, Report, Session, Status};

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

    // A property is a question of yes or no, so invariants are not worth waiting for.
    let enough = if options.property.is_some() { Progress::Settled } else { Progress::Finished };
    work(&mut session, enough, start, arguments.timeout);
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

fn work(session: &mut Session, enough: Progress, start: Instant, timeout: Option<Duration>) {
    let mut granted = 0;
    while timeout.map_or(granted < DEFAULT_FUEL, |timeout| start.elapsed() < timeout)
        && session.advance(SLICE) < enough
    {
        granted += SLICE;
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
