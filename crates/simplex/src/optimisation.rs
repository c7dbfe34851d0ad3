//! Optimisation by the primal simplex method with bounded variables.
//!
//! The values stay feasible throughout, so one objective after another starts from the last
//! optimum. Bland's rule takes over during a long run of steps of length zero.

use crate::{Rational, Side, Simplex, Status, Variable};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Optimum {
    /// The values attain it, and the weighted sum of [`Simplex::premises`] is this bound.
    Reached(Rational),
    Unbounded,
    /// [`Simplex::premises`] has bounds that contradict each other.
    Infeasible,
    /// The work allowed is done. Another call continues.
    Unfinished,
}

impl Simplex {
    /// The greatest (`Side::Upper`) or least value of a variable, in about `allowance` units of work.
    pub fn optimise(&mut self, objective: Variable, side: Side, allowance: u64) -> Optimum {
        let deadline = self.tableau.work.saturating_add(allowance);
        if !self.suspects.is_empty() {
            match self.check(allowance) {
                Status::Feasible => {}
                Status::Infeasible => return Optimum::Infeasible,
                Status::Unfinished => return Optimum::Unfinished,
            }
        }
        self.attach(objective);
        let optimum = loop {
            let Some((entering, direction)) = self.find_improvement(objective, side) else {
                break Optimum::Reached(self.value(objective));
            };
            let Some(room) = self.room(entering, direction) else { break Optimum::Unbounded };
            self.advance(entering, direction, room, objective);
            if self.tableau.work > deadline {
                return Optimum::Unfinished;
            }
        };
        self.stalls = 0;
        optimum
    }

    /// A non-basic variable and the way to move it. At the optimum, records the premises instead.
    fn find_improvement(&mut self, objective: Variable, side: Side) -> Option<(Variable, Side)> {
        if !self.states[objective].can_move(side) {
            self.premises.clear();
            self.blame(objective, side, Rational::ONE);
            return None;
        }
        let Some(row) = self.tableau.row_of(objective) else { return Some((objective, side)) };
        if let Some(entry) = self.find_entering(row, side, true) {
            return Some((entry.variable, side.times(&entry.coefficient)));
        }
        self.blame_row(objective, side, &row.scale.clone());
        None
    }

    /// How far a non-basic variable can move towards `side` and break no more bounds, and the variable
    /// that stops it: itself if possible, or else the first. `None` if nothing does.
    pub(crate) fn room(&self, variable: Variable, side: Side) -> Option<(Rational, Variable)> {
        let slack = |variable: Variable, side| {
            let state = &self.states[variable];
            let limit = state.limit(side).filter(|limit| !side.exceeds(&state.value, limit));
            limit.map(|limit| (limit - &state.value).abs())
        };
        let mut nearest = slack(variable, side).map(|distance| (distance, variable));
        for &cell in self.tableau.column(variable) {
            let basic = self.tableau.row(cell.row).basic;
            let Some(slack) = slack(basic, side.times(self.tableau.coefficient(cell))) else {
                continue;
            };
            let distance = &slack / &self.tableau.rate(cell).abs();
            let is_nearer = |(least, blocker): &(Rational, Variable)| {
                distance < *least
                    || (distance == *least && *blocker != variable && basic < *blocker)
            };
            if nearest.as_ref().is_none_or(is_nearer) {
                nearest = Some((distance, basic));
            }
        }
        nearest
    }
}
