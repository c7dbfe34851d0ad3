//! Seeded tests of the SAT solver and its circuits.

mod checker;
mod circuits;
mod hard;
mod sequences;

use invar_sat::{Lit, Solver, Status, Theory};

/// Solves in small slices, to exercise every point at which the search can stop.
fn solve_in_slices(
    solver: &mut Solver,
    assumptions: &[Lit],
    theory: &mut dyn Theory,
    slice: u64,
) -> bool {
    loop {
        match solver.solve(assumptions, theory, slice) {
            Status::Paused => {}
            status => return status == Status::Sat,
        }
    }
}

fn satisfies(solver: &Solver, clause: &[Lit]) -> bool {
    clause.iter().any(|&lit| solver.value(lit) == Some(true))
}
