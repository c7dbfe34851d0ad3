//! Turns the engines' evidence into answers: the interpreter replays each violation, and the
//! checker goes over each proof.

use std::cell::RefCell;
use std::rc::Rc;

use invar_base::Fuel;
use invar_certify::Judgement;
use invar_ir::{Board, CheckId, Finding, Inputs, Proof};
use invar_report::{Engine, Status};

use super::engines::Engines;
use super::{Findings, complete};
use crate::answer::{Answer, Proved};

/// A proof's re-check may cost this much fuel, beside a multiple of what its engine has spent.
const RECHECK_BUDGET: u64 = 30_000_000;
const RECHECK_FACTOR: u64 = 4;
/// The fuel for trying one proof on the checks of several.
const JOINT_BUDGET: u64 = 1_000_000;

pub(super) struct Claim {
    engine: Engine,
    pub(super) proof: Rc<Proof>,
    pub(super) safe: Vec<CheckId>,
    pub(super) unreached: Vec<CheckId>,
    pub(super) budget: u64,
}

pub(super) struct Referee<'a> {
    pub(super) findings: &'a Findings,
    pub(super) engines: &'a dyn Engines,
    /// The abstract interpreter's proofs. The checker can confirm one but not refute it, so its
    /// answers are shown at once.
    backlog: RefCell<Vec<Claim>>,
}

impl<'a> Referee<'a> {
    pub(super) fn new(findings: &'a Findings, engines: &'a dyn Engines) -> Self {
        Self { findings, engines, backlog: RefCell::default() }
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
        let findings @ Findings { evidence, role, .. } = self.findings;
        match finding {
            Finding::Violated { check, inputs } => {
                board.close(check);
                if role.refutes() {
                    self.replay(engine, check, inputs, fuel).await;
                }
            }
            Finding::Proved { safe, unreached, proof } => {
                let checks = [safe.as_slice(), &unreached].concat();
                checks.iter().for_each(|&check| board.close(check));
                if role.proves() {
                    if matches!(*proof, Proof::Inductive(_) | Proof::Shapes(_)) {
                        findings.unread.borrow_mut().push_back((Rc::clone(&proof), checks.clone()));
                    }
                    evidence.proofs.borrow_mut().push((Rc::clone(&proof), checks));
                    let budget = RECHECK_BUDGET + RECHECK_FACTOR * effort;
                    self.take_claim(Claim { engine, proof, safe, unreached, budget }, fuel).await;
                }
            }
            Finding::Undecided { check, reason } => {
                evidence.answers.borrow_mut()[check].give_up(engine, reason)
            }
            Finding::Gap { check, gap } => _ = findings.gaps.borrow_mut().insert(check, gap),
            Finding::Ranked { check, rank } => findings.ranks.borrow_mut()[check] = Some(rank),
        }
        findings.note_change();
    }

    async fn take_claim(&self, claim: Claim, fuel: &Fuel) {
        match *claim.proof {
            Proof::Exhaustive { .. } => self.accept(&claim, &|_| Judgement::Certified),
            Proof::Analysed(_) if claim.engine == Engine::Absint => {
                self.accept(&claim, &|_| Judgement::Unaffordable);
                self.engines.share(Rc::clone(&claim.proof));
                self.backlog.borrow_mut().push(claim);
            }
            _ => self.recheck(claim, fuel).await,
        }
    }

    async fn replay(&self, engine: Engine, check: CheckId, mut inputs: Inputs, fuel: &Fuel) {
        let Findings { program, evidence, .. } = self.findings;
        if self.findings.status(check) == Status::Violated {
            return;
        }
        // Testing has shrunk its own.
        if engine != Engine::Testing {
            inputs = invar_interp::shrink(program, inputs, check, fuel).await;
        }
        match invar_interp::replay(program, &inputs, check, fuel).await {
            Some(violation) => {
                let violation = Box::new(violation);
                let answer = Answer::Violated { engine, inputs, violation, shortcut: None };
                self.findings.violate(check, answer);
            }
            None => evidence.answers.borrow_mut()[check] = Answer::Refuted(engine),
        }
    }

    /// Takes in that a slice has been proved. Its proof may lose something on the way back, so the
    /// checker can confirm it here but not refute it. Until it does, the engines go on.
    pub(super) async fn take_lifted(
        &self,
        engine: Engine,
        proof: Rc<Proof>,
        mut safe: Vec<CheckId>,
        fuel: &Fuel,
    ) {
        let findings = self.findings;
        safe.retain(|&check| findings.is_open(check));
        if safe.is_empty() || !findings.role.proves() {
            return;
        }
        let claim = &Claim { engine, proof, safe, unreached: Vec::new(), budget: RECHECK_BUDGET };
        self.accept(claim, &|_| Judgement::Unaffordable);
        findings.note_change();
        // Runs of a slice are no runs of the program.
        if !matches!(*claim.proof, Proof::Exhaustive { .. }) {
            let judgements = self.judge(claim, fuel).await;
            self.accept(claim, &|it| judgements[it.index()].min(Judgement::Inexpressible));
            let is_certified = |it: &&CheckId| judgements[it.index()] == Judgement::Certified;
            claim.safe.iter().filter(is_certified).for_each(|&check| findings.board.close(check));
            let entry = (Rc::clone(&claim.proof), claim.safe.clone());
            findings.unread.borrow_mut().push_back(entry.clone());
            findings.evidence.proofs.borrow_mut().push(entry);
            findings.note_change();
        }
    }

    pub(super) fn has_backlog(&self) -> bool {
        !self.backlog.borrow().is_empty() && !self.findings.is_refuted()
    }

    /// Re-checks the waiting proofs, for the checks that have no certified one yet.
    pub(super) async fn clear_backlog(&self, fuel: &Fuel) {
        let answers = &self.findings.evidence.answers;
        let backlog = self.backlog.take();
        if let [_, .., last] = &backlog[..] {
            self.recheck_together(&backlog, last, fuel).await;
        }
        for mut claim in backlog {
            for checks in [&mut claim.safe, &mut claim.unreached] {
                checks.retain(|&check| answers.borrow()[check].wants_rechecking());
            }
            if !claim.safe.is_empty() || !claim.unreached.is_empty() {
                self.recheck(claim, fuel).await;
                self.findings.note_change();
            }
        }
    }

    /// A later pass knows more, so its proof mostly serves for the earlier ones' checks as well.
    async fn recheck_together(&self, claims: &[Claim], last: &Claim, fuel: &Fuel) {
        let evidence = &self.findings.evidence;
        let waiting = |checks: fn(&Claim) -> &Vec<CheckId>| {
            let all = claims.iter().flat_map(checks).copied();
            all.filter(|&check| evidence.answers.borrow()[check].wants_rechecking()).collect()
        };
        let (safe, unreached) = (waiting(|it| &it.safe), waiting(|it| &it.unreached));
        let all =
            Claim { proof: Rc::clone(&last.proof), safe, unreached, budget: JOINT_BUDGET, ..*last };
        let mut served = Vec::new();
        for (check, judgement) in complete(self.engines.recheck(&all), fuel).await {
            if let (Judgement::Certified, Answer::Proved(proved)) =
                (judgement, &mut evidence.answers.borrow_mut()[check])
            {
                proved.is_certified = true;
                served.push(check);
            }
        }
        served.sort_unstable();
        evidence.proofs.borrow_mut().push((all.proof, served));
        self.findings.note_change();
    }

    async fn judge(&self, claim: &Claim, fuel: &Fuel) -> Vec<Judgement> {
        let mut judgements = vec![Judgement::Inexpressible; self.findings.program.checks.len()];
        for (check, judgement) in complete(self.engines.recheck(claim), fuel).await {
            judgements[check.index()] = judgement;
        }
        judgements
    }

    async fn recheck(&self, claim: Claim, fuel: &Fuel) {
        let judgements = self.judge(&claim, fuel).await;
        if judgements.contains(&Judgement::Refuted) {
            let mut proofs = self.findings.evidence.proofs.borrow_mut();
            proofs.retain(|(kept, _)| !Rc::ptr_eq(kept, &claim.proof));
        }
        self.accept(&claim, &|check| judgements[check.index()]);
    }

    fn accept(&self, claim: &Claim, judgement: &dyn Fn(CheckId) -> Judgement) {
        let mut answers = self.findings.evidence.answers.borrow_mut();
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
