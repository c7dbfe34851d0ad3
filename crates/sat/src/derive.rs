//! Writes down the resolutions behind a learnt clause.
//!
//! Every literal between the conflict and the clause is resolved with its reason, latest first, so
//! no literal returns once it has gone. A literal of level 0 has a unit proof of its own.

use crate::analyze::Mark;
use crate::clauses::ClauseId;
use crate::order::key;
use crate::{Lit, Solver, StepId, Theory};

impl Solver {
    /// Resolves `start` until only variables of `kept` are left. Does nothing without proofs.
    pub(crate) fn derive(
        &mut self,
        start: ClauseId,
        kept: &[Lit],
        theory: &mut dyn Theory,
    ) -> StepId {
        if self.proof.is_none() {
            return StepId::new(0);
        }
        self.prove_units(theory);
        kept.iter().for_each(|lit| self.analysis.mark(lit.var(), Mark::Seen));
        let mut next = self.analysis.marked.len();
        self.mark_causes(start);
        let mut links = Vec::new();
        while let Some(&var) = self.analysis.marked.get(next) {
            next += 1;
            let position = self.position_of(var);
            let with = self.unit_steps.get(position).copied().unwrap_or_else(|| {
                let reason = self.reason(var, theory);
                self.mark_causes(reason);
                self.clauses.step(reason)
            });
            links.push(key(position as u32, with.raw()));
        }
        self.analysis.clear_marks();
        self.close_chain(start, links)
    }

    /// Proves the literals of level 0 that have no proof yet.
    pub(crate) fn prove_units(&mut self, theory: &mut dyn Theory) {
        while self.unit_steps.len() < self.fixed_count() {
            let var = self.trail[self.unit_steps.len()].var();
            let reason = self.reason(var, theory);
            let causes = self.clauses.literals(reason).iter().filter(|lit| lit.var() != var);
            let positions = causes.map(|lit| self.position_of(lit.var()));
            let links = positions
                .map(|position| key(position as u32, self.unit_steps[position].raw()))
                .collect();
            let step = self.close_chain(reason, links);
            self.unit_steps.push(step);
        }
    }

    /// Each link is a position on the trail, and the proof of a clause that implies that literal.
    fn close_chain(&mut self, start: ClauseId, mut links: Vec<u64>) -> StepId {
        links.sort_unstable();
        links.dedup();
        self.work += 5 + 2 * links.len() as u64;
        let Some(proof) = &mut self.proof else { return StepId::new(0) };
        for &link in links.iter().rev() {
            proof.link(self.trail[(link >> 32) as usize], StepId::from_raw(link as u32));
        }
        proof.close_chain(self.clauses.step(start))
    }
}
