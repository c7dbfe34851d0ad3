//! Refutes a disequality of polynomials by algebra, which no search through multipliers can do.
//!
//! Each side is expanded along the branches that the model takes, with `x << y` read as
//! `x * (1 << y)` and `x % y` as `x - y * (x / y)`. The equations that hold then eliminate a term
//! each. If a difference comes to 0, the branches and equations used imply the equality. All of
//! this is valid in any commutative ring, and so modulo a power of two.

use invar_base::Int;
use invar_sat::{Edge, Lit};
use invar_terms::{BitsOp, Linear, Op, TermId, Terms, wrap};

use super::Bits;
use crate::theory::Host;

/// How many of the latest equations are looked at.
const MOST_EQUATIONS: usize = 48;
/// How deep one expansion goes, and how many terms it visits.
const DEEPEST: u32 = 24;
const MOST_VISITS: u32 = 160;
/// Branches can combine in exponentially many ways, of which so many are tried.
const MOST_LEMMAS: u32 = 500;

#[derive(Default)]
pub(super) struct Algebra {
    /// Each equation of words, with the literal that says it has this truth value.
    pub equations: Vec<(TermId, Lit, bool)>,
    lemmas: u32,
    /// Each failure in a row doubles the number of chances that are passed up.
    failures: u32,
    passes: u32,
}

/// A polynomial that is 0 if `holds`, and else is not, provided that the premises are true.
struct Claim {
    polynomial: TermId,
    holds: bool,
    premises: Vec<Edge>,
}

struct Expansion<'a> {
    bits: &'a Bits,
    terms: &'a mut Terms,
    premises: &'a mut Vec<Edge>,
    /// A term and its value. With one, only sums and products are entered.
    replacement: Option<(TermId, TermId)>,
    visits: u32,
}

impl Expansion<'_> {
    fn expand(&mut self, term: TermId, depth: u32) -> TermId {
        if let Some((_, value)) = self.replacement.filter(|&(pivot, _)| pivot == term) {
            return value;
        }
        self.visits += 1;
        if depth == DEEPEST || self.visits > MOST_VISITS {
            return term;
        }
        let (op, sort, operands) =
            (self.terms.op(term), self.terms.sort(term), self.terms.operands(term).to_vec());
        match (op, &operands[..]) {
            (Op::Sum | Op::Product, _) => {
                let parts: Vec<TermId> =
                    operands.iter().map(|&operand| self.expand(operand, depth + 1)).collect();
                self.terms.rebuild(term, &parts)
            }
            _ if self.replacement.is_some() => term,
            (Op::Ite, &[condition, then, otherwise]) => {
                let Some(&edge) = self.bits.word(condition).first() else { return term };
                let is_taken = self.bits.circuit.value(edge);
                self.premises.push(edge ^ !is_taken);
                self.expand(if is_taken { then } else { otherwise }, depth + 1)
            }
            (Op::Bits(BitsOp::Not), &[inner]) => {
                let inner = self.expand(inner, depth + 1);
                let negation = self.terms.negate(inner);
                self.terms.offset(negation, &Int::NEG_ONE)
            }
            (Op::Bits(BitsOp::ShiftLeft), &[word, distance]) => {
                let (word, one) = (self.expand(word, depth + 1), self.terms.number(sort, Int::ONE));
                let power = self.terms.shift_left(one, distance);
                self.terms.multiply(word, power)
            }
            (Op::Bits(BitsOp::UnsignedRemainder), &[dividend, divisor]) => {
                let quotient = self.terms.unsigned_divide(dividend, divisor);
                let [dividend, divisor] =
                    [dividend, divisor].map(|operand| self.expand(operand, depth + 1));
                let multiple = self.terms.multiply(divisor, quotient);
                self.terms.subtract(dividend, multiple)
            }
            _ => term,
        }
    }
}

impl Bits {
    /// A valid formula that the last simulation falsifies.
    pub(super) fn algebraic_lemma(&mut self, host: &mut Host) -> Option<Edge> {
        if self.algebra.passes > 0 || self.algebra.lemmas == MOST_LEMMAS {
            self.algebra.passes = self.algebra.passes.saturating_sub(1);
            return None;
        }
        let premises = self.contradiction(host);
        let algebra = &mut self.algebra;
        algebra.lemmas += u32::from(premises.is_some());
        algebra.failures = if premises.is_some() { 0 } else { (algebra.failures + 1).min(8) };
        algebra.passes = (1 << algebra.failures) / 4;
        premises.map(|premises| !self.circuit.all(premises))
    }

    fn contradiction(&self, host: &mut Host) -> Option<Vec<Edge>> {
        let Host { terms, sat, .. } = host;
        sat.charge(self.algebra.equations.len() as u64 / 2);
        let active =
            self.algebra.equations.iter().rev().filter(|entry| sat.value(entry.1) == Some(true));
        let mut claims = Vec::new();
        for &(equation, _, holds) in active.take(MOST_EQUATIONS) {
            let mut premises = vec![*self.word(equation).first()? ^ !holds];
            let [left, right] = terms.matches(equation, Op::Equal)?.map(|side| {
                Expansion {
                    bits: self,
                    terms,
                    premises: &mut premises,
                    replacement: None,
                    visits: 0,
                }
                .expand(side, 0)
            });
            claims.push(Claim { polynomial: terms.subtract(left, right), holds, premises });
        }
        loop {
            let is_absurd = |claim: &Claim| {
                terms.as_number(claim.polynomial).is_some_and(|n| n.is_zero() != claim.holds)
            };
            if let Some(absurd) = claims.iter().position(is_absurd) {
                return Some(claims.swap_remove(absurd).premises);
            }
            let used = claims.remove(claims.iter().rposition(|claim| claim.holds)?);
            let replacement = isolate(terms, used.polynomial);
            for Claim { polynomial, premises, .. } in
                claims.iter_mut().filter(|_| replacement.is_some())
            {
                let mut expansion =
                    Expansion { bits: self, terms, premises, replacement, visits: 0 };
                let reduced = expansion.expand(*polynomial, 0);
                sat.charge(3 * u64::from(expansion.visits));
                if std::mem::replace(polynomial, reduced) != reduced {
                    let new: Vec<Edge> = used
                        .premises
                        .iter()
                        .copied()
                        .filter(|edge| !premises.contains(edge))
                        .collect();
                    premises.extend(new);
                }
            }
        }
    }
}

/// A monomial and its value, if the polynomial is 0. A term that is no product is preferred,
/// because it can be replaced inside products too.
fn isolate(terms: &mut Terms, polynomial: TermId) -> Option<(TermId, TermId)> {
    let (sort, mut linear) = (terms.sort(polynomial), terms.linear(polynomial));
    let Linear { monomials, .. } = &linear;
    let is_isolated = |place: &usize| {
        let (monomial, factor) = &monomials[*place];
        let is_factor =
            |other: TermId| other != *monomial && terms.factors(&other).contains(monomial);
        (factor.is_one() || wrap(sort, -factor).is_one())
            && !monomials.iter().any(|other| is_factor(other.0))
    };
    let place = (0..monomials.len())
        .filter(is_isolated)
        .max_by_key(|&place| terms.op(monomials[place].0) != Op::Product)?;
    let (monomial, factor) = linear.monomials.remove(place);
    let rest = terms.sum(sort, linear);
    Some((monomial, terms.scale(rest, &-factor)))
}
