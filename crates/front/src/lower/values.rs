//! Expressions, for their value or for their effects.
//!
//! A value is a pure expression that is right until the next side effect. Operands are evaluated
//! from left to right, and one is kept in a temporary only if a later one may write what it reads.

use invar_ir::{
    BinaryOp, Comparison, ExprId, ExprKind, InputSource, Role, Scalar, Span, Statement,
    UnknownEffect,
};
use invar_report::WarningKind;

use super::Lowerer;
use super::arithmetic::Operation;
use super::calls::Usage;
use super::checks::At;
use super::places::{Location, Memory, Use};
use crate::tree::{Block, Footprint, Term, TermKind};

impl Lowerer<'_, '_> {
    /// The value of an aggregate is its address, and that of `void` means nothing.
    pub(super) fn value(&mut self, term: &Term) -> ExprId {
        self.value_for(term, Usage::Value(None))
    }

    pub(super) fn value_for(&mut self, term: &Term, usage: Usage) -> ExprId {
        let value = self.evaluate(term, usage);
        self.limit_size(value)
    }

    pub(super) fn discard(&mut self, term: &Term) {
        self.evaluate(term, Usage::Discarded);
    }

    pub(super) fn no_value(&mut self) -> ExprId {
        self.build.zero(Scalar::Pointer)
    }

    fn evaluate(&mut self, term: &Term, usage: Usage) -> ExprId {
        let usage = if self.types().is_void(term.ty) { Usage::Discarded } else { usage };
        let is_used = usage != Usage::Discarded;
        match &term.kind {
            TermKind::Int(value) => self.build.int(self.scalar(term.ty), value.clone()),
            TermKind::Float(bits) => {
                self.build.exprs.add(self.scalar(term.ty), ExprKind::Float(*bits))
            }
            TermKind::Local(_)
            | TermKind::Global(_)
            | TermKind::Routine(_)
            | TermKind::Dereference(_)
            | TermKind::Index { .. }
            | TermKind::Member { .. }
            | TermKind::Literal(..) => self.lvalue(term, is_used),
            TermKind::Address(place) => self.locate_in_memory(place, Use::Address).address,
            TermKind::Convert(operand) => self.conversion(term, operand),
            TermKind::Unary { op, operand, operator } => {
                let operand = self.value(operand);
                self.unary(
                    *op,
                    operand,
                    Operation { ty: term.ty, at: At { span: *operator, extent: term.span } },
                )
            }
            TermKind::Binary { left, right, .. }
            | TermKind::Compare { left, right, .. }
            | TermKind::Offset { pointer: left, index: right, .. }
            | TermKind::Distance(left, right) => {
                let (first, second) = self.pair(term, left, right);
                self.combine(term, first, second)
            }
            TermKind::Not(operand) => {
                let holds = self.truth(operand);
                let fails = self.build.not(holds);
                self.build.convert(fails, self.scalar(term.ty))
            }
            TermKind::Logical { is_and, operands } => {
                let holds = self.logical(*is_and, operands, is_used);
                self.build.convert(holds, self.scalar(term.ty))
            }
            TermKind::Conditional(parts) => self.conditional(parts, term.ty, is_used),
            TermKind::Assign { target, value } => self.assignment(target, value, is_used),
            TermKind::Update { .. } => self.update(term, is_used),
            TermKind::OldValue => self.frame.update.expect("it is inside an update").0,
            TermKind::Operand => self.frame.update.expect("it is inside an update").1,
            TermKind::Sequence(terms) => match self.all_but_last(terms) {
                Some(last) => self.evaluate(last, usage),
                None => self.no_value(),
            },
            TermKind::Statements(block, value) => {
                self.statement_expression(block, value.as_deref(), usage)
            }
            TermKind::Call { callee, arguments } => {
                self.watched_call(term, callee, arguments, usage)
            }
            TermKind::Overflows(op, operands) => self.overflow_test(term, *op, operands),
            TermKind::Intrinsic(intrinsic, arguments) => {
                self.intrinsic(*intrinsic, term, arguments, usage)
            }
            TermKind::Unsupported { reason, effect, operands } => {
                self.unmodelled(term, operands, reason, *effect)
            }
        }
    }

    /// A value that is thrown away, as in `(void)x`, need not have been written.
    fn lvalue(&mut self, term: &Term, is_used: bool) -> ExprId {
        let location = self.locate(term, Use::Access);
        if is_used {
            return self.watched_read(location, term);
        }
        if !self.types().is_void(term.ty) {
            self.checked(location, term, false);
        }
        self.no_value()
    }

    pub(super) fn all_but_last<'t>(&mut self, terms: &'t [Term]) -> Option<&'t Term> {
        let (last, earlier) = terms.split_last()?;
        earlier.iter().for_each(|term| self.discard(term));
        Some(last)
    }

    fn conversion(&mut self, term: &Term, operand: &Term) -> ExprId {
        if self.types().is_void(term.ty) {
            return self.evaluate(operand, Usage::Discarded);
        }
        let element =
            self.types().pointee(term.ty).filter(|&target| self.types().is_complete(target));
        let usage = if self.types().is_bool(term.ty) { Usage::Sign } else { Usage::Value(element) };
        let value = self.value_for(operand, usage);
        self.cast(value, term.ty, term.span)
    }

    fn pair(&mut self, whole: &Term, left: &Term, right: &Term) -> (ExprId, ExprId) {
        let against = |other: &Term| match (&whole.kind, &other.kind) {
            (TermKind::Compare { .. }, TermKind::Int(value)) if value.is_zero() => Usage::Sign,
            _ => Usage::Value(None),
        };
        // gcc moves a plain variable to the right of an operator that lets it, and so reads it last.
        let is_symmetric = match whole.kind {
            TermKind::Binary { op, .. } => matches!(
                op,
                BinaryOp::Add | BinaryOp::Multiply | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
            ),
            _ => matches!(whole.kind, TermKind::Compare { .. }),
        };
        if is_symmetric
            && right.has_effects()
            && matches!(left.kind, TermKind::Local(_) | TermKind::Global(_))
        {
            let second = self.value(right);
            return (self.value(left), second);
        }
        let first = self.value_for(left, against(right));
        (self.protect(first, right.writes), self.value_for(right, against(left)))
    }

    #[inline(never)]
    fn combine(&mut self, term: &Term, first: ExprId, second: ExprId) -> ExprId {
        let target = |pointer: &Term| self.types().pointee(pointer.ty).expect("it is a pointer");
        match &term.kind {
            TermKind::Binary { op, right, operator, .. } => {
                let operation =
                    Operation { ty: term.ty, at: At { span: *operator, extent: term.span } };
                self.binary(*op, first, second, right.span, operation)
            }
            TermKind::Compare { comparison, is_mirrored, .. } => {
                let (left, right) = if *is_mirrored { (second, first) } else { (first, second) };
                let holds = self.build.compare(*comparison, left, right);
                self.warn_of_float_equality(holds, term.span);
                self.build.convert(holds, self.scalar(term.ty))
            }
            TermKind::Offset { pointer, is_backward, .. } => {
                self.offset(first, second, target(pointer), *is_backward)
            }
            TermKind::Distance(to, _) => self.distance(
                first,
                second,
                target(to),
                Operation { ty: term.ty, at: term.span.into() },
            ),
            _ => unreachable!("it has two operands"),
        }
    }

    /// `x != x` asks for a NaN, and is meant.
    fn warn_of_float_equality(&mut self, holds: ExprId, span: Span) {
        if let ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, left, right) =
            self.build.exprs[holds].kind
            && matches!(self.build.ty(left), Scalar::Float(_))
            && left != right
            && self.is_thorough()
            && self.frame.site.is_none()
            && !self.frame.is_pure
            && !self.module.is_built_in(span.file)
        {
            let message = format!(
                "`{}` tests floating values for equality, which rounding can change: compare their difference with a tolerance",
                self.excerpt(span)
            );
            let function = self.program.functions[self.frame.id].name.clone();
            self.warn(WarningKind::FloatEquality, &function, span, message);
        }
    }

    /// gcc evaluates the right side first, but makes a call there only once it has the left.
    #[inline(never)]
    fn assignment(&mut self, target: &Term, source: &Term, is_used: bool) -> ExprId {
        let (location, value) = match &source.kind {
            TermKind::Call { callee, arguments }
                if self.may_run_user_code(callee) && !arguments.iter().any(Term::has_effects) =>
            {
                let location = self.locate(target, Use::Access);
                (self.protect_location(location, source.writes), self.value(source))
            }
            _ => {
                let value = self.value(source);
                let value = self.protect_value(value, source.ty, target.writes);
                (self.locate(target, Use::Access), value)
            }
        };
        self.watched_store((location, target), value, &mut |this, location, value| {
            let location = this.checked(location, target, true);
            this.store(location, target, value, is_used)
        })
    }

    pub(super) fn protect_location(&mut self, location: Location, later: Footprint) -> Location {
        let Location::Memory(memory) = location else { return location };
        Location::Memory(Memory { address: self.protect(memory.address, later), ..memory })
    }

    /// Writes a value, and gives it as the result of an assignment.
    fn store(&mut self, location: Location, target: &Term, value: ExprId, is_used: bool) -> ExprId {
        let ty = target.ty;
        let (location, value, result) = match location {
            Location::Variable { variable, .. } => (location, value, self.read_variable(variable)),
            Location::Memory(_) if !is_used => (location, value, value),
            Location::Memory(memory) if self.types().is_aggregate(ty) => {
                let address = self.protect(memory.address, Footprint::MEMORY);
                (Location::Memory(Memory { address, ..memory }), value, address)
            }
            Location::Memory(_) => {
                let value = self.protect(value, Footprint::MEMORY);
                (location, value, value)
            }
        };
        self.write(location, ty, value);
        result
    }

    /// The operand comes first: a call in it may change the target, which is read only after that.
    #[inline(never)]
    fn update(&mut self, term: &Term, is_used: bool) -> ExprId {
        let TermKind::Update { target, operand, result, yields_old } = &term.kind else {
            unreachable!("it is an update")
        };
        let amount = self.value(operand);
        let amount = self.protect_value(amount, operand.ty, target.writes);
        let location = self.locate(target, Use::Access);
        let location = self.checked(location, target, true);
        let old = self.watched_read(location, target);
        let keeps_old = is_used && *yields_old;
        let old = if keeps_old { self.snapshot(old) } else { self.limit_size(old) };
        self.frame.update = Some((old, amount));
        let new = self.value(result);
        let new = self.watched_store((location, target), new, &mut |this, location, new| {
            this.store(location, target, new, is_used && !keeps_old)
        });
        if keeps_old { old } else { new }
    }

    #[inline(never)]
    fn statement_expression(&mut self, block: &Block, last: Option<&Term>, usage: Usage) -> ExprId {
        let outer = self.node().span;
        self.enter_block(block.id);
        self.statements(&block.statements);
        let mut result = self.no_value();
        if let Some(last) = last {
            self.step(Role::Statement, last.span);
            result = self.evaluate(last, usage);
            if usage != Usage::Discarded {
                result = self.protect_value(result, last.ty, Footprint::EVERYTHING);
                // The address of one of the block's own objects must not look alive.
                if self.types().pointee(last.ty).is_some() || self.build.exprs.size(result) > 1 {
                    result = self.snapshot(result);
                }
            }
        }
        self.exit_block();
        let rest = self.new_node();
        self.flow_into(rest);
        self.node().span = outer;
        result
    }

    #[inline(never)]
    fn overflow_test(
        &mut self,
        term: &Term,
        op: BinaryOp,
        [left, right, target]: &[Term; 3],
    ) -> ExprId {
        let (first, second) = self.pair(term, left, right);
        let (wrapped, has_overflowed) =
            self.overflowing(op, [first, second], self.scalar(target.ty));
        let location = self.locate(target, Use::Access);
        self.watched_store((location, target), wrapped, &mut |this, location, wrapped| {
            let location = this.checked(location, target, true);
            this.write(location, target.ty, wrapped);
            wrapped
        });
        has_overflowed
    }

    #[inline(never)]
    pub(super) fn unmodelled(
        &mut self,
        term: &Term,
        operands: &[Term],
        reason: &str,
        effect: UnknownEffect,
    ) -> ExprId {
        match self.are_watched(operands) {
            true => drop(self.arguments(operands)),
            false => operands.iter().rev().for_each(|operand| self.discard(operand)),
        }
        self.unsupported(term.span, reason.into(), effect);
        self.any_value(term, InputSource::Environment)
    }

    /// A new input of the type of a term.
    pub(super) fn any_value(&mut self, term: &Term, source: InputSource) -> ExprId {
        if self.types().is_void(term.ty) {
            return self.no_value();
        }
        if let Some(ty) = self.types().scalar(term.ty) {
            return self.input(ty, None, source, term.span);
        }
        let (to, length) = (self.temporary_object(term.ty), Some(self.size_of(term.ty)));
        let input = self.input_site(Scalar::unsigned(8), None, source, term.span);
        self.emit(Statement::Havoc { to, length, input });
        to
    }
}
