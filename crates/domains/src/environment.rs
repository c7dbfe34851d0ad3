//! The non-relational domain over any sets of numbers: one set for each dimension, refined
//! backwards through terms as in HC4 (Benhamou, Goualard, Granvilliers and Puget, 1999).

use std::ops::RangeInclusive;

use invar_ir::{BinaryOp, Scalar};

use crate::values::square_roots;
use crate::*;

/// Sets of numbers that an [`Environment`] can hold.
pub(crate) trait Values: Lattice + PartialEq + From<Interval> {
    fn range(&self) -> Interval;

    fn is_all(&self) -> bool;

    fn intersect(&self, other: &Self) -> Option<Self>;

    /// Contains every value of a term.
    fn evaluate(term: &Term, environment: &Environment<Self>) -> Self;

    /// Contains the operands in `a` and `b` that give a result in `result`.
    fn operands(op: BinaryOp, a: &Self, b: &Self, result: &Self) -> Option<[Self; 2]>;

    /// Contains those of its values that lie in `wrapped` once they are wrapped into `ty`.
    fn unwrap(&self, ty: Scalar, wrapped: &Self) -> Option<Self>;
}

/// A dimension that can have any value has no entry.
#[derive(Clone)]
pub(crate) struct Environment<V>(Map<V>);

impl<V> Default for Environment<V> {
    fn default() -> Self {
        Self(Map::default())
    }
}

impl<V: Values> Environment<V> {
    pub fn get(&self, dimension: Dimension) -> V {
        self.0.get(dimension.0).cloned().unwrap_or_else(|| Interval::ALL.into())
    }

    pub fn set(&mut self, dimension: Dimension, values: V) {
        if values.is_all() { self.forget(dimension) } else { self.0.insert(dimension.0, values) }
    }

    pub fn forget(&mut self, dimension: Dimension) {
        self.0.remove(dimension.0);
    }

    pub fn narrow(&mut self, dimension: Dimension, values: &V) -> Feasible {
        self.set(dimension, self.get(dimension).intersect(values).ok_or(Infeasible)?);
        Ok(())
    }

    pub fn restrict(&mut self, term: &Term, wanted: &V) -> Feasible {
        let wanted = V::evaluate(term, self).intersect(wanted).ok_or(Infeasible)?;
        match &term.form {
            Form::Opaque => Ok(()),
            Form::Dimension(dimension) => self.narrow(*dimension, &wanted),
            Form::Wrap(ty, inner) => {
                let sources = V::evaluate(inner, self).unwrap(*ty, &wanted);
                self.restrict(inner, &sources.ok_or(Infeasible)?)
            }
            Form::Binary(BinaryOp::Multiply, pair) if is_same(&pair.0, &pair.1) => {
                let roots = square_roots(pair.0.range, wanted.range());
                self.restrict(&pair.0, &roots.ok_or(Infeasible)?.into())
            }
            Form::Binary(op, pair) => {
                let (a, b) = (V::evaluate(&pair.0, self), V::evaluate(&pair.1, self));
                let [a, b] = V::operands(*op, &a, &b, &wanted).ok_or(Infeasible)?;
                self.restrict(&pair.0, &a)?;
                self.restrict(&pair.1, &b)
            }
        }
    }

    pub fn meet(&mut self, other: &Self) -> Feasible {
        let mut outcome = Ok(());
        self.0 = self.0.merge(&other.0, Unmatched::Keep, |_, a, b| {
            let both = a.intersect(b);
            if both.is_none() {
                outcome = Err(Infeasible);
            }
            both
        });
        outcome
    }

    pub fn entries(&self, among: RangeInclusive<u64>) -> impl Iterator<Item = (Dimension, &V)> {
        self.0.range(among).map(|(key, values)| (Dimension(key), values))
    }

    /// The dimensions that the two do not bound alike, in order.
    pub fn differences(&self, other: &Self) -> Vec<Dimension> {
        self.0.differences(&other.0).into_iter().map(Dimension).collect()
    }
}

fn is_same(a: &Term, b: &Term) -> bool {
    matches!((&a.form, &b.form), (Form::Dimension(a), Form::Dimension(b)) if a == b)
}

impl<V: Values> Lattice for Environment<V> {
    fn is_within(&self, other: &Self) -> bool {
        other.0.matches_all(&self.0, |theirs, ours| ours.is_within(theirs))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        Self(self.0.merge(&other.0, Unmatched::Drop, |_, a, b| {
            Some(a.merge(b, how)).filter(|merged| !merged.is_all())
        }))
    }
}
