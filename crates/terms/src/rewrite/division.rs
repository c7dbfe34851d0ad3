//! Euclidean division of integers.
//!
//! Under a constant modulus a sum is reduced as far as congruence allows, so that arithmetic that
//! wraps after every operation has the normal form of arithmetic that wraps once.

use invar_base::Int;
use invar_base::int_ops::{Abs, DivEuclid, DivRemEuclid, Gcd, RemEuclid};

use crate::{Linear, Op, Sort, TermId, Terms};

/// The highest degree and the most monomials that a product may get by losing inner remainders.
/// Without a limit, repeated squaring would give values of exponential size.
const HIGHEST_UNWRAPPED_DEGREE: usize = 6;
const MOST_UNWRAPPED_MONOMIALS: usize = 32;

/// Divides a sum and a divisor by all that the coefficients and the divisor share. Returns that
/// factor, and what the constant leaves over.
fn cancel(linear: &mut Linear, divisor: &mut Int) -> (Int, Int) {
    let coefficients = linear.monomials.iter().map(|(_, coefficient)| coefficient);
    let common = coefficients.fold(divisor.clone(), |common, next| common.gcd(next).into());
    linear.monomials.iter_mut().for_each(|(_, coefficient)| *coefficient /= &common);
    *divisor /= &common;
    let (quotient, remainder) = (&linear.constant).div_rem_euclid(&common);
    linear.constant = quotient;
    (common, remainder.into())
}

impl Terms {
    /// See [`Op::Divide`].
    pub fn divide(&mut self, a: TermId, b: TermId) -> TermId {
        let divisor = match self.constant_divisor(Op::Divide, a, b) {
            Ok(divisor) if divisor.is_zero() => return b,
            Ok(divisor) => divisor,
            Err(quotient) => return quotient,
        };
        let (mut size, mut rest) = ((&divisor).abs(), self.linear(a));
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
        cancel(&mut rest, &mut size);
        if let Some(known) = self.only_quotient(&rest, &size) {
            quotient.constant += known;
        } else {
            let mut dividend = self.sum(Sort::Int, rest);
            if let Some((inner, first)) = self.by_constant(dividend, Op::Divide) {
                (dividend, size) = (inner, size * first);
            }
            let operands = [dividend, self.int(size)];
            quotient.monomials.push((self.intern(Op::Divide, Sort::Int, &operands), Int::ONE));
        }
        let quotient = self.sum(Sort::Int, quotient);
        self.scale(quotient, &divisor.signum())
    }

    /// See [`Op::Modulo`].
    pub fn modulo(&mut self, a: TermId, b: TermId) -> TermId {
        let a = self.without_multiples(a, b);
        let mut modulus = match self.constant_divisor(Op::Modulo, a, b) {
            Ok(divisor) if divisor.is_zero() => return a,
            Ok(divisor) => divisor.abs(),
            Err(remainder) => return remainder,
        };
        let given = self.linear(a);
        if let Some(quotient) = self.only_quotient(&given, &modulus) {
            return self.offset(a, &-(quotient * modulus));
        }
        let mut linear = self.congruent(given, &modulus);
        let (factor, constant) = cancel(&mut linear, &mut modulus);
        let quotient = self.only_quotient(&linear, &modulus);
        let dividend = self.sum(Sort::Int, linear);
        let remainder = match quotient {
            Some(quotient) => self.offset(dividend, &-(quotient * modulus)),
            None => {
                let operands = [dividend, self.int(modulus)];
                self.intern(Op::Modulo, Sort::Int, &operands)
            }
        };
        let mut result = Linear { constant, monomials: Vec::new() };
        result.add(self, &factor, remainder);
        self.sum(Sort::Int, result)
    }

    /// A sum without the monomials that have `divisor` as a factor. Where that is 0, so are they.
    fn without_multiples(&mut self, sum: TermId, divisor: TermId) -> TermId {
        if self.is_constant(divisor) {
            return sum;
        }
        let mut linear = self.linear(sum);
        linear
            .monomials
            .retain(|(term, _)| *term != divisor && !self.factors(term).contains(&divisor));
        self.sum(Sort::Int, linear)
    }

    /// The divisor, where the rules for a constant one apply. Otherwise the whole result.
    fn constant_divisor(&mut self, op: Op, a: TermId, b: TermId) -> Result<Int, TermId> {
        if let Some(result) = self.folded(op, Sort::Int, &[a, b]) {
            return Err(result);
        }
        let Some(divisor) = self.as_number(b).cloned() else {
            let is_zero = self.as_number(a).is_some_and(Int::is_zero) || a == b && op == Op::Modulo;
            return Err(if is_zero { self.int(0) } else { self.intern(op, Sort::Int, &[a, b]) });
        };
        self.test_choice(a, &|terms, leaf| terms.build(op, Sort::Int, &[leaf, b]))
            .map_or(Ok(divisor), Err)
    }

    /// The dividend and the divisor of a `Divide` or a `Modulo` by a constant.
    pub(super) fn by_constant(&self, term: TermId, op: Op) -> Option<(TermId, &Int)> {
        let [dividend, divisor] = self.matches(term, op)?;
        Some((dividend, self.as_number(divisor)?))
    }

    /// The quotient, if all values that the sum can have give the same.
    fn only_quotient(&self, linear: &Linear, divisor: &Int) -> Option<Int> {
        let (low, high) = self.integer_range(linear)?;
        Some(low.div_euclid(divisor)).filter(|quotient| *quotient == high.div_euclid(divisor))
    }

    /// A congruent sum, without inner remainders that do not matter and with the least numbers.
    pub(super) fn congruent(&mut self, outer: Linear, modulus: &Int) -> Linear {
        let mut linear = Linear { constant: outer.constant, monomials: Vec::new() };
        for (term, coefficient) in &outer.monomials {
            let unwrapped = self.unwrapped(*term, coefficient, modulus);
            linear.add(self, coefficient, unwrapped);
        }
        linear.normalize(Sort::Int);
        let coefficients = linear.monomials.iter_mut().map(|(_, coefficient)| coefficient);
        for number in coefficients.chain([&mut linear.constant]) {
            *number = (&*number).rem_euclid(modulus).into();
            if &*number << 1 > *modulus {
                *number -= modulus;
            }
        }
        linear.monomials.retain(|(_, coefficient)| !coefficient.is_zero());
        linear
    }

    /// A monomial with dividends for those remainders whose modulus, times `coefficient`, vanishes.
    fn unwrapped(&mut self, monomial: TermId, coefficient: &Int, modulus: &Int) -> TermId {
        let dividend = |&factor: &TermId| match self.by_constant(factor, Op::Modulo) {
            Some((dividend, inner)) if (inner * coefficient % modulus).is_zero() => dividend,
            _ => factor,
        };
        if self.op(monomial) != Op::Product {
            return dividend(&monomial);
        }
        let factors: Vec<TermId> = self.operands(monomial).iter().map(dividend).collect();
        let (mut degree, mut size) = (0, 1);
        for &factor in &factors {
            let monomials = self.linear(factor).monomials;
            degree += monomials.iter().map(|(term, _)| self.factors(term).len()).max().unwrap_or(0);
            size *= monomials.len();
            if degree > HIGHEST_UNWRAPPED_DEGREE || size > MOST_UNWRAPPED_MONOMIALS {
                return monomial;
            }
        }
        self.rebuild(monomial, &factors)
    }
}
