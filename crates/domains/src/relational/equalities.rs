//! Linear equalities (Karr, "Affine relationships among variables of a program", 1976).
//!
//! The system is sparse and solved: each row has a *basic* dimension, which is its key and is in
//! no other row. Any dimension may be that, so the one that causes the least fill is chosen. A
//! constant needs no row, since its range says it. A row that would overflow is dropped.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::factor::peer;
use super::table::{Table, propagate};
use super::{Base, Factor, Merging, search};
use crate::linear::{Rewriting, cancel, normalize, scale};
use crate::linearisation::Fraction;
use crate::*;

/// How many rows of each dimension are tried for a bound.
const MOST_ROWS: usize = 6;

#[derive(Clone, Default)]
pub(crate) struct Equalities {
    pub(super) rows: Table,
}

/// A form without its constant dimensions, and what those add up to.
fn split_constants(base: &Base, form: &Linear) -> (Linear, Interval) {
    base.charge(4 + 3 * form.size());
    let mut sum = Interval::ZERO;
    let variable = form.only(|dimension| {
        let range = base.range(dimension);
        if range.as_point().is_some() {
            sum = sum + scale(range, form.coefficient(dimension));
        }
        range.as_point().is_none()
    });
    (variable, sum)
}

impl Equalities {
    /// The goal over dimensions that are neither basic nor constant, as far as nothing overflows.
    pub(super) fn rewrite(&self, base: &Base, goal: &Linear) -> Rewriting {
        let mut rewriting = Rewriting::of(goal);
        for dimension in goal.dimensions() {
            base.charge(3);
            if let Some(row) = self.rows.row(dimension.0) {
                base.charge(6 + row.0.size() + rewriting.form().size());
                rewriting = rewriting.cancel(dimension, row).unwrap_or(rewriting);
            }
        }
        let (variable, sum) = split_constants(base, rewriting.form());
        Rewriting { relation: (variable, rewriting.relation.1 - sum), ..rewriting }
    }

    /// The same relation, over dimensions that are neither basic nor constant.
    pub(super) fn reduce(&self, base: &Base, (form, range): &Relation) -> Option<Relation> {
        let Rewriting { relation: (form, rest), factor } = self.rewrite(base, form);
        let is_solved = form.dimensions().all(|each| self.rows.row(each.0).is_none());
        is_solved.then(|| (form, scale(*range, factor) + rest))
    }

    pub(super) fn entails(&self, base: &Base, equality: &Relation) -> bool {
        let reduced = self.reduce(base, equality);
        reduced.is_some_and(|(form, range)| form.size() == 0 && range == Interval::ZERO)
    }

    /// Puts a solved row in place, or the constant that it has become.
    fn put(&mut self, base: &mut Base, key: u64, row: Option<Relation>) -> Feasible {
        let row = row.filter(|row| row.1.as_point().is_some()).map(|row| base.admit(row));
        let (row, outcome) = match row.transpose() {
            Ok(row) => (row.flatten(), Ok(())),
            Err(Infeasible) => (None, Err(Infeasible)),
        };
        self.rows.replace(base, key, row);
        outcome
    }

    /// Removes a dimension from all rows, by an equality that has it. Even if that shows a
    /// contradiction, no row is left with it.
    fn eliminate(&mut self, base: &mut Base, dimension: Dimension, by: &Relation) -> Feasible {
        let mut outcome = Ok(());
        for key in self.rows.column(dimension).to_vec() {
            base.charge(10 + by.0.size());
            let row = self.rows.row(key).and_then(|row| cancel(dimension, row, by));
            outcome = outcome.and(self.put(base, key, row.map(|row| row.0)));
        }
        outcome
    }

    /// Does nothing if the relation is no equality.
    pub(super) fn add(&mut self, base: &mut Base, equality: &Relation) -> Feasible {
        let reduced = self.reduce(base, equality).filter(|row| row.1.as_point().is_some());
        let Some(row) = reduced else { return Ok(()) };
        let row = normalize(row).ok_or(Infeasible)?;
        let fill = |it: &&(Dimension, i64)| (self.rows.degree(it.0), it.1.abs());
        match row.0.summands().iter().rev().min_by_key(fill) {
            Some(&(basic, _)) => {
                self.eliminate(base, basic, &row)?;
                self.put(base, basic.0, Some(row))
            }
            None => base.admit(row).map(drop),
        }
    }

    /// Forgets a dimension, and returns an equality that it was in.
    pub(super) fn project(&mut self, base: &mut Base, dimension: Dimension) -> Option<Relation> {
        let range = base.range(dimension);
        if range.as_point().is_some() {
            self.settle(base, &[dimension]).ok();
            return Some((Linear::of(dimension), range));
        }
        // The row's basic dimension takes over the column. Dimensions tend to die in order, and
        // one from the middle is not the next.
        let column = self.rows.column(dimension);
        base.charge(4 + 4 * column.len());
        let cost = |&index: &usize| {
            (self.rows.row(column[index]).map(|row| row.0.size()), index.abs_diff(column.len() / 2))
        };
        let key = column[(0..column.len()).min_by_key(cost)?];
        let pivot = self.rows.replace(base, key, None)?;
        self.eliminate(base, dimension, &pivot).ok();
        Some(pivot)
    }

    /// Takes the dimensions that have become constants out of the rows.
    pub(super) fn settle(&mut self, base: &mut Base, dimensions: &[Dimension]) -> Feasible {
        for &dimension in dimensions {
            base.charge(4);
            let range = base.range(dimension);
            if range.as_point().is_some() && self.rows.degree(dimension) > 0 {
                match self.rows.replace(base, dimension.0, None) {
                    Some(row) => self.add(base, &row)?,
                    None => self.eliminate(base, dimension, &(Linear::of(dimension), range))?,
                }
            }
        }
        Ok(())
    }

    /// The assignment, if it is exact and mentions its target, which is no constant. It loses
    /// nothing, as the old value can be told from the new one. Returns whether it was such a one.
    pub(super) fn substitute(
        &mut self,
        base: &mut Base,
        target: Dimension,
        value: &Fraction,
        range: Interval,
    ) -> bool {
        let is_invertible = value.rest.as_point().is_some() && value.form.mentions(target);
        if !is_invertible || base.range(target).as_point().is_some() {
            return false;
        }
        base.ranges.set(target, range);
        if value.form.size() == 1 {
            for key in self.rows.column(target).to_vec() {
                base.charge(20);
                let row = self.rows.row(key).and_then(|row| value.substitute(target, row));
                self.put(base, key, row).ok();
            }
        } else {
            for row in self.rows.take(base, target) {
                value.substitute(target, &row).map(|row| self.add(base, &row));
            }
        }
        self.settle(base, &[target]).ok();
        true
    }

    /// The affine hull, and the rows of `self` that it has lost.
    ///
    /// A sum of our rows holds in `other` if what is left of them there adds up to nothing. So
    /// Gaussian elimination runs on those residues, and does to the rows what it does to them.
    pub(super) fn join(&self, other: &Self, merging: &Merging, base: &Base) -> (Self, Vec<Linear>) {
        let [ours, theirs] = merging.bases;
        let (mut joined, mut scratch, mut lost) = (self.clone(), base.clone(), Vec::new());
        let constants = merging.moved.iter().filter(|&&each| base.range(each).as_point().is_none());
        let mut rows: Vec<Relation> =
            constants.map(|&it| (Linear::of(it), ours.range(it))).collect();
        rows.retain(|row| row.1.as_point().is_some());
        for (key, row) in self.rows.apart_from(base, &other.rows) {
            if !other.entails(theirs, &row) {
                joined.rows.replace(base, key, None);
                lost.push(row.0.clone());
                rows.push(row);
            }
        }
        let (mut pivots, mut places) = (Vec::<Residue>::new(), Map::<u64>::default());
        let mut constant_place = None;
        'rows: for row in rows {
            let Some(mut residue) = Residue::of(row, other, theirs) else { continue };
            while !residue.is_nothing() {
                let lead = residue.left.0.dimensions().last();
                let place = lead.map_or(constant_place, |lead| places.get(lead.0).copied());
                let Some(place) = place else {
                    match lead {
                        Some(lead) => places.insert(lead.0, pivots.len() as u64),
                        None => constant_place = Some(pivots.len() as u64),
                    }
                    pivots.push(residue);
                    continue 'rows;
                };
                base.charge(30 + 2 * (residue.row.0.size() + residue.left.0.size()));
                let Some(next) = residue.cancel(lead, &pivots[place as usize]) else {
                    continue 'rows;
                };
                residue = next;
            }
            // The merged ranges must stay as they are, or a widening might not end.
            joined.add(&mut scratch, &residue.row).ok();
        }
        (joined, lost)
    }
}

/// An equality of one operand of a join, and what it comes to in the other.
struct Residue {
    row: Relation,
    /// There, `form - constant` is the same for this as for the row.
    left: Relation,
}

impl Residue {
    fn of(row: Relation, other: &Equalities, base: &Base) -> Option<Self> {
        let Rewriting { relation: (form, rest), factor } = other.rewrite(base, &row.0);
        let row = (row.0.combine(factor, &Linear::default(), 0)?, scale(row.1, factor));
        let left = (form, row.1 + rest);
        left.1.as_point().map(|_| Self { row, left })
    }

    fn is_nothing(&self) -> bool {
        self.left.0.size() == 0 && self.left.1 == Interval::ZERO
    }

    /// The combination in which a dimension of the residues cancels, or else their constant.
    fn cancel(&self, lead: Option<Dimension>, pivot: &Self) -> Option<Self> {
        let weight = |each: &Self| match lead {
            Some(lead) => Some(each.left.0.coefficient(lead).into()),
            None => each.left.1.as_point(),
        };
        let (a, b): (i128, i128) = (weight(self)?, weight(pivot)?);
        let common = gcd(a.unsigned_abs(), b.unsigned_abs()) as i128;
        let (ours, theirs) = (i64::try_from(b / common).ok()?, i64::try_from(-a / common).ok()?);
        let sum = |a: &Relation, b: &Relation| {
            let range = scale(a.1, ours) + scale(b.1, theirs);
            range.as_point().and(Some((a.0.combine(ours, &b.0, theirs)?, range)))
        };
        Some(Self { row: sum(&self.row, &pivot.row)?, left: sum(&self.left, &pivot.left)? })
    }
}

/// The equality or the bounds that hold after an assignment, if the old value of its target plays
/// no part or is a constant.
pub(super) fn definition(base: &Base, target: Dimension, value: &Fraction) -> Option<Relation> {
    let (old, factor) = (base.range(target), value.form.coefficient(target));
    if factor == 0 {
        return value.held_by(target);
    }
    let rest = value.rest + scale(old, factor);
    Fraction { form: value.form.without(target), rest, ..*value }.held_by(target)
}

impl Factor for Equalities {
    fn bound(&self, base: &Base, form: &Linear) -> Interval {
        let rewriting = self.rewrite(base, form);
        let found = rewriting.conclude(base.evaluate(rewriting.form())).unwrap_or(Interval::ALL);
        if found.as_point().is_some() {
            return found;
        }
        let mut near: Vec<Relation> = Vec::new();
        for dimension in form.dimensions().chain(rewriting.form().dimensions()).take(MOST_ROWS) {
            for row in self.rows.mentioning(dimension).take(MOST_ROWS) {
                base.charge(6);
                if !near.contains(row) {
                    near.push(row.clone());
                }
            }
        }
        search(base, &near, form).clamp(found)
    }

    fn assign(&mut self, base: &mut Base, target: Dimension, value: &Fraction, range: Interval) {
        if !self.substitute(base, target, value, range) {
            let definition = definition(base, target, value);
            self.project(base, target);
            base.ranges.set(target, range);
            definition.map(|definition| self.add(base, &definition));
        }
    }

    fn forget(&mut self, base: &mut Base, dimension: Dimension) {
        self.project(base, dimension);
    }

    fn restrict(&mut self, base: &mut Base, relation: Relation) -> Feasible {
        if relation.1.as_point().is_some() {
            return self.add(base, &relation);
        }
        // In the solved form a bound may be one on a single dimension, or decided.
        let Some(reduced) = self.reduce(base, &relation) else { return Ok(()) };
        let touched: Vec<Dimension> = reduced.0.dimensions().collect();
        if base.admit(reduced)?.is_none() { self.absorb(base, &touched) } else { Ok(()) }
    }

    fn absorb(&mut self, base: &mut Base, touched: &[Dimension]) -> Feasible {
        let changed = propagate(base, &[&self.rows], touched)?;
        self.settle(base, &changed)
    }

    fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation> {
        self.rows.relations(mentioning)
    }

    fn dimensions(&self, among: RangeInclusive<u64>, found: &mut Vec<Dimension>) {
        found.extend(self.rows.dimensions(among));
    }

    fn is_within(&self, base: &Base, other: &dyn Factor) -> bool {
        let theirs = peer::<Self>(other).rows.apart_from(base, &self.rows);
        theirs.iter().all(|(_, row)| self.entails(base, row))
    }

    fn merge(&self, other: &dyn Factor, merging: &Merging, base: &mut Base) -> Rc<dyn Factor> {
        Rc::new(self.join(peer(other), merging, base).0)
    }
}
