//! Programs made from programs, for engines to work on.

mod modular;
mod probe;

pub use modular::{Calls, Loops, Modular, Mode, modular};
pub use probe::precondition_probe;
