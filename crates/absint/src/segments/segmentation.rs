//! The segmentation functor (Cousot, Cousot and Logozzo, "A parametric segmentation functor for
//! fully automatic and scalable array content analysis", 2011).
//!
//! `{0} A {i, j}? B {n}` says that `0 <= i == j < n`, that the elements from 0 up to `i` are in `A`,
//! and the others up to `n` in `B`. The `?` says that the segment before it may be empty. The
//! elements are any type `E` whose default knows nothing. This module only places bounds, and
//! leaves it to its caller to combine the elements of segments.
//!
//! It departs from the paper in four ways. The first and last bounds need not be the array's
//! limits, which C does not know: nothing is said beyond them. An expression is placed by asking an
//! [`Order`], and not only by finding it in a bound. And where unification finds two bounds in
//! opposite orders, it drops one and not both. And a bound may be marked as perhaps before the last
//! one, since the `n` of `i < n` may be negative.

use std::ops::Range;

use invar_domains::{Feasible, Infeasible, Interval};

use super::polynomial::Polynomial;

/// The most expressions in one bound.
const MOST_EXPRESSIONS: usize = 5;

/// Bounds the difference of two integer expressions, by what is known of the scalars.
pub type Order<'a> = &'a dyn Fn(&Polynomial) -> Interval;
/// An element that stands for all those in some adjacent segments.
pub type Cover<'a, E> = &'a dyn Fn(&Segmentation<E>, Range<usize>) -> E;

#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    /// Equal integers, in order. There is at least one.
    pub expressions: Vec<Polynomial>,
    /// How far it lies after the bound before it. `Positive` for the first.
    pub length: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Length {
    Positive,
    /// The paper's `?`.
    Natural,
    /// A segment whose length is negative has no elements.
    Any,
}

impl Length {
    pub fn of(range: Interval) -> Self {
        match range.low() {
            1.. => Self::Positive,
            0 => Self::Natural,
            _ => Self::Any,
        }
    }

    pub fn range(self) -> Interval {
        match self {
            Self::Positive => Interval::at_least(1),
            Self::Natural => Interval::NATURAL,
            Self::Any => Interval::ALL,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self::of(self.range() + other.range())
    }
}

impl Bound {
    pub fn insert(&mut self, expression: &Polynomial) {
        if let Err(position) = self.expressions.binary_search(expression)
            && self.expressions.len() < MOST_EXPRESSIONS
            && !expression.is_lost()
        {
            self.expressions.insert(position, expression.clone());
        }
    }

    /// How far an expression lies after it.
    pub fn gap(&self, expression: &Polynomial, order: Order) -> Interval {
        if let Some(gap) = self.expressions.iter().find_map(|own| expression.distance_from(own)) {
            return Interval::point(gap);
        }
        let gaps = self.expressions.iter().map(|own| order(&expression.minus(own)));
        gaps.fold(Interval::ALL, Interval::clamp)
    }
}

/// Segment `k` lies from bound `k` up to bound `k + 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Segmentation<E> {
    pub bounds: Vec<Bound>,
    pub elements: Vec<E>,
}

/// A bound of two unified segmentations, with the position of the one that it comes from in each.
#[derive(Debug, PartialEq)]
pub struct Unified {
    pub expressions: Vec<Polynomial>,
    pub sources: [usize; 2],
}

impl<E: Clone + Default + PartialEq> Segmentation<E> {
    pub const UNKNOWN: Self = Self { bounds: Vec::new(), elements: Vec::new() };

    pub fn position_of(&self, expression: &Polynomial) -> Option<usize> {
        self.bounds.iter().position(|bound| bound.expressions.contains(expression))
    }

    /// Whether an expression at a position would be on the other side of some bound than it is in
    /// another segmentation. Unification would then have to drop one of the two.
    pub fn crosses(&self, position: usize, expression: &Polynomial, other: &Self) -> bool {
        let Some(theirs) = other.position_of(expression) else { return false };
        self.bounds.iter().enumerate().filter(|it| it.0 != position).any(|(ours, bound)| {
            let mut places =
                bound.expressions.iter().filter_map(|it| other.position_of(it)).peekable();
            places.peek().is_some() && places.all(|it| it.cmp(&theirs) == position.cmp(&ours))
        })
    }

    /// How far an expression lies after each bound.
    fn gaps(&self, expression: &Polynomial, order: Order) -> Vec<Interval> {
        let mut gaps: Vec<_> = self.bounds.iter().map(|it| it.gap(expression, order)).collect();
        let least = |after: usize| self.bounds[after].length.range();
        for after in 1..gaps.len() {
            gaps[after] = (gaps[after - 1] - least(after)).clamp(gaps[after]);
        }
        for after in (1..gaps.len()).rev() {
            gaps[after - 1] = (gaps[after] + least(after)).clamp(gaps[after - 1]);
        }
        gaps
    }

    /// How many bounds may be at or before an index: from this range's start to its end. With `k`
    /// of them, the index is in segment `k - 1`, if there is one.
    pub fn locate(&self, index: &Polynomial, order: Order) -> Range<usize> {
        let gaps = self.gaps(index, order);
        let certain = gaps.iter().rposition(|gap| gap.low() >= 0).map_or(0, |last| last + 1);
        certain..(certain..gaps.len()).find(|&it| gaps[it].high() < 0).unwrap_or(gaps.len())
    }

    /// The segments that an index may be in, unless it may be in none.
    pub fn segments_at(&self, index: &Polynomial, order: Order) -> Option<Range<usize>> {
        let Range { start, end } = self.locate(index, order);
        (start > 0 && end < self.bounds.len()).then(|| start - 1..end)
    }

    /// Makes an integer expression a bound, and returns its position. The bounds that it cannot be
    /// compared with have to go. Without a `cover`, it gives up if that would lose anything.
    pub fn cut(&mut self, at: &Polynomial, order: Order, cover: Option<Cover<E>>) -> Option<usize> {
        if let Some(position) = self.position_of(at) {
            return Some(position);
        }
        let gaps = self.gaps(&at.clone().unless_lost()?, order);
        let before = gaps.iter().rposition(|gap| gap.low() >= 0).map_or(0, |last| last + 1);
        let after = (before..gaps.len()).find(|&it| gaps[it].high() <= 0).unwrap_or(gaps.len());
        if let Some(equal) = gaps.iter().position(|&gap| gap == Interval::ZERO) {
            self.bounds[equal].insert(at);
            return Some(equal);
        }
        // No element comes before the first, and a bound there would only be in the way of a join.
        if before == 0 && cover.is_none() && self.position_of(&0.into()) == Some(0) {
            return None;
        }
        let unknown = E::default();
        let element =
            |k: usize| k.checked_sub(1).and_then(|k| self.elements.get(k)).unwrap_or(&unknown);
        let is_inside = before > 0 && after < self.bounds.len();
        let merged = match cover {
            _ if (before..after).all(|k| element(k) == element(k + 1)) => element(before).clone(),
            Some(cover) if is_inside => cover(self, before - 1..after),
            Some(_) => unknown.clone(),
            None => return None,
        };
        let count = usize::from(before > 0) + usize::from(after < self.bounds.len());
        let replaced = before.saturating_sub(1)..after.min(self.elements.len());
        self.elements.splice(replaced, vec![merged; count]);
        if let Some(next) = self.bounds.get_mut(after) {
            next.length = Length::of(-gaps[after]);
        }
        let length = before.checked_sub(1).map_or(Length::Positive, |it| Length::of(gaps[it]));
        self.bounds.splice(before..after, [Bound { expressions: vec![at.clone()], length }]);
        Some(before)
    }

    /// Cuts so that some segments hold just the indices from `start` up to `end`, which is not less.
    pub fn isolate(
        &mut self,
        [start, end]: [&Polynomial; 2],
        order: Order,
        cover: Option<Cover<E>>,
    ) -> Option<Range<usize>> {
        let mut isolated = self.clone();
        isolated.cut(start, order, cover)?;
        let last = isolated.cut(end, order, cover)?;
        let first = isolated.cut(start, order, None).filter(|&first| first <= last)?;
        // The last cut finds the first again, unless an order that it rested on has gone.
        let is_found = isolated.bounds.get(last)?.gap(end, order) == Interval::ZERO;
        let is_ordered = (first..last).all(|it| isolated.bounds[it + 1].length < Length::Any);
        (is_found && (is_ordered || last == first + 1)).then(|| {
            *self = isolated;
            first..last
        })
    }

    /// Ends with an expression in the place of a bound that it is not after, and forgets the rest.
    pub fn clip(&mut self, position: usize, end: &Polynomial, order: Order) {
        let Some(last) = position.checked_sub(1) else { return };
        let length = Length::of(self.bounds[last].gap(end, order));
        self.bounds.splice(position.., [Bound { expressions: vec![end.clone()], length }]);
        self.elements.truncate(position);
    }

    /// Takes a bound away. The two segments round it become one, with `element`.
    fn remove(&mut self, position: usize, element: E) {
        let removed = self.bounds.remove(position);
        if let Some(next) = self.bounds.get_mut(position) {
            next.length =
                if position == 0 { Length::Positive } else { next.length.plus(removed.length) };
        }
        if position > 0 && position < self.bounds.len() {
            self.elements.splice(position - 1..=position, [element]);
        } else if !self.elements.is_empty() {
            self.elements.remove(position.saturating_sub(1));
        }
    }

    /// Puts other expressions in the place of each: those that equal it after an assignment. A
    /// bound that has none left goes.
    pub fn rewrite(&mut self, image: &dyn Fn(&Polynomial) -> Vec<Polynomial>, cover: Cover<E>) {
        let images: Vec<Vec<Polynomial>> = (self.bounds.iter())
            .map(|bound| bound.expressions.iter().flat_map(image).collect())
            .collect();
        for position in (0..images.len()).rev().filter(|&position| images[position].is_empty()) {
            let is_inside = position > 0 && position < self.elements.len();
            let merged =
                if is_inside { cover(self, position - 1..position + 1) } else { E::default() };
            self.remove(position, merged);
        }
        for (bound, images) in self.bounds.iter_mut().zip(images.iter().filter(|it| !it.is_empty()))
        {
            bound.expressions.clear();
            images.iter().for_each(|image| bound.insert(image));
        }
    }

    /// Tests, and the reduction with the scalars: a segment that is certainly empty goes, and one
    /// that is certainly not loses its `?`. Returns the pairs that have turned out to be equal.
    pub fn reduce(&mut self, order: Order) -> Feasible<Vec<[Polynomial; 2]>> {
        let mut equal = Vec::new();
        for upper in (1..self.bounds.len()).rev() {
            let ends = self.bounds[upper].expressions.iter();
            let mut lengths = ends.map(|end| self.bounds[upper - 1].gap(end, order));
            let least = self.bounds[upper].length.range();
            let length = lengths.try_fold(least, Interval::meet).ok_or(Infeasible)?;
            self.bounds[upper].length = Length::of(length);
            if length == Interval::ZERO {
                let (removed, _) = (self.bounds.remove(upper), self.elements.remove(upper - 1));
                let kept = &mut self.bounds[upper - 1];
                equal.push([kept.expressions[0].clone(), removed.expressions[0].clone()]);
                removed.expressions.iter().for_each(|expression| kept.insert(expression));
            }
        }
        Ok(equal)
    }

    /// Removes the bounds between equal elements, and each `?` between bounds a constant apart.
    pub fn fuse(&mut self) {
        for position in (1..self.elements.len()).rev() {
            if self.elements[position - 1] == self.elements[position] {
                self.remove(position, self.elements[position].clone());
            }
        }
        for upper in 1..self.bounds.len() {
            let ends = self.bounds[upper].expressions.iter();
            let lengths =
                ends.map(|it| Length::of(self.bounds[upper - 1].gap(it, &|_| Interval::ALL)));
            self.bounds[upper].length = lengths.fold(self.bounds[upper].length, Length::min);
        }
    }

    /// Segmentation unification (section 11.4 of the paper): the bounds of a segmentation that both
    /// can be made to have. Each step drops the expressions that the other side has no more of. What
    /// the next two bounds then have in common is a bound of the result (cases 1 to 4). What is left
    /// of either starts an empty segment, and a bound with nothing left is passed over (case 5).
    /// Of two bounds that cross, the one with the lower `rank` goes.
    pub fn unify(&self, other: &Self, rank: &dyn Fn(&Polynomial) -> u8) -> Vec<Unified> {
        let mut rest = [self, other].map(|side| side.bounds.clone());
        let (mut next, mut unified) = ([0, 0], Vec::new());
        while next[0] < rest[0].len() && next[1] < rest[1].len() {
            let [ours, theirs] = [0, 1].map(|side| {
                let later = &rest[1 - side][next[1 - side]..];
                let mut front = rest[side][next[side]].expressions.clone();
                front.retain(|it| later.iter().any(|bound| bound.expressions.contains(it)));
                front
            });
            let common: Vec<_> = ours.iter().filter(|it| theirs.contains(it)).cloned().collect();
            if common.is_empty() {
                let [ours, theirs] = [ours, theirs].map(|front| front.iter().map(rank).max());
                next[usize::from(ours >= theirs)] += 1;
                continue;
            }
            for side in [0, 1] {
                rest[side][next[side]].expressions.retain(|it| !common.contains(it));
            }
            unified.push(Unified { expressions: common, sources: next });
        }
        unified
    }

    /// The join and the widening: unifies, and then has `combine` give each segment an element that
    /// stands for those of some segments of each side. No segments at all is the paper's ⊥.
    pub fn merge(
        &self,
        other: &Self,
        rank: &dyn Fn(&Polynomial) -> u8,
        combine: &dyn Fn([Range<usize>; 2]) -> E,
    ) -> Self {
        let mut merged = Self::UNKNOWN;
        let mut previous: Option<[usize; 2]> = None;
        for Unified { expressions, sources } in self.unify(other, rank) {
            let mut length = Length::Positive;
            if let Some(previous) = previous.replace(sources) {
                let parts = [0, 1].map(|side| previous[side]..sources[side]);
                for (side, part) in [self, other].iter().zip(&parts) {
                    let lengths = part.clone().map(|segment| side.bounds[segment + 1].length);
                    length = length.max(lengths.fold(Length::Natural, Length::plus));
                }
                merged.elements.push(combine(parts));
            }
            merged.bounds.push(Bound { expressions, length });
        }
        merged
    }
}
