//! A window on a pass. Watching changes nothing, and with no observer no state is copied for it.

use invar_ir::{FunctionId, NodeId};

use crate::heap::State;

/// One thing that the iterator does.
pub enum Event<'a> {
    /// A node is about to run from this state.
    Reached(&'a State),
    /// A cell was taken out of a summary, in one of its cases.
    Opened { before: &'a State, after: &'a State },
    /// The node's statement at this index changed the state.
    Updated { statement: u32, before: &'a State, after: &'a State },
    /// A recursive call returned by one exit of its callee's summary.
    Returned { exit: &'a State, after: &'a State },
    /// At a loop's head, cells went into summaries.
    Folded { before: &'a State, after: &'a State },
    /// A state was added to those of a loop's head, and `result` is the one that includes it.
    Joined { added: &'a State, result: &'a State, has_changed: bool },
}

pub type Observer<'a> = &'a mut dyn FnMut(FunctionId, NodeId, Event);
