//! The `testing` engine: finds violations by running the program, and proves checks by running it
//! on all of its inputs.
//!
//! Three strategies take turns, each as a task of its own. [`fuzz`] makes many short runs, guided
//! by coverage and comparisons. [`fuzz::marathon`] follows a few of those that did not end, for
//! ever longer. [`enumerate`] goes through all executions, shortest first.

mod enumerate;
mod fingerprint;
mod fuzz;
mod ledger;
mod mutate;
mod runner;
mod shrink;
mod values;

use std::cell::{Cell, RefCell};

use invar_base::{Fuel, IndexVec, Task};
use invar_ir::{Board, CheckId, CheckKind, EntryId, Finding, Inputs, Program};

use crate::calls::checks_from;
use crate::code::{Code, Marks};
use crate::execution::is_robust;
use crate::machine::{End, Limit, SLICE, State};
use crate::value::Doubts;

/// The fuel for one share of a turn. It starts small, so that an easy bug is found at once.
const FIRST_SHARE: u64 = 500;
const LAST_SHARE: u64 = 8_000;
/// In ticks. The search could afford hardly any run that is longer.
const LONGEST_SHRUNK_RUN: u64 = 10_000_000;

#[derive(Clone, Copy, Default)]
struct Standing {
    /// Testing has said all that it can.
    is_settled: bool,
    is_excused: bool,
    /// How often it failed by an accident of addresses or rounding.
    accidents: u32,
}

/// What the strategies share.
struct Tester<'a> {
    program: &'a Program,
    code: &'a Code,
    board: &'a Board,
    standings: RefCell<IndexVec<CheckId, Standing>>,
    domains: RefCell<values::Domains>,
    /// The inputs of some runs that were cut short.
    overdue: RefCell<Vec<Inputs>>,
    /// Whether enumeration may still end in a proof.
    may_prove: Cell<bool>,
    is_excused: RefCell<IndexVec<EntryId, bool>>,
    /// The strategy whose turn it is has found a failure, and keeps its turn until that is posted.
    is_reporting: Cell<bool>,
}

/// A run that failed a check.
#[derive(Clone)]
struct Witness {
    inputs: Inputs,
    ticks: u64,
    skipped: u64,
    doubts: Doubts,
}

impl Witness {
    fn new(inputs: Inputs, ticks: u64, state: &State) -> Self {
        Self { inputs, ticks, skipped: state.skipped, doubts: state.doubts }
    }
}

/// Works until no check is open or all executions have been tried.
pub async fn test(program: &Program, board: &Board, fuel: &Fuel) {
    let code = Code::new(program, Marks::None);
    fuel.burn(code.cost()).await;
    let tester = &Tester::new(program, &code, board);
    let mut enumeration =
        Some(Task::new(|fuel| async move { enumerate::enumerate(tester, &fuel).await }));
    let mut fuzzing = Task::new(|fuel| async move { fuzz::fuzz(tester, &fuel).await });
    let mut marathon = Task::new(|fuel| async move { fuzz::marathon(tester, &fuel).await });
    let mut share = FIRST_SHARE;
    while program.checks.indices().any(|check| tester.wants(check)) {
        if let Some(task) = &mut enumeration {
            let shares = if tester.may_prove.get() { 4 } else { 1 };
            match tester.give_turn(task, shares * share, fuel).await {
                Some(true) => return,
                Some(false) => enumeration = None,
                None => {}
            }
        }
        // Until an input has been drawn there is one run for each entry, and enumeration has it.
        if enumeration.is_none() || !tester.domains.borrow().is_empty() {
            tester.give_turn(&mut fuzzing, 4 * share, fuel).await;
        }
        if !tester.overdue.borrow().is_empty() {
            tester.give_turn(&mut marathon, 2 * share, fuel).await;
        }
        fuel.charge(program.checks.len() as u64 / 8);
        share = LAST_SHARE.min(share + share / 4);
    }
}

/// Inputs that fail the same check on a run that is as short, with values as small, as a bounded
/// search finds. Inputs that do not fail it, or that take long to, come back as they are.
pub async fn shrink(program: &Program, inputs: Inputs, check: CheckId, fuel: &Fuel) -> Inputs {
    let (code, board) = (Code::new(program, Marks::None), Board::new(program));
    fuel.burn(code.cost()).await;
    // A run stops at the first leak that is wanted.
    program.checks.indices().filter(|&other| other != check).for_each(|other| board.close(other));
    let tester = &Tester::new(program, &code, &board);
    let (mut runner, mut used) = (runner::Runner::new(tester, fuel), inputs.clone());
    runner.learns_always = true;
    let progress = runner.run(&mut used, None, LONGEST_SHRUNK_RUN).await;
    if progress.cause(check).is_none() {
        return inputs;
    }
    let shrunk = shrink::shrink(tester, check, runner.witness(used, &progress), fuel).await;
    if tester.is_real(check, &shrunk, fuel).await { shrunk.inputs } else { inputs }
}

impl<'a> Tester<'a> {
    fn new(program: &'a Program, code: &'a Code, board: &'a Board) -> Self {
        Self {
            program,
            code,
            board,
            standings: RefCell::new(program.checks.iter().map(|_| Standing::default()).collect()),
            domains: RefCell::default(),
            overdue: RefCell::default(),
            may_prove: Cell::new(true),
            is_excused: RefCell::new(program.entries.iter().map(|_| false).collect()),
            is_reporting: Cell::new(false),
        }
    }

    async fn is_real(&self, check: CheckId, witness: &Witness, fuel: &Fuel) -> bool {
        let Witness { inputs, ticks, doubts, .. } = witness;
        is_robust((self.program, self.code), (inputs, check), *doubts, *ticks, fuel).await
    }

    async fn give_turn<T>(&self, task: &mut Task<'_, T>, amount: u64, fuel: &Fuel) -> Option<T> {
        loop {
            let before = task.spent();
            let result = task.advance(amount);
            fuel.burn(1 + task.spent() - before).await;
            if result.is_some() || !self.is_reporting.get() {
                return result;
            }
        }
    }

    fn wants(&self, check: CheckId) -> bool {
        self.board.is_open(check) && !self.standings.borrow()[check].is_settled
    }

    /// Shrinks the inputs of a failing run and posts them, unless the failure is an accident.
    async fn report(&self, check: CheckId, witness: Witness, fuel: &Fuel) {
        let accidents = self.standings.borrow()[check].accidents;
        if !self.wants(check) {
            return;
        }
        let is_worth_a_look = accidents < 16 || accidents.is_power_of_two();
        let is_leak = self.program.checks[check].kind == CheckKind::Leak;
        let witness = match witness {
            _ if !is_worth_a_look && (is_leak || witness.doubts.may_vary()) => None,
            _ if is_leak => self.run_on(check, witness, fuel).await,
            _ => Some(witness),
        };
        let witness = match witness {
            Some(witness) if self.is_real(check, &witness, fuel).await => witness,
            _ => return self.standings.borrow_mut()[check].accidents = accidents.saturating_add(1),
        };
        self.is_reporting.set(true);
        let shrunk = shrink::shrink(self, check, witness.clone(), fuel).await;
        let is_shrunk = shrunk.inputs != witness.inputs && self.is_real(check, &shrunk, fuel).await;
        self.is_reporting.set(false);
        if self.wants(check) {
            self.standings.borrow_mut()[check].is_settled = true;
            let inputs = if is_shrunk { shrunk.inputs } else { witness.inputs };
            self.board.post(Finding::Violated { check, inputs });
        }
    }

    /// A replay looks for leaks later than the run that found one did, and may have more doubts by
    /// then. So the run is taken that far.
    async fn run_on(&self, check: CheckId, witness: Witness, fuel: &Fuel) -> Option<Witness> {
        let (mut runner, mut inputs) = (runner::Runner::new(self, fuel), witness.inputs);
        let progress = runner.run(&mut inputs, None, 2 * witness.ticks + SLICE).await;
        progress.cause(check).map(|_| runner.witness(inputs, &progress))
    }

    /// Takes note of a run that stopped where the program would go on.
    fn note_end(&self, entry: EntryId, end: End) {
        let reason = match end {
            End::Unsupported(check) => {
                let reason = &self.program.checks[check].claim;
                self.excuse(check, reason);
                self.standings.borrow_mut()[check].is_settled = true;
                reason
            }
            // That is no reason why a solver, which reads formulas whole, has no proof.
            End::GaveUp(Limit::Undecided | Limit::FormulaWork) => return,
            End::GaveUp(limit) => limit.reason(),
            _ => return,
        };
        self.excuse_entry(entry, reason);
    }

    fn excuse_entry(&self, entry: EntryId, reason: &str) {
        if !std::mem::replace(&mut self.is_excused.borrow_mut()[entry], true) {
            checks_from(self.program, entry)
                .into_iter()
                .for_each(|check| self.excuse(check, reason));
        }
    }

    /// Says, once, why testing cannot prove a check.
    fn excuse(&self, check: CheckId, reason: &str) {
        if self.wants(check)
            && !std::mem::replace(&mut self.standings.borrow_mut()[check].is_excused, true)
        {
            self.board.post(Finding::Undecided { check, reason: reason.into() });
        }
    }
}
