//! A recording of the abstract interpreter's iteration, for stepping through.

use serde::{Deserialize, Serialize};

use crate::{Domain, Iteration, Location, named_enum};

/// What a recording is made with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// Their reduced product; empty means intervals.
    pub domains: Vec<Domain>,
    pub iteration: Iteration,
    /// Take a textbook's unbounded integers, for which +∞ - 1 is +∞.
    pub is_unbounded: bool,
    pub best_transformers: bool,
    /// The two variables to plot.
    pub axes: Option<[String; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fixpoint {
    /// One for each function that the steps visit.
    pub graphs: Vec<FlowGraph>,
    pub steps: Vec<FixpointStep>,
    /// The iteration went on after the last recorded step.
    pub truncated: bool,
}

/// A function's control flow, with a point before each statement and condition. The entry is first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowGraph {
    pub function: String,
    /// The integer variables that can be plotted.
    pub variables: Vec<String>,
    pub points: Vec<Point>,
    pub edges: Vec<FlowEdge>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    /// The unknown that stands for this point's state: `X2`.
    pub name: String,
    /// The statement or condition that follows it, shortened.
    pub text: String,
    pub location: Location,
    /// The right-hand side of its equation: `⟦i = 0⟧ X1 ⊔ ⟦i++⟧ X3`.
    pub equation: String,
    /// Whether widening happens here.
    pub is_loop_head: bool,
    /// The values of the axes that real executions have here.
    pub dots: Vec<[i64; 2]>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FlowEdge {
    pub from: u32,
    pub to: u32,
    /// `true`, `false` or `case 3`; empty where there is no choice.
    pub label: String,
    pub is_back_edge: bool,
}

named_enum! {
    pub enum StepKind {
        /// A function is entered.
        Start,
        Transfer,
        Join,
        Widening,
        Narrowing,
        Stable,
        /// A best transformer joins in a model that the solver found.
        Model,
        /// A best transformer adds a bound that the solver confirmed.
        Bound,
    }
}

/// One new value for one point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FixpointStep {
    pub kind: StepKind,
    pub graph: u32,
    pub point: u32,
    /// Numbers the analyses of function bodies: a function that is called twice has two.
    pub visit: u32,
    /// The calls that led here: `main → f`.
    pub context: String,
    /// The column of the table of points by iterations, from 0 in each visit. It grows whenever
    /// the iteration returns to a loop head.
    pub round: u32,
    /// What happened, with code between backticks.
    pub sentence: String,
    /// The point's state afterwards; absent where it is unreachable.
    pub state: Option<Vec<Binding>>,
    /// The state's shadow on the axes, as a union.
    pub shadow: Vec<Piece>,
    pub strips: Vec<Strip>,
    /// The model of a [`StepKind::Model`] step.
    pub model: Vec<(String, i64)>,
}

/// A convex part of the plane, and the lattice of points in it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// Each `[a, b, c]` says `a * x + b * y <= c`.
    pub sides: Vec<[i64; 3]>,
    /// For each axis a modulus, 1 if nothing is known, and a remainder.
    pub congruences: [[i64; 2]; 2],
}

/// An array, cut into segments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Strip {
    pub array: String,
    /// One more than there are segments. Each is a set of equal expressions.
    pub bounds: Vec<Vec<String>>,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// What each element is, in the domain's notation.
    pub value: String,
    pub may_be_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    /// In the domain's notation: `[0, +∞]`.
    pub value: String,
    /// What it was, if this step changed it.
    pub previous: Option<String>,
}
