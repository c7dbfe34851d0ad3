//! A small, deterministic SMT solver with interpolation.
//!
//! It decides quantifier-free formulas over integers, bit-vectors, arrays and uninterpreted
//! functions, by one CDCL(T) search. Every `Sat` has been checked by evaluating the model.
//!
//! ```
//! use invar_base::Task;
//! use invar_smt::{Answer, Solver, Sort, Terms};
//!
//! let (mut terms, mut solver) = (Terms::new(), Solver::new());
//! let (x, y) = (terms.variable("x", Sort::Int), terms.variable("y", Sort::Int));
//! solver.assert(terms.less(x, y));
//! let reverse = terms.less(y, x);
//! Task::new(|fuel| async move {
//!     assert_eq!(solver.check(&mut terms, &[], u64::MAX, &fuel).await, Answer::Sat);
//!     assert_eq!(solver.check(&mut terms, &[reverse], u64::MAX, &fuel).await, Answer::Unsat);
//!     assert_eq!(solver.core(), [reverse]);
//! })
//! .finish();
//! ```

mod arithmetic;
mod arrays;
mod atoms;
mod bits;
mod congruence;
mod interpolation;
mod partition;
mod preprocess;
mod search;
mod solver;
mod theory;

pub use interpolation::{Interpolation, interpolate, project};
pub use invar_terms::{self as terms, *};
pub use solver::{Answer, Reason, Solver};
