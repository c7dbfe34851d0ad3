//! Random sequences of calls on one solver, against a hidden model and against fresh solvers.

use invar_base::Task;
use invar_smt::{Answer, Reason, Solver, TermId, Terms};

use crate::generator::Generator;
use crate::{check, check_within, solver_of};

/// `INVAR_SEEDS=FROM..TO` runs others.
fn for_each_seed(count: u64, test: fn(u64)) {
    let range = std::env::var("INVAR_SEEDS").ok().map(|range| {
        let (from, to) = range.split_once("..").unwrap();
        from.parse().unwrap()..to.parse().unwrap()
    });
    for seed in range.unwrap_or(0..count) {
        assert!(std::panic::catch_unwind(|| test(seed)).is_ok(), "seed {seed}");
    }
}

fn fresh_answer(solver: &Solver, terms: &mut Terms, more: &[TermId]) -> Answer {
    check(&mut solver_of(&[solver.assertions(), more].concat()), terms, &[])
}

/// Asserts, pushes or pops, and returns assumptions that often start as the last ones did.
fn step(
    solver: &mut Solver,
    source: &mut Generator,
    draw: fn(&mut Generator) -> TermId,
    assumptions: &mut Vec<TermId>,
) {
    for _ in 0..source.rng.u8(..4) {
        match source.rng.u8(..6) {
            0 | 1 => solver.pop(),
            2 => solver.assert(source.planted()),
            _ => {
                solver.push();
                (0..source.rng.u8(..9)).for_each(|_| solver.assert(draw(source)));
            }
        }
    }
    assumptions.truncate(source.rng.usize(..3));
    assumptions.extend((0..source.rng.u8(..3)).map(|_| draw(source)));
}

#[test]
fn what_holds_in_a_hidden_model_is_satisfiable() {
    for_each_seed(300, |seed| {
        let (mut source, mut solver, mut assumptions) =
            (Generator::new(seed), Solver::new(), Vec::new());
        for _ in 0..8 {
            step(&mut solver, &mut source, Generator::planted, &mut assumptions);
            assert_eq!(check(&mut solver, &mut source.terms, &assumptions), Answer::Sat);
        }
    });
}

#[test]
fn a_used_solver_agrees_with_a_fresh_one_and_its_cores_are_contradictory() {
    for_each_seed(300, |seed| {
        let (mut source, mut solver, mut assumptions) =
            (Generator::new(seed), Solver::new(), Vec::new());
        for _ in 0..12 {
            step(&mut solver, &mut source, Generator::formula, &mut assumptions);
            let answer = check(&mut solver, &mut source.terms, &assumptions);
            if answer == Answer::Unsat {
                assert!(solver.core().iter().all(|blamed| assumptions.contains(blamed)));
                assert_eq!(fresh_answer(&solver, &mut source.terms, solver.core()), Answer::Unsat);
                solver.pop();
            } else {
                assert_eq!(answer, Answer::Sat);
            }
        }
    });
}

#[test]
fn enumeration_finds_exactly_the_satisfiable_valuations() {
    for_each_seed(100, |seed| {
        let (mut source, mut solver, mut assumptions) =
            (Generator::new(seed), Solver::new(), Vec::new());
        for _ in 0..4 {
            step(&mut solver, &mut source, Generator::planted, &mut assumptions);
            let atoms: Vec<TermId> = (0..source.rng.u8(..4)).map(|_| source.formula()).collect();
            let mut expected = Vec::new();
            for bits in 0..1 << atoms.len() {
                let valuation: Vec<bool> =
                    (0..atoms.len()).map(|place| bits >> place & 1 == 1).collect();
                let mut cube = assumptions.clone();
                cube.extend(
                    atoms
                        .iter()
                        .zip(&valuation)
                        .map(|(&atom, &holds)| source.terms.literal(atom, holds)),
                );
                if fresh_answer(&solver, &mut source.terms, &cube) == Answer::Sat {
                    expected.push(valuation);
                }
            }
            expected.sort();
            let mut enumerate = |limit| {
                let (solver, terms, assumptions, atoms) =
                    (&mut solver, &mut source.terms, &assumptions, &atoms);
                Task::new(|fuel| async move {
                    solver.enumerate(terms, assumptions, atoms, limit, u64::MAX, &fuel).await
                })
                .finish()
            };
            assert_eq!(enumerate(expected.len() - 1), None);
            let mut found = enumerate(expected.len()).unwrap();
            found.sort();
            assert_eq!(found, expected);
        }
    });
}

#[test]
fn a_query_that_is_cut_short_or_dropped_does_no_harm() {
    for_each_seed(150, |seed| {
        let (mut source, mut solver, mut assumptions) =
            (Generator::new(seed), Solver::new(), Vec::new());
        for _ in 0..8 {
            step(&mut solver, &mut source, Generator::formula, &mut assumptions);
            let (amount, terms) = (source.rng.u64(..3000), &mut source.terms);
            let (borrowed, lent, given) = (&mut solver, &mut *terms, &assumptions);
            Task::new(|fuel| async move { borrowed.check(lent, given, u64::MAX, &fuel).await })
                .advance(amount);
            if source.rng.bool() {
                continue;
            }
            let mut answers = (0..1_000_000)
                .map(|_| check_within(&mut solver, terms, &assumptions, amount / 30).0);
            let answer = answers.find(|&answer| answer != Answer::Unknown(Reason::Budget));
            assert_eq!(answer, Some(fresh_answer(&solver, terms, &assumptions)));
        }
    });
}
