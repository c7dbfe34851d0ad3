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
