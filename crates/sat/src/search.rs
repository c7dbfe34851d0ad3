//! The search loop, after Eén and Sörensson, "An extensible SAT-solver" (2003).
//!
//! Each turn of the loop does one bounded thing, and all its state is in the solver, so the search
//! can stop after any turn. The trail outlives a call: the next call keeps the levels of the
//! assumptions that both share.

use std::mem::take;

use crate::clauses::Header;
use crate::simplify::Stage;
use crate::solver::{NO_REASON, UNASSIGNED};
use crate::{Lit, Solver, Theory, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Sat,
    Unsat,
    /// The work is spent, or the theory has paused. The same call again continues.
    Paused,
}

impl Solver {
    /// Searches for about `work` units of fuel, and always makes some progress.
    pub fn solve(&mut self, assumptions: &[Lit], theory: &mut dyn Theory, work: u64) -> Status {
        let deadline = self.work.saturating_add(work);
        self.core.clear();
        self.retract_extension();
        if self.assumptions != assumptions {
            self.assume(assumptions, theory);
        }
        self.work += 2 + assumptions.len() as u64 / 16;
        loop {
            if let Some(status) = self.step(theory, deadline) {
                self.schedule.query_start = self.conflicts;
                self.is_pausing = false;
                return status;
            }
            if take(&mut self.is_pausing) || self.work >= deadline {
                return Status::Paused;
            }
        }
    }

    fn assume(&mut self, assumptions: &[Lit], theory: &mut dyn Theory) {
        let shared =
            self.assumptions.iter().zip(assumptions).take_while(|(old, new)| old == new).count();
        self.backtrack(shared as u32, theory);
        self.assumptions.truncate(shared);
        self.assumptions.extend_from_slice(&assumptions[shared..]);
        assumptions[shared..].iter().for_each(|lit| self.freeze(lit.var()));
        self.schedule.start_query(self.conflicts);
    }

    fn step(&mut self, theory: &mut dyn Theory, deadline: u64) -> Option<Status> {
        if self.is_refuted {
            return Some(Status::Unsat);
        }
        if matches!(self.stage, Stage::Eliminating(_)) {
            self.simplify(deadline);
        } else if !self.pending.is_empty() {
            self.integrate_pending(theory, deadline);
        } else if let Some(conflict) = self.propagate() {
            self.learn_from(conflict, theory);
        } else if !matches!(self.stage, Stage::Searching) {
            self.simplify(deadline);
        } else {
            theory.propagate(self);
            if !self.has_news(theory) && !self.maintain(theory) {
                return self.decide(theory);
            }
        }
        None
    }

    /// Whether the callback that has just returned left anything to do.
    fn has_news(&mut self, theory: &mut dyn Theory) -> bool {
        if let Some(lit) = self.contradicted.take() {
            let clause = self.explanation(lit, theory);
            self.pending.push(
                self.clauses.literals(clause),
                Header::TRANSIENT,
                self.clauses.step(clause),
            );
        }
        self.is_pausing || !self.pending.is_empty() || self.propagated < self.trail.len()
    }

    fn decide(&mut self, theory: &mut dyn Theory) -> Option<Status> {
        let decision = if let Some(&assumption) = self.assumptions.get(self.level() as usize) {
            if self.value(assumption) == Some(false) {
                self.find_core(assumption, theory);
                return Some(Status::Unsat);
            }
            assumption
        } else if let Some(var) = self.best_variable() {
            let flags = self.flags[var.index()];
            let target = flags.target_phase.filter(|_| self.order.is_stable());
            let proposal = var.lit(target.unwrap_or(flags.saved_phase));
            let choice = theory.decide(self, proposal);
            let is_open =
                self.value(choice).is_none() && !self.flags[choice.var().index()].is_removed;
            if is_open { choice } else { proposal }
        } else {
            return self.check_model(theory).then_some(Status::Sat);
        };
        theory.open_level();
        self.open_level(decision);
        None
    }

    pub(crate) fn open_level(&mut self, decision: Lit) {
        self.work += 3;
        self.level_starts.push(self.trail.len() as u32);
        if self.value(decision).is_none() {
            self.assign(decision, NO_REASON);
        }
    }

    pub(crate) fn best_variable(&mut self) -> Option<Var> {
        self.order.best(&mut self.work, |var| {
            self.values[var.positive().index()] == UNASSIGNED && {
                let flags = &self.flags[var.index()];
                flags.is_decidable && !flags.is_removed
            }
        })
    }

    fn check_model(&mut self, theory: &mut dyn Theory) -> bool {
        self.work += 2;
        self.extend_model();
        let is_accepted = theory.final_check(self);
        let is_model = !self.has_news(theory) && is_accepted && self.best_variable().is_none();
        if !is_model {
            self.retract_extension();
        }
        is_model
    }

    /// Closes all levels above `level`. Not to be called from a callback.
    pub fn backtrack(&mut self, level: u32, theory: &mut dyn Theory) {
        self.retract_extension();
        let Some(&start) = self.level_starts.get(level as usize) else { return };
        let start = start as usize;
        // The assignments that simplification tries out say nothing about good phases.
        let saves_phases = matches!(self.stage, Stage::Searching);
        for &lit in &self.trail[start..] {
            self.values[lit.index()] = UNASSIGNED;
            self.values[(!lit).index()] = UNASSIGNED;
            if saves_phases {
                self.flags[lit.var().index()].saved_phase = lit.is_positive();
            }
            self.order.reopen(lit.var());
        }
        self.work += 1 + (self.trail.len() - start) as u64 / 2;
        self.trail.truncate(start);
        self.level_starts.truncate(level as usize);
        self.propagated = self.propagated.min(start);
        theory.backtrack(level, start);
    }
}
