//! Loop annotations: invariants that are inductive together, a frame and a variant.

use invar_ir::{Exit, Function, Loop, Order, Place, Statement, VarId};

use crate::edit::{Offer, Part};
use crate::formula::Formula;
use crate::postconditions::frame;
use crate::sum::Atom;
use crate::walk::{Summary, Write};
use crate::wording::{Point, Speaker};

const MOST_INVARIANTS: usize = 6;
/// A bound beyond this only repeats that nothing overflows.
const LARGEST_BOUND: i128 = 1 << 30;

/// `proved` is what the engines have shown at its head, as ACSL.
pub fn offer(
    speaker: &Speaker,
    source: &Loop,
    summary: &Summary,
    proved: Vec<String>,
) -> Option<Offer> {
    let (walker, state) = (speaker.walker, &summary.state);
    let (program, atoms) = (walker.program, walker.atoms());
    let scope = program.functions[walker.function].nodes[source.head].scope;
    let locals: Vec<Place> = program.symbols.locals(scope).collect();
    let mut speaker = Speaker { point: Point::Loop(state), locals: &locals, ..speaker.clone() };
    for (&variable, value) in &state.variables {
        let atom = value
            .as_atom()
            .filter(|&it| !matches!(*atoms.get(it).0, Atom::Entry(_) | Atom::Object(_)));
        if let Some((atom, declaration)) = atom.zip(speaker.declared(Place::Variable(variable))) {
            speaker.names.push((atom, declaration.name.clone(), Some(declaration.c_type)));
        }
    }

    let mut invariants = summary.invariants.clone();
    invariants.retain(|it| {
        it.sums().iter().all(|sum| sum.constant.abs() < LARGEST_BOUND)
            && speaker.formula(it).is_some()
    });
    let facts = [&state.facts[..], &summary.written].concat();
    let invariants: Vec<Formula> = walker.prover.without_implied(&facts, invariants);
    let mut texts = speaker.chains(&invariants)?;
    texts.truncate(MOST_INVARIANTS);
    for text in proved.into_iter().take(MOST_INVARIANTS) {
        texts.extend((!texts.iter().any(|it| it.contains(&text))).then_some(text));
    }
    let mut parts: Vec<Part> = texts.into_iter().map(Part::Invariant).collect();

    if source.contract.is_none() {
        let changing = summary.changing.iter().map(|it| it.variable);
        let mut variables: Vec<VarId> = summary.assigned.iter().copied().chain(changing).collect();
        let last = on_ways_out(&program.functions[walker.function], source);
        variables.extend(last.iter().filter_map(|it| it.target()));
        let is_listed = last.iter().all(|it| {
            use Statement::{Assign, Assume, Check, Input, Leave, Unset};
            matches!(it, Assign(..) | Assume(_) | Check { .. } | Input(..) | Leave(_) | Unset(_))
        });
        variables
            .retain(|&it| walker.is_global(it) || speaker.declared(Place::Variable(it)).is_some());
        // The locals of its body and of its callees are no part of a frame.
        let is_inner = |write: &Write| {
            walker.base_of(write).is_some_and(|base| match *atoms.get(base).0 {
                Atom::Object(object) => {
                    walker.is_own(base) && !locals.contains(&Place::Object(object))
                }
                _ => false,
            })
        };
        let writes = summary.writes.iter().filter(|it| !is_inner(it)).collect();
        parts.extend(
            frame(&speaker, &variables, writes).filter(|_| is_listed).map(Part::LoopAssigns),
        );
        parts.extend(summary.variant.as_ref().and_then(|it| speaker.sum(it)).map(Part::Variant));
    }
    let says_something = parts.iter().any(|it| !matches!(it, Part::LoopAssigns(_)));
    let reason = "This holds each time that the loop comes to its head.".into();
    says_something.then_some(Offer { parts, is_plain: false, reason, checks: Vec::new() })
}

/// The statements of a loop's body from which no way leads back, and perhaps some after the loop.
/// Its frame must allow those too.
fn on_ways_out<'a>(function: &'a Function, source: &Loop) -> Vec<&'a Statement> {
    let (order, head) = (Order::new(function), &function.nodes[source.head]);
    let start = order.position_of[source.head];
    let cycle = start..order.positions[start].end.unwrap_or(start);
    let is_test = (source.header.start..source.header.end).contains(&head.span.start);
    let mut is_seen = vec![false; function.nodes.len()];
    if let (Exit::Branch { otherwise: after, .. }, true) = (&head.exit, is_test) {
        is_seen[after.index()] = true;
    }
    let (mut pending, mut statements) = (vec![source.head], Vec::new());
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_seen[id.index()], true) {
            pending.extend(function.nodes[id].exit.successors());
            let is_outside = !cycle.contains(&order.position_of[id]);
            statements.extend(function.nodes[id].statements.iter().filter(|_| is_outside));
        }
    }
    statements
}
