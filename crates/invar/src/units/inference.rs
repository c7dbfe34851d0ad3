//! Gives inference what the engines have found, and has the engines confirm what it finds.

use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_inference::{Promise, Subject, good_run_probe, suggest};
use invar_ir::{CheckId, Entry, EntryId, FunctionId, Loop, Origin, Place, Program, Scalar};
use invar_report::{Engine, Fact, Knowledge, Options, Status, Suggestion, SuggestionKind};
use invar_transform::extract;

use super::{View, Work};
use crate::answer::Answer;
use crate::portfolio::{self, Findings, Role, Roster};

/// The fuel after which a unit starts on no more functions.
const BUDGET: u64 = 3_000_000;
/// The fuel for finding one good run, and for proving one inferred postcondition.
const PROBE_BUDGET: u64 = 1_000_000;

/// What a [`Roster`] needs to link inference.
#[derive(Clone, Copy)]
pub(crate) struct Inference {
    pub(crate) suggest: fn(Rc<Work>) -> Task<'static, ()>,
    pub(crate) type_invariants: fn(&Program, &[&str]) -> Vec<Suggestion>,
    pub(crate) strengthen: fn(&Program, FunctionId, &Options) -> Option<Strengthening>,
}

/// An inferred postcondition that has been proved.
pub(crate) struct Strengthening {
    pub(crate) add: Box<AddToStandIn>,
    pub(crate) proof: Rc<Findings>,
}

type AddToStandIn = dyn Fn(&mut Program, FunctionId);

impl Inference {
    pub(crate) const ALL: Self = Self {
        suggest: |work| Task::new(|fuel| suggest_for_unit(work, fuel)),
        type_invariants: invar_inference::type_invariants,
        strengthen: proved_promise,
    };
}

/// Replaces the unit's suggestions by those that its findings call for now.
async fn suggest_for_unit(work: Rc<Work>, fuel: Fuel) {
    let Some(view) = work.views.borrow().last().cloned() else { return };
    let (findings, mut all) = (&*view.findings, Vec::new());
    let (program, views) = (&*findings.program, work.views.borrow().clone());
    if findings.role == Role::Tested {
        return;
    }
    let is_open = |own: CheckId| {
        let is_proved = |id| views.iter().any(|it| it.proves(id));
        let is_asked = |&id: &CheckId| work.whole.is_wanted.get(id) == Some(&true);
        findings.role.refutes() && view.whole(own).filter(is_asked).is_some_and(|id| !is_proved(id))
    };
    let is_subject = |id| program.entries.iter().any(|entry| entry.subject == id);
    // Beside `main`, a function with no contract has no unit of its own.
    let has_main = program.entries.iter().any(|it| program.functions[it.subject].name == "main");
    for (id, function) in program.functions.iter_enumerated() {
        let is_ours = is_subject(id) || has_main && function.contract.is_none();
        let has_use = function.name != "main" || !function.loops.is_empty();
        if function.origin != Origin::User || !is_ours || !has_use || fuel.spent() > BUDGET {
            continue;
        }
        let mut own = {
            let known = findings.evidence.invariants.borrow();
            let subject = Subject {
                program,
                function: id,
                is_open: &is_open,
                hints: &|head, exprs| {
                    known
                        .iter()
                        .flat_map(|it| it.formulas(program, id, head, exprs))
                        .flatten()
                        .collect()
                },
                proved: &|source| {
                    if is_subject(id) { proved_at(findings, id, source) } else { Vec::new() }
                },
            };
            suggest(&subject, &fuel)
        };
        fuel.burn(1).await;
        let is_precondition = |it: &Suggestion| it.kind == SuggestionKind::Precondition;
        if own.iter().any(is_precondition) && !has_good_run(findings, id, &fuel).await {
            own.retain(|it| !is_precondition(it));
        }
        all.extend(own);
    }
    all.iter_mut().for_each(|suggestion| renumber(suggestion, &view));
    work.remarks.borrow_mut().suggestions = all;
    findings.note_change();
}

fn renumber(suggestion: &mut Suggestion, view: &View) {
    let whole = suggestion.checks.iter().filter_map(|&own| view.whole(CheckId::from_raw(own)));
    suggestion.checks = whole.map(CheckId::raw).collect();
}

/// What the array segments and the solver engines' proofs say of a loop.
fn proved_at(findings: &Findings, id: FunctionId, source: &Loop) -> Vec<String> {
    let program = &*findings.program;
    let scope = program.functions[id].nodes[source.head].scope;
    // Those proofs are worded as C, which agrees with ACSL on signed arithmetic alone.
    let is_signed = |name: &str| {
        let is_named = |&it: &Place| program.declaration(it).is_some_and(|it| it.name == name);
        matches!(program.symbols.locals(scope).find(is_named), Some(Place::Variable(it))
            if matches!(program.variables[it].ty, Scalar::Int { signed: true, .. } | Scalar::Unbounded { .. }))
    };
    let reads_alike = |fact: &&Fact| {
        let mut words = fact.text.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.all(|word| word.bytes().all(|it| it.is_ascii_digit()) || is_signed(word))
    };
    let (location, mut texts) = (program.sources.locate(source.header), Vec::new());
    for each in findings.reading.borrow().loops.iter().filter(|it| it.location == location) {
        if let Knowledge::Facts(facts) = &each.knowledge {
            texts.extend(facts.iter().filter(reads_alike).map(|fact| fact.text.clone()));
        }
    }
    for known in findings.evidence.invariants.borrow().iter() {
        let unbracketed =
            |text: String| text.strip_prefix('(')?.strip_suffix(')').map(String::from);
        texts
            .extend(known.quantified(program, id, source.head).into_iter().filter_map(unbracketed));
    }
    texts
}

async fn has_good_run(of: &Findings, function: FunctionId, fuel: &Fuel) -> bool {
    let (program, check) = good_run_probe(&of.program, function);
    let probe = Findings::for_probe(program, &of.options, Role::Refuting);
    let is_wanted = |engine| matches!(engine, Engine::Testing | Engine::Bmc);
    portfolio::decide(&probe, &[check], &is_wanted, PROBE_BUDGET, fuel).await;
    probe.status(check) == Status::Violated
}

/// Inference is not trusted with a verdict: the engines must prove what it says, and that proof
/// must be re-checked.
fn proved_promise(
    whole: &Program,
    function: FunctionId,
    options: &Options,
) -> Option<Strengthening> {
    let promise = Promise::infer(whole, function)?;
    let entry = whole.entries.position(|entry| entry.subject == function)?;
    let own = extract(whole, &[entry]).program;
    let Entry { subject, .. } = own.entries[EntryId::new(0)];
    let (program, check) = promise.probe(&own, subject);
    let probe = Findings::for_probe(program, options, Role::Probe);
    probe.withdraw_all_but(&[check]);
    (Roster::FULL.verify)(Rc::clone(&probe)).advance(PROBE_BUDGET);
    let is_proved =
        matches!(&probe.evidence.answers.borrow()[check], Answer::Proved(it) if it.is_certified);
    let add = Box::new(move |program: &mut Program, stand_in| promise.add_to(program, stand_in));
    is_proved.then(|| Strengthening { add, proof: probe })
}
