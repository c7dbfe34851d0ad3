//! What statements do to a state, and the orders in which states are run and merged.

mod calls;
mod location;
mod schedule;
mod statements;

use invar_ir::CheckId;
use invar_smt::terms::TermId;

pub(crate) use location::Contexts;
pub use location::Location;
pub use schedule::Unroller;

use crate::{Path, State};

/// What becomes of a call of a recursive function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Recursion {
    /// It is a [`Call`].
    Summarised,
    /// It arrives at the callee's entry, one context deeper. Such locations have no vocabulary.
    Inlined,
}

/// All that running from a state has come to. Each path extends that state's.
#[derive(Default)]
pub struct Outcome {
    /// One merged state for each cut point.
    pub arrivals: Vec<State>,
    /// Several may serve one check. Those whose conditions fold to false are left out.
    pub hazards: Vec<Hazard>,
    /// Each statement of a check that is got to.
    pub reached: Vec<(CheckId, Path)>,
    /// In the order of execution.
    pub calls: Vec<Call>,
    /// The start of each node that a block runs, in the order of execution.
    pub visited: Vec<(Location, Path)>,
    /// The states there and at each check that may fail, if the encoder keeps them.
    pub states: Vec<State>,
}

#[derive(Clone, Copy)]
pub struct Hazard {
    pub harm: Harm,
    pub path: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Harm {
    /// The check may fail. Leaks, unsupported constructs and mismatched calls come as this too.
    Check(CheckId),
    /// The encoding cannot follow the execution further. No check is proved unless this is
    /// unreachable.
    Limit(Limit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    UnknownCode,
    UnknownCallee,
    UnknownPointer,
    HugeBlock,
    HugeInteger,
}

impl Limit {
    /// As a clause, in the user's terms.
    pub fn reason(self) -> &'static str {
        match self {
            Self::UnknownCode => "the program may run code that Invar cannot model",
            Self::UnknownCallee => "a call may go through a pointer to any function",
            Self::UnknownPointer => "a pointer may point to any object",
            Self::HugeBlock => "a block may be larger than half of all memory",
            Self::HugeInteger => {
                "the bytes of an unbounded integer are read, and it may not fit them"
            }
        }
    }
}

/// A call of a recursive function.
///
/// The callee's precondition must hold of `entry` on its path. The paths after the call assume
/// `returns`, which is to imply that the summary holds of `exit`.
pub struct Call {
    pub site: Location,
    pub entry: State,
    /// At the callee's return, with a fresh symbol for the result and for each part that the callee
    /// may change. The rest of the caller's state is kept.
    pub exit: State,
    pub returns: TermId,
}
