//! Decides the checks of entries with heap contracts in the logic of reachability alone.
//!
//! This is what proves a caller from its callees' contracts, and a loop from its written invariant:
//! a postcondition may allow any permutation of cells, which no graph can hold. It also knows the
//! data in cells exactly.

use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::*;
use invar_reach::{Answer, Terms};

use super::counterexample::search;
use super::invariants::Invariants;
use super::symbolic::{Machine, Mode, Obligation, Stop};

/// For one group of obligations.
const PLAIN_BUDGET: u64 = 30_000_000;

#[derive(Clone, Copy)]
enum Step {
    /// With this much fuel for the invariants of each group of obligations, or with no invariants.
    Prove(Option<u64>),
    /// For counterexamples with so many cells: the least and the most.
    Search(usize, usize),
}

/// Most false contracts fail on few cells, and most invariants are found soon.
const ROUNDS: [&[Step]; 2] = [
    &[Step::Prove(None), Step::Search(0, 2), Step::Prove(Some(15_000_000)), Step::Search(3, 4)],
    &[Step::Search(5, 6), Step::Prove(None), Step::Prove(Some(400_000_000))],
];

const NO_PROOF: Stop = "neither a proof nor a heap of up to six cells that breaks it was found";
const NO_MODEL: Stop = "an access to memory was not shown to be valid";

/// Whether every entry can be followed in the logic with no invariant to find.
pub fn is_direct(program: &Program, fuel: &Fuel) -> bool {
    program.entries.indices().all(|entry| {
        let (machine, outcome) = Machine::run(program, entry, Mode::Proving);
        fuel.charge(machine.work);
        outcome.is_ok() && machine.record.loops.is_empty()
    })
}

/// Takes the checks that it settles out of `wanted`, and says why it leaves the others. It does not
/// look at leaks. Round 0 is quick, and round 1 is for what that leaves.
pub async fn deduce(
    program: &Program,
    board: &Board,
    round: usize,
    wanted: &mut Vec<CheckId>,
    fuel: &Fuel,
) -> &'static str {
    let is_leak = |check: &CheckId| program.checks[*check].kind == CheckKind::Leak;
    let mut open: Vec<CheckId> = wanted.iter().copied().filter(|it| !is_leak(it)).collect();
    open.retain(|&check| board.is_open(check));
    if open.is_empty() {
        return NO_PROOF;
    }
    let (mut runs, mut reason) = (Vec::new(), NO_PROOF);
    for entry in program.entries.indices() {
        let (machine, outcome) = Machine::run(program, entry, Mode::Proving);
        fuel.burn(machine.work).await;
        match outcome {
            Ok(()) => runs.push(Run::new(machine)),
            Err(stop) => reason = stop,
        }
    }
    for &step in ROUNDS[round] {
        open.retain(|&check| board.is_open(check));
        if let Step::Prove(budget) = step
            && runs.len() == program.entries.len()
            && !open.is_empty()
        {
            for run in &mut runs {
                run.prove(&open, budget, board, fuel).await;
            }
            let is_sound = runs.iter().all(|run| !run.owes(None));
            reason = if is_sound { NO_PROOF } else { NO_MODEL };
            let is_proved =
                |check: &mut CheckId| is_sound && runs.iter().all(|it| !it.owes(Some(*check)));
            let is_reached = |check: &CheckId| {
                let mut obligations = runs.iter().flat_map(|run| &run.machine.record.obligations);
                obligations.any(|it| it.check == Some(*check))
            };
            let (safe, unreached): (Vec<_>, Vec<_>) =
                open.extract_if(.., is_proved).partition(is_reached);
            if !safe.is_empty() || !unreached.is_empty() {
                let proof =
                    ShapeProof { method: "the logic of reachability".into(), ..Default::default() };
                board.post(Finding::Proved {
                    safe,
                    unreached,
                    proof: Rc::new(Proof::Shapes(Box::new(proof))),
                });
            }
        }
        let Step::Search(least, most) = step else { continue };
        for size in least..=most {
            for entry in program.entries.indices() {
                open.retain(|&check| board.is_open(check));
                search(program, (entry, size), &mut open, board, fuel).await;
            }
        }
    }
    wanted.retain(|check| is_leak(check) || open.contains(check));
    reason
}

/// The proof of one entry.
struct Run<'a> {
    machine: Machine<'a>,
    /// The obligations that are not yet proved.
    owed: Vec<Obligation>,
    invariants: Option<Invariants>,
}

impl<'a> Run<'a> {
    fn new(machine: Machine<'a>) -> Self {
        let mut owed = machine.record.obligations.clone();
        owed.retain(|it| it.holds != Terms::TRUE);
        Self { machine, owed, invariants: None }
    }

    fn owes(&self, check: Option<CheckId>) -> bool {
        self.owed.iter().any(|it| it.check == check)
    }

    /// Proves the obligations with no formula together, and then the others one by one.
    async fn prove(&mut self, open: &[CheckId], budget: Option<u64>, board: &Board, fuel: &Fuel) {
        let is_wanted =
            |it: &Obligation| it.check.is_none_or(|it| open.contains(&it) && board.is_open(it));
        if budget.is_some() && self.machine.record.loops.is_empty() {
            return;
        }
        let (formulas, plain): (Vec<_>, Vec<_>) =
            self.owed.iter().copied().partition(|it| it.is_formula);
        for mut group in [plain].into_iter().chain(formulas.into_iter().map(|it| vec![it])) {
            group.retain(is_wanted);
            while !group.is_empty() {
                let terms = &mut self.machine.logic.terms;
                let mut failure = |it: &Obligation| {
                    let denied = terms.not(it.holds);
                    terms.and(it.premise, denied)
                };
                let failures: Vec<_> = group.iter().map(&mut failure).collect();
                let any = terms.any(&failures);
                let answer = if let Some(budget) = budget {
                    if self.invariants.is_none() {
                        self.invariants = Some(Invariants::new(&mut self.machine, fuel).await);
                    }
                    let invariants = self.invariants.as_mut().expect("they were just made");
                    invariants.exclude(&mut self.machine, any, fuel.spent() + budget, fuel).await
                } else {
                    super::queries::ask(&mut self.machine, any, fuel.spent() + PLAIN_BUDGET, fuel)
                        .await
                };
                match answer {
                    Answer::Unsat => {
                        self.owed.retain(|owed| !group.contains(owed));
                        break;
                    }
                    Answer::Sat(mut heap) => {
                        let mut fail =
                            failures.iter().map(|&it| heap.holds(&mut self.machine.logic, it));
                        let failed: Vec<_> =
                            group.extract_if(.., |_| fail.next() == Some(true)).collect();
                        // A check that is not proved here is not proved at all.
                        group.retain(|it| failed.iter().all(|other| other.check != it.check));
                        if failed.is_empty() || failed.iter().any(|it| it.check.is_none()) {
                            return;
                        }
                    }
                    Answer::Unknown => break,
                }
            }
            if self.owes(None) {
                return;
            }
        }
    }
}
