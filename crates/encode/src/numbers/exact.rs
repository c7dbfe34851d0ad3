//! Arithmetic that never wraps, on numbers of type [`EXACT`].

use invar_base::Int;
use invar_ir::BinaryOp;
use invar_lattices::Interval;
use invar_smt::terms::{Sort, TermId, Terms};

use super::{EXACT, Number, bits};
use crate::{Encoder, Theory};

impl Encoder<'_> {
    /// The terms, in one sort that has at least `width` bits if it is a bit-vector's.
    pub(super) fn aligned(&mut self, numbers: [Number; 2], width: u32) -> [TermId; 2] {
        let terms = numbers.map(|number| number.term);
        match terms.map(|term| self.terms.sort(term)) {
            [Sort::Bits(a), Sort::Bits(b)] => {
                terms.map(|it| self.resized(it, width.max(a).max(b), true))
            }
            _ => terms,
        }
    }

    /// A sum, a difference or a product.
    pub(crate) fn arithmetic(&mut self, op: BinaryOp, a: Number, b: Number) -> Number {
        let range = a.range.binary(op, b.range);
        if let Some(value) = range.as_point() {
            return self.whole(value);
        }
        let width = match (self.theory, op) {
            (Theory::Integers, _) => 0,
            _ if range.is_finite() => bits::width_of_range(range),
            (_, BinaryOp::Multiply) => self.terms.width(a.term) + self.terms.width(b.term),
            _ => self.terms.width(a.term).max(self.terms.width(b.term)) + 1,
        };
        let [a, b] = self.aligned([a, b], width);
        let term = self.ring(op, a, b);
        self.number(EXACT, term, range)
    }

    pub(super) fn ring(&mut self, op: BinaryOp, a: TermId, b: TermId) -> TermId {
        match op {
            BinaryOp::Add => self.terms.add(a, b),
            BinaryOp::Subtract => self.terms.subtract(a, b),
            _ => self.terms.multiply(a, b),
        }
    }

    pub(crate) fn plus(&mut self, a: Number, b: Number) -> Number {
        if b.known() == Some(0) { a } else { self.arithmetic(BinaryOp::Add, a, b) }
    }

    pub(crate) fn minus(&mut self, a: Number, b: Number) -> Number {
        self.arithmetic(BinaryOp::Subtract, a, b)
    }

    pub(crate) fn plus_constant(&mut self, number: Number, amount: i64) -> Number {
        let amount = self.whole(amount);
        self.plus(number, amount)
    }

    pub(crate) fn less(&mut self, a: Number, b: Number) -> TermId {
        if a.range.high() < b.range.low() || a.range.low() >= b.range.high() {
            return Terms::bool(a.range.high() < b.range.low());
        }
        let [a, b] = self.aligned([a, b], 0);
        match self.theory {
            Theory::Integers => self.terms.less(a, b),
            Theory::Bits => self.terms.signed_less(a, b),
        }
    }

    pub(crate) fn at_most(&mut self, a: Number, b: Number) -> TermId {
        let reverse = self.less(b, a);
        self.terms.not(reverse)
    }

    /// Also for two normalised numbers of any one type.
    pub(crate) fn same(&mut self, a: Number, b: Number) -> TermId {
        match a.range.meet(b.range) {
            None => Terms::FALSE,
            Some(_) if a.known().is_some() && b.known().is_some() => Terms::TRUE,
            Some(_) => {
                let [a, b] = self.aligned([a, b], 0);
                self.terms.equal(a, b)
            }
        }
    }

    pub(crate) fn is_zero(&mut self, number: Number) -> TermId {
        let zero = self.whole(0);
        self.same(number, zero)
    }

    pub(crate) fn between(&mut self, number: Number, least: &Int, greatest: &Int) -> TermId {
        let (low, high) = (self.whole(least.clone()), self.whole(greatest.clone()));
        if least == greatest {
            return self.same(number, low);
        }
        let (above, below) = (self.at_most(low, number), self.at_most(number, high));
        self.terms.and(above, below)
    }

    pub(crate) fn negated(&mut self, number: Number) -> Number {
        self.arithmetic_with(BinaryOp::Multiply, number, Int::NEG_ONE)
    }

    pub(crate) fn arithmetic_with(
        &mut self,
        op: BinaryOp,
        number: Number,
        constant: Int,
    ) -> Number {
        let constant = self.whole(constant);
        self.arithmetic(op, number, constant)
    }

    /// The greater of two numbers, or else the less.
    pub(crate) fn extreme(&mut self, a: Number, b: Number, is_greatest: bool) -> Number {
        let (is_less, pick) = (self.less(a, b), if is_greatest { i128::max } else { i128::min });
        let range =
            Interval::new(pick(a.range.low(), b.range.low()), pick(a.range.high(), b.range.high()));
        let (then, otherwise) = if is_greatest { (b, a) } else { (a, b) };
        self.choose(EXACT, is_less, then, otherwise).within(range)
    }
}
