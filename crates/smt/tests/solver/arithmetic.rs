//! Integer formulas whose answers are known by enumeration or by construction.

use std::collections::BTreeSet;

use fastrand::Rng;
use invar_base::Int;
use invar_smt::{Answer, Reason, Solver, Sort, TermId, Terms};

use crate::{check_within, solver_of};

const BUDGET: u64 = 30_000_000;

/// An expression with a meaning of its own, so that the rewriter is tested too.
enum Expression {
    Constant(i64),
    Input(usize),
    Binary(char, Box<[Expression; 2]>),
    /// The third if the first is less than (or equal to, with the flag) the second, or else the fourth.
    Choice(bool, Box<[Expression; 4]>),
}
use Expression::{Binary, Choice, Constant, Input};

impl Expression {
    fn random(random: &mut Rng, depth: u32, inputs: usize, is_linear: bool) -> Self {
        let (kind, constant) = (random.u8(..10), Constant(random.i64(-6..=8)));
        let (operator, flag, input) =
            (['*', '/', '%'][random.usize(..3)], random.bool(), random.usize(..inputs));
        let mut operand = || Self::random(random, depth - 1, inputs, is_linear);
        match kind {
            0 => constant,
            _ if depth == 0 => {
                if kind < 4 {
                    constant
                } else {
                    Input(input)
                }
            }
            1 => Input(input),
            2..=4 => Binary(if flag { '+' } else { '-' }, [operand(), operand()].into()),
            5 | 6 => Choice(flag, [operand(), operand(), operand(), operand()].into()),
            _ => Binary(
                operator,
                [operand(), if is_linear || flag { constant } else { operand() }].into(),
            ),
        }
    }

    fn value(&self, inputs: &[i64]) -> i64 {
        match self {
            Constant(value) => *value,
            Input(index) => inputs[*index],
            Binary(operator, operands) => {
                let [a, b] = operands.each_ref().map(|operand| operand.value(inputs));
                match operator {
                    '+' => a + b,
                    '-' => a - b,
                    '*' => a * b,
                    '/' => a.checked_div_euclid(b).unwrap_or(0),
                    _ => a.checked_rem_euclid(b).unwrap_or(a),
                }
            }
            Choice(is_equality, operands) => {
                let [a, b, then, otherwise] =
                    operands.each_ref().map(|operand| operand.value(inputs));
                if (*is_equality && a == b) || (!is_equality && a < b) { then } else { otherwise }
            }
        }
    }

    fn term(&self, terms: &mut Terms, inputs: &[TermId]) -> TermId {
        match self {
            Constant(value) => terms.int(*value),
            Input(index) => inputs[*index],
            Binary(operator, operands) => {
                let [a, b] = operands.each_ref().map(|operand| operand.term(terms, inputs));
                match operator {
                    '+' => terms.add(a, b),
                    '-' => terms.subtract(a, b),
                    '*' => terms.multiply(a, b),
                    '/' => terms.divide(a, b),
                    _ => terms.modulo(a, b),
                }
            }
            Choice(is_equality, operands) => {
                let [a, b, then, otherwise] =
                    operands.each_ref().map(|operand| operand.term(terms, inputs));
                let condition = if *is_equality { terms.equal(a, b) } else { terms.less(a, b) };
                terms.ite(condition, then, otherwise)
            }
        }
    }
}

fn integers<const N: usize>(terms: &mut Terms) -> [TermId; N] {
    [(); N].map(|()| terms.variable("x", Sort::Int))
}

fn is(terms: &mut Terms, term: TermId, value: i64) -> TermId {
    let value = terms.int(value);
    terms.equal(term, value)
}

fn between(terms: &mut Terms, low: i64, term: TermId, high: i64) -> TermId {
    let (low, high) = (terms.int(low), terms.int(high));
    let (above, below) = (terms.at_most(low, term), terms.at_most(term, high));
    terms.and(above, below)
}

/// The formulas are assumed, so that preprocessing cannot do the theory's work.
fn answer(terms: &mut Terms, formulas: &[TermId]) -> Answer {
    check_within(&mut Solver::new(), terms, formulas, BUDGET).0
}

fn assert_answer(
    solver: &mut Solver,
    terms: &mut Terms,
    query: &[TermId],
    is_possible: bool,
    seed: u64,
) {
    let expected = if is_possible { Answer::Sat } else { Answer::Unsat };
    assert_eq!(check_within(solver, terms, query, 20 * BUDGET).0, expected, "seed {seed}");
}

fn seeds(count: u64) -> std::ops::Range<u64> {
    0..std::env::var("INVAR_SOAK").map_or(count, |count| count.parse().expect("a number"))
}

#[test]
fn expressions_have_the_values_that_enumeration_finds() {
    for seed in seeds(400) {
        let (random, terms) = (&mut Rng::with_seed(seed), &mut Terms::new());
        let inputs: [TermId; 3] = integers(terms);
        let expressions = [(); 2].map(|()| Expression::random(random, 3, 3, seed % 2 == 0));
        let [first, second] = expressions.each_ref().map(|each| each.term(terms, &inputs));
        let points = (0..729).map(|code| [code % 9 - 4, code / 9 % 9 - 4, code / 81 - 4]);
        let pairs: Vec<[i64; 2]> =
            points.map(|point| expressions.each_ref().map(|each| each.value(&point))).collect();
        let solver = &mut solver_of(&inputs.map(|input| between(terms, -4, input, 4)));
        for _ in 0..12 {
            let (a, b) =
                (pairs[random.usize(..729)][0] + random.i64(0..=1), pairs[random.usize(..729)][1]);
            let width = random.i64(0..3);
            let query = [is(terms, first, a), between(terms, b, second, b + width)];
            let is_possible =
                pairs.iter().any(|pair| pair[0] == a && (b..=b + width).contains(&pair[1]));
            assert_answer(solver, terms, &query, is_possible, seed);
        }
    }
}

#[test]
fn unrolled_machines_reach_the_states_that_enumeration_finds() {
    for seed in seeds(40) {
        let (random, terms) = (&mut Rng::with_seed(seed), &mut Terms::new());
        let mut update = |own: usize| match (seed % 2, random.u8(..4)) {
            (_, 0) => Expression::random(random, 1, 2, true),
            (0, _) => Binary('+', [Input(own), Constant(random.i64(-2..=3))].into()),
            _ => {
                let [a, b] = [(); 2].map(|()| Constant(random.i64(0..4)));
                Choice(random.bool(), [Input(random.usize(..2)), a, b, Input(own)].into())
            }
        };
        let moves = [(); 3].map(|()| [update(0), update(1)]);
        let (mut state, mut reached) = ([terms.int(0), terms.int(1)], BTreeSet::from([[0, 1]]));
        for _ in 0..14 {
            let results =
                moves.each_ref().map(|both| both.each_ref().map(|each| each.term(terms, &state)));
            state = results[0];
            for result in &results[1..] {
                let is_taken = terms.variable("c", Sort::Bool);
                state = [0, 1].map(|index| terms.ite(is_taken, result[index], state[index]));
            }
            let after = |old: &[i64; 2]| {
                moves.each_ref().map(|both| both.each_ref().map(|each| each.value(old)))
            };
            reached = reached.iter().flat_map(after).collect();
            if reached.len() > 300 {
                break;
            }
        }
        let (solver, reached) = (&mut Solver::new(), Vec::from_iter(reached));
        for _ in 0..6 {
            let target =
                reached[random.usize(..reached.len())].map(|value| value + random.i64(-1..=1));
            let query = [0, 1].map(|index| is(terms, state[index], target[index]));
            assert_answer(solver, terms, &query, reached.contains(&target), seed);
        }
    }
}

/// The state after `count` steps, each with a condition of its own.
fn unroll<const N: usize>(
    terms: &mut Terms,
    start: [TermId; N],
    count: u32,
    step: impl Fn(&mut Terms, [TermId; N], bool) -> [TermId; N],
) -> [TermId; N] {
    (0..count).fold(start, |state, _| {
        let condition = terms.variable("c", Sort::Bool);
        let (then, otherwise) = (step(terms, state, true), step(terms, state, false));
        std::array::from_fn(|index| terms.ite(condition, then[index], otherwise[index]))
    })
}

fn plus(terms: &mut Terms, term: TermId, amount: impl Into<Int>) -> TermId {
    terms.offset(term, &amount.into())
}

#[test]
fn a_counter_is_followed_through_thousands_of_steps() {
    let terms = &mut Terms::new();
    let zero = terms.int(0);
    let [count] = unroll(terms, [zero], 4000, |terms, [x], is_taken| [plus(terms, x, is_taken)]);
    for (value, expected) in [(1234, Answer::Sat), (4001, Answer::Unsat)] {
        let goal = is(terms, count, value);
        assert_eq!(answer(terms, &[goal]), expected);
    }
}

#[test]
fn counters_on_opposite_branches_add_up() {
    let terms = &mut Terms::new();
    let zero = terms.int(0);
    let [x, y] = unroll(terms, [zero; 2], 2000, |terms, [x, y], is_taken| {
        [plus(terms, x, is_taken), plus(terms, y, !is_taken)]
    });
    let sum = terms.add(x, y);
    let goal = is(terms, sum, 2000);
    let goal = terms.not(goal);
    assert_eq!(answer(terms, &[goal]), Answer::Unsat);
}

#[test]
fn a_counter_that_is_reset_stays_below_its_limit() {
    let terms = &mut Terms::new();
    let zero = terms.int(0);
    let [x] = unroll(terms, [zero], 2000, |terms, [x], is_taken| {
        let (is_full, next) = (is(terms, x, 40), plus(terms, x, 1));
        [if is_taken { terms.ite(is_full, zero, next) } else { x }]
    });
    let goal = between(terms, 41, x, 1000);
    assert_eq!(answer(terms, &[goal]), Answer::Unsat);
}

#[test]
fn wrapping_steps_of_two_keep_the_parity() {
    let terms = &mut Terms::new();
    let ([start], modulus, two) = (integers(terms), terms.int(1u64 << 32), terms.int(2));
    let [end] = unroll(terms, [start], 100, |terms, [x], is_taken| {
        let next = plus(terms, x, 2);
        [if is_taken { terms.modulo(next, modulus) } else { x }]
    });
    let goals = [(start, 0), (end, 1)].map(|(x, parity)| {
        let remainder = terms.modulo(x, two);
        is(terms, remainder, parity)
    });
    assert_eq!(answer(terms, &goals), Answer::Unsat);
}

#[test]
fn a_running_maximum_is_at_least_each_element() {
    let terms = &mut Terms::new();
    let elements: [TermId; 500] = integers(terms);
    let maximum = elements.into_iter().reduce(|best, next| {
        let is_better = terms.less(best, next);
        terms.ite(is_better, next, best)
    });
    let goal = terms.less(maximum.expect("there are elements"), elements[100]);
    assert_eq!(answer(terms, &[goal]), Answer::Unsat);
}

#[test]
fn a_polynomial_invariant_is_kept_with_and_without_wrapping() {
    for modulus in [0, 1u64 << 32] {
        let terms = &mut Terms::new();
        let ([a, b, q, r, next_q, next_r], modulus) = (integers(terms), terms.int(modulus));
        let [before, after] = [(q, r), (next_q, next_r)].map(|(q, r)| {
            let product = terms.multiply(q, b);
            terms.add(product, r)
        });
        let equations =
            [(a, before), (next_q, plus(terms, q, 1)), (next_r, terms.subtract(r, b)), (a, after)];
        let mut formulas = equations.map(|(variable, value)| {
            let wrapped = terms.modulo(value, modulus);
            terms.equal(variable, wrapped)
        });
        formulas[3] = terms.not(formulas[3]);
        assert_eq!(answer(terms, &formulas), Answer::Unsat);
    }
}

#[test]
fn a_row_major_index_is_within_its_array() {
    let terms = &mut Terms::new();
    let [row, column, rows, columns] = integers(terms);
    let (start, size, zero) =
        (terms.multiply(row, columns), terms.multiply(rows, columns), terms.int(0));
    let index = terms.add(start, column);
    let formulas = [
        terms.less(row, rows),
        terms.at_most(zero, column),
        terms.less(column, columns),
        terms.at_most(size, index),
    ];
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

#[test]
fn scaling_by_a_fraction_of_at_most_one_does_not_grow() {
    let terms = &mut Terms::new();
    let ([value, part, whole], zero) = (integers(terms), terms.int(0));
    let product = terms.multiply(value, part);
    let scaled = terms.divide(product, whole);
    let formulas = [
        terms.at_most(zero, value),
        terms.less(zero, part),
        terms.at_most(part, whole),
        terms.less(value, scaled),
    ];
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

#[test]
fn dividing_a_product_by_a_factor_gives_the_other() {
    let terms = &mut Terms::new();
    let ([x, y], zero) = (integers(terms), terms.int(0));
    let product = terms.multiply(x, y);
    let quotient = terms.divide(product, y);
    let formulas = [terms.not_equal(y, zero), terms.not_equal(quotient, x)];
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

#[test]
fn the_product_of_neighbours_is_even() {
    let terms = &mut Terms::new();
    let ([x], two) = (integers(terms), terms.int(2));
    let next = plus(terms, x, 1);
    let product = terms.multiply(x, next);
    let remainder = terms.modulo(product, two);
    let goal = is(terms, remainder, 1);
    assert_eq!(answer(terms, &[goal]), Answer::Unsat);
}

#[test]
fn the_irrationality_of_a_root_is_given_up_on() {
    let terms = &mut Terms::new();
    let ([x, y], zero) = (integers(terms), terms.int(0));
    let [above, below] = [x, y].map(|root| terms.multiply(root, root));
    let double = terms.add(below, below);
    let formulas = [terms.less(zero, x), terms.equal(above, double)];
    let (answer, _) = check_within(&mut Solver::new(), terms, &formulas, 10 * BUDGET);
    assert_eq!(answer, Answer::Unknown(Reason::Incomplete));
}
