//! One possible failure, and the answer to it.

use serde::{Deserialize, Serialize};

use crate::{Engine, Location, named_enum};

named_enum! {
    pub enum CheckKind {
        Assertion,
        ReachError,
        Precondition,
        Postcondition,
        Invariant,
        Variant,
        Behaviors,
        Assigns,
        Overflow,
        DivisionByZero,
        Shift,
        Conversion,
        Bounds,
        NullDereference,
        Dangling,
        ReadOnly,
        InvalidFree,
        Leak,
        Uninitialized,
        Format,
        /// A call that one of the user's rules has inserted.
        Monitor,
        /// A construct that Invar cannot model. Unknown unless it is never reached.
        Unsupported,
    }
}

named_enum! {
    /// Ordered from worst to best, so that a verdict is the least of its checks.
    pub enum Status {
        Violated,
        Unknown,
        Proved,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// Names this check when asking for its trace or harness.
    pub id: u32,
    pub kind: CheckKind,
    pub status: Status,
    pub function: String,
    /// The line and column of the operator, access or call.
    #[serde(flatten)]
    pub location: Location,
    /// The whole expression around `location`, for underlining.
    pub extent: Location,
    /// What holds, what failed with which values, or why neither is known. Code is between
    /// backticks.
    pub message: String,
    pub engine: Option<Engine>,
    /// Whether the evidence was re-checked apart from the engine that found it.
    pub certified: bool,
    /// Proved only because no execution gets here: the cause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never_reached: Option<String>,
    /// Proved, as C: what is known just before the check, or the invariant that it follows from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invariant: Option<String>,
    /// Proved by running the program on all of its inputs: how many runs that took.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runs: Option<u32>,
    /// Violated: the inputs that break it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<Input>,
    /// Violated: the calls that led to it, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
    /// Unknown: one thing to try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Proved by the abstract interpreter: the rung of its ladder that did it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rung: Option<String>,
    /// Unknown: how likely it is to fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<Rank>,
    /// Where the written contracts and invariants fall short of proving it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<Gap>,
    /// Unknown: a comment asks not to be told.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub suppressed: bool,
}

named_enum! {
    pub enum Rank {
        Low,
        Medium,
        High,
    }
}

/// States that the written contracts and invariants allow, and in the last of which a check fails.
/// They need not be states of any execution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// What is missing, as a sentence.
    pub message: String,
    pub states: Vec<State>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// "Before the round".
    pub title: String,
    pub location: Location,
    /// Variables and cells as C, each with its value.
    pub values: Vec<(String, String)>,
}

/// The values that one source of input gave on a failing run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The variable that receives it, or else the call that gives it.
    pub name: String,
    /// One value as C, or several with repeats folded: `1, 0 (63 times), 2`.
    pub value: String,
    pub location: Location,
}

/// A call that was in progress when a check failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Call {
    /// As it is written, shortened.
    pub text: String,
    pub location: Location,
}
