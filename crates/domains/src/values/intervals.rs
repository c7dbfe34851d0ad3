//! Intervals as the values of an environment. A term carries its own range, so only the backward
//! operators are here.

use invar_ir::{BinaryOp, Comparison, Scalar};

use crate::environment::{Environment, Values};
use crate::{INFINITY, Interval, Lattice, Term};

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

/// The values in `range` whose square lies in `squares`.
pub(crate) fn square_roots(range: Interval, squares: Interval) -> Option<Interval> {
    let squares = squares.meet(Interval::NATURAL)?;
    let least = if squares.low() == 0 { 0 } else { (squares.low() - 1).isqrt() + 1 };
    let greatest = if squares.is_finite() { squares.high().isqrt() } else { INFINITY };
    let sizes = Interval::at_least(least).meet(Interval::at_most(greatest))?;
    [-sizes, sizes].into_iter().filter_map(|part| range.meet(part)).reduce(|a, b| a.join(&b))
}

impl Values for Interval {
    fn range(&self) -> Interval {
        *self
    }

    fn is_all(&self) -> bool {
        *self == Self::ALL
    }

    fn intersect(&self, other: &Self) -> Option<Self> {
        self.meet(*other)
    }

    fn evaluate(term: &Term, _: &Environment<Self>) -> Self {
        term.range
    }

    fn operands(op: BinaryOp, a: &Self, b: &Self, result: &Self) -> Option<[Self; 2]> {
        operands(op, *a, *b, *result)
    }

    fn unwrap(&self, ty: Scalar, wrapped: &Self) -> Option<Self> {
        self.unwrap_from(ty, *wrapped)
    }
}
