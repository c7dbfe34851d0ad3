//! The body of a quantifier or a closure, laid out to be evaluated many times.

use invar_base::HashMap;
use invar_smt::{Op, Substitution, TermId, Terms};

use crate::logic::Logic;

pub(crate) struct Binder {
    pub variables: Vec<TermId>,
    pub body: TermId,
    /// The largest parts of the body that have none of the variables.
    pub closed: Vec<TermId>,
    /// The other parts, operands first. Slots are numbered through the variables, the closed parts
    /// and then these, so the body has the last.
    pub steps: Vec<Step>,
}

pub(crate) struct Step {
    pub term: TermId,
    pub slots: Vec<usize>,
    /// Whether the body may need it to be true, if it is a formula.
    pub is_positive: bool,
}

impl Binder {
    pub fn new(logic: &Logic, variables: Vec<TermId>, body: TermId) -> Self {
        let terms = &logic.terms;
        let mut open = variables.clone();
        for term in terms.subterms(&[body]) {
            if terms.operands(term).iter().any(|operand| open.contains(operand)) {
                open.push(term);
            }
        }
        let inner = &open[variables.len()..];
        let mut closed = Vec::new();
        for &part in inner.iter().flat_map(|&term| terms.operands(term)).chain([&body]) {
            if !open.contains(&part) && !closed.contains(&part) {
                closed.push(part);
            }
        }
        let slots: HashMap<TermId, usize> =
            variables.iter().chain(&closed).chain(inner).copied().zip(0..).collect();
        let mut positive = Vec::new();
        literals(terms, body, &mut |term, holds| {
            let is_new = !positive.contains(&(term, holds));
            positive.push((term, holds));
            is_new && open.contains(&term)
        });
        let step = |&term: &TermId| Step {
            term,
            slots: terms.operands(term).iter().map(|operand| slots[operand]).collect(),
            is_positive: positive.contains(&(term, true)),
        };
        Self { steps: inner.iter().map(step).collect(), variables, body, closed }
    }

    /// The body, with these terms for its variables.
    pub fn instance(&self, terms: &mut Terms, arguments: &[TermId]) -> TermId {
        let kept = self.closed.iter().map(|&part| (part, part));
        let replaced = self.variables.iter().copied().zip(arguments.iter().copied());
        kept.chain(replaced).collect::<Substitution>().apply(terms, self.body)
    }

    pub fn first_step(&self) -> usize {
        self.variables.len() + self.closed.len()
    }
}

/// Visits each subterm with each truth value that making `formula` true may need of it: both, for
/// what is no formula. It enters those for which `visit` answers true.
pub(crate) fn literals(
    terms: &Terms,
    formula: TermId,
    visit: &mut dyn FnMut(TermId, bool) -> bool,
) {
    let mut pending = vec![(formula, true)];
    while let Some((term, holds)) = pending.pop() {
        if !visit(term, holds) {
            continue;
        }
        for (position, &operand) in terms.operands(term).iter().enumerate() {
            match terms.op(term) {
                Op::Not => pending.push((operand, !holds)),
                Op::And => pending.push((operand, holds)),
                Op::Ite if position > 0 => pending.push((operand, holds)),
                _ => pending.extend([(operand, true), (operand, false)]),
            }
        }
    }
}
