//! Runs many paths at once, merging them wherever they meet.
//!
//! Each state has a *position*: for each call, outermost first, the round of each loop that it is
//! in and the rank of its node in a weak topological order. Every step leads to a greater position,
//! so when the least state is run, all that will merge with it are there. A large block (Beyer,
//! Cimatti, Griggio, Keremoglu and Sebastiani, 2009) stops at each loop head. An unrolling goes on
//! while its bounds allow, and can take up the states that it left waiting.

use std::collections::BTreeMap;
use std::rc::Rc;

use invar_base::{Fuel, HashMap, IndexMap};
use invar_ir::{EntryId, Function, FunctionId, NodeId, Program};

use super::{Location, Outcome, Recursion};
use crate::{Encoder, Mode, Outline, Path, State, Theory};

type Position = Vec<u32>;

#[derive(Default)]
struct Agenda(BTreeMap<Position, Vec<State>>);

impl Agenda {
    fn add(&mut self, position: Position, state: State) {
        self.0.entry(position).or_default().push(state);
    }
}

impl Encoder<'_> {
    /// The ranks of the heads of the loops that a location is in, innermost first, and its own.
    fn ranks(&self, location: Location) -> (Vec<u32>, u32) {
        let order = &self.outline.orders[self.function(location)];
        let rank = order
            .position_of
            .get(location.node)
            .copied()
            .filter(|&rank| rank < order.positions.len());
        let innermost = rank.and_then(|rank| {
            order.positions[rank].end.map_or(order.positions[rank].parent, |_| Some(rank))
        });
        let heads = std::iter::successors(innermost, |&head| order.positions[head].parent);
        (heads.map(|head| head as u32).collect(), rank.map_or(u32::MAX, |rank| rank as u32))
    }

    /// Adds a call's part to a position. `old` is the part that it had before the step, if any.
    /// Returns the round that the step begins, or 0.
    fn extend_position(&self, position: &mut Position, location: Location, old: &[u32]) -> u32 {
        let ((heads, rank), mut begun) = (self.ranks(location), 0);
        position.push(self.function(location).raw());
        let mut rounds = old.get(1..old.len().saturating_sub(2)).unwrap_or(&[]).chunks(2);
        for &head in heads.iter().rev() {
            let round = rounds.next().filter(|pair| pair[0] == head).map(|pair| pair[1]);
            let is_next = round.is_some() && head == rank && location.is_start();
            let round = round.unwrap_or(0) + u32::from(is_next);
            begun = if is_next { round } else { begun };
            position.extend([head, round]);
        }
        position.extend([rank, location.index]);
        begun
    }

    /// The position of a state after a step, and the round of a loop that it begins, or 0.
    fn position_after(
        &mut self,
        position: &[u32],
        from: Location,
        to: Location,
    ) -> (Position, u32) {
        self.work += 20 + position.len() as u64 / 32;
        let start_of =
            |this: &Self, end: usize, location| end - 3 - 2 * this.ranks(location).0.len();
        let (mut end, mut start) = (position.len(), start_of(self, position.len(), from));
        if self.depth(to) < self.depth(from) {
            (end, start) = (start, start_of(self, start, to));
        }
        let mut next = position[..start].to_vec();
        let old = &position[start..end];
        if self.depth(to) <= self.depth(from) {
            // A call through a pointer may have merely moved on within its node.
            let round = self.extend_position(&mut next, to, old);
            return (next, round);
        }
        next.extend(&old[..old.len() - 1]);
        next.extend(self.caller(to).map(|call| call.index));
        self.extend_position(&mut next, to, &[]);
        (next, 0)
    }

    fn position_of(&self, location: Location) -> Position {
        let places: Vec<Location> =
            std::iter::successors(Some(location), |&it| self.caller(it)).collect();
        let mut position = Vec::new();
        places
            .into_iter()
            .rev()
            .for_each(|place| _ = self.extend_position(&mut position, place, &[]));
        position
    }

    fn is_recursive_entry(&self, location: Location) -> bool {
        (location.node, location.index) == (Function::ENTRY, 0)
            && self.outline.is_recursive(self.function(location))
    }

    /// Runs a state to the next cut points: loop heads, the return of a recursive root, and the
    /// nodes that `stops` picks. It does not stop where it starts.
    pub async fn block(
        &mut self,
        state: State,
        recursion: Recursion,
        stops: &dyn Fn(FunctionId, NodeId) -> bool,
        fuel: &Fuel,
    ) -> Outcome {
        let (mut agenda, mut outcome) = (Agenda::default(), Outcome::default());
        let mut arrivals: IndexMap<Location, Vec<State>> = IndexMap::default();
        agenda.add(self.position_of(state.location), state);
        while let Some((position, states)) = agenda.0.pop_first() {
            let state = self.merge_all(states);
            let from = state.location;
            if from.is_start() && !from.is_return() {
                outcome.visited.push((from, state.path));
                outcome.states.extend(self.keeps_states.then(|| state.clone()));
            }
            for state in self.step(state, recursion, &mut outcome) {
                let (to, function) = (state.location, self.function(state.location));
                let is_cut = match to.is_return() {
                    true => self.caller(to).is_none(),
                    false => {
                        to.is_start()
                            && (self.outline.is_loop_head(function, to.node)
                                || stops(function, to.node))
                    }
                };
                if is_cut || self.is_recursive_entry(to) {
                    arrivals.entry(to).or_default().push(state);
                } else {
                    agenda.add(self.position_after(&position, from, to).0, state);
                }
            }
            fuel.burn(self.take_work()).await;
        }
        for states in arrivals.into_values() {
            let mut state = self.merge_all(states);
            self.look_for_leaks(&state, &mut outcome);
            self.settle(&mut state);
            self.note_limits(&state, &mut outcome);
            outcome.arrivals.push(state);
            fuel.burn(self.take_work()).await;
        }
        outcome
    }
}

/// A loop by its head, or a recursive function by its entry.
type Cycle = (FunctionId, NodeId);

struct Waiting {
    cycle: Cycle,
    round: u32,
    position: Position,
    state: State,
}

/// Unrolls all executions from an entry, as far as a bound for each loop and recursion allows.
pub struct Unroller<'a> {
    pub encoder: Encoder<'a>,
    bounds: HashMap<Cycle, u32>,
    agenda: Agenda,
    waiting: Vec<Waiting>,
}

impl<'a> Unroller<'a> {
    pub fn new(program: &'a Program, outline: Rc<Outline>, theory: Theory, entry: EntryId) -> Self {
        let mut encoder = Encoder::in_mode(program, outline, theory, Mode::Unrolling);
        let (state, mut agenda) = (encoder.initial(entry), Agenda::default());
        agenda.add(encoder.position_of(state.location), state);
        Self { encoder, bounds: HashMap::default(), agenda, waiting: Vec::new() }
    }

    /// Lets a loop come back to its head this many times, or a function, with [`Function::ENTRY`],
    /// be this many calls inside itself. At first it is 0.
    pub fn allow(&mut self, function: FunctionId, node: NodeId, rounds: u32) {
        self.bounds.insert((function, node), rounds);
    }

    pub fn bound(&self, function: FunctionId, node: NodeId) -> u32 {
        self.bounds.get(&(function, node)).copied().unwrap_or(0)
    }

    /// The unwinding assertions: the paths that a bound has stopped. The unrolling is exhaustive
    /// once none of them is feasible.
    pub fn waiting(&self) -> Vec<((FunctionId, NodeId), Path)> {
        self.waiting.iter().map(|waiting| (waiting.cycle, waiting.state.path)).collect()
    }

    /// Drops the waiting paths of a cycle, which have been shown to be infeasible.
    pub fn discard(&mut self, function: FunctionId, node: NodeId) {
        self.waiting.retain(|waiting| waiting.cycle != (function, node));
    }

    /// Runs all that the bounds allow and that has not run yet. Only the hazards and the checks
    /// reached are filled in. `None` if it outgrows memory.
    pub async fn advance(&mut self, fuel: &Fuel) -> Option<Outcome> {
        let mut outcome = Outcome::default();
        std::mem::take(&mut self.waiting).into_iter().for_each(|waiting| self.admit(waiting));
        let old = self.waiting.len();
        while let Some((position, states)) = self.agenda.0.pop_first() {
            let state = self.encoder.merge_all(states);
            let (from, known) = (state.location, outcome.reached.len());
            for state in self.encoder.step(state, Recursion::Inlined, &mut outcome) {
                let to = state.location;
                let (position, round) = self.encoder.position_after(&position, from, to);
                let round = if self.encoder.is_recursive_entry(to) {
                    self.encoder.nesting(to)
                } else {
                    round
                };
                self.admit(Waiting {
                    cycle: (self.encoder.function(to), to.node),
                    round,
                    position,
                    state,
                });
            }
            // A long concrete loop meets the same checks on the same path again and again.
            let is_repeat = |(check, path): &_| {
                outcome.reached[known.saturating_sub(32)..known].contains(&(*check, *path))
            };
            if outcome.reached[known..].iter().all(is_repeat) {
                outcome.reached.truncate(known);
            }
            fuel.burn(self.encoder.take_work()).await;
            let waiting = (self.waiting.len() + self.agenda.0.len()) * (position.len() / 8 + 16);
            if self.encoder.is_full(outcome.reached.len() / 4 + waiting) {
                return None;
            }
        }
        for waiting in &self.waiting[old..] {
            self.encoder.look_for_leaks(&waiting.state, &mut outcome);
            fuel.burn(self.encoder.take_work()).await;
        }
        Some(outcome)
    }

    fn admit(&mut self, waiting: Waiting) {
        if waiting.round == 0 || waiting.round <= self.bound(waiting.cycle.0, waiting.cycle.1) {
            self.agenda.add(waiting.position, waiting.state);
        } else {
            self.waiting.push(waiting);
        }
    }
}
