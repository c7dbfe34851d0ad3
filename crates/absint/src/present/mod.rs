//! States in the user's terms. No verdict depends on anything here.

mod arrays;
mod flow;
mod invariants;
mod reasons;
mod sentences;
mod sight;
mod snapshot;
mod steps;
mod wording;

pub use invariants::Invariants;
pub use reasons::{cause, chaos_reason, reason};
pub use steps::{Probe, Recorder, Recording};
pub use wording::informative;
