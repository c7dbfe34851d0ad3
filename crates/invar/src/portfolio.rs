//! Runs the engines in turns, cheapest first, and weighs what they find.
//!
//! The turns depend on fuel alone, so the answers do not depend on how a caller slices its fuel.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use invar_absint::Invariants;
use invar_base::{Fuel, IndexVec, Task};
use invar_ir::{Board, CheckId, Finding, Program};
use invar_report::{Engine, Options, Status};

use crate::answer::Answer;

/// Enough for either engine to settle a classroom program in its first turn or two.
const FIRST_TURN: u64 = 25_000;
/// A turn cannot be interrupted, so this bounds how late a caller regains control.
const LONGEST_TURN: u64 = 200_000;
const ORDER: [Engine; 2] = [Engine::Absint, Engine::Testing];

/// All that has been found out about a program, shared by the portfolio and those who ask.
pub(crate) struct Findings {
    pub(crate) program: Rc<Program>,
    pub(crate) options: Options,
    pub(crate) answers: RefCell<IndexVec<CheckId, Answer>>,
    pub(crate) invariants: RefCell<Option<Invariants>>,
    /// Grows whenever a report would differ.
    pub(crate) revision: Cell<u64>,
    /// No more work can change a status that matters.
    pub(crate) is_settled: Cell<bool>,
}

impl Findings {
    pub(crate) fn new(program: Program, options: Options) -> Self {
        Self {
            answers: RefCell::new(
                program.checks.iter().map(|_| Answer::Open(Vec::new())).collect(),
            ),
            is_settled: Cell::new(program.checks.is_empty()),
            program: Rc::new(program),
            options,
            invariants: RefCell::default(),
            revision: Cell::default(),
        }
    }

    fn note_change(&self) {
        self.revision.set(self.revision.get() + 1);
        let answers = self.answers.borrow();
        let stops_early = self.options.property.is_some()
            && answers.iter().any(|answer| answer.status() == Status::Violated);
        let is_open = |answer: &Answer| matches!(answer, Answer::Open(_));
        self.is_settled.set(stops_early || !answers.iter().any(is_open));
    }
}

pub(crate) async fn run(findings: Rc<Findings>, fuel: Fuel) {
    let findings = &*findings;
    let board = &Board::new(&findings.program);
    let mut running: Vec<(Engine, Task<'_, ()>)> = ORDER
        .into_iter()
        .filter(|&engine| findings.options.engine.is_none_or(|chosen| chosen == engine))
        .map(|engine| (engine, start(engine, findings, board)))
        .collect();

    let mut turn = FIRST_TURN;
    while !running.is_empty() {
        for (engine, mut task) in std::mem::take(&mut running) {
            let has_invariants = || findings.invariants.borrow().is_some();
            // Users want to see invariants even where runs have settled every check.
            let owes_invariants = engine == Engine::Absint && !has_invariants();
            if findings.is_settled.get() && !owes_invariants {
                continue;
            }
            let before = task.spent();
            let is_done = task.advance(turn).is_some();
            let posted = board.collect();
            if !posted.is_empty() || owes_invariants && has_invariants() {
                for finding in posted {
                    weigh(finding, engine, findings, board, &fuel).await;
                }
                findings.note_change();
            }
            fuel.burn(task.spent() - before).await;
            if !is_done {
                running.push((engine, task));
            }
        }
        turn = (2 * turn).min(LONGEST_TURN);
    }
}

fn start<'a>(engine: Engine, findings: &'a Findings, board: &'a Board) -> Task<'a, ()> {
    let Findings { program, options, invariants, .. } = findings;
    match engine {
        Engine::Testing => {
            Task::new(|fuel| async move { invar_interp::test(program, board, &fuel).await })
        }
        Engine::Absint => Task::new(|fuel| async move {
            invar_absint::verify(program, &options.domains, board, invariants, &fuel).await;
        }),
        _ => unreachable!("only the engines in ORDER are started"),
    }
}

async fn weigh(finding: Finding, engine: Engine, findings: &Findings, board: &Board, fuel: &Fuel) {
    match finding {
        Finding::Violated { check, inputs } => {
            if findings.answers.borrow()[check].status() == Status::Violated {
                return;
            }
            let replayed = invar_interp::replay(&findings.program, &inputs, check, fuel).await;
            let answer = &mut findings.answers.borrow_mut()[check];
            match replayed {
                Some(violation) => answer.violate(engine, inputs, violation),
                None => *answer = Answer::Refuted(engine),
            }
            board.close(check);
        }
        Finding::Proved { safe, unreached, proof } => {
            let mut answers = findings.answers.borrow_mut();
            for (checks, is_reached) in [(safe, true), (unreached, false)] {
                for check in checks {
                    answers[check].prove(engine, &proof, is_reached);
                    board.close(check);
                }
            }
        }
        Finding::Undecided { check, reason } => {
            findings.answers.borrow_mut()[check].give_up(engine, reason);
        }
    }
}
