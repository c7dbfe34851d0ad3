//! Spans, annotations and packing.

use lang_c::ast::{BinaryOperatorExpression, StructType};
use lang_c::span::Span;
use lang_c::visit::{self, Visit};

use super::parse;

#[derive(Default)]
struct Found {
    operations: Vec<Span>,
    records: Vec<Span>,
}

impl<'ast> Visit<'ast> for Found {
    fn visit_binary_operator_expression(
        &mut self,
        node: &'ast BinaryOperatorExpression,
        span: &'ast Span,
    ) {
        self.operations.extend([*span, node.operator.span]);
        visit::visit_binary_operator_expression(self, node, span);
    }

    fn visit_struct_type(&mut self, _: &'ast StructType, span: &'ast Span) {
        self.records.push(*span);
    }
}

/// The source text of each binary operation, and of its operator.
fn operations(code: &str) -> Vec<String> {
    let ((unit, sources), mut found) = (parse(code).unwrap(), Found::default());
    found.visit_translation_unit(&unit.ast);
    found.operations.iter().map(|&span| sources.text(unit.span(span)).into()).collect()
}

#[test]
fn arguments_keep_their_place_and_bodies_take_that_of_the_use() {
    let code = "#define N 4\n#define SQUARE(x) x * x\n#define ID(x) x\nint a = SQUARE(b), c = ID(d +  N) ;";
    assert_eq!(operations(code), ["SQUARE(b)", "SQUARE(b)", "d +  N", "+"]);
}

#[test]
fn positions_are_physical() {
    let code = "\u{feff}/* caf\u{fffd} */\r\n#line 90\r\nint a = b \\\r\n<\\\r\n< c;";
    assert_eq!(operations(code), ["b \\\n<\\\n< c", "<\\\n<"]);
}

#[test]
fn annotations_stand_before_the_next_token() {
    let code = "//@{\n/*@ requires 1; */ int f(void);\n#if 0\n//@ assert 0;\n#endif\n//@ ensures 1;\nint g(void);";
    let (unit, sources) = parse(code).unwrap();
    let found: Vec<_> =
        unit.annotations.iter().map(|it| (it.offset, sources.text(it.span))).collect();
    let start = |index: usize| unit.ast.0[index].span.start;
    assert_eq!(found, [(start(0), "/*@ requires 1; */"), (start(1), "//@ ensures 1;")]);
}

#[test]
fn the_annotations_of_a_snippet_are_inside_main() {
    let (unit, _) = parse("//@ assert 1;\nf();\n//@ assert 2;").unwrap();
    let main = unit.ast.0[0].span;
    assert!(unit.has_implicit_main && unit.annotations.len() == 2);
    assert!(unit.annotations.iter().all(|it| (main.start + 1..main.end).contains(&it.offset)));
}

#[test]
fn packing_follows_the_pragmas() {
    let code = "struct a { int x; };\n#pragma pack(2)\nstruct b { int x; };\n#pragma pack(push, outer, 1)\n\
        #pragma pack(push, 4)\nstruct c { int x; };\n#pragma pack(pop, outer)\nstruct d { int x; };\n\
        _Pragma(\"pack()\") struct e { int x; };";
    let ((unit, _), mut found) = (parse(code).unwrap(), Found::default());
    found.visit_translation_unit(&unit.ast);
    let packings: Vec<_> = found.records.iter().map(|span| unit.packing(span.end)).collect();
    assert_eq!(packings, [None, Some(2), Some(4), Some(2), None]);
}
