//! What engines hand over. None of them decides a verdict: the portfolio weighs their evidence.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use invar_base::{IndexVec, Int};
use invar_report::{Gap, Rank};
use invar_terms::{TermId, Terms};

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

/// A proof covers every entry of the program.
#[derive(Clone, Debug)]
pub enum Proof {
    /// The interpreter ran every execution to its end.
    Exhaustive {
        runs: u64,
    },
    /// No execution goes round a loop (named by its head) or into a recursion (by its function's
    /// entry) more often than its bound, which is 0 unless it is listed. `bits` says whether
    /// integers were encoded as bit-vectors.
    Unrolled {
        bits: bool,
        bounds: Vec<(FunctionId, NodeId, u32)>,
    },
    Inductive(Box<InductiveProof>),
    Analysed(Box<AnalysedProof>),
    Deduced(Box<DeducedProof>),
    Shapes(Box<ShapeProof>),
}

/// A proof about linked structures, which the checker cannot express.
#[derive(Clone, Debug, Default)]
pub struct ShapeProof {
    /// How it was found, as users know it: "memory graphs".
    pub method: String,
    /// For loop heads, the cases of which one holds there, in the user's terms.
    pub invariants: Vec<(FunctionId, NodeId, Vec<String>)>,
}

/// A place in its context: the calls that lead to it, outermost first, and then the place itself.
/// Each is a function, a node, and the index of a statement in it.
pub type Route = Vec<(FunctionId, NodeId, u32)>;

/// Formulas over the encoding's vocabulary, which claim to be inductive in the encoding itself.
///
/// The cut points are the loop heads and any other node that has a formula. A formula at the entry
/// of a recursive function is its precondition, and one at its return is its summary.
#[derive(Clone, Debug, Default)]
pub struct InductiveProof {
    pub terms: Terms,
    /// Whether integers are encoded as bit-vectors.
    pub bits: bool,
    /// Several formulas at one place all hold.
    pub invariants: Vec<(Route, TermId)>,
    pub quantified: Vec<(Route, Quantified)>,
    /// Whether a place with no formula is never reached. Otherwise nothing is claimed of it.
    pub is_complete: bool,
    /// After any `depth` blocks in a row, with the invariants true at the start of each and the
    /// checks of all but the last passed, the last one's checks pass and its invariants hold. So do
    /// those of an execution's first `depth` blocks. 1 is plain induction.
    pub depth: u32,
}

/// A formula that holds for all values of some variables.
#[derive(Clone, Debug)]
pub struct Quantified {
    pub variables: Vec<TermId>,
    pub body: TermId,
    /// Values for the variables, over the vocabulary, at which the proof uses it. The checker adds
    /// those that make it speak of an array element that an obligation reads.
    pub instances: Vec<Vec<TermId>>,
}

/// What an abstract interpreter found, in the IR's own terms. It is not tied to an encoding, so
/// the checker keeps those of its facts that it finds inductive.
#[derive(Clone, Debug, Default)]
pub struct AnalysedProof {
    /// The analysis that found it, as users know it: "octagons".
    pub rung: String,
    /// The arena of the facts. It is not the program's, and has no limit on size.
    pub formulas: Exprs,
    /// A loop that is not listed is never reached.
    pub loops: Vec<LoopFacts>,
    pub recursions: Vec<RecursionFacts>,
}

impl AnalysedProof {
    /// The variable of a quantified fact: the signed 64-bit index of an element.
    pub const INDEX: VarId = VarId::from_raw_unchecked(u32::MAX - 1);
    /// On return, the function's result.
    pub const RESULT: VarId = VarId::from_raw_unchecked(u32::MAX - 2);
}

#[derive(Clone, Debug)]
pub struct LoopFacts {
    /// The loop's head. This speaks of every context that ends in these calls.
    pub route: Route,
    /// What holds in every round. It may speak of the variables of all the route's functions.
    pub always: Vec<Fact>,
    /// How many rounds were followed one by one.
    pub rounds: u32,
    /// One of these holds at the start of each later round. With none, there is no later round.
    /// They may leave out what the loop does not change.
    pub cases: Vec<Vec<Fact>>,
}

#[derive(Clone, Debug)]
pub struct RecursionFacts {
    pub function: FunctionId,
    /// The most calls in progress at once, if each was followed to its end.
    pub depth: Option<u32>,
    /// One of these holds at the start of each call.
    pub on_entry: Vec<Vec<Fact>>,
    /// What holds at its end, where a parameter means its value on entry.
    pub on_return: Vec<Fact>,
}

/// Each formula is a `BOOL`, and counts as true where it reads something unwritten. Here alone a
/// pointer may be converted to a signed integer, which is its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    Holds(ExprId),
    /// Holds for every value of [`AnalysedProof::INDEX`].
    Each(ExprId),
    /// Holds for some value of it.
    Some(ExprId),
    /// At most so many blocks from this site are live.
    Live(AllocationId, u32),
}

/// A conjunction of `BOOL` formulas.
pub type Conjunction = Vec<ExprId>;

#[derive(Clone, Debug)]
pub enum Finding {
    /// These inputs make the check fail.
    Violated { check: CheckId, inputs: Inputs },
    /// No execution fails the checks in `safe`, or gets to those in `unreached`.
    Proved { safe: Vec<CheckId>, unreached: Vec<CheckId>, proof: Rc<Proof> },
    /// The engine gives up on a check: why, as a clause in the user's terms.
    Undecided { check: CheckId, reason: String },
    /// The written contracts and invariants allow states in which the check fails. No execution
    /// need get to them.
    Gap { check: CheckId, gap: Gap },
    /// How likely the check is to fail, by what an analysis knows.
    Ranked { check: CheckId, rank: Rank },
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

    pub fn has_open(&self) -> bool {
        self.open.borrow().iter().any(|&is_open| is_open)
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
