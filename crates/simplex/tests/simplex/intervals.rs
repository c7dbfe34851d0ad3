use fastrand::Rng;
use invar_simplex::{Branch, Form, Intervals, Known, Rational, Side, Step, Variable};

use crate::{points, random_form, random_side, value_at};

#[derive(Clone, Copy)]
enum Fact {
    Bound(Side),
    Differs,
}

/// Three unknowns, then sums, products and choices of earlier variables, with all their valuations
/// in a box.
fn random_system(random: &mut Rng, intervals: &mut Intervals) -> Vec<Vec<i64>> {
    let mut worlds: Vec<Vec<i64>> = points(3, 3).collect();
    let whole = |value: Rational| value.to_i128().expect("it is whole") as i64;
    for result in (3..8).map(Variable::new) {
        intervals.declare(result);
        let earlier: Vec<Variable> = (0..result.index()).map(Variable::new).collect();
        let forms: [Form; 2] = [(); 2].map(|_| random_form(random, &earlier, 2));
        let factors = [(); 2].map(|_| earlier[random.usize(..earlier.len().min(5))]);
        let (kind, constant) = (random.u8(..3), random.i64(-2..=2));
        let tested = forms[0].first().map_or(factors[0], |term| term.0);
        match kind {
            0 => intervals.define(result, &forms[0]),
            1 => intervals.multiply(result, factors),
            _ => {
                let branch = |form, constant, known| Branch { form, constant, known };

                let known = [
                    (tested, Known::Bound(Side::Upper), 2.into()),
                    (tested, Known::Differs, 2.into()),
                ];
                let constants = [Rational::ZERO, constant.into()];
                intervals.choose(
                    result,
                    [
                        branch(&forms[0], &constants[0], &known),
                        branch(&forms[1], &constants[1], &[]),
                    ],
                );
            }
        }
        for world in &mut worlds {
            world.push(match kind {
                1 => world[factors[0].index()] * world[factors[1].index()],
                2 if random.bool() || world[tested.index()] >= 2 => {
                    whole(value_at(&forms[1], world)) + constant
                }
                _ => whole(value_at(&forms[0], world)),
            });
        }
    }
    worlds
}

#[test]
fn all_that_is_derived_follows_from_its_explanation() {
    let (mut implications, mut conflicts) = (0, 0);
    for seed in 0..400 {
        let (mut random, mut intervals) = (Rng::with_seed(seed), Intervals::default());
        let worlds = random_system(&mut random, &mut intervals);
        let (mut atoms, mut facts, mut marks) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..40 {
            let (variable, value) = (Variable::new(random.usize(..8)), random.i64(-4..=4));
            let (is_equality, reason) = (random.bool(), facts.len() as u32);
            intervals.watch(variable, &value.into(), is_equality, atoms.len() as u32);
            atoms.push((variable, value, is_equality));
            marks.push(intervals.mark());
            let fact =
                if is_equality { Fact::Differs } else { Fact::Bound(random_side(&mut random)) };
            match fact {
                Fact::Differs => intervals.exclude(variable, &value.into(), reason),
                Fact::Bound(side) => intervals.bound(variable, side, &value.into(), reason),
            }
            facts.push((variable, value, fact));
            while !intervals.propagate(5) {}
            let worlds_behind = |intervals: &mut Intervals, steps: [Step; 2]| {
                let (mut reasons, mut worlds) = (Vec::new(), worlds.iter().collect::<Vec<_>>());
                intervals.explain(&steps, &mut reasons);
                for (variable, value, fact) in
                    reasons.into_iter().map(|reason| facts[reason as usize])
                {
                    worlds.retain(|world| match fact {
                        Fact::Differs => world[variable.index()] != value,
                        Fact::Bound(side) => {
                            !side.exceeds(&world[variable.index()].into(), &value.into())
                        }
                    });
                }
                worlds
            };
            for implied in std::mem::take(&mut intervals.implied) {
                let (variable, value, is_equality) = atoms[implied.token as usize];
                for world in worlds_behind(&mut intervals, implied.steps) {
                    let actual = world[variable.index()];
                    assert_eq!(implied.holds, actual == value || !is_equality && actual < value);
                }
                implications += 1;
            }
            if let Some(steps) = intervals.conflict() {
                assert!(worlds_behind(&mut intervals, steps).is_empty());
                conflicts += 1;
                facts.truncate(random.usize(..facts.len()));
                intervals.backtrack(marks[facts.len()]);
                marks.truncate(facts.len());
            }
        }
    }
    assert!(implications > 10_000 && conflicts > 500);
}

#[test]
fn a_cycle_does_not_creep_through_the_range_of_a_type() {
    let mut intervals = Intervals::default();
    let [x, y, difference, twin] = [0, 1, 2, 3].map(Variable::new);
    intervals.declare(twin);
    for variable in [difference, twin] {
        intervals.define(variable, &[(x, 1.into()), (y, (-1).into())]);
    }
    intervals.bound(x, Side::Lower, &0.into(), 0);
    intervals.bound(x, Side::Upper, &i64::MAX.into(), 1);
    intervals.bound(difference, Side::Upper, &(-1).into(), 2);
    intervals.bound(twin, Side::Lower, &1.into(), 3);
    assert!(intervals.propagate(1000));
}

#[test]
fn a_choice_that_reads_its_own_result_is_explained_by_the_older_bound() {
    let (mut intervals, x) = (Intervals::default(), Variable::new(0));
    intervals.declare(x);
    let (form, known) = ([(x, Rational::ONE)], [(x, Known::Differs, 5.into())]);
    let zero = Rational::ZERO;
    intervals.choose(x, [(); 2].map(|()| Branch { form: &form, constant: &zero, known: &known }));
    intervals.bound(x, Side::Upper, &5.into(), 7);
    intervals.propagate(u64::MAX);
    let (limit, step) = intervals.limit(x, Side::Upper).expect("it is bounded");
    let mut reasons = Vec::new();
    intervals.explain(&[step], &mut reasons);
    assert_eq!((limit, reasons), (4.into(), vec![7]));
}
