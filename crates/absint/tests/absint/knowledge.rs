//! Invariants and reasons as users read them.

use invar_ir::{CheckKind, Finding, Proof};
use invar_report::{Domain, Rank};

use crate::{Outcome, verify};

const PROGRAM: &str = "\
#include <stddef.h>
int __VERIFIER_nondet_int(void);
struct queue { int count; char tag; };
int unrelated = 5;
int main(void) {
  int a[4], *p = &a[2], any = __VERIFIER_nondet_int();
  unsigned char byte = any;
  struct queue storage, *q = &storage;
  q->count = 0;
  for (int i = 0; i < 100; i++)
    if (q->count < 8)
      q->count++;
  int half = byte / 2;
  int *either = any ? p : NULL; float ratio = byte / 2.0f;
  return half + q->count;
}
";

fn at_line(outcome: &Outcome, line: u32) -> Option<(String, Option<String>)> {
    let file = outcome.program.sources.files.position(|file| file.name == "main.c")?;
    let known = outcome.invariants.at_line(&outcome.program, file, line)?;
    Some((known.before.to_c(), known.after.map(|after| after.to_c())))
}

fn at_first_loop(Outcome { program, invariants, .. }: &Outcome) -> String {
    let main = program.entries[0].subject;
    invariants.at_loop(program, main, &program.functions[main].loops[0]).to_c()
}

#[test]
fn invariants_are_tidy_c() {
    let outcome = verify(PROGRAM, &[Domain::Intervals]);
    let lasting = "p == &a[2] && 0 <= storage.count && storage.count <= 8 && q == &storage && 0 <= q->count && q->count <= 8";
    let invariant = format!("0 <= i && i <= 100 && {lasting}");
    assert_eq!(at_first_loop(&outcome), invariant);
    assert_eq!(at_line(&outcome, 10), Some((invariant, None)));
    let half = format!("{lasting} && 0 <= half && half <= 127");
    assert_eq!(at_line(&outcome, 13), Some((lasting.into(), Some(half.clone()))));
    let last =
        format!("{half} && (either == NULL || either == &a[2]) && 0.0 <= ratio && ratio <= 127.5");
    assert_eq!(at_line(&outcome, 15), Some((last, None)));
    assert_eq!([0, 3, 99].map(|line| at_line(&outcome, line)), [None, None, None]);
}

#[test]
fn a_check_shows_only_what_it_uses() {
    let Outcome { program, invariants, .. } =
        verify("int f(int n) { int k = 3; if (n < 0 || n > 9) return k; return n * n; }", &[]);
    let check = program.checks.position(|check| check.kind == CheckKind::Overflow).unwrap();
    assert_eq!(invariants.before_check(&program, check).to_c(), "0 <= n && n <= 9");
}

#[test]
fn relations_are_shown_where_a_proof_needed_them() {
    let code = "#include <assert.h>\nvoid f(int n) { int i = 0; if (n < 0) return; while (i < n) i++; assert(i == n); }";
    assert_eq!(at_first_loop(&verify(code, &[])), "n >= 0 && i >= 0 && i <= n");
}

#[test]
fn a_reason_names_the_values() {
    let outcome = verify(
        "int f(int n) { int i = 0; while (i < n) i++; return i + 1; }",
        &[Domain::Intervals],
    );
    let reasons = outcome.findings.iter().filter_map(|finding| match finding {
        Finding::Undecided { reason, .. } => Some(reason.as_str()),
        _ => None,
    });
    assert_eq!(
        Vec::from_iter(reasons),
        ["as far as intervals can tell, `i` may be anything from 0 to 2147483647"]
    );
}

#[test]
fn a_proof_by_unrolling_shows_the_bounds_that_it_found() {
    let code = "#include <assert.h>
        int main(void) { int y = 1; for (int i = 0; i < 5; i++) y *= 2; assert(y <= 32); }";
    let outcome = verify(code, &[]);
    assert_eq!(at_first_loop(&outcome), "0 <= i && i <= 5 && 1 <= y && y <= 32");
}

/// The rung that proves the one assertion in the body of `main`, and what is shown before it.
fn rung_for(body: &str) -> (String, String) {
    let code = format!(
        "#include <assert.h>\nint __VERIFIER_nondet_int(void);\n#define any __VERIFIER_nondet_int()
        int main(void) {{ {body} }}"
    );
    let Outcome { program, invariants, findings, .. } = verify(&code, &[]);
    let check = program.checks.position(|check| check.kind == CheckKind::Assertion).unwrap();
    let rung = findings.iter().find_map(|finding| match finding {
        Finding::Proved { safe, proof, .. } if safe.contains(&check) => match &**proof {
            Proof::Analysed(proof) => Some(proof.rung.clone()),
            _ => None,
        },
        _ => None,
    });
    (rung.unwrap_or_default(), invariants.before_check(&program, check).to_c())
}

#[test]
fn a_proof_names_the_cheapest_rung_that_finds_it() {
    let (rung, known) = rung_for("unsigned x = 1; while (any) x += 4; assert(x != 8);");
    assert_eq!(
        (&*rung, &*known),
        ("congruences and disintervals", "1 <= x && x <= 4294967293 && x % 4 == 1")
    );
    assert_eq!(rung_for("int x = 0; while (x < 9) x++; assert(x == 9);").0, "intervals");
    let bits = "unsigned x = any, y = any, z = x ^ y; while (any); assert((z ^ y) == x);";
    assert_eq!(rung_for(bits).0, "backward");
}

#[test]
fn open_checks_are_ranked_by_what_is_known() {
    for (body, expected) in [
        ("int zero = 0; return n / zero;", Rank::High),
        ("int c[10]; c[10] = 0; return 0;", Rank::High),
        ("return n / 0;", Rank::High),
        ("return 1 << 40;", Rank::High),
        ("int a[9] = {0}; return n >= 0 && n <= 9 ? a[n] : 0;", Rank::High),
        ("return n > -9 && n < 9 ? 100 / n : 0;", Rank::Medium),
        ("return 100 / n;", Rank::Low),
    ] {
        let outcome = verify(&format!("int f(int n) {{ {body} }}"), &[Domain::Intervals]);
        let ranks = outcome.findings.iter().filter_map(|finding| match finding {
            Finding::Ranked { rank, .. } => Some(*rank),
            _ => None,
        });
        assert_eq!(ranks.max(), Some(expected), "{body}");
    }
}
