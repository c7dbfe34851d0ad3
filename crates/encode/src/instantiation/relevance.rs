//! The part of a model that makes some formulas true (de Moura and Bjørner, "Relevancy
//! propagation", 2007), and what it has said of array elements and of applications.
//!
//! An element is followed down the stores and choices that the model makes, to the array or the
//! store that *holds* it. Two reads are of one element if they have one holder and one index.

use invar_base::{HashMap, IndexMap};
use invar_smt::terms::{Evaluator, Model, Op, Sort, Symbol, TermId, Terms, Value};

use crate::Encoder;

/// A term that the model rests on, and how many instances it took to come by it.
#[derive(Clone, Copy)]
pub(super) struct Ground {
    pub term: TermId,
    pub generation: u32,
}

/// What holds the elements of all blocks in pools, which are not told apart.
const POOLED: TermId = Terms::TRUE;

pub(super) struct Relevance<'m> {
    model: &'m Model,
    pub evaluator: Evaluator,
    /// With their generations.
    pub terms: HashMap<TermId, u32>,
    /// The index of each element that is read, by its holder and the index's value.
    pub elements: IndexMap<(TermId, Value), Ground>,
    /// By the function and the values of the arguments.
    pub applications: IndexMap<(Symbol, Vec<Value>), Ground>,
    settled: HashMap<TermId, bool>,
}

impl<'m> Relevance<'m> {
    pub fn new(model: &'m Model) -> Self {
        let (evaluator, terms, elements, applications, settled) = Default::default();
        Self { model, evaluator, terms, elements, applications, settled }
    }

    pub fn value(&mut self, terms: &Terms, term: TermId) -> Value {
        match terms.as_number(term) {
            Some(number) => Value::Number(number.clone()),
            None => self.evaluator.value(terms, self.model, term).clone(),
        }
    }

    pub fn holds(&mut self, terms: &Terms, formula: TermId) -> bool {
        self.evaluator.holds(terms, self.model, formula)
    }

    fn key(&mut self, terms: &Terms, symbol: Symbol, term: TermId) -> (Symbol, Vec<Value>) {
        (symbol, terms.operands(term).iter().map(|&it| self.value(terms, it)).collect())
    }

    /// The holder of an element and its index there. The terms that decide it go to `met`.
    fn holder(
        &mut self,
        encoder: &mut Encoder,
        [mut array, mut index]: [TermId; 2],
        met: &mut Vec<TermId>,
    ) -> (TermId, TermId) {
        loop {
            encoder.work += 4;
            let terms = &encoder.terms;
            let operands = terms.operands(array);
            array = match terms.op(array) {
                Op::Ite => {
                    met.push(operands[0]);
                    operands[if self.holds(terms, operands[0]) { 1 } else { 2 }]
                }
                Op::Store if self.value(terms, operands[1]) != self.value(terms, index) => {
                    met.push(operands[1]);
                    operands[0]
                }
                Op::Store | Op::ConstantArray => {
                    met.extend(&operands[usize::from(operands.len() > 1)..]);
                    return (array, index);
                }
                Op::Select => {
                    met.push(array);
                    return (POOLED, index);
                }
                _ => {
                    let Some(splice) = encoder.splice_of(array) else { return (array, index) };
                    let [is_inside, is_outside, from] = encoder.splice_cases(&splice, index);
                    met.push(is_inside);
                    if self.holds(&encoder.terms, is_inside) {
                        index = from;
                        splice.source
                    } else if self.holds(&encoder.terms, is_outside) {
                        splice.old
                    } else {
                        return (array, index);
                    }
                }
            };
        }
    }

    /// Takes in what gives a term its value.
    pub fn add(&mut self, encoder: &mut Encoder, root: TermId, generation: u32) {
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            let terms = &encoder.terms;
            if terms.is_constant(term) || self.terms.contains_key(&term) {
                continue;
            }
            encoder.work += 12;
            self.terms.insert(term, generation);
            let (operands, is_array) =
                (terms.operands(term), matches!(terms.sort(term), Sort::Array(_)));
            match terms.op(term) {
                Op::And if !self.holds(terms, term) => {
                    let mut reasons = operands.to_vec();
                    reasons.retain(|&operand| !self.holds(terms, operand));
                    pending.extend(reasons.into_iter().min_by_key(|&it| self.weight(encoder, it)));
                }
                Op::Ite => {
                    let taken = if self.holds(terms, operands[0]) { 1 } else { 2 };
                    pending.extend([operands[0], operands[taken]]);
                }
                Op::Select if !is_array => {
                    let read = [operands[0], operands[1]];
                    pending.push(read[1]);
                    let (holder, index) = self.holder(encoder, read, &mut pending);
                    self.add_element(&encoder.terms, holder, Ground { term: index, generation });
                }
                op => {
                    pending.extend(operands);
                    match op {
                        Op::Apply(symbol) if !operands.is_empty() || encoder.is_mention(term) => {
                            let key = self.key(terms, symbol, term);
                            self.applications.entry(key).or_insert(Ground { term, generation });
                        }
                        Op::Store => self.add_element(
                            terms,
                            POOLED,
                            Ground { term: operands[1], generation },
                        ),
                        _ => {}
                    }
                }
            }
        }
    }

    fn add_element(&mut self, terms: &Terms, holder: TermId, index: Ground) {
        let key = (holder, self.value(terms, index.term));
        self.elements.entry(key).or_insert(index);
    }

    /// How much a formula would add, roughly: least if it is there already or is plain arithmetic.
    fn weight(&self, encoder: &Encoder, formula: TermId) -> usize {
        const MOST_LOOKED_AT: usize = 24;
        let (mut pending, mut weight) = (vec![formula], 0);
        for _ in 0..MOST_LOOKED_AT {
            let Some(term) = pending.pop() else { return weight };
            let operands = encoder.terms.operands(term);
            match encoder.terms.op(term) {
                _ if self.terms.contains_key(&term) => {}
                Op::Apply(_) if encoder.is_mention(term) => weight += 8,
                Op::Select => weight += 1,
                Op::Apply(_) => weight += operands.len().min(1),
                _ => pending.extend(operands.iter().filter(|&&it| !encoder.terms.is_constant(it))),
            }
        }
        weight + 4
    }

    /// The holders that an array's elements may have, each with what an index gains on the way.
    pub fn holders(
        &mut self,
        encoder: &mut Encoder,
        array: TermId,
    ) -> Vec<(TermId, Option<TermId>)> {
        const MOST_HOLDERS: usize = 64;
        let (mut found, mut next) = (vec![(array, None)], 0);
        while let Some(&(array, shift)) = found.get(next).filter(|_| next < MOST_HOLDERS) {
            next += 1;
            let terms = &encoder.terms;
            let operands = terms.operands(array);
            match terms.op(array) {
                Op::Ite => found
                    .push((operands[if self.holds(terms, operands[0]) { 1 } else { 2 }], shift)),
                Op::Store => found.push((operands[0], shift)),
                Op::Select => found.push((POOLED, shift)),
                _ => {
                    let Some(splice) = encoder.splice_of(array) else { continue };
                    let (sort, _) = terms.array_parts(terms.sort(array));
                    let start = shift.unwrap_or_else(|| encoder.terms.number(sort, 0.into()));
                    let [_, _, further] = encoder.splice_cases(&splice, start);
                    found.extend([(splice.old, shift), (splice.source, Some(further))]);
                }
            }
        }
        found
    }

    /// Whether a term has its value by elements and applications that the model rests on. Any other
    /// has a default, which means nothing.
    pub fn is_settled(&mut self, encoder: &mut Encoder, root: TermId) -> bool {
        let terms = &encoder.terms;
        let is_known = |term| {
            matches!(terms.sort(term), Sort::Array(_))
                || terms.is_constant(term)
                || self.terms.contains_key(&term)
                || self.settled.contains_key(&term)
        };
        for term in terms.post_order(&[root], &is_known) {
            encoder.work += 12;
            let is_settled = self.settles(encoder, term);
            self.settled.insert(term, is_settled);
        }
        self.was_settled(root)
    }

    /// Whether [`Self::is_settled`] has met a term and found that it is not.
    pub fn is_unsettled(&self, term: TermId) -> bool {
        !self.was_settled(term)
    }

    fn was_settled(&self, term: TermId) -> bool {
        self.settled.get(&term) != Some(&false)
    }

    fn settles(&mut self, encoder: &mut Encoder, term: TermId) -> bool {
        let terms = &encoder.terms;
        let operands = terms.operands(term);
        let are_settled = operands.iter().all(|&operand| self.was_settled(operand));
        match terms.op(term) {
            Op::And if !are_settled => {
                operands.iter().any(|&it| self.was_settled(it) && !self.holds(terms, it))
            }
            Op::Ite if self.was_settled(operands[0]) => {
                let taken = if self.holds(terms, operands[0]) { 1 } else { 2 };
                self.was_settled(operands[taken])
            }
            _ if !are_settled => false,
            Op::Select => {
                let (holder, index) =
                    self.holder(encoder, [operands[0], operands[1]], &mut Vec::new());
                let key = (holder, self.value(&encoder.terms, index));
                if !self.elements.contains_key(&key) {
                    return false;
                }
                // The model need not follow a splice at an index that the solver has not seen.
                let held =
                    if holder == POOLED { term } else { encoder.terms.select(holder, index) };
                self.value(&encoder.terms, held) == self.value(&encoder.terms, term)
            }
            Op::Apply(symbol) if !operands.is_empty() || encoder.is_mention(term) => {
                let key = self.key(terms, symbol, term);
                self.applications.contains_key(&key)
            }
            _ => true,
        }
    }
}
