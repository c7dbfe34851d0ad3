//! A slice on the source: what is unrelated is dimmed, and the present step's dependences are named.

use invar_report::link::View;

use super::{Lit, Overlay, note};
use crate::state::State;
use crate::state::slicing::Relation;

/// Absent while it is stale: the old one then moves with the text.
pub fn overlay(state: &State) -> Option<Overlay> {
    let (slicing, file) = (&state.slicing, &state.workspace.file().name);
    if slicing.is_on && !slicing.is_fresh(state.analysis.job) {
        return None;
    }
    let unrelated = slicing.dependence.answer().into_iter().flat_map(|it| &it.unrelated);
    let dimmed = unrelated.filter(|it| it.file == *file).cloned().collect();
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
