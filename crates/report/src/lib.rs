//! What users of Invar give and see, as plain data. The page links this crate and no engine.

mod check;
mod condition;
mod diagnostic;
mod fixpoint;
mod heap;
mod instrumentation;
pub mod link;
mod options;
mod pipeline;
mod project;
pub mod protocol;
mod refinement;
mod report;
mod slicing;
mod trace;

pub use check::*;
pub use condition::*;
pub use diagnostic::*;
pub use fixpoint::*;
pub use heap::*;
pub use instrumentation::*;
pub use options::*;
pub use pipeline::*;
pub use project::*;
pub use refinement::*;
pub use report::*;
pub use slicing::*;
pub use strum::VariantArray;
pub use trace::*;

/// Declares an enum that has one kebab-case name in JSON, on the command line and in text.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident $body:tt) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        $(#[$meta])*
        pub enum $name $body
    };
}
pub(crate) use named_enum;
