//! A slice as the user sees it: statements of the source, and the direct dependences between them.
//!
//! A *step* is a range of source. What a library model does counts as its call's, and merges, the
//! plumbing of calls and generated functions are walked through.

mod places;

use std::collections::BTreeMap;

use invar_base::{Fuel, HashSet, IndexSet};
use invar_ir::*;
use invar_report::{DataDependence, Dependence, DependenceStep};

use crate::effects::Location;
use crate::graph::*;
use crate::needs::Purpose;
use crate::{Criterion, Keep, Needs};
use places::Places;

/// The walk to a vertex's direct dependences passes at most so many others.
const LONGEST_WALK: usize = 2000;
/// A step lists at most so many sources of data. Together they could be quadratic in number.
const MOST_SOURCES: usize = 64;

#[derive(Default)]
struct Step {
    is_focus: bool,
    is_assumption: bool,
    data: Vec<(Span, String)>,
    control: Vec<Span>,
    /// The calls of its function, which count if no branch decides on it.
    calls: Vec<Span>,
}

struct Painter<'a> {
    graph: &'a Dependences,
    program: &'a Program,
    needs: &'a Needs<'a>,
    places: Places<'a>,
    steps: BTreeMap<Span, Step>,
}

/// What a criterion depends on, in the user's terms. Other checks are left out, since they are parts
/// of statements.
pub async fn show(program: &Program, criterion: &Criterion, fuel: &Fuel) -> Dependence {
    let program = &without_limits_of_models(program);
    let graph = &Dependences::new(program, fuel).await;
    let criterion = &Criterion { other_checks: Keep::Free, ..criterion.clone() };
    let needs = &graph.search(program, criterion, Purpose::Showing, fuel).await;
    let places = Places::new(graph, program);
    let mut painter = Painter { graph, program, needs, places, steps: BTreeMap::new() };
    for vertex in graph.vertices.indices().filter(|&vertex| needs.is_needed[vertex]) {
        fuel.burn(10 + 10 * painter.add(vertex) as u64).await;
    }
    for &(block, source) in needs.observed.iter().filter(|it| needs.is_needed[it.1]) {
        fuel.burn(10 + 10 * painter.add_observed(block + 1, source) as u64).await;
    }
    let checks = criterion.checks.iter().map(|&check| program.checks[check].span);
    let values =
        criterion.values.iter().map(|it| program.functions[it.function].nodes[it.node].span);
    for span in checks.chain(values) {
        let span = painter.places.statement_around(span).unwrap_or(span);
        painter.steps.entry(span).or_default().is_focus = true;
    }
    for span in needs.stops.iter().filter_map(|&stop| painter.places.span(stop)) {
        painter.steps.entry(span).or_default().is_assumption = true;
    }
    painter.finish()
}

/// A model that gives up on some rare path, as `scanf` does, would seem to write everything.
fn without_limits_of_models(program: &Program) -> Program {
    let mut program = program.clone();
    let models = program.functions.iter_mut().filter(|it| it.origin == Origin::Model);
    let later_nodes = models.flat_map(|model| model.nodes.iter_mut().skip(1));
    for statement in later_nodes.flat_map(|node| &mut node.statements) {
        if let Statement::Unsupported { effect, .. } = statement {
            *effect = UnknownEffect::Nothing;
        }
    }
    program
}

impl Painter<'_> {
    fn is_needed(&self, vertex: Vertex) -> bool {
        self.needs.is_needed[vertex]
    }

    /// Returns how many vertices it has passed.
    fn add(&mut self, vertex: Vertex) -> usize {
        let Some(span) = self.places.span(vertex) else { return 0 };
        let (mut data, work) = self.sources(vertex, span);
        data.extend(self.places.named_statics(vertex));
        self.link(vertex, span, data);
        work
    }

    /// Likewise for a source of the value that is observed at a point.
    fn add_observed(&mut self, point: Vertex, source: Vertex) -> usize {
        let Some(span) = self.places.span(point) else { return 0 };
        let (data, work) = match self.places.span(source) {
            Some(own) => (Vec::from_iter(self.source(source, own, point)), 0),
            None => self.sources(source, span),
        };
        self.link(point, span, data);
        work
    }

    fn link(&mut self, vertex: Vertex, span: Span, data: Vec<(Span, String)>) {
        let mut step = self.steps.remove(&span).unwrap_or_default();
        for source in data {
            self.steps.entry(source.0).or_default();
            if step.data.len() < MOST_SOURCES && !step.data.contains(&source) {
                step.data.push(source);
            }
        }
        if self.places.statement_span(vertex).is_some() {
            self.add_control(vertex, span, &mut step);
        }
        self.steps.insert(span, step);
    }

    /// That an object has a block is needed, but gives it no value.
    fn source(&mut self, writer: Vertex, span: Span, reader: Vertex) -> Option<(Span, String)> {
        if self.places.is_declaration(writer) {
            return None;
        }
        Some((span, self.places.name(writer, reader)?))
    }

    /// The nearest steps that a vertex's operands come from, and how many vertices lie between.
    fn sources(&mut self, start: Vertex, own: Span) -> (Vec<(Span, String)>, usize) {
        let graph = self.graph;
        // The calls that the walk is in: each with the index of the one around it.
        let mut calls = IndexSet::<(Vertex, Option<usize>)>::default();
        let (mut pending, mut seen, mut found) = (vec![(start, None)], HashSet::default(), vec![]);
        while let Some((vertex, context)) = pending.pop().filter(|_| seen.len() < LONGEST_WALK) {
            let Facts { kind, anchor, .. } = graph.vertices[vertex];
            found.extend(self.initial_value(vertex));
            for &Edge { to, guard } in &graph.edges[vertex.index()] {
                let context = match (kind, context.map(|index| calls[index])) {
                    _ if !self.is_needed(to) || !self.is_needed(guard) => continue,
                    // What the callee reads is the callee's own dependence.
                    (Kind::Call(_), _) if guard != vertex => continue,
                    (Kind::Output(_) | Kind::Result, _) => {
                        Some(calls.insert_full((anchor, context)).0)
                    }
                    (Kind::Input(_) | Kind::Parameter, Some((call, _))) if call != guard => {
                        continue;
                    }
                    (Kind::Input(_) | Kind::Parameter, Some((_, outer))) => outer,
                    (Kind::Anytime(_), _) => None,
                    _ => context,
                };
                if matches!(graph.vertices[to].kind, Kind::Entry(_) | Kind::Block | Kind::Call(_))
                    || self.location(to).is_some_and(|it| matches!(it, Location::Draws(_)))
                    || !seen.insert((to, context))
                {
                    continue;
                }
                match self.places.span(to) {
                    Some(span) if span == own && !self.is_carried(to, start) => {}
                    Some(span) => found.extend(self.source(to, span, start)),
                    None => pending.push((to, context)),
                }
            }
        }
        (found, seen.len())
    }

    /// For two vertices of one step: whether the write comes later, and so in an earlier round.
    fn is_carried(&self, writer: Vertex, reader: Vertex) -> bool {
        let is_own = |vertex| self.places.statement_span(vertex).is_some();
        is_own(writer) && is_own(reader) && self.graph.point(writer) >= self.graph.point(reader)
    }

    fn location(&self, vertex: Vertex) -> Option<Location> {
        let (Kind::Input(id) | Kind::Anytime(id)) = self.graph.vertices[vertex].kind else {
            return None;
        };
        Some(self.graph.locations[id.index()])
    }

    /// The declaration of a global, for a vertex that may be the value that it starts with.
    fn initial_value(&self, vertex: Vertex) -> Option<(Span, String)> {
        let Location::Variable(variable) = self.location(vertex)? else { return None };
        let is_passed = matches!(self.graph.vertices[vertex].kind, Kind::Input(_))
            && !self.graph.procedures[self.graph.procedure_of(vertex)].callers.is_empty();
        self.places.declared(Place::Variable(variable)).filter(|_| !is_passed)
    }

    fn add_control(&self, vertex: Vertex, own: Span, step: &mut Step) {
        let graph = self.graph;
        let mut pending = vec![graph.vertices[graph.point(vertex)].anchor];
        let mut seen = HashSet::default();
        while let Some(block) = pending.pop().filter(|_| seen.len() < LONGEST_WALK) {
            for edge in graph.edges[block.index()].iter().filter(|it| seen.insert(it.to)) {
                match (graph.vertices[edge.to].kind, self.places.span(edge.to)) {
                    (Kind::Entry(procedure), _) if step.calls.is_empty() => {
                        self.add_calls(procedure, &mut step.calls);
                    }
                    (Kind::Entry(_), _) => {}
                    (_, Some(span)) if span == own || step.control.contains(&span) => {}
                    (_, Some(span)) => step.control.push(span),
                    (_, None) => pending.push(edge.to),
                }
            }
        }
    }

    fn add_calls(&self, procedure: ProcedureId, spans: &mut Vec<Span>) {
        let graph = self.graph;
        let needed = graph.procedures[procedure].callers.iter().filter(|&&it| self.is_needed(it));
        for &call in needed.take(MOST_SOURCES) {
            match graph.procedure_of(call) {
                choice if choice.index() >= graph.function_count => self.add_calls(choice, spans),
                _ => spans.extend(self.places.span(call)),
            }
        }
    }

    /// Whether a node that is in no step should stay in view: a jump that shapes the slice, or the
    /// bare declaration of one of its variables.
    fn is_scaffolding(&self, function: FunctionId, id: NodeId, node: &Node) -> bool {
        let graph = self.graph;
        let is_bare = |statement: &Statement| match *statement {
            Statement::Unset(it) => {
                graph.writers(Location::Variable(it)).any(|it| self.is_needed(it))
            }
            Statement::Leave(_) => true,
            _ => false,
        };
        let Some(block) = graph.function(function).blocks.get(id.index()) else { return false };
        matches!(node.exit, Exit::Goto(_) | Exit::Return(None))
            && node.statements.iter().all(is_bare)
            && graph.edges[block.index()].iter().all(|edge| self.is_needed(edge.to))
    }

    fn finish(self) -> Dependence {
        let sources = &self.program.sources;
        let spans: Vec<Span> = self.steps.keys().copied().collect();
        let index = |span: &Span| spans.binary_search(span).ok().map(|index| index as u32);
        let mut unrelated = BTreeMap::<Span, Step>::new();
        for (function, id, node) in places::visible_nodes(self.program) {
            let Span { file, start, end } = node.span;
            let inside = Span { file, start, end: 0 }..Span { file, start: end.max(start), end: 0 };
            if self.steps.range(inside).next().is_none() && !self.is_scaffolding(function, id, node)
            {
                unrelated.entry(node.span).or_default();
            }
        }
        let steps = self.steps.into_iter().map(|(span, step)| {
            let source = |(span, name)| Some(DataDependence { name, step: index(&span)? });
            let control = if step.control.is_empty() { step.calls } else { step.control };
            DependenceStep {
                location: sources.locate(span),
                is_focus: step.is_focus,
                is_assumption: step.is_assumption,
                data: step.data.into_iter().filter_map(source).collect(),
                control: control.iter().filter_map(index).collect(),
            }
        });
        let unrelated = unrelated.into_keys().map(|span| sources.locate(span)).collect();
        Dependence { steps: steps.collect(), unrelated }
    }
}
