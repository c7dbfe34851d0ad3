//! `invar check FOLDER`: verifies each submission apart, and gives a row for each.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use invar::{Diagnostic, Options, Report, Session, Status};
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::arguments::{CheckArguments, Format};
use crate::{check, fault, files, print, table};

/// Twice what the deepest nesting takes.
const STACK_BYTES: usize = 8 << 20;

/// A C file in the folder, or a folder in it.
struct Submission {
    name: String,
    path: PathBuf,
}

type Outcome = Result<Report, Diagnostic>;

/// The files beside the folder are linked with each submission.
pub fn mark(arguments: &CheckArguments, folder: &Path) -> Result<ExitCode, Diagnostic> {
    let shared: Vec<_> =
        arguments.verify.program.files.iter().filter(|it| *it != folder).cloned().collect();
    if arguments.harness.is_some() || arguments.certificate.is_some() || arguments.dump_ir {
        return Err(fault(
            "`--harness` and `--certificate` take one program, and no folder".into(),
        ));
    }
    // A fault of the marker's is no fault of each submission.
    files::read_sources(&shared)?;
    let (options, submissions) = (arguments.verify.options()?, submissions(folder)?);
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| fault(format!("cannot start threads: {error}")))?;
    let verify = |it: &Submission| verify(it, folder, &shared, &options, arguments);
    let outcomes: Vec<Outcome> = pool.install(|| submissions.par_iter().map(verify).collect());

    let rows = || submissions.iter().map(|it| it.name.as_str()).zip(&outcomes);
    print(|out| match arguments.format {
        None | Some(Format::Csv) => write_table(out, rows()),
        Some(Format::Text) => rows().try_for_each(|(name, outcome)| {
            let summary =
                outcome.as_ref().map_or_else(Diagnostic::to_string, |it| it.tally().to_string());
            let line = format!("{name}: {}: {summary}", verdict(outcome));
            writeln!(out, "{}", line.replace(char::is_control, " "))
        }),
        Some(Format::Json) => {
            let entry = |(name, outcome): (&str, &Outcome)| match outcome {
                Ok(report) => serde_json::json!({"submission": name, "report": report}),
                Err(error) => serde_json::json!({"submission": name, "error": error}),
            };
            serde_json::to_writer_pretty(&mut *out, &rows().map(entry).collect::<Vec<_>>())?;
            writeln!(out)
        }
    })?;
    let statuses = outcomes.iter().map(|it| it.as_ref().map_or(crate::BAD_INPUT, check::status));
    Ok(ExitCode::from(statuses.filter(|&status| status != 0).min().unwrap_or(0)))
}

fn is_c(entry: &DirEntry) -> bool {
    entry.file_type().is_file()
        && entry.path().extension().is_some_and(|it| it.eq_ignore_ascii_case("c"))
}

/// In the order of their names, without links and without what archivers and editors leave behind.
fn entries(path: &Path, depth: usize) -> Result<Vec<DirEntry>, Diagnostic> {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.starts_with('.') && name != "__MACOSX"
    };
    let walk = WalkDir::new(path).min_depth(1).max_depth(depth).sort_by_file_name();
    let all: Result<_, _> = walk.into_iter().filter_entry(is_shown).collect();
    all.map_err(|error| fault(format!("cannot read `{}`: {error}", path.display())))
}

fn submissions(folder: &Path) -> Result<Vec<Submission>, Diagnostic> {
    let entries = entries(folder, 1)?.into_iter().filter(|it| is_c(it) || it.file_type().is_dir());
    let all: Vec<_> = entries
        .map(|it| Submission {
            name: it.file_name().to_string_lossy().into(),
            path: it.into_path(),
        })
        .collect();
    if all.is_empty() {
        return Err(fault(format!("`{}` has no C file and no folder in it", folder.display())));
    }
    Ok(all)
}

fn verify(
    submission: &Submission,
    folder: &Path,
    shared: &[PathBuf],
    options: &Options,
    arguments: &CheckArguments,
) -> Outcome {
    let (start, path) = (Instant::now(), &submission.path);
    let mut paths = match path.is_dir() {
        true => {
            entries(path, usize::MAX)?.into_iter().filter(is_c).map(DirEntry::into_path).collect()
        }
        false => vec![path.clone()],
    };
    if paths.is_empty() {
        return Err(fault("it has no C file".into()));
    }
    paths.extend_from_slice(shared);

    // A submission must not include another one, or a file that would then be quoted in a message.
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let (own, all) = (real(path), real(folder));
    let marker_folders = (shared.iter().filter_map(|it| it.parent()))
        .chain(options.include_paths.iter().map(Path::new))
        .filter_map(real);
    let marker_folders: Vec<PathBuf> = marker_folders.collect();
    let read = |name: &str| {
        let file = real(Path::new(name))?;
        let is_in =
            |folder: &Option<PathBuf>| folder.as_ref().is_some_and(|it| file.starts_with(it));
        let is_header = file.extension().is_some_and(|it| it == "h" || it == "acsl");
        let is_handed_out = match is_in(&all) {
            true => file.parent() == all.as_deref(),
            false => marker_folders.iter().any(|it| file.starts_with(it)),
        };
        (is_in(&own) || is_header && is_handed_out).then(|| files::read_header(name))?
    };
    let mut session = Session::new(&files::read_sources(&paths)?, options, &read)?;
    check::work(&mut session, arguments, options.property.is_some(), start);
    Ok(session.report())
}

fn verdict(outcome: &Outcome) -> String {
    outcome.as_ref().map_or("error".into(), |report| report.verdict.to_string())
}

fn write_table<'a>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = (&'a str, &'a Outcome)>,
) -> io::Result<()> {
    let header = [
        "submission",
        "verdict",
        "violated",
        "unknown",
        "proved",
        "never reached",
        "suppressed",
        "first problem",
        "inputs",
        "assumptions",
    ];
    let row = |(name, outcome): (&str, &Outcome)| {
        let mut row: [String; 10] = Default::default();
        (row[0], row[1]) = (name.into(), verdict(outcome));
        let report = match outcome {
            Ok(report) => report,
            Err(error) => {
                row[7] = error.to_string();
                return row;
            }
        };
        let tally = report.tally();
        let counts = [tally.violated, tally.unknown, tally.proved, tally.never_reached];
        row[2..6].clone_from_slice(&counts.map(|count| count.to_string()));
        row[6] = report.suppressed.to_string();
        let is_problem = |status| status == report.verdict && status != Status::Proved;
        if let Some(check) = report.checks.iter().find(|check| is_problem(check.status)) {
            row[7] = format!("{}:{}: {}", check.location.file, check.location.line, check.message);
            let inputs = check.inputs.iter().map(|it| format!("{} = {}", it.name, it.value));
            row[8] = Vec::from_iter(inputs).join(", ");
        }
        row[9] = report.assumptions.join("; ");
        row
    };
    table::write(out, header, rows.map(row))
}
