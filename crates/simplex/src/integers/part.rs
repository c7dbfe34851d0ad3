//! A copy of one independent part of the bounds in force.
//!
//! Two variables are in the same part if a chain of bounded forms links them. Fixed variables link
//! nothing: every part that mentions one has its own copy.

use invar_base::IndexVec;

use crate::simplex::Bound;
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
        let mut groups: [Vec<Constraint>; 4] = Default::default();
        for (variable, state) in states.iter_enumerated().filter(|(x, _)| is_member[*x]) {
            let (definition, bounds) = (state.definition.clone(), state.bounds.clone());
            let constraint =
                Constraint { variable, definition, bounds, value: state.value.clone() };
            let group = match state.is_fixed() {
                true => usize::from(state.definition.is_some()),
                false => 2 + usize::from(constraint.tight_side().is_none()),
            };
            groups[group].push(constraint);
            work += 10;
        }
        simplex.tableau.work += work;
        let equality_count = groups[0].len() + groups[1].len();
        Self { constraints: groups.into_iter().flatten().collect(), equality_count }
    }
}
