//! Drawings of abstract heaps, as in Sagiv, Reps and Wilhelm ("Parametric shape analysis via 3-valued
//! logic", 2002), and the same in words.
//!
//! [`record`] watches a real pass. A drawing says less than its state: it shows each summary's kinds
//! as one node, so it stands for at least the heaps that the state does.

mod changes;
mod facts;
mod groups;
mod picture;
mod recorder;
mod text;

use invar_base::{Fuel, IndexMap, IndexSet};
use invar_ir::{Function, FunctionId, NodeId, Origin, Program, Role};
use invar_report::{HeapAnalysis, HeapPoint};
use picture::Painter;
use recorder::{Recorder, plain_ids};

use crate::LADDER;
use crate::abstraction::{Abstraction, Settings, Table};
use crate::fixpoint::Analysis;
use crate::heap::{Beyond, NOW, State};
use crate::semantics::World;

/// The fuel of a pass, and of all summaries together.
const EFFORT: u64 = 16_000_000;
const MOST_HEAPS: usize = 32;
/// A loop with more cases has no invariant that anyone would read.
const MOST_CASES: usize = 24;

/// The cases of each loop's head in a finished pass, in words.
pub fn invariants(analysis: &Analysis) -> Vec<(FunctionId, NodeId, Vec<String>)> {
    let program = analysis.world.program;
    let mut heads = IndexMap::<(FunctionId, NodeId), Vec<&State>>::default();
    for (point, table) in &analysis.heads {
        heads
            .entry((analysis.contexts[point.context].function, point.node))
            .or_default()
            .extend(table.states());
    }
    heads.retain(|head, states| {
        program.functions[head.0].origin == Origin::User && states.len() <= 4 * MOST_CASES
    });
    let mut all = Vec::new();
    for ((function, node), states) in heads {
        let (painter, mut cases) =
            (Painter { program, function, layer: NOW, shows_changes: false }, Vec::new());
        for state in states {
            analysis.fuel.charge(30 * state.weight());
            let text = painter.draw(state, &plain_ids(state)).text;
            cases.extend((!cases.contains(&text)).then_some(text));
        }
        all.extend((cases.len() <= MOST_CASES).then_some((function, node, cases)));
    }
    all
}

/// The first pass of the ladder that leaves the fewest checks open.
async fn best_pass(world: &World<'_>, fuel: &Fuel) -> Settings {
    let mut best = (usize::MAX, LADDER[0]);
    for settings in LADDER.into_iter().filter(|it| it.folds) {
        let mut analysis =
            Analysis::new(world, Abstraction::of(world.program, settings), true, fuel);
        let open = |it: &Analysis| it.may_fail.iter().filter(|&&it| it).count();
        let effort = if best.0 == usize::MAX { EFFORT } else { EFFORT / 8 };
        match analysis.run(effort, &|it| open(it) < best.0).await {
            Ok(true) if open(&analysis) < best.0 => best = (open(&analysis), settings),
            Err(_) if best.0 == usize::MAX => break,
            _ => {}
        }
        if best.0 == 0 {
            break;
        }
    }
    best.1
}

/// Analyses a program for a watcher, apart from any verdict.
pub async fn record(program: &Program, fuel: &Fuel) -> HeapAnalysis {
    let (world, mut recorder) = (World::new(program), Recorder::new(program));
    let settings = best_pass(&world, fuel).await;
    let outcome = {
        let observer = &mut |function, node, event: crate::fixpoint::Event| {
            recorder.note(function, node, event)
        };
        let mut analysis = Analysis::new(&world, Abstraction::of(program, settings), true, fuel);
        analysis.observer = Some(observer);
        analysis.run(EFFORT, &|_| true).await
    };
    let Recorder { mut gallery, steps, truncated, reached, has_overflowed, .. } = recorder;
    let gave_up = outcome.err().or(has_overflowed.then_some(Beyond::TOO_MANY));

    let (mut points, mut summaries) = (Vec::new(), Vec::new());
    let mut abstraction = Abstraction::of(program, settings);
    let mut budget = EFFORT;
    for (function, own) in program.functions.iter_enumerated() {
        for (id, node) in own.nodes.iter_enumerated() {
            let Some(states) = reached.get(&(function, id)) else { continue };
            if id == Function::ENTRY && own.name != "main" && budget > 0 {
                let start = fuel.spent();
                for counts_touches in [true, false] {
                    let called = (function, &states[..]);
                    let summary = changes::summary(
                        &world,
                        (settings, counts_touches),
                        called,
                        &mut gallery,
                        fuel,
                    );
                    if let Ok(summary) = summary.await {
                        summaries.extend(summary);
                        break;
                    }
                }
                budget = budget.saturating_sub(fuel.spent() - start);
            }
            if node.role == Role::Hidden {
                continue;
            }
            let (mut table, mut heaps) = (Table::default(), IndexSet::default());
            let mut loose = Vec::new();
            for state in states {
                let mut folded = state.clone();
                let added = abstraction
                    .fold(&mut folded)
                    .and_then(|()| table.add(&folded, &mut abstraction, false));
                loose.extend(added.is_err().then_some(state));
                fuel.burn(std::mem::take(&mut abstraction.work)).await;
            }
            let (painter, mut left_out) =
                (Painter { program, function, layer: NOW, shows_changes: false }, 0);
            for state in table.states().chain(loose) {
                if heaps.len() == MOST_HEAPS {
                    left_out += 1;
                    continue;
                }
                fuel.burn(30 * state.weight()).await;
                heaps.insert(gallery.hang(painter.draw(state, &plain_ids(state))));
            }
            points.push(HeapPoint {
                function: own.name.clone(),
                location: program.sources.locate(node.span),
                is_loop_head: own.loops.iter().any(|it| it.head == id),
                heaps: heaps.into_iter().collect(),
                left_out,
            });
        }
    }
    points.sort_by(|a, b| a.location.cmp(&b.location));
    let (drawings, gave_up) = (gallery.0.into_iter().collect(), gave_up.map(|it| it.0.into()));
    HeapAnalysis { drawings, points, steps, summaries, truncated, gave_up }
}
