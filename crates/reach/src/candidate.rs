//! Reads a model of the ground formulas as a heap.
//!
//! Only the terms that justify the formulas count. Their values are the addresses. Where the model
//! does not say what a link holds at one, the link goes to the next address in its order.

use invar_base::{HashMap, HashSet};
use invar_smt::{Op, Sort, TermId};

use crate::Field;
use crate::ground::Ground;
use crate::heap::{Heap, Word};
use crate::logic::{Logic, Meaning};
use crate::prover::{Ages, Lemma};

/// An address of the candidate.
pub(crate) struct Class {
    /// The term of the earliest generation that has this value.
    pub name: TermId,
    pub generation: u32,
    id: usize,
}

pub(crate) struct Candidate {
    /// Null comes first, and the others by generation.
    pub classes: Vec<Class>,
    /// The quantifiers that it takes to hold, and the closures that it relies on, with their values.
    pub claims: Vec<(TermId, bool)>,
    /// The reads and variables that count.
    known: Vec<TermId>,
    addresses: HashMap<TermId, Word>,
}

impl Candidate {
    /// `terms` are those that [`justify`] gives.
    pub fn new(logic: &Logic, ground: &Ground, ages: &Ages, terms: &[TermId]) -> Self {
        let (mut claims, mut known, mut ranks) = (Vec::new(), Vec::new(), Vec::new());
        for &term in terms {
            match (logic.terms.op(term), logic.meaning(term)) {
                (_, Some(Meaning::ForAll(_))) if ground.holds(term) => claims.push((term, true)),
                (_, Some(Meaning::Closure(_))) => claims.push((term, ground.holds(term))),
                (Op::Apply(_), None | Some(Meaning::Read(_))) => known.push(term),
                _ => {}
            }
            if logic.terms.sort(term) == logic.address_sort() {
                ranks.push(ages.rank(logic, term) << 32 | u64::from(term.raw()));
            }
        }
        ranks.sort_unstable();
        let (mut classes, mut addresses) = (Vec::<Class>::new(), HashMap::default());
        for name in ranks.into_iter().map(|rank| TermId::from_raw(rank as u32)) {
            let id = ground.class(name);
            let address = classes.iter().position(|class| class.id == id);
            addresses.insert(name, address.unwrap_or(classes.len()));
            if address.is_none() {
                classes.push(Class { name, generation: ages.generation(name), id });
            }
        }
        Self { classes, claims, known, addresses }
    }

    pub fn address(&self, term: TermId) -> Word {
        self.addresses[&term]
    }

    pub fn name(&self, address: Word) -> TermId {
        self.classes[address].name
    }

    /// For each address, what the model says that a link holds there.
    pub fn successors(&self, logic: &Logic, link: Field) -> Vec<Option<Word>> {
        let mut successors = vec![None; self.classes.len()];
        successors[0] = Some(0);
        for &term in &self.known {
            if logic.meaning(term) == Some(Meaning::Read(link)) {
                successors[self.address(logic.terms.operands(term)[0])] = Some(self.address(term));
            }
        }
        successors
    }

    /// The heap that it stands for.
    pub fn complete(&self, logic: &mut Logic, ground: &Ground) -> Heap {
        let mut heap = Heap::new(self.classes.len() - 1);
        let ids: Vec<usize> = self.classes.iter().map(|class| class.id).collect();
        for (position, link) in ground.ordered.iter().enumerate() {
            let order = ground.order(position, &ids);
            let height = |address: &Word| order[*address].iter().filter(|&&it| it).count();
            for (lower, next) in heap.free_table(logic, *link).iter_mut().enumerate() {
                let above = (0..order.len()).filter(|&upper| upper != lower && order[lower][upper]);
                *next = above.max_by_key(height).unwrap_or(0);
            }
        }
        for term in &self.known {
            let word = match logic.terms.sort(*term) {
                Sort::Bool => ground.holds(*term).into(),
                Sort::Named(_) => self.address(*term),
                sort => {
                    let value = ground.number_value(logic, *term);
                    logic.terms.constant(sort, &value).index()
                }
            };
            if let Some(Meaning::Read(field)) = logic.meaning(*term) {
                let at = self.address(logic.terms.operands(*term)[0]);
                heap.free_table(logic, field)[at] = word;
            } else {
                heap.set_variable(*term, word);
            }
        }
        heap
    }
}

/// The terms whose values make the roots true, and the lemmas about those terms as well.
pub(crate) fn justify(
    logic: &Logic,
    ground: &Ground,
    lemmas: &[Lemma],
    roots: &[TermId],
) -> Vec<TermId> {
    let terms = &logic.terms;
    let (mut order, mut seen) = (Vec::new(), HashSet::default());
    let mut pending = [roots, &[logic.null()]].concat();
    let mut waiting: Vec<_> = lemmas.iter().collect();
    let holds = |formula| ground.holds(formula);
    while !pending.is_empty() {
        while let Some(term) = pending.pop() {
            if !seen.insert(term) {
                continue;
            }
            order.push(term);
            let operands = terms.operands(term);
            match terms.op(term) {
                Op::Ite => {
                    pending.extend([operands[0], operands[2 - usize::from(holds(operands[0]))]])
                }
                Op::And if !holds(term) => {
                    let reasons = operands.iter().copied().filter(|&operand| !holds(operand));
                    pending.extend(reasons.min_by_key(|reason| !seen.contains(reason)));
                }
                _ => pending.extend(operands),
            }
        }
        waiting.retain(|lemma| {
            let is_due = lemma.subjects.iter().all(|subject| seen.contains(subject));
            if is_due && holds(lemma.guard) {
                pending.push(lemma.conclusion);
            }
            !is_due
        });
    }
    order
}
