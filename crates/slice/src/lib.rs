//! Program dependences and slices for the Invar C verifier.
