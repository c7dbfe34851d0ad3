//! Programs made from programs, for engines to work on.

mod derived;
mod extract;
mod fingerprint;
mod modular;
mod probe;
mod references;

pub use derived::{Derived, Provenance};
pub use extract::{Extract, checks_from, extract};
pub use fingerprint::{Fingerprint, LineTable, Lines};
pub use modular::{Calls, Loops, Mode, Modular, modular};
pub use probe::precondition_probe;
