//! The solver-based engines of the Invar C verifier.
