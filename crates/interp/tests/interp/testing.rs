//! What the testing engine must not claim, and how soon and how plainly it finds easy bugs.

use std::collections::BTreeSet;

use invar_base::Task;
use invar_front::Purpose;
use invar_interp::replay;
use invar_ir::Finding;

use crate::support::{compile, findings, first_violation};

/// About two milliseconds.
const KEYSTROKE: u64 = 200_000;

#[test]
fn what_depends_on_the_implementation_gets_no_verdict() {
    let bodies = [
        "int a, b; assert(&a < &b);",
        "int a, b; assert(&a > &b);",
        "int a; assert((uintptr_t)&a % 4096 != 0);",
        "int a; assert((uintptr_t)&a < 0x100000000);",
        "assert(sin(1.0) == 0.8414709848078965);",
        "assert(sin(1.0) != 0.8414709848078965);",
        "assert(sinl(1) == 0.84147098480789650665L);",
        "static uintptr_t kept; static int key; kept = (uintptr_t)malloc(1) ^ (uintptr_t)&key;",
        "static uintptr_t kept; kept = ~(uintptr_t)malloc(1);",
        "int *outside(void); int *p = outside(); assert(p == p);",
        "unsigned x = any(); assert(x * x != 2);",
        "__asm__(\"nop\"); int x = 1; assert(x);",
    ];
    for body in bodies {
        let program = compile(&format!("int main(void) {{ {body} }}"), Purpose::Verify);
        let found = findings(&program, KEYSTROKE);
        assert!(
            found.iter().all(|it| matches!(it, Finding::Undecided { .. })),
            "{body}: {found:?}"
        );
    }
}

#[test]
fn a_check_is_proved_once_the_entries_that_lead_to_it_are_through() {
    let code = "static void shared(unsigned x) { assert(x != 2); }
        void few(unsigned char c) { assert(c * c != 2); shared(c * c); }
        void many(unsigned x) { shared(x * x); }";
    let program = compile(code, Purpose::Verify);
    let proved = findings(&program, KEYSTROKE).into_iter().flat_map(|finding| match finding {
        Finding::Proved { safe, unreached, .. } => [safe, unreached].concat(),
        _ => Vec::new(),
    });
    let functions =
        proved.map(|check| program.functions[program.checks[check].function].name.as_str());
    assert_eq!(functions.collect::<BTreeSet<_>>(), ["few"].into());
}

#[test]
fn a_failure_at_every_address_and_rounding_is_reported() {
    for body in ["int a, b; assert(&a < &b && &b < &a);", "assert(sin(1.0) > 0.9);"] {
        let program = compile(&format!("int main(void) {{ {body} }}"), Purpose::Verify);
        assert!(first_violation(&program, KEYSTROKE).is_some(), "{body}");
    }
}

#[test]
fn easy_bugs_come_at_once_with_plain_inputs() {
    let cases: [(&str, &[&str]); 7] = [
        (
            "int f(int a, int b) { return a < 0 || b < a ? 0 : (a + b) / 2; }",
            &["a = 1", "b = 2147483647"],
        ),
        ("int f(int x) { return x * x; }", &["x = 46341"]),
        ("void f(int x, int y) { assert(x != y || y < 1000); }", &["x = 1000", "y = 1000"]),
        ("void f(double x) { assert(!(x > 2.25 && x < 2.75)); }", &["x = 2.5"]),
        (
            "void f(void) { int a[40], n = 0, c; while ((c = any())) a[n++] = c; }",
            &["c = 1 (41 times)"],
        ),
        (
            "int strcmp(const char *, const char *);
            void f(void) { char s[9]; scanf(\"%8s\", s); assert(strcmp(s, \"sesame\") != 0); }",
            &["scanf(\"%8s\", s) = \"sesame\\n\""],
        ),
        ("void f(int x) { while (x >= 0) x++; }", &["x = 2147483647"]),
    ];
    for (code, expected) in cases {
        let program = &compile(code, Purpose::Verify);
        let (check, inputs) = first_violation(program, KEYSTROKE).expect(code);
        let violation =
            Task::new(|fuel| async move { replay(program, &inputs, check, &fuel).await });
        let shown = violation.finish().expect(code).inputs.into_iter();
        let shown: Vec<String> = shown.map(|it| format!("{} = {}", it.name, it.value)).collect();
        assert_eq!(shown, expected, "{code}");
    }
}

#[test]
fn the_inputs_of_another_engine_are_shrunk() {
    let code =
        "int main(void) { int n = any(), k = any(); while (n > 3) n--; assert(n < 3 || k < 40); }";
    let program = &compile(code, Purpose::Verify);
    let (check, small) = first_violation(program, 10_000_000).unwrap();
    let shrunk = |value: i32| {
        let mut inputs = small.clone();
        inputs.streams.values_mut().for_each(|repeats| repeats[0].value = value.into());
        let task =
            Task::new(
                |fuel| async move { invar_interp::shrink(program, inputs, check, &fuel).await },
            );
        let values =
            task.finish().streams.into_values().map(|repeats| repeats[0].value.to_string());
        values.collect::<Vec<_>>()
    };
    assert_eq!(shrunk(77_777), ["3", "40"]);
    assert_eq!(shrunk(-5), ["-5", "-5"], "what does not fail is left alone");
}
