//! Preprocesses, parses, types and lowers C for the Invar verifier.
