//! Traces of failing runs.

use std::rc::Rc;

use invar_base::Task;
use invar_front::Purpose;
use invar_interp::Tracer;
use invar_report::{Content, Datum, TraceStep};

use crate::support::{PRELUDE_LINES, compile, first_violation};

fn tracer(code: &str) -> Tracer {
    let program = compile(code, Purpose::Verify);
    let (check, inputs) = first_violation(&program, 100_000_000).unwrap();
    Tracer::new(Rc::new(program), inputs, check)
}

fn step(tracer: &mut Tracer, index: u64) -> TraceStep {
    Task::new(|fuel| async move { tracer.step(index, &fuel).await }).finish()
}

/// Each step's line and sentence.
fn story(code: &str) -> Vec<String> {
    let tracer = &mut tracer(code);
    let steps = (0..step(tracer, 0).length).map(|index| step(tracer, index));
    steps.map(|step| format!("{}: {}", step.location.line - PRELUDE_LINES, step.sentence)).collect()
}

fn variable<'a>(step: &'a TraceStep, name: &str) -> &'a Datum {
    step.stack.last().unwrap().variables.iter().find(|datum| datum.name == name).unwrap()
}

#[test]
fn each_statement_condition_call_and_return_is_a_step() {
    let code = "int twice(int n) {
            return 2 * n;
        }
        int main(void) {
            int a[2], i = 0;
            while (i >= 0 && i < 9) {
                a[i] = twice(i + 1);
                i += 2;
                printf(\"%d\\n\", i);
            }
        }";
    assert_eq!(
        story(code),
        [
            "4: `main` starts",
            "5: `a` is declared",
            "5: `i` becomes 0",
            "6: `i >= 0 && i < 9` is true",
            "7: `twice` is called with `n` = 1",
            "2: `twice` returns 2",
            "7: back from `twice`, `a[0]` becomes 2",
            "8: `i` becomes 2",
            "9: \"2\\n\" is printed",
            "6: `i >= 0 && i < 9` is true",
            "7: index 2 is past the end of `a`, which has 2 elements"
        ]
    );
}

#[test]
fn a_callback_returns_to_the_line_that_called_the_library() {
    let code = "int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
        int main(void) {
            int v[2] = {2, 1};
            qsort(v, 2, sizeof *v, order);
            assert(v[0] == 2);
        }";
    let story = story(code);
    assert_eq!(story[2], "4: `order` is called with `a` = &v[0] and `b` = &v[1]");
    assert!(story[4].starts_with("4: back from `order`"), "{story:?}");
}

#[test]
fn a_leak_ends_the_trace_where_the_last_pointer_is_lost() {
    let code = "int main(void) {
            int *p = malloc(sizeof *p), n = 0;
            p = NULL;
            while (n < 3) n++;
        }";
    assert_eq!(
        story(code),
        [
            "1: `main` starts",
            "2: `block1` is allocated with 4 bytes and `p` becomes block1",
            "2: `n` becomes 0",
            "3: `p` becomes NULL, and the last pointer to the block allocated on line 8 is lost"
        ]
    );
}

#[test]
fn heap_blocks_have_their_types_and_pointers_their_targets() {
    let code = "struct node { int key; struct node *next; };
        int main(void) {
            struct node first = {1, NULL}, *second = malloc(sizeof *second);
            if (!second) return 0;
            second->next = &first;
            return second->key;
        }";
    let last = step(&mut tracer(code), u64::MAX);
    let [block] = last.heap.as_slice() else { panic!("{:?}", last.heap) };
    let Content::Record(members) = &block.datum.content else { panic!("{block:?}") };
    let pointer =
        |text: &str, to: &Datum| Content::Pointer { text: text.into(), target: to.address };
    assert_eq!(block.datum.c_type, "struct node");
    assert_eq!(variable(&last, "second").content, pointer("block1", &block.datum));
    assert_eq!(members[0].content, Content::Unwritten);
    assert_eq!(members[1].content, pointer("&first", variable(&last, "first")));
}

#[test]
fn a_long_array_shows_what_changed_from_either_direction() {
    let tracer = &mut tracer("int main(void) { int a[100000], i = 0; for (;;) a[i++] = 7; }");
    let steps = [70_000, 69_999, 3, 70_000].map(|index| step(tracer, index));
    assert_eq!(steps[0], steps[3]);
    let Content::Array { elements, length: 100_000 } = &variable(&steps[0], "a").content else {
        panic!()
    };
    let changed: Vec<&Datum> = elements.iter().filter(|element| element.changed).collect();
    assert!(elements.len() < 40);
    assert!(
        matches!(changed[..], [only] if steps[0].sentence.contains(&format!("`a{}` becomes 7", only.name)))
    );
}

#[test]
fn a_trace_of_billions_of_steps_can_be_entered_anywhere() {
    let tracer = &mut tracer("int main(void) { int n = 1; while (n > 0) n++; }");
    let middle = step(tracer, 2_000_000_001);
    assert_eq!(middle.length, 4_294_967_296);
    assert_eq!(middle.sentence, "`n` becomes 1000000001");
}

#[test]
fn a_long_array_shows_what_a_failure_reads() {
    let code = "int main(void) { int a[5000] = {0}, i = 2500; assert(a[i] == 1); }";
    let last = step(&mut tracer(code), u64::MAX);
    let Content::Array { elements, .. } = &variable(&last, "a").content else { panic!() };
    assert!(elements.iter().any(|element| element.name == "[2500]"));
}

#[test]
fn only_the_block_that_is_lost_is_marked() {
    let code =
        "int *kept; int main(void) { if ((kept = malloc(4))) { int *p = malloc(4); p = NULL; } }";
    let last = step(&mut tracer(code), u64::MAX);
    assert_eq!(last.heap.iter().map(|block| block.leaked).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_deep_stack_counts_the_calls_that_it_leaves_out() {
    let code = "int f(int n) { return n ? f(n - 1) : 1 / n; } int main(void) { return f(5000); }";
    let last = step(&mut tracer(code), u64::MAX);
    assert_eq!(last.stack.len() + last.hidden_calls as usize, 5002);
}

/// Each row's line and text, in brackets if the failure does not depend on it.
fn outline(code: &str) -> Vec<String> {
    let tracer = &mut tracer(code);
    let outline = Task::new(|fuel| async move { tracer.outline(&fuel).await }).finish();
    let rows = outline.rows.iter().enumerate().map(|(index, row)| {
        let text = format!("{}: {}", row.location.line - PRELUDE_LINES, row.text);
        let end = outline.rows.get(index + 1).map_or(row.step + 1, |next| next.step);
        if outline.matters(row.step, end) { text } else { format!("({text})") }
    });
    rows.collect()
}

/// The lines on which no step matters.
fn lines_aside(code: &str) -> Vec<u32> {
    let rows = outline(code);
    let has = |start: String| rows.iter().any(|row| row.starts_with(&start));
    (1..30).filter(|line| has(format!("({line}:")) && !has(format!("{line}:"))).collect()
}

#[test]
fn an_outline_folds_the_middle_of_a_loop_and_sets_aside_what_does_not_matter() {
    let code = "int main(void) {
            int d = 100;
            int noise = 0;
            while (d > 0) {
                noise++;
                d--;
            }
            return 1 / d;
        }";
    let rows = outline(code);
    assert_eq!(
        rows[..rows.len() - 1],
        [
            "1: `main` starts",
            "2: `d` becomes 100",
            "(3: `noise` becomes 0)",
            "4: `d > 0` is true",
            "(5: `noise` becomes 1)",
            "6: `d` becomes 99",
            "4: 98 more rounds of this loop",
            "4: `d > 0` is true",
            "(5: `noise` becomes 100)",
            "6: `d` becomes 0",
            "4: `d > 0` is false",
        ]
    );
}

#[test]
fn a_slice_follows_calls_memory_and_writes_that_were_skipped() {
    let code = "void set(int *p, int v) {
            *p = v;
        }
        int main(void) {
            int a[2];
            int u = any() & 1;
            set(a, 0);
            set(a + 1, 5);
            if (u) a[0] = 1;
            int w = 3;
            if (w > 2) printf(\"w\");
            return 7 / a[0];
        }";
    assert_eq!(lines_aside(code), [8, 10, 11]);
    let overrun = "int main(void) {
            int a[2];
            int b[2];
            int i = 2;
            return a[i];
        }";
    assert_eq!(lines_aside(overrun), [3]);
    let leak = "int main(void) {
            int *p = malloc(4);
            int n = 3;
            int *q = p;
            p = 0;
            q = 0;
        }";
    assert_eq!(lines_aside(leak), [3, 5]);
}

#[test]
fn the_outline_of_a_very_long_or_deep_run_is_short() {
    let long = outline("int main(void) { for (int i = 0; ; i += 1000) {} }");
    assert!(
        long.len() < 12 && long.contains(&"1: many more rounds of this loop".into()),
        "{long:?}"
    );
    let deep =
        outline("int f(int n) { return n ? f(n - 1) : 1 / n; } int main(void) { f(40000); }");
    assert!(deep.len() < 130 && deep.last().unwrap().contains("`n` is 0"), "{deep:?}");
}
