//! Products of variables, by incremental linearisation: Cimatti, Griggio, Irfan, Roveri and
//! Sebastiani, "Experimenting on solving nonlinear integer arithmetic with incremental
//! linearization".
//!
//! To the simplex a product is just a variable. When its value is wrong, the cheapest remedy that
//! applies is taken: moving a variable, a bound from interval propagation, a consequence of the
//! equalities in force (`algebra`), and linear lemmas that exclude the values (`lemmas`). The problem
//! is undecidable, so a query gets a limited amount of work.

mod algebra;
mod lemmas;
mod polynomial;

use invar_base::{HashMap, IndexMap};
use invar_sat::Lit;
use invar_simplex::{Rational, Side, Variable};
use invar_terms::TermId;

use self::polynomial::Monomial;
use super::Arithmetic;
use super::atoms::{Affine, Relation};
use super::completion::Progress;
use crate::theory::{Host, Relevant};

/// After this many rounds of lemmas a query counts as hard, and gets only so much more work.
const PATIENCE: u32 = 16;
const REFINEMENT_WORK: u64 = 30_000_000;
/// The rounds that a query gets even if the rest of the search has used that work up.
const LEAST_ROUNDS: u32 = 200;
/// The largest modulus whose residues are tried one by one.
const LARGEST_MODULUS: i64 = 12;
/// How many products get lemmas in one round.
const PRODUCTS_A_ROUND: usize = 8;

/// `result = factors[0] * factors[1]`
#[derive(Clone, Copy)]
pub(super) struct Product {
    result: Variable,
    factors: [Variable; 2],
}

#[derive(Default)]
pub(super) struct Products {
    /// By result, factors before their users; with the monomial that each stands for.
    all: IndexMap<Variable, (Product, Monomial)>,
    by_monomial: HashMap<Monomial, Variable>,
    /// Terms, each with a product that must be right where the term is relevant.
    pub roots: Vec<(TermId, Variable)>,
    /// For the quotient by a variable, its product with the divisor.
    pub quotients: HashMap<Variable, Variable>,

    /// Variables in a product that is divided by a small constant, and the constant. With the
    /// variable's own remainder, once it has one.
    residues: IndexMap<(Variable, Rational), Option<Variable>>,
    /// Identifies the constraints in which algebra last found nothing.
    barren: u64,
}

impl Products {
    pub fn variables(&self) -> Vec<Variable> {
        self.all
            .values()
            .flat_map(|(Product { result, factors: [x, y] }, _)| [*result, *x, *y])
            .collect()
    }
}

impl Arithmetic {
    /// The variable for a product of one or more variables. Squares are split off first, since
    /// more is known of them. The recursion is as deep as the degree, which the rewriter limits.
    pub(super) fn monomial(&mut self, host: &mut Host, factors: Vec<Variable>) -> Variable {
        let monomial = Monomial::new(factors);
        if let Some(variable) = self.variable_of(&monomial) {
            return variable;
        }
        let (mut root, mut rest) = (Vec::new(), Vec::new());
        for power in monomial.0.chunk_by(|a, b| a == b) {
            root.extend(&power[..power.len() / 2]);
            rest.extend(&power[..power.len() % 2]);
        }
        let halves = match (root.is_empty(), rest.is_empty()) {
            (true, _) => [rest.split_off(1), rest],
            (_, true) => [root.clone(), root],
            _ => [root.repeat(2), rest],
        };
        let factors = halves.map(|half| self.monomial(host, half));
        let result = self.new_variable();
        self.intervals.multiply(result, factors);
        if factors[0] == factors[1] {
            let negation = Affine::default().minus(&result.into());
            self.add_atom(host, negation, Relation::AtMost, Lit::TRUE);
        }
        self.products.by_monomial.insert(monomial.clone(), result);
        self.products.all.insert(result, (Product { result, factors }, monomial));
        result
    }

    /// Notes a division by a constant, whose remainder may depend on those of the factors.
    pub(super) fn note_division(&mut self, dividend: &Affine, modulus: &Rational) {
        let products = &mut self.products;
        if *modulus <= LARGEST_MODULUS.into() {
            for (_, monomial) in dividend.form.iter().filter_map(|(term, _)| products.all.get(term))
            {
                for &factor in &monomial.0 {
                    products.residues.entry((factor, modulus.clone())).or_default();
                }
            }
        }
    }

    /// Has the search choose a remainder for such factors. Algebra can then see, for instance, that
    /// `n * (n + 1)` is even. Returns whether there were any.
    fn split_residues(&mut self, host: &mut Host, products: &[Product]) -> bool {
        let mut has_added = false;
        for index in 0..self.products.residues.len() {
            let Some((key, &known)) = self.products.residues.get_index(index) else { break };
            let (factor, modulus) = key.clone();
            if !products.iter().any(|product| product.factors.contains(&factor)) {
                continue;
            }
            let remainder = known
                .unwrap_or_else(|| self.divide(host, factor.into(), modulus.clone().into())[1]);
            self.products.residues[index] = Some(remainder);
            for value in (1..LARGEST_MODULUS).map(Rational::from).filter(|value| *value < modulus) {
                self.within(host, &remainder.into(), Side::Lower, &value);
            }
            has_added = true;
        }
        has_added
    }

    fn variable_of(&self, monomial: &Monomial) -> Option<Variable> {
        match monomial.0[..] {
            [variable] => Some(variable),
            _ => self.products.by_monomial.get(monomial).copied(),
        }
    }

    /// The products that must be right, factors before their users.
    pub(super) fn relevant_products(&self, host: &mut Host, relevant: &Relevant) -> Vec<Product> {
        let all = &self.products.all;
        host.sat.charge(2 * (all.len() + self.products.roots.len()) as u64);
        let mut is_needed = vec![false; all.len()];
        let need = |is_needed: &mut [bool], variable: &Variable| {
            if let Some(index) = all.get_index_of(variable) {
                is_needed[index] = true;
            }
        };
        for (_, result) in self.products.roots.iter().filter(|(term, _)| relevant.contains(term)) {
            need(&mut is_needed, result);
        }
        let mut products = Vec::new();
        for (index, (product, _)) in all.values().enumerate().rev() {
            if is_needed[index] {
                product.factors.iter().for_each(|factor| need(&mut is_needed, factor));
                products.push(*product);
            }
        }
        products.reverse();
        products
    }

    fn values_of(&self, product: &Product) -> [Rational; 3] {
        [product.factors[0], product.factors[1], product.result].map(|x| self.simplex.value(x))
    }

    fn is_right(&self, product: &Product) -> bool {
        let [x, y, z] = self.values_of(product);
        &x * &y == z
    }

    /// Makes products right by moving the result or a factor, where the bounds leave room.
    pub(super) fn repair_products(&mut self, products: &[Product]) {
        if products.iter().all(|product| self.is_right(product)) {
            return;
        }
        let start = self.simplex.mark();
        for product in products {
            let [x, y, z] = self.values_of(product);
            let ([left, right], result) = (product.factors, product.result);
            let quotient = |by: &Rational| (left != right && !by.is_zero()).then(|| &z / by);
            for (moved, target, pinned) in [
                (result, Some(&x * &y), [left, right]),
                (left, quotient(&y), [right, result]),
                (right, quotient(&x), [left, result]),
            ] {
                if let Some(target) =
                    target.filter(|target| target.is_integer() && target.cost() < 64)
                    && !self.is_right(product)
                {
                    let mark = self.simplex.mark();
                    pinned.into_iter().for_each(|variable| self.pin(variable));
                    self.simplex.try_move(moved, &target);
                    self.simplex.backtrack(mark);
                }
            }
            if self.is_right(product) {
                [left, right, result].into_iter().for_each(|variable| self.pin(variable));
            }
        }
        self.simplex.backtrack(start);
    }

    pub(super) fn refine_products(&mut self, host: &mut Host, products: &[Product]) -> Progress {
        host.sat.charge(10 * products.len() as u64);
        let wrong: Vec<Product> =
            products.iter().copied().filter(|each| !self.is_right(each)).collect();
        if wrong.is_empty() {
            return Progress::Satisfied;
        }
        let variables: Vec<Variable> =
            wrong.iter().flat_map(|each| [each.result, each.factors[0], each.factors[1]]).collect();
        let progress = self.import_bounds(host, &variables);
        if progress != Progress::Satisfied {
            return progress;
        }
        if self.query.refinements == PATIENCE {
            self.query.last_refinement = host.sat.work() + REFINEMENT_WORK;
            self.query.refinements += 1;
            if self.split_residues(host, products) {
                return Progress::Changed;
            }
        }
        if self.query.refinements > LEAST_ROUNDS && host.sat.work() > self.query.last_refinement {
            return Progress::Stuck;
        }
        self.query.refinements += 1;
        if self.apply_algebra(host, products) || self.linearise(host, &wrong, products) {
            Progress::Deferred
        } else {
            Progress::Stuck
        }
    }
}
