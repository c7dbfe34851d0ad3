//! The values of expressions in a sketch.

use invar_ir::*;
use invar_lattices::Interval;

use super::sketch::{Place, Sketch, Split, Target};
use super::{Judge, MOST_STEPS, Scope, Truth, both};
use crate::heap::{Base, Block, Layer, NOW, Root, Set, Value};
use crate::numbers::{Number, Symbol};

#[derive(Clone, PartialEq, Eq)]
pub enum Datum {
    Unknown,
    Number(Number),
    Pointer(Place, i128),
    /// A pointer that the program made up, at an address that is not 0.
    Nowhere,
    /// What some bytes of a block hold now, and nothing more is known.
    Held(Place, u64, Scalar),
}

impl From<Truth> for Datum {
    fn from(truth: Truth) -> Self {
        truth.map_or(Self::Unknown, |truth| Self::Number(u64::from(truth).into()))
    }
}

impl<'a> Sketch<'a> {
    /// A place's block, and the first of its symbols.
    pub(super) fn block(&self, place: Place) -> Option<(&'a Block, Symbol)> {
        match place {
            Place::Block(node) => Some((self.state.graph.nodes[node].as_block()?, 0)),
            Place::Cell(node, name) => {
                let (_, kind, symbols) = self.find(node, name);
                Some((self.block_of(node, kind), symbols))
            }
            Place::Outside(_) | Place::Hidden(_) => None,
        }
    }

    /// A value of a variable, or of a field of `holder`, at a type.
    fn datum(&self, value: &Value, ty: Scalar, holder: Option<Place>) -> Result<Datum, Split> {
        let symbols = holder.and_then(|it| self.block(it)).map_or(0, |it| it.1);
        Ok(match value {
            _ if ty == Scalar::Pointer && value.is_zero() => {
                Datum::Pointer(Place::Outside(Base::Null), 0)
            }
            Value::Int(number) => self.fitting(number.shifted(symbols), ty),
            Value::Pointer(pointer) if ty == Scalar::Pointer => {
                let offset = self.facts.range(&pointer.offset.shifted(symbols));
                match (self.resolve(pointer.base, holder)?, offset.hull().as_point()) {
                    _ if pointer.base == Base::Nowhere && !offset.contains(0) => Datum::Nowhere,
                    _ if pointer.base == Base::Nowhere => Datum::Unknown,
                    (Target::Place(place), Some(offset)) => Datum::Pointer(place, offset),
                    (Target::End { node, piece, is_first }, _) => {
                        return Err(Split::past(node, piece, Set::EMPTY, is_first));
                    }
                    _ => Datum::Unknown,
                }
            }
            _ => Datum::Unknown,
        })
    }

    /// A number, if all its values are those of an integer type.
    fn fitting(&self, number: Number, ty: Scalar) -> Datum {
        let hull = self.facts.interval(&number);
        let fits = |bound: i128| arithmetic::fits(ty, &bound.into());
        if ty.is_integer() && fits(hull.low()) && fits(hull.high()) {
            Datum::Number(number)
        } else {
            Datum::Unknown
        }
    }

    pub(super) fn load(
        &self,
        layer: Layer,
        from: &Datum,
        ty: Scalar,
        bytes: u64,
    ) -> Result<Datum, Split> {
        let &Datum::Pointer(place, offset) = from else { return Ok(Datum::Unknown) };
        let Ok(offset) = u32::try_from(offset).map(u64::from) else { return Ok(Datum::Unknown) };
        let Some((block, _)) = self.block(place) else {
            let is_kept = matches!(place, Place::Hidden(_)) && !self.state.has_hidden_changes;
            return Ok(if is_kept { Datum::Held(place, offset, ty) } else { Datum::Unknown });
        };
        let value = block.read(layer, offset, bytes);
        let is_present = layer == NOW || block.is_same(layer, offset, offset + bytes);
        Ok(match self.datum(&value, ty, Some(place))? {
            _ if !block.is_live_in(layer) => Datum::Unknown,
            Datum::Unknown if is_present && value != Value::Unwritten => {
                Datum::Held(place, offset, ty)
            }
            datum => datum,
        })
    }

    pub(super) fn are_equal(&self, left: &Datum, right: &Datum) -> Truth {
        let is_dropped = |place| matches!(place, Place::Hidden(_) | Place::Outside(Base::Freed));
        match (left, right) {
            (Datum::Number(left), Datum::Number(right)) => {
                let range = self.facts.range(&left.plus(-1, right)?);
                if range.contains(0) { range.hull().as_point().map(|_| true) } else { Some(false) }
            }
            (&Datum::Pointer(a, from), &Datum::Pointer(b, to)) => {
                let is_same = a == b && a != Place::Outside(Base::Freed);
                // A hidden block has always been live, unless one has changed.
                let is_live =
                    |place| matches!(place, Place::Hidden(_)) && !self.state.has_hidden_changes;
                let are_apart = !is_dropped(a) || !is_dropped(b) || is_live(a) != is_live(b);
                (is_same || are_apart).then_some(is_same && from == to)
            }
            (Datum::Nowhere, &Datum::Pointer(_, 0)) | (&Datum::Pointer(_, 0), Datum::Nowhere) => {
                Some(false)
            }
            (Datum::Held(..), _) if left == right => Some(true),
            _ => None,
        }
    }
}

impl Judge<'_> {
    pub(super) fn value(&self, sketch: &Sketch, scope: Scope, id: ExprId) -> Result<Datum, Split> {
        self.steps.set(self.steps.get() + 1);
        let exprs = &self.program.exprs;
        let Expr { ty, ref kind } = exprs[id];
        if self.steps.get() > MOST_STEPS || matches!(ty, Scalar::Float(_)) {
            return Ok(Datum::Unknown);
        }
        let (value, truth) =
            (|id| self.value(sketch, scope, id), |id| self.truth(sketch, scope, id));
        let number =
            |number: Option<Number>| number.map_or(Datum::Unknown, |it| sketch.fitting(it, ty));
        Ok(match *kind {
            ExprKind::Int(ref constant) => {
                number(i128::try_from(constant).ok().and_then(Number::exactly))
            }
            ExprKind::Null => sketch.datum(&Value::NULL, ty, None)?,
            ExprKind::Var(variable) => {
                sketch.datum(sketch.state.get(Root::Variable(variable)), ty, None)?
            }
            ExprKind::Object(object) => {
                sketch.datum(sketch.state.get(Root::Object(object)), ty, None)?
            }
            ExprKind::Load(address, access) if access.first_bit.is_none() => sketch.load(
                scope.layer,
                &value(address)?,
                ty,
                access.bytes(self.program.data_model).into(),
            )?,
            ExprKind::Unary(UnaryOp::Not, operand) if ty == Scalar::BOOL => {
                truth(operand)?.map(|it| !it).into()
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if ty == Scalar::BOOL =>
            {
                let is_or = op == BinaryOp::Or;
                let left = truth(left)?.map(|it| it != is_or);
                let right =
                    if left == Some(false) { None } else { truth(right)?.map(|it| it != is_or) };
                both(left, right).map(|it| it != is_or).into()
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) => {
                let (Datum::Number(left), Datum::Number(right)) = (value(left)?, value(right)?)
                else {
                    return Ok(Datum::Unknown);
                };
                number(left.plus(if op == BinaryOp::Add { 1 } else { -1 }, &right))
            }
            ExprKind::Convert(operand) => match value(operand)? {
                Datum::Number(converted) => number(Some(converted)),
                _ => Datum::Unknown,
            },
            ExprKind::Compare(comparison, left, right) => {
                compare(sketch, comparison, value(left)?, value(right)?).into()
            }
            ExprKind::Select(condition, then, otherwise) => match truth(condition)? {
                Some(holds) => value(if holds { then } else { otherwise })?,
                None => Datum::Unknown,
            },
            ExprKind::Element { base, index, stride } => {
                let distance = exprs.as_int(index).and_then(|it| i64::try_from(it * stride).ok());
                match (value(base)?, distance) {
                    (Datum::Pointer(place, offset), Some(more)) => {
                        Datum::Pointer(place, offset + i128::from(more))
                    }
                    _ => Datum::Unknown,
                }
            }
            ExprKind::Points(_, pointer) | ExprKind::InBounds { address: pointer, .. } => {
                self.pointer_fact(sketch, scope.layer, kind, &value(pointer)?).into()
            }
            ExprKind::Logic(form) => self.formula(sketch, scope, form)?,
            _ => Datum::Unknown,
        })
    }

    fn pointer_fact(
        &self,
        sketch: &Sketch,
        layer: Layer,
        kind: &ExprKind,
        pointer: &Datum,
    ) -> Truth {
        let &Datum::Pointer(place, offset) = pointer else { return None };
        if let ExprKind::Points(PointerFact::NotNull, _) = kind {
            return Some(place != Place::Outside(Base::Null));
        }
        let (block, symbols) = sketch.block(place)?;
        match *kind {
            ExprKind::Points(PointerFact::NotDangling, _) => Some(block.is_live_in(layer)),
            _ if !block.is_live_in(layer) => None,
            ExprKind::Points(PointerFact::Writable, _) if !block.is_read_only => Some(true),
            ExprKind::InBounds { length, .. } => {
                let length = i128::from(u32::try_from(self.program.exprs.as_int(length)?).ok()?);
                Some(
                    offset >= 0
                        && offset + length <= sketch.facts.value(&block.size.shifted(symbols))?,
                )
            }
            _ => None,
        }
    }
}

fn compare(sketch: &Sketch, comparison: Comparison, left: Datum, right: Datum) -> Truth {
    let least = match comparison {
        Comparison::Equal => return sketch.are_equal(&left, &right),
        Comparison::NotEqual => return sketch.are_equal(&left, &right).map(|it| !it),
        Comparison::Less => 1,
        Comparison::LessOrEqual => 0,
    };
    let (Datum::Number(left), Datum::Number(right)) = (left, right) else { return None };
    let gap: Interval = sketch.facts.interval(&right.plus(-1, &left)?);
    (gap.low() >= least || gap.high() < least).then_some(gap.low() >= least)
}
