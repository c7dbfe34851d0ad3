//! Records the iterator's work on the user's functions, step by step.

use std::cell::Cell;

use invar_base::{HashMap, HashSet, IndexMap};
use invar_domains::{Constraint, Lattice, Numeric};
use invar_ir::*;
use invar_report::{Binding, Fixpoint, FixpointStep, StepKind};

use super::flow::Flow;
use super::sentences::{self, Change};
use super::snapshot::{self, Axis, Shown};
use super::{sight, wording};
use crate::Numbers;
use crate::iteration::{Action, Observer};
use crate::semantics::Context;
use crate::symbolic::{Bilateral, Progress};

type State = crate::state::State<Numbers>;

const MOST_STEPS: usize = 4000;
/// An iteration that never widens is cut off sooner: its rounds are all alike.
const MOST_STEPS_UNWIDENED: usize = 1000;
/// The most steps that one best transformer gets.
const MOST_SHARPENINGS: u32 = 24;
/// A longer chain of calls is shown by its ends.
const LONGEST_CONTEXT: usize = 6;

/// The steps, and where an execution would be looked at for the dots of their points.
pub struct Recording {
    pub fixpoint: Fixpoint,
    pub probes: Vec<Probe>,
    /// The arena of the probes' axes.
    pub exprs: Exprs,
}

/// A point at which both axes are in scope.
pub struct Probe {
    pub function: FunctionId,
    pub node: NodeId,
    pub graph: usize,
    pub point: usize,
    pub axes: [ExprId; 2],
}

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
    axes: Option<&'a [String; 2]>,
    /// Each function that has a step, with the places that it uses.
    flows: IndexMap<FunctionId, (Flow, HashSet<Place>)>,
    stack: Vec<Visit>,
    visits: u32,
    /// How many steps the current best transformer has had.
    sharpenings: u32,
    steps: Vec<FixpointStep>,
    is_truncated: &'a Cell<bool>,
}

/// A point of the function that is being visited.
struct Here {
    graph: usize,
    point: u32,
    places: Vec<Place>,
}

fn places_at(
    program: &Program,
    id: FunctionId,
    flow: &(Flow, HashSet<Place>),
    point: u32,
) -> Vec<Place> {
    let (flow, used) = flow;
    let node = &program.functions[id].nodes[flow.nodes[point as usize]];
    sight::relevant(program, node, !flow.graph.points[point as usize].is_loop_head, used)
}

impl<'a> Recorder<'a> {
    /// Sets `is_truncated` when it takes no more steps.
    pub fn new(
        program: &'a Program,
        axes: Option<&'a [String; 2]>,
        is_truncated: &'a Cell<bool>,
    ) -> Self {
        let (flows, stack, steps) = Default::default();
        Self { program, axes, flows, stack, visits: 0, sharpenings: 0, steps, is_truncated }
    }

    fn axes_among(&self, places: &[Place]) -> Option<[Axis; 2]> {
        let [x, y] = self.axes?.each_ref().map(|name| Axis::named(self.program, places, name));
        Some([x?, y?])
    }

    pub fn finish(mut self) -> Recording {
        let (program, mut exprs, mut probes, mut graphs) =
            (self.program, Exprs::default(), Vec::new(), Vec::new());
        for (graph, (function, flow)) in std::mem::take(&mut self.flows).into_iter().enumerate() {
            let mut variables: Vec<String> = Vec::new();
            for (point, &node) in flow.0.nodes.iter().enumerate().take(MOST_STEPS) {
                let places = places_at(program, function, &flow, point as u32);
                let plotted = places.iter().filter(|&&place| Axis::of(program, place).is_some());
                for found in plotted.filter_map(|&place| program.declaration(place)) {
                    variables
                        .extend((!variables.contains(&found.name)).then(|| found.name.clone()));
                }
                if let Some(axes) = self.axes_among(&places) {
                    let axes = axes.map(|axis| axis.expr(&mut exprs));
                    probes.push(Probe { function, node, graph, point, axes });
                }
            }
            graphs.push(invar_report::FlowGraph { variables, ..flow.0.graph });
        }
        let fixpoint = Fixpoint { graphs, steps: self.steps, truncated: self.is_truncated.get() };
        Recording { fixpoint, probes, exprs }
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

    /// `None` if a node gets no step.
    fn locate(&mut self, cx: &Context, node: NodeId) -> Option<Here> {
        let (program, id) = (self.program, self.stack.last()?.function);
        let most = if cx.settings.iteration.widening { MOST_STEPS } else { MOST_STEPS_UNWIDENED };
        if program.functions[id].origin != Origin::User {
            return None;
        }
        let entry = self.flows.entry(id);
        let graph = entry.index();
        let flow = entry.or_insert_with(|| {
            (Flow::new(program, id, &cx.structure.plan(id).order), sight::used_by(program, id))
        });
        let point = *flow.0.point_of.get(&node)?;
        if self.steps.len() >= most {
            self.steps.truncate(most);
            self.is_truncated.set(true);
            return None;
        }
        cx.charge(500 + 5 * program.symbols.globals.len() as u64);
        Some(Here { graph, point, places: places_at(program, id, flow, point) })
    }

    /// Adds a step that gives a point some states, which are `shown`, or none.
    fn push(
        &mut self,
        cx: &Context,
        here: &Here,
        (kind, sentence): (StepKind, String),
        states: &[State],
        shown: &Shown,
    ) {
        let Some(visit) = self.stack.last() else { return };
        cx.charge(100 * shown.len() as u64);
        let previous = visit.points.get(&here.point).map(|earlier| &earlier.0);
        let bindings = shown.iter().map(|(name, entry)| {
            let previous = previous.and_then(|it| it.get(name)).map(|old| old.text.clone());
            let previous = previous.filter(|old| *old != entry.text);
            Binding { name: name.clone(), value: entry.text.clone(), previous }
        });
        let shadow = self.axes_among(&here.places);
        self.steps.push(FixpointStep {
            kind,
            graph: here.graph as u32,
            point: here.point,
            visit: visit.number,
            context: self.context(),
            round: visit.round,
            sentence,
            state: (!states.is_empty()).then(|| bindings.collect()),
            shadow: shadow.map_or(Vec::new(), |axes| snapshot::shadow(self.program, states, axes)),
            strips: super::arrays::strips(self.program, states, &here.places),
            model: Vec::new(),
        });
    }

    /// A point that an earlier round reached, and this one has passed by, must not keep its value.
    fn clear_passed(&mut self, cx: &Context, graph: usize, node: NodeId, action: Action) {
        let Some(visit) = self.stack.last_mut() else { return };
        let order = &cx.structure.plan(visit.function).order;
        let here = order.position_of[node];
        let end = order.positions[here].end.unwrap_or(here + 1);
        let passed = visit.done..if matches!(action, Action::Arrive(_)) { here } else { end };
        visit.done =
            if matches!(action, Action::Stable | Action::Narrowed) { end } else { here + 1 };
        let point_of = &self.flows[graph].0.point_of;
        let points = passed.filter_map(|position| point_of.get(&order.positions[position].node));
        let stale: Vec<u32> =
            points.copied().filter(|it| visit.points.remove(it).is_some()).collect();
        for point in stale {
            let what = (StepKind::Transfer, sentences::UNREACHABLE.into());
            self.push(cx, &Here { graph, point, places: Vec::new() }, what, &[], &Shown::default());
        }
    }

    fn describe(
        &self,
        cx: &Context,
        visit: &Visit,
        here: &Here,
        action: Action,
        [shown, arrived]: [&Shown; 2],
    ) -> (StepKind, String) {
        let flow = &self.flows[here.graph].0;
        let earlier = visit.points.get(&here.point);
        let previous = earlier.map(|earlier| &earlier.0);
        let since = |before: Option<&Shown>| changes(before, shown, arrived);
        // The edges whose sources have had a step since this point's last.
        let is_fresh = |step: usize| earlier.is_none_or(|earlier| step > earlier.1);
        let sources = flow.sources[here.point as usize].iter().filter_map(|source| {
            Some((source, visit.points.get(&source.point).filter(|found| is_fresh(found.1))?))
        });
        let sources: Vec<_> = sources.collect();
        let latest = sources.iter().max_by_key(|(_, found)| found.1);
        let along_edge = || since(latest.map(|(_, found)| &found.0));
        let name = &self.program.functions[visit.function].name;
        match action {
            Action::Arrive(_) if visit.points.is_empty() => (
                if visit.is_again { StepKind::Widening } else { StepKind::Start },
                sentences::start(name, visit.is_again, &since(None)),
            ),
            Action::Arrive(2..) if sources.len() > 1 => {
                (StepKind::Join, sentences::meeting(&since(previous), cx.settings.decisions > 0))
            }
            Action::Arrive(_) if flow.graph.points[here.point as usize].is_loop_head => {
                let changes = Some(along_edge()).filter(|changes| !changes.is_empty());
                (StepKind::Transfer, sentences::loop_entry(&changes.unwrap_or_else(|| since(None))))
            }
            Action::Arrive(_) => {
                (StepKind::Transfer, sentences::transfer(latest.map(|it| it.0), &along_edge()))
            }
            Action::Join => {
                let widens = cx.settings.iteration.widening;
                (StepKind::Join, sentences::loop_join(&since(previous), widens))
            }
            Action::Widen => {
                let lost = previous.into_iter().flatten();
                let lost = lost.filter(|(name, old)| old.is_relation && !shown.contains_key(*name));
                let lost: Vec<&str> = lost.map(|(name, _)| &**name).collect();
                (StepKind::Widening, sentences::widening(&since(previous), &lost))
            }
            Action::Narrow => (StepKind::Narrowing, sentences::narrowing(&since(previous))),
            Action::Stable => (StepKind::Stable, sentences::STABLE.into()),
            Action::Narrowed => (StepKind::Stable, sentences::NARROWED.into()),
        }
    }
}

/// `arrived` is what came back to a loop head, for a widening.
fn changes(before: Option<&Shown>, after: &Shown, arrived: &Shown) -> Vec<Change> {
    let changes = after.iter().filter_map(|(name, new)| {
        let old = before.and_then(|before| before.get(name));
        let ranges = || {
            let ((ty, after), (_, before), (_, arrived)) =
                (new.range?, old?.range?, arrived.get(name)?.range?);
            Some((ty, [before, before.join(&arrived), after]))
        };
        let (before, after) = (old.map(|old| old.text.clone()), new.text.clone());
        let change = Change { name: name.clone(), before, after, ranges: ranges() };
        (change.before.as_ref() != Some(&new.text)).then_some(change)
    });
    changes.collect()
}

impl Observer for Recorder<'_> {
    fn enter(&mut self, function: FunctionId, is_again: bool) {
        if is_again {
            self.stack.pop();
        }
        let (number, points) = (self.visits, HashMap::default());
        self.stack.push(Visit { function, number, round: 0, is_again, done: 0, points });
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
        states: &[State],
        arrived: &[State],
    ) {
        let Some(here) = self.locate(cx, node) else { return };
        self.clear_passed(cx, here.graph, node, action);
        let show =
            |states| snapshot::show(cx.program, states, &here.places, cx.settings.decisions > 0);
        let (shown, last) = (show(states), self.stack.len() - 1);
        let what = self.describe(cx, &self.stack[last], &here, action, [&shown, &show(arrived)]);
        self.stack[last].round += u32::from(!matches!(action, Action::Arrive(_)));
        self.push(cx, &here, what, states, &shown);
        self.stack[last].points.insert(here.point, (shown, self.steps.len()));
    }

    fn sharpen(
        &mut self,
        cx: &Context,
        node: NodeId,
        state: &State,
        search: &Bilateral,
        progress: &Progress,
    ) {
        let (mut state, program) = (state.clone(), self.program);
        state.numbers = search.upper.clone().into();
        match progress {
            Progress::Nothing => return,
            Progress::Done | Progress::Impossible => self.sharpenings = 0,
            _ if self.sharpenings >= MOST_SHARPENINGS => return,
            _ => {}
        }
        let Some(here) = self.locate(cx, node) else { return };
        let (seen, mut model) = (sight::look(program, &state, &here.places), Vec::new());
        let what = match progress {
            Progress::Model { values, is_run } => {
                let name = |dimension| seen.iter().find(|it| it.dimension == Some(dimension));
                let named = values.iter().filter_map(|&(dimension, value)| {
                    Some((name(dimension)?.name.clone(), i64::try_from(value).ok()?))
                });
                model.extend(named);
                let lower = search.lower.as_ref();
                if model.is_empty()
                    || lower.is_none_or(|it| state.numbers.product.meet(it).is_err())
                {
                    return;
                }
                (StepKind::Model, sentences::model(&model, *is_run))
            }
            Progress::Bound(claim) => {
                let Some(claim) = bound_as_c(program, &seen, claim) else { return };
                (StepKind::Bound, sentences::bound(&claim))
            }
            Progress::Impossible => {
                let what = (StepKind::Bound, sentences::NO_MODEL.into());
                // Another edge may well lead to the point, so it keeps its state.
                let shown = self.stack.last().and_then(|visit| visit.points.get(&here.point));
                if shown.is_none() {
                    self.push(cx, &here, what, &[], &Shown::default());
                }
                return;
            }
            Progress::Nothing | Progress::Done => return,
        };
        self.sharpenings += 1;
        let states = [state];
        self.push(cx, &here, what, &states, &snapshot::show(program, &states, &here.places, false));
        self.steps.last_mut().into_iter().for_each(|step| step.model = model.clone());
    }
}

fn bound_as_c(program: &Program, seen: &[sight::Sighting], claim: &Constraint) -> Option<String> {
    match claim {
        Constraint::Linear(form, range) => wording::linear(seen, form, *range).map(|it| it.text),
        _ => wording::constraint(program, seen, claim).map(|it| it.text),
    }
}
