//! Random sequences of calls, with a theory that reveals hidden clauses in every way that the
//! interface allows, against enumeration of all assignments.

use fastrand::Rng;
use invar_sat::{Lit, NoTheory, Solver, Tag, Theory, Var};

use crate::checker::check_refutation;
use crate::{satisfies, solve_in_slices};

/// Holds clauses that the solver was not given. The tag of each is its index.
pub struct Hidden {
    pub clauses: Vec<Vec<Lit>>,
    pub rng: Rng,
    /// Each implied literal, with its clause and its position on the trail.
    implied: Vec<(Lit, usize, usize)>,
    level: u32,
}

/// The theory implies and explains with these variables only, since the others may be removed.
fn is_watched(var: Var) -> bool {
    !var.index().is_multiple_of(3) && var.index() != 5
}

impl Hidden {
    pub fn new(seed: u64) -> Self {
        Self { clauses: Vec::new(), rng: Rng::with_seed(seed), implied: Vec::new(), level: 0 }
    }

    /// Returns false if the callback must end.
    fn reveal(&mut self, index: usize, solver: &mut Solver) -> bool {
        let (clause, tag) = (&self.clauses[index], Tag(index as u32));
        let open: Vec<Lit> =
            clause.iter().copied().filter(|&lit| solver.value(lit) != Some(false)).collect();
        match (self.rng.u8(..8), &open[..], clause.first()) {
            (0, ..) => solver.add_clause(clause, tag),
            (1..5, [], _) => solver.conflict(clause, tag),
            (5 | 6, [], Some(&lit)) | (1..7, &[lit], _)
                if clause.iter().all(|lit| is_watched(lit.var())) =>
            {
                if solver.value(lit) != Some(true) {
                    self.implied.push((lit, index, solver.trail().len()));
                }
                return solver.imply(lit);
            }
            _ => solver.add_lemma(clause, tag),
        }
        true
    }
}

impl Theory for Hidden {
    fn propagate(&mut self, solver: &mut Solver) {
        assert_eq!(self.level, solver.level());
        while !self.clauses.is_empty() && self.rng.u8(..4) == 0 {
            let index = self.rng.usize(..self.clauses.len());
            if !self.reveal(index, solver) {
                return;
            }
        }
        if self.rng.u8(..16) == 0 {
            solver.pause();
        }
    }

    fn explain(&mut self, _: &Solver, lit: Lit, because: &mut Vec<Lit>) -> Tag {
        let &(_, index, _) =
            self.implied.iter().rfind(|entry| entry.0 == lit).expect("it was implied");
        because
            .extend(self.clauses[index].iter().filter(|&&other| other != lit).map(|&other| !other));
        Tag(index as u32)
    }

    fn final_check(&mut self, solver: &mut Solver) -> bool {
        let mut violated =
            (0..self.clauses.len()).filter(|&index| !satisfies(solver, &self.clauses[index]));
        let some: Vec<usize> = violated.by_ref().take(3).collect();
        some.into_iter().all(|index| self.reveal(index, solver))
    }

    fn open_level(&mut self) {
        self.level += 1;
    }

    fn backtrack(&mut self, level: u32, trail_length: usize) {
        assert!(level < self.level);
        self.level = level;
        self.implied.retain(|entry| entry.2 < trail_length);
    }

    fn decide(&mut self, solver: &Solver, proposal: Lit) -> Lit {
        if self.rng.u8(..8) == 0 {
            Lit::from_index(self.rng.usize(..2 * solver.var_count()))
        } else {
            proposal
        }
    }
}

fn holds(assignment: u32, lit: Lit) -> bool {
    ((2 * assignment + 1) >> lit.var().index() & 1 == 1) == lit.is_positive()
}

fn run(seed: u64) -> [u32; 2] {
    const VARIABLES: usize = 10;
    let mut rng = Rng::with_seed(seed);
    let has_proof = rng.bool();
    let mut solver = if has_proof { Solver::with_proof() } else { Solver::new() };
    let mut theory = Hidden::new(seed);
    let mut models: Vec<u32> = (0..1 << VARIABLES).collect();
    let (mut assumptions, mut answers) = (Vec::new(), [0, 0]);
    while !models.is_empty() {
        while solver.var_count() <= VARIABLES && (solver.var_count() < 6 || rng.bool()) {
            if is_watched(Var::new(solver.var_count())) {
                solver.new_var()
            } else {
                solver.new_auxiliary_var()
            };
        }
        let count = solver.var_count();
        let pick = |rng: &mut Rng| Var::new(rng.usize(..count)).lit(rng.bool());
        for _ in 0..rng.u8(..6) {
            let clause: Vec<Lit> = (0..[1, 2, 3, 3, 3, 3, 4, 4, 4, 6][rng.usize(..10)])
                .map(|_| pick(&mut rng))
                .collect();
            models.retain(|&model| clause.iter().any(|&lit| holds(model, lit)));
            if rng.bool() {
                solver.add_clause(&clause, Tag(theory.clauses.len() as u32));
            }
            theory.clauses.push(clause);
        }
        assumptions.truncate(rng.usize(..4));
        assumptions.extend((0..rng.u8(..3)).map(|_| pick(&mut rng)));
        for _ in 0..2 {
            match rng.u8(..8) {
                0 => {
                    _ = solver.solve(
                        &assumptions[..assumptions.len() / 2],
                        &mut theory,
                        rng.u64(..400),
                    )
                }
                1 => solver.backtrack(rng.u32(..3), &mut theory),
                2 => solver.bump(pick(&mut rng).var()),
                3 => solver.set_phase(pick(&mut rng)),
                4 | 5 => solver.start_simplifying(&mut theory),
                _ => {}
            }
        }
        let allows = |literals: &[Lit]| {
            models.iter().any(|&model| literals.iter().all(|&lit| holds(model, lit)))
        };
        let is_sat = solve_in_slices(&mut solver, &assumptions, &mut theory, rng.u64(..200));
        assert_eq!(is_sat, allows(&assumptions), "seed {seed}");
        answers[usize::from(is_sat)] += 1;
        if is_sat {
            assert!(theory.clauses.iter().all(|clause| satisfies(&solver, clause)), "seed {seed}");
            assert!(assumptions.iter().all(|&lit| satisfies(&solver, &[lit])), "seed {seed}");
            continue;
        }
        assert!(
            !allows(solver.core()) && solver.core().iter().all(|lit| assumptions.contains(lit)),
            "seed {seed}"
        );
        if has_proof {
            check_refutation(&solver, |tag, literals| {
                theory.clauses[tag.0 as usize].iter().all(|lit| literals.contains(lit))
            });
        }
    }
    answers
}

#[test]
fn random_calls_agree_with_enumeration() {
    let [unsat, sat] =
        (0..6000).map(run).fold([0, 0], |sum, answers| [sum[0] + answers[0], sum[1] + answers[1]]);
    assert!(unsat > 5000 && sat > 5000, "{unsat} unsat, {sat} sat");
}

#[test]
fn a_variable_that_is_not_decidable_stays_open() {
    let mut solver = Solver::new();
    let [dead, live] = [(); 2].map(|()| solver.new_var());
    solver.set_decidable(dead, false);
    assert!(solve_in_slices(&mut solver, &[], &mut NoTheory, 100));
    assert!(solver.value(dead.positive()).is_none() && solver.value(live.positive()).is_some());
    solver.set_decidable(dead, true);
    assert!(solve_in_slices(&mut solver, &[], &mut NoTheory, 100));
    assert!(solver.value(dead.positive()).is_some());
}
