//! What the search lends to a theory, and what a theory answers.
//!
//! The search walks every term itself, so a theory treats `Apply`, `Select` and `Difference` as
//! variables and need not report them. Everything may be registered at any level of the search, and
//! stays registered when the search backtracks.

use invar_base::HashSet;
use invar_sat::{self as sat, Lit};
use invar_terms::{TermId, Terms};

use crate::atoms::Atoms;

/// The outcome of a final check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// The theory's values satisfy all that it was told.
    Consistent,
    /// It has added a clause, a lemma or a variable, implied a literal, or paused.
    Continue,
    /// It has no model and nothing more to try.
    Incomplete,
}

/// The terms on which the truth of the assertions depends under the present assignment.
pub(crate) type Relevant = HashSet<TermId>;

pub(crate) struct Host<'a> {
    pub terms: &'a mut Terms,
    pub sat: &'a mut sat::Solver,
    pub atoms: &'a mut Atoms,
}

impl Host<'_> {
    /// The literal of any Boolean term. If it is new, the search defines it after the theory's
    /// call has returned, and registers its atoms with their theories, the caller included.
    pub fn literal(&mut self, formula: TermId) -> Lit {
        let lit = self.atoms.literal(self.terms, self.sat, formula);
        self.atoms.requested.push(formula);
        lit
    }
}
