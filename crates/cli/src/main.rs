//! The command line of the Invar C verifier.
fn main() {}
