//! What is offered for small functions, and what accepting it does.

use invar::SuggestionKind::{LoopInvariant, Postcondition, Precondition, TypeInvariant};
use invar::{CheckKind, Engine, Options, Status};

use crate::{accept_all, check, check_with, clauses};

#[track_caller]
fn needs(text: &str, expected: &[&str]) {
    let expected: Vec<_> = expected.iter().map(|it| format!("requires {it};")).collect();
    assert_eq!(clauses(text, Precondition), expected, "{text}");
}

#[test]
fn scalar_preconditions_are_simplified() {
    needs("#include <limits.h>\nint f(int x) { return x < 0 ? -x : x; }", &["x != INT_MIN"]);
    needs("int f(int x) { return -x; }", &["x != -2147483648"]);
    needs(
        "#include <limits.h>\nint f(int a, int b) { return a - b; }",
        &["INT_MIN <= a - b <= INT_MAX"],
    );
    needs("int t[8]; int f(int i) { return t[i]; }", &["0 <= i <= 7"]);
    needs("int f(int on, int y) { return on > 0 ? 9 / y : 0; }", &["on > 0 ==> y != 0"]);
    needs("int f(int c, int y) { int x = 1; if (c) x = 2; return x / y; }", &["y != 0"]);
    needs("#include <assert.h>\nvoid f(int x, int y) { assert(x < y); }", &["x < y"]);
    needs(
        "static int g(int y) { return 9 / y; } int f(int x) { return g(x & 1 ? 1 : 2) + g(x); }",
        &["x != 0"],
    );
}

#[test]
fn no_precondition_follows_from_the_others() {
    let with_body = |body: &str| format!("char t[8]; int f(int x, int y) {{ {body} }}");
    needs(&with_body("int s = x + y; return t[x] + t[y];"), &["0 <= x <= 7", "0 <= y <= 7"]);
    needs(
        &with_body("int s = y > 3 ? x - y : 0; return t[x] + t[y];"),
        &["0 <= x <= 7", "0 <= y <= 7"],
    );
    needs(
        &with_body("int s = t[x] + t[y]; return t[x + y];"),
        &["0 <= x <= 7", "0 <= y <= 7", "x + y <= 7"],
    );
}

#[test]
fn pointers_need_the_ranges_that_are_touched() {
    needs("void f(int *p, int *q) { int t = *p; *p = *q; *q = t; }", &["\\valid(p)", "\\valid(q)"]);
    needs(
        "void f(int *a, int n) { for (int i = 0; i < n; i++) a[i] = 0; }",
        &["\\valid(a + (0 .. n - 1))"],
    );
    needs(
        "void f(int *a, unsigned n) { while (n > 0) a[--n] = 0; }",
        &["\\valid(a + (0 .. n - 1))"],
    );
    needs(
        "#include <string.h>\nvoid f(char *to, const void *from, size_t n) { memcpy(to, from, n); }",
        &["\\valid_read((char *)from + (0 .. n - 1))", "\\valid(to + (0 .. n - 1))"],
    );
    needs("int f(const int *a) { return a[0] ^ a[1] ^ a[2]; }", &["\\valid_read(a + (0 .. 2))"]);
    needs(
        "struct s { int n; int *data; }; int f(struct s *s) { return s->data[s->n]; }",
        &["\\valid_read(s)", "\\valid_read(s->data + s->n)"],
    );
    needs(
        "int f(int *a, int n) { int r = 0; for (int i = 0; i < n; i++) r ^= 9 / a[i]; return r; }",
        &["\\valid_read(a + (0 .. n - 1))", "\\forall integer k; 0 <= k < n ==> a[k] != 0"],
    );
}

#[test]
fn no_good_run_is_excluded() {
    // The search may stop at the first element, the loop may never end, and `exit` is no failure.
    needs(
        "int f(int *a, int n) { for (int i = 0; i < n; i++) if (a[i] == 0) return i; return n; }",
        &["n > 0 ==> \\valid_read(a)"],
    );
    needs("int f(unsigned n, int y) { while (n != 1) n += 2; return 9 / y; }", &[]);
    needs("#include <stdlib.h>\nint f(int y) { if (rand()) exit(0); return 9 / y; }", &[]);
    needs(
        "//@ requires \\valid(p) && \\valid(q);\nint f(int *p, int *q) { *p = 1; return 9 / *q; }",
        &[],
    );
}

#[test]
fn a_choice_that_one_side_settles_is_left_out() {
    needs("//@ ensures \\result > y;\nint f(int x, int y) { return x > y ? x : y; }", &["y < x"]);
}

#[test]
fn a_bad_index_into_a_member_is_not_blamed_on_the_pointer() {
    let put = |valid: &str| {
        format!(
            "struct s {{ int d[8]; }};\n//@ requires {valid};\nvoid f(struct s *s, int i) {{ s->d[i] = 0; }}"
        )
    };
    needs(&put("\\valid(s)"), &["0 <= i <= 7"]);
    needs(&put("\\valid_read(s) && 0 <= i <= 7"), &["\\valid(s)"]);
}

#[test]
fn a_precondition_never_rules_out_every_call() {
    let text = "//@ requires x * x == 0;\nint f(int x) { return 9 / x; }";
    assert_eq!(check(text).verdict, Status::Violated);
    needs(text, &[]);
}

#[test]
fn a_failure_moves_to_the_caller() {
    let text = "int f(int y) { return 9 / y; }\nint main(void) { return f(0); }";
    let (text, report) = accept_all(text, &[Precondition]);
    let failures = report.checks.iter().filter(|it| it.status == Status::Violated);
    let failures: Vec<_> = failures.map(|it| (it.kind, it.function.as_str())).collect();
    assert_eq!(failures, [(CheckKind::Precondition, "main")], "{text}");
}

#[test]
fn only_failures_of_an_unconstrained_pointer_are_grouped() {
    let grouped = |text: &str| {
        let report = check(text);
        let is_grouped = |id| {
            report
                .suggestions
                .iter()
                .any(|it| it.clause.contains("\\valid") && it.checks.contains(&id))
        };
        let open = report.checks.iter().filter(|it| it.status != Status::Proved);
        open.map(|it| is_grouped(it.id)).collect::<Vec<_>>()
    };
    let all = grouped("void f(int *p) { *p = 1; }");
    assert!(!all.is_empty() && !all.contains(&false));
    for text in [
        "//@ requires n >= 0 && \\valid(a + (0 .. n - 1));\nvoid f(int *a, int n) { a[n] = 0; }",
        "void f(int *p) { *p = 1; }\nint main(void) { f(0); }",
        "void f(int *p, int c) { int *q = c ? p : 0; *q = 1; }",
    ] {
        assert!(!grouped(text).contains(&true), "{text}");
    }
}

#[test]
fn postconditions_say_what_is_new() {
    let swap = "//@ requires \\valid(p);\nvoid f(int *p, int v) { *p = v; }";
    assert_eq!(clauses(swap, Postcondition), ["assigns *p;", "ensures *p == v;"]);
    let larger = "int f(int a, int b) { int r = a; if (a < b) r = b; return r; }";
    assert_eq!(
        clauses(larger, Postcondition),
        ["assigns \\nothing;", "ensures a <= \\result && b <= \\result;"]
    );
    let counter = "int n;\n//@ requires n < 9;\nvoid f(void) { n++; }";
    assert_eq!(clauses(counter, Postcondition), ["assigns n;", "ensures n == \\old(n) + 1;"]);
    let said = format!("//@ assigns \\nothing; ensures \\result >= a && \\result >= b;\n{larger}");
    assert_eq!(clauses(&said, Postcondition), [""; 0]);
}

#[test]
fn accepting_everything_makes_a_proof_as_written() {
    for text in [
        "void f(int *a, int n) {\n  for (int i = 0; i < n; i++) a[i] = 0;\n}",
        "//@ requires \\valid_read(a + (0 .. n - 1));\nint f(int *a, int n) {\n  int r = -1;\n  for (int i = 0; i < n; i++) if (a[i] == 0) { r = i; break; }\n  return r;\n}",
        "//@ requires 0 <= n <= 99; ensures \\result == 2 * n;\nint f(int n) {\n  int i = 0, s = 0;\n  while (i < n) i++, s += 2;\n  return s;\n}",
        "//@ requires n > 0 && \\valid_read(a + (0 .. n - 1));\nint f(int *a, int n) {\n  int best = 0;\n  for (int i = 1; i < n; i++) if (a[i] > a[best]) best = i;\n  return a[best];\n}",
        "//@ requires \\valid_read(a + (0 .. n - 1));\nunsigned f(int *a, unsigned n) {\n  unsigned low = 0, high = n;\n  while (low < high) {\n    unsigned middle = low + (high - low) / 2;\n    if (a[middle] < 0) low = middle + 1; else high = middle;\n  }\n  return low;\n}",
        "#include <assert.h>\nint a[500];\nint main(void) {\n  for (int i = 0; i < 500; i++)\n    for (int j = 0; j < i; j++) assert(j < 499), a[j] = i;\n}",
    ] {
        let as_written = Options { as_written: true, ..Options::default() };
        let before = check_with(text, &as_written);
        assert!(before.verdict != Status::Proved && before.suggestions.is_empty(), "{text}");
        let (text, _) = accept_all(text, &[Precondition, Postcondition, LoopInvariant]);
        assert_eq!(check_with(&text, &as_written).verdict, Status::Proved, "{text}");
    }
}

#[test]
fn a_type_invariant_is_needed_and_kept() {
    let stack = |pop: &str| {
        format!(
            "struct stack {{ int top; int items[8]; }};
//@ requires \\valid(s);
void push(struct stack *s, int v) {{ if (s->top < 8) s->items[s->top++] = v; }}
//@ requires \\valid(s);
int pop(struct stack *s) {{ return {pop}; }}"
        )
    };
    let ordered = stack("s->top > 0 ? s->items[--s->top] : 0");
    let unequal = ordered.replace("top > 0", "top != 0").replace("top < 8", "top != 8");
    for text in [ordered, unequal] {
        assert_eq!(
            clauses(&text, TypeInvariant),
            ["type invariant valid_stack(struct stack self) = 0 <= self.top <= 8;"]
        );
        assert_eq!(accept_all(&text, &[TypeInvariant]).1.verdict, Status::Proved);
    }
    assert_eq!(clauses(&stack("s->top = s->items[0]"), TypeInvariant), [""; 0]);
}

#[test]
fn an_inferred_postcondition_reaches_callers_but_for_modular_checking() {
    let assertion = |claim: &str, options: Options| {
        let text = format!(
            "#include <assert.h>
//@ requires n >= 0; assigns \\nothing;
int count(int n) {{ int i = 0, c = 0; for (; i < n; i++) if (i % 3) c++; return c; }}
//@ requires n >= 0;
void f(int n) {{ int c = count(n); assert({claim}); }}"
        );
        let checks = check_with(&text, &options).checks;
        checks.iter().find(|it| it.kind == CheckKind::Assertion).unwrap().status
    };
    // This engine finds no invariant, so the body is of no use to it.
    let deduction = || Options { engine: Some(Engine::Deduction), ..Options::default() };
    assert_eq!(assertion("c <= n", deduction()), Status::Proved);
    assert_eq!(assertion("c <= n", Options { modular: true, ..deduction() }), Status::Unknown);
    assert_eq!(assertion("c < n", Options::default()), Status::Violated);
}

#[test]
fn a_clause_that_reads_memory_brings_its_validity_along() {
    let text = "int f(int *p) { return 9 / *p; }";
    let report = check(text);
    let offer = report.suggestions.iter().find(|it| it.clause == "requires *p != 0;").unwrap();
    assert_eq!(offer.text, "/*@ requires \\valid_read(p);\n    requires *p != 0; */\n");
}
