//! The proof checker of the Invar C verifier.
