//! The recorded iteration, against what lecture slides show.

use invar_base::Task;
use invar_report::{Fixpoint, Integers, Iteration, Options, StepKind};

use crate::compile;

const COUNTING: &str =
    "int main(void) {\n  int i = 0;\n  while (i < 100)\n    i++;\n  return 0;\n}\n";

fn record(code: &str, integers: Integers, iteration: Iteration) -> Fixpoint {
    let program = &compile(code, &Options { integers, ..Options::default() });
    Task::new(|fuel| async move { invar_absint::record(program, &[], iteration, &fuel).await })
        .finish()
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
