//! Exact linear arithmetic for the Invar SMT solver and numeric domains.
