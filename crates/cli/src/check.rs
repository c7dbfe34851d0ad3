//! `invar check`.

use std::io;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anstream::AutoStream;
use invar::{Diagnostic, Progress, Report, Roster, Session, Status};

use crate::arguments::{CheckArguments, Format};
use crate::cache::CacheFile;
use crate::{fault, files, marking, print, render, table};

/// The fuel between two looks at the clock.
const SLICE: u64 = 50_000;

pub fn check(arguments: &CheckArguments, start: Instant) -> Result<ExitCode, Diagnostic> {
    if let Some(folder) = arguments.verify.program.files.iter().find(|path| path.is_dir()) {
        return marking::mark(arguments, folder);
    }
    let options = arguments.verify.options()?;
    let sources = files::read_sources(&arguments.verify.program.files)?;
    // A cache has no evidence to write out, and a competition's tasks are there to be timed.
    let wants_evidence = arguments.harness.is_some() || arguments.certificate.is_some();
    let is_cached = !arguments.no_cache && !wants_evidence && options.property.is_none();
    let open =
        || CacheFile::open(arguments.cache.as_deref(), &arguments.verify.program.files, &options);
    let stored = is_cached.then(open).flatten();
    let cache = stored.as_ref().map(|it| &it.cache);
    let mut session = Session::with(&sources, &options, &files::read_header, Roster::FULL, cache)?;
    if arguments.dump_ir {
        print(|out| out.write_all(session.dump_ir().as_bytes()))?;
        return Ok(ExitCode::SUCCESS);
    }

    work(&mut session, arguments, options.property.is_some(), start);
    let report = session.report();

    print(|out| match arguments.format {
        None | Some(Format::Text) => {
            let mut text = AutoStream::new(Vec::new(), AutoStream::choice(&io::stdout()));
            let shown = (arguments.verbose, arguments.min_rank);
            render::report(&mut text, &report, &|file| session.source(file), shown)?;
            out.write_all(&text.into_inner())
        }
        Some(Format::Csv) => table::checks(out, &report),
        Some(Format::Json) => {
            serde_json::to_writer_pretty(&mut *out, &report)?;
            writeln!(out)
        }
    })?;
    stored.iter().for_each(CacheFile::save);
    if let Some(path) = &arguments.harness {
        write_harness(&session, &report, path)?;
    }
    if let Some(path) = &arguments.certificate {
        write_certificate(&session, &report, path)?;
    }
    // The process is about to end, and taking a large analysis apart would only delay that.
    std::mem::forget((session, stored));
    Ok(ExitCode::from(status(&report)))
}

pub fn status(report: &Report) -> u8 {
    match report.verdict {
        Status::Proved => 0,
        Status::Violated => 1,
        Status::Unknown => 3,
    }
}

pub fn work(session: &mut Session, arguments: &CheckArguments, is_property: bool, start: Instant) {
    session.limit(if arguments.timeout.is_some() { u64::MAX } else { arguments.fuel });
    while !session.is_exhausted() && arguments.timeout.is_none_or(|it| start.elapsed() < it) {
        match session.advance(SLICE) {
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
    write_over(path, &harness, "harness", "harness", invar::is_harness)
}

fn write_certificate(session: &Session, report: &Report, path: &Path) -> Result<(), Diagnostic> {
    let Some(certificate) = session.certificate().finish() else {
        let has_proof = report.checks.iter().any(|check| check.status == Status::Proved);
        let reason = if has_proof { "no proof can be exported" } else { "no check is proved" };
        eprintln!("note: {reason}, so `{}` was not written", path.display());
        return Ok(());
    };
    write_over(path, &certificate, "certificate", "certificate", invar::is_certificate)
}

/// Writes the file of `--option`, unless that would replace a file of another kind:
/// `--harness a.c b.c` is an easy slip, and must not cost the user `a.c`.
pub fn write_over(
    path: &Path,
    text: &str,
    kind: &str,
    option: &str,
    is_kind: fn(&str) -> bool,
) -> Result<(), Diagnostic> {
    // Reading a pipe or a terminal would wait for ever.
    if path.is_file() && files::read_text(path).is_ok_and(|old| !old.is_empty() && !is_kind(&old)) {
        let message =
            format!("`{}` exists and is not a {kind}, so it was left alone", path.display());
        return Err(Diagnostic {
            help: Some(format!("give `--{option}` another name")),
            ..fault(message)
        });
    }
    std::fs::write(path, text)
        .map_err(|error| fault(format!("cannot write `{}`: {error}", path.display())))
}
