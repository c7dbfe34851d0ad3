//! A run with a cache reports what a fresh one does, whatever was edited in between.

use fastrand::Rng;
use invar::{Cache, Options, Report, Roster, Session, SourceFile};

const FUNCTIONS: usize = 7;
/// Small enough that some functions use up their share.
const LIMIT: u64 = 3_000_000;

/// `@` is the function's name, `#` a number that edits change, and `$` an earlier function.
const SHAPES: [&str; 12] = [
    "int @(int x) {\n  return x + #;\n}",
    "int @(int x) {\n  if (x < 0 || x > #) return 0;\n  int sum = 0;\n  for (int i = 0; i < x; i++)\n    sum += 2;\n  assert(sum == 2 * x);\n  return sum;\n}",
    "static int @(int x) {\n  return 100 / (x % # + 1);\n}",
    "int @(int x) {\n  if (x > # && x < 0)\n    return $(x) / x;\n  return $(x & 7);\n}",
    "/*@ requires 0 <= x <= #;\n    assigns \\nothing;\n    ensures \\result >= x; */\nint @(int x) {\n  return x + 1;\n}",
    "/*@ requires 0 <= x < LIMIT;\n    ensures \\result >= 0; */\nint @(int x) {\n  int y = $(x);\n  assert(y <= x + #);\n  return y < 0 ? 0 : y;\n}",
    "/*@ requires 0 <= x; */\nint @(int x) {\n  int i = 0, j = 0;\n  //@ loop invariant j <= x && i >= #  - 5;\n  while (i < x)\n    i++, j++;\n  return j;\n}",
    "int @(int x) {\n  int *p = malloc(#);\n  if (!p) return 0;\n  *p = x;\n  free(p);\n  return x == 3 ? *p : 0;\n}",
    "int @(int x) {\n  total = x & #;\n  table[total] = 1;\n  return table[0];\n}",
    "int @(int x) {\n  unsigned n = x, steps = 0;\n  while (n > 1) n = n % 2 ? 3 * n + 1 : n / 2, steps++;\n  assert(steps != 90000#u);\n  return 0;\n}",
    "int @(int x) {\n  int (*chosen)(int) = x ? $ : abs;\n  double third = x / #.0;\n  return third == 0.1 ? chosen(1) : 0;\n}",
    "/*@ requires x > # && x < 0; */\nint @(int x) {\n  return 1 / x;\n}",
];

#[derive(Clone)]
struct Function {
    shape: usize,
    number: u32,
    callee: usize,
    /// What stands before it.
    gap: &'static str,
    indent: usize,
}

struct Draft {
    functions: Vec<Function>,
    limit: u32,
    has_main: bool,
}

impl Draft {
    fn new(random: &mut Rng) -> Self {
        let functions = (0..FUNCTIONS).map(|_| Self::function(random)).collect();
        Self { functions, limit: 9, has_main: random.bool() }
    }

    fn function(random: &mut Rng) -> Function {
        let (shape, number) = (random.usize(..SHAPES.len()), random.u32(1..10));
        Function { shape, number, callee: random.usize(..FUNCTIONS), gap: "\n", indent: 0 }
    }

    fn edit(&mut self, random: &mut Rng) {
        let function = &mut self.functions[random.usize(..FUNCTIONS)];
        match random.u32(..12) {
            0..3 => function.number = random.u32(1..10),
            3..6 => {
                function.gap =
                    random.choice([" ", "\n", "\n\n\n", "\n// é\n", "\nint spare;\n"]).unwrap()
            }
            6 => function.indent = random.usize(..3),
            7 => self.limit = random.u32(5..15),
            8 => self.has_main ^= true,
            9 => function.callee = random.usize(..FUNCTIONS),
            _ => *function = Self::function(random),
        }
    }

    fn files(&self) -> [SourceFile; 1] {
        let mut code =
            "#include <assert.h>\n#include <stdlib.h>\nint total, table[6];\n".to_owned();
        code += &format!("#define LIMIT {}\n", self.limit);
        for (at, Function { shape, number, callee, gap, indent }) in
            self.functions.iter().enumerate()
        {
            let callee = if at == 0 { "abs".into() } else { format!("f{}", callee % at) };
            let text = SHAPES[*shape].replace("int @", &format!("int f{at}")).replace('$', &callee);
            code += gap;
            code +=
                &text.replace('#', &number.to_string()).replace('\n', &format!("\n{:indent$}", ""));
        }
        if self.has_main {
            code += "\nint main(void) {\n  return f6(2) + f5(rand());\n}\n";
        }
        [SourceFile::new("program.c", code)]
    }
}

fn finished(files: &[SourceFile], options: &Options, cache: Option<&Cache>) -> Session {
    let mut session = Session::with(files, options, &|_| None, Roster::FULL, cache).unwrap();
    session.limit(LIMIT);
    session.advance(u64::MAX);
    assert!(session.is_exhausted());
    session
}

fn assert_same(fresh: &Report, cached: &Report, code: &str) {
    for (fresh, cached) in fresh.checks.iter().zip(&cached.checks) {
        assert_eq!(fresh, cached, "in\n{code}");
    }
    assert_eq!(fresh, cached, "in\n{code}");
}

#[test]
fn a_cached_run_reports_what_a_fresh_one_does_under_random_edits() {
    let (mut recalled, mut edits) = ([0, 0], 0);
    for seed in crate::seeds(6) {
        let (random, memory, mut disk) = (&mut Rng::with_seed(seed), Cache::default(), None);
        let options =
            Options { modular: seed % 4 == 0, as_written: seed % 6 == 0, ..Options::default() };
        let mut draft = Draft::new(random);
        for _ in 0..8 {
            let (files, stored) =
                (draft.files(), disk.map(|it: String| serde_json::from_str(&it).unwrap()));
            let (stored, code): (Cache, _) = (stored.unwrap_or_default(), &files[0].code);
            let [fresh, kept, read] =
                [None, Some(&memory), Some(&stored)].map(|it| finished(&files, &options, it));
            let report = fresh.report();
            assert_same(&report, &kept.report(), code);
            assert_same(&report, &read.report(), code);
            for line in 1..code.lines().count() as u32 {
                assert_eq!(
                    fresh.line_knowledge("program.c", line),
                    kept.line_knowledge("program.c", line),
                    "{code}"
                );
            }
            for check in &report.checks {
                assert_eq!(
                    fresh.tracer(check.id).is_some(),
                    kept.tracer(check.id).is_some(),
                    "{code}"
                );
            }
            recalled[0] += memory.statistics().recalled;
            recalled[1] += stored.statistics().recalled;
            disk = Some(serde_json::to_string(&stored).unwrap());
            draft.edit(random);
            edits += 1;
        }
    }
    assert!(recalled[0] == recalled[1] && recalled[0] > edits, "{recalled:?} in {edits} edits");
}

#[test]
fn an_edit_to_a_body_spares_the_callers_that_its_contract_serves() {
    let recalled = |ensures: &str| {
        let (cache, options) = (Cache::default(), Options::default());
        for body in ["return x + 1;", "\n  int y = 2;\n  return x + y;\n"] {
            let code = format!(
                "/*@ requires 0 <= x <= 9; assigns \\nothing; ensures {ensures}; */\n\
                 int next(int x) {{\n{body} }}\n\
                 int share(void) {{ return 100 / next(4); }}"
            );
            let report = finished(&[SourceFile::new("a.c", code)], &options, Some(&cache)).report();
            assert_eq!(report.verdict, invar::Status::Proved);
        }
        cache.statistics().recalled
    };
    assert_eq!(recalled("\\result > x"), 1);
    assert_eq!(recalled("\\result >= 0"), 0);
}
