//! Random sequences of operations on a numeric domain, beside the set of valuations that it must
//! contain.

use fastrand::Rng;
use invar_base::Int;
use invar_domains::*;
use invar_ir::{BinaryOp, Scalar, arithmetic};

use crate::operators::{COMPARISONS, OPERATORS};
use crate::{Subject, is_thorough};

const DIMENSIONS: usize = 4;
pub type Valuation = [i128; DIMENSIONS];

/// With `is_large`, often near a limit of the domains' own arithmetic.
fn constant(rng: &mut Rng, is_large: bool) -> i128 {
    let bits = [15, 16, 30, 31, 32, 61, 62, 63, 64, 100, 125, 126][rng.usize(..12)];
    rng.i128(-3..5) + if is_large && rng.bool() { rng.i128(-1..=1) << bits } else { 0 }
}

/// Linear more often than not, as programs are.
fn term(rng: &mut Rng, state: &Product, depth: u32, is_large: bool) -> Term {
    let dimension = Dimension(rng.u64(..DIMENSIONS as u64));
    match rng.u8(..if depth == 0 { 3 } else { 12 }) {
        0 => Term::constant(constant(rng, is_large)),
        1..4 => Term::dimension(dimension, state.range(dimension)),
        4 => {
            term(rng, state, depth - 1, is_large).wrap(Scalar::Int { bits: 4, signed: rng.bool() })
        }
        5 => term(rng, state, depth - 1, is_large).times(constant(rng, is_large)),
        choice => {
            let op = OPERATORS[rng.usize(..if choice < 10 { 2 } else { OPERATORS.len() })];
            let op = if op == BinaryOp::ShiftLeft { BinaryOp::Divide } else { op };
            let left = term(rng, state, depth - 1, is_large);
            let term = left.clone().binary(op, term(rng, state, depth - 1, is_large));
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
            let exact = i128::try_from(arithmetic::exact(*op, &a.into(), &b.into())?).ok()?;
            (exact.unsigned_abs() < INFINITY as u128).then_some(exact)
        }
    }
}

pub fn holds(constraint: &Constraint, valuation: &[i128]) -> bool {
    let value = |dimension: &Dimension| valuation[dimension.0 as usize];
    match constraint {
        Constraint::Linear(form, range) if valuation.iter().all(|it| it.abs() < 1 << 64) => {
            range.contains(form.summands().iter().map(|it| value(&it.0) * i128::from(it.1)).sum())
        }
        Constraint::Linear(form, range) => {
            let products = form.summands().iter().map(|it| Int::from(value(&it.0)) * it.1);
            let sum = products.fold(Int::ZERO, |sum, product| sum + product);
            (range.low() == -INFINITY || Int::from(range.low()) <= sum)
                && (range.high() == INFINITY || sum <= Int::from(range.high()))
        }
        Constraint::Congruent(dimension, modulus, remainder) => {
            value(dimension).rem_euclid(*modulus) == *remainder
        }
        Constraint::Among(dimension, ranges) => {
            ranges.iter().any(|it| it.contains(value(dimension)))
        }
    }
}

pub fn assert_contains(state: &Product, valuations: &[Valuation]) {
    let known = state.dimensions(0..=u64::MAX);
    for constraint in [state.formula(), state.constraints()].concat() {
        for valuation in valuations {
            assert!(holds(&constraint, valuation), "{constraint:?} excludes {valuation:?}");
        }
        if let Constraint::Linear(form, _) = &constraint {
            assert!(form.dimensions().all(|each| known.contains(&each)));
        }
    }
}

fn step(rng: &mut Rng, state: &mut Product, valuations: &mut Vec<Valuation>, is_large: bool) {
    let (term, target) = (term(rng, state, 2, is_large), rng.usize(..DIMENSIONS));
    valuations.retain(|valuation| evaluate(&term, valuation).is_some());
    let value = |valuation: &Valuation| evaluate(&term, valuation).unwrap();
    let (bounds, scalar) = (state.bound(&term), state.scalar(&term));
    assert!(valuations.iter().map(value).all(|it| bounds.contains(it) && scalar.contains(it)));
    match rng.u8(..8) {
        0 => {
            state.forget(Dimension(target as u64));
            assert!(!state.dimensions(0..=u64::MAX).contains(&Dimension(target as u64)));
            valuations.iter_mut().for_each(|valuation| valuation[target] = rng.i128(-9..9));
        }
        1..4 => {
            let (comparison, mut refined) = (COMPARISONS[rng.usize(..4)], state.clone());
            let holds = |valuation: &Valuation| comparison.holds(Some(value(valuation).cmp(&0)));
            let truth = state.decide(&term, comparison);
            assert!(valuations.iter().all(|valuation| truth.may_be(holds(valuation))));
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
pub fn random(rng: &mut Rng, top: &Product, is_large: bool) -> (Product, Vec<Valuation>) {
    loop {
        let mut state = top.clone();
        let ranges =
            [(); DIMENSIONS].map(|()| Interval::new(rng.i128(-1..=0) * 4, rng.i128(0..=1) * 5));
        for (dimension, range) in (0..).map(Dimension).zip(ranges).filter(|_| rng.u8(..8) > 0) {
            state.assign(dimension, &range.into());
        }
        let mut valuations =
            (0..24).map(|_| ranges.map(|range| rng.i128(range.low()..=range.high()))).collect();
        (0..rng.u8(..6)).for_each(|_| step(rng, &mut state, &mut valuations, is_large));
        if !Vec::is_empty(&valuations) {
            return (state, valuations);
        }
    }
}

pub fn check_sequences(subject: &Subject) {
    for seed in 0..if is_thorough() { 100_000 } else { 2000 } / subject.cost as u64 {
        let (rng, is_large) = (&mut Rng::with_seed(seed), seed % 3 == 0);
        let (mut state, mut valuations) = random(rng, &subject.top, is_large);
        for _ in 0..4 {
            let (mut other, mut others) = (state.clone(), valuations.clone());
            (0..rng.u8(1..5)).for_each(|_| step(rng, &mut other, &mut others, is_large));
            if rng.u8(..3) == 0 {
                step(rng, &mut state, &mut valuations, is_large);
            }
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
            rng.shuffle(&mut valuations);
            valuations.truncate(48);
        }
    }
}
