//! The shape of what lowering makes, which users step through and engines depend on.

use invar_ir::{CheckKind, Exit, Origin, Program, Role, Statement};
use invar_report::{Options, Property};

use super::{function, link, lowered};

fn steps<'p>(program: &'p Program, name: &str) -> Vec<(Role, &'p str)> {
    function(program, name)
        .nodes
        .iter()
        .map(|node| (node.role, program.sources.text(node.span)))
        .collect()
}

fn kinds(program: &Program) -> Vec<CheckKind> {
    program.checks.iter().map(|check| check.kind).collect()
}

#[test]
fn a_loop_has_the_nodes_of_the_textbook() {
    let program = lowered("int main(void) { int i = 0; while (i < 100) { i++; } }");
    let expected = [
        (Role::Statement, "int i = 0;"),
        (Role::Condition, "i < 100"),
        (Role::Statement, "i++;"),
        (Role::End, "}"),
    ];
    assert_eq!(steps(&program, "main"), expected);
    let main = function(&program, "main");
    assert_eq!(main.locals.len(), 1);
    assert_eq!(main.loops[0].head.index(), 1);
    assert_eq!(program.sources.text(main.loops[0].header), "while (i < 100)");
}

#[test]
fn a_loop_that_cannot_repeat_is_no_loop() {
    let program = lowered("void f(int n) { if (n) n = 1; do n = 2; while (0); }");
    assert!(function(&program, "f").loops.is_empty());
}

#[test]
fn pure_operands_need_no_temporary() {
    let code = "int g(int n) { return n; }
        int f(int a, int b, int *p) { a = a < b && b < 9 ? 1 : 0; b = g(*p); return a > 0 || b > 0; }";
    let temporaries = |code: &str| {
        let program = lowered(code);
        let locals = function(&program, "f").locals.iter();
        locals.filter(|&&local| program.variables[local].declaration.is_none()).count()
    };
    assert_eq!(temporaries(&code.replace(" && b < 9", "")), 1, "that of the call is left unused");
    assert_eq!(temporaries(code), 2, "a compound condition branches");
}

#[test]
fn only_checks_that_could_fail_are_made() {
    let program = lowered(
        "int f(char a, char b, int c) { int n; if (c) n = a * b; else n = c / 2; return n; }",
    );
    assert_eq!(kinds(&program), []);
    let program = lowered("int f(void) { int a[2] = {0}; return a[1]; }");
    assert_eq!(kinds(&program), [CheckKind::Bounds]);
}

#[test]
fn each_call_has_its_own_copy_of_a_model() {
    let code = "#include <stdlib.h>\nint main(void) { int *a = malloc(4); char *b = malloc(4); }";
    let program = lowered(code);
    let copies =
        program.functions.iter().filter(|it| it.name == "malloc" && it.origin == Origin::Model);
    assert_eq!(copies.count(), 2);
    let elements =
        program.allocations.iter().map(|site| &*program.symbols.types[site.element.unwrap()].name);
    assert_eq!(elements.collect::<Vec<_>>(), ["int", "char"]);
}

#[test]
fn a_property_lowers_only_what_main_reaches() {
    let options = Options { property: Some(Property::UnreachCall), ..Options::default() };
    let code = "int unused(int n) { return 1 / n; } int main(int n) { return n + 1; }";
    let program = link(&[code], &options).unwrap();
    assert!(program.functions.iter().all(|function| function.name != "unused"));
    assert_eq!(kinds(&program), []);
    assert_eq!(program.assumptions, ["signed arithmetic does not overflow"]);
    let node = &function(&program, "main").nodes[0];
    assert!(matches!(
        (&node.statements[..], &node.exit),
        ([Statement::Assume(_)], Exit::Return(Some(_)))
    ));
}
