//! A procedure's summary, as heaps before and after.
//!
//! The procedure is analysed again from each heap that it is called with, with a ghost layer taken
//! at its entry. An exit then holds both heaps, over the same cells.

use invar_base::{Fuel, IndexSet};
use invar_ir::{FunctionId, Place, Program};
use invar_report::{HeapChange, HeapDrawing, HeapNode, HeapNodeKind, HeapSummary};

use super::picture::{CHANGED, Painter};
use super::recorder::{Gallery, plain_ids};
use crate::abstraction::{Abstraction, Settings, Table};
use crate::calls::ENTRY;
use crate::fixpoint::Analysis;
use crate::heap::{Beyond, NOW, Root, State, Value};
use crate::semantics::World;

const EFFORT: u64 = 4_000_000;
const MOST_CASES: usize = 24;

/// `called` has the states in which its calls start.
pub async fn summary(
    world: &World<'_>,
    settings: Settings,
    (function, called): (FunctionId, &[State]),
    gallery: &mut Gallery,
    fuel: &Fuel,
) -> Result<Option<HeapSummary>, Beyond> {
    let (program, limit) = (world.program, fuel.spent().saturating_add(EFFORT));
    let mut analysis = Analysis::new(world, Abstraction::of(program, settings), false, fuel);
    let own = &program.functions[function];
    let (mut entries, mut inputs) = (Table::default(), IndexSet::default());
    for state in called {
        let mut state = state.clone();
        let is_parameter =
            |root| matches!(root, Root::Variable(it) if own.parameters.contains(&it));
        state.roots.retain(|it| is_parameter(it.0) || analysis.uses(function, it.0));
        inputs.extend(
            state
                .roots
                .iter()
                .filter_map(|it| if let Root::Variable(it) = it.0 { Some(it) } else { None }),
        );
        state.graph.drop_layers(!(1 << NOW));
        analysis.abstraction.fold(&mut state)?;
        entries.add(&state, &mut analysis.abstraction, false)?;
        fuel.burn(std::mem::take(&mut analysis.abstraction.work)).await;
    }
    let mut tags = IndexSet::default();
    for mut entry in entries.states().cloned() {
        for (number, &variable) in (0..).zip(&inputs) {
            entry.set(Root::Anchor(number), entry.get(Root::Variable(variable)).clone());
        }
        entry.graph.take_layer(ENTRY, true);
        tags.insert(analysis.summarise(function, entry)?);
    }
    analysis.settle(limit, &|_| true).await?;

    let mut cases = Vec::new();
    for exit in tags.iter().flat_map(|&tag| analysis.exits(tag).states()) {
        fuel.burn(200 * exit.weight()).await;
        let (mut before, mut after) = (exit.clone(), exit.clone());
        before.set(Root::Result, Value::Unwritten);
        for (number, &variable) in (0..).zip(&inputs) {
            let (root, given) = (Root::Variable(variable), exit.get(Root::Anchor(number)));
            before.set(root, given.clone());
            // A parameter means its value on entry, as in a postcondition.
            if !program.symbols.globals.contains(&Place::Variable(variable)) {
                after.set(root, given.clone());
            }
        }
        let [before, after] = [(ENTRY, before), (NOW, after)]
            .map(|(layer, state)| draw(program, function, layer, &state));
        let case = (sentence(&before, &after), before, after);
        cases.extend((!cases.contains(&case)).then_some(case));
    }
    if cases.iter().all(|case| case.2.nodes.is_empty()) {
        return Ok(None);
    }
    // The general cases are the telling ones.
    cases.sort_by_key(|case| std::cmp::Reverse(case.2.nodes.len()));
    let left_out = cases.len().saturating_sub(MOST_CASES) as u32;
    let cases = cases.into_iter().take(MOST_CASES).map(|(sentence, before, after)| HeapChange {
        before: gallery.hang(before),
        after: gallery.hang(after),
        sentence,
    });
    let location = program.sources.locate(own.span);
    Ok(Some(HeapSummary { function: own.name.clone(), location, cases: cases.collect(), left_out }))
}

fn draw(program: &Program, function: FunctionId, layer: u8, state: &State) -> HeapDrawing {
    Painter { program, function, layer, since: Some(ENTRY) }.draw(state, &plain_ids(state))
}

/// Says what has become of each touched node.
fn sentence(before: &HeapDrawing, after: &HeapDrawing) -> String {
    let mut parts: Vec<String> = Vec::new();
    for node in after.nodes.iter().filter(|it| it.is_touched) {
        let old = before.nodes.iter().find(|it| it.id == node.id);
        let (subject, is_plural) = subject(node, old.map_or(after, |_| before));
        let written: Vec<&str> =
            node.data.iter().filter_map(|it| it.strip_suffix(CHANGED)).collect();
        let verb = if is_plural { "are" } else { "is" };
        let part = match old {
            None if is_plural => "new cells are made".into(),
            None => "a new cell is made".into(),
            Some(_) if node.kind == HeapNodeKind::Freed => format!("{subject} {verb} freed"),
            Some(_) if written.is_empty() => format!("{subject} may be freed or written"),
            Some(_) => format!("`{}` changes in {subject}", written.join("` or `")),
        };
        parts.extend((!parts.contains(&part)).then_some(part));
    }
    let has_others = after.nodes.iter().any(|it| !it.is_touched);
    let text = match (parts.is_empty(), has_others) {
        (true, _) => return "No cell is touched.".into(),
        (_, true) => format!("{}. No other cell is touched.", parts.join(", and ")),
        (_, false) => format!("{}.", parts.join(", and ")),
    };
    let (first, rest) = text.split_at(1);
    first.to_ascii_uppercase() + rest
}

/// The cells of a node, by a variable that points to them if one does, and whether they are several.
fn subject(node: &HeapNode, drawing: &HeapDrawing) -> (String, bool) {
    let target = invar_report::HeapTarget::Node(node.id);
    let variable = drawing.variables.iter().find(|it| it.target == target);
    match variable {
        _ if !node.name.is_empty() => (format!("`{}`", node.name), false),
        _ if node.length.is_some() => ("the cells of a marked summary node".into(), true),
        Some(variable) => (format!("the cell that `{}` pointed to", variable.name), false),
        None if node.is_optional => ("at most one inner cell".into(), false),
        None => ("one inner cell".into(), false),
    }
}
