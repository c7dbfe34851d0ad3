//! The full worker takes over from the quick one, and nothing that was shown is taken back.

use invar_report::protocol::Stage;
use invar_report::{Engine, Report};

use super::*;

fn loading(link: &Link) -> Tab {
    let mut tab = Tab::loading(&storage(), &link.encode().unwrap(), "");
    tab.wait();
    tab
}

/// One easy bug, and an assertion that needs more than the quick worker has.
fn mixed() -> Link {
    link_for(
        "int f(int a) { return 100 / a; }
         void g(unsigned a, unsigned b) { assert((a ^ b) + 2 * (a & b) == a + b); }",
    )
}

fn open_checks(state: &State) -> usize {
    state.analysis.fresh().unwrap().tally().unknown
}

fn on_the_command_line(link: &Link) -> Report {
    invar::check(&link.files, &link.options).unwrap()
}

#[test]
fn each_example_keeps_its_answers_and_ends_with_the_report_of_the_command_line() {
    for example in entries(Shelf::Examples) {
        let link = Link { view: View::Results, ..example_link(&example.id) };
        if !link.options.instrument.is_empty() {
            continue;
        }
        let mut tab = loading(&link);
        let (verdict, open) = (tab.state.analysis.verdict(), open_checks(&tab.state));
        let state = tab.relieve().watch(&mut |state| {
            assert!(open_checks(state) <= open, "{}", example.id);
            assert!([state.analysis.verdict(), "running"].contains(&verdict), "{}", example.id);
        });
        assert_eq!(state.analysis.fresh(), Some(&on_the_command_line(&link)), "{}", example.id);
    }
}

#[test]
fn the_first_visit_needs_only_the_quick_worker() {
    let mut tab = Tab::loading(&storage(), "", "");
    assert_eq!(tab.wait().analysis.verdict(), "violated");
    assert_eq!(tab.act(Action::TryFix).wait().analysis.verdict(), "proved");
}

#[test]
fn what_the_quick_worker_leaves_open_is_still_being_checked() {
    let mut link = mixed();
    let mut tab = loading(&link);
    assert_eq!((tab.state.analysis.verdict(), open_checks(&tab.state)), ("running", 1));
    assert_eq!(open_checks(tab.relieve().wait()), 0);
    link.options.engine = Some(Engine::Bmc);
    assert_eq!(loading(&link).state.analysis.fresh().unwrap().tally().violated, 0);
}

#[test]
fn a_trace_goes_on_and_what_had_to_wait_is_asked() {
    let mut tab = loading(&mixed());
    tab.act(Action::NextProblem { backwards: false }).wait();
    tab.act(Action::Move(Move::Last)).act(Action::DownloadHarness).relieve();
    let trace = &tab.watch(&mut |state| assert!(state.trace.shown.is_some())).trace;
    assert_eq!(trace.shown.as_ref().unwrap().index, trace.timeline.last());
    assert!(matches!(tab.effects[..], [Effect::Download { name: "harness.c", .. }]));

    let mut tab = loading(&Link { view: View::Steps, ..mixed() });
    assert!(tab.state.steps.moment().is_none() && tab.state.awaits_worker());
    assert!(tab.relieve().wait().steps.moment().is_some());
}

#[test]
fn a_stop_outlasts_the_quick_worker() {
    let mut tab = loading(&link_for(
        "void g(unsigned long n) {
             unsigned long steps = 0;
             while (n > 1) { n = n % 2 ? 3 * n + 1 : n / 2; steps++; }
             assert(steps != 987654321);
         }",
    ));
    tab.act(Action::Stop).wait();
    let is_stopped = |state: &State| state.analysis.phase == Phase::Reported(Stage::Stopped);
    tab.relieve().watch(&mut |state| assert!(is_stopped(state)));
    assert_eq!(tab.state.analysis.analyst, Analyst::Full);
    assert_eq!(tab.act(Action::Continue).state.analysis.verdict(), "running");
}

#[test]
fn an_edit_while_the_full_worker_catches_up_is_answered() {
    let mut tab = loading(&mixed());
    assert_eq!(tab.relieve().type_in("int (").wait().analysis.verdict(), "error");
}
