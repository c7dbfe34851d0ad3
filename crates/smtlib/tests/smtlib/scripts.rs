//! Each command's response, and each kind of error with its place.

use crate::respond;

const INTS: &str = "(declare-const x Int) (declare-const y Int)\n";

fn with_ints(script: &str) -> String {
    respond(&format!("{INTS}{script}"))
}

#[test]
fn scopes_undo_assertions_and_declarations() {
    let script = "(assert (> x 0)) (push 2) (declare-const z Int) (assert (< z x 1)) (check-sat)
        (pop 2) (check-sat) (declare-const z Bool) (assert (and z (not z))) (check-sat)
        (reset-assertions) (check-sat) (assert z)";
    let error = "(error \"line 4 column 48: `z` is not declared\")";
    assert_eq!(with_ints(script), format!("unsat\nsat\nunsat\nsat\n{error}\n"));
}

#[test]
fn let_binds_in_parallel_and_ends_with_its_body() {
    let script = "(assert (and (= x 1) (= y 2))) (check-sat)
        (get-value ((+ (let ((x y) (y x)) (- (* 10 x) y)) (* 100 x))))";
    assert!(with_ints(script).ends_with(" 119))\n"));
}

#[test]
fn definitions_take_parameters() {
    let script = "(define-sort Set (T) (Array T Bool)) (declare-const s (Set Int))
        (define-fun has ((s (Set Int)) (x Int)) Bool (select s x))
        (assert (has s y)) (assert (not (has (store s x false) y))) (check-sat) (get-value ((= x y)))";
    assert_eq!(with_ints(script), "sat\n(((= x y) true))\n");
}

#[test]
fn division_by_zero_is_some_function() {
    let script = "(assert (= (div x 0) 7)) (assert (= (mod x 0) (- 3))) (check-sat)
        (assert (= x y)) (assert (distinct (div y 0) 7)) (check-sat)";
    assert_eq!(with_ints(script), "sat\nunsat\n");
}

#[test]
fn a_divisor_may_be_zero_in_disguise() {
    let script = "(declare-const c Bool) (define-const flag Int (ite c 1 0))
        (assert (< 0 (div x (- (ite c (- (+ y 1) flag) (- y flag)) y)))) (check-sat)";
    assert_eq!(with_ints(script), "sat\n");
}

#[test]
fn repeated_squaring_is_given_up_on() {
    let squares = format!("{}x{}", "(let ((x (* x x))) ".repeat(40), ")".repeat(40));
    let given_up = "unknown\n(:reason-unknown memout)\n";
    for start in ["(= x 3)", "(> x 2)"] {
        let script = format!(
            "(assert {start}) (assert (= y {squares})) (check-sat) (get-info :reason-unknown)"
        );
        assert_eq!(with_ints(&script), given_up);
    }
    let script =
        format!("(assert (= x (- 1))) (assert (= y {squares})) (check-sat) (get-value (y))");
    assert_eq!(with_ints(&script), "sat\n((y 1))\n");
    let script = format!("(assert (= x 3)) (check-sat) (get-value ({squares}))");
    assert!(with_ints(&script).ends_with("this has a product of more than 1048576 bits\")\n"));
}

#[test]
fn overflow_predicates_hold_where_the_exact_result_does_not_fit() {
    for (x, y) in (0..64).map(|pair| (pair / 8, pair % 8)) {
        let [a, b] = [x, y].map(|word| if word < 4 { word } else { word - 8 });
        let (unsigned, signed) = (0..8, -4..4);
        let cases = [
            ("bvuaddo x y", x + y, &unsigned),
            ("bvusubo x y", x - y, &unsigned),
            ("bvumulo x y", x * y, &unsigned),
            ("bvsaddo x y", a + b, &signed),
            ("bvssubo x y", a - b, &signed),
            ("bvsmulo x y", a * b, &signed),
            ("bvsdivo x y", i32::checked_div(a, b).unwrap_or(0), &signed),
            ("bvnego x", -a, &signed),
        ];
        let claims =
            cases.map(|(term, exact, range)| format!("(= ({term}) {})", !range.contains(&exact)));
        let script = format!(
            "(declare-const x (_ BitVec 3)) (declare-const y (_ BitVec 3))
            (check-sat-assuming ((= x (_ bv{x} 3)) (= y (_ bv{y} 3)) {}))",
            claims.join(" ")
        );
        assert_eq!(respond(&script), "sat\n", "{x} and {y}");
    }
}

#[test]
fn an_asserted_distinct_may_be_long() {
    for sort in ["Int", "(_ BitVec 32)"] {
        let names: Vec<String> = (0..2500).map(|number| format!("v{number}")).collect();
        let declarations: String =
            names.iter().map(|name| format!("(declare-const {name} {sort})")).collect();
        let script = format!(
            "{declarations} (assert (distinct {})) (check-sat) (get-value ((= v7 v8)))
            (check-sat-assuming ((or (= v0 v2499) (= v5 v6))))",
            names.join(" ")
        );
        assert_eq!(respond(&script), "sat\n(((= v7 v8) false))\nunsat\n");
    }
}

#[test]
fn a_model_read_back_satisfies_the_assertions() {
    let declarations =
        "(declare-fun |f g| (Int Bool) Int) (declare-const a (Array Int (_ BitVec 4)))";
    let assertions = "(assert (< (|f g| x true) (|f g| y false) (- 5))) (assert (bvult (select a 1) (select a x)))";
    let responses = with_ints(&format!("{declarations} {assertions} (check-sat) (get-model)"));
    let model = responses.strip_prefix("sat\n(").unwrap().strip_suffix(")\n").unwrap();
    assert_eq!(respond(&format!("{model} {assertions} (check-sat)")), "sat\n");
}

#[test]
fn cores_name_what_conflicts() {
    let script = "(set-option :produce-unsat-cores true) (declare-const p Bool)
        (assert (! (> x 5) :named big)) (assert (! (> y 0) :named idle)) (assert (=> p (< x 3)))
        (check-sat) (get-assignment) (check-sat-assuming (p)) (get-unsat-core) (get-unsat-assumptions)";
    assert_eq!(with_ints(script), "sat\n((big true)\n (idle true))\nunsat\n(big)\n(p)\n");
}

#[test]
fn interpolants_are_over_shared_symbols() {
    let script =
        "(declare-const z Int) (get-interpolants (and (<= 0 x) (<= x y)) (and (< z 0) (= z y)))";
    assert_eq!(with_ints(script), "((> y (- 1)))\n");
}

#[test]
fn a_check_that_runs_out_of_fuel_resumes() {
    let names: Vec<String> = (0..7).map(|pigeon| format!("p{pigeon}")).collect();
    let pigeons: String =
        names.iter().map(|p| format!("(declare-const {p} Int) (assert (<= 1 {p} 6))")).collect();
    let script = format!(
        "{pigeons} (assert (distinct {})) (set-option :reproducible-resource-limit 100) (check-sat)
        (get-info :reason-unknown) (set-option :reproducible-resource-limit 0) (check-sat)",
        names.join(" ")
    );
    assert_eq!(respond(&script), "unknown\n(:reason-unknown resourceout)\nunsat\n");
}

#[test]
fn options_and_small_commands() {
    let script = "(set-option :print-success true) (set-logic QF_AUFLIA) (set-option :colour red)
        (echo \"a \"\"b\"\"\") (get-info :name) (push 2) (get-info :assertion-stack-levels)
        (exit) (check-sat)";
    let expected = "success\nsuccess\nunsupported\n\"a \"\"b\"\"\"\n(:name \"Invar\")\nsuccess\n\
        (:assertion-stack-levels 2)\nsuccess\n";
    assert_eq!(respond(script), expected);
}

#[test]
fn a_file_as_windows_saves_it_means_the_same() {
    let script =
        "\u{feff}; café\r\n(declare-const p Bool)\r\n(assert\tp)\r\n(check-sat)\r\n (oops)";
    assert_eq!(
        respond(script),
        "sat\n(error \"line 5 column 3: the command `oops` is not supported\")\n"
    );
}

#[test]
fn depth_is_no_obstacle() {
    let depth = 100_000;
    let lets = "(let ((x (+ x 1))) ".repeat(depth);
    let nots = "(not ".repeat(2 * depth);
    let script = format!(
        "(assert {nots}(= x {lets}x{})){} (check-sat)",
        ")".repeat(depth),
        ")".repeat(2 * depth)
    );
    assert_eq!(with_ints(&script), "unsat\n");
}

#[test]
fn only_a_failed_query_lets_the_script_go_on() {
    let responses = with_ints("(get-model) (check-sat) (assert (> z 0)) (check-sat)");
    assert_eq!(responses.lines().map(|line| &line[..3]).collect::<Vec<_>>(), ["(er", "sat", "(er"]);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let nested = format!("(declare-const a {}Int{})", "(Array Int ".repeat(1000), ")".repeat(1000));
    let cases = [
        ("(assert (> x 0)", "1: this `(` is never closed"),
        ("(exit", "1: this `(` is never closed"),
        (")", "1: this `)` closes nothing"),
        ("(echo \"abc)", "7: this `\"\"` is never closed"),
        ("(assert {)", "9: no token starts with `{` like this"),
        ("assert", "1: expected a command, such as `(assert ...)`"),
        ("(assert)", "1: expected `(assert TERM)`"),
        ("(assert x)", "9: this has the sort Int, where Bool is expected"),
        ("(assert ())", "9: expected a term"),
        ("(assert (< x true))", "14: this has the sort Bool, where Int is expected"),
        ("(assert (not))", "10: `not` takes 1 argument, and has 0"),
        ("(assert (= (x 1) 2))", "13: `x` takes 0 arguments, and has 1"),
        ("(assert (< x -1))", "14: a negative number is written `(- 1)`"),
        ("(assert (< x 1.5))", "14: real numbers are not supported"),
        ("(assert (forall ((z Int)) true))", "10: `forall` is not supported"),
        ("(assert (bvult x y))", "16: expected a bit-vector"),
        ("(assert (select x y))", "17: expected an array"),
        ("(assert (= #b0 ((_ extract 4 4) #xf)))", "17: bits 4 down to 4 are not among 4 bits"),
        ("(assert (let ((a x) (a y)) true))", "22: this `let` binds `a` twice"),
        ("(declare-const x Bool)", "16: `x` is already declared"),
        ("(declare-const r Real)", "18: the sort `Real` is not supported"),
        (
            "(declare-const b (_ BitVec 0))",
            "28: a bit-vector has 1 to 1048576 bits, and this has 0",
        ),
        ("(pop 1)", "1: this closes more scopes than the 0 that are open"),
        ("(get-value (x))", "2: `get-value` must follow a check that answered `sat`"),
        ("(declare-datatypes () ())", "2: the command `declare-datatypes` is not supported"),
        (
            "(declare-sort U 0) (assert (select ((as const (Array U Bool)) true) x))",
            "47: constant arrays indexed by a declared sort are not supported",
        ),
        (&nested, "729: a sort may have at most 64 parts"),
    ];
    for (script, expected) in cases {
        assert_eq!(with_ints(script), format!("(error \"line 2 column {expected}\")\n"));
    }
    assert!(
        respond("(set-logic QF_LRA)")
            .starts_with("(error \"line 1 column 12: the logic `QF_LRA` is not")
    );
}
