//! SMT-LIB 2 scripts for the Invar SMT solver.
