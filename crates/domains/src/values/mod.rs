//! Sets of single numbers. [`Number`] is the reduced product of all of them.

mod congruences;
mod constants;
mod disintervals;
mod intervals;
mod number;
mod signs;

pub(crate) use intervals::square_roots;
pub(crate) use number::Kinds;
pub use number::Number;
