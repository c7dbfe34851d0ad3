//! The search as a textbook draws it, a round at a time and in the user's names.
//!
//! It is the engine's own loop, with one path in each block, no explicit values, and no predicates
//! at first but those that the user gives.

mod path;
mod picture;
mod wording;

use invar_base::{Fuel, HashMap};
use invar_encode::{Harm, Theory};
use invar_ir::{Board, CheckKind, ExprId, Finding, FunctionId, Program};
use invar_report::{Round, RoundOutcome};
use invar_smt::terms::TermId;

use super::blocks::Size;
use super::goals::Standing;
use super::refinement::Diagnosis;
use super::search::Search;
use crate::Context;

struct Recorder<'a> {
    search: Search<'a>,
    /// The user's predicates and their negations, as they were written.
    written: HashMap<TermId, String>,
}

/// Runs the loop, and tells of each round. `given` are tracked throughout their functions.
pub async fn record(
    program: &Program,
    given: &[(FunctionId, ExprId)],
    tell: &dyn Fn(Round),
    fuel: &Fuel,
) {
    let (context, board) = (Context::new(program), Board::new(program));
    let mut search = Search::new(&context, &board, Theory::Integers, fuel).await;
    (search.size, search.stops) = (Size::Basic, Size::Basic.stops(program));
    (search.is_textbook, search.given) = (true, given);
    // A reader has come for the assertions, so the other checks wait until those are through.
    for (check, details) in program.checks.iter_enumerated() {
        if !matches!(details.kind, CheckKind::Assertion | CheckKind::ReachError) {
            search.goals.set(Harm::Check(check), Standing::Postponed);
        }
    }
    let mut recorder = Recorder { search, written: HashMap::default() };
    while let Some((round, is_last)) = recorder.round(fuel).await {
        tell(round);
        if is_last {
            return;
        }
    }
}

impl Recorder<'_> {
    /// The next round, and whether it is the last.
    async fn round(&mut self, fuel: &Fuel) -> Option<(Round, bool)> {
        // A state that ignored a listed predicate would only puzzle the reader.
        let graph = &mut self.search.graph;
        graph.prune(graph.live().filter(|&vertex| graph.is_stale(vertex)).collect());
        let mut counterexample = self.search.explore(fuel).await;
        if counterexample.is_none() {
            self.search.goals.start_pass();
            self.search.suspect_all();
            counterexample = self.search.explore(fuel).await;
        }
        let tracked = self.tracked(fuel);
        let (mut round, shown) = self.picture(counterexample.as_ref(), &tracked, fuel);
        let gave_up = |path, reason: &str| RoundOutcome::GaveUp { path, reason: reason.into() };
        let Some(counterexample) = counterexample else {
            if self.search.is_too_large() {
                round.outcome = gave_up(Vec::new(), "the graph has grown too large");
            }
            return Some((round, true));
        };

        let mut path = self.path(&counterexample, &shown, round.states.len(), fuel).await;
        let diagnosis = self.search.diagnose(&counterexample, fuel).await;
        let (program, board) = (self.search.encoder.program, self.search.board);
        round.outcome = match &diagnosis {
            Diagnosis::Spurious(lesson) => {
                self.annotate(&mut path, lesson, fuel).await;
                let mut learnt = self.tracked(fuel);
                learnt.retain(|predicate| !tracked.contains(predicate));
                let (learnt, remark) = (self.predicates(&learnt), lesson.remark.map(Into::into));
                RoundOutcome::Spurious { path: path.steps, learnt, remark }
            }
            Diagnosis::Violated => {
                let Finding::Violated { check, inputs } = board.collect().pop()? else {
                    return None;
                };
                let violation = invar_interp::replay(program, &inputs, check, fuel).await?;
                RoundOutcome::Bug {
                    path: path.steps,
                    message: violation.message,
                    inputs: violation.inputs,
                }
            }
            Diagnosis::NeedsBits => {
                gave_up(path.steps, "ruling this path out takes reasoning about single bits")
            }
            Diagnosis::Hurried | Diagnosis::Stale => {
                gave_up(path.steps, "this path's formula takes the solver too long")
            }
            Diagnosis::Stuck(reason) => gave_up(path.steps, reason),
        };
        let goals = &mut self.search.goals;
        if !matches!(diagnosis, Diagnosis::Spurious(_) | Diagnosis::Stale) {
            goals.set(counterexample.harm, Standing::Closed);
        }
        let is_through = |standing| goals.checks(standing, board).is_empty();
        let is_through = is_through(Standing::Active) && is_through(Standing::Postponed);
        // Past a limit of the encoding, a complete graph would prove nothing.
        Some((round, is_through || goals.limits() == Standing::Closed))
    }
}
