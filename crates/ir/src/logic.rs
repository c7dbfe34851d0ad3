//! What contracts can say and C cannot: quantifiers, earlier states of memory, and recursive
//! definitions.
//!
//! Lowering turns as much of a contract as it can into plain expressions: it inlines definitions
//! that are not recursive, spells out `\valid` and `\separated`, and saves the earlier values of
//! variables in temporaries. What is left is a *formula*: an expression with a [`Logic`] form in it.
//! Formulas stand only in `Assume`, `Check` and `Assign` statements, and in the [`LogicTheory`].
//!
//! Nothing in a formula is guarded. An invalid load, a division by 0 and the like have a value that
//! depends on their operands alone, and of which nothing else is known. To an analysis, a formula
//! that it does not follow has any value.
//!
//! What Invar cannot decide is a definition with no body and no laws. No concrete run gets past a
//! statement whose outcome depends on one, and no such run is a violation.

use invar_base::IndexVec;

use crate::*;

/// The most nodes in a formula when it is read as a tree.
pub const MAX_FORMULA_SIZE: u32 = 8192;
/// How deep a formula may be, so that recursion over one is shallow.
pub const MAX_FORMULA_DEPTH: u32 = 128;
/// The most labels that a definition can take.
pub const MAX_LABELS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Logic {
    Bound(BoundId),
    /// A `BOOL`. The variable ranges over its whole type.
    Quantified(Quantifier, BoundId, ExprId),
    /// The operand, with all that it asks of memory answered at the label. Variables keep their
    /// present values.
    At(Label, ExprId),
    /// A definition, at as many labels as it takes, on a list of [`Logic::Arguments`].
    Apply(DefinitionId, [Label; MAX_LABELS], Option<ExprId>),
    /// An argument and those after it. It has the type of the first, and no value of its own.
    Arguments(ExprId, Option<ExprId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    ForAll,
    Exists,
}

/// A state of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// As it is when the statement runs, whatever `At` is around this.
    Here,
    /// As it was when the running call last passed this `Statement::Mark`. Where the running
    /// function has no such statement, the nearest call in progress that has passed one counts.
    /// A block that was made since then is dangling there.
    Mark(MarkId),
    /// In a definition, the label that it is applied at in this position. In an axiom or a lemma,
    /// any state at all.
    Parameter(u8),
}

#[derive(Clone, Debug, Default, Hash)]
pub struct LogicTheory {
    pub bound: IndexVec<BoundId, BoundVariable>,
    /// What the user calls each: `Pre`, `LoopEntry`, or a label of C.
    pub marks: IndexVec<MarkId, String>,
    pub definitions: IndexVec<DefinitionId, Definition>,
    pub laws: Vec<Law>,
    /// One for each entry other than `main` that speaks of cells.
    pub heaps: Vec<GivenHeap>,
}

#[derive(Clone, Debug, Hash)]
pub struct BoundVariable {
    pub name: String,
    pub ty: Scalar,
}

/// A predicate or a logic function. It reads no variable of the program: a global that it names is
/// one more parameter. Each access to memory in it is under an `At` of a [`Label::Parameter`].
#[derive(Clone, Debug, Hash)]
pub struct Definition {
    pub name: String,
    pub span: Span,
    pub labels: u8,
    pub parameters: Vec<BoundId>,
    pub result: Scalar,
    /// Absent where only laws say what it is. A recursive body need not be well-founded.
    pub body: Option<ExprId>,
    /// What it means, if it is built in. It then has no body.
    pub heap: Option<HeapPredicate>,
}

/// A closed formula that holds in all states of memory. Each access in it is under an `At` of a
/// [`Label::Parameter`].
#[derive(Clone, Debug, Hash)]
pub struct Law {
    pub name: String,
    pub formula: ExprId,
    /// A lemma has a check, and may be used only once that is proved. The check has an entry of its
    /// own, and its condition is this formula, or for plain arithmetic its instance at some inputs.
    /// An axiom has none, and is a listed assumption.
    pub check: Option<CheckId>,
}

impl Exprs {
    /// The members of a list of [`Logic::Arguments`].
    pub fn arguments(&self, mut list: Option<ExprId>) -> impl Iterator<Item = ExprId> + '_ {
        std::iter::from_fn(move || {
            let ExprKind::Logic(Logic::Arguments(first, rest)) = self[list?].kind else {
                return None;
            };
            list = rest;
            Some(first)
        })
    }
}
