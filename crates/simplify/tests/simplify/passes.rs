//! What each pass does, and what it must leave alone.

use invar_base::Task;
use invar_ir::*;
use invar_report::Options;
use invar_simplify::Pass::{self, *};

use crate::{compile, simplified};

fn without(kinds: &[CheckKind]) -> Options {
    Options { disabled: kinds.iter().copied().collect(), ..Options::default() }
}

fn after(code: &str, passes: &[Pass]) -> Program {
    simplified(&compile(code, &Options::default()), passes).program
}

fn count(program: &Program, wanted: impl Fn(&Statement) -> bool) -> usize {
    let nodes = program.functions.iter().filter(|it| it.name != "show").flat_map(|it| &it.nodes);
    nodes.flat_map(|node| &node.statements).filter(|&statement| wanted(statement)).count()
}

fn checks(program: &Program, kind: CheckKind) -> usize {
    count(
        program,
        |it| matches!(*it, Statement::Check { check, .. } if program.checks[check].kind == kind),
    )
}

fn stores(program: &Program) -> usize {
    count(program, |it| {
        matches!(it, Statement::Store { .. } | Statement::Copy { .. } | Statement::Fill { .. })
    })
}

fn calls(program: &Program, name: &str) -> usize {
    count(
        program,
        |it| matches!(*it, Statement::Call { callee: Callee::Direct(id), .. } if program.functions[id].name == name),
    )
}

fn loops(program: &Program) -> usize {
    let heads =
        |function| Order::new(function).positions.iter().filter(|it| it.end.is_some()).count();
    let count = program.functions.iter().map(heads).sum();
    assert_eq!(program.functions.iter().map(|function| function.loops.len()).sum::<usize>(), count);
    count
}

fn assert_settles(code: &str, passes: &[Pass]) {
    let program = after(code, passes);
    assert_eq!(checks(&program, CheckKind::Assertion), 0, "{program}");
}

#[test]
fn names_lead_back_to_their_passes() {
    assert!(Pass::ALL.into_iter().all(|pass| Pass::from_name(pass.name()) == Some(pass)));
}

#[test]
fn constants_pass_through_dead_branches_loops_calls_and_globals() {
    for code in [
        "int main() { int x = 1; while (any()) if (x != 1) x = 2; assert(x == 1); }",
        "static int f(int a) { return a + 1; } int main() { assert(f(2) + f(2) == 6); }",
        "int g = 3; static void f() { g = 3; } int main() { f(); assert(g == 3); }",
        "int g; static void f() {} int main() { g = any(); g = 4; f(); assert(g == 4); }",
        "const int t[] = {5, 6}; int main() { int i = 1; assert(t[i] == 6); }",
        "static void f() { exit(0); } int main() { int x = 0; if (any()) { x = 1; f(); } assert(!x); }",
    ] {
        assert_settles(code, &[Constants]);
    }
}

#[test]
fn a_callee_may_change_a_global() {
    let code = "int g; static void f() { g = any(); } int main() { g = 4; f(); assert(g == 4); }";
    assert_eq!(checks(&after(code, &Pass::ALL), CheckKind::Assertion), 1);
}

#[test]
fn what_is_not_modelled_may_change_a_global() {
    let code = r#"int g; int main() { g = 4; __asm__("nop" ::: "memory"); assert(g == 4); }"#;
    assert_eq!(checks(&after(code, &Pass::ALL), CheckKind::Assertion), 1);
}

#[test]
fn a_failing_operation_is_not_folded_away() {
    for (code, kind) in [
        ("int main() { int x = 2147483647; x + 1; }", CheckKind::Overflow),
        ("int main() { int x = 0; return 1 / x; }", CheckKind::DivisionByZero),
        ("int main() { int *p; { int x = 1; p = &x; } return *p; }", CheckKind::Dangling),
        ("int main() { int x, *p = &x; return *p; }", CheckKind::Uninitialized),
    ] {
        assert_eq!(checks(&after(code, &Pass::ALL), kind), 1, "{code}");
    }
}

#[test]
fn copies_and_dead_code_leave_only_what_is_needed() {
    let code = "int main() { int a = any(), b = a, c = b, d = 0, u[9]; \
        if (c) { int e = c & 1; if (e) d = 2; } u[a & 7] = 1; show(c); }";
    let program =
        simplified(&compile(code, &without(&[CheckKind::Bounds])), &[Copies, DeadCode]).program;
    assert_eq!(count(&program, |it| !matches!(it, Statement::Call { .. })), 1, "{program}");
    let main = program.functions.iter().find(|function| function.name == "main").unwrap();
    assert!(main.nodes.iter().all(|node| node.exit.successors().count() < 2), "{program}");
}

#[test]
fn a_loop_that_may_not_end_stays() {
    for code in [
        "int main() { unsigned x = any(); while (x != 5) x += 2; assert(0); }",
        "int main() { unsigned n = any(); for (unsigned i = 0; i <= n; i++); assert(0); }",
        "int main() { int n = any(); for (unsigned char i = 0; i < n; i++); assert(0); }",
        "int main() { int n = any(); while (n); assert(0); }",
    ] {
        assert_eq!(loops(&after(code, &Pass::ALL)), 1, "{code}");
    }
}

#[test]
fn small_and_once_called_functions_are_inlined_and_recursive_ones_are_not() {
    let code = "static int small(int x) { return x & 1; } \
        static void once() { while (any()) show(small(any())); } \
        static void twice() { while (any()) show(1); } \
        static int deep(int n) { return n > 0 ? deep(n - 1) : 0; } \
        int main() { once(); twice(); twice(); return small(deep(any())); }";
    let program = after(code, &[Inline]);
    let counts = ["small", "once", "twice", "deep", "main"].map(|name| calls(&program, name));
    assert_eq!((counts, loops(&program)), ([0, 0, 2, 2, 1], 2));
}

#[test]
fn the_library_stays_unless_it_is_asked_for() {
    let code = "int main() { free(malloc(4)); }";
    let others: Vec<Pass> = Pass::ALL.into_iter().filter(|&pass| pass != Library).collect();
    assert_eq!([&others[..], &Pass::ALL].map(|it| calls(&after(code, it), "malloc")), [1, 0]);
}

#[test]
fn copies_of_functions_do_not_multiply() {
    let mut code = "static int f0(int x) { return x ^ any(); }".to_string();
    (1..40).for_each(|n| {
        code += &format!("static int f{n}(int x) {{ return f{0}(f{0}(x)); }}", n - 1)
    });
    code += "int main() { return f39(1); }";
    assert!(count(&after(&code, &Pass::ALL), |_| true) < 600);
}

#[test]
fn structs_and_scalars_become_variables() {
    for code in [
        "static void set(int *p) { *p = 3; } int main() { int a, b; set(&a); set(&b); assert(a == b); }",
        "struct p { int x, y; }; static struct p make(int x) { struct p r; r.x = x; r.y = 2; return r; } \
            int main() { struct p a = make(any()), b = make(1); assert(a.y == b.y); }",
        "struct { int a[2]; char c; } g = {{1, 2}}; int main() { g.a[0] = any(); assert(g.a[1] == 2); }",
        "int main() { int a = 1, *p = &a, **q = &p; **q = 2; assert(a == 2); }",
    ] {
        assert_settles(code, &Pass::ALL);
        assert_eq!(stores(&after(code, &Pass::ALL)), 0, "{code}");
    }
}

#[test]
fn memory_stays_where_variables_would_differ() {
    for code in [
        "union { int i; char c; } u; int main() { u.i = any(); show(u.c); }",
        "int main() { int a[2] = {1, 2}; show(a[any() & 1]); }",
        "int main() { int a[3]; a[2] = any(); show(a[0]); show(a[1]); }",
    ] {
        let source = compile(code, &without(&[CheckKind::Uninitialized]));
        assert!(stores(&simplified(&source, &Pass::ALL).program) > 0, "{code}");
    }
}

#[test]
fn counting_loops_become_their_results() {
    for code in [
        "int main() { int s = 0; for (int i = 0; i < 1000000; i += 3) s += 2; assert(s == 666668); }",
        "int main() { unsigned char c = 0; unsigned n = 1000; do c++; while (--n != 0); assert(c == 232); }",
        "int main() { unsigned s = 0; for (unsigned i = 0; i < 100000; i++) s += i; assert(s == 704982704); }",
        "int main() { int s = 0; for (int i = 0; i < 9; i++) for (int j = 0; j < 7; j++) s++; assert(s == 63); }",
        "int main() { int i = 0, j = 50; while (i < 100 && j > 0) { i++; j -= 2; } assert(i == 25); }",
    ] {
        assert_settles(code, &Pass::ALL);
        assert_eq!(loops(&after(code, &Pass::ALL)), 0, "{code}");
    }
}

#[test]
fn a_closed_form_keeps_the_overflow_that_comes_first() {
    let code =
        "int main() { int a = 0, b = 0; for (int i = 0; i < 2000000000; i++) { a += 2; b += 3; } }";
    let program = after(code, &Pass::ALL);
    let is_of_b = |it: &Statement| matches!(*it, Statement::Check { check, .. } if program.checks[check].claim.contains("`b"));
    assert_eq!(
        (loops(&program), checks(&program, CheckKind::Overflow), count(&program, is_of_b)),
        (0, 1, 1)
    );
}

#[test]
fn a_proved_check_goes_unless_it_is_the_first_to_read() {
    let code = "int main() { int *p = malloc(8), x = any(); if (!p) return 0; \
        assert(x <= 2147483647); assert(p[0] <= 2147483647); free(p); }";
    let source = &compile(code, &without(&[CheckKind::Uninitialized]));
    let task =
        Task::new(
            |fuel| async move { invar_simplify::drop_checks(source, &|_| true, &fuel).await },
        );
    let program = task.finish().program;
    assert_eq!(count(&program, |it| matches!(it, Statement::Check { .. })), 0);
    assert_eq!(count(&program, |it| matches!(it, Statement::Assume(_))), 1);
    assert!(program.allocations.iter().all(|site| site.lifetime == Lifetime::Heap { leak: None }));
}

#[test]
fn a_write_of_any_type_may_lose_a_block() {
    let stores_with = |write: &str| {
        let code = format!(
            "union {{ void *block; double real; int halves[2]; char bytes[8]; }} u;
             int unread[2];
             int main() {{ u.block = malloc(1); {write} }}"
        );
        stores(&after(&code, &[Constants, DeadCode]))
    };
    let others = stores_with("");
    for write in ["u.real = 1;", "u.halves[0] = 0;", "u.bytes[any() & 7] = 0;"] {
        assert_eq!(stores_with(write), others + 1, "{write}");
    }
    assert_eq!(stores_with("unread[1] = 1;"), others);
}

#[test]
fn fuel_grows_in_step_with_the_program() {
    let cost = |size: usize| {
        let mut code =
            "int g, h; static void f(int x) { g = x; } int main() { int a = any();".to_string();
        (0..size).for_each(|n| {
            code += &format!("{{ int t = a; if (t == {n}) f(h); else while (any()) h = g; }}")
        });
        let source = &compile(&(code + "assert(g != a); }"), &Options::default());
        Task::new(|fuel| async move {
            invar_simplify::simplify(source, &Pass::ALL, &fuel).await;
            fuel.spent()
        })
        .finish()
    };
    assert!(cost(1000) < 12 * cost(100));
}
