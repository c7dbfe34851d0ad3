//! The reference interpreter and testing engine of the Invar C verifier.
