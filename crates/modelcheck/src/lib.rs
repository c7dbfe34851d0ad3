//! The solver-based engines of the Invar C verifier.

mod bmc;
mod context;
mod symex;
mod tally;
mod witness;

pub use bmc::bmc;
pub use context::{Context, Invariants};
pub use symex::symex;
