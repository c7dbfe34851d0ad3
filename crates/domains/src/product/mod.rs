//! The reduced product of any domains (Cousot and Cousot, 1979), as the one type that analyses
//! are compiled for.
//!
//! Each operation goes to every part, and then the parts tell each other what changed. The ranges
//! are always there, as the place where they meet. Where no selected domain has intervals, the
//! ranges are rounded to what the scalar domains can say.

mod formulas;
mod merging;
mod reduction;
mod selection;
mod shadow;

use std::fmt;
use std::ops::RangeInclusive;
use std::rc::Rc;

use invar_ir::Comparison;
use smallvec::SmallVec;

pub use self::selection::Selection;
use crate::environment::{Environment, Values};
use crate::linearisation::Fraction;
use crate::relational::{Base, Factor};
use crate::term::distinct;
use crate::values::Kinds;
use crate::*;

/// What all values of one selection share.
struct Plan {
    kinds: Kinds,
    /// The relational domains, knowing nothing.
    blanks: Vec<Rc<dyn Factor>>,
    /// Whether one of them has a closure.
    is_lazy: bool,
    /// Present if the last factor only serves questions about these dimensions.
    is_extent: Option<fn(Dimension) -> bool>,
}

#[derive(Clone)]
pub struct Product {
    base: Base,
    /// The scalar domains. It is empty if those are just intervals.
    numbers: Environment<Number>,
    factors: SmallVec<[Rc<dyn Factor>; 1]>,
    /// The same set as a widening left it, until it changes. The next widening starts from there,
    /// as a reduction between two of them could undo the first for ever.
    unreduced: Option<Rc<Product>>,
    plan: Rc<Plan>,
}

/// A factor that no other value shares.
fn own(factor: &mut Rc<dyn Factor>) -> &mut dyn Factor {
    if Rc::get_mut(factor).is_none() {
        *factor = factor.duplicate();
    }
    Rc::get_mut(factor).expect("a copy is not shared")
}

impl Product {
    fn of_plan(plan: Plan) -> Self {
        Self::blank(Rc::new(plan), Base::default())
    }

    fn blank(plan: Rc<Plan>, base: Base) -> Self {
        let factors = plan.blanks.iter().cloned().collect();
        Self { base, numbers: Environment::default(), factors, unreduced: None, plan }
    }

    /// A relative that knows nothing.
    pub fn top(&self) -> Self {
        Self::blank(self.plan.clone(), Base { work: self.base.work.clone(), ..Base::default() })
    }

    fn has_numbers(&self) -> bool {
        self.plan.kinds != Kinds::INTERVALS
    }

    fn is_intervals(&self) -> bool {
        self.factors.is_empty() && !self.has_numbers()
    }

    /// The values of a term, by the scalar domains alone.
    fn evaluate(&self, term: &Term) -> Number {
        if !self.has_numbers() {
            return term.range.into();
        }
        self.base.charge(reduction::NUMBER_COST * term.size());
        Number::evaluate(term, &self.numbers)
    }

    /// The bounds of a term that the relations give, within `known`.
    fn tighten(&self, term: &Term, known: Interval) -> Interval {
        if self.factors.is_empty() || known.as_point().is_some() {
            return known;
        }
        let (plain, compared) = Fraction::readings(term);
        [Some(plain), compared].into_iter().flatten().fold(known, |best, fraction| {
            let found = fraction.conclude(self.bound_form(&fraction.form));
            found.map_or(best, |found| found.clamp(best))
        })
    }

    /// The values of a term by all domains, before they are rounded.
    fn values(&self, term: &Term) -> Number {
        let values = self.evaluate(term);
        values.meet(&self.tighten(term, values.range()).into()).unwrap_or(values)
    }

    /// Narrows one range and draws no conclusions, which is safe between two widenings.
    fn clamp(&mut self, dimension: Dimension, range: Interval) {
        if self.plan.kinds.has(Kinds::INTERVALS) {
            self.base.ranges.narrow(dimension, &range).ok();
            if self.has_numbers() {
                let values = Number::from(range).round(self.plan.kinds);
                self.numbers.narrow(dimension, &values).ok();
            }
        }
        if let Some(unreduced) = &mut self.unreduced {
            Rc::make_mut(unreduced).clamp(dimension, range);
        }
    }

    fn assign_factors(&mut self, target: Dimension, value: &Term, known: Interval) {
        let (plain, compared) = Fraction::readings(value);
        let is_sum = plain.form.size() > 1 && known.as_point().is_none();
        let found = is_sum.then(|| plain.conclude(self.bound_form(&plain.form))).flatten();
        let range = found.map_or(known, |found| found.clamp(known));
        let old = self.range(target);
        for factor in &mut self.factors {
            self.base.ranges.set(target, old);
            own(factor).assign(&mut self.base, target, &plain, range);
        }
        self.base.ranges.set(target, range);
        let is_variable = |_: &Fraction| range.as_point().is_none();
        if let Some(relation) = compared.filter(is_variable).and_then(|it| it.held_by(target)) {
            self.relate(relation).ok();
        }
    }

    /// Gives a relation to every factor.
    fn relate(&mut self, relation: Relation) -> Feasible {
        (self.factors.iter_mut())
            .try_for_each(|factor| own(factor).restrict(&mut self.base, relation.clone()))
    }

    fn restrict_factors(&mut self, term: &Term, range: Interval) -> Feasible<Vec<Dimension>> {
        let mut touched = Vec::new();
        term.collect_dimensions(&mut touched);
        if self.factors.is_empty() || term.range.as_point().is_some() {
            return Ok(if self.has_numbers() { distinct(touched) } else { Vec::new() });
        }
        let (plain, compared) = Fraction::readings(term);
        for fraction in [Some(plain), compared].into_iter().flatten() {
            let (form, range) = fraction.within(range);
            let range = self.sharpen(&form, range)?;
            self.relate((form, range))?;
        }
        Ok(distinct(touched))
    }

    fn constrain_term(
        &mut self,
        term: &Term,
        range: Interval,
        values: Option<&Number>,
    ) -> Feasible {
        if self.is_intervals() {
            return self.base.ranges.restrict(term, &range);
        }
        let before = self.begin_change();
        self.base.ranges.restrict(term, &range)?;
        if self.has_numbers() {
            self.base.charge(3 * reduction::NUMBER_COST * term.size());
            self.numbers.restrict(term, values.unwrap_or(&range.into()))?;
        }
        let touched = self.restrict_factors(term, range)?;
        self.absorb(&touched)?;
        self.reduce(before, touched)
    }
}

impl Numeric for Product {
    fn range(&self, dimension: Dimension) -> Interval {
        self.base.range(dimension)
    }

    fn bound(&self, term: &Term) -> Interval {
        if self.has_numbers() { self.values(term).range() } else { self.tighten(term, term.range) }
    }

    fn decide(&self, difference: &Term, comparison: Comparison) -> Truth {
        if !self.has_numbers() {
            return self.bound(difference).compare_with_zero(comparison);
        }
        let values = self.values(difference);
        match comparison {
            Comparison::Equal if !values.contains(0) => Truth::False,
            Comparison::NotEqual if !values.contains(0) => Truth::True,
            _ => values.range().compare_with_zero(comparison),
        }
    }

    fn scalar(&self, term: &Term) -> Number {
        self.values(term).round(self.plan.kinds)
    }

    fn assign(&mut self, dimension: Dimension, value: &Term) {
        if self.is_intervals() {
            return self.base.ranges.set(dimension, value.range);
        }
        if matches!(value.form, Form::Dimension(source) if source == dimension) {
            return self.clamp(dimension, value.range);
        }
        let before = self.begin_change();
        let values = self.evaluate(value);
        self.assign_factors(dimension, value, values.range());
        if self.has_numbers() {
            self.numbers.set(dimension, values);
        }
        if before.is_some() {
            self.reduce(before, vec![dimension]).ok();
        }
    }

    fn forget(&mut self, dimension: Dimension) {
        let before = self.begin_change();
        for factor in &mut self.factors {
            own(factor).forget(&mut self.base, dimension);
        }
        self.base.ranges.forget(dimension);
        self.numbers.forget(dimension);
        self.reduce(before, Vec::new()).ok();
    }

    fn restrict(&mut self, term: &Term, range: Interval) -> Feasible {
        self.constrain_term(term, range, None)
    }

    fn confine(&mut self, term: &Term, values: &Number) -> Feasible {
        let possible = values.meet(&term.range.into()).ok_or(Infeasible)?;
        let is_tighter = possible.range() != values.range().clamp(term.range);
        let range = if is_tighter { possible.range() } else { values.range() };
        self.constrain_term(term, range, Some(values))
    }

    fn assume(&mut self, difference: &Term, comparison: Comparison) -> Feasible {
        let left = self.bound(difference).satisfying(comparison).ok_or(Infeasible)?;
        // Only what the comparison says is news. The other bound follows from what is known.
        let news = match comparison {
            Comparison::NotEqual if left.low() > 0 => Some(Interval::at_least(1)),
            Comparison::NotEqual if left.high() < 0 => Some(Interval::at_most(-1)),
            _ => Interval::ALL.satisfying(comparison),
        };
        let has_gap = comparison == Comparison::NotEqual && left.contains(0) && self.has_numbers();
        let values =
            has_gap.then(|| Number::among(&[Interval::at_most(-1), Interval::at_least(1)]));
        self.constrain_term(difference, news.unwrap_or(left), values.as_ref())
    }

    fn meet(&mut self, other: &Self) -> Feasible {
        let before = self.begin_change();
        let old = self.plan.is_lazy.then(|| self.base.ranges.clone());
        let mut touched = self.numbers.differences(&other.numbers);
        self.base.ranges.meet(&other.base.ranges)?;
        self.numbers.meet(&other.numbers)?;
        for (ours, theirs) in self.factors.iter_mut().zip(&other.factors) {
            if !Rc::ptr_eq(ours, theirs) {
                for relation in theirs.relations(None) {
                    own(ours).restrict(&mut self.base, relation)?;
                }
            }
        }
        if let Some(old) = old {
            touched.extend(old.differences(&self.base.ranges));
            self.absorb(&touched)?;
        }
        self.reduce(before, touched)
    }

    fn dimensions(&self, among: RangeInclusive<u64>) -> Vec<Dimension> {
        let mut found: Vec<_> = self.base.ranges.entries(among.clone()).map(|it| it.0).collect();
        if self.is_intervals() {
            return found;
        }
        found.extend(self.numbers.entries(among.clone()).map(|entry| entry.0));
        self.factors.iter().for_each(|factor| factor.dimensions(among.clone(), &mut found));
        distinct(found)
    }

    fn relations(&self) -> Vec<Relation> {
        self.linear_constraints(None, true)
    }

    fn constraints(&self) -> Vec<Constraint> {
        let linear = self.linear_constraints(None, false).into_iter();
        let linear = linear.map(|(form, range)| Constraint::Linear(form, range));
        linear.chain(self.scalar_constraints(0..=u64::MAX)).collect()
    }

    fn take_work(&self) -> u64 {
        self.base.work.take()
    }
}

impl fmt::Debug for Product {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.formula().fmt(out)
    }
}
