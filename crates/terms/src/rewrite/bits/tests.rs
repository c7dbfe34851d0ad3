//! Random terms over narrow words against machine arithmetic, on every assignment.

use fastrand::Rng;

use crate::{Evaluator, Model, Sort, TermId, Terms, Value};

/// Two variables of this width give all assignments.
const VARIABLE_WIDTH: u32 = 4;
const ASSIGNMENTS: u64 = 1 << (2 * VARIABLE_WIDTH);
const WIDEST: u32 = 9;

/// A term, with its value under each assignment.
#[derive(Clone)]
struct Sample {
    term: TermId,
    values: Vec<u64>,
}

struct Generator {
    terms: Terms,
    rng: Rng,
    words: Vec<Sample>,
    formulas: Vec<Sample>,
}

fn signed(value: u64, width: u32) -> i64 {
    (value as i64) << (64 - width) >> (64 - width)
}

impl Generator {
    fn sample(&self, term: TermId, value: impl Fn(usize) -> u64) -> Sample {
        let width = if let Sort::Bits(width) = self.terms.sort(term) { width } else { 1 };
        Sample {
            term,
            values: (0..ASSIGNMENTS as usize).map(|row| value(row) & ((1 << width) - 1)).collect(),
        }
    }

    fn any_word(&mut self) -> Sample {
        let recent = self.words.len().saturating_sub(4);
        self.words[if self.rng.bool() {
            self.rng.usize(recent..self.words.len())
        } else {
            self.rng.usize(..self.words.len())
        }]
        .clone()
    }

    /// A constant, or an earlier word that is cut or extended to the width.
    fn word(&mut self, width: u32) -> Sample {
        if self.rng.u8(..4) == 0 {
            let value =
                [0, 1, u64::MAX, 1 << self.rng.u32(..width), self.rng.u64(..)][self.rng.usize(..5)];
            let term = self.terms.bits(width, value);
            return self.sample(term, |_| value);
        }
        let Sample { term, values } = self.any_word();
        let own = self.terms.width(term);
        if own >= width {
            let low = if self.rng.bool() { 0 } else { self.rng.u32(..=own - width) };
            let term = self.terms.extract(term, low, width);
            self.sample(term, |row| values[row] >> low)
        } else if self.rng.bool() {
            let term = self.terms.zero_extend(term, width);
            self.sample(term, |row| values[row])
        } else {
            let term = self.terms.sign_extend(term, width);
            self.sample(term, |row| signed(values[row], own) as u64)
        }
    }

    fn grow(&mut self) {
        type Constructor = fn(&mut Terms, TermId, TermId) -> TermId;
        type Meaning = fn(u64, u64, u32) -> u64;
        const OPERATORS: [(Constructor, Meaning); 20] = [
            (Terms::add, |a, b, _| a + b),
            (Terms::add, |a, b, _| a + b),
            (Terms::subtract, |a, b, _| a.wrapping_sub(b)),
            (Terms::multiply, |a, b, _| a * b),
            (|terms, a, _| terms.bit_not(a), |a, _, _| !a),
            (Terms::bit_and, |a, b, _| a & b),
            (Terms::bit_or, |a, b, _| a | b),
            (Terms::bit_xor, |a, b, _| a ^ b),
            (Terms::unsigned_divide, |a, b, _| a.checked_div(b).unwrap_or(u64::MAX)),
            (Terms::unsigned_remainder, |a, b, _| a.checked_rem(b).unwrap_or(a)),
            (Terms::signed_divide, |a, b, n| {
                signed(a, n).checked_div(signed(b, n)).unwrap_or(if signed(a, n) < 0 {
                    1
                } else {
                    -1
                }) as u64
            }),
            (Terms::signed_remainder, |a, b, n| {
                signed(a, n).checked_rem(signed(b, n)).map_or(a, |rest| rest as u64)
            }),
            (Terms::shift_left, |a, b, _| a << b.min(32)),
            (Terms::shift_right, |a, b, _| a >> b.min(32)),
            (Terms::shift_right_signed, |a, b, n| (signed(a, n) >> b.min(32)) as u64),
            (Terms::equal, |a, b, _| (a == b).into()),
            (Terms::equal, |a, b, _| (a == b).into()),
            (Terms::unsigned_less, |a, b, _| (a < b).into()),
            (Terms::signed_less, |a, b, n| (signed(a, n) < signed(b, n)).into()),
            (|terms, a, _| terms.is_negative(a), |a, _, n| (signed(a, n) < 0).into()),
        ];
        let like = self.any_word().term;
        let width =
            if self.rng.u8(..4) == 0 { self.rng.u32(1..=WIDEST) } else { self.terms.width(like) };
        let (a, b) = (self.word(width), self.word(width));
        let choice = self.rng.usize(..OPERATORS.len() + 6);
        let sample = if let Some((constructor, meaning)) = OPERATORS.get(choice) {
            let term = constructor(&mut self.terms, a.term, b.term);
            self.sample(term, |row| meaning(a.values[row], b.values[row], width))
        } else if choice.is_multiple_of(2) && width < WIDEST {
            let rest = self.rng.u32(1..=WIDEST - width);
            let high = self.word(rest);
            let term = self.terms.concat(high.term, a.term);
            self.sample(term, |row| high.values[row] << width | a.values[row])
        } else {
            let Some(condition) = self.rng.choice(&self.formulas) else { return };
            let term = self.terms.ite(condition.term, a.term, b.term);
            self.sample(term, |row| {
                if condition.values[row] == 1 { a.values[row] } else { b.values[row] }
            })
        };
        if let Some((variable, value)) = self.terms.solve_bits(a.term, b.term, &|_| true) {
            let solved = self.terms.equal(variable, value);
            self.formulas.push(self.sample(solved, |row| (a.values[row] == b.values[row]).into()));
        }
        if self.terms.sort(sample.term) == Sort::Bool {
            &mut self.formulas
        } else {
            &mut self.words
        }
        .push(sample);
    }
}

#[test]
fn rewriting_keeps_every_value() {
    for seed in 0..500 {
        let mut terms = Terms::new();
        let variables = ["x", "y"].map(|name| terms.variable(name, Sort::Bits(VARIABLE_WIDTH)));
        let mut generator =
            Generator { terms, rng: Rng::with_seed(seed), words: Vec::new(), formulas: Vec::new() };
        for (variable, shift) in variables.into_iter().zip([0, VARIABLE_WIDTH]) {
            generator.words.push(generator.sample(variable, |row| row as u64 >> shift));
        }
        (0..50).for_each(|_| generator.grow());
        let Generator { terms, words, formulas, .. } = &generator;
        for row in 0..ASSIGNMENTS as usize {
            let (mut model, mut evaluator) = (Model::default(), Evaluator::default());
            for word in &words[..2] {
                model.set(terms, word.term, Vec::new(), Value::Number(word.values[row].into()));
            }
            for word in words {
                let value = evaluator.value(terms, &model, word.term);
                assert_eq!(*value, Value::Number(word.values[row].into()), "seed {seed}");
            }
            for formula in formulas {
                assert_eq!(
                    evaluator.holds(terms, &model, formula.term),
                    formula.values[row] == 1,
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn a_word_that_is_stored_in_bytes_and_loaded_is_itself() {
    let mut terms = Terms::new();
    let short = terms.variable("x", Sort::Bits(16));
    let plain = [
        terms.sign_extend(short, 32),
        terms.zero_extend(short, 32),
        terms.variable("y", Sort::Bits(32)),
    ];
    for word in plain.into_iter().chain([terms.bit_not(plain[2])]) {
        let mut loaded = terms.bits(32, 0);
        for low in [0, 8, 16, 24] {
            let byte = terms.extract(word, low, 8);
            let (wide, distance) = (terms.zero_extend(byte, 32), terms.bits(32, low));
            let placed = terms.shift_left(wide, distance);
            loaded = terms.bit_or(loaded, placed);
        }
        assert_eq!(loaded, word);
    }
}

#[test]
fn shifts_and_complements_take_part_in_sums() {
    let mut terms = Terms::new();
    let [x, y] = ["x", "y"].map(|name| terms.variable(name, Sort::Bits(5000)));
    let one = terms.bits(5000, 1);
    let (sum, doubled) = (terms.add(x, y), terms.shift_left(x, one));
    assert_eq!(terms.equal(sum, doubled), terms.equal(x, y));
    let complement = terms.bit_not(x);
    assert_eq!(terms.add(complement, one), terms.negate(x));
    let next = terms.add(x, one);
    let between = [terms.signed_less(x, y), terms.signed_less(y, next)];
    assert_eq!(terms.all(&between), Terms::FALSE);
}
