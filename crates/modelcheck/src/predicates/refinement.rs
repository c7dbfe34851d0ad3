//! What an abstract counterexample teaches.
//!
//! Refinement is lazy (Henzinger, Jhala, Majumdar and Sutre, "Lazy abstraction", 2002): predicates
//! go to the points where the interpolants need them, and only the counterexample's vertices that
//! are coarser than their point's precision are computed again, with all that stems from them.

use invar_base::{Fuel, IndexSet};
use invar_encode::{Harm, Theory};
use invar_smt::terms::{TermId, Terms};
use invar_smt::{Answer, Reason};

use super::abstraction::Counterexample;
use super::generalise::Remedy;
use super::graph::{Passage, PointId, VertexId};
use super::search::Search;
use super::unfolding::Unfolding;
use crate::tally::TOO_HARD;

const NO_PREDICATE: &str = "no predicate was found that rules out a path that cannot be taken";
const CARRIED_BACK: &str = "No interpolant gave a new predicate, so these are the path's \
    conditions, carried back through its assignments.";
const FITTED: &str = "The interpolants only count the rounds of a loop, so these were fitted to \
    the loop instead. They hold in every round.";
/// A longer path is decided whole only once none of its suffixes is refuted.
const LONGEST_EAGER: usize = 48;

pub enum Diagnosis {
    /// It ran through vertices that predated their precision. They are pruned.
    Stale,
    Spurious(Box<Lesson>),
    Violated,
    /// Only bit-vectors refute it.
    NeedsBits,
    /// More fuel for each query may settle it.
    Hurried,
    /// Why it can be neither confirmed nor ruled out, as a clause.
    Stuck(&'static str),
}

/// How a spurious counterexample was ruled out.
pub struct Lesson {
    /// Its slice.
    pub unfolding: Unfolding,
    /// One for each step, or none if interpolation failed.
    pub interpolants: Vec<TermId>,
    /// A sentence, if the interpolants were not simply taken as predicates.
    pub remark: Option<&'static str>,
}

impl Search<'_> {
    /// Decides a counterexample, and refines the abstraction if it is spurious.
    pub async fn diagnose(&mut self, counterexample: &Counterexample, fuel: &Fuel) -> Diagnosis {
        let passage = &counterexample.passage;
        let ancestors = self.graph.ancestors(passage);
        self.work += 10 * ancestors.len() as u64;
        if self.prune_stale(&ancestors) {
            return Diagnosis::Stale;
        }
        let is_rough = ancestors.iter().any(|&vertex| self.graph.vertices[vertex].is_rough);
        let failure = |diagnosis| if is_rough { Diagnosis::Hurried } else { diagnosis };
        let (unfolding, answer) = self.refute(passage, ancestors.len(), fuel).await;
        if answer != Answer::Unsat {
            let diagnosis = self.confirm(counterexample, &unfolding, answer, fuel).await;
            // Invariants may refute a path that the solver cannot, by making it simpler.
            if matches!(diagnosis, Diagnosis::Hurried | Diagnosis::Stuck(TOO_HARD)) {
                match self.generalise(true, fuel).await {
                    Remedy::Applied => return Diagnosis::Stale,
                    Remedy::Pending => return Diagnosis::Hurried,
                    Remedy::None => {}
                }
            }
            return if matches!(diagnosis, Diagnosis::Stuck(_)) {
                failure(diagnosis)
            } else {
                diagnosis
            };
        }

        if self.is_time_to_leap(fuel) && self.leap(counterexample, fuel).await {
            return Diagnosis::Violated;
        }
        self.refinements += 1;
        let found = unfolding.interpolants(&mut self.encoder.terms, self.budget, fuel).await;
        let was_hurried = found == Err(Reason::Budget);
        let mut lesson =
            Lesson { unfolding, interpolants: found.unwrap_or_default(), remark: None };
        if self.is_textbook
            || !self.take_interest(self.encoder.terms.variables(&lesson.interpolants), fuel).await
        {
            self.learn(&lesson);
        }
        if !ancestors.iter().any(|&vertex| self.graph.is_stale(vertex)) {
            self.learn_preconditions(&lesson.unfolding);
            lesson.remark = Some(CARRIED_BACK);
        }
        let is_stuck = !self.prune_stale(&ancestors);
        match self.generalise(is_stuck, fuel).await {
            Remedy::Applied => lesson.remark = Some(FITTED),
            _ if !is_stuck => {}
            Remedy::None if !was_hurried => {
                return failure(self.stuck(counterexample, NO_PREDICATE));
            }
            Remedy::None | Remedy::Pending => return Diagnosis::Hurried,
        }
        Diagnosis::Spurious(Box::new(lesson))
    }

    /// A harm that is stuck in a block with bitwise operators may get further over bit-vectors.
    fn stuck(&mut self, counterexample: &Counterexample, reason: &'static str) -> Diagnosis {
        let guard = self.encoder.terms.all(&counterexample.passage.guard);
        let needs_bits =
            self.encoder.theory() == Theory::Integers && self.encoder.needs_bits(guard);
        if needs_bits && matches!(counterexample.harm, Harm::Check(_)) {
            Diagnosis::NeedsBits
        } else {
            Diagnosis::Stuck(reason)
        }
    }

    fn prune_stale(&mut self, vertices: &IndexSet<VertexId>) -> bool {
        let stale: Vec<VertexId> =
            vertices.iter().copied().filter(|&vertex| self.graph.is_stale(vertex)).collect();
        let is_any = !stale.is_empty();
        self.graph.prune(stale);
        is_any
    }

    /// A sliced suffix of the path that its first vertex refutes, as short as possible: that needs
    /// no first values, and so gives general interpolants. Or else the whole path, and its answer.
    async fn refute(
        &mut self,
        passage: &Passage,
        length: usize,
        fuel: &Fuel,
    ) -> (Unfolding, Answer) {
        let mut whole = None;
        let mut depth = if length <= LONGEST_EAGER || self.is_textbook { usize::MAX } else { 2 };
        loop {
            let mut unfolding = self.unfold(passage, depth, fuel).await;
            let answer = unfolding.slice(&mut self.encoder.terms, self.budget, fuel).await;
            if depth == usize::MAX && answer != Answer::Sat && !self.is_textbook && length > 2 {
                (whole, depth) = (Some((unfolding, answer)), 2);
            } else if answer == Answer::Unsat || unfolding.is_whole || depth > length {
                return (unfolding, answer);
            } else {
                depth *= 2;
            }
            if let Some(whole) = whole.take_if(|_| depth >= length) {
                return whole;
            }
        }
    }

    /// The point of each step whose vertex is derived in the unfolding.
    fn points_of(&self, unfolding: &Unfolding) -> Vec<Option<PointId>> {
        let steps = unfolding.steps.iter();
        steps
            .map(|step| {
                step.vertex
                    .filter(|_| step.passage.is_some())
                    .map(|vertex| self.graph.vertices[vertex].point)
            })
            .collect()
    }

    /// Tracks the interpolants and, beside them, the conditions in the slice.
    fn learn(&mut self, lesson: &Lesson) {
        let (points, mut touched) = (self.points_of(&lesson.unfolding), IndexSet::default());
        let terms = &mut self.encoder.terms;
        let conditions = lesson.unfolding.conditions(terms, false);
        for ((point, &interpolant), conditions) in
            points.into_iter().zip(&lesson.interpolants).zip(conditions)
        {
            let Some(point) = point.filter(|_| interpolant != Terms::TRUE) else { continue };
            let precision = &mut self.graph.points[point].precision;
            if interpolant == Terms::FALSE {
                precision.doubt();
                continue;
            }
            precision.learn(terms, interpolant, self.refinements);
            conditions
                .into_iter()
                .filter(|_| !self.is_textbook)
                .for_each(|atom| precision.watch(terms, atom));
            touched.insert(point);
        }
        for point in touched {
            self.graph.points[point].precision.refinements += 1;
            if !self.is_textbook {
                self.seed(point);
            }
        }
    }

    /// Tracks the atoms of weakest preconditions, which are at word level in any theory.
    fn learn_preconditions(&mut self, unfolding: &Unfolding) {
        let points = self.points_of(unfolding);
        let terms = &mut self.encoder.terms;
        for (point, atoms) in points.into_iter().zip(unfolding.conditions(terms, true)) {
            let Some(point) = point else { continue };
            let precision = &mut self.graph.points[point].precision;
            precision.refinements += 1;
            precision.doubt();
            for atom in atoms {
                precision.split(terms, atom);
                precision.note(terms, atom, self.refinements);
            }
        }
    }
}
