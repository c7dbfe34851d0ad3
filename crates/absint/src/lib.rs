//! The abstract interpreter: proves checks by computing invariants, and says what it knows.
//!
//! | Module | Its job |
//! |---|---|
//! | `structure` | What the program's shape settles: orders, liveness, the call graph |
//! | `memory`, `notes`, `state` | What an abstract state is |
//! | `semantics` | What expressions and statements do to one state |
//! | `iteration` | Fixpoints over loops and calls |
//! | `symbolic` | Histories, their formulas, and best transformers, for an [`Oracle`] |
//! | `settings`, `rungs`, `equipment` | The passes from cheap to precise, and what they need |
//! | `ladder`, `backward`, `ranking` | Running them, and what they post |
//! | `evidence` | States as the facts of a proof |
//! | `present`, `recording` | States and steps in the user's terms |
//!
//! States and their semantics are generic over the numeric domain.

mod backward;
mod equipment;
mod evidence;
mod iteration;
mod ladder;
mod memory;
mod notes;
mod present;
mod ranking;
mod recording;
mod rungs;
mod segments;
mod semantics;
mod settings;
mod state;
mod structure;
mod symbolic;

pub use equipment::Equipment;
pub use ladder::{analyse, invariants_of_each_pass, verify};
pub use present::{Invariants, Probe, Recording};
pub use recording::record;
pub use symbolic::{Formula, FormulaId, Formulas, NewOracle, Oracle, Reply, abstraction};

/// The one domain that the iterator is compiled for: any product of domains.
type Numbers = symbolic::Traced;
