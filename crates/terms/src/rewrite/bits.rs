//! Bit-vector operators other than sums and products.
//!
//! The rules aim at what a circuit cannot see cheaply: that two words are the same word, that an
//! equation defines a variable, and that a comparison is settled or narrower than it looks. Shifts,
//! masks and divisions by constants become slices, and single bits become formulas where they are
//! made of formulas. What is local to a bit is left to the circuit's own rewriting.

mod bitwise;
mod compare;
mod divide;
mod equal;
mod interval;
mod slices;
#[cfg(test)]
mod tests;

pub use interval::Residues;
use invar_base::Int;

use crate::fold::ones;
use crate::{BitsOp, Op, Sort, TermId, Terms};

/// How deep rules may call each other, and how many such calls one constructor may cause.
const DEEPEST: u32 = 10;
const MOST_CALLS: u32 = 96;

/// What the rules that recurse have used up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effort {
    depth: u32,
    calls: u32,
}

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

    /// The operation folded, or else rewritten by `rules`, or else as it is.
    fn operation(
        &mut self,
        op: BitsOp,
        sort: Sort,
        operands: &[TermId],
        rules: &dyn Fn(&mut Self) -> Option<TermId>,
    ) -> TermId {
        (self.folded(Op::Bits(op), sort, operands))
            .or_else(|| self.within_effort(rules))
            .unwrap_or_else(|| self.intern(Op::Bits(op), sort, operands))
    }

    /// Applies rules that may call constructors, unless those in progress have done too much.
    fn within_effort(&mut self, rules: &dyn Fn(&mut Self) -> Option<TermId>) -> Option<TermId> {
        let Effort { depth, calls } = self.effort;
        let calls = if depth == 0 { 0 } else { calls + 1 };
        if depth == DEEPEST || calls > MOST_CALLS {
            return None;
        }
        self.charge(5);
        self.effort = Effort { depth: depth + 1, calls };
        let result = rules(self);
        self.effort.depth = depth;
        result
    }

    fn parts<const N: usize>(&self, term: TermId, op: BitsOp) -> Option<[TermId; N]> {
        self.matches(term, Op::Bits(op))
    }

    fn is_all_zeros(&self, term: TermId) -> bool {
        self.as_number(term).is_some_and(Int::is_zero)
    }

    fn is_all_ones(&self, term: TermId) -> bool {
        self.as_number(term).is_some_and(|number| *number == ones(self.width(term)))
    }

    /// Whether a term chooses between two constants.
    fn is_choice(&self, term: TermId) -> bool {
        self.matches(term, Op::Ite)
            .is_some_and(|[_, a, b]| self.is_constant(a) && self.is_constant(b))
    }

    /// An operation on a choice between constants and a constant, as a choice between its results.
    fn on_choice(
        &mut self,
        a: TermId,
        b: TermId,
        apply: fn(&mut Self, TermId, TermId) -> TermId,
    ) -> Option<TermId> {
        if self.is_constant(b) {
            self.test_choice(a, &|terms, leaf| apply(terms, leaf, b))
        } else if self.is_constant(a) {
            self.test_choice(b, &|terms, leaf| apply(terms, a, leaf))
        } else {
            None
        }
    }
}
