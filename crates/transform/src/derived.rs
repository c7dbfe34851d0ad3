//! A program that a pass has made from another, and the way back.

use invar_base::{IndexMap, IndexVec};
use invar_ir::{ExprId, FunctionId, NodeId, Program, Route, VarId};

/// It has all the ids of its source, and may have more. So inputs and checks mean the same in both.
pub struct Derived {
    pub program: Program,
    /// Where the nodes of each function come from. `None` where each is the source's node of the
    /// same number, with the same statements.
    pub origins: IndexVec<FunctionId, Option<IndexVec<NodeId, Provenance>>>,
    /// What each new variable holds, in the source's terms: a callee's variable, or a load. The
    /// expressions are in the arena of `program`, which extends the source's.
    pub meanings: IndexMap<VarId, ExprId>,
    /// What the pass has found to hold at loop heads of the source, and has relied on. A proof of
    /// `program` may need these to become one of the source.
    pub facts: Vec<(FunctionId, NodeId, ExprId)>,
}

/// The node of the source that a node does the work of.
#[derive(Clone)]
pub struct Provenance {
    /// The calls that have been inlined on the way to it, outermost first.
    pub calls: Route,
    pub function: FunctionId,
    pub node: NodeId,
    /// For each statement, the index of the one in that node that it comes from.
    pub statements: Vec<u32>,
}
