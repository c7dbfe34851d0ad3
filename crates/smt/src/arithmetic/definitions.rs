//! From integer terms to linear forms, with a variable and its axioms for each operator that is not
//! linear. All operators are total, so an axiom never restricts the operands.

use invar_sat::{Lit, Tag};
use invar_simplex::{Rational, Side, Variable, normalise};
use invar_terms::{Op, TermId, Terms};

use super::Arithmetic;
use super::atoms::{Affine, Relation};
use super::choices::Anchor;
use crate::theory::Host;

/// Appends the terms that the linear form of `term` has variables for.
fn push_leaves(terms: &Terms, term: TermId, leaves: &mut Vec<TermId>) {
    match terms.as_sum(term) {
        Some((_, monomials)) => leaves.extend(monomials.map(|(leaf, _)| leaf)),
        None => leaves.extend((!terms.is_constant(term)).then_some(term)),
    }
}

impl Arithmetic {
    /// The linear form of a term. Operands get their variables before their users, so the youngest
    /// variable of an axiom is the one that it defines.
    pub(super) fn translate(&mut self, host: &mut Host, term: TermId) -> Affine {
        let (mut pending, mut needed) = (Vec::new(), Vec::new());
        push_leaves(host.terms, term, &mut pending);
        pending.reverse();
        while let Some(&leaf) = pending.last() {
            host.sat.charge(3);
            if self.leaves.contains_key(&leaf) {
                pending.pop();
                continue;
            }
            let operands = host.terms.operands(leaf);
            match host.terms.op(leaf) {
                Op::Sum => push_leaves(host.terms, leaf, &mut needed),
                Op::Product => needed.extend(operands),
                Op::Ite | Op::Divide | Op::Modulo => {
                    let last_two = &operands[operands.len() - 2..];
                    last_two.iter().for_each(|&each| push_leaves(host.terms, each, &mut needed));
                }
                _ => {}
            }
            needed.retain(|operand| !self.leaves.contains_key(operand));
            if needed.is_empty() {
                host.sat.charge(20);
                let variable = self.define(host, leaf);
                self.leaves.insert(leaf, variable);
            }
            pending.extend(needed.drain(..).rev());
        }
        self.linear_form(host.terms, term)
    }

    /// The linear form of a term, if all its leaves have variables.
    pub(super) fn known_form(&self, terms: &Terms, term: TermId) -> Option<Affine> {
        let mut leaves = Vec::new();
        push_leaves(terms, term, &mut leaves);
        leaves
            .iter()
            .all(|leaf| self.leaves.contains_key(leaf))
            .then(|| self.linear_form(terms, term))
    }

    /// The leaves of the term must have variables.
    pub(super) fn linear_form(&self, terms: &Terms, term: TermId) -> Affine {
        match (terms.as_number(term), terms.as_sum(term)) {
            (Some(number), _) => Rational::from(number).into(),
            (_, Some((constant, monomials))) => {
                let mut form =
                    monomials.map(|(leaf, factor)| (self.leaves[&leaf], factor.into())).collect();
                normalise(&mut form);
                Affine { form, constant: constant.into() }
            }
            _ => self.leaves[&term].into(),
        }
    }

    fn define(&mut self, host: &mut Host, term: TermId) -> Variable {
        match (host.terms.op(term), host.terms.operands(term)) {
            (Op::Sum | Op::Number(_), _) => self.name(host, &self.linear_form(host.terms, term)),
            (Op::Ite, &[condition, then, otherwise]) => {
                self.define_choice(host, condition, [then, otherwise])
            }
            (op @ (Op::Divide | Op::Modulo), &[dividend, divisor]) => {
                let known = self.divisions.get(&(dividend, divisor)).copied();
                let parts = known.unwrap_or_else(|| {
                    let [x, y] =
                        [dividend, divisor].map(|operand| self.linear_form(host.terms, operand));
                    self.divide(host, x, y)
                });
                self.divisions.insert((dividend, divisor), parts);
                if let Some(&product) = self.products.quotients.get(&parts[0]) {
                    self.products.roots.push((term, product));
                }
                parts[usize::from(op == Op::Modulo)]
            }
            (Op::Product, factors) => {
                let factors = factors.iter().map(|factor| self.leaves[factor]).collect();
                let product = self.monomial(host, factors);
                self.products.roots.push((term, product));
                product
            }
            _ => self.new_variable(),
        }
    }

    /// A new variable that is computed from the operands, and so is no earlier than they are.
    pub(super) fn derived_variable(&mut self, operands: &[&Affine]) -> Variable {
        let variable = self.new_variable();
        let time = operands.iter().map(|sum| self.time_of(&sum.form)).fold(0, u32::max);
        self.set_time(variable, time);
        variable
    }

    /// A variable without a definition that always equals the sum.
    pub(super) fn name(&mut self, host: &mut Host, sum: &Affine) -> Variable {
        if let [(variable, factor)] = &sum.form[..]
            && factor.is_one()
            && sum.constant.is_zero()
        {
            return *variable;
        }
        let variable = self.derived_variable(&[sum]);
        self.add_atom(host, Affine::from(variable).minus(sum), Relation::Guarded, Lit::TRUE);
        variable
    }

    /// The quotient and the remainder of `x` by `y`.
    pub(super) fn divide(&mut self, host: &mut Host, x: Affine, y: Affine) -> [Variable; 2] {
        let quotient = self.derived_variable(&[&x, &y]);
        // Two terms can have one variable, so a divisor that is no number may still cancel to 0.
        let is_linear = y.form.is_empty() && !y.constant.is_zero();
        let multiple = if is_linear {
            Affine::from(quotient).times(&y.constant)
        } else {
            let factors = vec![self.name(host, &y), quotient];
            let product = self.monomial(host, factors);
            self.products.quotients.insert(quotient, product);
            product.into()
        };
        let remainder = self.derived_variable(&[&x, &y]);
        let rest = Affine::from(remainder);
        self.add_atom(
            host,
            rest.clone().minus(&x.clone().minus(&multiple)),
            Relation::Guarded,
            Lit::TRUE,
        );
        if is_linear {
            self.note_division(&x, &y.constant);
            self.anchors.insert(remainder, Anchor::congruent(x, y.constant.abs()));
            self.confine(host, &rest, &Rational::ZERO, &(&y.constant.abs() - &Rational::ONE));
        } else {
            self.confine_remainder(host, &y, quotient.into(), &rest);
        }

        [quotient, remainder]
    }

    /// `0 <= remainder < |divisor|`, but `quotient = 0` where the divisor is 0.
    fn confine_remainder(
        &mut self,
        host: &mut Host,
        divisor: &Affine,
        quotient: Affine,
        remainder: &Affine,
    ) {
        // These atoms are needed by every query, so they are not splits.
        let mut holds = |excess: Affine| {
            let lit = host.sat.new_var().positive();
            self.add_atom(host, excess, Relation::AtMost, lit);
            lit
        };
        let (one, minus_one) = (Affine::from(Rational::ONE), -&Rational::ONE);
        let is_natural = holds(remainder.times(&minus_one));
        let [(is_positive, is_below), (is_negative, is_above)] = Side::BOTH.map(|side| {
            let size = divisor.times(&side.opposite().signed(&Rational::ONE));
            let least = one.clone().minus(&size);
            (holds(least.clone()), holds(least.plus(&Rational::ONE, remainder)))
        });
        let is_zero = host.sat.new_var().positive();
        self.add_atom(host, quotient, Relation::Guarded, is_zero);
        for clause in [
            &[!is_positive, is_natural][..],
            &[!is_negative, is_natural],
            &[!is_positive, is_below],
            &[!is_negative, is_above],
            &[is_positive, is_negative, is_zero],
        ] {
            host.sat.add_clause(clause, Tag::default());
        }
    }
}
