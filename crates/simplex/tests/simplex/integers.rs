use fastrand::Rng;
use invar_simplex::{Form, Integers, Outcome, Rational, Reason, Side, Simplex, Status, Variable};

use crate::{Bound, assert_satisfied, points, random_form, random_side, value_at};

/// Depth-first branch and cut, which checks each conflict and cut against the given points.
#[derive(Default)]
struct Problem {
    simplex: Simplex,
    integers: Integers,
    bounds: Vec<Bound>,
    is_contradictory: bool,
    points: Vec<Vec<i64>>,
    steps: u32,
}

impl Problem {
    fn with_unknowns(count: u32) -> (Self, Vec<Variable>) {
        let mut problem = Self::default();
        let unknowns = (0..count).map(|_| problem.simplex.variable()).collect();
        (problem, unknowns)
    }

    fn require(&mut self, form: &[(Variable, Rational)], limits: &[(Side, Rational)]) {
        let variable = match form {
            [(variable, factor)] if factor.is_one() => *variable,
            _ => self.simplex.define(form),
        };
        for (side, limit) in limits.iter().cloned() {
            let reason = self.bounds.len() as Reason;
            self.bounds.push((variable, side, limit.clone()));
            self.is_contradictory |= !self.simplex.bound(variable, side, limit, reason);
        }
    }

    fn confine(&mut self, form: &[(Variable, i64)], low: i64, high: i64) {
        let form: Form = form.iter().map(|&(variable, factor)| (variable, factor.into())).collect();
        self.require(&form, &[(Side::Lower, low.into()), (Side::Upper, high.into())]);
    }

    fn points_within(&self, reasons: impl IntoIterator<Item = Reason>) -> Vec<&Vec<i64>> {
        let mut points: Vec<_> = self.points.iter().collect();
        for (variable, side, limit) in
            reasons.into_iter().map(|reason| &self.bounds[reason as usize])
        {
            let form = self.simplex.expand(&[(*variable, Rational::ONE)]);
            points.retain(|point| !side.exceeds(&value_at(&form, point), limit));
        }
        points
    }

    fn solve(&mut self) -> bool {
        while !std::mem::take(&mut self.is_contradictory)
            && self.simplex.check(u64::MAX) == Status::Feasible
        {
            self.steps += 1;
            assert!(self.steps < 1000, "the search does not end");
            match self.integers.check(&mut self.simplex, 2000) {
                Outcome::Unfinished => {}
                Outcome::Solved => {
                    assert_satisfied(&self.simplex, &self.bounds);
                    assert_eq!(self.simplex.fractional().count(), 0);
                    return true;
                }
                Outcome::Infeasible(reasons) => {
                    assert!(self.points_within(reasons).is_empty());
                    return false;
                }
                Outcome::Cuts(cuts) => {
                    for cut in &cuts {
                        let form = self.simplex.expand(&cut.form);
                        assert!(cut.side.exceeds(&self.simplex.evaluate(&form), &cut.limit));
                        for point in self.points_within(cut.reasons.iter().copied()) {
                            assert!(!cut.side.exceeds(&value_at(&form, point), &cut.limit));
                        }
                    }
                    cuts.into_iter()
                        .for_each(|cut| self.require(&cut.form, &[(cut.side, cut.limit)]));
                }
                Outcome::Branch(form) => return self.branch(&form),
            }
        }
        false
    }

    fn branch(&mut self, form: &Form) -> bool {
        let (value, mark, count) =
            (self.simplex.evaluate(form), self.simplex.mark(), self.bounds.len());
        assert!(!value.is_integer());
        Side::BOTH.into_iter().any(|side| {
            self.simplex.backtrack(mark);
            self.bounds.truncate(count);
            self.require(form, &[(side, side.tighten(&value))]);
            self.solve()
        })
    }
}

#[test]
fn answers_and_explanations_agree_with_enumeration() {
    let mut counts = [0; 2];
    for seed in 0..1500 {
        let mut random = Rng::with_seed(seed);
        let (mut problem, unknowns) = Problem::with_unknowns(random.u32(2..=4));
        problem.points = points(unknowns.len() as u32, 3).collect();
        for _ in 0..random.u8(2..6) {
            let (form, low) = (random_form(&mut random, &unknowns, 12), random.i64(-9..9));
            let both =
                [(Side::Lower, low.into()), (Side::Upper, (low + random.i64(0..3).pow(2)).into())];
            let one = [(random_side(&mut random), low.into())];
            problem.require(&form, if random.bool() { &both } else { &one });
        }
        let is_boxed = seed % 2 == 0;
        if is_boxed {
            unknowns.iter().for_each(|&unknown| problem.confine(&[(unknown, 1)], -3, 3));
        }
        let has_point = !problem.points_within(0..problem.bounds.len() as Reason).is_empty();
        let is_solved = problem.solve();
        assert!(is_solved == has_point || is_solved && !is_boxed, "seed {seed}");
        counts[usize::from(is_solved)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 300));
}

#[test]
fn a_long_thin_rhombus_is_refuted_in_a_few_steps() {
    let (mut problem, unknowns) = Problem::with_unknowns(2);
    let (x, y) = (unknowns[0], unknowns[1]);
    // The first form is a multiple of 10^9 plus `x`, and the second the same plus `y`.
    let (a, b) = (97_000_000_000, -61_000_000_000);
    problem.confine(&[(x, a + 1), (y, b)], 100_000_000, 400_000_000);
    problem.confine(&[(x, a), (y, b + 1)], 100_000_001, 100_000_002);
    let has_point = (0..=1).any(|excess: i128| {
        // With `97x - 61y = k`, the second form gives `y = 100_000_001 + excess - 10^9 k`.
        (-3..=3).any(|k: i128| {
            let y = 100_000_001 + excess - 1_000_000_000 * k;
            (k + 61 * y) % 97 == 0
        })
    });
    assert!(!has_point && !problem.solve());
    assert!(problem.steps < 40);
}

#[test]
fn wrapping_multiplication_is_inverted() {
    const MODULUS: i64 = 1 << 32;
    for (factor, is_invertible) in [(1_103_515_245, true), (1_103_515_246, false)] {
        let (mut problem, unknowns) = Problem::with_unknowns(4);
        let [x, y, first, second] = unknowns[..] else { unreachable!() };
        problem.confine(&[(x, 1)], 0, MODULUS - 1);
        problem.confine(&[(y, 1)], 0, MODULUS - 1);
        problem.confine(&[(x, factor), (y, -1), (first, -MODULUS)], 0, 0);
        problem.confine(&[(y, 69_069), (second, -MODULUS)], 12_345, 12_345);
        assert_eq!(problem.solve(), is_invertible);
        assert!(problem.steps < 40);
    }
}

#[test]
fn an_unbounded_prism_over_an_empty_triangle_is_refuted() {
    let (mut problem, unknowns) = Problem::with_unknowns(3);
    // In `u = x - z` and `v = y - z` these say that both are positive, and their sum below 2.
    for (u, v, limit) in [(-7, 1, -1), (1, -7, -1), (5, 6, 10)] {
        let form: Form = unknowns.iter().copied().zip([u, v, -u - v].map(Rational::from)).collect();
        problem.require(&form, &[(Side::Upper, limit.into())]);
    }
    assert!(!problem.solve());
}
