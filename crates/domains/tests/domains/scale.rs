//! Hundreds of related dimensions, in the shapes that are hard for some part. Cost is in fuel.

use fastrand::Rng;
use invar_domains::*;
use invar_ir::Comparison;
use invar_report::Domain::{self, *};

use crate::valuations::holds;
use crate::{exploring_bases, top};

const COUNT: u64 = 750;
/// Half a second.
const FUEL: u64 = 50_000_000;

fn term(state: &Product, index: u64) -> Term {
    Term::dimension(Dimension(index), state.range(Dimension(index)))
}

fn span(state: &Product) -> Interval {
    state.bound(&term(state, COUNT).minus(&term(state, 0)))
}

fn within_budget(domains: &[Domain], run: impl Fn(Product) -> Product) {
    for &domain in domains {
        let mut state = run(top(&[domain]));
        (0..=COUNT).for_each(|index| state.forget(Dimension(index)));
        let work = state.take_work();
        assert!(work < FUEL && state.formula().is_empty(), "{domain}: {work}");
    }
}

#[test]
fn counters_that_all_move_together() {
    within_budget(&[Equalities, Subpolyhedra, Polyhedra], |mut head| {
        (0..=COUNT).for_each(|index| head.assign(Dimension(index), &Term::constant(0)));
        for how in [Merge::Join, Merge::Join, Merge::Widen(&[]), Merge::Force] {
            let mut next = head.clone();
            for index in 0..=COUNT {
                let step = Term::constant(i128::from(index) + 1);
                next.assign(Dimension(index), &term(&next, index).plus(&step));
            }
            head = head.merge(&next, how);
        }
        let first = term(&head, 0).times(i128::from(COUNT) + 1);
        assert_eq!(head.bound(&term(&head, COUNT).minus(&first)), Interval::ZERO);
        head
    });
}

#[test]
fn a_chain_of_inequalities() {
    within_budget(&[Subpolyhedra, Polyhedra], |mut state| {
        for index in 0..COUNT {
            let difference = term(&state, index).minus(&term(&state, index + 1));
            assert_eq!(state.assume(&difference, Comparison::Less), Ok(()));
        }
        assert_eq!(span(&state).low(), COUNT.into());
        state
    });
}

#[test]
fn a_chain_of_branches() {
    within_budget(&[Subpolyhedra, Polyhedra], |mut state| {
        for index in 0..COUNT {
            let [first, second] = [1, 2].map(|step| {
                let mut branch = state.clone();
                branch
                    .assign(Dimension(index + 1), &term(&state, index).plus(&Term::constant(step)));
                branch
            });
            state = first.join(&second);
        }
        assert_eq!(span(&state), Interval::new(COUNT.into(), (2 * COUNT).into()));
        state
    });
}

/// A cube in 20 dimensions has a million vertices.
#[test]
fn polyhedra_that_blow_up_are_joined_as_subpolyhedra() {
    within_budget(&[Polyhedra], |top| {
        let [first, second] = [0, 1].map(|shift| {
            let mut cube = top.clone();
            (0..20)
                .for_each(|it| cube.assign(Dimension(it), &Interval::new(shift, shift + 1).into()));
            cube
        });
        let hull = first.join(&second);
        assert!(first.is_within(&hull) && second.is_within(&hull));
        assert_eq!(hull.bound(&term(&hull, 0).minus(&term(&hull, 1))), Interval::new(-1, 1));
        hull
    });
}

/// A state of many dimensions, and some of its valuations.
#[derive(Clone)]
struct Sample(Product, Vec<Vec<i128>>);

impl Sample {
    const WIDTH: u64 = 120;

    /// Half of the forms have the first dimension, and the others link neighbours.
    fn step(&mut self, rng: &mut Rng) {
        let Self(state, valuations) = self;
        let own = rng.u64(1..Self::WIDTH);
        let other = [0, 0, own - 1, rng.u64(..Self::WIDTH)][rng.usize(..4)];
        let summands = [(own, 1), (other, [-1, -1, 1, -2][rng.usize(..4)])];
        let form = Linear::new(summands.map(|it| (Dimension(it.0), it.1))).unwrap();
        let sum = form.to_term(&|each| state.range(each));
        let value =
            |valuation: &Vec<i128>| form.evaluate(|it| Interval::point(valuation[it.0 as usize]));
        let hull = valuations.iter().map(value).reduce(|a, b| a.join(&b)).unwrap();
        assert!(hull.is_within(&state.bound(&sum)));
        let target = if rng.u8(..30) == 0 { 0 } else { rng.u64(1..Self::WIDTH) };
        match rng.u8(..12) {
            0 => {
                state.forget(Dimension(target));
                valuations.iter_mut().for_each(|it| it[target as usize] = rng.i128(-9..9));
            }
            1 | 2 => {
                let target = if rng.bool() { own } else { target };
                state.assign(Dimension(target), &sum);
                valuations.iter_mut().for_each(|it| it[target as usize] = value(it).low());
            }
            _ => assert_eq!(state.restrict(&sum, hull), Ok(())),
        }
    }
}

/// Here the limits on neighbourhoods, edges and hulls are all passed.
#[test]
fn large_systems_keep_every_valuation() {
    let tops = [Equalities, Octagons, Subpolyhedra, Polyhedra].map(|domain| top(&[domain]));
    for (seed, top) in (0..).zip([&tops[..], &[exploring_bases()]].concat()) {
        let rng = &mut Rng::with_seed(seed);
        let mut valuation = || (0..Sample::WIDTH).map(|_| rng.i128(-2..3)).collect();
        let mut sample = Sample(top, vec![valuation(), valuation()]);
        (0..300).for_each(|_| sample.step(rng));
        for how in [Merge::Join, Merge::Join, Merge::Widen(&[9]), Merge::Join, Merge::Force] {
            let mut other = sample.clone();
            (0..30).for_each(|_| other.step(rng));
            sample = Sample(sample.0.merge(&other.0, how), [sample.1, other.1].concat());
            (0..30).for_each(|_| sample.step(rng));
            for constraint in sample.0.formula() {
                assert!(sample.1.iter().all(|it| holds(&constraint, it)), "{seed} {constraint:?}");
            }
        }
    }
}
