//! A recording of counterexample-guided abstraction refinement, for stepping through.
//!
//! Every formula is C over the user's names. In sentences, code is between backticks.

use serde::{Deserialize, Serialize};

use crate::{Input, Location};

/// One turn of the loop: explore the abstraction, and check the counterexample that it has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    /// All that this round's abstraction tracks.
    pub predicates: Vec<Predicate>,
    /// The abstract reachability graph, in the order of discovery: parents come first.
    pub states: Vec<AbstractState>,
    /// How many states of a large graph are left out of `states`. None is on the counterexample.
    pub hidden_states: u32,
    pub outcome: RoundOutcome,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Predicate {
    pub text: String,
    /// Where it is tracked. Absent for one that holds no particular place.
    pub location: Option<Location>,
}

/// A place in the program, and what the abstraction knows there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct AbstractState {
    /// An index into [`Round::states`]. Absent where an execution starts.
    pub parent: Option<u32>,
    pub location: Location,
    /// The place as it is written, shortened: `main`, `while (i < n)`, `assert(x == y)`.
    pub place: String,
    /// `true` where nothing is known, and `false` where nothing gets here.
    pub formula: String,
    /// A state at the same place that includes this one, so that this one is not explored.
    pub covered_by: Option<u32>,
    /// A check fails here.
    pub is_error: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RoundOutcome {
    /// The graph is complete and has no error state. This is the last round.
    Safe,
    /// An execution takes the counterexample. Another round follows if other checks are open.
    Bug { path: Vec<PathStep>, message: String, inputs: Vec<Input> },
    /// No execution takes the counterexample.
    Spurious {
        path: Vec<PathStep>,
        /// What the next round tracks beyond this one's predicates.
        learnt: Vec<Predicate>,
        /// A sentence, if they were not simply read off the interpolants.
        remark: Option<String>,
    },
    /// Why the engine cannot go on with this path, as a clause. `path` may be empty.
    GaveUp { path: Vec<PathStep>, reason: String },
}

/// A statement or a condition on an abstract counterexample. The last is the check that fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathStep {
    pub location: Location,
    /// As it is written, shortened: `x = x + 1`, `i < n`.
    pub text: String,
    /// For a condition, which way the path goes. For the failing check it is `false`.
    pub is_true: Option<bool>,
    /// It is one of the steps that contradict each other: it is in an unsatisfiable core.
    pub is_in_conflict: bool,
    /// The state that the path is in after this step, if the graph has one there.
    pub state: Option<u32>,
    /// What the steps up to here imply, and the rest contradict. Given wherever `state` is, on a
    /// spurious path.
    pub interpolant: Option<String>,
}

impl RoundOutcome {
    /// The abstract counterexample, or nothing.
    pub fn path(&self) -> &[PathStep] {
        match self {
            Self::Safe => &[],
            Self::Bug { path, .. } | Self::Spurious { path, .. } | Self::GaveUp { path, .. } => {
                path
            }
        }
    }
}
