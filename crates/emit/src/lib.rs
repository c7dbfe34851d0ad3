//! Writes the programs of the Invar C verifier as C.
