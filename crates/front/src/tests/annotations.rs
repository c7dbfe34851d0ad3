//! What is refused in contracts, what is read, and what is left alone as a comment.

use invar_ir::Program;
use invar_report::{Options, SourceFile};

use super::errors::assert_refused;
use super::{link, lowered};
use crate::{Purpose, compile};

/// A program with `$` before the token at fault, and words of the message or its help.
const REJECTED: &[(&str, &str)] = &[
    ("/*@ $require n > 0; */ void f(int n);", "did you mean `requires`?"),
    ("/*@ requires n > 0$ ensures n > 1; */ void f(int n);", "a `;` is missing"),
    ("void f(int n) { /*@ assert n > 0$ */ }", "a `;` is missing"),
    ("/*@ requires n $= 0; */ void f(int n);", "write `==`"),
    ("/*@ requires n > 0 $=> n > 1; */ void f(int n);", "`==>`"),
    ("/*@ requires 0 < n $> 1; */ void f(int n);", "must go one way"),
    ("/*@ requires 0 != n $!= 1; */ void f(int n);", "`!=` cannot be part"),
    ("/*@ requires forall $integer i; i > n; */ void f(int n);", "starts with a backslash"),
    ("/*@ requires \\forall i$; i > n; */ void f(int n);", "as in `integer i`"),
    ("/*@ requires \\forall $intger i; i > n; */ void f(int n);", "did you mean `integer`?"),
    ("/*@ requires $cuont > 0; */ void f(int count);", "did you mean `count`?"),
    ("/*@ requires n < $INT_MAX; */ void f(int n);", "add `#include <limits.h>`"),
    ("/*@ ensures $result > 0; */ int f(void);", "did you mean `\\result`?"),
    ("/*@ requires $\\valdi(p); */ void f(int *p);", "did you mean `\\valid`?"),
    ("/*@ requires \\valid($n); */ void f(int n);", "a pointer is needed"),
    ("/*@ requires \\valid($a[0 .. 3]); */ void f(int *a);", "`a + (0 .. n-1)`"),
    ("/*@ requires $\\separated(p); */ void f(int *p);", "`\\separated(a, b)`"),
    ("/*@ requires $\\result > 0; */ int f(void);", "only in a function's `ensures`"),
    ("/*@ ensures $\\result > 0; */ void f(void);", "returns nothing"),
    ("/*@ requires $\\old(n) > 0; */ void f(int n);", "no meaning in a precondition"),
    ("/*@ assigns $n + 1; */ void f(int n);", "not a place"),
    ("/*@ $assumes n > 0; */ void f(int n);", "belongs in a behavior"),
    ("/*@ behavior a: assumes n; complete behaviors a, $b; */ void f(int n);", "no behavior `b`"),
    ("/*@ $requires 1; */ int n;", "no function follows"),
    ("/*@ $assert 1; */ int n;", "belongs inside a function"),
    ("void f(int n) { while (n) { /*@ $loop invariant n; */ n--; } }", "no loop follows"),
    ("void f(int n) { /*@ $loop invarient n; */ while (n) n--; }", "`loop invariant`?"),
    ("void f(int n) { /*@ assert \\at(n, $LoopEntry); */ }", "only in a loop"),
    ("void f(int n) { /*@ assert \\at(n, $L); */ L:; }", "must stand above"),
    ("void f(int *a) { int i = 0; /*@ assert \\at(a[$i], Pre); */ }", "`\\at(i, Here)`"),
    ("struct s { int size; }; /*@ requires p->$sise; */ void f(struct s *p);", "`size`?"),
    ("struct s { int a; }; /*@ requires $p.a; */ void f(struct s *p);", "use `->`"),
    ("/*@ predicate P{K, L}(int *p) = $*p > 0; */", "`\\at(*p, K)`"),
    ("/*@ predicate P{K, L}(int *p) = 1; lemma l: $P(0); */", "takes 2 labels"),
    ("/*@ predicate P(int n) = n; predicate $P(int m) = m; */", "already defined"),
    ("/*@ predicate P(int n) = n; requires P($n + 1); */ void f(int n);", "may not fit"),
    ("/*@ predicate Sorted(int n) = n; lemma l: $Sortd(1); */", "did you mean `Sorted`?"),
    ("/*@ predicate P(int n) = n; lemma l: $P(1, 2); */", "there is `P(int)`"),
    (
        "struct s { struct s *next; int n; }; /*@ requires \\list(p, $n); */ void f(struct s *p);",
        "does not point",
    ),
    ("void f(int n) { /*@ ghost $n++; */ }", "changes `n`, which is real"),
    ("void f(int *p) { /*@ ghost int *q = p; $*q = 1; */ }", "`int \\ghost *p`"),
    ("void f(int *p) { /*@ ghost int \\ghost *q = $p; */ }", "may point to real memory"),
    ("int f(void) { /*@ ghost int g = 1; */ return $g; }", "real code cannot use it"),
    ("int f(int n) { { /*@ ghost int n = 1; */ return $n; } }", "real code cannot use it"),
    ("int n; int f(void) { /*@ ghost char n; */ return sizeof $n; }", "real code cannot use it"),
    ("int n; int f(void) /*@ ghost (char n) */ { return sizeof $n; }", "real code cannot use it"),
    ("enum { A }; int f(void) { /*@ ghost enum { A = 1 }; */ return $A; }", "cannot use it"),
    ("typedef int T; void f(void) { /*@ ghost typedef char T; */ $T n; }", "cannot use it"),
    ("struct s; void f(void) { /*@ ghost struct s { int a; }; */ struct $s *p; }", "cannot use it"),
    ("void f(void) { /*@ ghost $return; */ }", "ghost `return`"),
    ("void f(int n) { while (n) { /*@ ghost if (n) $break; */ } }", "ghost `break`"),
    ("void f(void) { /*@ ghost goto $L; */ L:; }", "out of it"),
    ("void f(void) { goto $L; /*@ ghost L:; */ }", "into ghost code"),
    ("void f(int n) { switch (n) { /*@ ghost $case 1:; */ } }", "both ghost or both real"),
    ("void g(void); void f(void) { /*@ ghost $g(); */ }", "cannot call `g`"),
    ("void f(int n) { if (n) $/*@ ghost int g; */ n++; }", "middle of a statement"),
    ("void f(int n) { if (n) L: /*@ ghost $; */ n++; }", "middle of a statement"),
    ("void f(int n) { /*@ ghost if (n)$ */ n++; }", "a `;` is missing"),
    ("void f(int n) { /*@ ghost if (n) L: */ $n++; }", "only when ghost code says so"),
    ("void f(int n) { /*@ ghost $} */ }", "outside the ghost code"),
    ("void f(int n) { /*@ ghost $/@ assert n; */ }", "close it with `@/`"),
    ("struct s { int a; /*@ ghost $int g; */ };", "layout of a real struct"),
];

/// These follow `#include <contracts.h>`.
const REJECTED_AS_CODE: &[(&str, &str)] = &[
    ("void f(int n) { n++; $REQUIRES(n > 0); }", "at the start"),
    ("void f(int n) { if (n) $ENSURES(n > 0); }", "at the start"),
    ("void f(int n) { int m = n; REQUIRES($m > 0); }", "means nothing to a caller"),
    ("void f(int n) { REQUIRES(0 < n $< 9); }", "cannot be chained"),
    ("void f(int n) { REQUIRES(n $= 0); }", "write `==`"),
    ("long f(void) { ENSURES($RESULT(int) > 0); return 1; }", "returns `long`"),
    ("int f(void) { REQUIRES($RESULT(int) > 0); return 1; }", "only in a function's `ENSURES`"),
];

#[test]
fn errors_name_their_cause_at_its_token() {
    assert_refused("", REJECTED);
    assert_refused("#include <contracts.h>\n", REJECTED_AS_CODE);
}

fn claims(program: &Program) -> Vec<&str> {
    program.checks.iter().map(|check| &*check.claim).collect()
}

#[test]
fn other_comments_that_start_with_an_at_sign_are_comments() {
    let plain = lowered("int f(int *p) { return *p; }");
    for comment in [
        "//@{",
        "/*@}*/",
        "/*@null@*/",
        "/*@-mustfree@*/",
        "/*@requires maxSet(p) >= 0@*/",
        "/*@modifies *p;@*/",
        "/*@@@@@@@@@@@@*/",
        "/*@*/",
        "//@",
        "//@param p it's the pointer;",
        "//@returns 0 if p == NULL",
        "/*@brief Reads \\p p. */",
        "//@ check this later",
        "//@ someone@example.org",
    ] {
        let program = lowered(&format!("{comment}\nint f(int *p) {{ return *p; }}"));
        assert_eq!(claims(&program), claims(&plain), "{comment}");
    }
}

#[test]
fn a_comment_that_just_fails_to_be_an_annotation_gets_a_warning() {
    for (comment, count) in [
        ("/* @ ensures \\result > 0; */", 1),
        ("// @ ensures \\result > 0;", 1),
        ("/**@ ensures \\result > 0; */", 1),
        ("/*\n  @ requires x > 0;\n  @*/", 1),
        ("// @requires x > 0;", 1),
        ("/** @invariant x > 0; always */", 0),
        ("/// @requires a lock; see below", 0),
        ("/* @returns x; never fails */", 0),
        ("// @ ensures nothing", 0),
        ("// //@ ensures \\result > 0;", 0),
        ("#if 0\n// @ ensures \\result > 0;\n#endif", 0),
    ] {
        let program = lowered(&format!("{comment}\nint f(int x) {{ return x; }}"));
        assert_eq!((program.warnings.len(), claims(&program).len()), (count, 0), "{comment}");
    }
}

const UNSUPPORTED: &[&str] = &[
    "/*@ ensures \\initialized(p) && \\fresh{Old, Here}(p, 4); allocates p; frees \\nothing; */",
    "/*@ type tree<A> = Leaf | Node(tree<A>, A); ensures Leaf == Leaf; */",
    "/*@ logic \\list<integer> L(int *p) = [| 1, *p |]; ensures \\length(L(p)) == 2; */",
    "/*@ logic set<int *> All(int *p) = p + (0 .. 1); assigns *All(p); */",
    "/*@ predicate Same<A>(A x, A y) = x == y; ensures Same(1, 1); */",
    "/*@ ensures \\forall real x; x * x >= 0.0; */",
    "/*@ ensures \\let g = \\lambda integer i; i; *p > 0; */",
    "/*@ decreases *p for Order; ensures (long)p > 0; */",
    "/*@ global invariant positive: \\forall integer i; i >= i; */",
    "/*@ ensures \\true; taints *p; */",
];

#[test]
fn other_acsl_is_read_and_named() {
    for annotation in UNSUPPORTED {
        let program = lowered(&format!("{annotation} void f(int *p) {{ *p = 1; }}"));
        assert!(format!("{program:?}").contains("Invar does not support"), "{annotation}");
    }
}

#[test]
fn a_header_that_two_files_include_counts_once() {
    let header = "/*@ logic integer Sum(int *a, integer n) = n <= 0 ? 0 : Sum(a, n - 1) + a[n - 1];
        lemma empty: \\forall int *a; Sum(a, 0) == 0; */
        /*@ requires \\valid(first); ensures \\result == Sum(first, 1); */ int get(int *first);";
    let definition = "#include \"h.h\"\nint get(int *a) { return *a; }";
    let caller = "#include \"h.h\"\nint n; /*@ ensures \\result == Sum(&n, 1); */ int f(void) { return get(&n); }";
    let files = [("h.h", header), ("a.c", definition), ("b.c", caller)]
        .map(|(name, code)| SourceFile::new(name, code));
    let program = compile(&files, &Options::default(), Purpose::Verify, &|_| None).unwrap();
    assert_eq!((program.theory.definitions.len(), program.theory.laws.len()), (1, 1));
    assert_eq!(super::function(&program, "get").contract.as_ref().unwrap().clauses.len(), 2);
}

#[test]
fn equal_sums_are_one_definition() {
    let program = lowered(
        "/*@ ensures \\result == \\sum(0, n - 1, \\lambda integer k; a[k]); */
        int f(int *a, int n) {
          int s = 0;
          //@ loop invariant s == \\sum(0, i - 1, \\lambda integer j; a[j]);
          for (int i = 0; i < n; i++) s += a[i];
          return s;
        }",
    );
    assert_eq!(program.theory.definitions.len(), 1);
}

#[test]
fn nesting_has_limits() {
    let shapes = [
        ("(", ")"),
        ("!", ""),
        ("n + ", ""),
        ("n ==> ", ""),
        ("\\abs(", ")"),
        ("\\forall int i; ", ""),
        ("0 < (", ") < 2"),
    ];
    for (before, after) in shapes {
        for (count, is_read) in [(30, true), (5_000, false)] {
            let code = format!(
                "void f(int n) {{ /*@ assert {}n{}; */ }}",
                before.repeat(count),
                after.repeat(count)
            );
            let message = link(&[&code], &Options::default()).err().map(|error| error.message);
            assert_eq!(message.is_none(), is_read, "{before}: {message:?}");
        }
    }
}

const SAMPLE: &str = "struct s { int a[2]; struct s *next; double d; } g; /*@ ghost int h; */
    /*@ axiomatic A { logic integer F{L}(int *a, integer n) reads a[0 .. n]; axiom x: F(0, 1) > 0; }
        inductive I(integer n) { case z: I(0); case s: \\forall integer n; I(n) ==> I(n + 1); }
        type invariant t(struct s v) = v.d <= 0.1 && \\list(v.next, next); */
    /*@ requires ok: \\valid(p + (0 .. n)) && n \\in {1, 2}; assigns p[0 .. n], g.a[..] \\from n;
        behavior b: assumes I(n); ensures g == \\old(g) ? F{Pre}(p, (char)n) : \\let m = n; m ^^ 1;
        complete behaviors; */
    int f(int *p, int n) /*@ ghost (int q) */ {
      /*@ for b: loop invariant \\max(0, n, \\lambda integer k; \\at(p[k], LoopEntry)) < sizeof(int); */
      while (n--) { /*@ ghost for (int i = 0; i < q; i++) { /@ assert i >= 0; @/ h++; } */ }
      return 0;
    }";

#[test]
fn no_damage_to_a_contract_causes_a_panic() {
    lowered(SAMPLE);
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '\\';
    let letters: Vec<char> = SAMPLE.chars().collect();
    let words: Vec<String> =
        letters.chunk_by(|&a, &b| is_word(a) && is_word(b)).map(String::from_iter).collect();
    let (mut random, mut accepted) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..1500 {
        let mut damaged = words.clone();
        let at = random.usize(..words.len());
        damaged[at] =
            if random.bool() { words[random.usize(..words.len())].clone() } else { String::new() };
        accepted += usize::from(link(&[&damaged.concat()], &Options::default()).is_ok());
    }
    assert!((100..1400).contains(&accepted), "{accepted}");
}
