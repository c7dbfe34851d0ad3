//! User-defined properties for the Invar C verifier.
