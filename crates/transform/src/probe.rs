//! Asks whether anything satisfies a precondition, as a program with one check.

use invar_ir::*;

/// The program with one entry, whose start function fails a new check where it would call its
/// subject. If that check is proved, no call meets the precondition. `None` if there is none.
pub fn precondition_probe(original: &Program, entry: EntryId) -> Option<(Program, CheckId)> {
    let Entry { start, subject } = original.entries[entry];
    let clauses = &original.functions[subject].contract.as_ref()?.clauses;
    let &(_, span) = clauses.iter().find(|(kind, _)| *kind == ClauseKind::Requires)?;
    let mut program = original.clone();
    let name = &program.functions[subject].name;
    let check = program.checks.push(Check {
        kind: CheckKind::Precondition,
        function: subject,
        span,
        extent: span,
        claim: format!("no call meets the precondition of `{name}`"),
        duty: Duty::Plain,
    });
    let failure = program.failures.push(Failure::Plain("this call meets the precondition".into()));
    let holds = program.exprs.int(Scalar::BOOL, 0);
    let nodes = program.functions[start].nodes.iter_mut();
    for statement in nodes.flat_map(|node| &mut node.statements) {
        if matches!(*statement, Statement::Call { callee, .. } if callee == Callee::Direct(subject))
        {
            *statement = Statement::Check { check, holds, failure };
        }
    }
    program.entries = vec![Entry { start, subject }].into();
    Some((program, check))
}
