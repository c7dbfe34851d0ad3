//! `&&`, `||`, `!` and `?:`: as branches, as values, and as what is asserted or assumed.

use invar_ir::{CheckKind, Exit, ExprId, Failure, MAX_EXPR_SIZE, NodeId, Scalar, Span, Statement};

use super::Lowerer;
use super::builder::is_subrange;
use super::calls::Usage;
use super::checks::At;
use crate::tree::{Term, TermKind};
use crate::types::Type;

/// What is done with a condition that must hold.
#[derive(Clone, Copy)]
pub enum Demand {
    Assume,
    /// With the span of the assertion, and of its condition.
    Assert(Span, Span),
}

impl Lowerer<'_, '_> {
    pub(super) fn truth(&mut self, term: &Term) -> ExprId {
        let value = self.value_for(self.tested(term), Usage::Sign);
        self.build.is_nonzero(value)
    }

    /// The term under conversions that leave it zero or not zero.
    fn tested<'t>(&self, mut term: &'t Term) -> &'t Term {
        while let TermKind::Convert(inner) = &term.kind
            && let Some((from, to)) =
                self.types().scalar(inner.ty).zip(self.types().scalar(term.ty))
            && (from == to
                || is_subrange(from, to)
                || self.types().is_bool(term.ty)
                || is_truth_value(inner))
        {
            term = inner;
        }
        term
    }

    /// Whether testing it takes more than one branch.
    fn is_compound(&self, term: &Term) -> bool {
        match &self.tested(term).kind {
            TermKind::Not(operand) => self.is_compound(operand),
            TermKind::Sequence(terms) => terms.last().is_some_and(|last| self.is_compound(last)),
            other => matches!(other, TermKind::Logical { .. } | TermKind::Conditional(_)),
        }
    }

    /// Ends the current node with tests that lead to one of two others.
    pub(super) fn branch(&mut self, term: &Term, then: NodeId, otherwise: NodeId) {
        let term = self.tested(term);
        match &term.kind {
            TermKind::Not(operand) => self.branch(operand, otherwise, then),
            TermKind::Logical { is_and, operands } => {
                let last =
                    self.short_circuit(*is_and, operands, if *is_and { otherwise } else { then });
                self.branch(last, then, otherwise);
            }
            TermKind::Conditional(parts) => {
                let arms = [self.new_node(), self.new_node()];
                self.branch(&parts[0], arms[0], arms[1]);
                for (start, arm) in arms.into_iter().zip(&parts[1..]) {
                    self.resume(start);
                    self.branch(arm, then, otherwise);
                }
            }
            TermKind::Sequence(terms) => {
                let last = self.all_but_last(terms).expect("a condition has a value");
                self.branch(last, then, otherwise);
            }
            _ => {
                let condition = self.truth(term);
                self.branch_on(condition, then, otherwise);
            }
        }
    }

    /// Tests all but the last operand of a chain, and goes to `decided` once one settles it.
    fn short_circuit<'t>(
        &mut self,
        is_and: bool,
        operands: &'t [Term],
        decided: NodeId,
    ) -> &'t Term {
        let (last, earlier) = operands.split_last().expect("a chain has operands");
        for operand in earlier {
            let next = self.new_node();
            let (then, otherwise) = if is_and { (next, decided) } else { (decided, next) };
            self.branch(operand, then, otherwise);
            self.resume(next);
        }
        last
    }

    /// Whether a value that was lowered from `start` can be evaluated where C would skip it.
    fn is_harmless(&self, start: NodeId, value: ExprId) -> bool {
        self.frame.is_pure || self.is_idle(start) && !self.build.reads_memory(value)
    }

    /// Each operand is lowered aside. If that took no statement, it joins a pure formula.
    pub(super) fn logical(&mut self, is_and: bool, operands: &[Term], is_used: bool) -> ExprId {
        let (first, rest) = operands.split_first().expect("a chain has operands");
        if !is_used {
            let done = self.new_node();
            let last = self.short_circuit(is_and, operands, done);
            self.discard(last);
            self.flow_into(done);
            return self.build.truth(false);
        }
        let (mut holds, mut decided) = (self.truth(first), None);
        for operand in rest {
            let (origin, aside) = (self.frame.current, self.new_node());
            self.resume(aside);
            let next = self.truth(operand);
            let is_harmless = self.is_harmless(aside, next);
            let end = std::mem::replace(&mut self.frame.current, origin);
            if is_harmless {
                let both = self.build.connect(is_and, holds, next);
                holds = self.limit_size(both);
            } else {
                let decided = *decided.get_or_insert_with(|| self.new_node());
                let (then, otherwise) = if is_and { (aside, decided) } else { (decided, aside) };
                self.branch_on(holds, then, otherwise);
                (self.frame.current, holds) = (end, next);
            }
        }
        let Some(decided) = decided else { return holds };
        let outcome = self.build.truth(!is_and);
        self.join_values([(self.frame.current, holds), (decided, outcome)])
    }

    /// Goes on after two paths, each with a value at its end.
    fn join_values(&mut self, ends: [(NodeId, ExprId); 2]) -> ExprId {
        let (result, done) = (self.temporary(self.build.ty(ends[0].1)), self.new_node());
        for (end, value) in ends {
            self.frame.current = end;
            self.emit(Statement::Assign(result, value));
            self.go_to(done);
        }
        self.resume(done);
        self.read_variable(result)
    }

    #[inline(never)]
    pub(super) fn conditional(
        &mut self,
        [condition, then, otherwise]: &[Term; 3],
        ty: Type,
        is_used: bool,
    ) -> ExprId {
        if !is_used {
            return self.conditional_effects(condition, then, otherwise);
        }
        let starts = [self.new_node(), self.new_node()];
        let test = match self.is_compound(condition) && !self.frame.is_pure {
            true => {
                self.branch(condition, starts[0], starts[1]);
                None
            }
            false => Some(self.truth(condition)),
        };
        let (origin, mut is_pure) = (self.frame.current, true);
        let ends = [(starts[0], then), (starts[1], otherwise)].map(|(start, arm)| {
            self.resume(start);
            let value = self.value(arm);
            is_pure &= self.is_harmless(start, value);
            (self.frame.current, value)
        });
        let Some(test) = test else { return self.join_values(ends) };
        self.frame.current = origin;
        if is_pure && !self.types().is_aggregate(ty) {
            return self.build.select(test, ends[0].1, ends[1].1);
        }
        self.branch_on(test, starts[0], starts[1]);
        match self.build.as_truth(test) {
            Some(holds) => {
                let (end, value) = ends[usize::from(!holds)];
                self.frame.current = end;
                value
            }
            None => self.join_values(ends),
        }
    }

    fn conditional_effects(&mut self, condition: &Term, then: &Term, otherwise: &Term) -> ExprId {
        if let Some(span) = self.failed_assertion(otherwise).filter(|_| is_nothing(then)) {
            self.demand(condition, Demand::Assert(span, condition.span));
            return self.no_value();
        }
        let (starts, done) = ([self.new_node(), self.new_node()], self.new_node());
        self.branch(condition, starts[0], starts[1]);
        for (start, arm) in starts.into_iter().zip([then, otherwise]) {
            self.resume(start);
            self.discard(arm);
            self.go_to(done);
        }
        self.resume(done);
        self.no_value()
    }

    pub(super) fn demand(&mut self, condition: &Term, demand: Demand) {
        // An assertion that passes must run a check, or it would count as never reached.
        if self.is_compound(condition) {
            let holds = self.build.truth(true);
            self.settle(holds, holds, demand);
        }
        let none = self.build.truth(false);
        self.require(condition, true, none, demand);
    }

    /// Demands that a term's truth is `wanted`. `failed` is what was tried before and is false here.
    fn require(&mut self, term: &Term, wanted: bool, mut failed: ExprId, demand: Demand) {
        let term = self.tested(term);
        if term.has_effects() {
            failed = self.build.truth(false);
        }
        match &term.kind {
            TermKind::Not(operand) => self.require(operand, !wanted, failed, demand),
            TermKind::Logical { is_and, operands } if *is_and == wanted => {
                operands.iter().for_each(|operand| self.require(operand, wanted, failed, demand));
            }
            TermKind::Logical { operands, .. } => {
                let (last, earlier) = operands.split_last().expect("a chain has operands");
                let done = self.new_node();
                for operand in earlier {
                    let next = self.new_node();
                    let (then, otherwise) = if wanted { (done, next) } else { (next, done) };
                    self.branch(operand, then, otherwise);
                    if let Exit::Branch { condition, then, .. } = self.node().exit
                        && !term.has_effects()
                        && !self.is_compound(operand)
                        && self.build.exprs.size(failed) < MAX_EXPR_SIZE / 4
                    {
                        let tried =
                            if then == done { condition } else { self.build.not(condition) };
                        failed = self.build.or(failed, tried);
                    }
                    self.resume(next);
                }
                self.require(last, wanted, failed, demand);
                self.flow_into(done);
            }
            TermKind::Conditional(parts) => {
                let (arms, done) = ([self.new_node(), self.new_node()], self.new_node());
                self.branch(&parts[0], arms[0], arms[1]);
                for (start, arm) in arms.into_iter().zip(&parts[1..]) {
                    self.resume(start);
                    self.require(arm, wanted, failed, demand);
                    self.go_to(done);
                }
                self.resume(done);
            }
            _ => {
                let holds = self.truth(term);
                let holds = if wanted { holds } else { self.build.not(holds) };
                let shown = self.build.or(failed, holds);
                self.settle(holds, shown, demand);
            }
        }
    }

    /// `shown` is the condition whose variables explain a failure.
    #[inline(never)]
    pub(super) fn settle(&mut self, holds: ExprId, shown: ExprId, demand: Demand) {
        debug_assert_eq!(self.build.ty(holds), Scalar::BOOL);
        match demand {
            Demand::Assume => self.assume(holds),
            Demand::Assert(..) if !self.makes(CheckKind::Assertion) => {
                self.assume_unchecked(CheckKind::Assertion, holds)
            }
            Demand::Assert(span, extent) => {
                let at = At { span, extent };
                self.show_check(CheckKind::Assertion, at, holds, |this: &mut Lowerer| {
                    (
                        format!("`{}` holds", this.excerpt(extent)),
                        Failure::Assertion { condition: shown },
                    )
                });
            }
        }
    }
}

fn is_truth_value(term: &Term) -> bool {
    matches!(term.kind, TermKind::Compare { .. } | TermKind::Not(_) | TermKind::Logical { .. })
}

fn is_nothing(term: &Term) -> bool {
    matches!(term.unconverted().kind, TermKind::Int(_))
}
