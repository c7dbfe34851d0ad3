//! The IR's integer operators, in either theory.
//!
//! A [`Number`] is a term with a range that holds on the path that computed it. What it stands for
//! depends on its type and on the theory:
//!
//! | Type | Over the integers | Over bit-vectors |
//! |---|---|---|
//! | `BOOL` | A formula | A formula |
//! | A machine integer | Any integer that is congruent to the value | Its bits |
//! | [`EXACT`] | The value | Two's complement, as wide as it needs to be |
//!
//! So over the integers, unsigned sums, products and narrowings cost nothing. They are wrapped when
//! something needs the value itself, and then only if the range does not fit.

mod bits;
mod exact;
mod floats;
mod integers;
pub(crate) mod monotone;
mod tables;

use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, Scalar, UnaryOp, arithmetic};
use invar_lattices::{Interval, Lattice};
use invar_smt::terms::{Sort, TermId, Terms, signed};

pub(crate) use self::tables::Table;
use crate::{Encoder, Theory};

/// The type of offsets, sizes and all else that must not wrap.
pub(crate) const EXACT: Scalar = Scalar::Unbounded { bytes: 8 };

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Number {
    pub term: TermId,
    pub range: Interval,
}

impl Number {
    pub fn truth(formula: TermId) -> Self {
        let (low, high) = (formula == Terms::TRUE, formula != Terms::FALSE);
        Self { term: formula, range: Interval::new(low.into(), high.into()) }
    }

    pub fn known(self) -> Option<i128> {
        self.range.as_point()
    }

    /// With what else is known of its value.
    pub fn within(self, range: Interval) -> Self {
        Self { range: self.range.clamp(range), ..self }
    }
}

pub(crate) fn power(exponent: impl Into<u32>) -> Int {
    Int::ONE << exponent.into() as usize
}

fn is_unsigned(ty: Scalar) -> bool {
    matches!(ty, Scalar::Int { signed: false, .. })
}

impl Encoder<'_> {
    pub(crate) fn sort_of(&self, ty: Scalar) -> Sort {
        match (ty, self.theory) {
            (Scalar::BOOL, _) => Sort::Bool,
            (_, Theory::Integers) => Sort::Int,
            (Scalar::Int { bits, .. }, Theory::Bits) => Sort::Bits(bits.into()),
            (_, Theory::Bits) => Sort::Bits(bits::WIDEST_CONSTANT),
        }
    }

    /// The value of an integer type that is congruent to `value`.
    pub(crate) fn constant(&mut self, ty: Scalar, value: Int) -> Number {
        let range = Interval::of_int(&value);
        let (value, range) = if range.fits(ty) {
            (value, range)
        } else {
            let value = ty.wrap(value);
            let range = Interval::of_int(&value);
            (value, range)
        };
        let term = match (ty, self.theory) {
            (Scalar::BOOL, _) => Terms::bool(!value.is_zero()),
            (Scalar::Unbounded { .. }, Theory::Bits) => {
                self.terms.bits(bits::width_of(&value), value)
            }
            _ => self.terms.number(self.sort_of(ty), value),
        };
        Number { term, range }
    }

    pub(crate) fn whole(&mut self, value: impl Into<Int>) -> Number {
        self.constant(EXACT, value.into())
    }

    /// The value of a number that is a constant.
    pub(crate) fn as_int(&self, ty: Scalar, number: Number) -> Option<Int> {
        if let Some(value) = number.known().filter(|_| number.range.fits(ty)) {
            return Some(value.into());
        }
        let value = self.terms.as_number(number.term)?;
        Some(match self.terms.sort(number.term) {
            Sort::Bits(width) if !is_unsigned(ty) => signed(width, value),
            _ => ty.wrap(value.clone()),
        })
    }

    /// A number that is a constant in both its term and its range, if it is in either.
    pub(crate) fn number(&mut self, ty: Scalar, term: TermId, range: Interval) -> Number {
        if ty == Scalar::BOOL {
            return Number::truth(range.as_point().map_or(term, |value| Terms::bool(value != 0)));
        }
        let number = Number { term, range };
        match self.as_int(ty, number).or(number.known().map(Int::from)) {
            Some(value) => self.constant(ty, value),
            None => number,
        }
    }

    /// A term that is known to be a value of its type.
    pub(crate) fn of_type(&mut self, ty: Scalar, term: TermId) -> Number {
        let range = match (ty, self.terms.sort(term)) {
            (Scalar::Unbounded { .. }, Sort::Bits(width @ ..128)) => {
                Interval::of_type(Scalar::signed(width as u8))
            }
            _ => Interval::of_type(ty),
        };
        self.number(ty, term, range)
    }

    /// The same value, with a term that equals it.
    pub(crate) fn normalised(&mut self, ty: Scalar, number: Number) -> Number {
        match self.theory {
            Theory::Integers if !number.range.fits(ty) => self.wrapped(ty, number),
            _ => number,
        }
    }

    /// The value, as a number of type [`EXACT`].
    pub(crate) fn exact(&mut self, ty: Scalar, number: Number) -> Number {
        match (ty, self.theory) {
            (Scalar::BOOL, _) => {
                let (one, zero) = (self.whole(1), self.whole(0));
                self.choose(EXACT, number.term, one, zero)
            }
            (Scalar::Int { bits, signed: false }, Theory::Bits) => {
                Number { term: self.terms.zero_extend(number.term, u32::from(bits) + 1), ..number }
            }
            _ => self.normalised(ty, number),
        }
    }

    pub(crate) fn convert(&mut self, number: Number, from: Scalar, to: Scalar) -> Number {
        if from == to {
            return number;
        }
        if let Some(value) = self.as_int(from, number) {
            return self.constant(to, value);
        }
        match (from, to, self.theory) {
            (Scalar::BOOL, ..) => {
                let (one, zero) = (self.constant(to, Int::ONE), self.constant(to, Int::ZERO));
                self.choose(to, number.term, one, zero)
            }
            (_, Scalar::BOOL, _) => Number::truth(self.is_odd(number)),
            (Scalar::Int { bits: wide, .. }, Scalar::Int { bits, .. }, Theory::Integers)
                if bits <= wide =>
            {
                number
            }
            (_, Scalar::Int { bits, .. }, Theory::Bits) => {
                let term = self.resized(number.term, bits.into(), !is_unsigned(from));
                self.number(to, term, number.range.wrap(to))
            }
            _ => self.exact(from, number),
        }
    }

    fn is_odd(&mut self, number: Number) -> TermId {
        let bit = match self.theory {
            Theory::Bits => self.terms.extract(number.term, 0, 1),
            Theory::Integers if number.range.fits(Scalar::BOOL) => number.term,
            Theory::Integers => self.modulo_power(number.term, 1u8),
        };
        let one = self.terms.number(self.terms.sort(bit), Int::ONE);
        self.terms.equal(bit, one)
    }

    pub(crate) fn choose(
        &mut self,
        ty: Scalar,
        condition: TermId,
        then: Number,
        otherwise: Number,
    ) -> Number {
        if let Some(holds) = self.terms.as_bool(condition) {
            return if holds { then } else { otherwise };
        }
        let range = then.range.join(&otherwise.range);
        if then.term == otherwise.term {
            return Number { range, ..then };
        }
        let [then, otherwise] = [then, otherwise].map(|it| self.number(ty, it.term, it.range));
        let [then, otherwise] = self.aligned([then, otherwise], 0);
        let term = self.terms.ite(condition, then, otherwise);
        self.number(ty, term, range)
    }

    pub(crate) fn compare(&mut self, op: Comparison, ty: Scalar, a: Number, b: Number) -> TermId {
        let is_order = matches!(op, Comparison::Less | Comparison::LessOrEqual);
        let is_exact = a.range.fits(ty) && b.range.fits(ty);
        let truth = (a.range - b.range).compare_with_zero(op);
        if is_exact && truth.may_be(true) != truth.may_be(false) {
            return Terms::bool(truth.may_be(true));
        }
        if !is_order {
            let equal = match self.theory {
                Theory::Integers if !is_exact => self.congruent(ty, a, b),
                _ => self.same(a, b),
            };
            return self.terms.literal(equal, op == Comparison::Equal);
        }
        let (low, high) = if op == Comparison::Less { (a, b) } else { (b, a) };
        let less = if self.theory == Theory::Bits && is_unsigned(ty) && ty != Scalar::BOOL {
            self.terms.unsigned_less(low.term, high.term)
        } else {
            let (low, high) = (self.exact(ty, low), self.exact(ty, high));
            self.less(low, high)
        };
        self.terms.literal(less, op == Comparison::Less)
    }

    pub(crate) fn unary(&mut self, op: UnaryOp, ty: Scalar, operand: Number) -> Number {
        let start = self.constant(ty, if op == UnaryOp::Not { Int::NEG_ONE } else { Int::ZERO });
        match (op, ty, self.theory) {
            (UnaryOp::Not, Scalar::BOOL, _) => Number::truth(self.terms.not(operand.term)),
            (UnaryOp::Not, _, Theory::Bits) => {
                let term = self.terms.bit_not(operand.term);
                self.number(ty, term, start.range - operand.range)
            }
            _ => self.binary(BinaryOp::Subtract, ty, start, operand),
        }
    }

    /// The amount of a shift is of type [`EXACT`].
    pub(crate) fn binary(&mut self, op: BinaryOp, ty: Scalar, a: Number, mut b: Number) -> Number {
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        if let Some((a, b)) =
            self.as_int(ty, a).zip(self.as_int(if is_shift { EXACT } else { ty }, b))
            && let Some(result) = arithmetic::exact(op, &a, &b)
        {
            return self.constant(ty, result);
        }
        if let (true, Scalar::Int { bits, .. }) = (is_shift, ty) {
            b = b.within(Interval::new(0, i128::from(bits) - 1));
        }
        match (ty, op, self.theory) {
            (Scalar::BOOL, BinaryOp::And | BinaryOp::Multiply, _) => {
                Number::truth(self.terms.and(a.term, b.term))
            }
            (Scalar::BOOL, BinaryOp::Or, _) => Number::truth(self.terms.or(a.term, b.term)),
            (Scalar::BOOL, BinaryOp::Xor | BinaryOp::Add | BinaryOp::Subtract, _) => {
                Number::truth(self.terms.not_equal(a.term, b.term))
            }
            // The guards leave only a divisor of 1 and an amount of 0.
            (Scalar::BOOL, BinaryOp::Remainder, _) => Number::truth(Terms::FALSE),
            (Scalar::BOOL, ..) => a,
            (_, _, Theory::Integers) => self.integer_binary(op, ty, a, b),
            (_, _, Theory::Bits) => self.bits_binary(op, ty, a, b),
        }
    }

    /// Whether the exact result of an operation lies in its type.
    pub(crate) fn fits(&mut self, op: BinaryOp, ty: Scalar, a: Number, b: Number) -> TermId {
        let (Some((least, greatest)), Scalar::Int { bits, .. }) = (ty.range(), ty) else {
            return Terms::TRUE;
        };
        let a = self.exact(ty, a);
        if op == BinaryOp::ShiftLeft {
            // Each amount bounds the operand, and those from the width up do so alike.
            let mut holds = Terms::TRUE;
            let [first, last] =
                [b.range.low(), b.range.high()].map(|it| it.clamp(0, bits.into()) as usize);
            for amount in first.max(1)..=last {
                let limit = self.whole(amount);
                let is_short = self.less(b, limit);
                let is_inside = self.between(a, &-(-&least >> amount), &(&greatest >> amount));
                let either = self.terms.or(is_short, is_inside);
                holds = self.terms.and(holds, either);
            }
            return holds;
        }
        let b = self.exact(ty, b);
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
            let is_least = self.between(a, &least, &least);
            let is_minus_one = self.between(b, &Int::NEG_ONE, &Int::NEG_ONE);
            let overflows = self.terms.and(is_least, is_minus_one);
            return self.terms.not(overflows);
        }
        let result = self.arithmetic(op, a, b);
        self.between(result, &least, &greatest)
    }

    /// `count` bits of an unsigned number of `width` bits, from bit `first` up.
    pub(crate) fn piece(&mut self, number: Number, width: u8, first: u8, count: u8) -> Number {
        let (from, ty) = (Scalar::unsigned(width), Scalar::unsigned(count));
        if count == width {
            return number;
        }
        if let Some(value) = self.as_int(from, number) {
            return self.constant(ty, value >> usize::from(first));
        }
        let piece = match self.theory {
            Theory::Integers => self.integer_piece(number, first, count),
            Theory::Bits => Number {
                term: self.terms.extract(number.term, first.into(), count.into()),
                range: Interval::of_type(ty),
            },
        };
        if count == 1 {
            Number::truth(self.is_odd(piece))
        } else {
            self.number(ty, piece.term, piece.range)
        }
    }

    /// Puts the bits of one unsigned number above those of another. Each comes with its width.
    pub(crate) fn joined(
        &mut self,
        (high, above): (Number, u8),
        (low, below): (Number, u8),
    ) -> Number {
        let ty = Scalar::unsigned(above + below);
        let [upper, lower] =
            [(high, above), (low, below)].map(|(it, bits)| self.exact(Scalar::unsigned(bits), it));
        let range = upper.range * Interval::of_int(&power(below)) + lower.range;
        let term = match self.theory {
            Theory::Integers => {
                let upper = self.terms.scale(upper.term, &power(below));
                self.terms.add(upper, lower.term)
            }
            Theory::Bits => {
                let [high, low] =
                    [(high, upper, above), (low, lower, below)].map(|(own, exact, bits)| {
                        if bits == 1 { self.resized(exact.term, 1, true) } else { own.term }
                    });
                self.terms.concat(high, low)
            }
        };
        self.number(ty, term, range)
    }
}
