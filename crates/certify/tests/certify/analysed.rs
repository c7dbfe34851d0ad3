//! The abstract interpreter's proofs: each kind of knowledge is certified, and no change to them
//! certifies a check that fails.

use super::*;

pub const PROVABLE: [(&str, &str); 14] = [
    ("relations", "void f(int n) { int s = 0; for (int i = 0; i < n; i++) s++; if (n > 0) assert(s == n); }"),
    ("contexts", "static void count(int *to, int n) { for (*to = 0; *to < n;) ++*to; }
        int main(void) { int a, b; count(&a, 10000); count(&b, 20000); assert(a == 10000 && b == 20000); }"),
    ("partitions", "int main(void) { int on = 0, x = 0; while (rand()) { if (on) { assert(x == 5); on = 0; x = 0; } else { on = 1; x = 5; } } }"),
    ("unrolled rounds", "int main(void) { int x = 1; for (int i = 0; i < 10; i++) x *= 2; assert(x == 1024); }"),
    ("a smashed array", "int a[5000]; int main(void) { while (rand()) a[rand() % 5000] = rand() % 10; assert(a[rand() % 5000] < 10); }"),
    ("a written start", "int f(int n) { int a[5000], s = 0; if (n > 5000) return 0;
        for (int i = 0; i < n; i++) a[i] = i;
        for (int i = 0; i < n; i++) if (a[i]) s = 1;
        return s; }"),
    ("a terminator", "int f(int n) { if (n < 1 || n > 99999) return 0; char *s = calloc(n, 1); if (!s) return 0;
        for (int i = 0; i < n - 1; i++) s[i] = rand();
        s[n - 1] = 0; char *p = s; while (*p) p++;
        free(s); return 1; }"),
    ("targets", "int main(void) { int a = 1, b = 2, *p = &a; while (rand()) p = rand() ? &a : &b; return 10 / *p; }"),
    ("a block in each round", "int main(void) { while (rand()) { int *p = malloc(4); if (p) *p = 1; free(p); } }"),
    ("a written variable", "int main(void) { int x, i = 0; do x = i; while (rand() && ++i < 9999); return x; }"),
    ("a summary", "static int f(int n) { return n <= 0 ? 1 : f(n - 1) > 0; } int main(void) { assert(f(rand()) <= 1); }"),
    ("a float", "int f(float x, int n) { return x >= -2 && x < 3 && n > 0 && n < 99 ? x * x / 0.25f + n : 0; }"),
    ("a float in a loop", "int main(void) { double x = 0; while (rand()) x = 0.5 * x + rand() % 6; assert(x <= 100); }"),
    ("a jump into a loop", "int main(void) { int i = 0; if (rand()) goto in; while (i < 9999) { i++; in: assert(i <= 9999); } }"),
];

pub fn provable(code: &str) -> Subject {
    Subject::new(&format!("#include <assert.h>\n#include <stdlib.h>\n{code}"))
}

#[test]
fn each_kind_of_knowledge_is_certified() {
    let mut failures = Vec::new();
    for (name, code) in PROVABLE {
        let (subject, mut left) = (provable(code), provable(code).checks());
        for (proof, safe, unreached) in subject.analyse() {
            let judgements = subject.judgements(&proof, &safe, &unreached, BUDGET);
            left.retain(|&check| !judgements.contains(&(check, Judgement::Certified)));
        }
        failures.extend(
            left.iter().map(|&check| format!("{name}: {}", subject.program.checks[check].claim)),
        );
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn bounds_on_floats_hold_exactly() {
    let cases = [
        ("x >= 1 && x <= 3 && y >= -2 && y <= 5", "x * y", "-6", "15"),
        ("x >= 1 && x <= 3 && y >= -2 && y <= 5", "x - y", "-4", "5"),
        ("x >= -6 && x <= 3 && y >= 2 && y <= 4", "x / y", "-3", "1.5f"),
        ("x >= -7.5f && x <= 3.5f", "(int)x", "-7", "3"),
        ("n >= -9 && n <= 16777217", "(float)n", "-9", "16777216"),
    ];
    for (guard, value, least, most) in cases {
        let judge = |below, above| {
            let claim = format!("{value} {above} {least} && {value} {below} {most}");
            let code =
                format!("void f(float x, float y, int n) {{ if ({guard}) assert({claim}); }}");
            provable(&code).judge(&Proof::Analysed(Box::default())) == Judgement::Certified
        };
        assert_eq!(
            [judge("<=", ">="), judge("<", ">="), judge("<=", ">")],
            [true, false, false],
            "{value}"
        );
    }
    let undefined = "void f(float x, float y) { if (x >= 0 && x <= 1 && y >= 0 && y <= 1) assert(x / y == x / y); }";
    assert_ne!(provable(undefined).judge(&Proof::Analysed(Box::default())), Judgement::Certified);
}

/// Makes a proof claim more than is true.
fn embolden(proof: &mut AnalysedProof, random: &mut fastrand::Rng) {
    let AnalysedProof { formulas, loops, recursions, .. } = proof;
    loops.retain(|_| random.u8(..8) > 0);
    let mut conjunctions: Vec<&mut Vec<Fact>> = Vec::new();
    for facts in loops {
        facts.rounds = facts.rounds.saturating_sub(random.u32(..2));
        facts.cases.retain(|_| random.u8(..6) > 0);
        conjunctions.extend(&mut facts.cases);
    }
    for facts in recursions {
        facts.depth = random.bool().then(|| random.u32(..3));
        conjunctions.extend(facts.on_entry.iter_mut().chain([&mut facts.on_return]));
    }
    for conjunction in conjunctions {
        for fact in conjunction.clone() {
            let (Fact::Holds(formula) | Fact::Each(formula) | Fact::Some(formula)) = fact else {
                continue;
            };
            let bolder = match formulas[formula].kind {
                ExprKind::Compare(_, a, b) if random.bool() => {
                    ExprKind::Compare(Comparison::Equal, a, b)
                }
                ExprKind::Compare(_, a, b) => ExprKind::Compare(Comparison::Less, a, b),
                _ => ExprKind::Unary(UnaryOp::Not, formula),
            };
            let bolder = formulas.add(Scalar::BOOL, bolder);
            let kind = if matches!(fact, Fact::Holds(_)) {
                Fact::Holds
            } else {
                [Fact::Each, Fact::Some][random.usize(..2)]
            };
            conjunction.extend(random.bool().then_some(kind(bolder)));
        }
    }
}

#[test]
fn no_proof_certifies_a_check_that_a_run_fails() {
    let (mut random, mut tried) = (fastrand::Rng::with_seed(1), 0);
    for (path, program) in test_programs() {
        let (subject, board) = (&Subject::of(program.clone()), &Board::new(&program));
        Task::new(|fuel| async move { invar_interp::test(&subject.program, board, &fuel).await })
            .advance(300_000);
        let violated = |finding| {
            if let Finding::Violated { check, .. } = finding { Some(check) } else { None }
        };
        let failing: Vec<CheckId> = board.collect().into_iter().filter_map(violated).collect();
        if failing.is_empty() {
            continue;
        }
        let mut proofs = vec![Proof::Analysed(Box::default()), Proof::Inductive(Box::default())];
        for (proof, ..) in subject.analyse() {
            let Proof::Analysed(mut bold) = (*proof).clone() else { unreachable!() };
            embolden(&mut bold, &mut random);
            proofs.extend([(*proof).clone(), Proof::Analysed(bold)]);
        }
        for proof in proofs {
            for (check, judgement) in subject.judgements(&proof, &failing, &[], 500_000) {
                assert_ne!(
                    judgement,
                    Judgement::Certified,
                    "{}: {}",
                    path.display(),
                    program.checks[check].claim
                );
                tried += 1;
            }
        }
    }
    assert!(tried > 500, "only {tried} claims were tried");
}
