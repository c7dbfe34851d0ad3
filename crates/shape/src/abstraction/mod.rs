//! From the states that statements give to the few that stand for them.

mod garbage;

pub use garbage::{Grip, Marking};
