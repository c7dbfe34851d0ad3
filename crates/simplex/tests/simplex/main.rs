//! Seeded random tests. Each answer is checked by its certificate or by enumeration.

mod integers;
mod intervals;
mod linear;
mod rational;

use fastrand::Rng;
use invar_simplex::{Form, Rational, Side, Simplex, Variable};

/// A bound on a variable. Its reason is its place in a list.
type Bound = (Variable, Side, Rational);

fn random_form(random: &mut Rng, unknowns: &[Variable], largest: i64) -> Form {
    let mut form = Form::new();
    for _ in 0..random.usize(2..=4) {
        let unknown = unknowns[random.usize(..unknowns.len())];
        form.push((unknown, random.i64(-largest..=largest).into()));
    }
    invar_simplex::normalise(&mut form);
    form
}

fn random_side(random: &mut Rng) -> Side {
    Side::BOTH[random.usize(..2)]
}

fn assert_satisfied(simplex: &Simplex, bounds: &[Bound]) {
    for (variable, side, limit) in bounds {
        let value = simplex.evaluate(&simplex.expand(&[(*variable, Rational::ONE)]));
        assert_eq!(value, simplex.value(*variable));
        assert!(!side.exceeds(&value, limit));
    }
}

/// Every point with `dimensions` coordinates in `-radius..=radius`.
fn points(dimensions: u32, radius: i64) -> impl Iterator<Item = Vec<i64>> {
    let size = 2 * radius + 1;
    (0..size.pow(dimensions)).map(move |code| {
        (0..dimensions).map(|axis| code / size.pow(axis) % size - radius).collect()
    })
}

/// The value of a form over the first variables.
fn value_at(form: &[(Variable, Rational)], point: &[i64]) -> Rational {
    form.iter().fold(Rational::ZERO, |sum, (x, factor)| &sum + &(factor * &point[x.index()].into()))
}
