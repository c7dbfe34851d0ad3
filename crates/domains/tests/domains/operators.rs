//! Every operator and guard on all 4-bit intervals, and on samples at the widest types.

use fastrand::Rng;
use invar_base::Int;
use invar_domains::*;
use invar_ir::{BinaryOp, Comparison, Scalar, arithmetic};
use invar_report::Domain;

use crate::{Subject, top, valuations};

pub const OPERATORS: [BinaryOp; 10] = {
    use BinaryOp::*;
    [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor]
};
pub const COMPARISONS: [Comparison; 4] =
    [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessOrEqual];
const TYPES: [Scalar; 2] = [Scalar::signed(4), Scalar::unsigned(4)];
const X: Dimension = Dimension(0);
const Y: Dimension = Dimension(1);
const Z: Dimension = Dimension(2);

fn values(range: Interval) -> impl Iterator<Item = i128> + Clone {
    range.low()..=range.high()
}

fn parts(range: Interval) -> impl Iterator<Item = Interval> + Clone {
    values(range)
        .flat_map(move |low| (low..=range.high()).map(move |high| Interval::new(low, high)))
}

fn pairs<T: Copy>(all: impl Iterator<Item = T> + Clone) -> impl Iterator<Item = (T, T)> {
    all.clone().flat_map(move |a| all.clone().map(move |b| (a, b)))
}

/// A state in which `X` and `Y` have these ranges, and their terms.
fn start(top: &Product, a: Interval, b: Interval) -> (Product, Term, Term) {
    let mut state = top.clone();
    state.assign(X, &a.into());
    state.assign(Y, &b.into());
    (state, Term::dimension(X, a), Term::dimension(Y, b))
}

/// The formula of a state, which is false if it has none.
fn formula(state: Feasible<Product>) -> Option<Vec<Constraint>> {
    Some(state.ok()?.formula())
}

fn has(formula: &Option<Vec<Constraint>>, valuation: &[i128]) -> bool {
    formula.as_ref().is_some_and(|all| all.iter().all(|each| valuations::holds(each, valuation)))
}

pub fn check_operators(subject: &Subject) {
    let (mut rng, sampling) = (Rng::with_seed(1), subject.sampling());
    for (ty, op) in TYPES.into_iter().flat_map(|ty| OPERATORS.map(|op| (ty, op))) {
        let all = Interval::of_type(ty);
        let result = |(x, y): (i128, i128)| {
            let exact = arithmetic::exact(op, &x.into(), &y.into())?;
            Some([exact.clone(), ty.wrap(exact)].map(|value| i128::try_from(value).unwrap()))
        };
        let table: Vec<_> = pairs(values(all)).map(result).collect();
        let wanted: Vec<_> = parts(all).collect();
        for (a, b) in pairs(parts(all)) {
            let is_single = a.as_point().and(b.as_point()).is_some();
            if !is_single && rng.usize(..sampling) > 0 {
                continue;
            }
            let (state, x, y) = start(&subject.top, a, b);
            let exact = x.binary(op, y);
            let terms = [exact.clone(), exact.wrap(ty)];
            let bounds = terms.each_ref().map(|term| state.bound(term));
            let wanted = wanted[rng.usize(..wanted.len())];
            let [assigned, refined] = [true, false].map(|assigns| {
                terms.each_ref().map(|term| {
                    let mut state = state.clone();
                    if assigns {
                        state.assign(Z, term);
                    }
                    formula(
                        if assigns { Ok(()) } else { state.restrict(term, wanted) }.map(|()| state),
                    )
                })
            });
            for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                let results = table[(16 * (x - all.low()) + y - all.low()) as usize];
                for (index, result) in results.into_iter().flatten().enumerate() {
                    assert!(
                        bounds[index].contains(result)
                            && has(&assigned[index], &[x, y, result])
                            && (!wanted.contains(result) || has(&refined[index], &[x, y])),
                        "{a:?} {op:?} {b:?} in {wanted:?}: {x}, {y}"
                    );
                    assert!(!is_single || bounds[index].as_point().is_some());
                }
            }
        }
    }
}

pub fn check_guards(subject: &Subject) {
    for (ty, comparison) in TYPES.into_iter().flat_map(|ty| COMPARISONS.map(|each| (ty, each))) {
        for (a, b) in pairs(parts(Interval::of_type(ty))).step_by(subject.sampling()) {
            let (mut state, x, y) = start(&subject.top, a, b);
            let truth = state.decide(&x.minus(&y), comparison);
            let state = formula(state.assume(&x.minus(&y), comparison).map(|()| state));
            let mut is_possible = false;
            for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                let holds = comparison.holds(Some(x.cmp(&y)));
                assert!(
                    truth.may_be(holds) && (!holds || has(&state, &[x, y])),
                    "{a:?} {comparison:?} {b:?}"
                );
                is_possible |= holds;
            }
            assert!(state.is_some() == is_possible || !subject.has_intervals);
        }
    }
}

/// All the residue classes and some unions of a small type, which no pair of ranges leads to.
#[test]
fn congruences_and_unions_agree_with_four_bit_arithmetic() {
    let (top, mut rng) = (top(&[Domain::Disintervals, Domain::Congruences]), Rng::with_seed(4));
    for ty in TYPES {
        let all = Interval::of_type(ty);
        let classes =
            (1..=8).flat_map(|modulus| (0..modulus).map(move |it| Number::congruent(modulus, it)));
        let mut sets: Vec<Number> =
            classes.chain(values(all).map(|it| Interval::point(it).into())).collect();
        for _ in 0..12 {
            let points: Vec<_> =
                values(all).filter(|_| rng.u8(..3) == 0).map(Interval::point).collect();
            sets.push(Number::among(&points));
        }
        for (a, b) in pairs(sets.iter()) {
            let (mut state, x, y) = start(&top, all, all);
            assert_eq!(state.confine(&x, a).and(state.confine(&y, b)), Ok(()));
            let members = |set: &Number| Vec::from_iter(values(all).filter(|&it| set.contains(it)));
            let both = a.meet(b).map(|both| members(&both)).unwrap_or_default();
            assert_eq!(both, Vec::from_iter(members(a).into_iter().filter(|&it| b.contains(it))));
            for op in OPERATORS {
                let term = x.clone().binary(op, y.clone()).wrap(ty);
                let (wanted, mut refined) = (&sets[rng.usize(..sets.len())], state.clone());
                let refined = formula(refined.confine(&term, wanted).map(|()| refined));
                let (unbounded, found) = (a.binary(op, b), state.scalar(&term));
                for (x, y) in
                    members(a).into_iter().flat_map(|x| members(b).into_iter().map(move |y| (x, y)))
                {
                    let Some(exact) = arithmetic::exact(op, &x.into(), &y.into()) else { continue };
                    let [exact, result] =
                        [exact.clone(), ty.wrap(exact)].map(|it| i128::try_from(it).unwrap());
                    assert!(
                        unbounded.contains(exact)
                            && found.contains(result)
                            && (!wanted.contains(result) || has(&refined, &[x, y])),
                        "{a:?} {op:?} {b:?} in {wanted:?}: {x}, {y}"
                    );
                }
            }
        }
    }
}

#[test]
fn conversions_wrap_forwards_and_backwards() {
    for ty in [Scalar::BOOL, Scalar::signed(1), Scalar::signed(3), Scalar::unsigned(3)] {
        for (range, wanted) in parts(Interval::new(-20, 20))
            .flat_map(|range| parts(Interval::of_type(ty)).map(move |wanted| (range, wanted)))
        {
            let wrapped = |x: i128| i128::try_from(ty.wrap(x.into())).unwrap();
            assert!(values(range).all(|x| range.wrap(ty).contains(wrapped(x))));
            let sources =
                values(range).filter(|&x| wanted.contains(wrapped(x))).map(Interval::point);
            assert_eq!(range.unwrap_from(ty, wanted), sources.reduce(|a, b| a.join(&b)));
        }
    }
}

#[test]
fn the_widest_and_unbounded_integers_are_sound() {
    let mut rng = Rng::with_seed(2);
    let mut number = || {
        let bits = [0, 1, 5, 31, 32, 63, 64, 65, 120, 126, 127, 128, 140][rng.usize(..13)];
        (Int::ONE << bits) * rng.i8(-1..=1) + rng.i8(-2..=2)
    };
    let scalars = top(&[Domain::Disintervals, Domain::Congruences]);
    for round in 0..10_000 {
        let [x, y] = [number(), number()];
        let [a, b] = [(&x, 1), (&y, 2)].map(|(member, bit)| {
            let own = Interval::of_int(member);
            if round & bit == 0 { own } else { own.join(&Interval::of_int(&number())) }
        });
        for op in OPERATORS {
            let Some(exact) = arithmetic::exact(op, &x, &y) else { continue };
            let term = Term::dimension(X, a).binary(op, Term::dimension(Y, b));
            assert!(
                Interval::of_int(&exact).is_within(&term.range),
                "{x} {op:?} {y}: {a:?} {b:?} {term:?}"
            );
            for ty in [64, 120, 127, 128]
                .into_iter()
                .flat_map(|bits| [Scalar::signed(bits), Scalar::unsigned(bits)])
            {
                assert!(!term.range.fits(ty) || arithmetic::fits(ty, &exact));
                let (wrapped, term) =
                    (Interval::of_int(&ty.wrap(exact.clone())), term.clone().wrap(ty));
                let mut state = scalars.clone();
                assert!(wrapped.is_within(&term.range), "{x} {op:?} {y} {ty:?}");
                assert!(state.restrict(&term, wrapped).is_ok(), "{x} {op:?} {y} {ty:?}");
                let is_kept = |value: &Int, dimension| {
                    Interval::of_int(value).is_within(&state.range(dimension))
                };
                assert!(
                    is_kept(&x, X) && is_kept(&y, Y),
                    "{x} {op:?} {y} {ty:?} {a:?} {b:?} {state:?}"
                );
            }
        }
    }
}
