//! Chooses the next of the [`witnesses`] to name.
//!
//! Each costs the solver dearly, so they come one at a time, and at first only for the paths that
//! lead to a breach. Completeness needs all of them in the end: a term gets the rest once the level
//! is well past its generation.

use invar_smt::Terms;

use crate::candidate::Candidate;
use crate::heap::{Heap, Word};
use crate::logic::{Logic, Meaning};
use crate::prover::Lemma;
use crate::refinement::Breach;
use crate::witnesses::{self, Pattern, Witness};
use crate::{BinderId, Field};

/// How many levels after its generation a term gets every witness.
const PATIENCE: u32 = 3;

#[derive(Default)]
pub(crate) struct Induction {
    patterns: Vec<(BinderId, Vec<Pattern>)>,
    named: Vec<Witness>,
}

/// A candidate that the instances at terms up to `generation` do not refute.
pub(crate) struct Need<'a> {
    pub candidate: &'a Candidate,
    pub broken: &'a [Breach],
    /// The free links that routes follow.
    pub ordered: &'a [Field],
    pub generation: u32,
    pub level: u32,
}

impl Induction {
    pub fn next_lemma(&mut self, logic: &mut Logic, heap: &mut Heap, need: &Need) -> Option<Lemma> {
        let mut sites: Vec<_> =
            need.broken.iter().map(|it| (it.binder, Some(&it.addresses[..]))).collect();
        for &(atom, _) in
            need.candidate.claims.iter().filter(|_| need.generation + PATIENCE <= need.level)
        {
            if let Some(Meaning::ForAll(binder)) = logic.meaning(atom) {
                sites.push((binder, None));
            }
        }
        let mut found = Vec::new();
        for (binder, addresses) in sites {
            let known = self.patterns.iter().position(|known| known.0 == binder);
            let known = known.unwrap_or_else(|| {
                self.patterns.push((binder, witnesses::patterns(logic, binder)));
                self.patterns.len() - 1
            });
            for &pattern in &self.patterns[known].1 {
                need.list(logic, heap, pattern, addresses, &mut found);
            }
        }
        found.retain(|witness| !self.named.contains(witness));
        let cost =
            |it: &Witness| (it.3, matches!(it.0, Pattern::Step(_)), need.candidate.address(it.1));
        let witness @ (_, from, to, _) = found.into_iter().min_by_key(cost)?;
        self.named.push(witness);
        let first_new = logic.binders.len();
        let conclusion = witnesses::lemma(logic, witness);
        // A lemma's own quantifiers call for no further induction.
        self.patterns.extend((first_new..logic.binders.len()).map(|id| (id.into(), Vec::new())));
        Some(Lemma { subjects: vec![from, to], guard: Terms::TRUE, conclusion })
    }
}

impl Need<'_> {
    /// Lists the witnesses of a pattern on the paths to some addresses, or with none on all paths.
    fn list(
        &self,
        logic: &mut Logic,
        heap: &mut Heap,
        pattern: Pattern,
        goals: Option<&[Word]>,
        found: &mut Vec<Witness>,
    ) {
        let (link, other) = match pattern {
            Pattern::Step(link) | Pattern::Carried(link, _) => (link, link),
            Pattern::Agree(link, other) | Pattern::Inverse(link, other) => (link, other),
        };
        let [one, two] =
            [link, other].map(|it| logic.bases(it).iter().any(|it| self.ordered.contains(it)));
        if !(one && two || matches!(pattern, Pattern::Agree(..)) && (one || two)) {
            return;
        }
        let candidate = self.candidate;
        let early = candidate.classes.partition_point(|class| class.generation <= self.generation);
        let [next, second] = [link, other].map(|it| heap.table(logic, it).to_vec());
        let stated = candidate.successors(logic, link);
        let has_order = self.level > self.generation + 1 && link != other;
        for from in 1..early {
            let path = std::iter::successors(Some(from), |&at| Some(next[at])).take(next.len());
            let mut path: Vec<Word> = path.take_while(|&at| at != 0).collect();
            path.retain(|at| goals.is_none_or(|goals| goals.contains(at)));
            let goes_on = !path.is_empty() && next[from] != 0;
            let targets: Vec<Word> = match pattern {
                Pattern::Step(_) => {
                    let gaps = path.iter().filter(|&&at| goals.is_none() || stated[at].is_none());
                    gaps.map(|&at| next[at]).filter(|to| (1..early).contains(to)).collect()
                }
                Pattern::Agree(..) if goes_on && second[from] == next[from] => vec![0],
                Pattern::Inverse(..) if goes_on && second[next[from]] == from => vec![0],
                Pattern::Carried(..) if goes_on => vec![0],
                _ => Vec::new(),
            };
            let witness = |to| (pattern, candidate.name(from), candidate.name(to), has_order);
            found.extend(targets.into_iter().map(witness));
        }
    }
}
