//! Segments as users see them, and what they cost.

use invar::Session;
use invar_report::{Domain, Options, Setup, SourceFile, Strip};

use crate::verify;

fn text(strip: &Strip) -> String {
    let mut text = format!("{}: {{{}}}", strip.array, strip.bounds[0].join(", "));
    for (segment, bound) in strip.segments.iter().zip(&strip.bounds[1..]) {
        let mark = if segment.may_be_empty { "?" } else { "" };
        text += &format!(" {} {{{}}}{mark}", segment.value, bound.join(", "));
    }
    text
}

/// The strips at a loop's head, step by step, each once.
fn strips_at_head(body: &str, domains: &[Domain]) -> Vec<String> {
    let code = format!("void f(int n) {{ if (n < 1) return; int a[n]; {body} }}");
    let session = Session::new(&[SourceFile::new("main.c", &code)], &Options::default(), &|_| None);
    let setup = Setup { domains: domains.into(), ..Setup::default() };
    let fixpoint = session.unwrap().fixpoint(setup).finish();
    let points = &fixpoint.graphs[0].points;
    let steps = fixpoint.steps.iter().filter(|step| points[step.point as usize].is_loop_head);
    let mut strips: Vec<String> = steps.flat_map(|step| &step.strips).map(text).collect();
    strips.dedup();
    strips
}

#[test]
fn steps_show_a_strip_in_the_notation_of_the_elements_domain() {
    let fill = "for (int i = 0; i < n; i++) a[i] = 222;";
    assert_eq!(strips_at_head(fill, &[Domain::Segments]), ["a: {0} [222, 222] {i}? ⊤ {n}?"]);
    let signs = strips_at_head(fill, &[Domain::Segments, Domain::Signs]);
    assert_eq!(signs, ["a: {0} + {i}? ⊤ {n}?"]);
    assert!(strips_at_head(fill, &[Domain::Intervals]).is_empty());
}

#[test]
fn a_pointer_is_shown_by_its_distance_from_the_array() {
    let strips = strips_at_head("for (int *p = a; p < a + n; p++) *p = 0;", &[Domain::Segments]);
    assert_eq!(strips.last().unwrap(), "a: {0} [0, 0] {p - a}? ⊤ {n}?");
}

#[test]
fn invariants_are_quantified_in_the_users_names() {
    let code = "struct item { int key, count; } items[500]; int source[500];
        void f(int k) { for (int i = 0; i < 500; i++) items[i].count = source[499 - i]; }";
    let outcome = verify(code, &[Domain::Segments]);
    let (id, function) =
        outcome.program.functions.iter_enumerated().find(|it| it.1.name == "f").unwrap();
    assert_eq!(
        outcome.invariants.quantified(&outcome.program, id, function.loops[0].head),
        ["\\forall integer j; 0 <= j < i ==> items[j].count == source[499 - j]"]
    );
}

#[test]
fn the_cost_grows_in_step_with_the_number_of_loops() {
    let fuel = |loops: usize| {
        let step = |round| {
            format!(
                "for (int i = 0; i < 9000; i++) a{}[i] = a{}[i] + 1;\n",
                round % 3,
                (round + 1) % 3
            )
        };
        let body: String = (0..loops).map(step).collect();
        let outcome = verify(
            &format!("int a0[9000], a1[9000], a2[9000];\nint main(void) {{ {body} }}"),
            &[Domain::Segments],
        );
        assert!(outcome.is_proved());
        outcome.fuel
    };
    assert!(fuel(40) < 6 * fuel(10));
}
