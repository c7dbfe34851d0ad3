//! The abstract interpreter of the Invar C verifier.
