//! The states that break an obligation.
//!
//! They come from a small model that bears out each quantified formula over all of its range, so a
//! reader can check by hand that they satisfy what was written. No execution need get to them.

use invar_base::{Fuel, Int};
use invar_certify::{Attempt, Debt, Goal, Prover, Question};
use invar_encode::{Effort, Encoder, Listing, State};
use invar_ir::{CheckId, FunctionId, Loop, NodeId, Origin, Role, Scalar, Shape, Span};
use invar_report::Gap;
use invar_smt::terms::{Evaluator, Model, Sort, TermId, Terms};

use crate::search::BUDGETS;

/// Values are sought within each of these of 0, before any are taken.
const LIMITS: [Option<u32>; 3] = [Some(9), Some(1000), None];

/// A place where a path goes by what is written, and forgets what the code does.
#[derive(Clone, Copy)]
enum Cut<'a> {
    Loop(FunctionId, &'a Loop),
    /// The function whose contract stands in for it.
    Call(FunctionId),
}

pub(crate) struct Counterexample {
    /// Absent where the path has no cut, so that the model may be a real execution.
    pub gap: Option<Gap>,
    /// The heads of the loops that it passes.
    pub loops: Vec<(FunctionId, NodeId)>,
}

/// Shows that a check does not follow from what is written, if it can.
pub(crate) async fn counterexample(
    prover: &mut Prover<'_>,
    check: CheckId,
    fuel: &Fuel,
) -> Option<Counterexample> {
    let is_it = |debt| matches!(debt, Debt::Obligation(at) if prover.obligations.list[at].goal == Goal::Safe(check));
    let open = prover.tasks.iter().filter(|task| task.refutation.is_none() && is_it(task.debt));
    let fails: Vec<TermId> = open.map(|task| task.formula).collect();
    let fails = prover.obligations.encoder.terms.any(&fails);
    let plain = Effort { generations: 1, ..Effort::USUAL };
    find_model(prover, &[fails], plain, fuel).await?;

    let (encoder, model) = (&mut prover.obligations.encoder, prover.solver.model());
    let states = taken(encoder, &prover.obligations.states, check, model, fuel)?;
    let cuts: Vec<(usize, Cut)> =
        (1..states.len()).filter_map(|at| Some((at, cut_at(encoder, &states, at)?))).collect();
    let heads = cuts.iter().filter_map(|&(_, cut)| match cut {
        Cut::Loop(function, own) => Some((function, own.head)),
        Cut::Call(_) => None,
    });
    let (loops, (message, moments)) = (heads.collect(), story(encoder, check, &states, &cuts));
    let (mut asserted, mut listings) = (vec![fails], Vec::new());
    for &(at, ..) in &moments {
        asserted.push(encoder.condition(states[at].path));
        listings.push(encoder.listing(&states[at]));
    }
    for limit in LIMITS {
        let wishes = wishes(&mut prover.obligations.encoder, &listings, limit);
        if find_model(prover, &[&asserted[..], &wishes].concat(), Effort::THOROUGH, fuel).await
            != Some(true)
        {
            continue;
        }
        let encoder = &prover.obligations.encoder;
        let state =
            |((_, title, span), listing): (&(usize, String, Span), &Listing)| invar_report::State {
                title: title.clone(),
                location: encoder.program.sources.locate(*span),
                values: listing.texts(encoder, prover.solver.model()),
            };
        let states = moments.iter().zip(&listings).map(state).collect();
        return Some(Counterexample { gap: message.map(|message| Gap { message, states }), loops });
    }
    None
}

/// `None` if it finds no model. Otherwise, whether that bears out all instances.
async fn find_model(
    prover: &mut Prover<'_>,
    asserted: &[TermId],
    effort: Effort,
    fuel: &Fuel,
) -> Option<bool> {
    let (question, budget) = (Question { asserted, ..Question::default() }, BUDGETS[0]);
    let setback = prover
        .attempt(question, Attempt { effort, uses_lemmas: false, budget }, fuel)
        .await
        .err()?;
    (setback.failure == invar_certify::Failure::Broken).then_some(setback.is_saturated)
}

/// Formulas that make all that is listed small. With no limit they only bring in its axioms.
fn wishes(encoder: &mut Encoder, listings: &[Listing], limit: Option<u32>) -> Vec<TermId> {
    let mut wishes = Vec::new();
    for listing in listings {
        wishes.extend(listing.is_complete.iter().filter(|_| limit.is_some()));
        for listed in &listing.values {
            let shape = &encoder.program.symbols.types[listed.c_type].shape;
            let (terms, is_float) =
                (&mut encoder.terms, matches!(shape, Shape::Number(Scalar::Float(_))));
            let wish = match limit.filter(|_| !is_float && terms.sort(listed.term) == Sort::Int) {
                Some(limit) => {
                    let [least, most] = [-Int::from(limit), limit.into()].map(|it| terms.int(it));
                    let bounds =
                        [terms.at_most(least, listed.term), terms.at_most(listed.term, most)];
                    terms.all(&bounds)
                }
                None => {
                    let name = terms.variable("", terms.sort(listed.term));
                    terms.equal(name, listed.term)
                }
            };
            wishes.push(terms.implies(listed.is_there, wish));
        }
    }
    wishes.retain(|&wish| wish != Terms::FALSE);
    wishes
}

/// The states that a model goes through, up to the one in which the check fails.
fn taken(
    encoder: &mut Encoder,
    states: &[State],
    check: CheckId,
    model: &Model,
    fuel: &Fuel,
) -> Option<Vec<State>> {
    let (mut taken, mut evaluator) = (Vec::new(), Evaluator::default());
    for state in states {
        let condition = encoder.condition(state.path);
        taken.extend(evaluator.holds(&encoder.terms, model, condition).then(|| state.clone()));
    }
    fuel.charge(evaluator.take_work() + 10 * states.len() as u64);
    let last = taken
        .iter()
        .rposition(|it| encoder.check_at(it.location).is_some_and(|it| it.0 == check))?;
    let root = encoder.root(taken[last].location);
    taken.truncate(last + 1);
    taken.retain(|state| encoder.root(state.location) == root);
    Some(taken)
}

fn cut_at<'a>(encoder: &Encoder<'a>, states: &[State], at: usize) -> Option<Cut<'a>> {
    let (program, [before, here]) = (encoder.program, [at - 1, at].map(|at| states[at].location));
    let (id, function) = (encoder.function(here), &program.functions[encoder.function(here)]);
    if encoder.depth(here) > encoder.depth(before) {
        let stands_in =
            |it: &invar_ir::Function| it.contract.as_ref().is_some_and(|it| it.stand_in == id);
        return program.functions.position(stands_in).map(Cut::Call);
    }
    let own = function
        .loops
        .iter()
        .find(|it| it.head == here.node)
        .filter(|_| here.is_start() && here != before)?;
    let previous = function.nodes.get(before.node).filter(|_| before.is_in_call_of(here));
    let has_forgotten = previous.is_some_and(|it| it.role == Role::Hidden && it.span == own.header);
    (has_forgotten || encoder.outline.is_loop_head(id, here.node)).then_some(Cut::Loop(id, own))
}

/// What is missing, and the states to show, each with a title and a place.
fn story(
    encoder: &Encoder,
    check: CheckId,
    states: &[State],
    cuts: &[(usize, Cut)],
) -> (Option<String>, Vec<(usize, String, Span)>) {
    let (program, last) = (encoder.program, states.len() - 1);
    let (failed, line) = (&program.checks[check], |span| program.sources.locate(span).line);
    let function = |at: usize| &program.functions[encoder.function(states[at].location)];
    // A precondition is checked in a stand-in, where the user's names are not.
    let end = (0..=last).rfind(|&at| function(at).origin == Origin::User).unwrap_or(last);
    let part = |own: &Loop| {
        own.contract.iter().flat_map(|it| &it.invariants).find(|it| it.preserved == check).copied()
    };
    let own_loop = cuts.iter().rfind(|it| matches!(it.1, Cut::Loop(_, own) if part(own).is_some()));
    if let Some(&(at, Cut::Loop(_, own))) = own_loop
        && let Some(part) = part(own)
    {
        let message = format!(
            "`{}` is not inductive: a round can start where all the loop's invariants hold, and end where it does not. If no run gets to the first state, add an invariant that rules it out.",
            program.sources.excerpt(part.span)
        );
        return (
            Some(message),
            vec![
                (at, "Before the round".into(), own.header),
                (end, "After the round".into(), failed.span),
            ],
        );
    }
    let is_passed = |&&(at, _): &&(usize, Cut)| at <= end;
    let at_check = (end, "At the check".to_string(), failed.span);
    match cuts.iter().rfind(is_passed) {
        None => (None, vec![at_check]),
        Some(&(at, Cut::Loop(_, own))) => {
            let message = match own.contract.iter().all(|it| it.invariants.is_empty()) {
                true => format!(
                    "The loop on line {} has no invariant, and Invar knows too little of it to rule out these states.",
                    line(own.header)
                ),
                false => format!(
                    "The invariants of the loop on line {} are too weak: they allow a state from which this check fails.",
                    line(own.header)
                ),
            };
            (Some(message), vec![(at, "At the loop's test".into(), own.header), at_check])
        }
        Some(&(at, Cut::Call(callee))) => {
            let (name, call) = (&program.functions[callee].name, states[at - 1].location);
            let message = format!(
                "The contract of `{name}` is too weak: it allows the call to end in a state from which this check fails."
            );
            let span = function(at - 1).nodes[call.node].span;
            (Some(message), vec![(at - 1, format!("Before the call of `{name}`"), span), at_check])
        }
    }
}
