//! The engines that a build has. One that names only [`Roster::QUICK`] links no solver.

use std::rc::Rc;

use invar_absint::Equipment;
use invar_base::{Fuel, Task};
use invar_certify::{Judgement, certify};
use invar_ir::{AnalysedProof, Board, CheckId, Proof};
use invar_modelcheck::Context;
use invar_report::Engine;

use super::Findings;
use super::referee::Claim;
use crate::units::{Inference, Work, remarks};

/// Which engines a [`crate::Session`] has.
#[derive(Clone, Copy)]
pub struct Roster {
    pub(crate) compile: crate::rules::Compile,
    pub(crate) verify: fn(Rc<Findings>) -> Task<'static, ()>,
    pub(crate) remark: fn(Rc<Work>) -> Task<'static, ()>,
    pub(crate) inference: Option<Inference>,
    pub(crate) name: &'static str,
}

impl Roster {
    pub const FULL: Self = Self {
        compile: invar_instrument::compile,
        verify: |findings| Task::new(|fuel| super::run_all(findings, fuel)),
        remark: |work| Task::new(|fuel| remarks::remark(work, fuel)),
        inference: Some(Inference::ALL),
        name: "full",
    };
    /// Concrete runs and the cheap domains, with no proof re-checked.
    pub const QUICK: Self = Self {
        compile: crate::rules::compile_without_rules,
        verify: |findings| Task::new(|fuel| super::run_quick(findings, fuel)),
        remark: |_| Task::new(|_| std::future::ready(())),
        inference: None,
        name: "quick",
    };
}

/// What a team can call on.
pub(super) trait Engines {
    /// `None` for an engine that is not linked.
    fn start<'t>(&'t self, engine: Engine, board: &'t Board) -> Option<Task<'t, ()>>;

    /// Judges a proof of some checks. Those that it leaves out stay uncertified.
    fn recheck<'t>(&'t self, claim: &'t Claim) -> Task<'t, Vec<(CheckId, Judgement)>>;

    /// Lets the other engines build on the abstract interpreter's proof.
    fn share(&self, proof: Rc<Proof>);
}

pub(super) struct Quick<'a>(pub(super) &'a Findings);

pub(super) struct All<'a> {
    pub(super) findings: &'a Findings,
    pub(super) context: Context<'a>,
}

impl<'a> All<'a> {
    pub(super) fn new(findings: &'a Findings) -> Self {
        Self { findings, context: Context::new(&findings.program) }
    }

    /// A loop that no annotation has cut is cut with what the abstract interpreter knows, so
    /// deduction starts again with each of its proofs.
    async fn deduce(&self, board: &Board, fuel: Fuel) {
        const NAP: u64 = 50_000;
        const MOST_NAPS: u32 = 200;
        let (Findings { program, options, .. }, fuel) = (self.findings, &fuel);
        let outline = self.context.outline(fuel).await;
        let has_facts_to_come = options.engine.is_none() && outline.has_cycle(program);
        let (mut used, mut naps) = (None, if has_facts_to_come { MOST_NAPS } else { 0 });
        while board.has_open() {
            let (analyses, nothing) = (self.context.analyses(), AnalysedProof::default());
            if used != Some(analyses.len()) && (naps + 2 <= MOST_NAPS || !analyses.is_empty()) {
                let known = match analyses.last().map(|proof| &**proof) {
                    Some(Proof::Analysed(known)) => known,
                    _ => &nothing,
                };
                used = Some(analyses.len());
                invar_deduction::deduce(program, Rc::clone(&outline), known, board, fuel).await;
            }
            let Some(left) = naps.checked_sub(1) else { return };
            naps = left;
            fuel.burn(NAP).await;
        }
    }
}

fn absint<'t>(findings: &'t Findings, equipment: Equipment, board: &'t Board) -> Task<'t, ()> {
    let Findings { program, options, evidence, .. } = findings;
    Task::new(|fuel| async move {
        invar_absint::verify(program, options, equipment, board, &evidence.invariants, &fuel).await
    })
}

fn testing<'t>(findings: &'t Findings, board: &'t Board) -> Task<'t, ()> {
    Task::new(|fuel| async move { invar_interp::test(&findings.program, board, &fuel).await })
}

impl Engines for Quick<'_> {
    fn start<'t>(&'t self, engine: Engine, board: &'t Board) -> Option<Task<'t, ()>> {
        match engine {
            Engine::Absint => Some(absint(self.0, Equipment::LIGHT, board)),
            Engine::Testing => Some(testing(self.0, board)),
            _ => None,
        }
    }

    fn recheck<'t>(&'t self, _: &'t Claim) -> Task<'t, Vec<(CheckId, Judgement)>> {
        Task::new(|_| std::future::ready(Vec::new()))
    }

    fn share(&self, _: Rc<Proof>) {}
}

impl Engines for All<'_> {
    fn start<'t>(&'t self, engine: Engine, board: &'t Board) -> Option<Task<'t, ()>> {
        let context = &self.context;
        macro_rules! task {
            ($engine:path) => {
                Task::new(|fuel| async move { $engine(context, board, &fuel).await })
            };
        }
        Some(match engine {
            Engine::Absint => absint(self.findings, crate::oracle::EQUIPMENT, board),
            Engine::Testing => testing(self.findings, board),
            Engine::Bmc => task!(invar_modelcheck::bmc),
            Engine::Symex => task!(invar_modelcheck::symex),
            Engine::Induction => task!(invar_modelcheck::induction),
            Engine::Predicates => task!(invar_modelcheck::predicates),
            Engine::Deduction => Task::new(|fuel| self.deduce(board, fuel)),
            Engine::Shape => {
                let Findings { program, options, .. } = self.findings;
                (options.engine.is_some() || invar_shape::applies(program)).then_some(())?;
                Task::new(|fuel| async move { invar_shape::verify(program, board, &fuel).await })
            }
        })
    }

    fn recheck<'t>(&'t self, claim: &'t Claim) -> Task<'t, Vec<(CheckId, Judgement)>> {
        let Claim { proof, safe, unreached, budget, .. } = claim;
        Task::new(|fuel: Fuel| async move {
            let outline = self.context.outline(&fuel).await;
            certify(&self.findings.program, outline, proof, safe, unreached, *budget, &fuel).await
        })
    }

    fn share(&self, proof: Rc<Proof>) {
        self.context.share_analysis(proof);
    }
}
