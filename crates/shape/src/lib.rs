//! Shape analysis for the Invar C verifier.

pub mod abstraction;
pub mod calls;
pub mod contracts;
pub mod drawing;
pub mod fixpoint;
pub mod heap;
mod ladder;
pub mod numbers;
pub mod semantics;

pub use ladder::{LADDER, applies, verify};
