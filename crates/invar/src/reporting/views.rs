//! The answers of each view of a unit, and the best of them.

use invar_absint::Invariants;
use invar_base::HashMap;
use invar_ir::{CheckId, CheckKind, Duty, Origin, Program, Proof};
use invar_report::{Check, Engine, Knowledge, LoopInvariant};

use super::unknown::Doubts;
use super::unreached::Causes;
use super::{Answers, proofs, unanswered};
use crate::answer::{Answer, Proved};
use crate::portfolio::{Findings, Role};
use crate::units::{View, Work};

/// `is_finished` tells an engine that had no more to try from one that ran out of fuel.
pub(crate) fn of_unit(work: &Work, is_finished: bool) -> Answers {
    let (views, program) = (work.views.borrow(), &*work.whole.program);
    let mut answers = work.remarks.borrow().clone();
    let mut each: Vec<_> = views.iter().map(|view| checks(&view.findings, is_finished)).collect();
    for id in work.duties() {
        let mut take = |at: usize| each[at][views[at].own(id)?.index()].take();
        let gap = views.iter().find_map(|it| it.findings.gaps.borrow().get(&it.own(id)?).cloned());
        let mut ranks =
            views.iter().rev().filter_map(|it| it.findings.ranks.borrow()[it.own(id)?]);
        let check = if let Some(at) = views.iter().position(|view| view.refutes(id)) {
            take(at)
        } else if let Some(at) = views.iter().position(|view| view.proves(id)) {
            // An invariant may be true and yet not inductive.
            let gap = gap.filter(|_| program.checks[id].duty == Duty::Preserved);
            take(at).map(|check| Check { gap, ..check })
        } else if views[0].findings.role == Role::Tested {
            None
        } else {
            let is_open =
                |view: &View| view.own(id).is_some_and(|own| !view.findings.is_answered(own));
            let last = views.iter().rposition(|it| it.findings.role.proves() && is_open(it));
            let mut check = last.and_then(take).unwrap_or_else(|| uncovered(work, id));
            if gap.is_some() && (work.whole.options.modular || work.whole.options.as_written) {
                let claim = &program.checks[id].claim;
                check.message = format!("the annotations alone do not show that {claim}");
            }
            Some(Check { gap, rank: ranks.next(), ..check })
        };
        answers.checks.extend(check.map(|check| Check { id: id.raw(), ..check }));
    }

    let findings = work.best_informed();
    let mut loops = loops(&findings.program, findings.evidence.invariants.borrow().as_ref());
    proofs::add_to_loops(&mut loops, &findings.reading.borrow().loops);
    match findings.role {
        Role::Tested => {}
        _ if findings.has_invariants() => answers.loops = loops,
        // With no abstract interpreter at work, only a proof says anything of a loop.
        _ => {
            for each in loops {
                match each.knowledge.says_something() {
                    true => answers.loops.push(each),
                    false => answers.awaited.push(each.location),
                }
            }
        }
    }
    answers
}

/// A check of a body that a contract has stood in for, where it has not been shown that it may.
fn uncovered(work: &Work, id: CheckId) -> Check {
    let mut check = unanswered(&work.whole.program, id);
    let reason = match work.views.borrow()[0].open_conditions().next() {
        Some(condition) => format!("a contract stands in for a body only if {}", condition.claim),
        None if work.whole.options.entry.is_some() => {
            "only the entry's own body is looked into".into()
        }
        None => "it is in a body that no contract can stand in for".into(),
    };
    check.message = format!("could not tell whether {}: {reason}", check.message);
    check
}

/// By the view's own numbers. `None` for a check that it was not asked about.
fn checks(findings: &Findings, is_finished: bool) -> Vec<Option<Check>> {
    let Findings { program, evidence, .. } = findings;
    let (answers, invariants) = (evidence.answers.borrow(), evidence.invariants.borrow());
    let invariants = invariants.as_ref();
    let doubts = Doubts::new(findings, &answers, is_finished);
    let mut causes = Causes::new(program, &answers, invariants);
    let reading = findings.reading.borrow();
    let reasons: HashMap<CheckId, &String> =
        reading.checks.iter().map(|it| (it.0, &it.1)).collect();

    let word = |(id, answer): (CheckId, &Answer)| {
        let mut check = Check { status: answer.status(), ..unanswered(program, id) };
        match answer {
            Answer::Withdrawn => return None,
            Answer::Proved(Proved { engine, proof, is_reached, is_certified }) => {
                (check.engine, check.certified) = (Some(*engine), *is_certified);
                match &**proof {
                    Proof::Exhaustive { runs } => {
                        check.runs = Some((*runs).try_into().unwrap_or(u32::MAX))
                    }
                    Proof::Analysed(proof) if *engine == Engine::Absint => {
                        check.rung = Some(proof.rung.clone())
                    }
                    Proof::Shapes(proof) => check.rung = Some(proof.method.clone()),
                    _ => {}
                }
                // Not being reached is the very claim of a `reach-error` check.
                if *is_reached || check.kind == CheckKind::ReachError {
                    // What the abstract interpreter knows is no reason for a solver's proof.
                    let known =
                        invariants.filter(|_| matches!(engine, Engine::Absint | Engine::Testing));
                    let known = known.map(|known| known.before_check(program, id));
                    let known = known.filter(Knowledge::says_something).map(|known| known.to_c());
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
        Some(check)
    };
    answers.iter_enumerated().map(word).collect()
}

fn loops(program: &Program, invariants: Option<&Invariants>) -> Vec<LoopInvariant> {
    let mut loops = Vec::new();
    for (id, function) in program.functions.iter_enumerated() {
        if function.origin == Origin::User {
            loops.extend(function.loops.iter().map(|each| {
                LoopInvariant {
                    location: program.sources.locate(each.header),
                    knowledge: invariants
                        .map_or(Knowledge::Facts(Vec::new()), |it| it.at_loop(program, id, each)),
                }
            }));
        }
    }
    loops
}
