//! Programs as formulas: the one encoding, for every engine and for the proof checker.
//!
//! An [`Encoder`] runs symbolic [`State`]s through statements, in a [`Theory`]. What it cannot say
//! exactly it over-approximates ([`Precision`]), or reports as a [`Limit`] that a proof must show
//! to be unreachable.
//!
//! | To | Use |
//! |---|---|
//! | Go from one cut point to the next | [`Encoder::block`], from [`Encoder::arbitrary`] |
//! | Write an invariant | A term over the [`Encoder::symbol`]s of [`Encoder::parts`] |
//! | Unroll from the start | [`Unroller`] |
//! | Follow single paths | [`Encoder::step`], from [`Encoder::for_paths`] |
//! | Ask a solver | [`Encoder::condition`], then [`Encoder::with_axioms`] |
//! | Give formulas their meaning | [`Instantiator`] |
//! | Replay a model | [`Encoder::inputs`] |

mod addresses;
mod axioms;
mod encoder;
mod evaluate;
mod execution;
mod inputs;
mod instantiation;
mod listing;
mod logic;
mod memory;
mod narrowing;
mod numbers;
mod outline;
mod path;
mod pointers;
mod state;
#[cfg(test)]
mod tests;
mod value;
mod vocabulary;
mod wording;

pub(crate) use encoder::Mode;
pub use encoder::{Encoder, Precision, Theory};
pub use execution::{Call, Harm, Hazard, Limit, Location, Outcome, Recursion, Unroller};
pub use instantiation::{Effort, Instantiator};
pub use listing::{Listed, Listing};
pub use numbers::monotone::FloatBounds;
pub use outline::{LaneId, Outline, RegionId, Site, SiteId};
pub use path::Path;
pub use state::State;
pub use vocabulary::{Aspect, Owner, Part, Subject, Translation};
pub use wording::{Wording, bound_names};
