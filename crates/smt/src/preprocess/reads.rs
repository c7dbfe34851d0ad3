//! Moves reads down through stores and `Ite`s of arrays, as far as a budget allows.
//!
//! The read becomes an `Ite` of elements, on which the rewriter, interval reasoning and circuits
//! all do better than on the conditional equalities that lemmas would give. Doing so for every read
//! and every store can take quadratic space, so what the budget does not cover stays a read.

use invar_base::HashMap;
use invar_terms::{Op, Substitution, TermId, Terms};

/// The steps that are allowed at the start, and for each term of the input.
const ADVANCE: u64 = 40_000;
const CREDIT_PER_TERM: u64 = 8;
/// Passing a store whose index may be the read's makes an atom, which costs this many steps.
const COMPARISON: u64 = 8;

/// Remembers its results, so that formulas that share terms share their images.
#[derive(Default)]
pub(super) struct Reads {
    images: Substitution,
    expansion: Expansion,
}

#[derive(Default)]
struct Expansion {
    /// By array and index.
    elements: HashMap<(TermId, TermId), TermId>,
    earned: u64,
    spent: u64,
}

impl Reads {
    /// An equivalent formula.
    pub fn expand(&mut self, terms: &mut Terms, formula: TermId) -> TermId {
        let expansion = &mut self.expansion;
        self.images.apply_with(terms, formula, &mut |terms, term| {
            expansion.earned += CREDIT_PER_TERM;
            terms
                .matches(term, Op::Select)
                .map_or(term, |[array, index]| expansion.read(terms, array, index))
        })
    }
}

impl Expansion {
    fn read(&mut self, terms: &mut Terms, root: TermId, index: TermId) -> TermId {
        let mut pending = vec![root];
        while let Some(&array) = pending.last() {
            if self.elements.contains_key(&(array, index)) {
                pending.pop();
            } else if let Some(element) = self.step(terms, array, index, &mut pending) {
                self.elements.insert((array, index), element);
            }
        }
        self.elements[&(root, index)]
    }

    /// The element, or None if it has listed older arrays that must be read first.
    fn step(
        &mut self,
        terms: &mut Terms,
        array: TermId,
        index: TermId,
        pending: &mut Vec<TermId>,
    ) -> Option<TermId> {
        let plain = terms.select(array, index);
        let Some([array, _]) = terms.matches(plain, Op::Select).filter(|[_, at]| *at == index)
        else {
            return Some(plain);
        };
        let can_pay = self.spent < ADVANCE + self.earned;
        let (depth, elements) = (pending.len(), &self.elements);
        let mut older = |array| {
            let element = elements.get(&(array, index)).copied();
            pending.extend(element.is_none().then_some(array));
            element
        };
        let (cost, parts) = match (terms.op(array), terms.operands(array)) {
            (Op::Ite, &[condition, then, otherwise]) => {
                (1, (Some(condition), older(then), older(otherwise)))
            }
            (Op::Store, &[base, _, element]) => (COMPARISON, (None, Some(element), older(base))),
            _ => return Some(plain),
        };
        if let (condition, Some(then), Some(otherwise)) = parts {
            let condition =
                condition.unwrap_or_else(|| terms.equal(index, terms.operands(array)[1]));
            return Some(terms.ite(condition, then, otherwise));
        }
        if !can_pay {
            pending.truncate(depth);
            return Some(plain);
        }
        self.spent += cost;
        None
    }
}
