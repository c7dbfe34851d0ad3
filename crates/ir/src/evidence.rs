//! What engines hand over. None of them decides a verdict: the portfolio weighs their evidence.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use invar_base::{IndexVec, Int};

use crate::*;

/// All that the environment chose in one execution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs {
    pub entry: EntryId,
    /// Each stream's values in the order of use. After its last, a stream gives the value nearest
    /// to 0. A float is its bits. A pointer is 0 for null, or else the size of a new block.
    pub streams: BTreeMap<Stream, Vec<Repeat>>,
}

/// A source of arbitrary values. Memory gives one value for each load that first sees its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stream {
    Site(InputId),
    UnwrittenVariable(VarId),
    UnwrittenObject(ObjectId),
    UnwrittenAllocation(AllocationId),
    InvalidRead,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repeat {
    pub value: Int,
    pub count: u64,
}

#[derive(Clone, Debug)]
pub enum Proof {
    /// The interpreter ran every execution to its end.
    Exhaustive {
        runs: u64,
    },
    Inductive(Box<InductiveProof>),
}

/// Formulas that hold at the cut points of every execution, and imply the checks.
#[derive(Clone, Debug, Default)]
pub struct InductiveProof {
    /// The arena of the formulas. It is not the program's, and has no limit on size.
    pub formulas: Exprs,
    /// A function has a summary for each context that it was analysed in.
    pub summaries: Vec<Summary>,
    /// For how many rounds the invariants are assumed in the step; 1 is plain induction.
    pub depth: u32,
}

/// A conjunction of `BOOL` formulas.
pub type Conjunction = Vec<ExprId>;

/// If a call starts in `on_entry`, then `invariants` hold in it and it returns in `on_return`.
#[derive(Clone, Debug)]
pub struct Summary {
    pub function: FunctionId,
    pub on_entry: Conjunction,
    pub invariants: Vec<(NodeId, Conjunction)>,
    pub on_return: Conjunction,
}

#[derive(Clone, Debug)]
pub enum Finding {
    /// These inputs make the check fail.
    Violated { check: CheckId, inputs: Inputs },
    /// No execution fails the checks in `safe`, or gets to those in `unreached`.
    Proved { safe: Vec<CheckId>, unreached: Vec<CheckId>, proof: Rc<Proof> },
    /// The engine gives up on a check: why, as a clause in the user's terms.
    Undecided { check: CheckId, reason: String },
}

/// Where engines post their findings, and see which checks still need work.
#[derive(Debug)]
pub struct Board {
    open: RefCell<IndexVec<CheckId, bool>>,
    posted: RefCell<Vec<Finding>>,
}

impl Board {
    pub fn new(program: &Program) -> Self {
        let open = program.checks.iter().map(|_| true).collect();
        Self { open: RefCell::new(open), posted: RefCell::default() }
    }

    pub fn is_open(&self, check: CheckId) -> bool {
        self.open.borrow()[check]
    }

    pub fn post(&self, finding: Finding) {
        self.posted.borrow_mut().push(finding);
    }

    /// For the portfolio: the findings since it last asked.
    pub fn collect(&self) -> Vec<Finding> {
        self.posted.take()
    }

    /// For the portfolio: the check has its answer.
    pub fn close(&self, check: CheckId) {
        self.open.borrow_mut()[check] = false;
    }
}
