//! Asks whether a premise of a symbolic run can hold, by refutation and by small models in turn.

use invar_base::Fuel;
use invar_reach::{Answer, Heap, Outcome, Prover, TermId, model_of_size};

use super::symbolic::Machine;

/// After each generation of lemmas, a model with at most so many cells is looked for.
const SIZES: [usize; 3] = [3, 4, 6];

/// A model of a formula in which the clauses that were passed on the way hold too. Those are added
/// only when they matter.
pub async fn ask(machine: &mut Machine<'_>, formula: TermId, deadline: u64, fuel: &Fuel) -> Answer {
    let cells = machine.cells(&machine.start);
    let logic = &mut machine.logic;
    let mentioned = logic.terms.variables(&[formula]);
    let mut unused = machine.record.passed.clone();
    unused.retain(|passed| mentioned.contains(&passed.0));
    // Until a loop's invariant is found most queries have a model, and a small one is found sooner.
    let mut depth = u32::from(machine.record.loops.is_empty());
    let (mut prover, mut whole) = (Prover::default(), formula);
    prover.assert(logic, formula);
    loop {
        let mut found: Option<Heap> = match prover.check(logic, &[], depth, deadline, fuel).await {
            Outcome::Refuted => return Answer::Unsat,
            Outcome::Unknown => return Answer::Unknown,
            Outcome::Model(heap) => Some(heap),
            Outcome::Open(_) => {
                let Some(&size) = SIZES.get(depth as usize) else { return Answer::Unknown };
                match model_of_size(logic, whole, (size, &cells), deadline, fuel).await {
                    Answer::Sat(heap) => Some(heap),
                    _ => None,
                }
            }
        };
        let count = unused.len();
        unused.retain(|&(stand_in, clause)| {
            let meaning = logic.terms.implies(stand_in, clause);
            let is_needed = found.as_mut().map_or(depth > 0, |heap| !heap.holds(logic, meaning));
            if is_needed {
                prover.assert(logic, meaning);
                whole = logic.terms.and(whole, meaning);
            }
            !is_needed
        });
        match found {
            Some(heap) if unused.len() == count => return Answer::Sat(heap),
            Some(_) => {}
            None => depth += 1,
        }
    }
}
