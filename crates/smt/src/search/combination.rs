//! Puts the theories' values together into one model, after de Moura and Bjørner, "Model-based
//! theory combination" (2008).
//!
//! Each sort has one source of values: the SAT solver, arithmetic, the circuits, the classes of the
//! congruence graph, or the networks of arrays. Where reads or applications then disagree though
//! their arguments have equal values, a lemma makes the search decide those equalities. So no
//! theory has to find the equalities that it implies.

use invar_base::{HashMap, IndexSet, IndexVec, Int};
use invar_sat::Solver;
use invar_terms::{Model, Op, Sort, TermId, Terms, Value};

use super::Theories;
use super::nodes::function_of;
use crate::arrays::{Clash, Edge, Network, Read, VertexId};
use crate::atoms::{EntryId, Kind};
use crate::congruence::NodeId;
use crate::theory::Verdict;

/// The values of the candidate model, numbered.
#[derive(Default)]
pub(super) struct Valuation {
    values: IndexSet<Value>,
    numbers: HashMap<EntryId, u32>,
    /// The classes of named sorts, in the order of their elements.
    classes: IndexSet<NodeId>,
    pub arrays: Vec<Arrays>,
}

/// The relevant arrays of one sort.
pub(super) struct Arrays {
    sort: Sort,
    pub nodes: IndexVec<VertexId, NodeId>,
    vertices: HashMap<NodeId, VertexId>,
    pub network: Network,
}

enum Disagreement {
    /// In the last of [`Valuation::arrays`].
    Reads(Vec<Clash>),
    Applications(Vec<[TermId; 2]>),
}

impl Disagreement {
    fn count(&self) -> usize {
        match self {
            Self::Reads(clashes) => clashes.len(),
            Self::Applications(pairs) => pairs.len(),
        }
    }
}

impl Arrays {
    /// The vertex of a node, joined to all other vertices of its class.
    fn vertex(&mut self, theories: &Theories, entry: EntryId) -> VertexId {
        let start = theories.atoms.entries[entry].node.expect("a needed array has a node");
        let (mut next, mut child) = (Some(start), None);
        while let Some(node) = next.take() {
            let vertex = *self.vertices.entry(node).or_insert_with(|| {
                next = theories.graph.proof_parent(node);
                self.nodes.push(node);
                self.network.add_vertex()
            });
            if let Some(child) = child.replace(vertex) {
                self.network.add_edge(child, Edge { to: vertex, label: None });
            }
        }
        self.vertices[&start]
    }
}

impl Theories {
    pub(super) fn combine(&mut self, terms: &mut Terms, sat: &mut Solver) -> Verdict {
        let mut disagreement = self.disagreement(terms, sat);
        if disagreement.is_some() && self.spread(terms, sat) {
            disagreement = self.disagreement(terms, sat);
        }
        let known = self.lemmas.len() + self.lemma_roots.len();
        match disagreement {
            None => return Verdict::Consistent,
            Some(found) if self.plans_to_scatter(terms, found.count()) => {
                sat.pause();
                return Verdict::Continue;
            }
            Some(Disagreement::Reads(clashes)) => self.add_array_lemmas(terms, sat, &clashes),
            Some(Disagreement::Applications(pairs)) => {
                pairs.into_iter().for_each(|pair| self.add_ackermann(terms, sat, pair));
            }
        }
        let is_new = self.lemmas.len() + self.lemma_roots.len() > known;
        debug_assert!(is_new, "a theory's values break a lemma");
        if is_new { Verdict::Continue } else { Verdict::Incomplete }
    }

    fn disagreement(&mut self, terms: &mut Terms, sat: &mut Solver) -> Option<Disagreement> {
        let Valuation { values, numbers, classes, arrays } = &mut self.valuation;
        values.clear();
        numbers.clear();
        classes.clear();
        arrays.clear();
        // The parts of a sort are older than it, so their values are known when it is checked.
        let mut sorts = Vec::new();
        for &id in &self.relevancy.arrays {
            let sort = terms.sort(self.atoms.entries[id].term);
            if let (Sort::Array(_), Err(place)) = (sort, sorts.binary_search(&sort)) {
                sorts.insert(place, sort);
            }
        }
        for sort in sorts {
            let mut arrays = self.network(terms, sat, sort);
            let clashes = arrays.network.clashes(self.valuation.values.len());
            sat.charge(std::mem::take(&mut arrays.network.work));
            self.valuation.arrays.push(arrays);
            if !clashes.is_empty() {
                return Some(Disagreement::Reads(clashes));
            }
        }
        let pairs = self.disagreeing_applications(terms, sat);
        sat.charge(10 * self.valuation.numbers.len() as u64);
        (!pairs.is_empty()).then_some(Disagreement::Applications(pairs))
    }

    fn network(&mut self, terms: &mut Terms, sat: &Solver, sort: Sort) -> Arrays {
        let (nodes, vertices, network) = Default::default();
        let mut arrays = Arrays { sort, nodes, vertices, network };
        let (mut reads, mut constants, mut store_count) = (Vec::new(), Vec::new(), 0);
        for place in 0..self.relevancy.arrays.len() {
            let id = self.relevancy.arrays[place];
            let term = self.atoms.entries[id].term;
            let own = (terms.sort(term) == sort).then(|| arrays.vertex(self, id));
            match (terms.op(term), own, self.atoms.operands(id)) {
                (Op::Select, _, &[base, index]) if terms.sort(terms.operands(term)[0]) == sort => {
                    let (array, index) =
                        (arrays.vertex(self, base), self.numbered(terms, sat, index));
                    reads.push(Read {
                        array,
                        index: Some(index),
                        element: self.numbered(terms, sat, id),
                    });
                }
                (Op::Store, Some(array), &[base, index, element]) => {
                    let (to, index) =
                        (arrays.vertex(self, base), Some(self.numbered(terms, sat, index)));
                    let element = self.numbered(terms, sat, element);
                    arrays.network.add_edge(array, Edge { to, label: index });
                    arrays.network.add_read(Read { array, index, element });
                    store_count += 1;
                }
                (Op::ConstantArray, Some(array), &[element]) => {
                    constants.push(Read {
                        array,
                        index: None,
                        element: self.numbered(terms, sat, element),
                    });
                }
                _ => {}
            }
        }
        let (index_sort, _) = terms.array_parts(sort);
        let index_count = terms.cardinality(index_sort);
        for constant in constants {
            if index_count > store_count {
                arrays.network.add_read(constant);
                continue;
            }
            // The stores may cover every index, so that nothing is left of the constant.
            for nth in 0..index_count {
                let value = terms.nth_value(index_sort, nth);
                let term = terms.constant(index_sort, &value);
                let index = Some((term, self.valuation.values.insert_full(value).0 as u32));
                arrays.network.add_read(Read { index, ..constant });
            }
        }
        reads.into_iter().for_each(|read| arrays.network.add_read(read));
        arrays
    }

    /// Whether the model lists the term. The witnesses that only lemmas mention are left out: they
    /// need not be functions of their arrays.
    fn is_listed(&self, terms: &Terms, id: EntryId) -> bool {
        let entry = &self.atoms.entries[id];
        entry.need.is_live() || terms.op(entry.term) != Op::Difference
    }

    fn disagreeing_applications(&mut self, terms: &Terms, sat: &Solver) -> Vec<[TermId; 2]> {
        let (mut pairs, mut table) = (Vec::new(), HashMap::<Vec<u32>, EntryId>::default());
        for place in 0..self.relevancy.symbols.len() {
            let id = self.relevancy.symbols[place];
            let term = self.atoms.entries[id].term;
            let Some(function) = function_of(terms, term) else { continue };
            // The graph has compared all that it alone gives values to.
            let is_plain = |term: &TermId| matches!(terms.sort(*term), Sort::Named(_) | Sort::Bool);
            if !self.is_listed(terms, id)
                || is_plain(&term) && terms.operands(term).iter().all(is_plain)
            {
                continue;
            }
            let mut key = vec![function];
            for index in 0..self.atoms.operands(id).len() {
                let (argument, number) = self.numbered(terms, sat, self.atoms.operands(id)[index]);
                key.push(number);
                // `Difference` is one function for each sort of arrays.
                if let Sort::Array(sort) = terms.sort(argument) {
                    key.push(sort.raw());
                }
            }
            let first = *table.entry(key).or_insert(id);
            if first != id && self.numbered(terms, sat, first).1 != self.numbered(terms, sat, id).1
            {
                pairs.push([self.atoms.entries[first].term, term]);
            }
        }
        pairs
    }

    /// A relevant term, and the number of its value.
    fn numbered(&mut self, terms: &Terms, sat: &Solver, id: EntryId) -> (TermId, u32) {
        let number = self.valuation.numbers.get(&id).copied().unwrap_or_else(|| {
            let value = self.value(terms, sat, id);
            let number = self.valuation.values.insert_full(value).0 as u32;
            self.valuation.numbers.insert(id, number);
            number
        });
        (self.atoms.entries[id].term, number)
    }

    fn value(&mut self, terms: &Terms, sat: &Solver, id: EntryId) -> Value {
        let entry = &self.atoms.entries[id];
        let node = || entry.node.expect("a needed term of this sort has a node");
        if let Some(number) = terms.as_number(entry.term) {
            return Value::Number(number.clone());
        }
        match terms.sort(entry.term) {
            Sort::Bool => Value::Bool(self.atoms.truth(sat, id) == Some(true)),
            Sort::Int => Value::Number(self.arithmetic.value(terms, entry.term)),
            Sort::Bits(_) => self.bits.value(terms, sat, entry.term),
            Sort::Named(_) => {
                let root = self.graph.root(node());
                Value::Number(terms.as_number(self.graph.term(root)).cloned().unwrap_or_else(
                    || {
                        &self.first_free_element
                            + Int::from(self.valuation.classes.insert_full(root).0)
                    },
                ))
            }
            sort @ Sort::Array(_) => {
                let Valuation { values, arrays, .. } = &mut self.valuation;
                let arrays = arrays.iter_mut().find(|arrays| arrays.sort == sort);
                let arrays = arrays.expect("the arrays of a sort are checked before they are used");
                arrays.network.value(terms, sort, values, arrays.vertices[&node()])
            }
        }
    }

    pub(super) fn fill_model(&mut self, terms: &Terms, sat: &mut Solver, model: &mut Model) {
        for place in 0..self.relevancy.symbols.len() {
            let id = self.relevancy.symbols[place];
            if !self.is_listed(terms, id) {
                continue;
            }
            let mut arguments = Vec::new();
            for index in 0..self.atoms.operands(id).len() {
                arguments.push(self.value(terms, sat, self.atoms.operands(id)[index]));
            }
            let value = self.value(terms, sat, id);
            let entry = &self.atoms.entries[id];
            sat.charge(if entry.kind == Kind::Variable { 5 } else { 20 });
            model.set(terms, entry.term, arguments, value);
        }
        for arrays in &mut self.valuation.arrays {
            sat.charge(std::mem::take(&mut arrays.network.work));
        }
    }
}
