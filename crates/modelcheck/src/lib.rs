//! The solver-based engines of the Invar C verifier.

mod bmc;
mod context;
mod induction;
mod symex;
mod tally;
mod witness;

pub use bmc::bmc;
pub use context::{Context, Invariants};
pub use induction::induction;
pub use symex::symex;
mod predicates;
pub use predicates::{predicates, record};
