//! The interval domain: a range for each dimension, refined backwards through terms as in HC4
//! (Benhamou, Goualard, Granvilliers and Puget, 1999).

use std::ops::RangeInclusive;

use invar_ir::{BinaryOp, Comparison};

use crate::*;

#[derive(Clone, Debug, Default)]
pub struct Intervals(Map<Interval>);

impl Intervals {
    pub(crate) fn narrow(&mut self, dimension: Dimension, range: Interval) -> Feasible {
        let range = self.range(dimension).meet(range).ok_or(Infeasible)?;
        self.assign(dimension, &range.into());
        Ok(())
    }

    /// The dimensions that both bound, but not alike, and their two ranges.
    pub(crate) fn differences(&self, other: &Self) -> Vec<(Linear, Interval, Interval)> {
        let mut changed = Vec::new();
        self.0.merge(&other.0, Unmatched::Keep, |key, ours, theirs| {
            changed.extend((ours != theirs).then(|| (Linear::of(Dimension(key)), *ours, *theirs)));
            Some(*ours)
        });
        changed
    }
}

/// Bounds on the operands of an operation whose result lies in `result`.
fn operands(op: BinaryOp, a: Interval, b: Interval, result: Interval) -> Option<[Interval; 2]> {
    let factor = |other: Interval, own: Interval| match other.as_point() {
        Some(0) => Some(own),
        Some(constant) => result.divide_exactly(constant),
        None if other.contains(0) && result.contains(0) => Some(own),
        None if result.contains(0) => Some(result.binary(BinaryOp::Divide, other)),
        None => own.meet(result.binary(BinaryOp::Divide, other))?.satisfying(Comparison::NotEqual),
    };
    Some(match (op, b.as_point()) {
        (BinaryOp::Add, _) => [result - b, result - a],
        (BinaryOp::Subtract, _) => [result + b, a - result],
        (BinaryOp::Multiply, _) => [factor(b, a)?, factor(a, b)?],
        (BinaryOp::Divide, Some(divisor)) if divisor != 0 => {
            let (whole, rest) = (result * b, divisor.abs() - 1);
            let below = if whole.low() > 0 { 0 } else { -rest };
            [whole + Interval::new(below, if whole.high() < 0 { 0 } else { rest }), b]
        }
        (BinaryOp::ShiftRight, Some(bits @ 0..64)) => {
            [result * Interval::point(1 << bits) + Interval::new(0, (1 << bits) - 1), b]
        }
        (BinaryOp::Remainder, _) if result.low() > 0 => [Interval::at_least(result.low()), b],
        (BinaryOp::Remainder, _) if result.high() < 0 => [Interval::at_most(result.high()), b],
        _ => [a, b],
    })
}

fn is_same(a: &Term, b: &Term) -> bool {
    matches!((&a.form, &b.form), (Form::Dimension(a), Form::Dimension(b)) if a == b)
}

/// The values in `range` whose square lies in `squares`.
fn square_roots(range: Interval, squares: Interval) -> Option<Interval> {
    let squares = squares.meet(Interval::NATURAL)?;
    let least = if squares.low() == 0 { 0 } else { (squares.low() - 1).isqrt() + 1 };
    let greatest = if squares.is_finite() { squares.high().isqrt() } else { INFINITY };
    let sizes = Interval::at_least(least).meet(Interval::at_most(greatest))?;
    [-sizes, sizes].into_iter().filter_map(|part| range.meet(part)).reduce(|a, b| a.join(&b))
}

impl Numeric for Intervals {
    fn range(&self, dimension: Dimension) -> Interval {
        self.0.get(dimension.0).copied().unwrap_or(Interval::ALL)
    }

    fn bound(&self, term: &Term) -> Interval {
        term.range
    }

    fn assign(&mut self, dimension: Dimension, value: &Term) {
        match value.range {
            Interval::ALL => self.0.remove(dimension.0),
            range => self.0.insert(dimension.0, range),
        }
    }

    fn forget(&mut self, dimension: Dimension) {
        self.0.remove(dimension.0);
    }

    fn restrict(&mut self, term: &Term, range: Interval) -> Feasible {
        let range = term.range.meet(range).ok_or(Infeasible)?;
        match &term.form {
            Form::Opaque => Ok(()),
            Form::Dimension(dimension) => self.narrow(*dimension, range),
            Form::Wrap(ty, inner) => {
                self.restrict(inner, inner.range.unwrap_from(*ty, range).ok_or(Infeasible)?)
            }
            Form::Binary(BinaryOp::Multiply, pair) if is_same(&pair.0, &pair.1) => {
                self.restrict(&pair.0, square_roots(pair.0.range, range).ok_or(Infeasible)?)
            }
            Form::Binary(op, pair) => {
                let [a, b] = operands(*op, pair.0.range, pair.1.range, range).ok_or(Infeasible)?;
                self.restrict(&pair.0, a)?;
                self.restrict(&pair.1, b)
            }
        }
    }

    fn meet(&mut self, other: &Self) -> Feasible {
        let mut outcome = Ok(());
        self.0 = self.0.merge(&other.0, Unmatched::Keep, |_, a, b| {
            let both = a.meet(*b);
            outcome = outcome.and(both.map(drop).ok_or(Infeasible));
            both
        });
        outcome
    }

    fn dimensions(&self, among: RangeInclusive<u64>) -> Vec<Dimension> {
        self.0.range(among).map(|(key, _)| Dimension(key)).collect()
    }

    fn relations(&self) -> Vec<(Linear, Interval)> {
        Vec::new()
    }

    fn take_work(&self) -> u64 {
        0
    }
}

impl Lattice for Intervals {
    fn is_within(&self, other: &Self) -> bool {
        other.0.matches_all(&self.0, |theirs, ours| ours.is_within(theirs))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        Self(self.0.merge(&other.0, Unmatched::Drop, |_, a, b| {
            Some(a.merge(b, how)).filter(|range| *range != Interval::ALL)
        }))
    }
}
