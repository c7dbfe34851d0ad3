//! The theory of integer arithmetic.
//!
//! Every atom becomes a bound, an equality or a disequality on one variable of a simplex, and atoms
//! with the same linear form share the variable. Each assertion goes both to the simplex and to
//! interval propagation, which settles other atoms. The final check then asks, in this order, for
//! whole values, for the disequalities and for the products, and answers with splits and lemmas
//! over atoms of its own, which have no terms. Rows, atoms and axioms stay for good; only bounds
//! are taken back.

mod atoms;
mod cases;
mod choices;
mod completion;
mod definitions;
mod nonlinear;
mod waypoints;

use invar_base::{HashMap, IndexVec, Int};
use invar_sat::{Lit, Tag, Var};
use invar_simplex::{
    Form, Integers, Intervals, IntervalsMark, Mark, Rational, Reason, Side, Simplex, Status, Step,
    Variable,
};
use invar_terms::{Op, TermId, Terms};

use self::atoms::{Atom, AtomId, Relation, Slot};
pub(crate) use self::cases::Cases;
use self::choices::{Anchor, Switch};
use self::nonlinear::Products;
use self::waypoints::Waypoints;
use crate::theory::Host;

/// The work between two pauses.
const SLICE: u64 = 50_000;

/// What to restore when a level is closed.
struct Level {
    simplex: Mark,
    intervals: IntervalsMark,
    disequalities: usize,
    latecomers_seen: usize,
}

/// How the present query has gone.
#[derive(Clone, Copy, Default)]
struct Query {
    /// The search's work when it began.
    start: u64,
    conflicts: u32,
    /// The lowest level that a conflict has led back to.
    lowest_level: u32,
    /// The search's work from which the next probe may run.
    next_probe: u64,
    /// The rounds of lemmas about products.
    refinements: u32,
    /// The search's work after which there are no more.
    last_refinement: u64,
}

#[derive(Default)]
pub(crate) struct Arithmetic {
    simplex: Simplex,
    intervals: Intervals,
    integers: Integers,
    products: Products,
    waypoints: Waypoints,

    /// The variable of each integer term other than a number or a flat sum.
    leaves: HashMap<TermId, Variable>,
    /// The variable of each form whose coefficients are coprime, the last one positive.
    slacks: HashMap<Form, Variable>,
    /// The quotient and remainder of each dividend and divisor.
    divisions: HashMap<(TermId, TermId), [Variable; 2]>,
    anchors: HashMap<Variable, Anchor>,
    /// By the condition of an if-then-else.
    switches: HashMap<TermId, Switch>,

    atoms: IndexVec<AtomId, Atom>,
    /// By Boolean variable.
    slots: Vec<Slot>,
    /// Our own atoms `variable <= value`, made for splits and lemmas.
    splits: HashMap<(Variable, Rational), Lit>,
    /// Those of them that the search must decide.
    live_splits: Vec<Var>,
    /// Atoms whose literal was assigned before they were made, so that nobody will announce it: axioms
    /// above all. Backtracking has them asserted again.
    latecomers: Vec<AtomId>,
    latecomers_seen: usize,

    announced: Vec<Lit>,
    disequalities: Vec<AtomId>,
    levels: Vec<Level>,
    query: Query,
    /// Counts final checks.
    round: u32,
    dice: u32,
}

/// A bound's reason is a literal, or a step of interval propagation.
fn literal_reason(lit: Lit) -> Reason {
    2 * lit.index() as u32
}

fn step_reason(step: Step) -> Reason {
    2 * step.0 + 1
}

impl Arithmetic {
    /// Makes `lit` stand for an `AtMost`, or for an `Equal` of integers.
    pub fn register_atom(&mut self, host: &mut Host, atom: TermId, lit: Lit) {
        let [left, right] = [0, 1].map(|index| host.terms.operands(atom)[index]);
        let difference = self.translate(host, left).minus(&self.translate(host, right));
        let relation = match host.terms.op(atom) {
            Op::AtMost => Relation::AtMost,
            _ => Relation::Equal,
        };
        self.add_atom(host, difference, relation, lit);
    }

    /// Prepares for [`Arithmetic::value`] of an integer term.
    pub fn register_term(&mut self, host: &mut Host, term: TermId) {
        self.translate(host, term);
    }

    /// Notes that a literal is true. One that is not ours is ignored.
    pub fn assign(&mut self, lit: Lit) {
        if self.first_atom(lit.var()).is_some() {
            self.announced.push(lit);
        }
    }

    /// Asserts what was assigned, and implies literals, reports a conflict or finds rational values.
    pub fn propagate(&mut self, host: &mut Host) {
        if self.settle(host) {
            self.split_early(host);
            self.probe(host);
        }
        self.pay(host);
    }

    /// Returns whether the values satisfy all bounds, and the search has been told nothing new.
    fn settle(&mut self, host: &mut Host) -> bool {
        self.make_noted_atoms(host);
        if !self.assert_news(host) {
            return self.refute_by_simplex(host);
        }
        let is_finished = self.intervals.propagate(SLICE);
        if let Some(steps) = self.intervals.conflict() {
            return self.refute(host, &steps.map(step_reason));
        }
        if self.imply_atoms(host) {
            return false;
        }
        match if is_finished { self.simplex.check(SLICE) } else { Status::Unfinished } {
            Status::Feasible => true,
            Status::Infeasible => self.refute_by_simplex(host),
            Status::Unfinished => {
                host.sat.pause();
                false
            }
        }
    }

    /// Returns false, and leaves the rest, at a bound that contradicts its opposite.
    fn assert_news(&mut self, host: &Host) -> bool {
        while let Some(&id) = self.latecomers.get(self.latecomers_seen) {
            let lit = self.atoms[id].lit;
            if host.sat.value(lit).is_some_and(|holds| !self.assert_atom(id, lit ^ !holds)) {
                return false;
            }
            self.latecomers_seen += 1;
        }
        for index in 0..self.announced.len() {
            let lit = self.announced[index];
            let mut next = self.first_atom(lit.var());
            while let Some(id) = next {
                if !self.assert_atom(id, lit) {
                    return false;
                }
                next = self.atoms[id].next;
            }
        }
        self.announced.clear();
        true
    }

    /// Asserts what an atom says when `lit`, its literal or the negation, is true.
    fn assert_atom(&mut self, id: AtomId, lit: Lit) -> bool {
        let Atom { variable, relation, ref value, .. } = self.atoms[id];
        let reason = literal_reason(lit);
        let mut bound = |side: Side, value: Rational| {
            self.intervals.bound(variable, side, &value, reason);
            self.simplex.bound(variable, side, value, reason)
        };
        match (relation, lit == self.atoms[id].lit) {
            (Relation::AtMost, true) => bound(Side::Upper, value.clone()),
            (Relation::AtMost, false) => bound(Side::Lower, value + &Rational::ONE),
            (_, true) => Side::BOTH.into_iter().all(|side| bound(side, value.clone())),
            (Relation::Equal, false) => {
                self.intervals.exclude(variable, value, reason);
                self.disequalities.push(id);
                true
            }
            (Relation::Guarded, false) => true,
        }
    }

    /// Passes on what the intervals have settled. Returns whether any of it was new.
    fn imply_atoms(&mut self, host: &mut Host) -> bool {
        let mut is_new = false;
        for index in 0..self.intervals.implied.len() {
            let implied = self.intervals.implied[index];
            let atom = &self.atoms[AtomId::from_raw(implied.token)];
            let lit = atom.lit ^ !implied.holds;
            // A false literal becomes a conflict if and when it is announced.
            if host.sat.value(lit).is_none()
                && !(implied.holds && atom.relation == Relation::Guarded)
            {
                self.slots[lit.var().index()].cause = implied.steps;
                is_new |= host.sat.imply(lit);
            }
            // Conflicts are then learnt in terms of the atom, and not of one way to reach it.
            if implied.is_exact && host.sat.value(lit) == Some(true) {
                self.intervals.alias(implied.steps[0], literal_reason(lit));
            }
        }
        self.intervals.implied.clear();
        is_new
    }

    /// Appends the true literals behind one that was implied.
    pub fn explain(&mut self, lit: Lit, because: &mut Vec<Lit>) -> Tag {
        self.literals_behind(&self.slots[lit.var().index()].cause.map(step_reason), because);
        Tag::default()
    }

    fn literals_behind(&mut self, reasons: &[Reason], literals: &mut Vec<Lit>) {
        let (mut given, mut steps) = (Vec::with_capacity(reasons.len() + 8), Vec::new());
        for &reason in reasons {
            if reason & 1 == 0 { given.push(reason) } else { steps.push(Step(reason / 2)) }
        }
        self.intervals.explain(&steps, &mut given);

        given.sort_unstable();
        given.dedup();
        self.take_notes(&given);
        let all = given.into_iter().map(|reason| Lit::from_index(reason as usize / 2));
        literals.extend(all.filter(|&lit| lit != Lit::TRUE));
    }

    /// The clause that denies the bounds with these reasons.
    fn denial(&mut self, reasons: &[Reason]) -> Vec<Lit> {
        let mut clause = Vec::new();
        self.literals_behind(reasons, &mut clause);
        clause.iter_mut().for_each(|lit| *lit = !*lit);
        clause
    }

    /// Reports a conflict, and returns false.
    fn refute(&mut self, host: &mut Host, reasons: &[Reason]) -> bool {
        self.query.conflicts += 1;
        host.sat.conflict(&self.denial(reasons), Tag::default());
        false
    }

    fn refute_by_simplex(&mut self, host: &mut Host) -> bool {
        let reasons: Vec<Reason> = self.simplex.premises().iter().map(|each| each.reason).collect();
        self.refute(host, &reasons);
        self.split_conflict(host);
        false
    }

    fn pay(&mut self, host: &mut Host) {
        host.sat.charge(2 + self.simplex.take_work() + std::mem::take(&mut self.intervals.work));
    }

    pub fn open_level(&mut self) {
        self.levels.push(Level {
            simplex: self.simplex.mark(),
            intervals: self.intervals.mark(),
            disequalities: self.disequalities.len(),
            latecomers_seen: self.latecomers_seen,
        });
    }

    /// Leaves only `level` levels open.
    pub fn backtrack(&mut self, level: u32) {
        let Some(closed) = self.levels.drain((level as usize).min(self.levels.len())..).next()
        else {
            return;
        };
        self.simplex.backtrack(closed.simplex);
        self.intervals.backtrack(closed.intervals);
        self.disequalities.truncate(closed.disequalities);
        self.latecomers_seen = closed.latecomers_seen;
        self.waypoints.disequalities_seen = closed.disequalities;
        if self.query.conflicts > 0 {
            self.query.lowest_level = self.query.lowest_level.min(level);
        }
        self.announced.clear();
    }

    /// The value of a registered term after a consistent final check. An unknown leaf is 0.
    pub fn value(&self, terms: &Terms, term: TermId) -> Int {
        let leaf =
            |term| self.leaves.get(&term).map_or(Int::ZERO, |&x| self.simplex.value(x).numerator());
        match (terms.as_number(term), terms.as_sum(term)) {
            (Some(number), _) => number.clone(),
            (_, Some((constant, monomials))) => {
                monomials.fold(constant.clone(), |sum, (term, factor)| sum + factor * leaf(term))
            }
            _ => leaf(term),
        }
    }

    /// The truth value that suits an atom best: mostly the one that it has under the present values.
    pub fn phase(&self, var: Var) -> Option<bool> {
        let atom = &self.atoms[self.first_atom(var)?];
        if let Some((round, wish)) = self.slots[var.index()].wish
            && round == self.round
        {
            return Some(wish);
        }
        let holds = match atom.relation {
            Relation::AtMost => self.simplex.value(atom.variable).round() <= atom.value,
            Relation::Equal => self.simplex.value(atom.variable) == atom.value,
            // The branch that the result already equals costs no repair.
            Relation::Guarded => {
                let guards =
                    std::iter::successors(Some(atom), |atom| Some(&self.atoms[atom.next?]));
                let is_met = |atom: &&Atom| self.simplex.value(atom.variable) == atom.value;
                let mut met =
                    guards.take(2).filter(|atom| atom.relation == Relation::Guarded).filter(is_met);
                return met
                    .next()
                    .filter(|_| met.next().is_none())
                    .map(|atom| atom.lit.is_positive());
            }
        };
        Some(holds == atom.lit.is_positive())
    }

    /// An estimate of the memory in use that is the same on every target.
    pub fn bytes(&self) -> u64 {
        40 * self.simplex.size()
            + 300 * (self.leaves.len() + self.slacks.len()) as u64
            + 100 * self.atoms.len() as u64
            + self.intervals.bytes()
    }
}
