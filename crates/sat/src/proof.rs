//! Resolution proofs, recorded only by a solver made with [`Solver::with_proof`](crate::Solver).
//!
//! A step refers only to earlier steps, so one pass in order of [`StepId`] visits premises first.

use std::ops::Range;

use invar_base::{IndexVec, index_types};

use crate::Lit;

/// The caller's note on where a clause came from. The solver only copies it into the proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tag(pub u32);

impl Tag {
    /// The tag of the unit clause [`Lit::TRUE`].
    pub const TRUTH: Self = Self(u32::MAX);
}

index_types! {
    /// Names a clause of a proof.
    pub struct StepId;
}

/// One resolution in a chain: `pivot` is in the clause `with`, and `!pivot` in the resolvent so far.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub pivot: Lit,
    pub with: StepId,
}

#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    /// A clause, lemma or conflict, with its literals as the caller gave them (a literal may
    /// repeat). An explanation is the implied literal followed by its negated causes.
    Given { tag: Tag, literals: &'a [Lit] },
    /// The clause `first`, resolved with each link in turn.
    Chain { first: StepId, links: &'a [Link] },
}

#[derive(Debug)]
enum Stored {
    Given(Tag, Range<u32>),
    Chain(StepId, Range<u32>),
}

#[derive(Debug, Default)]
pub struct Proof {
    steps: IndexVec<StepId, Stored>,
    literals: Vec<Lit>,
    links: Vec<Link>,
    /// How many links belong to finished chains.
    closed_links: u32,
    pub(crate) conclusion: Option<StepId>,
}

impl Proof {
    /// After `Unsat`: the empty clause, or a clause of negated literals of the core. `None` if the
    /// core is just a literal and its negation.
    pub fn conclusion(&self) -> Option<StepId> {
        self.conclusion
    }

    pub fn step(&self, id: StepId) -> Step<'_> {
        let widen = |range: &Range<u32>| range.start as usize..range.end as usize;
        match &self.steps[id] {
            Stored::Given(tag, range) => {
                Step::Given { tag: *tag, literals: &self.literals[widen(range)] }
            }
            Stored::Chain(first, range) => {
                Step::Chain { first: *first, links: &self.links[widen(range)] }
            }
        }
    }

    /// The steps that the conclusion depends on, premises first and itself last.
    pub fn used_steps(&self) -> Vec<StepId> {
        let Some(conclusion) = self.conclusion else { return Vec::new() };
        let mut is_used = vec![false; conclusion.index() + 1];
        is_used[conclusion.index()] = true;
        let mut used = Vec::new();
        for id in (0..is_used.len()).rev().map(StepId::new) {
            if !is_used[id.index()] {
                continue;
            }
            used.push(id);
            if let Step::Chain { first, links } = self.step(id) {
                is_used[first.index()] = true;
                links.iter().for_each(|link| is_used[link.with.index()] = true);
            }
        }
        used.reverse();
        used
    }

    pub(crate) fn bytes(&self) -> u64 {
        16 * self.steps.len() as u64 + 4 * self.literals.len() as u64 + 8 * self.links.len() as u64
    }

    pub(crate) fn give(&mut self, tag: Tag, literals: &[Lit]) -> StepId {
        let start = self.literals.len() as u32;
        self.literals.extend_from_slice(literals);
        self.steps.push(Stored::Given(tag, start..self.literals.len() as u32))
    }

    /// Adds a link to the chain that the next [`Proof::close_chain`] finishes.
    pub(crate) fn link(&mut self, pivot: Lit, with: StepId) {
        self.links.push(Link { pivot, with });
    }

    pub(crate) fn close_chain(&mut self, first: StepId) -> StepId {
        let links = self.closed_links..self.links.len() as u32;
        self.closed_links = links.end;
        if links.is_empty() { first } else { self.steps.push(Stored::Chain(first, links)) }
    }
}
