//! The functor against all the small arrays that it stands for, and the algebra against numbers.

use std::ops::Range;

use fastrand::Rng;
use invar_domains::{Dimension, Interval, Lattice};

use super::clause::{Clause, Literal, cancel, conjoin};
use super::polynomial::{Atom, Polynomial};
use super::segmentation::Length::*;
use super::segmentation::{Bound, Segmentation};

const LENGTH: i128 = 3;

/// The values of `i` and `j`.
type Scalars = [i128; 2];

/// The values that an element cannot have, of 0 and 1, as bits.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Excluded(u8);

type Segments = Segmentation<Excluded>;

fn scalar(number: u64) -> Polynomial {
    Polynomial::scalar(Dimension(number))
}

/// A numerator and a denominator.
fn fraction(value: &Polynomial, scalars: Scalars) -> [i128; 2] {
    let atom =
        |atom: &Atom| if *atom == Atom::Scalar(Dimension(0)) { scalars[0] } else { scalars[1] };
    let terms = value
        .terms()
        .iter()
        .map(|(monomial, factor)| factor * monomial.iter().map(atom).product::<i128>());
    [terms.sum::<i128>() + value.constant(), value.denominator()]
}

fn value(value: &Polynomial, scalars: Scalars) -> i128 {
    let [numerator, denominator] = fraction(value, scalars);
    assert_eq!(numerator % denominator, 0);
    numerator / denominator
}

fn valuations() -> impl Iterator<Item = Scalars> {
    (0..=LENGTH).flat_map(|i| (0..=LENGTH).map(move |j| [i, j]))
}

/// Whether it stands for some scalars and the array whose elements are the bits of `array`.
fn admits(segments: &Segments, scalars: Scalars, array: u8) -> bool {
    let at = |bound: &Bound| value(&bound.expressions[0], scalars);
    let is_equal =
        |bound: &Bound| bound.expressions.iter().all(|it| value(it, scalars) == at(bound));
    segments.bounds.iter().all(is_equal)
        && segments.bounds.windows(2).zip(&segments.elements).all(|(pair, excluded)| {
            let mut inside = at(&pair[0]).max(0)..at(&pair[1]).min(LENGTH);
            pair[1].length.range().contains(at(&pair[1]) - at(&pair[0]))
                && inside.all(|index| excluded.0 >> (array >> index & 1) & 1 == 0)
        })
}

fn members(segments: &Segments) -> Vec<(Scalars, u8)> {
    let all = valuations().flat_map(|scalars| (0..1 << LENGTH).map(move |array| (scalars, array)));
    all.filter(|&(scalars, array)| admits(segments, scalars, array)).collect()
}

fn expressions() -> [Polynomial; 6] {
    [0.into(), 1.into(), LENGTH.into(), scalar(0), scalar(0).shifted(1), scalar(1)]
}

/// Each way to put the expressions, or not, into so many bounds, with flags and elements by chance.
fn segmentations(bounds: u32, rng: &mut Rng) -> Vec<Segments> {
    let all = (0..(bounds + 1).pow(6)).filter_map(|code| {
        let mut segments = Segments::UNKNOWN;
        for position in 1..=bounds {
            let mut bound = Bound {
                expressions: Vec::new(),
                length: [Positive, Natural, Positive, Natural, Any]
                    [if position > 1 { rng.usize(..5) } else { 0 }],
            };
            let is_here = |digit: &u32| code / (bounds + 1).pow(*digit) % (bounds + 1) == position;
            (0..6).filter(is_here).for_each(|digit| bound.insert(&expressions()[digit as usize]));
            bound.expressions.first()?;
            segments.bounds.push(bound);
            segments.elements.extend((position > 1).then(|| Excluded(rng.u8(..3))));
        }
        Some(segments).filter(|it| !members(it).is_empty())
    });
    all.collect()
}

fn small() -> Vec<Segments> {
    let mut rng = Rng::with_seed(1);
    (2..=4).flat_map(|bounds| segmentations(bounds, &mut rng)).collect()
}

fn cover(segments: &Segments, part: Range<usize>) -> Excluded {
    Excluded(segments.elements[part].iter().fold(3, |all, it| all & it.0))
}

fn join(ours: &Segments, theirs: &Segments) -> Segments {
    ours.merge(theirs, &|it| it.terms().len() as u8, &|[a, b]| {
        Excluded(cover(ours, a).0 & cover(theirs, b).0)
    })
}

/// The best order for some valuations.
fn order(valuations: &[Scalars]) -> impl Fn(&Polynomial) -> Interval {
    |gap| {
        valuations
            .iter()
            .map(|&it| Interval::point(value(gap, it)))
            .reduce(|a, b| a.join(&b))
            .unwrap()
    }
}

#[test]
fn unification_gives_the_papers_example() {
    let bound =
        |expressions: &[Polynomial], length| Bound { expressions: expressions.into(), length };
    let (zero, i, n) = (Polynomial::from(0), scalar(0), scalar(1));
    let (unknown, zeros) = (Excluded(0), Excluded(2));
    let before = Segments {
        bounds: vec![
            bound(&[zero.clone(), i.clone()], Positive),
            bound(std::slice::from_ref(&n), Positive),
        ],
        elements: vec![unknown],
    };
    let after = Segments {
        bounds: vec![
            bound(&[zero.clone(), i.shifted(-1)], Positive),
            bound(&[1.into(), i.clone()], Positive),
            bound(std::slice::from_ref(&n), Natural),
        ],
        elements: vec![zeros, unknown],
    };
    let bounds = vec![bound(&[zero], Positive), bound(&[i], Natural), bound(&[n], Natural)];
    assert_eq!(join(&before, &after), Segments { bounds, elements: vec![zeros, unknown] });
}

#[test]
fn a_join_is_an_idempotent_upper_bound_and_chains_of_joins_end() {
    let (all, mut rng) = (small(), Rng::with_seed(2));
    assert!(all.len() > 200);
    for ours in &all {
        assert_eq!(join(ours, ours), *ours);
        let (mut iterate, mut changes) = (ours.clone(), 0);
        for _ in 0..12 {
            let theirs = &all[rng.usize(..all.len())];
            let joined = join(ours, theirs);
            for (scalars, array) in [members(ours), members(theirs)].concat() {
                assert!(admits(&joined, scalars, array), "{ours:?}\n{theirs:?}\n{joined:?}");
            }
            assert_eq!(join(&joined, theirs), joined);
            let next = join(&iterate, theirs);
            changes += u32::from(std::mem::replace(&mut iterate, next) != iterate);
        }
        assert!(changes < 12);
    }
}

#[test]
fn a_store_keeps_every_array() {
    for before in small() {
        let members = members(&before);
        for index in expressions() {
            let is_inside = |it: &&(Scalars, u8)| (0..LENGTH).contains(&value(&index, it.0));
            let inside: Vec<_> = members.iter().filter(is_inside).collect();
            let scalars: Vec<Scalars> = inside.iter().map(|it| it.0).collect();
            if scalars.is_empty() {
                continue;
            }
            let (mut after, order) = (before.clone(), order(&scalars));
            let range = before.segments_at(&index, &order);
            let cut = after.isolate([&index, &index.shifted(1)], &order, Some(&cover));
            // Segments that may overlap are for the caller to weaken.
            if before.bounds.iter().any(|bound| bound.length == Any) {
                assert!(inside.iter().all(|it| admits(&after, it.0, it.1)));
                continue;
            }
            let cut = cut.unwrap();
            cut.for_each(|segment| after.elements[segment] = Excluded(1));
            for &(scalars, array) in inside {
                let at = value(&index, scalars);
                assert!(
                    admits(&after, scalars, array | 1 << at),
                    "{before:?}\n{index:?}\n{after:?}"
                );
                assert!(!admits(&after, scalars, array & !(1 << at)));
                assert!(
                    range
                        .clone()
                        .is_none_or(|it| cover(&before, it).0 >> (array >> at & 1) & 1 == 0)
                );
            }
        }
    }
}

#[test]
fn tests_and_assignments_keep_every_array() {
    let i = Atom::Scalar(Dimension(0));
    for before in small() {
        let members = members(&before);
        let (mut shifted, mut forgotten, mut fused) =
            (before.clone(), before.clone(), before.clone());
        shifted.rewrite(&|it| vec![it.replace(&i, &scalar(0).shifted(-1))], &cover);
        forgotten
            .rewrite(&|it| Vec::from_iter(Some(it.clone()).filter(|it| !it.mentions(&i))), &cover);
        fused.fuse();
        for &(scalars @ [i, j], array) in &members {
            assert!(admits(&shifted, [i + 1, j], array) && admits(&fused, scalars, array));
            assert!((0..=LENGTH).all(|i| admits(&forgotten, [i, j], array)));
        }
        for outcome in [-1, 0, 1] {
            let kept: Vec<_> =
                members.iter().filter(|it| (it.0[0] - it.0[1]).signum() == outcome).collect();
            let (scalars, mut reduced) =
                (kept.iter().map(|it| it.0).collect::<Vec<_>>(), before.clone());
            if !kept.is_empty() {
                reduced.reduce(&order(&scalars)).unwrap();
                assert!(
                    kept.iter().all(|it| admits(&reduced, it.0, it.1)),
                    "{before:?}\n{reduced:?}"
                );
            }
        }
    }
}

fn random_polynomial(rng: &mut Rng) -> Polynomial {
    let monomials = [1.into(), scalar(0), scalar(1), scalar(0).product(&scalar(rng.u64(..2)))];
    monomials
        .iter()
        .fold(Polynomial::from(0), |sum, it| sum.combine(1, it, rng.i128(-3..=3)))
        .over(rng.i128(1..4))
}

#[test]
fn polynomials_compute_as_numbers_do() {
    let (mut rng, i) = (Rng::with_seed(3), Atom::Scalar(Dimension(0)));
    for _ in 0..500 {
        let (a, b, step) =
            (random_polynomial(&mut rng), random_polynomial(&mut rng), [1, -1, 4][rng.usize(..3)]);
        assert_eq!(a.plus(&b).minus(&b), a);
        let sum = a.antidifference(&i, step).unwrap();
        assert_eq!(sum.replace(&i, &scalar(0).shifted(step)).minus(&sum), a);
        assert!(a.solve(&i).is_none_or(|solution| a.replace(&i, &solution) == 0.into()));
        for scalars in valuations() {
            let [[p, q], [r, s], [product, under]] =
                [&a, &b, &a.product(&b)].map(|it| fraction(it, scalars));
            assert_eq!(p * r * under, product * q * s);
        }
    }
    assert!(Polynomial::from(1 << 70).product(&(1 << 70).into()).plus(&scalar(0)).is_lost());
}

#[test]
fn clauses_say_what_they_were_made_from() {
    let mut rng = Rng::with_seed(4);
    let holds = |clause: &Option<Clause>, scalars| {
        let holds = |it: &Literal| it.range.contains(value(&it.form, scalars)) == it.is_inside;
        clause.as_ref().is_none_or(|clause| clause.0.iter().any(holds))
    };
    for _ in 0..2000 {
        let base = random_polynomial(&mut rng);
        let [first, second] =
            [base.clone(), if rng.bool() { base } else { random_polynomial(&mut rng) }].map(
                |value| {
                    let (low, is_inside) = (rng.i128(-3..=3), rng.bool());
                    let ranges = [
                        Interval::at_least(low),
                        Interval::at_most(low),
                        Interval::new(low, low + rng.i128(0..3)),
                    ];
                    let range = ranges[rng.usize(..3)];
                    let clause = Clause::new(&value, range, is_inside);
                    for scalars in valuations() {
                        let [numerator, denominator] = fraction(&value, scalars);
                        assert_eq!(
                            holds(&clause, scalars),
                            (range * Interval::point(denominator)).contains(numerator) == is_inside
                        );
                    }
                    clause
                },
            );
        let (Some(a), Some(b)) = (&first, &second) else { continue };
        let mut both = Vec::new();
        let is_feasible = [a, b].iter().all(|&it| conjoin(&mut both, it.clone()).is_ok());
        let sum = a
            .as_unit()
            .zip(b.as_unit())
            .and_then(|(a, b)| cancel(&Atom::Scalar(Dimension(1)), a, b));
        for scalars in valuations() {
            let (ours, theirs) = (holds(&first, scalars), holds(&second, scalars));
            assert_eq!(holds(&a.or(b), scalars), ours || theirs);
            assert_eq!(a.negation().into_iter().all(|it| holds(&Some(it), scalars)), !ours);
            assert_eq!(
                is_feasible && both.iter().all(|it| holds(&Some(it.clone()), scalars)),
                ours && theirs
            );
            assert!(!(ours && theirs) || holds(&sum, scalars));
        }
    }
}
