//! The abstract interpreter: proves checks by computing invariants, and says what it knows.
//!
//! | Module | Its job |
//! |---|---|
//! | `structure` | What the program's shape settles: orders, liveness, the call graph |
//! | `memory`, `notes`, `state` | What an abstract state is |
//! | `semantics` | What expressions and statements do to one state |
//! | `iteration` | Fixpoints over loops and calls |
//! | `settings`, `ladder` | Passes from cheap to precise, and what they post |
//! | `evidence` | States as the facts of a proof |
//! | `present` | States and steps in the user's terms |
//!
//! All below `ladder` is generic over the numeric domain.

mod evidence;
mod iteration;
mod ladder;
mod memory;
mod notes;
mod present;
mod semantics;
mod settings;
mod state;
mod structure;

pub use ladder::{invariants_of_each_pass, record, verify};
pub use present::Invariants;

/// The one domain that the iterator is compiled for. With no room for relations it is intervals.
type Numbers = invar_domains::Product;
