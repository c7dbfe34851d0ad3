//! Division and remainder. The signed ones are the unsigned ones on magnitudes.

use invar_base::Int;
use invar_base::int_ops::BitTest;

use crate::{BitsOp, TermId, Terms};

impl Terms {
    pub fn unsigned_divide(&mut self, a: TermId, b: TermId) -> TermId {
        self.division(BitsOp::UnsignedDivide, a, b)
    }

    pub fn unsigned_remainder(&mut self, a: TermId, b: TermId) -> TermId {
        self.division(BitsOp::UnsignedRemainder, a, b)
    }

    fn division(&mut self, op: BitsOp, a: TermId, b: TermId) -> TermId {
        let (width, is_quotient) = (self.width(a), op == BitsOp::UnsignedDivide);
        self.operation(op, self.sort(a), &[a, b], &|terms| {
            let zero = terms.bits(width, 0);
            let (least, most) = terms.interval(b, false);
            if terms.interval(a, false).1 < least {
                return Some(if is_quotient { zero } else { a });
            }
            if a == b || a == zero || b == zero {
                if !is_quotient {
                    return Some(if b == zero { a } else { zero });
                }
                let [all_ones, quotient] =
                    [-1, i32::from(a == b)].map(|value| terms.bits(width, value));
                let is_by_zero = terms.equal(b, zero);
                return Some(terms.ite(is_by_zero, all_ones, quotient));
            }
            let exponent = least.bit_len().saturating_sub(1);
            if least != most || least != Int::ONE << exponent {
                return None;
            }
            let operand =
                terms.bits(width, if is_quotient { exponent.into() } else { least - Int::ONE });
            Some(if is_quotient {
                terms.shift_right(a, operand)
            } else {
                terms.bit_and(a, operand)
            })
        })
    }

    /// Whether the sign bit is set.
    pub fn is_negative(&mut self, a: TermId) -> TermId {
        let (sign, one) = (self.extract(a, self.width(a) - 1, 1), self.bits(1, 1));
        if self.interval(a, true).0 >= Int::ZERO { Self::FALSE } else { self.equal(sign, one) }
    }

    fn negate_if(&mut self, condition: TermId, a: TermId) -> TermId {
        let negated = self.negate(a);
        self.ite(condition, negated, a)
    }

    /// Truncates, like C and SMT-LIB's `bvsdiv`.
    pub fn signed_divide(&mut self, a: TermId, b: TermId) -> TermId {
        if self.as_number(b).is_some_and(Int::is_one) && self.width(b) > 1 {
            return a;
        }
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
}
