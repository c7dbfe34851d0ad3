//! Shape analysis for the Invar C verifier.
