//! The SAT solver and circuits under the Invar SMT solver.
//!
//! [`Solver`] is incremental: clauses, variables and assumptions may be added between calls, and by
//! a [`Theory`] in the middle of one. It counts its work, stops when told, and resumes.
//!
//! ```
//! use invar_sat::{NoTheory, Solver, Status, Tag};
//!
//! let mut solver = Solver::new();
//! let [rain, wet] = [(); 2].map(|()| solver.new_var().positive());
//! solver.add_clause(&[!rain, wet], Tag(0));
//! assert_eq!(solver.solve(&[rain], &mut NoTheory, u64::MAX), Status::Sat);
//! assert_eq!(solver.value(wet), Some(true));
//! assert_eq!(solver.solve(&[rain, !wet], &mut NoTheory, u64::MAX), Status::Unsat);
//! assert_eq!(solver.core(), [rain, !wet]);
//! ```

mod analyze;
mod circuit;
mod clauses;
mod derive;
mod integrate;
mod literal;
mod minimize;
mod order;
mod proof;
mod propagate;
mod reduce;
mod schedule;
mod search;
mod simplify;
mod solver;
mod theory;

pub use circuit::{Circuit, Edge, Word, signed_width, unsigned_width};
pub use literal::{Lit, Var};
pub use proof::{Link, Proof, Step, StepId, Tag};
pub use search::Status;
pub use solver::Solver;
pub use theory::{NoTheory, Theory};
