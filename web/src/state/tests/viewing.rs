//! What the panels show as the user and the worker act.

use invar_report::{Ending, RoundOutcome, StepKind};

use super::*;
use crate::state::run::RunPhase;

const NEXT_PROBLEM: Action = Action::NextProblem { backwards: false };

#[test]
fn the_first_visit_goes_from_a_bug_through_its_trace_to_a_proof() {
    let mut tab = Tab::new(&storage());
    assert_eq!(tab.state.analysis.verdict(), "running");
    assert_eq!(tab.wait().analysis.verdict(), "violated");
    assert!(tab.state.chrome.is_first_sight);
    let bug = tab.state.next_problem(false).unwrap();
    assert!(tab.act(Action::ShowMe(bug)).wait().trace.timeline.is_playing);
    let last = tab.act(Action::Move(Move::Last)).wait().trace.shown.clone().unwrap();
    assert_eq!((last.index + 1, last.location.line), (last.length, 11));
    assert_eq!(tab.act(Action::TryFix).wait().analysis.verdict(), "proved");
}

#[test]
fn old_results_stay_through_typing_and_errors_but_are_never_the_verdict() {
    let mut tab = with_example("ring");
    let analysis = &tab.type_in("int (").state.analysis;
    assert!(analysis.report.is_some() && analysis.fresh().is_none());
    let analysis = &tab.wait().analysis;
    assert!(analysis.report.is_some() && analysis.verdict() == "error");
}

#[test]
fn an_answer_about_an_earlier_text_is_dropped() {
    let mut tab = with_example("ring");
    let mut late = Inbox(Vec::new());
    tab.act(Action::CheckAgain);
    while tab.worker.work(&mut late) {}
    tab.type_in("int f(int a) { return 1 / a; }");
    for response in late.0 {
        assert_eq!(tab.act(Action::Worker(response.into())).state.analysis.verdict(), "running");
    }
    assert_eq!(tab.wait().analysis.verdict(), "violated");
}

#[test]
fn a_selection_follows_its_check_through_an_edit() {
    let mut tab = with_example("primes");
    let moved = format!("\n\n{}", tab.code());
    let line = tab.act(NEXT_PROBLEM).wait().violation().unwrap().location.line;
    assert_eq!(tab.type_in(&moved).wait().link().at.unwrap().line, line + 2);
}

#[test]
fn a_link_restores_the_step_of_a_trace_and_of_the_iteration() {
    let mut tab = with_example("primes");
    tab.act(NEXT_PROBLEM).wait();
    tab.act(Action::Move(Move::To(5))).wait();
    let mut other = Tab::visit(&storage(), &tab.share(), "");
    assert_eq!(other.wait().trace.shown, tab.state.trace.shown);

    tab.act(Action::Show(View::Table)).act(Action::ToggleTextbook).wait();
    tab.act(Action::NextWidening);
    let mut other = Tab::visit(&storage(), &tab.share(), "");
    assert_eq!(other.wait().steps.moment().unwrap().step.kind, StepKind::Widening);
    assert_eq!(other.state.link(), tab.state.link());
}

#[test]
fn a_dead_or_silent_worker_is_replaced_once() {
    let mut tab = with_example("count-up");
    assert!(tab.act(Action::WorkerDied).notice().contains("stopped unexpectedly"));
    let state = tab.wait();
    assert!(state.steps.is_fresh(state.analysis.job));
    tab.act(Action::CheckAgain);
    while tab.state.awaits_worker() {
        tab.act(Action::Tick);
    }
    assert_eq!((tab.state.analysis.phase, tab.state.analysis.verdict()), (Phase::Crashed, "error"));
    assert_eq!(tab.act(Action::CheckAgain).wait().analysis.verdict(), "proved");
}

#[test]
fn a_run_works_even_after_a_stop_that_came_before_any_answer() {
    let mut tab = Tab::new(&storage());
    tab.act(example("bill")).act(Action::Stop);
    assert_eq!(tab.wait().analysis.verdict(), "unknown");
    let run = &tab.act(Action::SetInput("1000 3".into())).act(Action::Run).wait().run;
    assert_eq!(run.output.text, "Each pays 3.33\n");
    assert_eq!(run.phase, RunPhase::Ended(Ending::Exited(0)));
}

#[test]
fn an_edit_does_not_wait_for_the_worker_to_finish_reading_a_long_text() {
    let mut tab = Tab::new(&storage());
    tab.type_in(&" ".repeat(1 << 20)).act(Action::Tick);
    let effects = tab.state.reduce(Action::NewProgram);
    assert!(matches!(effects[..], [Effect::EndWorker, Effect::Send(Request::Check { .. })]));
    assert_eq!(tab.notice(), "");
}

#[test]
fn an_examples_settings_outlast_an_edit_but_not_a_paste() {
    let mut tab = with_example("task");
    let edited = format!("{}\n", tab.code());
    assert!(tab.type_in(&edited).state.options.property.is_some());
    let mut tab = with_example("task");
    let pasted = tab.type_in("int main(void) { int a[2]; a[2] = 0; }").wait();
    assert_eq!(pasted.analysis.verdict(), "violated");
}

#[test]
fn refinement_is_run_as_far_as_the_timeline_goes() {
    let mut tab = with_example("seesaw");
    let known = |state: &State| state.rounds.recording().unwrap().rounds.len();
    assert_eq!((known(&tab.state), tab.state.rounds.timeline.length), (1, 6));
    let state = tab.act(Action::NextRound).wait();
    assert_eq!((known(state), state.rounds.moment().unwrap().number), (2, 2));

    let far = Link { step: u64::MAX, ..tab.state.link() }.encode().unwrap();
    let mut other = Tab::visit(&storage(), &far, "");
    assert_eq!(other.wait().rounds.moment().unwrap().round.outcome, RoundOutcome::Safe);
}

#[test]
fn an_edit_that_breaks_a_predicate_for_a_moment_keeps_the_place() {
    let mut tab = with_example("seesaw");
    let code = tab.code().to_owned();
    tab.act(Action::SetPredicates(vec!["left > 0".into()])).wait();
    tab.act(Action::Move(Move::To(3))).wait();
    assert!(tab.type_in(&code.replace("left", "rest")).wait().rounds.moment().is_none());
    assert_eq!(tab.type_in(&code).wait().rounds.timeline.position, 3);
}
