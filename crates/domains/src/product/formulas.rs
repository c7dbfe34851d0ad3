//! A product as a formula and back: what evidence needs, and what the best transformers do (Reps,
//! Sagiv and Yorsh, 2004; Thakur, Elder and Reps, "Bilateral algorithms for symbolic abstraction",
//! 2012).

use super::Product;
use crate::*;

impl Product {
    pub(super) fn linear_constraints(&self, is_for_show: bool) -> Vec<Relation> {
        let mut all: Vec<Relation> = Vec::new();
        for (index, factor) in self.factors.iter().enumerate() {
            let mut relations = factor.relations(None);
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

    /// All that it knows, ranges first.
    pub fn formula(&self) -> Vec<Constraint> {
        let ranges = self.base.ranges.entries(0..=u64::MAX);
        let ranges = ranges.map(|(each, range)| Constraint::Linear(Linear::of(each), *range));
        ranges.chain(self.constraints()).collect()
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

    /// The abstract consequences of this value that `upper` lacks and can express. Where both have
    /// a bound, the consequence lies halfway, so that either answer of a solver halves the gap.
    pub fn consequences(&self, upper: &Self) -> Vec<Constraint> {
        let is_news = |constraint: &Constraint| {
            let mut refined = upper.clone();
            !upper.entails(constraint)
                && refined.constrain(constraint).is_ok()
                && refined.entails(constraint)
        };
        let mut found = Vec::new();
        for constraint in self.formula().into_iter().filter(|it| !upper.entails(it)) {
            let before = found.len();
            if let Constraint::Linear(form, range) = &constraint {
                let known = upper.bound(&upper.spell(&constraint).0);
                let halfway = |near: i128, far: i128| {
                    if far == INFINITY || far <= near {
                        near
                    } else {
                        near.midpoint(far - 1).max(near)
                    }
                };
                let [lows, highs] = [(-range.low(), -known.low()), (range.high(), known.high())]
                    .map(|(near, far)| [halfway(near, far), near].map(Interval::at_most));
                for side in [lows.map(|bound| -bound), highs] {
                    let candidates = side.map(|range| Constraint::Linear(form.clone(), range));
                    found.extend(candidates.into_iter().find(is_news));
                }
            }
            if found.len() == before && is_news(&constraint) {
                found.push(constraint);
            }
        }
        found
    }
}
