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
        "From the start of `f` to the check: a > b [3], a >= INT_MIN + 5 =/=> a != 5\n"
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
    assert!(text.contains("\\forall integer k; 0 <= k && k < n ==> 0 < a[k]"), "{text}");
    assert!(text.contains(" ==> \\exists integer k;") && !text.contains("some_value"), "{text}");
}

/// The condition of the last postcondition, with the annotated loops cut.
fn cut(code: &str) -> String {
    use invar_transform::{Calls, Loops, Mode, modular};
    let mode = Mode { calls: Calls::WherePossible, loops: Loops::Annotated };
    let subject = Subject::of(modular(&Subject::new(code).program, mode).program);
    condition(&subject, None, "\\result < 0")
}

#[test]
fn a_check_behind_a_cut_loop_shows_the_written_invariants_and_no_undefined_name() {
    let text = cut("\
/*@ requires n >= 0 && \\valid_read(a + (0 .. n-1));
    requires \\forall integer i, j; 0 <= i < j < n ==> a[i] <= a[j];
    ensures \\result < 0 ==> \\forall integer k; 0 <= k < n ==> a[k] != v; */
int search(int *a, int n, int v) { int l = 0, h = n - 1;
  /*@ loop invariant 0 <= l && h < n && l <= h + 1;
    @ loop invariant \\forall integer k;
    @   0 <= k < n && a[k] == v ==> l <= k <= h; */
  while (l <= h) { int m = l + (h - l) / 2;
    if (a[m] < v) l = m + 1; else if (a[m] > v) h = m - 1; else return m; }
  return -1; }");
    let invariants = "line 8: 0 <= l && h < n && l <= h + 1 && (\\forall integer k; 0 <= k < n && a[k] == v ==> l <= k <= h)\n";
    assert!(text.starts_with(invariants) && !text.contains("some_value"), "{text}");
    for line in text.lines() {
        let has_m = line.split(|c: char| !c.is_alphanumeric()).any(|word| word == "m");
        assert!(!has_m || line.contains("m == "), "{text}");
    }
}

#[test]
fn a_formula_speaks_of_the_values_that_its_variables_had() {
    let code = "/*@ requires 0 <= n < 9 && \\valid(a + (0 .. 9));\n requires \\forall integer k; 0 <= k < n ==> a[k] > 0; */\nvoid f(int *a, int n) { n++;\n//@ assert \\forall integer k; 0 <= k < n ==> a[k] > 0;\n}";
    let text = condition(&Subject::new(code), None, "assertion");
    let (premises, goal) = text.split_once("=/=>").expect(&text);
    assert!(premises.contains("k < n ==> 0 < a[k]"), "{text}");
    assert!(goal.contains("k < (n + 1)"), "{text}");
}

#[test]
fn a_long_term_that_goes_by_a_name_is_defined() {
    let code = "int f(int the_first_of_the_two_arguments, int the_second_of_the_two_arguments) {
        int m = the_first_of_the_two_arguments;
        if (m < the_second_of_the_two_arguments) m = the_second_of_the_two_arguments;
        return 9 / m; }";
    let text = condition(&Subject::new(code), None, "is not 0");
    assert!(text.contains("m == (the_") && text.ends_with("=/=> m != 0\n"), "{text}");
}

#[test]
fn a_bound_variable_hides_none_of_the_program() {
    let code = "/*@ requires 0 <= k < 9 && \\valid(a + (0 .. 9)); */\nvoid f(int *a, int k) { int n = k;\n//@ assert \\forall integer k; 0 <= k < n ==> a[k] > 0;\n}";
    let text = condition(&Subject::new(code), None, "assertion");
    assert!(text.contains("\\forall integer k_; 0 <= k_ && k_ < k ==>"), "{text}");
}
