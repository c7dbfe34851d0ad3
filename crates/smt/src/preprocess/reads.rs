//! Moves reads down through stores and `Ite`s of arrays, as far as a budget allows.
//!
//! The read becomes an `Ite` of elements, on which the rewriter, interval reasoning and circuits
//! all do better than on the conditional equalities that lemmas would give. Doing so for every read
//! and every store can take quadratic space, so what the budget does not cover stays a read. So
//! do all reads while there are only equalities, which congruence closure handles better.

use invar_base::HashMap;
use invar_terms::{Op, TermId, Terms};

/// The steps that are allowed at the start, and for each term of the input.
const ADVANCE: u64 = 40_000;
const CREDIT_PER_TERM: u64 = 8;
/// Passing a store whose index may be the read's makes an atom, which costs this many steps.
const COMPARISON: u64 = 8;

/// Remembers its results, so that formulas that share terms share their images.
#[derive(Default)]
pub(super) struct Reads {
    images: HashMap<TermId, TermId>,
    /// By array and index.
    elements: HashMap<(TermId, TermId), TermId>,
    has_arithmetic: bool,
    spent: u64,
}

impl Reads {
    /// Replaces each formula by an equivalent one, and returns the work of its walk.
    pub fn expand(&mut self, terms: &mut Terms, formulas: &mut [TermId]) -> u64 {
        let order = terms.post_order(formulas, &|term| self.images.contains_key(&term));
        self.has_arithmetic |= order.iter().any(|&term| {
            matches!(terms.op(term), Op::Sum | Op::Product | Op::AtMost | Op::Bits(_))
        });
        let mut operands = Vec::new();
        for &term in &order {
            operands.clear();
            operands.extend(terms.operands(term).iter().map(|operand| self.images[operand]));
            let mut image = terms.rebuild(term, &operands);
            if let (true, Some([array, index])) =
                (self.has_arithmetic, terms.matches(image, Op::Select))
            {
                image = self.read(terms, array, index);
            }
            self.images.insert(term, image);
        }
        formulas.iter_mut().for_each(|formula| *formula = self.images[formula]);
        8 * order.len() as u64
    }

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
        let can_pay = self.spent < ADVANCE + CREDIT_PER_TERM * self.images.len() as u64;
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
