//! Gates against truth tables, and word operations against machine arithmetic.

use fastrand::Rng;
use invar_sat::{Circuit, Edge, Lit, NoTheory, Solver, Word};

use crate::solve_in_slices;

/// Fixes each input to its bit of `row`, and simulates.
fn simulate(circuit: &mut Circuit, solver: &mut Solver, inputs: &[Lit], row: usize) {
    let assumptions: Vec<Lit> =
        inputs.iter().zip(0..).map(|(&lit, bit)| lit ^ (row >> bit & 1 == 0)).collect();
    assert!(solve_in_slices(solver, &assumptions, &mut NoTheory, u64::MAX));
    circuit.simulate(solver);
}

#[test]
fn gates_and_their_clauses_agree_with_truth_tables() {
    for seed in 0..600 {
        let mut rng = Rng::with_seed(seed);
        let (mut circuit, mut solver) = (Circuit::default(), Solver::new());
        let inputs = [(); 4].map(|()| solver.new_var().positive());
        let mut known = vec![(Edge::FALSE, 0u16)];
        known.extend(
            inputs.iter().map(|&lit| circuit.input_for(lit)).zip([0xaaaa, 0xcccc, 0xf0f0, 0xff00]),
        );
        let mut premises = Vec::new();
        for _ in 0..40 {
            let [(first, one), (second, two), (third, three)] = [(); 3].map(|()| {
                let (edge, table) = known[rng.usize(..known.len())];
                if rng.bool() { (!edge, !table) } else { (edge, table) }
            });
            let (edge, table) = match rng.u8(..8) {
                0 => (circuit.xor(first, second), one ^ two),
                1 => (circuit.mux(first, second, third), one & two | !one & three),
                2 => {
                    (circuit.majority(first, second, third), one & two | one & three | two & three)
                }
                _ => (circuit.and(first, second), one & two),
            };
            known.push((edge, table));
            if rng.u8(..4) == 0 {
                let (premise, negate) = (solver.new_var().positive(), rng.bool());
                if rng.bool() {
                    circuit.name(edge ^ negate, premise);
                }
                circuit.require(premise, edge ^ negate);
                circuit.encode(&mut solver, rng.u64(..100));
                premises.push((premise, if negate { !table } else { table }));
            }
        }
        circuit.encode(&mut solver, u64::MAX);
        for row in 0..16 {
            simulate(&mut circuit, &mut solver, &inputs, row);
            assert!(
                known.iter().all(|&(edge, table)| circuit.value(edge) == (table >> row & 1 == 1)),
                "seed {seed}"
            );
            let mut assumptions =
                inputs.map(|lit| lit ^ (solver.value(lit) == Some(false))).to_vec();
            for &(premise, table) in &premises {
                assumptions.truncate(4);
                assumptions.push(premise);
                let is_sat = solve_in_slices(&mut solver, &assumptions, &mut NoTheory, u64::MAX);
                assert_eq!(is_sat, table >> row & 1 == 1, "seed {seed}");
            }
        }
    }
}

#[test]
fn word_operations_agree_with_machine_arithmetic() {
    for seed in 0..1500 {
        let mut rng = Rng::with_seed(seed);
        let (mut circuit, mut solver) = (Circuit::default(), Solver::new());
        let inputs = [(); 6].map(|()| solver.new_var().positive());
        let mut bits = vec![Edge::FALSE];
        bits.extend(inputs.map(|lit| circuit.input_for(lit)));
        let width = rng.usize(1..10);
        // Constants, and words extended with zeros or with their sign, take their own paths.
        let [left, right]: [Word; 2] = [(); 2].map(|()| {
            let choices = if rng.u8(..4) == 0 { 1 } else { bits.len() };
            let mut word: Word = (0..rng.usize(1..=width))
                .map(|_| bits[rng.usize(..choices)] ^ rng.bool())
                .collect();
            word.resize(width, if rng.bool() { Edge::FALSE } else { word[word.len() - 1] });
            word
        });
        let (quotient, remainder) = circuit.divide(&left, &right);
        let (mut sum, mut difference) = (left.clone(), left.clone());
        circuit.accumulate(&mut sum, &right, false);
        circuit.accumulate(&mut difference, &right, true);
        let results = [
            sum,
            difference,
            quotient,
            remainder,
            circuit.multiply(&left, &right),
            circuit.negate(&left),
            circuit.shift_left(&left, &right),
            circuit.shift_right(&left, &right, Edge::FALSE),
            circuit.shift_right(&left, &right, left[width - 1]),
            vec![circuit.equal(&left, &right)],
            vec![circuit.less(&left, &right, false)],
            vec![circuit.less(&left, &right, true)],
        ];
        for row in 0..64 {
            simulate(&mut circuit, &mut solver, &inputs, row);
            let read = |word: &Word| {
                word.iter().rev().fold(0i64, |high, &bit| 2 * high + i64::from(circuit.value(bit)))
            };
            let signed = |value: i64| value << (64 - width) >> (64 - width);
            let (left, right) = (read(&left), read(&right));
            let expected = [
                left + right,
                left - right,
                left.checked_div(right).unwrap_or(-1),
                left.checked_rem(right).unwrap_or(left),
                left * right,
                -left,
                left << right.min(32),
                left >> right.min(32),
                signed(left) >> right.min(32),
                (left == right).into(),
                (left < right).into(),
                (signed(left) < signed(right)).into(),
            ];
            assert_eq!(
                results.each_ref().map(read),
                expected.map(|value| value & ((1 << width) - 1)),
                "seed {seed}"
            );
        }
    }
}
