//! The `invar` command as its users meet it.

mod instrumentation;
mod marking;
mod slicing;

use std::io::Write;
use std::process::{Command, Stdio};

use invar::link::Link;
use invar::{Report, Status};

struct Folder(tempfile::TempDir);

struct Ran {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text.as_bytes()));
        folder
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn execute(&self, program: &str, arguments: &str, input: &str) -> Ran {
        let mut command = Command::new(program);
        command.current_dir(&self.0).args(arguments.split_whitespace()).env("NO_COLOR", "1");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    fn invar(&self, arguments: &str) -> Ran {
        self.execute(env!("CARGO_BIN_EXE_invar"), arguments, "")
    }

    fn report(&self, arguments: &str) -> Report {
        let ran = self.invar(&format!("check --format json {arguments}"));
        serde_json::from_str(&ran.stdout).expect(&ran.stderr)
    }
}

const NEGATE: &str = "int negate(int x) {\n\treturn -x;\n}\n";
const TWINS: &str =
    "void twins(unsigned n) { unsigned a = 0, b = 0; while (a < n) a++, b++; assert(a == b); }";

#[test]
fn the_exit_status_is_the_verdict() {
    let folder = Folder::with(&[
        ("bug.c", NEGATE),
        ("fine.c", "int main(void) { assert(1 < 2); }"),
        ("bad.c", "int main(void) { return 0 }"),
        ("hard.c", TWINS),
    ]);
    let status = |arguments| folder.invar(arguments).status;
    assert_eq!(status("check fine.c"), Some(0));
    assert_eq!(status("check bug.c"), Some(1));
    assert_eq!(status("check bad.c"), Some(2));
    assert_eq!(status("check absent.c"), Some(2));
    assert_eq!(status("check fine.c --timeout soon"), Some(2));
    assert_eq!(status("check hard.c --engine absint --domain intervals"), Some(3));
    assert_eq!(status("check bug.c --timeout 0"), Some(3));
    assert_eq!(status("check bug.c --no-check overflow"), Some(0));
    assert_eq!(status("check bug.c --integers math"), Some(0));
}

#[test]
fn a_violation_reads_like_a_compiler_error() {
    let said = Folder::with(&[("negate.c", NEGATE)]).invar("check negate.c").stdout;
    let expected = "\
violated[overflow]: `-x` is 2147483648, which is more than `int` can hold (2147483647)
 --> negate.c:2:9
  |
2 |     return -x;
  |            ^-
  |
  = input: x = -2147483648

help: for the contract of `negate`
 --> negate.c:1:1
  |
1 | int negate(int x) {
  | ^
  |
  = add: requires x != -2147483648;
  = why: A call that breaks this is bound to fail, on line 2 at the latest.

violated: 1 bug, for every call of `negate`
";
    assert_eq!(said, expected);
}

#[test]
fn a_loop_invariant_is_not_said_to_hold_in_the_middle_of_a_round() {
    let code = "int main(void) { int x = 0, y = 0; while (x < 1000000) { x++; assert(x == y + 1); y++; } }";
    let ran = Folder::with(&[("a.c", code)]).invar("check -v --engine induction a.c");
    assert!(ran.stdout.contains("follows from the invariant: x == y"), "{}", ran.stdout);
    assert!(!ran.stdout.contains("known here"), "{}", ran.stdout);
}

#[test]
fn the_json_report_has_its_documented_keys() {
    let said = Folder::with(&[("negate.c", NEGATE)]).invar("check negate.c --format json").stdout;
    let report: serde_json::Value = serde_json::from_str(&said).unwrap();
    assert_eq!(report["verdict"], "violated");
    assert!(report["assumptions"].is_array() && report["suggestions"].is_array());
    let expected = serde_json::json!({
        "kind": "overflow", "status": "violated", "function": "negate", "file": "negate.c",
        "line": 2, "column": 9, "engine": "testing", "certified": true,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&report["checks"][0][key], value, "{key}");
    }
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let clean = "// caf\u{e9}\n#define TWICE(x) \\\n  ((x) * 2)\nint f(int n) { /* \u{e9} */\n  return TWICE(n);\n}\n";
    let folder = Folder::with(&[("a.c", clean)]);
    let expected = folder.report("a.c");
    assert_eq!((expected.verdict, expected.checks[0].location.line), (Status::Violated, 5));
    let latin_1: Vec<u8> = clean.chars().map(|character| character as u8).collect();
    for saved in [
        format!("\u{feff}{clean}").into(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        latin_1,
    ] {
        folder.write("a.c", &saved);
        assert_eq!(folder.report("a.c"), expected);
    }
}

#[test]
fn files_are_linked_with_their_headers_and_macros() {
    let folder = Folder::with(&[
        (
            "src/main.c",
            "#include \"table.h\"\n#include <size.h>\nint main(void) { return at(SIZE - OFF); }\n",
        ),
        ("src/table.h", "int at(int index);\n"),
        (
            "src/table.c",
            "#include <size.h>\nstatic int table[SIZE];\nint at(int index) { return table[index]; }\n",
        ),
        ("include/size.h", "#define SIZE 4\n"),
    ]);
    assert_eq!(folder.report("src/main.c src/table.c -Iinclude -DOFF").verdict, Status::Proved);
    let report = folder.report("src/main.c src/table.c -I include -D OFF=0");
    let bug = report.checks.iter().find(|check| check.status == Status::Violated).unwrap();
    assert_eq!((&*bug.location.file, bug.location.line), ("src/table.c", 3));
    let calls: Vec<_> = bug.calls.iter().map(|call| (&*call.text, &*call.location.file)).collect();
    assert_eq!(calls, [("at(SIZE - OFF)", "src/main.c")]);
    assert!(folder.invar("check src/main.c").stderr.contains("size.h"));
    let link = |headers| {
        folder.invar(&format!("link src/main.c src/table.c -Iinclude -DOFF {headers}")).status
    };
    assert_eq!([link(""), link("src/table.h include/size.h")], [Some(2), Some(0)]);
}

#[test]
fn a_property_file_must_state_one_of_the_properties() {
    let check = |formula: &str| format!("CHECK( init(main()), LTL(G {formula}) )\r\n");
    let folder = Folder::with(&[
        ("a.c", "int main(void) { int big = 2147483647; return big + 1; }"),
        ("overflow.prp", &format!("\u{feff}{}", check("! overflow"))),
        ("reach.prp", &check("! call(reach_error())")),
        ("memory.prp", &["valid-free", "valid-deref", "valid-memtrack"].map(check).concat()),
        ("other.prp", &check("! call(my_error())")),
        ("part.prp", &check("valid-free")),
    ]);
    let status = |name| folder.invar(&format!("check a.c --property {name}.prp")).status.unwrap();
    assert_eq!(
        ["overflow", "reach", "memory", "other", "part", "absent"].map(status),
        [1, 0, 0, 2, 2, 2]
    );
}

#[test]
fn the_data_model_sets_the_widths() {
    let folder = Folder::with(&[("a.c", "int main(void) { assert(sizeof(long) == 8); }")]);
    assert_eq!(folder.report("a.c").verdict, Status::Proved);
    assert_eq!(folder.report("a.c --data-model ILP32").verdict, Status::Violated);
}

#[test]
fn run_reads_prints_and_stops_at_a_failure() {
    let code = "#include <stdio.h>\nint main(void) {\n  int n;\n  scanf(\"%d\", &n);\n  printf(\"got %d\\n\", n);\n  return 84 / n;\n}\n";
    let folder = Folder::with(&[("a.c", code)]);
    let run = |input| folder.execute(env!("CARGO_BIN_EXE_invar"), "run a.c", input);
    let (good, bad) = (run("2\n"), run("0\n"));
    assert_eq!((good.status, &*good.stdout), (Some(42), "got 2\n"));
    assert_eq!((bad.status, &*bad.stdout), (Some(134), "got 0\n"));
    assert!(
        bad.stderr.contains("violated[division-by-zero]") && bad.stderr.contains("a.c:6:13"),
        "{}",
        bad.stderr
    );
}

#[test]
fn smt_answers_a_script_and_places_its_errors() {
    let script = "(declare-const x Int)\n(assert (< 0 (* 2 x) 2))\n(check-sat)\n";
    let folder =
        Folder::with(&[("good.smt2", script), ("bad.smt2", &script.replace("2 x", "2 y"))]);
    let good = folder.invar("smt good.smt2");
    assert_eq!((good.status, good.stdout.as_str()), (Some(0), "unsat\n"));
    let bad = folder.invar("smt bad.smt2");
    let error = "(error \"line 2 column 19: `y` is not declared\")\n";
    assert_eq!((bad.status, bad.stdout.as_str()), (Some(2), error));
    assert!(folder.invar("smt absent.smt2").stderr.contains("cannot read `absent.smt2`"));
}

#[test]
fn a_link_holds_the_files_and_no_folder() {
    let said = Folder::with(&[("private/negate.c", NEGATE)])
        .invar("link private/negate.c --integers math")
        .stdout;
    let link = Link::decode(said.trim()).unwrap();
    assert_eq!(link.files, [invar::SourceFile::new("negate.c", NEGATE)]);
    assert_eq!(link.options.integers, invar::Integers::Math);
}

#[test]
fn a_harness_replaces_only_a_harness() {
    let folder = Folder::with(&[("negate.c", NEGATE), ("mine.c", "int precious;")]);
    assert_eq!(folder.invar("check --harness mine.c negate.c").status, Some(2));
    assert_eq!(folder.read("mine.c"), "int precious;");
    for _ in 0..2 {
        assert_eq!(folder.invar("check --harness harness.c negate.c").status, Some(1));
    }
    assert!(folder.read("harness.c").contains("negate(-2147483648)"));
}

#[test]
fn a_certificate_replaces_only_a_certificate() {
    let counting = "int f(int n) { int i = 0; while (i < n) i++; return i; }";
    let folder = Folder::with(&[("count.c", counting), ("negate.c", NEGATE)]);
    assert_eq!(folder.invar("check --certificate negate.c count.c").status, Some(2));
    assert_eq!(folder.read("negate.c"), NEGATE);
    for _ in 0..2 {
        assert_eq!(folder.invar("check --certificate proof.smt2 count.c").status, Some(0));
    }
    assert_eq!(folder.invar("smt proof.smt2").stdout, "unsat\n");
    let ran = folder.invar("check --certificate none.smt2 negate.c");
    assert!(ran.status == Some(1) && ran.stderr.contains("no check is proved"), "{}", ran.stderr);
}

#[test]
fn a_proof_by_runs_gives_way_to_one_that_can_be_exported() {
    let code = "int main(void) { int s = 0; for (int i = 0; i < 9; i++) s += i; return 72 / s; }";
    let folder = Folder::with(&[("a.c", code)]);
    assert_eq!(folder.invar("check --engine testing --certificate a.smt2 a.c").status, Some(0));
    assert!(!folder.read("a.smt2").contains("says nothing of"));
    let answers = folder.invar("smt a.smt2").stdout;
    assert!(answers.lines().count() >= 3 && answers.lines().all(|answer| answer == "unsat"));
}

#[test]
#[ignore = "needs gcc"]
fn each_source_of_input_is_reproduced_under_the_sanitizers() {
    let cases = [
        (NEGATE, "negation of -2147483648"),
        (
            "int limit; int over(int n) { return n == 3 && limit == 77 ? 1 / (n - 3) : 0; }",
            "division by zero",
        ),
        ("int f(int *a) { return a && a[0] == 5 ? 10 / (a[0] - 5) : 0; }", "a.c:5"),
        (
            "int main(void) { int n; char c, w[8]; double d; scanf(\"%d %c %lf %3s\", &n, &c, &d, w); assert(!(n == 1234 && c == 'x' && d > 2 && w[0] == 'q')); }",
            "Assertion",
        ),
        (
            "int main(void) { char line[4]; int n = 0, c; while ((c = getchar()) != EOF) line[n++] = c; }",
            "out of bounds",
        ),
        (
            "/*@ requires 1 < n < 9 && \\valid(a + (0 .. n-1)) && \\valid(b); */ int f(int *a, int *b, int n) { return b == a + 1 && *b == 5 ? a[n] : 0; }",
            "heap-buffer-overflow",
        ),
        (
            "struct s { int *p; }; /*@ requires \\valid(s) && \\valid(s->p); */ int f(struct s *s) { return 1 / (*s->p ^ 42); }",
            "division by zero",
        ),
        ("char *gets(char *); int main(void) { char line[4]; gets(line); }", "buffer-overflow"),
        ("int main(void) { assert(rand() != 99); }", "Assertion"),
        (
            "int main(void) { puts(\"hi\"); int *a = malloc(4); if (!a) return 0; int *b = malloc(4); *b = 1; free(a); free(b); }",
            "null pointer",
        ),
        (
            "void sense(int *); void note(void); extern int mode; int main(void) { int v = 0; note(); sense(&v); assert(v != 7 || mode != 2); }",
            "Assertion",
        ),
        (
            "void reach_error(void); float __VERIFIER_nondet_float(void); int main(void) { if (__VERIFIER_nondet_float() > 1e9f) reach_error(); }",
            "reach_error() is called",
        ),
    ];
    for (code, expected) in cases {
        let code =
            format!("#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n\n{code}\n");
        let folder = Folder::with(&[("a.c", &code)]);
        assert_eq!(folder.invar("check a.c --harness harness.c").status, Some(1), "{code}");
        let built = folder.execute("gcc", "-g -fsanitize=address,undefined a.c harness.c -o a", "");
        assert_eq!(built.status, Some(0), "{}", built.stderr);
        let ran = folder.execute(folder.0.path().join("a").to_str().unwrap(), "", "");
        assert!(
            ran.status != Some(0) && ran.stderr.contains(expected),
            "{code}\n{}\n{}",
            ran.stderr,
            folder.read("harness.c")
        );
    }
}

/// Nobody knows whether its assertion holds.
const HAILSTONES: &str = "#include <assert.h>
void hail(unsigned long n) {
    unsigned steps = 0;
    while (n > 1) n = n % 2 ? 3 * n + 1 : n / 2, steps++;
    assert(steps != 900000);
}
";

#[test]
fn answers_are_kept_on_disk_and_a_damaged_file_does_no_harm() {
    let folder = Folder::with(&[("a.c", HAILSTONES)]);
    let run = |extra: &str| {
        let arguments = format!(
            "INVAR_NO_CACHE=0 {} check a.c --fuel 3000000 --cache kept {extra}",
            env!("CARGO_BIN_EXE_invar")
        );
        folder.execute("env", &arguments, "").stdout
    };
    let kept = || {
        Vec::from_iter(
            std::fs::read_dir(folder.0.path().join("kept"))
                .into_iter()
                .flatten()
                .map(|it| it.unwrap().path()),
        )
    };
    let fresh = run("--no-cache");
    assert!(fresh.contains("a.c:5") && kept().is_empty(), "{fresh}");
    assert_eq!(run(""), fresh);
    let [path] = &kept()[..] else { panic!("{:?}", kept()) };

    // Only a run that reads the file can give this message.
    let stored = std::fs::read_to_string(path).unwrap();
    std::fs::write(path, stored.replace("could not tell", "remembers not")).unwrap();
    folder.write("a.c", format!("\n\n{HAILSTONES}").as_bytes());
    assert_eq!(run(""), run("--no-cache").replace("could not tell", "remembers not"));

    std::fs::write(path, &stored[..stored.len() / 2]).unwrap();
    assert_eq!(run(""), run("--no-cache"));
}

#[test]
fn a_comment_hides_a_warning_or_an_unknown_check_but_never_a_bug() {
    let code = HAILSTONES.replace("900000);", "900000); // invar: ignore: it is an open problem")
        + "int same(double a, double b) {
            // invar: ignore float-equality
            if (a == b) return 1;
            return a != 0.1; /* invar: ignore overflow, bounds */
        }";
    let folder =
        Folder::with(&[("a.c", &code), ("b.c", "int f(int x) { return -x; } // invar: ignore")]);
    let report = folder.report("a.c --fuel 1000000");
    let warned: Vec<u32> = report.warnings.iter().map(|it| it.location.line).collect();
    assert_eq!((report.verdict, report.suppressed, warned), (Status::Unknown, 2, vec![10]));
    let text = folder.invar("check a.c --fuel 1000000").stdout;
    assert!(text.contains("2 suppressed") && !text.contains("steps"), "{text}");
    assert!(folder.invar("check b.c").stdout.contains("violated[overflow]"));
}

#[test]
fn only_chosen_functions_are_reported() {
    let code = "static int half(int x) { return 100 / x; }
        int main(void) { int big = 2147483647; return half(2) + big; }";
    let folder = Folder::with(&[("a.c", code)]);
    assert_eq!(folder.report("a.c").verdict, Status::Violated);
    let report = folder.report("a.c --function half");
    assert!(
        report.verdict == Status::Proved && report.checks.iter().all(|it| it.function == "half")
    );
    assert_eq!(report.scope, "in `half` alone, for the calls that `main` makes");
    let refused = folder.invar("check a.c --function hlaf");
    assert!(refused.status == Some(2) && refused.stderr.contains("`hlaf`"), "{}", refused.stderr);
}

#[test]
#[ignore = "needs gcc"]
fn gcc_compiles_the_contracts_header_without_a_warning() {
    let program = "#include <contracts.h>
        struct pair { int first; unsigned flag : 1; };
        static struct pair make(int *p, double x, int unused) {
          REQUIRES(p);
          REQUIRES(x > 0.5 && unused != 3);
          ENSURES(RESULT(struct pair).first == OLD(*p));
          ENSURES(RESULT(struct pair).flag);
          return (struct pair){*p, 1};
        }
        static const char *name(void) { ENSURES(RESULT(const char *)[0] == 'a'); return \"a\"; }
        int main(void) { int n = 0; return make(&n, 1, 0).first + name()[1]; }";
    let folder = Folder::with(&[("a.c", program)]);
    folder.write("contracts.h", folder.invar("header").stdout.as_bytes());
    let built = folder.execute("gcc", "-Wall -Wextra -Werror -pedantic -O2 -I. a.c -o a", "");
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    assert_eq!(folder.invar("check -I. --entry main a.c").status, Some(0));
}
