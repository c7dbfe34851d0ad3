//! Formulas against a brute-force reading of them, and the arguments that break contracts.

use std::rc::Rc;

use fastrand::Rng;
use invar_base::Task;
use invar_front::Purpose;
use invar_interp::{Tracer, replay};
use invar_ir::Finding;

use crate::support::{compile, findings, first_violation};

/// Whether a formula holds, given the values of the variables around it.
type Meaning = Box<dyn Fn(&mut Vec<i64>) -> bool>;

/// A linear term over `n` and the bound variables, of which `n` is the first.
fn term(random: &mut Rng, variables: usize) -> (String, impl Fn(&[i64]) -> i64 + use<>) {
    let (variable, factor, constant) =
        (random.usize(..variables), random.i64(-2..=2), random.i64(-3..=3));
    (format!("{factor} * v{variable} + {constant}"), move |values| {
        factor * values[variable] + constant
    })
}

fn formula(random: &mut Rng, variables: usize, depth: u32) -> (String, Meaning) {
    let choice = if depth == 0 { 0 } else { random.u32(..8) };
    if choice < 2 {
        let ((left, first), (right, second)) = (term(random, variables), term(random, variables));
        let (operator, holds): (_, fn(&i64, &i64) -> bool) =
            [("<", i64::lt as _), ("<=", i64::le as _), ("==", i64::eq as _), ("!=", i64::ne as _)]
                [random.usize(..4)];
        return (
            format!("{left} {operator} {right}"),
            Box::new(move |values| holds(&first(values), &second(values))),
        );
    }
    if choice < 4 {
        let ((low, least), (high, greatest)) = (term(random, variables), term(random, variables));
        let ((body, meaning), name) =
            (formula(random, variables + 1, depth - 1), format!("v{variables}"));
        let (quantifier, connective, wanted) =
            if choice == 2 { ("forall", "==>", false) } else { ("exists", "&&", true) };
        let meaning = move |values: &mut Vec<i64>| {
            let is_found = (least(values)..greatest(values)).any(|value| {
                values.push(value);
                let holds = meaning(values);
                values.pop();
                holds == wanted
            });
            is_found == wanted
        };
        return (
            format!(
                "\\{quantifier} integer {name}; {low} <= {name} < {high} {connective} ({body})"
            ),
            Box::new(meaning),
        );
    }
    let ((left, first), (right, second)) =
        (formula(random, variables, depth - 1), formula(random, variables, depth - 1));
    let (operator, table) =
        [("&&", 0b1000), ("||", 0b1110), ("==>", 0b1011), ("<==>", 0b1001)][choice as usize - 4];
    let meaning = move |values: &mut Vec<i64>| {
        table >> (2 * u8::from(first(values)) + u8::from(second(values))) & 1 == 1
    };
    (format!("({left}) {operator} ({right})"), Box::new(meaning))
}

#[test]
fn guards_leave_out_no_witness() {
    let (random, mut decided) = (&mut Rng::with_seed(1), [0, 0]);
    for _ in 0..400 {
        let (text, meaning) = formula(random, 2, 4);
        let n = random.i64(-2..=4);
        let holds = (-6..=6).all(|value| meaning(&mut vec![n, value]));
        let code = format!(
            "int main(void) {{ int v0 = {n}; /*@ check \\forall integer v1; -6 <= v1 <= 6 ==> ({text}); */ }}"
        );
        let found = findings(&compile(&code, Purpose::Verify), 1_000_000);
        let is_violated = found.iter().any(|it| matches!(it, Finding::Violated { .. }));
        assert_eq!(is_violated, !holds, "{code}");
        decided[usize::from(holds)] += 1;
    }
    assert!(decided.iter().all(|&count| count > 50), "{decided:?}");
}

/// The message and the inputs of the first violation.
fn violation(code: &str) -> String {
    let program = &compile(code, Purpose::Verify);
    let (check, inputs) = first_violation(program, 3_000_000).unwrap_or_else(|| panic!("{code}"));
    let found = Task::new(|fuel| async move { replay(program, &inputs, check, &fuel).await })
        .finish()
        .unwrap();
    let inputs: Vec<_> =
        found.inputs.iter().map(|it| format!("{} = {}", it.name, it.value)).collect();
    format!("{} [{}]", found.message, inputs.join(", "))
}

const LARGEST: &str = "/*@ requires 0 < n && \\valid_read(a + (0 .. n-1));
        ensures \\forall integer k; 0 <= k < n ==> a[k] <= \\result; */
    int largest(const int *a, int n) {
      int best = a[0];
      for (int i = 1; i < n - 1; i++) if (a[i] > best) best = a[i];
      return best;
    }";

#[test]
fn a_broken_contract_comes_with_small_arguments() {
    let cases = [
        (LARGEST, "for `k` = 1: `a[1]` is 1 and `best` is 0 [a = {0, 1}, n = 2]"),
        (
            "/*@ requires \\valid(a) && \\valid(b); ensures *a == \\old(*b); */
            void exchange(int *a, int *b) { *a ^= *b; *b ^= *a; *a ^= *b; }",
            "`*a` is 0 and `\\old(*b)` is 1 [a = {1}, b = a]",
        ),
        (
            "/*@ requires 0 <= n && \\valid_read(from + (0 .. n-1)) && \\valid(to + (0 .. n-1));
                ensures \\forall integer k; 0 <= k < n ==> to[k] == \\old(from[k]); */
            void copy(int *to, const int *from, int n) { for (int i = 0; i < n; i++) to[i] = from[i]; }",
            "from = &to[-1], n = 2]",
        ),
        (
            "/*@ requires 0 <= n && \\valid_read(a + (0 .. n-1));
                requires \\forall integer i, j; 0 <= i < j < n ==> a[i] < a[j];
                ensures n < 6; */
            void rising(const int *a, int n) {}",
            "[a = {",
        ),
        (
            "struct stack { int *items; int size; };
            /*@ requires \\valid(s) && 0 < s->size < 9 && \\valid(s->items + (0 .. s->size - 1)); */
            int top(struct stack *s) { return s->items[s->size]; }",
            "the memory that `s->items` points to, which has 1 element [s->items = {0}, s->size = 1]",
        ),
    ];
    for (code, end) in cases {
        let said = violation(code);
        assert!(said.contains(end), "{said}");
    }
}

#[test]
fn earlier_memory_reads_alike_whichever_state_is_read_first() {
    let code = "struct pair { unsigned char x, y; };
        /*@ requires \\valid(p + (0 .. 1));
            ensures \\forall integer k; 0 <= k < 1 ==> \\old(p[k].x) == p[k + 1].x && p[k + 1].y == \\old(p[k].y);
            ensures \\forall integer k; 0 <= k < 1 ==> \\old(p[k + 1].x) == \\old(p[k + 1].x); */
        void shift(struct pair *p) { p[1] = p[0]; p[0].x = 7; }";
    assert_eq!(first_violation(&compile(code, Purpose::Verify), 2_000_000), None);
}

#[test]
fn a_trace_calls_the_callers_memory_by_its_pointer() {
    let program = compile(LARGEST, Purpose::Verify);
    let (check, inputs) = first_violation(&program, 3_000_000).unwrap();
    let tracer = &mut Tracer::new(Rc::new(program), inputs, check);
    let steps = [0, u64::MAX].map(|index| {
        let tracer = &mut *tracer;
        Task::new(|fuel| async move { tracer.step(index, &fuel).await }).finish()
    });
    assert_eq!(steps[0].sentence, "`largest` starts with `a` = {0, 1} and `n` = 2");
    let heap: Vec<_> =
        steps[1].heap.iter().map(|it| (&*it.datum.name, &*it.datum.c_type)).collect();
    assert_eq!(heap, [("*a", "int[2]")]);
}

#[test]
fn given_cells_are_shown_as_chains_and_have_the_same_names_in_a_trace() {
    let code = "struct node { struct node *next; };
        /*@ requires \\list(a, next) && a != \\null && a->next != \\null;
            ensures \\list(a, next); */
        void tie(struct node *a) { a->next->next = a; }";
    let program = compile(code, Purpose::Verify);
    let (check, inputs) = first_violation(&program, 3_000_000).unwrap();
    let (shared, given) = (&program, &inputs);
    let shown = Task::new(|fuel| async move { replay(shared, given, check, &fuel).await }).finish();
    let shown = shown.unwrap();
    assert!(shown.message.ends_with("`a` is cell1 -> cell2 -> cell1"), "{}", shown.message);
    let values: Vec<_> = shown.inputs.iter().map(|it| (&*it.name, &*it.value)).collect();
    assert_eq!(values, [("a", "cell1 -> cell2 -> NULL")]);
    let tracer = &mut Tracer::new(Rc::new(program), inputs, check);
    let first = Task::new(|fuel| async move { tracer.step(0, &fuel).await }).finish();
    assert_eq!(first.sentence, "`tie` starts with `a` = cell1");
    let mut names: Vec<_> = first.heap.iter().map(|it| &*it.datum.name).collect();
    names.sort_unstable();
    assert_eq!(names, ["cell1", "cell2"]);
}
