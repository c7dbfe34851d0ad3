//! The final check: from rational values within the bounds to a model.

use invar_base::HashSet;
use invar_sat::Tag;
use invar_simplex::{Cut, Form, Outcome, Rational, Side, Variable};
use invar_terms::TermId;

use super::atoms::{Affine, Atom, AtomId};
use super::{Arithmetic, Query, SLICE, step_reason};
use crate::theory::{Host, Relevant, Verdict};

/// How many conflicts a query has before it is probed, and how many levels above its root.
const PROBE_PATIENCE: u32 = 10;
const PROBE_DEPTH: u32 = 2;

/// What one stage of the final check has come to.
#[derive(PartialEq, Eq)]
pub(super) enum Progress {
    Satisfied,
    /// It has changed bounds or values, and the check starts over.
    Changed,
    /// It has given the search something to do.
    Deferred,
    Stuck,
}

impl Arithmetic {
    pub fn final_check(&mut self, host: &mut Host, relevant: &Relevant) -> Verdict {
        self.round = self.round.wrapping_add(1);
        let deadline = host.sat.work() + SLICE;
        loop {
            let progress = self.complete(host, relevant);
            self.pay(host);
            match progress {
                Progress::Satisfied => return Verdict::Consistent,
                Progress::Stuck => return Verdict::Incomplete,
                Progress::Deferred => return Verdict::Continue,
                Progress::Changed if host.sat.work() > deadline => {
                    host.sat.pause();
                    return Verdict::Continue;
                }
                Progress::Changed => {}
            }
        }
    }

    fn complete(&mut self, host: &mut Host, relevant: &Relevant) -> Progress {
        if !self.settle(host) {
            return Progress::Deferred;
        }
        let progress = self.make_whole(host);
        if progress != Progress::Satisfied {
            return progress;
        }
        self.avoid_excluded_values(host);
        let products = self.relevant_products(host, relevant);
        self.repair_products(&products);
        match self.split_disequalities(host) {
            Progress::Satisfied => self.refine_products(host, &products),
            progress => progress,
        }
    }

    /// Gives the simplex a bound that the intervals have derived, if a variable's value breaks it.
    pub(super) fn import_bound(&mut self, host: &mut Host, variable: Variable) -> Progress {
        let value = self.simplex.value(variable);
        for side in Side::BOTH {
            if let Some((limit, step)) = self.intervals.limit(variable, side)
                && side.exceeds(&value, &limit)
            {
                if self.simplex.bound(variable, side, limit, step_reason(step)) {
                    return Progress::Changed;
                }
                self.refute_by_simplex(host);
                return Progress::Deferred;
            }
        }
        Progress::Satisfied
    }

    /// Imports the broken bounds of several variables, up to a conflict.
    pub(super) fn import_bounds(&mut self, host: &mut Host, variables: &[Variable]) -> Progress {
        host.sat.charge(4 * variables.len() as u64);
        let mut progress = Progress::Satisfied;
        for &variable in variables {
            match self.import_bound(host, variable) {
                Progress::Satisfied => {}
                Progress::Changed => progress = Progress::Changed,
                other => return other,
            }
        }
        progress
    }

    fn make_whole(&mut self, host: &mut Host) -> Progress {
        let fractional: Vec<Variable> = self.simplex.fractional().collect();
        host.sat.charge(self.leaves.len() as u64 / 2);
        let progress = self.import_bounds(host, &fractional);
        if fractional.is_empty() || progress != Progress::Satisfied {
            return progress;
        }
        let outcome = self.integers.check(&mut self.simplex, SLICE);
        self.act_on(host, outcome)
    }

    /// What divisibility refutes at the final check is one path. So a query with many conflicts
    /// spends a part of its work on asking near the root of the search, where the answer holds for all.
    pub(super) fn probe(&mut self, host: &mut Host) {
        let Query { conflicts, lowest_level, next_probe, .. } = self.query;
        let start = host.sat.work();
        if conflicts < PROBE_PATIENCE
            || host.sat.level() > lowest_level + PROBE_DEPTH
            || start < next_probe
        {
            return;
        }
        let outcome = self.integers.probe(&mut self.simplex, 8 * SLICE);
        self.pay(host);
        match outcome {
            Some(outcome) => _ = self.act_on(host, outcome),
            // Only failures count, and several may follow each other while the search is shallow.
            None => {
                let floor = start - (start - self.query.start) / 2;
                self.query.next_probe = next_probe.max(floor) + 16 * (host.sat.work() - start);
            }
        }
    }

    fn act_on(&mut self, host: &mut Host, outcome: Outcome) -> Progress {
        match outcome {
            Outcome::Solved => return Progress::Satisfied,
            Outcome::Unfinished => return Progress::Changed,
            Outcome::Infeasible(reasons) => {
                self.refute(host, &reasons);
            }
            Outcome::Cuts(cuts) => cuts.into_iter().for_each(|cut| self.add_cut(host, cut)),
            Outcome::Branch(form) => self.branch(host, form),
        }
        Progress::Deferred
    }

    fn add_cut(&mut self, host: &mut Host, Cut { form, side, limit, reasons }: Cut) {
        let mut clause = self.denial(&reasons);
        clause.push(self.within(host, &Affine { form, constant: Rational::ZERO }, side, &limit));
        host.sat.add_lemma(&clause, Tag::default());
    }

    fn branch(&mut self, host: &mut Host, form: Form) {
        let floor = self.simplex.evaluate(&form).floor();
        self.within(host, &Affine { form, constant: Rational::ZERO }, Side::Upper, &floor);
    }

    pub(super) fn is_violated(&self, disequality: AtomId) -> bool {
        let Atom { variable, value, .. } = &self.atoms[disequality];
        self.simplex.value(*variable) == *value
    }

    fn roll(&mut self) -> u32 {
        self.dice = self.dice.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        self.dice.rotate_right(13)
    }

    /// Most disequalities are met by moving a variable that nothing holds in place.
    fn avoid_excluded_values(&mut self, host: &mut Host) {
        let reach = 2 * self.disequalities.len().min(1 << 20) as u32;
        for _ in 0..2 {
            host.sat.charge(3 * self.disequalities.len() as u64);
            let mut has_moved = false;
            for index in 0..self.disequalities.len() {
                let id = self.disequalities[index];
                if self.is_violated(id) {
                    let dice = self.roll();
                    has_moved |= self.simplex.scatter(self.atoms[id].variable, dice, reach);
                }
            }
            if !has_moved {
                return;
            }
        }
    }

    fn split_disequalities(&mut self, host: &mut Host) -> Progress {
        host.sat.charge(3 * self.disequalities.len() as u64);
        let violated: Vec<AtomId> =
            self.disequalities.iter().copied().filter(|&id| self.is_violated(id)).collect();
        let variables: Vec<Variable> = violated.iter().map(|&id| self.atoms[id].variable).collect();
        let progress = self.import_bounds(host, &variables);
        if violated.is_empty() || progress != Progress::Satisfied {
            return progress;
        }
        violated.into_iter().for_each(|id| self.split_disequality(host, id));
        Progress::Deferred
    }

    /// Adds that the variable of an equality that is false lies below or above the value.
    pub(super) fn split_disequality(&mut self, host: &mut Host, id: AtomId) {
        let Atom { variable, lit, ref value, .. } = self.atoms[id];
        let (below, above) = (value - &Rational::ONE, value + &Rational::ONE);
        let is_below = self.within(host, &variable.into(), Side::Upper, &below);
        let is_above = self.within(host, &variable.into(), Side::Lower, &above);
        host.sat.add_lemma(&[lit, is_below, is_above], Tag::default());
        host.sat.bump(is_below.var());
    }

    /// Holds a variable on one side of a value until the simplex is backtracked. The bound must
    /// keep the present value, so that it never takes part in a conflict.
    pub(super) fn hold(&mut self, variable: Variable, side: Side, limit: Rational) {
        let is_kept = self.simplex.bound(variable, side, limit, 0);
        debug_assert!(is_kept);
    }

    pub(super) fn pin(&mut self, variable: Variable) {
        for side in Side::BOTH {
            self.hold(variable, side, self.simplex.value(variable));
        }
    }

    /// After a consistent final check, gives the terms different values where the model allows it
    /// at little cost. The search then has fewer equalities between them to consider.
    pub fn spread(&mut self, host: &mut Host, terms: &[TermId]) {
        let (mark, mut is_prepared) = (self.simplex.mark(), false);
        let reach = 16 * terms.len().min(1 << 20) as u32;
        let mut taken = HashSet::default();
        let sums: Vec<Affine> = terms.iter().map(|&term| self.translate(host, term)).collect();
        taken.extend(sums.iter().filter(|sum| sum.form.is_empty()).map(|sum| sum.constant.clone()));
        for sum in &sums {
            let Some(&(youngest, _)) = sum.form.last() else { continue };
            for _ in 0..3 {
                host.sat.charge(10);
                if taken.insert(self.evaluate(sum)) {
                    break;
                }
                if !std::mem::replace(&mut is_prepared, true) {
                    self.hold_model();
                }
                let dice = self.roll();
                if !self.simplex.scatter(youngest, dice, reach) {
                    break;
                }
            }
        }
        self.simplex.backtrack(mark);
        self.pay(host);
    }

    /// Turns the disequalities and products into bounds that the present values satisfy.
    fn hold_model(&mut self) {
        for index in 0..self.disequalities.len() {
            let Atom { variable, ref value, .. } = self.atoms[self.disequalities[index]];
            let side =
                if self.simplex.value(variable) < *value { Side::Upper } else { Side::Lower };
            self.hold(variable, side, value - &side.signed(&Rational::ONE));
        }
        for variable in self.products.variables() {
            self.pin(variable);
        }
    }

    pub(super) fn evaluate(&self, sum: &Affine) -> Rational {
        &self.simplex.evaluate(&sum.form) + &sum.constant
    }
}
