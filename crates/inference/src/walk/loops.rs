//! Summarises a loop by one round that stands for all.
//!
//! The first round is walked as it is. Then a guess is weakened until a round keeps it, so it is an
//! inductive invariant, whatever suggested its parts.

use std::ops::Range;
use std::rc::Rc;

use invar_ir::{NodeId, Statement, VarId};

use super::guesses::{Changing, Guess};
use super::{DEEPEST, Edges, Frame, State, Walker, Write};
use crate::formula::{Formula, rejoin_all};
use crate::sum::{AtomId, Sum};

const MOST_WALKS: usize = 12;

/// A counter that takes each value from `least` to `greatest`, in one round each.
#[derive(Clone, PartialEq)]
pub struct Rounds {
    pub counter: AtomId,
    pub least: Sum,
    pub greatest: Sum,
}

impl Rounds {
    /// The least and greatest value of a sum over the rounds.
    pub fn ends(&self, sum: &Sum) -> (Sum, Sum) {
        let [a, b] =
            [&self.least, &self.greatest].map(|end| sum.with(&[(self.counter, end.clone())]));
        if sum.factor(self.counter) < 0 { (b, a) } else { (a, b) }
    }
}

/// What holds at the head of a loop.
pub struct Summary {
    pub head: NodeId,
    /// Each variable that changes has its atom here. The facts are those from before the loop.
    pub state: State,
    pub changing: Vec<Changing>,
    /// The variables that its own statements assign.
    pub assigned: Vec<VarId>,
    pub invariants: Vec<Formula>,
    /// What the written invariants say.
    pub written: Vec<Formula>,
    pub variant: Option<Sum>,
    /// All that the rounds write.
    pub writes: Vec<Write>,
}

pub struct Round {
    pub start: State,
    /// The condition on which the head lets the body run.
    pub test: Option<Formula>,
    pub back: Vec<State>,
    exits: Edges,
}

impl Walker<'_> {
    pub(super) fn summarise(
        &self,
        frame: &Frame,
        range: Range<usize>,
        before: State,
    ) -> Option<Edges> {
        if self.running.borrow().len() >= DEEPEST {
            return None;
        }
        let members = &frame.order.positions[range.clone()];
        let head = (frame.id == self.function).then_some(members[0].node);
        let mut guess = Guess::new(self.atoms().next());
        let lengths = || {
            let log = self.log.borrow();
            [log.demands.len(), log.loops.len(), log.halts.len()]
        };
        let mut marks = lengths();
        for walk in 0..MOST_WALKS {
            let round = self.round(frame, range.clone(), &before, &guess)?;
            match walk {
                0 if round.back.is_empty() => return Some(round.exits),
                0 => {
                    // What the first round demands is exact, and stays.
                    marks[0] = lengths()[0];
                    let statements =
                        members.iter().flat_map(|it| &frame.function.nodes[it.node].statements);
                    for variable in statements.filter_map(Statement::target) {
                        guess.assigned.push(variable);
                        if self.is_global(variable) || before.variables.contains_key(&variable) {
                            self.note_change(&mut guess, variable, &before);
                        }
                    }
                }
                1 => self.embolden(&mut guess, &round, &before, head),
                _ if self.weaken(&mut guess, &round, &before) => {
                    return Some(self.conclude(&guess, round, &before, marks[0], head));
                }
                _ => {}
            }
            let mut log = self.log.borrow_mut();
            log.demands.truncate(marks[0]);
            log.loops.truncate(marks[1]);
            log.halts.truncate(marks[2]);
        }
        None
    }

    fn round(
        &self,
        frame: &Frame,
        range: Range<usize>,
        before: &State,
        guess: &Guess,
    ) -> Option<Round> {
        let (mut start, values) = (before.clone(), guess.values());
        if guess.loses_globals {
            self.lose_everything(&mut start);
        }
        for (changing, (_, value)) in guess.changing.iter().zip(&values) {
            start
                .variables
                .insert(changing.variable, Some(value).filter(|it| it.is_small())?.clone());
        }
        guess.writes.iter().for_each(|write| self.write(&mut start, write.clone()));
        guess.invariants.iter().for_each(|it| start.learn(it.with(&values)));

        self.running.borrow_mut().push(frame.id);
        let edges = self.node(frame, frame.order.positions[range.start].node, start.clone())?;
        let test = match &edges[..] {
            [(a, inside), (b, _)] | [(b, _), (a, inside)]
                if range.contains(a) && !range.contains(b) =>
            {
                let own = inside.conditions.strip_prefix(&start.conditions[..]).unwrap_or_default();
                (own.len() == 1 && inside.writes.len() == start.writes.len())
                    .then(|| own[0].clone())
            }
            _ => None,
        };
        let mut exits = self.region(frame, range.start + 1..range.end, edges)?;
        self.running.borrow_mut().pop();
        let back = exits.extract_if(.., |edge| edge.0 == range.start).map(|edge| edge.1).collect();
        Some(Round { start, test, back, exits })
    }

    /// A sum that is at most 0 just when the test passes, and that each round makes greater.
    fn progress(&self, guess: &Guess, round: &Round) -> Option<Sum> {
        let zero = &Sum::default();
        let sum = match round.test.as_ref().filter(|test| self.is_about_head(guess, test))? {
            Formula::AtMost(sum) => sum.clone(),
            Formula::NonZero(gap) => {
                let is_below = |it: &Sum| self.knows(&round.start, &Formula::at_most(it, zero));
                [gap.clone(), gap.times(-1)].into_iter().find(is_below)?.shifted(1)
            }
            _ => return None,
        };
        let grows = |state| {
            self.knows(state, &Formula::less(&sum, &sum.with(&self.values_in(guess, state))))
        };
        round.back.iter().all(grows).then(|| sum.clone())
    }

    fn rounds(&self, guess: &Guess, progress: &Sum) -> Option<Rounds> {
        let (lead, sign) = guess.lead()?;
        let last = progress.plus(-sign, &lead.atom.into()).times(-sign);
        let first = lead.first.clone();
        let (least, greatest) =
            if sign > 0 { (first, last.clone()) } else { (last.clone(), first) };
        self.atoms().is_steady(&last, guess.since).then_some(Rounds {
            counter: lead.atom,
            least,
            greatest,
        })
    }

    fn conclude(
        &self,
        guess: &Guess,
        round: Round,
        before: &State,
        mark: usize,
        head: Option<NodeId>,
    ) -> Edges {
        let progress = self.progress(guess, &round);
        let rounds = progress.as_ref().and_then(|it| self.rounds(guess, it));
        let covers = |states: Vec<&State>, wanted: &[Formula]| {
            rejoin_all(states.into_iter().map(|it| it.conditions.clone()).collect()) == [wanted]
        };
        let entered = [&before.conditions[..], round.test.as_slice()].concat();
        if let Some(rounds) = &rounds {
            let may_stop_early = !covers(round.back.iter().collect(), &entered);
            let demands = &mut self.log.borrow_mut().demands[mark..];
            for demand in demands.iter_mut().filter(|it| it.conditions.starts_with(&entered)) {
                demand.conditions.remove(before.conditions.len());
                demand.rounds.push(rounds.clone());
                demand.may_stop_early |= may_stop_early;
            }
        }
        let in_all = |write: &Write| match (write, &rounds) {
            (Write::Earlier { address, length }, Some(rounds)) => {
                let (first, last) = rounds.ends(address);
                Write::Bytes { length: (&last - &first).shifted(*length), address: first }
            }
            _ => write.clone(),
        };
        if let Some(head) = head {
            let variant = progress.as_ref().map(|it| it.times(-1).shifted(1));
            let writes = guess.writes.iter().map(in_all).collect();
            let summary = self.summary(head, guess, (before, &round.start), variant, writes);
            self.log.borrow_mut().loops.push(summary);
        }

        // A loop that ends is left in just one of its ways, and nothing says in which.
        let ways = round.back.iter().chain(round.exits.iter().map(|edge| &edge.1));
        let ends = progress.is_some() && covers(ways.collect(), &before.conditions);
        let (mut exits, mut conditions) = (round.exits, before.conditions.clone());
        let count = exits.len();
        for (at, (_, state)) in exits.iter_mut().enumerate() {
            state.conditions = conditions.clone();
            if !ends || at + 1 < count {
                let is_this_way = self.undecided();
                conditions.push(is_this_way.not());
                state.conditions.push(is_this_way);
            }
            for write in &mut state.writes[before.writes.len()..round.start.writes.len()] {
                *write = Rc::new((write.0, in_all(&write.1)));
            }
        }
        exits
    }

    fn summary(
        &self,
        head: NodeId,
        guess: &Guess,
        (before, start): (&State, &State),
        variant: Option<Sum>,
        writes: Vec<Write>,
    ) -> Summary {
        let mut state = State { facts: before.facts.clone(), ..start.clone() };
        state.variables.extend(guess.changing.iter().map(|it| (it.variable, it.atom.into())));
        let mut invariants = guess.invariants.clone();
        let equations = guess.values().into_iter().map(|it| Formula::equal(&it.0.into(), &it.1));
        invariants.splice(..0, equations.flat_map(Formula::conjuncts));
        let mut written = Vec::new();
        for statement in &self.program.functions[self.function].nodes[head].statements {
            let Statement::Assume(condition) = *statement else { break };
            written.extend(self.evaluator(&mut state).condition(condition).conjuncts());
        }
        let (changing, assigned) = (guess.changing.clone(), guess.assigned.clone());
        Summary { head, state, changing, assigned, invariants, written, variant, writes }
    }
}
