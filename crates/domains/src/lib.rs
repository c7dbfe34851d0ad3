//! Abstract domains of the Invar C verifier.
