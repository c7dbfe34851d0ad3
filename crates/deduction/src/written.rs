//! What Hoare's rule for loops makes of each written invariant.

use std::rc::Rc;

use invar_base::Fuel;
use invar_certify::{Outline, Prover};
use invar_ir::{AnalysedProof, CheckId, CheckKind, Duty, InvariantPart, Program};
use invar_report::WrittenInvariant;

use crate::gaps;
use crate::search::{DERIVATION_BUDGET, attempts, unreached};

/// False if any is, and else unknown if any is.
fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let answers: Vec<Option<bool>> = answers.collect();
    if answers.contains(&Some(false)) {
        Some(false)
    } else {
        answers.iter().all(Option::is_some).then_some(true)
    }
}

/// Judges each clause of each loop that an entry gets to. The annotated loops must be cut.
pub async fn written_invariants(program: &Program, fuel: &Fuel) -> Vec<WrittenInvariant> {
    let (known, mut written) = (AnalysedProof::default(), Vec::new());
    let checks: Vec<CheckId> = program.checks.indices().collect();
    if !program.checks.iter().any(|check| check.duty == Duty::Preserved) {
        return written;
    }
    let outline = Rc::new(Outline::new(program, fuel).await);
    let Some(mut prover) =
        Prover::under(program, outline, &known, &checks, DERIVATION_BUDGET, fuel).await
    else {
        return written;
    };
    prover.attempts = attempts(1);
    prover.run(fuel).await;
    let (unreached, mut failures) = (unreached(&mut prover, &checks, fuel).await, Vec::new());
    for &check in &checks {
        if prover.failure(check.index()).is_some() {
            failures.push((check, gaps::counterexample(&mut prover, check, fuel).await));
        }
    }
    // A step that is never taken, as after an invariant that is never established, shows nothing.
    let holds = |check| match failures.iter().find(|failure| failure.0 == check) {
        Some((_, found)) => found.as_ref().map(|_| false),
        None => (!unreached.contains(&check)).then_some(true),
    };
    for (id, function) in program.functions.iter_enumerated() {
        for own in &function.loops {
            let parts = own.contract.as_ref().map_or(&[][..], |contract| &contract.invariants);
            if parts.iter().all(|part| unreached.contains(&part.established)) {
                continue;
            }
            let resting = failures.iter().filter(|(check, found)| {
                let failed = &program.checks[*check];
                parts.iter().all(|part| ![part.established, part.preserved].contains(check))
                    && !failed.duty.is_side_condition()
                    && failed.kind != CheckKind::Unsupported
                    && found
                        .as_ref()
                        .map_or(failed.function == id, |it| it.loops.contains(&(id, own.head)))
            });
            let is_entered = parts.iter().any(|part| !unreached.contains(&part.preserved));
            let sufficient =
                all(resting.map(|failure| holds(failure.0))).filter(|&it| !it || is_entered);
            for clause in parts.chunk_by(|a, b| a.clause == b.clause) {
                let step = |check: fn(&InvariantPart) -> CheckId| {
                    all(clause.iter().map(|it| holds(check(it))))
                };
                written.push(WrittenInvariant {
                    location: program.sources.locate(clause[0].clause),
                    text: program.sources.excerpt(clause[0].clause),
                    established: step(|part| part.established),
                    preserved: step(|part| part.preserved),
                    sufficient,
                });
            }
        }
    }
    written
}
