//! Every operator and guard on all 4-bit intervals, and on samples at the widest types.

use fastrand::Rng;
use invar_base::Int;
use invar_domains::*;
use invar_ir::{BinaryOp, Comparison, Scalar, arithmetic};

pub const OPERATORS: [BinaryOp; 10] = {
    use BinaryOp::*;
    [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor]
};
pub const COMPARISONS: [Comparison; 4] =
    [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessOrEqual];
const TYPES: [Scalar; 2] = [Scalar::signed(4), Scalar::unsigned(4)];
const X: Dimension = Dimension(0);
const Y: Dimension = Dimension(1);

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
fn start<N: Numeric>(top: &N, a: Interval, b: Interval) -> (N, Term, Term) {
    let mut state = top.clone();
    state.assign(X, &a.into());
    state.assign(Y, &b.into());
    (state, Term::dimension(X, a), Term::dimension(Y, b))
}

fn has<N: Numeric>(state: &Feasible<N>, x: i128, y: i128) -> bool {
    state.as_ref().is_ok_and(|state| state.range(X).contains(x) && state.range(Y).contains(y))
}

fn check_operators<N: Numeric>(top: N) {
    let mut rng = Rng::with_seed(1);
    for (ty, op) in TYPES.into_iter().flat_map(|ty| OPERATORS.map(|op| (ty, op))) {
        let all = Interval::of_type(ty);
        let result = |(x, y): (i128, i128)| {
            let exact = arithmetic::exact(op, &x.into(), &y.into())?;
            Some([exact.clone(), ty.wrap(exact)].map(|value| i128::try_from(value).unwrap()))
        };
        let table: Vec<_> = pairs(values(all)).map(result).collect();
        let wanted: Vec<_> = parts(all).collect();
        for (a, b) in pairs(parts(all)) {
            let (state, x, y) = start(&top, a, b);
            let exact = x.binary(op, y);
            let terms = [exact.clone(), exact.wrap(ty)];
            let bounds = terms.each_ref().map(|term| state.bound(term));
            let wanted = wanted[rng.usize(..wanted.len())];
            let refined = terms.each_ref().map(|term| {
                let mut state = state.clone();
                state.restrict(term, wanted).map(|()| state)
            });
            for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                let results = table[(16 * (x - all.low()) + y - all.low()) as usize];
                for (index, result) in results.into_iter().flatten().enumerate() {
                    let is_kept = !wanted.contains(result) || has(&refined[index], x, y);
                    assert!(
                        bounds[index].contains(result) && is_kept,
                        "{a:?} {op:?} {b:?} in {wanted:?}: {x}, {y}"
                    );
                    assert!(
                        a.as_point().and(b.as_point()).is_none()
                            || bounds[index].as_point().is_some()
                    );
                }
            }
        }
    }
}

fn check_guards<N: Numeric>(top: N) {
    for (ty, comparison) in TYPES.into_iter().flat_map(|ty| COMPARISONS.map(|each| (ty, each))) {
        for (a, b) in pairs(parts(Interval::of_type(ty))) {
            let (mut state, x, y) = start(&top, a, b);
            let truth = (a - b).compare_with_zero(comparison);
            let state = state.assume(&x.minus(&y), comparison).map(|()| state);
            let mut is_possible = false;
            for (x, y) in values(a).flat_map(|x| values(b).map(move |y| (x, y))) {
                let holds = comparison.holds(Some(x.cmp(&y)));
                assert!(
                    truth.may_be(holds) && (!holds || has(&state, x, y)),
                    "{a:?} {comparison:?} {b:?}"
                );
                is_possible |= holds;
            }
            assert_eq!(state.is_ok(), is_possible);
        }
    }
}

#[test]
fn intervals_agree_with_four_bit_arithmetic() {
    check_operators(Product::light(0));
    check_guards(Product::light(0));
}

#[test]
fn relations_agree_with_four_bit_arithmetic() {
    check_operators(Product::light(32));
    check_guards(Product::light(32));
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
    for round in 0..40_000 {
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
                let mut state = Product::light(0);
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
