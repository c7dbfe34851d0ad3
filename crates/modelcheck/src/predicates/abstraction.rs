//! Abstract successors, and the abstract counterexamples that end at a vertex.
//!
//! An exit is followed by asking for a state that it arrives in and that no cover includes yet.
//! Either some vertex includes that state and becomes a cover, or the state gives a new vertex: its
//! explicit values, its valuation of the Boolean atoms, and the Cartesian predicates that hold
//! whenever those do. So a vertex is one cube, and coverage is by the union of a point's vertices.

use invar_base::Fuel;
use invar_encode::Harm;
use invar_smt::terms::{Evaluator, Substitution, TermId, Terms};
use invar_smt::{Answer, Reason};

use super::blocks::{Arrival, BlockId};
use super::graph::{Coverage, Passage, VertexId};
use super::search::Search;
use super::values::{Arriving, Values, arriving, weight};

/// With more vertices of the same values than this, a point falls back to Cartesian abstraction.
const MOST_CUBES: usize = 96;

/// The fuel for encoding a block, beyond which its exits are taken on trust.
const COSTLY: u64 = 100_000;

/// An abstract path to a harm.
pub struct Counterexample {
    pub harm: Harm,
    /// Which of its last block's hazards it ends in.
    pub hazard: usize,
    pub passage: Passage,
}

/// One exit of a vertex.
#[derive(Clone, Copy)]
struct Way {
    source: VertexId,
    block: BlockId,
    exit: usize,
}

enum Found {
    Cover(VertexId),
    /// No vertex includes the state. These Cartesian predicates hold in it.
    New {
        cube: Vec<TermId>,
        candidates: Vec<TermId>,
    },
}

impl Search<'_> {
    /// Covers all that the open exits of a vertex lead to.
    pub async fn expand(&mut self, id: VertexId, fuel: &Fuel) {
        let vertex = &self.graph.vertices[id];
        let is_new = vertex.block.is_none();
        let block = self.block(vertex.point, vertex.values.clone(), fuel).await;
        if self.adjust_size(block) {
            return;
        }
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
                self.follow(Way { source: id, block, exit }, fuel).await;
            }
        }
    }

    /// Covers all that one exit leads to.
    async fn follow(&mut self, way: Way, fuel: &Fuel) {
        let Way { source, block, exit } = way;
        let guard = self.blocks.all[block].exits[exit].guard;
        let mut given = self.premises(source, block);
        given.push(guard);
        let mut uncovered = given.clone();
        for &(_, arrives) in &self.graph.vertices[source].exits[exit].covers {
            uncovered.push(self.encoder.terms.not(arrives));
        }
        let is_plain = self.is_plain(way);
        while !uncovered.contains(&Terms::FALSE) {
            let mut answer = None;
            if !is_plain {
                let prover = self.provers.of(block, &self.blocks, self.budget);
                answer = Some(prover.check(&mut self.encoder, &uncovered, fuel).await);
            }
            if answer == Some(Answer::Unsat) {
                return;
            }
            let has_model = answer == Some(Answer::Sat);
            let (mut passage, Arriving { values, conditions }, found) =
                self.classify(way, has_model);
            let target = self.blocks.all[block].exits[exit].link.point;
            let cover = match found {
                Found::Cover(cover) => cover,
                Found::New { cube, candidates } if self.has_room(way, &values) => {
                    passage.guard.extend(&conditions);
                    let (literals, was_hurried) =
                        self.close(way, &passage, given.clone(), cube, candidates, fuel).await;
                    let terms = &mut self.encoder.terms;
                    let vertex =
                        self.graph.add_vertex(terms, target, values, literals, Some(passage));
                    self.graph.vertices[vertex].is_rough =
                        was_hurried || answer == Some(Answer::Unknown(Reason::Budget));
                    vertex
                }
                Found::New { .. } => return self.graph.reopen(source, exit),
            };
            let (terms, link) =
                (&mut self.encoder.terms, &mut self.blocks.all[block].exits[exit].link);
            let mut arrives = conditions;
            for &literal in &self.graph.vertices[cover].literals {
                arrives.push(link.instantiate(terms, literal));
            }
            let arrives = terms.all(&arrives);
            self.graph.cover((source, exit), cover, arrives);
            // With no model to narrow it, the cover includes all that the exit leads to.
            uncovered.push(if has_model { terms.not(arrives) } else { Terms::FALSE });
            self.pay(fuel).await;
        }
    }

    /// Whether an exit needs no solver: nothing is to be found out about where it leads, and
    /// whether it can be taken is plain, of no consequence, or so costly that it had better wait
    /// for a counterexample.
    fn is_plain(&self, Way { block, exit, .. }: Way) -> bool {
        let block = &self.blocks.all[block];
        let (arrival, terms) = (&block.exits[exit], &self.encoder.terms);
        let place = &self.graph.points[arrival.link.point];
        let is_split = |(&symbol, &value): (&TermId, &TermId)| {
            !terms.is_constant(value)
                && self.interests.splits(symbol)
                && !place.tracking.dropped.contains(&symbol)
        };
        let may_be_taken =
            arrival.guard == Terms::TRUE || block.cost > COSTLY && !place.precision.is_doubted;
        may_be_taken
            && block.calls.is_empty()
            && place.precision.cartesian.is_empty()
            && !place.symbols.iter().zip(&arrival.link.values).any(is_split)
    }

    /// Where the solver's model goes by an exit or, without one, where all its states go.
    fn classify(
        &mut self,
        Way { source, block, exit }: Way,
        has_model: bool,
    ) -> (Passage, Arriving, Found) {
        let guard = vec![self.blocks.all[block].exits[exit].guard];
        let mut passage = Passage { source, exit: Some(exit), guard, summaries: Vec::new() };
        let mut evaluator = Evaluator::default();
        let results =
            has_model.then(|| self.choose_summaries(block, &mut passage, &mut evaluator)).flatten();
        let model =
            has_model.then(|| self.provers.of(block, &self.blocks, self.budget).solver.model());
        let (terms, link) = (&mut self.encoder.terms, &mut self.blocks.all[block].exits[exit].link);
        let place = &self.graph.points[link.point];
        let state = (if self.is_textbook { &[] } else { &*place.symbols }, &*link.values);
        let policy = (&place.tracking, &self.interests);
        let arriving =
            arriving(terms, state, policy, results, model.map(|model| (model, &mut evaluator)));

        let group = place.groups.get(&arriving.values).map_or(&[][..], Vec::as_slice);
        self.work += 4 * (link.values.len() + group.len()) as u64;
        let mut holds = |terms: &mut Terms, formula: TermId| {
            let instance = link.instantiate(terms, formula);
            instance == Terms::TRUE
                || model.is_some_and(|model| evaluator.holds(terms, model, instance))
        };
        let includes = |&vertex: &VertexId| {
            self.graph.vertices[vertex].literals.iter().all(|&literal| holds(terms, literal))
        };
        let found = group.iter().copied().find(includes).map(Found::Cover).unwrap_or_else(|| {
            let mut cube = Vec::new();
            for &atom in place.precision.boolean.iter().filter(|_| has_model) {
                let truth = holds(terms, atom);
                cube.push(terms.literal(atom, truth));
            }
            let mut candidates: Vec<TermId> = place.precision.cartesian.iter().copied().collect();
            candidates.retain(|&it| !cube.contains(&it) && (!has_model || holds(terms, it)));
            Found::New { cube, candidates }
        });
        self.work += evaluator.take_work();
        (passage, arriving, found)
    }

    /// Whether an exit's target has room for a new vertex. If not, its precision is coarsened and
    /// its vertices are pruned.
    fn has_room(&mut self, Way { block, exit, .. }: Way, values: &Values) -> bool {
        let block = &self.blocks.all[block];
        let Arrival { ref link, guard } = block.exits[exit];
        let (point, place) = (link.point, &mut self.graph.points[link.point]);
        let cubes = place.groups.get(values).map_or(0, Vec::len);
        if cubes < MOST_CUBES || place.precision.boolean.is_empty() {
            return self.admit(point, values, weight(block.cost, guard == Terms::TRUE));
        }
        place.precision.is_crowded = true;
        place.precision.boolean.clear();
        let vertices = place.vertices();
        self.graph.prune(vertices);
        false
    }

    /// Adds to a cube the candidates that hold wherever the passage arrives in it. Also tells
    /// whether more fuel might have shown more of them to.
    async fn close(
        &mut self,
        Way { block, exit, .. }: Way,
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
        let link = &mut encoded.exits[exit].link;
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
        let prover = self.provers.of(block, &self.blocks, self.budget);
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
        let (terms, model) = (
            &mut self.encoder.terms,
            self.provers.of(block, &self.blocks, self.budget).solver.model(),
        );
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
            let prover = self.provers.of(block, &self.blocks, self.budget);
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
