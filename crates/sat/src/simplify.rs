//! Simplification between phases of a hard search, at level 0 and unseen by the theory.
//!
//! A round substitutes equivalent literals, vivifies clauses, and then subsumes clauses and
//! eliminates variables. It can stop and resume like the search, and its effort is a share of the
//! search's since the last round.

mod eliminate;
mod gates;
mod removed;
mod substitute;
mod subsume;
mod vivify;

use eliminate::Elimination;
pub(crate) use removed::Removed;
use vivify::Vivification;

use crate::Solver;
use crate::clauses::ClauseId;

pub(crate) enum Stage {
    Searching,
    Substituting,
    Substituted,
    Vivifying(Box<Vivification>),
    Vivified,
    /// The watches are stale until this stage ends.
    Eliminating(Box<Elimination>),
}

impl Solver {
    pub(crate) fn simplify(&mut self, deadline: u64) {
        let searched = self.work - self.schedule.simplified_at;
        // Any stage but `Searching` keeps `backtrack` from saving phases.
        self.stage = match std::mem::replace(&mut self.stage, Stage::Substituting) {
            Stage::Searching => Stage::Searching,
            Stage::Substituting => {
                self.substitute_equivalents();
                Stage::Substituted
            }
            Stage::Substituted => Stage::Vivifying(Box::new(Vivification::new(self, searched / 6))),
            Stage::Vivifying(mut vivification) => match vivification.advance(self, deadline) {
                true => Stage::Vivified,
                false => Stage::Vivifying(vivification),
            },
            Stage::Vivified => Stage::Eliminating(Box::new(Elimination::new(self, searched))),
            Stage::Eliminating(mut elimination) => match elimination.advance(self, deadline) {
                true => {
                    self.schedule.simplified_at = self.work;
                    Stage::Searching
                }
                false => Stage::Eliminating(elimination),
            },
        };
    }

    /// The clause is about to shrink or go, so its variables are worth another try at elimination.
    pub(crate) fn touch(&mut self, clause: ClauseId) {
        if !self.clauses.header(clause).is_redundant() {
            self.clauses
                .literals(clause)
                .iter()
                .for_each(|lit| self.flags[lit.var().index()].is_tried = false);
        }
    }
}
