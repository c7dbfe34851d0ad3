//! The Heap view, and the cells along a trace.

use invar_report::{HeapNodeKind, HeapStepKind, HeapTarget};

use super::*;
use crate::cells;

#[test]
fn the_heap_view_is_offered_only_for_linked_structures() {
    for (example, applies) in [("count-up", false), ("chain", true)] {
        let mut tab = with_example(example);
        let state = tab.act(Action::Show(View::Steps)).wait();
        assert_eq!(state.heaps.applies.answer().map(|it| **it), Some(applies), "{example}");
    }
}

#[test]
fn the_heaps_start_at_a_loop_follow_the_cursor_and_travel_in_a_link() {
    let mut tab = with_example("reverse");
    assert!(tab.state.heaps.point().unwrap().is_loop_head);
    assert_eq!(tab.act(Action::Cursor(14)).state.heaps.point().unwrap().location.line, 14);
    let other = Tab::showing(&tab.state.link());
    assert_eq!(other.state.heaps.point(), tab.state.heaps.point());
}

#[test]
fn the_steps_materialise_update_and_merge() {
    let mut tab = with_example("chain");
    let mut kinds = Vec::new();
    for position in 0..tab.state.timeline().length {
        kinds.push(tab.act(Action::Move(Move::To(position))).state.heaps.step().unwrap().kind);
    }
    let wanted = [HeapStepKind::Materialise, HeapStepKind::Update, HeapStepKind::Merge];
    assert!(wanted.iter().all(|kind| kinds.contains(kind)), "{kinds:?}");
}

#[test]
fn a_loop_that_shapes_prove_has_them_as_its_invariant() {
    let tab = Tab::showing(&Link { view: View::Results, ..with_example("chain").state.link() });
    let loops = &tab.state.analysis.fresh().unwrap().loops;
    assert!(loops.len() == 2 && loops.iter().all(|it| tab.state.shapes_at(&it.location).is_some()));
}

#[test]
fn a_trace_has_a_place_for_each_cell_and_a_trace_without_cells_has_none() {
    let mut tab = with_example("list");
    tab.act(Action::NextProblem { backwards: false }).wait();
    let trace = &tab.act(Action::Move(Move::Last)).wait().trace;
    assert_eq!(trace.plan()[0].nodes.len(), 3);
    let last = cells::drawing(trace.shown.as_ref().unwrap());
    let freed = last.nodes.iter().find(|node| node.kind == HeapNodeKind::Freed).unwrap();
    let first = last.variables.iter().find(|it| it.name == "first").unwrap();
    assert_eq!(first.target, HeapTarget::Node(freed.id));

    let mut tab = with_example("greeting");
    assert!(tab.act(Action::NextProblem { backwards: false }).wait().trace.plan().is_empty());
}
