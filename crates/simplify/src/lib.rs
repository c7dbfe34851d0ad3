//! Program simplification for the Invar C verifier.
