//! Rewrites a constraint that a projection has left with `div` or `mod` as a person would write it.

use invar_base::Int;
use invar_base::int_ops::RemEuclid;
use invar_terms::{Linear, Op, Sort, TermId, Terms};

use crate::interpolation::constraint::{
    Constraint, Relation, add_multiple, combine, division, expand, is_unit,
};

/// An equivalent literal.
pub(in crate::interpolation) fn tidy(terms: &mut Terms, literal: TermId) -> TermId {
    let Some(mut constraint) = Constraint::of(terms, literal) else { return literal };
    while remove_quotient(terms, &mut constraint) {}
    let literal = constraint.formula(terms);
    compare_remainder(terms, literal).unwrap_or(literal)
}

/// `c * (t div c)` is `t - t mod c`, and `t div c <= r` is `t <= c * r + c - 1`.
fn remove_quotient(terms: &mut Terms, Constraint { linear, relation }: &mut Constraint) -> bool {
    for place in 0..linear.monomials.len() {
        let (leaf, factor) = linear.monomials[place].clone();
        let Some((dividend, size)) = division(terms, leaf, Op::Divide) else { continue };
        if (&factor % &size).is_zero() {
            let remainder = terms.modulo(dividend, terms.operands(leaf)[1]);
            let whole = terms.subtract(dividend, remainder);
            linear.monomials.remove(place);
            add_multiple(linear, &(factor / size), &expand(terms, whole));
            return true;
        }
        if *relation == Relation::AtMost && is_unit(&factor) {
            linear.monomials.remove(place);
            *linear = combine(&size, linear, &factor, &expand(terms, dividend));
            if factor.is_one() {
                linear.constant -= size - Int::ONE;
            }
            return true;
        }
    }
    false
}

/// Compares a remainder with a constant in one way only, so that a congruence is one atom however
/// it was reached: `(x + 1) mod 2 <= 0` is `x mod 2 != 0`.
fn compare_remainder(terms: &mut Terms, literal: TermId) -> Option<TermId> {
    let (atom, mut holds) = terms.polarity(literal);
    let (op @ (Op::AtMost | Op::Equal), &[remainder, constant]) =
        (terms.op(atom), terms.operands(atom))
    else {
        return None;
    };
    let (dividend, size) = division(terms, remainder, Op::Modulo)?;
    let (mut residue, last) = (terms.as_number(constant)?.clone(), &size - Int::ONE);
    if residue < Int::ZERO || residue > last || op == Op::AtMost && residue == last {
        return Some(Terms::bool(holds == (op == Op::AtMost && residue >= last)));
    }
    if op == Op::AtMost && !residue.is_zero() {
        residue += Int::ONE;
        holds = !holds;
        if residue != last {
            return None;
        }
    }
    let Linear { constant, mut monomials } = terms.linear(dividend);
    residue -= constant;
    if monomials.first()?.1 < Int::ZERO {
        monomials.iter_mut().for_each(|(_, factor)| *factor *= Int::NEG_ONE);
        residue = -residue;
    }
    residue = residue.rem_euclid(&size).into();
    if last.is_one() && residue.is_one() {
        (residue, holds) = (Int::ZERO, !holds);
    }
    let dividend = terms.sum(Sort::Int, Linear { constant: Int::ZERO, monomials });
    let (remainder, residue) =
        (terms.modulo(dividend, terms.operands(remainder)[1]), terms.int(residue));
    let congruence = terms.equal(remainder, residue);
    Some(terms.literal(congruence, holds))
}
