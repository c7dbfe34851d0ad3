use fastrand::Rng;
use invar_simplex::{Form, Optimum, Rational, Side, Simplex, Status, Variable};

use crate::{Bound, assert_satisfied, random_form, random_side};

/// The weighted sum of the premises, as `form <= constant`.
fn combine_premises(simplex: &Simplex, bounds: &[Bound]) -> (Form, Rational) {
    let (mut form, mut constant) = (Form::new(), Rational::ZERO);
    for premise in simplex.premises() {
        let (variable, side, limit) = &bounds[premise.reason as usize];
        assert_eq!((*variable, *side), (premise.variable, premise.side));
        assert!(premise.weight.is_positive());
        let weight = side.signed(&premise.weight);
        constant += &(&weight * limit);
        form.push((*variable, weight));
    }
    (simplex.expand(&form), constant)
}

/// In the smallest slices, so that stopping is tested too.
fn is_feasible(simplex: &mut Simplex) -> bool {
    let mut statuses = std::iter::repeat_with(|| simplex.check(1));
    statuses.find(|&status| status != Status::Unfinished) == Some(Status::Feasible)
}

fn check_optimum(simplex: &mut Simplex, bounds: &[Bound], objective: Variable, side: Side) {
    let mut answers = std::iter::repeat_with(|| simplex.optimise(objective, side, 1));
    match answers.find(|answer| *answer != Optimum::Unfinished) {
        Some(Optimum::Reached(extreme)) => {
            assert_eq!(simplex.value(objective), extreme);
            let form = simplex.expand(&[(objective, side.signed(&Rational::ONE))]);
            assert_eq!(combine_premises(simplex, bounds), (form, side.signed(&extreme)));
        }
        answer => {
            assert_eq!(answer, Some(Optimum::Unbounded));
            let mut copy = simplex.clone();
            assert!(copy.bound(objective, side.opposite(), side.signed(&(1 << 60).into()), 0));
            assert!(is_feasible(&mut copy));
        }
    }
    assert_satisfied(simplex, bounds);
}

#[test]
fn every_answer_of_an_incremental_run_has_a_certificate() {
    let mut conflicts = 0;
    for seed in 0..300 {
        let (mut random, mut simplex) = (Rng::with_seed(seed), Simplex::default());
        let mut variables: Vec<Variable> =
            (0..random.u8(2..9)).map(|_| simplex.variable()).collect();
        let (mut bounds, mut marks) = (Vec::<Bound>::new(), Vec::new());
        for _ in 0..120 {
            if random.u8(..6) == 0 {
                let mut form = random_form(&mut random, &variables, 1 + seed as i64 % 5);
                form.iter_mut().for_each(|term| term.1 = &term.1 / &random.i64(1..3).into());
                variables.push(simplex.define(&form));
            }
            let (variable, side) =
                (variables[random.usize(..variables.len())], random_side(&mut random));
            let limit = side.signed(&(&Rational::from(random.i64(-8..20)) / &2.into()));
            marks.push(simplex.mark());
            bounds.push((variable, side, limit.clone()));
            if simplex.bound(variable, side, limit, bounds.len() as u32 - 1)
                && is_feasible(&mut simplex)
            {
                assert_satisfied(&simplex, &bounds);
                let objective = variables[random.usize(..variables.len())];
                check_optimum(&mut simplex, &bounds, objective, random_side(&mut random));
                simplex.scatter(variable, random.u32(..), 5);
                simplex.try_move(objective, &random.i64(-3..3).into());
                assert_satisfied(&simplex, &bounds);
            } else {
                let (form, constant) = combine_premises(&simplex, &bounds);
                assert!(form.is_empty() && constant.is_negative());
                conflicts += 1;
                bounds.truncate(random.usize(bounds.len() / 2..bounds.len()));
                simplex.backtrack(marks[bounds.len()]);
                marks.truncate(bounds.len());
            }
        }
    }
    assert!(conflicts > 1000);
}

#[test]
fn a_chain_of_assignments_is_solved_without_filling_the_tableau() {
    const STEPS: i64 = 5000;
    let mut simplex = Simplex::default();
    let mut last = simplex.variable();
    assert!(simplex.bound(last, Side::Lower, 7.into(), 0));
    for _ in 0..STEPS {
        let next = simplex.variable();
        let step = simplex.define(&[(next, 1.into()), (last, (-1).into())]);
        assert!(Side::BOTH.into_iter().all(|side| simplex.bound(step, side, 3.into(), 0)));
        last = next;
    }
    assert_eq!(simplex.check(100 * STEPS as u64), Status::Feasible);
    assert_eq!(simplex.value(last), (7 + 3 * STEPS).into());
    assert_eq!(simplex.size(), 2 * STEPS as u64);
}

#[test]
fn a_repair_that_spans_a_long_chain_takes_a_detour() {
    const STEPS: i64 = 3000;
    let mut simplex = Simplex::default();
    let mut totals = vec![simplex.variable()];
    let mut bounds: Vec<Bound> = Side::BOTH.map(|side| (totals[0], side, 0.into())).into();
    for _ in 0..STEPS {
        let (gain, next) = (simplex.variable(), simplex.variable());
        let step = simplex.define(&[
            (next, 1.into()),
            (totals[totals.len() - 1], (-1).into()),
            (gain, (-1).into()),
        ]);
        bounds.extend(Side::BOTH.map(|side| (step, side, 0.into())));
        bounds.extend([(gain, Side::Lower, 0.into()), (gain, Side::Upper, 2.into())]);
        totals.push(next);
    }
    bounds.push((totals[1000], Side::Upper, 1500.into()));
    for (index, (variable, side, limit)) in bounds.iter().cloned().enumerate() {
        assert!(simplex.bound(variable, side, limit, index as u32));
    }
    let (mark, last) = (simplex.mark(), totals[STEPS as usize]);
    for (goal, is_possible) in [(5501, false), (5500, true), (7000, false), (3000, true)] {
        assert!(simplex.bound(last, Side::Lower, goal.into(), bounds.len() as u32));
        bounds.push((last, Side::Lower, goal.into()));
        assert_eq!(is_feasible(&mut simplex), is_possible);
        if is_possible {
            assert_satisfied(&simplex, &bounds);
        } else {
            let (form, constant) = combine_premises(&simplex, &bounds);
            assert!(form.is_empty() && constant.is_negative());
        }
        assert!(simplex.size() < 200_000);
        bounds.pop();
        simplex.backtrack(mark);
    }
}

#[test]
fn every_bound_of_750_related_variables_is_tightened_cheaply() {
    let (mut random, mut simplex) = (Rng::with_seed(7), Simplex::default());
    let unknowns: Vec<Variable> = (0..750).map(|_| simplex.variable()).collect();
    let mut bounds = Vec::<Bound>::new();
    for nearby in unknowns.windows(8) {
        let related = simplex.define(&random_form(&mut random, nearby, 2));
        for (variable, side) in [nearby[0], related].map(|each| (each, random_side(&mut random))) {
            let limit = side.signed(&random.i64(0..100).into());
            assert!(simplex.bound(variable, side, limit.clone(), bounds.len() as u32));
            bounds.push((variable, side, limit));
        }
    }
    let mut reached = 0;
    for side in Side::BOTH {
        for &unknown in &unknowns {
            reached +=
                u32::from(matches!(simplex.optimise(unknown, side, u64::MAX), Optimum::Reached(_)));
        }
    }
    assert_satisfied(&simplex, &bounds);
    let work = simplex.take_work();
    assert!(reached > 750 && work < 2_000_000, "{reached} bounds for {work} units");
}
