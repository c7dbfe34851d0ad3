//! What queries cost, in fuel.

use invar_smt::{Answer, Reason, Solver, Sort, Terms};

use crate::{check_within, solver_of};

#[test]
fn queries_do_not_slow_down_with_age() {
    let terms = &mut Terms::new();
    let chain: Vec<_> = (0..30).map(|_| terms.variable("x", Sort::Int)).collect();
    let base: Vec<_> = chain.windows(2).map(|pair| terms.less(pair[0], pair[1])).collect();
    let (mut solver, mut rng) = (solver_of(&base), fastrand::Rng::with_seed(0));
    let mut cost_of = |count: usize| {
        let query = |_| {
            let (low, high, gap) = (rng.usize(..15), rng.usize(15..30), rng.usize(..10_000));
            let limit = terms.offset(chain[low], &gap.into());
            solver.push();
            solver.assert(terms.at_most(chain[high], limit));
            let (answer, cost) = check_within(&mut solver, terms, &[], u64::MAX);
            solver.pop();
            assert_eq!(answer, if gap < high - low { Answer::Unsat } else { Answer::Sat });
            cost
        };
        (0..count).map(query).sum::<u64>()
    };
    let (early, _, late) = (cost_of(500), cost_of(5000), cost_of(500));
    assert!(late < 2 * early, "{early} at first and {late} later");
}

#[test]
fn a_search_that_outgrows_its_memory_gives_up_and_the_solver_stays_usable() {
    let terms = &mut Terms::new();
    let words: Vec<_> = (0..400).map(|_| terms.variable("x", Sort::Bits(64))).collect();
    let mut solver = Solver::new();
    solver.limit_memory(200_000);
    solver.push();
    for triple in words.windows(3) {
        let sum = terms.add(triple[0], triple[1]);
        let square = terms.multiply(sum, sum);
        let equation = terms.equal(square, triple[2]);
        let other = terms.equal(sum, triple[2]);
        solver.assert(terms.or(equation, other));
    }
    assert_eq!(check_within(&mut solver, terms, &[], u64::MAX).0, Answer::Unknown(Reason::Memory));
    solver.pop();
    solver.assert(terms.not_equal(words[0], words[1]));
    assert_eq!(check_within(&mut solver, terms, &[], u64::MAX).0, Answer::Sat);
}

#[test]
fn a_fresh_solver_does_not_pay_for_the_arena() {
    let costs = [0, 100_000].map(|clutter| {
        let terms = &mut Terms::new();
        (0..clutter).for_each(|_| _ = terms.variable("clutter", Sort::Int));
        let (x, y) = (terms.variable("x", Sort::Int), terms.variable("y", Sort::Int));
        let assumption = terms.less(x, y);
        terms.take_work();
        check_within(&mut Solver::new(), terms, &[assumption], u64::MAX)
    });
    assert_eq!(costs[0], costs[1]);
}
