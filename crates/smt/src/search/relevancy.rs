//! Finds the terms that justify the truth values of the roots under a total assignment, after de
//! Moura and Bjørner, "Relevancy propagation" (2007).
//!
//! A false conjunction needs one false operand, and an `Ite` one branch. Nothing else needs a value
//! that is consistent, so no lemma is spent on it. Unlike in the paper, this is done once at each
//! final check and not as literals are assigned.

use invar_sat::Solver;
use invar_terms::{Op, Sort, Terms};

use super::Theories;
use crate::atoms::{Atoms, EntryId, Kind};
use crate::theory::Relevant;

#[derive(Default)]
pub(super) struct Relevancy {
    round: u32,
    pending: Vec<(EntryId, bool)>,
    /// Arithmetic and bit-vector operators, other than sums.
    pub operations: Relevant,
    /// Variables and applications.
    pub symbols: Vec<EntryId>,
    /// Reads, and all terms that are arrays.
    pub arrays: Vec<EntryId>,
}

impl Theories {
    pub(super) fn mark_relevant(&mut self, terms: &Terms, sat: &mut Solver) {
        let (atoms, Relevancy { round, pending, operations, symbols, arrays }) =
            (&mut self.atoms, &mut self.relevancy);
        *round += 1;
        operations.clear();
        symbols.clear();
        arrays.clear();
        for &root in &self.lemma_roots {
            pending.extend((atoms.truth(sat, root) != Some(true)).then_some((root, false)));
        }
        for &(root, is_asserted) in self.roots.iter().rev() {
            pending.push((root, is_asserted || atoms.truth(sat, root) == Some(true)));
        }
        let mut work = 0;
        while let Some((id, value)) = pending.pop() {
            work += 1;
            if std::mem::replace(&mut atoms.entries[id].relevant_in, *round) == *round {
                continue;
            }
            let (entry, operands) = (&atoms.entries[id], atoms.operands(id));
            let as_assigned =
                |&operand: &EntryId| (operand, atoms.truth(sat, operand) == Some(true));
            match entry.kind {
                Kind::Not => pending.push((operands[0], !value)),
                Kind::And if value => pending.extend(operands.iter().map(|&each| (each, true))),
                Kind::And => {
                    work += operands.len() as u64;
                    pending
                        .extend(best_false(atoms, sat, operands, *round).map(|each| (each, false)));
                }
                Kind::Ite => {
                    let condition = as_assigned(&operands[0]);
                    pending.extend([condition, (operands[2 - usize::from(condition.1)], value)]);
                }
                _ => pending.extend(operands.iter().map(as_assigned)),
            }
            match entry.kind {
                Kind::Numeric if terms.op(entry.term) == Op::Sum => {}
                Kind::Numeric => _ = operations.insert(entry.term),
                Kind::Variable | Kind::Application => symbols.push(id),
                _ => {}
            }
            if entry.kind == Kind::Array || matches!(terms.sort(entry.term), Sort::Array(_)) {
                arrays.push(id);
            }
            if entry.kind != Kind::Equality || !value {
                pending.extend(entry.companion.map(|companion| (companion, true)));
            }
        }
        sat.charge(work + 2 * operations.len() as u64);
    }
}

/// A false operand that is relevant anyway, or else the one that has been false longest.
fn best_false(atoms: &Atoms, sat: &Solver, operands: &[EntryId], round: u32) -> Option<EntryId> {
    let mut best = (usize::MAX, None);
    for &operand in operands {
        let entry = &atoms.entries[operand];
        let Some(lit) = entry.lit.filter(|&lit| sat.value(lit) == Some(false)) else { continue };
        if entry.relevant_in == round {
            return Some(operand);
        }
        best = best.min((sat.position_of(lit.var()), Some(operand)));
    }
    best.1
}
