//! Suggestions, written invariants, and the filter of unknown checks.

use invar_report::Engine;

use super::listing::{Needs, check_of, rank_of, shortfalls, summary};
use super::*;

fn first_need(state: &State) -> Action {
    let needs = Needs::of(state.analysis.fresh().unwrap()).all;
    Action::Apply(needs[0].suggestions[0].clone().into())
}

#[test]
fn the_failures_of_unconstrained_pointers_are_one_need() {
    let tab = with_example("swap");
    let report = tab.state.analysis.fresh().unwrap();
    let [need] = &Needs::of(report).all[..] else { panic!("{report:?}") };
    let failures = report.checks.iter().filter(|check| check.status != Status::Proved);
    assert_eq!(need.checks.len(), failures.filter(|check| check.function == "swap").count());
    assert!(summary(report, report.tally()).starts_with("1 missing precondition, 1 bug,"));
}

#[test]
fn a_suggestion_is_applied_once_and_can_be_undone_until_the_next_edit() {
    let mut tab = with_example("swap");
    let (code, apply) = (tab.code().to_owned(), first_need(&tab.state));
    assert_eq!(tab.act(apply.clone()).act(apply.clone()).code().matches("requires").count(), 1);
    assert_ne!(tab.wait().analysis.verdict(), "error");
    assert_eq!(tab.take_offer().code(), code);
    assert_eq!(tab.notice(), "");
    tab.wait();
    assert_eq!(tab.act(apply).type_in("int x;").notice(), "");
}

#[test]
fn a_suggestion_goes_to_its_own_file() {
    let mut link = link_for("int g(int a) { return a; }");
    link.files.push(SourceFile::new("other.c", "int f(int *p) { return *p; }"));
    let mut tab = Tab::showing(&link);
    let files = &tab.act(first_need(&tab.state)).state.workspace.files;
    assert!(files[0] == link.files[0] && tab.code().contains("\\valid"));
}

#[test]
fn the_example_of_a_gap_opens_on_it_and_its_invariant_leads_there_too() {
    let tab = with_example("twice");
    let (report, check) =
        (tab.state.analysis.fresh().unwrap(), tab.state.selected_check().unwrap());
    assert_eq!(check.gap.as_ref().unwrap().states.len(), 2);
    let broken = report.written.iter().find(|it| it.preserved == Some(false)).unwrap();
    assert_eq!(check_of(report, broken), Some(check));
}

#[test]
fn an_invariant_that_is_true_but_not_inductive_is_a_note_that_opens_its_states() {
    let mut tab = Tab::showing(&link_for(
        "/*@ requires 0 <= n <= 100; */ int f(int n) { int i = 0, s = 0;
         /*@ loop invariant s >= 0; loop invariant s <= 200; loop invariant 0 <= i <= n; */
         while (i < n) { i++; s += 2; } return s; }",
    ));
    let [(check, _)] = shortfalls(tab.state.analysis.fresh().unwrap())[..] else { panic!() };
    let open = Action::Select(Some(super::selection::Selected::Check(check).selection()));
    let check = tab.act(open).state.selected_check().unwrap();
    assert_eq!((check.status, check.gap.as_ref().unwrap().states.len()), (Status::Proved, 2));
}

#[test]
fn the_next_problem_is_never_one_that_the_filter_hides() {
    let mut link = link_for(
        "int a[10]; void f(int n) { a[0] = n + 1; for (int i = 0; i <= 10; i++) a[i] = 0; }",
    );
    link.options.engine = Some(Engine::Absint);
    let mut tab = Tab::showing(&link);
    let mut visited = |least| {
        tab.act(Action::FilterRank(least)).act(Action::Select(None));
        let mut next = || {
            tab.act(Action::NextProblem { backwards: false }).state.selected_check().map(rank_of)
        };
        (0..4).filter_map(|_| next()).min()
    };
    assert!(visited(None) < Some(Rank::High));
    assert_eq!(visited(Some(Rank::High)), Some(Rank::High));
}
