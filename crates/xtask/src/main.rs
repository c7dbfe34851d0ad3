//! Sets up, builds, serves, tests and measures Invar.
fn main() {}
