//! The axioms of a link's forest order, of which only the instances that a candidate breaks are made.
//!
//! The order is transitive and antisymmetric, what lies above an address is a chain, null is a tree
//! of its own, and an address with another above it links to the lowest of those.

use invar_smt::TermId;

use crate::Field;
use crate::candidate::{Candidate, Order};
use crate::logic::Logic;

/// More in one round mostly repeat each other.
const MOST_CLAUSES: usize = 150;

/// What a link holds at an address is null, above it, or below it where a cycle is cut there.
pub(crate) fn successor_axiom(logic: &mut Logic, link: Field, at: TermId, is_top: bool) -> TermId {
    let next = logic.read(link, at);
    let mut cases = vec![logic.is_null(next), logic.below(link, next, at)];
    if !is_top {
        cases.push(logic.below(link, at, next));
    }
    logic.terms.any(&cases)
}

pub(crate) fn broken_axioms(
    logic: &mut Logic,
    candidate: &Candidate,
    link: Field,
    order: &Order,
) -> Vec<TermId> {
    let mut clauses = Vec::new();
    let successors = candidate.successors(logic, link);
    let below = |logic: &mut Logic, a, b| logic.below(link, candidate.name(a), candidate.name(b));
    let above = |a: usize| (0..order.len()).filter(move |&b| b != a && order[a][b]);
    for (a, b) in (0..order.len()).flat_map(|a| above(a).map(move |b| (a, b))) {
        let (lower, upper) = (candidate.name(a), candidate.name(b));
        let mut add = |logic: &mut Logic, premise: (usize, usize), conclusion| {
            let premises = [below(logic, a, b), below(logic, premise.0, premise.1)];
            let premise = logic.terms.all(&premises);
            clauses.push(logic.terms.implies(premise, conclusion));
        };
        if a == 0 || b == 0 || order[b][a] {
            let equal = logic.terms.equal(lower, upper);
            add(logic, if order[b][a] { (b, a) } else { (a, b) }, equal);
            continue;
        }
        for c in above(b).filter(|&c| !order[a][c]) {
            let conclusion = below(logic, a, c);
            add(logic, (b, c), conclusion);
        }
        for c in above(a).filter(|&c| c > b && !order[b][c] && !order[c][b]) {
            let cases = [below(logic, b, c), below(logic, c, b)];
            let conclusion = logic.terms.any(&cases);
            add(logic, (a, c), conclusion);
        }
        if successors[a].is_some_and(|next| !order[next][b] || !order[a][next] || next == a) {
            let next = logic.read(link, lower);
            let between = [
                logic.below(link, lower, next),
                logic.below(link, next, upper),
                logic.terms.not_equal(lower, next),
            ];
            let cases = [logic.terms.equal(lower, upper), logic.terms.all(&between)];
            let conclusion = logic.terms.any(&cases);
            add(logic, (a, b), conclusion);
        }
        if clauses.len() > MOST_CLAUSES {
            break;
        }
    }
    clauses
}
