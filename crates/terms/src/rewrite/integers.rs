//! Comparison and division of integers.

use invar_base::Int;
use invar_base::int_ops::{Abs, DivEuclid, Gcd, RemEuclid};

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
        if linear.monomials.is_empty() {
            return Self::bool(linear.constant <= Int::ZERO);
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
        if linear.monomials.is_empty() {
            return Self::bool(linear.constant.is_zero());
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
            return self.equation(*x, *y);
        }
        let (form, value) = (self.sum(Sort::Int, linear), self.int(-constant / divisor));
        self.test_choice(form, &|terms, leaf| terms.equal(leaf, value))
            .unwrap_or_else(|| self.equation(form, value))
    }

    /// See [`Op::Divide`].
    pub fn divide(&mut self, a: TermId, b: TermId) -> TermId {
        if let Some(quotient) = self.folded(Op::Divide, Sort::Int, &[a, b]) {
            return quotient;
        }
        let Some(divisor) = self.as_number(b).cloned() else {
            return self.intern(Op::Divide, Sort::Int, &[a, b]);
        };
        if divisor.is_zero() {
            return b;
        }
        let (size, mut rest) = ((&divisor).abs(), self.linear(a));
        let mut quotient =
            Linear { constant: (&rest.constant).div_euclid(&size), monomials: Vec::new() };
        rest.constant -= &quotient.constant * &size;
        rest.monomials.retain(|(term, coefficient)| {
            let is_multiple = (coefficient % &size).is_zero();
            if is_multiple {
                quotient.monomials.push((*term, coefficient / &size));
            }
            !is_multiple
        });
        if !rest.monomials.is_empty() {
            let operands = [self.sum(Sort::Int, rest), self.int(size)];
            quotient.monomials.push((self.intern(Op::Divide, Sort::Int, &operands), Int::ONE));
        }
        let quotient = self.sum(Sort::Int, quotient);
        self.scale(quotient, &divisor.signum())
    }

    /// See [`Op::Modulo`].
    pub fn modulo(&mut self, a: TermId, b: TermId) -> TermId {
        if let Some(remainder) = self.folded(Op::Modulo, Sort::Int, &[a, b]) {
            return remainder;
        }
        let Some(modulus) = self.as_number(b).map(Abs::abs) else {
            return self.intern(Op::Modulo, Sort::Int, &[a, b]);
        };
        if modulus.is_zero() {
            return a;
        }
        let outer = self.linear(a);
        let mut linear = Linear { constant: outer.constant, monomials: Vec::new() };
        for (term, coefficient) in &outer.monomials {
            let vanishes = |inner: TermId| {
                self.as_number(inner)
                    .is_some_and(|inner| (inner * coefficient % &modulus).is_zero())
            };
            let congruent = match self.matches(*term, Op::Modulo) {
                Some([dividend, inner]) if vanishes(inner) => dividend,
                _ => *term,
            };
            linear.add(self, coefficient, congruent);
        }
        linear.normalize(Sort::Int);
        let coefficients = linear.monomials.iter_mut().map(|(_, coefficient)| coefficient);
        for number in coefficients.chain([&mut linear.constant]) {
            *number = (&*number).rem_euclid(&modulus).into();
            if &*number << 1 > modulus {
                *number -= &modulus;
            }
        }
        let operands = [self.sum(Sort::Int, linear), self.int(modulus)];
        self.folded(Op::Modulo, Sort::Int, &operands)
            .unwrap_or_else(|| self.intern(Op::Modulo, Sort::Int, &operands))
    }
}
