//! Infers loop invariants in the logic: clauses that hold at every address.
//!
//! A state at a loop's head shows one *cube* for each address: which of the loop's predicates hold
//! of it. Runs on small random heaps give cubes that must be allowed. A state from which a goal
//! fails is excluded by a shortest clause that one of its cubes breaks and no allowed one does, and
//! that clause becomes a goal too. So only the clauses that a proof needs are made, as in Neider and
//! others, "Sorcar: property-driven algorithms for learning conjunctive invariants" (2019). Nothing
//! rests on the runs: each clause is proved on entry and around the loop.

mod predicates;
mod runs;
mod separation;

use invar_base::Fuel;
use invar_reach::{Answer, Heap, Renaming, TermId, Terms};

use self::predicates::Predicate;
use self::separation::{Clause, Cube};
use super::queries::ask;
use super::symbolic::Machine;

/// For the proof of the new clauses on one way to a head.
const STEP_BUDGET: u64 = 60_000_000;

/// What is known of one loop.
struct Knowledge {
    predicates: Vec<Predicate>,
    allowed: Vec<Cube>,
    clauses: Vec<Clause>,
    /// How many of the clauses are proved on entry, and around the loop.
    proved: [usize; 2],
    /// How many are invariants, whatever becomes of the others.
    settled: usize,
    /// Those that could be neither proved nor refuted.
    hopeless: Vec<Clause>,
}

pub struct Invariants(Vec<Knowledge>);

impl Invariants {
    pub async fn new(machine: &mut Machine<'_>, fuel: &Fuel) -> Self {
        let count = machine.record.loops.len();
        let knowledge = |index| Knowledge {
            predicates: predicates::of_loop(machine, index),
            allowed: Vec::new(),
            clauses: Vec::new(),
            proved: [0; 2],
            settled: 0,
            hopeless: Vec::new(),
        };
        let mut invariants = Self((0..count).map(knowledge).collect());
        invariants.sample(machine, fuel).await;
        invariants
    }

    /// Strengthens the invariants until they refute a formula. A model is one that no clause
    /// excludes.
    pub async fn exclude(
        &mut self,
        machine: &mut Machine<'_>,
        goal: TermId,
        deadline: u64,
        fuel: &Fuel,
    ) -> Answer {
        let answer = self.strengthen(machine, goal, deadline, fuel).await;
        for known in &mut self.0 {
            if matches!(answer, Answer::Unsat) {
                known.settled = known.clauses.len();
            }
            known.clauses.truncate(known.settled);
            known.proved = [known.settled; 2];
        }
        answer
    }

    async fn strengthen(
        &mut self,
        machine: &mut Machine<'_>,
        goal: TermId,
        deadline: u64,
        fuel: &Fuel,
    ) -> Answer {
        let mut is_refuted = false;
        while fuel.spent() < deadline {
            let ways = (0..self.0.len()).flat_map(|index| [(index, 0), (index, 1)]);
            let mut unproved = ways
                .filter(|&(index, way)| self.0[index].proved[way] < self.0[index].clauses.len());
            let (step, formula, limit) = match unproved.next() {
                _ if !is_refuted => (None, goal, deadline),
                None => return Answer::Unsat,
                Some(step) => (
                    Some(step),
                    self.breach(machine, step),
                    deadline.min(fuel.spent() + STEP_BUDGET),
                ),
            };
            let formula = self.assuming(machine, formula);
            let answer = ask(machine, formula, limit, fuel).await;
            match (answer, step) {
                (Answer::Unsat, None) => is_refuted = true,
                (Answer::Unsat, Some((index, way))) => {
                    self.0[index].proved[way] = self.0[index].clauses.len()
                }
                (Answer::Unknown, None) => break,
                (Answer::Unknown, Some((index, way))) => {
                    let known = &mut self.0[index];
                    let dropped = known.clauses.split_off(known.proved[way]);
                    known.hopeless.extend(dropped);
                    self.start_over();
                    is_refuted = false;
                }
                (Answer::Sat(mut heap), step) => {
                    let is_excluded = self.separate(machine, &mut heap, step, fuel);
                    fuel.burn(heap.take_work()).await;
                    match step {
                        _ if is_excluded => {}
                        None => return Answer::Sat(heap),
                        Some((index, way)) => {
                            let cut = &machine.record.loops[index];
                            let arrival =
                                [Some(&cut.entry), cut.back.as_ref()][way].expect("it is taken");
                            heap.assign(&mut machine.logic, &cut.renaming(arrival));
                            self.follow(machine, index, &mut heap);
                            self.start_over();
                            is_refuted = false;
                        }
                    }
                }
            }
        }
        Answer::Unknown
    }

    /// A clause is gone, and with it each proof that may have used it.
    fn start_over(&mut self) {
        for known in &mut self.0 {
            let (allowed, mut position) = (&known.allowed, 0);
            known.clauses.retain(|clause| {
                position += 1;
                position <= known.settled || allowed.iter().all(|&cube| clause.allows(cube))
            });
            known.proved = [known.settled; 2];
        }
    }

    /// That a way to a head is taken, and breaks a clause that is not yet proved on it.
    fn breach(&self, machine: &mut Machine, (index, way): (usize, usize)) -> TermId {
        let (cut, known) = (&machine.record.loops[index], &self.0[index]);
        let Some(arrival) = [Some(&cut.entry), cut.back.as_ref()][way] else { return Terms::FALSE };
        let (logic, clauses) = (&mut machine.logic, &known.clauses[known.proved[way]..]);
        let bodies = predicates::bodies(logic, &known.predicates, clauses, &cut.renaming(arrival));
        let (address, body) = (logic.bound(0), logic.terms.all(&bodies));
        let holds = logic.for_all(address, body);
        let fails = logic.terms.not(holds);
        logic.terms.and(arrival.premise, fails)
    }

    /// A formula, with the clauses for the invariants that it mentions.
    fn assuming(&self, machine: &mut Machine, formula: TermId) -> TermId {
        let logic = &mut machine.logic;
        let (mentioned, mut parts) = (logic.terms.variables(&[formula]), vec![formula]);
        for (cut, known) in machine.record.loops.iter().zip(&self.0) {
            if mentioned.contains(&cut.invariant) {
                let mut clauses = predicates::bodies(
                    logic,
                    &known.predicates,
                    &known.clauses,
                    &Renaming::default(),
                );
                let address = logic.bound(0);
                clauses.iter_mut().for_each(|body| *body = logic.for_all(address, *body));
                let holds = logic.terms.all(&clauses);
                parts.push(logic.terms.implies(cut.invariant, holds));
            }
        }
        logic.terms.all(&parts)
    }

    /// Adds clauses that exclude a state which the model has at some head on its way.
    fn separate(
        &mut self,
        machine: &mut Machine,
        heap: &mut Heap,
        step: Option<(usize, usize)>,
        fuel: &Fuel,
    ) -> bool {
        for (index, known) in self.0.iter_mut().enumerate().rev() {
            let cut = &machine.record.loops[index];
            if step != Some((index, 0)) && heap.holds(&mut machine.logic, cut.head.premise) {
                let cubes = predicates::cubes(&mut machine.logic, &known.predicates, heap);
                let clauses = separation::shortest(
                    &known.allowed,
                    &cubes,
                    predicates::tiers(&known.predicates),
                    &known.hopeless,
                    fuel,
                );
                let count = known.clauses.len();
                for clause in clauses {
                    if !known.clauses.contains(&clause) {
                        known.clauses.push(clause);
                    }
                }
                if known.clauses.len() > count {
                    return true;
                }
            }
        }
        false
    }
}
