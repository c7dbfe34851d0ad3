//! What the abstract interpreter proves of a simplified program is certified on its source.

use std::cell::RefCell;
use std::rc::Rc;

use invar_absint::Equipment;
use invar_base::Task;
use invar_certify::{Judgement, Outline, certify};
use invar_ir::*;
use invar_report::Options;
use invar_simplify::Pass;

use crate::{compile, simplified};

fn assert_lifts(code: &str) {
    let options = &Options::default();
    let source = &compile(code, options);
    let once = simplified(source, &[Pass::Inline, Pass::Constants]);
    for derived in
        [simplified(source, &Pass::ALL), once.then(simplified(&once.program, &Pass::ALL))]
    {
        let (derived, program) = (&derived, &derived.program);
        let task = Task::new(|fuel| async move {
            let (board, invariants) = (Board::new(program), RefCell::new(None));
            invar_absint::verify(program, options, Equipment::LIGHT, &board, &invariants, &fuel)
                .await;
            let (outline, mut certified) = (Rc::new(Outline::new(source, &fuel).await), Vec::new());
            for finding in board.collect() {
                let Finding::Proved { safe, unreached, proof } = finding else { continue };
                let Proof::Analysed(proof) = &*proof else { continue };
                let lifted = Proof::Analysed(derived.lift_analysed(source, proof).into());
                let checks = [safe, unreached].concat();
                certified.extend(
                    certify(source, outline.clone(), &lifted, &checks, &[], 20_000_000, &fuel)
                        .await,
                );
            }
            certified
        });
        let judgements = task.finish();
        for (id, check) in source.checks.iter_enumerated() {
            let own: Vec<_> = judgements.iter().filter(|it| it.0 == id).map(|it| it.1).collect();
            assert!(
                own.contains(&Judgement::Certified),
                "{}: {own:?}\n{code}\n{program}",
                check.claim
            );
        }
    }
}

#[test]
fn a_loop_in_an_inlined_function() {
    assert_lifts(
        "static int count(int n) { int i = 0; while (i < n && any()) i++; assert(i <= n); return i; } \
        int main() { int m = any(); if (m >= 0) count(m); }",
    );
}

#[test]
fn a_loop_under_inlined_calls() {
    assert_lifts(
        "static int count(int n) { int i = 0; while (i < n && any()) i++; return i; } \
        static int outer(int n) { return count(n); } \
        int main() { assert(outer(5) <= 5); assert(outer(9) <= 9); assert(count(2) <= 2); }",
    );
}

#[test]
fn promoted_members() {
    assert_lifts(
        "struct range { int low, high; } all = {0, 10}; \
        static void step(struct range *r) { if (r->low < r->high) r->low++; } \
        int main() { struct range own = {1, 7}; while (any()) { step(&own); step(&all); } \
            assert(own.low <= 7 && all.low <= 10); }",
    );
}

#[test]
fn a_constant_that_a_loop_keeps() {
    assert_lifts(
        "int g = 1; int main() { int x = 2; while (any()) { x = 5 - x - g; g = x - 1; } assert(x == 2); }",
    );
}

#[test]
fn closed_loops() {
    assert_lifts(
        "int main() { int s = 7; for (int i = 0; i < 100000; i += 2) s += 3; assert(s == 150007); }",
    );
    assert_lifts(
        "int main() { int n = any(), y = 0; if (n < 0 || n > 100000) return 0; \
            for (int x = n; x > 0; x--) y += 2; assert(y <= 2 * n); }",
    );
}

#[test]
fn closed_loops_that_start_anywhere() {
    assert_lifts(
        "int main() { int x = any(); if (x > 0) return 0; while (x < 10) x++; assert(x <= 10); }",
    );
    assert_lifts(
        "int main() { int x = any(), y = any(); if (x != y || x < 0 || x > 1000) return 0; \
            while (x > 0) { x--; y--; } assert(y <= 1000); }",
    );
}

#[test]
fn a_loop_that_is_never_reached_and_a_recursion() {
    assert_lifts(
        "static int down(int n) { return n > 0 ? down(n - 1) : 0; } \
        int main() { int off = 0; if (off) while (any()) assert(0); assert(down(any()) == off); }",
    );
}
