//! Invariants for people to read: only the conjuncts that a proof needs, in the user's names.

use std::rc::Rc;

use invar_base::{Fuel, IndexMap, IndexSet};
use invar_encode::{Encoder, Location, Outline, Wording, bound_names};
use invar_ir::{
    CheckId, Failure, Function, InductiveProof, Origin, Program, Proof, Span, Statement,
};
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
    let (mut prover, shown) = loop {
        match checker.attempt(fuel).await {
            Some((_, shown)) if shown.is_empty() => {}
            Some(success) => break success,
            None => return Reading::default(),
        }
    };
    let checks = shown
        .into_iter()
        .filter_map(|check| Some((check, reason(&mut prover, check, fuel)?)))
        .collect();
    Reading {
        checks,
        loops: loops(&mut prover.obligations, &|standing| standing == Standing::Needed, fuel),
    }
}

/// The conjuncts that a check's own obligations rest on.
fn reason(prover: &mut Prover, check: CheckId, fuel: &Fuel) -> Option<String> {
    let mut used: IndexMap<usize, Vec<usize>> = IndexMap::default();
    for task in &prover.tasks {
        if matches!(task.debt, Debt::Obligation(index) if prover.obligations.list[index].goal == Goal::Safe(check))
        {
            for (invariant, switch) in task
                .refutation
                .iter()
                .flat_map(|it| &it.core)
                .filter_map(|it| prover.switches.get(it).copied())
            {
                used.entry(invariant).or_default().push(switch);
            }
        }
    }
    let mut texts = IndexSet::default();
    texts.extend(hypothesis(&prover.obligations, check).map(|it| it.knowledge.to_c()));
    for (invariant, switches) in used {
        let facts = facts(
            &mut prover.obligations,
            invariant,
            &|switch| switches.contains(&switch),
            Some(fuel),
        );
        texts.extend((!facts.is_empty()).then(|| Knowledge::Facts(facts).to_c()));
    }
    // Each is from another loop or context, so they do not hold together.
    (!texts.is_empty()).then(|| Vec::from_iter(texts).join("; "))
}

/// In an induction over several rounds, a check is part of its own invariant.
pub fn hypothesis(obligations: &Obligations, check: CheckId) -> Option<LoopInvariant> {
    let (Obligations { encoder, evidence, .. }, program) =
        (obligations, obligations.encoder.program);
    let Form::Inductive(InductiveProof { depth: depth @ 2.., .. }) = evidence.form else {
        return None;
    };
    let nodes = program.functions.iter().flat_map(|function| &function.nodes);
    let condition =
        nodes.flat_map(|node| &node.statements).find_map(|statement| match *statement {
            Statement::Check { check: own, holds, failure } if own == check => {
                Some(match program.failures[failure] {
                    Failure::Assertion { condition } => condition,
                    _ => holds,
                })
            }
            _ => None,
        });
    let condition = condition.filter(|&it| program.exprs.as_int(it).is_none());
    let claim =
        condition.and_then(|it| encoder.spell(it)).unwrap_or_else(|| "/* no failure */".into());
    let text = format!("{claim} /* in {depth} rounds in a row */");
    let knowledge = Knowledge::Facts(vec![Fact { variables: Vec::new(), text }]);
    Some(LoopInvariant { location: program.sources.locate(program.checks[check].span), knowledge })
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
/// With `fuel` they are simplified.
fn facts(
    obligations: &mut Obligations,
    invariant: usize,
    is_shown: &dyn Fn(usize) -> bool,
    fuel: Option<&Fuel>,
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
    if let Some(fuel) = fuel {
        // What is not shown must not make anything that is shown needless.
        let (mut places, mut plain, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (place, &(formula, conjunct)) in formulas.iter().enumerate() {
            let text = encoder.to_c(formula).filter(|text| text.len() <= LONGEST);
            if let Some(text) = text.filter(|_| conjunct.is_none_or(|it| it.quantifier.is_none())) {
                places.push(place);
                plain.push(formula);
                weights.push(text.len());
            }
        }
        encoder.simplify(&mut plain, &weights, fuel);
        places.into_iter().zip(plain).for_each(|(place, formula)| formulas[place].0 = formula);
    }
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
    with_standing(obligations, invariant, &|standing| standing == Standing::Needed, None)
}

fn with_standing(
    obligations: &mut Obligations,
    invariant: usize,
    is_shown: &dyn Fn(Standing) -> bool,
    fuel: Option<&Fuel>,
) -> Vec<Fact> {
    let switches = &obligations.invariants[invariant].switches;
    let are_shown: Vec<bool> = switches.iter().map(|switch| is_shown(switch.standing)).collect();
    facts(obligations, invariant, &|switch| are_shown[switch], fuel)
}

/// What holds at each loop of the user, in any of its contexts.
pub fn loops(
    obligations: &mut Obligations,
    is_shown: &dyn Fn(Standing) -> bool,
    fuel: &Fuel,
) -> Vec<LoopInvariant> {
    let mut places: IndexMap<Span, Vec<Vec<Fact>>> = IndexMap::default();
    for index in 0..obligations.invariants.len() {
        let location = obligations.invariants[index].template.location;
        if is_users_loop(&obligations.encoder, location) {
            let facts = with_standing(obligations, index, is_shown, Some(fuel));
            let contexts = places.entry(titles::span(&obligations.encoder, location)).or_default();
            contexts.extend((!contexts.contains(&facts)).then_some(facts));
        }
    }
    let mut loops = Vec::new();
    for (span, contexts) in places {
        let knowledge = Knowledge::either(contexts.into_iter().map(Knowledge::Facts).collect());
        let location = obligations.encoder.program.sources.locate(span);
        loops.extend(knowledge.says_something().then_some(LoopInvariant { location, knowledge }));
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
