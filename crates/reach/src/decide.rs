//! Satisfiability: refutation at growing depths, in turn with a search of heaps of growing sizes.

use invar_base::Fuel;
use invar_smt::TermId;

use crate::{Field, Heap, Logic, Outcome, Prover};

pub enum Answer {
    /// A model that direct evaluation has checked. None has fewer addresses, unless the budget ran
    /// out while those were searched.
    Sat(Heap),
    Unsat,
    Unknown,
}

/// Whether a formula has a finite model, within about `budget` fuel. A formula is valid if its
/// negation has none.
pub async fn satisfy(logic: &mut Logic, formula: TermId, budget: u64, fuel: &Fuel) -> Answer {
    let deadline = fuel.spent().saturating_add(budget);
    let mut prover = Prover::default();
    prover.assert(logic, formula);
    let mut size = 0;
    for depth in 1.. {
        let (found, end) = match prover.check(logic, &[], depth, deadline, fuel).await {
            Outcome::Refuted => return Answer::Unsat,
            Outcome::Unknown => break,
            Outcome::Open(_) => (None, 2 * depth as usize + 2),
            Outcome::Model(heap) => (Some(heap.clone()), heap.size()),
        };
        while size < end {
            match model_of_size(logic, formula, (size, &[]), deadline, fuel).await {
                Answer::Sat(heap) => return Answer::Sat(heap),
                Answer::Unsat => size += 1,
                Answer::Unknown => return found.map_or(Answer::Unknown, Answer::Sat),
            }
        }
        if let Some(heap) = found {
            return Answer::Sat(heap);
        }
    }
    Answer::Unknown
}

/// A model of a size, as [`Prover::bounded`] counts it, searched for until `fuel` has spent `deadline`.
pub async fn model_of_size(
    logic: &mut Logic,
    formula: TermId,
    (size, counted): (usize, &[Field]),
    deadline: u64,
    fuel: &Fuel,
) -> Answer {
    let mut prover = Prover::bounded(logic, size, counted);
    prover.assert(logic, formula);
    match prover.check(logic, &[], u32::MAX, deadline, fuel).await {
        Outcome::Model(heap) => Answer::Sat(heap),
        Outcome::Refuted => Answer::Unsat,
        Outcome::Open(_) | Outcome::Unknown => Answer::Unknown,
    }
}
