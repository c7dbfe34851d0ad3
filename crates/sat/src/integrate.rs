//! Takes in clauses under any assignment.
//!
//! A new clause may be satisfied, open, unit or false, at any level. The search goes back just far
//! enough for the clause to propagate or conflict where it would have, had it always been there.
//! The exception is a clause that is true now but was unit earlier: that implication is given up,
//! and falsifying the literal still visits the clause.

use std::mem::take;

use crate::clauses::Header;
use crate::solver::{FALSE, TRUE, UNASSIGNED};
use crate::{Lit, Solver, StepId, Theory};

/// Clauses that wait for the next step of the search.
#[derive(Default)]
pub(crate) struct Pending {
    literals: Vec<Lit>,
    /// The size of each, its header and its proof.
    clauses: Vec<(u32, Header, StepId)>,
    next_clause: usize,
    next_literal: usize,
    current: Vec<Lit>,
}

impl Pending {
    #[inline]
    pub fn push(&mut self, literals: &[Lit], header: Header, step: StepId) {
        self.literals.extend_from_slice(literals);
        self.clauses.push((literals.len() as u32, header, step));
    }

    pub fn is_empty(&self) -> bool {
        self.clauses.is_empty()
    }

    pub fn word_count(&self) -> u64 {
        self.literals.len() as u64 + 3 * self.clauses.len() as u64
    }

    fn pop(&mut self, literals: &mut Vec<Lit>) -> Option<(Header, StepId)> {
        let &(size, header, step) = self.clauses.get(self.next_clause)?;
        literals.clear();
        literals.extend_from_slice(&self.literals[self.next_literal..][..size as usize]);
        self.next_clause += 1;
        self.next_literal += size as usize;
        if self.next_clause == self.clauses.len() {
            self.clauses.clear();
            self.literals.clear();
            (self.next_clause, self.next_literal) = (0, 0);
        }
        Some((header, step))
    }
}

impl Solver {
    pub(crate) fn integrate_pending(&mut self, theory: &mut dyn Theory, deadline: u64) {
        let mut literals = take(&mut self.pending.current);
        while let Some((header, step)) = self.pending.pop(&mut literals) {
            self.integrate(&mut literals, header, step, theory);
            if self.is_refuted || self.work >= deadline {
                break;
            }
        }
        self.pending.current = literals;
    }

    pub(crate) fn integrate(
        &mut self,
        literals: &mut Vec<Lit>,
        mut header: Header,
        step: StepId,
        theory: &mut dyn Theory,
    ) {
        self.work += 4 + literals.len() as u64;
        if !self.removed.is_empty() {
            literals.iter().for_each(|lit| self.restore(lit.var()));
        }
        let Some(step) = self.tidy(literals, step, theory) else { return };
        for watch in 0..literals.len().min(2) {
            let mut best = watch;
            for candidate in watch + 1..literals.len() {
                if self.watch_rank(literals[candidate]) > self.watch_rank(literals[best]) {
                    best = candidate;
                }
            }
            literals.swap(watch, best);
        }
        let Some(&first) = literals.first() else { return self.refute(step) };
        let Some(&second) = literals.get(1) else {
            self.backtrack(0, theory);
            let reason = self.clauses.add(literals, Header::TRANSIENT, step);
            return self.assign(first, reason);
        };
        let is_false = self.values[first.index()] == FALSE;
        if header.is_garbage() && !is_false {
            header = Header::learned(literals.len() as u32);
        }
        let clause = self.clauses.add(literals, header, step);
        if !header.is_garbage() {
            self.watches.attach(clause, literals);
            self.schedule.learned_since_reduction += u64::from(header.is_redundant());
        }
        if self.values[second.index()] != FALSE || self.values[first.index()] == TRUE {
            return;
        }
        let level = self.level_of(second.var());
        if is_false && (header.is_garbage() || self.level_of(first.var()) == level) {
            self.backtrack(self.level_of(first.var()), theory);
            self.learn_from(clause, theory);
        } else {
            self.backtrack(level, theory);
            self.assign(first, clause);
        }
    }

    /// Drops repeated literals and those false for ever. `None` if the clause is true for ever.
    fn tidy(
        &mut self,
        literals: &mut Vec<Lit>,
        step: StepId,
        theory: &mut dyn Theory,
    ) -> Option<StepId> {
        if self.proof.is_some() {
            self.prove_units(theory);
        }
        let signs = &mut self.analysis.signs;
        signs.resize(self.flags.len(), UNASSIGNED);
        let (mut distinct, mut is_true, mut has_fixed) = (0, false, false);
        for position in 0..literals.len() {
            let lit = literals[position];
            let (var, sign) = (lit.var().index(), if lit.is_positive() { TRUE } else { FALSE });
            if signs[var] != UNASSIGNED {
                is_true |= signs[var] != sign;
                continue;
            }
            signs[var] = sign;
            literals[distinct] = lit;
            distinct += 1;
            if self.values[lit.index()] != UNASSIGNED && self.assignments[var].level == 0 {
                has_fixed = true;
                is_true |= self.values[lit.index()] == TRUE;
            }
        }
        literals.truncate(distinct);
        literals.iter().for_each(|lit| signs[lit.var().index()] = UNASSIGNED);
        if is_true || !has_fixed {
            return (!is_true).then_some(step);
        }
        literals.retain(|&lit| {
            let is_fixed = self.fixed(lit).is_some();
            if let (true, Some(proof)) = (is_fixed, &mut self.proof) {
                proof.link(
                    !lit,
                    self.unit_steps[self.assignments[lit.var().index()].position as usize],
                );
            }
            !is_fixed
        });
        Some(self.proof.as_mut().map_or(step, |proof| proof.close_chain(step)))
    }

    /// True literals are the best watches, then open ones, then those that became false last.
    #[inline]
    fn watch_rank(&self, lit: Lit) -> u32 {
        match self.values[lit.index()] {
            TRUE => u32::MAX,
            UNASSIGNED => u32::MAX - 1,
            _ => self.level_of(lit.var()),
        }
    }

    pub(crate) fn refute(&mut self, step: StepId) {
        self.is_refuted = true;
        if let Some(proof) = &mut self.proof {
            proof.conclusion = Some(step);
        }
    }
}
