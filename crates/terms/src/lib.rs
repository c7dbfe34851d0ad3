//! Hash-consed, rewritten formulas for the Invar SMT solver.
