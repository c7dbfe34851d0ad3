//! The linked cells at one step of a run, in the form in which abstract heaps are drawn.

use invar_report::{Content, Datum, HeapDrawing, HeapEdge, HeapNode, HeapNodeKind, HeapTarget};
use invar_report::{Frame, TraceStep};

use crate::words::count;

/// The block that a datum fills, if it is a struct.
fn block_of(datum: &Datum) -> Option<u32> {
    datum.address.filter(|_| matches!(datum.content, Content::Record(_))).map(|it| it.block)
}

/// Visits the scalars of a datum, each under its path from `name`. Arrays are left out.
fn scalars<'a>(name: &str, datum: &'a Datum, visit: &mut dyn FnMut(&str, &'a Datum)) {
    match &datum.content {
        Content::Record(members) => members.iter().for_each(|member| {
            let dot = if name.is_empty() || member.name.is_empty() { "" } else { "." };
            scalars(&format!("{name}{dot}{}", member.name), member, visit);
        }),
        Content::Array { .. } => {}
        _ => visit(name, datum),
    }
}

/// The edge that a scalar is, unless it is data or points to something that is not drawn.
fn edge(name: &str, scalar: &Datum, drawn: &[u32]) -> Option<HeapEdge> {
    let target = match &scalar.content {
        Content::Pointer { target: Some(it), .. } if drawn.contains(&it.block) => {
            HeapTarget::Node(it.block)
        }
        Content::Pointer { text, target: None } if text == "NULL" => HeapTarget::Null,
        _ => return None,
    };
    Some(HeapEdge { name: name.into(), target, is_certain: true, is_old: false })
}

fn node(id: u32, kind: HeapNodeKind, datum: &Datum, drawn: &[u32]) -> HeapNode {
    let (mut data, mut edges) = (Vec::new(), Vec::new());
    if kind != HeapNodeKind::Freed {
        scalars(
            "",
            datum,
            &mut |name, scalar| match (edge(name, scalar, drawn), &scalar.content) {
                (Some(edge), _) => edges.push(edge),
                (_, Content::Scalar(text) | Content::Pointer { text, .. }) => {
                    data.push(format!("{name} == {text}"));
                }
                _ => {}
            },
        );
    }
    let (name, c_type, is_touched) = (datum.name.clone(), datum.c_type.clone(), datum.changed);
    HeapNode { id, kind, name, c_type, length: None, is_optional: false, is_touched, data, edges }
}

pub fn drawing(step: &TraceStep) -> HeapDrawing {
    let variables = || step.stack.iter().flat_map(|frame| &frame.variables).chain(&step.globals);
    let has_pointer = |datum: &&Datum| {
        let mut found = false;
        scalars("", datum, &mut |_, it| found |= matches!(it.content, Content::Pointer { .. }));
        found
    };
    let kind = |freed| if freed { HeapNodeKind::Freed } else { HeapNodeKind::Cell };
    let structs = (variables().filter(has_pointer).map(|it| (HeapNodeKind::Variable, it)))
        .chain(step.heap.iter().map(|block| (kind(block.freed), &block.datum)));
    let structs: Vec<_> =
        structs.filter_map(|(kind, it)| Some((block_of(it)?, kind, it))).collect();
    let drawn: Vec<u32> = structs.iter().map(|it| it.0).collect();
    let mut drawing = HeapDrawing {
        nodes: structs.iter().map(|&(id, kind, datum)| node(id, kind, datum, &drawn)).collect(),
        text: format!("A heap of {}", count(structs.len(), "cell")),
        ..HeapDrawing::default()
    };
    let mut label = |prefix: &str, data: &[Datum]| {
        for datum in data.iter().filter(|datum| block_of(datum).is_none()) {
            scalars(&format!("{prefix}{}", datum.name), datum, &mut |name, scalar| {
                drawing.variables.extend(edge(name, scalar, &drawn));
            });
        }
    };
    // The calls in between would bury the cells under their labels.
    if let [Frame { function, variables, .. }, _, ..] = &step.stack[..] {
        label(&format!("{function}::"), variables);
    }
    label("", &step.globals);
    label("", step.stack.last().map_or(&[], |frame| &frame.variables));
    drawing
}

/// Links of one name to one cell count once, since only one of them can lead to it in a row.
fn links(drawing: &HeapDrawing) -> usize {
    let edges = || drawing.nodes.iter().flat_map(|node| &node.edges);
    let is_first = |(index, edge): &(usize, &HeapEdge)| edges().take(*index).all(|it| it != *edge);
    edges().enumerate().filter(is_first).filter(|(_, edge)| edge.target != HeapTarget::Null).count()
}

/// The drawings that give the cells of a run their places, the one with most links first. There
/// are none unless the run has a linked structure.
pub fn plan(samples: &[TraceStep]) -> Vec<HeapDrawing> {
    let mut plan: Vec<HeapDrawing> = samples.iter().map(drawing).collect();
    let is_link = |node: &HeapNode| node.kind == HeapNodeKind::Cell && !node.edges.is_empty();
    if !plan.iter().any(|drawing| links(drawing) > 0 || drawing.nodes.iter().any(is_link)) {
        return Vec::new();
    }
    let fullest = (0..plan.len()).rev().max_by_key(|&index| links(&plan[index]));
    plan.swap(0, fullest.unwrap_or(0));
    plan
}
