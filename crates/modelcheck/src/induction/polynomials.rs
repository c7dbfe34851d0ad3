//! Polynomial equations that fit the states of concrete runs: linear ones over monomials (Sharma,
//! Gupta, Hariharan, Aiken, Liang and Nori, "A data driven approach for algebraic loop invariants").
//!
//! As in the algorithm of Buchberger and Möller, monomials are taken a degree at a time, leaving
//! out the multiples of those that an equation already expresses by smaller ones.

use invar_base::{Fuel, Int};
use invar_smt::terms::{Linear, TermId, Terms};

use super::hull::{Hull, lift};

const HIGHEST_DEGREE: usize = 6;
const MOST_MONOMIALS: usize = 130;
/// A fit needs this many more states than unknowns, or it may be chance.
const SPARE_STATES: usize = 8;
/// Larger coefficients are taken for chance too.
const LARGEST_COEFFICIENT: u32 = 1 << 16;

/// Positions of variables, sorted, with repeats for powers.
type Monomial = Vec<usize>;

/// Each state has a value for each variable.
pub async fn fit(
    terms: &mut Terms,
    variables: &[TermId],
    states: &[Vec<Int>],
    fuel: &Fuel,
) -> Vec<TermId> {
    let prime = Int::from((1u64 << 61) - 1);
    let (mut free, mut bound): (Vec<Monomial>, Vec<Monomial>) = (vec![Vec::new()], Vec::new());
    let mut equations = Vec::new();
    for degree in 1..=HIGHEST_DEGREE {
        let mut columns = free.clone();
        for smaller in free.iter().filter(|monomial| monomial.len() == degree - 1) {
            for variable in smaller.last().copied().unwrap_or(0)..variables.len() {
                let monomial = [smaller.as_slice(), &[variable]].concat();
                if !bound.iter().any(|leading| divides(leading, &monomial)) {
                    columns.push(monomial);
                }
            }
        }
        if columns.len() > MOST_MONOMIALS.min(states.len().saturating_sub(SPARE_STATES)) {
            break;
        }
        let mut hull = Hull::new(columns.len(), Some(prime.clone()));
        for state in states {
            let value = |monomial: &Monomial| {
                monomial.iter().fold(Int::ONE, |product, &at| product * &state[at] % &prime)
            };
            hull.absorb(&columns.iter().map(value).collect::<Vec<_>>());
            fuel.burn(2 * std::mem::take(&mut hull.work) + 4 * (degree * columns.len()) as u64)
                .await;
            if hull.equations.is_empty() {
                break;
            }
        }
        for equation in &hull.equations {
            let Some(factors) = lift(equation, &prime, &LARGEST_COEFFICIENT.into()) else {
                continue;
            };
            bound.push(columns[equation.len() - 1].clone());
            let mut sum = Linear::default();
            for (factor, monomial) in
                factors.iter().zip(&columns).filter(|(factor, _)| !factor.is_zero())
            {
                let product = monomial
                    .iter()
                    .fold(terms.int(1), |product, &at| terms.multiply(product, variables[at]));
                sum.add(terms, factor, product);
            }
            equations.push(terms.equal_to_zero(sum));
        }
        columns.retain(|monomial| !bound.contains(monomial));
        free = columns;
    }
    equations
}

fn divides(divisor: &Monomial, monomial: &Monomial) -> bool {
    let mut rest = monomial.iter();
    divisor.iter().all(|factor| rest.any(|other| other == factor))
}
