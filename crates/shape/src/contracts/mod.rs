//! Contracts about linked structures, on abstract heaps and in the logic of reachability.
//!
//! `docs/internals/reachability.md` describes both.

mod counterexample;
mod deduction;
mod invariants;
mod queries;
mod symbolic;

pub use deduction::deduce;
