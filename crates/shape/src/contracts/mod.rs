//! Contracts about linked structures, on abstract heaps and in the logic of reachability.
//!
//! `docs/internals/reachability.md` describes both.

mod counterexample;
mod deduction;
mod given;
mod invariants;
mod queries;
mod symbolic;
mod truth;

pub use deduction::{deduce, is_direct};
pub use given::{given_call, start};
pub use truth::holds;
