//! What the product needs of a relational domain, and what all of those share.
//!
//! Every relational domain here is intervals and something more. The intervals are kept once, in
//! a [`Base`] that all factors read and narrow, and that is how most news passes between them.

use std::any::Any;
use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::environment::Environment;
use crate::linear::normalize;
use crate::linearisation::Fraction;
use crate::*;

#[derive(Clone, Default)]
pub(crate) struct Base {
    pub ranges: Environment<Interval>,
    pub work: Rc<Cell<u64>>,
}

impl Base {
    pub fn range(&self, dimension: Dimension) -> Interval {
        self.ranges.get(dimension)
    }

    pub fn charge(&self, amount: usize) {
        self.work.set(self.work.get() + amount as u64);
    }

    pub fn evaluate(&self, form: &Linear) -> Interval {
        self.charge(3 * form.size());
        form.evaluate(|dimension| self.range(dimension))
    }

    /// Whether a relation follows from the ranges alone.
    pub fn implies(&self, (form, range): &Relation) -> bool {
        self.evaluate(form).is_within(range)
    }

    /// The sides of some bounds on a form that are worth storing: those that the ranges do not
    /// imply, and of bounds that the program has given also those that are tame.
    pub fn news(&self, form: &Linear, range: Interval, is_given: bool) -> Feasible<Interval> {
        let known = self.evaluate(form);
        known.meet(range).ok_or(Infeasible)?;
        let news = beyond(known, range);
        Ok(if is_given { news.clamp(tame(range)) } else { news })
    }

    /// Returns whether that was news.
    pub fn narrow(&mut self, dimension: Dimension, range: Interval) -> Feasible<bool> {
        let is_news = !self.range(dimension).is_within(&range);
        if is_news {
            self.ranges.narrow(dimension, &range)?;
        }
        Ok(is_news)
    }

    /// Takes in a relation that has one dimension at most. Returns any other, normalised.
    pub fn admit(&mut self, relation: Relation) -> Feasible<Option<Relation>> {
        let (form, range) = normalize(relation).ok_or(Infeasible)?;
        match *form.summands() {
            _ if range == Interval::ALL => {}
            [] => drop(range.meet(Interval::ZERO).ok_or(Infeasible)?),
            [(dimension, _)] => self.ranges.narrow(dimension, &range)?,
            _ => return Ok(Some((form, range))),
        }
        Ok(None)
    }

    /// Narrows the other dimensions of a relation after news of `source`, and notes those that
    /// change.
    pub fn propagate(
        &mut self,
        (form, range): &Relation,
        source: Dimension,
        changed: &mut Vec<Dimension>,
    ) -> Feasible {
        for &(target, coefficient) in form.summands().iter().filter(|it| it.0 != source) {
            self.charge(4 + 3 * form.size());
            let others = form
                .evaluate(|each| if each == target { Interval::ZERO } else { self.range(each) });
            let implied = (*range - others).divide_exactly(coefficient.into());
            if self.narrow(target, implied.ok_or(Infeasible)?)? {
                changed.push(target);
            }
        }
        Ok(())
    }
}

/// The sides of `range` that cut something off `known`.
pub(crate) fn beyond(known: Interval, range: Interval) -> Interval {
    let low = if range.low() > known.low() { range.low() } else { -INFINITY };
    Interval::new(low, if range.high() < known.high() { range.high() } else { INFINITY })
}

/// A range without the bounds that are so far out that they stem from the limit of a type.
pub(super) fn tame(range: Interval) -> Interval {
    const LIMIT: i128 = (1 << 30) - 1;
    let low = if range.low().abs() < LIMIT { range.low() } else { -INFINITY };
    Interval::new(low, if range.high().abs() < LIMIT { range.high() } else { INFINITY })
}

/// The relations of one domain. Together with a [`Base`] they stand for a set of valuations.
///
/// An operation that cannot fail may still find that the set is empty. It goes on regardless:
/// whatever it keeps is true of no valuations.
pub(crate) trait Factor: Any + Duplicate {
    fn bound(&self, base: &Base, form: &Linear) -> Interval;

    /// The base has the old range of `target`. It may be given the new one, which is `range`.
    fn assign(&mut self, base: &mut Base, target: Dimension, value: &Fraction, range: Interval);

    /// The base still has the dimension's range.
    fn forget(&mut self, base: &mut Base, dimension: Dimension);

    /// Keeps what it can express of a relation.
    fn restrict(&mut self, base: &mut Base, relation: Relation) -> Feasible;

    /// Draws the consequences of news about some dimensions.
    fn absorb(&mut self, base: &mut Base, touched: &[Dimension]) -> Feasible;

    /// Makes explicit what it only implies about some dimensions: narrows their ranges, and
    /// returns better relations if it has any. A widening goes on from what was not closed.
    fn close(&self, _base: &mut Base, _dimensions: &[Dimension]) -> Option<Rc<dyn Factor>> {
        None
    }

    /// Those that mention a dimension, or all.
    fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation>;

    fn dimensions(&self, among: RangeInclusive<u64>, found: &mut Vec<Dimension>);

    /// Whether the relations of `other` hold here. If not, a forced widening of `other` by this
    /// must give up something.
    fn is_within(&self, base: &Base, other: &dyn Factor) -> bool;

    /// `merged` has the merged ranges.
    fn merge(&self, other: &dyn Factor, merging: &Merging, merged: &mut Base) -> Rc<dyn Factor>;
}

/// What a merge of two factors goes by.
pub(crate) struct Merging<'a> {
    pub bases: [&'a Base; 2],
    /// The dimensions whose ranges differ, in order.
    pub moved: &'a [Dimension],
    pub how: Merge<'a>,
}

impl Merging<'_> {
    pub fn is_forced(&self) -> bool {
        matches!(self.how, Merge::Force)
    }

    /// Merges the bounds of a form. One that grows stops at the differences that comparisons
    /// leave, as the program's constants say little about a sum.
    pub fn bounds(&self, ours: Interval, theirs: Interval) -> Interval {
        match self.how {
            Merge::Widen([_, ..]) => ours.merge(&theirs, Merge::Widen(&[-1, 0, 1])),
            how => ours.merge(&theirs, how),
        }
    }
}

pub(crate) trait Duplicate {
    fn duplicate(&self) -> Rc<dyn Factor>;
}

impl<F: Factor + Clone> Duplicate for F {
    fn duplicate(&self) -> Rc<dyn Factor> {
        Rc::new(self.clone())
    }
}

/// The factor in the same place of another value.
pub(crate) fn peer<F: Factor>(other: &dyn Factor) -> &F {
    (other as &dyn Any).downcast_ref().expect("only values of one selection meet")
}
