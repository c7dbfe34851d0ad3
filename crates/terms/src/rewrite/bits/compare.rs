//! Ordering, signed and unsigned.

use invar_base::Int;

use super::interval::limits;
use crate::{BitsOp, Linear, Op, Sort, TermId, Terms, signed};

impl Terms {
    pub fn unsigned_less(&mut self, a: TermId, b: TermId) -> TermId {
        self.bits_less(a, b, false)
    }

    pub fn signed_less(&mut self, a: TermId, b: TermId) -> TermId {
        self.bits_less(a, b, true)
    }

    fn bits_less(&mut self, a: TermId, b: TermId, is_signed: bool) -> TermId {
        let op = if is_signed { BitsOp::SignedLess } else { BitsOp::UnsignedLess };
        self.operation(op, Sort::Bool, &[a, b], &|terms| {
            (terms.less_by_ranges(a, b, is_signed))
                .or_else(|| {
                    terms.on_choice(
                        a,
                        b,
                        if is_signed { Self::signed_less } else { Self::unsigned_less },
                    )
                })
                .or_else(|| terms.less_on_fewer_bits(a, b, is_signed))
                .or_else(|| terms.less_with_offset(a, b, is_signed))
        })
    }

    /// Also leaves a constant only on the right, and never next to an end of the range.
    fn less_by_ranges(&mut self, a: TermId, b: TermId, is_signed: bool) -> Option<TermId> {
        let (left, right, width) =
            (self.interval(a, is_signed), self.interval(b, is_signed), self.width(a));
        if a == b || left.0 >= right.1 || left.1 < right.0 {
            return Some(Self::bool(a != b && left.1 < right.0));
        }
        if self.is_constant(a) {
            let next = self.bits(width, left.0 + Int::ONE);
            let is_at_most = self.bits_less(b, next, is_signed);
            return Some(self.not(is_at_most));
        }
        let (bound, (least, most)) =
            (self.is_constant(b).then_some(right.0)?, limits(width, is_signed));
        if bound == most {
            Some(self.not_equal(a, b))
        } else if bound == &least + Int::ONE {
            let least = self.bits(width, least);
            Some(self.equal(a, least))
        } else {
            (is_signed && bound.is_zero()).then(|| self.is_negative(a))
        }
    }

    fn less_on_fewer_bits(&mut self, a: TermId, b: TermId, is_signed: bool) -> Option<TermId> {
        if let (Some([a]), Some([b])) = (self.parts(a, BitsOp::Not), self.parts(b, BitsOp::Not)) {
            return Some(self.bits_less(b, a, is_signed));
        }
        if let Some([a, b]) = self.without_sign_copies(a, b) {
            return Some(self.bits_less(a, b, is_signed));
        }
        let ([_, low], other) = (self.parts(a, BitsOp::Concat)?, self.parts(b, BitsOp::Concat));
        let kept = self.width(low).max(other.map_or(0, |[_, low]| self.width(low)));
        if other.is_none() && !self.is_constant(b) {
            return None;
        }
        let [upper, other] = [a, b].map(|word| self.extract(word, kept, self.width(word) - kept));
        (upper == other).then(|| {
            let [a, b] = [a, b].map(|word| self.extract(word, 0, kept));
            self.unsigned_less(a, b)
        })
    }

    /// Two words without the top bits that only repeat the sign in both.
    pub(super) fn without_sign_copies(&mut self, a: TermId, b: TermId) -> Option<[TermId; 2]> {
        let extended = |term| self.parts(term, BitsOp::SignExtend).map(|[inner]| self.width(inner));
        let kept = extended(a).max(extended(b))?;
        let fits = |term| {
            let (least, most) = limits(kept, true);
            extended(term).is_some()
                || self
                    .as_number(term)
                    .is_some_and(|number| (least..=most).contains(&signed(self.width(a), number)))
        };
        (fits(a) && fits(b)).then(|| [a, b].map(|word| self.extract(word, 0, kept)))
    }

    /// `x < x + c` says that the sum does not wrap, and `y < x + 1` is nearly `y <= x`.
    fn less_with_offset(&mut self, a: TermId, b: TermId, is_signed: bool) -> Option<TermId> {
        if self.op(a) != Op::Sum && self.op(b) != Op::Sum {
            return None;
        }
        let (sort, (least, most)) = (self.sort(a), limits(self.width(a), is_signed));
        let mut difference = self.combination(b, &Int::NEG_ONE, a);
        difference.normalize(sort);
        if difference.monomials.is_empty() && !difference.constant.is_zero() {
            let is_left_plain = self.op(a) != Op::Sum;
            let (word, step) =
                if is_left_plain { (a, difference.constant) } else { (b, -difference.constant) };
            let bound = self.number(sort, least - step);
            let stays = self.bits_less(word, bound, is_signed);
            return Some(self.literal(stays, is_left_plain));
        }
        let Linear { constant, monomials } = self.linear(b);
        let [(base, factor)] = &monomials[..] else { return None };
        (constant.is_one() && factor.is_one()).then(|| {
            let (is_beyond, most) = (self.bits_less(*base, a, is_signed), self.number(sort, most));
            let wraps = self.equal(*base, most);
            let fails = self.or(is_beyond, wraps);
            self.not(fails)
        })
    }
}
