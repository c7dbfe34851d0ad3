//! Applies definitions that may mention each other, all in one pass.
//!
//! A variable whose definition leads back to itself is left undefined. No result has used the
//! definition by then, so nothing is done twice, and the equation that gave it stays as it was.

use invar_base::{Fuel, HashMap};
use invar_terms::{Op, Sort, TermId, Terms};

use super::IsLive;
use crate::search::SLICE;

/// A definition with more monomials makes every row that it enters dense.
const LONGEST_SUM: usize = 12;

#[derive(Clone, Copy)]
struct Binding {
    value: TermId,
    is_being_expanded: bool,
    is_accepted: bool,
}

#[derive(Default)]
pub(super) struct Rewriter {
    bindings: HashMap<TermId, Binding>,
    images: HashMap<TermId, TermId>,
    /// The truth values that atoms and connectives have wherever they are operands.
    facts: HashMap<TermId, TermId>,
    /// Terms to rewrite, and whether their operands have been listed above them.
    pending: Vec<(TermId, bool)>,
    operands: Vec<TermId>,
}

impl Rewriter {
    /// Proposes a definition.
    pub fn bind(&mut self, variable: TermId, value: TermId) {
        self.bindings
            .insert(variable, Binding { value, is_being_expanded: false, is_accepted: false });
    }

    /// Adds a definition that is known to close no cycle, and that is applied whatever its size.
    pub fn define(&mut self, variable: TermId, value: TermId) {
        self.bindings
            .insert(variable, Binding { value, is_being_expanded: false, is_accepted: true });
        self.forget();
    }

    pub fn unbind(&mut self, variable: TermId) {
        self.bindings.remove(&variable);
    }

    pub fn is_bound(&self, variable: TermId) -> bool {
        self.bindings.contains_key(&variable)
    }

    /// A fact simplifies only formulas that are larger than it, so facts cannot erase each other.
    pub fn add_fact(&mut self, terms: &Terms, conjunct: TermId) {
        let (atom, holds) = terms.polarity(conjunct);
        if !self.is_bound(atom) {
            self.facts.insert(atom, Terms::bool(holds));
        }
    }

    pub fn forget(&mut self) {
        self.images = HashMap::default();
    }

    pub async fn rewrite(
        &mut self,
        terms: &mut Terms,
        root: TermId,
        is_live: IsLive<'_>,
        fuel: &Fuel,
    ) -> TermId {
        // A call that was dropped has left variables half expanded.
        for (term, _) in self.pending.drain(..) {
            self.bindings.entry(term).and_modify(|binding| binding.is_being_expanded = false);
        }
        // Its negation is not an occurrence of a fact inside another formula.
        let (atom, holds) = terms.polarity(root);
        self.pending.push((atom, false));
        while !self.pending.is_empty() {
            let work = self.advance(terms, is_live);
            fuel.burn(work + terms.take_work()).await;
        }
        let image = self.images[&atom];
        if image == atom { root } else { terms.literal(image, holds) }
    }

    fn image(&self, terms: &Terms, term: TermId) -> Option<TermId> {
        if terms.is_constant(term) {
            return Some(term);
        }
        let fact = if terms.sort(term) == Sort::Bool { self.facts.get(&term) } else { None };
        fact.or_else(|| self.images.get(&term)).copied()
    }

    /// Works for a slice, and returns how much.
    fn advance(&mut self, terms: &mut Terms, is_live: IsLive) -> u64 {
        let mut work = 0;
        while work < SLICE / 4
            && let Some((term, is_expanded)) = self.pending.pop()
        {
            work += 3 + terms.operands(term).len() as u64;
            let image = if self.images.contains_key(&term) {
                continue;
            } else if terms.operands(term).is_empty() {
                self.expand(terms, term, is_expanded)
            } else if !is_expanded && is_live(term) {
                Some(term)
            } else {
                self.rebuild(terms, term)
            };
            self.images.extend(image.map(|image| (term, image)));
        }
        work
    }

    /// The image of a leaf, or None if its definition must be rewritten first.
    fn expand(&mut self, terms: &Terms, leaf: TermId, is_expanded: bool) -> Option<TermId> {
        let Some(&binding) = self.bindings.get(&leaf) else { return Some(leaf) };
        if binding.is_being_expanded && !is_expanded {
            return Some(leaf);
        }
        let image = self.image(terms, binding.value);
        self.bindings.insert(leaf, Binding { is_being_expanded: image.is_none(), ..binding });
        let Some(image) = image else {
            self.pending.extend([(leaf, true), (binding.value, false)]);
            return None;
        };
        let is_long = terms.op(image) == Op::Sum && terms.operands(image).len() / 2 > LONGEST_SUM;
        Some(if is_long && !binding.is_accepted && terms.sort(leaf) == Sort::Int {
            leaf
        } else {
            image
        })
    }

    /// The image of a compound term, or None if its operands must be rewritten first.
    fn rebuild(&mut self, terms: &mut Terms, term: TermId) -> Option<TermId> {
        self.pending.push((term, true));
        let depth = self.pending.len();
        self.operands.clear();
        for &operand in terms.operands(term) {
            match self.image(terms, operand) {
                Some(image) => self.operands.push(image),
                None => self.pending.push((operand, false)),
            }
        }
        if self.pending.len() > depth {
            return None;
        }
        self.pending.pop();
        Some(terms.rebuild(term, &self.operands))
    }
}
