//! Unary, binary and conditional operators.

use invar_ir::{BinaryOp, Comparison, Span, UnaryOp};
use lang_c::ast::{
    BinaryOperator, ConditionalExpression, Expression, UnaryOperator, UnaryOperatorExpression,
};
use lang_c::span::Node;

use super::{Typer, after, int_term};
use crate::module::{Constant, Outcome};
use crate::syntax::mended;
use crate::tree::{Term, TermKind};
use crate::types::{Kind, Type};

/// A chain such as `a + b + c + ...` is cut into pieces of this many operators.
const LONGEST_CHAIN: usize = 24;

enum Operator {
    Index,
    Arithmetic(BinaryOp),
    /// With whether it is mirrored.
    Compare(Comparison, bool),
    Logical {
        is_and: bool,
    },
    Assign,
    Update(BinaryOp),
}

fn classify(operator: &BinaryOperator) -> Operator {
    use BinaryOperator::*;
    use Operator::{Arithmetic, Compare, Logical, Update};
    match operator {
        Index => Operator::Index,
        Multiply => Arithmetic(BinaryOp::Multiply),
        Divide => Arithmetic(BinaryOp::Divide),
        Modulo => Arithmetic(BinaryOp::Remainder),
        Plus => Arithmetic(BinaryOp::Add),
        Minus => Arithmetic(BinaryOp::Subtract),
        ShiftLeft => Arithmetic(BinaryOp::ShiftLeft),
        ShiftRight => Arithmetic(BinaryOp::ShiftRight),
        BitwiseAnd => Arithmetic(BinaryOp::And),
        BitwiseXor => Arithmetic(BinaryOp::Xor),
        BitwiseOr => Arithmetic(BinaryOp::Or),
        Less => Compare(Comparison::Less, false),
        Greater => Compare(Comparison::Less, true),
        LessOrEqual => Compare(Comparison::LessOrEqual, false),
        GreaterOrEqual => Compare(Comparison::LessOrEqual, true),
        Equals => Compare(Comparison::Equal, false),
        NotEquals => Compare(Comparison::NotEqual, false),
        LogicalAnd => Logical { is_and: true },
        LogicalOr => Logical { is_and: false },
        Assign => Operator::Assign,
        AssignMultiply => Update(BinaryOp::Multiply),
        AssignDivide => Update(BinaryOp::Divide),
        AssignModulo => Update(BinaryOp::Remainder),
        AssignPlus => Update(BinaryOp::Add),
        AssignMinus => Update(BinaryOp::Subtract),
        AssignShiftLeft => Update(BinaryOp::ShiftLeft),
        AssignShiftRight => Update(BinaryOp::ShiftRight),
        AssignBitwiseAnd => Update(BinaryOp::And),
        AssignBitwiseXor => Update(BinaryOp::Xor),
        AssignBitwiseOr => Update(BinaryOp::Or),
    }
}

impl Typer<'_, '_> {
    pub(super) fn unary(&mut self, node: &UnaryOperatorExpression, span: Span) -> Outcome<Term> {
        let operand = self.expression(&node.operand)?;
        self.apply_unary(&node.operator, operand, span)
    }

    #[inline(never)]
    fn apply_unary(
        &mut self,
        operator: &Node<UnaryOperator>,
        operand: Term,
        span: Span,
    ) -> Outcome<Term> {
        use UnaryOperator::*;
        let (at, int) = (self.at(operator), self.types().int);
        let op = match operator.node {
            PostIncrement | PostDecrement | PreIncrement | PreDecrement => {
                let is_up = matches!(operator.node, PostIncrement | PreIncrement);
                let op = if is_up { BinaryOp::Add } else { BinaryOp::Subtract };
                let yields_old = matches!(operator.node, PostIncrement | PostDecrement);
                return self.update(op, operand, int_term(1, int, at), yields_old, at, span);
            }
            Address => return self.address_of(operand, span),
            Indirection => return self.dereference(operand, span),
            Negate => {
                return Ok(Term::new(TermKind::Not(Box::new(self.testable(operand)?)), int, span));
            }
            Plus => None,
            Minus => Some(UnaryOp::Negate),
            Complement => Some(UnaryOp::Not),
        };
        let operand = self.number(operand, op == Some(UnaryOp::Not))?;
        let operand = self.promote(operand);
        let ty = operand.ty;
        Ok(match op {
            None => Term::new(TermKind::Convert(Box::new(operand)), ty, span),
            Some(_) if self.types().is_opaque(ty) => self.uncomputable(ty, vec![operand], ty, span),
            Some(op) => Term::new(
                TermKind::Unary { op, operand: Box::new(operand), operator: at },
                ty,
                span,
            ),
        })
    }

    fn number(&mut self, term: Term, must_be_whole: bool) -> Outcome<Term> {
        let term = self.rvalue(term);
        match self.types().kind(term.ty) {
            Kind::Integer(_) | Kind::Opaque { .. } => Ok(term),
            Kind::Float(_) if !must_be_whole => Ok(term),
            _ => Err(self.misuse(&term, if must_be_whole { "an integer" } else { "a number" })),
        }
    }

    fn index(&mut self, term: Term) -> Outcome<Term> {
        let term = self.rvalue(term);
        if self.types().is_integer(term.ty) {
            Ok(self.promote(term))
        } else {
            Err(self.misuse(&term, "an integer"))
        }
    }

    pub(super) fn dereference(&mut self, pointer: Term, span: Span) -> Outcome<Term> {
        if self.types().as_array(pointer.ty).is_some() {
            return self.subscript(pointer, int_term(0, self.types().int, span), span);
        }
        let pointer = self.rvalue(pointer);
        let Some(target) = self.types().pointee(pointer.ty) else {
            return Err(self.misuse(&pointer, "a pointer"));
        };
        let is_decayed = |term: &Term| {
            matches!(&term.kind, TermKind::Address(array)
            if self.types().as_array(array.ty).is_some_and(|(element, _)| element.id == target.id))
        };
        Ok(match pointer.kind {
            TermKind::Address(function) if self.types().is_function(function.ty) => {
                Term { span, ..*function }
            }
            TermKind::Offset { pointer, index, is_backward: false } if is_decayed(&pointer) => {
                let TermKind::Address(array) = pointer.kind else { unreachable!("it has decayed") };
                Term::new(TermKind::Index { array, index }, target, span)
            }
            kind => {
                Term::new(TermKind::Dereference(Box::new(Term { kind, ..pointer })), target, span)
            }
        })
    }

    pub(super) fn subscript(&mut self, left: Term, right: Term, span: Span) -> Outcome<Term> {
        let is_swapped = self.types().is_integer(left.ty) && !self.types().is_arithmetic(right.ty);
        let (base, index) = if is_swapped { (right, left) } else { (left, right) };
        let index = self.index(index)?;
        match *self.types().kind(base.ty) {
            Kind::Array(element, _) => Ok(Term::new(
                TermKind::Index { array: Box::new(base), index: Box::new(index) },
                element,
                span,
            )),
            Kind::Pointer(target) => {
                let pointer = self.offset(base, index, false, span)?;
                Ok(Term::new(TermKind::Dereference(Box::new(pointer)), target, span))
            }
            Kind::Opaque { .. } => self.unknown_part(base, Some(index), span),
            _ => Err(self.misuse(&base, "an array or a pointer")),
        }
    }

    fn offset(
        &mut self,
        pointer: Term,
        index: Term,
        is_backward: bool,
        span: Span,
    ) -> Outcome<Term> {
        self.require_stride(&pointer)?;
        let (ty, index) = (pointer.ty.unqualified(), Box::new(self.index(index)?));
        Ok(Term::new(TermKind::Offset { pointer: Box::new(pointer), index, is_backward }, ty, span))
    }

    fn require_stride(&self, pointer: &Term) -> Outcome<()> {
        match self.types().pointee(pointer.ty).filter(|&target| self.types().is_aggregate(target)) {
            Some(target) => {
                self.require_complete(target, pointer.span, || "what this points to".into())
            }
            None => Ok(()),
        }
    }

    /// Types binary operators down their left side with a loop, since such chains are long.
    pub(super) fn operator_chain(&mut self, node: &Node<Expression>) -> Outcome<Term> {
        let (mut links, mut first) = (Vec::new(), node);
        while let Expression::BinaryOperator(link) = &first.node {
            links.push((first, &link.node));
            first = &link.node.lhs;
        }
        if self.unit.has_implicit_main
            && let [(_, link)] = links[..]
            && link.operator.node == BinaryOperator::Assign
        {
            self.declare_on_assignment(first);
        }
        let (mut term, mut earlier) = (self.expression(first)?, Vec::new());
        for (count, (whole, link)) in links.into_iter().rev().enumerate() {
            if count % LONGEST_CHAIN == LONGEST_CHAIN - 1 {
                term = self.cut(term, &mut earlier)?;
            }
            let right = self.expression(&link.rhs)?;
            term = self.apply_binary(&link.operator, term, right, self.at(whole))?;
        }
        Ok(after(earlier, term))
    }

    /// Replaces the start of a long chain by its value, or by a local that `earlier` sets.
    #[inline(never)]
    fn cut(&mut self, term: Term, earlier: &mut Vec<Term>) -> Outcome<Term> {
        self.check_depth(&term)?;
        let is_scalar = self.types().scalar(term.ty).is_some();
        if !is_scalar || term.is_lvalue() || matches!(term.kind, TermKind::Logical { .. }) {
            return Ok(term);
        }
        let is_static = self.is_static_initializer || self.context.function.is_none();
        let mut evaluator = self.module.evaluator(is_static);
        let value = evaluator.value(&term).filter(|_| self.types().is_arithmetic(term.ty));
        Ok(match value.filter(|_| is_static || !evaluator.has_wrapped) {
            Some(Constant::Int(value)) => int_term(value, term.ty, term.span),
            Some(Constant::Float(bits)) => Term::new(TermKind::Float(bits), term.ty, term.span),
            _ if is_static => term,
            _ => {
                let (assignment, local) = self.keep(term);
                let kept = self.local_term(local, assignment.span);
                earlier.push(assignment);
                kept
            }
        })
    }

    #[inline(never)]
    fn apply_binary(
        &mut self,
        operator: &Node<BinaryOperator>,
        left: Term,
        right: Term,
        span: Span,
    ) -> Outcome<Term> {
        let at = self.at(operator);
        match classify(&operator.node) {
            Operator::Index => self.subscript(left, right, span),
            Operator::Arithmetic(op) => self.arithmetic(op, left, right, at, span),
            Operator::Compare(comparison, is_mirrored) => {
                self.compare(comparison, is_mirrored, left, right, span)
            }
            Operator::Logical { is_and } => self.logical(is_and, left, right, span),
            Operator::Assign => self.assign(left, right, span),
            Operator::Update(op) => self.update(op, left, right, false, at, span),
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: Term,
        right: Term,
        operator: Span,
        span: Span,
    ) -> Outcome<Term> {
        use BinaryOp::*;
        let (left, right) = (self.rvalue(left), self.rvalue(right));
        match (op, self.types().pointee(left.ty), self.types().pointee(right.ty)) {
            (Add | Subtract, Some(_), None) => {
                return self.offset(left, right, op == Subtract, span);
            }
            (Add, None, Some(_)) => return self.offset(right, left, false, span),
            (Subtract, Some(to), Some(from)) => {
                self.require_stride(&left)?;
                if !self.types().can_link(to, from) {
                    return Err(self.misuse(&right, &format!("`{}`", self.spell(left.ty))));
                }
                let ty = self.types_mut().pointer_sized(true);
                return Ok(Term::new(
                    TermKind::Distance(Box::new(left), Box::new(right)),
                    ty,
                    span,
                ));
            }
            _ => {}
        }
        let must_be_whole = !matches!(op, Add | Subtract | Multiply | Divide);
        let (left, right) = (self.number(left, must_be_whole)?, self.number(right, must_be_whole)?);
        let common = self.types_mut().common(left.ty, right.ty);
        if self.types().is_opaque(common) {
            return Ok(self.uncomputable(common, vec![left, right], common, span));
        }
        let (left, right) = match op {
            ShiftLeft | ShiftRight => (self.promote(left), self.promote(right)),
            _ => (self.convert(left, common), self.convert(right, common)),
        };
        let ty = left.ty;
        Ok(Term::new(
            TermKind::Binary { op, left: Box::new(left), right: Box::new(right), operator },
            ty,
            span,
        ))
    }

    pub(super) fn compare(
        &mut self,
        comparison: Comparison,
        is_mirrored: bool,
        left: Term,
        right: Term,
        span: Span,
    ) -> Outcome<Term> {
        let (mut left, mut right) = (self.rvalue(left), self.rvalue(right));
        let pointer =
            [left.ty, right.ty].into_iter().find(|&ty| self.types().pointee(ty).is_some());
        if let Some(pointer) = pointer {
            let destination = || "the other side of the comparison".into();
            (left, right) = (
                self.assigned(left, pointer, &destination)?,
                self.assigned(right, pointer, &destination)?,
            );
        } else {
            (left, right) = (self.number(left, false)?, self.number(right, false)?);
            let common = self.types_mut().common(left.ty, right.ty);
            if self.types().is_opaque(common) {
                return Ok(self.uncomputable(common, vec![left, right], self.types().int, span));
            }
            (left, right) = (self.convert(left, common), self.convert(right, common));
        }
        let (left, right) = (Box::new(left), Box::new(right));
        Ok(Term::new(
            TermKind::Compare { comparison, is_mirrored, left, right },
            self.types().int,
            span,
        ))
    }

    fn logical(&mut self, is_and: bool, left: Term, right: Term, span: Span) -> Outcome<Term> {
        let (mut left, right) = (self.testable(left)?, self.testable(right)?);
        if let TermKind::Logical { is_and: same, operands } = &mut left.kind
            && *same == is_and
        {
            let (writes, depth) = (left.writes.with(right.writes), left.depth.max(right.depth + 1));
            operands.push(right);
            return Ok(Term { span, writes, depth, ..left });
        }
        Ok(Term::new(
            TermKind::Logical { is_and, operands: vec![left, right] },
            self.types().int,
            span,
        ))
    }

    fn require_assignable(&self, target: &Term) -> Outcome<()> {
        let (fault, help) = match self.types().kind(target.ty) {
            Kind::Array(..) => {
                ("is an array", Some("assign its elements one by one, or use `memcpy` or `strcpy`"))
            }
            Kind::Function(_) => ("is a function", None),
            _ if !target.is_lvalue() => {
                ("is not a variable", Some("to compare two values, write `==`"))
            }
            _ if target.ty.is_const => ("is `const`", None),
            _ => return Ok(()),
        };
        let message = format!("`{}` {fault}, so it cannot be assigned", self.excerpt(target));
        Err(self.module.error(target.span, message, help.map(Into::into)))
    }

    pub(super) fn assign(&mut self, target: Term, value: Term, span: Span) -> Outcome<Term> {
        if let TermKind::Unsupported { .. } = target.kind {
            return Ok(after(vec![self.rvalue(value)], target));
        }
        self.require_assignable(&target)?;
        let ty = target.ty.unqualified();
        let value = Box::new(self.assigned(value, ty, &|| "the left side".into())?);
        Ok(Term::new(TermKind::Assign { target: Box::new(target), value }, ty, span))
    }

    pub(super) fn update(
        &mut self,
        op: BinaryOp,
        target: Term,
        operand: Term,
        yields_old: bool,
        operator: Span,
        span: Span,
    ) -> Outcome<Term> {
        if let TermKind::Unsupported { .. } = target.kind {
            return self.assign(target, operand, span);
        }
        self.require_assignable(&target)?;
        let (ty, operand) = (target.ty.unqualified(), self.rvalue(operand));
        let old = Term::new(TermKind::OldValue, ty, target.span);
        let result = self.arithmetic(
            op,
            old,
            Term::new(TermKind::Operand, operand.ty, operand.span),
            operator,
            span,
        )?;
        let result = Box::new(self.assigned(result, ty, &|| "the left side".into())?);
        let (target, operand) = (Box::new(target), Box::new(operand));
        Ok(Term::new(TermKind::Update { target, operand, result, yields_old }, ty, span))
    }

    pub(super) fn conditional(
        &mut self,
        node: &ConditionalExpression,
        span: Span,
    ) -> Outcome<Term> {
        let condition = self.value(&node.condition)?;
        let then = match &node.then_expression.node {
            Expression::Identifier(name) if name.node.name == mended::OMITTED => None,
            _ => Some(self.value(&node.then_expression)?),
        };
        let otherwise = self.value(&node.else_expression)?;
        self.choose(condition, then, otherwise, span)
    }

    #[inline(never)]
    pub(super) fn choose(
        &mut self,
        mut condition: Term,
        then: Option<Term>,
        otherwise: Term,
        span: Span,
    ) -> Outcome<Term> {
        let then = match then {
            Some(then) => then,
            None => match self.module.evaluator(self.is_static_initializer).truth(&condition) {
                Some(truth) => {
                    let decided = int_term(u8::from(truth), self.types().int, condition.span);
                    std::mem::replace(&mut condition, decided)
                }
                None => {
                    let local;
                    (condition, local) = self.keep(condition);
                    self.local_term(local, condition.span)
                }
            },
        };
        let condition = self.testable(condition)?;
        let Some(ty) = self.meeting_type(&then, &otherwise) else {
            let (first, second) = (self.spell(then.ty), self.spell(otherwise.ty));
            return Err(self.error(
                span,
                format!("one side of this `?:` has the type `{first}`, and the other `{second}`"),
            ));
        };
        let parts = [condition, self.convert(then, ty), self.convert(otherwise, ty)];
        Ok(Term::new(TermKind::Conditional(Box::new(parts)), ty, span))
    }

    fn meeting_type(&mut self, first: &Term, second: &Term) -> Option<Type> {
        let nulls = (self.is_pointer_null(first), self.is_pointer_null(second));
        let types = self.types_mut();
        Some(match (types.kind(first.ty), types.kind(second.ty)) {
            (Kind::Void, _) | (_, Kind::Void) => types.void,
            (Kind::Pointer(_), Kind::Integer(_)) => first.ty,
            (Kind::Integer(_), Kind::Pointer(_)) => second.ty,
            (Kind::Pointer(_), Kind::Pointer(_)) if nulls.1 => first.ty,
            (Kind::Pointer(_), Kind::Pointer(_)) if nulls.0 => second.ty,
            (&Kind::Pointer(left), &Kind::Pointer(right)) => {
                let target = if types.are_compatible(left, right) {
                    types.composite(left, right)
                } else {
                    types.void
                };
                let target = types.qualified(
                    target,
                    left.is_const || right.is_const,
                    left.is_volatile || right.is_volatile,
                );
                types.pointer_to(target)
            }
            _ if types.is_arithmetic(first.ty) && types.is_arithmetic(second.ty) => {
                types.common(first.ty, second.ty)
            }
            _ => (first.ty.id == second.ty.id).then_some(first.ty)?,
        })
    }

    /// Whether it is the null pointer constant `(void *)0`.
    fn is_pointer_null(&self, term: &Term) -> bool {
        let TermKind::Convert(integer) = &term.kind else { return false };
        self.types().pointee(term.ty) == Some(self.types().void)
            && self.module.integer_constant(integer).is_some_and(|value| value.is_zero())
    }
}
