//! Random sequences of operations on a numeric domain, beside the set of valuations that it must
//! contain.

use fastrand::Rng;
use invar_domains::*;
use invar_ir::{BinaryOp, Scalar, arithmetic};

use crate::operators::{COMPARISONS, OPERATORS};

const DIMENSIONS: usize = 4;
type Valuation = [i128; DIMENSIONS];

/// Linear more often than not, as programs are.
fn term<N: Numeric>(rng: &mut Rng, state: &N, depth: u32) -> Term {
    let dimension = Dimension(rng.u64(..DIMENSIONS as u64));
    match rng.u8(..if depth == 0 { 3 } else { 12 }) {
        0 => Term::constant(rng.i128(-3..5)),
        1..4 => Term::dimension(dimension, state.range(dimension)),
        4 => term(rng, state, depth - 1).wrap(Scalar::Int { bits: 4, signed: rng.bool() }),
        5 => term(rng, state, depth - 1).times(rng.i128(-2..5)),
        choice => {
            let op = OPERATORS[rng.usize(..if choice < 10 { 2 } else { OPERATORS.len() })];
            let op = if op == BinaryOp::ShiftLeft { BinaryOp::Divide } else { op };
            let left = term(rng, state, depth - 1);
            let term = left.clone().binary(op, term(rng, state, depth - 1));
            if term.is_opaque() && term.range.as_point().is_none() { left } else { term }
        }
    }
}

fn evaluate(term: &Term, valuation: &Valuation) -> Option<i128> {
    match &term.form {
        Form::Opaque => term.range.as_point(),
        Form::Dimension(dimension) => Some(valuation[dimension.0 as usize]),
        Form::Wrap(ty, inner) => ty.wrap(evaluate(inner, valuation)?.into()).try_into().ok(),
        Form::Binary(op, pair) => {
            let (a, b) = (evaluate(&pair.0, valuation)?, evaluate(&pair.1, valuation)?);
            i64::try_from(arithmetic::exact(*op, &a.into(), &b.into())?).ok().map(i128::from)
        }
    }
}

fn assert_contains<N: Numeric>(state: &N, valuations: &[Valuation]) {
    let singles =
        (0..DIMENSIONS as u64).map(Dimension).map(|each| (Linear::of(each), state.range(each)));
    for (form, range) in singles.chain(state.relations()) {
        for valuation in valuations {
            let value = form.evaluate(|dimension| Interval::point(valuation[dimension.0 as usize]));
            assert!(value.is_within(&range), "{form:?} in {range:?} excludes {valuation:?}");
        }
    }
}

fn step<N: Numeric>(rng: &mut Rng, state: &mut N, valuations: &mut Vec<Valuation>) {
    let (term, target) = (term(rng, state, 2), rng.usize(..DIMENSIONS));
    valuations.retain(|valuation| evaluate(&term, valuation).is_some());
    let value = |valuation: &Valuation| evaluate(&term, valuation).unwrap();
    assert!(valuations.iter().all(|valuation| state.bound(&term).contains(value(valuation))));
    match rng.u8(..8) {
        0 => {
            state.forget(Dimension(target as u64));
            valuations.iter_mut().for_each(|valuation| valuation[target] = rng.i128(-9..9));
        }
        1..4 => {
            let (comparison, mut refined) = (COMPARISONS[rng.usize(..4)], state.clone());
            let holds = |valuation: &Valuation| comparison.holds(Some(value(valuation).cmp(&0)));
            if valuations.iter().any(holds) {
                assert_eq!(refined.assume(&term, comparison), Ok(()));
                valuations.retain(holds);
                *state = refined;
            }
        }
        _ => {
            state.assign(Dimension(target as u64), &term);
            valuations.iter_mut().for_each(|valuation| valuation[target] = value(valuation));
        }
    }
    assert_contains(state, valuations);
}

/// A state that some operations lead to, and some of its valuations.
pub fn random<N: Numeric>(rng: &mut Rng, top: N) -> (N, Vec<Valuation>) {
    loop {
        let mut state = top.clone();
        let ranges =
            [(); DIMENSIONS].map(|()| Interval::new(rng.i128(-1..=0) * 4, rng.i128(0..=1) * 5));
        (0..).zip(ranges).for_each(|(index, range)| state.assign(Dimension(index), &range.into()));
        let mut valuations =
            (0..24).map(|_| ranges.map(|range| rng.i128(range.low()..=range.high()))).collect();
        (0..rng.u8(..6)).for_each(|_| step(rng, &mut state, &mut valuations));
        if !Vec::is_empty(&valuations) {
            return (state, valuations);
        }
    }
}

fn check_sequences<N: Numeric>(top: N) {
    let mut rng = Rng::with_seed(5);
    for _ in 0..3000 {
        let (mut state, mut valuations) = random(&mut rng, top.clone());
        for _ in 0..3 {
            let (mut other, mut others) = (state.clone(), valuations.clone());
            (0..rng.u8(1..4)).for_each(|_| step(&mut rng, &mut other, &mut others));
            if other.is_within(&state) {
                assert_contains(&state, &others);
            }
            let merged = state.merge(
                &other,
                [Merge::Join, Merge::Join, Merge::Widen(&[0, 7]), Merge::Force][rng.usize(..4)],
            );
            if !others.is_empty() {
                assert_eq!(other.meet(&merged), Ok(()));
                assert_contains(&other, &others);
            }
            valuations.extend(others);
            state = merged;
            assert_contains(&state, &valuations);
        }
    }
}

#[test]
fn every_valuation_stays_inside() {
    check_sequences(Product::light(0));
    check_sequences(Product::light(32));
    check_sequences(Product::light(2));
}

#[test]
fn an_index_below_a_length_lies_inside_the_block() {
    let [index, length, size] =
        [0, 1, 2].map(|each| Term::dimension(Dimension(each), Interval::new(0, 1000)));
    let mut state = Product::light(32);
    state.assign(Dimension(2), &length.clone().times(4));
    assert_eq!(state.assume(&index.minus(&length), invar_ir::Comparison::Less), Ok(()));
    let excess =
        index.times(4).plus(&Term::constant(4)).minus(&Term { range: Interval::NATURAL, ..size });
    assert_eq!(state.bound(&excess).high(), 0);
    state.forget(Dimension(1));
    assert_eq!(state.bound(&excess).high(), 0);
}
