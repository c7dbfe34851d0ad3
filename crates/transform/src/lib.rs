//! Programs made from programs, for engines to work on.
