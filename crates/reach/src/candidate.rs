//! Reads a model of the ground formulas as a heap.
//!
//! Only the terms that justify the formulas count. Their values are the addresses. Where the model
//! does not say what a link holds at one, the link goes to the next address in its order.

use invar_base::{HashMap, HashSet};
use invar_smt::{Evaluator, Model, Op, Sort, TermId, Value};

use crate::Field;
use crate::heap::{Heap, Word};
use crate::logic::{Logic, Meaning};
use crate::prover::Ground;

/// An address of the candidate.
pub(crate) struct Class {
    /// The term of the earliest generation that has this value.
    pub name: TermId,
    pub generation: u32,
    value: Value,
}

pub(crate) struct Candidate {
    /// Null comes first, and the others by generation.
    pub classes: Vec<Class>,
    /// The quantifiers that it takes to hold, and the closures that it relies on, with their values.
    pub claims: Vec<(TermId, bool)>,
    /// The reads and variables that count.
    known: Vec<(TermId, Value)>,
    addresses: HashMap<TermId, Word>,
}

/// A binary relation on a candidate's addresses.
pub(crate) type Order = Vec<Vec<bool>>;

impl Candidate {
    pub fn new(
        logic: &Logic,
        ground: &Ground,
        model: &Model,
        roots: &[TermId],
        evaluator: &mut Evaluator,
    ) -> Self {
        evaluator.clear();
        let (mut claims, mut known, mut pointers) = (Vec::new(), Vec::new(), Vec::new());
        for term in justify(logic, ground, model, roots, evaluator) {
            let (is_address, meaning) =
                (logic.terms.sort(term) == logic.address_sort(), logic.meaning(term));
            if !is_address && !matches!(logic.terms.op(term), Op::Apply(_)) {
                continue;
            }
            let value = evaluator.value(&logic.terms, model, term);
            match (logic.terms.op(term), meaning) {
                (_, Some(Meaning::ForAll(_))) if value.is_true() => claims.push((term, true)),
                (_, Some(Meaning::Closure(_))) => claims.push((term, value.is_true())),
                (Op::Apply(_), None | Some(Meaning::Read(_))) => known.push((term, value.clone())),
                _ => {}
            }
            if is_address {
                pointers.push((term, value.clone()));
            }
        }
        let mut ranks: Vec<u64> = (pointers.iter().zip(0..))
            .map(|((term, _), position)| ground.rank(logic, *term) << 24 | position)
            .collect();
        ranks.sort_unstable();
        let (mut classes, mut addresses) = (Vec::<Class>::new(), HashMap::default());
        for rank in ranks {
            let (name, value) = pointers[(rank & 0xff_ffff) as usize].clone();
            let address = classes.iter().position(|class| class.value == value);
            addresses.insert(name, address.unwrap_or(classes.len()));
            if address.is_none() {
                classes.push(Class { name, generation: ground.generation(name), value });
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

    /// What the model says of a free link's forest order, made reflexive.
    pub fn order(&self, logic: &Logic, model: &Model, link: Field) -> Order {
        let count = self.classes.len();
        let mut order: Order =
            (0..count).map(|lower| (0..count).map(|upper| lower == upper).collect()).collect();
        let find = |value: &Value| self.classes.iter().position(|class| class.value == *value);
        let listed = model.function(&logic.terms, logic.link_symbols(link).below);
        for (pair, _) in listed.into_iter().flatten().filter(|(_, holds)| holds.is_true()) {
            if let (Some(lower), Some(upper)) = (find(&pair[0]), find(&pair[1])) {
                order[lower][upper] = true;
            }
        }
        order
    }

    /// For each address, what the model says that a link holds there.
    pub fn successors(&self, logic: &Logic, link: Field) -> Vec<Option<Word>> {
        let mut successors = vec![None; self.classes.len()];
        successors[0] = Some(0);
        for &(term, _) in &self.known {
            if logic.meaning(term) == Some(Meaning::Read(link)) {
                successors[self.address(logic.terms.operands(term)[0])] = Some(self.address(term));
            }
        }
        successors
    }

    /// The heap that it stands for. Each order must be a forest's.
    pub fn complete(&self, logic: &mut Logic, orders: &[(Field, Order)]) -> Heap {
        let mut heap = Heap::new(self.classes.len() - 1);
        for (link, order) in orders {
            let height = |address: &Word| order[*address].iter().filter(|&&it| it).count();
            for (lower, next) in heap.free_table(logic, *link).iter_mut().enumerate() {
                let above = (0..order.len()).filter(|&upper| upper != lower && order[lower][upper]);
                *next = above.max_by_key(height).unwrap_or(0);
            }
        }
        for (term, value) in &self.known {
            let word = match logic.terms.sort(*term) {
                Sort::Bool => value.is_true().into(),
                Sort::Named(_) => self.address(*term),
                sort => logic.terms.constant(sort, value).index(),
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
fn justify(
    logic: &Logic,
    ground: &Ground,
    model: &Model,
    roots: &[TermId],
    evaluator: &mut Evaluator,
) -> Vec<TermId> {
    let terms = &logic.terms;
    let (mut order, mut seen) = (Vec::new(), HashSet::default());
    let mut pending = [roots, &[logic.null()]].concat();
    let mut waiting: Vec<_> = ground.lemmas.iter().collect();
    let mut holds = |formula| evaluator.holds(terms, model, formula);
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
