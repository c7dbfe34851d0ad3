//! The evidence of a proof from written contracts: the instances of quantifiers that it took.

use invar_terms::{TermId, Terms};

use crate::{AnalysedProof, CheckId};

/// Each step gives a valid formula whatever its terms are, so a wrong one is merely useless.
#[derive(Clone, Debug, Default)]
pub struct DeducedProof {
    /// What holds in every round of the loops that no annotation has cut.
    pub known: AnalysedProof,
    pub terms: Terms,
    /// So many of the symbols were made by running the program, as any encoder makes them.
    pub shared_symbols: u32,
    pub derivations: Vec<(Topic, Vec<Inference>)>,
}

/// What a derivation shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// That a path to a failure of the check cannot be taken: the one with so many before it.
    Path(CheckId, u32),
    /// The law with this index.
    Lemma(u32),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inference {
    pub rule: Rule,
    /// The quantified formula or the application that it is about. Any others are applications
    /// whose pointers and states of memory it borrows.
    pub subjects: Vec<TermId>,
    pub values: Vec<Option<TermId>>,
    /// The new symbols that it has made.
    pub witnesses: Vec<TermId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rule {
    /// What holds for all values holds for these. A variable with none stays quantified.
    Instance,
    /// What does not has a counterexample. With values, which are a coefficient for each variable
    /// and a constant, it is least by that measure: this is induction.
    Counterexample,
    /// An application equals its definition's body.
    Unfolding,
    /// Two applications are equal if the blocks with these bases are all that they read, and are
    /// the same to both.
    Frame,
    /// Where the difference of two applications is not the same at two values of the argument that
    /// they recurse on, it first changes somewhere between those.
    Drift,
}
