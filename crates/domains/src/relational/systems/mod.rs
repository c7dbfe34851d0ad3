//! Systems of linear equalities and inequalities: what SubPolyhedra and convex polyhedra have in
//! common, which is all but how they merge.
//!
//! A system is Karr's equalities, and an interval for each of some *slack variables*. A slack
//! variable is not a dimension here: it is known by the form that it equals, so two systems name
//! their slack variables alike. The price is that forgetting a dimension must combine the forms
//! that have it, as Fourier and Motzkin did, and stops at a limit.

mod basis;
mod chernikova;
mod hints;
mod neighbourhood;
mod polyhedra;
mod problem;
mod reduction;
mod subpolyhedra;

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use invar_report::{Hint, SubPolyhedra};

use self::reduction::Reducer;
use super::equalities::{Equalities, definition};
use super::factor::{beyond, peer, tame};
use super::table::{Table, propagate};
use super::{Base, Factor, Merging};
use crate::environment::Environment;
use crate::linear::{cancel, normalize, scale};
use crate::linearisation::Fraction;
use crate::*;

/// A form is not kept if each of its dimensions is in this many already.
const MOST_SLACKS: usize = 40;
/// How many of a dimension's inequalities are combined with all its others when it is forgotten.
const MOST_PIVOTS: usize = 12;
/// How many inequalities that may give.
const MOST_COMBINATIONS: usize = 64;

/// How the systems of one selection work.
struct Method {
    options: SubPolyhedra,
    /// The forms of the program.
    hints: Table,
    /// Whether a join is the convex hull.
    is_convex: bool,
}

impl Method {
    fn uses(&self, hint: Hint) -> bool {
        self.options.hints.contains(&hint)
    }
}

/// Bounds on a form, which hold within these ranges.
struct Answer {
    form: Linear,
    range: Interval,
    ranges: Environment<Interval>,
}

#[derive(Clone)]
pub(crate) struct System {
    equalities: Equalities,
    /// Keyed by form. The forms are as the program wrote them, and not solved.
    slacks: Table,
    /// The last one. A guard asks the same question for each of its branches.
    answer: RefCell<Option<Rc<Answer>>>,
    method: Rc<Method>,
}

impl System {
    pub fn new(options: SubPolyhedra, forms: &[Linear], is_convex: bool) -> Self {
        let (mut hints, unpaid) = (Table::default(), Base::default());
        for form in forms.iter().filter(|form| form.size() > 1) {
            hints.set(&unpaid, (form.clone().normalize().0, Interval::ZERO));
        }
        Self {
            equalities: Equalities::default(),
            slacks: Table::default(),
            answer: RefCell::default(),
            method: Rc::new(Method { options, hints, is_convex }),
        }
    }

    fn is_related(&self, dimension: Dimension) -> bool {
        self.equalities.rows.degree(dimension) > 0 || self.slacks.degree(dimension) > 0
    }

    /// Stores a relation, and draws no conclusions. What the program itself says is stored even if
    /// the ranges say it too, as it may outlast them.
    fn store(&mut self, base: &mut Base, relation: Relation, is_given: bool) -> Feasible {
        let Some((form, range)) = base.admit(relation)? else { return Ok(()) };
        if range.as_point().is_some() {
            return self.equalities.add(base, &(form, range));
        }
        let is_crowded = form.dimensions().all(|each| self.slacks.degree(each) >= MOST_SLACKS);
        if is_crowded && self.slacks.bounds(&form).is_none() {
            return Ok(());
        }
        let range = base.news(&form, range, is_given)?;
        match self.slacks.narrow(base, (form, range))? {
            Some(tight) if tight.1.as_point().is_some() => {
                self.slacks.set(base, (tight.0.clone(), Interval::ALL));
                self.equalities.add(base, &tight)
            }
            _ => Ok(()),
        }
    }

    /// Stores the sides of a relation that do not follow from the rest.
    fn store_if_news(&mut self, base: &mut Base, (form, range): Relation) {
        let may_be_news = form.size() > 1 && !base.evaluate(&form).is_within(&range);
        let known =
            if may_be_news { Reducer::new(self, base).bound(&form) } else { base.evaluate(&form) };
        let news = if range.as_point().is_some() { range } else { beyond(known, range) };
        self.store(base, (form, news), false).ok();
    }

    /// Forgets a dimension but for its range, and returns the relations that it was in.
    fn project(&mut self, base: &mut Base, dimension: Dimension) -> Vec<Relation> {
        if !self.is_related(dimension) {
            return Vec::new();
        }
        let own = (Linear::of(dimension), base.range(dimension));
        let mut taken = self.slacks.take(base, dimension);
        let without = |base: &Base, a: &Relation, b: &Relation| {
            base.charge(12);
            cancel(dimension, a, b).map(|sum| sum.0).filter(|sum| sum.1 != Interval::ALL)
        };
        // The limits of its type are of use to a single other dimension, and clutter any sum.
        let by_range = |base: &Base, relation: &Relation| match relation.0.size() {
            2 => without(base, relation, &own),
            _ => without(base, relation, &(own.0.clone(), tame(own.1))),
        };
        if let Some(equality) = self.equalities.project(base, dimension) {
            let is_constant = equality.0.size() == 1;
            for slack in &taken {
                without(base, slack, &equality).map(|sum| self.store(base, sum, !is_constant));
            }
            by_range(base, &equality).map(|sum| self.store(base, sum, false));
            taken.push(equality);
            return taken;
        }
        let mut sums: Vec<Relation> = taken.iter().filter_map(|it| by_range(base, it)).collect();
        let singles = sums.len();
        for (index, pivot) in taken.iter().enumerate().take(MOST_PIVOTS) {
            sums.extend(taken[index + 1..].iter().filter_map(|other| without(base, pivot, other)));
        }
        sums.truncate(singles + MOST_COMBINATIONS);
        let may_grow = self.method.is_convex || sums.len() > singles + taken.len();
        for (index, sum) in sums.into_iter().enumerate() {
            if may_grow {
                self.store_if_news(base, sum);
            } else {
                self.store(base, sum, index >= singles).ok();
            }
        }
        taken
    }
}

impl Factor for System {
    fn bound(&self, base: &Base, form: &Linear) -> Interval {
        if !form.dimensions().any(|each| self.is_related(each)) {
            return base.evaluate(form);
        }
        let (form, factor) = form.clone().normalize();
        let last = self.answer.borrow().clone();
        let range = match last.filter(|it| it.form == form && base.ranges.is_within(&it.ranges)) {
            Some(last) => base.evaluate(&form).clamp(last.range),
            None => {
                let range = Reducer::new(self, base).bound(&form);
                self.answer.replace(Some(Rc::new(Answer {
                    form,
                    range,
                    ranges: base.ranges.clone(),
                })));
                range
            }
        };
        scale(range, factor)
    }

    fn assign(&mut self, base: &mut Base, target: Dimension, value: &Fraction, range: Interval) {
        self.answer.take();
        // With the old range in place of the old value, it says what that range said.
        let mut defined = definition(base, target, value);
        let is_recurrent = value.form.mentions(target);
        if is_recurrent && base.range(target).as_point().is_none() {
            defined = defined.map(|(form, range)| (form, tame(range)));
        }
        let is_shift = is_recurrent && value.rest.as_point().is_some();
        let old = if is_shift {
            let slacks = self.slacks.take(base, target);
            if !self.equalities.substitute(base, target, value, range) {
                self.equalities.project(base, target);
            }
            slacks
        } else {
            self.project(base, target)
        };
        base.ranges.set(target, range);
        for relation in old.iter().filter(|_| is_recurrent) {
            value.substitute(target, relation).map(|moved| self.store(base, moved, true));
        }
        defined.map(|defined| self.store(base, defined, !is_recurrent));
    }

    fn forget(&mut self, base: &mut Base, dimension: Dimension) {
        self.answer.take();
        self.project(base, dimension);
    }

    fn restrict(&mut self, base: &mut Base, relation: Relation) -> Feasible {
        let Some((form, range)) = normalize(relation) else {
            return Err(Infeasible);
        };
        let known = self.bound(base, &form);
        let both = known.meet(range).ok_or(Infeasible)?;
        self.answer.take();
        let is_equality = both.as_point().is_some() && known.as_point().is_none();
        let relation = (form, if is_equality { both } else { range });
        if relation.1.as_point().is_none() {
            self.equalities.restrict(base, relation.clone())?;
        }
        if self.method.is_convex && known.is_within(&range) {
            return Ok(());
        }
        self.store(base, relation, true)
    }

    fn absorb(&mut self, base: &mut Base, touched: &[Dimension]) -> Feasible {
        self.answer.take();
        let changed = propagate(base, &[&self.equalities.rows, &self.slacks], touched)?;
        self.equalities.settle(base, &changed)
    }

    fn close(&self, base: &mut Base, dimensions: &[Dimension]) -> Option<Rc<dyn Factor>> {
        let unreduced = base.clone();
        let mut reducer = Reducer::new(self, &unreduced);
        for &dimension in dimensions.iter().filter(|&&each| self.is_related(each)) {
            base.narrow(dimension, reducer.bound(&Linear::of(dimension))).ok();
        }
        None
    }

    fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation> {
        [self.equalities.relations(mentioning), self.slacks.relations(mentioning)].concat()
    }

    fn dimensions(&self, among: RangeInclusive<u64>, found: &mut Vec<Dimension>) {
        self.equalities.dimensions(among.clone(), found);
        found.extend(self.slacks.dimensions(among));
    }

    fn is_within(&self, base: &Base, other: &dyn Factor) -> bool {
        let (other, mut reducer) = (peer::<Self>(other), Reducer::new(self, base));
        // The slack variables come first, to get the very answers that a forced widening gets.
        let mut holds = |(form, range): &Relation| reducer.bound(form).is_within(range);
        other.slacks.apart_from(base, &self.slacks).iter().all(|(_, slack)| holds(slack))
            && (other.equalities.rows.apart_from(base, &self.equalities.rows).iter())
                .all(|(_, row)| self.equalities.entails(base, row) || holds(row))
    }

    fn merge(&self, other: &dyn Factor, merging: &Merging, base: &mut Base) -> Rc<dyn Factor> {
        Rc::new(subpolyhedra::merge([self, peer(other)], merging, base))
    }
}
