//! Abstract domains: sets of numbers, and of valuations, that an analysis can compute with.
//!
//! [`Lattice`] is all that iteration needs, and [`Numeric`] all that the meaning of statements
//! needs. A new numeric domain implements those two and changes nothing else.

mod intervals;
mod linear;
mod numeric;
mod relations;
mod search;
mod term;

pub use intervals::Intervals;
pub use invar_lattices::*;
pub use linear::Linear;
pub use numeric::{Feasible, Infeasible, Numeric};
pub use relations::Relations;
pub use term::{Dimension, Form, Term};
