//! What the editor draws over the open file, as data for web/glue/overlay.ts.

mod refinement;
mod slice;

use invar_report::link::View;
use invar_report::{
    Call, Check, Content, Datum, Fact, Knowledge, LineKnowledge, Location, Report, Status,
    TraceStep,
};
use serde::Serialize;

pub use self::slice::overlay as slice;
use crate::state::State;
use crate::state::analysis::Phase;
use crate::state::listing::Needs;
use crate::state::selection::Selected;
use crate::state::steps::summary;
use crate::words::{self, NO_INVARIANT, mentions, shorten};

/// The panel has the rest of a note that is longer.
const LONGEST_NOTE: usize = 90;
const LONGEST_INVARIANT: usize = 60;
/// A state with more variables than this shows only those on its line, or just changed.
const FEW_VARIABLES: usize = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Overlay {
    marks: Vec<Mark>,
    gutter: Vec<GutterMark>,
    notes: Vec<Note>,
    lines: Vec<Lit>,
    dimmed: Vec<Location>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Mark {
    span: Location,
    tone: &'static str,
    selected: bool,
    /// Another underline runs here, and two would blur. The tooltip still tells of this one.
    covered: bool,
    message: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct GutterMark {
    line: u32,
    tone: &'static str,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct Note {
    line: u32,
    tone: &'static str,
    label: String,
    text: String,
}

/// A line that is picked out.
#[derive(Clone, Debug, PartialEq, Serialize)]
struct Lit {
    line: u32,
    tone: &'static str,
}

/// A row of the tooltip, or of the strip under the code.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Known {
    pub label: String,
    pub text: String,
}

fn note(line: u32, tone: &'static str, label: &str, text: &str) -> Note {
    Note { line, tone, label: label.into(), text: shorten(text, LONGEST_NOTE) }
}

/// The checks and invariants. Absent while they are stale: the old ones then move with the text.
pub fn results(state: &State) -> Option<Overlay> {
    let (report, file) = (state.analysis.fresh()?, &state.workspace.file().name);
    let selected = match state.selected() {
        Some(Selected::Check(check)) => Some(check.id),
        _ => None,
    };
    let mut checks: Vec<&Check> =
        report.checks.iter().filter(|it| it.location.file == *file).collect();
    checks.sort_by_key(|it| {
        (it.location.line, it.status, it.never_reached.is_some() || it.suppressed)
    });
    let (mut overlay, needs) = (Overlay::default(), Needs::of(report));
    for on_line in checks.chunk_by(|a, b| a.location.line == b.location.line) {
        overlay.marks.extend(marks(state, on_line, selected));
        let (check, line) = (on_line[0], on_line[0].location.line);
        overlay.gutter.push(GutterMark { line, tone: state.analysis.tone(check) });
        let mut bugs = on_line.iter().filter(|check| check.status == Status::Violated);
        if let Some(check) = bugs.find(|check| !needs.has(check.id)) {
            let when = if check.inputs.is_empty() { "" } else { " when" };
            let label = format!("{}{when}", words::failure(check.kind));
            overlay.notes.push(note(line, "violated", &label, &words::inputs(&check.inputs)));
        } else if on_line.iter().any(|check| needs.starts_at(check)) {
            overlay.notes.push(note(line, check.status.into(), "Needs a precondition", ""));
        }
    }
    // A failure in a helper is often its caller's, whose line must not look safe.
    let calls = report.checks.iter().filter_map(|check| check.calls.first());
    let mut callers = Vec::new();
    for Call { location, .. } in calls.filter(|call| call.location.file == *file) {
        if !callers.contains(&location.line) {
            callers.push(location.line);
        }
    }
    overlay.gutter.retain(|mark| mark.tone != "proved" || !callers.contains(&mark.line));
    for warning in report.warnings.iter().filter(|it| it.location.file == *file) {
        let (span, tone) = (warning.location.clone(), "warning");
        let (line, message) = (span.line, words::sentence(&warning.message));
        overlay.marks.push(Mark { span, tone, selected: false, covered: false, message });
        overlay.gutter.retain(|it| it.line != line || !matches!(it.tone, "proved" | "unreached"));
        if overlay.gutter.iter().all(|mark| mark.line != line) {
            overlay.gutter.push(GutterMark { line, tone });
        }
    }
    // A trace marks its own calls.
    if state.violation().is_none() {
        overlay
            .notes
            .extend(callers.iter().map(|&line| note(line, "violated", "This call fails", "")));
    }
    for each in report.loops.iter().filter(|each| each.location.file == *file) {
        let line = each.location.end_line;
        // Heaps are too long to write beside a loop, and the panel draws them.
        if let Some(point) = state.shapes_at(&each.location) {
            overlay.notes.push(note(line, "invariant", &words::shapes(point), ""));
            continue;
        }
        overlay.notes.push(match &each.knowledge {
            Knowledge::NeverReached => note(line, "unreached", "never reached", ""),
            Knowledge::Facts(facts) if facts.is_empty() => {
                note(line, "unreached", NO_INVARIANT, "")
            }
            Knowledge::Facts(facts) => {
                let header = state.workspace.line(each.location.line);
                note(line, "invariant", "invariant", &gist(facts, header))
            }
        });
    }
    insertions(report, file, &mut overlay.notes);
    // The final invariants would give away where the iteration is going, and speak of
    // what a slice leaves out.
    overlay.notes.retain(|_| !state.is_watching() && !state.shows_slice());
    Some(overlay)
}

/// Says beside each rule what it did, and beside each line of C which rules apply to it.
fn insertions(report: &Report, file: &str, notes: &mut Vec<Note>) {
    let bugs = Vec::from_iter(notes.iter().filter(|it| it.tone == "violated").map(|it| it.line));
    for rule in &report.rules {
        if rule.location.file == file {
            let tone = if rule.inserted > 0 { "invariant" } else { "unreached" };
            notes.push(note(rule.location.line, tone, &words::insertions(rule), ""));
        }
        for place in rule.places.iter().filter(|it| it.file == file && rule.monitor.is_some()) {
            let note = note(place.line, "past", "rule", &rule.name);
            let is_said = notes.last() == Some(&note) || bugs.contains(&place.line);
            notes.extend((!is_said).then_some(note));
        }
    }
}

/// As many whole facts as fit beside a loop, and first those about the variables of its header.
fn gist(facts: &[Fact], header: &str) -> String {
    let is_near = |fact: &Fact| fact.variables.iter().all(|name| mentions(header, name));
    let (mut facts, others): (Vec<Fact>, Vec<Fact>) = facts.iter().cloned().partition(is_near);
    facts.extend(others);
    let mut length = 0;
    let fitting = facts.iter().take_while(|fact| {
        length += fact.text.len() + " && ".len();
        length <= LONGEST_INVARIANT
    });
    let shown = fitting.count().max(1);
    let rest = if shown < facts.len() { " && …" } else { "" };
    facts.truncate(shown);
    Knowledge::Facts(facts).to_c() + rest
}

/// The underlines of one line's checks, which come worst first.
fn marks(state: &State, checks: &[&Check], selected: Option<u32>) -> Vec<Mark> {
    let ends = |it: &Location| ((it.line, it.column), (it.end_line, it.end_column));
    let mut marks: Vec<Mark> = Vec::new();
    for check in checks {
        let selected = selected == Some(check.id);
        let is_quiet = check.status == Status::Proved && !selected;
        let is_long = check.extent.end_line > check.extent.line + 1;
        let span = if is_quiet || is_long { &check.location } else { &check.extent }.clone();
        let (start, end) = ends(&span);
        let covered = marks.iter().map(|it| ends(&it.span)).any(|it| it.0 <= start && end <= it.1);
        let (tone, message) = (state.analysis.tone(check), words::sentence(&check.message));
        marks.push(Mark { span, tone, selected, covered, message });
    }
    marks
}

pub fn error(state: &State) -> Option<Overlay> {
    let mut overlay = Overlay::default();
    let error = state.analysis.error.as_ref().filter(|_| state.analysis.phase == Phase::Rejected);
    if let Some(error) = error
        && let Some(span) = error.location.clone()
        && span.file == state.workspace.file().name
    {
        let (line, tone, message) = (span.line, "error", words::sentence(&error.message));
        overlay.gutter.push(GutterMark { line, tone });
        overlay.notes.push(note(line, tone, &message, ""));
        overlay.marks.push(Mark { span, tone, selected: false, covered: false, message });
    }
    Some(overlay)
}

/// The current step of the trace or of the iteration, with its values.
pub fn timeline(state: &State) -> Option<Overlay> {
    let job = state.analysis.job;
    if state.shows_steps() && state.steps.recording().is_some() {
        return state.steps.is_fresh(job).then(|| iteration(state).unwrap_or_default());
    }
    if let Some(moment) = state.rounds.moment().filter(|_| state.view == View::Refinement) {
        return state
            .rounds
            .is_fresh(job)
            .then(|| refinement::overlay(moment, &state.workspace.file().name));
    }
    if let Some(at) = state.heaps.location(state.view) {
        let is_here = at.file == state.workspace.file().name;
        let lines = Vec::from_iter(is_here.then_some(Lit { line: at.line, tone: "value" }));
        return state.heaps.is_fresh(job).then_some(Overlay { lines, ..Overlay::default() });
    }
    match (state.violation(), &state.trace.shown) {
        (Some(_), Some(_)) => state.trace.fresh(job).map(|step| {
            let mut overlay = execution(state, step);
            overlay.notes.extend(calls(step, &state.workspace.file().name));
            overlay
        }),
        _ => Some(Overlay::default()),
    }
}

fn iteration(state: &State) -> Option<Overlay> {
    let (moment, file) = (state.steps.moment()?, &state.workspace.file().name);
    let active = &moment.point().location;
    let mut shown: Vec<(u32, ((bool, bool), _, _))> = Vec::new();
    for index in moment.window() {
        let (point, latest) = (&moment.graph.points[index], moment.latest[index]);
        let Some((_, step)) = latest.filter(|_| point.location.file == *file) else { continue };
        // Of the points on one line, the active one says most, and after it a loop's head.
        let rank = (step.point == moment.step.point, point.is_loop_head);
        match shown.iter_mut().find(|(line, _)| *line == point.location.line) {
            None => shown.push((point.location.line, (rank, point, step))),
            Some((_, entry)) if rank > entry.0 => *entry = (rank, point, step),
            Some(_) => {}
        }
    }
    let notes = shown.into_iter().map(|(line, ((is_active, _), point, step))| {
        let is_small = step.state.as_ref().is_none_or(|state| state.len() <= FEW_VARIABLES);
        let text = summary(step, |it| {
            is_small || is_active && it.previous.is_some() || mentions(&point.text, &it.name)
        });
        note(line, if is_active { "value" } else { "past" }, &point.name, &text)
    });
    let lit = (active.file == *file).then_some(Lit { line: active.line, tone: "value" });
    Some(Overlay { notes: notes.collect(), lines: Vec::from_iter(lit), ..Overlay::default() })
}

fn execution(state: &State, step: &TraceStep) -> Overlay {
    let span = step.location.clone();
    if span.file != state.workspace.file().name {
        return Overlay::default();
    }
    let line = state.workspace.line(span.line);
    let locals = step.stack.last().map_or(&[][..], |frame| &frame.variables);
    let is_hidden = |global: &Datum| locals.iter().any(|local| local.name == global.name);
    let values: Vec<String> =
        (locals.iter().chain(step.globals.iter().filter(|it| !is_hidden(it))))
            .filter(|datum| datum.changed || mentions(line, &datum.name))
            .filter_map(|datum| match &datum.content {
                Content::Scalar(text) | Content::Pointer { text, .. } => {
                    Some(format!("{} = {text}", datum.name))
                }
                _ => None,
            })
            .collect();
    let notes = (!values.is_empty()).then(|| note(span.line, "value", "", &values.join(", ")));
    let outline = state.trace.outline();
    let tone = match outline.is_none_or(|it| it.matters(step.index, step.index + 1)) {
        _ if step.index + 1 == step.length => "violated",
        true => "value",
        false => "past",
    };
    let lines = vec![Lit { line: span.line, tone }];
    Overlay { notes: Vec::from_iter(notes), lines, ..Overlay::default() }
}

/// Marks the calls in progress, which tell one call of a failing helper from another.
fn calls(step: &TraceStep, file: &str) -> Vec<Note> {
    let tone = if step.index + 1 == step.length { "violated" } else { "invariant" };
    let mut notes: Vec<Note> = Vec::new();
    for pair in step.stack.windows(2).filter(|pair| pair[0].location.file == file) {
        notes.retain(|note| note.line != pair[0].location.line);
        notes.push(note(pair[0].location.line, tone, "in this call of", &pair[1].function));
    }
    notes
}

/// What holds around a line: about `word` alone if anything is known of it.
pub fn known(line: u32, knowledge: &LineKnowledge, word: &str) -> Vec<Known> {
    let is_about = |fact: &Fact| fact.variables.iter().any(|name| mentions(word, name));
    let facts = |knowledge: &Knowledge| match knowledge {
        Knowledge::Facts(facts) => facts.clone(),
        Knowledge::NeverReached => Vec::new(),
    };
    let sides = [Some(&knowledge.before), knowledge.after.as_ref()];
    let is_variable = sides.iter().flatten().flat_map(|side| facts(side)).any(|it| is_about(&it));
    let text = |side: &Knowledge| {
        let kept = facts(side).into_iter().filter(|fact| !is_variable || is_about(fact));
        match (side, kept.collect::<Vec<_>>()) {
            (Knowledge::NeverReached, _) => "never reached".into(),
            (_, kept) if kept.is_empty() => "any values".into(),
            (_, kept) => Knowledge::Facts(kept).to_c(),
        }
    };
    let before = Known { label: format!("Before line {line}"), text: text(&knowledge.before) };
    let after = knowledge.after.as_ref().map(text).filter(|after| *after != before.text);
    [Some(before), after.map(|text| Known { label: "After it".into(), text })]
        .into_iter()
        .flatten()
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_invariant_starts_with_the_counter_and_is_cut_between_facts() {
        let fact = |name: &str| Fact {
            variables: vec![name.into()],
            text: format!("0 <= {name} && {name} <= 1000"),
        };
        let facts = ["a", "b", "i"].map(fact);
        assert_eq!(
            gist(&facts, "while (i < 9)"),
            "0 <= i && i <= 1000 && 0 <= a && a <= 1000 && …"
        );
    }

    #[test]
    fn hovering_a_variable_narrows_what_is_shown_to_it() {
        let fact = |name: &str| Fact { variables: vec![name.into()], text: format!("{name} > 0") };
        let before = Knowledge::Facts(vec![fact("i")]);
        let after = Some(Knowledge::Facts(vec![fact("i"), fact("n")]));
        let knowledge = LineKnowledge { before, after };
        let texts = |word| Vec::from_iter(known(3, &knowledge, word).into_iter().map(|it| it.text));
        assert_eq!(texts("while"), ["i > 0", "i > 0 && n > 0"]);
        assert_eq!(texts("i"), ["i > 0"]);
        assert_eq!(texts("n"), ["any values", "n > 0"]);
    }
}
