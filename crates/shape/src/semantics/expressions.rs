//! The value of each form of expression. Floats and formulas have any value.

use invar_ir::*;
use invar_lattices::Interval;

use super::{Evaluated, Evaluator, Need};
use crate::heap::{Base, Pointer, Root, Value};
use crate::numbers::Number;

impl Evaluator<'_> {
    pub(super) fn ty(&self, id: ExprId) -> Scalar {
        self.world.program.exprs[id].ty
    }

    /// Never [`Value::Unwritten`].
    pub fn value(&mut self, id: ExprId) -> Evaluated<Value> {
        self.work += 3;
        if let Some((_, value)) = self.chosen.iter().rfind(|chosen| chosen.0 == id) {
            return Ok(value.clone());
        }
        let exprs = &self.world.program.exprs;
        let Expr { ty, ref kind } = exprs[id];
        if exprs.has_logic(id) {
            return Ok(Value::Any);
        }
        Ok(match *kind {
            ExprKind::Int(ref value) => {
                Value::Int(self.state.graph.facts.fresh(Interval::of_int(value)))
            }
            ExprKind::Null => Value::NULL,
            ExprKind::Var(variable) => self.variable(variable, ty),
            ExprKind::Object(object) => match self.state.get(Root::Object(object)) {
                _ if self.world.constant(object).is_some() => {
                    Value::start_of(Base::Constant(object))
                }
                Value::Unwritten => Value::Any,
                start => start.clone(),
            },
            ExprKind::Function(function) => Value::start_of(Base::Function(function)),
            ExprKind::Load(address, access) => self.load(address, access)?,
            ExprKind::Select(condition, then, otherwise) => {
                let chosen = if self.truth(condition)? { then } else { otherwise };
                self.value(chosen)?
            }
            _ if matches!(ty, Scalar::Float(_)) => Value::Any,
            ExprKind::Float(_) | ExprKind::Math(..) | ExprKind::Logic(_) => Value::Any,

            ExprKind::Unary(UnaryOp::Not, operand) if ty == Scalar::BOOL => {
                Value::truth(!self.truth(operand)?)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if ty == Scalar::BOOL =>
            {
                let decisive = op == BinaryOp::Or;
                Value::truth(if self.truth(left)? == decisive {
                    decisive
                } else {
                    self.truth(right)?
                })
            }
            ExprKind::Unary(op, operand) => {
                let exact = self.unary(op, operand)?;
                Value::Int(self.result(exact, ty))
            }
            ExprKind::Binary(op, left, right) => {
                let values = [self.value(left)?, self.value(right)?];
                if let Some(value) = self.address_binary(op, ty, &values) {
                    return Ok(value);
                }
                let [a, b] = values;
                let (a, b) = (self.as_number(a, ty), self.as_number(b, self.ty(right)));
                let exact = self.binary(op, &a, &b);
                Value::Int(self.result(exact, ty))
            }
            ExprKind::Compare(op, left, right) => self.compare(id, op, left, right)?,
            ExprKind::Convert(operand) => self.convert(operand, ty)?,
            ExprKind::Fits(operation) => self.fits(id, operation)?,

            ExprKind::Element { base, index, stride } => {
                let Some(Pointer { base, offset }) = self.pointer(base)? else {
                    return Ok(Value::Any);
                };
                let index = self.number(index)?;
                let offset = self.state.graph.facts.sum(&offset, stride.into(), &index);
                Value::Pointer(Pointer { base, offset })
            }
            ExprKind::Distance { to, from, stride } => self.distance(to, from, stride, ty)?,
            ExprKind::BlockSize(pointer) => match self.opened_pointer(pointer)? {
                Some(pointer) => {
                    let size =
                        self.live_block(pointer.base).map_or(Number::ZERO, |it| it.size.clone());
                    Value::Int(self.wrap(size, ty))
                }
                None => Value::Any,
            },
            ExprKind::SameBlock(first, second) => {
                match (self.opened_pointer(first)?, self.opened_pointer(second)?) {
                    (Some(a), Some(b)) if !matches!(a.base, Base::Function(_)) => {
                        Value::truth(a.base == b.base && self.live_block(a.base).is_some())
                    }
                    _ => Value::Any,
                }
            }
            ExprKind::Written(variable) => match self.state.get(Root::Variable(variable)) {
                Value::Unwritten => Value::Any,
                _ => Value::truth(true),
            },
            ExprKind::Points(fact, pointer) => self.points(id, fact, pointer)?,
            ExprKind::InBounds { address, length } => self.in_bounds(id, address, length)?,
            ExprKind::Loadable(address, access) => self.loadable(address, access)?,
        })
    }

    fn variable(&mut self, variable: VarId, ty: Scalar) -> Value {
        let root = Root::Variable(variable);
        match self.state.get(root).clone() {
            Value::Unwritten => Value::Any,
            // With a symbol, it can keep what tests find out.
            Value::Any if ty.is_integer() => {
                let value = Value::Int(self.any(ty));
                self.state.set(root, value.clone());
                value
            }
            Value::Int(number) => {
                // Widening may have passed the bounds of its type.
                let facts = &mut self.state.graph.facts;
                if !number.terms().is_empty() && !facts.interval(&number).fits(ty) {
                    _ = facts.assume(&number, Interval::of_type(ty));
                }
                Value::Int(number)
            }
            value => value,
        }
    }

    /// A value that may be kept: it points into no summary.
    pub fn opened(&mut self, id: ExprId) -> Evaluated<Value> {
        let value = self.value(id)?;
        match value.base() {
            Some(base) if self.state.graph.is_summarised(base) => Err(Need::Open(base)),
            _ => Ok(value),
        }
    }

    pub fn number(&mut self, id: ExprId) -> Evaluated<Number> {
        let value = self.value(id)?;
        Ok(self.as_number(value, self.ty(id)))
    }

    pub(super) fn as_number(&mut self, value: Value, ty: Scalar) -> Number {
        if let Value::Int(number) = value { number } else { self.any(ty) }
    }

    pub fn any(&mut self, ty: Scalar) -> Number {
        self.state.graph.facts.fresh(Interval::of_type(ty))
    }

    pub fn truth(&mut self, id: ExprId) -> Evaluated<bool> {
        let Value::Int(number) = self.value(id)? else { return Err(Self::either(id)) };
        match number.as_constant() {
            Some(constant) => Ok(constant != 0),
            None => Ok(!self.test(id, false, &[(number, Interval::ZERO)])?.is_zero()),
        }
    }
}
