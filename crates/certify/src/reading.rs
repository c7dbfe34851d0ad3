//! Invariants for people to read: only the conjuncts that a proof needs, in the user's names.

use std::rc::Rc;

use invar_base::{Fuel, IndexMap, IndexSet};
use invar_encode::{Encoder, Location, Outline, Wording, bound_names};
use invar_ir::{CheckId, Function, Origin, Program, Proof, Span};
use invar_report::{Fact, Knowledge, LoopInvariant};
use invar_smt::terms::{TermId, Terms};

use crate::checker::Checker;
use crate::evidence::Form;
use crate::invariant::{Conjunct, Invariant, Standing};
use crate::obligations::{Goal, Obligations};
use crate::prover::{Debt, Prover};
use crate::titles;

/// A longer formula is not worth reading.
const LONGEST: usize = 600;

/// What a proof's invariants say.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub loops: Vec<LoopInvariant>,
    /// For each check that follows from an invariant, the part that it follows from, as C.
    pub checks: Vec<(CheckId, String)>,
}

/// Reads a proof of some checks, as far as it can be re-checked within the budget.
pub async fn read(
    program: &Program,
    outline: Rc<Outline>,
    proof: &Proof,
    checks: &[CheckId],
    budget: u64,
    fuel: &Fuel,
) -> Reading {
    let Some(form) = Form::of(proof) else { return Reading::default() };
    let mut checker =
        Checker::new(program, outline, form, [checks, &[]], fuel.spent().saturating_add(budget));
    checker.is_shown = true;
    let Some((mut prover, shown)) = checker.attempt(fuel).await.filter(|it| !it.1.is_empty())
    else {
        return Reading::default();
    };
    let checks =
        shown.into_iter().filter_map(|check| Some((check, reason(&mut prover, check)?))).collect();
    Reading {
        checks,
        loops: loops(&mut prover.obligations, &|standing| standing == Standing::Needed),
    }
}

/// The conjuncts that a check's own obligations rest on.
fn reason(prover: &mut Prover, check: CheckId) -> Option<String> {
    let mut used: IndexMap<usize, Vec<usize>> = IndexMap::default();
    for task in &prover.tasks {
        if matches!(task.debt, Debt::Obligation(index) if prover.obligations.list[index].goal == Goal::Safe(check))
        {
            for (invariant, switch) in
                task.core.iter().flat_map(|core| core.iter()).map(|it| prover.switches[it])
            {
                used.entry(invariant).or_default().push(switch);
            }
        }
    }
    let mut texts = IndexSet::default();
    for (invariant, switches) in used {
        let facts = facts(&mut prover.obligations, invariant, &|switch| switches.contains(&switch));
        texts.extend((!facts.is_empty()).then(|| Knowledge::Facts(facts).to_c()));
    }
    // Each is from another loop or context, so they do not hold together.
    (!texts.is_empty()).then(|| Vec::from_iter(texts).join("; "))
}

/// The text of a formula that may state a quantified conjunct. Unless it `is_alone`, it may stand
/// between `&&`s.
pub fn text(
    wording: &Wording,
    formula: TermId,
    conjunct: Option<&Conjunct>,
    is_alone: bool,
) -> String {
    let Some(quantifier) = conjunct.and_then(|conjunct| conjunct.quantifier.as_ref()) else {
        return wording.formula(formula, is_alone);
    };
    let names = bound_names(quantifier.variables.len());
    let text = match quantifier.is_universal {
        true => format!("\\forall integer {names}; {}", wording.implication(formula)),
        false => format!("\\exists integer {names}; {}", wording.formula(formula, true)),
    };
    if is_alone { text } else { format!("({text})") }
}

/// A conjunct over the vocabulary. In a frame it has the values of variables, and not their names.
fn in_vocabulary(
    encoder: &mut Encoder,
    form: Form,
    invariant: &Invariant,
    conjunct: &Conjunct,
) -> TermId {
    let (Form::Analysed(proof) | Form::Known(proof), Some(source)) = (form, conjunct.source) else {
        return conjunct.formula;
    };
    let state = encoder.canonical(invariant.template.location, &[]);
    let index = encoder.index_variable();
    encoder.fact(&state, &[], &proof.formulas, source, index).unwrap_or(Terms::TRUE)
}

/// A disjunction, without the conjuncts of its choices that cannot be put into C, unless that
/// leaves nothing of it.
fn nameable(encoder: &mut Encoder, formula: TermId) -> TermId {
    let (denial, mut choices) = (encoder.terms.not(formula), Vec::new());
    for denied in encoder.terms.conjuncts(denial) {
        let choice = encoder.terms.not(denied);
        let mut conjuncts = encoder.terms.conjuncts(choice);
        conjuncts.retain(|&conjunct| encoder.to_c(conjunct).is_some());
        choices.push(encoder.terms.all(&conjuncts));
    }
    Some(encoder.terms.any(&choices)).filter(|&weaker| weaker != Terms::TRUE).unwrap_or(formula)
}

/// The conjuncts of an invariant whose switches are shown, but for those that cannot be put into C.
fn facts(
    obligations: &mut Obligations,
    invariant: usize,
    is_shown: &dyn Fn(usize) -> bool,
) -> Vec<Fact> {
    let Obligations { encoder, evidence, invariants, .. } = obligations;
    let (invariant, mut formulas, mut cases) = (&invariants[invariant], Vec::new(), Vec::new());
    for (position, group) in invariant.groups().enumerate() {
        let mut case = Vec::new();
        for conjunct in group.iter().filter(|conjunct| is_shown(conjunct.switch)) {
            let formula = in_vocabulary(encoder, evidence.form, invariant, conjunct);
            let formula =
                if conjunct.quantifier.is_none() { nameable(encoder, formula) } else { formula };
            match position {
                0 => formulas.push((formula, Some(conjunct))),
                _ if conjunct.quantifier.is_some() || encoder.to_c(formula).is_none() => {}
                _ => case.push(formula),
            }
        }
        cases.extend((position > 0).then(|| encoder.terms.all(&case)));
    }
    formulas.extend((!cases.is_empty()).then(|| (encoder.terms.any(&cases), None)));
    let mut facts = Vec::new();
    for (formula, conjunct) in formulas.into_iter().filter(|it| it.0 != Terms::TRUE) {
        let wording = encoder.wording(&[formula]);
        let text = text(&wording, formula, conjunct, false);
        let as_written = || {
            let source = conjunct.filter(|it| it.quantifier.is_none())?.source?;
            let text = encoder.program.to_c(evidence.formulas()?, source)?;
            Some(Fact {
                variables: Vec::new(),
                text: if text.contains("||") { format!("({text})") } else { text },
            })
        };
        let fact =
            wording.variables().map(|variables| Fact { variables, text }).or_else(as_written);
        facts.extend(fact.filter(|fact| fact.text.len() <= LONGEST));
    }
    facts
}

/// The conjuncts of an invariant that a proof needs.
pub fn needed(obligations: &mut Obligations, invariant: usize) -> Vec<Fact> {
    with_standing(obligations, invariant, &|standing| standing == Standing::Needed)
}

fn with_standing(
    obligations: &mut Obligations,
    invariant: usize,
    is_shown: &dyn Fn(Standing) -> bool,
) -> Vec<Fact> {
    let switches = &obligations.invariants[invariant].switches;
    let are_shown: Vec<bool> = switches.iter().map(|switch| is_shown(switch.standing)).collect();
    facts(obligations, invariant, &|switch| are_shown[switch])
}

/// What holds at each loop of the user, in any of its contexts.
pub fn loops(
    obligations: &mut Obligations,
    is_shown: &dyn Fn(Standing) -> bool,
) -> Vec<LoopInvariant> {
    let mut places: IndexMap<Span, Vec<Vec<Fact>>> = IndexMap::default();
    for index in 0..obligations.invariants.len() {
        let location = obligations.invariants[index].template.location;
        if is_users_loop(&obligations.encoder, location) {
            let facts = with_standing(obligations, index, is_shown);
            let contexts = places.entry(titles::span(&obligations.encoder, location)).or_default();
            contexts.extend((!contexts.contains(&facts)).then_some(facts));
        }
    }
    let mut loops = Vec::new();
    for (span, contexts) in places {
        let facts = either(contexts);
        let location = obligations.encoder.program.sources.locate(span);
        loops.extend(
            (!facts.is_empty())
                .then_some(LoopInvariant { location, knowledge: Knowledge::Facts(facts) }),
        );
    }
    loops
}

fn is_users_loop(encoder: &Encoder, location: Location) -> bool {
    let function = encoder.function(location);
    encoder.program.functions[function].origin == Origin::User
        && !location.is_return()
        && location.node != Function::ENTRY
        && encoder.outline.is_loop_head(function, location.node)
}

/// What all of several conjunctions share, and the choice among the rest.
fn either(mut conjunctions: Vec<Vec<Fact>>) -> Vec<Fact> {
    let mut common = conjunctions[0].clone();
    common.retain(|fact| conjunctions.iter().all(|facts| facts.contains(fact)));
    conjunctions.iter_mut().for_each(|facts| facts.retain(|fact| !common.contains(fact)));
    if conjunctions.iter().all(|facts| !facts.is_empty()) {
        let variables: IndexSet<String> =
            conjunctions.iter().flatten().flat_map(|it| it.variables.clone()).collect();
        let choices: Vec<String> =
            conjunctions.into_iter().map(|facts| Knowledge::Facts(facts).to_c()).collect();
        let fact = Fact {
            variables: variables.into_iter().collect(),
            text: format!("({})", choices.join(" || ")),
        };
        common.extend((fact.text.len() <= LONGEST).then_some(fact));
    }
    common
}
