//! Scripts with known responses, and random ones that Z3 judges.

mod agreement;
mod generator;
mod interpolants;
mod scripts;
mod splits;
mod z3;

use std::ops::Range;

/// Invar's responses to a script.
fn respond(script: &str) -> String {
    let mut out = Vec::new();
    invar_smtlib::run(script, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// The seeds that `INVAR_SEEDS=FROM..TO` names, or else the first `count`.
fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("INVAR_SEEDS") else { return 0..count };
    let (from, to) = range.split_once("..").expect("INVAR_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}
