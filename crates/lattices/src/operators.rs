//! The IR's integer operators on intervals. Each result contains the exact, unwrapped result of
//! `invar_ir::arithmetic` for all operands on which that is defined.

use std::ops::{Add, Mul, Neg, Sub};

use invar_ir::{BinaryOp, Scalar};

use crate::{INFINITY, Interval, Lattice};

fn is_infinite(bound: i128) -> bool {
    bound.abs() == INFINITY
}

/// The hull of an operation that is monotone in each operand.
fn corners(a: Interval, b: Interval, operation: impl Fn(i128, i128) -> i128) -> Interval {
    let [p, q] = [b.low(), b.high()].map(|y| operation(a.low(), y));
    let [r, s] = [b.low(), b.high()].map(|y| operation(a.high(), y));
    Interval::new(p.min(q).min(r).min(s), p.max(q).max(r).max(s))
}

fn hull(parts: impl IntoIterator<Item = Interval>) -> Option<Interval> {
    parts.into_iter().reduce(|a, b| a.join(&b))
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.high(), -self.low())
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let sum = |a: i128, b: i128, none: i128| {
            if a == none || b == none { none } else { a.saturating_add(b).max(-INFINITY) }
        };
        Self::new(sum(self.low(), other.low(), -INFINITY), sum(self.high(), other.high(), INFINITY))
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        corners(self, other, |a, b| match (i64::try_from(a), i64::try_from(b)) {
            (Ok(a), Ok(b)) => i128::from(a) * i128::from(b),
            _ => a.saturating_mul(b),
        })
    }
}

impl Interval {
    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        let amount = || other.meet(Self::NATURAL);
        let result = match op {
            BinaryOp::Add => Some(self + other),
            BinaryOp::Subtract => Some(self - other),
            BinaryOp::Multiply => Some(self * other),
            BinaryOp::Divide => self.divide(other),
            BinaryOp::Remainder => self.remainder(other),
            BinaryOp::ShiftLeft => amount().map(|amount| {
                let power = |bits: i128| if bits < 127 { 1 << bits } else { INFINITY };
                self * Self::new(power(amount.low()), power(amount.high()))
            }),
            BinaryOp::ShiftRight => amount().map(|amount| {
                corners(self, amount, |a, bits| if is_infinite(a) { a } else { a >> bits.min(127) })
            }),
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                hull(self.signs(0).flat_map(|a| other.signs(0).map(move |b| a.bitwise(op, b))))
            }
        };
        result.unwrap_or(Self::ALL)
    }

    /// Its negative part, and its part from `least` up.
    fn signs(self, least: i128) -> impl Iterator<Item = Self> {
        [Self::at_most(-1), Self::at_least(least)].into_iter().filter_map(move |h| self.meet(h))
    }

    fn divide(self, divisor: Self) -> Option<Self> {
        hull(divisor.signs(1).map(|divisor| {
            corners(self, divisor, |a, b| match () {
                _ if is_infinite(b) => 0,
                _ if is_infinite(a) => a * b.signum(),
                _ => a / b,
            })
        }))
    }

    fn remainder(self, divisor: Self) -> Option<Self> {
        let largest = divisor.high().max(-divisor.low());
        let most = if largest == INFINITY { largest } else { (largest - 1).max(0) };
        let by_sign = Self::new(self.low().clamp(-most, 0), self.high().clamp(0, most));
        let quotient = self.divide(divisor)?;
        Some(match quotient.as_point() {
            Some(_) => by_sign.clamp(self - quotient * divisor).clamp(by_sign),
            None => by_sign,
        })
    }

    /// Each operand has values of one sign only.
    fn bitwise(self, op: BinaryOp, other: Self) -> Self {
        let (a, b) = (self.low() < 0, other.low() < 0);
        let is_negative = match op {
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            _ => a ^ b,
        };
        let mut result = if is_negative { Self::at_most(-1) } else { Self::NATURAL };
        if self.is_finite() && other.is_finite() {
            // The bits that are set in all values, and in any: they share the bounds' prefix.
            let bits = |range: Self| {
                let free = u128::MAX.checked_shr((range.low() ^ range.high()).leading_zeros());
                let free = free.unwrap_or(0) as i128;
                (range.low() & !free, range.low() | free)
            };
            let ((all_a, any_a), (all_b, any_b)) = (bits(self), bits(other));
            result = match op {
                BinaryOp::And => Self::new(all_a & all_b, any_a & any_b),
                BinaryOp::Or => Self::new(all_a | all_b, any_a | any_b),
                _ => Self::new(all_a & !any_b | all_b & !any_a, any_a & !all_b | any_b & !all_a),
            };
        }
        // Clearing bits lowers a number, and setting them raises it, while its sign stays.
        for operand in [self, other].into_iter().filter(|x| (x.low() < 0) == is_negative) {
            result = match op {
                BinaryOp::And => result.clamp(Self::at_most(operand.high())),
                BinaryOp::Or => result.clamp(Self::at_least(operand.low())),
                _ => result,
            };
        }
        result
    }

    /// The integers that give one of its values when multiplied by `factor`, which is not 0.
    pub fn divide_exactly(self, factor: i128) -> Option<Self> {
        let (range, factor) = if factor < 0 { (-self, -factor) } else { (self, factor) };
        let floor = |x: i128| if factor == 1 || is_infinite(x) { x } else { x.div_euclid(factor) };
        let (low, high) = (-floor(-range.low()), floor(range.high()));
        (low <= high).then(|| Self::new(low, high))
    }

    /// What wrapping into `ty` adds to its least and to its greatest value, and the modulus.
    fn wrapping(self, ty: Scalar) -> Option<(i128, i128, i128)> {
        let Scalar::Int { bits: bits @ ..=120, .. } = ty else { return None };
        let least = Self::of_type(ty).low();
        let shift =
            |bound: i128| (bound.abs() < 1 << 125).then(|| -((bound - least) >> bits << bits));
        Some((shift(self.low())?, shift(self.high())?, 1 << bits))
    }

    /// The one constant that wrapping into `ty` adds to all its values, if there is one.
    pub fn wrapping_shift(self, ty: Scalar) -> Option<i128> {
        if self.fits(ty) {
            return Some(0);
        }
        self.wrapping(ty).and_then(|(first, last, _)| (first == last).then_some(first))
    }

    pub fn wrap(self, ty: Scalar) -> Self {
        self.wrapping_shift(ty).map_or(Self::of_type(ty), |shift| self + Self::point(shift))
    }

    /// Those of its values that lie in `wrapped` once they are wrapped into `ty`.
    pub fn unwrap_from(self, ty: Scalar, wrapped: Self) -> Option<Self> {
        let Some((first, last, modulus)) = self.wrapping(ty) else { return Some(self) };
        let wrapped = wrapped.meet(Self::of_type(ty))?;
        let shifts = [first, first - modulus, last + modulus, last];
        hull(shifts.into_iter().filter_map(|shift| self.meet(wrapped - Self::point(shift))))
    }
}
