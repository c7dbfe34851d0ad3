//! A decision procedure for reachability in linked structures.
