//! A slice on the source: what is unrelated is dimmed, and the present step's dependences are named.

use invar_report::link::View;
use invar_report::{Dependence, Location};

use super::{Lit, Overlay, note};
use crate::state::State;
use crate::state::slicing::Relation;

/// What is unrelated, with the keywords and brackets around it on a line that has nothing related.
fn dimmed(Dependence { steps, unrelated }: &Dependence, file: &str) -> Vec<Location> {
    let mut is_related = Vec::new();
    for place in steps.iter().map(|step| &step.location).filter(|it| it.file == file) {
        is_related.resize(is_related.len().max(place.end_line as usize + 1), false);
        (place.line..=place.end_line).for_each(|line| is_related[line as usize] = true);
    }
    let is_related = |line: u32| is_related.get(line as usize) == Some(&true);
    let mut dimmed: Vec<Location> = Vec::new();
    for place in unrelated.iter().filter(|it| it.file == file) {
        let column = if is_related(place.line) { place.column } else { 1 };
        let end_column = if is_related(place.end_line) { place.end_column } else { u32::MAX };
        match dimmed.last_mut() {
            // Overlapping stretches would be dimmed twice.
            Some(last) if (place.line, column) <= (last.end_line, last.end_column) => {
                (last.end_line, last.end_column) =
                    (last.end_line, last.end_column).max((place.end_line, end_column));
            }
            _ => dimmed.push(Location { column, end_column, ..place.clone() }),
        }
    }
    dimmed
}

/// Absent while it is stale: the old one then moves with the text.
pub fn overlay(state: &State) -> Option<Overlay> {
    let (slicing, file) = (&state.slicing, &state.workspace.file().name);
    if slicing.is_on && !slicing.is_fresh(state.analysis.job) {
        return None;
    }
    let dimmed = slicing.dependence.answer().map(|it| dimmed(it, file)).unwrap_or_default();
    let mut overlay = Overlay { dimmed, ..Overlay::default() };
    if state.view != View::Dependences {
        return Some(overlay);
    }
    let line_of = |step| slicing.step(step).filter(|it| it.location.file == *file);
    let line_of = |step| line_of(step).map(|it| it.location.line);
    for (step, tone) in [(slicing.present(), "value"), (slicing.previewed, "previewed")] {
        overlay.lines.extend(step.and_then(line_of).map(|line| Lit { line, tone }));
    }
    for lead in slicing.leads() {
        let (tone, label) = match lead.relation {
            Relation::Data => ("invariant", "gives"),
            Relation::Control => ("control", "decides"),
            _ => continue,
        };
        let note = line_of(lead.step).map(|line| note(line, tone, label, &lead.names));
        overlay.notes.extend(note.filter(|note| overlay.notes.last() != Some(note)));
    }
    Some(overlay)
}
