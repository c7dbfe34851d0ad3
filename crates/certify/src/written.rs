//! The written loop invariants that a condition rests on.
//!
//! They are no part of a proof: the program assumes them at each loop's head, so they are found by
//! what the head adds to a path.

use invar_base::HashSet;
use invar_ir::{Loop, Program};
use invar_report::{Fact, Knowledge, LoopInvariant};
use invar_smt::terms::TermId;

use crate::obligations::Obligations;

/// Adds the written invariants of each loop whose assumptions occur in these premises.
pub fn add_invariants(
    obligations: &mut Obligations,
    premises: &[TermId],
    invariants: &mut Vec<LoopInvariant>,
) {
    let Obligations { encoder, visited, .. } = obligations;
    let (program, visited) = (encoder.program, visited.as_deref().unwrap_or_default());
    let used: HashSet<TermId> = encoder.terms.subterms(premises).into_iter().collect();
    let mut listed = Vec::new();
    for (at, &(head, before)) in visited.iter().enumerate() {
        let id = encoder.function(head);
        let function = &program.functions[id];
        let is_here = |it: &&Loop| it.head == head.node && it.contract.is_some();
        let Some(each) = function.loops.iter().find(is_here) else { continue };
        let after = visited[at + 1..].iter().find(|(next, _)| {
            encoder.function(*next) == id
                && function.nodes[head.node].exit.successors().any(|it| it == next.node)
        });
        let Some(&(_, after)) = after.filter(|_| !listed.contains(&each.header)) else { continue };
        let assumed = encoder.literals_since(after, Some(before));
        if !assumed.iter().any(|&it| used.contains(&encoder.terms.polarity(it).0)) {
            continue;
        }
        listed.push(each.header);
        let (location, mut facts) = (program.sources.locate(each.header), clauses(program, each));
        match invariants.iter_mut().find(|it| it.location == location) {
            Some(LoopInvariant { knowledge: Knowledge::Facts(found), .. }) => {
                found.retain(|fact| facts.iter().all(|it| it.text != fact.text));
                facts.append(found);
                *found = facts;
            }
            None if !facts.is_empty() => {
                invariants.push(LoopInvariant { location, knowledge: Knowledge::Facts(facts) });
            }
            _ => {}
        }
    }
}

/// The formulas of a loop's invariants as they are written, fit to stand between `&&`s.
fn clauses(program: &Program, each: &Loop) -> Vec<Fact> {
    let parts = each.contract.iter().flat_map(|contract| &contract.invariants);
    let mut clauses: Vec<_> = parts.map(|part| part.clause).collect();
    clauses.dedup();
    let fact = |clause| {
        // The lines of an annotation may start with `@` or `//@`.
        let lines = program.sources.text(clause).lines();
        let lines = lines.map(|line| line.split("// ").next().unwrap_or(line));
        let words = lines
            .flat_map(|line| line.trim_start_matches([' ', '\t', '/', '@']).split_whitespace());
        let text = words.collect::<Vec<_>>().join(" ");
        let text = text.strip_prefix("loop invariant").unwrap_or(&text).trim_matches([' ', ';']);
        let is_loose = ["||", "==>", "^^", "?", ";"].iter().any(|it| text.contains(it));
        Fact {
            variables: Vec::new(),
            text: if is_loose { format!("({text})") } else { text.into() },
        }
    };
    clauses.into_iter().map(fact).collect()
}
