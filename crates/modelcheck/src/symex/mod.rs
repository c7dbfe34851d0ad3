//! Symbolic execution (King, 1976): one path at a time, with no merging.
//!
//! So pointers stay constants and memory stays concrete, which suits heap code and long paths, and
//! makes leaks a matter of plain reachability. When all paths have ended, what has not failed is
//! proved.
//!
//! Each turn picks a node at random from those where paths wait, so that a loop that breeds paths
//! cannot starve the rest (Bucur, Kinder and Candea, 2014). There it takes the oldest path or the
//! newest, so every path is run in the end and some run deep. At a fork it goes on where fewest
//! turns have gone before.

mod constraints;

use std::collections::VecDeque;

use fastrand::Rng;
use invar_base::{Fuel, HashMap, IndexMap, IndexSet, IndexVec};
use invar_encode::{
    Effort, Encoder, Harm, Hazard, Instantiator, Location, Outcome, Path, Recursion, State, Theory,
};
use invar_ir::{Board, EntryId, Function, FunctionId, NodeId};
use invar_lattices::Map;
use invar_smt::{Answer, Reason};

use self::constraints::{Constraints, Oracle};
use crate::tally::{TOO_HARD, TOO_MANY, Tally};
use crate::{Context, witness};

/// A turn ends after this many steps, or this many forks.
const STEPS_PER_TURN: u32 = 2000;
const FORKS_PER_TURN: u32 = 8;
/// What a waiting path weighs, in the encoder's items.
const WEIGHT: usize = 24;

const GIVEN_POINTERS: &str = "it depends on pointers that could point anywhere";

/// What is kept beside the state of a path.
#[derive(Clone)]
struct Thread {
    entry: EntryId,
    /// The part of the state's path that `constraints` has.
    checked: Path,
    constraints: Constraints,
    /// For each loop that it has been in, how many times it has come back to the head.
    rounds: Map<u32>,
}

struct Explorer<'a> {
    encoder: Encoder<'a>,
    oracle: Oracle,
    tally: Tally<'a>,
    board: &'a Board,
    /// No queue is empty.
    waiting: IndexMap<(FunctionId, NodeId), VecDeque<(Thread, State)>>,
    /// How many threads there are, and how many each entry has.
    count: usize,
    threads: IndexVec<EntryId, u32>,
    /// How many turns have gone on to each node at a fork.
    visits: HashMap<(FunctionId, NodeId), u32>,
    heads: IndexSet<Location>,
    /// A failure has had a model that only bit-vectors can rule out.
    needs_bits: bool,
    /// A failure could not be decided within its budget, which grows with the fuel spent.
    needs_fuel: bool,
}

pub async fn symex(context: &Context<'_>, board: &Board, fuel: &Fuel) {
    let (program, outline) = (context.program, context.outline(fuel).await);
    let mut theory = Theory::suited_to(program);
    loop {
        let mut explorer = Explorer {
            tally: Tally::new(program, &outline, theory, board),
            encoder: Encoder::for_paths(program, outline.clone(), theory),
            oracle: Oracle::default(),
            board,
            waiting: IndexMap::default(),
            count: 0,
            threads: vec![0; program.entries.len()].into(),
            visits: HashMap::default(),
            heads: IndexSet::default(),
            needs_bits: false,
            needs_fuel: false,
        };
        explorer.explore(fuel).await;
        if explorer.needs_bits {
            theory = Theory::Bits;
        } else if !explorer.needs_fuel || !board.has_open() {
            return;
        }
    }
}

impl Explorer<'_> {
    async fn explore(&mut self, fuel: &Fuel) {
        for entry in self.threads.indices() {
            let (state, (constraints, rounds)) = (self.encoder.initial(entry), Default::default());
            self.suspend(Thread { entry, checked: state.path, constraints, rounds }, state);
        }
        let mut random = Rng::with_seed(1);
        while !self.waiting.is_empty() && !self.needs_bits {
            let index = random.u32(..self.waiting.len() as u32) as usize;
            let queue = &mut self.waiting[index];
            let taken = if random.bool() { queue.pop_front() } else { queue.pop_back() };
            if queue.is_empty() {
                self.waiting.swap_remove_index(index);
            }
            let Some((thread, state)) = taken else { continue };
            let (entry, is_full) = (thread.entry, self.encoder.is_full(WEIGHT * self.count));
            if is_full {
                self.tally.spoil(entry, TOO_MANY);
            } else if self.tally.has_work(entry) {
                self.take_turn(thread, state, fuel).await;
            }
            if self.encoder.take_narrowed() {
                self.tally.spoil(entry, GIVEN_POINTERS);
            }
            self.threads[entry] -= 1;
            self.count -= 1;
            if self.threads[entry] == 0 && !self.needs_bits {
                self.tally.finish(entry, &[]);
            }
            fuel.burn(20).await;
        }
    }

    fn suspend(&mut self, thread: Thread, state: State) {
        self.threads[thread.entry] += 1;
        self.count += 1;
        let place = (self.encoder.function(state.location), state.location.node);
        self.waiting.entry(place).or_default().push_back((thread, state));
    }

    /// Whether a path that extends a thread's is feasible, and its constraints.
    async fn extend(&mut self, thread: &Thread, path: Path, fuel: &Fuel) -> (Answer, Constraints) {
        let (literals, mut constraints) =
            (self.encoder.literals_since(path, Some(thread.checked)), thread.constraints.clone());
        (self.oracle.add(&mut self.encoder, &mut constraints, &literals, fuel).await, constraints)
    }

    async fn take_turn(&mut self, mut thread: Thread, mut state: State, fuel: &Fuel) {
        let (mut steps, mut forks, mut outcome) = (0, 0, Outcome::default());
        loop {
            if state.path.differs_from(thread.checked) {
                let (answer, constraints) = self.extend(&thread, state.path, fuel).await;
                if answer == Answer::Unsat {
                    return;
                }
                (thread.checked, thread.constraints) = (state.path, constraints);
            }
            if steps == STEPS_PER_TURN || forks == FORKS_PER_TURN {
                self.encoder.look_for_leaks(&state, &mut outcome);
                self.examine(&thread, &mut outcome, fuel).await;
                return self.suspend(thread, state);
            }
            let from = state.location;
            let mut next = self.encoder.step(state, Recursion::Inlined, &mut outcome);
            self.examine(&thread, &mut outcome, fuel).await;
            if next.len() > 1 {
                let place =
                    |state: &State| (self.encoder.function(state.location), state.location.node);
                let rarest =
                    (0..next.len()).min_by_key(|&index| self.visits.get(&place(&next[index])));
                let last = next.len() - 1;
                next.swap(rarest.unwrap_or(last), last);
                *self.visits.entry(place(&next[last])).or_default() += 1;
                forks += 1;
            }
            let Some(chosen) = next.pop() else { return };
            for state in next {
                let mut other = thread.clone();
                self.count_rounds(&mut other, from, state.location);
                self.suspend(other, state);
            }
            state = chosen;
            self.count_rounds(&mut thread, from, state.location);
            steps += 1;
            fuel.burn(20 + self.encoder.take_work()).await;
        }
    }

    /// Notes the bounds within which the checker will find the same executions.
    fn count_rounds(&mut self, thread: &mut Thread, from: Location, to: Location) {
        let encoder = &self.encoder;
        let function = encoder.function(to);
        if to.is_start() && to.node == Function::ENTRY && encoder.nesting(to) > 0 {
            self.tally.note_rounds((function, to.node), encoder.nesting(to));
        } else if to.is_start() && encoder.outline.is_loop_head(function, to.node) {
            let key = self.heads.insert_full(to).0 as u64;
            let is_next = encoder.outline.is_back_edge(function, from.node, to.node);
            let rounds = if is_next {
                thread.rounds.get(key).map_or(1, |rounds| rounds.saturating_add(1))
            } else {
                0
            };
            thread.rounds.insert(key, rounds);
            self.tally.note_rounds((function, to.node), rounds);
        }
    }

    async fn examine(&mut self, thread: &Thread, outcome: &mut Outcome, fuel: &Fuel) {
        for (check, path) in outcome.reached.drain(..) {
            if self.tally.may_be_unreached(check)
                && self.extend(thread, path, fuel).await.0 != Answer::Unsat
            {
                self.tally.note_reached(check);
            }
        }
        for hazard in outcome.hazards.drain(..) {
            if self.tally.is_wanted(thread.entry, hazard.harm)
                && self.extend(thread, hazard.path, fuel).await.0 != Answer::Unsat
            {
                self.confirm(thread.entry, hazard, fuel).await;
            }
        }
    }

    /// Solves the whole of a hazard's path, for inputs.
    async fn confirm(&mut self, entry: EntryId, Hazard { harm, path }: Hazard, fuel: &Fuel) {
        let (encoder, solver) = (&mut self.encoder, &mut self.oracle.solver);
        let condition = encoder.condition(path);
        let closed = [encoder.with_axioms(condition)];
        let limits = (Effort::USUAL, constraints::budget(fuel));
        let answer = Instantiator::check_once(encoder, solver, &closed, limits, fuel).await;
        match (answer, harm) {
            (Answer::Unsat, _) => return,
            (Answer::Unknown(_), _) => self.tally.doubt(entry, harm, TOO_HARD),
            (_, Harm::Check(check))
                if witness::report(
                    encoder,
                    solver,
                    &closed,
                    (entry, check),
                    &[path],
                    self.board,
                    fuel,
                )
                .await =>
            {
                return self.tally.note_violation(check);
            }
            _ => self.tally.note_false_alarm(entry, harm, encoder.precision(condition)),
        }
        self.needs_fuel |= answer == Answer::Unknown(Reason::Budget);
        let is_integers =
            encoder.theory() == Theory::Integers && Theory::Bits.can_encode(encoder.program);
        self.needs_bits |= is_integers && (answer != Answer::Sat || encoder.needs_bits(condition));
    }
}
