//! Moves from one integer solution to another, for callers that prefer some solutions.

use crate::{Rational, Side, Simplex, Variable};

impl Simplex {
    /// The variables without a definition whose values are not whole.
    pub fn fractional(&self) -> impl Iterator<Item = Variable> {
        self.states.indices().filter(|&variable| self.is_fractional(variable))
    }

    pub(crate) fn is_fractional(&self, variable: Variable) -> bool {
        let state = &self.states[variable];
        state.definition.is_none() && !state.value.is_integer()
    }

    /// Whether a non-basic variable can take a step that breaks no bound and leaves whole values whole.
    pub(crate) fn permits(&self, variable: Variable, step: &Rational) -> bool {
        let allows = |variable: Variable, step: &Rational| {
            let state = &self.states[variable];
            (step.is_integer() || !state.value.is_integer())
                && state.broken_by(&(&state.value + step)).is_none()
        };
        allows(variable, step)
            && self.tableau.column(variable).iter().all(|&cell| {
                allows(self.tableau.row(cell.row).basic, &(&self.tableau.rate(cell) * step))
            })
    }

    /// The ways to change a variable: non-basic variables that are not fixed, each with the amount by
    /// which the variable grows when it grows by one.
    fn levers(&mut self, variable: Variable) -> Vec<(Variable, Rational)> {
        self.attach(variable);
        let mut levers = match self.tableau.row_of(variable) {
            Some(row) => {
                row.entries.iter().map(|x| (x.variable, &x.coefficient / &row.scale)).collect()
            }
            None => vec![(variable, Rational::ONE)],
        };
        self.tableau.work += 4 + 2 * levers.len() as u64;
        levers.retain(|(lever, _)| !self.states[*lever].is_fixed());
        levers
    }

    /// Gives a variable the value `target` if moving one non-basic variable does it, within every
    /// bound and with whole values left whole.
    pub fn try_move(&mut self, variable: Variable, target: &Rational) -> bool {
        let gap = target - &self.value(variable);
        for (lever, rate) in self.levers(variable).into_iter().rev() {
            let step = &gap / &rate;
            self.tableau.work += 2 * self.tableau.column(lever).len() as u64;
            if self.permits(lever, &step) {
                self.shift(lever, &step);
                return true;
            }
        }
        false
    }

    /// Changes a variable's value as [`Simplex::try_move`] does, to one of many that `dice` picks.
    /// Returns false if it found no way.
    pub fn scatter(&mut self, variable: Variable, dice: u32, reach: u32) -> bool {
        let levers = self.levers(variable);
        let first = (dice >> 16) as usize % levers.len().max(1);
        for (lever, _) in levers[first..].iter().chain(&levers[..first]) {
            self.tableau.work += 10 + 8 * self.tableau.column(*lever).len() as u64;
            let column = self.tableau.column(*lever);
            let period = (column.iter()).fold(Rational::ONE, |period, &cell| {
                period.lcm(&self.tableau.rate(cell).denominator())
            });
            let [down, up] = Side::BOTH.map(|side| {
                let room =
                    self.room(*lever, side).map(|(distance, _)| (&distance / &period).floor());
                room.and_then(|room| room.to_i128())
                    .map_or(reach, |room| room.min(reach.into()) as u32)
            });
            if let Some(pick) = dice.checked_rem(down + up) {
                let steps = if pick < up {
                    i64::from(pick) + 1
                } else {
                    i64::from(up) - i64::from(pick) - 1
                };
                self.shift(*lever, &(&period * &steps.into()));
                return true;
            }
        }
        false
    }
}
