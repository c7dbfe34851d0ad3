//! Intervals that also remember bounds on a few linear forms: those that the program itself tests
//! or assigns, and the lines through two joined points.
//!
//! This is what lets `i < n` prove an access to a block of `4 * n` bytes. Nothing is ever closed
//! or solved: a question is answered by a short [`search`].

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use invar_ir::BinaryOp;

use crate::linear::{Fraction, scale};
use crate::search::{Relation, cancel, search};
use crate::*;

/// How many dimensions one guard passes its news on from.
const MOST_PROPAGATIONS: usize = 16;
/// Where a growing bound on a form stops: the differences that comparisons leave.
const THRESHOLDS: &[i128] = &[-1, 0, 1];

#[derive(Clone, Debug)]
pub struct Relations {
    intervals: Intervals,
    /// Normalised forms of two or more dimensions, each once, the oldest first.
    known: Rc<Vec<Relation>>,
    capacity: usize,
    work: Rc<Cell<u64>>,
}

impl Relations {
    /// Remembers at most `capacity` forms. With 0, it is exactly the interval domain.
    pub fn new(capacity: usize) -> Self {
        Self {
            intervals: Intervals::default(),
            known: Rc::default(),
            capacity,
            work: Rc::default(),
        }
    }

    fn charge(&self, amount: usize) {
        self.work.set(self.work.get() + amount as u64);
    }

    fn evaluate(&self, form: &Linear) -> Interval {
        self.charge(3 * form.size());
        form.evaluate(|dimension| self.intervals.range(dimension))
    }

    fn remembered(&self, form: &Linear) -> Option<Interval> {
        self.known.iter().find(|relation| relation.0 == *form).map(|relation| relation.1)
    }

    fn search(&self, goal: &Linear) -> Interval {
        let (range, work) = search(&self.intervals, &self.known, goal);
        self.charge(work);
        range
    }

    /// The bounds that merging and inclusion both go by.
    fn bound_form(&self, form: &Linear) -> Interval {
        match self.remembered(form) {
            Some(range) => range.clamp(self.evaluate(form)).clamp(range),
            None => self.search(form),
        }
    }

    fn remember(&mut self, (form, range): Relation) -> Feasible {
        self.charge(10 + self.known.len());
        let (form, factor) = form.normalize();
        let range = range.divide_exactly(factor.into()).ok_or(Infeasible)?;
        match *form.summands() {
            _ if range == Interval::ALL => {}
            [] => drop(range.meet(Interval::ZERO).ok_or(Infeasible)?),
            [(dimension, _)] => self.intervals.narrow(dimension, range)?,
            _ => match self.known.iter().position(|relation| relation.0 == form) {
                Some(index) if self.known[index].1.is_within(&range) => {}
                Some(index) => {
                    let old = &mut Rc::make_mut(&mut self.known)[index].1;
                    *old = old.meet(range).ok_or(Infeasible)?;
                }
                None if self.capacity == 0 => {}
                None => {
                    let known = Rc::make_mut(&mut self.known);
                    if known.len() >= self.capacity {
                        let worth = |(form, range): &Relation| {
                            (range.as_point().is_some(), form.size() == 2)
                        };
                        let least = (0..known.len()).min_by_key(|&index| worth(&known[index]));
                        known.remove(least.unwrap_or(0));
                    }
                    known.push((form, range));
                }
            },
        }
        Ok(())
    }

    /// Remembers a consequence. If it is contradictory the state stands for nothing, and whatever
    /// is kept is sound.
    fn derive(&mut self, relation: Relation) {
        self.remember(relation).ok();
    }

    /// Passes new bounds on the dimensions of `form` along the relations that they are in.
    fn propagate(&mut self, form: &Linear) -> Feasible {
        let mut changed: Vec<Dimension> = form.summands().iter().map(|summand| summand.0).collect();
        let known = self.known.clone();
        let mut next = 0;
        while let Some(&source) = changed.get(next).filter(|_| next < MOST_PROPAGATIONS) {
            next += 1;
            for (form, range) in known.iter().filter(|known| known.0.coefficient(source) != 0) {
                for &(target, coefficient) in form.summands().iter().filter(|s| s.0 != source) {
                    self.charge(12);
                    let others = form.evaluate(|dimension| {
                        if dimension == target { Interval::ZERO } else { self.range(dimension) }
                    });
                    let implied = (*range - others).divide_exactly(coefficient.into());
                    let implied = implied.ok_or(Infeasible)?;
                    if !self.range(target).is_within(&implied) {
                        self.intervals.narrow(target, implied)?;
                        changed.push(target);
                    }
                }
            }
        }
        Ok(())
    }

    /// Removes the relations that mention a dimension, and returns them.
    fn take(&mut self, dimension: Dimension) -> Vec<Relation> {
        self.charge(self.known.len() / 2);
        let mentions = |relation: &Relation| relation.0.coefficient(dimension) != 0;
        if !self.known.iter().any(mentions) {
            return Vec::new();
        }
        Rc::make_mut(&mut self.known).extract_if(.., |relation| mentions(relation)).collect()
    }

    /// `dimension = factor * dimension + change + rest`, where `change` does not mention it.
    fn substitute(&mut self, dimension: Dimension, factor: i64, change: &Linear, rest: Interval) {
        let amount = self.search(change) + rest;
        for (form, range) in self.take(dimension) {
            let coefficient = form.coefficient(dimension);
            let Some(form) =
                form.combine(factor, &Linear::of(dimension), coefficient * (1 - factor))
            else {
                continue;
            };
            // Doubling in a loop would otherwise leave a new form in every round.
            if factor.abs() > 1
                && range.as_point().is_none()
                && form.normalize().0.summands().iter().any(|summand| summand.1.abs() > 8)
            {
                continue;
            }
            let range = scale(range, factor);
            self.derive((form, range + scale(amount, coefficient)));
            let exact = form.combine(1, change, -coefficient).filter(|_| change.size() > 0);
            if let Some(exact) = exact.filter(|exact| (2..=3).contains(&exact.size())) {
                self.derive((exact, range + scale(rest, coefficient)));
            }
        }
    }

    /// How a value that is about to be assigned relates to the other dimensions.
    fn relations_of(&self, result: Dimension, value: &Term, fraction: &Fraction) -> Vec<Relation> {
        let relate = |Fraction { form, rest, denominator }: &Fraction, excess: Interval| {
            let relation = Linear::of(result).combine(*denominator, form, -1)?;
            (form.size() > 0 && form.coefficient(result) == 0)
                .then(|| (relation, *rest + scale(excess, *denominator)))
        };
        let mut relations = Vec::from_iter(relate(fraction, Interval::ZERO));
        if let Form::Binary(BinaryOp::Remainder, operands) = &value.form
            && operands.1.range.low() > 0
        {
            relations.extend(relate(&Fraction::of(&operands.1), Interval::at_most(-1)));
        }
        // That a midpoint lies between its ends must outlast either of them.
        for &(other, _) in fraction.form.summands().iter().filter(|_| fraction.denominator > 1) {
            let other = Term::dimension(other, self.range(other));
            relations.extend(relate(&Fraction::of(&other), self.bound(&value.minus(&other))));
        }
        relations
    }
}

/// A form's bounds in two states.
type Motion = (Linear, Interval, Interval);

/// Edges of the planar hulls of two states: how each bound moves against a quantity that goes from
/// one constant to another. So `sum` in `[0, 100]` after one round gives `sum <= 100 * i`.
fn slopes(motions: &[Motion]) -> Vec<Relation> {
    const MOST_PIVOTS: usize = 3;
    const MOST_SLOPES: usize = 12;
    let step = |from: i128, to: i128| {
        let step = i32::try_from(to.checked_sub(from)?).ok().filter(|&step| step != 0)?;
        Some(i64::from(step))
    };
    let pivot = |(form, a, b): &Motion| Some((*form, *a, *b, step(a.as_point()?, b.as_point()?)?));
    let (mut slopes, mut used) = (Vec::new(), Vec::new());
    for (pivot, from, to, run) in motions.iter().filter_map(pivot).take(MOST_PIVOTS) {
        used.push(pivot);
        for (form, a, b) in motions.iter().filter(|motion| !used.contains(&motion.0)) {
            // A bound that moves inwards has met a guard, and says nothing of the next round.
            let down = step(a.low(), b.low()).filter(|&rise| rise < 0);
            let up = step(a.high(), b.high()).filter(|&rise| rise > 0);
            let is_exact = a.as_point().and(b.as_point()).is_some();
            let is_plain = |rise: &i64| is_exact || form.size() == 1 || rise.abs() <= 2;
            for rise in down.into_iter().chain(up).filter(is_plain) {
                let [a, b] = [(a, from), (b, to)].map(|(y, x)| scale(*y, run) - scale(x, rise));
                let line = form
                    .combine(run, &pivot, -rise)
                    .filter(|line| (2..=3 + usize::from(is_exact)).contains(&line.size()));
                slopes.extend(line.map(|line| (line, a.join(&b))));
            }
            if slopes.len() >= MOST_SLOPES {
                return slopes;
            }
        }
    }
    slopes
}

impl Numeric for Relations {
    fn range(&self, dimension: Dimension) -> Interval {
        self.intervals.range(dimension)
    }

    fn bound(&self, term: &Term) -> Interval {
        if self.capacity == 0 || term.range.as_point().is_some() {
            return term.range;
        }
        let Fraction { form, rest, denominator } = Fraction::of(term);
        let found = (self.search(&form) + rest).divide_exactly(denominator.into());
        found.map_or(term.range, |found| found.clamp(term.range))
    }

    fn assign(&mut self, dimension: Dimension, value: &Term) {
        if self.capacity == 0 {
            return self.intervals.assign(dimension, value);
        }
        let fraction @ Fraction { form, rest, denominator } = Fraction::of(value);
        let range = if form.size() > 1 { self.bound(value) } else { value.range };
        let is_constant = range.as_point().is_some();
        let relations =
            if is_constant { Vec::new() } else { self.relations_of(dimension, value, &fraction) };
        let own = form.coefficient(dimension);
        match form.combine(1, &Linear::of(dimension), -own) {
            Some(change) if own != 0 && denominator == 1 => {
                self.substitute(dimension, own, &change, rest)
            }
            _ => self.forget(dimension),
        }
        self.intervals.assign(dimension, &range.into());
        relations.into_iter().for_each(|relation| self.derive(relation));
    }

    fn forget(&mut self, dimension: Dimension) {
        const MOST_PAIRS: usize = 6;
        let mut taken = self.take(dimension);
        if !taken.is_empty() {
            let own = (Linear::of(dimension), self.range(dimension));
            taken.push(own);
            let equalities = taken.iter().filter(|relation| relation.1.as_point().is_some());
            let pivots = match equalities.min_by_key(|relation| relation.0.size()) {
                Some(equality) => std::slice::from_ref(equality),
                None => &taken[..taken.len().min(MOST_PAIRS)],
            };
            let longest = if pivots.len() == 1 { 3 } else { 2 };
            for (index, pivot) in pivots.iter().enumerate() {
                for relation in &taken[index..] {
                    self.charge(8);
                    let Some((sum, _)) = cancel(dimension, relation, pivot) else { continue };
                    if sum.0.size() <= longest && !self.evaluate(&sum.0).is_within(&sum.1) {
                        self.derive(sum);
                    }
                }
            }
        }
        self.intervals.forget(dimension);
    }

    fn restrict(&mut self, term: &Term, range: Interval) -> Feasible {
        self.intervals.restrict(term, range)?;
        if self.capacity == 0 || term.range.as_point().is_some() {
            return Ok(());
        }
        let Fraction { form, rest, denominator } = Fraction::of(term);
        self.remember((form, scale(range, denominator) - rest))?;
        self.propagate(&form)
    }

    fn meet(&mut self, other: &Self) -> Feasible {
        self.intervals.meet(&other.intervals)?;
        other.known.iter().try_for_each(|relation| self.remember(*relation))
    }

    fn dimensions(&self, among: RangeInclusive<u64>) -> Vec<Dimension> {
        let mut found = self.intervals.dimensions(among.clone());
        let related = self.known.iter().flat_map(|relation| relation.0.summands());
        found.extend(related.map(|summand| summand.0).filter(|found| among.contains(&found.0)));
        found.sort_unstable();
        found.dedup();
        found
    }

    fn relations(&self) -> Vec<Relation> {
        self.known.to_vec()
    }

    fn take_work(&self) -> u64 {
        self.work.take()
    }
}

impl Lattice for Relations {
    fn is_within(&self, other: &Self) -> bool {
        self.intervals.is_within(&other.intervals)
            && (Rc::ptr_eq(&self.known, &other.known)
                || other.known.iter().all(|(form, range)| self.bound_form(form).is_within(range)))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let intervals = self.intervals.merge(&other.intervals, how);
        if self.capacity == 0 {
            return Self { intervals, ..self.clone() };
        }
        self.charge(40 + self.known.len() * other.known.len() / 2);
        let is_forced = matches!(how, Merge::Force);
        let mut bounds: Vec<_> = (self.known.iter())
            .map(|(form, range)| match how {
                // Tightening the earlier iterate could undo a widening for ever.
                Merge::Join => (*form, self.bound_form(form), other.bound_form(form)),
                _ => (*form, *range, other.bound_form(form)),
            })
            .collect();
        for (form, _) in other.known.iter().filter(|_| !is_forced) {
            if self.remembered(form).is_none() {
                bounds.push((*form, self.search(form), other.bound_form(form)));
            }
        }
        let motions = || [self.intervals.differences(&other.intervals), bounds.clone()].concat();
        let lines = if is_forced { Vec::new() } else { slopes(&motions()) };
        let how = if let Merge::Widen(_) = how { Merge::Widen(THRESHOLDS) } else { how };
        let mut merged = Self { intervals, known: Rc::default(), ..self.clone() };
        for (form, range) in bounds.iter().map(|(form, a, b)| (*form, a.merge(b, how))) {
            let is_common = self.remembered(&form).and(other.remembered(&form)).is_some();
            if is_common || !merged.evaluate(&form).is_within(&range) {
                merged.derive((form, range));
            }
        }
        for (form, range) in lines {
            if merged.known.len() < self.capacity && !merged.search(&form).is_within(&range) {
                merged.derive((form, range));
            }
        }
        merged
    }
}
