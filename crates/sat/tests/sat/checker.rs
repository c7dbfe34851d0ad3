//! A checker of resolution proofs that shares no code with the solver.

use std::collections::{BTreeMap, BTreeSet};

use invar_sat::{Lit, Solver, Step, Tag};

/// Checks that the proof derives a clause of negated core literals from clauses that `is_given`.
pub fn check_refutation(solver: &Solver, is_given: impl Fn(Tag, &[Lit]) -> bool) {
    let proof = solver.proof().expect("proofs are on");
    let Some(conclusion) = proof.conclusion() else {
        return assert!(matches!(*solver.core(), [one, other] if one == !other));
    };
    let mut clauses: BTreeMap<_, BTreeSet<Lit>> = BTreeMap::new();
    for id in proof.used_steps() {
        let clause = match proof.step(id) {
            Step::Given { tag, literals } => {
                assert!(if tag == Tag::TRUTH {
                    literals == [Lit::TRUE]
                } else {
                    is_given(tag, literals)
                });
                literals.iter().copied().collect()
            }
            Step::Chain { first, links } => {
                let mut resolvent = clauses[&first].clone();
                for link in links {
                    assert!(resolvent.remove(&!link.pivot), "the resolvent lacks the pivot");
                    assert!(
                        clauses[&link.with].contains(&link.pivot),
                        "the premise lacks the pivot"
                    );
                    resolvent.extend(clauses[&link.with].iter().filter(|&&lit| lit != link.pivot));
                }
                resolvent
            }
        };
        clauses.insert(id, clause);
    }
    assert!(clauses[&conclusion].iter().all(|&lit| solver.core().contains(&!lit)));
}
