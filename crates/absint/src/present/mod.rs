//! States in the user's terms. No verdict depends on anything here.

mod flow;
mod invariants;
mod reasons;
mod sentences;
mod sight;
mod steps;
mod wording;

pub use invariants::Invariants;
pub use reasons::{chaos_reason, reason};
pub use steps::Recorder;
pub use wording::informative;
