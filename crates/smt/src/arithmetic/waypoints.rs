//! New atoms about the states in the middle of a path.
//!
//! A conflict over the input's atoms refutes one path through a program, and there are exponentially
//! many, though they may pass through few states. So once a query has had many conflicts, the bounds
//! that hold on the way get atoms, and the search learns about those. For interval propagation they
//! are the derived bounds that explanations pass through, as in lazy clause generation (Ohrimenko,
//! Stuckey and Codish). For the simplex they are the partial sums of a conflict's Farkas proof in
//! program order, which are its interpolants.

use invar_base::IndexVec;
use invar_sat::{Lit, Tag};
use invar_simplex::{Form, Premise, Rational, Reason, Side, Variable};

use super::Arithmetic;
use super::atoms::{Affine, AtomId, Relation};
use crate::theory::Host;

/// How many conflicts a query has before it gets waypoints.
const PATIENCE: u32 = 30;
/// The fewest choices in a conflict that is worth splitting.
const SHORTEST_PATH: usize = 5;
/// How many long explanations use a disequality before it is split, so that the simplex sees it.
const USES_BEFORE_SPLIT: u8 = 3;
const MANY_SWITCHES: usize = 32;
/// The most variables in a waypoint.
const WIDEST: usize = 3;

#[derive(Default)]
pub(super) struct Waypoints {
    /// For a variable that depends on choices, the number of the youngest condition. Terms are made
    /// in the order of the program, and choices on one condition belong to one moment of it.
    times: IndexVec<Variable, u32>,
    /// Bounds that are to become atoms.
    noted: Vec<(Variable, Side, Rational)>,
    /// Disequalities that are to be split.
    unsplit: Vec<AtomId>,
    /// How many of the disequalities in force have been considered for an early split.
    pub disequalities_seen: usize,
}

impl Arithmetic {
    /// Makes a variable no earlier than `time`.
    pub(super) fn set_time(&mut self, variable: Variable, time: u32) {
        let times = &mut self.waypoints.times;
        times.resize(times.len().max(variable.index() + 1), 0);
        times[variable] = times[variable].max(time);
    }

    pub(super) fn time_of(&self, form: &[(Variable, Rational)]) -> u32 {
        form.iter().filter_map(|term| self.waypoints.times.get(term.0).copied()).fold(0, u32::max)
    }

    /// Notes the atoms that an explanation with these reasons calls for. They cannot be made while
    /// the search analyses a conflict.
    pub(super) fn take_notes(&mut self, reasons: &[Reason]) {
        if self.intervals.passed().len() < 2 * SHORTEST_PATH {
            return;
        }
        for lit in reasons.iter().map(|&reason| Lit::from_index(reason as usize / 2)) {
            let Some(id) = self.first_atom(lit.var()) else { continue };
            let atom = &mut self.atoms[id];
            if atom.relation == Relation::Equal && atom.lit != lit {
                atom.uses = atom.uses.saturating_add(1);
                self.waypoints.unsplit.extend((atom.uses == USES_BEFORE_SPLIT).then_some(id));
            }
        }
        if self.query.conflicts < PATIENCE {
            return;
        }
        for &step in self.intervals.passed() {
            let bound = self.intervals.bound_of(step);
            if self.waypoints.times.get(bound.0).is_some_and(|&time| time > 0) {
                self.waypoints.noted.push(bound);
            }
        }
    }

    /// Where there are many paths, splits a disequality that the values break as soon as it is
    /// asserted. The simplex may then refute it for all paths, and not for one after another.
    pub(super) fn split_early(&mut self, host: &mut Host) {
        let seen =
            std::mem::replace(&mut self.waypoints.disequalities_seen, self.disequalities.len());
        if self.switches.len() < MANY_SWITCHES {
            return;
        }
        for index in seen..self.disequalities.len() {
            let id = self.disequalities[index];
            if self.atoms[id].uses < USES_BEFORE_SPLIT && self.is_violated(id) {
                self.atoms[id].uses = USES_BEFORE_SPLIT;
                self.split_disequality(host, id);
            }
        }
    }

    pub(super) fn make_noted_atoms(&mut self, host: &mut Host) {
        while let Some(id) = self.waypoints.unsplit.pop() {
            self.split_disequality(host, id);
        }
        while let Some((variable, side, limit)) = self.waypoints.noted.pop() {
            self.within(host, &variable.into(), side, &limit);
        }
    }

    /// Restates the last conflict of the simplex as a chain of lemmas from waypoint to waypoint.
    pub(super) fn split_conflict(&mut self, host: &mut Host) {
        if self.query.conflicts < PATIENCE || self.simplex.premises().len() < SHORTEST_PATH {
            return;
        }
        let premises = self.simplex.premises().to_vec();
        let forms: Vec<Form> = (premises.iter())
            .map(|each| self.simplex.expand(&[(each.variable, each.side.signed(&each.weight))]))
            .collect();
        let keys = forms
            .iter()
            .zip(0u64..)
            .map(|(form, index)| u64::from(self.time_of(form)) << 32 | index);
        let mut order: Vec<u64> = keys.collect();
        order.sort_unstable();
        host.sat.charge(20 * order.len() as u64);
        let moments: Vec<&[u64]> = order.chunk_by(|a, b| a >> 32 == b >> 32).collect();
        if moments.len() < SHORTEST_PATH {
            return;
        }
        // The premises so far say that `sum <= 0`.
        let (mut sum, mut reasons, mut last) = (Affine::default(), Vec::new(), Lit::TRUE);
        for moment in moments {
            for index in moment.iter().map(|&key| key as u32 as usize) {
                let Premise { variable, side, reason, weight } = &premises[index];
                let Some((limit, _)) =
                    self.simplex.limit(*variable, *side).filter(|bound| bound.1 == *reason)
                else {
                    return;
                };
                let constant = side.opposite().signed(&(limit * weight));
                sum = sum.plus(&Rational::ONE, &Affine { form: forms[index].clone(), constant });
                reasons.push(*reason);
                host.sat.charge(2 * sum.form.len() as u64);
            }
            if sum.form.len() <= WIDEST {
                let mut clause = self.denial(&std::mem::take(&mut reasons));
                clause.push(!last);
                last = self.at_most_zero(host, sum.clone());
                clause.push(last);
                host.sat.add_lemma(&clause, Tag::default());
            }
        }
    }
}
