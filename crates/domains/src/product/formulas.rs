//! A product as a formula and back, which is what evidence and the best transformers need.

use std::ops::RangeInclusive;

use super::Product;
use crate::relational::{Base, beyond, search};
use crate::term::distinct;
use crate::*;

/// More relations than this are shown as they are.
const MOST_COMPARED: usize = 48;

impl Product {
    /// The relations that mention a dimension, or all. Two on one form are given as one.
    pub(super) fn linear_constraints(
        &self,
        mentioning: Option<Dimension>,
        is_for_show: bool,
    ) -> Vec<Relation> {
        let mut all: Vec<Relation> = Vec::new();
        for (index, factor) in self.factors.iter().enumerate() {
            let mut relations = factor.relations(mentioning);
            if let Some(is_extent) = self.plan.is_extent
                && is_for_show
                && index == self.selected().len()
            {
                relations.retain(|relation| relation.0.dimensions().any(is_extent));
            }
            let earlier = all.len();
            for (form, range) in relations {
                match all[..earlier].iter_mut().find(|known| known.0 == form) {
                    Some(known) => known.1 = known.1.clamp(range),
                    None => all.push((form, range)),
                }
            }
        }
        all
    }

    /// The gaps and congruences of some dimensions.
    pub(super) fn scalar_constraints(&self, among: RangeInclusive<u64>) -> Vec<Constraint> {
        let mut all = Vec::new();
        for (dimension, values) in self.numbers.entries(among) {
            let Some(values) = values.meet(&self.range(dimension).into()) else { continue };
            if values.pieces().len() > 1 {
                all.push(Constraint::Among(dimension, values.pieces().to_vec()));
            }
            let congruence = values.congruence();
            all.extend(congruence.map(|it| Constraint::Congruent(dimension, it.0, it.1)));
        }
        all
    }

    /// What is worth showing of some dimensions and no others: their gaps and congruences, and
    /// their relations. It costs nothing for the rest of a large state.
    pub fn about(&self, dimensions: &[Dimension]) -> (Vec<Constraint>, Vec<Relation>) {
        let dimensions = distinct(dimensions.to_vec());
        let (mut scalar, mut relations) = (Vec::new(), Vec::new());
        for &dimension in &dimensions {
            scalar.extend(self.scalar_constraints(dimension.0..=dimension.0));
            let is_inside = |(form, _): &Relation| {
                form.dimensions().last() == Some(dimension)
                    && form.dimensions().all(|each| dimensions.binary_search(&each).is_ok())
            };
            relations.extend(
                self.linear_constraints(Some(dimension), true).into_iter().filter(is_inside),
            );
        }
        if relations.len() > 1 {
            self.drop_implied(&mut relations);
        }
        (scalar, relations)
    }

    /// A closure or a join gives bounds that follow from others. The least plain go first.
    fn drop_implied(&self, relations: &mut Vec<Relation>) {
        let weight = |(form, range): &Relation| {
            let sizes = form.summands().iter().map(|summand| summand.1.unsigned_abs());
            (sizes.sum::<u64>(), range.low().abs().min(range.high().abs()))
        };
        let (mut open, unpaid) = (
            Vec::from_iter(0..relations.len()),
            Base { work: Default::default(), ..self.base.clone() },
        );
        open.retain(|&index| {
            relations[index].1.as_point().is_none() && relations.len() <= MOST_COMPARED
        });
        while let Some(place) = (0..open.len()).max_by_key(|&place| weight(&relations[open[place]]))
        {
            let index = open.remove(place);
            let range = std::mem::replace(&mut relations[index].1, Interval::ALL);
            relations[index].1 = beyond(search(&unpaid, relations, &relations[index].0), range);
        }
        relations.retain(|relation| relation.1 != Interval::ALL);
    }

    /// All that the selected domains know, ranges first.
    pub fn formula(&self) -> Vec<Constraint> {
        let ranges = self.base.ranges.entries(0..=u64::MAX);
        let ranges = ranges.map(|(each, range)| Constraint::Linear(Linear::of(each), *range));
        let relations = self.relations().into_iter().map(|it| Constraint::Linear(it.0, it.1));
        ranges.chain(relations).chain(self.scalar_constraints(0..=u64::MAX)).collect()
    }

    /// The least relative that contains the valuations in which some dimensions have these values.
    pub fn of_model(&self, model: &[(Dimension, i128)]) -> Self {
        let mut least = self.top();
        model.iter().for_each(|&(each, value)| least.assign(each, &Term::constant(value)));
        least
    }

    /// A term, and the values that a constraint allows it.
    fn spell(&self, constraint: &Constraint) -> (Term, Number) {
        let alone = |&dimension| Term::dimension(dimension, self.range(dimension));
        match constraint {
            Constraint::Linear(form, range) => {
                (form.to_term(&|it| self.range(it)), (*range).into())
            }
            Constraint::Congruent(dimension, modulus, remainder) => {
                (alone(dimension), Number::congruent(*modulus, *remainder))
            }
            Constraint::Among(dimension, ranges) => (alone(dimension), Number::among(ranges)),
        }
    }

    /// Keeps what it can express of a constraint.
    pub fn constrain(&mut self, constraint: &Constraint) -> Feasible {
        let (term, values) = self.spell(constraint);
        self.confine(&term, &values)
    }

    /// True only if the constraint holds.
    pub fn entails(&self, constraint: &Constraint) -> bool {
        let (term, allowed) = self.spell(constraint);
        // A set that was too intricate has been made larger.
        let is_exact = match constraint {
            Constraint::Linear(..) => true,
            Constraint::Congruent(_, modulus, _) => {
                allowed.congruence().is_some_and(|it| it.0 == *modulus)
            }
            Constraint::Among(_, ranges) => allowed.pieces() == ranges,
        };
        is_exact && self.values(&term).is_within(&allowed)
    }
}
