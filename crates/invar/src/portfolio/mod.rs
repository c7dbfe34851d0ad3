//! Runs the engines on one program in turns, cheapest first, and has what they find re-checked.
//!
//! The turns depend on fuel alone, so the answers do not depend on how a caller slices its fuel.

mod candidates;
mod engines;
mod findings;
mod lifting;
mod referee;
mod slices;

use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_ir::{Board, CheckId, Function, Program, Proof};
use invar_report::{Engine, Options};

pub use self::engines::Roster;
use self::engines::{All, Quick};
pub(crate) use self::findings::{Evidence, Findings, Role};
use self::referee::Referee;
use self::slices::Slices;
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
/// The same for proofs by shapes. Only those about small heaps can be replaced, and soon if at all.
const SECOND_OPINION_ON_SHAPES: u64 = 3_000_000;
/// Most programs are settled as they are written with less fuel than this, and slicing would only
/// add to that.
const SLICING_DELAY: u64 = 500_000;

/// An engine, the first round that it takes part in, and how many turns it gets in each. Long
/// runs find the deepest bugs, and an unrolling that has not ended early seldom does.
type Seat = (Engine, u32, u64);

const SEATS: [Seat; 8] = [
    (Engine::Absint, 0, 4),
    (Engine::Testing, 0, 5),
    (Engine::Deduction, 0, 8),
    (Engine::Bmc, 2, 1),
    (Engine::Shape, 2, 8),
    (Engine::Induction, 2, 2),
    (Engine::Predicates, 2, 2),
    (Engine::Symex, 3, 1),
];

/// Whether an engine has anything to give on a program.
fn suits(engine: Engine, findings: &Findings) -> bool {
    let is_chosen = findings.options.engine == Some(engine);
    let is_useful = match (engine, findings.role) {
        (_, Role::Tested) => engine == Engine::Testing,
        (Engine::Deduction, role) => {
            role.proves() && (is_chosen || has_contracts(&findings.program))
        }
        (Engine::Shape, Role::Annotated) => is_chosen || has_cells(&findings.program),
        (_, Role::Annotated) => is_chosen || engine == Engine::Absint,
        (Engine::Testing, role) => role != Role::Modular,
        _ => true,
    };
    is_useful && (is_chosen || findings.options.engine.is_none())
}

fn adapted(seat @ (engine, first_round, turns): Seat, findings: &Findings) -> Seat {
    match engine {
        // The others can say little of cells, and a run's heap is not the smallest that fails.
        Engine::Shape if has_cells(&findings.program) => (engine, 0, 4 * turns),
        Engine::Absint if has_cells(&findings.program) => seat,
        _ if has_cells(&findings.program) => (engine, first_round + 4, turns),
        // A probe is mostly answered by its first runs.
        Engine::Testing => seat,
        _ => (engine, first_round + u32::from(findings.role == Role::Probe), turns),
    }
}

/// Whether contracts speak of linked cells, which only `shape` understands.
fn has_cells(program: &Program) -> bool {
    !program.theory.heaps.is_empty()
}

fn has_contracts(program: &Program) -> bool {
    let is_annotated =
        |it: &Function| it.contract.is_some() || it.loops.iter().any(|it| it.contract.is_some());
    program.functions.iter().any(is_annotated) || has_formulas(program)
}

fn has_formulas(program: &Program) -> bool {
    program.exprs.iter().any(|(id, _)| program.exprs.has_logic(id))
}

async fn run_quick(findings: Rc<Findings>, fuel: Fuel) {
    let engines = &Quick(&findings);
    let referee = &Referee::new(&findings, engines);
    Team::new(referee, &findings.board, &|_| true).work(u64::MAX, &fuel).await;
}

async fn run_all(findings: Rc<Findings>, fuel: Fuel) {
    let findings = &*findings;
    let engines = &All::new(findings);
    let referee = &Referee::new(findings, engines);

    let mut team = Team::new(referee, &findings.board, &|_| true);
    let mut rechecking: Option<Task<'_, ()>> = None;
    let slices = &Slices::new(referee, engines);
    let mut slicing: Option<Task<'_, ()>> = None;
    loop {
        let before = fuel.spent();
        if slicing.is_none() {
            slices.limit_second_opinion(before);
        }
        let mut is_working = team.round(&fuel).await;
        if slicing.is_none() && (!is_working || before > SLICING_DELAY) && slices.is_due() {
            slicing = Some(Task::new(|fuel| async move { slices.work(&fuel).await }));
        }
        if let Some(task) = &mut slicing {
            let share = slices.share((fuel.spent() - before).max(LONGEST_TURN));
            match take_turns(task, share, &fuel).await {
                Some(()) => (slicing, is_working) = (None, is_working || slices.is_due()),
                None => is_working = true,
            }
        }
        read_invariants(findings, &engines.context, &fuel).await;
        let is_due = || !is_working || fuel.spent() > RECHECK_DELAY || findings.is_settled();
        if rechecking.is_none() && referee.has_backlog() && is_due() {
            rechecking = Some(Task::new(|fuel| async move { referee.clear_backlog(&fuel).await }));
        }
        if let Some(task) = &mut rechecking {
            let is_done = take_turn(task, RECHECK_TURNS * LONGEST_TURN, &fuel).await.is_some();
            if is_done || findings.is_refuted() {
                rechecking = None;
            }
        } else if !is_working {
            break;
        }
    }
    drop(team);

    if findings.options.engine.is_none()
        && !slices.had_second_opinion()
        && findings.wants_rechecking()
    {
        second_opinion(engines, &fuel).await;
    }
    read_invariants(findings, &engines.context, &fuel).await;
}

/// Looks for other proofs of the checks whose proof could not be re-checked.
async fn second_opinion(first: &All<'_>, fuel: &Fuel) {
    let findings = first.findings;
    let (board, mut authors) = (&Board::new(&findings.program), Vec::new());
    for (check, answer) in findings.evidence.answers.borrow().iter_enumerated() {
        match answer {
            Answer::Proved(proved) if !proved.is_certified => authors.push(proved.engine),
            _ => board.close(check),
        }
    }
    // An engine would find its own proof again, and that would close the check to the others.
    let is_wanted = |engine| {
        !matches!(engine, Engine::Absint | Engine::Shape) && authors.iter().any(|&it| it != engine)
    };
    // Borrowed facts may be what made a solver engine's proof too hard to re-check. Where the proof
    // is the abstract interpreter's, its facts are the best start that the others can have.
    let blank = &All::new(findings);
    let engines = if authors.contains(&Engine::Absint) { first } else { blank };
    let referee = &Referee::new(findings, engines);
    let budget = match authors.contains(&Engine::Shape) {
        true if has_cells(&findings.program) => 0,
        true => SECOND_OPINION_ON_SHAPES,
        false => fuel.spent() + SECOND_OPINION,
    };
    Team::new(referee, board, &is_wanted).work(budget, fuel).await;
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
    let options = Options { engine: None, ..(*findings.options).clone() };
    let findings = &Findings::new(Rc::clone(&findings.program), Rc::new(options), findings.role);
    decide(findings, checks, is_wanted, budget, fuel).await;
    findings.evidence.proofs.take()
}

/// Has some of the engines work on these checks alone, which are sorted.
pub(crate) async fn decide(
    findings: &Findings,
    checks: &[CheckId],
    is_wanted: &dyn Fn(Engine) -> bool,
    budget: u64,
    fuel: &Fuel,
) {
    findings.withdraw_all_but(checks);
    let engines = &All::new(findings);
    let referee = &Referee::new(findings, engines);
    Team::new(referee, &findings.board, is_wanted).work(budget, fuel).await;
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
        let seats = SEATS.into_iter().filter(|it| is_wanted(it.0) && suits(it.0, referee.findings));
        let seats = seats.map(|seat| adapted(seat, referee.findings));
        let running = seats.filter_map(|it| Some((it, referee.engines.start(it.0, board)?)));
        Self { referee, board, running: running.collect(), rounds: 0 }
    }

    /// Plays rounds until the budget is spent or no engine has more to do.
    async fn work(mut self, budget: u64, fuel: &Fuel) {
        let limit = fuel.spent().saturating_add(budget);
        while fuel.spent() < limit && self.round(fuel).await {}
    }

    /// Gives each engine its turn. Tells whether any has more to do.
    async fn round(&mut self, fuel: &Fuel) -> bool {
        let findings = self.referee.findings;
        let turn = (FIRST_TURN << self.rounds.min(8)).min(LONGEST_TURN);
        for (seat @ (engine, first_round, turns), mut task) in std::mem::take(&mut self.running) {
            // Users want to see invariants even where runs have settled every check.
            let is_shown = findings.role.proves() && findings.role != Role::Probe;
            let owes_invariants =
                || engine == Engine::Absint && is_shown && !findings.has_invariants();
            let owed_invariants = owes_invariants();
            if !owed_invariants && (!self.board.has_open() || findings.is_refuted()) {
                continue;
            }
            // A few runs find a shallow bug, and most small functions are proved in these rounds.
            let turns = if engine == Engine::Testing && self.rounds < 2 { 1 } else { turns };
            let is_done = self.rounds >= first_round
                && take_turn(&mut task, turns * turn, fuel).await.is_some();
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

/// Advances a task at the expense of `fuel`.
pub(crate) async fn take_turn<T>(task: &mut Task<'_, T>, turn: u64, fuel: &Fuel) -> Option<T> {
    let before = task.spent();
    let result = task.advance(turn);
    fuel.burn(task.spent() - before).await;
    result
}

/// The same for a share that is too large for one turn.
async fn take_turns<T>(task: &mut Task<'_, T>, share: u64, fuel: &Fuel) -> Option<T> {
    let limit = task.spent().saturating_add(share);
    while task.spent() < limit {
        if let Some(result) = take_turn(task, LONGEST_TURN, fuel).await {
            return Some(result);
        }
    }
    None
}

/// Runs a task to its end at the expense of `fuel`.
pub(crate) async fn complete<T>(mut task: Task<'_, T>, fuel: &Fuel) -> T {
    take_turns(&mut task, u64::MAX, fuel).await.expect("no task spends all the fuel there is")
}
