//! Where a clause goes, and how it is laid out.

use invar::SuggestionKind::{LoopInvariant, Postcondition, Precondition};

use crate::{accept_all, apply, check};

const BODY: &str = "unsigned f(unsigned x, unsigned y) { return x / y; }";

#[track_caller]
fn becomes(before: &str, after: &str) {
    let (text, _) = accept_all(&before.replace("BODY", BODY), &[Precondition]);
    assert_eq!(text, after.replace("BODY", BODY));
}

#[test]
fn a_new_contract_stands_before_the_whole_declaration() {
    becomes("int g; // é\nBODY", "int g; // é\n/*@ requires y != 0; */\nBODY");
    becomes("int g; BODY", "int g; /*@ requires y != 0; */ BODY");
    becomes(
        "#define A 1\n  extern\n  BODY",
        "#define A 1\n  /*@ requires y != 0; */\n  extern\n  BODY",
    );
    becomes("/* Divides. */\nBODY", "/* Divides. */\n/*@ requires y != 0; */\nBODY");
}

#[test]
fn a_clause_joins_a_contract_in_its_order_and_layout() {
    becomes(
        "/*@ requires x > 1;\n    ensures \\true; */\nBODY",
        "/*@ requires x > 1;\n    requires y != 0;\n    ensures \\true; */\nBODY",
    );
    becomes(
        "/*@\n  @ assigns \\nothing;\n  @*/\nBODY",
        "/*@\n  @ requires y != 0;\n  @ assigns \\nothing;\n  @*/\nBODY",
    );
    becomes("//@ ensures \\true;\nBODY", "//@ requires y != 0;\n//@ ensures \\true;\nBODY");
    becomes(
        "/*@ behavior big:\n      assumes x > 9;\n      requires x < 99; */\nBODY",
        "/*@ requires y != 0;\n    behavior big:\n      assumes x > 9;\n      requires x < 99; */\nBODY",
    );
}

#[test]
fn a_contract_on_a_prototype_is_joined_if_the_names_agree() {
    let prototype = |y| format!("unsigned f(unsigned x, unsigned {y});\n");
    becomes(
        &format!("//@ requires x > 1;\n{}BODY", prototype("y")),
        &format!("//@ requires x > 1;\n//@ requires y != 0;\n{}BODY", prototype("y")),
    );
    becomes(
        &format!("//@ requires x > 1;\n{}BODY", prototype("z")),
        &format!("//@ requires x > 1;\n{}/*@ requires y != 0; */\nBODY", prototype("z")),
    );
}

#[test]
fn a_contract_in_code_gets_code() {
    let text = |more| {
        format!(
            "#include <contracts.h>\nunsigned f(unsigned x, unsigned y) {{\n\tREQUIRES(x > 1);{more}\n\treturn x / y;\n}}"
        )
    };
    becomes(&text(""), &text("\n\tREQUIRES(y != 0);"));
}

#[test]
fn postconditions_go_before_behaviors() {
    let text = "/*@ requires x > 0;\n    behavior all:\n      ensures \\true; */\nint f(int x) { return x - 1; }";
    let expected = "/*@ requires x > 0;\n    assigns \\nothing;\n    ensures \\result == x - 1;\n    behavior all:";
    let (text, _) = accept_all(text, &[Postcondition]);
    assert!(text.starts_with(expected), "{text}");
}

#[test]
fn a_loop_gets_its_clauses_at_its_own_indentation() {
    let text = "int main(void) {\n  int i = 0;\n  while (i < 9) i++;\n}";
    let report = check(text);
    let offer = report.suggestions.iter().find(|it| it.kind == LoopInvariant).unwrap();
    let annotation = "  /*@ loop invariant 0 <= i <= 9;\n      loop assigns i;\n      loop variant 9 - i; */\n  while";
    assert_eq!(apply(text, offer), text.replace("  while", annotation));
}
