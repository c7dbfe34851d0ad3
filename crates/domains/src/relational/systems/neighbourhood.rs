//! The constraints that a question depends on.
//!
//! Those are the ones that are connected to its dimensions, which is how a system is decomposed.
//! Of a large component only the nearest are taken, and the sum of a path that joins the question's
//! dimensions. So a question costs little however many dimensions are related.

use super::System;
use crate::linear::cancel;
use crate::relational::Base;
use crate::relational::table::Table;
use crate::*;

/// A dimension in more equalities or inequalities than this brings in only a sample of them.
const HUB: usize = 40;
const SAMPLE: usize = 2;
/// How long the sum of a path may get.
const LONGEST_SUM: usize = 16;

pub(super) struct Neighbourhood<'a> {
    /// The nearest first.
    pub constraints: Vec<&'a Relation>,
    /// Whether they are all that are connected to the seeds.
    pub is_complete: bool,
    /// Whether they connect two of the seeds.
    pub is_connected: bool,
}

impl System {
    fn constraints_on(&self, dimension: Dimension) -> impl Iterator<Item = &Relation> {
        self.equalities.rows.mentioning(dimension).chain(self.slacks.mentioning(dimension))
    }

    /// At most `most` constraints, breadth first.
    pub(super) fn neighbourhood(
        &self,
        base: &Base,
        seeds: &[Dimension],
        most: usize,
    ) -> Neighbourhood<'_> {
        let mut found =
            Neighbourhood { constraints: Vec::new(), is_complete: true, is_connected: false };
        let mut reached: Vec<(Dimension, Dimension)> = seeds.iter().map(|&it| (it, it)).collect();
        let (rows, slacks, mut next) = (&self.equalities.rows, &self.slacks, 0);
        while let Some(&(dimension, seed)) = reached.get(next) {
            next += 1;
            base.charge(10);
            let share = |table: &Table| if table.degree(dimension) > HUB { SAMPLE } else { HUB };
            found.is_complete &= rows.degree(dimension).max(slacks.degree(dimension)) <= HUB;
            // Of its many equalities, those matter most that lead to an inequality.
            let scanned = if rows.degree(dimension) > HUB { 2 * HUB } else { 0 };
            let bounded = slacks.dimensions(0..=u64::MAX).take(scanned).inspect(|_| base.charge(4));
            let leading = bounded.filter_map(|basic| rows.row(basic.0));
            let near = (rows.mentioning(dimension).take(share(rows)))
                .chain(slacks.mentioning(dimension).take(share(slacks)))
                .chain(leading.filter(|row| row.0.mentions(dimension)));
            for constraint in near {
                base.charge(6 + found.constraints.len() / 8);
                if found.constraints.iter().any(|&known| std::ptr::eq(known, constraint)) {
                    continue;
                }
                if found.constraints.len() == most {
                    return Neighbourhood { is_complete: false, ..found };
                }
                found.constraints.push(constraint);
                for other in constraint.0.dimensions() {
                    base.charge(1 + reached.len() / 16);
                    match reached.iter().find(|known| known.0 == other) {
                        Some(known) => found.is_connected |= known.1 != seed,
                        None => reached.push((other, seed)),
                    }
                }
            }
        }
        found
    }

    /// The sums of the shortest paths from the first seed to the others.
    pub(super) fn shortcuts(&self, base: &Base, seeds: &[Dimension]) -> Vec<Relation> {
        let mut reached: Vec<(Dimension, Option<Relation>)> = vec![(seeds[0], None)];
        let (mut seen, mut found, mut next) = (Map::<u8>::default(), Vec::new(), 0);
        seen.insert(seeds[0].0, 0);
        while next < reached.len() && found.len() + 1 < seeds.len() {
            let (dimension, path) = (reached[next].0, reached[next].1.take());
            next += 1;
            for constraint in self.constraints_on(dimension) {
                base.charge(12);
                let new = constraint.0.only(|each| seen.get(each.0).is_none());
                let longer = match &path {
                    _ if new.size() == 0 => None,
                    Some(path) => cancel(dimension, path, constraint).map(|sum| sum.0),
                    None => Some(constraint.clone()),
                };
                let is_useful =
                    |sum: &Relation| sum.1 != Interval::ALL && sum.0.size() <= LONGEST_SUM;
                let Some(longer) = longer.filter(is_useful) else { continue };
                for other in new.dimensions() {
                    base.charge(35);
                    seen.insert(other.0, 0);
                    found.extend(seeds.contains(&other).then(|| longer.clone()));
                    reached.push((other, Some(longer.clone())));
                }
            }
        }
        found
    }
}
