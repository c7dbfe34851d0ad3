//! Atoms: what a literal says about one variable of the simplex.

use invar_sat::{Lit, Tag, Var};
use invar_simplex::{Form, Integers, Rational, Side, Step, Variable, content, normalise};

use super::{Arithmetic, Query};
use crate::theory::Host;

invar_base::index_types! {
    pub(super) struct AtomId;
}

/// A linear form with integer coefficients, and a constant.
#[derive(Clone, Default)]
pub(super) struct Affine {
    /// Normalised.
    pub form: Form,
    pub constant: Rational,
}

impl From<Variable> for Affine {
    fn from(variable: Variable) -> Self {
        Self { form: vec![(variable, Rational::ONE)], constant: Rational::ZERO }
    }
}

impl From<Rational> for Affine {
    fn from(constant: Rational) -> Self {
        Self { form: Form::new(), constant }
    }
}

impl Affine {
    /// `self + factor * other`
    pub fn plus(mut self, factor: &Rational, other: &Affine) -> Self {
        self.constant += &(factor * &other.constant);
        if !other.form.is_empty() {
            self.form.extend(other.form.iter().map(|(variable, a)| (*variable, a * factor)));
            normalise(&mut self.form);
        }
        self
    }

    pub fn minus(self, other: &Affine) -> Self {
        self.plus(&-&Rational::ONE, other)
    }

    pub fn times(&self, factor: &Rational) -> Self {
        Self::default().plus(factor, self)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    /// The literal is true exactly if `variable <= value`.
    AtMost,
    /// The literal is true exactly if `variable = value`.
    Equal,
    /// If the literal is true, then `variable = value`.
    Guarded,
}

pub(super) struct Atom {
    pub variable: Variable,
    pub relation: Relation,
    pub value: Rational,
    pub lit: Lit,
    /// Another atom of the same Boolean variable.
    pub next: Option<AtomId>,
    /// How many explanations have used it as a disequality.
    pub uses: u8,
}

/// What we know of a Boolean variable.
#[derive(Clone)]
pub(super) struct Slot {
    first: Option<AtomId>,
    /// Why we last implied it.
    pub cause: [Step; 2],
    /// A round, and the value that the variable should be tried with until the next.
    pub wish: Option<(u32, bool)>,
    is_live_split: bool,
}

impl Arithmetic {
    pub(super) fn first_atom(&self, var: Var) -> Option<AtomId> {
        self.slots.get(var.index())?.first
    }

    fn slot(&mut self, var: Var) -> &mut Slot {
        if self.slots.len() <= var.index() {
            let blank = Slot { first: None, cause: [Step(0); 2], wish: None, is_live_split: false };
            self.slots.resize(var.index() + 1, blank);
        }
        &mut self.slots[var.index()]
    }

    pub(super) fn new_variable(&mut self) -> Variable {
        let variable = self.simplex.variable();
        self.intervals.declare(variable);
        variable
    }

    /// For a sum that is not constant: a variable, a point and a side, such that the sum is zero at
    /// the point and grows towards that side.
    fn isolate(&mut self, host: &mut Host, sum: Affine) -> Option<(Variable, Rational, Side)> {
        let Affine { mut form, constant } = sum;
        host.sat.charge(20 + 5 * form.len() as u64);
        let side = Side::Upper.times(&form.last()?.1);
        let divisor = side.signed(&content(&form));
        form.iter_mut().for_each(|(_, factor)| *factor = &*factor / &divisor);
        let variable = match (&form[..], self.slacks.get(&form)) {
            (&[(variable, _)], _) | (_, Some(&variable)) => variable,
            _ => {
                let variable = self.simplex.define(&form);
                self.intervals.declare(variable);
                self.intervals.define(variable, &form);
                self.slacks.insert(form, variable);
                variable
            }
        };
        Some((variable, &-&constant / &divisor, side))
    }

    /// For a sum that is not constant: a variable, a value and a flag, such that `sum <= 0` is
    /// `variable <= value`, negated if the flag is set.
    fn comparison(&mut self, host: &mut Host, sum: Affine) -> Option<(Variable, Rational, bool)> {
        Some(match self.isolate(host, sum)? {
            (variable, point, Side::Upper) => (variable, point.floor(), false),
            (variable, point, Side::Lower) => (variable, &point.ceil() - &Rational::ONE, true),
        })
    }

    /// Ties a literal to `sum <= 0` or to `sum = 0`.
    pub(super) fn add_atom(&mut self, host: &mut Host, sum: Affine, relation: Relation, lit: Lit) {
        let is_constant = sum.form.is_empty();
        let is_ours = lit == Lit::TRUE || host.atoms.owner(lit).is_none();
        let (holds, bound) = if relation == Relation::AtMost {
            (!sum.constant.is_positive(), self.comparison(host, sum))
        } else {
            let is_zero = sum.constant.is_zero();
            let root = self.isolate(host, sum).filter(|(_, point, _)| point.is_integer());
            (is_constant && is_zero, root.map(|(variable, point, _)| (variable, point, false)))
        };
        match bound {
            Some((variable, value, is_negated)) => {
                let id = self.push_atom(variable, relation, value, lit ^ is_negated);
                // The search announces the literals of terms when it needs them.
                if is_ours && host.sat.value(lit).is_some() {
                    self.latecomers.push(id);
                }
            }
            None if holds && relation == Relation::Guarded => {}
            None => host.sat.add_clause(&[lit ^ !holds], Tag::default()),
        }
    }

    fn push_atom(
        &mut self,
        variable: Variable,
        relation: Relation,
        value: Rational,
        lit: Lit,
    ) -> AtomId {
        let (id, mut next) = (self.atoms.next_idx(), None);
        if lit.var() != Lit::TRUE.var() {
            self.intervals.watch(variable, &value, relation != Relation::AtMost, id.raw());
            next = self.slot(lit.var()).first.replace(id);
        }
        self.atoms.push(Atom { variable, relation, value, lit, next, uses: 0 })
    }

    /// States for good that `low <= sum <= high`.
    pub(super) fn confine(
        &mut self,
        host: &mut Host,
        sum: &Affine,
        low: &Rational,
        high: &Rational,
    ) {
        for excess in
            [Affine::from(low.clone()).minus(sum), sum.clone().minus(&high.clone().into())]
        {
            self.add_atom(host, excess, Relation::AtMost, Lit::TRUE);
        }
    }

    /// A literal of our own for `sum <= 0`, which the search will decide.
    pub(super) fn at_most_zero(&mut self, host: &mut Host, sum: Affine) -> Lit {
        let is_positive = sum.constant.is_positive();
        let Some((variable, value, is_negated)) = self.comparison(host, sum) else {
            return Lit::TRUE ^ is_positive;
        };
        let key = (variable, value);
        let lit = self.splits.get(&key).copied().unwrap_or_else(|| {
            let lit = host.sat.new_var().positive();
            self.push_atom(variable, Relation::AtMost, key.1.clone(), lit);
            self.splits.insert(key, lit);
            lit
        });
        if !std::mem::replace(&mut self.slot(lit.var()).is_live_split, true) {
            host.sat.set_decidable(lit.var(), true);
            self.live_splits.push(lit.var());
        }
        lit ^ is_negated
    }

    /// A literal of our own that says that `sum` does not pass `limit` towards `side`.
    pub(super) fn within(
        &mut self,
        host: &mut Host,
        sum: &Affine,
        side: Side,
        limit: &Rational,
    ) -> Lit {
        // The variable of a form stands for its definition, so that equal forms meet.
        let sum = Affine { form: self.simplex.expand(&sum.form), constant: &sum.constant - limit };
        self.at_most_zero(host, sum.times(&side.signed(&Rational::ONE)))
    }

    /// Has a literal of our own tried as true until the next final check.
    pub(super) fn wish(&mut self, lit: Lit) {
        self.slot(lit.var()).wish = Some((self.round, lit.is_positive()));
    }

    /// Begins a new query. The splits of earlier ones need no longer be decided: they occur only in
    /// consequences of the theory, and the final check asks again for those that it needs.
    pub fn start_query(&mut self, sat: &mut invar_sat::Solver) {
        for var in self.live_splits.drain(..) {
            self.slots[var.index()].is_live_split = false;
            sat.set_decidable(var, false);
        }
        self.integers = Integers::default();
        self.query = Query { start: sat.work(), lowest_level: u32::MAX / 2, ..Query::default() };
    }
}
