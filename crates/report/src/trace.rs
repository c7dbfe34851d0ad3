//! Concrete executions: a step of a counterexample, and a plain run.

use serde::{Deserialize, Serialize};

use crate::{Check, Location};

/// The whole state at one step of a failing run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TraceStep {
    /// From 0. The last step is the failure.
    pub index: u64,
    /// How many steps the trace has.
    pub length: u64,
    /// The statement or condition that has just run.
    pub location: Location,
    /// What it did: "`i` becomes 3", "`i < n` is false".
    pub sentence: String,
    /// Outermost call first. A deep stack has only its ends.
    pub stack: Vec<Frame>,
    /// How many calls are left out of the middle of `stack`.
    pub hidden_calls: u32,
    pub globals: Vec<Datum>,
    /// Heap blocks, and other blocks that something shown points to.
    pub heap: Vec<HeapBlock>,
    /// What has been printed so far.
    pub output: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    /// Where this call is: the running statement, or the call to the next frame.
    pub location: Location,
    pub variables: Vec<Datum>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapBlock {
    pub datum: Datum,
    pub freed: bool,
    /// This step loses the last pointer to it.
    pub leaked: bool,
}

/// A variable, block, member or element, with its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Datum {
    /// `count`, `next` or `[3]`.
    pub name: String,
    pub c_type: String,
    /// Where it lies, if anything can point to it.
    pub address: Option<Address>,
    /// Whether this step wrote it, or any part of it.
    pub changed: bool,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    Unwritten,
    Scalar(String),
    /// `text` is C: `NULL`, `&a[2]`. An arrow goes to `target`.
    Pointer {
        text: String,
        target: Option<Address>,
    },
    /// A long array shows some of its elements, each under its own index.
    Array {
        elements: Vec<Datum>,
        length: u64,
    },
    Record(Vec<Datum>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address {
    pub block: u32,
    pub offset: u32,
}

/// A failing run at a glance: its steps in order, with long stretches folded.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline {
    /// Each row lasts until the next one's step.
    pub rows: Vec<OutlineRow>,
    /// The steps that the failure does not depend on, as ascending half-open ranges.
    pub aside: Vec<(u64, u64)>,
}

/// One step of a failing run, or several that are folded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutlineRow {
    /// The index of its first step.
    pub step: u64,
    pub location: Location,
    /// What the step did, or what the fold holds.
    pub text: String,
    pub is_fold: bool,
    /// How many of the user's calls are running, less one.
    pub depth: u32,
}

impl Outline {
    /// Whether the failure may depend on any step from `start` up to `end`.
    pub fn matters(&self, start: u64, end: u64) -> bool {
        let index = self.aside.partition_point(|range| range.1 <= start);
        self.aside.get(index).is_none_or(|range| start < range.0 || range.1 < end)
    }
}

/// How a plain run of a program ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Exited(i32),
    Aborted,
    Failed(Box<Check>),
    /// The run could not go on: why, and where.
    Stuck {
        reason: String,
        location: Option<Location>,
    },
}
