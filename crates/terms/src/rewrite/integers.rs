//! Comparison of integers.

use invar_base::Int;
use invar_base::int_ops::{Abs, DivEuclid, Gcd};

use crate::{Linear, Op, Sort, TermId, Terms};

/// Divides the coefficients by their greatest common divisor, which is returned, with the sign
/// that makes the first one positive. The constant is left alone.
fn make_primitive(linear: &mut Linear) -> Int {
    let first = &linear.monomials[0].1;
    let mut divisor = first.abs();
    for (_, coefficient) in &linear.monomials[1..] {
        if !divisor.is_one() {
            divisor = divisor.gcd(coefficient).into();
        }
    }
    divisor *= first.signum();
    if !divisor.is_one() {
        linear.monomials.iter_mut().for_each(|(_, coefficient)| *coefficient /= &divisor);
    }
    divisor
}

impl Terms {
    /// `a <= b`, of integers.
    pub fn at_most(&mut self, a: TermId, b: TermId) -> TermId {
        self.at_most_zero(self.combination(a, &Int::NEG_ONE, b))
    }

    /// `a < b`, of integers.
    pub fn less(&mut self, a: TermId, b: TermId) -> TermId {
        let reverse = self.at_most(b, a);
        self.not(reverse)
    }

    /// `linear <= 0`, over the integers.
    pub fn at_most_zero(&mut self, mut linear: Linear) -> TermId {
        linear.normalize(Sort::Int);
        if let Some((low, high)) = self.integer_range(&linear)
            && (high <= Int::ZERO || low > Int::ZERO)
        {
            return Self::bool(high <= Int::ZERO);
        }
        let divisor = make_primitive(&mut linear);
        let constant = std::mem::take(&mut linear.constant);
        let is_upper = divisor > Int::ZERO;
        // A lower bound is the negation of an upper one.
        let bound = if is_upper {
            (-constant).div_euclid(divisor)
        } else {
            (constant - Int::ONE).div_euclid(-divisor)
        };
        let (form, bound) = (self.sum(Sort::Int, linear), self.int(bound));
        let atom = self
            .test_choice(form, &|terms, leaf| terms.at_most(leaf, bound))
            .unwrap_or_else(|| self.intern(Op::AtMost, Sort::Bool, &[form, bound]));
        self.literal(atom, is_upper)
    }

    pub(super) fn equal_integers(&mut self, a: TermId, b: TermId) -> TermId {
        self.equal_to_zero(self.combination(a, &Int::NEG_ONE, b))
    }

    /// `linear = 0`, over the integers.
    pub fn equal_to_zero(&mut self, mut linear: Linear) -> TermId {
        linear.normalize(Sort::Int);
        match self.integer_range(&linear) {
            Some((low, high)) if low > Int::ZERO || high < Int::ZERO => return Self::FALSE,
            Some((low, high)) if low == high => return Self::TRUE,
            _ => {}
        }
        let divisor = make_primitive(&mut linear);
        let constant = std::mem::take(&mut linear.constant);
        if !(&constant % &divisor).is_zero() {
            return Self::FALSE;
        }
        if let [(x, x_factor), (y, y_factor)] = &linear.monomials[..]
            && constant.is_zero()
            && x_factor.is_one()
            && *y_factor == Int::NEG_ONE
        {
            return self.equal_remainders(*x, *y).unwrap_or_else(|| self.equation(*x, *y));
        }
        let (form, value) = (self.sum(Sort::Int, linear), self.int(-constant / divisor));
        self.test_choice(form, &|terms, leaf| terms.equal(leaf, value))
            .unwrap_or_else(|| self.equation(form, value))
    }

    /// For `a mod m - b mod m = 0` where `a - b` is shorter than the two: that `m` divides it.
    fn equal_remainders(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        let ((a, modulus), (b, other)) =
            (self.by_constant(a, Op::Modulo)?, self.by_constant(b, Op::Modulo)?);
        let modulus = Some(modulus).filter(|&modulus| modulus == other)?.clone();
        let mut difference = self.combination(a, &Int::NEG_ONE, b);
        let length = difference.monomials.len();
        difference = self.congruent(difference, &modulus);
        (difference.monomials.len() < length).then(|| {
            let (difference, modulus) = (self.sum(Sort::Int, difference), self.int(modulus));
            let remainder = self.modulo(difference, modulus);
            self.equal_to_zero(self.linear(remainder))
        })
    }
}
