//! Replaces equivalent literals by one of them. The literals of a strongly connected component of
//! the binary implication graph are equivalent, and Tarjan's algorithm finds the components.

use crate::clauses::Header;
use crate::{Lit, Solver, StepId, Var};

const FINISHED: u32 = u32::MAX;

impl Solver {
    pub(super) fn substitute_equivalents(&mut self) {
        let representatives = self.find_representatives();
        let mut replacements: Vec<Lit> = (0..representatives.len()).map(Lit::from_index).collect();
        let mut is_changed = false;
        for lit in (1..self.var_count()).map(|index| Var::new(index).positive()) {
            let representative = representatives[lit.index()];
            if representative == representatives[(!lit).index()] {
                return self.refute(StepId::new(0));
            }
            if representative != lit && self.flags[lit.var().index()].is_removable {
                replacements[lit.index()] = representative;
                replacements[(!lit).index()] = !representative;
                self.removed.keep(&[lit, !representative]);
                self.removed.keep(&[!lit, representative]);
                self.remove(lit.var());
                is_changed = true;
            }
        }
        if !is_changed {
            return;
        }
        let mut replaced = Vec::new();
        for position in 0..self.clauses.listed.len() {
            let clause = self.clauses.listed[position];
            let header = self.clauses.header(clause);
            replaced.clear();
            replaced
                .extend(self.clauses.literals(clause).iter().map(|lit| replacements[lit.index()]));
            if !header.is_garbage() && replaced != self.clauses.literals(clause) {
                self.pending.push(&replaced, header.with(Header::COMPARED, false), StepId::new(0));
                self.touch(clause);
                self.clauses.discard(clause);
            }
        }
        self.collect();
    }

    /// For each literal, the one of its component that cannot be removed, or else is oldest.
    fn find_representatives(&mut self) -> Vec<Lit> {
        let count = self.values.len();
        let mut representatives: Vec<Lit> = (0..count).map(Lit::from_index).collect();
        let mut lowest = vec![0; count];
        let (mut component, mut path, mut visits) = (Vec::new(), Vec::new(), 0);
        for root in (2..count).map(Lit::from_index) {
            let mut entered =
                (lowest[root.index()] == 0 && self.value(root).is_none()).then_some(root);
            loop {
                if let Some(lit) = entered.take() {
                    visits += 1;
                    lowest[lit.index()] = visits;
                    path.push((lit, 0, visits, component.len()));
                    component.push(lit);
                }
                let Some((lit, next, visit, start)) = path.last_mut() else { break };
                let Some(&watch) = self.watches.of(!*lit).get(*next) else {
                    if lowest[lit.index()] == *visit {
                        let rank =
                            |lit: &&Lit| (self.flags[lit.var().index()].is_removable, lit.var());
                        let best = *component[*start..].iter().min_by_key(rank).unwrap_or(lit);
                        for member in component.drain(*start..) {
                            (representatives[member.index()], lowest[member.index()]) =
                                (best, FINISHED);
                        }
                    }
                    path.pop();
                    continue;
                };
                let implied = watch.blocker;
                if watch.is_binary() && self.value(implied).is_none() {
                    if lowest[implied.index()] == 0 {
                        entered = Some(implied);
                        continue;
                    }
                    lowest[lit.index()] = lowest[lit.index()].min(lowest[implied.index()]);
                }
                *next += 1;
            }
        }
        self.work += 2 * count as u64 + self.clauses.listed.len() as u64;
        representatives
    }
}
