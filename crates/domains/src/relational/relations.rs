//! The cheap relational domain: bounds on a few short linear forms, namely those that the program
//! itself tests or assigns, and the lines through two joined points.
//!
//! This is what lets `i < n` prove an access to a block of `4 * n` bytes. Nothing is ever closed
//! or solved: a question is answered by a short [`search`].

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::factor::peer;
use super::{Base, Factor, Merging, search};
use crate::linear::{cancel, scale};
use crate::linearisation::Fraction;
use crate::*;

/// How many dimensions one guard passes its news on from.
const MOST_PROPAGATIONS: usize = 16;
/// How many slopes one merge tries.
const MOST_SLOPES: usize = 12;
/// How many dimensions a form may have.
const LONGEST: usize = 4;

#[derive(Clone)]
pub(crate) struct Relations {
    /// Normalised forms of two or more dimensions, each once, the oldest first.
    known: Rc<Vec<Relation>>,
    capacity: usize,
}

impl Relations {
    /// Remembers at most `capacity` forms.
    pub fn new(capacity: usize) -> Self {
        Self { known: Rc::default(), capacity }
    }

    fn remembered(&self, form: &Linear) -> Option<Interval> {
        self.known.iter().find(|relation| relation.0 == *form).map(|relation| relation.1)
    }

    /// The bounds that merging and inclusion both go by.
    fn bound_form(&self, base: &Base, form: &Linear) -> Interval {
        match self.remembered(form) {
            Some(range) => range.clamp(base.evaluate(form)).clamp(range),
            None => self.bound(base, form),
        }
    }

    /// Remembers a consequence.
    fn derive(&mut self, base: &mut Base, relation: Relation) {
        self.restrict(base, relation).ok();
    }

    /// Removes the relations that mention a dimension, and returns them.
    fn take(&mut self, base: &Base, dimension: Dimension) -> Vec<Relation> {
        base.charge(self.known.len() / 2);
        let mentions = |relation: &Relation| relation.0.mentions(dimension);
        if !self.known.iter().any(mentions) {
            return Vec::new();
        }
        Rc::make_mut(&mut self.known).extract_if(.., |relation| mentions(relation)).collect()
    }

    /// An assignment whose value mentions its target, and has no denominator.
    fn substitute(&mut self, base: &mut Base, target: Dimension, value: &Fraction) {
        let (factor, change) = (value.form.coefficient(target), value.form.without(target));
        let amount = self.bound(base, &change) + value.rest;
        for (form, range) in self.take(base, target) {
            let coefficient = form.coefficient(target);
            let Some(form) = form.combine(factor, &Linear::of(target), coefficient * (1 - factor))
            else {
                continue;
            };
            // Doubling in a loop would otherwise leave a new form in every round.
            if factor.abs() > 1
                && range.as_point().is_none()
                && form.clone().normalize().0.summands().iter().any(|summand| summand.1.abs() > 8)
            {
                continue;
            }
            let range = scale(range, factor);
            let exact = form.combine(1, &change, -coefficient).filter(|_| change.size() > 0);
            self.derive(base, (form, range + scale(amount, coefficient)));
            if let Some(exact) = exact.filter(|exact| (2..=3).contains(&exact.size())) {
                self.derive(base, (exact, range + scale(value.rest, coefficient)));
            }
        }
    }

    /// How a value that is about to be assigned relates to the other dimensions.
    fn relations_of(&self, base: &Base, target: Dimension, value: &Fraction) -> Vec<Relation> {
        let mut relations = Vec::from_iter(value.held_by(target));
        // That a midpoint lies between its ends must outlast either of them.
        for other in value.form.dimensions().filter(|_| value.denominator > 1).take(LONGEST) {
            let distance = value.form.combine(1, &Linear::of(other), -value.denominator);
            let excess = distance.and_then(|form| value.conclude(self.bound(base, &form)));
            let nearby = excess.map(|excess| Fraction::dimension(other).plus_some(excess));
            relations.extend(nearby.and_then(|nearby| nearby.held_by(target)));
        }
        relations
    }
}

/// A form's bounds in two states.
pub(super) type Motion = (Linear, Interval, Interval);

/// The dimensions that two states both bound, but not alike.
pub(super) fn motions(merging: &Merging) -> Vec<Motion> {
    let [ours, theirs] = merging.bases;
    let all = merging.moved.iter().map(|&it| (Linear::of(it), ours.range(it), theirs.range(it)));
    all.filter(|(_, a, b)| *a != Interval::ALL && *b != Interval::ALL).collect()
}

/// Edges of the planar hulls of two states: how each bound moves against a quantity that goes from
/// one constant to another. So `sum` in `[0, 100]` after one round gives `sum <= 100 * i`.
pub(super) fn slopes(motions: &[Motion], most: usize) -> Vec<Relation> {
    const MOST_PIVOTS: usize = 3;

    let step = |from: i128, to: i128| {
        let step = i32::try_from(to.checked_sub(from)?).ok().filter(|&step| step != 0)?;
        Some(i64::from(step))
    };
    let pivots = motions
        .iter()
        .filter_map(|motion| Some((motion, step(motion.1.as_point()?, motion.2.as_point()?)?)));
    let (mut slopes, mut used) = (Vec::new(), Vec::new());
    for ((pivot, from, to), run) in pivots.take(MOST_PIVOTS) {
        used.push(pivot);
        for (form, a, b) in motions.iter().filter(|motion| !used.contains(&&motion.0)) {
            // A bound that moves inwards has met a guard, and says nothing of the next round.
            let down = step(a.low(), b.low()).filter(|&rise| rise < 0);
            let up = step(a.high(), b.high()).filter(|&rise| rise > 0);
            let is_exact = a.as_point().and(b.as_point()).is_some();
            let is_plain = |rise: &i64| is_exact || form.size() == 1 || rise.abs() <= 2;
            for rise in down.into_iter().chain(up).filter(is_plain) {
                let [a, b] = [(a, from), (b, to)].map(|(y, x)| scale(*y, run) - scale(*x, rise));
                let line = form
                    .combine(run, pivot, -rise)
                    .filter(|line| (2..=3 + usize::from(is_exact)).contains(&line.size()));
                slopes.extend(line.map(|line| (line, a.join(&b))));
            }
            if slopes.len() >= most {
                return slopes;
            }
        }
    }
    slopes
}

impl Factor for Relations {
    fn bound(&self, base: &Base, form: &Linear) -> Interval {
        search(base, &self.known, form)
    }

    fn assign(&mut self, base: &mut Base, target: Dimension, value: &Fraction, range: Interval) {
        let is_constant = range.as_point().is_some();
        let relations =
            if is_constant { Vec::new() } else { self.relations_of(base, target, value) };
        if value.form.mentions(target) && value.denominator == 1 {
            self.substitute(base, target, value);
        } else {
            self.forget(base, target);
        }
        relations.into_iter().for_each(|relation| self.derive(base, relation));
    }

    fn forget(&mut self, base: &mut Base, dimension: Dimension) {
        const MOST_PAIRS: usize = 6;
        let mut taken = self.take(base, dimension);
        if taken.is_empty() {
            return;
        }
        taken.push((Linear::of(dimension), base.range(dimension)));
        let equalities = taken.iter().filter(|relation| relation.1.as_point().is_some());
        let pivots = match equalities.min_by_key(|relation| relation.0.size()) {
            Some(equality) => std::slice::from_ref(equality),
            None => &taken[..taken.len().min(MOST_PAIRS)],
        };

        for (index, pivot) in pivots.iter().enumerate() {
            for relation in &taken[index..] {
                base.charge(8);
                let Some((sum, _)) = cancel(dimension, relation, pivot) else { continue };
                let longest =
                    if pivots.len() == 1 { 3 } else { pivot.0.size().max(relation.0.size()) };
                if sum.0.size() <= longest.min(3) && !base.implies(&sum) {
                    self.derive(base, sum);
                }
            }
        }
    }

    fn restrict(&mut self, base: &mut Base, relation: Relation) -> Feasible {
        base.charge(10 + self.known.len());
        let Some((form, range)) = base.admit(relation)? else { return Ok(()) };
        match self.known.iter().position(|relation| relation.0 == form) {
            Some(index) if self.known[index].1.is_within(&range) => {}
            Some(index) => {
                let old = &mut Rc::make_mut(&mut self.known)[index].1;
                *old = old.meet(range).ok_or(Infeasible)?;
            }
            None if form.size() > LONGEST => {}
            None => {
                let known = Rc::make_mut(&mut self.known);
                if known.len() >= self.capacity {
                    let worth =
                        |(form, range): &Relation| (range.as_point().is_some(), form.size() == 2);
                    let least = (0..known.len()).min_by_key(|&index| worth(&known[index]));
                    known.remove(least.unwrap_or(0));
                }
                known.push((form, range));
            }
        }
        Ok(())
    }

    fn absorb(&mut self, base: &mut Base, touched: &[Dimension]) -> Feasible {
        let (mut changed, mut next) = (touched.to_vec(), 0);
        while let Some(&source) = changed.get(next).filter(|_| next < MOST_PROPAGATIONS) {
            next += 1;
            for relation in self.known.iter().filter(|known| known.0.mentions(source)) {
                base.propagate(relation, source, &mut changed)?;
            }
        }
        Ok(())
    }

    fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation> {
        let is_wanted = |known: &&Relation| mentioning.is_none_or(|each| known.0.mentions(each));
        self.known.iter().filter(is_wanted).cloned().collect()
    }

    fn dimensions(&self, among: RangeInclusive<u64>, found: &mut Vec<Dimension>) {
        let related = self.known.iter().flat_map(|relation| relation.0.dimensions());
        found.extend(related.filter(|each| among.contains(&each.0)));
    }

    fn is_within(&self, base: &Base, other: &dyn Factor) -> bool {
        let theirs = &peer::<Self>(other).known;
        Rc::ptr_eq(&self.known, theirs)
            || theirs.iter().all(|(form, range)| self.bound_form(base, form).is_within(range))
    }

    fn merge(&self, other: &dyn Factor, merging: &Merging, merged: &mut Base) -> Rc<dyn Factor> {
        Rc::new(self.merged(peer(other), merging, merged))
    }
}

impl Relations {
    pub(super) fn merged(&self, other: &Self, merging: &Merging, base: &mut Base) -> Self {
        let [ours, theirs] = merging.bases;
        base.charge(40 + self.known.len() * other.known.len() / 2);
        let mut bounds: Vec<Motion> = Vec::new();
        for (form, range) in self.known.iter() {
            // Tightening the earlier iterate could undo a widening for ever.
            let is_join = matches!(merging.how, Merge::Join);
            let own = if is_join { self.bound_form(ours, form) } else { *range };
            bounds.push((form.clone(), own, other.bound_form(theirs, form)));
        }
        let mut lines = Vec::new();
        if !merging.is_forced() {
            for (form, _) in other.known.iter().filter(|it| self.remembered(&it.0).is_none()) {
                bounds.push((form.clone(), self.bound(ours, form), other.bound_form(theirs, form)));
            }
            lines = slopes(&[motions(merging), bounds.clone()].concat(), MOST_SLOPES);
        }
        let mut merged = Self::new(self.capacity);
        for (form, a, b) in bounds {
            let is_common = self.remembered(&form).and(other.remembered(&form)).is_some();
            let relation = (form, merging.bounds(a, b));
            if is_common || !base.implies(&relation) {
                merged.derive(base, relation);
            }
        }
        for (form, range) in lines {
            if merged.known.len() < self.capacity && !merged.bound(base, &form).is_within(&range) {
                merged.derive(base, (form, range));
            }
        }
        merged
    }
}
