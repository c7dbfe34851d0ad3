//! A round of refinement on the source: its states, its counterexample, and what is learnt from it.

use invar_report::{Location, Predicate, RoundOutcome};

use super::{LONGEST_NOTE, Lit, Overlay, note};
use crate::state::refinement::{Moment, Stage};
use crate::words::shorten;

/// How one stage writes beside the code. What a line has several of is joined into one note.
struct Style {
    tone: &'static str,
    label: &'static str,
    separator: &'static str,
}

const STATE: Style = Style { tone: "invariant", label: "state", separator: " or " };
const STEP: Style = Style { tone: "invariant", label: "step", separator: ", " };
const CONFLICT: Style = Style { tone: "conflict", label: "in conflict", separator: ", " };
const INTERPOLANT: Style = Style { tone: "value", label: "interpolant", separator: ", then " };
const PREDICATE: Style = Style { tone: "value", label: "track", separator: ", " };

pub fn overlay(Moment { round, stage, .. }: Moment, file: &str) -> Overlay {
    let Overlay { mut notes, mut lines, .. } = Overlay::default();
    let mut say = |at: &Location, Style { tone, label, separator }, text: &str| match notes
        .iter_mut()
        .find(|note| note.line == at.line)
    {
        _ if at.file != file => {}
        None => notes.push(note(at.line, tone, label, text)),
        Some(old) if text.is_empty() || old.text.split(separator).any(|it| it == text) => {}
        Some(old) if old.text.is_empty() => old.text = shorten(text, LONGEST_NOTE),
        Some(old) => old.text = shorten(&[&old.text, text].join(separator), LONGEST_NOTE),
    };
    let path = if stage == Stage::Explore { &[] } else { round.outcome.path() };
    // Past the first `false`, there is nothing more to rule out.
    let last_telling = path.iter().position(|step| step.interpolant.as_deref() == Some("false"));
    for (index, step) in path.iter().enumerate() {
        let at = &step.location;
        let is_marked = step.is_in_conflict && stage == Stage::Infeasible;
        match (stage, &step.interpolant) {
            (Stage::Counterexample, _) => say(at, STEP, &(index + 1).to_string()),
            (Stage::Interpolants, Some(text))
                if text != "true" && last_telling.is_none_or(|last| index <= last) =>
            {
                say(at, INTERPOLANT, text)
            }
            _ if is_marked => {
                let way = step.is_true.map(|is_true| format!("{} is {is_true}", step.text));
                say(at, CONFLICT, &way.unwrap_or_default());
            }
            _ => {}
        }
        let tone = if is_marked { CONFLICT.tone } else { "value" };
        match lines.iter_mut().find(|lit| lit.line == at.line) {
            _ if at.file != file => {}
            None => lines.push(Lit { line: at.line, tone }),
            Some(lit) if is_marked => lit.tone = tone,
            Some(_) => {}
        }
    }
    match (stage, &round.outcome) {
        (Stage::Predicates, RoundOutcome::Spurious { learnt, .. }) => {
            for Predicate { text, location } in learnt {
                location.iter().for_each(|at| say(at, PREDICATE, text));
            }
        }
        (Stage::Explore, _) | (_, RoundOutcome::Safe) => {
            for state in &round.states {
                if state.parent.is_some() && state.covered_by.is_none() && !state.is_error {
                    say(&state.location, STATE, &state.formula);
                }
            }
        }
        _ => {}
    }
    Overlay { notes, lines, ..Overlay::default() }
}
