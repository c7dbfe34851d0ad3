//! The state of the simplex: variables, their definitions, bounds that can be taken back, and values.
//!
//! After Dutertre and de Moura, "A fast linear-arithmetic solver for DPLL(T)". The values always
//! satisfy the tableau, and every non-basic variable is within its bounds, so backtracking only has
//! to forget bounds. Unlike in the paper, a defined variable has a row only while it needs one: it
//! gets it with its first bound, and loses it when pivots keep touching it while it has none.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use invar_base::IndexVec;

use crate::detour::Detour;
use crate::tableau::Tableau;
use crate::{Form, Rational, Reason, Side, Variable};

/// How many pivots may update the row of a variable without bounds before the row is dropped.
const IDLE_PIVOTS: u8 = 3;

/// A bound that takes part in an explanation.
#[derive(Clone, Debug)]
pub struct Premise {
    pub variable: Variable,
    pub side: Side,
    pub reason: Reason,
    /// The Farkas coefficient, which is positive. Write upper bounds as `x <= u` and lower ones as
    /// `-x <= -l`: the weighted sum of a conflict's premises is `0 <= c` for a negative `c`.
    pub weight: Rational,
}

/// A point to backtrack to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark(usize);

#[derive(Clone)]
pub(crate) struct Bound {
    pub value: Rational,
    pub reason: Reason,
    /// Its place on the trail.
    pub age: u32,
}

#[derive(Clone, Default)]
pub(crate) struct State {
    /// Stale while `is_detached`.
    pub value: Rational,
    pub bounds: [Option<Bound>; 2],
    /// Over variables that have no definition.
    pub definition: Option<Form>,
    pub is_detached: bool,
    pub is_suspect: bool,
    idle_pivots: u8,
    /// The last round of repairs in which the variable was shifted, or left the basis.
    pub moved_in: u32,
}

impl State {
    pub fn limit(&self, side: Side) -> Option<&Rational> {
        self.bounds[side as usize].as_ref().map(|bound| &bound.value)
    }

    /// The side whose bound `value` breaks.
    pub fn broken_by(&self, value: &Rational) -> Option<Side> {
        Side::BOTH
            .into_iter()
            .find(|&side| self.limit(side).is_some_and(|limit| side.exceeds(value, limit)))
    }

    pub fn can_move(&self, side: Side) -> bool {
        self.limit(side) != Some(&self.value)
    }

    pub fn is_free(&self) -> bool {
        self.bounds.iter().all(Option::is_none)
    }

    pub fn is_fixed(&self) -> bool {
        matches!(&self.bounds, [Some(lower), Some(upper)] if lower.value == upper.value)
    }
}

/// A conjunction of non-strict linear constraints over the rationals.
#[derive(Clone, Default)]
pub struct Simplex {
    pub(crate) tableau: Tableau,
    pub(crate) states: IndexVec<Variable, State>,
    /// The bounds that were replaced.
    trail: Vec<(Variable, Side, Option<Bound>)>,
    /// Holds every basic variable that breaks a bound.
    pub(crate) suspects: BinaryHeap<Reverse<Variable>>,
    pub(crate) premises: Vec<Premise>,
    /// Numbers the stretches between two answers of `check`.
    pub(crate) round: u32,
    /// How often in this round a variable has left the basis that had moved before.
    pub(crate) repeats: u32,
    /// How many steps of length zero have followed each other.
    pub(crate) stalls: u32,
    /// Changes whenever the bounds do.
    pub(crate) version: u64,
    work_taken: u64,

    pub(crate) detour: Option<Box<Detour>>,
    /// Each raises the size at which the next is taken.
    pub(crate) failed_detours: u32,
    /// This is the copy that a detour works on.
    pub(crate) is_copy: bool,
    /// How many terms all definitions have.
    pub(crate) definitions_size: u64,
}

impl Simplex {
    /// A new variable without bounds. Variables are numbered from 0, defined ones included.
    pub fn variable(&mut self) -> Variable {
        self.tableau.add_variable();
        self.states.push(State { moved_in: self.round.wrapping_sub(1), ..State::default() })
    }

    /// A new variable that always equals the form. It costs nothing until it is given a bound.
    pub fn define(&mut self, form: &[(Variable, Rational)]) -> Variable {
        let definition = self.expand(form);
        self.definitions_size += definition.len() as u64;
        let variable = self.variable();
        self.states[variable].definition = Some(definition);
        self.states[variable].is_detached = true;
        variable
    }

    /// The same form over variables that have no definition: sorted, merged and without zeros.
    pub fn expand(&self, form: &[(Variable, Rational)]) -> Form {
        let mut expanded = Form::with_capacity(form.len());
        for (variable, factor) in form {
            match self.definition(*variable) {
                Some(terms) => expanded.extend(terms.iter().map(|(x, a)| (*x, a * factor))),
                None => expanded.push((*variable, factor.clone())),
            }
        }
        crate::normalise(&mut expanded);
        expanded
    }

    /// All variables so far.
    pub fn variables(&self) -> impl ExactSizeIterator<Item = Variable> + use<> {
        (0..self.states.len()).map(Variable::new)
    }

    /// What a variable was defined as, expanded.
    pub fn definition(&self, variable: Variable) -> Option<&[(Variable, Rational)]> {
        self.states[variable].definition.as_deref()
    }

    /// Asserts a bound, unless one as tight is in force. Returns false, and changes nothing, if it
    /// contradicts the opposite bound; [`Simplex::premises`] then has the two.
    #[must_use]
    pub fn bound(
        &mut self,
        variable: Variable,
        side: Side,
        value: Rational,
        reason: Reason,
    ) -> bool {
        self.tableau.work += 2;
        let state = &self.states[variable];
        if state.limit(side).is_some_and(|old| !side.exceeds(old, &value)) {
            return true;
        }
        if state.limit(side.opposite()).is_some_and(|other| side.exceeds(other, &value)) {
            self.premises.clear();
            self.premises.push(Premise { variable, side, reason, weight: Rational::ONE });
            self.blame(variable, side.opposite(), Rational::ONE);
            return false;
        }
        self.attach(variable);
        if side.exceeds(&self.states[variable].value, &value) {
            if self.tableau.is_basic(variable) {
                self.suspect(variable);
            } else {
                self.shift(variable, &(&value - &self.states[variable].value));
            }
        }
        let state = &mut self.states[variable];
        state.idle_pivots = 0;
        let old = state.bounds[side as usize].replace(Bound {
            value,
            reason,
            age: self.trail.len() as u32,
        });
        self.trail.push((variable, side, old));
        self.version += 1;
        true
    }

    /// The bound in force, and its reason.
    pub fn limit(&self, variable: Variable, side: Side) -> Option<(&Rational, Reason)> {
        self.states[variable].bounds[side as usize]
            .as_ref()
            .map(|bound| (&bound.value, bound.reason))
    }

    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    /// Takes back the bounds asserted since the mark. Variables and definitions stay.
    pub fn backtrack(&mut self, mark: Mark) {
        for (variable, side, old) in self.trail.drain(mark.0..).rev() {
            self.states[variable].bounds[side as usize] = old;
            self.version += 1;
        }
    }

    /// The current value. After a feasible `check`, the values satisfy every bound.
    pub fn value(&self, variable: Variable) -> Rational {
        let state = &self.states[variable];
        match &state.definition {
            Some(form) if state.is_detached => self.evaluate(form),
            _ => state.value.clone(),
        }
    }

    /// The current value of a form.
    pub fn evaluate(&self, form: &[(Variable, Rational)]) -> Rational {
        form.iter().fold(Rational::ZERO, |sum, (x, factor)| &sum + &(factor * &self.value(*x)))
    }

    /// The bounds behind the last conflict or optimum.
    pub fn premises(&self) -> &[Premise] {
        &self.premises
    }

    /// The work done since the last call, in units of fuel.
    pub fn take_work(&mut self) -> u64 {
        self.tableau.work - std::mem::replace(&mut self.work_taken, self.tableau.work)
    }

    /// How many entries the tableau has. Each takes about 40 bytes.
    pub fn size(&self) -> u64 {
        self.tableau.entry_count
    }

    pub(crate) fn blame(&mut self, variable: Variable, side: Side, weight: Rational) {
        let (_, reason) = self.limit(variable, side).expect("only a bound can be to blame");
        self.premises.push(Premise { variable, side, reason, weight });
    }

    /// Gives a defined variable its row and its value.
    pub(crate) fn attach(&mut self, variable: Variable) {
        if self.states[variable].is_detached {
            let value = self.value(variable);
            let state = &mut self.states[variable];
            (state.value, state.is_detached, state.idle_pivots) = (value, false, 0);
            self.tableau.add_row(variable, state.definition.as_deref().unwrap_or_default());
        }
    }

    pub(crate) fn suspect(&mut self, variable: Variable) {
        let state = &mut self.states[variable];
        if !std::mem::replace(&mut state.is_suspect, true) {
            self.suspects.push(Reverse(variable));
        }
    }

    /// Moves a non-basic variable, and with it the basic ones that depend on it.
    pub(crate) fn shift(&mut self, variable: Variable, step: &Rational) {
        self.states[variable].value += step;
        for index in 0..self.tableau.column(variable).len() {
            let cell = self.tableau.column(variable)[index];
            let basic = self.tableau.row(cell.row).basic;
            let state = &mut self.states[basic];
            state.value += &(&self.tableau.rate(cell) * step);
            self.tableau.work += 2 * state.value.cost();
            if state.broken_by(&state.value).is_some() {
                self.suspect(basic);
            }
        }
    }

    /// Exchanges a basic variable with a non-basic one. The row of `kept` is not dropped.
    pub(crate) fn pivot(&mut self, leaving: Variable, entering: Variable, kept: Variable) {
        for index in (0..self.tableau.column(entering).len()).rev() {
            let basic = self.tableau.row(self.tableau.column(entering)[index].row).basic;
            let state = &mut self.states[basic];
            if state.definition.is_some() && state.is_free() && basic != kept {
                state.idle_pivots += 1;
                if state.idle_pivots > IDLE_PIVOTS {
                    state.is_detached = true;
                    self.tableau.remove_row(basic);
                }
            }
        }
        self.tableau.pivot(leaving, entering);
    }
}
