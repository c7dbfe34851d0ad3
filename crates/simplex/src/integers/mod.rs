//! From a rational solution to an integer one: what to do next, in a simplex whose variables are
//! all integers and whose definitions and bounds have integer numbers.
//!
//! The layers follow Griggio, "A practical approach to satisfiability modulo linear integer
//! arithmetic": cheap steps on single rows first (`rows`), then a few branches and cuts that the
//! caller's search takes up, and from time to time an attempt to settle one independent part of the
//! problem outright (`attempt`). Attempts that fail grow rarer and longer, so neither the caller's
//! search nor the attempts starve.

mod attempt;
mod lattice;
mod part;
mod reduction;
mod rows;
mod search;

use invar_base::Task;

use self::attempt::Finding;
use self::part::Part;
use crate::{Form, Rational, Reason, Side, Simplex, Variable};

/// How many branches and cuts come before the first attempt.
const FIRST_WAIT: u32 = 2;
/// The work that the first attempt may take.
const FIRST_ALLOWANCE: u64 = 400_000;
/// A row with a larger denominator than that of a 32-bit wrap-around comes from a dense problem.
const DENSE_SCALE: i64 = 1 << 32;
/// The size of a matrix at which an attempt gives up.
const MOST_ENTRIES: u64 = 1 << 20;
/// One in this many steps is a Gomory cut.
const CUT_PERIOD: u32 = 4;

/// A bound on a form that holds for all integers within the bounds named by `reasons`.
#[derive(Clone, Debug)]
pub struct Cut {
    pub form: Form,
    pub side: Side,
    pub limit: Rational,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// The values of the simplex are integers.
    Solved,
    /// No integers satisfy the bounds with these reasons.
    Infeasible(Vec<Reason>),
    /// Each of these excludes the present values.
    Cuts(Vec<Cut>),
    /// This form has a fractional value: it must be at most its floor, or above it.
    Branch(Form),
    /// The work allowed is done. Another call continues.
    Unfinished,
}

/// The schedule of the integer techniques, and the attempt under way.
#[derive(Default)]
pub struct Integers {
    steps: u32,
    steps_since_attempt: u32,
    /// Goes up when an attempt fails, and down when one succeeds.
    failures: u32,
    /// With the version of the bounds that it started from.
    running: Option<(u64, Task<'static, Finding>)>,
}

impl Integers {
    /// Takes about `allowance` units of work, which the simplex counts. It must be feasible.
    pub fn check(&mut self, simplex: &mut Simplex, allowance: u64) -> Outcome {
        if self.running.as_ref().is_none_or(|(version, _)| *version != simplex.version) {
            self.running = None;
            let fractional = rows::patch(simplex);
            if fractional.is_empty() {
                return Outcome::Solved;
            }

            let chosen = self.choose(simplex, &fractional);
            // A branch costs a dense problem about as much as an attempt does, and helps less.
            let is_dense =
                simplex.tableau.row_of(chosen).is_some_and(|row| row.scale > DENSE_SCALE.into());
            if self.steps_since_attempt
                < (FIRST_WAIT << self.failures) - FIRST_WAIT * u32::from(is_dense)
            {
                return self.step(simplex, chosen, &fractional);
            }
            let part = Part::around(simplex, chosen);
            let budget = FIRST_ALLOWANCE << self.failures;
            let task = Task::new(|fuel| attempt::settle(part, true, budget, fuel));
            self.running = Some((simplex.version, task));
        }
        self.resume(simplex, allowance)
    }

    /// A conflict or cuts that follow from divisibility alone, if about `allowance` units of work find
    /// any. It suits a search that has more bounds to come. The simplex must be feasible.
    pub fn probe(&mut self, simplex: &mut Simplex, allowance: u64) -> Option<Outcome> {
        simplex.tableau.work += simplex.states.len() as u64 / 2;
        let fractional: Vec<Variable> = simplex.fractional().collect();
        self.steps = self.steps.wrapping_add(1);
        let chosen = *fractional.get(self.steps as usize % fractional.len().max(1))?;
        let part = Part::around(simplex, chosen);
        let mut task = Task::new(|fuel| attempt::settle(part, false, allowance, fuel));
        let finding = task.advance(u64::MAX);
        simplex.tableau.work += task.spent();
        match finding? {
            Finding::Infeasible(reasons) => Some(Outcome::Infeasible(reasons)),
            Finding::Cuts(cuts) => Some(Outcome::Cuts(cuts)),
            Finding::Solution(_) | Finding::Undecided(_) => None,
        }
    }

    fn resume(&mut self, simplex: &mut Simplex, allowance: u64) -> Outcome {
        let Some((_, task)) = &mut self.running else { return Outcome::Unfinished };
        let before = task.spent();
        let finding = task.advance(allowance);
        simplex.tableau.work += task.spent() - before;
        let Some(finding) = finding else { return Outcome::Unfinished };
        self.running = None;
        if let Finding::Undecided(direction) = finding {
            (self.failures, self.steps_since_attempt) = ((self.failures + 1).min(20), 0);
            return direction.map_or(Outcome::Unfinished, Outcome::Branch);
        }
        self.failures = self.failures.saturating_sub(1);
        match finding {
            Finding::Infeasible(reasons) => {
                self.steps_since_attempt = 0;
                Outcome::Infeasible(reasons)
            }
            Finding::Cuts(cuts) => Outcome::Cuts(cuts),
            Finding::Solution(values) => {
                simplex.assign(values);
                // Other parts may still be fractional.
                Outcome::Unfinished
            }
            Finding::Undecided(_) => Outcome::Unfinished,
        }
    }

    /// The variable with the fewest values, if it has few; otherwise each in its turn.
    fn choose(&self, simplex: &Simplex, fractional: &[Variable]) -> Variable {
        let narrow = fractional.iter().filter_map(|&variable| {
            let state = &simplex.states[variable];
            let width = state.limit(Side::Upper)? - state.limit(Side::Lower)?;
            (width < 1024.into()).then_some((width, variable))
        });
        let turn = self.steps.wrapping_mul(0x9E37_79B9) >> 8;
        narrow.min().map_or(fractional[turn as usize % fractional.len()], |(_, variable)| variable)
    }

    fn step(
        &mut self,
        simplex: &mut Simplex,
        variable: Variable,
        fractional: &[Variable],
    ) -> Outcome {
        self.steps = self.steps.wrapping_add(1);
        self.steps_since_attempt += 1;
        if let Some(reasons) = fractional.iter().find_map(|&x| rows::gcd_test(simplex, x)) {
            return Outcome::Infeasible(reasons);
        }
        if self.steps.is_multiple_of(CUT_PERIOD)
            && let Some(cut) = rows::gomory_cut(simplex, variable)
        {
            return Outcome::Cuts(vec![cut]);
        }
        Outcome::Branch(vec![(variable, Rational::ONE)])
    }
}

impl Simplex {
    /// Moves variables that have no definition to values that satisfy every bound.
    fn assign(&mut self, values: Form) {
        for (variable, value) in values {
            self.states[variable].value = value;
        }
        for variable in self.states.indices() {
            let state = &self.states[variable];
            if let Some(form) = state.definition.as_ref().filter(|_| !state.is_detached) {
                self.tableau.work += 2 * form.len() as u64;
                self.states[variable].value = self.evaluate(form);
            }
        }
    }

    /// The reasons of both bounds of a variable.
    fn reasons(&self, variable: Variable) -> impl Iterator<Item = Reason> {
        self.states[variable].bounds.iter().flatten().map(|bound| bound.reason)
    }
}
