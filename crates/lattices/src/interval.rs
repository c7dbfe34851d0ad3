//! Intervals of mathematical integers (Cousot and Cousot, 1976).
//!
//! Bounds are machine words. One that would reach 2^127 - 1 in magnitude moves outwards to
//! infinity, or inwards if it is the near bound, so all widths are sound and all but the very
//! widest are exact.

use invar_base::Int;
use invar_ir::{Comparison, Scalar};

use crate::{Lattice, Merge, Truth};

/// As a bound, this and its negation mean that there is none.
pub const INFINITY: i128 = i128::MAX;

/// Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    low: i128,
    high: i128,
}

impl Interval {
    pub const ALL: Self = Self { low: -INFINITY, high: INFINITY };
    pub const ZERO: Self = Self { low: 0, high: 0 };
    pub const NATURAL: Self = Self { low: 0, high: INFINITY };

    /// `low` must not be above `high`.
    pub fn new(low: i128, high: i128) -> Self {
        debug_assert!(low <= high);
        Self { low: low.clamp(-INFINITY, INFINITY - 1), high: high.max(1 - INFINITY) }
    }

    pub fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    pub fn at_least(low: i128) -> Self {
        Self::new(low, INFINITY)
    }

    pub fn at_most(high: i128) -> Self {
        Self::new(i128::MIN, high)
    }

    pub fn of_int(value: &Int) -> Self {
        let beyond = |_| if *value < Int::ZERO { -INFINITY } else { INFINITY };
        Self::point(i128::try_from(value).unwrap_or_else(beyond))
    }

    /// Contains every value of an integer type.
    pub fn of_type(ty: Scalar) -> Self {
        let Scalar::Int { bits, signed } = ty else { return Self::ALL };
        let high = INFINITY >> 127u8.saturating_sub(bits - u8::from(signed));
        Self::new(if signed { -high - 1 } else { 0 }, high)
    }

    pub fn low(self) -> i128 {
        self.low
    }

    pub fn high(self) -> i128 {
        self.high
    }

    pub fn as_point(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    pub fn is_finite(self) -> bool {
        -INFINITY < self.low && self.high < INFINITY
    }

    pub fn contains(self, value: i128) -> bool {
        self.low <= value && value <= self.high
    }

    /// Whether all its values are values of an integer type.
    pub fn fits(self, ty: Scalar) -> bool {
        matches!(ty, Scalar::Unbounded { .. })
            || self.is_finite() && self.is_within(&Self::of_type(ty))
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        let (low, high) = (self.low.max(other.low), self.high.min(other.high));
        (low <= high).then_some(Self { low, high })
    }

    /// The meet with another bound on the same value. Two that contradict each other show that
    /// no execution uses the value, and then either will do.
    pub fn clamp(self, other: Self) -> Self {
        self.meet(other).unwrap_or(other)
    }

    /// The values for which `value comparison 0` can hold.
    pub fn satisfying(self, comparison: Comparison) -> Option<Self> {
        match comparison {
            Comparison::Equal => self.meet(Self::ZERO),
            Comparison::Less => self.meet(Self::at_most(-1)),
            Comparison::LessOrEqual => self.meet(Self::at_most(0)),
            Comparison::NotEqual if self.low == 0 => self.meet(Self::at_least(1)),
            Comparison::NotEqual if self.high == 0 => self.meet(Self::at_most(-1)),
            Comparison::NotEqual => Some(self),
        }
    }

    /// Whether `value comparison 0` holds of its values.
    pub fn compare_with_zero(self, comparison: Comparison) -> Truth {
        let may_fail = match comparison {
            Comparison::Equal => self != Self::ZERO,
            Comparison::NotEqual => self.contains(0),
            Comparison::Less => self.high >= 0,
            Comparison::LessOrEqual => self.high > 0,
        };
        Truth::of_outcomes(self.satisfying(comparison).is_some(), may_fail)
    }
}

impl From<Truth> for Interval {
    fn from(truth: Truth) -> Self {
        Self { low: (!truth.may_be(false)).into(), high: truth.may_be(true).into() }
    }
}

impl Lattice for Interval {
    fn is_within(&self, other: &Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let (mut low, mut high) = (self.low.min(other.low), self.high.max(other.high));
        let thresholds = match how {
            Merge::Join => return Self { low, high },
            Merge::Widen(thresholds) => thresholds,
            Merge::Force => &[],
        };
        if low < self.low {
            let below = &thresholds[..thresholds.partition_point(|&stop| stop <= low)];
            low = below.last().copied().unwrap_or(-INFINITY);
        }
        if high > self.high {
            let above = &thresholds[thresholds.partition_point(|&stop| stop < high)..];
            high = above.first().copied().unwrap_or(INFINITY);
        }
        Self::new(low, high)
    }
}
