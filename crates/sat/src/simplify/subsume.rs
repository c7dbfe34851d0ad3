//! Backward subsumption and self-subsuming resolution, as in Eén and Biere (2005): a clause removes
//! its supersets, and shortens those that would be supersets but for one negated literal.

use super::Elimination;
use crate::clauses::{ClauseId, Header};
use crate::{Lit, Solver};

const OCCURRENCE_LIMIT: usize = 500;

impl Elimination {
    pub(super) fn subsume_with(&mut self, clause: ClauseId, solver: &mut Solver) {
        let header = solver.clauses.header(clause);
        solver.work += 3;
        if header.is_garbage() || header.has(Header::COMPARED) {
            return;
        }
        solver.clauses.set_header(clause, header.with(Header::COMPARED, true));
        let count =
            |lit: Lit| self.occurrences[lit.index()].len() + self.occurrences[(!lit).index()].len();
        let literals = solver.clauses.literals(clause);
        let Some(rarest) = literals.iter().copied().min_by_key(|&lit| count(lit)) else { return };
        if count(rarest) > OCCURRENCE_LIMIT {
            return;
        }
        literals.iter().for_each(|lit| self.is_marked[lit.index()] = true);
        let mut found = Vec::new();
        for &other in [rarest, !rarest].iter().flat_map(|lit| &self.occurrences[lit.index()]) {
            solver.work += 1;
            let others = solver.clauses.literals(other);
            if other == clause
                || others.len() < literals.len()
                || solver.clauses.header(other).is_garbage()
            {
                continue;
            }
            solver.work += others.len() as u64 / 4;
            let shared = others.iter().filter(|lit| self.is_marked[lit.index()]).count();
            if shared == literals.len() {
                found.push((other, None));
            } else if shared + 1 == literals.len()
                && let Some(&negated) = others.iter().find(|&&lit| self.is_marked[(!lit).index()])
            {
                found.push((other, Some(negated)));
            }
        }
        literals.iter().for_each(|lit| self.is_marked[lit.index()] = false);
        for (other, negated) in found {
            if let Some(lit) = negated {
                solver.work += self.occurrences[lit.index()].len() as u64 / 8;
                self.occurrences[lit.index()].retain(|&listed| listed != other);
                self.strengthen(other, lit, solver);
            } else {
                solver.touch(other);
                solver.clauses.discard(other);
            }
        }
    }
}
