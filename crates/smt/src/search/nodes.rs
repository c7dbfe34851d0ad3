//! Introduces each new term to the theories that must know of it.

use invar_base::Int;
use invar_sat::{Lit, Solver};
use invar_terms::{Op, Sort, TermId, Terms};

use super::Theories;
use crate::atoms::{Entry, EntryId, Kind, Need};
use crate::congruence::{Bearing, NodeId};
use crate::theory::Host;

/// A number for the function that a term applies, if the graph treats it as an application.
pub(super) fn function_of(terms: &Terms, term: TermId) -> Option<u32> {
    match terms.op(term) {
        Op::Select => Some(0),
        Op::Store => Some(1),
        Op::Difference => Some(2),
        Op::Apply(symbol) if !terms.operands(term).is_empty() => Some(3 + symbol.raw()),
        _ => None,
    }
}

impl Theories {
    /// Called once for each term, when it is first needed.
    pub(super) fn introduce(&mut self, terms: &mut Terms, sat: &mut Solver, id: EntryId) {
        let Entry { term, kind, .. } = self.atoms.entries[id];
        match kind {
            Kind::IntegerAtom | Kind::BitsAtom | Kind::Equality => {
                self.introduce_atom(terms, sat, id)
            }
            Kind::Application | Kind::Array => {
                self.has_functions = true;
                for equality in std::mem::take(&mut self.unlinked) {
                    self.link_sides(terms, sat, equality);
                }
                self.node(terms, sat, id);
                self.share(terms, sat, term);
                for index in 0..terms.operands(term).len() {
                    self.share(terms, sat, terms.operands(term)[index]);
                }
                if let Some([left, right]) = terms.matches(term, Op::Difference) {
                    let (this, that) = (terms.select(left, term), terms.select(right, term));
                    let (same, differ) = (terms.equal(left, right), terms.not_equal(this, that));
                    let axiom = terms.or(same, differ);
                    let root = self.assert(terms, sat, axiom, None, Need::LEMMA);
                    self.atoms.entries[id].companion = Some(root);
                }
            }
            _ if matches!(terms.sort(term), Sort::Named(_) | Sort::Array(_)) => {
                let node = self.node(terms, sat, id);
                if let (Kind::Ite, &[condition, then, otherwise]) = (kind, self.atoms.operands(id))
                {
                    let condition = self.atoms.literal_of(terms, sat, condition);
                    for (branch, lit) in [(then, condition), (otherwise, !condition)] {
                        let branch = self.node(terms, sat, branch);
                        self.graph.add_edge([node, branch], lit, Bearing::Condition);
                    }
                }
            }
            _ => {}
        }
    }

    fn introduce_atom(&mut self, terms: &mut Terms, sat: &mut Solver, id: EntryId) {
        let Entry { term, kind, .. } = self.atoms.entries[id];
        let lit = self.atoms.literal_of(terms, sat, id);
        self.has_bits |= kind == Kind::BitsAtom;
        if kind == Kind::IntegerAtom {
            self.has_integers = true;
            self.arithmetic.register_atom(
                &mut Host { terms, sat, atoms: &mut self.atoms },
                term,
                lit,
            );
        }
        // The normal form of a linear equation has lost the sides that it was written with.
        if terms
            .matches(term, Op::Equal)
            .is_none_or(|[left, _]| kind == Kind::IntegerAtom && terms.op(left) == Op::Sum)
        {
            return;
        }
        if kind == Kind::Equality || self.has_functions {
            self.link_sides(terms, sat, id);
        } else {
            self.unlinked.push(id);
        }
    }

    /// Has a theory keep a value for a term that a function takes or yields.
    fn share(&mut self, terms: &mut Terms, sat: &mut Solver, term: TermId) {
        let (sort, is_constant) = (terms.sort(term), terms.is_constant(term));
        let host = &mut Host { terms, sat, atoms: &mut self.atoms };
        match sort {
            _ if is_constant => {}
            Sort::Int => {
                self.has_integers = true;
                self.arithmetic.register_term(host, term);
            }
            Sort::Bits(_) => {
                self.has_bits = true;
                self.bits.register_term(host, term);
            }
            _ => {}
        }
    }

    /// Extensionality: two arrays that are needed to differ do so at their `Difference`.
    pub(super) fn add_witness(&mut self, terms: &mut Terms, equality: EntryId) {
        if let &[left, right] = terms.operands(self.atoms.entries[equality].term)
            && matches!(terms.sort(left), Sort::Array(_))
        {
            let witness = terms.difference(left, right);
            let witness = self.atoms.entry(terms, witness);
            self.atoms.entries[equality].companion = Some(witness);
            self.tasks.push((witness, Need::LEMMA));
        }
    }

    fn link_sides(&mut self, terms: &Terms, sat: &mut Solver, equality: EntryId) {
        let lit = self.atoms.literal_of(terms, sat, equality);
        let sides = terms.operands(self.atoms.entries[equality].term);
        self.link(terms, sat, [sides[0], sides[1]], lit);
    }

    /// Tells the graph that `lit` is the equality of two terms.
    pub(super) fn link(
        &mut self,
        terms: &Terms,
        sat: &mut Solver,
        [left, right]: [TermId; 2],
        lit: Lit,
    ) {
        if self.linked.insert((left.min(right), left.max(right))) {
            let (left, right) = (self.atoms.entry(terms, left), self.atoms.entry(terms, right));
            let ends = [self.node(terms, sat, left), self.node(terms, sat, right)];
            self.graph.add_edge(ends, lit, Bearing::Equality);
            sat.charge(15);
        }
    }

    /// The node of a term, which is made after those of its arguments if it is new.
    fn node(&mut self, terms: &Terms, sat: &mut Solver, root: EntryId) -> NodeId {
        let (mut pending, mut arguments) = (Vec::new(), Vec::new());
        loop {
            let id = pending.last().copied().unwrap_or(root);
            if let Some(node) = self.atoms.entries[id].node {
                if pending.pop().is_none() {
                    return node;
                }
                continue;
            }
            let term = self.atoms.entries[id].term;
            let node = if let Some(function) = function_of(terms, term) {
                let count = self.atoms.open(terms, id);
                arguments.clear();
                for &operand in self.atoms.operands(id) {
                    match self.atoms.entries[operand].node {
                        Some(node) => arguments.push(node),
                        None => pending.push(operand),
                    }
                }
                if arguments.len() < count {
                    continue;
                }
                self.graph.add_application(term, function, &arguments)
            } else {
                self.graph.add_leaf(term, terms.is_constant(term))
            };
            self.atoms.entries[id].node = Some(node);
            sat.charge(15);
            match (terms.sort(term), terms.as_number(term)) {
                (Sort::Named(_), Some(number)) if *number >= self.first_free_element => {
                    self.first_free_element = number + Int::ONE;
                }
                (Sort::Bool, _) if !terms.is_constant(term) => {
                    let lit = self.atoms.literal_of(terms, sat, id);
                    for value in [true, false] {
                        let constant = self.atoms.entry(terms, Terms::bool(value));
                        let constant = self.node(terms, sat, constant);
                        self.graph.add_edge([node, constant], lit ^ !value, Bearing::Truth);
                    }
                }
                _ => {}
            }
        }
    }
}
