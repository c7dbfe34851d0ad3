//! The recorded iteration, against what lecture slides show.

use invar::Session;
use invar_report::*;

const COUNTING: &str =
    "int main(void) {\n  int i = 0;\n  while (i < 100)\n    i++;\n  return 0;\n}\n";

fn record(code: &str, integers: Integers, iteration: Iteration) -> Fixpoint {
    let is_unbounded = integers == Integers::Math;
    record_with(code, Setup { iteration, is_unbounded, ..Setup::default() })
}

fn record_with(code: &str, setup: Setup) -> Fixpoint {
    let session = Session::new(&[SourceFile::new("main.c", code)], &Options::default(), &|_| None);
    session.unwrap().fixpoint(setup).finish()
}

/// The last state of the first loop head.
fn invariant(fixpoint: &Fixpoint) -> String {
    let is_head =
        |step: &&FixpointStep| fixpoint.graphs[0].points[step.point as usize].is_loop_head;
    let bindings = fixpoint.steps.iter().rfind(is_head).unwrap().state.iter().flatten();
    bindings.map(|it| format!("{}: {}", it.name, it.value)).collect::<Vec<_>>().join(", ")
}

fn transcript(fixpoint: &Fixpoint) -> String {
    let mut text = String::new();
    for point in fixpoint.graphs.iter().flat_map(|graph| &graph.points) {
        text += &format!("{} = {}    before {}\n", point.name, point.equation, point.text);
    }
    for step in &fixpoint.steps {
        let point = &fixpoint.graphs[step.graph as usize].points[step.point as usize];
        let state: Vec<_> = step
            .state
            .iter()
            .flatten()
            .map(|each| format!("{}: {}", each.name, each.value))
            .collect();
        text += &format!(
            "{} {} {} {{{}}} {}\n",
            step.round,
            point.name,
            step.kind,
            state.join(", "),
            step.sentence
        );
    }
    text
}

#[test]
fn the_textbook_loop_is_as_on_the_slides() {
    for integers in [Integers::Machine, Integers::Math] {
        let found = transcript(&record(COUNTING, integers, Iteration::TEXTBOOK));
        assert!(found == include_str!("textbook.txt"), "{found}");
    }
}

#[test]
fn by_default_widening_waits_and_stops_at_a_threshold() {
    let fixpoint = record(COUNTING, Integers::Machine, Iteration::default());
    let at_head = fixpoint
        .steps
        .iter()
        .filter(|step| fixpoint.graphs[0].points[step.point as usize].is_loop_head);
    let values: Vec<_> =
        at_head.map(|step| step.state.as_ref().unwrap()[0].value.as_str()).collect();
    assert_eq!(values, ["[0, 0]", "[0, 1]", "[0, 2]", "[0, 99]", "[0, 100]", "[0, 100]"]);
}

#[test]
fn each_call_is_a_visit_in_its_context() {
    let code =
        "int twice(int x) { return 2 * x; }\nint main(void) { int a = twice(1); return twice(a); }";
    let fixpoint = record(code, Integers::Machine, Iteration::TEXTBOOK);
    let starts = fixpoint.steps.iter().filter(|step| step.kind == StepKind::Start);
    let starts: Vec<_> = starts.map(|step| (step.visit, &*step.context, &*step.sentence)).collect();
    let twice = "main → twice";
    assert_eq!(
        starts,
        [
            (0, "main", "`main` starts."),
            (1, twice, "`twice` starts: `x` is [1, 1]."),
            (2, twice, "`twice` starts: `x` is [2, 2].")
        ]
    );
}

#[test]
fn a_long_iteration_is_cut_short() {
    let loops: String =
        (0..5).map(|depth| format!("for (int i{depth} = 0; i{depth} < 9; i{depth}++)\n")).collect();
    let fixpoint = record(
        &format!("int main(void) {{ unsigned n = 0; {loops} n++; }}"),
        Integers::Machine,
        Iteration::default(),
    );
    assert_eq!((fixpoint.truncated, fixpoint.steps.len()), (true, 4000));
}

#[test]
fn branches_and_dead_code_are_told_in_full() {
    let code = "\
int main(void) {
  int odd = 0;
  int *p = &odd;
  for (int i = 0; i != 9; i++)
    if (i % 2) *p = 1;
  int k = 0;
  do {
    if (k > 10) odd = -1;
    k++;
  } while (k < 5);
  return odd;
}";
    let found = transcript(&record(code, Integers::Machine, Iteration::TEXTBOOK));
    assert!(found == include_str!("branches.txt"), "{found}");
}

const TWO_SPEEDS: &str = "int __VERIFIER_nondet_int(void);
int main(void) {
  int x = 0, y = 1;
  while (x < 50 && __VERIFIER_nondet_int()) {
    x++;
    y += 2;
  }
  return x;
}";

#[test]
fn each_domain_writes_its_own_notation() {
    use Domain::*;
    for (domains, expected) in [
        (&[Signs][..], "x: ≥0, y: +"),
        (&[Congruences], "x: ⊤, y: 2ℤ+1"),
        (&[Intervals, Equalities], "x: [0, 50], y: [1, 101], 2 * x - y: [-1, -1]"),
    ] {
        let setup = Setup { domains: domains.into(), ..Setup::default() };
        assert_eq!(invariant(&record_with(TWO_SPEEDS, setup)), expected);
    }
}

#[test]
fn without_widening_a_short_loop_ends_and_a_long_one_is_cut_short() {
    let iteration = Iteration { widening: false, ..Iteration::TEXTBOOK };
    let short = record(COUNTING, Integers::Math, iteration);
    assert_eq!((short.truncated, &*invariant(&short)), (false, "i: [0, 100]"));
    assert!(short.steps.iter().all(|step| step.kind != StepKind::Widening));
    assert!(record(&COUNTING.replace("100", "100000"), Integers::Math, iteration).truncated);
}

#[test]
fn the_dots_of_real_runs_lie_in_the_last_shadow_of_every_domain() {
    let covers = |piece: &Piece, dot: [i64; 2]| {
        piece.sides.iter().all(|[a, b, c]| a * dot[0] + b * dot[1] <= *c)
            && (0..2).all(|it| (dot[it] - piece.congruences[it][1]) % piece.congruences[it][0] == 0)
    };
    for &domain in Domain::VARIANTS {
        let axes = Some(["x".into(), "y".into()]);
        let setup = Setup { domains: vec![domain], axes, ..Setup::default() };
        let Fixpoint { graphs, steps, .. } = record_with(TWO_SPEEDS, setup);
        assert_eq!(graphs[0].variables, ["x", "y"]);
        for (point, number) in graphs[0].points.iter().zip(0..).skip(2) {
            let shadow = &steps.iter().rfind(|step| step.point == number).unwrap().shadow;
            assert!(point.dots.len() > 10, "{point:?}");
            let outside = point.dots.iter().find(|&&dot| !shadow.iter().any(|it| covers(it, dot)));
            assert_eq!(outside, None, "{domain}, {}: {shadow:?}", point.name);
        }
    }
}

#[test]
fn a_best_transformer_shows_its_models_and_bounds() {
    let code = "void __VERIFIER_assume(int);
        int f(int x, int y) {
          __VERIFIER_assume(x + y == 10 & (x - y == 2 | x - y == 6));
          return x;
        }";
    let fixpoint = record_with(code, Setup { best_transformers: true, ..Setup::default() });
    let mut models: Vec<_> = fixpoint.steps.iter().filter(|it| it.point == 1).collect();
    models.retain(|step| step.kind == StepKind::Model);
    let mut models: Vec<_> = models.iter().map(|it| (it.model[0].1, it.model[1].1)).collect();
    models.sort_unstable();
    assert_eq!(models, [(6, 4), (8, 2)], "{}", transcript(&fixpoint));
    assert!(fixpoint.steps.iter().any(|step| step.kind == StepKind::Bound));
    let last = fixpoint.steps.last().unwrap().state.iter().flatten();
    assert_eq!(last.map(|it| &it.value).collect::<Vec<_>>(), ["[6, 8]", "[2, 4]"]);
}

#[test]
fn partitions_are_shown_side_by_side() {
    let code = "int f(int x) { int sign = 1; if (x < 0) sign = -1; return x / sign; }";
    let setup = Setup { domains: vec![Domain::Partitions], ..Setup::default() };
    let state = record_with(code, setup).steps.pop().unwrap().state.unwrap();
    assert_eq!(state[1].value, "[1, 1] | [-1, -1]");
}
