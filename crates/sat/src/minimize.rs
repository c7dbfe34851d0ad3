//! Makes a learnt clause shorter without adding a level to it: recursive minimisation (Sörensson and
//! Biere, "Minimizing learned clauses", 2009), and then shrinking level by level.
//!
//! Both run while the clause's variables are marked `Seen`, and keep its first literal first.

use std::mem::take;

use crate::analyze::Mark;
use crate::order::key;
use crate::{Lit, Solver, Theory, Var};

impl Solver {
    /// Drops each literal that the others imply.
    pub(crate) fn minimize(&mut self, learned: &mut Vec<Lit>, theory: &mut dyn Theory) {
        let mut kept = 1;
        for position in 1..learned.len() {
            if !self.is_implied(learned[position].var(), theory) {
                learned[kept] = learned[position];
                kept += 1;
            }
        }
        learned.truncate(kept);
    }

    /// Replaces all literals of one level by their implication point, where that brings in no
    /// other literal (Fleury and Biere, "Efficient all-UIP learned clause minimization", 2021).
    pub(crate) fn shrink(&mut self, learned: &mut Vec<Lit>, theory: &mut dyn Theory) {
        let mut sorted = take(&mut self.analysis.sorted);
        sorted.clear();
        sorted.extend(learned.drain(1..).map(|lit| key(self.position_of(lit.var()) as u32, lit.0)));
        sorted.sort_unstable();
        self.analysis.signs.resize(self.flags.len(), 0);
        let mut end = sorted.len();
        while end > 0 {
            let level_start =
                self.level_starts[self.level_of(Lit(sorted[end - 1] as u32).var()) as usize - 1];
            let start =
                sorted[..end].partition_point(|&entry| (entry >> 32) < u64::from(level_start));
            let block = &sorted[start..end];
            match if block.len() > 1 { self.dominator(block, theory) } else { None } {
                Some(dominator) => learned.push(!dominator),
                None => learned.extend(block.iter().rev().map(|&entry| Lit(entry as u32))),
            }
            end = start;
        }
        self.analysis.sorted = sorted;
    }

    /// The latest literal that implies all of a block, which is of one level and sorted by position.
    fn dominator(&mut self, block: &[u64], theory: &mut dyn Theory) -> Option<Lit> {
        let top = (block[block.len() - 1] >> 32) as usize;
        let level = self.level_of(self.trail[top].var());
        block.iter().for_each(|&entry| self.analysis.signs[Lit(entry as u32).var().index()] = 1);
        let (mut open, mut position, mut has_failed) = (block.len(), top + 1, false);
        loop {
            position -= 1;
            let var = self.trail[position].var();
            if take(&mut self.analysis.signs[var.index()]) == 0 {
                continue;
            }
            open -= 1;
            if open == 0 {
                self.work += (top - position) as u64 / 4;
                return (!has_failed).then_some(self.trail[position]);
            }
            if has_failed {
                continue;
            }
            let reason = self.reason(var, theory);
            self.work += 3;
            for index in 0..self.clauses.size(reason) {
                let cause = self.clauses.literals(reason)[index].var();
                if self.level_of(cause) == level {
                    if cause != var
                        && std::mem::replace(&mut self.analysis.signs[cause.index()], 1) == 0
                    {
                        open += 1;
                    }
                } else if self.level_of(cause) != 0 {
                    has_failed = match self.analysis.marks[cause.index()] {
                        Mark::Clear => !self.is_implied(cause, theory),
                        mark => mark == Mark::NotImplied,
                    };
                    if has_failed {
                        break;
                    }
                }
            }
        }
    }

    /// A literal can follow from the clause only if the clause has an earlier one of its level.
    #[inline]
    fn may_be_implied(&self, var: Var) -> bool {
        let assignment = self.assignments[var.index()];
        let note = self.analysis.levels[assignment.level as usize];
        note.conflict == self.conflicts && note.earliest < assignment.position
    }

    /// Whether every path of reasons from `root` ends in another literal of the clause.
    fn is_implied(&mut self, root: Var, theory: &mut dyn Theory) -> bool {
        if !self.may_be_implied(root) {
            return false;
        }
        let (mut var, mut clause, mut next) = (root, self.reason(root, theory), 0);
        loop {
            let marks = &self.analysis.marks;
            let is_settled = |cause: Var| {
                matches!(marks[cause.index()], Mark::Seen | Mark::Implied)
                    || cause == var
                    || self.level_of(cause) == 0
            };
            let rest = &self.clauses.literals(clause)[next as usize..];
            let open = rest
                .iter()
                .position(|lit| !is_settled(lit.var()))
                .map(|offset| (offset, rest[offset].var()));
            self.work += 2;
            let Some((offset, cause)) = open else {
                let Some(caller) = self.analysis.stack.pop() else { return true };
                self.analysis.mark(var, Mark::Implied);
                (var, clause, next) = caller;
                continue;
            };
            self.analysis.stack.push((var, clause, next + offset as u32 + 1));
            if self.analysis.marks[cause.index()] == Mark::NotImplied || !self.may_be_implied(cause)
            {
                while let Some((failed, ..)) = self.analysis.stack.pop() {
                    if failed != root {
                        self.analysis.mark(failed, Mark::NotImplied);
                    }
                }
                return false;
            }
            (var, clause, next) = (cause, self.reason(cause, theory), 0);
        }
    }
}
