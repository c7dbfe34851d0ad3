//! Tries inputs that fail a check of a slice on the program itself.
//!
//! The program may take too long, in loops that the slice has dropped. Those are skipped if they
//! end, cannot stop the execution and change nothing that could: the run is then made on the slice
//! for all that may stop an execution or keep it going for ever.

use std::rc::Rc;

use invar_base::{Fuel, HashSet, Task};
use invar_interp::{Violation, replay};
use invar_ir::{Callee, CheckId, Function, Inputs, Order, Origin, Program, Statement};
use invar_report::Status;
use invar_simplify::{Pass, drop_checks, simplify};
use invar_slice::{Criterion, Keep, slice};
use invar_transform::{Termination, termination};

use super::{Findings, take_turn};
use crate::answer::Shortcut;

/// A run that takes no more than this is shown whole.
const WHOLE_RUN: u64 = 1_000_000;
const TURN: u64 = WHOLE_RUN / 20;
/// The passes that bring a counter out of a struct or a callee, and leave each loop where it is.
const CLARIFYING: [Pass; 5] =
    [Pass::Constants, Pass::Copies, Pass::DeadCode, Pass::Inline, Pass::Promote];

/// `None` if the inputs do not fail the check. It need not end.
pub(super) async fn confirm(
    findings: &Findings,
    check: CheckId,
    inputs: &Inputs,
    fuel: &Fuel,
) -> Option<(Violation, Option<Shortcut>)> {
    let program = &*findings.program;
    let mut whole = Task::new(|fuel| async move { replay(program, inputs, check, &fuel).await });
    while whole.spent() < WHOLE_RUN {
        if let Some(outcome) = take_turn(&mut whole, TURN, fuel).await {
            return Some((outcome?, None));
        }
    }
    let proved = || -> Vec<bool> {
        program.checks.indices().map(|it| findings.status(it) == Status::Proved).collect()
    };
    // A loop can be dropped once its checks are proved, which may happen during the run.
    loop {
        let (is_proved, start) = (proved(), fuel.spent());
        let short = &without_idle_loops(program, &is_proved, fuel).await;
        let (skipped, cost) = (first_skipped(program, short), fuel.spent() - start);
        let mut part = Task::new(|fuel| async move { replay(short, inputs, check, &fuel).await });
        let (mut outcome, mut next_look) = (None, fuel.spent() + cost);
        while outcome.is_none() {
            outcome = match skipped {
                Some(_) => take_turn(&mut part, TURN, fuel).await,
                None => take_turn(&mut whole, TURN, fuel).await,
            };
            if fuel.spent() >= next_look {
                next_look = fuel.spent() + cost;
                if proved() != is_proved {
                    break;
                }
            }
        }
        let Some(outcome) = outcome else { continue };
        let mut violation = outcome?;
        let Some((kind, line)) = skipped else { return Some((violation, None)) };
        violation.message += &format!(
            "; the trace leaves out the {kind} on line {line}, which ends and cannot fail, and all \
             else that has no bearing on this"
        );
        let shortcut = move |program: &Program| {
            let is_proved = &is_proved;
            Task::new(|fuel| async move { without_idle_loops(program, is_proved, &fuel).await })
                .finish()
        };
        return Some((violation, Some(Rc::new(shortcut))));
    }
}

/// A program whose executions end as those of `program` do, at the same check.
async fn without_idle_loops(program: &Program, is_proved: &[bool], fuel: &Fuel) -> Program {
    let Termination { mut doubtful, implied } = termination(program);
    if !doubtful.is_empty() {
        // An endless execution passes nodes that both forms doubt, so each form may clear a loop.
        let plain = simplify(program, &CLARIFYING, fuel).await;
        let origin = |(function, node)| plain.lift_node(function, node);
        let still: HashSet<_> =
            termination(&plain.program).doubtful.into_iter().map(origin).collect();
        doubtful.retain(|it| still.contains(it));
    }
    let mut program = program.clone();
    for &(function, node, index) in implied.iter().rev() {
        program.functions[function].nodes[node].statements.remove(index);
    }
    let program = drop_checks(&program, &|check| is_proved[check.index()], fuel).await.program;
    let unproved = program.checks.indices().filter(|it| !is_proved[it.index()]);
    let criterion = Criterion {
        branches: doubtful,
        assumptions: Keep::All,
        other_checks: Keep::All,
        ..Criterion::checks(unproved)
    };
    slice(&program, &criterion, fuel).await.derived.program
}

/// The first of the user's loops and recursions that is none any more: which it is, and its line.
fn first_skipped(program: &Program, short: &Program) -> Option<(&'static str, u32)> {
    let users = program.functions.iter_enumerated().filter(|it| it.1.origin == Origin::User);
    users.into_iter().find_map(|(id, function)| {
        let (before, after) = (Order::new(function), Order::new(&short.functions[id]));
        let is_kept = |head| head < after.position_of.len_idx() && after.is_head(head);
        let mut heads = before.positions.iter().filter(|it| it.end.is_some()).map(|it| it.node);
        let calls_itself = |function: &Function| {
            let mut statements = function.nodes.iter().flat_map(|node| &node.statements);
            statements.any(
                |it| matches!(*it, Statement::Call { callee, .. } if callee == Callee::Direct(id)),
            )
        };
        let (kind, span) = match heads.find(|&head| !is_kept(head)) {
            Some(head) => ("loop", function.nodes[head].span),
            None if calls_itself(function) && !calls_itself(&short.functions[id]) => {
                ("recursion", function.span)
            }
            None => return None,
        };
        Some((kind, program.sources.locate(span).line))
    })
}
