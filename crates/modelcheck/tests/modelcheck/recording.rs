//! The rounds that the Refinement view is given.

use std::cell::RefCell;

use invar_base::Task;
use invar_report::{Options, PathStep, Round, RoundOutcome, SourceFile};

/// Every round, each of which is checked to be well formed.
fn rounds(code: &str, predicates: &[&str]) -> Vec<Round> {
    let files = [SourceFile::new("a.c", format!("#include <assert.h>\n{code}"))];
    let texts: Vec<String> = predicates.iter().map(|&text| text.into()).collect();
    let (program, given) =
        invar_front::compile_with_predicates(&files, &Options::default(), &|_| None, &texts)
            .unwrap();
    let (program, given, rounds) = (&program, &given.unwrap(), RefCell::new(Vec::new()));
    let tell = &|round| rounds.borrow_mut().push(round);
    let mut task =
        Task::new(
            |fuel| async move { invar_modelcheck::record(program, given, tell, &fuel).await },
        );
    let is_done = task.advance(50_000_000).is_some();
    let rounds = rounds.take();
    assert!(is_done);
    rounds.iter().for_each(check);
    rounds
}

fn check(round: &Round) {
    for (at, state) in round.states.iter().enumerate() {
        assert!(state.parent.is_none_or(|parent| (parent as usize) < at));
        let cover = state.covered_by.map(|cover| &round.states[cover as usize]);
        assert!(cover.is_none_or(|cover| cover.location == state.location));
        assert!(!state.formula.contains(['@', '#']) && !state.place.contains("__invar"));
    }
    let path = round.outcome.path();
    if let Some(last) = path.last() {
        assert!(round.states[last.state.unwrap() as usize].is_error);
    }
    if let RoundOutcome::Spurious { learnt, .. } = &round.outcome {
        assert!(path.iter().any(|step| step.is_in_conflict));
        assert!(path.iter().all(|step| step.state.is_none() || step.interpolant.is_some()));
        assert!(!learnt.is_empty() && learnt.iter().all(|it| it.location.is_some()));
    }
}

fn learnt(round: &Round) -> Vec<&str> {
    let RoundOutcome::Spurious { learnt, .. } = &round.outcome else { panic!("{round:?}") };
    learnt.iter().map(|predicate| predicate.text.as_str()).collect()
}

/// A `*` marks the steps that conflict.
fn path(round: &Round) -> Vec<String> {
    let text = |step: &PathStep| {
        let outcome = step.is_true.map_or(String::new(), |truth| format!(" is {truth}"));
        format!("{}{}{outcome}", if step.is_in_conflict { "*" } else { "" }, step.text)
    };
    round.outcome.path().iter().map(text).collect()
}

const SEESAW: &str = "void seesaw(unsigned total) {
    unsigned left = total, right = 0;
    while (left > 0) { left--; right++; }
    assert(right == total);
}";

#[test]
fn one_round_learns_a_relation_and_the_next_proves_it() {
    let rounds = rounds(
        "void twins(unsigned n) {
            unsigned x = 0, y = 0;
            while (x < n) { x++; y++; }
            assert(x == y);
        }",
        &[],
    );
    assert!(rounds[0].predicates.is_empty());
    assert_eq!(learnt(&rounds[0]), ["x == y"]);
    assert_eq!((rounds.len(), &rounds[1].outcome), (2, &RoundOutcome::Safe));
    assert!(rounds[1].states.iter().any(|state| state.covered_by.is_some()));
}

#[test]
fn the_right_predicate_gives_a_proof_at_once_and_is_shown_as_written() {
    let [round] = &rounds(SEESAW, &["left + right == total"])[..] else { panic!("more rounds") };
    assert_eq!(round.outcome, RoundOutcome::Safe);
    assert_eq!(round.states[1].formula, "left + right == total");
}

#[test]
fn a_loop_that_would_be_unrolled_is_generalised() {
    let rounds = rounds(
        "void f(void) { unsigned x = 4; while (unknown()) x += 4; assert(x != 1002); }",
        &[],
    );
    let has_remark =
        |it: &Round| matches!(it.outcome, RoundOutcome::Spurious { remark: Some(_), .. });
    assert!(rounds.iter().any(has_remark));
    assert_eq!(rounds.last().unwrap().outcome, RoundOutcome::Safe);
    assert!(rounds.len() <= 6);
}

#[test]
fn a_path_takes_one_arm_and_marks_what_conflicts() {
    let rounds = rounds(
        "void drain(unsigned done) {
            unsigned seen;
            int locked = 0;
            do {
                assert(!locked);
                locked = 1;
                seen = done;
                if (unknown()) { locked = 0; done++; }
            } while (done != seen);
        }",
        &[],
    );
    assert_eq!(path(&rounds[0]), ["unsigned seen;", "*int locked = 0;", "*!locked is false"]);
    assert!(rounds[1].states.iter().any(|state| state.place == "locked = 0;"));
    assert_eq!(rounds.last().unwrap().outcome, RoundOutcome::Safe);
}

#[test]
fn a_bug_has_its_inputs_and_the_other_checks_are_still_proved() {
    let rounds = rounds(
        "void f(int n) {
            int i = 0, unrelated = 5;
            while (i < n) i++;
            assert(i >= 0);
            assert(i != 1);
        }",
        &[],
    );
    let inputs = rounds.iter().find_map(|round| match &round.outcome {
        RoundOutcome::Bug { inputs, .. } => {
            Some((inputs[0].name.as_str(), inputs[0].value.as_str()))
        }
        _ => None,
    });
    assert_eq!(inputs, Some(("n", "1")));
    assert_eq!(rounds.last().unwrap().outcome, RoundOutcome::Safe);
}

#[test]
fn a_recursive_call_runs_between_the_steps_of_its_caller() {
    let rounds = rounds(
        "static unsigned low(unsigned n) { if (n < 2) return n; return low(n / 2); }
        int main(void) {
            unsigned n = unknown();
            unsigned result = low(n);
            assert(result < 2);
        }",
        &[],
    );
    let (call, base) = (
        ["*unsigned n = unknown();", "*unsigned result = low(n);"],
        ["*n < 2 is true", "*return n;"],
    );
    assert_eq!(path(&rounds[0]), [&call[..], &base, &["*result < 2 is false"]].concat());
    assert_eq!(rounds.last().unwrap().outcome, RoundOutcome::Safe);
}

#[test]
fn assertions_come_first_and_the_other_checks_after_them() {
    let code = "void f(int n) {
        int copy = n;
        while (unknown()) copy = n = n + 1;
        assert(copy == n);
    }";
    let rounds = rounds(code, &[]);
    assert_eq!(path(&rounds[0]).last().unwrap(), "*copy == n is false");
    assert!(matches!(rounds[1].outcome, RoundOutcome::Bug { .. }));
}
