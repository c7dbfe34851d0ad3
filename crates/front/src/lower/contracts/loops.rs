//! Loop invariants, frames and variants.
//!
//! A loop has one way in and one way back to its head, whatever its form. The invariants are
//! checked on both, and assumed at the head for the engines that cut the loop there.

use invar_base::HashSet;
use invar_ir::{CheckKind, Comparison, Duty, Exit, ExprId, InvariantPart, NodeId, Span, Statement};

use super::clauses::{Checked, Claim, Doubt};
use super::survey::Survey;
use crate::logic::{Clause, LoopContract};
use crate::lower::Lowerer;
use crate::lower::logic::Scene;
use crate::lower::logic::moments::State;
use crate::tree::{Footprint, Loop};

/// The loop that is being lowered.
#[derive(Clone, Copy)]
pub struct Round {
    pub head: NodeId,
    pub entry: State,
    pub round: State,
}

/// What is kept from the start of a loop until its end.
pub struct OpenLoop {
    outer: Option<Round>,
    active: usize,
    /// Absent unless the annotations count.
    established: Option<Vec<(Span, Checked)>>,
    havoc: Option<NodeId>,
}

pub fn is_annotated(contract: &LoopContract) -> bool {
    let LoopContract { invariants, assigns, variant, unsupported } = contract;
    invariants.len() + unsupported.len() > 0 || assigns.is_some() || variant.is_some()
}

fn invariant_claim(duty: Duty, occasion: &str) -> Claim {
    Claim { duty, occasion: occasion.into(), ..Claim::new(CheckKind::Invariant, "the invariant") }
}

impl Lowerer<'_, '_> {
    /// Goes on from the statement before a loop to its head.
    pub fn begin_loop(&mut self, repetition: &Loop, head: NodeId, header: Span) -> OpenLoop {
        let (outer, active) = (self.frame.ledger.innermost, self.frame.ledger.active.len());
        let mut open = OpenLoop { outer, active, established: None, havoc: None };
        if self.frame.ledger.routine.is_none() {
            self.flow_into(head);
            return open;
        }
        let contract = &repetition.contract;
        let survey = is_annotated(contract).then(|| Survey::of_loop(repetition));
        let survey = survey.filter(|survey| self.can_annotate(contract, survey));
        let has_cleanup = self.body().declarations.locals.iter().any(|it| it.cleanup.is_some());
        let changes =
            survey.as_ref().filter(|_| !has_cleanup).map_or(Footprint::EVERYTHING, |it| it.writes);
        let entry = self.moment("LoopEntry", changes);
        self.frame.ledger.innermost = Some(Round { head, entry, round: State::Now });
        let (scene, first) = (Scene::of_body(self.frame.ledger.pre), self.hole());
        if survey.is_some() {
            self.keep_node();
            let mut claim = invariant_claim(Duty::Established, " when the loop is reached");
            open.established = Some(self.check_invariants(contract, &scene, &mut claim));
        }
        let last = self.hole();
        self.flow_into(head);
        if survey.is_some() {
            self.node().span = header;
            for clause in &contract.invariants {
                self.assume_clause(clause, None, &scene, Doubt::Ignored);
            }
            self.keep_node();
        }
        let round = self.moment("LoopCurrent", changes);
        self.frame.ledger.innermost = Some(Round { head, entry, round });
        if let Some((frame, survey)) = contract.assigns.as_ref().zip(survey) {
            match self.loop_limit(frame, changes, last, survey.labels.is_empty()) {
                Ok((limit, havoc)) if self.makes(CheckKind::Assigns) => {
                    self.activate(limit, first);
                    open.havoc = Some(havoc);
                }
                Ok(_) => {}
                Err(reason) => self.leave_undecided(CheckKind::Assigns, frame.span, &reason.text),
            }
        }
        open
    }

    /// A node with nothing in it would be merged away, and the loop's head with another's.
    fn keep_node(&mut self) {
        if self.node().statements.is_empty() {
            let always = self.build.truth(true);
            self.emit(Statement::Assume(always));
        }
    }

    /// A round that starts in the middle has no state at its head to look back at.
    fn can_annotate(&mut self, contract: &LoopContract, survey: &Survey) -> bool {
        contract.unsupported.iter().for_each(|clause| self.unsupported_clause(clause));
        let (inside, body): (HashSet<_>, _) = (survey.labels.iter().collect(), self.body());
        let count = |jumps: &[_]| jumps.iter().filter(|label| inside.contains(label)).count();
        if inside.is_empty()
            || count(&self.frame.ledger.jumps) + count(&body.declarations.addressed_labels)
                == count(&survey.jumps)
        {
            return true;
        }
        let invariants = contract.invariants.iter().map(|it| (CheckKind::Invariant, it.span));
        let frame = contract.assigns.iter().map(|it| (CheckKind::Assigns, it.span));
        let variant = contract.variant.iter().map(|it| (CheckKind::Variant, it.span));
        for (kind, span) in invariants.chain(frame).chain(variant) {
            self.leave_undecided(
                kind,
                span,
                "Invar cannot check the annotations of a loop that a jump enters",
            );
        }
        false
    }

    fn check_invariants(
        &mut self,
        contract: &LoopContract,
        scene: &Scene,
        claim: &mut Claim,
    ) -> Vec<(Span, Checked)> {
        let mut all = Vec::new();
        for clause in &contract.invariants {
            all.extend(
                self.check_clause(clause, scene, claim).into_iter().map(|it| (clause.span, it)),
            );
        }
        all
    }

    /// Goes from the end of a round back to the head. Gives what the IR keeps of the annotations.
    pub fn end_round(
        &mut self,
        contract: &LoopContract,
        head: NodeId,
        open: OpenLoop,
    ) -> Option<invar_ir::LoopContract> {
        let kept = open.established.zip(self.frame.ledger.innermost).map(|(established, round)| {
            self.frame.ledger.innermost = Some(Round { round: State::Now, ..round });
            let scene = Scene::of_body(self.frame.ledger.pre);
            let mut claim = invariant_claim(Duty::Preserved, " after a round of the loop");
            let preserved = self.check_invariants(contract, &scene, &mut claim);
            let invariants =
                established.into_iter().zip(preserved).map(|((clause, first), (_, later))| {
                    InvariantPart {
                        clause,
                        span: first.span,
                        established: first.check,
                        preserved: later.check,
                    }
                });
            let invariants = invariants.collect();
            if let Some(frame) = contract.assigns.as_ref().filter(|_| open.havoc.is_some()) {
                self.end_loop_limit(frame, &scene);
            }
            contract.variant.iter().for_each(|variant| self.check_variant(variant, &scene, round));
            invar_ir::LoopContract { invariants, havoc: open.havoc }
        });
        self.node().exit = Exit::Goto(head);
        self.frame.ledger.innermost = open.outer;
        self.frame.ledger.active.truncate(open.active);
        kept
    }

    fn check_variant(&mut self, clause: &Clause, scene: &Scene, round: Round) {
        let before = self.meaning(&clause.formula, &scene.back_at(round.round));
        match before.and_then(|before| Ok((before, self.meaning(&clause.formula, scene)?))) {
            Ok((before, after)) => {
                let occasions = [" at the start of a round", "in a round of the loop"];
                let checks = self.check_measure(clause, "the variant", occasions, [before, after]);
                self.frame
                    .ledger
                    .endings
                    .variants
                    .extend(checks.map(|checks| (round.head, checks)));
            }
            Err(reason) => self.leave_undecided(CheckKind::Variant, clause.span, &reason.text),
        }
    }

    /// Checks that a measure was not negative and has become less, if the function must end.
    pub(super) fn check_measure(
        &mut self,
        clause: &Clause,
        noun: &str,
        [start, step]: [&str; 2],
        [before, after]: [ExprId; 2],
    ) -> Option<[invar_ir::CheckId; 2]> {
        if !self.makes(CheckKind::Variant) {
            return None;
        }
        let (zero, subject) =
            (self.whole(0), format!("{noun} `{}`", self.excerpt(clause.formula.span)));
        let must_end =
            self.frame.ledger.endings.condition.unwrap_or_else(|| self.build.truth(true));
        let cases = [
            (
                self.at_most(zero, before),
                format!("is not negative{start}"),
                format!("is negative{start}"),
            ),
            (
                self.relate(Comparison::Less, after, before),
                format!("decreases {step}"),
                format!("does not decrease {step}"),
            ),
        ];
        let mut number = 0;
        Some(cases.map(|(holds, claim, failure)| {
            number += 1;
            let claim = format!("{subject} {claim}");
            let check = self.numbered_check(CheckKind::Variant, clause.span.into(), number, claim);
            let holds = self.implies(must_end, holds);
            self.emit_clause_check(check, holds, format!("{subject} {failure}"));
            check
        }))
    }
}
