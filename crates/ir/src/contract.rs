//! What is left of a contract once its clauses have become statements: where it stands, and what
//! modular checking puts in the place of a call or a loop.

use crate::{CheckId, FunctionId, NodeId, Span};

/// The contract of a function that has a body.
#[derive(Clone, Debug, Hash)]
pub struct Contract {
    /// In the order in which they were written, declaration by declaration.
    pub clauses: Vec<(ClauseKind, Span)>,
    /// Takes the same parameters, writes all that the frame allows, and returns whatever the
    /// postconditions allow. Its writes start in its one node with [`Role::End`](crate::Role).
    /// Nothing in a lowered program calls it.
    pub stand_in: FunctionId,
    /// Without a frame the stand-in writes nothing, and whoever uses it must say what is written.
    pub has_frame: bool,
    /// Whether an entry of the whole program starts at the function.
    pub is_entry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ClauseKind {
    Requires,
    Ensures,
    Assigns,
    Other,
}

/// What the user wrote before a loop. The invariants are checked on the ways into its head, and
/// assumed at the start of its head.
#[derive(Clone, Debug, Default, Hash)]
pub struct LoopContract {
    /// Each part of a conjunction is one.
    pub invariants: Vec<InvariantPart>,
    /// For `loop assigns`: a node that no edge enters, whose statements write all the memory that
    /// the rounds so far may have written, given the variables at the head.
    pub havoc: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, Hash)]
pub struct InvariantPart {
    /// The whole clause.
    pub clause: Span,
    /// This part of it.
    pub span: Span,
    pub established: CheckId,
    pub preserved: CheckId,
}

/// Why a check is made, where its kind does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Duty {
    #[default]
    Plain,
    /// A loop invariant holds when the loop is reached.
    Established,
    /// A round of its loop keeps a loop invariant.
    Preserved,
    /// A write stays in the frames of the calls that led to its function.
    CallersFrame,
    /// Only a stand-in makes this check, and users never see it. It says that the callee's frame
    /// lies in those of its callers, so that no `CallersFrame` check in its body fails.
    FrameIsCovered,
    /// Only a stand-in makes this check, and users never see it. It says that the callee starts in
    /// one of the states of its own entry.
    CallIsCovered,
    /// A monitor that keeps state is called. No contract speaks of that state, so none can stand in
    /// for code that has this check.
    Stateful,
}

impl Duty {
    /// Whether it is a side condition of modular checking, and no check of the user's program.
    pub fn is_side_condition(self) -> bool {
        matches!(self, Self::FrameIsCovered | Self::CallIsCovered)
    }
}
