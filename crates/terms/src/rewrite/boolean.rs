//! Connectives, equality and if-then-else.

use crate::{Op, Sort, TermId, Terms};

/// A longer conjunction stays whole inside another.
const LONGEST_FLATTENED: usize = 8;

impl Terms {
    pub fn not(&mut self, formula: TermId) -> TermId {
        match (self.as_bool(formula), self.polarity(formula)) {
            (Some(truth), _) => Self::bool(!truth),
            (_, (atom, false)) => atom,
            _ => self.intern(Op::Not, Sort::Bool, &[formula]),
        }
    }

    /// The formula if `holds`, and else its negation.
    pub fn literal(&mut self, formula: TermId, holds: bool) -> TermId {
        if holds { formula } else { self.not(formula) }
    }

    pub fn and(&mut self, a: TermId, b: TermId) -> TermId {
        match (self.as_bool(a), self.as_bool(b)) {
            (Some(true), _) | (_, Some(false)) => b,
            (_, Some(true)) | (Some(false), _) => a,
            _ => self.all(&[a, b]),
        }
    }

    pub fn or(&mut self, a: TermId, b: TermId) -> TermId {
        match (self.as_bool(a), self.as_bool(b)) {
            (Some(false), _) | (_, Some(true)) => b,
            (_, Some(false)) | (Some(true), _) => a,
            _ => self.any(&[a, b]),
        }
    }

    pub fn implies(&mut self, premise: TermId, conclusion: TermId) -> TermId {
        let denied = self.not(premise);
        self.or(denied, conclusion)
    }

    /// Exclusive or of formulas, and disequality of any sort.
    pub fn not_equal(&mut self, a: TermId, b: TermId) -> TermId {
        let equal = self.equal(a, b);
        self.not(equal)
    }

    pub fn any(&mut self, formulas: &[TermId]) -> TermId {
        let denied: Vec<TermId> = formulas.iter().map(|&formula| self.not(formula)).collect();
        let none = self.all(&denied);
        self.not(none)
    }

    pub fn all(&mut self, formulas: &[TermId]) -> TermId {
        let mut conjuncts = Vec::with_capacity(formulas.len());
        for &formula in formulas {
            debug_assert_eq!(self.sort(formula), Sort::Bool);
            match (self.op(formula), self.operands(formula)) {
                (Op::Bool(true), _) => {}
                (Op::Bool(false), _) => return Self::FALSE,
                (Op::And, inner) if inner.len() <= LONGEST_FLATTENED => conjuncts.extend(inner),
                _ => conjuncts.push(formula),
            }
        }
        conjuncts.sort_unstable();
        conjuncts.dedup();
        self.charge(2 * conjuncts.len());

        let has = |formula: &TermId| conjuncts.binary_search(formula).is_ok();
        let mut implied = Vec::new();
        for &conjunct in &conjuncts {
            let (denied, false) = self.polarity(conjunct) else { continue };
            let parts = self.short_conjunction(denied).unwrap_or(&[]);
            if has(&denied) || !parts.is_empty() && parts.iter().all(has) {
                return Self::FALSE;
            }
            let is_refuted = |&part: &TermId| match self.polarity(part) {
                (atom, false) => has(&atom),
                (atom, true) => {
                    conjuncts.len() <= LONGEST_FLATTENED
                        && conjuncts.iter().any(|&other| self.polarity(other) == (atom, false))
                }
            };
            if parts.iter().any(is_refuted) {
                implied.push(conjunct);
            }
        }
        // What makes a conjunct redundant is smaller than it, so dropping all at once is sound.
        conjuncts.retain(|conjunct| implied.binary_search(conjunct).is_err());
        if let [a, b] = conjuncts[..]
            && let Some(common) = self.resolvent(a, b)
        {
            let either = self.conjunction(&common);
            return self.not(either);
        }
        self.conjunction(&conjuncts)
    }

    fn conjunction(&mut self, sorted: &[TermId]) -> TermId {
        match sorted {
            [] => Self::TRUE,
            [only] => *only,
            _ => self.intern(Op::And, Sort::Bool, sorted),
        }
    }

    fn short_conjunction(&self, formula: TermId) -> Option<&[TermId]> {
        let operands = self.operands(formula);
        (self.op(formula) == Op::And && operands.len() <= 2 * LONGEST_FLATTENED).then_some(operands)
    }

    /// The conjuncts of `g`, for `!(g && c)` and `!(g && !c)`: so the paths through a branch merge
    /// into the path condition that they started with.
    fn resolvent(&self, a: TermId, b: TermId) -> Option<Vec<TermId>> {
        let ([a], [b]) = (self.matches(a, Op::Not)?, self.matches(b, Op::Not)?);
        let (a, b) = (self.short_conjunction(a)?, self.short_conjunction(b)?);
        let common: Vec<TermId> = a.iter().copied().filter(|part| b.contains(part)).collect();
        if a.len() != b.len() || common.len() + 1 != a.len() {
            return None;
        }
        let odd = |parts: &[TermId]| {
            parts.iter().find(|part| !common.contains(part)).map(|&part| self.polarity(part).0)
        };
        (odd(a) == odd(b)).then_some(common)
    }

    pub fn ite(&mut self, condition: TermId, then: TermId, otherwise: TermId) -> TermId {
        debug_assert_eq!(self.sort(then), self.sort(otherwise));
        if let Some(holds) = self.as_bool(condition) {
            return if holds { then } else { otherwise };
        }
        let (condition, is_positive) = self.polarity(condition);
        let (then, otherwise) = if is_positive { (then, otherwise) } else { (otherwise, then) };
        let (then, otherwise) =
            (self.given(then, condition, true), self.given(otherwise, condition, false));
        let equated = self.matches(condition, Op::Equal);
        if then == otherwise
            || equated == Some([then, otherwise])
            || equated == Some([otherwise, then])
        {
            return otherwise;
        }
        if self.sort(then) == Sort::Bool {
            match (self.as_bool(then), self.as_bool(otherwise)) {
                (Some(true), _) => return self.or(condition, otherwise),
                (_, Some(false)) => return self.and(condition, then),
                (_, Some(true)) => return self.implies(condition, then),
                (Some(false), _) => {
                    let denied = self.not(condition);
                    return self.and(denied, otherwise);
                }
                _ if self.polarity(then).0 == self.polarity(otherwise).0 => {
                    return self.equal(condition, then);
                }
                _ => {}
            }
        }
        self.intern(Op::Ite, self.sort(then), &[condition, then, otherwise])
    }

    /// A branch, simplified by what its own condition is known to be.
    fn given(&self, branch: TermId, condition: TermId, holds: bool) -> TermId {
        match (self.matches(branch, Op::Ite), self.polarity(branch)) {
            (Some([inner, then, otherwise]), _) if inner == condition => {
                if holds {
                    then
                } else {
                    otherwise
                }
            }
            (_, (atom, is_positive)) if atom == condition => Self::bool(is_positive == holds),
            _ => branch,
        }
    }

    pub fn equal(&mut self, a: TermId, b: TermId) -> TermId {
        debug_assert_eq!(self.sort(a), self.sort(b));
        if a == b {
            return Self::TRUE;
        }
        if self.are_distinct(a, b) {
            return Self::FALSE;
        }
        match self.sort(a) {
            Sort::Bool => self.equivalent(a, b),
            Sort::Int => self.equal_integers(a, b),
            Sort::Bits(_) => self.equal_bits(a, b),
            Sort::Array(_) | Sort::Named(_) => self.equation(a, b),
        }
    }

    /// `a = b` with no more rewriting: a constant comes second, and else the older term first.
    pub(super) fn equation(&mut self, a: TermId, b: TermId) -> TermId {
        let is_ordered = (self.is_constant(a), a) < (self.is_constant(b), b);
        self.intern(Op::Equal, Sort::Bool, &if is_ordered { [a, b] } else { [b, a] })
    }

    fn equivalent(&mut self, a: TermId, b: TermId) -> TermId {
        if let Some(holds) = self.as_bool(a.min(b)) {
            return self.literal(a.max(b), holds);
        }
        let ((a, a_is_positive), (b, b_is_positive)) = (self.polarity(a), self.polarity(b));
        let equal = if a == b { Self::TRUE } else { self.equation(a, b) };
        self.literal(equal, a_is_positive == b_is_positive)
    }

    /// `test(choice)`, where the choice is between two constants, on which the test folds.
    pub(super) fn test_choice(
        &mut self,
        choice: TermId,
        test: &dyn Fn(&mut Self, TermId) -> TermId,
    ) -> Option<TermId> {
        let [condition, then, otherwise] = self.matches(choice, Op::Ite)?;
        if !self.is_constant(then) || !self.is_constant(otherwise) {
            return None;
        }
        let (then, otherwise) = (test(self, then), test(self, otherwise));
        Some(self.ite(condition, then, otherwise))
    }
}
