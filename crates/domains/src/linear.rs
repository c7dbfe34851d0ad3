//! Sparse linear forms, and sums of bounds on them.
//!
//! Coefficients fit in 32 bits, so that no product of two overflows. An operation whose result
//! would not fit gives `None`, and its caller does without the constraint, which is always sound.

use smallvec::SmallVec;

use crate::linearisation::Fraction;
use crate::{Dimension, Interval, Term, gcd};

/// A sum of multiples of dimensions, in order.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear(SmallVec<[(Dimension, i64); 4]>);

/// A form lies in a range.
pub type Relation = (Linear, Interval);

impl Clone for Linear {
    /// A copy of bytes, where the derived one would go summand by summand.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

fn is_small(coefficient: i64) -> bool {
    coefficient.unsigned_abs() <= i32::MAX as u64
}

impl Linear {
    pub fn of(dimension: Dimension) -> Self {
        Self(SmallVec::from_slice(&[(dimension, 1)]))
    }

    /// The sum, unless a coefficient is too large.
    pub fn new(summands: impl IntoIterator<Item = (Dimension, i64)>) -> Option<Self> {
        let mut sum = Self::default();
        for (dimension, coefficient) in summands {
            let place = sum.0.partition_point(|summand| summand.0 < dimension);
            match sum.0.get_mut(place) {
                Some(like) if like.0 == dimension => like.1 = like.1.checked_add(coefficient)?,
                _ => sum.0.insert(place, (dimension, coefficient)),
            }
        }
        sum.0.retain(|summand| summand.1 != 0);
        sum.0.iter().all(|summand| is_small(summand.1)).then_some(sum)
    }

    /// The linear part of a term, if that relates two dimensions or more.
    pub fn of_term(term: &Term) -> Option<Self> {
        Some(Fraction::of(term).form.normalize().0).filter(|form| form.size() > 1)
    }

    pub fn summands(&self) -> &[(Dimension, i64)] {
        &self.0
    }

    pub fn dimensions(&self) -> impl Iterator<Item = Dimension> + Clone {
        self.0.iter().map(|summand| summand.0)
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn coefficient(&self, dimension: Dimension) -> i64 {
        self.0.iter().find(|summand| summand.0 == dimension).map_or(0, |summand| summand.1)
    }

    pub fn mentions(&self, dimension: Dimension) -> bool {
        self.coefficient(dimension) != 0
    }

    /// The summands of some dimensions.
    pub(crate) fn only(&self, mut is_kept: impl FnMut(Dimension) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|summand| is_kept(summand.0)).collect())
    }

    pub(crate) fn without(&self, dimension: Dimension) -> Self {
        self.only(|each| each != dimension)
    }

    /// `ours * self + theirs * other`, unless that is too large.
    pub fn combine(&self, ours: i64, other: &Self, theirs: i64) -> Option<Self> {
        let (mut a, mut b, mut sum) = (self.summands(), other.summands(), Self::default());
        while let Some(dimension) = a.first().into_iter().chain(b.first()).map(|s| s.0).min() {
            let take = |rest: &mut &[(Dimension, i64)], factor: i64| match **rest {
                [(first, coefficient), ..] if first == dimension => {
                    *rest = &rest[1..];
                    coefficient.checked_mul(factor)
                }
                _ => Some(0),
            };
            match take(&mut a, ours)?.checked_add(take(&mut b, theirs)?)? {
                0 => {}
                coefficient if is_small(coefficient) => sum.0.push((dimension, coefficient)),
                _ => return None,
            }
        }
        Some(sum)
    }

    /// The form that all its multiples share, and the factor that gives this one back.
    pub fn normalize(mut self) -> (Self, i64) {
        let magnitudes = self.0.iter().map(|summand| summand.1.unsigned_abs().into());
        let common = magnitudes.reduce(|a, b| if a == 1 { a } else { gcd(a, b) }).unwrap_or(1);
        let is_negative = self.0.first().is_some_and(|summand| summand.1 < 0);
        let factor = if is_negative { -(common as i64) } else { common as i64 };
        if factor != 1 {
            self.0.iter_mut().for_each(|summand| summand.1 /= factor);
        }
        (self, factor)
    }

    pub fn evaluate(&self, range: impl Fn(Dimension) -> Interval) -> Interval {
        self.0.iter().fold(Interval::ZERO, |sum, &(dimension, coefficient)| {
            sum + scale(range(dimension), coefficient)
        })
    }

    /// The same sum as a term, with these bounds on its dimensions. It is balanced, so that a long
    /// form does not make a deep term.
    pub fn to_term(&self, range: &dyn Fn(Dimension) -> Interval) -> Term {
        fn sum(summands: &[(Dimension, i64)], range: &dyn Fn(Dimension) -> Interval) -> Term {
            match *summands {
                [] => Term::constant(0),
                [(each, factor)] => Term::dimension(each, range(each)).times(factor.into()),
                _ => {
                    let (first, second) = summands.split_at(summands.len() / 2);
                    sum(first, range).plus(&sum(second, range))
                }
            }
        }
        sum(&self.0, range)
    }
}

pub(crate) fn scale(range: Interval, factor: i64) -> Interval {
    match factor {
        1 => range,
        -1 => -range,
        _ => range * Interval::point(factor.into()),
    }
}

/// The same integer solutions under the normalised form. `None` if there are none.
pub(crate) fn normalize((form, range): Relation) -> Option<Relation> {
    let (form, factor) = form.normalize();
    Some((form, range.divide_exactly(factor.into())?))
}

/// A combination of two relations in which `dimension`, which both have, cancels, and the
/// positive factor of the first.
pub(crate) fn cancel(dimension: Dimension, a: &Relation, b: &Relation) -> Option<(Relation, i64)> {
    let (in_a, in_b) = (a.0.coefficient(dimension), b.0.coefficient(dimension));
    let (mut ours, mut theirs) = (in_b.abs(), -in_a * in_b.signum());
    if ours > 1 {
        let common = gcd(ours as u128, theirs.unsigned_abs().into()) as i64;
        (ours, theirs) = (ours / common, theirs / common);
    }
    Some(((a.0.combine(ours, &b.0, theirs)?, scale(a.1, ours) + scale(b.1, theirs)), ours))
}

/// A goal in other words: the form of `relation` less `factor` times the goal lies in its range.
#[derive(Clone)]
pub(crate) struct Rewriting {
    pub relation: Relation,
    pub factor: i64,
}

impl Rewriting {
    pub fn of(goal: &Linear) -> Self {
        Self { relation: (goal.clone(), Interval::ZERO), factor: 1 }
    }

    pub fn form(&self) -> &Linear {
        &self.relation.0
    }

    /// Replaces a dimension by what a relation says of it.
    pub fn cancel(&self, dimension: Dimension, by: &Relation) -> Option<Self> {
        let (relation, more) = cancel(dimension, &self.relation, by)?;
        Some(Self { relation, factor: self.factor.checked_mul(more)? })
    }

    /// Bounds on the goal, from bounds on the form. `None` if it has no integer value.
    pub fn conclude(&self, bounds: Interval) -> Option<Interval> {
        (bounds - self.relation.1).divide_exactly(self.factor.into())
    }
}
