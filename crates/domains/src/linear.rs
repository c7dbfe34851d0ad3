//! Short linear forms, and the linear part of a term (Miné's linearisation).

use invar_ir::BinaryOp;

use crate::{Dimension, Form, Interval, Term, gcd};

const CAPACITY: usize = 4;

/// A sum of at most four multiples of dimensions, in order. Coefficients fit in 32 bits, so that
/// no product of two overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Linear {
    length: u8,
    summands: [(Dimension, i64); CAPACITY],
}

impl Linear {
    pub const ZERO: Self = Self { length: 0, summands: [(Dimension(0), 0); CAPACITY] };

    pub fn of(dimension: Dimension) -> Self {
        let mut form = Self { length: 1, ..Self::ZERO };
        form.summands[0] = (dimension, 1);
        form
    }

    pub fn summands(&self) -> &[(Dimension, i64)] {
        &self.summands[..self.length.into()]
    }

    pub fn size(&self) -> usize {
        self.length.into()
    }

    pub fn coefficient(&self, dimension: Dimension) -> i64 {
        self.summands().iter().find(|summand| summand.0 == dimension).map_or(0, |summand| summand.1)
    }

    /// `ours * self + theirs * other`, unless that is too long or too large.
    pub fn combine(&self, ours: i64, other: &Self, theirs: i64) -> Option<Self> {
        let (mut a, mut b, mut sum) = (self.summands(), other.summands(), Self::ZERO);
        while let Some(dimension) = a.first().into_iter().chain(b.first()).map(|s| s.0).min() {
            let take = |rest: &mut &[(Dimension, i64)], factor: i64| match **rest {
                [(first, coefficient), ..] if first == dimension => {
                    *rest = &rest[1..];
                    coefficient.checked_mul(factor)
                }
                _ => Some(0),
            };
            let coefficient = take(&mut a, ours)?.checked_add(take(&mut b, theirs)?)?;
            if coefficient != 0 {
                i32::try_from(coefficient).ok()?;
                *sum.summands.get_mut(usize::from(sum.length))? = (dimension, coefficient);
                sum.length += 1;
            }
        }
        Some(sum)
    }

    /// The form that all its multiples share, and the factor that gives this one back.
    pub fn normalize(mut self) -> (Self, i64) {
        let magnitudes = self.summands().iter().map(|summand| summand.1.unsigned_abs().into());
        let common = magnitudes.reduce(|a, b| if a == 1 { a } else { gcd(a, b) }).unwrap_or(1);
        let factor = if self.summands[0].1 < 0 { -(common as i64) } else { common as i64 };
        if factor != 1 {
            self.summands.iter_mut().for_each(|summand| summand.1 /= factor);
        }
        (self, factor)
    }

    pub fn evaluate(&self, range: impl Fn(Dimension) -> Interval) -> Interval {
        self.summands().iter().fold(Interval::ZERO, |sum, &(dimension, coefficient)| {
            sum + scale(range(dimension), coefficient)
        })
    }
}

/// Says that `denominator * term` is `form` plus some value in `rest`.
#[derive(Clone, Copy)]
pub(crate) struct Fraction {
    pub form: Linear,
    pub rest: Interval,
    pub denominator: i64,
}

impl Fraction {
    pub fn of(term: &Term) -> Self {
        let fraction = Self::of_operation(term).filter(|found| found.denominator < 1 << 16);
        fraction.unwrap_or(Self { form: Linear::ZERO, rest: term.range, denominator: 1 })
    }

    fn of_operation(term: &Term) -> Option<Self> {
        let (op, (a, b)) = match &term.form {
            Form::Dimension(dimension) => {
                return Some(Self {
                    form: Linear::of(*dimension),
                    rest: Interval::ZERO,
                    denominator: 1,
                });
            }
            Form::Binary(op, operands) => (op, &**operands),
            Form::Opaque | Form::Wrap(..) => return None,
        };
        let scaled = |term: &Term, factor: &Term| {
            let (factor, own) = (i64::try_from(factor.range.as_point()?).ok()?, Self::of(term));
            Some(Self {
                form: own.form.combine(factor, &Linear::ZERO, 0)?,
                rest: scale(own.rest, factor),
                ..own
            })
        };
        // `by * quotient` is the dividend less a remainder, which has one of these signs.
        let divided = |by: i128, may_be_negative: bool, may_be_positive: bool| {
            let own = Some(Self::of(a)).filter(|own| own.form.size() > 0)?;
            let remainder = Interval::new(
                (1 - by) * i128::from(may_be_negative),
                (by - 1) * i128::from(may_be_positive),
            );
            Some(Self {
                rest: own.rest - scale(remainder, own.denominator),
                denominator: own.denominator * by as i64,
                ..own
            })
        };
        match (op, b.range.as_point()) {
            (BinaryOp::Add | BinaryOp::Subtract, _) => {
                let (a, b) = (Self::of(a), Self::of(b));
                let (ours, theirs) = (
                    b.denominator,
                    if *op == BinaryOp::Add { a.denominator } else { -a.denominator },
                );
                let rest = scale(a.rest, ours) + scale(b.rest, theirs);
                Some(Self {
                    form: a.form.combine(ours, &b.form, theirs)?,
                    rest,
                    denominator: a.denominator * ours,
                })
            }
            (BinaryOp::Multiply, Some(_)) if !a.is_opaque() => scaled(a, b),
            (BinaryOp::Multiply, _) => scaled(b, a),
            (BinaryOp::Divide, Some(by @ 1..0x10000)) => {
                divided(by, a.range.low() < 0, a.range.high() > 0)
            }
            (BinaryOp::ShiftRight, Some(bits @ 0..16)) => divided(1 << bits, false, true),
            _ => None,
        }
    }
}

pub(crate) fn scale(range: Interval, factor: i64) -> Interval {
    match factor {
        1 => range,
        -1 => -range,
        _ => range * Interval::point(factor.into()),
    }
}
