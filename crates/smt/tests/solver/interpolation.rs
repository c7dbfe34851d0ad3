//! The interpolants that predicate abstraction depends on, their cost on long paths, and
//! projection. Random splits are judged by Z3 in the tests of `invar-smtlib`.

use invar_base::{HashSet, Int, Task};
use invar_smt::{Answer, Interpolation, Op, Reason, Sort, TermId, Terms, interpolate, project};

use crate::{check, solver_of};

fn attempt(terms: &mut Terms, parts: &[TermId], budget: u64) -> Interpolation {
    Task::new(|fuel| async move { interpolate(terms, parts, budget, &fuel).await }).finish()
}

/// The interpolants, once the solver has confirmed that they are inductive and shared.
fn interpolants(terms: &mut Terms, parts: &[TermId], budget: u64) -> Vec<TermId> {
    let found = attempt(terms, parts, budget);
    let Interpolation::Interpolants(sequence) = found else { panic!("{found:?}") };
    let ends = [&[Terms::TRUE], &sequence[..], &[Terms::FALSE]].concat();
    assert_eq!(ends.len(), parts.len() + 1);
    for (cut, &part) in parts.iter().enumerate() {
        let escape = terms.not(ends[cut + 1]);
        assert_eq!(check(&mut solver_of(&[ends[cut], part, escape]), terms, &[]), Answer::Unsat);
        let sides = [&parts[..cut], &parts[cut..]].map(|side| terms.variables(side));
        let is_shared = |variable| sides.iter().all(|side| side.contains(variable));
        assert!(terms.variables(&[ends[cut]]).iter().all(is_shared));
    }
    sequence
}

fn versions(terms: &mut Terms, sort: Sort, steps: usize) -> Vec<TermId> {
    (0..=steps).map(|_| terms.variable("x", sort)).collect()
}

fn plus(terms: &mut Terms, term: TermId, amount: i32) -> TermId {
    terms.offset(term, &amount.into())
}

fn is_even(terms: &mut Terms, term: TermId) -> TermId {
    let (zero, two) = (terms.int(0), terms.int(2));
    let remainder = terms.modulo(term, two);
    terms.equal(remainder, zero)
}

#[test]
fn counters_that_move_together_give_their_relation_and_no_type_bounds() {
    let terms = &mut Terms::new();
    let [i, j] = [(); 2].map(|()| versions(terms, Sort::Int, 200));
    let (zero, most) = (terms.int(0), terms.int(i32::MAX));
    let start = [terms.equal(i[0], zero), terms.equal(j[0], zero)];
    let mut parts = vec![terms.all(&start)];
    for step in 0..200 {
        let mut facts = Vec::new();
        for counter in [&i, &j] {
            let next = plus(terms, counter[step], 1);
            facts.extend([terms.equal(counter[step + 1], next), terms.at_most(next, most)]);
        }
        parts.push(terms.all(&facts));
    }
    parts.push(terms.not_equal(i[200], j[200]));
    let expected: Vec<TermId> = (0..=200).map(|step| terms.equal(i[step], j[step])).collect();
    assert_eq!(interpolants(terms, &parts, 2_000_000), expected);
}

#[test]
fn parity_survives_wrap_around() {
    let terms = &mut Terms::new();
    let (x, modulus) = (versions(terms, Sort::Int, 20), terms.int(Int::ONE << 32));
    let zero = terms.int(0);
    let mut parts = vec![terms.equal(x[0], zero)];
    for step in 0..20 {
        let input = terms.variable("input", Sort::Int);
        let double = terms.add(input, input);
        let sum = terms.add(x[step], double);
        let wrapped = terms.modulo(sum, modulus);
        parts.push(terms.equal(x[step + 1], wrapped));
    }
    let even: Vec<TermId> = x.iter().map(|&x| is_even(terms, x)).collect();
    parts.push(terms.not(even[20]));
    assert_eq!(interpolants(terms, &parts, 2_000_000), even);
}

#[test]
fn branches_over_a_cell_of_memory_cost_polynomial_work() {
    let terms = &mut Terms::new();
    let sort = terms.array_sort(Sort::Int, Sort::Int);
    let memory = versions(terms, sort, 60);
    let [p, q] = [(); 2].map(|()| terms.variable("pointer", Sort::Int));
    let zero = terms.int(0);
    let cells: Vec<TermId> = memory.iter().map(|&memory| terms.select(memory, p)).collect();
    let start = [terms.equal(cells[0], zero), terms.not_equal(p, q)];
    let mut parts = vec![terms.all(&start)];
    for step in 0..60 {
        let (coin, junk) = (terms.variable("coin", Sort::Bool), terms.variable("junk", Sort::Int));
        let more = plus(terms, cells[step], 1);
        let (own, other) = (terms.store(memory[step], p, more), terms.store(memory[step], q, junk));
        let merged = terms.ite(coin, own, other);
        parts.push(terms.equal(memory[step + 1], merged));
    }
    parts.push(terms.less(cells[60], zero));
    let sequence = interpolants(terms, &parts, 20_000_000);
    assert!(terms.subterms(&sequence).iter().all(|&term| terms.op(term) != Op::Store));
}

#[test]
fn an_argument_that_both_sides_compute_gets_a_shared_name() {
    let terms = &mut Terms::new();
    let function = terms.declare("f", &[Sort::Int], Sort::Bool);
    let [shared, a, b] = [(); 3].map(|()| terms.variable("x", Sort::Int));
    let parts = [(a, true), (b, false)].map(|(half, holds)| {
        let (whole, image) = (terms.add(half, half), terms.apply(function, &[half]));
        let next = plus(terms, whole, 1);
        let facts = [
            terms.at_most(whole, shared),
            terms.at_most(shared, next),
            terms.literal(image, holds),
        ];
        terms.all(&facts)
    });
    let two = terms.int(2);
    let half = terms.divide(shared, two);
    assert_eq!(interpolants(terms, &parts, 1_000_000), [terms.apply(function, &[half])]);
}

#[test]
fn parts_that_are_trivial_or_satisfiable_are_answered() {
    let terms = &mut Terms::new();
    let [x, y] = [(); 2].map(|()| terms.variable("x", Sort::Int));
    let (less, greater) = (terms.less(x, y), terms.less(y, x));
    let [no, yes] = [Terms::FALSE, Terms::TRUE];
    assert_eq!(interpolants(terms, &[less, no, yes], 100_000), [yes, no]);
    assert!(interpolants(terms, &[no], 100_000).is_empty());
    assert_eq!(interpolants(terms, &[less, yes, greater], 100_000), [less, less]);
    assert!(matches!(attempt(terms, &[], 100_000), Interpolation::Sat(_)));
    let parts = [less, is_even(terms, x), is_even(terms, y)];
    let Interpolation::Sat(model) = attempt(terms, &parts, 100_000) else { panic!("no model") };
    assert!(parts.iter().all(|&part| model.satisfies(terms, part)));
    assert!(matches!(attempt(terms, &[less, greater], 1), Interpolation::Unknown(Reason::Budget)));
}

#[test]
fn bit_vectors_and_products_are_interpolated_through_assignments_or_not_at_all() {
    for sort in [Sort::Bits(8), Sort::Int] {
        let terms = &mut Terms::new();
        let [x, y, z] = [(); 3].map(|()| terms.variable("x", sort));
        let (square, three) = (terms.multiply(x, x), terms.number(sort, 3.into()));
        let parts = [terms.equal(y, square), terms.equal(z, y), terms.equal(z, three)];
        interpolants(terms, &parts, 10_000_000);
    }
    // Neither side defines its own variable, and the interpolant is about a bit of the shared one.
    let terms = &mut Terms::new();
    let [x, y, shared] = [(); 3].map(|()| terms.variable("x", Sort::Bits(8)));
    let (even, other) = (terms.add(x, x), terms.add(y, y));
    let odd = plus(terms, other, 1);
    let parts = [terms.equal(shared, even), terms.equal(shared, odd)];
    if !matches!(attempt(terms, &parts, u64::MAX), Interpolation::Unknown(Reason::Incomplete)) {
        interpolants(terms, &parts, u64::MAX);
    }
}

#[test]
fn the_projections_of_all_models_eliminate_a_quantifier() {
    let terms = &mut Terms::new();
    let [low, high, x, y] = [(); 4].map(|()| terms.variable("x", Sort::Int));
    let kept: HashSet<_> = [low, high].iter().filter_map(|&each| terms.as_variable(each)).collect();
    let (six, ten) = (terms.scale(x, &6.into()), terms.scale(y, &10.into()));
    let (sum, zero) = (terms.add(six, ten), terms.int(0));
    let facts = [terms.at_most(low, sum), terms.at_most(sum, high)];
    let signs = [terms.at_most(zero, x), terms.at_most(zero, y)];
    let formula = terms.all(&[facts, signs].concat());

    let (mut solver, mut cubes) = (solver_of(&[formula]), Vec::new());
    while check(&mut solver, terms, &[]) == Answer::Sat {
        let (model, arena, kept) = (solver.model(), &mut *terms, &kept);
        let cube =
            Task::new(|fuel| async move { project(arena, formula, kept, model, &fuel).await });
        let cube = cube.finish();
        let cube = terms.all(&cube);
        assert!(model.satisfies(terms, cube) && cubes.len() < 40);
        solver.assert(terms.not(cube));
        cubes.push(cube);
    }
    let union = terms.any(&cubes);
    let mut point = invar_smt::Model::default();
    for (least, most) in (-3..30).flat_map(|least| (-3..30).map(move |most| (least, most))) {
        for (variable, value) in [(low, least), (high, most)] {
            point.set(terms, variable, Vec::new(), invar_smt::Value::Number(value.into()));
        }
        let is_sum = |n: i32| (0..=n.max(0) / 10).any(|y| n >= 0 && (n - 10 * y) % 6 == 0);
        assert_eq!(point.satisfies(terms, union), (least..=most).any(is_sum), "{least}..={most}");
    }
}

#[test]
fn a_bound_with_slack_stays_the_same_along_the_path() {
    let terms = &mut Terms::new();
    let (x, zero) = (versions(terms, Sort::Int, 5), terms.int(0));
    let mut parts = vec![terms.equal(x[0], zero)];
    for step in 0..5 {
        let next = plus(terms, x[step], 3);
        parts.push(terms.equal(x[step + 1], next));
    }
    parts.push(terms.less(x[5], zero));
    let expected: Vec<TermId> = x.iter().map(|&x| terms.at_most(zero, x)).collect();
    assert_eq!(interpolants(terms, &parts, 100_000), expected);
}

#[test]
fn no_element_of_a_declared_sort_is_named() {
    let terms = &mut Terms::new();
    let element = terms.declare_sort("U");
    let sort = terms.array_sort(Sort::Bool, element);
    let function = terms.declare("f", &[sort], Sort::Bool);
    let shared = [(); 2].map(|()| terms.variable("x", element));
    let parts = [true, false].map(|holds| {
        let array = terms.variable("a", sort);
        let image = terms.apply(function, &[array]);
        let mut facts = vec![terms.literal(image, holds)];
        for (index, value) in [Terms::FALSE, Terms::TRUE].into_iter().zip(shared) {
            let cell = terms.select(array, index);
            facts.push(terms.equal(cell, value));
        }
        terms.all(&facts)
    });
    let sequence = interpolants(terms, &parts, 10_000_000);
    assert!(terms.subterms(&sequence).iter().all(|&term| terms.as_number(term).is_none()));
}
