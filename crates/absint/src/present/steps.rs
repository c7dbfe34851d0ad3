//! Records the iterator's work on the user's functions, step by step.

use std::cell::Cell;

use invar_base::{HashMap, HashSet, IndexMap};
use invar_domains::{Interval, Lattice, Numeric};
use invar_ir::*;
use invar_report::{Binding, Fixpoint, FixpointStep, StepKind};

use super::flow::Flow;
use super::sentences::{self, Change};
use super::{sight, wording};
use crate::iteration::{Action, Observer};
use crate::memory::Value;
use crate::semantics::Context;
use crate::state::{State, join_all};

const MOST_STEPS: usize = 4000;
const MOST_BINDINGS: usize = 40;
/// A longer chain of calls is shown by its ends.
const LONGEST_CONTEXT: usize = 6;

/// A value as it is shown, with its range if it is an integer.
type Shown = IndexMap<String, (String, Option<(Scalar, Interval)>)>;

/// One analysis of a function's body.
struct Visit {
    function: FunctionId,
    number: u32,
    round: u32,
    is_again: bool,
    /// The position in the weak topological order up to which this round has had its steps.
    done: usize,
    /// Each point's latest state, and the number of the step that gave it.
    points: HashMap<u32, (Shown, usize)>,
}

pub struct Recorder<'a> {
    program: &'a Program,
    /// Each function that has a step, with the places that it uses.
    flows: IndexMap<FunctionId, (Flow, HashSet<Place>)>,
    stack: Vec<Visit>,
    visits: u32,
    steps: Vec<FixpointStep>,
    is_truncated: &'a Cell<bool>,
}

impl<'a> Recorder<'a> {
    /// Sets `is_truncated` when it takes no more steps.
    pub fn new(program: &'a Program, is_truncated: &'a Cell<bool>) -> Self {
        Self {
            program,
            flows: IndexMap::default(),
            stack: Vec::new(),
            visits: 0,
            steps: Vec::new(),
            is_truncated,
        }
    }

    pub fn finish(self) -> Fixpoint {
        let graphs = self.flows.into_values().map(|(flow, _)| flow.graph).collect();
        Fixpoint { graphs, steps: self.steps, truncated: self.is_truncated.get() }
    }

    fn context(&self) -> String {
        let functions = self.stack.iter().map(|visit| &self.program.functions[visit.function]);
        let mut names: Vec<&str> = functions
            .filter(|function| function.origin == Origin::User)
            .map(|function| &*function.name)
            .collect();
        if names.len() > LONGEST_CONTEXT {
            names.splice(1..names.len() + 2 - LONGEST_CONTEXT, ["…"]);
        }
        names.join(" → ")
    }
}

fn show<N: Numeric>(program: &Program, states: &[State<N>], places: &[Place]) -> Shown {
    let Some(state) = join_all(states) else { return Shown::default() };
    let shown =
        sight::look(program, &state, places).into_iter().take(MOST_BINDINGS).map(|sighting| {
            let range = if let Value::Int(range) = sighting.value {
                Some((sighting.ty, range))
            } else {
                None
            };
            (sighting.name.clone(), (wording::notation(program, &sighting), range))
        });
    shown.collect()
}

/// `arrived` is what came back to a loop head, for a widening.
fn changes(before: Option<&Shown>, after: &Shown, arrived: &Shown) -> Vec<Change> {
    let changes = after.iter().filter_map(|(name, (text, range))| {
        let old = before.and_then(|before| before.get(name));
        let ranges = || {
            let ((ty, after), (_, before), (_, arrived)) =
                ((*range)?, old?.1?, arrived.get(name)?.1?);
            Some((ty, [before, before.join(&arrived), after]))
        };
        let change = Change {
            name: name.clone(),
            before: old.map(|old| old.0.clone()),
            after: text.clone(),
            ranges: ranges(),
        };
        (change.before.as_ref() != Some(text)).then_some(change)
    });
    changes.collect()
}

impl<N: Numeric> Observer<N> for Recorder<'_> {
    fn enter(&mut self, function: FunctionId, is_again: bool) {
        if is_again {
            self.stack.pop();
        }
        self.stack.push(Visit {
            function,
            number: self.visits,
            round: 0,
            is_again,
            done: 0,
            points: HashMap::default(),
        });
        self.visits += u32::from(self.program.functions[function].origin == Origin::User);
    }

    fn leave(&mut self) {
        self.stack.pop();
    }

    fn act(
        &mut self,
        cx: &Context,
        node: NodeId,
        action: Action,
        states: &[State<N>],
        arrived: &[State<N>],
    ) {
        let (program, context) = (self.program, self.context());
        let Some(visit) = self.stack.last_mut() else { return };
        let function = &program.functions[visit.function];
        if function.origin != Origin::User || self.is_truncated.get() {
            return;
        }
        let entry = self.flows.entry(visit.function);
        let graph = entry.index() as u32;
        let (flow, used) = entry.or_insert_with(|| {
            (
                Flow::new(program, visit.function, &cx.structure.plan(visit.function).order),
                sight::used_by(program, visit.function),
            )
        });
        let Some(&point) = flow.point_of.get(&node) else { return };
        let order = &cx.structure.plan(visit.function).order;
        let here = order.position_of[node];
        let end = order.positions[here].end.unwrap_or(here + 1);
        let passed = visit.done..if matches!(action, Action::Arrive(_)) { here } else { end };
        visit.done =
            if matches!(action, Action::Stable | Action::Narrowed) { end } else { here + 1 };
        // A point that an earlier round reached, and this one has passed by, must not keep its
        // value.
        for point in
            passed.filter_map(|position| flow.point_of.get(&order.positions[position].node))
        {
            if visit.points.remove(point).is_some() {
                let (kind, sentence, context) =
                    (StepKind::Transfer, sentences::UNREACHABLE.into(), context.clone());
                self.steps.push(FixpointStep {
                    kind,
                    graph,
                    point: *point,
                    visit: visit.number,
                    context,
                    round: visit.round,
                    sentence,
                    state: None,
                    shadow: Vec::new(),
                    strips: Vec::new(),
                    model: Vec::new(),
                });
            }
        }
        if self.steps.len() >= MOST_STEPS {
            self.steps.truncate(MOST_STEPS);
            return self.is_truncated.set(true);
        }
        let places = sight::relevant(
            program,
            &function.nodes[node],
            !flow.graph.points[point as usize].is_loop_head,
            used,
        );
        let shown = show(program, states, &places);
        cx.charge(500 + 100 * shown.len() as u64 + 5 * program.symbols.globals.len() as u64);
        let earlier = visit.points.get(&point);
        let previous = earlier.map(|earlier| &earlier.0);
        let since =
            |before: Option<&Shown>| changes(before, &shown, &show(program, arrived, &places));

        // The edges whose sources have had a step since this point's last.
        let is_fresh = |step: usize| earlier.is_none_or(|earlier| step > earlier.1);
        let sources = flow.sources[point as usize].iter().filter_map(|source| {
            visit
                .points
                .get(&source.point)
                .filter(|found| is_fresh(found.1))
                .map(|found| (source, found))
        });
        let sources: Vec<_> = sources.collect();
        let latest = sources.iter().max_by_key(|(_, found)| found.1);
        let (kind, sentence) = match action {
            Action::Arrive(_) if visit.points.is_empty() => (
                if visit.is_again { StepKind::Widening } else { StepKind::Start },
                sentences::start(&function.name, visit.is_again, &since(None)),
            ),
            Action::Arrive(2..) if sources.len() > 1 => {
                (StepKind::Join, sentences::meeting(&since(previous)))
            }
            Action::Arrive(_) if flow.graph.points[point as usize].is_loop_head => {
                let changes = since(latest.map(|(_, found)| &found.0));
                (
                    StepKind::Transfer,
                    sentences::loop_entry(&if changes.is_empty() { since(None) } else { changes }),
                )
            }

            Action::Arrive(_) => {
                let changes = since(latest.map(|(_, found)| &found.0));
                (StepKind::Transfer, sentences::transfer(latest.map(|latest| latest.0), &changes))
            }
            Action::Join => (StepKind::Join, sentences::loop_join(&since(previous))),
            Action::Widen => (StepKind::Widening, sentences::widening(&since(previous))),
            Action::Narrow => (StepKind::Narrowing, sentences::narrowing(&since(previous))),
            Action::Stable => (StepKind::Stable, sentences::STABLE.into()),
            Action::Narrowed => (StepKind::Stable, sentences::NARROWED.into()),
        };
        let bindings = shown.iter().map(|(name, (value, _))| {
            let previous =
                previous.and_then(|previous| previous.get(name)).map(|old| old.0.clone());
            Binding {
                name: name.clone(),
                value: value.clone(),
                previous: previous.filter(|old| old != value),
            }
        });
        let state = Some(bindings.collect());
        visit.round += u32::from(!matches!(action, Action::Arrive(_)));
        self.steps.push(FixpointStep {
            kind,
            graph,
            point,
            visit: visit.number,
            context,
            round: visit.round,
            sentence,
            state,
            shadow: Vec::new(),
            strips: Vec::new(),
            model: Vec::new(),
        });
        visit.points.insert(point, (shown, self.steps.len()));
    }
}
