//! The SAT solver and circuits under the Invar SMT solver.
