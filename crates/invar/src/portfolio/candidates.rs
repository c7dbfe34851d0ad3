//! Tries inputs that fail a check of a slice on the program itself.
//!
//! The program may take too long, in loops that the slice has dropped. Those are skipped if they
//! end, cannot stop the execution and change nothing that could: the run is then made on the slice
//! for all that may stop an execution or keep it going for ever.

use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_interp::{Violation, replay};
use invar_ir::{CheckId, Inputs, Order, Origin, Program};
use invar_report::Status;
use invar_simplify::drop_checks;
use invar_slice::{Criterion, Keep, slice};
use invar_transform::termination;

use super::{Findings, complete, take_turn};
use crate::answer::Shortcut;

/// A run that takes no more than this is shown whole.
const WHOLE_RUN: u64 = 1_000_000;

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
        if let Some(outcome) = take_turn(&mut whole, WHOLE_RUN / 20, fuel).await {
            return Some((outcome?, None));
        }
    }
    let is_proved: Vec<bool> =
        program.checks.indices().map(|it| findings.status(it) == Status::Proved).collect();
    let short = without_idle_loops(program, &is_proved, fuel).await;
    let Some(line) = first_skipped_loop(program, &short) else {
        return Some((complete(whole, fuel).await?, None));
    };
    drop(whole);
    let mut violation = replay(&short, inputs, check, fuel).await?;
    violation.message += &format!(
        "; the trace leaves out the loop on line {line}, which ends and cannot fail, and all else \
         that has no bearing on this"
    );
    let shortcut = move |program: &Program| {
        let is_proved = &is_proved;
        Task::new(|fuel| async move { without_idle_loops(program, is_proved, &fuel).await })
            .finish()
    };
    Some((violation, Some(Rc::new(shortcut))))
}

/// A program whose executions end as those of `program` do, at the same check.
async fn without_idle_loops(program: &Program, is_proved: &[bool], fuel: &Fuel) -> Program {
    let mut program = drop_checks(program, &|check| is_proved[check.index()], fuel).await.program;
    let ends = termination(&program);
    for (function, node, index) in ends.implied {
        program.functions[function].nodes[node].statements.remove(index);
    }
    let unproved = program.checks.indices().filter(|it| !is_proved[it.index()]);
    let criterion = Criterion {
        branches: ends.doubtful,
        assumptions: Keep::All,
        other_checks: Keep::All,
        ..Criterion::checks(unproved)
    };
    slice(&program, &criterion, fuel).await.derived.program
}

/// The line of the first of the user's loops that is none any more.
fn first_skipped_loop(program: &Program, short: &Program) -> Option<u32> {
    let users = program.functions.iter_enumerated().filter(|it| it.1.origin == Origin::User);
    users.into_iter().find_map(|(id, function)| {
        let (before, after) = (Order::new(function), Order::new(&short.functions[id]));
        let is_kept = |head| head < after.position_of.len_idx() && after.is_head(head);
        let mut heads = before.positions.iter().filter(|it| it.end.is_some()).map(|it| it.node);
        let head = heads.find(|&head| !is_kept(head))?;
        Some(program.sources.locate(function.nodes[head].span).line)
    })
}
