//! Sums and products in normal form, over the integers and modulo a power of two alike.

use invar_base::Int;
use invar_base::int_ops::BitTest;

use crate::fold::is_too_large;
use crate::{Op, Sort, TermId, Terms, wrap};

/// The highest degree of a monomial that is multiplied out.
const HIGHEST_DEGREE: usize = 16;

/// A longer sum stays whole inside another, so that a running total stays linear in size. For
/// bit-vectors flattening also costs adders that could have been shared.
fn longest_flattened(sort: Sort) -> usize {
    if sort == Sort::Int { 128 } else { 16 }
}

/// `constant + Σ coefficient * term`, on its way to or from a term.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub constant: Int,
    /// From [`Terms::linear`] or [`Linear::normalize`]: sorted by term, and with no 0.
    pub monomials: Vec<(TermId, Int)>,
}

impl Linear {
    /// Adds `coefficient * term`.
    pub fn add(&mut self, terms: &Terms, coefficient: &Int, term: TermId) {
        match terms.as_scaled(term) {
            Some(([constant, factor], inner)) => {
                self.constant += coefficient * constant;
                self.add_plain(terms, &(coefficient * factor), inner);
            }
            None => self.add_plain(terms, coefficient, term),
        }
    }

    fn add_plain(&mut self, terms: &Terms, coefficient: &Int, term: TermId) {
        if let Some(number) = terms.as_number(term) {
            self.constant += coefficient * number;
        } else if let Some((constant, monomials)) = terms.as_sum(term)
            && monomials.len() <= longest_flattened(terms.sort(term))
        {
            self.constant += coefficient * constant;
            self.monomials.extend(monomials.map(|(term, factor)| (term, coefficient * factor)));
        } else {
            self.monomials.push((term, coefficient.clone()));
        }
    }

    /// Sorts the monomials, merges like ones and drops those that vanish in this sort.
    pub fn normalize(&mut self, sort: Sort) {
        self.monomials.sort_unstable_by_key(|(term, _)| *term);
        self.monomials.dedup_by(|next, kept| {
            let is_like = next.0 == kept.0;
            if is_like {
                kept.1 += &next.1;
            }
            is_like
        });
        self.monomials.retain_mut(|(_, coefficient)| {
            *coefficient = wrap(sort, std::mem::take(coefficient));
            !coefficient.is_zero()
        });
        self.constant = wrap(sort, std::mem::take(&mut self.constant));
    }
}

impl Terms {
    /// The constant and the monomials of a `Sum`.
    pub fn as_sum(
        &self,
        term: TermId,
    ) -> Option<(&Int, impl ExactSizeIterator<Item = (TermId, &Int)>)> {
        if self.op(term) != Op::Sum {
            return None;
        }
        let number = |term| self.as_number(term).expect("a sum's coefficients are numbers");
        let (&constant, pairs) = self.operands(term).split_first()?;
        Some((number(constant), pairs.chunks_exact(2).map(move |pair| (pair[1], number(pair[0])))))
    }

    /// An integer or a bit-vector as a sum, however long.
    pub fn linear(&self, term: TermId) -> Linear {
        match (self.as_number(term), self.as_sum(term)) {
            (Some(number), _) => Linear { constant: number.clone(), monomials: Vec::new() },
            (_, Some((constant, monomials))) => Linear {
                constant: constant.clone(),
                monomials: monomials.map(|(term, factor)| (term, factor.clone())).collect(),
            },
            _ => Linear { constant: Int::ZERO, monomials: vec![(term, Int::ONE)] },
        }
    }

    /// The term for a sum that was made with [`Linear::add`] or read with [`Terms::linear`].
    pub fn sum(&mut self, sort: Sort, mut linear: Linear) -> TermId {
        linear.normalize(sort);
        match &linear.monomials[..] {
            [] => return self.number(sort, linear.constant),
            [(only, factor)] if factor.is_one() && linear.constant.is_zero() => return *only,
            _ => {}
        }
        let mut operands = Vec::with_capacity(1 + 2 * linear.monomials.len());
        operands.push(self.number(sort, linear.constant));
        for (term, coefficient) in linear.monomials {
            debug_assert!(self.sort(term) == sort && !self.is_constant(term));
            operands.extend([self.number(sort, coefficient), term]);
        }
        self.intern(Op::Sum, sort, &operands)
    }

    pub(super) fn rebuild_sum(&mut self, sort: Sort, operands: &[TermId]) -> TermId {
        let mut linear = self.linear(operands[0]);
        for pair in operands[1..].chunks(2) {
            linear.add(
                self,
                self.as_number(pair[0]).expect("a sum's coefficients are numbers"),
                pair[1],
            );
        }
        self.sum(sort, linear)
    }

    /// `a + factor * b`, not yet normalised.
    pub(super) fn combination(&self, a: TermId, factor: &Int, b: TermId) -> Linear {
        debug_assert_eq!(self.sort(a), self.sort(b));
        let mut linear = Linear::default();
        linear.add(self, &Int::ONE, a);
        linear.add(self, factor, b);
        linear
    }

    /// Of integers or bit-vectors, like all that follow.
    pub fn add(&mut self, a: TermId, b: TermId) -> TermId {
        self.sum(self.sort(a), self.combination(a, &Int::ONE, b))
    }

    pub fn subtract(&mut self, a: TermId, b: TermId) -> TermId {
        self.sum(self.sort(a), self.combination(a, &Int::NEG_ONE, b))
    }

    pub fn negate(&mut self, term: TermId) -> TermId {
        self.scale(term, &Int::NEG_ONE)
    }

    /// `term + amount`
    pub fn offset(&mut self, term: TermId, amount: &Int) -> TermId {
        let mut linear = Linear { constant: amount.clone(), monomials: Vec::new() };
        linear.add(self, &Int::ONE, term);
        self.sum(self.sort(term), linear)
    }

    /// `term * factor`
    pub fn scale(&mut self, term: TermId, factor: &Int) -> TermId {
        let mut linear = Linear::default();
        linear.add(self, factor, term);
        self.sum(self.sort(term), linear)
    }

    pub fn multiply(&mut self, a: TermId, b: TermId) -> TermId {
        let sort = self.sort(a);
        debug_assert_eq!(sort, self.sort(b));
        let mut numbers = [a, b].into_iter().filter_map(|factor| self.longest_number(factor));
        if sort == Sort::Int && is_too_large(&mut numbers) {
            return self.monomial(a, b);
        }
        for (constant, other) in [(a, b), (b, a)] {
            if let Some(factor) = self.as_number(constant).cloned() {
                return self.scale(other, &factor);
            }
        }
        // A choice between constants keeps an integer product linear.
        for (choice, other) in [(a, b), (b, a)].into_iter().filter(|_| sort == Sort::Int) {
            if let Some(product) =
                self.test_choice(choice, &|terms, leaf| terms.multiply(leaf, other))
            {
                return product;
            }
        }
        let expand = |term| match self.as_scaled(term) {
            Some(_) => {
                let mut linear = Linear::default();
                linear.add(self, &Int::ONE, term);
                linear
            }
            None => self.linear(term),
        };
        let (left, right) = (expand(a), expand(b));
        if left.monomials.len() * right.monomials.len() > 2 * longest_flattened(sort) {
            return self.monomial(a, b);
        }
        let mut product =
            Linear { constant: &left.constant * &right.constant, monomials: Vec::new() };
        for (constant, other) in [(&left.constant, &right), (&right.constant, &left)] {
            product
                .monomials
                .extend(other.monomials.iter().map(|(term, factor)| (*term, factor * constant)));
        }
        for (x, x_factor) in &left.monomials {
            for (y, y_factor) in &right.monomials {
                product.monomials.push((self.monomial(*x, *y), x_factor * y_factor));
            }
        }
        self.sum(sort, product)
    }

    /// The longest of the numbers that multiplying a term would multiply.
    fn longest_number(&self, term: TermId) -> Option<&Int> {
        let parts = if self.op(term) == Op::Sum { self.operands(term) } else { &[term] };
        parts.iter().filter_map(|&part| self.as_number(part)).max_by_key(|number| number.bit_len())
    }

    /// The operands of a `Product`, or else the term itself.
    pub fn factors<'a>(&'a self, term: &'a TermId) -> &'a [TermId] {
        if self.op(*term) == Op::Product {
            self.operands(*term)
        } else {
            std::slice::from_ref(term)
        }
    }

    fn monomial(&mut self, a: TermId, b: TermId) -> TermId {
        let mut factors = [self.factors(&a), self.factors(&b)].concat();
        if factors.len() > HIGHEST_DEGREE {
            factors = vec![a, b];
        }
        factors.sort_unstable();
        self.intern(Op::Product, self.sort(a), &factors)
    }

    /// Whether two terms of one sort plainly differ in every model: they are different constants,
    /// or sums that differ in their constants only. It builds nothing.
    pub fn are_distinct(&self, a: TermId, b: TermId) -> bool {
        let is_offset_of = |sum: TermId, base: TermId| {
            self.matches(sum, Op::Sum).is_some_and(|[_, factor, term]| {
                term == base && self.as_number(factor) == Some(&Int::ONE)
            })
        };
        let are_parallel = || {
            self.op(a) == Op::Sum
                && self.op(b) == Op::Sum
                && self.operands(a)[1..] == self.operands(b)[1..]
        };
        a != b
            && (self.is_constant(a) && self.is_constant(b)
                || is_offset_of(a, b)
                || is_offset_of(b, a)
                || are_parallel())
    }
}
