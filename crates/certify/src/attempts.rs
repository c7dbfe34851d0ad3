//! Refutes one formula, with the instances that its quantifiers need and with the program's laws.
//!
//! The instances of a contract's formulas are many, and serve one obligation. So each attempt has a
//! scope of the solver to itself.
//!
//! A law is assumed under a switch, like a conjunct of an invariant. A lemma that a refutation rests
//! on is then owed, and its own proof may use only the lemmas before it, so none is circular.

use invar_base::{Fuel, HashSet};
use invar_encode::{Effort, Instantiator};
use invar_ir::{Inference, Topic};
use invar_smt::terms::{TermId, Terms};
use invar_smt::{Answer, Reason};

use crate::invariant::Standing;
use crate::prover::{Debt, Failure, Prover};

/// The most inductions that are tried on one formula.
const MOST_INDUCTIONS: u32 = 8;

/// One way to look for a refutation. With an induction, each possible one is tried in turn.
#[derive(Clone, Copy)]
pub struct Attempt {
    pub effort: Effort,
    pub uses_lemmas: bool,
    pub budget: u64,
}

impl Attempt {
    pub(crate) const fn of(effort: Effort) -> Self {
        Self { effort, uses_lemmas: true, budget: u64::MAX }
    }
}

pub struct Law {
    pub switch: TermId,
    pub formula: TermId,
    pub standing: Standing,
    pub is_axiom: bool,
}

/// What a refutation rests on.
#[derive(Clone, Default)]
pub struct Refutation {
    /// Switches, and those of the assumed formulas that it needs.
    pub core: Vec<TermId>,
    pub inferences: Vec<Inference>,
    /// What those say.
    pub instances: Vec<TermId>,
}

/// What is to have no model.
#[derive(Clone, Copy, Default)]
pub struct Question<'q> {
    pub asserted: &'q [TermId],
    /// These may be in the core.
    pub assumed: &'q [TermId],
    /// How many of the laws come before it.
    pub laws: usize,
    /// The inferences to make before any are looked for.
    pub hints: &'q [Inference],
}

/// How an attempt has ended, if not in a refutation.
#[derive(Clone, Copy)]
pub struct Setback {
    pub failure: Failure,
    /// The solver's model bears out every instance that could be found.
    pub is_saturated: bool,
    has_induction: bool,
}

impl Prover<'_> {
    /// What a task shows, and how many laws come before it.
    pub fn topic(&self, task: usize) -> (Option<Topic>, usize) {
        let (list, laws) = (&self.obligations.list, &self.obligations.encoder.program.theory.laws);
        match self.tasks[task].debt {
            Debt::Lemma(index) => (Some(Topic::Lemma(index as u32)), index),
            Debt::Obligation(index) => {
                let Some(check) = list[index].goal.check() else { return (None, laws.len()) };
                let earlier = list[..index].iter().filter(|it| it.goal == list[index].goal).count();
                let own = laws.iter().position(|law| law.check == Some(check));
                (Some(Topic::Path(check, earlier as u32)), own.unwrap_or(laws.len()))
            }
            Debt::Demand { .. } => (None, laws.len()),
        }
    }

    /// Makes the attempts at a task in turn.
    pub(crate) async fn solve(
        &mut self,
        task: usize,
        budget: u64,
        fuel: &Fuel,
    ) -> Result<Refutation, Failure> {
        let (topic, laws) = self.topic(task);
        let derivations = self.obligations.evidence.deduced.map_or(&[][..], |it| &it.derivations);
        let hints = derivations.iter().find(|it| Some(it.0) == topic).map_or(&[][..], |it| &it.1);
        let question =
            Question { asserted: &[self.tasks[task].formula], assumed: &[], laws, hints };
        let (deadline, mut failure) = (fuel.spent().saturating_add(budget), Failure::Undecided);
        let has_lemmas =
            self.laws[..laws].iter().any(|it| !it.is_axiom && it.standing != Standing::Dropped);
        // What a plain attempt has saturated, no other does better with as many lemmas.
        let mut saturated: Option<bool> = None;
        for mut attempt in self.attempts.clone() {
            let (uses_lemmas, induction) =
                (attempt.uses_lemmas && has_lemmas, attempt.effort.induction);
            if induction.is_none() && saturated >= Some(uses_lemmas)
                || !uses_lemmas
                    && attempt.uses_lemmas
                    && (induction.is_some() || !attempt.effort.unfolds)
            {
                continue;
            }
            for _ in 0..MOST_INDUCTIONS {
                attempt.budget = attempt.budget.min(deadline.saturating_sub(fuel.spent()));
                let setback = match self.attempt(question, attempt, fuel).await {
                    Ok(refutation) => return Ok(refutation),
                    Err(setback) => setback,
                };
                failure = setback.failure;
                saturated = saturated
                    .max((setback.is_saturated && induction.is_none()).then_some(uses_lemmas));
                if !setback.has_induction {
                    break;
                }
                attempt.effort.induction = attempt.effort.induction.map(|index| index + 1);
            }
        }
        Err(failure)
    }

    /// If it ends in a model, the solver keeps that.
    pub async fn attempt(
        &mut self,
        question: Question<'_>,
        attempt: Attempt,
        fuel: &Fuel,
    ) -> Result<Refutation, Setback> {
        let mut assumptions = Vec::new();
        for (index, law) in self.laws.iter().enumerate() {
            let is_allowed = law.is_axiom || attempt.uses_lemmas && index < question.laws;
            assumptions
                .extend((is_allowed && law.standing != Standing::Dropped).then_some(law.switch));
        }
        assumptions.extend(question.assumed);
        assumptions.iter().chain(question.asserted).for_each(|&formula| self.prepare(formula));
        assumptions.splice(0..0, self.live_switches());

        let (known_bounds, mut own) = (self.bounds.len(), Instantiator::default());
        self.definitions.iter().for_each(|&(symbol, formula)| own.explain(symbol, formula));
        self.solver.push();
        question.asserted.iter().for_each(|&formula| self.solver.assert(formula));
        let Prover { obligations, solver, .. } = self;
        match obligations.evidence.deduced {
            Some(proof) => {
                let source = (&proof.terms, proof.shared_symbols.min(self.shared_symbols));
                own.replay(&mut obligations.encoder, solver, source, question.hints)
            }
            None => own.prepare(&mut obligations.encoder, solver),
        }
        std::mem::swap(&mut own, &mut self.instantiator);
        let core = self.search(assumptions, question.asserted, attempt, fuel).await;
        std::mem::swap(&mut own, &mut self.instantiator);
        self.solver.pop();
        self.bounds[known_bounds..].iter().for_each(|&bound| self.solver.assert(bound));
        match core {
            Ok(core) => Ok(Refutation { core, inferences: own.inferences, instances: own.lemmas }),
            Err(failure) => Err(Setback {
                failure,
                is_saturated: own.is_saturated && failure == Failure::Broken,
                has_induction: own.has_induction,
            }),
        }
    }

    /// The switches of the conjuncts that have not been dropped.
    pub(crate) fn live_switches(&self) -> Vec<TermId> {
        let mut live = Vec::new();
        for wanted in [Standing::Needed, Standing::Spare] {
            for (&switch, &(invariant, index)) in &self.switches {
                let standing = self.obligations.invariants[invariant].switches[index].standing;
                live.extend((standing == wanted).then_some(switch));
            }
        }
        live
    }

    /// Returns the assumptions that a refutation rests on. The solver has the `goals` already.
    pub(crate) async fn search(
        &mut self,
        mut assumptions: Vec<TermId>,
        goals: &[TermId],
        Attempt { effort, budget, .. }: Attempt,
        fuel: &Fuel,
    ) -> Result<Vec<TermId>, Failure> {
        let deadline = fuel.spent().saturating_add(budget);
        // Each candidate is left out in turn, latest first, and stays out if the rest suffice.
        let (mut core, mut candidates): (Option<Vec<TermId>>, Vec<TermId>) = (None, Vec::new());
        loop {
            let encoder = &mut self.obligations.encoder;
            fuel.burn(encoder.take_work() + assumptions.len() as u64).await;
            let left = deadline.saturating_sub(fuel.spent()) * u64::from(!encoder.is_full(0));
            let failure =
                match self.solver.check(&mut encoder.terms, &assumptions, left, fuel).await {
                    Answer::Unsat => None,
                    Answer::Sat if left > 0 => {
                        if self.refine(&[goals, &assumptions].concat(), effort, fuel).await {
                            continue;
                        }
                        Some(Failure::Broken)
                    }
                    Answer::Sat | Answer::Unknown(Reason::Budget | Reason::Memory) => {
                        Some(Failure::OutOfFuel)
                    }
                    Answer::Unknown(_) => Some(Failure::Undecided),
                };
            if failure.is_none() {
                let used: HashSet<TermId> = self.solver.core().iter().copied().collect();
                assumptions.retain(|assumption| used.contains(assumption));
                if core.is_none() && self.is_frugal {
                    candidates.clone_from(&assumptions);
                }
                candidates.retain(|candidate| used.contains(candidate));
                core = Some(assumptions);
            }
            let Some(best) = &core else { return Err(failure.unwrap_or(Failure::Undecided)) };
            let Some(candidate) = candidates.pop() else { return Ok(best.clone()) };
            assumptions = best.iter().copied().filter(|&other| other != candidate).collect();
        }
    }

    /// Adds the instances and the bounds on floats that the solver's model breaks, and says whether
    /// there were any.
    async fn refine(&mut self, goals: &[TermId], effort: Effort, fuel: &Fuel) -> bool {
        let Prover { obligations, solver, instantiator, floats, .. } = self;
        let encoder = &mut obligations.encoder;
        let bound = floats.lemma(encoder, solver.model()).map(|lemma| encoder.with_axioms(lemma));
        let bound = bound.filter(|&bound| bound != Terms::TRUE && !self.bounds.contains(&bound));
        let has_instances = effort.generations > 0
            && instantiator.refine(encoder, solver, goals, effort, fuel).await;
        bound.into_iter().for_each(|bound| solver.assert(bound));
        self.bounds.extend(bound);
        has_instances || bound.is_some()
    }
}
