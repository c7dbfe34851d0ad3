//! What a loop may keep true: bold guesses, and their weakening by what a round does. This is
//! Houdini (Flanagan and Leino, 2001), over the loop's counters, writes and linear invariants.

use invar_ir::{Exprs, NodeId, VarId};

use super::evaluate::Evaluator;
use super::loops::Round;
use super::{State, Walker, Write};
use crate::formula::Formula;
use crate::sum::{Atom, AtomId, Sum, is_small_factor};

/// A loop that changes more numbers gets no guesses about pairs of them.
const MOST_PAIRED: usize = 4;
const MOST_HINTS: usize = 24;

/// A variable that a loop changes.
#[derive(Clone)]
pub struct Changing {
    pub variable: VarId,
    /// Stands for its value at the head.
    pub atom: AtomId,
    pub first: Sum,
    /// What each round adds to it.
    pub step: Option<i128>,
}

pub struct Guess {
    /// The first atom that was made for the loop.
    pub since: AtomId,
    pub assigned: Vec<VarId>,
    pub changing: Vec<Changing>,
    /// Which of them counts the rounds, for as long as it has its step of 1 or -1.
    lead: Option<usize>,
    pub writes: Vec<Write>,
    pub loses_globals: bool,
    /// Over the atoms of `changing`.
    pub invariants: Vec<Formula>,
}

impl Guess {
    pub fn new(since: AtomId) -> Self {
        let (assigned, changing, writes, invariants) = Default::default();
        Self { since, assigned, changing, lead: None, writes, loses_globals: false, invariants }
    }

    /// The counter, and its step.
    pub fn lead(&self) -> Option<(&Changing, i128)> {
        let lead = &self.changing[self.lead?];
        Some((lead, lead.step?))
    }

    /// The value at the head of each that changes, in terms of the counter where it has a step.
    pub fn values(&self) -> Vec<(AtomId, Sum)> {
        let value = |it: &Changing| match (it.step, self.lead()) {
            (Some(step), Some((lead, sign))) => {
                it.first.plus(step * sign, &(&Sum::from(lead.atom) - &lead.first))
            }
            _ => it.atom.into(),
        };
        self.changing.iter().map(|it| (it.atom, value(it))).collect()
    }
}

impl Walker<'_> {
    pub(super) fn note_change(&self, guess: &mut Guess, variable: VarId, before: &State) -> bool {
        let is_new = guess.changing.iter().all(|it| it.variable != variable);
        if is_new {
            let first = self.read(before, variable);
            let atom = self.atoms().unknown(self.program.variables[variable].ty);
            guess.changing.push(Changing { variable, atom, first, step: None });
        }
        is_new
    }

    pub(super) fn values_in(&self, guess: &Guess, state: &State) -> Vec<(AtomId, Sum)> {
        guess.changing.iter().map(|it| (it.atom, self.read(state, it.variable))).collect()
    }

    /// Whether putting values in for the loop's atoms leaves nothing that the loop changes.
    pub(super) fn is_about_head(&self, guess: &Guess, formula: &Formula) -> bool {
        let mut moving = formula.atoms();
        moving.retain(|&atom| !self.atoms().is_older(atom, guess.since));
        !moving.is_empty() && moving.iter().all(|&id| guess.changing.iter().any(|it| it.atom == id))
    }

    /// Guesses all that a round from any values suggests, and that holds on the way in.
    pub(super) fn embolden(
        &self,
        guess: &mut Guess,
        round: &Round,
        before: &State,
        head: Option<NodeId>,
    ) {
        for changing in &mut guess.changing {
            let mut steps = round.back.iter().map(|state| {
                let now = self.read(state, changing.variable);
                let exact = match now.as_atom().map(|it| self.atoms().get(it).0).as_deref() {
                    Some(Atom::Wrapped(exact)) => exact.clone(),
                    _ => now,
                };
                (&exact - &changing.atom.into()).as_constant().filter(|&it| is_small_factor(it))
            });
            let first = steps.next().flatten();
            changing.step = first.filter(|_| steps.all(|step| step == first));
        }
        let is_integer = |it: &Changing| self.atoms().ty(it.atom).is_integer();
        let tested = round.test.iter().flat_map(Formula::atoms).collect::<Vec<_>>();
        let counters = guess.changing.iter().enumerate();
        let counters = counters.filter(|(_, it)| is_integer(it) && matches!(it.step, Some(1 | -1)));
        guess.lead = counters.min_by_key(|(_, it)| !tested.contains(&it.atom)).map(|it| it.0);

        let numbers: Vec<&Changing> = guess.changing.iter().filter(|it| is_integer(it)).collect();
        let mut candidates = self.templates(&numbers, round, before);
        if let Some((hints, head)) = self.hints.zip(head) {
            let (exprs, state) = (&mut Exprs::default(), &mut round.start.clone());
            for hint in hints(head, exprs).into_iter().take(MOST_HINTS) {
                candidates
                    .extend(Evaluator { walker: self, exprs, state }.condition(hint).conjuncts());
            }
        }
        let firsts: Vec<_> = guess.changing.iter().map(|it| (it.atom, it.first.clone())).collect();
        for candidate in candidates {
            if self.is_about_head(guess, &candidate)
                && !guess.invariants.contains(&candidate)
                && !self.prover.entails(&[], &candidate)
                && self.knows(before, &candidate.with(&firsts))
            {
                guess.invariants.push(candidate);
            }
        }
    }

    /// The plainest come first.
    fn templates(&self, numbers: &[&Changing], round: &Round, before: &State) -> Vec<Formula> {
        let (zero, mut all) = (&Sum::default(), Vec::new());
        let others = if numbers.len() <= MOST_PAIRED { numbers } else { &[] };
        let mut limits: Vec<Sum> = Vec::new();
        for condition in
            round.back.iter().flat_map(|it| it.conditions.iter().skip(before.conditions.len()))
        {
            let more = match condition {
                Formula::AtMost(sum) => vec![sum.clone()],
                Formula::NonZero(sum) => vec![sum.shifted(1), sum.times(-1).shifted(1)],
                _ => continue,
            };
            for limit in more {
                if !limits.contains(&limit) {
                    limits.push(limit);
                }
            }
        }
        let mut choices = Vec::new();
        for Changing { atom, first, step, .. } in numbers {
            let now = &Sum::from(*atom);
            all.extend(
                [(zero, now), (first, now), (now, first)].map(|(a, b)| Formula::at_most(a, b)),
            );
            for limit in limits.iter().filter(|limit| limit.factor(*atom) != 0) {
                let overshoot = (step.unwrap_or(1) * limit.factor(*atom)).abs();
                for subject in others.iter().map(|it| it.atom).chain([*atom]) {
                    let limit = limit.with(&[(*atom, subject.into())]);
                    all.extend([0, overshoot].map(|by| Formula::at_most(&limit, &by.into())));
                }
                let has_started = Formula::at_most(limit, &overshoot.into());
                choices.push(Formula::any([has_started, Formula::equal(now, first)]));
            }
            for other in others.iter().filter(|it| it.atom != *atom) {
                let theirs = &Sum::from(other.atom);
                all.extend([Formula::at_most(now, theirs), Formula::less(now, theirs)]);
                all.push(Formula::at_most(&(now - first), &(theirs - &other.first)));
            }
        }
        // What each round brings nearer to failing lasts only if a test stops it in time.
        all.retain(|candidate| {
            let Formula::AtMost(sum) = candidate else { return true };
            let mut drifts = numbers
                .iter()
                .filter(|it| sum.factor(it.atom) != 0)
                .map(|it| Some(sum.factor(it.atom) * it.step?));
            let is_stopped = |drift| {
                limits
                    .iter()
                    .any(|it| it.summands == sum.summands && it.constant >= sum.constant + drift)
            };
            drifts
                .try_fold(0, |all, own| Some(all + own?))
                .is_none_or(|drift| drift <= 0 || is_stopped(drift))
        });
        all.extend(choices);
        all
    }

    /// Makes the guess allow what a round has done. Tells whether it did so already.
    pub(super) fn weaken(&self, guess: &mut Guess, round: &Round, before: &State) -> bool {
        let (mut is_stable, start) = (true, &round.start);
        for state in &round.back {
            for changing in &mut guess.changing {
                let [then, now] = [start, state].map(|it| self.read(it, changing.variable));
                is_stable &= changing.step.take_if(|step| now != then.shifted(*step)).is_none();
            }
            let (values, count) = (self.values_in(guess, state), guess.invariants.len());
            guess.invariants.retain(|it| self.knows(state, &it.with(&values)));
            is_stable &= guess.invariants.len() == count;

            if state.has_lost_globals != start.has_lost_globals {
                (guess.loses_globals, is_stable) = (true, false);
            }
            for &variable in start.variables.keys().chain(state.variables.keys()) {
                if self.is_global(variable)
                    && start.variables.get(&variable) != state.variables.get(&variable)
                {
                    is_stable &= !self.note_change(guess, variable, before);
                }
            }
            for write in &state.writes[start.writes.len()..] {
                let write = self.in_any_round(&write.1, guess);
                if let Some(write) = write.filter(|it| !guess.writes.contains(it)) {
                    guess.writes.push(write);
                    is_stable = false;
                }
            }
        }
        is_stable
    }

    /// What a write comes to when all earlier rounds have made it. No later round can name a block
    /// that one has allocated, but through an unknown pointer.
    fn in_any_round(&self, write: &Write, guess: &Guess) -> Option<Write> {
        let (atoms, since) = (self.atoms(), guess.since);
        let base = self.base_of(write);
        let Some(base) = base.filter(|&base| atoms.is_older(base, since)) else {
            return base.is_none_or(|base| !self.is_own(base)).then_some(Write::Anything);
        };
        let Write::Bytes { address, length } = self.blurred(write) else {
            return Some(Write::Block(base));
        };
        if atoms.is_steady(&address, since) && atoms.is_steady(&length, since) {
            return Some(Write::Bytes { address, length });
        }
        let sweep = guess.lead().zip(length.as_constant()).filter(|((lead, _), length)| {
            address.factor(lead.atom).abs() >= *length
                && atoms.is_steady(&address.with(&[(lead.atom, 0.into())]), since)
        });
        Some(sweep.map_or(Write::Block(base), |(_, length)| Write::Earlier { address, length }))
    }
}
