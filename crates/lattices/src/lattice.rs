//! What the iterator needs of any abstract value.

/// An over-approximation of a non-empty set. The empty set is always kept outside, as `None` or as
/// the absence of a state, so no implementation has a bottom to test for.
pub trait Lattice: Clone {
    /// True only if `other` stands for all that `self` does.
    fn is_within(&self, other: &Self) -> bool;

    /// An upper bound of both. In a widening, `self` is the earlier iterate.
    fn merge(&self, other: &Self, how: Merge) -> Self;

    fn join(&self, other: &Self) -> Self {
        self.merge(other, Merge::Join)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Merge<'a> {
    Join,
    /// A bound that grows stops at the next of these sorted thresholds, if there is one. A domain
    /// may still add constraints here, so only `Force` is sure to end.
    Widen(&'a [i128]),
    /// Gives up whatever grows. Every sequence of these becomes stable.
    Force,
}

/// What is known of a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Truth {
    False,
    True,
    Unknown,
}

impl Truth {
    /// From the outcomes that are possible. If neither is, nothing is claimed.
    pub fn of_outcomes(may_hold: bool, may_fail: bool) -> Self {
        if may_hold == may_fail { Self::Unknown } else { may_hold.into() }
    }

    pub fn may_be(self, outcome: bool) -> bool {
        self != (!outcome).into()
    }
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    fn not(self) -> Self {
        Self::of_outcomes(self.may_be(false), self.may_be(true))
    }
}

impl Lattice for Truth {
    fn is_within(&self, other: &Self) -> bool {
        self == other || *other == Self::Unknown
    }

    fn merge(&self, other: &Self, _: Merge) -> Self {
        if self == other { *self } else { Self::Unknown }
    }
}
