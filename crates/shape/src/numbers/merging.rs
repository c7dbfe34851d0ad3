//! The join and widening of the numbers of two graphs that have the same skeleton.
//!
//! The numbers come in pairs, one from each graph. A pair that is an affine combination of earlier
//! pairs becomes that combination, which is Karr's join, and any other gets a new symbol. So
//! symbols are numbered by first use, and equal results are equal as data.

use invar_lattices::{INFINITY, Interval, Merge};

use super::{Facts, Number, Range};

/// Among so many symbols, each difference is bounded too.
const MOST_COMPARED: usize = 8;
/// Among so many, affine relations are looked for.
const MOST_RELATED: usize = 24;

/// A form in the result, and what it is on each side.
#[derive(Clone)]
struct Row {
    sides: [Number; 2],
    merged: Number,
}

impl Row {
    fn plus(&self, times: i128, other: &Self) -> Option<Self> {
        let side = |index: usize| self.sides[index].plus(times, &other.sides[index]);
        Some(Self { sides: [side(0)?, side(1)?], merged: self.merged.plus(times, &other.merged)? })
    }

    /// How many times `other` to take away, so that its first part is gone from this.
    fn quotient(&self, other: &Self) -> i128 {
        let gap = |row: &Self| row.sides[0].constant - row.sides[1].constant;
        let first = |index: usize| {
            let &(symbol, factor) = other.sides[index].terms().first()?;
            Some((self.sides[index].factor(symbol), factor))
        };
        let (own, unit) = first(0).or_else(|| first(1)).unwrap_or((gap(self), gap(other)));
        if own.checked_rem(unit) == Some(0) { own / unit } else { 0 }
    }
}

pub struct Merger<'a> {
    sides: [&'a Facts; 2],
    how: Merge<'a>,
    /// Without it, the only relation that is kept is equality.
    relates: bool,
    /// Each new symbol.
    basis: Vec<Row>,
    /// The same in echelon form.
    reduced: Vec<Row>,
    /// The combinations of several symbols.
    combined: Vec<Row>,
    facts: Facts,
}

impl<'a> Merger<'a> {
    /// In a widening, the first side is the earlier one.
    pub fn new(sides: [&'a Facts; 2], how: Merge<'a>, relates: bool) -> Self {
        let (basis, reduced, combined, facts) = Default::default();
        Self { sides, how, relates, basis, reduced, combined, facts }
    }

    pub fn merge(&mut self, first: &Number, second: &Number) -> Number {
        if first.terms.is_none() && first == second {
            return first.clone();
        }
        let sides = [self.sides[0].resolve(first), self.sides[1].resolve(second)];
        if let Some(row) = self.basis.iter().take(4 * MOST_RELATED).find(|row| row.sides == sides) {
            return row.merged.clone();
        }
        let mut rest = Row { sides: sides.clone(), merged: Number::ZERO };
        for row in &self.reduced {
            rest = rest.plus(-rest.quotient(row), row).unwrap_or(rest);
        }
        if rest.sides[0].terms.is_none()
            && rest.sides[0] == rest.sides[1]
            && let Some(merged) = rest.sides[0].plus(-1, &rest.merged)
        {
            if merged.terms().len() > 1 {
                self.combined.push(Row { sides, merged: merged.clone() });
            }
            return merged;
        }
        let merged = self.facts.fresh(self.range(&sides, self.how));
        if self.relates && self.reduced.len() < MOST_RELATED {
            let own = rest.merged.plus(1, &merged);
            self.reduced.extend(own.map(|merged| Row { merged, ..rest }));
        }
        if merged.terms.is_some() {
            self.basis.push(Row { sides, merged: merged.clone() });
        }
        merged
    }

    fn range(&self, sides: &[Number; 2], how: Merge) -> Range {
        self.sides[0].range(&sides[0]).merge(self.sides[1].range(&sides[1]), how)
    }

    /// Keeps those bounds of a form that its symbols do not imply.
    fn bound(&mut self, row: &Row, how: Merge) {
        let (range, implied) = (self.range(&row.sides, how), self.facts.plain(&row.merged).hull());
        let (low, high) = (range.hull().low(), range.hull().high());
        let needed = Interval::new(
            if low > implied.low() { low } else { -INFINITY },
            if high < implied.high() { high } else { INFINITY },
        );
        // That two numbers differ is worth keeping, and other holes come by chance.
        let differs = !range.contains(0) && needed.contains(0) && implied.contains(0);
        let needed = Range::from(needed);
        let needed = needed.without(0).filter(|_| differs).unwrap_or(needed);
        let bound = (row.merged.clone(), needed);
        if needed != Interval::ALL.into() && !self.facts.bounds.contains(&bound) {
            self.facts.bounds.push(bound);
        }
    }

    /// The fuel that merging has cost, and that finishing will.
    pub fn work(&self) -> u64 {
        let (symbols, related) = (self.basis.len() as u64, self.reduced.len() as u64);
        10 + 30 * symbols + 30 * related * related + 60 * self.combined.len() as u64
    }

    /// What is known of the numbers that [`Merger::merge`] has given.
    pub fn finish(mut self) -> Facts {
        for row in std::mem::take(&mut self.combined) {
            self.bound(&row, self.how);
        }
        let mut basis = std::mem::take(&mut self.basis);
        basis.truncate(if self.relates { MOST_COMPARED } else { 0 });
        let how = if matches!(self.how, Merge::Join) { Merge::Join } else { Merge::Widen(&[0]) };
        for (index, first) in basis.iter().enumerate() {
            for difference in basis[..index].iter().filter_map(|second| first.plus(-1, second)) {
                self.bound(&difference, how);
            }
        }
        self.facts
    }
}
