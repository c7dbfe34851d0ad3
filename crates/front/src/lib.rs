//! Preprocesses, parses, types and lowers C for the Invar verifier.

pub mod library;
pub mod syntax;
