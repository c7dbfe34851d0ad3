//! Lemmas against arithmetic, and the whole refinement against enumeration.

use fastrand::Rng;
use invar_base::{Int, Task};
use invar_sat::{Circuit, Edge};
use invar_terms::{Model, Sort, TermId, Terms, Value};

use super::constant;
use super::lemmas::{division_lemmas, product_lemmas};
use crate::{Answer, Reason, Solver};

/// A value of any size and sign, often next to a power of two.
fn edgy(rng: &mut Rng, width: u32) -> u128 {
    let power = 1u128 << rng.u32(..=width);
    let magnitude = [power, power - 1, power + 1, rng.u128(..power)][rng.usize(..4)];
    (if rng.u8(..3) == 0 { magnitude.wrapping_neg() } else { magnitude }) & ((1 << width) - 1)
}

/// On constants, a circuit folds to its value.
fn check_lemmas(width: u32, left: u128, right: u128) {
    let word = |value: u128| constant(&Int::from(value), width as usize);
    let (quotient, remainder) =
        (left.checked_div(right).unwrap_or(u128::MAX), left.checked_rem(right).unwrap_or(left));
    let [a, b, q, r, product, multiple] =
        [left, right, quotient, remainder, left * right, quotient.wrapping_mul(right)].map(word);
    let circuit = &mut Circuit::default();
    let lemmas = [
        product_lemmas(circuit, &a, &b, &product),
        division_lemmas(circuit, [&a, &b, &q, &r], None),
        division_lemmas(circuit, [&a, &b, &q, &r], Some(&multiple)),
    ];
    assert!(
        lemmas.concat().iter().all(|&lemma| lemma == Edge::TRUE),
        "{left} and {right} in {width} bits"
    );
}

#[test]
fn every_lemma_holds_of_true_results() {
    for width in 1..=6 {
        (0..1 << (2 * width))
            .for_each(|both| check_lemmas(width, both >> width, both % (1 << width)));
    }
    let mut rng = Rng::with_seed(0);
    for _ in 0..20_000 {
        let width = [9, 16, 17, 32, 33, 64][rng.usize(..6)];
        check_lemmas(width, edgy(&mut rng, width), edgy(&mut rng, width));
    }
}

fn check(solver: &mut Solver, terms: &mut Terms, assumptions: &[TermId], budget: u64) -> Answer {
    Task::new(|fuel| async move { solver.check(terms, assumptions, budget, &fuel).await }).finish()
}

fn random_word(terms: &mut Terms, words: &[TermId], rng: &mut Rng) -> TermId {
    let [a, b, c] = [(); 3].map(|()| words[rng.usize(..words.len())]);
    let width = terms.width(a);
    match rng.u8(..14) {
        0 | 1 => terms.add(a, b),
        2 => terms.subtract(a, b),
        3..6 => terms.multiply(a, b),
        6 => terms.unsigned_divide(a, b),
        7 => terms.unsigned_remainder(a, b),
        8 => terms.signed_divide(a, b),
        9 => terms.signed_remainder(a, b),
        10 => terms.shift_left(a, b),
        11 => terms.bit_or(a, b),
        12 => {
            let extend = if rng.bool() { Terms::sign_extend } else { Terms::zero_extend };
            let [a, b] = [a, b].map(|word| extend(terms, word, 2 * width + 2));
            let product = terms.multiply(a, b);
            terms.extract(product, rng.u32(..=width + 2), width)
        }
        _ => {
            let is_less = terms.signed_less(a, c);
            terms.ite(is_less, a, b)
        }
    }
}

/// Each variable is one of three values, so every model can be tried although the words are wide.
#[test]
fn refinement_agrees_with_enumeration() {
    let mut answers = [0, 0];
    for seed in 0..600 {
        let (mut rng, mut terms, mut solver) = (Rng::with_seed(seed), Terms::new(), Solver::new());
        let width = [3, 13, 16, 20][rng.usize(..4)];
        let (mut words, mut models) =
            (vec![terms.bits(width, edgy(&mut rng, width))], vec![Model::default(); 27]);
        // In a scope, bounds do not hold for good, and so are premises of lemmas.
        if rng.bool() {
            solver.push();
        }
        for stride in [1, 3, 9] {
            let variable = terms.variable("x", Sort::Bits(width));
            let values = [(); 3].map(|()| edgy(&mut rng, width));
            for (row, model) in models.iter_mut().enumerate() {
                model.set(
                    &terms,
                    variable,
                    Vec::new(),
                    Value::Number(values[row / stride % 3].into()),
                );
            }
            let cases = values.map(|value| {
                let value = terms.bits(width, value);
                terms.equal(variable, value)
            });
            solver.assert(terms.any(&cases));
            // Bounds that are true of all three values, for the ranges to start from.
            for (less, bias) in [
                (Terms::unsigned_less as fn(&mut _, _, _) -> _, 0),
                (Terms::signed_less, 1 << (width - 1)),
            ] {
                let mut sorted = values;
                sorted.sort_by_key(|value| value ^ bias);
                let [least, _, most] = sorted.map(|value| terms.bits(width, value));
                for (low, high) in
                    [(least, variable), (variable, most)].into_iter().filter(|_| rng.bool())
                {
                    let is_outside = less(&mut terms, high, low);
                    solver.assert(terms.not(is_outside));
                }
            }
            words.push(variable);
        }
        for _ in 0..8 {
            words.push(random_word(&mut terms, &words, &mut rng));
            let assumptions =
                [words[words.len() - 1], words[rng.usize(..words.len())]].map(|word| {
                    let relation = if rng.bool() { Terms::equal } else { Terms::unsigned_less };
                    let atom = relation(&mut terms, word, words[rng.usize(..words.len())]);
                    terms.literal(atom, rng.bool())
                });
            let is_sat = models
                .iter()
                .any(|model| assumptions.iter().all(|&each| model.satisfies(&terms, each)));
            let expected = if is_sat { Answer::Sat } else { Answer::Unsat };
            assert_eq!(
                check(&mut solver, &mut terms, &assumptions, u64::MAX),
                expected,
                "seed {seed}"
            );
            answers[usize::from(is_sat)] += 1;
        }
    }
    assert!(answers.iter().all(|&count| count > 1000), "{answers:?}");
}

/// Each of these is out of reach of a search through 64-bit multipliers.
#[test]
fn identities_and_bounds_need_no_multiplier() {
    let mut terms = Terms::new();
    let [x, y, z] = ["x", "y", "z"].map(|name| terms.variable(name, Sort::Bits(64)));
    let (quotient, remainder) = (terms.signed_divide(x, y), terms.signed_remainder(x, y));
    let multiple = terms.multiply(quotient, y);
    let restored = terms.add(multiple, remainder);
    let (product, shifted) = (terms.multiply(x, y), terms.shift_left(y, z));
    let (outside, inside) = (terms.shift_left(product, z), terms.multiply(x, shifted));
    let (square, other) = (terms.multiply(x, x), terms.multiply(z, y));
    let (same, differ) = (terms.equal(x, z), terms.not_equal(product, other));
    let (successor, is_square) = (terms.offset(x, &Int::ONE), terms.equal(y, square));
    let (next_square, odd) = (terms.multiply(successor, successor), terms.add(x, successor));
    let next = terms.add(y, odd);
    let (most, square_of_most) =
        (terms.bits(64, 3_037_000_499u64), terms.bits(64, 3_037_000_499u64.pow(2)));
    let [is_x_large, is_y_large] = [x, y].map(|word| terms.unsigned_less(most, word));
    for assumptions in [
        vec![
            terms.not(is_x_large),
            terms.not(is_y_large),
            terms.unsigned_less(square_of_most, product),
        ],
        vec![terms.not_equal(restored, x)],
        vec![terms.not_equal(outside, inside)],
        vec![same, differ],
        vec![is_square, terms.not_equal(next, next_square)],
    ] {
        assert_eq!(check(&mut Solver::new(), &mut terms, &assumptions, 5_000_000), Answer::Unsat);
    }
}

#[test]
fn a_variable_that_made_up_for_a_product_can_still_be_constrained() {
    let (mut terms, mut solver) = (Terms::new(), Solver::new());
    let [x, y, z] = ["x", "y", "z"].map(|name| terms.variable(name, Sort::Bits(8)));
    let (product, [two, ten]) = (terms.multiply(y, z), [2, 10].map(|value| terms.bits(8, value)));
    let sum = terms.add(x, product);
    solver.assert(terms.unsigned_less(sum, ten));
    assert_eq!(check(&mut solver, &mut terms, &[], u64::MAX), Answer::Sat);
    for (value, answer) in [(5, Answer::Sat), (6, Answer::Unsat)] {
        let value = terms.bits(8, value);
        let assumptions = [terms.equal(x, value), terms.equal(y, two), terms.equal(z, two)];
        assert_eq!(check(&mut solver, &mut terms, &assumptions, u64::MAX), answer);
    }
}

#[test]
fn a_word_too_wide_for_a_circuit_is_unknown() {
    let mut terms = Terms::new();
    let [x, y] = ["x", "y"].map(|name| terms.variable(name, Sort::Bits(1 << 20)));
    let shifted = terms.shift_right(x, y);
    let formula = terms.unsigned_less(y, shifted);
    assert_eq!(
        check(&mut Solver::new(), &mut terms, &[formula], u64::MAX),
        Answer::Unknown(Reason::Incomplete)
    );
}
