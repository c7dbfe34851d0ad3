//! Programs of several files.

use invar_ir::{CheckKind, Origin};
use invar_report::Options;

use super::link;

#[test]
fn external_names_are_shared_and_static_ones_are_not() {
    let first = "struct s { int a; }; extern struct s shared[]; static int own; int get(void);
        static int same(void) { return own; } int main(void) { return get() + same() + shared[0].a; }";
    let second = "struct s { int a; } shared[2]; static int own;
        static int same(void) { return own; } int get(void) { return same() + shared[1].a; }";
    let program = link(&[first, second], &Options::default()).unwrap();
    let names: Vec<_> = program
        .symbols
        .globals
        .iter()
        .map(|&place| &*program.declaration(place).unwrap().name)
        .collect();
    assert_eq!(names, ["shared", "own", "own"]);
    assert_eq!(program.functions.iter().filter(|function| function.name == "same").count(), 2);
    assert_eq!(program.assumptions, [""; 0]);
}

#[test]
fn a_model_never_calls_the_users_function_of_the_same_name() {
    let first = "char *strdup(const char *); int main(void) { strdup(\"a\"); }";
    let second = "void *malloc(unsigned long size) { return 0; }";
    let program = link(&[first, second], &Options::default()).unwrap();
    assert_eq!(program.allocations.len(), 1);
    assert!(program.functions.iter().any(|it| it.name == "malloc" && it.origin == Origin::User));
}

#[test]
fn a_constant_is_read_only_in_a_file_that_leaves_out_const() {
    let files = ["extern int limit; int main(void) { limit = 1; }", "const int limit = 2;"];
    let program = link(&files, &Options::default()).unwrap();
    assert!(program.checks.iter().any(|check| check.kind == CheckKind::ReadOnly));
}

#[test]
fn files_must_agree() {
    let message =
        |first, second| link(&[first, second], &Options::default()).unwrap_err().to_string();
    assert_eq!(
        message("int main(void) {}", "int main(void) {}"),
        "b.c:1:5: `main` is defined twice"
    );
    assert_eq!(message("int n = 1;", "int n = 1;"), "b.c:1:5: `n` is defined twice");
    assert!(message("int n;", "extern double n; void *p = &n;").contains("was declared as `int`"));
    assert!(message("int n;", "int n(void) {}").contains("is a variable elsewhere"));
}

#[test]
fn a_weak_or_inline_definition_gives_way() {
    let weak = "__attribute__((weak)) int f(int n) { return -n; } int main(int n) { return f(n); }";
    let program = link(&[weak, "int f(int n) { return 1 / n; }"], &Options::default()).unwrap();
    assert_eq!(
        program.checks.iter().map(|check| check.kind).collect::<Vec<_>>(),
        [CheckKind::DivisionByZero]
    );
}

#[test]
fn a_call_that_does_not_match_its_definition_is_not_guessed() {
    let files = ["int f(int); int main(void) { return f(1); }", "int f(double x) { return 0; }"];
    let program = link(&files, &Options::default()).unwrap();
    assert_eq!(
        program.checks.iter().map(|check| check.kind).collect::<Vec<_>>(),
        [CheckKind::Unsupported]
    );
}
