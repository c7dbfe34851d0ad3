//! Intervals with a few values left out, so that `key != 0` is a fact.

use invar_lattices::{Interval, Lattice, Merge};

const MOST_HOLES: usize = 3;

/// Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    hull: Interval,
    /// The first `count` are sorted and strictly inside the hull, and the rest are 0.
    holes: [i32; MOST_HOLES],
    count: u8,
}

impl From<Interval> for Range {
    fn from(hull: Interval) -> Self {
        Self { hull, holes: [0; MOST_HOLES], count: 0 }
    }
}

impl Range {
    pub fn hull(self) -> Interval {
        self.hull
    }

    /// The values in its hull that it lacks.
    pub fn holes(self) -> impl Iterator<Item = i128> {
        self.holes.into_iter().take(self.count.into()).map(i128::from)
    }

    pub fn contains(self, value: i128) -> bool {
        self.hull.contains(value) && self.holes().all(|hole| hole != value)
    }

    /// Contains all its other values, and `value` too if there is no room for another hole.
    pub fn without(mut self, value: i128) -> Option<Self> {
        if !self.contains(value) {
            return Some(self);
        }
        if value == self.hull.low() {
            return self.meet(Interval::at_least(value.saturating_add(1)).into());
        }
        if value == self.hull.high() {
            return self.meet(Interval::at_most(value.saturating_sub(1)).into());
        }
        let count = usize::from(self.count);
        if let (Ok(hole), true) = (i32::try_from(value), count < MOST_HOLES) {
            let at = self.holes[..count].partition_point(|&other| other < hole);
            self.holes.copy_within(at..count, at + 1);
            self.holes[at] = hole;
            self.count += 1;
        }
        Some(self)
    }

    /// Contains those of its values that are not in a finite interval.
    pub fn outside(self, gone: Interval) -> Option<Self> {
        match gone.as_point() {
            Some(value) => self.without(value),
            None if gone.contains(self.hull.low()) => {
                self.meet(Interval::at_least(gone.high() + 1).into())
            }
            None if gone.contains(self.hull.high()) => {
                self.meet(Interval::at_most(gone.low() - 1).into())
            }
            None => Some(self),
        }
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        let hull = self.hull.meet(other.hull)?;
        let (mut low, mut high) = (hull.low(), hull.high());
        let is_hole = |value| self.holes().chain(other.holes()).any(|hole| hole == value);
        while is_hole(low) {
            low += 1;
        }
        while is_hole(high) {
            high -= 1;
        }
        let whole = Self::from((low <= high).then(|| Interval::new(low, high))?);
        self.holes().chain(other.holes()).try_fold(whole, Self::without)
    }

    /// Contains `factor * x + constant` for each of its values.
    pub fn mapped(self, factor: i128, constant: i128) -> Self {
        let whole = Self::from(self.hull * Interval::point(factor) + Interval::point(constant));
        let mut holes = self.holes().filter(|_| factor.unsigned_abs() == 1);
        holes
            .try_fold(whole, |range, hole| range.without(factor * hole + constant))
            .unwrap_or(whole)
    }

    pub fn merge(self, other: Self, how: Merge) -> Self {
        if self == other {
            return self;
        }
        let whole = Self::from(self.hull.merge(&other.hull, how));
        // Between two runs of values, 0 and a lone value are the gaps that programs test for.
        let between = self.hull.high().min(other.hull.high()).saturating_add(1);
        let is_lone = between.saturating_add(1) == self.hull.low().max(other.hull.low());
        let gaps = [0].into_iter().chain(is_lone.then_some(between));
        let inside = self.hull.join(&other.hull);
        (self.holes().chain(other.holes()).chain(gaps))
            .filter(|&hole| inside.contains(hole) && !self.contains(hole) && !other.contains(hole))
            .try_fold(whole, Self::without)
            .unwrap_or(whole)
    }
}
