//! Abstract domains: sets of numbers, and of valuations, that an analysis can compute with.
//!
//! [`Lattice`] is all that iteration needs, and [`Numeric`] all that the meaning of statements
//! needs. A new numeric domain implements those two and changes nothing else.

mod float;
mod interval;
mod intervals;
mod lattice;
mod linear;
mod map;
mod numeric;
mod operators;
mod relations;
mod search;
mod strided;
mod term;

pub use float::FloatInterval;
pub use interval::{INFINITY, Interval};
pub use intervals::Intervals;
pub use lattice::{Lattice, Merge, Truth};
pub use linear::Linear;
pub use map::{Map, Unmatched};
pub use numeric::{Feasible, Infeasible, Numeric};
pub use relations::Relations;
pub use strided::{Strided, gcd};
pub use term::{Dimension, Form, Term};
