//! Programs as formulas, for the Invar C verifier.
