//! `invar slice`.

use crate::Folder;

const TALLY: &str = "int __VERIFIER_nondet_int(void);
int main(void) {
  int sum = 0, product = 1;
  for (int n = __VERIFIER_nondet_int(); n > 0; n--) {
    sum = sum ^ n;
    product = product * n;
  }
  assert(sum != 4);
  return product;
}
";

#[test]
fn a_slice_has_what_its_criterion_depends_on() {
    let folder = Folder::with(&[("tally.c", TALLY)]);
    for (options, has_sum, has_product) in [
        ("", true, true),
        ("--kind assertion", true, false),
        ("--line tally.c:6", false, true),
        ("--line 8 --stage simplified", true, true),
        ("--line 8 --stage written --passes inline", true, true),
        ("--variable product --line 9", false, true),
    ] {
        let ran = folder.invar(&format!("slice tally.c {options}"));
        let has = |text| ran.stdout.contains(text);
        assert_eq!(
            (has("sum ^"), has("product")),
            (has_sum, has_product),
            "{options}: {}",
            ran.stdout
        );
        assert!(ran.stderr.starts_with("stage "), "{}", ran.stderr);
    }
    assert_eq!(folder.invar("slice tally.c --quiet").stderr, "");
    assert!(folder.invar("slice tally.c --quiet --minimal").stderr.starts_with("note: this slice"));
}

#[test]
fn scanf_is_an_input_unless_the_next_byte_matters() {
    for (rest, is_plain) in [("", true), ("assert(getchar() != '7');", false)] {
        let code = format!(
            "#include <stdio.h>
             int main(void) {{ int n; scanf(\"%d\", &n); {rest} assert(n != 3); }}"
        );
        let folder = Folder::with(&[("read.c", &code)]);
        for stage in ["written", "final"] {
            let text = folder.invar(&format!("slice read.c --stage {stage}")).stdout;
            assert!(text.contains("__VERIFIER_nondet_int()"), "{text}");
            assert_eq!(!text.contains("stdin_state"), is_plain, "{text}");
        }
    }
}

#[test]
fn a_criterion_must_be_in_the_program() {
    let folder = Folder::with(&[("tally.c", TALLY)]);
    for (options, message) in [
        ("--line 1", "line 1 has no check"),
        ("--kind leak", "the program has no check of that kind"),
        ("--line other.c:6", "there is no file `other.c`"),
        ("--line 0", "give a line such as 12"),
        ("--variable total --line 8", "no variable `total`"),
        ("--integers math", "cannot be written as C"),
    ] {
        let ran = folder.invar(&format!("slice tally.c {options}"));
        assert!(ran.status == Some(2) && ran.stderr.contains(message), "{options}: {}", ran.stderr);
    }
}

#[test]
fn a_slice_replaces_only_a_slice_that_it_does_not_read() {
    let folder = Folder::with(&[("tally.c", TALLY), ("mine.c", "int precious;")]);
    assert_eq!(folder.invar("slice tally.c -o mine.c").status, Some(2));
    assert_eq!(folder.read("mine.c"), "int precious;");
    for _ in 0..2 {
        assert_eq!(folder.invar("slice tally.c -o small.c").status, Some(0));
    }
    assert_eq!(folder.invar("slice small.c -o ./small.c").status, Some(2));
    assert_eq!(folder.invar("check --no-cache small.c").status, Some(1));
}
