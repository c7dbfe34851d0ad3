//! Proofs that claim to hold in the encoding, whole and broken.

use invar_certify::Judgement::*;

use super::*;

#[test]
fn inductive_invariants_are_certified() {
    assert_eq!(Draft::new(TWO_LOOPS, &[FIRST, SECOND]).judge(), Certified);
}

#[test]
fn broken_invariants_are_refuted() {
    let cases: [(&str, &[(At, &str)]); 7] = [
        ("weakened at the check", &[FIRST, (At::Loop(1), "s == 2 * i")]),
        ("weakened before it", &[(At::Loop(0), "s >= 2 * i && i >= 0"), SECOND]),
        ("strengthened", &[(At::Loop(0), "s == 0 && i == 0"), SECOND]),
        (
            "false on entry",
            &[(At::Loop(0), "s == 2 * i + 2 && i >= 0"), (At::Loop(1), "s == 2 * i + 2 && i > 0")],
        ),
        ("missing", &[SECOND]),
        ("misplaced", &[FIRST, FIRST]),
        ("contradictory", &[FIRST, (At::Loop(1), "i < 0 && i > 0")]),
    ];
    for (name, formulas) in cases {
        assert_eq!(Draft::new(TWO_LOOPS, formulas).judge(), Refuted, "{name}");
    }
}

#[test]
fn a_false_conjunct_that_is_not_needed_does_no_harm() {
    assert_eq!(Draft::new(TWO_LOOPS, &[FIRST, (At::Loop(0), "i < 7"), SECOND]).judge(), Certified);
}

#[test]
fn a_loop_that_is_left_out_of_a_complete_proof_must_be_unreachable() {
    let mut draft = Draft::new(TWO_LOOPS, &[FIRST]);
    draft.proof.is_complete = true;
    assert_eq!(draft.judge(), Refuted);
    let dead =
        "int main(void) { int x = any(); if (x > 0 && x < 0) { while (any()) {} check(0); } }";
    let mut draft = Draft::new(dead, &[]);
    draft.proof.is_complete = true;
    assert_eq!(draft.judge(), Certified);
}

#[test]
fn what_a_loop_leaves_alone_needs_no_invariant() {
    let code = |body| {
        format!(
            "int main(void) {{ int x = any(), y = x, a = 0, b = 0; while (any()) {{ {body} }} check(x == y); }}"
        )
    };
    assert_eq!(Draft::new(&code("a++;"), &[]).judge(), Certified);
    // Only the third round changes `y`.
    assert_eq!(Draft::new(&code("if (b) y++; if (a) b = 1; a = 1;"), &[]).judge(), Refuted);
    assert_eq!(Draft::new(&code("while (any()) if (a++) y++;"), &[]).judge(), Refuted);
}

#[test]
fn a_step_is_split_where_only_constants_make_it_exact() {
    let code = "int main(void) { int x = 1000, y = 4660; while (any()) x ^= y; check(x != 7); }";
    let judge = |formula| Draft::new(code, &[(At::Loop(0), formula)]).judge();
    assert_eq!(judge("y == 4660 && (x == 1000 || x == 4572)"), Certified);
    assert_ne!(judge("y == 4660 && (x == 1000 || x == 4573)"), Certified);
    assert_ne!(judge("y == 4660 && (x == 1000 || x == 4572 || x == 7)"), Certified);
}

#[test]
fn the_depth_must_suffice_and_the_base_must_hold() {
    let rotation = |c| {
        format!(
            "int main(void) {{ int a = 1, b = 2, c = {c}; while (any()) {{ check(a != b); int t = a; a = b; b = c; c = t; }} }}"
        )
    };
    let judge = |c, depth| {
        let mut draft = Draft::new(&rotation(c), &[]);
        draft.proof.depth = depth;
        draft.judge()
    };
    assert_eq!(
        [1, 2, 3, 4, 5].map(|depth| judge(3, depth)),
        [Refuted, Refuted, Refuted, Certified, Certified]
    );
    // It fails in its third round, which no step looks at.
    assert_eq!([1, 3, 4, 5].map(|depth| judge(1, depth)), [Refuted; 4]);
}

#[test]
fn summaries_and_preconditions_are_checked() {
    let code = "int f(int k) { check(k >= 0); return k == 0 ? 0 : f(k - 1) + 2; }
        int main(void) { int n = any(); if (n >= 0) check(f(n) == 2 * n); }";
    let judge = |precondition, factor: i32, addend: i32| {
        let summary = |encoder: &mut Encoder, proof: &mut InductiveProof| {
            let [k, result] = ["k%", "result%"].map(|name| symbol(encoder, At::Return, name));
            let scaled = encoder.terms.scale(k, &factor.into());
            let value = encoder.terms.offset(scaled, &addend.into());
            let location = locate(encoder, At::Return);
            proof.invariants.push((encoder.route(location), encoder.terms.equal(result, value)));
        };
        Draft::with(code, &[(At::Entry, precondition)], summary).judge()
    };
    assert_eq!(judge("k >= 0", 2, 0), Certified);
    for (precondition, factor, addend) in
        [("k >= 0", 3, 0), ("k >= 0", 2, 1), ("k > 0", 2, 0), ("k >= -1", 2, 0)]
    {
        assert_eq!(
            judge(precondition, factor, addend),
            Refuted,
            "{precondition}, {factor} k + {addend}"
        );
    }
}

#[test]
fn a_function_that_is_said_never_to_return_must_not() {
    let code =
        "int f(int k) { return k <= 0 ? 0 : f(k - 1); } int main(void) { f(any()); check(0); }";
    let mut draft = Draft::new(code, &[(At::Entry, "k == k")]);
    draft.proof.is_complete = true;
    assert_eq!(draft.judge(), Refuted);
}

/// That the elements before `i + excess` are `value`.
pub fn filling(value: i32, excess: i32) -> Draft {
    let code = "int a[1000]; int main(void) { int i = 0, k = any();
        while (i < 1000) a[i++] = 7;
        if (k >= 0 && k < 1000) check(a[k] == 7); }";
    Draft::with(code, &[(At::Loop(0), "i >= 0")], |encoder, proof| {
        let [a, i] = ["a@", "i%"].map(|name| symbol(encoder, At::Loop(0), name));
        let terms = &mut encoder.terms;
        let (j, zero, value) = (terms.variable("j", terms.sort(i)), terms.int(0), terms.int(value));
        let (offset, end) = (terms.scale(j, &4.into()), terms.offset(i, &excess.into()));
        let (element, bounds) =
            (terms.select(a, offset), [terms.at_most(zero, j), terms.less(j, end)]);
        let (is_before, is_filled) = (terms.all(&bounds), terms.equal(element, value));
        let quantified = Quantified {
            variables: vec![j],
            body: terms.implies(is_before, is_filled),
            instances: Vec::new(),
        };
        proof.quantified.push((proof.invariants[0].0.clone(), quantified));
    })
}

#[test]
fn quantified_invariants_are_instantiated() {
    assert_eq!(filling(7, 0).judge(), Certified);
    for (value, excess) in [(8, 0), (7, 1), (7, -1)] {
        assert_eq!(filling(value, excess).judge(), Inexpressible, "{value}, {excess}");
    }
}

#[test]
fn an_unrolling_must_be_exhaustive() {
    let judge = |code: &str, name, bound| {
        let Draft { subject, .. } = Draft::new(code, &[]);
        let id = function(&subject.program, name);
        let node =
            subject.program.functions[id].loops.first().map_or(Function::ENTRY, |it| it.head);
        [false, true]
            .map(|bits| subject.judge(&Proof::Unrolled { bits, bounds: vec![(id, node, bound)] }))
    };
    let counting = |most| {
        format!(
            "int main(void) {{ int s = 0; for (int i = 0; i < 5 && any(); i++) s += 2; check(s <= {most}); }}"
        )
    };
    assert_eq!(judge(&counting(10), "main", 5), [Certified; 2]);
    assert_eq!(judge(&counting(10), "main", 4), [Refuted; 2]);
    assert_eq!(judge(&counting(8), "main", 4), [Refuted; 2]);
    assert_eq!(judge(&counting(8), "main", 9), [Refuted; 2]);
    let recursive =
        "int f(int k) { return k ? f(k - 1) + 1 : 0; } int main(void) { check(f(3) == 3); }";
    assert_eq!(judge(recursive, "f", 3), [Certified; 2]);
    assert_eq!(judge(recursive, "f", 2), [Refuted; 2]);
}

#[test]
fn a_check_that_is_reached_is_not_certified_as_unreached() {
    let subject = Subject::new("int f(int x) { return x > 0 ? 10 / x : 0; }");
    let (proof, checks) = (Proof::Unrolled { bits: false, bounds: Vec::new() }, subject.checks());
    assert_eq!(subject.judge(&proof), Certified);
    assert!(subject.judgements(&proof, &[], &checks, BUDGET).iter().all(|it| it.1 == Refuted));
}

#[test]
fn a_proof_that_costs_too_much_is_not_refuted() {
    let draft = Draft::new(TWO_LOOPS, &[FIRST, SECOND]);
    let judgements = draft.subject.judgements(&draft.proof(), &draft.subject.checks(), &[], 100);
    assert_eq!(judgements[0].1, Unaffordable);
}

#[test]
fn code_that_cannot_be_modelled_stops_every_proof() {
    let subject = Subject::new(
        "#include <setjmp.h>\njmp_buf b; int main(void) { setjmp(b); int x = 1; return 1 / x; }",
    );
    let proof = Proof::Unrolled { bits: false, bounds: Vec::new() };
    assert!(
        subject
            .judgements(&proof, &subject.checks(), &[], BUDGET)
            .iter()
            .all(|it| it.1 != Certified)
    );
}
