//! Intervals with a stride, for the offsets of pointers.

use crate::{INFINITY, Interval, Lattice, Merge};

/// The values in an interval that are congruent to a residue. Finite bounds are such values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strided {
    range: Interval,
    /// 0 for a single value.
    stride: u32,
    residue: u32,
}

pub fn gcd(a: u128, b: u128) -> u128 {
    let (mut a, mut b) = (a, b);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl Strided {
    pub const ALL: Self = Self { range: Interval::ALL, stride: 1, residue: 0 };
    pub const ZERO: Self = Self { range: Interval::ZERO, stride: 0, residue: 0 };

    /// The values in `range` that differ from `member` by a multiple of `stride`.
    fn new(range: Interval, stride: u128, member: i128) -> Option<Self> {
        let stride = u32::try_from(stride).unwrap_or(1).max(1);
        let modulus = i128::from(stride);
        let residue = member.rem_euclid(modulus);
        let gap = |from: i128, to: i128| (to % modulus - from % modulus).rem_euclid(modulus);
        let (mut low, mut high) = (range.low(), range.high());
        if stride > 1 && low > -INFINITY {
            low = low.saturating_add(gap(low, residue));
        }
        if stride > 1 && high < INFINITY {
            high = high.saturating_sub(gap(residue, high));
        }
        // Bounds this large are approximate, and need not be members.
        let is_huge = |bound: i128| (1 << 120..INFINITY as u128).contains(&bound.unsigned_abs());
        match () {
            _ if is_huge(range.low()) || is_huge(range.high()) => Some(range.into()),
            _ if low > high => None,
            _ if low == high => Some(Interval::point(low).into()),
            _ => Some(Self { range: Interval::new(low, high), stride, residue: residue as u32 }),
        }
    }

    /// Contains the multiples of `factor` in `range`.
    pub fn multiples(range: Interval, factor: u128) -> Self {
        Self::new(range, factor, 0).unwrap_or(range.into())
    }

    pub fn range(self) -> Interval {
        self.range
    }

    /// 0 for a single value.
    pub fn stride(self) -> i128 {
        self.stride.into()
    }

    fn member(self) -> i128 {
        self.range.as_point().unwrap_or(self.residue.into())
    }

    /// Whether every value lies a multiple of `step` from `origin`.
    pub fn is_aligned(self, origin: i128, step: i128) -> bool {
        step == 1 || self.stride() % step == 0 && (self.member() % step - origin % step) % step == 0
    }

    pub fn meet(self, range: Interval) -> Option<Self> {
        if self.range.is_within(&range) {
            return Some(self);
        }
        Self::new(self.range.meet(range)?, self.stride.into(), self.member())
    }

    pub fn plus(self, other: Self) -> Self {
        let range = self.range + other.range;
        let stride = gcd(self.stride.into(), other.stride.into());
        let member = self.member().checked_add(other.member()).filter(|_| stride > 1);
        member.and_then(|member| Self::new(range, stride, member)).unwrap_or(range.into())
    }

    /// All its values, if there are at most `limit`.
    pub fn values(self, limit: usize) -> Option<impl Iterator<Item = i128>> {
        let (low, step) = (self.range.low(), self.stride().max(1));
        let steps = self.range.high().checked_sub(low)? / step;
        (self.range.is_finite() && steps < limit as i128)
            .then(|| (0..=steps).map(move |index| low + index * step))
    }
}

impl From<Interval> for Strided {
    fn from(range: Interval) -> Self {
        Self { range, stride: range.as_point().is_none().into(), residue: 0 }
    }
}

impl Lattice for Strided {
    fn is_within(&self, other: &Self) -> bool {
        self.range.is_within(&other.range) && self.is_aligned(other.member(), other.stride().max(1))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        if self == other {
            return *self;
        }
        let range = self.range.merge(&other.range, how);
        let distance = self.member().abs_diff(other.member());
        let stride = gcd(gcd(self.stride.into(), other.stride.into()), distance);
        Self::new(range, stride, self.member()).unwrap_or(range.into())
    }
}
