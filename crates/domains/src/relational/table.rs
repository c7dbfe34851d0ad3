//! A persistent set of relations, indexed by dimension. An operation costs what it touches, and
//! two relatives are compared by what differs, so the independent parts of a state never meet.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::Base;
use crate::*;

/// The fuel of changing one row.
const ROW_COST: usize = 30;
/// Longer relations pass no ranges on, which takes time quadratic in their length.
const LONGEST_PROPAGATED: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct Table {
    rows: Map<Rc<Relation>>,
    /// The keys of the rows that mention each dimension, the oldest first.
    columns: Map<Rc<[u64]>>,
}

/// The key of a normalised form, in a table that has one row for each.
fn key_of(form: &Linear) -> u64 {
    let mix =
        |hash: u64, word: u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    form.summands().iter().fold(1, |hash, it| mix(mix(hash, it.0.0), it.1 as u64))
}

impl Table {
    pub fn row(&self, key: u64) -> Option<&Relation> {
        self.rows.get(key).map(|row| &**row)
    }

    pub fn column(&self, dimension: Dimension) -> &[u64] {
        self.columns.get(dimension.0).map_or(&[], |keys| keys)
    }

    pub fn degree(&self, dimension: Dimension) -> usize {
        self.column(dimension).len()
    }

    pub fn mentioning(&self, dimension: Dimension) -> impl Iterator<Item = &Relation> {
        self.column(dimension).iter().filter_map(|&key| self.row(key))
    }

    pub fn dimensions(&self, among: RangeInclusive<u64>) -> impl Iterator<Item = Dimension> {
        self.columns.range(among).map(|(key, _)| Dimension(key))
    }

    /// Those that mention a dimension, or all in the order of their first dimensions.
    pub fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation> {
        if let Some(dimension) = mentioning {
            return self.mentioning(dimension).cloned().collect();
        }
        let starting =
            |first| self.mentioning(first).filter(move |it| it.0.summands()[0].0 == first);
        self.dimensions(0..=u64::MAX).flat_map(starting).cloned().collect()
    }

    /// Replaces or removes a row, and returns the old one.
    pub fn replace(&mut self, base: &Base, key: u64, row: Option<Relation>) -> Option<Relation> {
        let old = self.row(key).cloned();
        let nothing = Linear::default();
        let [before, after] = [&old, &row].map(|row| row.as_ref().map_or(&nothing, |row| &row.0));
        base.charge(ROW_COST + before.size() * after.size() / 4);
        for dimension in before.dimensions().filter(|&each| !after.mentions(each)) {
            let mut keys = self.column(dimension).to_vec();
            keys.retain(|&other| other != key);
            self.set_column(base, dimension, keys);
        }
        for dimension in after.dimensions().filter(|&each| !before.mentions(each)) {
            self.set_column(base, dimension, [self.column(dimension), &[key]].concat());
        }
        match row {
            Some(row) => self.rows.insert(key, Rc::new(row)),
            None => self.rows.remove(key),
        }
        old
    }

    fn set_column(&mut self, base: &Base, dimension: Dimension, keys: Vec<u64>) {
        base.charge(ROW_COST + keys.len() / 8);
        if keys.is_empty() {
            self.columns.remove(dimension.0);
        } else {
            self.columns.insert(dimension.0, keys.into());
        }
    }

    /// Removes the rows that mention a dimension, and returns them.
    pub fn take(&mut self, base: &Base, dimension: Dimension) -> Vec<Relation> {
        let keys = self.column(dimension).to_vec();
        self.columns.remove(dimension.0);
        keys.into_iter().filter_map(|key| self.replace(base, key, None)).collect()
    }

    /// Its rows that `other` does not have just so, with their keys.
    pub fn apart_from(&self, base: &Base, other: &Self) -> Vec<(u64, Relation)> {
        let keys = self.rows.differences(&other.rows);
        base.charge(4 + 12 * keys.len());
        keys.into_iter().filter_map(|key| Some((key, self.row(key)?.clone()))).collect()
    }

    /// The bounds that it has on a normalised form, if it is keyed by forms.
    pub fn bounds(&self, form: &Linear) -> Option<Interval> {
        self.row(key_of(form)).filter(|row| row.0 == *form).map(|row| row.1)
    }

    /// Sets the bounds on a normalised form. One whose key is taken by another is not kept.
    pub fn set(&mut self, base: &Base, (form, range): Relation) {
        let key = key_of(&form);
        if self.row(key).is_none_or(|row| row.0 == form) {
            self.replace(base, key, (range != Interval::ALL).then_some((form, range)));
        }
    }

    /// Narrows the bounds on a normalised form, and returns them if that was news.
    pub fn narrow(&mut self, base: &Base, (form, range): Relation) -> Feasible<Option<Relation>> {
        base.charge(6);
        let old = self.bounds(&form).unwrap_or(Interval::ALL);
        if old.is_within(&range) {
            return Ok(None);
        }
        let both = (form, old.meet(range).ok_or(Infeasible)?);
        self.set(base, both.clone());
        Ok(Some(both))
    }
}

/// Passes news of some ranges along the rows of some tables, twice at most from each dimension.
/// Returns the dimensions that there was news of.
pub(super) fn propagate(
    base: &mut Base,
    tables: &[&Table],
    touched: &[Dimension],
) -> Feasible<Vec<Dimension>> {
    let (mut changed, mut visits, mut next) = (touched.to_vec(), Map::<u8>::default(), 0);
    while let Some(&source) = changed.get(next) {
        next += 1;
        base.charge(6);
        let count = visits.get(source.0).copied().unwrap_or(0);
        if count == 2 || tables.iter().all(|table| table.degree(source) == 0) {
            continue;
        }
        visits.insert(source.0, count + 1);
        base.charge(20);
        for relation in tables.iter().flat_map(|table| table.mentioning(source)) {
            base.charge(6);
            if relation.0.size() <= LONGEST_PROPAGATED {
                base.propagate(relation, source, &mut changed)?;
            }
        }
    }
    Ok(changed)
}
