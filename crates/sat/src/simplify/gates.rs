//! Finds the clauses that define a variable, so that its elimination needs fewer resolvents.
//!
//! Clauses define a variable if they are unsatisfiable once it is struck from them (Fleury and Biere,
//! "Mining definitions in Kissat with Kittens", 2022). Conjunctions of any size are found by their
//! shape. All other gates are found by truth tables over six variables, not by a nested solver.

use super::Elimination;
use crate::clauses::ClauseId;
use crate::{Solver, Var};

const COLUMNS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl Elimination {
    /// Moves the defining clauses to the front of the positive and the negative side, and counts them.
    pub(super) fn find_definition(
        &mut self,
        var: Var,
        sides: &mut [Vec<ClauseId>; 2],
        solver: &mut Solver,
    ) -> Option<[usize; 2]> {
        if sides[0].len() < 2 || sides[1].len() < 2 {
            return None;
        }
        solver.work += 4 * (sides[0].len() + sides[1].len()) as u64;
        let gate = (self.find_conjunction(var, &sides[0], &sides[1], solver))
            .or_else(|| self.find_conjunction(var, &sides[1], &sides[0], solver))
            .or_else(|| find_small_gate(var, sides, solver))?;
        Some(sides.each_mut().map(|side| {
            let mut count = 0;
            for position in 0..side.len() {
                if gate.contains(&side[position]) {
                    side.swap(count, position);
                    count += 1;
                }
            }
            count
        }))
    }

    /// A clause of `long`, with binary clauses of `short` that contradict each of its other literals.
    fn find_conjunction(
        &mut self,
        var: Var,
        long: &[ClauseId],
        short: &[ClauseId],
        solver: &Solver,
    ) -> Option<Vec<ClauseId>> {
        let binaries = short.iter().filter_map(|&clause| match *solver.clauses.literals(clause) {
            [first, second] => Some((clause, !if first.var() == var { second } else { first })),
            _ => None,
        });
        binaries.clone().for_each(|(_, lit)| self.is_marked[lit.index()] = true);
        let is_covered = |clause: &&ClauseId| {
            solver
                .clauses
                .literals(**clause)
                .iter()
                .all(|lit| lit.var() == var || self.is_marked[lit.index()])
        };
        let base = long.iter().find(is_covered);
        binaries.clone().for_each(|(_, lit)| self.is_marked[lit.index()] = false);
        let inputs = solver.clauses.literals(*base?);
        Some(
            binaries
                .filter(|(_, lit)| inputs.contains(lit))
                .map(|(clause, _)| clause)
                .chain(base.copied())
                .collect(),
        )
    }
}

/// Takes clauses, oldest first and from both sides in turn, while they fit into six variables.
fn find_small_gate(var: Var, sides: &[Vec<ClauseId>; 2], solver: &Solver) -> Option<Vec<ClauseId>> {
    let (mut inputs, mut tables, mut models) = (Vec::new(), Vec::new(), u64::MAX);
    for turn in 0..2 * sides[0].len().max(sides[1].len()) {
        let Some(&clause) = sides[turn % 2].get(turn / 2) else { continue };
        let others = solver.clauses.literals(clause).iter().filter(|lit| lit.var() != var);
        if inputs.len() + others.clone().filter(|lit| !inputs.contains(&lit.var())).count()
            > COLUMNS.len()
        {
            continue;
        }
        let mut table = 0;
        for lit in others {
            let column = inputs.iter().position(|&input| input == lit.var()).unwrap_or_else(|| {
                inputs.push(lit.var());
                inputs.len() - 1
            });
            table |= if lit.is_positive() { COLUMNS[column] } else { !COLUMNS[column] };
        }
        tables.push((clause, table));
        models &= table;
        if models == 0 {
            for position in (0..tables.len()).rev() {
                let others = tables.iter().enumerate().filter(|&(other, _)| other != position);
                if others.fold(u64::MAX, |models, (_, entry)| models & entry.1) == 0 {
                    tables.remove(position);
                }
            }
            return Some(tables.iter().map(|entry| entry.0).collect());
        }
    }
    None
}
