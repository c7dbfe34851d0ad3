//! Circuits for polynomials.
//!
//! The rewriter flattens sums and multiplies out products, which makes equal polynomials identical
//! but forgets how they were computed. A circuit for `a + b + c` that does not contain the one for
//! `a + b` leaves the search to prove associativity, so a sum is built on the earlier sums that make
//! it cheapest. Likewise common factors are taken out again, to save multipliers.

use invar_base::Int;
use invar_base::int_ops::{BitTest, UnsignedAbs};
use invar_sat::{Edge, Word};
use invar_terms::{Linear, Op, Sort, TermId, Terms, signed, wrap};

use super::{Bits, constant};

/// How many of the latest sums with the same newest monomial are tried as parts of a new one.
const CANDIDATES: usize = 4;
/// A longer sum is neither searched for parts nor factored.
const LONGEST_SEARCHED: usize = 48;

/// How many adders a multiple takes: the digits of its factor that are not 0, when -1 is a digit.
pub(super) fn rows(width: u32, factor: &Int) -> u64 {
    let magnitude = signed(width, factor).unsigned_abs();
    ((&magnitude * 3u8) ^ magnitude).count_ones() as u64
}

fn cost(width: u32, linear: &Linear) -> u64 {
    linear.monomials.iter().map(|(_, factor)| rows(width, factor)).sum()
}

impl Bits {
    pub(super) fn sum(&mut self, terms: &Terms, term: TermId) -> Word {
        let (width, mut rest) = (terms.width(term), terms.linear(term));
        let newest = rest.monomials[rest.monomials.len() - 1].0;
        let is_worth_sharing = cost(width, &rest) > 1;
        let mut addends = Vec::new();
        if is_worth_sharing && rest.monomials.len() <= LONGEST_SEARCHED {
            let search = (rest.monomials.len() as u64 + 2).pow(2) * 4;
            self.work += search;
            while let Some((part, factor, smaller)) = self.best_part(terms, width, &rest) {
                self.work += search;
                addends.push((self.word(part).to_vec(), factor));
                rest = smaller;
            }
            while let Some(product) = self.take_common_factor(terms, &mut rest) {
                self.work += search;
                addends.push((product, Int::ONE));
            }
        }
        if is_worth_sharing {
            self.sums.entry(newest).or_default().push(term);
        }
        for (monomial, factor) in rest.monomials {
            if !self.words.contains_key(&monomial) {
                let product = self.product(terms.factors(&monomial), monomial);
                self.remember(monomial, &product);
            }
            addends.push((self.word(monomial).to_vec(), factor));
        }
        self.add_up(width, &addends, &rest.constant)
    }

    /// An earlier sum, its factor and what is left, if that takes fewer adders than `whole`.
    fn best_part(
        &self,
        terms: &Terms,
        width: u32,
        whole: &Linear,
    ) -> Option<(TermId, Int, Linear)> {
        let (mut best, mut least) = (None, cost(width, whole));
        for (monomial, coefficient) in &whole.monomials {
            for &part in self.sums.get(monomial).into_iter().flatten().rev().take(CANDIDATES) {
                let linear = terms.linear(part);
                let own = signed(width, &linear.monomials[linear.monomials.len() - 1].1);
                let ratio = wrap(Sort::Bits(width), signed(width, coefficient) / own);
                for factor in [Int::ONE, ratio] {
                    let mut rest = whole.clone();
                    rest.constant -= &factor * &linear.constant;
                    rest.monomials.extend(
                        linear.monomials.iter().map(|(term, own)| (*term, -(own * &factor))),
                    );
                    rest.normalize(Sort::Bits(width));
                    let total = cost(width, &rest) + rows(width, &factor);
                    if total < least {
                        (best, least) = (Some((part, factor, rest)), total);
                    }
                }
            }
        }
        best
    }

    /// Turns `a * x + b * x` into `(a + b) * x`, and with `a * y + b * y` into `(a + b) * (x + y)`.
    /// Products that have a circuit already are left alone.
    fn take_common_factor(&mut self, terms: &Terms, rest: &mut Linear) -> Option<Word> {
        let is_new = |monomial: TermId| {
            terms.op(monomial) == Op::Product && !self.words.contains_key(&monomial)
        };
        let cofactors = |rest: &Linear, factor: TermId| -> Vec<(Vec<TermId>, Int)> {
            let quotient = |(monomial, coefficient): &(TermId, Int)| {
                let mut others = terms.operands(*monomial).to_vec();
                others.remove(others.iter().position(|&other| other == factor)?);
                Some((others, coefficient.clone()))
            };
            rest.monomials.iter().filter(|entry| is_new(entry.0)).filter_map(quotient).collect()
        };
        let products = rest.monomials.iter().filter(|entry| is_new(entry.0));
        let factors: Vec<TermId> =
            products.flat_map(|entry| terms.operands(entry.0)).copied().collect();
        let quotients = factors.iter().map(|&factor| cofactors(rest, factor));
        let quotient =
            quotients.reduce(|best, next| if next.len() > best.len() { next } else { best })?;
        if quotient.len() < 2 {
            return None;
        }
        let (mut common, mut owner) = (Vec::new(), None);
        for factor in factors {
            if cofactors(rest, factor) == quotient {
                let has_factor = |entry: &mut (TermId, Int)| {
                    is_new(entry.0) && terms.operands(entry.0).contains(&factor)
                };
                owner = rest.monomials.extract_if(.., has_factor).last().map(|entry| entry.0);
                common.push((self.word(factor).to_vec(), Int::ONE));
            }
        }
        // Any of the monomials is relevant whenever the sum is.
        let owner = owner?;
        let addends: Vec<(Word, Int)> = quotient
            .into_iter()
            .map(|(factors, coefficient)| (self.product(&factors, owner), coefficient))
            .collect();
        let [left, right] =
            [common, addends].map(|addends| self.add_up(terms.width(owner), &addends, &Int::ZERO));
        Some(self.abstractions.multiply(&mut self.circuit, &left, &right, owner))
    }

    /// Adds what is positive first, so that nothing needs negating, and the constant last, so that
    /// sums which differ only in it share the rest.
    fn add_up(&mut self, width: u32, addends: &[(Word, Int)], offset: &Int) -> Word {
        let is_negative = |factor: &Int| factor.bit(width as usize - 1);
        let mut sum = vec![Edge::FALSE; width as usize];
        // `-x - 1` is the complement of `x`, which saves adding the constant.
        let is_minus_one =
            |number: &Int| signed(width, &wrap(Sort::Bits(width), number.clone())) == Int::NEG_ONE;
        let complemented =
            addends.iter().position(|(_, factor)| is_minus_one(factor) && is_minus_one(offset));
        let mut offset = match complemented {
            Some(place) => addends[place].0.iter().map(|&bit| !bit).collect(),
            None => constant(offset, width as usize),
        };
        if addends.iter().all(|(_, factor)| is_negative(factor)) {
            std::mem::swap(&mut sum, &mut offset);
        }
        for sign in [false, true] {
            for (place, (word, factor)) in addends.iter().enumerate() {
                if is_negative(factor) == sign
                    && Some(place) != complemented
                    && self.has_room(3 * u64::from(width) * rows(width, factor))
                {
                    self.circuit
                        .accumulate_multiple(&mut sum, word, &|position| factor.bit(position));
                }
            }
        }
        self.circuit.accumulate(&mut sum, &offset, false);
        sum
    }

    /// `owner` is the term whose relevance calls for the product to be right.
    pub(super) fn product(&mut self, factors: &[TermId], owner: TermId) -> Word {
        let mut product = self.word(factors[0]).to_vec();
        for &factor in &factors[1..] {
            let factor = self.word(factor).to_vec();
            product = self.abstractions.multiply(&mut self.circuit, &product, &factor, owner);
        }
        product
    }
}
