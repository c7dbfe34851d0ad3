//! Problems hard enough for reduction, both modes and simplification to take part.

use fastrand::Rng;
use invar_sat::{Circuit, Edge, Lit, NoTheory, Solver, Tag};

use crate::checker::check_refutation;
use crate::sequences::Hidden;
use crate::{satisfies, solve_in_slices};

/// Clauses that put each pigeon into a hole of its own, unless `excuse` holds.
fn pigeonhole(solver: &mut Solver, holes: usize, excuse: Lit) -> Vec<Vec<Lit>> {
    let places: Vec<Vec<Lit>> = (0..=holes)
        .map(|_| (0..holes).map(|_| solver.new_auxiliary_var().positive()).collect())
        .collect();
    let mut clauses: Vec<Vec<Lit>> =
        places.iter().map(|pigeon| [pigeon, &[excuse][..]].concat()).collect();
    for (index, pigeon) in places.iter().enumerate() {
        for other in &places[..index] {
            clauses.extend(pigeon.iter().zip(other).map(|(&one, &other)| vec![!one, !other]));
        }
    }
    clauses
}

#[test]
fn a_long_refutation_has_a_valid_proof() {
    let mut solver = Solver::with_proof();
    let mut theory = Hidden::new(1);
    theory.clauses = pigeonhole(&mut solver, 7, Lit::FALSE);
    for (index, clause) in theory.clauses.iter().enumerate().filter(|(index, _)| index % 8 != 0) {
        solver.add_clause(clause, Tag(index as u32));
    }
    assert!(!solve_in_slices(&mut solver, &[], &mut theory, 10_000));
    assert!(solver.conflicts() > 2000);
    check_refutation(&solver, |tag, literals| {
        theory.clauses[tag.0 as usize].iter().all(|lit| literals.contains(lit))
    });
}

/// Gates of every shape and some loose clauses over new variables, all true of `planted`.
fn grow(solver: &mut Solver, planted: &mut Vec<Lit>, rng: &mut Rng) -> Vec<Vec<Lit>> {
    let mut clauses = Vec::new();
    for _ in 0..40 {
        let output = solver.new_auxiliary_var().positive();
        let inputs: Vec<Lit> = (0..rng.usize(1..4))
            .map(|_| planted[rng.usize(..planted.len())] ^ rng.bool())
            .collect();
        let table = if rng.bool() { rng.u8(..) } else { 1 };
        let mut value = false;
        for row in 0..1 << inputs.len() {
            let mut clause: Vec<Lit> =
                inputs.iter().zip(0..).map(|(&lit, bit)| lit ^ (row >> bit & 1 == 1)).collect();
            let is_true = table >> row & 1 == 1;
            value |= is_true && clause.iter().all(|lit| !planted.contains(lit));
            clause.push(output ^ !is_true);
            clauses.push(clause);
        }
        planted.push(output ^ !value);
        if rng.u8(..4) == 0 {
            clauses.push(
                (0..rng.u8(2..4))
                    .map(|nth| planted[rng.usize(..planted.len())] ^ (nth > 0))
                    .collect(),
            );
        }
    }
    clauses
}

/// A solver that records proofs never simplifies, so it is the reference for one that does.
#[test]
fn simplification_does_not_change_later_answers() {
    let mut answers = [0, 0];
    for seed in 0..12 {
        let mut rng = Rng::with_seed(seed);
        let (mut solver, mut reference) = (Solver::new(), Solver::with_proof());
        let mut planted: Vec<Lit> =
            (0..14).map(|_| solver.new_auxiliary_var().lit(rng.bool())).collect();
        let mut all = Vec::new();
        for _ in 0..3 {
            let excuse = solver.new_var().positive();
            let clauses =
                [grow(&mut solver, &mut planted, &mut rng), pigeonhole(&mut solver, 9, excuse)]
                    .concat();
            while reference.var_count() < solver.var_count() {
                reference.new_var();
            }
            for clause in &clauses {
                solver.add_clause(clause, Tag(0));
                reference.add_clause(clause, Tag(0));
            }
            all.extend(clauses);
            // The hard query is dropped half-way, at times in the middle of a simplification.
            let enough = solver.conflicts() + rng.u64(2000..5000);
            while solver.conflicts() < enough {
                solver.solve(&[!excuse], &mut NoTheory, rng.u64(..3000));
            }
            solver.add_clause(&[excuse], Tag(0));
            reference.add_clause(&[excuse], Tag(0));
            for _ in 0..25 {
                if rng.u8(..6) == 0 {
                    solver.start_simplifying(&mut NoTheory);
                }
                let assumptions: Vec<Lit> =
                    (0..3).map(|_| planted[rng.usize(..planted.len())] ^ rng.bool()).collect();
                let is_sat = solve_in_slices(&mut solver, &assumptions, &mut NoTheory, 500);
                assert_eq!(
                    is_sat,
                    solve_in_slices(&mut reference, &assumptions, &mut NoTheory, 500),
                    "seed {seed}"
                );
                assert!(
                    !is_sat || all.iter().all(|clause| satisfies(&solver, clause)),
                    "seed {seed}"
                );
                answers[usize::from(is_sat)] += 1;
            }
        }
    }
    assert!(answers.iter().all(|&count| count > 100), "{answers:?}");
}

#[test]
fn factoring_tells_primes_from_products() {
    let mut solver = Solver::new();
    let mut circuit = Circuit::default();
    let [left, right] = [(); 2].map(|()| [circuit.input_word(13), vec![Edge::FALSE; 13]].concat());
    let product = circuit.multiply(&left, &right);
    for (number, is_product) in
        [(16_777_213, false), (4093 * 4091, true), (33_554_393, false), (8191 * 5003, true)]
    {
        let digits: Vec<Edge> = (0..26).map(|bit| Edge::constant(number >> bit & 1 == 1)).collect();
        let (is_number, premise) = (circuit.equal(&product, &digits), solver.new_var().positive());
        circuit.require(premise, is_number);
        circuit.encode(&mut solver, u64::MAX);
        assert_eq!(solve_in_slices(&mut solver, &[premise], &mut NoTheory, 5000), is_product);
        if is_product {
            circuit.simulate(&solver);
            assert!(circuit.value(is_number));
        }
    }
    assert!(solver.conflicts() > 2000);
}
