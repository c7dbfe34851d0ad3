//! Reports and errors as text, in the manner of rustc.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use invar::{
    Call, Check, CheckKind, Diagnostic, Engine, Gap, Integers, Location, Rank, Report, RuleUse,
    State, Status, Suggestion, SuggestionKind, Warning, WrittenInvariant,
};

/// More than this many unknown checks would only scroll by.
const MOST_UNKNOWN: usize = 20;

pub fn rejection(diagnostic: &Diagnostic) -> String {
    let mut group = Group::with_title(Level::ERROR.primary_title(&diagnostic.message));
    if let Some(location) = &diagnostic.location {
        group = place(group, location, diagnostic.source_line.as_deref(), None);
    }
    group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(help)));
    Renderer::styled().render(&[group])
}

pub fn check(check: &Check, line: Option<&str>) -> String {
    let level = match check.status {
        Status::Violated => Level::ERROR.with_name("violated"),
        Status::Unknown => Level::WARNING.with_name("unknown"),
        Status::Proved if check.never_reached.is_some() => Level::INFO.with_name("never reached"),
        Status::Proved => Level::NOTE.with_name("proved"),
    };
    let title = check.never_reached.as_ref().unwrap_or(&check.message);
    let id = check.rank.map_or(check.kind.to_string(), |rank| format!("{}, {rank}", check.kind));
    let group = Group::with_title(level.primary_title(title).id(id));
    let mut group = place(group, &check.location, line, Some(&check.extent));

    let inputs =
        check.inputs.iter().map(|input| ("input", format!("{} = {}", input.name, input.value)));
    let calls = check.calls.iter().map(|Call { text, location }| {
        ("inside", format!("`{text}` at {}:{}", location.file, location.line))
    });
    // These engines give what holds at a loop or of a call, which may be false at the check.
    let is_remote = matches!(check.engine, Some(Engine::Induction | Engine::Predicates));
    let role = if is_remote { "follows from the invariant" } else { "known here" };
    let invariant = check.invariant.iter().map(|invariant| (role, invariant.clone()));
    let runs = check.runs.map(|runs| match runs {
        1 => ("note", "the program has one execution, and it was run".into()),
        _ => ("note", format!("all {runs} executions were run")),
    });
    let rung = check.rung.iter().map(|rung| ("proved by", rung.clone()));
    let gap = check.gap.iter().flat_map(|Gap { message, states }| {
        let states = states.iter().map(|State { title, location, values }| {
            let values: Vec<_> =
                values.iter().map(|(name, value)| format!("{name} = {value}")).collect();
            ("state", format!("{title} (line {}): {}", location.line, values.join(", ")))
        });
        [("note", message.clone())].into_iter().chain(states)
    });
    let hint = check.hint.iter().map(|hint| ("help", hint.clone()));
    let is_unset = check.status == Status::Violated && check.kind == CheckKind::Uninitialized;
    let as_input = is_unset
        .then(|| ("help", "to treat it as an input, use `--no-check uninitialized`".into()));
    let reasons = invariant.chain(runs).chain(rung).chain(gap);
    for (name, text) in calls.chain(inputs).chain(reasons).chain(hint).chain(as_input) {
        group = group.element(Level::NOTE.with_name(name).message(printable(&text)));
    }
    Renderer::styled().render(&[group])
}

fn warning(warning: &Warning, line: Option<&str>) -> String {
    let title = Level::WARNING.primary_title(&warning.message).id(<&str>::from(warning.kind));
    Renderer::styled().render(&[place(Group::with_title(title), &warning.location, line, None)])
}

/// The clauses on offer at one place, with how many failures they stand for.
fn offer(suggestions: &[&Suggestion], failures: usize, line: Option<&str>) -> String {
    let Suggestion { function, kind, location, .. } = suggestions[0];
    let title = match (failures, kind) {
        (1.., _) => Level::ERROR.with_name("needs a precondition").primary_title(format!(
            "nothing says that the pointers which `{function}` uses are valid"
        )),
        (_, SuggestionKind::TypeInvariant) => Level::HELP.primary_title("a type invariant"),
        (_, SuggestionKind::LoopInvariant) => Level::HELP.primary_title("annotations for a loop"),
        _ => Level::HELP.primary_title(format!("for the contract of `{function}`")),
    };
    let mut group = place(Group::with_title(title), location, line, None);
    for (at, Suggestion { clause, reason, .. }) in suggestions.iter().enumerate() {
        group = group.element(Level::NOTE.with_name("add").message(printable(clause)));
        if suggestions.get(at + 1).is_none_or(|next| next.reason != *reason) {
            group = group.element(Level::NOTE.with_name("why").message(printable(reason)));
        }
    }
    if failures > 1 {
        let note = format!("{failures} checks may fail for this reason; `--verbose` lists them");
        group = group.element(Level::NOTE.message(note));
    }
    Renderer::styled().render(&[group])
}

fn written(invariant: &WrittenInvariant) -> String {
    let WrittenInvariant { location: Location { file, line, .. }, text, .. } = invariant;
    let duties = [
        (invariant.established, "established"),
        (invariant.preserved, "preserved"),
        (invariant.sufficient, "sufficient"),
    ];
    let duties = duties.map(|(is_met, duty)| match is_met {
        Some(true) => duty.into(),
        Some(false) => format!("not {duty}"),
        None => format!("perhaps not {duty}"),
    });
    printable(&format!("{file}:{line}: `{text}` is {}", duties.join(", ")))
}

/// What each file of rules did, or each rule. A misspelt name shows as a rule that matches nothing.
fn rules(uses: &[RuleUse], is_verbose: bool) -> Vec<String> {
    let tally = |uses: &[&RuleUse]| {
        let calling = || uses.iter().filter(|it| it.monitor.is_some());
        let inserted: u32 = calling().map(|it| it.inserted).sum();
        let saved: u32 = calling().map(|it| it.saved).sum();
        let calls = if inserted == 1 { "call" } else { "calls" };
        format!("{inserted} {calls} inserted, {saved} saved by conditions")
    };
    let is_idle = |it: &&RuleUse| it.inserted + it.saved == 0;
    if is_verbose {
        let line = |each @ RuleUse { name, location, monitor, inserted, saved, .. }: &RuleUse| {
            let outcome = match monitor {
                _ if is_idle(&each) => "matches nothing".into(),
                Some(_) => tally(&[each]),
                None => format!("applies to {inserted} of {} operations", inserted + saved),
            };
            format!("{}:{}: `{name}`: {outcome}", location.file, location.line)
        };
        return uses.iter().map(line).collect();
    }
    let mut uses = Vec::from_iter(uses);
    uses.sort_by_key(|it| &it.location.file);
    let line = |uses: &[&RuleUse]| {
        let (file, idle) = (&uses[0].location.file, uses.iter().copied().filter(is_idle).count());
        match idle {
            0 => format!("{file}: {}", tally(uses)),
            _ => format!("{file}: {}; no match for {idle} of {}", tally(uses), uses.len()),
        }
    };
    uses.chunk_by(|a, b| a.location.file == b.location.file).map(line).collect()
}

pub fn report<'a>(
    out: &mut dyn Write,
    report: &'a Report,
    source: &dyn Fn(&str) -> Option<&'a str>,
    (is_verbose, least_rank): (bool, Rank),
) -> io::Result<()> {
    let has_stopped_early = report.property.is_some() && report.verdict == Status::Violated;
    let last_shown = match is_verbose {
        true => Status::Proved,
        false if has_stopped_early => Status::Violated,
        false => Status::Unknown,
    };
    let is_filtered = |check: &Check| check.rank.is_some_and(|rank| rank < least_rank);
    let is_shown =
        |check: &&Check| check.status <= last_shown && !check.suppressed && !is_filtered(check);
    let mut shown: Vec<&Check> = report.checks.iter().filter(is_shown).collect();
    let (needs, offers): (Vec<_>, Vec<_>) = report.suggestions.iter().partition(|it| it.is_need());
    let answers = |needs: &[&Suggestion], check: &Check| {
        check.status != Status::Proved && needs.iter().any(|it| it.checks.contains(&check.id))
    };
    shown.retain(|check| is_verbose || !answers(&needs, check));
    let filtered = report.checks.iter().filter(|it| !it.suppressed && is_filtered(it)).count();
    // A terminal shows the end of the output, so that is where the bugs go.
    shown.sort_by_key(|check| (std::cmp::Reverse(check.status), check.rank));
    let unknown = shown.iter().filter(|it| !is_verbose && it.status == Status::Unknown).count();
    let folded = shown.drain(..unknown.saturating_sub(MOST_UNKNOWN)).len();

    let bold = Style::new().bold();
    for each in report.loops.iter().filter(|_| is_verbose) {
        let Location { file, line, .. } = &each.location;
        let text = printable(&format!("{file}:{line}: {}", each.knowledge.to_c()));
        writeln!(out, "{bold}invariant{bold:#} at {text}\n")?;
    }
    let mut files = HashMap::new();
    let mut line_at = |Location { file, line, .. }: &'a Location| {
        let lines: &Vec<&str> =
            files.entry(file).or_insert_with(|| source(file).unwrap_or_default().lines().collect());
        lines.get(*line as usize - 1).copied()
    };
    // A precondition or a type invariant answers a failure. The others are an aside.
    let (offers, hidden): (Vec<_>, Vec<_>) = offers.into_iter().partition(|it| {
        is_verbose
            || matches!(it.kind, SuggestionKind::Precondition | SuggestionKind::TypeInvariant)
    });
    for each in &report.warnings {
        writeln!(out, "{}\n", warning(each, line_at(&each.location)))?;
    }
    for each in shown {
        writeln!(out, "{}\n", check(each, line_at(&each.location)))?;
    }
    let groups = needs.chunk_by(|a, b| a.function == b.function);
    for group in groups.chain(offers.chunk_by(|a, b| a.location == b.location)) {
        let failures = report.checks.iter().filter(|it| group[0].is_need() && answers(group, it));
        writeln!(out, "{}\n", offer(group, failures.count(), line_at(&group[0].location)))?;
    }
    if !hidden.is_empty() && report.verdict == Status::Unknown {
        writeln!(out, "{bold}note{bold:#}: `--verbose` suggests postconditions and invariants")?;
    }
    for each in &report.written {
        let is_sound = [each.established, each.preserved, each.sufficient] == [Some(true); 3];
        if is_verbose || !is_sound && report.verdict != Status::Proved {
            writeln!(out, "{bold}written invariant{bold:#} at {}", written(each))?;
        }
    }
    if filtered > 0 {
        writeln!(
            out,
            "{bold}note{bold:#}: {filtered} unknown below rank {least_rank}, not listed"
        )?;
    }
    if report.suppressed > 0 {
        writeln!(out, "{bold}note{bold:#}: {} suppressed by comments", report.suppressed)?;
    }
    if folded > 0 {
        writeln!(out, "{bold}note{bold:#}: {folded} more are unknown; `--verbose` lists them all")?;
    }
    for line in rules(&report.rules, is_verbose) {
        writeln!(out, "{bold}rules{bold:#}: {}", printable(&line))?;
    }
    for assumption in &report.assumptions {
        writeln!(out, "{bold}assumed{bold:#}: {}", printable(assumption))?;
    }

    let style = bold.fg_color(Some(match report.verdict {
        Status::Violated => AnsiColor::Red.into(),
        Status::Unknown => AnsiColor::Yellow.into(),
        Status::Proved => AnsiColor::Green.into(),
    }));
    write!(out, "{style}{}{style:#}: {}, {}", report.verdict, report.tally(), report.scope)?;
    if report.integers == Integers::Math {
        write!(out, ", with unbounded integers")?;
    }
    writeln!(out)
}

/// Shows `location` in its line, inside `extent` if there is one.
fn place<'a>(
    group: Group<'a>,
    location: &'a Location,
    line: Option<&'a str>,
    extent: Option<&Location>,
) -> Group<'a> {
    let Some(line) = line else {
        let origin = Origin::path(&location.file).line(location.line as usize);
        return group.element(origin.char_column(location.column as usize));
    };
    let marked = bytes_in(line, location.line, location);
    let around = extent.map_or(marked.clone(), |extent| bytes_in(line, location.line, extent));
    let context = [around.start..marked.start, marked.end..around.end];
    let context = context.into_iter().filter(|range| !range.is_empty());
    group.element(
        Snippet::source(line)
            .path(&location.file)
            .line_start(location.line as usize)
            .fold(false)
            .annotation(AnnotationKind::Primary.span(marked))
            .annotations(context.map(|range| AnnotationKind::Context.span(range))),
    )
}

/// The part of line `number` that a location covers.
fn bytes_in(line: &str, number: u32, location: &Location) -> Range<usize> {
    let byte =
        |column: u32| line.char_indices().nth(column as usize - 1).map_or(line.len(), |(at, _)| at);
    let indent = line.len() - line.trim_start().len();
    let start = if location.line == number { byte(location.column) } else { indent };
    start..if location.end_line == number { byte(location.end_column) } else { line.len() }
}

/// Keeps text that came from the user's files from steering the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
