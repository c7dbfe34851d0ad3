//! A procedure's summary, as heaps before and after.
//!
//! The procedure is analysed again from each heap that it is called with, with a ghost layer taken
//! at its entry. An exit then holds both heaps, over the same cells.

use invar_base::{Fuel, IndexMap, IndexSet};
use invar_ir::{FunctionId, Place, Program};
use invar_report::{HeapChange, HeapDrawing, HeapNodeKind, HeapSummary, HeapTarget};

use super::picture::{CHANGED, PERHAPS_CHANGED, Painter, WHOLE};
use super::recorder::{Gallery, plain_ids};
use crate::abstraction::{Abstraction, Settings, Table};
use crate::calls::ENTRY;
use crate::fixpoint::Analysis;
use crate::heap::{Beyond, NOW, Root, State, Value};
use crate::semantics::World;

const EFFORT: u64 = 4_000_000;
const MOST_CASES: usize = 24;

/// `called` has the states in which its calls start. Counting the touched cells costs more, and can
/// say that there is just one.
pub async fn summary(
    world: &World<'_>,
    (settings, counts_touches): (Settings, bool),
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
    analysis.abstraction.counts_touches = counts_touches;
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
    Painter { program, function, layer, shows_changes: true }.draw(state, &plain_ids(state))
}

/// Says what has become of each touched node.
fn sentence(before: &HeapDrawing, after: &HeapDrawing) -> String {
    let mut fates = IndexMap::<String, Vec<String>>::default();
    for node in after.nodes.iter().filter(|it| it.is_touched) {
        let written = |suffix| -> Vec<_> {
            node.data.iter().filter_map(|it| it.strip_suffix(suffix)).collect()
        };
        let (all, some) = (written(CHANGED), written(PERHAPS_CHANGED));
        let (joint, written) =
            (if some.is_empty() { "` and `" } else { "` or `" }, [all, some].concat());
        let is_new = before.nodes.iter().all(|it| it.id != node.id);
        let fate = match node.kind {
            _ if is_new => "makes".into(),
            HeapNodeKind::Freed => "frees".into(),
            _ if written == [WHOLE] => "changes".into(),
            _ if written.is_empty() => "may free or write".into(),
            _ => format!("changes `{}` in", written.join(joint)),
        };
        let pointer = |drawing: &HeapDrawing| {
            let variable =
                drawing.variables.iter().find(|it| it.target == HeapTarget::Node(node.id));
            Some(format!("`*{}`", variable?.name))
        };
        let other = match (&node.length, node.is_optional) {
            _ if !node.name.is_empty() => format!("`{}`", node.name),
            (Some(length), _) => format!("{length} other cells"),
            (None, true) => "at most one other cell".into(),
            (None, false) => "one other cell".into(),
        };
        let named = pointer(before).or_else(|| pointer(after)).filter(|_| node.name.is_empty());
        fates.entry(fate).or_default().push(named.unwrap_or(other));
    }
    let is_all = after.nodes.iter().all(|it| it.is_touched);
    let is_uniform = is_all && fates.len() == 1 && after.nodes.len() > 1;
    let parts = fates.into_iter().map(|(fate, mut cells)| {
        // Those with names come first, and the rest are others only if there are any.
        let mut unnamed: Vec<String> = cells.extract_if(.., |it| !it.starts_with('`')).collect();
        if unnamed.len() > 1 && unnamed.iter().any(|it| it.ends_with("cells")) {
            unnamed = vec!["the other marked cells".into()];
        }
        let other = if cells.is_empty() { "" } else { " other" };
        cells.extend(unnamed.iter().map(|it| it.replace(" other", other)));
        format!("{fate} {}", if is_uniform { "every cell".into() } else { cells.join(" and ") })
    });
    match parts.collect::<Vec<_>>().join(", and ") {
        none if none.is_empty() => "The call touches no cell.".into(),
        deeds if is_all => format!("The call {deeds}."),
        deeds => format!("The call {deeds}. It touches no other cell."),
    }
}
