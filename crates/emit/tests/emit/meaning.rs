//! Corners of C that must come out with the same meaning.

use invar_base::Task;
use invar_ir::{CheckKind, DataModel};
use invar_report::{Integers, Options, Property};
use invar_slice::Criterion;

use crate::{compile, emit, faithful, read, run};

fn in_both_models(code: &str) {
    for data_model in [DataModel::Lp64, DataModel::Ilp32] {
        faithful(code, &Options { data_model, ..Options::default() });
    }
}

#[test]
fn layouts_and_initialisers_survive() {
    in_both_models(
        r#"struct __attribute__((packed)) tight { char c; int i; unsigned a : 3, : 4, b : 9; };
        struct wide { char c; _Alignas(16) short s; long long big : 40; union { float f; int i; }; };
        struct tail { int n; short rest[]; };
        union pun { char c; struct tight *p; double d; };
        extern struct tight later; struct tight *early = &later, later = {1, 2, 5, 300};
        struct wide w = {'x', -2, -5, {.i = 7}}; struct tail t = {2, {8, 9}};
        union pun puns[40] = {{.d = 0.25}, [30] = {.p = &later}}; char name[3] = "abc";
        int main(void) {
            unsigned char *bytes = (unsigned char *)early;
            for (unsigned i = 0; i < 5; i++) printf("%d ", bytes[i]);
            printf("%d %lld %d %d %g %d %.3s", later.b, (long long)w.big, w.i, t.rest[1], puns[0].d, puns[30].p->a, name);
            printf(" %d %d", (int)((char *)&w.s - &w.c), ((struct tight *)(void *)bytes)->b);
        }"#,
    );
}

#[test]
fn arithmetic_keeps_its_types() {
    in_both_models(
        r#"int main(void) {
            int i = -7, sum; unsigned u = 3; unsigned char c = 200; long long big = 1LL << 40; float f = 0.1f;
            printf("%d %u %lld %d ", i / (int)u, i / u, (long long)i * 2000000000, (unsigned char)(c + c) < c);
            printf("%d %d %d %g %g ", i < u, (long long)i < u, (int)big == 0, f * f + 1.0, (double)i / 2);
            printf("%llu %d %lld ", (unsigned long long)u << 33, -(-i), i < 0 ? -2147483647 - 1 : big);
            printf("%d %d", __builtin_add_overflow(2147483647, -i, &sum), !(f < 0.0f / 0.0f));
        }"#,
    );
}

#[test]
fn formats_are_put_together_again() {
    in_both_models(
        r#"int main(void) {
            char text[12]; int width = -4; const char *word = "a\"b\\??/";
            snprintf(text, sizeof text, "%d%%%s", 12, word);
            fprintf(stderr, "[%*d|%-5.2s|%#x|%s]\n", width, 1, word, 255, text);
        }"#,
    );
}

#[test]
fn a_format_that_a_pass_finds_goes_to_the_real_printf() {
    let options = Options { property: Some(Property::UnreachCall), ..Options::default() };
    let code = r#"int main(void) { const char *format = "%d and %c"; printf(format, -4, 'x'); }"#;
    let source = &compile(code, &options);
    let passes = [invar_simplify::Pass::Constants];
    let simpler =
        Task::new(|fuel| async move { invar_simplify::simplify(source, &passes, &fuel).await });
    let text = emit(&simpler.finish().program, &options).unwrap().text;
    assert!(!text.contains("model_"), "{text}");
    assert_eq!(run(&read("b.c", &text, &options)), ("-4 and x".into(), None));
}

#[test]
fn names_that_clash_are_told_apart() {
    let code = r#"#undef assert
        int sink, assume_abort_if_not, größe = 1, gr_e = 2, t1 = 3;
        struct s { int assert, größe, gr_e; } s = {4, 5, 6};
        int count(void) { static int gr_e; return ++gr_e; }
        int main(void) {
            int printf_ = count() + count(), abort = 7;
            { int abort = printf_; sink = abort; }
            printf("*/ %d %d %d %d", sink + abort, größe + gr_e * t1, s.assert + s.größe * s.gr_e, assume_abort_if_not);
        }"#;
    assert!(faithful(code, &Options::default()).is_ascii());
}

#[test]
fn a_file_name_cannot_leave_its_comment() {
    let options = Options::default();
    let program = read("a*/\nint b.c", "int main(void) { __asm__(\"nop; hlt\"); }", &options);
    let text = emit(&program, &options).unwrap().text;
    assert!(text[..text.find("*/").unwrap()].contains("inline assembly"), "{text}");
}

#[test]
fn a_local_dies_and_forgets_as_in_the_source() {
    for (body, kind) in [
        ("int *p; { int x = 1; p = &x; } return *p;", CheckKind::Dangling),
        ("int *p, n = 2; { int a[n]; a[0] = 1; p = a; } return *p;", CheckKind::Dangling),
        ("for (int i = 0;; i++) { int x; if (i) return x; x = 1; }", CheckKind::Uninitialized),
        (
            "int i = 0; again:; int x; if (i++) return x; x = 1; goto again;",
            CheckKind::Uninitialized,
        ),
    ] {
        let text = faithful(&format!("int main(void) {{ {body} }}"), &Options::default());
        assert_eq!(run(&read("b.c", &text, &Options::default())).1, Some(kind));
    }
}

#[test]
fn an_operation_whose_value_is_dead_still_fails() {
    for (property, body) in [
        (Property::NoOverflow, "int x = 2147483647 - __VERIFIER_nondet_int(), dead = x + 1;"),
        (Property::NoOverflow, "int x = 2147483647, dead = x + 1;"),
        (Property::ValidMemsafety, "int a[2]; a[__VERIFIER_nondet_int() + 2] = 1;"),
        (Property::ValidMemsafety, "int *p = malloc(4); free(p); *p = 1;"),
        (
            Property::ValidMemsafety,
            "char *p = malloc(4); memset(p, 0, 5 + __VERIFIER_nondet_int()); free(p);",
        ),
        (Property::ValidMemsafety, "int x; free(&x);"),
    ] {
        let options = Options { property: Some(property), ..Options::default() };
        let source = &compile(&format!("int main(void) {{ {body} }}"), &options);
        let slice = Task::new(|fuel| async move {
            let simpler = invar_simplify::simplify(source, &invar_simplify::Pass::ALL, &fuel).await;
            invar_slice::slice(&simpler.program, &Criterion::checks(source.checks.indices()), &fuel)
                .await
        });
        let text = emit(&slice.finish().derived.program, &options).unwrap().text;
        assert!(run(&read("b.c", &text, &options)).1.is_some(), "{text}");
    }
}

#[test]
fn what_c_cannot_say_is_noted_or_refused() {
    let options = Options::default();
    let code = "int a[3]; int main(void) { /*@ assert \\forall integer k; 0 <= k < a[0] ==> a[k] == 0; */ }";
    let emitted = emit(&compile(code, &options), &options).unwrap();
    assert!(emitted.text.contains("/*@ assert \\forall integer k"), "{}", emitted.text);
    assert!(emitted.notes[0].contains("a check needs a quantifier"));

    let unbounded = Options { integers: Integers::Math, ..options };
    assert!(emit(&compile("int main(void) {}", &unbounded), &unbounded).is_err());
}
