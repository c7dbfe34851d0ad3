//! Learns what all branches of a disjunction have in common: literals, and equalities that follow
//! by transitivity. Without it, a chain of n "diamonds" has 2^n cases that differ in nothing that
//! matters (Strichman and Rozanov, "Generating minimum transitivity constraints in P-time for
//! deciding equality logic", 2007).

use invar_base::{Fuel, HashMap, IndexSet};
use invar_terms::{Op, Sort, TermId, Terms};

use crate::partition::Partition;

/// The most conjuncts of a branch that are looked at, since branches may share a long path.
const MOST_CONJUNCTS: usize = 64;

/// Appends consequences of `formula`, if it is a disjunction or an `Ite`.
pub(super) fn add_common_facts(
    terms: &mut Terms,
    formula: TermId,
    facts: &mut Vec<TermId>,
    fuel: &Fuel,
) {
    let (atom, holds) = terms.polarity(formula);
    let branches = match terms.op(atom) {
        Op::And if !holds => terms.operands(atom),
        Op::Ite => &terms.operands(atom)[1..],
        _ => return,
    };
    let is_conjunction = |&branch: &TermId| {
        let (inner, is_positive) = terms.polarity(branch);
        terms.op(inner) == Op::And && is_positive == holds
    };
    if !branches.iter().any(is_conjunction) {
        return;
    }
    // Each term that equals another in every branch so far, with the number of its class.
    let mut common: Vec<(TermId, u32)> = Vec::new();
    for (place, &branch) in branches.iter().enumerate() {
        let (members, mut classes) = classes_of(terms, branch, holds);
        fuel.charge(20 + 6 * members.len() as u64);
        if place == 0 {
            common.extend(members.iter().map(|&term| (term, 0)));
        }
        let (mut refined, mut sizes) = (HashMap::<(u32, u32), u32>::default(), Vec::new());
        common.retain_mut(|(term, class)| {
            let Some(member) = members.get_index_of(term) else { return false };
            *class = *refined.entry((*class, classes.find(member as u32))).or_insert_with(|| {
                sizes.push(0);
                sizes.len() as u32 - 1
            });
            sizes[*class as usize] += 1;
            true
        });
        common.retain(|&(_, class)| sizes[class as usize] > 1);
        if common.is_empty() {
            return;
        }
    }
    for (place, &(term, class)) in common.iter().enumerate() {
        if let Some(&(first, _)) = common[..place].iter().find(|(_, other)| *other == class) {
            facts.push(terms.equal(first, term));
        }
    }
}

/// The terms that are equal if `branch` has this value. An atom is equal to its truth value.
fn classes_of(terms: &Terms, branch: TermId, holds: bool) -> (IndexSet<TermId>, Partition) {
    let (mut members, mut classes) = (IndexSet::default(), Partition::default());
    let mut unite = |left, right| {
        classes.unite(members.insert_full(left).0 as u32, members.insert_full(right).0 as u32);
    };
    let mut pending = vec![(branch, holds)];
    for _ in 0..MOST_CONJUNCTS {
        let Some((formula, holds)) = pending.pop() else { break };
        match (terms.op(formula), terms.operands(formula)) {
            (Op::Not, &[atom]) => pending.push((atom, !holds)),
            (Op::And, parts) if holds => {
                pending.extend(parts.iter().take(MOST_CONJUNCTS).map(|&part| (part, true)));
            }
            (Op::Equal, &[left, right]) if holds && terms.sort(left) != Sort::Bool => {
                unite(left, right)
            }
            _ => unite(Terms::bool(holds), formula),
        }
    }
    (members, classes)
}
