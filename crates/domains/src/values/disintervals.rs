//! Disjunctions of intervals (Fähndrich and Logozzo, "Static contract checking with abstract
//! interpretation", 2010), which keep the gaps between enumerators and the cases of a switch.
//!
//! Their widening only extrapolates the outer bounds. Here a gap may also shrink a few times, so
//! that the states of a machine that turn up one round after another stay apart.

use invar_ir::{BinaryOp, Scalar};
use smallvec::SmallVec;

use crate::{Interval, Lattice, Merge};

/// Beyond it, the narrowest gaps are filled.
const MOST_PIECES: usize = 32;
/// An operator is applied to at most this many pairs of pieces.
const MOST_PAIRS: usize = 64;

/// At least one interval, in order, with a gap after each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Disinterval(SmallVec<[Interval; 1]>);

impl From<Interval> for Disinterval {
    fn from(range: Interval) -> Self {
        Self(SmallVec::from_buf([range]))
    }
}

impl Disinterval {
    /// Contains the union, if that is not empty.
    pub fn of(ranges: impl IntoIterator<Item = Interval>) -> Option<Self> {
        let mut union = Self(SmallVec::new());
        ranges.into_iter().for_each(|range| union.add(range));
        (!union.0.is_empty()).then_some(union)
    }

    /// Contains the union in any case.
    pub fn covering(ranges: impl IntoIterator<Item = Interval>) -> Self {
        Self::of(ranges).unwrap_or_else(|| Interval::ALL.into())
    }

    fn add(&mut self, mut range: Interval) {
        let place = self.0.partition_point(|piece| piece.high().saturating_add(1) < range.low());
        while self.0.get(place).is_some_and(|next| next.low() <= range.high().saturating_add(1)) {
            range = range.join(&self.0.remove(place));
        }
        self.0.insert(place, range);
        if self.0.len() > MOST_PIECES {
            let narrowest = self.gaps().min_by_key(|gap| gap.high().abs_diff(gap.low()));
            narrowest.into_iter().for_each(|gap| self.add(gap));
        }
    }

    pub fn pieces(&self) -> &[Interval] {
        &self.0
    }

    fn gaps(&self) -> impl Iterator<Item = Interval> {
        self.0.windows(2).map(|pair| Interval::new(pair[0].high() + 1, pair[1].low() - 1))
    }

    pub fn hull(&self) -> Interval {
        self.0[0].join(&self.0[self.0.len() - 1])
    }

    fn parts_in(&self, range: Interval) -> impl Iterator<Item = Interval> {
        self.0.iter().filter_map(move |piece| piece.meet(range))
    }

    pub fn meet(&self, other: &Self) -> Option<Self> {
        Self::of(self.0.iter().flat_map(|&piece| other.parts_in(piece)))
    }

    pub fn binary(&self, op: BinaryOp, other: &Self) -> Self {
        let hull = [other.hull()];
        let is_costly = self.0.len() * other.0.len() > MOST_PAIRS;
        let others = if is_costly { &hull[..] } else { &other.0 };
        let is_division = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
        let others = others.iter().filter(|&&b| !is_division || b != Interval::ZERO);
        Self::covering(others.flat_map(|&b| self.0.iter().map(move |a| a.binary(op, b))))
    }

    pub fn wrap(&self, ty: Scalar) -> Self {
        let limits = Interval::of_type(ty);
        Self::covering(self.0.iter().flat_map(|piece| {
            // A piece that is shorter than the type falls in two where it wraps.
            let is_short = limits.is_finite()
                && piece.is_finite()
                && piece.high().abs_diff(piece.low()) < limits.high().abs_diff(limits.low());
            let [low, high] = [piece.low(), piece.high()].map(|end| Interval::point(end).wrap(ty));
            match piece.wrapping_shift(ty) {
                None if is_short => [
                    Interval::new(limits.low(), high.high()),
                    Interval::new(low.low(), limits.high()),
                ],
                _ => [piece.wrap(ty); 2],
            }
        }))
    }
}

impl Lattice for Disinterval {
    fn is_within(&self, other: &Self) -> bool {
        self.0.iter().all(|piece| other.0.iter().any(|cover| piece.is_within(cover)))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let mut merged = self.clone();
        other.0.iter().for_each(|&piece| merged.add(piece));
        let is_patient = match how {
            Merge::Join => return merged,
            Merge::Widen(thresholds) => !thresholds.is_empty(),
            Merge::Force => false,
        };
        let (old, new) = (self.hull(), merged.hull());
        let wide = old.merge(&new, how);
        let reached = if is_patient { new } else { old };
        merged.add(Interval::new(wide.low(), reached.low()));
        merged.add(Interval::new(reached.high(), wide.high()));
        for gap in self.gaps().filter(|_| !is_patient) {
            if other.parts_in(gap).next().is_some() {
                merged.add(gap);
            }
        }
        merged
    }
}
