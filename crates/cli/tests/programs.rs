//! Holds `invar check` against every annotated program under `tests/programs`. The marks are
//! described in `docs/contributing.md`.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output};

use invar::{Report, Status};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs");
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().max_depth(2).into_iter();
    let trials = files
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"))
        .map(|path| {
            Trial::test(path.strip_prefix(&root).unwrap().display().to_string(), move || {
                judge(&path)
            })
        });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

/// Each line that has the mark, with the text from there to the next mark.
fn marks<'a>(text: &'a str, mark: &str) -> Vec<(u32, &'a str)> {
    const MARKS: [&str; 4] = ["// violated:", "// unknown", "// says:", "// never reached"];
    let until_next = |rest: &'a str| {
        let end = MARKS.iter().filter_map(|next| rest.find(next)).min().unwrap_or(rest.len());
        rest[..end].trim()
    };
    let lines = text.lines().zip(1..);
    lines
        .flat_map(|(line, number)| {
            line.split(mark).skip(1).map(move |rest| (number, until_next(rest)))
        })
        .collect()
}

fn judge(path: &Path) -> Result<(), Failed> {
    let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
    let arguments = text.lines().filter_map(|line| line.strip_prefix("// args:"));
    let output = Command::new(env!("CARGO_BIN_EXE_invar"))
        .current_dir(path.parent().unwrap())
        .args(["check", "--format", "json"])
        .arg(path.file_name().unwrap())
        .args(arguments.flat_map(str::split_whitespace))
        .output()?;
    match marks(&text, "// error:").first() {
        Some(&(line, words)) => judge_rejection(&output, line, words),
        None => judge_report(&output, &text),
    }
}

fn judge_rejection(output: &Output, line: u32, words: &str) -> Result<(), Failed> {
    let said = String::from_utf8_lossy(&output.stderr);
    // The quoted source line holds the mark itself.
    let says_it = said.lines().any(|said| said.contains(words) && !said.contains("// error:"));
    if output.status.code() == Some(2) && says_it && said.contains(&format!(":{line}:")) {
        return Ok(());
    }
    Err(format!("expected \"{words}\" on line {line}, but got {}:\n{said}", output.status).into())
}

fn judge_report(output: &Output, text: &str) -> Result<(), Failed> {
    let report: Report = serde_json::from_slice(&output.stdout)
        .map_err(|_| format!("no report: {}", String::from_utf8_lossy(&output.stderr)))?;
    let having = |status| report.checks.iter().filter(move |check| check.status == status);
    let on = |line| report.checks.iter().filter(move |check| check.location.line == line);
    let mut faults = Vec::new();

    let violated: BTreeSet<(u32, &str)> =
        having(Status::Violated).map(|check| (check.location.line, check.kind.into())).collect();
    let failing: BTreeSet<_> = marks(text, "// violated:").into_iter().collect();
    let unknown: BTreeSet<u32> = having(Status::Unknown).map(|check| check.location.line).collect();
    let undecidable: BTreeSet<u32> = marks(text, "// unknown").iter().map(|mark| mark.0).collect();

    for (line, kind) in violated.difference(&failing) {
        faults.push(format!("UNSOUND: line {line} is reported to violate {kind}"));
    }
    for (line, kind) in failing.difference(&violated) {
        let fault = if unknown.contains(line) { "imprecise" } else { "UNSOUND" };
        faults.push(format!("{fault}: line {line} is not reported to violate {kind}"));
    }
    for check in report.checks.iter().filter(|check| check.message.contains("internal error")) {
        faults.push(format!("UNSOUND: line {}: {}", check.location.line, check.message));
    }
    for line in undecidable.difference(&unknown) {
        faults.push(format!("line {line} must stay unknown"));
    }
    for check in having(Status::Unknown).filter(|check| !undecidable.contains(&check.location.line))
    {
        faults.push(format!("imprecise: line {}: {}", check.location.line, check.message));
    }
    for (line, _) in marks(text, "// never reached") {
        if !on(line).any(|check| check.never_reached.is_some()) {
            faults.push(format!("line {line} is not shown as never reached"));
        }
    }
    for (line, words) in marks(text, "// says:") {
        let said: Vec<_> =
            on(line).map(|check| check.never_reached.as_ref().unwrap_or(&check.message)).collect();
        if !said.iter().any(|message| message.contains(words)) {
            faults.push(format!("line {line} does not say \"{words}\", but {said:?}"));
        }
    }
    for (line, number) in text.lines().zip(1..) {
        let is_asserted = line.trim_start().starts_with("assert(") && report.property.is_none();
        if is_asserted
            && on(number).next().is_none()
            && !text.contains("NDEBUG")
            && !text.contains("--no-check")
        {
            faults.push(format!("UNSOUND: the assertion on line {number} is not checked"));
        }
    }
    let status = if !failing.is_empty() {
        1
    } else if !undecidable.is_empty() {
        3
    } else {
        0
    };
    if output.status.code() != Some(status) {
        faults.push(format!("{}, and not {status}", output.status));
    }
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}
