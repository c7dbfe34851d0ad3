//! A recording of the shape analysis: drawings of its abstract heaps, for the Heap view.

use serde::{Deserialize, Serialize};

use crate::{Location, named_enum};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapAnalysis {
    /// Each different drawing, once. The rest name them by position.
    pub drawings: Vec<HeapDrawing>,
    /// The statements and conditions that the analysis got to, in source order.
    pub points: Vec<HeapPoint>,
    /// In the order in which the analysis took them.
    pub steps: Vec<HeapStep>,
    pub summaries: Vec<HeapSummary>,
    /// The analysis went on after the last recorded step.
    pub truncated: bool,
    /// Why the analysis did not finish, if so. Then the heaps at a point may not be all of them.
    pub gave_up: Option<String>,
}

/// The heaps just before a statement or a condition. Every execution there is in one of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapPoint {
    pub function: String,
    pub location: Location,
    pub is_loop_head: bool,
    pub heaps: Vec<u32>,
    /// How many more there are.
    pub left_out: u32,
}

named_enum! {
    pub enum HeapStepKind {
        /// A precondition gives the heaps to start from.
        Assume,
        /// A cell is taken out of a summary node.
        Materialise,
        /// A statement changes a variable or a cell.
        Update,
        /// Cells are merged into a summary node.
        Merge,
        /// A heap is joined with one that was there before.
        Join,
        /// A heap adds nothing to those that were there before.
        Stable,
        /// A procedure's summary is applied.
        Call,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapStep {
    pub kind: HeapStepKind,
    pub function: String,
    pub location: Location,
    /// What happens. Code is between backticks.
    pub sentence: String,
    pub before: Vec<u32>,
    /// Several are cases of which one holds.
    pub after: Vec<u32>,
    /// The ids of the nodes in `after` that are new or have changed.
    pub changed: Vec<u32>,
}

/// How a procedure's heap at its exit relates to that at its entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapSummary {
    pub function: String,
    pub location: Location,
    /// Every call that returns is one of these.
    pub cases: Vec<HeapChange>,
    /// How many more there are.
    pub left_out: u32,
}

/// Two drawings in which one id means the same cells.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeapChange {
    pub before: u32,
    pub after: u32,
    /// Which cells were touched, and how.
    pub sentence: String,
}

/// One abstract heap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HeapDrawing {
    /// The pointer variables.
    pub variables: Vec<HeapEdge>,
    pub nodes: Vec<HeapNode>,
    /// What is known of integer variables and lengths, as C: `n == length 1`.
    pub facts: Vec<String>,
    /// All of it in a line: `list -> cell -> 1 or more cells -> NULL`.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HeapNode {
    /// From one drawing of a step to the next, a cell keeps its id.
    pub id: u32,
    pub kind: HeapNodeKind,
    /// The name of a variable that lies in memory. Empty for the heap.
    pub name: String,
    /// `struct node`, or empty if that is not known.
    pub c_type: String,
    /// For a summary, how many cells it stands for: `1 or more`.
    pub length: Option<String>,
    /// It may stand for no cell at all.
    pub is_optional: bool,
    /// In a procedure's summary: the call made, freed or wrote it.
    pub is_touched: bool,
    /// What its other members hold, as C: `value == 1`.
    pub data: Vec<String>,
    /// A summary has an uncertain edge to itself for each link that runs through it.
    pub edges: Vec<HeapEdge>,
}

named_enum! {
    pub enum HeapNodeKind {
        /// One heap block.
        Cell,
        /// Any number of them.
        Summary,
        /// A variable that lies in memory.
        Variable,
        Freed,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HeapEdge {
    /// The variable or the member that holds the pointer.
    pub name: String,
    pub target: HeapTarget,
    /// It holds of every cell at its start and at its end. Otherwise it is drawn dashed.
    pub is_certain: bool,
    /// It is the value in an earlier state, which a contract looks back at.
    pub is_old: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeapTarget {
    Null,
    /// By its id.
    Node(u32),
    /// Unwritten, dangling or not followed.
    Unknown,
}
