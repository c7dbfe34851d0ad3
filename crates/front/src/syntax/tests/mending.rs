//! What lang-c rejects or misreads gives the tree of a spelling that it reads rightly.

use lang_c::print::Printer;
use lang_c::visit::Visit;

use super::parse;
use crate::syntax::{mended, written_name};

fn tree(code: &str) -> String {
    let (unit, _) = parse(code).unwrap_or_else(|error| panic!("{error} in {code}"));
    let mut text = String::new();
    Printer::new(&mut text).visit_translation_unit(&unit.ast);
    text
}

#[test]
fn mended_code_has_the_tree_of_its_plain_form() {
    for (written, plain) in [
        (
            "struct __attribute__((packed)) s { int a; };",
            "struct s { int a; } __attribute__((packed));",
        ),
        ("enum __attribute ((packed,)) e { A };", "enum e { A } __attribute__((packed));"),
        (
            "[[noreturn, nodiscard]] [[gnu::cold]] void f();",
            "__attribute__((noreturn)) __attribute__((cold)) void f();",
        ),
        ("; struct s { ; int a;; int b };;", "struct s { int a; int b; };"),
        ("struct s { _Alignas(8) char c; };", "struct s { __attribute__((aligned(8))) char c; };"),
        (
            "static __thread x; f(a, b) char a; { }",
            "static _Thread_local int x; int f(a, b) char a; int b; { }",
        ),
        ("n = 1; main() { }", "int n = 1; int main() { }"),
        ("__uint128_t a; __int128_t b;", "unsigned __int128 a; __int128 b;"),
        (
            "struct s { int : 3 __attribute__((packed)); };",
            "struct s { int __attribute__((packed)) : 3; };",
        ),
        ("bool b = true, c = false;", "_Bool b = 1, c = 0;"),
        ("char s[] = \"\\e\\q\\u00e9\\x41\";", "char s[] = \"\\033qé\\101\";"),
        ("_Static_assert(1);", "_Static_assert(1, \"\");"),
        ("void f() { a: b: int x; c: }", "void f() { a: ; b: ; int x; c: ; }"),
        ("void f() { __attribute__((fallthrough)); [[fallthrough]]; }", "void f() { ; ; }"),
        ("int n = sizeof (int[]){1, 2}[0];", "int n = sizeof((int[]){1, 2}[0]);"),
        ("int *p = (int[1]){}, a[] = {[1] 2};", "int *p = (int[1]){0}, a[] = {[1] = 2};"),
        ("typedef int T; int n = __extension__ (T)(1);", "typedef int T; int n = (T)1;"),
        ("int n = 1 ?: 2;", "int n = 1 ? __invar_omitted : 2;"),
        ("int n = __alignof__(int);", "int n = __invar_alignof(sizeof(int));"),
        ("void f() { __auto_type x = 1; }", "void f() { typeof(__invar_auto_type) x = 1; }"),
        ("void f() { a: goto *&&a; }", "void f() { a: __invar_goto(__invar_label_address(a)); }"),
        ("void f() { a: asm goto(\"\" :::: a); }", "void f() { a: __invar_asm_goto(a); }"),
        ("int x = 1; while (x) x--;", "int main(void) { int x = 1; while (x) x--; }"),
        (
            "int g; int f(int n) { return g + n; } int n = f(1); n++;",
            "int g; int f(int n) { return g + n; } int main(void) { int n = f(1); n++; }",
        ),
    ] {
        assert_eq!(tree(written), tree(plain), "{written}");
    }
}

#[test]
fn typedef_names_follow_their_scopes() {
    let count =
        |code: &str, node: &str| tree(&format!("typedef int T; {code}")).matches(node).count();
    assert_eq!(count("void f(int T, int x) { T * x; } T y;", "BinaryOperator Multiply"), 1);
    assert_eq!(count("void f() { for (T *p;;) ; }", "BinaryOperator Multiply"), 0);
    assert_eq!(count("typeof(T) a; typeof(T *) b;", "Expression"), 0);
    assert_eq!(count("void f(int (T));", "FunctionDeclarator"), 2);
    assert_eq!(
        count("void (*p)(void (*)(int T)); void f() { T: { T T; } T x; }", "TypedefName"),
        2
    );
}

#[test]
fn a_program_may_define_bool_itself() {
    let text = tree("typedef enum { false, true } bool; bool b = true;");
    assert!(text.contains("TypedefName") && text.matches("\"true\"").count() == 2, "{text}");
}

#[test]
fn disguised_names_can_be_read_back() {
    assert!(tree("int größe, a$b;").contains(&mended::disguise("größe", 0)));
    assert_eq!(written_name(&mended::disguise(&mended::disguise("größe", 0), 7)), "größe");
    assert_eq!(written_name("plain"), "plain");
}

#[test]
fn only_the_needed_part_of_a_header_is_parsed() {
    let (unit, _) = parse("#include <stdio.h>\n#include <stdlib.h>\nvoid *p = malloc;").unwrap();
    assert_eq!(unit.ast.0.len(), 3, "`size_t`, `malloc` and `p`");
}
