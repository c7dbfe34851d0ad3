//! Bounds on `±x ± y`, which is what pentagons and octagons have in common.
//!
//! They are a sparse graph in split normal form (Gange, Navas, Schachte, Søndergaard and Stuckey,
//! "Exploiting sparsity in difference-bound matrices", 2016): the ranges are apart, and a bound
//! that follows from them needs no edge. So dimensions that have nothing to do with each other lie
//! in different components, which no operation visits together.
//!
//! The graph is kept closed, edge by edge (Chawdhary, Robbins and King, "Incrementally closing
//! octagons", 2019). Where a path leads to `2x <= c`, the range of `x` is rounded inwards, which is
//! the tightening that integers need. Only a widening leaves the graph open.

mod octagons;
mod pentagons;

use std::ops::RangeInclusive;
use std::rc::Rc;

pub(crate) use octagons::OCTAGONS;
pub(super) use octagons::templates;
pub(crate) use pentagons::PENTAGONS;

use super::factor::{peer, tame};
use super::table::{Table, propagate};
use super::{Base, Factor, Merging, search};
use crate::linear::{cancel, scale};
use crate::linearisation::Fraction;
use crate::term::distinct;
use crate::*;

/// A dimension with this many edges gets no more from the closure.
const MOST_EDGES: usize = 96;
/// How many dimensions of a long form are looked at in pairs.
const MOST_PAIRED: usize = 6;
/// How many paths the closure after a widening tries.
const MOST_PATHS: usize = 20_000;

/// What tells pentagons from octagons.
pub(crate) struct Shape {
    /// What it can say of bounds on a normalised form `x ± y`.
    express: fn(&Linear, Interval) -> Interval,
    /// The forms that a merge may bound better than by their ranges, though neither operand has
    /// an edge for them.
    guess: fn(&Merging) -> Vec<Linear>,
}

#[derive(Clone)]
pub(crate) struct Pairs {
    edges: Table,
    /// The dimensions whose bounds have been widened since it was closed.
    loosened: Rc<[Dimension]>,
    shape: &'static Shape,
}

/// `x ± y`, with the signs of these coefficients.
fn pair(x: (Dimension, i64), y: (Dimension, i64)) -> Linear {
    Linear::new([x, y].map(|(each, factor)| (each, factor.signum()))).unwrap_or_default()
}

impl Pairs {
    pub fn new(shape: &'static Shape) -> Self {
        Self { edges: Table::default(), loosened: Rc::default(), shape }
    }

    /// Stores a bound on a pair, and returns the edge if that has changed. What the program itself
    /// says is stored even if the ranges say it too, as it may outlast them.
    fn store(
        &mut self,
        base: &mut Base,
        bound: Relation,
        is_given: bool,
    ) -> Feasible<Option<Relation>> {
        let Some((form, range)) = base.admit(bound)? else { return Ok(None) };
        let range = base.news(&form, (self.shape.express)(&form, range), is_given)?;
        let is_crowded = form.dimensions().any(|each| self.edges.degree(each) >= MOST_EDGES);
        if !is_given && is_crowded && self.edges.bounds(&form).is_none() {
            return Ok(None);
        }
        self.edges.narrow(base, (form, range))
    }

    /// Adds an edge and closes the graph again. A new shortest path runs over the edge once: it
    /// is an old path to one end, the edge, and an old path from the other end.
    fn add(&mut self, base: &mut Base, bound: Relation, is_given: bool) -> Feasible {
        let Some(edge) = self.store(base, bound, is_given)? else { return Ok(()) };
        let ends: Vec<Dimension> = edge.0.dimensions().collect();
        let (old, mut paths) = (self.edges.clone(), vec![edge]);
        for end in ends {
            for index in 0..paths.len() {
                for next in old.mentioning(end) {
                    base.charge(20);
                    if paths[index].0.mentions(end)
                        && let Some((longer, _)) = cancel(end, &paths[index], next)
                    {
                        paths.extend(self.store(base, longer, false)?);
                    }
                }
            }
        }
        Ok(())
    }

    /// The dimensions within one edge of some.
    fn around(&self, dimensions: &[Dimension]) -> Vec<Dimension> {
        let edges = dimensions.iter().flat_map(|&each| self.edges.mentioning(each));
        distinct(edges.flat_map(|edge| edge.0.dimensions()).collect())
    }

    /// Floyd and Warshall's closure, over the dimensions that a better path can go through.
    fn close_fully(&mut self, base: &mut Base) -> Feasible {
        let loosened = std::mem::take(&mut self.loosened);
        let (pivots, mut paths) = (self.around(&loosened), 0);
        for &pivot in &pivots {
            let edges = self.edges.relations(Some(pivot));
            paths += edges.len() * edges.len() / 2;
            if paths > MOST_PATHS {
                break;
            }
            for (index, first) in edges.iter().enumerate() {
                for (sum, _) in edges[..index].iter().filter_map(|it| cancel(pivot, first, it)) {
                    base.charge(20);
                    self.store(base, sum, false)?;
                }
            }
        }
        self.absorb(base, &pivots)
    }

    /// The pairs with `target` that an assignment may bound, and whether the program relates them.
    fn partners(&self, target: Dimension, value: &Linear) -> Vec<((Dimension, i64), bool)> {
        let mut partners = Vec::new();
        for &(source, factor) in value.summands().iter().take(MOST_PAIRED) {
            partners.push(((source, -factor), true));
            for (edge, _) in self.edges.mentioning(source) {
                let sign = factor.signum() * edge.coefficient(source);
                let ends = edge.summands().iter().filter(|end| end.0 != source);
                partners.extend(ends.map(|end| ((end.0, sign * end.1), source == target)));
            }
        }
        partners.retain(|partner| partner.0.0 != target);
        partners
    }
}

impl Factor for Pairs {
    fn bound(&self, base: &Base, form: &Linear) -> Interval {
        base.charge(8);
        let (form, factor) = form.clone().normalize();
        let found = if form.size() <= 2 && form.summands().iter().all(|it| it.1.abs() == 1) {
            let plain = base.evaluate(&form);
            self.edges.bounds(&form).map_or(plain, |edge| edge.meet(plain).unwrap_or(edge))
        } else {
            let paired = &form.summands()[..form.size().min(MOST_PAIRED)];
            let pairs =
                (0..paired.len()).flat_map(|i| (0..i).map(move |j| pair(paired[j], paired[i])));
            let edges = pairs.filter_map(|pair| {
                base.charge(12);
                let pair = pair.normalize().0;
                self.edges.bounds(&pair).map(|range| (pair, range))
            });
            search(base, &edges.collect::<Vec<_>>(), &form)
        };
        scale(found, factor)
    }

    /// Miné's assignment of a linear form. It is exact for `x = ±y + c`, and leaves the graph
    /// closed then, since the target gets an edge for each that its source has.
    fn assign(&mut self, base: &mut Base, target: Dimension, value: &Fraction, range: Interval) {
        let mut bounds = Vec::new();
        for (partner, is_given) in self.partners(target, &value.form) {
            let step = partner.1.signum() * value.denominator;
            let sum = value.form.combine(1, &Linear::of(partner.0), step);
            let found = sum.and_then(|sum| value.conclude(self.bound(base, &sum)));
            bounds.extend(found.map(|found| ((pair((target, 1), partner), found), is_given)));
        }
        self.forget(base, target);
        base.ranges.set(target, range);
        for (bound, is_given) in bounds {
            self.store(base, bound, is_given).ok();
        }
    }

    fn forget(&mut self, base: &mut Base, dimension: Dimension) {
        self.edges.take(base, dimension);
    }

    fn restrict(&mut self, base: &mut Base, relation: Relation) -> Feasible {
        let Some((form, range)) = base.admit(relation)? else { return Ok(()) };
        let before = base.ranges.clone();
        self.bound(base, &form).meet(range).ok_or(Infeasible)?;
        let paired = &form.summands()[..form.size().min(MOST_PAIRED)];
        for (index, &y) in paired.iter().enumerate() {
            for &x in &paired[..index] {
                let (pair, times) = (pair(x, y), x.1.abs().min(y.1.abs()));
                let Some(rest) = form.combine(1, &pair, -times) else { continue };
                let left = (range - self.bound(base, &rest)).divide_exactly(times.into());
                self.add(base, (pair, left.ok_or(Infeasible)?), rest.size() == 0)?;
            }
        }
        self.absorb(base, &before.differences(&base.ranges))
    }

    fn absorb(&mut self, base: &mut Base, touched: &[Dimension]) -> Feasible {
        propagate(base, &[&self.edges], touched).map(drop)
    }

    fn close(&self, base: &mut Base, _: &[Dimension]) -> Option<Rc<dyn Factor>> {
        let mut closed = Some(self).filter(|_| !self.loosened.is_empty())?.clone();
        closed.close_fully(base).ok();
        Some(Rc::new(closed))
    }

    fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation> {
        self.edges.relations(mentioning)
    }

    fn dimensions(&self, among: RangeInclusive<u64>, found: &mut Vec<Dimension>) {
        found.extend(self.edges.dimensions(among));
    }

    fn is_within(&self, base: &Base, other: &dyn Factor) -> bool {
        let theirs = peer::<Self>(other).edges.apart_from(base, &self.edges);
        theirs.iter().all(|(_, (form, range))| self.bound(base, form).is_within(range))
    }

    fn merge(&self, other: &dyn Factor, merging: &Merging, base: &mut Base) -> Rc<dyn Factor> {
        let (other, [ours, theirs]) = (peer::<Self>(other), merging.bases);
        let (mut merged, mut loosened) = (self.clone(), [&self.loosened, merging.moved].concat());
        let mut forms = Vec::new();
        for (_, (form, range)) in self.edges.apart_from(base, &other.edges) {
            loosened.extend(form.dimensions());
            merged.edges.set(base, (form.clone(), Interval::ALL));
            if merging.is_forced() {
                let range = merging.bounds(range, other.bound(theirs, &form));
                merged.edges.set(base, (form, range));
            } else {
                forms.push((form, true));
            }
        }
        if !merging.is_forced() {
            let added = other.edges.apart_from(base, &self.edges).into_iter();
            forms.extend(added.map(|(_, edge)| (edge.0, true)));
            forms.extend((self.shape.guess)(merging).into_iter().map(|form| (form, false)));
        }
        for (form, is_stored) in forms {
            let expressed = |range| (self.shape.express)(&form, range);
            let (a, b) = (self.bound(ours, &form), other.bound(theirs, &form));
            let range = merging.bounds(expressed(a), expressed(b));
            let is_common = self.edges.bounds(&form).and(other.edges.bounds(&form)).is_some();
            let range = if is_stored { range } else { tame(range) };
            merged.store(base, (form, range), is_common).ok();
        }
        if !matches!(merging.how, Merge::Join) {
            merged.loosened = distinct(loosened).into();
        }
        Rc::new(merged)
    }
}
