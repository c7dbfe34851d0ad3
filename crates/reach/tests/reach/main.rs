//! Tests of the decision procedure.

mod random;
mod theorems;

use invar_base::Task;
use invar_reach::{Answer, Logic, TermId, satisfy};

/// The answer, and the fuel that it took.
fn decide(logic: &mut Logic, formula: TermId, budget: u64) -> (Answer, u64) {
    Task::new(|fuel| async move { (satisfy(logic, formula, budget, &fuel).await, fuel.spent()) })
        .finish()
}
