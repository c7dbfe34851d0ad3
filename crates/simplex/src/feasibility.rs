//! The search for values that satisfy every bound: `Check` of Dutertre and de Moura.
//!
//! It departs from the paper in two ways. A short row is first repaired without a pivot, by shifting
//! its youngest variable, once a round for each variable. On the chains of assignments that
//! programs give, that runs the program forwards, where pivots would fill the tableau. And the
//! paper's pivots, which are quick for a few broken bounds but wander on dense problems, give way to
//! the primal method when the same variables keep leaving the basis: that mends one variable after
//! another and never breaks a bound again. Bland's rule guarantees its end.

use std::cmp::Reverse;

use crate::tableau::{Entry, Row};
use crate::{Rational, Side, Simplex, Variable};

/// The longest row that is repaired by a shift.
const SHORT_ROW: usize = 4;
/// How many variables may leave the basis again in one round before the primal method takes over.
const PATIENCE: u32 = 8;
/// How many primal steps of length zero may follow each other before Bland's rule is used.
const STALLS: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Feasible,
    /// [`Simplex::premises`] has bounds that contradict each other.
    Infeasible,
    /// The work allowed is done. Another call continues.
    Unfinished,
}

impl Simplex {
    /// Decides whether the bounds have a rational solution, in about `allowance` units of work.
    pub fn check(&mut self, allowance: u64) -> Status {
        let deadline = self.tableau.work.saturating_add(allowance);
        let status = loop {
            let Some(&Reverse(basic)) = self.suspects.peek() else { break Status::Feasible };
            let state = &self.states[basic];
            let Some(broken) = state.broken_by(&state.value) else {
                self.states[basic].is_suspect = false;
                self.suspects.pop();
                continue;
            };
            if self.tableau.work > deadline {
                return Status::Unfinished;
            }
            if !self.follow_detour().unwrap_or_else(|| self.repair(basic, broken)) {
                break Status::Infeasible;
            }
        };
        self.detour = None;
        (self.round, self.repeats, self.stalls) = (self.round.wrapping_add(1), 0, 0);
        status
    }

    /// Moves a basic variable towards the bound that it breaks, or explains why nothing can.
    fn repair(&mut self, basic: Variable, broken: Side) -> bool {
        let state = &self.states[basic];
        let row = self.tableau.row_of(basic).expect("only a basic variable breaks a bound");
        let gap = &(state.limit(broken).expect("it is broken") - &state.value) * &row.scale;
        let work = 4 + row.entries.len() as u64;
        let is_primal = self.repeats > PATIENCE;
        if let Some((variable, step)) = self.find_shift(row, &gap).filter(|_| !is_primal) {
            self.states[variable].moved_in = self.round;
            self.shift(variable, &step);
        } else if let Some(entry) = self.find_entering(row, broken.opposite(), is_primal) {
            let (entering, step) = (entry.variable, &gap / &entry.coefficient);
            let moved_in = std::mem::replace(&mut self.states[basic].moved_in, self.round);
            self.repeats = self.repeats.saturating_add((moved_in == self.round).into());
            let direction = Side::Upper.times(&step);
            let room = if is_primal { self.room(entering, direction) } else { None };
            let nearer = room.filter(|(distance, _)| *distance < step.abs());
            self.advance(entering, direction, nearer.unwrap_or((step.abs(), basic)), basic);
            self.suspect(entering);
        } else {
            let scale = row.scale.clone();
            self.blame_row(basic, broken.opposite(), &Rational::ONE);
            self.blame(basic, broken, scale);
            return false;
        }
        self.tableau.work += work;
        true
    }

    /// The youngest variable that can close the gap, or a part of it, by a whole step within its bounds;
    /// and the step.
    fn find_shift(&self, row: &Row, gap: &Rational) -> Option<(Variable, Rational)> {
        if row.entries.len() > SHORT_ROW || !gap.is_integer() {
            return None;
        }
        let side = Side::Upper.times(gap);
        let is_movable = |entry: &&Entry| {
            let state = &self.states[entry.variable];
            state.moved_in != self.round
                && entry.coefficient.is_unit()
                && state.can_move(side.times(&entry.coefficient))
        };
        let entry = row.entries.iter().filter(is_movable).max_by_key(|entry| entry.variable)?;
        let (state, step) = (&self.states[entry.variable], gap * &entry.coefficient);
        let limit = state.broken_by(&(&state.value + &step)).and_then(|side| state.limit(side));
        Some((entry.variable, limit.map_or(step, |limit| limit - &state.value)))
    }

    /// An entry whose variable can move the row's basic variable towards `side`.
    pub(crate) fn find_entering<'a>(
        &self,
        row: &'a Row,
        side: Side,
        is_primal: bool,
    ) -> Option<&'a Entry> {
        let movable =
            |entry: &&Entry| self.states[entry.variable].can_move(side.times(&entry.coefficient));
        row.entries.iter().filter(movable).min_by_key(|entry| {
            let (state, column) =
                (&self.states[entry.variable], self.tableau.column(entry.variable));
            let cost = if is_primal && self.stalls > STALLS {
                0
            } else if is_primal && !row.scale.is_one() {
                // The steepest edge. Positive floats are ordered like their bits.
                let square = |number: f64| number * number;
                let rates = column.iter().map(|&cell| {
                    self.tableau.coefficient(cell).approximate()
                        / self.tableau.row(cell.row).scale.approximate()
                });
                let gain = entry.coefficient.approximate() / row.scale.approximate();
                ((1.0 + rates.map(square).sum::<f64>()) / square(gain)).min(f64::MAX).to_bits()
            } else {
                // A variable without bounds never leaves the basis again, and a unit coefficient
                // brings in no fractions.
                let flaws =
                    [!state.is_free(), !entry.coefficient.is_unit(), state.moved_in == self.round];
                column.len() as u64 * (1 + flaws.map(u64::from).iter().sum::<u64>())
            };
            (cost, entry.variable)
        })
    }

    /// Moves a non-basic variable until `blocker` is at a bound, and makes that one non-basic.
    pub(crate) fn advance(
        &mut self,
        entering: Variable,
        direction: Side,
        (distance, blocker): (Rational, Variable),
        kept: Variable,
    ) {
        self.tableau.work += 4 + distance.cost() * self.tableau.column(entering).len() as u64;
        if distance.is_zero() {
            self.stalls = self.stalls.saturating_add(1);
        } else {
            self.stalls = 0;
            self.shift(entering, &direction.signed(&distance));
        }
        if blocker != entering {
            self.pivot(blocker, entering, kept);
        }
    }

    /// Starts an explanation with the bounds that keep a basic variable from moving towards `side`.
    pub(crate) fn blame_row(&mut self, basic: Variable, side: Side, divisor: &Rational) {
        self.premises.clear();
        for index in 0.. {
            let entry = self.tableau.row_of(basic).and_then(|row| row.entries.get(index));
            let Some(Entry { variable, coefficient, .. }) = entry else { break };
            self.blame(*variable, side.times(coefficient), &coefficient.abs() / divisor);
        }
        self.tableau.work += 2 * self.premises.len() as u64;
    }
}
