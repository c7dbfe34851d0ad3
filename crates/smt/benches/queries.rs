//! Measures small queries, as a verifier asks them. Run by `cargo xtask bench`.

use std::time::Instant;

use fastrand::Rng;
use invar_base::{Fuel, Task};
use invar_smt::{Answer, Solver, Sort, TermId, Terms};

/// The command line's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const VARIABLES: usize = 16;
const WARM_UP: u32 = 100_000;
const MEASURED: u32 = 20_000;

#[derive(Clone, Copy)]
enum Style {
    Scoped,
    Assumed,
    Enumerated,
    Fresh,
}

struct Workload {
    terms: Terms,
    rng: Rng,
    /// Variables, and with memory also reads at them.
    values: Vec<TermId>,
    base: Vec<TermId>,
    solver: Solver,
}

fn main() {
    for (theory, has_memory) in [("integers", false), ("integers and arrays", true)] {
        for (name, style) in [
            ("push, assert 3 atoms, check, pop", Style::Scoped),
            ("check under 3 assumptions", Style::Assumed),
            ("enumerate 3 atoms", Style::Enumerated),
            ("fresh solver on 8 constraints", Style::Fresh),
        ] {
            let mut workload = Workload::new(has_memory);
            let first = workload.measure(style, MEASURED);
            if matches!(style, Style::Enumerated | Style::Fresh) {
                println!("{theory}, {name}: {first}");
                continue;
            }
            workload.measure(style, WARM_UP - MEASURED);
            let later = workload.measure(style, MEASURED);
            println!("{theory}, {name}: {first}; after {WARM_UP} queries: {later}");
        }
    }
}

impl Workload {
    /// A base of four dozen constraints: ranges, orderings and disjunctions, all true at 0.
    fn new(has_memory: bool) -> Self {
        let (mut terms, rng) = (Terms::new(), Rng::with_seed(1));
        let mut values: Vec<TermId> =
            (0..VARIABLES).map(|_| terms.variable("x", Sort::Int)).collect();
        if has_memory {
            let sort = terms.array_sort(Sort::Int, Sort::Int);
            let memory = terms.variable("memory", sort);
            let memory = terms.store(memory, values[0], values[1]);
            for place in 0..4 {
                values[VARIABLES - 1 - place] = terms.select(memory, values[2 + place]);
            }
        }
        let mut workload = Self { terms, rng, values, base: Vec::new(), solver: Solver::new() };
        for place in 0..VARIABLES {
            let [first, second, third] = [0, 0, -20].map(|least| workload.atom(least));
            let (terms, value) = (&mut workload.terms, workload.values[place]);
            let (low, high) = (terms.int(0), terms.int(100));
            let (above, below) = (terms.at_most(low, value), terms.at_most(value, high));
            workload.base.extend([terms.and(above, below), first, terms.or(second, third)]);
        }
        workload.base.iter().for_each(|&formula| workload.solver.assert(formula));
        workload
    }

    /// `x <= y + c`, with `c` from `least` to 20.
    fn atom(&mut self, least: i32) -> TermId {
        let [left, right] = [(); 2].map(|()| self.values[self.rng.usize(..VARIABLES)]);
        let limit = self.terms.offset(right, &self.rng.i32(least..=20).into());
        self.terms.at_most(left, limit)
    }

    /// The mean cost of a query, with the building of its atoms.
    fn measure(&mut self, style: Style, count: u32) -> String {
        let start = Instant::now();
        let run = |fuel: Fuel| async move {
            let mut satisfiable = 0;
            for _ in 0..count {
                satisfiable += u32::from(self.query(style, &fuel).await);
            }
            (fuel.spent() / u64::from(count), 100 * satisfiable / count)
        };
        let (fuel, percent) = Task::new(run).finish();
        format!("{:.1?}, {fuel} fuel, {percent}% sat", start.elapsed() / count)
    }

    async fn query(&mut self, style: Style, fuel: &Fuel) -> bool {
        let atoms = [(); 3].map(|()| self.atom(-40));
        let Self { terms, solver, base, .. } = self;
        let answer = match style {
            Style::Scoped => {
                solver.push();
                atoms.iter().for_each(|&atom| solver.assert(atom));
                let answer = solver.check(terms, &[], u64::MAX, fuel).await;
                solver.pop();
                answer
            }
            Style::Assumed => solver.check(terms, &atoms, u64::MAX, fuel).await,
            Style::Enumerated => {
                return !solver
                    .enumerate(terms, &[], &atoms, 8, u64::MAX, fuel)
                    .await
                    .unwrap()
                    .is_empty();
            }
            Style::Fresh => {
                let mut solver = Solver::new();
                base[base.len() - 5..]
                    .iter()
                    .chain(&atoms)
                    .for_each(|&formula| solver.assert(formula));
                solver.check(terms, &[], u64::MAX, fuel).await
            }
        };
        assert!(matches!(answer, Answer::Sat | Answer::Unsat));
        answer == Answer::Sat
    }
}
