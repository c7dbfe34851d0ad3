//! The linear equations that all of a growing set of vectors satisfy (Karr's domain, in its dual
//! form).
//!
//! The equations stay in reduced echelon form: each has a last column that no other mentions.

use invar_base::Int;
use invar_base::int_ops::{Abs, Gcd, RemEuclid};

pub type Equation = Vec<Int>;

pub struct Hull {
    pub equations: Vec<Equation>,
    /// A prime to compute modulo, which keeps long rows small. Coefficients are exact without one.
    prime: Option<Int>,
    /// The multiplications made so far.
    pub work: u64,
}

impl Hull {
    /// Of no vectors yet, so every equation holds.
    pub fn new(columns: usize, prime: Option<Int>) -> Self {
        let unit =
            |one: usize| (0..=one).map(|column| Int::from(u8::from(column == one))).collect();
        Self { equations: (0..columns).map(unit).collect(), prime, work: 0 }
    }

    /// Takes in a vector, and returns the equations that it breaks, as they were.
    pub fn absorb(&mut self, vector: &[Int]) -> Vec<Equation> {
        let reduce = |number: Int| match &self.prime {
            Some(prime) => number.rem_euclid(prime).into(),
            None => number,
        };
        let (mut broken, mut pivot): (Vec<Equation>, Option<Int>) = (Vec::new(), None);
        self.equations.retain_mut(|equation| {
            let products = equation.iter().zip(vector).filter(|(factor, _)| !factor.is_zero());
            let residue = reduce(products.map(|(factor, value)| factor * value).sum());
            self.work += equation.len() as u64;
            if residue.is_zero() {
                return true;
            }
            broken.push(equation.clone());
            let Some(pivot) = &pivot else {
                pivot = Some(residue);
                return false;
            };
            for (column, factor) in equation.iter_mut().enumerate() {
                let cancelled = broken[0].get(column).map_or(Int::ZERO, |other| other * &residue);
                *factor = reduce(&*factor * pivot - cancelled);
            }
            self.work += 3 * equation.len() as u64;
            if self.prime.is_none() {
                make_primitive(equation);
            }
            true
        });
        broken
    }
}

fn make_primitive(equation: &mut Equation) {
    let nonzero = equation.iter().filter(|factor| !factor.is_zero());
    let divisor = nonzero.fold(Int::ZERO, |divisor, factor| divisor.gcd(factor).into());
    equation.iter_mut().for_each(|factor| *factor /= &divisor);
}

/// The equation with coefficients up to `limit` of which this is a multiple modulo the prime, by
/// Wang's rational reconstruction.
pub fn lift(equation: &Equation, prime: &Int, limit: &Int) -> Option<Equation> {
    let (_, inverse) = fraction(equation.last()?, prime, &Int::ONE);
    let scaled = |scale: &Int, factor: &Int| Int::from((factor * scale).rem_euclid(prime));
    let mut scale = inverse;
    for factor in equation {
        let (_, denominator) = fraction(&scaled(&scale, factor), prime, limit);
        scale = scaled(&scale, &denominator);
    }
    let small = |factor: &Int| {
        let residue = scaled(&scale, factor);
        [&residue - prime, residue].into_iter().find(|number| number.abs() <= *limit)
    };
    equation.iter().map(small).collect()
}

/// A numerator of at most `limit`, and a denominator, whose quotient is `residue` modulo the prime.
fn fraction(residue: &Int, prime: &Int, limit: &Int) -> (Int, Int) {
    let (mut before, mut now) = ((prime.clone(), Int::ZERO), (residue.clone(), Int::ONE));
    while now.0 > *limit {
        let quotient = &before.0 / &now.0;
        let next = (&before.0 - &quotient * &now.0, &before.1 - &quotient * &now.1);
        (before, now) = (now, next);
    }
    now
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ints(numbers: &[i64]) -> Vec<Int> {
        numbers.iter().map(|&number| number.into()).collect()
    }

    #[test]
    fn both_arithmetics_find_the_sum_of_the_first_numbers() {
        let prime = Int::from((1u64 << 61) - 1);
        let (mut exact, mut modular) = (Hull::new(4, None), Hull::new(4, Some(prime.clone())));
        for n in [7, 2, 11, 5, 30] {
            let vector = ints(&[1, n, n * n, n * (n + 1) / 2]);
            assert_eq!(exact.absorb(&vector).len(), modular.absorb(&vector).len());
        }
        let lifted = lift(&modular.equations[0], &prime, &1000.into()).unwrap();
        for equation in [&exact.equations[0], &lifted] {
            assert!([ints(&[0, 1, 1, -2]), ints(&[0, -1, -1, 2])].contains(equation));
        }
        assert_eq!(exact.equations.len(), 1);
    }
}
