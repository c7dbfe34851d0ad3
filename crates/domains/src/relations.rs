//! Intervals that also remember bounds on a few linear forms: those that the program itself tests
//! or assigns, and the lines through two joined points.
//!
//! This is what lets `i < n` prove an access to a block of `4 * n` bytes. Nothing is ever closed
//! or solved. A question is answered by a short search that cancels dimensions against remembered
//! forms, and every step of it is a sum of valid inequalities.

use std::ops::RangeInclusive;
use std::rc::Rc;

use invar_ir::BinaryOp;

use crate::linear::scale;
use crate::*;

/// How many forms one search looks at.
const SEARCH_LIMIT: usize = 24;
/// Where a growing bound on a form stops: the differences that comparisons leave.
const THRESHOLDS: &[i128] = &[-1, 0, 1];

type Relation = (Linear, Interval);

#[derive(Clone, Debug)]
pub struct Relations {
    intervals: Intervals,
    /// Normalised forms of two or more dimensions, each once, the oldest first.
    known: Rc<Vec<Relation>>,
    capacity: usize,
}

/// A combination of two relations in which `dimension`, which both have, cancels.
fn cancel(dimension: Dimension, a: &Relation, b: &Relation) -> Option<(Relation, i64)> {
    let (in_a, in_b) = (a.0.coefficient(dimension), b.0.coefficient(dimension));
    let (ours, theirs) = (in_b.abs(), -in_a * in_b.signum());
    Some(((a.0.combine(ours, &b.0, theirs)?, scale(a.1, ours) + scale(b.1, theirs)), ours))
}

impl Relations {
    /// Remembers at most `capacity` forms. With 0, it is exactly the interval domain.
    pub fn new(capacity: usize) -> Self {
        Self { intervals: Intervals::default(), known: Rc::default(), capacity }
    }

    fn evaluate(&self, form: &Linear) -> Interval {
        form.evaluate(|dimension| self.intervals.range(dimension))
    }

    fn remembered(&self, form: &Linear) -> Option<Interval> {
        self.known.iter().find(|relation| relation.0 == *form).map(|relation| relation.1)
    }

    /// Bounds a form, breadth first. Each entry says that `form - factor * goal` lies in `rest`.
    fn search(&self, goal: &Linear) -> Interval {
        let mut best = self.evaluate(goal);
        if self.known.is_empty() || best.as_point().is_some() {
            return best;
        }
        let mut entries = vec![((*goal, Interval::ZERO), 1i64)];
        let mut next = 0;
        while let Some(&(entry, factor)) = entries.get(next) {
            next += 1;
            for &(dimension, _) in entry.0.summands() {
                for relation in
                    self.known.iter().filter(|known| known.0.coefficient(dimension) != 0)
                {
                    let Some(((form, rest), more)) = cancel(dimension, &entry, relation) else {
                        continue;
                    };
                    let Some(factor) = factor.checked_mul(more) else { continue };
                    if rest == Interval::ALL || form.size() > entry.0.size().max(2) + 1 {
                        continue;
                    }
                    let found = (self.evaluate(&form) - rest).divide_exactly(factor.into());
                    best = found.and_then(|found| best.meet(found)).unwrap_or(best);
                    if best.as_point().is_some() {
                        return best;
                    }
                    let is_promising = form.size() <= entry.0.size() || rest.as_point().is_some();
                    if entries.len() < SEARCH_LIMIT
                        && is_promising
                        && entries.iter().all(|seen| seen.0.0 != form)
                    {
                        entries.push(((form, rest), factor));
                    }
                }
            }
        }
        best
    }

    /// The bounds that merging and inclusion both go by.
    fn bound_form(&self, form: &Linear) -> Interval {
        match self.remembered(form) {
            Some(range) => range.clamp(self.evaluate(form)).clamp(range),
            None => self.search(form),
        }
    }

    fn remember(&mut self, (form, range): Relation) -> Feasible {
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
                        known.remove(0);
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
        while let Some(&source) = changed.get(next).filter(|_| next < SEARCH_LIMIT) {
            next += 1;
            for (form, range) in known.iter().filter(|known| known.0.coefficient(source) != 0) {
                for &(target, coefficient) in form.summands().iter().filter(|s| s.0 != source) {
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
        let mentions = |relation: &Relation| relation.0.coefficient(dimension) != 0;
        if !self.known.iter().any(mentions) {
            return Vec::new();
        }
        Rc::make_mut(&mut self.known).extract_if(.., |relation| mentions(relation)).collect()
    }

    /// `dimension += change + rest`, where `change` does not mention it.
    fn shift(&mut self, dimension: Dimension, change: &Linear, rest: Interval) {
        let amount = self.search(change) + rest;
        for (form, range) in self.take(dimension) {
            let coefficient = form.coefficient(dimension);
            self.derive((form, range + scale(amount, coefficient)));
            let exact = form.combine(1, change, -coefficient).filter(|_| change.size() > 0);
            if let Some(exact) = exact.filter(|exact| (2..=3).contains(&exact.size())) {
                self.derive((exact, range + scale(rest, coefficient)));
            }
        }
    }

    /// A relation between the result of a division or remainder and its operands.
    fn of_division(result: Dimension, value: &Term) -> Option<Relation> {
        let Form::Binary(op, operands) = &value.form else { return None };
        let (dividend, divisor) = &**operands;
        let (factor, operand, range) = match (op, divisor.range.as_point()) {
            (BinaryOp::Divide, Some(by @ 1..=0xffff)) => {
                let slack = |is_possible: bool| if is_possible { by - 1 } else { 0 };
                let (up, down) = (dividend.range.low() < 0, dividend.range.high() > 0);
                (by, dividend, Interval::new(-slack(down), slack(up)))
            }
            (BinaryOp::ShiftRight, Some(bits @ 0..16)) => {
                (1 << bits, dividend, Interval::new(1 - (1 << bits), 0))
            }
            (BinaryOp::Remainder, None) if divisor.range.low() > 0 => {
                (1, divisor, Interval::at_most(-1))
            }
            _ => return None,
        };
        let (form, rest) = Linear::of_term(operand);
        let relation = Linear::of(result).combine(factor as i64, &form, -1)?;
        (form.coefficient(result) == 0).then_some((relation, range + rest))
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
            let mut rises = vec![step(a.low(), b.low()), step(a.high(), b.high())];
            rises.dedup();
            for rise in rises.into_iter().flatten() {
                let [a, b] = [(a, from), (b, to)].map(|(y, x)| scale(*y, run) - scale(x, rise));
                let line =
                    form.combine(run, &pivot, -rise).filter(|line| (2..=3).contains(&line.size()));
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
        let (form, rest) = Linear::of_term(term);
        (self.search(&form) + rest).clamp(term.range)
    }

    fn assign(&mut self, dimension: Dimension, value: &Term) {
        if self.capacity == 0 {
            return self.intervals.assign(dimension, value);
        }
        let (form, rest) = Linear::of_term(value);
        let range = if form.size() > 1 { self.bound(value) } else { value.range };
        let difference = form.combine(1, &Linear::of(dimension), -1);
        let mut relation = None;
        match (form.coefficient(dimension), difference) {
            (1, Some(change)) => self.shift(dimension, &change, rest),
            (own, _) => {
                self.forget(dimension);
                let is_useful = own == 0 && form.size() > 0;
                relation = difference.filter(|_| is_useful).map(|difference| (difference, -rest));
                relation = relation.or_else(|| Self::of_division(dimension, value));
            }
        }
        self.intervals.assign(dimension, &range.into());
        if let Some(relation) = relation.filter(|_| range.as_point().is_none()) {
            self.derive(relation);
        }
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
        let (form, rest) = Linear::of_term(term);
        self.remember((form, range - rest))?;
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

    fn weight(&self) -> u64 {
        1 + self.known.len() as u64 / 2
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
        let how = if let Merge::Widen([_, ..]) = how { Merge::Widen(THRESHOLDS) } else { how };
        let mut merged = Self { intervals, known: Rc::default(), capacity: self.capacity };
        for relation in bounds.iter().map(|(form, a, b)| (*form, a.merge(b, how))).chain(lines) {
            let is_implied = merged.evaluate(&relation.0).is_within(&relation.1);
            let is_common = || self.remembered(&relation.0).and(other.remembered(&relation.0));
            if merged.known.len() < self.capacity && (!is_implied || is_common().is_some()) {
                merged.derive(relation);
            }
        }
        merged
    }
}
