//! The search as a textbook draws it, a round at a time and in the user's names.
//!
//! It is the engine's own loop, with a block for each statement, no explicit values, and no
//! predicates at first but those that the user gives.

use invar_base::{Fuel, HashMap, IndexSet};
use invar_encode::{Harm, Theory};
use invar_ir::{Board, Exit, ExprId, Finding, Function, FunctionId, NodeId, Program, Role, Span};
use invar_report::{AbstractState, PathStep, Predicate, Round, RoundOutcome};
use invar_smt::terms::TermId;

use super::abstraction::Counterexample;
use super::blocks::{Size, first_step, is_step};
use super::goals::Standing;
use super::graph::{PointId, VertexId};
use super::refinement::{Diagnosis, Lesson};
use super::search::Search;
use crate::Context;

const MOST_STATES: usize = 60;
const MOST_STEPS: usize = 200;
/// Stands for a formula about something that has no name in the source.
const UNNAMED: &str = "(a fact about memory)";

/// Runs the loop, and tells of each round. `given` are tracked throughout their functions.
pub async fn record(
    program: &Program,
    given: &[(FunctionId, ExprId)],
    tell: &dyn Fn(Round),
    fuel: &Fuel,
) {
    let (context, board) = (Context::new(program), Board::new(program));
    let mut search = Search::new(&context, &board, Theory::Integers, fuel).await;
    (search.size, search.is_textbook, search.given) = (Size::Single, true, given);
    let mut is_all_safe = true;
    loop {
        let counterexample = search.explore(fuel).await;
        let tracked = search.tracked();
        let (mut round, shown) = search.picture(counterexample.as_ref(), &tracked);
        let Some(counterexample) = counterexample else {
            if search.is_too_large() {
                round.outcome = RoundOutcome::GaveUp {
                    path: Vec::new(),
                    reason: "the graph has grown too large".into(),
                };
            } else if !is_all_safe && search.goals.limits() != Standing::Active {
                return;
            }
            return tell(round);
        };
        let (mut path, steps) =
            search.path(&counterexample, &shown, round.states.len(), fuel).await;
        let diagnosis = search.diagnose(&counterexample, fuel).await;
        let gave_up = |path, reason: &str| RoundOutcome::GaveUp { path, reason: reason.into() };
        round.outcome = match &diagnosis {
            Diagnosis::Stale => continue,
            Diagnosis::Spurious(lesson) => {
                search.annotate(&mut path, &steps, lesson);
                let mut learnt = search.tracked();
                learnt.retain(|predicate| !tracked.contains(predicate));
                RoundOutcome::Spurious {
                    path,
                    learnt: search.name(&learnt),
                    remark: lesson.remark.map(Into::into),
                }
            }
            Diagnosis::Violated => {
                let mut found = board.collect().into_iter();
                let Some(Finding::Violated { check, inputs }) =
                    found.rfind(|it| matches!(it, Finding::Violated { .. }))
                else {
                    return;
                };
                let Some(violation) = invar_interp::replay(program, &inputs, check, fuel).await
                else {
                    return;
                };
                RoundOutcome::Bug { path, message: violation.message, inputs: violation.inputs }
            }
            Diagnosis::NeedsBits => {
                gave_up(path, "ruling this path out takes reasoning about single bits")
            }
            Diagnosis::Hurried => gave_up(path, "this path's formula takes the solver too long"),
            Diagnosis::Stuck(reason) => gave_up(path, reason),
        };
        if !matches!(diagnosis, Diagnosis::Spurious(_)) {
            search.goals.set(counterexample.harm, Standing::Closed);
            is_all_safe = false;
        }
        tell(round);
        if search.goals.checks(Standing::Active, &board).is_empty() {
            return;
        }
        // A state that ignored a listed predicate would only puzzle the reader.
        search
            .graph
            .prune(search.graph.live().filter(|&vertex| search.graph.is_stale(vertex)).collect());
    }
}

impl Search<'_> {
    /// The predicates and facts of every point. Of a formula and its negation, the first.
    fn tracked(&mut self) -> IndexSet<(PointId, TermId)> {
        let mut tracked = IndexSet::default();
        for (id, point) in self.graph.points.iter_enumerated() {
            for &formula in point.facts.iter().chain(&point.precision.cartesian) {
                if !tracked.contains(&(id, self.encoder.terms.not(formula))) {
                    tracked.insert((id, formula));
                }
            }
        }
        tracked
    }

    /// Each predicate once, with its place if it has just one.
    fn name(&self, tracked: &IndexSet<(PointId, TermId)>) -> Vec<Predicate> {
        let mut predicates: Vec<Predicate> = Vec::new();
        for &(point, formula) in tracked {
            let text = self.text(formula);
            match predicates.iter_mut().find(|other| other.text == text) {
                Some(other) => other.location = None,
                None => predicates.push(Predicate {
                    text,
                    location: Some(self.encoder.program.sources.locate(self.place(point).0)),
                }),
            }
        }
        predicates
    }

    fn text(&self, formula: TermId) -> String {
        let terms = &self.encoder.terms;
        if let Some(truth) = terms.as_bool(formula) {
            return truth.to_string();
        }
        self.encoder.to_c(formula).unwrap_or_else(|| {
            let parts = terms
                .conjuncts(formula)
                .into_iter()
                .filter_map(|conjunct| self.encoder.to_c(conjunct));
            parts
                .map(
                    |part| {
                        if part.contains("||") { format!("({part}) && ") } else { part + " && " }
                    },
                )
                .collect::<String>()
                + UNNAMED
        })
    }

    /// Where a point is, and what is written there.
    fn place(&self, point: PointId) -> (Span, String) {
        let (program, point) = (self.encoder.program, &self.graph.points[point]);
        let id = point
            .entry
            .map_or(self.encoder.function(point.location), |entry| program.entries[entry].subject);
        let (function, node) = (&program.functions[id], point.location.node);
        if point.location.is_return() {
            return (function.span, format!("return from {}", function.name));
        }
        if point.entry.is_some() || node == Function::ENTRY && !is_step(function, node) {
            return (function.span, function.name.clone());
        }
        let header = function.loops.iter().find(|it| it.head == node).map(|it| it.header);
        let span = header.unwrap_or(function.nodes[first_step(function, node)].span);
        let is_library = program.sources.files[span.file].is_built_in
            || function.origin != invar_ir::Origin::User;
        if is_library {
            (function.span, function.name.clone())
        } else {
            (span, program.sources.excerpt(span))
        }
    }

    fn state(&mut self, vertex: VertexId, parent: Option<u32>) -> AbstractState {
        let vertex = &self.graph.vertices[vertex];
        let mut conjuncts: Vec<TermId> =
            self.graph.points[vertex.point].facts.iter().copied().collect();
        conjuncts.push(vertex.formula);
        let formula = self.encoder.terms.all(&conjuncts);
        let (span, place) = self.place(vertex.point);
        AbstractState {
            parent,
            location: self.encoder.program.sources.locate(span),
            place,
            formula: self.text(formula),
            covered_by: None,
            is_error: false,
        }
    }

    /// The graph, as a round that is safe, and the position of each vertex in it. The error state
    /// of a counterexample comes last.
    fn picture(
        &mut self,
        counterexample: Option<&Counterexample>,
        tracked: &IndexSet<(PointId, TermId)>,
    ) -> (Round, HashMap<VertexId, u32>) {
        let mut wanted =
            counterexample.map(|it| self.graph.ancestors(&it.passage)).unwrap_or_default();
        let live: Vec<VertexId> = self.graph.live().collect();
        for &vertex in &live {
            if wanted.len() < MOST_STATES {
                wanted.insert(vertex);
            }
        }
        let (mut states, mut shown) = (Vec::new(), HashMap::default());
        for &vertex in live.iter().filter(|vertex| wanted.contains(*vertex)) {
            let parent = self.graph.vertices[vertex]
                .origin
                .as_ref()
                .and_then(|origin| shown.get(&origin.source).copied());
            shown.insert(vertex, states.len() as u32);
            states.push(self.state(vertex, parent));
        }
        let mut hidden_states = (live.len() - states.len()) as u32;
        // The graph has no vertex for a state that is covered, but a reader needs to see the way end.
        for &vertex in live.iter().filter(|vertex| wanted.contains(*vertex)) {
            for (cover, _) in self.graph.vertices[vertex].exits.iter().flat_map(|exit| &exit.covers)
            {
                let is_offspring = self.graph.vertices[*cover]
                    .origin
                    .as_ref()
                    .is_some_and(|origin| origin.source == vertex);
                match shown.get(cover).filter(|_| states.len() < MOST_STATES * 3 / 2) {
                    _ if is_offspring => {}
                    Some(&at) => states.push(AbstractState {
                        parent: Some(shown[&vertex]),
                        covered_by: Some(at),
                        ..states[at as usize].clone()
                    }),
                    None => hidden_states += 1,
                }
            }
        }
        if let Some(counterexample) = counterexample {
            let (source, (span, place)) =
                (counterexample.passage.source, self.failure(counterexample));
            let state = self.state(source, Some(shown[&source]));
            states.push(AbstractState {
                location: self.encoder.program.sources.locate(span),
                place,
                is_error: true,
                ..state
            });
        }
        self.work += 500 * states.len() as u64;
        (
            Round {
                predicates: self.name(tracked),
                states,
                hidden_states,
                outcome: RoundOutcome::Safe,
            },
            shown,
        )
    }

    fn failure(&self, counterexample: &Counterexample) -> (Span, String) {
        let program = self.encoder.program;
        match counterexample.harm {
            Harm::Check(check) => (
                program.checks[check].extent,
                program.sources.excerpt(program.checks[check].extent),
            ),
            Harm::Limit(_) => self.place(self.graph.vertices[counterexample.passage.source].point),
        }
    }

    /// The counterexample on the source, and for each of its steps the step of the unfolding.
    async fn path(
        &mut self,
        counterexample: &Counterexample,
        shown: &HashMap<VertexId, u32>,
        states: usize,
        fuel: &Fuel,
    ) -> (Vec<PathStep>, Vec<usize>) {
        let unfolding = self.unfold(&counterexample.passage, usize::MAX, fuel).await;
        let sources = &self.encoder.program.sources;
        let (mut path, mut steps) = (Vec::new(), Vec::new());
        let mut add = |step, (span, text): (Span, String), is_true, state| {
            path.push(PathStep {
                location: sources.locate(span),
                text,
                is_true,
                is_in_conflict: false,
                state,
                interpolant: None,
            });
            steps.push(step);
        };
        for stop in self.stops(&unfolding).1 {
            let step = &unfolding.steps[stop.step];
            let (Some(vertex), Some(passage)) = (step.vertex, &step.passage) else { continue };
            let [from, to] =
                [passage.source, vertex].map(|vertex| self.graph.vertices[vertex].point);
            let (written, is_true) = self.step_between(from, to);
            add(stop.step, written, is_true, shown.get(&vertex).copied());
        }
        add(0, self.failure(counterexample), Some(false), Some(states as u32 - 1));
        if path.len() > MOST_STEPS {
            let middle = MOST_STEPS / 2..path.len() - MOST_STEPS / 2;
            path.drain(middle.clone());
            steps.drain(middle);
        }
        (path, steps)
    }

    /// What is executed from one point to the next and, if it is a condition, how it comes out.
    fn step_between(&self, from: PointId, to: PointId) -> ((Span, String), Option<bool>) {
        let (program, [start, end]) =
            (self.encoder.program, [from, to].map(|point| &self.graph.points[point]));
        let id = self.encoder.function(start.location);
        let function = &program.functions[id];
        let first = first_step(function, start.location.node);
        let node = &function.nodes[first];
        if start.entry.is_some()
            || function.origin != invar_ir::Origin::User
            || !is_step(function, first)
        {
            return (self.place(from), None);
        }
        let written = (node.span, program.sources.excerpt(node.span));
        if node.role != Role::Condition
            || self.encoder.function(end.location) != id
            || end.location.is_return()
        {
            return (written, None);
        }
        // Lowering turns a negation into swapped targets, so then only the test itself is known.
        let is_negated = program.sources.text(node.span).replace("!=", "").contains('!');
        match turns(function, first, end.location.node)[..] {
            [(test, is_true)] if is_negated => match program.to_c(&program.exprs, test) {
                Some(text) => ((node.span, text), Some(is_true)),
                None => (written, None),
            },
            [(_, is_true), ref rest @ ..]
                if !is_negated && rest.iter().all(|turn| turn.1 == is_true) =>
            {
                (written, Some(is_true))
            }
            _ => (written, None),
        }
    }

    fn annotate(&self, path: &mut [PathStep], steps: &[usize], lesson: &Lesson) {
        for (shown, &step) in path.iter_mut().zip(steps) {
            shown.is_in_conflict = lesson.unfolding.steps[step].is_in_conflict();
            shown.interpolant =
                lesson.interpolants.get(step).map(|&interpolant| self.text(interpolant));
        }
    }
}

/// The tests of a condition that can be the last on the way to `target`, and how they come out.
fn turns(function: &Function, condition: NodeId, target: NodeId) -> Vec<(ExprId, bool)> {
    let (mut ways, mut turns, mut next) = (IndexSet::default(), Vec::new(), 0);
    ways.insert((condition, None));
    while let Some(&(node, turn)) = ways.get_index(next) {
        let is_head = function.loops.iter().any(|it| it.head == node);
        match function.nodes[node].exit {
            _ if next > 0 && node == target => turns.extend(turn),
            _ if next > 0 && (is_head || is_step(function, node)) => {}
            Exit::Branch { condition, then, otherwise } => {
                ways.extend([
                    (then, Some((condition, true))),
                    (otherwise, Some((condition, false))),
                ]);
            }
            Exit::Goto(next) => drop(ways.insert((next, turn))),
            _ => {}
        }
        next += 1;
    }
    turns
}
