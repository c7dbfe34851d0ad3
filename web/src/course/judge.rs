//! Decides whether a lesson's task is solved, from Invar's own answers about the present text.
//!
//! The question must still be the lesson's: the same frame, files and settings. Then every check
//! must be proved and reached. Unknown is never a pass.

use invar_report::link::View;
use invar_report::protocol::RefinementEnd;
use invar_report::{Focus, Options, Report, RoundOutcome, Status};

use super::frame::{self, Claim};
use super::{Lesson, Task};
use crate::state::slicing::SliceAction;
use crate::state::{Action, State};
use crate::words;

#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    Solved,
    /// Why not, and a button that helps.
    NotYet(String, Option<(&'static str, Box<Action>)>),
}

/// Empty while an answer is awaited.
type Obstacle = Option<Judgement>;

fn not_yet<T>(reason: impl Into<String>) -> Result<T, Obstacle> {
    Err(Some(Judgement::NotYet(reason.into(), None)))
}

fn offer(reason: &str, label: &'static str, action: Action) -> Result<(), Obstacle> {
    Err(Some(Judgement::NotYet(reason.into(), Some((label, action.into())))))
}

/// Empty while an answer is awaited.
pub fn judge(lesson: &Lesson, state: &State) -> Option<Judgement> {
    examine(lesson, state).map_or_else(|obstacle| obstacle, |()| Some(Judgement::Solved))
}

fn examine(lesson: &Lesson, state: &State) -> Result<(), Obstacle> {
    if state.analysis.is_running() {
        return Err(None);
    }
    let Some(report) = state.analysis.fresh() else {
        return not_yet("Invar has no answer for this code.");
    };
    let claims = same_program(lesson, state)?;
    same_settings(lesson, &state.options)?;
    all_proved(report, &claims, &lesson.start.files[0].name)?;
    fixpoint(&lesson.task, state)?;
    refinement(&lesson.task, state)?;
    slice(&lesson.task, state, report)
}

fn same_program(
    Lesson { start, task, .. }: &Lesson,
    state: &State,
) -> Result<Vec<Claim>, Obstacle> {
    let ((files, rules), first) = (state.workspace.split(), &start.files[0]);
    match files.split_first() {
        Some((file, others))
            if file.name == first.name
                && *others == start.files[1..]
                && rules == start.options.instrument =>
        {
            frame::fit(&first.code, &file.code, task).or_else(not_yet)
        }
        _ => not_yet(format!("Keep the lesson's files, and change only `{}`.", first.name)),
    }
}

fn same_settings(Lesson { start, task, .. }: &Lesson, options: &Options) -> Result<(), Obstacle> {
    let mut wanted = Options { instrument: Vec::new(), ..start.options.clone() };
    if !task.domains.is_empty() {
        wanted.domains.clone_from(&options.domains);
    }
    if wanted != *options {
        let reason = "This task is judged under the lesson's own settings.";
        return offer(reason, "Restore them", Action::SetOptions(wanted));
    }
    match options.domains.iter().find(|domain| !task.domains.contains(domain)) {
        _ if task.domains.is_empty() => Ok(()),
        Some(other) => not_yet(format!("Solve it without {}.", words::product(&[*other]))),
        None if options.domains.is_empty() => not_yet("Pick the domains yourself, in Settings."),
        None => Ok(()),
    }
}

fn all_proved(report: &Report, claims: &[Claim], file: &str) -> Result<(), Obstacle> {
    let worst = report.checks.iter().min_by_key(|it| (it.status, it.never_reached.is_none()));
    let Some(worst) = worst else { return not_yet("Nothing is left to prove.") };
    let line = worst.location.line;
    match worst.status {
        Status::Violated => return not_yet(format!("A check on line {line} fails.")),
        Status::Unknown => return not_yet(format!("A check on line {line} is unknown.")),
        Status::Proved if worst.never_reached.is_some() => {
            return not_yet(format!("Line {line} is never reached, so it proves nothing."));
        }
        Status::Proved => {}
    }
    if !report.warnings.is_empty() || report.suppressed > 0 {
        return not_yet("There is a warning to deal with.");
    }
    let is_checked = |claim: &&Claim| {
        let alike = report.checks.iter().filter(|check| check.kind == claim.kind);
        alike.map(|it| &it.location).any(|it| it.file == file && claim.lines.contains(&it.line))
    };
    match claims.iter().find(|claim| !is_checked(claim)) {
        Some(claim) => not_yet(format!("Line {} is no longer checked.", claim.lines.start())),
        None => Ok(()),
    }
}

/// Waits for a recording of the present text. Only its own view asks for one.
fn recorded(is_fresh: bool, is_shown: bool, view: View) -> Result<(), Obstacle> {
    match (is_fresh, is_shown) {
        (true, _) => Ok(()),
        (false, true) => Err(None),
        (false, false) => {
            offer("This task is judged by the analysis.", "Show it", Action::Show(view))
        }
    }
}

fn fixpoint(task: &Task, state: &State) -> Result<(), Obstacle> {
    let Some([name, wanted]) = &task.finds else { return Ok(()) };
    recorded(state.steps.is_fresh(state.analysis.job), state.shows_steps(), View::Steps)?;
    let (_, fixpoint) = state.steps.recording().and_then(|it| it.sides.first()).ok_or(None)?;
    if fixpoint.truncated {
        return not_yet("The iteration does not come to an end.");
    }
    let at_heads = fixpoint.steps.iter().filter(|step| {
        let graph = fixpoint.graphs.get(step.graph as usize);
        graph.and_then(|it| it.points.get(step.point as usize)).is_some_and(|it| it.is_loop_head)
    });
    let last = at_heads.rev().find_map(|step| step.state.as_ref());
    match last.into_iter().flatten().find(|binding| binding.name == *name) {
        Some(binding) if binding.value == *wanted => Ok(()),
        Some(binding) => {
            not_yet(format!("The loop's head ends with `{name}` in `{}`.", binding.value))
        }
        None => not_yet(format!("The loop's head ends with nothing known of `{name}`.")),
    }
}

fn refinement(task: &Task, state: &State) -> Result<(), Obstacle> {
    if !task.one_round {
        return Ok(());
    }
    let is_fresh = state.rounds.is_fresh(state.analysis.job);
    recorded(is_fresh, state.view == View::Refinement, View::Refinement)?;
    let recording = state.rounds.recording().ok_or(None)?;
    match (recording.rounds.first().map(|round| &round.outcome), &recording.end) {
        (Some(RoundOutcome::Safe), _) => Ok(()),
        (_, Some(RefinementEnd::Refused { .. })) => not_yet("Invar cannot use these predicates."),
        _ => not_yet("The first round does not end in a proof."),
    }
}

fn slice(task: &Task, state: &State, report: &Report) -> Result<(), Obstacle> {
    if task.related.is_empty() && task.unrelated.is_empty() {
        return Ok(());
    }
    let is_whole = |focus: &Focus| match focus {
        Focus::Checks => true,
        Focus::Check(_) => report.checks.len() == 1,
        Focus::Variable { .. } => false,
    };
    let answered = state.slicing.dependence.answered();
    let is_fresh =
        answered.is_some_and(|(job, focus)| *job == state.analysis.job && is_whole(focus));
    if !is_fresh && state.slicing.is_on && !is_whole(&state.focus()) {
        let reason = "This task is judged by the slice for all checks.";
        return offer(reason, "Show it", Action::Slice(SliceAction::Widen));
    }
    recorded(is_fresh, state.slicing.is_on, View::Dependences)?;
    let matters = |code: &&String| {
        state.slicing.steps().iter().any(|it| state.workspace.text(&it.location).contains(*code))
    };
    match (task.unrelated.iter().find(matters), task.related.iter().find(|it| !matters(it))) {
        (Some(code), _) => not_yet(format!("The slice still has `{code}`.")),
        (_, Some(code)) => not_yet(format!("The slice has lost `{code}`.")),
        _ => Ok(()),
    }
}
