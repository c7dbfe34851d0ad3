//! What the equalities in force say about products.
//!
//! The simplex knows that `x = y + 1`, but not that then `x * z = y * z + z`, and the induction step
//! of a polynomial invariant needs just that. So each constrained form is brought into normal form
//! under the equalities. Where the result is again linear in products that have variables, the
//! two being equal is a lemma. Where all its coefficients share a divisor, as they do in arithmetic
//! that wraps, the form's remainder is known.

use std::collections::VecDeque;

use invar_sat::Tag;
use invar_simplex::{Rational, Side, Variable, normalise};

use super::Product;
use super::polynomial::{Monomial, Polynomial, Rules};
use crate::arithmetic::atoms::Affine;
use crate::arithmetic::{Arithmetic, step_reason};
use crate::theory::Host;

const ALLOWANCE: u64 = 400_000;
/// How many products may be made up for one normal form, and how many may exist for that to happen.
const NEW_PRODUCTS: usize = 4;
const MOST_PRODUCTS: usize = 64;
const LEMMAS_A_ROUND: usize = 16;

impl Arithmetic {
    /// Returns whether it has given the search a lemma or a conflict.
    pub(super) fn apply_algebra(&mut self, host: &mut Host, products: &[Product]) -> bool {
        let (mut equalities, mut targets) = ([Vec::new(), Vec::new()], Vec::new());
        let mut fingerprint = 0u64;
        let mut note = |number: u64| {
            fingerprint = (fingerprint.rotate_left(7) ^ number).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        for variable in self.simplex.variables() {
            let [lower, upper] = Side::BOTH.map(|side| self.intervals.limit(variable, side));
            if let Some(((value, below), (_, above))) = lower.zip(upper).filter(|(a, b)| a.0 == b.0)
            {
                note(u64::from(variable.raw()) ^ value.approximate().to_bits());
                let is_defined = self.simplex.definition(variable).is_some();
                equalities[usize::from(is_defined)].push((variable, value, [below, above]));
            } else if Side::BOTH
                .into_iter()
                .any(|side| self.simplex.limit(variable, side).is_some())
            {
                targets.push(variable);
            }
        }
        host.sat.charge(5 * self.simplex.variables().len() as u64);
        if equalities.iter().all(Vec::is_empty)
            || fingerprint == self.products.barren && !self.query.refinements.is_power_of_two()
        {
            return false;
        }
        let mut equations = VecDeque::new();
        for (variable, value, steps) in equalities.into_iter().flatten() {
            let mut equation = self.polynomial_of(variable);
            equation.add_term(Monomial::default(), -&value);
            equation.reasons = steps.map(step_reason).into();
            host.sat.charge(15 * equation.terms.len() as u64);
            equations.push_back(equation);
        }
        let (mut rules, contradiction) = Rules::complete(equations, ALLOWANCE);
        if let Some(reasons) = contradiction {
            host.sat.charge(rules.work);
            return !self.refute(host, &reasons);
        }
        targets.extend(self.disequalities.iter().map(|&id| self.atoms[id].variable));
        targets.extend(products.iter().map(|product| product.result));
        let has_added = self.add_normal_forms(host, &mut rules, targets);
        host.sat.charge(rules.work);
        if !has_added {
            self.products.barren = fingerprint;
        }
        has_added
    }

    fn add_normal_forms(
        &mut self,
        host: &mut Host,
        rules: &mut Rules,
        targets: Vec<Variable>,
    ) -> bool {
        let (mut count, mut inexpressible) = (0, Vec::new());
        // Products and disequalities come first, and then the youngest forms, which are the goals.
        for target in targets.into_iter().rev() {
            let normal = rules.reduce(self.polynomial_of(target));
            let Some(normal) = normal.filter(|normal| !normal.reasons.is_empty()) else { continue };
            if self.add_remainder(host, target, &normal) || self.add_equality(host, target, &normal)
            {
                count += 1;
                if count == LEMMAS_A_ROUND {
                    break;
                }
            } else if (1..=NEW_PRODUCTS).contains(&self.missing_monomials(&normal).len()) {
                inexpressible.push((target, normal));
            }
        }
        if count > 0 || self.query.refinements < 4 {
            return count > 0;
        }
        let mut has_added = false;
        for (target, normal) in inexpressible {
            if self.products.all.len() < MOST_PRODUCTS {
                for monomial in self.missing_monomials(&normal) {
                    self.monomial(host, monomial.0);
                }
                has_added |= self.add_equality(host, target, &normal);
            }
        }
        has_added
    }

    fn polynomial_of(&self, variable: Variable) -> Polynomial {
        let mut polynomial = Polynomial::default();
        for (term, coefficient) in self.simplex.expand(&[(variable, Rational::ONE)]) {
            let known = self.products.all.get(&term).map(|(_, monomial)| monomial.clone());
            polynomial.add_term(known.unwrap_or_else(|| Monomial(vec![term])), coefficient);
        }
        polynomial
    }

    fn missing_monomials(&self, polynomial: &Polynomial) -> Vec<Monomial> {
        let monomials = polynomial.terms.iter().map(|(monomial, _)| monomial);
        monomials
            .filter(|each| !each.0.is_empty() && self.variable_of(each).is_none())
            .cloned()
            .collect()
    }

    /// Adds that a variable equals its normal form, if that can be said and the values break it.
    fn add_equality(&mut self, host: &mut Host, target: Variable, normal: &Polynomial) -> bool {
        let mut difference = Affine::default().minus(&target.into());
        for (monomial, coefficient) in &normal.terms {
            match self.variable_of(monomial) {
                Some(variable) => difference.form.push((variable, coefficient.clone())),
                None if monomial.0.is_empty() => difference.constant = coefficient.clone(),
                None => return false,
            }
        }
        normalise(&mut difference.form);
        if self.evaluate(&difference).is_zero() {
            return false;
        }
        let premises = self.denial(&normal.reasons);
        for side in Side::BOTH {
            let conclusion = self.within(host, &difference, side, &Rational::ZERO);
            host.sat.add_lemma(&[&premises[..], &[conclusion]].concat(), Tag::default());
        }
        true
    }

    /// Adds that a variable lies outside a gap between the values of its normal form, if its value
    /// is in one that reaches past a bound.
    fn add_remainder(&mut self, host: &mut Host, target: Variable, normal: &Polynomial) -> bool {
        let (constant, step) = normal.progression();
        let position =
            (step > Rational::ONE).then(|| &(&self.simplex.value(target) - &constant) / &step);
        let Some(position) = position.filter(|position| !position.is_integer()) else {
            return false;
        };
        let ends = Side::BOTH
            .map(|side| (side, &constant + &(&step * &side.opposite().tighten(&position))));
        let is_past_bound = |(side, end): &(Side, Rational)| {
            self.intervals.limit(target, *side).is_some_and(|(limit, _)| side.exceeds(end, &limit))
        };
        if !ends.iter().any(is_past_bound) {
            return false;
        }
        let mut clause = self.denial(&normal.reasons);
        for (side, end) in ends {
            clause.push(self.within(host, &target.into(), side.opposite(), &end));
        }
        host.sat.add_lemma(&clause, Tag::default());
        true
    }
}
