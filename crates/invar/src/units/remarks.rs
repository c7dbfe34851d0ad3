//! What is worth saying of a function beside the answers to its checks. It never changes those.

use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::EntryId;
use invar_report::{Status, Warning, WarningKind};
use invar_transform::precondition_probe;

use super::Work;
use crate::portfolio::{self, Findings, Role};

/// The fuel for finding out whether anything satisfies a precondition.
const PROBE_BUDGET: u64 = 3_000_000;

/// Adds to [`Work::remarks`], once the engines are through.
pub(crate) async fn remark(work: Rc<Work>, fuel: Fuel) {
    let first = Rc::clone(&work.views.borrow()[0].findings);
    if first.options.as_written {
        let written = invar_deduction::written_invariants(&first.program, &fuel).await;
        work.remarks.borrow_mut().written = written;
    }
    for entry in first.program.entries.indices() {
        let warning = empty_precondition(&first, entry, &fuel).await;
        work.remarks.borrow_mut().warnings.extend(warning);
    }
}

async fn empty_precondition(of: &Findings, entry: EntryId, fuel: &Fuel) -> Option<Warning> {
    let (program, check) = precondition_probe(&of.program, entry)?;
    let probe = Findings::for_probe(program, &of.options, Role::Probe);
    portfolio::decide(&probe, &[check], &|_| true, PROBE_BUDGET, fuel).await;
    let (program, claim) = (&probe.program, &probe.program.checks[check]);
    (probe.status(check) == Status::Proved).then(|| Warning {
        kind: WarningKind::UnsatisfiablePrecondition,
        function: program.functions[claim.function].name.clone(),
        location: program.sources.locate(claim.span),
        message: format!("{}, so its checks hold only because it never runs", claim.claim),
    })
}
