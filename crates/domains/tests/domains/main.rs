//! Every domain against the lattice laws, and against the IR's concrete arithmetic.

mod exactness;
mod floats;
mod formulas;
mod laws;
mod maps;
mod operators;
mod papers;
mod scale;
mod valuations;

use invar_domains::*;
use invar_report::{Domain, Reduction, SubPolyhedra};

/// The last of the dimensions that random tests use counts bytes.
fn selection(domains: &[Domain]) -> Selection {
    Selection {
        domains: domains.to_vec(),
        hints: vec![form(&[1, -1]), form(&[1, 1, -1]), form(&[0, 2, 0, -1])],
        is_extent: |dimension| dimension.0 == 3,
        ..Selection::default()
    }
}

fn top(domains: &[Domain]) -> Product {
    Product::new(&selection(domains))
}

/// The form with these coefficients on the first dimensions.
fn form(coefficients: &[i64]) -> Linear {
    Linear::new((0..).map(Dimension).zip(coefficients.iter().copied())).unwrap()
}

/// A product, with what it promises.
struct Subject {
    top: Product,
    /// Whether it has intervals, and so decides a comparison of two dimensions exactly.
    has_intervals: bool,
    /// How costly it is beside intervals. Its random tests are that much shorter.
    cost: usize,
    /// Whether it is one domain that users can name.
    is_named: bool,
}

impl Subject {
    /// Of the pairs of 4-bit ranges, one in this many is tried. Pairs of single values always are.
    fn sampling(&self) -> usize {
        if is_thorough() || self.is_named { 1 } else { 16 * self.cost - 1 }
    }
}

/// `INVAR_THOROUGH=1` tries every pair of ranges, and makes the random tests longer.
fn is_thorough() -> bool {
    std::env::var_os("INVAR_THOROUGH").is_some()
}

/// The suite that every domain must pass.
macro_rules! suite {
    ($($name:ident: $top:expr, $has_intervals:expr, $cost:expr;)*) => {$(
        mod $name {
            use super::*;

            fn subject() -> Subject {
                let is_named = stringify!($name).parse::<Domain>().is_ok();
                Subject { top: $top, has_intervals: $has_intervals, cost: $cost, is_named }
            }

            #[test]
            fn obeys_the_lattice_laws() {
                laws::check_product(&subject());
            }

            #[test]
            fn agrees_with_four_bit_arithmetic() {
                operators::check_operators(&subject());
                operators::check_guards(&subject());
            }

            #[test]
            fn keeps_every_valuation() {
                valuations::check_sequences(&subject());
            }

            #[test]
            fn states_itself() {
                formulas::check_formulas(&subject());
            }
        }
    )*};
}

use Domain::*;

fn exploring_bases() -> Product {
    let options = SubPolyhedra { reduction: Reduction::Basis, ..SubPolyhedra::default() };
    Product::new(&Selection { subpolyhedra: options, ..selection(&[Subpolyhedra]) })
}

fn everything() -> Product {
    let all = [Signs, Disintervals, Congruences, Pentagons, Equalities, Octagons, Polyhedra];
    Product::new(&Selection { relations: 8, ..selection(&all) })
}

suite! {
    signs: top(&[Signs]), false, 2;
    constants: top(&[Constants]), false, 2;
    congruences: top(&[Congruences]), false, 2;
    intervals: Product::light(0), true, 1;
    disintervals: top(&[Disintervals]), true, 2;
    few_relations: Product::light(2), true, 2;
    relations: Product::light(32), true, 2;
    pentagons: top(&[Pentagons]), true, 2;
    equalities: top(&[Equalities]), false, 2;
    octagons: top(&[Octagons]), true, 2;
    subpolyhedra: top(&[Subpolyhedra]), true, 4;
    subpolyhedra_by_bases: exploring_bases(), true, 4;
    polyhedra: top(&[Polyhedra]), true, 4;
    signs_and_equalities: top(&[Signs, Congruences, Equalities]), false, 2;
    intervals_and_congruences: top(&[Signs, Intervals, Congruences]), true, 2;
    pentagons_and_equalities: top(&[Pentagons, Equalities, Disintervals]), true, 4;
    all_together: everything(), true, 12;
}
