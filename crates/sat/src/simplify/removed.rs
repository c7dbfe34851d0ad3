//! The clauses of removed variables: they give those variables values, and bring them back.
//!
//! A clause or an assumption that mentions a removed variable restores its clauses, and those restore
//! the variables that were removed later (Nadel, Ryvchin and Strichman, "Preprocessing in
//! incremental SAT", 2012). So removal never changes what later calls mean.

use crate::clauses::Header;
use crate::solver::{FALSE, TRUE, UNASSIGNED};
use crate::{Lit, Solver, StepId, Var};

#[derive(Default)]
pub(crate) struct Removed {
    /// Clauses, each ended by `Lit::FALSE`.
    literals: Vec<Lit>,
    /// Each variable with the range of its clauses, in the order of removal. A variable is never
    /// removed twice. Its `Assignment::position` is its place here.
    entries: Vec<(Var, u32, u32)>,
    is_extended: bool,
}

impl Removed {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn word_count(&self) -> u64 {
        self.literals.len() as u64
    }

    /// Keeps a clause of the variable that is removed next.
    pub fn keep(&mut self, literals: &[Lit]) {
        self.literals.extend_from_slice(literals);
        self.literals.push(Lit::FALSE);
    }

    fn clauses(&self, entry: usize) -> impl Iterator<Item = &[Lit]> {
        let (_, start, end) = self.entries[entry];
        self.literals[start as usize..end as usize]
            .split(|&lit| lit == Lit::FALSE)
            .filter(|clause| !clause.is_empty())
    }
}

impl Solver {
    /// Removes a variable whose clauses have just been kept.
    pub(super) fn remove(&mut self, var: Var) {
        let removed = &mut self.removed;
        let assignment = &mut self.assignments[var.index()];
        (assignment.level, assignment.position) = (u32::MAX, removed.entries.len() as u32);
        let start = removed.entries.last().map_or(0, |entry| entry.2);
        removed.entries.push((var, start, removed.literals.len() as u32));
        self.flags[var.index()].is_removed = true;
    }

    /// Brings a variable back if it was removed, and keeps it: what was mentioned once will be again.
    #[inline]
    pub(crate) fn restore(&mut self, var: Var) {
        let flags = &mut self.flags[var.index()];
        if flags.is_removed {
            (flags.is_removed, flags.is_removable) = (false, false);
            self.order.reopen(var);
            for clause in self.removed.clauses(self.position_of(var)) {
                self.pending.push(clause, Header::PERMANENT, StepId::new(0));
            }
        }
    }

    /// Gives values to the removed variables, last removed first.
    pub(crate) fn extend_model(&mut self) {
        for (entry, &(var, ..)) in self.removed.entries.iter().enumerate().rev() {
            if !self.flags[var.index()].is_removed {
                continue;
            }
            let needs_true = |clause: &[Lit]| {
                clause.iter().all(|&lit| lit == var.positive() || self.values[lit.index()] == FALSE)
            };
            let lit = var.lit(self.removed.clauses(entry).any(needs_true));
            self.values[lit.index()] = TRUE;
            self.values[(!lit).index()] = FALSE;
            self.flags[var.index()].saved_phase = lit.is_positive();
        }
        self.work += self.removed.word_count() / 4;
        self.removed.is_extended = !self.removed.is_empty();
    }

    #[inline]
    pub(crate) fn retract_extension(&mut self) {
        if std::mem::take(&mut self.removed.is_extended) {
            for &(var, ..) in
                self.removed.entries.iter().filter(|entry| self.flags[entry.0.index()].is_removed)
            {
                self.values[var.lit(true).index()] = UNASSIGNED;
                self.values[var.lit(false).index()] = UNASSIGNED;
            }
        }
    }
}
