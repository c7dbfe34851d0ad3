//! A product as a formula, in the user's notation, and as a shadow.

use fastrand::Rng;
use invar_domains::*;
use invar_report::Domain::{self, *};

use crate::papers::Run;
use crate::valuations::{Valuation, assert_contains};
use crate::{Subject, top};

/// The join of some models has them all, and its formula leads back to it.
pub fn check_formulas(subject: &Subject) {
    let mut rng = Rng::with_seed(9);
    let of_point = |point: &Valuation| {
        subject.top.of_model(&Vec::from_iter((0..).map(Dimension).zip(point.iter().copied())))
    };
    for _ in 0..240 / subject.cost {
        let mut point = || {
            let (x, y) = (rng.i128(-9..9), 3 * rng.i128(0..9));
            [x, y, x + y, 7]
        };
        let points = [(); 4].map(|()| point());
        let joined = points.iter().map(of_point).reduce(|a, b| a.join(&b)).unwrap();
        assert_contains(&joined, &points);
        let mut copy = joined.top();
        for constraint in joined.formula() {
            assert!(joined.entails(&constraint), "{joined:?} {constraint:?}");
            assert_eq!(copy.constrain(&constraint), Ok(()));
        }
        assert_contains(&copy, &points);
        for dimension in (0..4).map(Dimension) {
            assert!(
                copy.range(dimension).is_within(&joined.range(dimension)),
                "{joined:?} {copy:?}"
            );
        }
        let hull = points.iter().map(|point| Interval::point(point[0])).reduce(|a, b| a.join(&b));
        assert!(Some(joined.range(Dimension(0))) == hull || !subject.has_intervals);
    }
}

#[test]
fn each_domain_has_its_notation() {
    let notation = |domains: &[Domain], values: &[i128]| {
        let each = values.iter().map(|&value| top(domains).scalar(&Term::constant(value)));
        each.reduce(|a, b| a.join(&b)).unwrap().notation(Interval::new(-128, 127))
    };
    assert_eq!(notation(&[Signs], &[5]), "+");
    assert_eq!(notation(&[Signs], &[-1, 5]), "≠0");
    assert_eq!(notation(&[Signs], &[0, 5]), "≥0");
    assert_eq!(notation(&[Signs, Constants], &[5]), "5");
    assert_eq!(notation(&[Constants], &[5, 6]), "⊤");
    assert_eq!(notation(&[Intervals], &[0, 127]), "[0, +∞]");
    assert_eq!(notation(&[Congruences], &[1, 5, 7]), "2ℤ+1");
    assert_eq!(notation(&[Intervals, Congruences], &[0, 8, 12]), "[0, 12] ∩ 4ℤ");
    assert_eq!(notation(&[Disintervals], &[1, 5, 6]), "[1, 1] ∪ [5, 6]");
}

#[test]
fn a_shadow_has_the_sides_of_the_projection() {
    let limits = Interval::new(-1000, 1000);
    let axes = [(Dimension(0), limits), (Dimension(2), limits)];
    let run = Run::new(&[Polyhedra]).assume("x >= 0").assume("y <= 3x").assume("z <= 2y");
    let pieces = run.0.shadow(axes);
    assert_eq!(pieces.len(), 1);
    assert!(pieces[0].sides.contains(&[-1, 0, 0]) && pieces[0].sides.contains(&[-6, 1, 0]));

    let run = Run::new(&[Disintervals, Congruences]).assume("x != 0").assign("z = 2y + 1");
    let pieces = run.0.shadow(axes);
    assert_eq!(Vec::from_iter(pieces.iter().map(|it| it.sides[0])), [[1, 0, -1], [-1, 0, -1]]);
    assert_eq!(pieces[0].congruences, [[1, 0], [2, 1]]);
}
