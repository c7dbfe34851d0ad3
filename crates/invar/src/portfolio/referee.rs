//! Turns the engines' evidence into answers: the interpreter replays each violation, and the
//! checker goes over each proof.

use std::cell::RefCell;
use std::rc::Rc;

use invar_base::Fuel;
use invar_certify::{Judgement, certify};
use invar_ir::{Board, CheckId, Finding, Inputs, Proof};
use invar_modelcheck::Context;
use invar_report::{Engine, Status};

use super::Findings;
use crate::answer::{Answer, Proved};

/// A proof's re-check may cost this much fuel, beside a multiple of what its engine has spent.
const RECHECK_BUDGET: u64 = 30_000_000;
const RECHECK_FACTOR: u64 = 4;

struct Claim {
    engine: Engine,
    proof: Rc<Proof>,
    safe: Vec<CheckId>,
    unreached: Vec<CheckId>,
    budget: u64,
}

pub(super) struct Referee<'a> {
    pub(super) findings: &'a Findings,
    pub(super) context: &'a Context<'a>,
    /// The abstract interpreter's proofs. The checker can confirm one but not refute it, so its
    /// answers are shown at once.
    backlog: RefCell<Vec<Claim>>,
}

impl<'a> Referee<'a> {
    pub(super) fn new(findings: &'a Findings, context: &'a Context<'a>) -> Self {
        Self { findings, context, backlog: RefCell::default() }
    }

    /// `effort` is the fuel that the engine has spent.
    pub(super) async fn weigh(
        &self,
        finding: Finding,
        engine: Engine,
        effort: u64,
        board: &Board,
        fuel: &Fuel,
    ) {
        match finding {
            Finding::Violated { check, inputs } => {
                board.close(check);
                self.replay(engine, check, inputs, fuel).await;
            }
            Finding::Proved { safe, unreached, proof } => {
                let checks = [safe.as_slice(), &unreached].concat();
                checks.iter().for_each(|&check| board.close(check));
                self.findings.proofs.borrow_mut().push((Rc::clone(&proof), checks));
                let claim = Claim {
                    engine,
                    proof,
                    safe,
                    unreached,
                    budget: RECHECK_BUDGET + RECHECK_FACTOR * effort,
                };
                match *claim.proof {
                    Proof::Exhaustive { .. } => self.accept(&claim, &|_| Judgement::Certified),
                    Proof::Analysed(_) => {
                        self.accept(&claim, &|_| Judgement::Unaffordable);
                        self.context.share_analysis(Rc::clone(&claim.proof));
                        self.backlog.borrow_mut().push(claim);
                    }
                    _ => self.recheck(claim, fuel).await,
                }
            }
            Finding::Gap { .. } | Finding::Ranked { .. } => {}
            Finding::Undecided { check, reason } => {
                self.findings.answers.borrow_mut()[check].give_up(engine, reason);
                return self.findings.revision.set(self.findings.revision.get() + 1);
            }
        }
        self.findings.note_change();
    }

    async fn replay(&self, engine: Engine, check: CheckId, mut inputs: Inputs, fuel: &Fuel) {
        let Findings { program, answers, .. } = self.findings;
        if answers.borrow()[check].status() == Status::Violated {
            return;
        }
        // Testing has shrunk its own.
        if engine != Engine::Testing {
            inputs = invar_interp::shrink(program, inputs, check, fuel).await;
        }
        let replayed = invar_interp::replay(program, &inputs, check, fuel).await;
        let answer = &mut answers.borrow_mut()[check];
        match replayed {
            Some(violation) => answer.violate(engine, inputs, violation),
            None => *answer = Answer::Refuted(engine),
        }
    }

    pub(super) fn has_backlog(&self) -> bool {
        !self.backlog.borrow().is_empty() && !self.findings.is_refuted()
    }

    /// Re-checks the waiting proofs, for the checks that have no certified one yet.
    pub(super) async fn clear_backlog(&self, fuel: &Fuel) {
        for mut claim in self.backlog.take() {
            for checks in [&mut claim.safe, &mut claim.unreached] {
                checks.retain(|&check| self.findings.answers.borrow()[check].wants_rechecking());
            }
            if !claim.safe.is_empty() || !claim.unreached.is_empty() {
                self.recheck(claim, fuel).await;
                self.findings.note_change();
            }
        }
    }

    async fn recheck(&self, claim: Claim, fuel: &Fuel) {
        let Claim { proof, safe, unreached, budget, .. } = &claim;
        let (program, outline) = (&self.findings.program, self.context.outline(fuel).await);
        let mut judgements = vec![Judgement::Inexpressible; program.checks.len()];
        for (check, judgement) in
            certify(program, outline, proof, safe, unreached, *budget, fuel).await
        {
            judgements[check.index()] = judgement;
        }
        if judgements.contains(&Judgement::Refuted) {
            self.findings.proofs.borrow_mut().retain(|(kept, _)| !Rc::ptr_eq(kept, proof));
        }
        self.accept(&claim, &|check| judgements[check.index()]);
    }

    fn accept(&self, claim: &Claim, judgement: &dyn Fn(CheckId) -> Judgement) {
        let mut answers = self.findings.answers.borrow_mut();
        for (checks, is_reached) in [(&claim.safe, true), (&claim.unreached, false)] {
            for &check in checks {
                let (engine, proof) = (claim.engine, Rc::clone(&claim.proof));
                match judgement(check) {
                    Judgement::Refuted => answers[check].refute(engine),
                    judgement => {
                        let is_certified = judgement == Judgement::Certified;
                        answers[check].prove(Proved { engine, proof, is_reached, is_certified });
                    }
                }
            }
        }
    }
}
