//! What a complete graph proves, and the evidence for it.

use std::rc::Rc;

use invar_base::{Fuel, HashSet};
use invar_encode::{Harm, Theory};
use invar_ir::{CheckId, CheckKind, Finding, InductiveProof, Proof, Route};
use invar_smt::terms::{Import, TermId, Terms};

use super::goals::Standing;
use super::search::Search;
use crate::Invariants;
use crate::tally::TOO_HARD;

impl Search<'_> {
    /// Answers the active checks, none of which has a counterexample left.
    pub async fn conclude(&mut self, fuel: &Fuel) {
        for (harm, _, reason) in self.unconfirmed.clone() {
            if self.goals.is_active(harm, self.board) {
                self.give_up(harm, reason);
            }
        }
        let mut safe = self.goals.checks(Standing::Active, self.board);
        match self.goals.limits() {
            Standing::Active if !safe.is_empty() => {}
            Standing::Active | Standing::Postponed => return,
            Standing::Closed => {
                let limit =
                    self.unconfirmed.iter().find(|(harm, ..)| matches!(harm, Harm::Limit(_)));
                let reason = limit.map_or(TOO_HARD, |&(.., reason)| reason);
                return safe.into_iter().for_each(|check| self.give_up(Harm::Check(check), reason));
            }
        }
        safe.iter().for_each(|&check| self.goals.set(Harm::Check(check), Standing::Closed));
        let unreached = self.unreached(&safe, fuel).await;
        safe.retain(|check| !unreached.contains(check));
        let ((terms, invariants), theory) = (self.export(), self.encoder.theory());
        self.work += 10 * terms.count() as u64;
        self.pay(fuel).await;

        let is_heard = self.heard == self.context.invariants().len();
        self.context.share(Invariants {
            theory,
            terms: terms.clone(),
            formulas: invariants.clone(),
        });
        self.heard += usize::from(is_heard);
        let proof = InductiveProof {
            terms,
            bits: theory == Theory::Bits,
            invariants,
            quantified: Vec::new(),
            is_complete: true,
            depth: 1,
        };
        self.board.post(Finding::Proved {
            safe,
            unreached,
            proof: Rc::new(Proof::Inductive(Box::new(proof))),
        });
    }

    /// Those of the checks that no vertex gets to.
    async fn unreached(&mut self, checks: &[CheckId], fuel: &Fuel) -> Vec<CheckId> {
        // Not being reached is the very claim of these.
        let is_claim = |check: CheckId| {
            matches!(
                self.encoder.program.checks[check].kind,
                CheckKind::ReachError | CheckKind::Unsupported | CheckKind::Leak
            )
        };
        let mut unreached: HashSet<CheckId> =
            checks.iter().copied().filter(|&check| !is_claim(check)).collect();
        for vertex in self.graph.live().collect::<Vec<_>>() {
            let Some(block) = self.graph.vertices[vertex].block else { continue };
            let ways = self.blocks.all[block]
                .reached
                .iter()
                .filter(|(check, _)| unreached.contains(check));
            let (checks, conditions): (Vec<CheckId>, Vec<TermId>) = ways.copied().unzip();
            if checks.is_empty() {
                continue;
            }
            let premises = self.premises(vertex, block);
            let possible = self
                .provers
                .of(block, &self.blocks, self.budget)
                .possible_given(&mut self.encoder, &premises, &conditions, fuel)
                .await;
            for (check, _) in checks.iter().zip(possible).filter(|(_, may_hold)| *may_hold) {
                unreached.remove(check);
            }
        }
        checks.iter().copied().filter(|check| unreached.contains(check)).collect()
    }

    /// The invariant of each point, in an arena of their own.
    fn export(&mut self) -> (Terms, Vec<(Route, TermId)>) {
        let (mut terms, mut import, mut formulas) = (Terms::new(), Import::default(), Vec::new());
        // Facts say nothing where only smaller blocks end, so they are inductive for large ones only.
        let has_facts = self.graph.points.iter().any(|point| !point.facts.is_empty());
        for point in self.graph.points.iter().filter(|point| point.entry.is_none()) {
            let function = self.encoder.function(point.location);
            if has_facts
                && self.stops.contains(&(function, point.location.node))
                && !self.encoder.outline.is_recursive(function)
            {
                continue;
            }
            let cases: Vec<TermId> = point
                .vertices()
                .iter()
                .map(|&vertex| self.graph.vertices[vertex].formula)
                .collect();
            let mut conjuncts = factor(&mut self.encoder.terms, &cases);
            conjuncts.extend(&point.facts);
            let route = self.encoder.route(point.location);
            for conjunct in conjuncts {
                formulas
                    .push((route.clone(), import.term(&self.encoder.terms, &mut terms, conjunct)));
            }
        }
        (terms, formulas)
    }
}

/// A disjunction as conjuncts: what all cases have in common, and then the cases without that.
fn factor(terms: &mut Terms, cases: &[TermId]) -> Vec<TermId> {
    let cases: Vec<Vec<TermId>> = cases.iter().map(|&case| terms.conjuncts(case)).collect();
    let mut common = cases.first().cloned().unwrap_or_default();
    for case in &cases {
        let present: HashSet<TermId> = case.iter().copied().collect();
        common.retain(|conjunct| present.contains(conjunct));
    }
    let (shared, mut rests): (HashSet<TermId>, _) = (common.iter().copied().collect(), Vec::new());
    for mut case in cases {
        case.retain(|conjunct| !shared.contains(conjunct));
        rests.push(terms.all(&case));
    }
    common.push(terms.any(&rests));
    common
}
