//! The solver through its public calls. A `Sat` has always been checked by evaluation, so these
//! tests are about `Unsat`, about never giving up, and about state that is kept between queries.

mod arithmetic;
mod families;
mod generator;
mod interpolation;
mod resources;
mod sequences;

use invar_base::Task;
use invar_smt::{Answer, Solver, TermId, Terms};

fn check(solver: &mut Solver, terms: &mut Terms, assumptions: &[TermId]) -> Answer {
    check_within(solver, terms, assumptions, 1_000_000_000).0
}

/// The answer and the fuel that it cost.
fn check_within(
    solver: &mut Solver,
    terms: &mut Terms,
    assumptions: &[TermId],
    budget: u64,
) -> (Answer, u64) {
    Task::new(|fuel| async move {
        (solver.check(terms, assumptions, budget, &fuel).await, fuel.spent())
    })
    .finish()
}

fn solver_of(formulas: &[TermId]) -> Solver {
    let mut solver = Solver::new();
    formulas.iter().for_each(|&formula| solver.assert(formula));
    solver
}
