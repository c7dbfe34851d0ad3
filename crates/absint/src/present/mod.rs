//! States in the user's terms. No verdict depends on anything here.

mod flow;
mod formulas;
mod invariants;
mod reasons;
mod sentences;
mod sight;
mod steps;
mod wording;

pub use formulas::proof;
pub use invariants::Invariants;
pub use reasons::{chaos_reason, reason};
pub use steps::Recorder;
