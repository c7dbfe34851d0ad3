//! Weakens the guesses until they are inductive: Flanagan and Leino's Houdini, in which a
//! counterexample does not just strike out conjuncts, but is one more state to fit (as in Reps,
//! Sagiv and Yorsh, "Symbolic implementation of the best transformer").

use invar_base::{Fuel, HashSet, IndexSet, IndexVec};
use invar_smt::Answer;
use invar_smt::terms::{Evaluator, TermId, Terms};

use super::guess::Guess;
use super::prover::Prover;
use super::runs::{Sample, model_of};
use super::search::Search;
use super::system::PointId;

/// How far a run is followed from a counterexample. What it meets must be fitted too, and costs no
/// query.
const FOLLOWED: u32 = 6;
/// Weakening is given up after this many queries that ran out of fuel.
const MOST_UNANSWERED: u32 = 24;

/// All that is guessed at one point.
#[derive(Default)]
pub struct Candidate {
    /// The first is unguarded.
    pub guesses: Vec<Guess>,
    /// The conjuncts as they stand, without those that are established or banned.
    facts: Vec<TermId>,
    /// What the solver could neither prove nor refute.
    banned: HashSet<TermId>,
}

pub struct Weakening<'s, 'a> {
    search: &'s mut Search<'a>,
    candidates: IndexVec<PointId, Candidate>,
    is_stale: Vec<bool>,
    unanswered: u32,
}

impl<'s, 'a> Weakening<'s, 'a> {
    pub fn new(search: &'s mut Search<'a>, guesses: IndexVec<PointId, Vec<Guess>>) -> Self {
        let candidates = guesses
            .into_iter()
            .map(|guesses| Candidate { guesses, ..Candidate::default() })
            .collect();
        Self { is_stale: vec![true; search.system.blocks.len()], search, candidates, unanswered: 0 }
    }

    /// Fits the guesses to the samples, and gives those conjuncts that are then inductive, with the
    /// help of the established ones.
    pub async fn run(
        mut self,
        samples: usize,
        fuel: &Fuel,
    ) -> Option<IndexVec<PointId, Vec<TermId>>> {
        for point in self.candidates.indices() {
            let count = self.search.samples[point].len();
            for at in (0..count).step_by(count.div_ceil(samples).max(1)) {
                let sample = self.search.samples[point][at].clone();
                fuel.burn(self.absorb(point, &sample, false)).await;
            }
            self.restate(point);
        }
        let mut provers: Vec<Option<Prover>> = self.is_stale.iter().map(|_| None).collect();
        while let Some(block) = self.is_stale.iter().position(|&is_stale| is_stale) {
            self.is_stale[block] = false;
            let prover = provers[block].get_or_insert_with(|| self.search.prover(block));
            for edge in 0..self.search.system.blocks[block].edges.len() {
                while self.weaken(block, edge, prover, fuel).await {
                    self.search.was_hurried |= prover.was_hurried;
                    if self.unanswered > MOST_UNANSWERED {
                        return None;
                    }
                }
            }
        }
        Some(self.candidates.into_iter().map(|candidate| candidate.facts).collect())
    }

    /// Weakens the target of an edge that does not preserve it. Tells whether it had to.
    async fn weaken(
        &mut self,
        block: usize,
        edge: usize,
        prover: &mut Prover,
        fuel: &Fuel,
    ) -> bool {
        let mut assumptions = self.search.premises(block, &|point| &self.candidates[point].facts);
        let Search { system, encoder, .. } = &mut *self.search;
        let link = &mut system.blocks[block].edges[edge];
        let target = link.target;
        assumptions.push(link.guard);
        let facts = self.candidates[target].facts.clone();
        let goals: Vec<TermId> =
            facts.iter().map(|&fact| link.instantiate(&mut encoder.terms, fact)).collect();
        // The values must be in range even where no fact mentions them, since they become a state.
        link.values.iter().for_each(|&value| prover.introduce(encoder, value));

        let given: HashSet<TermId> = assumptions.iter().copied().collect();
        let mut groups = vec![
            (0..goals.len()).filter(|&at| !given.contains(&goals[at])).collect::<Vec<usize>>(),
        ];
        while let Some(group) = groups.pop() {
            let members: Vec<TermId> = group.iter().map(|&at| goals[at]).collect();
            let all = encoder.terms.all(&members);
            assumptions.push(encoder.terms.not(all));
            let answer = prover.check(encoder, &assumptions, fuel).await;
            assumptions.pop();
            match answer {
                Answer::Unsat => continue,
                Answer::Sat => {
                    let (model, mut evaluator) = (prover.solver.model(), Evaluator::default());
                    let state: Sample = link
                        .values
                        .iter()
                        .map(|&value| evaluator.value(&encoder.terms, model, value).clone())
                        .collect();
                    let refuted = group
                        .iter()
                        .filter(|&&at| !evaluator.holds(&encoder.terms, model, goals[at]));
                    // Fitting the state removes these anyway, unless they apply an abstracted operator.
                    self.candidates[target].banned.extend(refuted.map(|&at| facts[at]));
                    fuel.burn(evaluator.take_work() + self.follow(target, state)).await;
                }
                Answer::Unknown(_) if group.len() > 1 && self.unanswered <= MOST_UNANSWERED => {
                    self.unanswered += 1;
                    groups.extend(group.chunks(group.len().div_ceil(4)).map(Vec::from));
                    continue;
                }
                Answer::Unknown(_) => {
                    self.unanswered += 1;
                    self.candidates[target].banned.extend(group.iter().map(|&at| facts[at]));
                    self.restate(target);
                    self.unsettle(target, true);
                }
            }
            return true;
        }
        false
    }

    /// Fits a counterexample and the start of a run from it, and returns the fuel that this took.
    fn follow(&mut self, point: PointId, state: Sample) -> u64 {
        let mut work = self.absorb(point, &state, true);
        let mut touched: IndexSet<PointId> = [point].into_iter().collect();
        let Search { system, encoder, runner, .. } = &mut *self.search;
        if let Some(block) = system.points[point].block {
            for (point, state) in runner.run(system, &encoder.terms, block, &state, FOLLOWED) {
                work += self.absorb(point, &state, false);
                touched.insert(point);
            }
        }
        for point in touched {
            let before = std::mem::take(&mut self.candidates[point].facts);
            self.restate(point);
            let known: HashSet<TermId> = before.iter().copied().collect();
            let now = &self.candidates[point].facts;
            if *now != before {
                self.unsettle(point, now.iter().any(|fact| !known.contains(fact)));
            }
        }
        work + self.search.runner.take_work()
    }

    fn absorb(&mut self, point: PointId, sample: &Sample, is_counterexample: bool) -> u64 {
        let Search { system, encoder, hints, .. } = &mut *self.search;
        let (state, mut evaluator) =
            (model_of(&encoder.terms, &system.points[point].symbols, sample), Evaluator::default());
        let fit = |guess: &mut Guess| {
            guess.absorb(&mut encoder.terms, (&state, &mut evaluator), hints, is_counterexample)
        };
        self.candidates[point].guesses.iter_mut().map(fit).sum::<u64>()
            + 2 * evaluator.take_work()
            + 3 * sample.len() as u64
    }

    fn restate(&mut self, point: PointId) {
        let (terms, established) =
            (&mut self.search.encoder.terms, &self.search.established[point]);
        let candidate = &mut self.candidates[point];
        let mut facts = IndexSet::default();
        for guess in &candidate.guesses {
            for fact in guess.facts(terms).unwrap_or_else(|| vec![Terms::FALSE]) {
                if !facts.contains(&fact) && !established.contains(&fact) {
                    facts.insert(terms.implies(guess.guard(), fact));
                }
            }
        }
        let is_news = |fact: &TermId| {
            *fact != Terms::TRUE && !candidate.banned.contains(fact) && !established.contains(fact)
        };
        candidate.facts = facts.into_iter().filter(is_news).collect();
    }

    /// Marks the blocks that rely on a point's facts, and, if some are new, those that lead there.
    fn unsettle(&mut self, point: PointId, has_new_facts: bool) {
        for (block, is_stale) in self.search.system.blocks.iter().zip(&mut self.is_stale) {
            *is_stale |= block.source == Some(point)
                || block.returns.iter().any(|edge| edge.target == point)
                || has_new_facts && block.edges.iter().any(|edge| edge.target == point);
        }
    }
}
