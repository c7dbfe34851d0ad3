//! Programs made from programs, for engines to work on.

mod derived;
pub mod dominators;
mod extract;
mod fingerprint;
mod lists;
mod modular;
mod probe;
mod references;
mod termination;

pub use derived::{Derived, Names, Provenance};
pub use extract::{Extract, checks_from, extract};
pub use fingerprint::{Fingerprint, LineTable, Lines};
pub use lists::Lists;
pub use modular::{Calls, Loops, Mode, Modular, modular};
pub use probe::precondition_probe;
pub use references::{Refers, Visitor, map_operands};
pub use termination::{Termination, termination};
