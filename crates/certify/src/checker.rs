//! Tries the ways of reading a proof, one after another, until each of its checks is shown.

use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_encode::{Encoder, Outline, Precision, Recursion, Theory};
use invar_ir::{AnalysedProof, CheckId, CheckKind, Program, Proof};

use crate::evidence::{Evidence, Form};
use crate::obligations::{Asked, Obligations};
use crate::prover::{Failure, Prover};
use crate::{Judgement, framed, layered};

/// The fuel between two looks at the budget, while obligations are derived.
const SLICE: u64 = 20_000;

#[derive(Clone, Copy)]
pub enum Scheme {
    /// Induction of this depth over cut points.
    Layered(u32),
    /// Plain induction, with a step for each case of an invariant.
    ByCases,
    Framed(Recursion),
}

pub struct Checker<'a> {
    program: &'a Program,
    outline: Rc<Outline>,
    evidence: Rc<Evidence<'a>>,
    /// What is left to show.
    asked: Vec<Asked>,
    /// The last goes first.
    plans: Vec<(Scheme, Theory)>,
    deadline: u64,
    /// Whether the proof is to be read, and not only checked.
    pub is_shown: bool,
    /// Whether the obligations are to have the states on their paths.
    keeps_states: bool,
    pub judgements: Vec<(CheckId, Judgement)>,
}

impl<'a> Form<'a> {
    /// Runs of the interpreter are their own evidence, and shapes cannot be stated. Neither has a form.
    pub fn of(proof: &'a Proof) -> Option<Self> {
        match proof {
            Proof::Exhaustive { .. } | Proof::Shapes(_) => None,
            Proof::Unrolled { bits, bounds } => Some(Self::Unrolled { bits: *bits, bounds }),
            Proof::Inductive(proof) => Some(Self::Inductive(proof)),
            Proof::Analysed(proof) => Some(Self::Analysed(proof)),
            Proof::Deduced(proof) => Some(Self::Deduced(proof)),
        }
    }
}

fn plans(program: &Program, form: Form) -> Vec<(Scheme, Theory)> {
    let theory = |bits| if bits { Theory::Bits } else { Theory::Integers };
    let (summarised, inlined) =
        (Scheme::Framed(Recursion::Summarised), Scheme::Framed(Recursion::Inlined));
    let mut plans = Vec::new();
    match form {
        Form::Unrolled { bits, .. } => {
            plans.extend([(inlined, theory(bits)), (inlined, theory(!bits))])
        }
        Form::Inductive(proof) => {
            plans.push((Scheme::Layered(proof.depth), theory(proof.bits)));
            if proof.depth <= 1 {
                plans.extend([Scheme::ByCases, summarised].map(|it| (it, theory(proof.bits))));
            }
        }
        Form::Known(_) | Form::Deduced(_) => plans.push((summarised, Theory::Integers)),
        Form::Analysed(proof) => {
            // Inside an inlined recursion no loop can be cut.
            let is_bounded = proof.recursions.iter().all(|facts| facts.depth.is_some())
                && proof.loops.iter().all(|facts| facts.cases.is_empty());
            let has_bits = Theory::Bits.can_encode(program);
            for theory in
                [Theory::Integers, Theory::Bits].into_iter().take(1 + usize::from(has_bits))
            {
                plans.push((summarised, theory));
                plans.extend(
                    (is_bounded && !proof.recursions.is_empty()).then_some((inlined, theory)),
                );
            }
        }
    }
    plans.reverse();
    plans
}

impl<'a> Prover<'a> {
    /// For an engine: a prover of these checks under what is known of the loops, which has not run
    /// yet. `None` if the obligations cost more than `budget`.
    pub async fn under(
        program: &'a Program,
        outline: Rc<Outline>,
        known: &'a AnalysedProof,
        checks: &[CheckId],
        budget: u64,
        fuel: &Fuel,
    ) -> Option<Self> {
        let deadline = fuel.spent().saturating_add(budget);
        let mut checker =
            Checker::new(program, outline, Form::Known(known), [checks, &[]], deadline);
        checker.keeps_states = true;
        let plan = checker.plans.pop()?;
        Some(Self::new(checker.derive(plan, deadline, fuel).await?, u64::MAX))
    }
}

impl<'a> Checker<'a> {
    /// It stops when `deadline` units of fuel have been spent.
    pub fn new(
        program: &'a Program,
        outline: Rc<Outline>,
        form: Form<'a>,
        [safe, unreached]: [&[CheckId]; 2],
        deadline: u64,
    ) -> Self {
        let (mut asked, mut judgements) = (vec![Asked::Nothing; program.checks.len()], Vec::new());
        // The encoding is right only on a closed map of regions.
        let is_closed = outline.is_closed(program);
        // The abstract interpreter's facts do not claim to be inductive in the encoding.
        let is_strict = is_closed && matches!(form, Form::Unrolled { .. } | Form::Inductive(_));
        for (checks, claim) in [(safe, Asked::Safe), (unreached, Asked::Unreached)] {
            for &check in checks {
                asked[check.index()] = claim;
                // Engines with concrete memory see more of leaks than the encoding does.
                let is_refutable = is_strict && program.checks[check].kind != CheckKind::Leak;
                let judgement =
                    if is_refutable { Judgement::Refuted } else { Judgement::Inexpressible };
                judgements.push((check, judgement));
            }
        }
        let plans = if is_closed { plans(program, form) } else { Vec::new() };
        let evidence = Rc::new(Evidence::new(form));
        Self {
            program,
            outline,
            evidence,
            asked,
            plans,
            deadline,
            is_shown: false,
            keeps_states: false,
            judgements,
        }
    }

    /// Makes the next attempt that gets as far as the solver. Returns it with the checks that it shows.
    pub async fn attempt(&mut self, fuel: &Fuel) -> Option<(Prover<'a>, Vec<CheckId>)> {
        while self.asked.iter().any(|&asked| asked != Asked::Nothing) {
            let plan = self.plans.pop()?;
            let left = self.deadline.saturating_sub(fuel.spent());
            let deadline = self.deadline - if self.plans.is_empty() { 0 } else { left / 3 };
            let Some(obligations) = self.derive(plan, deadline, fuel).await else {
                self.judge(&|_| Some(Judgement::Unaffordable));
                continue;
            };
            let mut prover = Prover::new(obligations, deadline);
            prover.is_frugal = self.is_shown;
            prover.run(fuel).await;
            // Another theory helps only where this one is vague or slow.
            let is_slow = fuel.spent() >= deadline.saturating_sub(left / 2);
            let wants_bits = prover.precision == Precision::NeedsBits
                || (prover.precision != Precision::Exact || is_slow)
                    && Theory::suited_to(self.program) == Theory::Bits;
            self.plans.retain(|other| {
                other.1 == plan.1 || if plan.1 == Theory::Bits { is_slow } else { wants_bits }
            });
            let is_exact =
                prover.precision == Precision::Exact && !prover.obligations.encoder.has_mentions();
            let shown = self.judge(&|check| match prover.failure(check.index())? {
                Failure::Broken if is_exact => Some(Judgement::Refuted),
                Failure::Broken | Failure::Undecided => Some(Judgement::Inexpressible),
                Failure::OutOfFuel => Some(Judgement::Unaffordable),
            });
            return Some((prover, shown));
        }
        None
    }

    /// Takes in why an attempt has failed on each check, and returns those on which it has not.
    fn judge(&mut self, failure: &dyn Fn(CheckId) -> Option<Judgement>) -> Vec<CheckId> {
        let mut shown = Vec::new();
        for (check, judgement) in &mut self.judgements {
            if *judgement != Judgement::Certified {
                *judgement = failure(*check).unwrap_or(Judgement::Certified).min(*judgement);
                shown.extend((*judgement == Judgement::Certified).then_some(*check));
            }
        }
        shown.iter().for_each(|check| self.asked[check.index()] = Asked::Nothing);
        shown
    }

    /// One block may cost any amount, so this runs as a task that can be dropped.
    async fn derive(
        &self,
        (scheme, theory): (Scheme, Theory),
        deadline: u64,
        fuel: &Fuel,
    ) -> Option<Obligations<'a>> {
        let is_cut = match (self.evidence.form, scheme) {
            (Form::Unrolled { .. }, _) => false,
            (Form::Known(_), _) if self.keeps_states || self.evidence.deduced.is_some() => {
                self.outline.has_cycle(self.program)
            }
            (Form::Analysed(proof), Scheme::Framed(recursion)) => {
                proof.loops.iter().any(|facts| !facts.cases.is_empty())
                    || recursion == Recursion::Summarised && !proof.recursions.is_empty()
            }
            _ => true,
        };
        let make = if is_cut { Encoder::new } else { Encoder::for_unrolling };
        // With no vocabulary there are no summaries. A proof that knows of no recursion allows none.
        let scheme = if is_cut { scheme } else { Scheme::Framed(Recursion::Inlined) };
        let mut encoder = make(self.program, Rc::clone(&self.outline), theory);
        encoder.keeps_states = self.keeps_states;
        if self.is_shown {
            encoder.remember_sources();
        }
        let mut obligations =
            Obligations::new(encoder, Rc::clone(&self.evidence), self.asked.clone());
        obligations.visited = self.is_shown.then(Vec::new);
        let mut task = Task::new(|fuel| async move {
            match scheme {
                Scheme::Layered(_) | Scheme::ByCases => {
                    let depth = if let Scheme::Layered(depth) = scheme { depth } else { 1 };
                    let splits = matches!(scheme, Scheme::ByCases);
                    layered::derive(&mut obligations, depth, splits, &fuel).await?
                }
                Scheme::Framed(recursion) => {
                    framed::derive(&mut obligations, recursion, &fuel).await?
                }
            }
            obligations.tie_calls();
            Some(obligations)
        });
        while fuel.spent() < deadline {
            let before = task.spent();
            let result = task.advance(SLICE);
            fuel.burn(task.spent() - before).await;
            if let Some(result) = result {
                return result;
            }
        }
        None
    }
}
