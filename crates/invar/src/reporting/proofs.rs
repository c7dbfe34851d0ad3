//! Proofs as users see them: certificates, verification conditions and readable invariants.

use std::rc::Rc;

use invar_base::Fuel;
use invar_certify::{Certificate, Outline};
use invar_ir::{AnalysedProof, CheckId, FunctionId, NodeId, Program, Proof, ShapeProof};
use invar_modelcheck::Context;
use invar_report::{Condition, Engine, Fact, Knowledge, LoopInvariant, Status};

use crate::answer::Answer;
use crate::portfolio::{self, Findings, Role};
use crate::units::{Whole, Work};

/// The fuel for exporting a proof that has been certified, and for trying or finding any other.
const EXPORT_BUDGET: u64 = 1_000_000_000;
const SEARCH_BUDGET: u64 = 30_000_000;
/// The fuel for putting one proof into words.
const READING_BUDGET: u64 = 20_000_000;

const WEAK_CONDITION: &str =
    "The check is proved in another way. The invariants that are known are too weak to show it.";

fn is_proved_by_runs(findings: &Findings, check: CheckId) -> bool {
    matches!(&findings.evidence.answers.borrow()[check], Answer::Proved(it) if it.engine == Engine::Testing)
}

fn is_certified_by(findings: &Findings, check: CheckId, proof: &Rc<Proof>) -> bool {
    let answer = &findings.evidence.answers.borrow()[check];
    matches!(answer, Answer::Proved(it) if it.is_certified && Rc::ptr_eq(&it.proof, proof))
}

/// The proofs that the checker can read, each with its checks: first those that it has certified.
fn readable(findings: &Findings) -> Vec<(Rc<Proof>, Vec<CheckId>)> {
    let (answers, mut chosen, mut others) =
        (findings.evidence.answers.borrow(), Vec::new(), Vec::new());
    for (proof, checks) in findings.evidence.proofs.borrow().iter() {
        let (mut own, mut rest) = (Vec::new(), Vec::new());
        for &check in checks
            .iter()
            .filter(|_| !matches!(**proof, Proof::Exhaustive { .. } | Proof::Shapes(_)))
        {
            match &answers[check] {
                _ if is_certified_by(findings, check, proof) => own.push(check),
                Answer::Proved(_) => rest.push(check),
                _ => {}
            }
        }
        chosen.extend((!own.is_empty()).then(|| (Rc::clone(proof), own)));
        others.extend((!rest.is_empty()).then(|| (Rc::clone(proof), rest)));
    }
    chosen.extend(others);
    chosen
}

pub(crate) async fn certificate(whole: &Whole, works: &[Rc<Work>], fuel: &Fuel) -> Option<String> {
    let (mut sections, mut left_out) = (String::new(), Vec::new());
    for work in works {
        let (views, mut left) = (work.views.borrow().clone(), work.duties());
        for view in views.iter().filter(|view| view.findings.role.proves()) {
            let certificate = export(&view.findings, fuel).await;
            left.retain(|&id| {
                !view.proves(id) || view.own(id).is_some_and(|it| !certificate.covers(it))
            });
            sections += &certificate.into_sections();
        }
        left_out.extend(left.into_iter().filter(|_| views[0].findings.role != Role::Tested));
    }
    for findings in whole.promise_proofs() {
        sections += &export(&findings, fuel).await.into_sections();
    }
    left_out.sort_unstable();
    left_out.dedup();
    invar_certify::script(&whole.program, &sections, &left_out)
}

async fn export<'a>(findings: &'a Findings, fuel: &Fuel) -> Certificate<'a> {
    let program = &*findings.program;
    let mut certificate = Certificate::new(program, Rc::new(Outline::new(program, fuel).await));
    let mut proofs = readable(findings);
    // Runs cannot be exported, so the other engines get a turn: the cheapest first, and alone.
    let mut teams: Vec<&dyn Fn(Engine) -> bool> =
        vec![&|engine| !matches!(engine, Engine::Absint | Engine::Testing), &|engine| {
            engine == Engine::Absint
        }];
    loop {
        for (proof, checks) in proofs {
            let is_certified = checks.iter().all(|&check| is_certified_by(findings, check, &proof));
            let budget = if is_certified { EXPORT_BUDGET } else { SEARCH_BUDGET };
            certificate.add(&proof, &checks, budget, fuel).await;
        }
        let mut left: Vec<CheckId> =
            program.checks.indices().filter(|&it| !certificate.covers(it)).collect();
        left.retain(|&check| is_proved_by_runs(findings, check));
        let Some(team) = teams.pop().filter(|_| !left.is_empty()) else {
            return certificate;
        };
        proofs = portfolio::other_proofs(findings, &left, team, SEARCH_BUDGET, fuel).await;
    }
}

pub(crate) async fn condition(
    findings: &Findings,
    check: CheckId,
    fuel: &Fuel,
) -> Option<Condition> {
    let program = &*findings.program;
    program.checks.get(check)?;
    let known = findings.evidence.invariants.borrow().as_ref().map(|known| known.at_loops(program));
    let (known, outline): (AnalysedProof, _) =
        (known.unwrap_or_default(), Rc::new(Outline::new(program, fuel).await));
    let (mut proofs, mut may_search) = (readable(findings), is_proved_by_runs(findings, check));
    loop {
        let proof = proofs.iter().find(|(_, checks)| checks.contains(&check)).map(|it| &*it.0);
        let (outline, under) = (Rc::clone(&outline), (proof, &known));
        let mut condition =
            invar_certify::condition(program, outline, under, check, READING_BUDGET, fuel).await?;
        let is_weak = condition.obligations.iter().any(|it| it.is_valid == Some(false));
        if !is_weak || findings.evidence.answers.borrow()[check].status() != Status::Proved {
            return Some(condition);
        }
        if !std::mem::take(&mut may_search) {
            // They would be taken for the reason why the check holds.
            condition.invariants.clear();
            condition.remark = Some(WEAK_CONDITION.into());
            return Some(condition);
        }
        // Runs leave no invariant behind, so the other engines get a turn.
        let is_wanted = &|engine| engine != Engine::Testing;
        proofs = portfolio::other_proofs(findings, &[check], is_wanted, SEARCH_BUDGET, fuel).await;
    }
}

/// Puts the invariants that solver engines have found since the last call into words, for the
/// report. A property is a question of yes or no, so there they wait for the answer.
pub(crate) async fn read_invariants(findings: &Findings, context: &Context<'_>, fuel: &Fuel) {
    while findings.options.property.is_none() || findings.is_settled() {
        let Some((proof, mut checks)) = findings.unread.borrow_mut().pop_front() else { return };
        checks.retain(|&check| is_certified_by(findings, check, &proof));
        if let Proof::Shapes(shapes) = &*proof {
            findings.reading.borrow_mut().loops.extend(shapes_at_loops(&findings.program, shapes));
            findings.note_change();
        } else if !checks.is_empty() {
            let (program, outline) = (&findings.program, context.outline(fuel).await);
            let reading =
                invar_certify::read(program, outline, &proof, &checks, READING_BUDGET, fuel).await;
            let mut all = findings.reading.borrow_mut();
            all.loops.extend(reading.loops);
            all.checks.extend(reading.checks);
            findings.note_change();
        }
    }
}

fn shapes_at_loops(program: &Program, proof: &ShapeProof) -> Vec<LoopInvariant> {
    let word = |(function, head, cases): &(FunctionId, NodeId, Vec<String>)| {
        let source = program.functions[*function].loops.iter().find(|it| it.head == *head)?;
        let case = |text: &String| {
            Knowledge::Facts(vec![Fact { variables: Vec::new(), text: text.clone() }])
        };
        let knowledge = Knowledge::either(cases.iter().map(case).collect());
        Some(LoopInvariant { location: program.sources.locate(source.header), knowledge })
    };
    proof.invariants.iter().filter_map(word).collect()
}

/// Adds what proofs have shown of loops to what the abstract interpreter knows of them. It goes
/// first, as a long invariant is cut short where it is shown.
pub(super) fn add_to_loops(loops: &mut Vec<LoopInvariant>, proved: &[LoopInvariant]) {
    for new in proved {
        let known = loops.iter_mut().find(|known| known.location == new.location);
        match (known.map(|known| &mut known.knowledge), &new.knowledge) {
            (None, _) => loops.push(new.clone()),
            (Some(Knowledge::Facts(facts)), Knowledge::Facts(news)) => {
                let is_stated = |text: &str| {
                    facts.iter().any(|fact| {
                        fact.text == text || fact.text.split(" && ").any(|it| it == text)
                    })
                };
                let news: Vec<_> =
                    news.iter().filter(|fact| !is_stated(&fact.text)).cloned().collect();
                facts.splice(0..0, news);
            }
            _ => {}
        }
    }
}
