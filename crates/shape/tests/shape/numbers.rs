//! Facts about numbers allow every valuation that they were made from.

use fastrand::Rng;
use invar_lattices::{Interval, Merge};
use invar_shape::numbers::{Facts, Merger, Number, Range};

const COUNT: usize = 4;

/// Some facts, some numbers, and values of those numbers that the facts must allow.
struct Sample {
    facts: Facts,
    numbers: Vec<Number>,
    values: Vec<i128>,
}

impl Sample {
    fn random(random: &mut Rng) -> Self {
        let mut sample = Self { facts: Facts::default(), numbers: Vec::new(), values: Vec::new() };
        while sample.numbers.len() < COUNT {
            let (number, value) = if random.bool() {
                sample.form(random)
            } else {
                let value = random.i128(-4..5);
                (sample.facts.fresh(around(value, random)), value)
            };
            sample.numbers.push(number);
            sample.values.push(value);
        }
        sample.probe(random, 3);
        sample
    }

    /// A random combination of its numbers, with its value.
    fn form(&mut self, random: &mut Rng) -> (Number, i128) {
        let constant = random.i64(-2..3);
        let (mut form, mut sum) = (Number::from(constant), constant.into());
        for (number, value) in self.numbers.iter().zip(&self.values) {
            let times = [0, 0, 0, 1, 1, -1, -1, 2][random.usize(..8)];
            (form, sum) = (self.facts.sum(&form, times, number), sum + times * value);
        }
        (form, sum)
    }

    /// Asks about random forms, and assumes what is true of them.
    fn probe(&mut self, random: &mut Rng, rounds: u32) {
        for _ in 0..rounds {
            let (form, value) = self.form(random);
            assert!(self.facts.range(&form).contains(value), "{form:?} in {:?}", self.facts);
            assert!(self.facts.assume(&form, around(value, random)));
        }
    }
}

fn around(value: i128, random: &mut Rng) -> Range {
    let mut slack = || [0, 0, 1, 3, 100][random.usize(..5)];
    let range = Range::from(Interval::new(value - slack(), value + slack()));
    range.without(value + [-2, -1, 1, 2][random.usize(..4)]).unwrap()
}

#[test]
fn a_merge_allows_the_values_of_both_sides() {
    let random = &mut Rng::with_seed(1);
    for round in 0..20_000 {
        let sides = [Sample::random(random), Sample::random(random)];
        let how = if round % 2 == 0 { Merge::Join } else { Merge::Widen(&[0, 7]) };
        let mut merger = Merger::new([&sides[0].facts, &sides[1].facts], how, round % 3 > 0);
        let pairs = sides[0].numbers.iter().zip(&sides[1].numbers);
        let numbers: Vec<Number> =
            pairs.map(|(first, second)| merger.merge(first, second)).collect();
        let facts = merger.finish();
        for side in sides {
            Sample { facts: facts.clone(), numbers: numbers.clone(), ..side }.probe(random, 8);
        }
    }
}

#[test]
fn a_join_finds_that_two_parts_make_a_whole() {
    let none = Facts::default();
    let mut merger = Merger::new([&none; 2], Merge::Widen(&[]), true);
    let [visited, left] = [[0i64, 1], [9, 8]].map(|[a, b]| merger.merge(&a.into(), &b.into()));
    let mut facts = merger.finish();
    let whole = facts.sum(&visited, 1, &left);
    assert_eq!(facts.value(&whole), Some(9));
}
