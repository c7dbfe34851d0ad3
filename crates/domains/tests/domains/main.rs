//! Every domain against the lattice laws, and against the IR's concrete arithmetic.

mod floats;
mod laws;
mod maps;
mod operators;
mod valuations;
