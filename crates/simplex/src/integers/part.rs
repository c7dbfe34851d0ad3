//! A copy of one independent part of the bounds in force.
//!
//! Two variables are in the same part if a chain of bounded forms links them. Fixed variables link
//! nothing: every part that mentions one has its own copy.

use invar_base::IndexVec;

use crate::simplex::{Bound, State};
use crate::{Form, Rational, Side, Simplex, Variable};

/// A variable of the simplex, with its bounds and its value in the rational solution.
pub(super) struct Constraint {
    pub variable: Variable,
    /// `None` for an unknown of the part.
    pub definition: Option<Form>,
    pub bounds: [Option<Bound>; 2],
    pub value: Rational,
}

impl Constraint {
    /// The side whose bound the rational solution touches.
    pub fn tight_side(&self) -> Option<Side> {
        let touches = |side: &Side| {
            self.bounds[*side as usize].as_ref().is_some_and(|bound| bound.value == self.value)
        };
        Side::BOTH.into_iter().find(touches)
    }
}

pub(super) struct Part {
    /// Equalities come first, and then tight inequalities. Every unknown has one, bounded or not.
    pub constraints: Vec<Constraint>,
    pub equality_count: usize,
}

impl Part {
    pub fn around(simplex: &mut Simplex, start: Variable) -> Self {
        let states = &simplex.states;
        let mut users: IndexVec<Variable, Vec<Variable>> =
            states.iter().map(|_| Vec::new()).collect();
        let mut work = states.len() as u64;
        for (user, state) in states.iter_enumerated().filter(|(_, state)| !state.is_free()) {
            for &(variable, _) in state.definition.iter().flatten() {
                work += 3;
                if !states[variable].is_fixed() {
                    users[variable].push(user);
                }
            }
        }
        let mut is_member: IndexVec<Variable, bool> = states.iter().map(|_| false).collect();
        let mut pending = vec![start];
        while let Some(variable) = pending.pop() {
            if !std::mem::replace(&mut is_member[variable], true) {
                pending.append(&mut users[variable]);
                pending.extend(states[variable].definition.iter().flatten().map(|term| term.0));
            }
        }
        // Old equalities go first, so that a refutation rests on the oldest that it can.
        let mut keys = Vec::new();
        for (variable, state) in states.iter_enumerated().filter(|(x, _)| is_member[*x]) {
            let rank = match state.is_fixed() {
                true => state.bounds.iter().flatten().fold(0, |age, bound| bound.age.max(age)),
                false => {
                    u32::MAX - u32::from(Side::BOTH.into_iter().any(|side| !state.can_move(side)))
                }
            };
            keys.push(u64::from(rank) << 32 | u64::from(variable.raw()));
            work += 15;
        }
        keys.sort_unstable();
        let equality_count = keys.partition_point(|key| key >> 32 < u64::from(u32::MAX - 1));
        let copy = |key: u64| {
            let variable = Variable::from_raw(key as u32);
            let State { definition, bounds, value, .. } = states[variable].clone();
            Constraint { variable, definition, bounds, value }
        };
        let constraints = keys.into_iter().map(copy).collect();
        simplex.tableau.work += work;
        Self { constraints, equality_count }
    }
}
