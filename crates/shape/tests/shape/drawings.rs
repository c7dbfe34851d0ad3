//! What the Heap view is given.

use invar_base::Task;
use invar_report::{HeapAnalysis, HeapNodeKind, HeapStepKind, HeapTarget, Options};

use crate::compile;

const LISTS: &str = "
#include <stdlib.h>
int __VERIFIER_nondet_int(void);
struct node { int value; struct node *next; };

static struct node *insert(struct node *head, struct node *cell) {
  if (head && __VERIFIER_nondet_int()) {
    head->next = insert(head->next, cell);
    return head;
  }
  cell->next = head;
  return cell;
}

static void destroy(struct node *list) {
  while (list) {
    struct node *rest = list->next;
    free(list);
    list = rest;
  }
}

int main(void) {
  struct node *list = 0;
  while (__VERIFIER_nondet_int()) {
    struct node *cell = malloc(sizeof *cell);
    if (!cell)
      break;
    cell->value = 7;
    cell->next = 0;
    list = insert(list, cell);
  }
  destroy(list);
}
";

fn record(code: &str) -> HeapAnalysis {
    let program = &compile(code, &Options::default());
    Task::new(|fuel| async move { invar_shape::drawing::record(program, &fuel).await }).finish()
}

#[test]
fn a_loop_head_has_lists_of_every_length() {
    let heaps = record(LISTS);
    assert_eq!(heaps.gave_up, None);
    let head = heaps.points.iter().find(|it| it.is_loop_head && it.function == "main").unwrap();
    let drawings = || head.heaps.iter().map(|&it| &heaps.drawings[it as usize]);
    assert_eq!(
        drawings().map(|it| &*it.text).collect::<Vec<_>>(),
        [
            "list == NULL",
            "*list {value == 7} -> NULL",
            "*list {value == 7} -> 1 or more cells {value == 7} -> NULL"
        ]
    );
    let [cell, summary] = &drawings().next_back().unwrap().nodes[..] else { panic!("two nodes") };
    assert_eq!((cell.kind, summary.kind), (HeapNodeKind::Cell, HeapNodeKind::Summary));
    assert!(summary.edges.iter().any(|it| it.target == HeapTarget::Node(summary.id)));
    assert!(summary.edges.iter().all(|it| it.name == "next" && !it.is_certain));
}

#[test]
fn the_steps_show_each_operation_and_each_edge_has_its_node() {
    use HeapStepKind::*;
    let heaps = record(LISTS);
    for kind in [Materialise, Update, Merge, Join, Stable, Call] {
        assert!(heaps.steps.iter().any(|step| step.kind == kind), "no step is a {kind}");
    }
    for drawing in &heaps.drawings {
        assert!(!drawing.text.contains("__invar"), "{}", drawing.text);
        for edge in drawing.nodes.iter().flat_map(|it| &it.edges).chain(&drawing.variables) {
            if let HeapTarget::Node(id) = edge.target {
                assert_eq!(drawing.nodes.iter().filter(|node| node.id == id).count(), 1);
            }
        }
    }
}

#[test]
fn a_summary_says_which_cells_an_insertion_touches() {
    let heaps = record(LISTS);
    let cases = |name| &heaps.summaries.iter().find(|it| it.function == name).unwrap().cases;
    for case in cases("insert") {
        let touched = heaps.drawings[case.after as usize].nodes.iter().filter(|it| it.is_touched);
        let touched: Vec<_> = touched.map(|it| it.kind).collect();
        assert!(
            touched.len() <= 2 && touched.iter().all(|&it| it == HeapNodeKind::Cell),
            "{case:?}"
        );
    }
    assert_eq!(
        cases("insert")[0].sentence,
        "The call changes `next` in `*cell` and one other cell. It touches no other cell."
    );
    assert_eq!(cases("destroy")[0].sentence, "The call frees every cell.");
}
