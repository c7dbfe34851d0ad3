//! Families of formulas that take exponential time without the technique that each is here for.

use invar_smt::{Answer, Sort, TermId, Terms};

use crate::{check, check_within, solver_of};

/// About a third of a second.
const BUDGET: u64 = 30_000_000;

fn answer(terms: &mut Terms, formulas: &[TermId]) -> Answer {
    check_within(&mut solver_of(formulas), terms, &[], BUDGET).0
}

fn variables(terms: &mut Terms, sort: Sort, count: usize) -> Vec<TermId> {
    (0..count).map(|_| terms.variable("v", sort)).collect()
}

fn all_different(terms: &mut Terms, members: &[TermId]) -> Vec<TermId> {
    let pairs = (0..members.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
    pairs.map(|(first, second)| terms.not_equal(members[first], members[second])).collect()
}

fn diamonds(terms: &mut Terms, count: usize) -> Vec<TermId> {
    let sort = terms.declare_sort("U");
    let joints = variables(terms, sort, count + 1);
    let mut formulas = vec![terms.not_equal(joints[0], joints[count])];
    for ends in joints.windows(2) {
        let [upper, lower] = [(); 2].map(|()| {
            let middle = terms.variable("middle", sort);
            let (first, second) = (terms.equal(ends[0], middle), terms.equal(middle, ends[1]));
            terms.and(first, second)
        });
        formulas.push(terms.or(upper, lower));
    }
    formulas
}

#[test]
fn equalities_common_to_branches_are_learnt() {
    let terms = &mut Terms::new();
    let formulas = diamonds(terms, 2000);
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

#[test]
fn transitivity_makes_atoms_where_preprocessing_cannot() {
    let terms = &mut Terms::new();
    let assumptions = diamonds(terms, 50);
    assert_eq!(check_within(&mut solver_of(&[]), terms, &assumptions, BUDGET).0, Answer::Unsat);
}

#[test]
fn frequent_congruences_become_lemmas() {
    let terms = &mut Terms::new();
    let sort = terms.declare_sort("U");
    let function = terms.declare("f", &[sort, sort], sort);
    let (mut towers, mut formulas) = ([terms.variable("base", sort); 2], Vec::new());
    for _ in 0..40 {
        let (choice, targets) = (terms.variable("choice", Sort::Bool), variables(terms, sort, 2));
        for tower in &mut towers {
            let argument = terms.variable("argument", sort);
            let (this, that) =
                (terms.equal(argument, targets[0]), terms.equal(argument, targets[1]));
            formulas.extend([terms.implies(choice, this), terms.or(choice, that)]);
            *tower = terms.apply(function, &[*tower, argument]);
        }
    }
    formulas.push(terms.not_equal(towers[0], towers[1]));
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

/// The formulas, the pigeons and the holes.
fn pigeonhole(terms: &mut Terms, pigeons: usize, holes: usize) -> [Vec<TermId>; 3] {
    let sort = terms.declare_sort("U");
    let (pigeons, holes) = (variables(terms, sort, pigeons), variables(terms, sort, holes));
    let mut formulas = [all_different(terms, &pigeons), all_different(terms, &holes)].concat();
    for &pigeon in &pigeons {
        let choices: Vec<TermId> = holes.iter().map(|&hole| terms.equal(pigeon, hole)).collect();
        formulas.push(terms.any(&choices));
    }
    [formulas, pigeons, holes]
}

#[test]
fn symmetry_is_broken() {
    let terms = &mut Terms::new();
    let [formulas, ..] = pigeonhole(terms, 15, 14);
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

#[test]
fn broken_symmetry_does_not_outlive_its_query() {
    let terms = &mut Terms::new();
    let [formulas, pigeons, holes] = pigeonhole(terms, 12, 11);
    let (last_pigeon, others) = formulas.split_last().unwrap();
    for is_assumed in [false, true] {
        let mut solver = solver_of(others);
        solver.push();
        solver.assert(*last_pigeon);
        assert_eq!(check(&mut solver, terms, &[]), Answer::Unsat);
        solver.pop();
        for &hole in &holes {
            let placed = [terms.equal(pigeons[0], hole)];
            solver.push();
            if !is_assumed {
                solver.assert(placed[0]);
            }
            assert_eq!(check(&mut solver, terms, &placed[..usize::from(is_assumed)]), Answer::Sat);
            solver.pop();
        }
    }
}

#[test]
fn stores_at_different_indices_commute() {
    let terms = &mut Terms::new();
    let sort = terms.array_sort(Sort::Int, Sort::Int);
    let (base, indices) = (terms.variable("base", sort), variables(terms, Sort::Int, 40));
    let writes: Vec<_> = indices.iter().copied().zip(variables(terms, Sort::Int, 40)).collect();
    let mut write = |array, &(index, element): &_| terms.store(array, index, element);
    let (forward, backward) =
        (writes.iter().fold(base, &mut write), writes.iter().rev().fold(base, write));
    let mut formulas = all_different(terms, &indices);
    formulas.push(terms.not_equal(forward, backward));
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
    assert_eq!(answer(terms, &formulas[1..]), Answer::Sat);
}

#[test]
fn a_bound_on_all_cells_survives_guarded_writes() {
    let terms = &mut Terms::new();
    let (sort, one) = (terms.array_sort(Sort::Int, Sort::Int), terms.int(1));
    let (mut memory, mut formulas) = (terms.constant_array(sort, one), Vec::new());
    for _ in 0..60 {
        let [from, to, value] = [(); 3].map(|()| terms.variable("v", Sort::Int));
        let (guard, copied) = (terms.variable("guard", Sort::Bool), terms.select(memory, from));
        let (written, moved) = (terms.store(memory, from, value), terms.store(memory, to, copied));
        memory = terms.ite(guard, written, moved);
        formulas.push(terms.at_most(one, value));
    }
    let index = terms.variable("index", Sort::Int);
    let cell = terms.select(memory, index);
    formulas.push(terms.less(cell, one));
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
}

#[test]
fn many_reads_of_a_long_chain_are_not_all_expanded() {
    let terms = &mut Terms::new();
    let sort = terms.array_sort(Sort::Int, Sort::Int);
    let mut memory = terms.variable("memory", sort);
    for value in 0..1000 {
        let (index, value) = (terms.variable("index", Sort::Int), terms.int(value));
        memory = terms.store(memory, index, value);
    }
    let read = |value| {
        let (index, value) = (terms.variable("index", Sort::Int), terms.int(2 * value));
        let element = terms.select(memory, index);
        terms.equal(element, value)
    };
    let formulas: Vec<TermId> = (0..1000).map(read).collect();
    assert_eq!(answer(terms, &formulas), Answer::Sat);
}

#[test]
fn free_words_are_moved_apart_without_a_lemma_for_each_pair() {
    let terms = &mut Terms::new();
    let word = Sort::Bits(32);
    let function = terms.declare("f", &[word], word);
    let mut formulas = Vec::new();
    for (value, argument) in variables(terms, word, 300).into_iter().enumerate() {
        let (image, value) = (terms.apply(function, &[argument]), terms.bits(32, value));
        formulas.push(terms.equal(image, value));
    }
    assert_eq!(answer(terms, &formulas), Answer::Sat);
}

#[test]
fn constant_arrays_differ_unless_stores_cover_every_index() {
    for (width, stores, expected) in
        [(2, 4, Answer::Sat), (2, 3, Answer::Unsat), (32, 20, Answer::Unsat)]
    {
        let terms = &mut Terms::new();
        let sort = terms.array_sort(Sort::Bits(width), Sort::Bool);
        let [mut array, full] =
            [Terms::FALSE, Terms::TRUE].map(|element| terms.constant_array(sort, element));
        for index in variables(terms, Sort::Bits(width), stores) {
            array = terms.store(array, index, Terms::TRUE);
        }
        let formula = terms.equal(array, full);
        assert_eq!(answer(terms, &[formula]), expected, "{stores} stores at {width} bits");
    }
}

#[test]
fn constant_arrays_are_read_at_every_index_that_is_an_array() {
    for (stores, expected) in [(4, Answer::Sat), (5, Answer::Unsat)] {
        let terms = &mut Terms::new();
        let index_sort = terms.array_sort(Sort::Bool, Sort::Bool);
        let sort = terms.array_sort(index_sort, Sort::Bool);
        let [mut array, full] =
            [Terms::FALSE, Terms::TRUE].map(|element| terms.constant_array(sort, element));
        // A fifth store undoes one of the others.
        for (place, index) in variables(terms, index_sort, stores).into_iter().enumerate() {
            array = terms.store(array, index, Terms::bool(place < 4));
        }
        let formula = terms.equal(array, full);
        assert_eq!(answer(terms, &[formula]), expected);
    }
}

#[test]
fn a_finite_sort_of_arrays_has_only_so_many_values() {
    let terms = &mut Terms::new();
    let sort = terms.array_sort(Sort::Bool, Sort::Bool);
    let function = terms.declare("f", &[sort], Sort::Int);
    let arrays = variables(terms, sort, 5);
    let images: Vec<TermId> = arrays.iter().map(|&array| terms.apply(function, &[array])).collect();
    for (count, expected) in [(4, Answer::Sat), (5, Answer::Unsat)] {
        let formulas = all_different(terms, &images[..count]);
        assert_eq!(answer(terms, &formulas), expected);
    }
}

#[test]
fn depth_needs_no_stack() {
    let terms = &mut Terms::new();
    let sort = terms.declare_sort("U");
    let (function, start) = (terms.declare("f", &[sort], sort), terms.variable("start", sort));
    let (image, mut deep) = (terms.apply(function, &[start]), start);
    for _ in 0..50_000 {
        deep = terms.apply(function, &[deep]);
    }
    let formulas = [terms.equal(image, start), terms.not_equal(deep, start)];
    assert_eq!(answer(terms, &formulas), Answer::Unsat);
    assert_eq!(answer(terms, &formulas[1..]), Answer::Sat);
}
