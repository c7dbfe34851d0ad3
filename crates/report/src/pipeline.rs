//! The stages that shrink a program before the costly engines work on it.

use serde::{Deserialize, Serialize};

use crate::named_enum;

named_enum! {
    /// In the order in which they run. Each names the program after it.
    pub enum PipelineStage {
        Written,
        Instrumented,
        Simplified,
        Sliced,
        /// Simplified again.
        Final,
    }
}

/// How much of a program its entries can get to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    /// Operations and branches, without the checks.
    pub statements: u32,
    pub variables: u32,
    pub functions: u32,
    pub loops: u32,
    pub checks: u32,
}
