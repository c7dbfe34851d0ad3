//! Hundreds of related dimensions, in the shapes that are hard for some part. Cost is in fuel.

use invar_domains::*;
use invar_ir::Comparison;
use invar_report::Domain::{self, *};

use crate::top;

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
