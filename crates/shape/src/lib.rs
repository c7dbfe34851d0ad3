//! Shape analysis for the Invar C verifier.

pub mod abstraction;
pub mod contracts;
pub mod heap;
pub mod numbers;
