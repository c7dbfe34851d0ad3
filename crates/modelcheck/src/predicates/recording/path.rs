//! A counterexample as the statements and conditions that it runs, and which of them conflict.

use std::collections::VecDeque;

use invar_base::{Fuel, HashSet};
use invar_encode::{Location, Subject};
use invar_ir::{
    Callee, Exit, ExprId, ExprKind, Node, Origin, Program, Role, Span, Statement, VarId,
};
use invar_report::PathStep;
use invar_smt::Answer;
use invar_smt::terms::{Evaluator, TermId, Terms};

use super::Recorder;
use super::picture::Shown;
use crate::predicates::abstraction::Counterexample;
use crate::predicates::blocks::is_step;
use crate::predicates::graph::Passage;
use crate::predicates::refinement::Lesson;

/// The middle of a longer path is left out.
const MOST_STEPS: usize = 200;

#[derive(Default)]
pub struct Path<'a> {
    pub steps: Vec<PathStep>,
    sources: Vec<Source<'a>>,
}

/// What one step of a path does.
#[derive(Default)]
struct Source<'a> {
    /// The step of the unfolding that it is part of, and whether it ends that.
    block: usize,
    is_last: bool,
    /// The nodes that it runs.
    nodes: Vec<(Location, &'a Node)>,
    /// What they add to the block's guard.
    conditions: Vec<TermId>,
}

impl<'a> Recorder<'a> {
    /// `states` is how many the round has, the last of which is the error.
    pub(super) async fn path(
        &mut self,
        counterexample: &Counterexample,
        shown: &Shown,
        states: usize,
        fuel: &Fuel,
    ) -> Path<'a> {
        let unfolding = self.search.unfold(&counterexample.passage, usize::MAX, fuel).await;
        let (mut blocks, mut path) = (Vec::new(), Path::default());
        for step in &unfolding.steps {
            blocks.push(match &step.passage {
                Some(passage) => self.run(passage, fuel).await,
                None => VecDeque::new(),
            });
        }
        let order = self.search.itinerary(&unfolding).1.into_iter().map(|stop| stop.step);
        for at in order.chain([0]) {
            let (step, graph, mut block, mut site) =
                (&unfolding.steps[at], &self.search.graph, at, None);
            // Where a summary starts, the block that calls it has run as far as the call.
            while step.passage.is_none() && site.is_none() && block > 0 {
                let (premise, user) = (block, &unfolding.steps[unfolding.steps[block].user]);
                let call = user.passage.as_ref().and_then(|passage| {
                    let (call, _) = passage
                        .summaries
                        .get(user.premises.iter().position(|&it| it == premise)?)?;
                    Some(
                        &self.search.blocks.all[graph.vertices[passage.source].block?].calls[*call],
                    )
                });
                (block, site) = (unfolding.steps[block].user, call.map(|call| call.site));
            }
            let is_call = |source: &(PathStep, Source)| {
                source.1.nodes.iter().any(|(at, _)| {
                    site.is_some_and(|site| at.is_in_call_of(site) && at.node == site.node)
                })
            };
            let count = match site {
                Some(_) => blocks[block].iter().position(is_call).map_or(0, |call| call + 1),
                None if step.passage.is_none() => continue,
                None => blocks[block].len(),
            };
            for (step, source) in blocks[block].drain(..count) {
                path.steps.push(step);
                path.sources.push(Source { block, ..source });
            }
            let state = step.vertex.and_then(|vertex| shown.get(&vertex).copied());
            if let Some(vertex) = step.vertex.filter(|_| site.is_none()) {
                if count == 0 {
                    path.steps.push(self.step(self.place(graph.vertices[vertex].point), None));
                    path.sources.push(Source { block, ..Source::default() });
                }
                let last = path.steps.len() - 1;
                (path.steps[last].state, path.sources[last].is_last) = (state, true);
            }
        }

        let failure = PathStep {
            state: Some(states as u32 - 1),
            ..self.step(self.failure(counterexample), Some(false))
        };
        let is_same = path.steps.last().is_some_and(|last| {
            last.state.is_none() && last.location.line == failure.location.line
        });
        let source = is_same.then(|| path.steps.pop().and(path.sources.pop())).flatten();
        path.steps.push(failure);
        path.sources.push(Source { is_last: true, ..source.unwrap_or_default() });
        if path.steps.len() > MOST_STEPS {
            let middle = MOST_STEPS / 2..path.steps.len() - MOST_STEPS / 2;
            path.steps.drain(middle.clone());
            path.sources.drain(middle);
        }
        path
    }

    fn step(&self, (span, text): (Span, String), is_true: Option<bool>) -> PathStep {
        let location = self.search.encoder.program.sources.locate(span);
        PathStep { location, text, is_true, is_in_conflict: false, state: None, interpolant: None }
    }

    /// The user's steps on one way through a block.
    async fn run(&mut self, passage: &Passage, fuel: &Fuel) -> VecDeque<(PathStep, Source<'a>)> {
        let (search, mut run) = (&mut self.search, VecDeque::<(PathStep, Source)>::new());
        let Some(id) = search.graph.vertices[passage.source].block else { return run };
        let (block, mut guard) = (&search.blocks.all[id], passage.guard.clone());
        let call = passage.exit.and_then(|exit| block.calls.get(exit));
        guard.extend(call.map(|call| search.encoder.terms.not(call.returns)));
        let prover = search.provers.of(id, &search.blocks, search.budget);
        if prover.check(&mut search.encoder, &guard, fuel).await != Answer::Sat {
            return run;
        }
        let (mut visited, mut evaluator) = (block.visited.clone(), Evaluator::default());
        visited.retain(|&(_, condition)| {
            evaluator.holds(&search.encoder.terms, prover.solver.model(), condition)
        });
        let end =
            passage.exit.map(|exit| search.graph.points[block.exits[exit].link.point].location);

        let encoder = &self.search.encoder;
        let program = encoder.program;
        for (at, &(location, before)) in visited.iter().enumerate() {
            let function = &program.functions[encoder.function(location)];
            let Some(node) = function.nodes.get(location.node).filter(|_| location.is_start())
            else {
                continue;
            };
            if function.origin == Origin::User && is_step(function, location.node) {
                run.push_back((
                    self.step((node.span, program.sources.excerpt(node.span)), None),
                    Source::default(),
                ));
            }
            let Some((step, source)) = run.back_mut() else { continue };
            let (next, after) =
                visited.get(at + 1).map_or((end, guard[0]), |&(next, after)| (Some(next), after));
            let before = encoder.terms.conjuncts(before);
            source.conditions.extend(
                encoder.terms.conjuncts(after).into_iter().filter(|it| !before.contains(it)),
            );
            source.nodes.push((location, node));
            let (start, first) = source.nodes[0];
            if let (Exit::Branch { condition, then, .. }, Some(next)) = (&node.exit, next)
                && first.role == Role::Condition
                && start.is_in_call_of(location)
                && next.is_in_call_of(location)
            {
                step.is_true = Some(next.node == *then);
                // Lowering turns a negation into swapped targets, so then only the test is known.
                if program.sources.text(first.span).replace("!=", "").contains('!') {
                    match program.to_c(&program.exprs, *condition) {
                        Some(text) => step.text = text,
                        None => step.is_true = None,
                    }
                }
            }
        }
        run
    }

    /// Adds the interpolants, and marks the conditions in the slice and the statements that they,
    /// or the interpolants, depend on.
    pub(super) async fn annotate(&mut self, path: &mut Path<'a>, lesson: &Lesson, fuel: &Fuel) {
        let (program, mut needs) = (self.search.encoder.program, Needs::default());
        for (step, source) in path.steps.iter_mut().zip(&path.sources).rev() {
            let encoder = &self.search.encoder;
            let conflict = lesson.unfolding.steps[source.block].conflict();
            step.is_in_conflict =
                source.conditions.iter().any(|condition| conflict.contains(condition));
            if let Some(&interpolant) =
                lesson.interpolants.get(source.block).filter(|_| source.is_last)
            {
                needs = Needs::default();
                for part in encoder
                    .terms
                    .variables(&[interpolant])
                    .into_iter()
                    .filter_map(|it| encoder.part_of(it))
                {
                    match part.subject {
                        Subject::Variable(variable) => _ = needs.variables.insert(variable),
                        Subject::Result(_) => needs.has_result = true,
                        _ => needs.has_memory = true,
                    }
                }
                step.is_in_conflict |=
                    source.block == 0 && interpolant == Terms::FALSE && !conflict.is_empty();
                step.interpolant =
                    Some(self.conjunction(encoder.terms.conjuncts(interpolant), fuel));
            }
            let is_tested = step.is_in_conflict;
            for (_, node) in source.nodes.iter().rev() {
                step.is_in_conflict |= needs.go_back(program, node, is_tested);
            }
        }
    }
}

/// What the rest of a path depends on.
#[derive(Default)]
struct Needs {
    variables: HashSet<VarId>,
    has_memory: bool,
    has_result: bool,
}

impl Needs {
    /// Moves to the start of a node, and tells whether it gives anything that is needed.
    fn go_back(&mut self, program: &Program, node: &Node, is_tested: bool) -> bool {
        let mut is_needed =
            matches!(node.exit, Exit::Return(Some(_))) && std::mem::take(&mut self.has_result);
        if let Some(operand) = node.exit.operand().filter(|_| is_tested || is_needed) {
            self.read(program, operand);
        }
        for statement in node.statements.iter().rev() {
            let gives = match statement {
                Statement::Call { callee: Callee::Direct(callee), .. } => program.functions
                    [*callee]
                    .parameters
                    .iter()
                    .any(|it| self.variables.contains(it)),
                Statement::Store { .. } | Statement::Copy { .. } | Statement::Fill { .. } => {
                    self.has_memory
                }
                _ => false,
            } | statement.target().is_some_and(|target| self.variables.remove(&target));
            if gives || is_tested {
                statement.operands().into_iter().for_each(|operand| self.read(program, operand));
            }
            is_needed |= gives;
        }
        is_needed
    }

    fn read(&mut self, program: &Program, expr: ExprId) {
        for expr in program.exprs.walk(expr) {
            match program.exprs[expr].kind {
                ExprKind::Var(variable) => _ = self.variables.insert(variable),
                ExprKind::Load(..) => self.has_memory = true,
                _ => {}
            }
        }
    }
}
