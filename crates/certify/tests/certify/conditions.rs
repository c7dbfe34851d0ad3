//! Verification conditions and invariants, as users read them.

use invar_report::Condition;

use super::*;

fn text(condition: &Condition) -> String {
    let mut text = String::new();
    for each in &condition.invariants {
        text += &format!("line {}: {}\n", each.location.line, each.knowledge.to_c());
    }
    for obligation in &condition.obligations {
        let line = |premise: &invar_report::Premise| {
            premise.location.as_ref().map_or(String::new(), |it| format!(" [{}]", it.line))
        };
        let premises: Vec<String> =
            obligation.premises.iter().map(|it| it.text.clone() + &line(it)).collect();
        let arrow = if obligation.is_valid == Some(true) { "==>" } else { "=/=>" };
        text +=
            &format!("{}: {} {arrow} {}\n", obligation.title, premises.join(", "), obligation.goal);
    }
    text + condition.remark.as_deref().unwrap_or_default()
}

/// The condition of the check whose claim has these words.
fn condition(subject: &Subject, proof: Option<&Proof>, claim: &str) -> String {
    let check = subject.program.checks.position(|check| check.claim.contains(claim)).expect(claim);
    let (outline, known) = (Rc::clone(&subject.outline), &AnalysedProof::default());
    let work = |fuel| async move {
        invar_certify::condition(&subject.program, outline, (proof, known), check, BUDGET, &fuel)
            .await
    };
    text(&Task::new(work).finish().unwrap())
}

fn analysed(code: &str, claim: &str) -> String {
    let subject = Subject::new(code);
    condition(&subject, subject.analyse().last().map(|it| &*it.0), claim)
}

#[test]
fn a_proof_shows_what_it_needs() {
    let draft = Draft::new(TWO_LOOPS, &[FIRST, (At::Loop(0), "n >= 0"), SECOND]);
    assert_eq!(condition(&draft.subject, Some(&draft.proof()), "reach_error"), "\
line 7: 2 * i == s && i >= 0
line 8: 2 * i == s && i >= 0
From `while (i > 0)` on line 8 to the check: 2 * i == s [8], i >= 0 [8], i <= 0 [8] ==> s == 0
From the start of `main` to `while (i < n)` on line 7: i == 0, s == 0 ==> 2 * i == s && i >= 0
Once round `while (i < n)` on line 7: 2 * i == s [7], i >= 0 [7], i′ == i + 1, s′ == s + 2 ==> 2 * i′ == s′ && i′ >= 0
From `while (i < n)` on line 7 to `while (i > 0)` on line 8: 2 * i == s [7], i >= 0 [7] ==> 2 * i == s && i >= 0
Once round `while (i > 0)` on line 8: 2 * i == s [8], i > 0 [8], i′ == i - 1, s′ == s - 2 ==> 2 * i′ == s′ && i′ >= 0
");
}

#[test]
fn a_failing_check_shows_the_implication_that_is_not_valid() {
    let subject = Subject::new(
        "int f(int a, int b, int c) {\n if (c > 0) return 0;\n if (a > b)\n  return 10 / (a - 5);\n return 0; }",
    );
    assert_eq!(
        condition(&subject, None, "is not 0"),
        "From the start of `f` to the check: a > b [3], a >= -2147483643 =/=> a != 5\n"
    );
}

#[test]
fn memory_is_shown_by_its_members_and_elements() {
    let code = "struct { int x, y; } a[5000];\nint f(int i) {\n if (i < 0 || i > 4998) return 0;\n if (a[i + 1].y > 0)\n  return 9 / a[i + 1].y;\n return 0; }";
    assert_eq!(
        analysed(code, "is not 0"),
        "From the start of `f` to the check: a[i + 1].y > 0 [4] ==> a[i + 1].y != 0\n"
    );
}

#[test]
fn what_has_no_name_is_shown_as_the_program_writes_it() {
    let given = Subject::new(
        "struct s { int x; };\nint f(struct s *p, int *a, int i) {\n if (p->x > a[i])\n  return 9 / p->x;\n return 0; }",
    );
    let floats =
        Subject::new("int f(double x) {\n if (x * x > 2.5)\n  return 9 / (x > 0);\n return 0; }");
    let text = condition(&given, None, "is not 0");
    assert!(text.ends_with("p->x > a[i] [3] =/=> p->x != 0\n"), "{text}");
    assert!(
        condition(&given, None, "`a[i]` stays")
            .ends_with(": a != NULL, !\\dangling(a) =/=> \\in_bounds(&a[i])\n")
    );
    assert_eq!(
        condition(&floats, None, "is not 0"),
        "From the start of `f` to the check: 2.5 < x * x [2] =/=> 0.0 < x\n"
    );
}

#[test]
fn a_quantified_fact_is_shown_with_its_quantifier() {
    let text = analysed(analysed::PROVABLE[5].1, "has been given");
    let invariant =
        "line 2: (\\forall integer j; j >= 0 && j <= 4999 && i > j ==> \\initialized(&a[j]))\n";
    assert!(
        text.starts_with(invariant)
            && text.contains("i′ >= 0 && i′ <= 4999 ==> \\initialized(&a[i′])\n"),
        "{text}"
    );
}

#[test]
fn pointers_are_shown_by_their_targets() {
    let text = analysed(&format!("int rand(void); {}", analysed::PROVABLE[7].1), "is not 0");
    assert!(text.contains("p == &a || p == &b") && text.contains("==> *p != 0"), "{text}");
}

#[test]
fn each_check_is_given_its_own_part_of_the_invariant() {
    let code = "int main(void) { int x = 0, y = 0, z = 0;\nwhile (any()) { x += 2; y += z; z = x; }\ncheck(x >= 0);\ncheck(y >= 0); }";
    let draft = Draft::new(
        code,
        &["x >= 0", "y >= 0", "z >= 0", "x % 2 == 0"].map(|text| (At::Loop(0), text)),
    );
    let (Subject { program, outline }, proof, checks) =
        (&draft.subject, &draft.proof(), &draft.subject.checks());
    let work = |fuel| async move {
        invar_certify::read(program, Rc::clone(outline), proof, checks, BUDGET, &fuel).await
    };
    let reading = Task::new(work).finish();
    assert_eq!(
        reading.checks.iter().map(|it| it.1.as_str()).collect::<Vec<_>>(),
        ["x >= 0", "y >= 0"]
    );
    assert_eq!(reading.loops[0].knowledge.to_c(), "x >= 0 && y >= 0 && z >= 0");
}

#[test]
fn conditions_never_show_the_encoding() {
    let (mut random, mut shown) = (fastrand::Rng::with_seed(1), 0);
    for (path, program) in test_programs() {
        let subject = &Subject::of(program);
        let (proofs, known) = (subject.analyse(), &AnalysedProof::default());
        for check in random.choose_multiple(subject.checks(), 4) {
            let proof = proofs.iter().find(|it| it.1.contains(&check)).map(|it| &*it.0);
            let outline = Rc::clone(&subject.outline);
            let work = |fuel| async move {
                invar_certify::condition(
                    &subject.program,
                    outline,
                    (proof, known),
                    check,
                    500_000,
                    &fuel,
                )
                .await
            };
            let Some(condition) = Task::new(work).finish() else { continue };
            let text = text(&condition);
            let is_numbered = |mark| {
                text.split(mark).skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            let is_internal = is_numbered('@')
                || ["__invar", "foreign_", "(select"].iter().any(|word| text.contains(word));
            assert!(!is_internal, "{}:\n{text}", path.display());
            shown += condition.obligations.len();
        }
    }
    assert!(shown > 200, "only {shown} obligations were shown");
}

#[test]
fn quantified_conditions_are_worded_as_they_are_written() {
    let subject = Subject::new(
        "/*@ requires n > 1 && \\valid(a + (0 .. n-1));\n requires \\forall integer k; 0 <= k < n ==> a[k] > 0;\n ensures \\exists integer k; 0 <= k < n && a[k] > 1; */\nvoid f(int *a, int n) { a[1] = a[0] > 9 ? 9 : a[0] + 1; }",
    );
    let text = condition(&subject, None, "exists");
    assert!(text.contains("\\forall integer k; 0 <= k < n ==> a[k] > 0"), "{text}");
    assert!(text.contains(" ==> \\exists integer k;") && !text.contains("some_value"), "{text}");
}
