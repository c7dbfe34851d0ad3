//! Inclusion, joins and widenings of products.
//!
//! A widening closes its later operand, and never its earlier one. It returns a closed value too,
//! for the body of the loop to work with, but that carries the unreduced one along.

use std::borrow::Cow;
use std::rc::Rc;

use super::Product;
use super::reduction::NUMBER_COST;
use crate::relational::{Base, Merging};
use crate::values::Kinds;
use crate::*;

impl Product {
    fn as_widened(&self) -> &Self {
        self.unreduced.as_deref().unwrap_or(self)
    }

    fn closed(&self, dimensions: &[Dimension]) -> Cow<'_, Self> {
        let mut closed = Cow::Borrowed(self);
        if self.plan.is_lazy {
            closed.to_mut().close(dimensions);
        }
        closed
    }

    /// Whether the ranges of `other` hold, where only the relations may show it.
    fn implies_ranges(&self, other: &Self) -> bool {
        let mut open = self.base.ranges.differences(&other.base.ranges);
        self.base.charge(8 * open.len());
        let holds = |value: &Self, each: Dimension| value.range(each).is_within(&other.range(each));
        open.retain(|&each| !holds(self, each));
        // Mostly the first one fails, and the others need no closure.
        let (first, others) = open.split_at(open.len().min(1));
        [first, others].into_iter().all(|dimensions| {
            let closed = self.closed(dimensions);
            dimensions.iter().all(|&each| holds(&closed, each))
        })
    }
}

impl Lattice for Product {
    fn is_within(&self, other: &Self) -> bool {
        let other = other.as_widened();
        let mut pairs = self.factors.iter().zip(&other.factors);
        (self.base.ranges.is_within(&other.base.ranges)
            || self.plan.is_lazy && self.implies_ranges(other))
            && self.numbers.is_within(&other.numbers)
            && pairs.all(|(a, b)| Rc::ptr_eq(a, b) || a.is_within(&self.base, &**b))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        if self.is_intervals() {
            let ranges = self.base.ranges.merge(&other.base.ranges, how);
            return Self { base: Base { ranges, work: self.base.work.clone() }, ..self.clone() };
        }
        let is_join = matches!(how, Merge::Join);
        let earlier = if is_join { self } else { self.as_widened() };
        let moved = earlier.base.ranges.differences(&other.base.ranges);
        let ours = if is_join { earlier.closed(&moved) } else { Cow::Borrowed(earlier) };
        // What `is_within` has not seen to hold, a forced widening must give up.
        let is_forced = matches!(how, Merge::Force);
        let theirs = if is_forced { Cow::Borrowed(other) } else { other.closed(&moved) };
        let ranges = ours.base.ranges.merge(&theirs.base.ranges, how);
        let mut base = Base { ranges, work: self.base.work.clone() };
        let numbers = earlier.numbers.merge(&other.numbers, how);
        for &dimension in moved.iter().filter(|_| self.has_numbers()) {
            base.charge(4 * NUMBER_COST);
            let range = numbers.get(dimension).range();
            if self.plan.kinds.has(Kinds::INTERVALS) {
                base.ranges.set(dimension, range.clamp(base.range(dimension)));
            } else {
                base.ranges.set(dimension, range);
            }
        }
        let merging = Merging { bases: [&earlier.base, &other.base], moved: &moved, how };
        let pairs = earlier.factors.iter().zip(&other.factors);
        let factors = pairs.map(|(a, b)| a.merge(&**b, &merging, &mut base)).collect();
        let mut merged = Self { base, numbers, factors, unreduced: None, plan: self.plan.clone() };
        if self.plan.is_lazy && !is_join {
            let unreduced = Rc::new(merged.clone());
            let widened = self.base.ranges.differences(&merged.base.ranges);
            merged.close(&widened);
            merged.unreduced = Some(unreduced);
        }
        merged
    }
}
