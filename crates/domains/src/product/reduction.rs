//! How the parts of a product tell each other what they know.
//!
//! After a change they exchange ranges, for two rounds (Granger, "Improving the results of static
//! analyses of programs by local decreasing iterations", 1992). Relations stay where they are, and
//! are pooled when a question is asked.

use super::{Product, own};
use crate::environment::Environment;
use crate::relational::{Factor, search};
use crate::term::distinct;
use crate::*;

/// The fuel of one operation on a [`Number`].
pub(super) const NUMBER_COST: usize = 12;
/// How many relations are pooled for one question.
const MOST_POOLED: usize = 32;

impl Product {
    /// The ranges as they are, if there are parts that must hear what becomes of them.
    pub(super) fn begin_change(&mut self) -> Option<Environment<Interval>> {
        self.unreduced = None;
        (self.has_numbers() || self.selected().len() > 1).then(|| self.base.ranges.clone())
    }

    /// The factors of the domains that were asked for.
    pub(super) fn selected(&self) -> &[std::rc::Rc<dyn Factor>] {
        &self.factors[..self.factors.len() - usize::from(self.plan.is_extent.is_some())]
    }

    pub(super) fn absorb(&mut self, touched: &[Dimension]) -> Feasible {
        let mut factors = self.factors.iter_mut().filter(|_| !touched.is_empty());
        factors.try_for_each(|factor| own(factor).absorb(&mut self.base, touched))
    }

    /// Ends a change, which has touched the scalar values of some dimensions.
    pub(super) fn reduce(
        &mut self,
        before: Option<Environment<Interval>>,
        mut touched: Vec<Dimension>,
    ) -> Feasible {
        let Some(before) = before else { return Ok(()) };
        touched.extend(before.differences(&self.base.ranges));
        let touched = distinct(touched);
        self.base.charge(10 + 10 * touched.len());
        let told = self.base.ranges.clone();
        self.exchange(&touched)?;
        let is_alone = self.selected().len() == 1;
        let news = if is_alone { told.differences(&self.base.ranges) } else { touched };
        let told = self.base.ranges.clone();
        self.absorb(&news)?;
        self.exchange(&told.differences(&self.base.ranges))
    }

    /// Makes the ranges and the scalar values of some dimensions agree, and rounds them.
    pub(super) fn exchange(&mut self, dimensions: &[Dimension]) -> Feasible {
        let mut outcome = Ok(());
        for &dimension in if self.has_numbers() { dimensions } else { &[] } {
            self.base.charge(3 * NUMBER_COST);
            let range = Number::from(self.range(dimension));
            let values = self.numbers.get(dimension).meet(&range).unwrap_or_else(|| {
                outcome = Err(Infeasible);
                range
            });
            let values = values.round(self.plan.kinds);
            self.base.ranges.set(dimension, values.range());
            self.numbers.set(dimension, values);
        }
        outcome
    }

    /// The bounds that the relational domains find together.
    pub(super) fn bound_form(&self, form: &Linear) -> Interval {
        let each = self.factors.iter().map(|factor| factor.bound(&self.base, form));
        let Some(best) = each.reduce(Interval::clamp) else { return self.base.evaluate(form) };
        let is_extent = self.plan.is_extent.is_some_and(|test| form.dimensions().any(test));
        let pooled = if is_extent { &self.factors[..] } else { self.selected() };
        if pooled.len() < 2 || best.as_point().is_some() {
            return best;
        }
        let (mut known, mut reached) = (Vec::new(), Vec::from_iter(form.dimensions()));
        let (mut next, mut sources) = (0, 0u32);
        while let Some(&dimension) = reached.get(next).filter(|_| known.len() < MOST_POOLED) {
            next += 1;
            for (index, factor) in pooled.iter().enumerate() {
                let relations = factor.relations(Some(dimension));
                self.base.charge(10 + 4 * relations.len());
                for relation in relations.into_iter().take(MOST_POOLED / 2) {
                    if !known.contains(&relation) {
                        let new = relation.0.only(|each| !reached.contains(&each));
                        reached.extend(new.dimensions());
                        known.push(relation);
                        sources |= 1 << index;
                    }
                }
            }
        }
        if sources.count_ones() < 2 { best } else { search(&self.base, &known, form).clamp(best) }
    }

    /// What a guard says, as an equality if the domains together show that it is one.
    pub(super) fn sharpen(&self, form: &Linear, range: Interval) -> Feasible<Interval> {
        if self.selected().len() < 2 || form.size() < 2 || range.as_point().is_some() {
            return Ok(range);
        }
        let both = self.bound_form(form).meet(range).ok_or(Infeasible)?;
        Ok(if both.as_point().is_some() { both } else { range })
    }

    /// Lets each factor make explicit what it implies about some dimensions.
    pub(super) fn close(&mut self, dimensions: &[Dimension]) {
        for factor in &mut self.factors {
            if let Some(closed) = factor.close(&mut self.base, dimensions) {
                *factor = closed;
            }
        }
    }
}
