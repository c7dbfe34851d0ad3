//! Puts the findings into the user's terms.

pub(crate) mod proofs;
mod unknown;
mod unreached;

use invar_absint::Invariants;
use invar_base::HashMap;
use invar_ir::{CheckId, CheckKind, Origin, Program, Proof};
use invar_report::{Check, Engine, Knowledge, LoopInvariant, Report, Status};

use self::unknown::Doubts;
use self::unreached::Causes;
use crate::answer::{Answer, Proved};
use crate::portfolio::Findings;

/// `is_finished` tells an engine that had no more to try from one that ran out of fuel.
pub(crate) fn report(findings: &Findings, is_finished: bool) -> Report {
    let Findings { program, options, .. } = findings;
    let (answers, invariants) = (findings.answers.borrow(), findings.invariants.borrow());
    let invariants = invariants.as_ref();
    let doubts = Doubts::new(findings, &answers, is_finished);
    let mut causes = Causes::new(program, &answers, invariants);

    let reading = findings.reading.borrow();
    let reasons: HashMap<CheckId, &String> =
        reading.checks.iter().map(|it| (it.0, &it.1)).collect();
    let mut loops = invariants.map(|invariants| loops(program, invariants)).unwrap_or_default();
    proofs::add_to_loops(&mut loops, &reading.loops);
    loops.sort_by(|a, b| a.location.cmp(&b.location));

    let mut checks = Vec::new();
    for (id, answer) in answers.iter_enumerated() {
        let mut check = unanswered(program, id);
        check.status = answer.status();
        match answer {
            // A construct that no execution meets has no bearing on anything.
            Answer::Proved(_) if check.kind == CheckKind::Unsupported => continue,
            Answer::Proved(Proved { engine, proof, is_reached, is_certified }) => {
                (check.engine, check.certified) = (Some(*engine), *is_certified);
                if let Proof::Exhaustive { runs } = **proof {
                    check.runs = Some(runs.try_into().unwrap_or(u32::MAX));
                }
                // Not being reached is the very claim of a `reach-error` check.
                if *is_reached || check.kind == CheckKind::ReachError {
                    // What the abstract interpreter knows is no reason for a solver's proof.
                    let known =
                        invariants.filter(|_| matches!(engine, Engine::Absint | Engine::Testing));
                    let known = known.map(|known| known.before_check(program, id));
                    let known = known.filter(says_something).map(|known| known.to_c());
                    check.invariant = reasons.get(&id).map(|&text| text.clone()).or(known);
                } else {
                    check.never_reached = Some(causes.of(id));
                }
            }
            Answer::Violated { engine, violation, .. } => {
                check.engine = Some(*engine);
                check.certified = true;
                check.message.clone_from(&violation.message);
                check.inputs.clone_from(&violation.inputs);
                check.calls.clone_from(&violation.calls);
            }
            Answer::Open(reasons) => (check.message, check.hint) = doubts.explain(id, reasons),
            Answer::Refuted(engine) => {
                check.message =
                    format!("internal error: the `{engine}` engine's evidence did not hold up");
                check.hint =
                    Some("This is a fault in Invar. Please report it, with this program.".into());
            }
        }
        checks.push(check);
    }
    checks.sort_by_key(|check| {
        let span = program.checks[CheckId::from_raw(check.id)].span;
        (span.file, span.start, check.kind, check.id)
    });

    Report {
        verdict: checks.iter().map(|check| check.status).min().unwrap_or(Status::Proved),
        checks,
        assumptions: program.assumptions.clone(),
        suggestions: Vec::new(),
        warnings: Vec::new(),
        suppressed: 0,
        loops,
        written: Vec::new(),
        scope: scope(program),
        property: options.property,
        data_model: options.data_model,
        integers: options.integers,
    }
}

/// A check's place and claim.
pub(crate) fn unanswered(program: &Program, id: CheckId) -> Check {
    let check = &program.checks[id];
    Check {
        id: id.raw(),
        kind: check.kind,
        status: Status::Unknown,
        function: program.functions[check.function].name.clone(),
        location: program.sources.locate(check.span),
        extent: program.sources.locate(check.extent),
        message: check.claim.clone(),
        engine: None,
        certified: false,
        never_reached: None,
        invariant: None,
        runs: None,
        inputs: Vec::new(),
        calls: Vec::new(),
        hint: None,
        rung: None,
        rank: None,
        gap: None,
        suppressed: false,
    }
}

fn says_something(knowledge: &Knowledge) -> bool {
    matches!(knowledge, Knowledge::Facts(facts) if !facts.is_empty())
}

fn loops(program: &Program, invariants: &Invariants) -> Vec<LoopInvariant> {
    let mut loops = Vec::new();
    for (id, function) in program.functions.iter_enumerated() {
        if function.origin == Origin::User {
            loops.extend(function.loops.iter().map(|each| LoopInvariant {
                location: program.sources.locate(each.header),
                knowledge: invariants.at_loop(program, id, each),
            }));
        }
    }
    loops
}

fn scope(program: &Program) -> String {
    const MOST_NAMED: usize = 3;
    let subjects = program.entries.iter().map(|entry| &program.functions[entry.subject].name);
    let (main, others): (Vec<_>, Vec<_>) = subjects.partition(|name| *name == "main");
    let names: Vec<String> = others.iter().map(|name| format!("`{name}`")).collect();
    let calls = match names.as_slice() {
        [] => None,
        [only] => Some(format!("every call of {only}")),
        [rest @ .., last] if names.len() <= MOST_NAMED => {
            Some(format!("every call of {} and {last}", rest.join(", ")))
        }
        _ => Some(format!("every call of {} functions", names.len())),
    };
    match (main.is_empty(), calls) {
        (true, None) => "for a program with no function to start at".into(),
        (true, Some(calls)) => format!("for {calls}"),
        (false, None) => "for the calls that `main` makes".into(),
        (false, Some(calls)) => format!("for the calls that `main` makes, and {calls}"),
    }
}
