//! Unit propagation with two watched literals and blocking literals.
//!
//! The search for a new watch goes round the clause from where it last ended (Gent, "Optimal
//! implementation of watched literals", 2013). Watches that change lists are moved after the scan,
//! because all lists share one pool.

use crate::Solver;
use crate::clauses::{ClauseId, Watch};
use crate::solver::{Assignment, FALSE, TRUE};

impl Solver {
    /// Propagates to a fixed point, or returns a clause that is false.
    pub(crate) fn propagate(&mut self) -> Option<ClauseId> {
        let level = self.level();
        let (values, assignments) = (&mut self.values[..], &mut self.assignments[..]);
        let mut conflict = None;
        // In half units of fuel.
        let mut work = 0;
        while conflict.is_none() && self.propagated < self.trail.len() {
            let falsified = !self.trail[self.propagated];
            self.propagated += 1;
            let watches = self.watches.of(falsified);
            work += 3 + watches.len() as u64 / 2;
            let (mut read, mut kept) = (0, 0);
            while let Some(&watch) = watches.get(read) {
                read += 1;
                watches[kept] = watch;
                kept += 1;
                let mut other = watch.blocker;
                if values[other.index()] == TRUE {
                    continue;
                }
                if !watch.is_binary() {
                    work += 3;
                    let (header, literals) = self.clauses.open(watch.clause());
                    let [first, second, rest @ ..] = literals else {
                        unreachable!("a watched clause is long")
                    };
                    other.0 = first.0 ^ second.0 ^ falsified.0;
                    watches[kept - 1].blocker = other;
                    if values[other.index()] == TRUE {
                        continue;
                    }
                    let saved = (*header >> 16) as usize;
                    let found = match rest[saved..]
                        .iter()
                        .position(|lit| values[lit.index()] != FALSE)
                    {
                        Some(offset) => Some(saved + offset),
                        None => rest[..saved].iter().position(|lit| values[lit.index()] != FALSE),
                    };
                    if let Some(found) = found {
                        *header = *header & 0xffff | (found as u32) << 16;
                        let replacement = rest[found];
                        if values[replacement.index()] == TRUE {
                            watches[kept - 1].blocker = replacement;
                        } else {
                            (*first, *second, rest[found]) = (other, replacement, falsified);
                            self.moved_watches
                                .push((replacement, Watch::new(other, watch.clause(), false)));
                            kept -= 1;
                        }
                        continue;
                    }
                }
                if values[other.index()] == FALSE {
                    conflict = Some(watch.clause());
                    watches.copy_within(read.., kept);
                    kept += watches.len() - read;
                    break;
                }
                values[other.index()] = TRUE;
                values[(!other).index()] = FALSE;
                assignments[other.var().index()] =
                    Assignment { level, position: self.trail.len() as u32, reason: watch.clause() };
                self.trail.push(other);
            }
            self.watches.truncate(falsified, kept);
            while let Some((lit, watch)) = self.moved_watches.pop() {
                self.watches.push(lit, watch);
            }
        }
        self.work += work / 2;
        conflict
    }
}
