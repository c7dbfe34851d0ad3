//! Integer literals as linear constraints over their leaves: the terms that are not sums.

use invar_base::Int;
use invar_terms::{Linear, Op, Sort, TermId, Terms};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    AtMost,
    Equal,
    Distinct,
}

/// Relates `linear` to zero.
#[derive(Clone)]
pub(super) struct Constraint {
    pub linear: Linear,
    pub relation: Relation,
}

impl Constraint {
    /// The constraint of a literal that compares integers.
    pub fn of(terms: &Terms, literal: TermId) -> Option<Self> {
        let (atom, holds) = terms.polarity(literal);
        let &[left, right] = terms.operands(atom) else { return None };
        let relation = match terms.op(atom) {
            Op::AtMost => Relation::AtMost,
            Op::Equal if terms.sort(left) != Sort::Int => return None,
            Op::Equal if holds => Relation::Equal,
            Op::Equal => Relation::Distinct,
            _ => return None,
        };
        let mut linear = expand(terms, left);
        add_multiple(&mut linear, &Int::NEG_ONE, &expand(terms, right));
        if relation == Relation::AtMost && !holds {
            linear = multiple(&Int::NEG_ONE, &linear);
            linear.constant += Int::ONE;
        }
        Some(Self { linear, relation })
    }

    pub fn formula(self, terms: &mut Terms) -> TermId {
        if self.relation == Relation::AtMost {
            return terms.at_most_zero(self.linear);
        }
        let equation = terms.equal_to_zero(self.linear);
        terms.literal(equation, self.relation == Relation::Equal)
    }
}

/// The two bounds that an equation of integers is the conjunction of.
pub(super) fn halves(terms: &mut Terms, formula: TermId) -> Option<[TermId; 2]> {
    let [a, b] = terms.matches(formula, Op::Equal)?;
    (terms.sort(a) == Sort::Int).then(|| [terms.at_most(a, b), terms.at_most(b, a)])
}

/// The dividend and the divisor of a `Divide` or `Modulo` by a constant.
pub(super) fn division(terms: &Terms, term: TermId, op: Op) -> Option<(TermId, Int)> {
    let [dividend, divisor] = terms.matches(term, op)?;
    Some((dividend, terms.as_number(divisor)?.clone()))
}

/// A term as a sum of leaves, even where the rewriter has left one long sum inside another.
pub(super) fn expand(terms: &Terms, term: TermId) -> Linear {
    let mut linear = terms.linear(term);
    while let Some(place) = linear.monomials.iter().rposition(|(x, _)| terms.op(*x) == Op::Sum) {
        let (sum, factor) = linear.monomials.remove(place);
        add_multiple(&mut linear, &factor, &terms.linear(sum));
    }
    linear
}

pub(super) fn add_multiple(sum: &mut Linear, factor: &Int, other: &Linear) {
    sum.constant += factor * &other.constant;
    sum.monomials.extend(other.monomials.iter().map(|(leaf, own)| (*leaf, own * factor)));
    sum.normalize(Sort::Int);
}

pub(super) fn multiple(factor: &Int, linear: &Linear) -> Linear {
    let mut product = Linear::default();
    add_multiple(&mut product, factor, linear);
    product
}

/// `a * first + b * second`
pub(super) fn combine(a: &Int, first: &Linear, b: &Int, second: &Linear) -> Linear {
    let mut sum = multiple(a, first);
    add_multiple(&mut sum, b, second);
    sum
}

pub(super) fn coefficient(linear: &Linear, leaf: TermId) -> Int {
    linear.monomials.iter().find(|(own, _)| *own == leaf).map_or(Int::ZERO, |(_, own)| own.clone())
}

pub(super) fn is_unit(number: &Int) -> bool {
    number.is_one() || *number == Int::NEG_ONE
}
