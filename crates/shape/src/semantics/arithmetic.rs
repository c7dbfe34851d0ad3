//! Integer operators. What is linear stays a form, and anything else is a new symbol in an
//! interval.

use invar_ir::*;
use invar_lattices::Interval;

use super::{Evaluated, Evaluator};
use crate::heap::Value;
use crate::numbers::Number;

impl Evaluator<'_> {
    pub(super) fn wrap(&mut self, number: Number, ty: Scalar) -> Number {
        let facts = &mut self.state.graph.facts;
        match facts.interval(&number).wrapping_shift(ty) {
            Some(0) => number,
            Some(shift) => facts.sum(&number, shift, &1u64.into()),
            None => self.any(ty),
        }
    }

    /// Unsigned arithmetic wraps, and signed arithmetic is guarded.
    pub(super) fn result(&mut self, exact: Number, ty: Scalar) -> Number {
        if matches!(ty, Scalar::Int { signed: false, .. }) { self.wrap(exact, ty) } else { exact }
    }

    /// The exact result.
    pub(super) fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Evaluated<Number> {
        let (operand, from) = (self.number(operand)?, -i64::from(op == UnaryOp::Not));
        Ok(self.state.graph.facts.sum(&from.into(), -1, &operand))
    }

    /// The exact result.
    pub(super) fn binary(&mut self, op: BinaryOp, left: &Number, right: &Number) -> Number {
        let facts = &mut self.state.graph.facts;
        self.work += 10;
        match (op, facts.value(left), facts.value(right)) {
            (BinaryOp::Add, ..) => facts.sum(left, 1, right),
            (BinaryOp::Subtract, ..) => facts.sum(left, -1, right),
            (BinaryOp::Multiply, Some(times), _) => facts.sum(&Number::ZERO, times, right),
            (BinaryOp::Multiply, _, Some(times)) => facts.sum(&Number::ZERO, times, left),
            (BinaryOp::Divide, _, Some(1)) => left.clone(),
            _ => facts.compute(op, left, right),
        }
    }

    pub(super) fn fits(&mut self, id: ExprId, operation: ExprId) -> Evaluated<Value> {
        let Expr { ty, ref kind } = self.world.program.exprs[operation];
        let exact = match *kind {
            _ if !matches!(ty, Scalar::Int { bits: ..=120, .. }) => return Ok(Value::Any),
            ExprKind::Unary(op, operand) => self.unary(op, operand)?,
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.number(left)?, self.number(right)?);
                self.binary(op, &left, &right)
            }
            _ => return Ok(Value::Any),
        };
        self.test(id, true, &[(exact, Interval::of_type(ty))])
    }

    pub(super) fn compare(
        &mut self,
        id: ExprId,
        op: Comparison,
        left: ExprId,
        right: ExprId,
    ) -> Evaluated<Value> {
        let (ty, left, right) = (self.ty(left), self.value(left)?, self.value(right)?);
        match (left, right) {
            _ if matches!(ty, Scalar::Float(_)) => Err(Self::either(id)),
            (left, right) if ty == Scalar::Pointer => self.compare_pointers(id, op, left, right),
            (left, right) if left.base().or(right.base()).is_some() => {
                self.compare_addresses(id, op, [left, right])
            }
            (left, right) => {
                let (left, right) = (self.as_number(left, ty), self.as_number(right, ty));
                self.compare_numbers(id, op, &left, &right)
            }
        }
    }

    pub(super) fn compare_numbers(
        &mut self,
        id: ExprId,
        op: Comparison,
        left: &Number,
        right: &Number,
    ) -> Evaluated<Value> {
        let wanted = match op {
            Comparison::Equal | Comparison::NotEqual => Interval::ZERO,
            Comparison::Less => Interval::at_most(-1),
            Comparison::LessOrEqual => Interval::at_most(0),
        };
        // A constant is kept out of the form, so that a value that is ruled out is a small one.
        let (form, wanted) = match right.as_constant() {
            Some(constant) => (left.clone(), wanted + Interval::point(constant)),
            None => (self.state.graph.facts.sum(left, -1, right), wanted),
        };
        self.work += 5 + 5 * form.terms().len() as u64;
        self.test(id, op != Comparison::NotEqual, &[(form, wanted)])
    }

    pub(super) fn convert(&mut self, operand: ExprId, to: Scalar) -> Evaluated<Value> {
        let (from, value) = (self.ty(operand), self.value(operand)?);
        let is_literal = self.world.program.exprs.as_int(operand).is_some();
        Ok(match value {
            _ if matches!(from, Scalar::Float(_)) => Value::Any,
            _ if to == Scalar::Pointer => self.pointer_of(value, is_literal),
            Value::Pointer(pointer) => self.integer_of(pointer, to),
            _ => {
                let number = self.as_number(value, if from == Scalar::Pointer { to } else { from });
                Value::Int(self.wrap(number, to))
            }
        })
    }
}
