//! Forgets learnt clauses, and compacts the arena.
//!
//! Clauses fall into three tiers by glue (Oh, "Between SAT and UNSAT", 2015). The lower its glue, the
//! more reductions a clause survives unused. Of those that have run out, the worst three quarters go.

use crate::Solver;
use crate::clauses::{ClauseId, Clauses};
use crate::order::key;
use crate::solver::{NO_REASON, UNEXPLAINED};

pub(crate) const CORE_GLUE: u32 = 2;
pub(crate) const MIDDLE_GLUE: u32 = 6;

impl Solver {
    pub(crate) fn reduce(&mut self) {
        let mut candidates = Vec::new();
        for position in 0..self.clauses.listed.len() {
            let clause = self.clauses.listed[position];
            let (header, size) = (self.clauses.header(clause), self.clauses.size(clause) as u32);
            if !header.is_redundant() || header.is_garbage() || size == 2 {
                continue;
            }
            if header.lives() > 0 {
                self.clauses.set_header(clause, header.with_lives(header.lives() - 1));
            } else {
                candidates.push(key(header.glue() << 24 | size.min(0xff_ffff), !clause.0));
            }
        }
        candidates.sort_unstable();
        for &candidate in &candidates[candidates.len() / 4..] {
            self.clauses.discard(ClauseId(!(candidate as u32)));
        }
        self.collect();
    }

    /// Drops garbage, and what level 0 satisfies or falsifies. Works at any level: a discarded
    /// clause that is a reason stays in the arena, unwatched.
    pub(crate) fn collect(&mut self) {
        let has_proof = self.proof.is_some();
        let fixed = self.fixed_count();
        let live_words = self.clauses.word_count().saturating_sub(self.clauses.garbage_words);
        let mut moved = Clauses::new(has_proof, (live_words + live_words / 4) as usize);
        let has_new_units = fixed > self.schedule.fixed_when_collected;
        for clause in std::mem::take(&mut self.clauses.listed) {
            if has_new_units && !self.clauses.header(clause).is_garbage() {
                self.apply_units(clause);
            }
            if !self.clauses.header(clause).is_garbage() {
                self.clauses.move_to(clause, &mut moved);
            }
        }
        for (position, lit) in self.trail.iter().enumerate() {
            let reason = &mut self.assignments[lit.var().index()].reason;
            if position < if has_proof { self.unit_steps.len() } else { fixed } {
                *reason = NO_REASON;
            } else if *reason != NO_REASON && *reason != UNEXPLAINED {
                *reason = self.clauses.move_to(*reason, &mut moved);
            }
        }
        self.work += self.clauses.word_count() + self.flags.len() as u64;
        self.clauses = moved;
        self.watches.rebuild(&self.clauses);
        self.schedule.collected_at = self.work;
        // A literal that is yet to be propagated may still be watched, and so has not been removed.
        self.schedule.fixed_when_collected = fixed.min(self.propagated);
    }

    fn apply_units(&mut self, clause: ClauseId) {
        for position in (0..self.clauses.size(clause)).rev() {
            match self.fixed(self.clauses.literals(clause)[position]) {
                Some(true) => {
                    self.touch(clause);
                    return self.clauses.discard(clause);
                }
                Some(false) if position >= 2 && self.proof.is_none() => {
                    self.touch(clause);
                    self.clauses.remove_literal(clause, position);
                }
                _ => {}
            }
        }
    }
}
