//! Runs the engines in turns, cheapest first, and has what they find re-checked.
//!
//! The turns depend on fuel alone, so the answers do not depend on how a caller slices its fuel.

mod findings;
mod referee;

use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_ir::{Board, CheckId, Proof};
use invar_modelcheck::Context;
use invar_report::{Engine, Options};

pub(crate) use self::findings::Findings;
use self::referee::Referee;
use crate::answer::Answer;
use crate::reporting::proofs::read_invariants;

/// Enough for a cheap engine to settle a classroom program in its first turn or two.
const FIRST_TURN: u64 = 6_250;
/// A turn cannot be interrupted, so this bounds how late a caller regains control.
const LONGEST_TURN: u64 = 50_000;
const RECHECK_TURNS: u64 = 2;
/// While checks are open, the abstract interpreter's proofs wait this long to be re-checked: a
/// later one often makes them needless.
const RECHECK_DELAY: u64 = 2_000_000;
/// For checks whose proof could not be re-checked, the other engines get this much fuel to find one
/// that can be, beside as much as was spent until then.
const SECOND_OPINION: u64 = 30_000_000;

/// An engine, the first round that it takes part in, and how many turns it gets in each. Long
/// runs find the deepest bugs, and an unrolling that has not ended early seldom does.
type Seat = (Engine, u32, u64);

const SEATS: [Seat; 6] = [
    (Engine::Absint, 0, 4),
    (Engine::Testing, 0, 5),
    (Engine::Bmc, 2, 1),
    (Engine::Induction, 2, 2),
    (Engine::Predicates, 2, 2),
    (Engine::Symex, 3, 1),
];

pub(crate) async fn run(findings: Rc<Findings>, fuel: Fuel) {
    let findings = &*findings;
    let context = &Context::new(&findings.program);
    let referee = &Referee::new(findings, context);

    let board = &Board::new(&findings.program);
    let mut team = Team::new(referee, board, &|_| true);
    let mut rechecking: Option<Task<'_, ()>> = None;
    loop {
        let is_working = team.round(&fuel).await;
        read_invariants(findings, context, &fuel).await;
        let is_due = !is_working || findings.is_settled.get() || fuel.spent() > RECHECK_DELAY;
        if rechecking.is_none() && is_due && referee.has_backlog() {
            rechecking = Some(Task::new(|fuel| async move { referee.clear_backlog(&fuel).await }));
        }
        if let Some(task) = &mut rechecking {
            if take_turn(task, RECHECK_TURNS * LONGEST_TURN, &fuel).await || findings.is_refuted() {
                rechecking = None;
            }
        } else if !is_working {
            break;
        }
    }
    drop(team);

    if findings.options.engine.is_none() {
        second_opinion(referee, &fuel).await;
    }
    read_invariants(findings, context, &fuel).await;
}

/// Looks for other proofs of the checks whose proof could not be re-checked.
async fn second_opinion(referee: &Referee<'_>, fuel: &Fuel) {
    let findings = referee.findings;
    let (board, mut authors) = (&Board::new(&findings.program), Vec::new());
    for (check, answer) in findings.answers.borrow().iter_enumerated() {
        match answer {
            Answer::Proved(proved) if !proved.is_certified => authors.push(proved.engine),
            _ => board.close(check),
        }
    }
    // An engine would find its own proof again, and that would close the check to the others.
    let is_wanted = |engine| engine != Engine::Absint && authors.iter().any(|&it| it != engine);
    // Borrowed facts may be what made a solver engine's proof too hard to re-check. Where the proof
    // is the abstract interpreter's, its facts are the best start that the others can have.
    let blank = &Context::new(&findings.program);
    let context = if authors.contains(&Engine::Absint) { referee.context } else { blank };
    let referee = &Referee::new(findings, context);
    Team::new(referee, board, &is_wanted).work(fuel.spent() + SECOND_OPINION, fuel).await;
}

/// The proofs that some of the engines find for these checks, within a budget. The answers stay as
/// they are.
pub(crate) async fn other_proofs(
    findings: &Findings,
    checks: &[CheckId],
    is_wanted: &dyn Fn(Engine) -> bool,
    budget: u64,
    fuel: &Fuel,
) -> Vec<(Rc<Proof>, Vec<CheckId>)> {
    let options = Options { engine: None, ..findings.options.clone() };
    let findings = &Findings::new((*findings.program).clone(), options);
    let (context, board) = (&Context::new(&findings.program), &Board::new(&findings.program));
    let others = findings.program.checks.indices().filter(|it| checks.binary_search(it).is_err());
    others.for_each(|check| board.close(check));
    Team::new(&Referee::new(findings, context), board, is_wanted).work(budget, fuel).await;
    findings.proofs.take()
}

/// Engines that work on one board.
struct Team<'a> {
    referee: &'a Referee<'a>,
    board: &'a Board,
    running: Vec<(Seat, Task<'a, ()>)>,
    rounds: u32,
}

impl<'a> Team<'a> {
    fn new(referee: &'a Referee<'a>, board: &'a Board, is_wanted: &dyn Fn(Engine) -> bool) -> Self {
        let chosen = referee.findings.options.engine;
        let seats = SEATS.into_iter().filter(|&(engine, ..)| {
            is_wanted(engine) && chosen.is_none_or(|chosen| chosen == engine)
        });
        let running = seats.map(|seat| (seat, start(seat.0, referee, board))).collect();
        Self { referee, board, running, rounds: 0 }
    }

    /// Plays rounds until the budget is spent or no engine has more to do.
    async fn work(mut self, budget: u64, fuel: &Fuel) {
        let limit = fuel.spent() + budget;
        while fuel.spent() < limit && self.round(fuel).await {}
    }

    /// Gives each engine its turn. Tells whether any has more to do.
    async fn round(&mut self, fuel: &Fuel) -> bool {
        let findings = self.referee.findings;
        let turn = (FIRST_TURN << self.rounds.min(8)).min(LONGEST_TURN);
        for (seat @ (engine, first_round, turns), mut task) in std::mem::take(&mut self.running) {
            // Users want to see invariants even where runs have settled every check.
            let owes_invariants =
                || engine == Engine::Absint && findings.invariants.borrow().is_none();
            let owed_invariants = owes_invariants();
            if !owed_invariants && (!self.board.has_open() || findings.is_refuted()) {
                continue;
            }
            let is_done =
                self.rounds >= first_round && take_turn(&mut task, turns * turn, fuel).await;
            for finding in self.board.collect() {
                self.referee.weigh(finding, engine, task.spent(), self.board, fuel).await;
            }
            if owed_invariants && !owes_invariants() {
                findings.note_change();
            }
            if !is_done {
                self.running.push((seat, task));
            }
        }
        self.rounds += 1;
        !self.running.is_empty()
    }
}

/// Advances a task at the portfolio's expense, and tells whether it has ended.
async fn take_turn(task: &mut Task<'_, ()>, turn: u64, fuel: &Fuel) -> bool {
    let before = task.spent();
    let is_done = task.advance(turn).is_some();
    fuel.burn(task.spent() - before).await;
    is_done
}

fn start<'a>(engine: Engine, referee: &'a Referee<'a>, board: &'a Board) -> Task<'a, ()> {
    let (Findings { program, options, invariants, .. }, context) =
        (referee.findings, referee.context);
    Task::new(|fuel| async move {
        let fuel = &fuel;
        match engine {
            Engine::Absint => {
                invar_absint::verify(program, &options.domains, board, invariants, fuel).await
            }
            Engine::Deduction => {}
            Engine::Testing => invar_interp::test(program, board, fuel).await,
            Engine::Bmc => invar_modelcheck::bmc(context, board, fuel).await,
            Engine::Symex => invar_modelcheck::symex(context, board, fuel).await,
            Engine::Induction => invar_modelcheck::induction(context, board, fuel).await,
            Engine::Predicates => invar_modelcheck::predicates(context, board, fuel).await,
        }
    })
}
