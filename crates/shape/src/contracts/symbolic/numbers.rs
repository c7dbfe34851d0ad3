//! C's integers as mathematical ones. What has no exact term here is left to the caller as `None`.

use invar_base::Int;
use invar_ir::*;
use invar_reach::{Sort, TermId, Terms};

use super::Machine;

impl Machine<'_> {
    /// A formula as 0 or 1.
    pub(super) fn integer(&mut self, term: TermId) -> TermId {
        if self.logic.terms.sort(term) != Sort::Bool {
            return term;
        }
        let one = self.logic.terms.int(1);
        self.logic.terms.ite(term, one, self.zero)
    }

    pub(super) fn between(&mut self, least: Int, term: TermId, greatest: Int) -> TermId {
        let terms = &mut self.logic.terms;
        let (least, greatest) = (terms.int(least), terms.int(greatest));
        let bounds = [terms.at_most(least, term), terms.at_most(term, greatest)];
        terms.all(&bounds)
    }

    pub(super) fn in_range(&mut self, ty: Scalar, term: TermId) -> TermId {
        match ty.range().filter(|_| self.logic.terms.sort(term) == Sort::Int) {
            Some((least, greatest)) => self.between(least, term, greatest),
            None => Terms::TRUE,
        }
    }

    /// The value of an integer type that is congruent to an integer.
    pub(super) fn wrap(&mut self, ty: Scalar, term: TermId) -> TermId {
        let Some((least, greatest)) = ty.range() else { return term };
        let terms = &mut self.logic.terms;
        let (modulus, shifted) = (terms.int(greatest - &least + 1), terms.offset(term, &-&least));
        let rest = terms.modulo(shifted, modulus);
        if ty == Scalar::BOOL {
            terms.not_equal(rest, self.zero)
        } else {
            terms.offset(rest, &least)
        }
    }

    pub(super) fn convert(&mut self, from: Scalar, to: Scalar, term: TermId) -> TermId {
        let term = self.integer(term);
        match (from.range(), to.range()) {
            (Some(from), Some(range))
                if range.0 <= from.0 && from.1 <= range.1 && to != Scalar::BOOL =>
            {
                term
            }
            _ => self.wrap(to, term),
        }
    }

    /// An exact result, as an operation of this type gives it.
    pub(super) fn finish(&mut self, ty: Scalar, exact: TermId) -> TermId {
        if matches!(ty, Scalar::Int { signed: false, .. }) { self.wrap(ty, exact) } else { exact }
    }

    pub(super) fn exact_unary(&mut self, op: UnaryOp, operand: TermId) -> TermId {
        let operand = self.integer(operand);
        let negated = self.logic.terms.negate(operand);
        self.logic.terms.offset(negated, &-Int::from(op == UnaryOp::Not))
    }

    pub(super) fn exact_binary(
        &mut self,
        op: BinaryOp,
        left: TermId,
        right: TermId,
    ) -> Option<TermId> {
        let (left, right) = (self.integer(left), self.integer(right));
        let terms = &mut self.logic.terms;
        let constant = terms.as_number(right).cloned();
        if let (Some(left), Some(right)) = (terms.as_number(left), &constant) {
            return arithmetic::exact(op, left, right).map(|result| terms.int(result));
        }
        let power = || arithmetic::exact(BinaryOp::ShiftLeft, &Int::ONE, constant.as_ref()?);
        Some(match op {
            BinaryOp::Add => terms.add(left, right),
            BinaryOp::Subtract => terms.subtract(left, right),
            BinaryOp::Multiply => terms.multiply(left, right),
            BinaryOp::Divide | BinaryOp::Remainder => {
                constant.filter(|divisor| *divisor != Int::ZERO)?;
                let of = if op == BinaryOp::Divide { Terms::divide } else { Terms::modulo };
                let (is_negative, size) = (terms.less(left, self.zero), terms.negate(left));
                let (upward, downward) = (of(terms, left, right), of(terms, size, right));
                let downward = terms.negate(downward);
                terms.ite(is_negative, downward, upward)
            }
            BinaryOp::ShiftLeft => terms.scale(left, &power()?),
            BinaryOp::ShiftRight => {
                let divisor = terms.int(power()?);
                terms.divide(left, divisor)
            }
            BinaryOp::And => {
                let is_mask = |mask: &Int| *mask >= Int::ZERO && mask & (mask + 1) == Int::ZERO;
                let modulus = terms.int(constant.filter(is_mask)? + 1);
                terms.modulo(left, modulus)
            }
            BinaryOp::Or | BinaryOp::Xor => return None,
        })
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        left: TermId,
        right: TermId,
    ) -> TermId {
        let (left, right) = match comparison {
            Comparison::Equal | Comparison::NotEqual => (left, right),
            _ => (self.integer(left), self.integer(right)),
        };
        let terms = &mut self.logic.terms;
        match comparison {
            Comparison::Equal => terms.equal(left, right),
            Comparison::NotEqual => terms.not_equal(left, right),
            Comparison::Less => terms.less(left, right),
            Comparison::LessOrEqual => terms.at_most(left, right),
        }
    }
}
