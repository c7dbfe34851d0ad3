//! Finds where a candidate's heap breaks the quantifiers and closures that it claims, and makes the
//! lemmas that rule this out: model-based instantiation (Ge and de Moura, 2009).

use invar_smt::{TermId, Terms};

use crate::BinderId;
use crate::binder::Binder;
use crate::candidate::Candidate;
use crate::heap::{Heap, Word};
use crate::logic::{Logic, Meaning};
use crate::prover::Lemma;

/// For one claim in one round.
const MOST_BREACHES: usize = 24;

/// The body of a quantifier that should hold is false at these addresses.
pub(crate) struct Breach {
    pub binder: BinderId,
    atom: TermId,
    arguments: Vec<TermId>,
    pub addresses: Vec<Word>,
}

impl Breach {
    /// The terms that the instance is taken at.
    pub fn subjects(&self) -> &[TermId] {
        &self.arguments
    }

    pub fn instance(&self, logic: &mut Logic) -> Lemma {
        let conclusion =
            logic.binders[self.binder].clone().instance(&mut logic.terms, &self.arguments);
        let subjects = [&[self.atom], &self.arguments[..]].concat();
        Lemma { subjects, guard: self.atom, conclusion }
    }
}

/// The breaches of a quantifier, and of those inside it that make it false.
pub(crate) fn breaches(
    logic: &mut Logic,
    candidate: &Candidate,
    heap: &mut Heap,
    atom: TermId,
) -> Vec<Breach> {
    let (mut found, mut pending) = (Vec::new(), vec![atom]);
    while let Some(atom) = pending.pop() {
        let Some(Meaning::ForAll(id)) = logic.meaning(atom) else { continue };
        let (binder, outer) = (logic.binders[id].clone(), logic.terms.operands(atom).to_vec());
        let values: Vec<Word> = outer.iter().map(|&term| candidate.address(term)).collect();
        let (mut slots, mut inner) = (heap.enter(logic, id, &values), Vec::new());
        for address in 0..=heap.size() {
            slots[outer.len()] = address;
            if found.len() >= MOST_BREACHES || heap.run(logic, &binder, &mut slots) {
                continue;
            }
            let arguments = [&outer[..], &[candidate.name(address)]].concat();
            for (step, &value) in binder.steps.iter().zip(&slots[binder.first_step()..]) {
                let is_quantifier = matches!(logic.meaning(step.term), Some(Meaning::ForAll(_)));
                if is_quantifier && step.is_positive && value == 0 {
                    let operands: Option<Vec<TermId>> =
                        step.slots.iter().map(|&slot| arguments.get(slot).copied()).collect();
                    inner
                        .extend(operands.map(|operands| logic.terms.rebuild(step.term, &operands)));
                }
            }
            found.push(Breach {
                binder: id,
                atom,
                arguments,
                addresses: slots[..=outer.len()].to_vec(),
            });
        }
        pending.extend(inner.into_iter().rev());
    }
    found
}

/// The lemma that rules out a claim about a closure, if the heap belies it. A path shows that it
/// holds. A set that no step leaves shows that it does not (`NoExit` in Lev-Ami and others,
/// "Simulating reachability using first-order logic", 2005).
pub(crate) fn closure_lemma(
    logic: &mut Logic,
    candidate: &Candidate,
    heap: &mut Heap,
    (atom, holds): (TermId, bool),
) -> Option<Lemma> {
    let Some(Meaning::Closure(id)) = logic.meaning(atom) else { return None };
    let ends: [TermId; 2] = logic.terms.operands(atom).try_into().ok()?;
    let ([from, to], width) = (ends.map(|end| candidate.address(end)), heap.size() + 1);
    if holds && heap.closure(logic, id)[from * width + to] {
        return None;
    }
    let mut related = heap.steps(logic, id);
    for &(other, _) in candidate.claims.iter().filter(|claim| claim.1 && !holds) {
        if let (Some(Meaning::Closure(other_id)), &[a, b]) =
            (logic.meaning(other), logic.terms.operands(other))
        {
            related[candidate.address(a) * width + candidate.address(b)] |= other_id == id;
        }
    }
    // Each address that is reached, with the position here of the one that it is reached from.
    let (mut reached, mut next) = (vec![(from, 0)], 0);
    while let Some(&(at, _)) = reached.get(next) {
        for successor in (0..width).filter(|successor| related[at * width + successor]) {
            if reached.iter().all(|known| known.0 != successor) {
                reached.push((successor, next));
            }
        }
        next += 1;
    }
    let mut names: Vec<TermId> = reached.iter().map(|it| candidate.name(it.0)).collect();
    names[0] = ends[0];
    let step = logic.binders[id].clone();
    let (guard, conclusion) = if holds {
        (atom, no_exit(logic, &step, &names, ends[1]))
    } else {
        let mut position = reached.iter().position(|known| known.0 == to)?;
        let mut path = vec![logic.terms.equal(names[position], ends[1])];
        while position > 0 {
            let pair = [names[reached[position].1], names[position]];
            let mut ways = vec![step.instance(&mut logic.terms, &pair)];
            ways.push(logic.terms.rebuild(atom, &pair));
            path.push(logic.terms.any(&ways));
            position = reached[position].1;
        }
        let path = logic.terms.all(&path);
        (logic.terms.not(atom), logic.terms.not(path))
    };
    names.push(atom);
    Some(Lemma { subjects: names, guard, conclusion })
}

/// `goal` is a member, or a step leaves the members.
fn no_exit(logic: &mut Logic, step: &Binder, members: &[TermId], goal: TermId) -> TermId {
    let outside = logic.address();
    let is_member = |terms: &mut Terms, term| {
        let cases: Vec<TermId> = members.iter().map(|&member| terms.equal(member, term)).collect();
        terms.any(&cases)
    };
    let terms = &mut logic.terms;
    let steps: Vec<TermId> =
        members.iter().map(|&it| step.instance(terms, &[it, outside])).collect();
    let (is_entered, is_inside) = (terms.any(&steps), is_member(terms, outside));
    let is_outside = terms.not(is_inside);
    let (leaves, arrives) = (terms.and(is_entered, is_outside), is_member(terms, goal));
    terms.or(arrives, leaves)
}
