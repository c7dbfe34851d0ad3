//! Path conditions, and the record of what a path has drawn from its environment.
//!
//! Paths form a tree of literals, so forking is free. Merging climbs from all the paths to where
//! they forked, and joins each pair where it meets. So what a merge chooses by is the branch's own
//! condition, and the paths through a branch add up to the path before it.

use std::collections::BinaryHeap;

use invar_ir::{Scalar, Stream};
use invar_smt::terms::{TermId, Terms};

use crate::{Encoder, State};

/// The executions that have got somewhere. It belongs to the encoder that made it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Path {
    step: u32,
    pub(crate) history: u32,
}

impl Path {
    pub(crate) const START: Self = Self { step: 0, history: 0 };
    const DEAD: u32 = 1;

    /// Whether its condition has folded to false.
    pub fn is_dead(self) -> bool {
        self.step == Self::DEAD
    }

    /// Whether their conditions may differ.
    pub fn differs_from(self, other: Self) -> bool {
        self.step != other.step
    }
}

struct Step {
    parent: u32,
    literal: TermId,
    /// The whole condition, once it has been asked for.
    condition: Option<TermId>,
}

/// A value that a run may have had to draw, if `guard` held.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    /// With none, it is that of the first symbol in the value that has one and has not been read.
    pub stream: Option<Stream>,
    pub guard: TermId,
    pub ty: Scalar,
    pub number: TermId,
    pub base: TermId,
}

#[derive(Clone, Copy)]
pub(crate) enum History {
    Start,
    Drew(u32, Draw),
    Merged(TermId, u32, u32),
}

pub(crate) struct Paths {
    steps: Vec<Step>,
    pub histories: Vec<History>,
}

impl Default for Paths {
    fn default() -> Self {
        let root = |literal| Step { parent: 0, literal, condition: Some(literal) };
        Self { steps: vec![root(Terms::TRUE), root(Terms::FALSE)], histories: vec![History::Start] }
    }
}

impl Paths {
    pub fn count(&self) -> usize {
        self.steps.len() + self.histories.len()
    }

    fn record(&mut self, history: History) -> u32 {
        self.histories.push(history);
        self.histories.len() as u32 - 1
    }
}

impl Encoder<'_> {
    /// The executions of a path in which a formula holds.
    pub fn restricted(&mut self, path: Path, literal: TermId) -> Path {
        let steps = &mut self.paths.steps;
        let step = match literal {
            _ if literal == Terms::TRUE || literal == steps[path.step as usize].literal => {
                path.step
            }
            _ if literal == Terms::FALSE || path.is_dead() => Path::DEAD,
            _ => {
                steps.push(Step { parent: path.step, literal, condition: None });
                steps.len() as u32 - 1
            }
        };
        Path { step, ..path }
    }

    pub fn assume(&mut self, state: &mut State, condition: TermId) {
        state.path = self.restricted(state.path, condition);
    }

    /// A path's condition, without [axioms](Self::with_axioms).
    pub fn condition(&mut self, path: Path) -> TermId {
        let (steps, mut pending, mut step) =
            (&mut self.paths.steps, Vec::new(), path.step as usize);
        let mut condition = loop {
            match steps[step].condition {
                Some(condition) => break condition,
                None => pending.push(step),
            }
            step = steps[step].parent as usize;
        };
        for step in pending.into_iter().rev() {
            condition = self.terms.and(condition, steps[step].literal);
            steps[step].condition = Some(condition);
        }
        condition
    }

    pub fn last_literal(&self, path: Path) -> TermId {
        self.paths.steps[path.step as usize].literal
    }

    /// The conjuncts that a path has and an earlier one has not, latest first. With none, all.
    pub fn literals_since(&mut self, path: Path, earlier: Option<Path>) -> Vec<TermId> {
        let (mut literals, mut step) = (Vec::new(), path.step);
        while step > earlier.map_or(0, |earlier| earlier.step) {
            let Step { parent, literal, .. } = self.paths.steps[step as usize];
            literals.push(literal);
            step = parent;
        }
        self.work += literals.len() as u64;
        literals
    }

    pub(crate) fn record(&mut self, state: &mut State, draw: Draw) {
        if draw.guard != Terms::FALSE {
            state.path.history = self.paths.record(History::Drew(state.path.history, draw));
        }
    }

    /// One state for the executions of two at the same location, whose paths exclude each other.
    pub fn merge(&mut self, first: State, second: State) -> State {
        self.merge_all(vec![first, second])
    }

    /// There must be at least one.
    pub fn merge_all(&mut self, mut states: Vec<State>) -> State {
        if states.iter().any(|state| !state.path.is_dead()) {
            states.retain(|state| !state.path.is_dead());
        }
        let mut cursors: BinaryHeap<(u32, u32)> =
            states.iter().map(|it| it.path.step).zip(0..).collect();
        // Each state, with the literals between its cursor and itself, latest first.
        let mut climbers: Vec<_> = states.into_iter().map(|it| Some((it, Vec::new()))).collect();
        loop {
            self.work += 4;
            let (step, index) = cursors.pop().expect("one state is always left");
            let (mut state, mut literals) =
                climbers[index as usize].take().expect("it has a cursor");
            match cursors.peek() {
                None => {
                    state.path.step = step;
                    literals.into_iter().rev().for_each(|literal| self.assume(&mut state, literal));
                    return state;
                }
                Some(&(other_step, other)) if other_step == step => {
                    let theirs = climbers[other as usize].take().expect("it has a cursor");
                    climbers[other as usize] = Some(self.meet(theirs, (state, literals)));
                }
                Some(_) => {
                    let Step { parent, literal, .. } = self.paths.steps[step as usize];
                    literals.push(literal);
                    cursors.push((parent, index));
                    climbers[index as usize] = Some((state, literals));
                }
            }
        }
    }

    fn meet(
        &mut self,
        (a, ours): (State, Vec<TermId>),
        (b, theirs): (State, Vec<TermId>),
    ) -> (State, Vec<TermId>) {
        let fork = ours.last().zip(theirs.last()).filter(|&(&x, &y)| self.terms.not(x) == y);
        let (selector, either) = match fork {
            Some((&selector, _)) => {
                let [x, y] = [&ours, &theirs].map(|all| self.terms.all(&all[..all.len() - 1]));
                (selector, self.terms.ite(selector, x, y))
            }
            None => {
                let [x, y] = [&ours, &theirs].map(|all| self.terms.all(all));
                (x, self.terms.or(x, y))
            }
        };
        let history = match (a.path.history, b.path.history) {
            (x, y) if x == y => x,
            (x, y) => self.paths.record(History::Merged(selector, x, y)),
        };
        let mut state = self.choose_state(selector, a, b);
        state.path.history = history;
        (state, Vec::from_iter((either != Terms::TRUE).then_some(either)))
    }
}
