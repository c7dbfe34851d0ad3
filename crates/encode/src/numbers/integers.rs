//! Machine operators over the integers.
//!
//! Wrapping is a case split where a range spans few periods, which keeps it inside linear
//! arithmetic, and a remainder elsewhere. `|` and `^` are written with `&`. That is exact with a
//! constant or a narrow operand, and is otherwise a function of which only some laws are known.

use invar_base::Int;
use invar_base::int_ops::{BitTest, DivEuclid};
use invar_ir::{BinaryOp, Scalar};
use invar_lattices::Interval;
use invar_smt::terms::{Sort, TermId, Terms};

use super::{EXACT, Number, is_unsigned, power};
use crate::axioms::Law;
use crate::{Encoder, Precision};

/// The most periods that are told apart one by one.
const MOST_CASES: u8 = 3;
/// The widest operand of `&` that is taken bit by bit.
const MOST_BITS: u8 = 8;
/// The most amounts of a shift that are told apart one by one.
const MOST_AMOUNTS: i128 = 128;

/// The first and last `k` for which the range meets `start + k * 2^bits ..`, if they are close.
fn periods(range: Interval, start: &Int, bits: u8) -> Option<(Int, u8)> {
    let [first, last] = [range.low(), range.high()].map(|it| (it - start).div_euclid(power(bits)));
    let more = u8::try_from(last - &first).ok().filter(|&more| more < MOST_CASES)?;
    range.is_finite().then_some((first, more))
}

impl Encoder<'_> {
    pub(super) fn modulo_power(&mut self, term: TermId, exponent: impl Into<u32>) -> TermId {
        let modulus = self.terms.int(power(exponent));
        self.terms.modulo(term, modulus)
    }

    fn divide_by_power(&mut self, number: Number, exponent: u32) -> Number {
        let divisor = self.terms.int(power(exponent));
        let range = number.range.binary(BinaryOp::ShiftRight, Interval::point(exponent.into()));
        let term = self.terms.divide(number.term, divisor);
        self.number(EXACT, term, range)
    }

    pub(super) fn wrapped(&mut self, ty: Scalar, number: Number) -> Number {
        let (Some((least, _)), Scalar::Int { bits, .. }) = (ty.range(), ty) else { return number };
        if let Some(value) = self.as_int(ty, number) {
            return self.constant(ty, value);
        }
        let term = match periods(number.range, &least, bits) {
            Some((first, more)) => {
                let mut term = self.terms.offset(number.term, &(-&first << usize::from(bits)));
                for step in 1..=more {
                    let shift = (&first + step) << usize::from(bits);
                    let start = self.terms.int(&least + &shift);
                    let is_below = self.terms.less(number.term, start);
                    let shifted = self.terms.offset(number.term, &-shift);
                    term = self.terms.ite(is_below, term, shifted);
                }
                term
            }
            None => {
                let raised = self.terms.offset(number.term, &-&least);
                let remainder = self.modulo_power(raised, bits);
                self.terms.offset(remainder, &least)
            }
        };
        self.number(ty, term, number.range.wrap(ty))
    }

    /// Whether two numbers stand for the same value.
    pub(super) fn congruent(&mut self, ty: Scalar, a: Number, b: Number) -> TermId {
        let difference = self.minus(a, b);
        let Scalar::Int { bits, .. } = ty else { return self.is_zero(difference) };
        let Some((first, more)) = periods(difference.range, &Int::ZERO, bits) else {
            let (remainder, zero) = (self.modulo_power(difference.term, bits), self.terms.int(0));
            return self.terms.equal(remainder, zero);
        };
        let mut any = Terms::FALSE;
        for step in 0..=more {
            let multiple = self.whole((&first + step) << usize::from(bits));
            let is_it = self.same(difference, multiple);
            any = self.terms.or(any, is_it);
        }
        any
    }

    /// Whether `a % b` is 0, which does not depend on signs.
    pub(crate) fn divides(&mut self, ty: Scalar, a: Number, b: Number) -> TermId {
        let (a, b) = (self.exact(ty, a), self.exact(ty, b));
        let (remainder, zero) = (self.terms.modulo(a.term, b.term), self.terms.int(0));
        self.terms.equal(remainder, zero)
    }

    pub(super) fn integer_binary(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        a: Number,
        b: Number,
    ) -> Number {
        use BinaryOp::*;
        let may_defer = is_unsigned(ty) && matches!(op, Add | Subtract | Multiply | ShiftLeft)
            || op == And && b.known().is_some_and(|mask| mask >= 0);
        if op == And && a.known().is_some() && b.known().is_none() {
            return self.integer_binary(op, ty, b, a);
        }
        let a = if may_defer { a } else { self.exact(ty, a) };
        let b =
            if may_defer || matches!(op, ShiftLeft | ShiftRight) { b } else { self.exact(ty, b) };
        let range = a.range.binary(op, b.range);
        let term = match op {
            Add | Subtract | Multiply => self.ring(op, a.term, b.term),
            Divide | Remainder => self.truncating(op, a, b),
            ShiftLeft | ShiftRight => self.shifted(op, a, b),
            And => self.conjoined(a, b),
            Or | Xor => {
                let (sum, common) = (self.terms.add(a.term, b.term), self.conjoined(a, b));
                let excess =
                    self.terms.scale(common, &if op == Or { Int::ONE } else { Int::from(2) });
                self.terms.subtract(sum, excess)
            }
        };
        let result = self.number(ty, term, range);
        match ty {
            Scalar::Int { signed: true, .. } => result.within(Interval::of_type(ty)),
            // Coefficients would grow without end.
            _ if !range.is_finite() => self.wrapped(ty, result),
            _ => result,
        }
    }

    /// C's quotient and remainder are Euclid's for a dividend that is not negative.
    fn truncating(&mut self, op: BinaryOp, a: Number, b: Number) -> TermId {
        let euclid = if op == BinaryOp::Divide { Terms::divide } else { Terms::modulo };
        let zero = self.whole(0);
        let (is_negative, plain) = (self.less(a, zero), euclid(&mut self.terms, a.term, b.term));
        if is_negative == Terms::FALSE {
            return plain;
        }
        let magnitude = self.terms.negate(a.term);
        let mirrored = euclid(&mut self.terms, magnitude, b.term);
        let mirrored = self.terms.negate(mirrored);
        self.terms.ite(is_negative, mirrored, plain)
    }

    fn shifted(&mut self, op: BinaryOp, a: Number, amount: Number) -> TermId {
        let amounts = amount.range.clamp(Interval::NATURAL);
        if amounts.high() > MOST_AMOUNTS {
            let name = if op == BinaryOp::ShiftLeft { "shift_left" } else { "shift_right" };
            return self.uninterpreted(
                name,
                &[a.term, amount.term],
                Sort::Int,
                Law::None,
                Precision::Approximate,
            );
        }
        let mut result = None;
        for bits in amounts.low() as u32..=amounts.high() as u32 {
            let shifted = match op {
                BinaryOp::ShiftLeft => self.terms.scale(a.term, &power(bits)),
                _ => self.divide_by_power(a, bits).term,
            };
            let this = self.whole(bits);
            let is_less = self.less(amount, this);
            result = Some(result.map_or(shifted, |less| self.terms.ite(is_less, less, shifted)));
        }
        result.unwrap_or(a.term)
    }

    /// Written as a difference of quotients, so that adjacent pieces add up to what they came from.
    pub(super) fn integer_piece(&mut self, number: Number, first: u8, count: u8) -> Number {
        let low = self.divide_by_power(number, first.into());
        let high = self.divide_by_power(number, u32::from(first) + u32::from(count));
        let excess = self.arithmetic_with(BinaryOp::Multiply, high, power(count));
        self.minus(low, excess).within(Interval::of_type(Scalar::unsigned(count)))
    }

    /// `number & mask`, as a sum over the runs of ones in the mask.
    fn masked(&mut self, number: Number, mask: &Int) -> TermId {
        if *mask < Int::ZERO {
            let rest = self.masked(number, &!mask);
            return self.terms.subtract(number.term, rest);
        }
        let (mut sum, mut first) = (self.terms.int(0), 0);
        for end in 0..=mask.bit_len() as u32 {
            if mask.bit(end as usize) {
                continue;
            }
            if first < end {
                let high = self.divide_by_power(number, first);
                let fits = high.range.low() >= 0
                    && high.range.is_finite()
                    && Int::from(high.range.high()) < power(end - first);
                let run = if fits { high.term } else { self.modulo_power(high.term, end - first) };
                let run = self.terms.scale(run, &power(first));
                sum = self.terms.add(sum, run);
            }
            first = end + 1;
        }
        sum
    }

    fn conjoined(&mut self, a: Number, b: Number) -> TermId {
        // How many bits a number that is not negative has.
        let length = |it: Number| {
            (it.range.low() >= 0 && it.range.is_finite())
                .then(|| 128 - it.range.high().leading_zeros())
        };
        let (a, b) = if length(a).unwrap_or(u32::MAX) < length(b).unwrap_or(u32::MAX) {
            (b, a)
        } else {
            (a, b)
        };
        for (number, mask) in [(a, b), (b, a)] {
            if let Some(mask) = self.as_int(EXACT, mask) {
                return self.masked(number, &mask);
            }
        }
        let zero = self.terms.int(0);
        match length(b) {
            _ if a.term == b.term => a.term,
            Some(bits) if self.modulo_power(a.term, bits) == zero => zero,
            Some(bits) if bits <= MOST_BITS.into() => (0..bits).fold(zero, |sum, bit| {
                let [x, y] = [a, b].map(|number| {
                    let high = self.divide_by_power(number, bit);
                    self.is_odd(high)
                });
                let (both, weight) = (self.terms.and(x, y), self.terms.int(power(bit)));
                let summand = self.terms.ite(both, weight, zero);
                self.terms.add(sum, summand)
            }),
            _ => {
                let operands = [a.term.min(b.term), a.term.max(b.term)];
                self.uninterpreted(
                    "and",
                    &operands,
                    Sort::Int,
                    Law::Conjunction,
                    Precision::NeedsBits,
                )
            }
        }
    }

    /// What is true of `both`, which is `a & b`.
    pub(crate) fn conjunction_laws(&mut self, both: TermId, a: TermId, b: TermId) -> TermId {
        let terms = &mut self.terms;
        // A substitution may have made an operand a constant.
        for (number, mask) in [(a, b), (b, a)] {
            if let Some(mask) = terms.as_number(mask).cloned() {
                let masked = self.masked(Number { term: number, range: Interval::ALL }, &mask);
                return self.terms.equal(both, masked);
            }
        }
        let (zero, ones, sum) = (terms.int(0), terms.int(-1), terms.add(a, b));
        let [is_a_negative, is_b_negative, is_negative] =
            [a, b, both].map(|it| terms.less(it, zero));
        let are_negative = terms.and(is_a_negative, is_b_negative);
        let (is_same, is_a, is_above) =
            (terms.equal(a, b), terms.equal(both, a), terms.less(sum, both));
        let mut laws = vec![
            terms.equal(is_negative, are_negative),
            terms.implies(is_same, is_a),
            terms.implies(are_negative, is_above),
        ];
        for (x, is_x_negative, y) in [(a, is_a_negative, b), (b, is_b_negative, a)] {
            let (is_bounded, is_other_sign) =
                (terms.at_most(both, x), terms.not_equal(is_x_negative, is_negative));
            let (is_full, is_y) = (terms.equal(x, ones), terms.equal(both, y));
            laws.extend([terms.or(is_other_sign, is_bounded), terms.implies(is_full, is_y)]);
        }
        let [x, y, z] = [a, b, both].map(|term| self.is_odd(Number { term, range: Interval::ALL }));
        let are_odd = self.terms.and(x, y);
        laws.push(self.terms.equal(z, are_odd));
        self.terms.all(&laws)
    }
}
