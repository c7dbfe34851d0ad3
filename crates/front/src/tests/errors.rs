//! What typing rejects, and what it accepts because gcc does.

use invar_report::Options;

use super::{link, lowered};

/// A program with `$` before the token at fault, and words of the message or its help.
const REJECTED: &[(&str, &str)] = &[
    ("int f(int count) { return $cuont; }", "did you mean `count`?"),
    ("int f(void) { return $EOF; }", "add `#include <stdio.h>`"),
    ("struct s { int size; }; int f(struct s s) { return s.$sise; }", "did you mean `size`?"),
    ("struct s { int a; }; int f(struct s *p) { return $p.a; }", "use `->`"),
    ("struct s { int a; }; int f(struct s s) { return $s->a; }", "use `.`"),
    ("int f(struct s *p) { return p->$a; }", "`struct s`, which is not defined here"),
    ("int g(int); int f(void) { return g(1, $2); }", "`g` takes 1 argument, but gets 2"),
    ("int g(int, int, ...); int f(void) { return $g(1); }", "at least 2 arguments"),
    ("int f(int n) { return $n(1); }", "a function is needed"),
    ("int f(int n) { return $n[1]; }", "an array or a pointer is needed"),
    ("int f(int *p) { return p[$1.0]; }", "an integer is needed"),
    ("int f(int n) { return *$n; }", "a pointer is needed"),
    ("int f(double x) { return $x % 2; }", "an integer is needed"),
    ("int f(int *p, char *q) { return p - $q; }", "`int *` is needed"),
    ("enum { A }; void f(void) { $A = 2; }", "write `==`"),
    ("void f(const int n) { $n++; }", "is `const`"),
    ("void f(void) { char a[2]; $a = \"a\"; }", "is an array"),
    ("void g(void); int f(void) { return $g(); }", "`g()` has no value"),
    ("struct s { int a; }; void f(struct s s) { if ($s); }", "a number or a pointer is needed"),
    ("struct s { int a; }; int f(struct s s) { return $(int)s; }", "cannot be cast"),
    ("void f(double x) { int *p = $x; }", "has the type `int *`"),
    ("struct s { int a : 1; } s; void *f(void) { return $&s.a; }", "a bit-field has no address"),
    ("struct s { char a : $9; };", "from 1 to 8"),
    ("struct s { int a; struct { int a; } b; int $a; };", "already a member named `a`"),
    ("struct s { struct s $inner; };", "not defined here"),
    ("struct s { int $a[], b; };", "only the last member"),
    ("struct s { int a; }; struct $s { int a; };", "already defined"),
    ("struct s; union $s u;", "already the tag of `struct s`"),
    ("void f(int n) { int $n; }", "already declared"),
    ("int n = 1; int $n = 2;", "defined twice"),
    ("void f(void) {} void $f(void) {}", "defined twice"),
    ("int f(int); int $f(long n) { return 0; }", "but was declared as `int (int)`"),
    ("int f(void) { return g(); } double $g(void) { return 1; }", "above its first call"),
    ("int n; int m = $n;", "is not a constant"),
    ("const int n = 2; int a[$n];", "use `#define`"),
    ("int a[$-1];", "cannot be negative"),
    ("int a[2] = {$[2] = 1};", "past the end"),
    ("void f(void) { int $a[]; }", "needs a length"),
    ("void f(int n) { int $a[n] = {0}; }", "cannot have an initialiser"),
    ("void f(int n) { goto $in; int a[n]; in:; }", "whose length is variable"),
    ("void f(void) { done:; goto $dne; }", "did you mean `done`?"),
    ("void f(void) { $break; }", "not inside a loop"),
    ("void f(void) { while (({ $break; 1; })); }", "not inside a loop"),
    ("void f(int n) { switch (n) { case 1 ... 3: $case 2:; } }", "already has a case for 2"),
    ("void f(int n) { switch (n) { case $n:; } }", "must be an integer constant"),
    ("_Static_assert($sizeof(int) == 2, \"narrow\");", "narrow"),
];

#[test]
fn errors_name_their_cause_at_its_token() {
    assert_refused("", REJECTED);
}

/// Each program is one line, which follows the `prelude`.
pub fn assert_refused(prelude: &str, programs: &[(&str, &str)]) {
    for (marked, words) in programs {
        let code = format!("{prelude}{}", marked.replace('$', ""));
        let Err(error) = link(&[&code], &Options::default()) else {
            panic!("{marked} is accepted")
        };
        let said = format!("{} {}", error.message, error.help.unwrap_or_default());
        assert!(said.contains(words), "{marked}: {said}");
        let column = error.location.map(|location| location.column as usize - 1);
        assert_eq!(column, marked.find('$'), "{marked}: {said}");
    }
}

const ACCEPTED: &[&str] = &[
    "int f(int *p) { int n = p; char *q = n; return q == 1 || q < p; }",
    "int f(void) { return; } void g(void) { return 1; } void h(void) { return g(); }",
    "int f(void) { g(); } void g(void) {}",
    "int a[2] = {1, 2, 3}, n = {{1}}; char s[1] = \"long\"; void f(void) { a[0] = n; }",
    "int n; int n; extern int n; int a[]; extern int a[3]; int f(void) { return a[2] + n; }",
    "typedef int t; typedef int t; t f(void) { t t = 0; return t; }",
    "enum e; enum e *p; enum e { A }; int f(void) { return *p == A; }",
    "struct e {} e = {}; struct { struct e a[2]; int n; } s = {{}, 1}; int f(void) { return s.n; }",
    "void f(int n, int a[*][*]); void f(int n, int a[static n][n]) { a[0][0] = 1; }",
    "int f(int c, int *p, char *q) { c ? f : 0; c ? (void)0 : 1; return *(char *)(c ? p : q); }",
    "void f(void *p, void (*g)(void)) { p++; *p; g + 1; p = &*p; (void)sizeof *g; }",
    "int f(); int f(c) char c; { return c; } int g(short); int g(s) short s; { return s; }",
    "int f(void) { extern int n; { int n; { extern int n; return n; } } } int n = 1;",
    "static int n; int f(void) { int n = 0; { int g(void); return g() + n; } }",
    "int f(void) { return 1[\"ab\"] + sizeof(struct { int a; }) + (long)&((struct { int a; } *)0)->a; }",
    "typedef void v; v f(v) {} int g(int) { return 0; }",
    "void f(void) { const int n = 2; static int m = n; }",
    "void f(int n) { int a[3] = {[0 ... 2] = n++}; }",
    "typedef int v __attribute__((vector_size(16))); int f(v a) { v b = {1, 2, 3, 4}; return (a + b)[0]; }",
];

#[test]
fn what_gcc_only_warns_of_is_accepted() {
    for code in ACCEPTED {
        assert!(!lowered(code).entries.is_empty(), "{code}");
    }
}
