//! The verification condition of one check, in the user's names.

use serde::{Deserialize, Serialize};

use crate::{Location, LoopInvariant};

/// The implications that together show that a check cannot fail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// The invariants that the obligations assume, simplified. For a proved check they are those
    /// that its proof needs, and for any other check those that are known.
    pub invariants: Vec<LoopInvariant>,
    /// First those that end at the check, and then those that establish the invariants.
    pub obligations: Vec<Obligation>,
    /// How many more there are than are shown.
    pub hidden_obligations: u32,
    /// A sentence on what the obligations cover, where that is not plain induction: the depth of
    /// an unrolling, say. Code is between backticks.
    pub remark: Option<String>,
}

/// If all the premises hold, then the goal must.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obligation {
    /// The stretch of program, with code between backticks: "From the start of `main` to the
    /// check", "Once round `while (i < n)`".
    pub title: String,
    pub premises: Vec<Premise>,
    /// As C.
    pub goal: String,
    /// Whether the solver found the implication valid, if it was asked and could tell.
    pub is_valid: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Premise {
    /// As C. A variable's later values are primed or numbered: `i′ == i + 1`.
    pub text: String,
    /// The invariant, condition or statement that it comes from.
    pub location: Option<Location>,
}
