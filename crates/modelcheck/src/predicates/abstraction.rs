//! Abstract successors, and the abstract counterexamples that end at a vertex.
//!
//! An exit is followed by asking for a state that it arrives in and that no cover includes yet.
//! Either some vertex includes that state and becomes a cover, or the state gives a new vertex: its
//! explicit values, its valuation of the Boolean atoms, and the Cartesian predicates that hold
//! whenever those do. So a vertex is one cube, and coverage is by the union of a point's vertices.

use invar_base::Fuel;
use invar_encode::Harm;
use invar_smt::Answer;
use invar_smt::terms::{Evaluator, Substitution, TermId, Terms};

use super::blocks::BlockId;
use super::graph::{Coverage, Passage, VertexId};
use super::search::Search;
use super::values::{Arriving, Values, arriving};

/// With more vertices of the same values than this, a point falls back to Cartesian abstraction.
const MOST_CUBES: usize = 96;

/// An abstract path to a harm.
pub struct Counterexample {
    pub harm: Harm,
    /// Which of its last block's hazards it ends in.
    pub hazard: usize,
    pub passage: Passage,
}

impl Search<'_> {
    /// Covers all that the open exits of a vertex lead to.
    pub async fn expand(&mut self, id: VertexId, fuel: &Fuel) {
        let vertex = &self.graph.vertices[id];
        let is_new = vertex.block.is_none();
        let block = self.block(vertex.point, vertex.values.clone(), fuel).await;
        let count = self.blocks.all[block].exits.len();
        if is_new {
            let vertex = &mut self.graph.vertices[id];
            (vertex.block, vertex.exits) = (Some(block), vec![Coverage::default(); count]);
            for call in &self.blocks.all[block].calls {
                self.graph.points[call.back.point].callers.push(id);
            }
            self.graph.suspect(id);
        }
        for exit in 0..count {
            // A vertex that has been pruned meanwhile has no exits.
            let Some(coverage) = self.graph.vertices[id].exits.get_mut(exit) else { break };
            if !std::mem::replace(&mut coverage.is_closed, true) {
                self.follow(id, block, exit, fuel).await;
            }
        }
    }

    async fn follow(&mut self, source: VertexId, block: BlockId, exit: usize, fuel: &Fuel) {
        let (target, guard) = {
            let arrival = &self.blocks.all[block].exits[exit];
            (arrival.link.point, arrival.guard)
        };
        let mut given = self.premises(source, block);
        given.push(guard);
        let mut uncovered = given.clone();
        for &(_, arrives) in &self.graph.vertices[source].exits[exit].covers {
            uncovered.push(self.encoder.terms.not(arrives));
        }
        while !uncovered.contains(&Terms::FALSE) {
            let mut passage =
                Passage { source, exit: Some(exit), guard: vec![guard], summaries: Vec::new() };
            let mut evaluator = Evaluator::default();
            let answer = self
                .provers
                .of(block, self.budget)
                .check(&mut self.encoder, &uncovered, fuel)
                .await;
            if answer == Answer::Unsat {
                return;
            }
            let has_model = answer == Answer::Sat;
            let results = has_model
                .then(|| self.choose_summaries(block, &mut passage, &mut evaluator))
                .flatten();
            let model = has_model.then(|| self.provers.of(block, self.budget).solver.model());
            let (terms, place) = (&mut self.encoder.terms, &self.graph.points[target]);
            let link = &mut self.blocks.all[block].exits[exit].link;
            let Arriving { values, conditions } = if self.is_textbook {
                Arriving { values: Values::default(), conditions: Vec::new() }
            } else {
                let (state, policy) =
                    ((&*place.symbols, &*link.values), (&place.tracking, &self.interests));
                arriving(terms, state, policy, results, model.map(|model| (model, &mut evaluator)))
            };
            self.work += 4 * link.values.len() as u64;

            let mut holds = |terms: &mut Terms, formula: TermId| {
                let instance = link.instantiate(terms, formula);
                model.is_some_and(|model| evaluator.holds(terms, model, instance))
            };
            let group = place.groups.get(&values).map_or(&[][..], Vec::as_slice);
            self.work += 4 * group.len() as u64;
            let includes = |&vertex: &VertexId| {
                self.graph.vertices[vertex].literals.iter().all(|&literal| holds(terms, literal))
            };
            let cover = match group.iter().copied().find({
                let mut includes = includes;
                move |vertex| includes(vertex)
            }) {
                Some(cover) => cover,
                None => {
                    let is_crowded =
                        group.len() >= MOST_CUBES && !place.precision.boolean.is_empty();
                    let mut cube = Vec::new();
                    for &atom in place.precision.boolean.iter().filter(|_| has_model) {
                        let truth = holds(terms, atom);
                        cube.push(terms.literal(atom, truth));
                    }
                    let mut candidates: Vec<TermId> =
                        place.precision.cartesian.iter().copied().collect();
                    candidates.retain(|&formula| {
                        !cube.contains(&formula) && (!has_model || holds(terms, formula))
                    });
                    if is_crowded {
                        let place = &mut self.graph.points[target];
                        (place.precision.is_crowded, place.precision.boolean) =
                            (true, Default::default());
                        let vertices = place.vertices();
                        self.graph.prune(vertices);
                    }
                    if is_crowded || !self.admit(target, &values, guard == Terms::TRUE) {
                        if let Some(coverage) = self.graph.vertices[source].exits.get_mut(exit) {
                            coverage.is_closed = false;
                            self.graph.enqueue(source);
                        }
                        return;
                    }
                    passage.guard.extend(&conditions);
                    let (literals, is_rough) =
                        self.close(block, &passage, given.clone(), cube, candidates, fuel).await;
                    let terms = &mut self.encoder.terms;
                    let vertex =
                        self.graph.add_vertex(terms, target, values, literals, Some(passage));
                    self.graph.vertices[vertex].is_rough = is_rough
                        || !has_model && answer == Answer::Unknown(invar_smt::Reason::Budget);
                    vertex
                }
            };
            let (terms, link, mut arrives) =
                (&mut self.encoder.terms, &mut self.blocks.all[block].exits[exit].link, conditions);
            arrives.extend(
                self.graph.vertices[cover]
                    .literals
                    .iter()
                    .map(|&literal| link.instantiate(terms, literal)),
            );
            let arrives = terms.all(&arrives);
            self.graph.cover((source, exit), cover, arrives);
            // With no model to narrow it, the new vertex includes all that the exit leads to.
            uncovered.push(if has_model { terms.not(arrives) } else { Terms::FALSE });
            self.work += evaluator.take_work();
            self.pay(fuel).await;
        }
    }

    /// Adds to a cube the candidates that hold wherever the passage arrives in it. Also tells
    /// whether more fuel might have shown more of them to.
    async fn close(
        &mut self,
        block: BlockId,
        passage: &Passage,
        mut given: Vec<TermId>,
        mut cube: Vec<TermId>,
        candidates: Vec<TermId>,
        fuel: &Fuel,
    ) -> (Vec<TermId>, bool) {
        let (terms, encoded) = (&mut self.encoder.terms, &mut self.blocks.all[block]);
        given.extend(&passage.guard[1..]);
        for &(call, summary) in &passage.summaries {
            given.push(
                encoded.calls[call].back.instantiate(terms, self.graph.vertices[summary].formula),
            );
        }
        let link = &mut encoded.exits[passage.exit.expect("it leads to a point")].link;
        given.extend(cube.iter().map(|&literal| link.instantiate(terms, literal)));
        let mut denials = Vec::with_capacity(candidates.len());
        for &candidate in &candidates {
            let instance = link.instantiate(terms, candidate);
            denials.push(if given.contains(&instance) {
                Terms::FALSE
            } else {
                terms.not(instance)
            });
        }
        let prover = self.provers.of(block, self.budget);
        prover.was_hurried = false;
        let may_fail = prover.possible_given(&mut self.encoder, &given, &denials, fuel).await;
        cube.extend(
            candidates
                .iter()
                .zip(may_fail)
                .filter(|(_, may_fail)| !may_fail)
                .map(|(candidate, _)| candidate),
        );
        (cube, prover.was_hurried)
    }

    /// What the block of a vertex may assume: the vertex, and the summaries of its calls.
    pub fn premises(&mut self, vertex: VertexId, block: BlockId) -> Vec<TermId> {
        let mut premises = self.facts(block);
        let (terms, block, graph) =
            (&mut self.encoder.terms, &mut self.blocks.all[block], &self.graph);
        for call in &mut block.calls {
            let mut cases = Vec::new();
            for summary in graph.points[call.back.point].vertices() {
                cases.push(call.back.instantiate(terms, graph.vertices[summary].formula));
            }
            let summary = terms.any(&cases);
            premises.push(terms.implies(call.returns, summary));
        }
        premises.extend(
            graph.vertices[vertex]
                .literals
                .iter()
                .map(|&literal| block.start.instantiate(terms, literal)),
        );
        premises.retain(|&premise| premise != Terms::TRUE);
        premises
    }

    /// What the established invariants say about a block's start and about its calls.
    pub fn facts(&mut self, block: BlockId) -> Vec<TermId> {
        let (terms, block, points) =
            (&mut self.encoder.terms, &mut self.blocks.all[block], &self.graph.points);
        let mut facts: Vec<TermId> = points[block.start.point]
            .facts
            .iter()
            .map(|&fact| block.start.instantiate(terms, fact))
            .collect();
        facts.extend(&block.ties);
        for call in &mut block.calls {
            for &fact in &points[call.back.point].facts {
                let fact = call.back.instantiate(terms, fact);
                facts.push(terms.implies(call.returns, fact));
            }
        }
        facts
    }

    /// Commits a passage to the calls that the solver's model makes on it, and to a summary for
    /// each. Gives the results that those summaries know.
    fn choose_summaries(
        &mut self,
        block: BlockId,
        passage: &mut Passage,
        evaluator: &mut Evaluator,
    ) -> Option<Substitution> {
        let (terms, model) =
            (&mut self.encoder.terms, self.provers.of(block, self.budget).solver.model());
        let (block, graph, mut results) = (&mut self.blocks.all[block], &self.graph, None);
        for (index, call) in
            block.calls.iter_mut().enumerate().take(passage.exit.unwrap_or(usize::MAX))
        {
            let completes = terms.and(block.exits[index].guard, call.returns);
            let place = &graph.points[call.back.point];
            let is_complete = evaluator.holds(terms, model, completes);
            passage.guard.push(terms.literal(completes, is_complete));
            let is_taken = |&summary: &VertexId| {
                let instance = call.back.instantiate(terms, graph.vertices[summary].formula);
                evaluator.holds(terms, model, instance)
            };
            let summaries = if is_complete { place.vertices() } else { Vec::new() };
            let Some(summary) = summaries.into_iter().find(is_taken) else { continue };
            passage.summaries.push((index, summary));
            for &(symbol, value) in graph.vertices[summary]
                .values
                .iter()
                .filter(|(_, value)| terms.is_constant(*value))
                .collect::<Vec<_>>()
            {
                let result = call.back.instantiate(terms, symbol);
                if terms.as_variable(result).is_some() {
                    results.get_or_insert_with(Substitution::default).insert(result, value);
                }
            }
        }
        results
    }

    /// A way from a vertex to a harm that the search is after.
    pub async fn inspect(&mut self, source: VertexId, fuel: &Fuel) -> Option<Counterexample> {
        let vertex = &self.graph.vertices[source];
        let block = vertex.block?;
        let hazards = self.blocks.all[block].hazards.clone();
        let matters = |&at: &usize| {
            self.goals.is_active(hazards[at].0, self.board) && !vertex.excused.contains(&at)
        };
        let mut groups = vec![(0..hazards.len()).filter(matters).collect::<Vec<usize>>()];
        let mut assumptions = self.premises(source, block);
        while let Some(group) = groups.pop() {
            let conditions: Vec<TermId> = group.iter().map(|&at| hazards[at].1).collect();
            assumptions.push(self.encoder.terms.any(&conditions));
            let prover = self.provers.of(block, self.budget);
            let answer = prover.check(&mut self.encoder, &assumptions, fuel).await;
            assumptions.pop();
            let mut evaluator = Evaluator::default();
            let holds = |&at: &usize| {
                evaluator.holds(&self.encoder.terms, prover.solver.model(), hazards[at].1)
            };
            match answer {
                Answer::Unsat => {}
                Answer::Sat => {
                    let hazard = group.into_iter().find(holds)?;
                    let (harm, condition) = hazards[hazard];
                    let mut passage = Passage {
                        source,
                        exit: None,
                        guard: vec![condition],
                        summaries: Vec::new(),
                    };
                    self.choose_summaries(block, &mut passage, &mut evaluator);
                    self.work += evaluator.take_work();
                    return Some(Counterexample { harm, hazard, passage });
                }
                Answer::Unknown(_) if group.len() > 1 => {
                    groups.extend(group.chunks(group.len().div_ceil(4)).rev().map(Vec::from))
                }
                // The path before it may still show that it cannot happen.
                Answer::Unknown(_) => {
                    let (harm, condition) = hazards[group[0]];
                    let passage = Passage {
                        source,
                        exit: None,
                        guard: vec![condition],
                        summaries: Vec::new(),
                    };
                    return Some(Counterexample { harm, hazard: group[0], passage });
                }
            }
        }
        None
    }
}
