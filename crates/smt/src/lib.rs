//! A small, deterministic SMT solver with interpolation.
