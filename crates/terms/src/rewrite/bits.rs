//! Bit-vector operators other than sums and products.

use invar_base::Int;

use crate::fold::ones;
use crate::{BitsOp, Op, Sort, TermId, Terms};

impl Terms {
    pub(super) fn build_bits(&mut self, op: BitsOp, sort: Sort, operands: &[TermId]) -> TermId {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let width = if let Sort::Bits(width) = sort { width } else { 1 };
        match op {
            BitsOp::Not => self.bit_not(a),
            BitsOp::And => self.bit_and(a, b),
            BitsOp::Xor => self.bit_xor(a, b),
            BitsOp::UnsignedDivide => self.unsigned_divide(a, b),
            BitsOp::UnsignedRemainder => self.unsigned_remainder(a, b),
            BitsOp::ShiftLeft => self.shift_left(a, b),
            BitsOp::ShiftRight => self.shift_right(a, b),
            BitsOp::ShiftRightSigned => self.shift_right_signed(a, b),
            BitsOp::Concat => self.concat(a, b),
            BitsOp::Extract(low) => self.extract(a, low, width),
            BitsOp::SignExtend => self.sign_extend(a, width),
            BitsOp::UnsignedLess => self.unsigned_less(a, b),
            BitsOp::SignedLess => self.signed_less(a, b),
        }
    }

    fn operation(&mut self, op: BitsOp, sort: Sort, operands: &[TermId]) -> TermId {
        self.folded(Op::Bits(op), sort, operands)
            .unwrap_or_else(|| self.intern(Op::Bits(op), sort, operands))
    }

    pub(super) fn equal_bits(&mut self, a: TermId, b: TermId) -> TermId {
        for (choice, constant) in [(a, b), (b, a)] {
            if self.is_constant(constant)
                && let Some(test) =
                    self.test_choice(choice, &|terms, leaf| terms.equal(leaf, constant))
            {
                return test;
            }
        }
        self.equation(a, b)
    }

    pub fn bit_not(&mut self, a: TermId) -> TermId {
        match self.matches(a, Op::Bits(BitsOp::Not)) {
            Some([inner]) => inner,
            None => self.operation(BitsOp::Not, self.sort(a), &[a]),
        }
    }

    pub fn bit_and(&mut self, a: TermId, b: TermId) -> TermId {
        for (mask, other) in [(a, b), (b, a)] {
            match self.as_number(mask) {
                Some(number) if number.is_zero() => return mask,
                Some(number) if *number == ones(self.width(a)) => return other,
                _ => {}
            }
        }
        if a == b { a } else { self.operation(BitsOp::And, self.sort(a), &[a.min(b), a.max(b)]) }
    }

    pub fn bit_or(&mut self, a: TermId, b: TermId) -> TermId {
        let (a, b) = (self.bit_not(a), self.bit_not(b));
        let neither = self.bit_and(a, b);
        self.bit_not(neither)
    }

    pub fn bit_xor(&mut self, a: TermId, b: TermId) -> TermId {
        if a == b {
            return self.bits(self.width(a), 0);
        }
        self.operation(BitsOp::Xor, self.sort(a), &[a.min(b), a.max(b)])
    }

    pub fn unsigned_divide(&mut self, a: TermId, b: TermId) -> TermId {
        self.operation(BitsOp::UnsignedDivide, self.sort(a), &[a, b])
    }

    pub fn unsigned_remainder(&mut self, a: TermId, b: TermId) -> TermId {
        self.operation(BitsOp::UnsignedRemainder, self.sort(a), &[a, b])
    }

    /// Whether the sign bit is set.
    pub fn is_negative(&mut self, a: TermId) -> TermId {
        let (sign, one) = (self.extract(a, self.width(a) - 1, 1), self.bits(1, 1));
        self.equal(sign, one)
    }

    fn negate_if(&mut self, condition: TermId, a: TermId) -> TermId {
        let negated = self.negate(a);
        self.ite(condition, negated, a)
    }

    /// Truncates, like C and SMT-LIB's `bvsdiv`.
    pub fn signed_divide(&mut self, a: TermId, b: TermId) -> TermId {
        let (a_is_negative, b_is_negative) = (self.is_negative(a), self.is_negative(b));
        let (a, b) = (self.negate_if(a_is_negative, a), self.negate_if(b_is_negative, b));
        let (quotient, signs_differ) =
            (self.unsigned_divide(a, b), self.not_equal(a_is_negative, b_is_negative));
        self.negate_if(signs_differ, quotient)
    }

    /// Has the dividend's sign, like C and SMT-LIB's `bvsrem`.
    pub fn signed_remainder(&mut self, a: TermId, b: TermId) -> TermId {
        let (a_is_negative, b_is_negative) = (self.is_negative(a), self.is_negative(b));
        let (a, b) = (self.negate_if(a_is_negative, a), self.negate_if(b_is_negative, b));
        let remainder = self.unsigned_remainder(a, b);
        self.negate_if(a_is_negative, remainder)
    }

    /// The amount has the value's width, in all three shifts.
    pub fn shift_left(&mut self, a: TermId, amount: TermId) -> TermId {
        self.operation(BitsOp::ShiftLeft, self.sort(a), &[a, amount])
    }

    pub fn shift_right(&mut self, a: TermId, amount: TermId) -> TermId {
        self.operation(BitsOp::ShiftRight, self.sort(a), &[a, amount])
    }

    pub fn shift_right_signed(&mut self, a: TermId, amount: TermId) -> TermId {
        self.operation(BitsOp::ShiftRightSigned, self.sort(a), &[a, amount])
    }

    pub fn concat(&mut self, high: TermId, low: TermId) -> TermId {
        self.operation(BitsOp::Concat, Sort::Bits(self.width(high) + self.width(low)), &[high, low])
    }

    /// `width` bits, from bit `low` upwards.
    pub fn extract(&mut self, a: TermId, low: u32, width: u32) -> TermId {
        debug_assert!(width > 0 && low + width <= self.width(a));
        if width == self.width(a) {
            a
        } else {
            self.operation(BitsOp::Extract(low), Sort::Bits(width), &[a])
        }
    }

    /// To `width` bits in all.
    pub fn zero_extend(&mut self, a: TermId, width: u32) -> TermId {
        if width == self.width(a) {
            return a;
        }
        let zeros = self.bits(width - self.width(a), Int::ZERO);
        self.concat(zeros, a)
    }

    /// To `width` bits in all.
    pub fn sign_extend(&mut self, a: TermId, width: u32) -> TermId {
        if width == self.width(a) {
            a
        } else {
            self.operation(BitsOp::SignExtend, Sort::Bits(width), &[a])
        }
    }

    pub fn unsigned_less(&mut self, a: TermId, b: TermId) -> TermId {
        if a == b { Self::FALSE } else { self.operation(BitsOp::UnsignedLess, Sort::Bool, &[a, b]) }
    }

    pub fn signed_less(&mut self, a: TermId, b: TermId) -> TermId {
        if a == b { Self::FALSE } else { self.operation(BitsOp::SignedLess, Sort::Bool, &[a, b]) }
    }
}
