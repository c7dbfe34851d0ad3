//! What the SAT solver calls: hands assignments to the theories, and runs their checks from the
//! cheapest to the dearest.

use invar_sat::{Lit, Solver, Tag, Theory};
use invar_terms::Terms;

use super::Theories;
use crate::atoms::Kind;
use crate::theory::{Host, Verdict};

pub(super) struct Callbacks<'a> {
    pub terms: &'a mut Terms,
    pub theories: &'a mut Theories,
}

impl Theory for Callbacks<'_> {
    fn propagate(&mut self, sat: &mut Solver) {
        let Self { terms, theories } = self;
        if !theories.graph.suggestions.is_empty() {
            theories.take_suggestions(terms, sat);
        }
        if !theories.has_tasks() || theories.encode(terms, sat) {
            theories.propagate(terms, sat);
        }
        if theories.has_tasks() {
            sat.pause();
        }
        sat.charge(terms.take_work());
    }

    fn explain(&mut self, sat: &Solver, lit: Lit, because: &mut Vec<Lit>) -> Tag {
        if sat.value(lit) == Some(true) && self.theories.graph.explain(sat, lit, because) {
            return Tag::default();
        }
        self.theories.arithmetic.explain(lit, because)
    }

    fn final_check(&mut self, sat: &mut Solver) -> bool {
        let verdict = self.theories.final_check(self.terms, sat);
        sat.charge(self.terms.take_work());
        self.theories.is_incomplete = verdict == Verdict::Incomplete;
        verdict != Verdict::Continue && !self.theories.has_tasks()
    }

    fn open_level(&mut self) {
        self.theories.graph.open_level();
        self.theories.arithmetic.open_level();
    }

    fn backtrack(&mut self, level: u32, trail_length: usize) {
        let theories = &mut *self.theories;
        theories.head = theories.head.min(trail_length);
        theories.graph.backtrack(level);
        theories.arithmetic.backtrack(level);
        while let Some((lit, _)) = theories.told_late.pop_if(|(_, told_at)| *told_at > level) {
            theories.untold.push(lit);
        }
    }

    fn decide(&mut self, _: &Solver, proposal: Lit) -> Lit {
        if !self.theories.has_integers {
            return proposal;
        }
        let var = proposal.var();
        self.theories.arithmetic.phase(var).map_or(proposal, |value| var.lit(value))
    }
}

impl Theories {
    fn propagate(&mut self, terms: &mut Terms, sat: &mut Solver) {
        while let Some(lit) = self.untold.pop() {
            if sat.value(lit) == Some(true)
                && sat.position_of(lit.var()) < self.head
                && self.concerns_arithmetic(lit)
            {
                self.arithmetic.assign(lit);
                if sat.level_of(lit.var()) < sat.level() {
                    self.told_late.push((lit, sat.level()));
                }
            }
        }
        if self.has_integers || !self.graph.is_empty() {
            for &lit in &sat.trail()[self.head..] {
                self.graph.assign(lit);
                if self.has_integers && self.concerns_arithmetic(lit) {
                    self.arithmetic.assign(lit);
                }
            }
        }
        self.head = sat.trail().len();
        // Unit propagation is cheaper than the simplex, so it has the graph's findings first.
        if !self.graph.propagate(sat) || self.head < sat.trail().len() {
            return;
        }
        let host = &mut Host { terms, sat, atoms: &mut self.atoms };
        if self.has_bits {
            self.bits.propagate(host);
        }
        if self.has_integers {
            self.arithmetic.propagate(host);
        }
    }

    #[inline]
    fn concerns_arithmetic(&self, lit: Lit) -> bool {
        self.atoms
            .owner(lit)
            .is_none_or(|atom| atom.kind == Kind::IntegerAtom && atom.need.has(lit.is_positive()))
    }

    fn final_check(&mut self, terms: &mut Terms, sat: &mut Solver) -> Verdict {
        self.mark_relevant(terms, sat);
        let host = &mut Host { terms, sat, atoms: &mut self.atoms };
        let mut verdict = Verdict::Consistent;
        if self.has_integers {
            verdict = self.arithmetic.final_check(host, &self.relevancy.operations);
        }
        if self.has_bits && verdict == Verdict::Consistent {
            verdict = self.bits.final_check(host, &self.relevancy.operations);
        }
        if verdict == Verdict::Consistent { self.combine(terms, sat) } else { verdict }
    }
}
