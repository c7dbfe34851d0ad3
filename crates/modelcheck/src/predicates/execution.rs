//! Turns a feasible counterexample into inputs, by running its blocks from the start of its entry
//! with no abstraction and with recursive calls inlined.
//!
//! Over the integers a bitwise operator is only approximated. A path with one that does not replay
//! is run again over bit-vectors.

use invar_base::{Fuel, IndexMap};
use invar_encode::{Encoder, Harm, Path, Recursion, State, Theory};
use invar_ir::{Board, EntryId, Route};
use invar_smt::terms::{Evaluator, TermId};
use invar_smt::{Answer, Reason};

use super::abstraction::Counterexample;
use super::blocks::Stops;
use super::refinement::Diagnosis;
use super::search::Search;
use super::unfolding::Unfolding;
use super::values::Values;
use crate::induction::Prover;
use crate::tally::{TOO_HARD, why_unconfirmed};
use crate::witness;

/// Where a block of an execution ends, and the explicit values there.
pub struct Stop {
    /// Of the unfolding.
    pub step: usize,
    /// Absent at the return of a recursive call, where an inlined block goes on.
    route: Option<Route>,
    values: Values,
    /// The parts that may have any value from there on.
    forgotten: Vec<TermId>,
}

enum Run {
    Violated,
    Infeasible,
    Unconfirmed { needs_bits: bool },
    Unknown(Reason),
}

impl Search<'_> {
    /// The entry, and the steps in the order of execution.
    pub fn itinerary(&self, unfolding: &Unfolding) -> (Option<EntryId>, Vec<Stop>) {
        enum Action {
            Visit(usize),
            Enter(Route),
            Leave(usize),
            Arrive(usize),
        }
        let (mut entry, mut stops, mut calls) = (None, Vec::new(), Route::new());
        let mut pending = vec![Action::Visit(0)];
        while let Some(action) = pending.pop() {
            match action {
                Action::Visit(at) => {
                    pending.push(Action::Arrive(at));
                    let step = &unfolding.steps[at];
                    let Some(passage) = &step.passage else { continue };
                    let Some(block) = self.graph.vertices[passage.source].block else { continue };
                    let site = |call: usize| {
                        self.blocks.all[block]
                            .calls
                            .get(call)
                            .map(|call| self.encoder.route(call.site))
                    };
                    pending.extend(passage.exit.and_then(site).map(Action::Enter));
                    for (&(call, _), &premise) in passage.summaries.iter().zip(&step.premises).rev()
                    {
                        let site = site(call).unwrap_or_default();
                        pending.extend([
                            Action::Leave(site.len()),
                            Action::Visit(premise),
                            Action::Enter(site),
                        ]);
                    }
                    pending.extend(step.premises.last().copied().map(Action::Visit));
                }
                Action::Enter(site) => calls.extend(site),
                Action::Leave(length) => calls.truncate(calls.len() - length),
                Action::Arrive(step) => {
                    let Some(vertex) =
                        unfolding.steps[step].vertex.map(|vertex| &self.graph.vertices[vertex])
                    else {
                        continue;
                    };
                    let point = &self.graph.points[vertex.point];
                    entry = entry.or(point.entry);
                    let is_passed = point.entry.is_some() || point.location.is_return();
                    let route = (!is_passed)
                        .then(|| [calls.clone(), self.encoder.route(point.location)].concat());
                    let values =
                        if calls.is_empty() { vertex.values.clone() } else { Values::default() };
                    stops.push(Stop { step, route, values, forgotten: Vec::new() });
                }
            }
        }
        (entry, stops)
    }

    /// Looks for a violation behind more rounds or calls than a path has. It solves the path with
    /// its counters and the results of its recursive calls let loose, and has the interpreter run
    /// the inputs in full.
    pub async fn leap(&mut self, counterexample: &Counterexample, fuel: &Fuel) -> bool {
        let (mut stops, mut vertex) =
            (Vec::new(), &self.graph.vertices[counterexample.passage.source]);
        while let Some(origin) = &vertex.origin {
            let point = &self.graph.points[vertex.point];
            if self.encoder.outline.is_recursive(self.encoder.root(point.location)) {
                return false;
            }
            let mut forgotten = point.symbols.to_vec();
            forgotten.retain(|symbol| point.tracking.dropped.contains(symbol));
            let (route, values) = (Some(self.encoder.route(point.location)), vertex.values.clone());
            stops.push(Stop { step: 0, route, values, forgotten });
            vertex = &self.graph.vertices[origin.source];
        }
        stops.reverse();
        let Some(entry) = self.graph.points[vertex.point].entry else { return false };
        let (harm, recursion, budget) =
            (counterexample.harm, Recursion::Summarised, self.budget / 8);
        let job = Job { entry, harm, recursion, ends: &self.stops, budget, board: self.board };
        matches!(job.run(&mut self.encoder, &stops, fuel).await, Run::Violated)
    }

    /// What follows from a counterexample that was not refuted. `answer` is its formula's.
    pub async fn confirm(
        &mut self,
        counterexample: &Counterexample,
        unfolding: &Unfolding,
        answer: Answer,
        fuel: &Fuel,
    ) -> Diagnosis {
        let harm = counterexample.harm;
        let (Some(entry), mut stops) = self.itinerary(unfolding) else {
            return Diagnosis::Stuck(TOO_HARD);
        };
        if !unfolding.is_whole {
            let is_violated = self.leap(counterexample, fuel).await;
            return if is_violated { Diagnosis::Violated } else { Diagnosis::Stuck(TOO_HARD) };
        }
        let recursion = Recursion::Inlined;
        let job = Job {
            entry,
            harm,
            recursion,
            ends: &self.stops,
            budget: self.budget,
            board: self.board,
        };
        let mut run = job.run(&mut self.encoder, &stops, fuel).await;
        let has_values = stops.iter().any(|stop| !stop.values.is_empty());
        stops.iter_mut().for_each(|stop| stop.values = Values::default());
        // A state that is rebuilt around its values forgets which memory is an input.
        if has_values && matches!(run, Run::Unconfirmed { .. }) {
            run = job.run(&mut self.encoder, &stops, fuel).await;
        }
        let is_coarse =
            matches!(run, Run::Unconfirmed { needs_bits: true } | Run::Unknown(Reason::Incomplete));
        if is_coarse && self.encoder.theory() == Theory::Integers {
            let fresh = || {
                Box::new(Encoder::new(
                    self.encoder.program,
                    self.encoder.outline.clone(),
                    Theory::Bits,
                ))
            };
            let bits = self.bit_encoder.get_or_insert_with(fresh);
            if bits.theory() == Theory::Bits {
                run = job.run(bits, &stops, fuel).await;
                if matches!(run, Run::Infeasible) && matches!(harm, Harm::Check(_)) {
                    return Diagnosis::NeedsBits;
                }
            }
        }
        match (run, harm) {
            (Run::Violated, _) => Diagnosis::Violated,
            (Run::Unknown(Reason::Budget), _) => Diagnosis::Hurried,
            _ if answer == Answer::Unknown(Reason::Budget) => Diagnosis::Hurried,
            (_, Harm::Limit(limit)) => Diagnosis::Stuck(limit.reason()),
            (Run::Unconfirmed { needs_bits }, Harm::Check(check)) => Diagnosis::Stuck(
                why_unconfirmed(self.encoder.program.checks[check].kind, needs_bits),
            ),
            (Run::Infeasible | Run::Unknown(_), _) => Diagnosis::Stuck(TOO_HARD),
        }
    }
}

struct Job<'a> {
    entry: EntryId,
    harm: Harm,
    recursion: Recursion,
    ends: &'a Stops,
    budget: u64,
    board: &'a Board,
}

impl Job<'_> {
    async fn run(&self, encoder: &mut Encoder<'_>, stops: &[Stop], fuel: &Fuel) -> Run {
        let mut state = encoder.initial(self.entry);
        let ends = |function, node| self.ends.contains(&(function, node));
        let mut stops = stops.iter().filter(|stop| stop.route.is_some());
        let mut paths = Vec::new();
        let hazards = loop {
            let outcome = encoder.block(state, self.recursion, &ends, fuel).await;
            let Some(stop) = stops.next() else { break outcome.hazards };
            let mut arrivals = outcome.arrivals.into_iter();
            let Some(arrival) = arrivals.find(|it| Some(encoder.route(it.location)) == stop.route)
            else {
                return Run::Infeasible;
            };
            state = arrival;
            if let Some((left, pinned)) = pin(encoder, &state, stop) {
                paths.push(left);
                state = pinned;
            }
            fuel.burn(encoder.take_work() + 4 * stop.route.as_ref().map_or(0, Vec::len) as u64)
                .await;
        };
        let ends: Vec<Path> = hazards
            .iter()
            .filter(|hazard| hazard.harm == self.harm)
            .map(|hazard| hazard.path)
            .collect();
        let conditions: Vec<TermId> = ends.iter().map(|&path| encoder.condition(path)).collect();
        let mut conjuncts: Vec<TermId> =
            paths.iter().map(|&path| encoder.condition(path)).collect();
        conjuncts.push(encoder.terms.any(&conditions));
        let (formula, mut prover) = (encoder.terms.all(&conjuncts), Prover::new(self.budget));
        prover.assert(encoder, formula);
        match prover.check(encoder, &[], fuel).await {
            Answer::Sat => {}
            Answer::Unsat => return Run::Infeasible,
            Answer::Unknown(reason) => return Run::Unknown(reason),
        }
        let mut evaluator = Evaluator::default();
        let holds =
            |&condition: &TermId| evaluator.holds(&encoder.terms, prover.solver.model(), condition);
        if let (Harm::Check(check), Some(at)) = (self.harm, conditions.iter().position(holds)) {
            paths.push(ends[at]);
            let (solver, taken) = (&mut prover.solver, &conditions[at..=at]);
            if witness::report(
                encoder,
                solver,
                taken,
                (self.entry, check),
                &paths,
                self.board,
                fuel,
            )
            .await
            {
                return Run::Violated;
            }
        }
        Run::Unconfirmed { needs_bits: encoder.needs_bits(formula) }
    }
}

/// The path on which a state has a stop's values, and the state that goes on from there, in which
/// they are constants. `None` if the stop changes nothing.
fn pin(encoder: &mut Encoder, state: &State, stop: &Stop) -> Option<(Path, State)> {
    let (mut known, mut narrowed, mut has_choice) = (IndexMap::default(), state.clone(), false);
    for &(symbol, value) in stop.values.iter() {
        let Some(part) = encoder.part_of(symbol).filter(|_| encoder.terms.is_constant(value))
        else {
            continue;
        };
        let present = encoder.value(state, part);
        let is_taken = encoder.terms.equal(present, value);
        encoder.assume(&mut narrowed, is_taken);
        has_choice |= present != value;
        known.insert(part, value);
    }
    if !has_choice && stop.forgotten.is_empty() {
        return None;
    }
    for &part in &*encoder.parts(state.location) {
        if !stop.forgotten.contains(&encoder.symbol(part)) {
            known.entry(part).or_insert_with(|| encoder.value(state, part));
        }
    }
    Some((narrowed.path, encoder.arbitrary(state.location, &Vec::from_iter(known))))
}
