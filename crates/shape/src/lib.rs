//! Shape analysis for the Invar C verifier.

pub mod abstraction;
pub mod calls;
pub mod contracts;
pub mod drawing;
pub mod heap;
pub mod numbers;
