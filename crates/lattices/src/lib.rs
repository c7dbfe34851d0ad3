//! Sets of single numbers, and the persistent map that states are made of. The abstract interpreter
//! and the encoding both compute with these.

mod float;
mod interval;
mod lattice;
mod map;
mod operators;
mod strided;

pub use float::FloatInterval;
pub use interval::{INFINITY, Interval};
pub use lattice::{Lattice, Merge, Truth};
pub use map::{Map, Unmatched};
pub use strided::{Strided, gcd};
