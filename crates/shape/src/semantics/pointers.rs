//! Facts about pointers, their comparison, and pointers as integers.
//!
//! An integer keeps a pointer only while it is that pointer's address plus a small constant. Any
//! other use gives a plain number, and a pointer that is made of one may point anywhere.

use invar_ir::*;
use invar_lattices::Interval;

use super::{Evaluated, Evaluator, Need};
use crate::heap::{Base, Block, NOW, Pointer, Value};
use crate::numbers::Number;

/// An address is followed as an integer only this near to its block, so that it cannot wrap twice.
const FARTHEST: u128 = 1 << 30;
/// Every heap block is aligned to this, whatever the data model.
const HEAP_ALIGNMENT: i128 = 8;

fn is_made_up(base: Base) -> bool {
    matches!(base, Base::Null | Base::Nowhere)
}

fn as_pointer(value: Value) -> Option<Pointer> {
    if let Value::Pointer(pointer) = value { Some(pointer) } else { None }
}

fn near(base: Base, offset: i128) -> Option<Value> {
    let offset = Number::exactly(offset).filter(|_| offset.unsigned_abs() < FARTHEST)?;
    Some(Value::Pointer(Pointer { base, offset }))
}

impl Evaluator<'_> {
    /// `None` if it may point anywhere.
    pub(super) fn pointer(&mut self, id: ExprId) -> Evaluated<Option<Pointer>> {
        Ok(as_pointer(self.value(id)?))
    }

    pub(super) fn opened_pointer(&mut self, id: ExprId) -> Evaluated<Option<Pointer>> {
        Ok(as_pointer(self.opened(id)?))
    }

    fn block(&self, base: Base) -> Option<&Block> {
        match base {
            Base::Constant(object) => self.world.constant(object),
            _ => self.state.graph.block(base),
        }
    }

    /// The base must not be in a summary.
    pub(super) fn live_block(&self, base: Base) -> Option<&Block> {
        self.block(base).filter(|block| block.is_live_in(NOW))
    }

    fn address_type(&self) -> Scalar {
        Scalar::unsigned(8 * self.world.pointer_bytes())
    }

    pub(super) fn points(
        &mut self,
        id: ExprId,
        fact: PointerFact,
        pointer: ExprId,
    ) -> Evaluated<Value> {
        let Some(Pointer { base, offset }) = self.opened_pointer(pointer)? else {
            return Ok(Value::Any);
        };
        let (is_function, live) = (matches!(base, Base::Function(_)), self.live_block(base));
        Ok(Value::truth(match fact {
            PointerFact::NotNull => base != Base::Null,
            PointerFact::NotDangling => base == Base::Null || is_function || live.is_some(),
            PointerFact::Writable if base == Base::Freed => return Ok(Value::Any),
            PointerFact::Writable => {
                !is_function && self.block(base).is_none_or(|it| !it.is_read_only)
            }
            PointerFact::Freeable if base == Base::Null || live.is_some_and(Block::is_heap) => {
                return self.test(id, true, &[(offset, Interval::ZERO)]);
            }
            PointerFact::Freeable => false,
        }))
    }

    /// The numbers that are not negative just when some bytes lie inside a block of this size.
    pub(super) fn margins(
        &mut self,
        size: &Number,
        offset: &Number,
        length: &Number,
    ) -> [Number; 2] {
        let facts = &mut self.state.graph.facts;
        let room = facts.sum(size, -1, offset);
        [offset.clone(), facts.sum(&room, -1, length)]
    }

    pub(super) fn in_bounds(
        &mut self,
        id: ExprId,
        address: ExprId,
        length: ExprId,
    ) -> Evaluated<Value> {
        let Some(Pointer { base, offset }) = self.opened_pointer(address)? else {
            return Ok(Value::Any);
        };
        let Some(size) = self.live_block(base).map(|block| block.size.clone()) else {
            return Ok(Value::truth(!matches!(base, Base::Function(_))));
        };
        let length = self.number(length)?;
        let margins = self.margins(&size, &offset, &length);
        self.test(id, true, &margins.map(|margin| (margin, Interval::NATURAL)))
    }

    pub(super) fn compare_pointers(
        &mut self,
        id: ExprId,
        op: Comparison,
        left: Value,
        right: Value,
    ) -> Evaluated<Value> {
        let (Value::Pointer(left), Value::Pointer(right)) = (left, right) else {
            return Err(Self::either(id));
        };
        let is_equality = matches!(op, Comparison::Equal | Comparison::NotEqual);
        if is_made_up(left.base)
            && is_made_up(right.base)
            && (is_equality || left.base != right.base)
        {
            let ty = self.address_type();
            let (left, right) = (self.wrap(left.offset, ty), self.wrap(right.offset, ty));
            return self.compare_numbers(id, op, &left, &right);
        }
        if left.base == right.base {
            return match left.base {
                Base::Freed => Err(Self::either(id)),
                _ => self.compare_numbers(id, op, &left.offset, &right.offset),
            };
        }
        if left.base.node().is_some() && left.base.node() == right.base.node() {
            return Err(Need::Open(left.base));
        }
        // A block may happen to lie at an address that the program made up.
        let is_doubtful = |it: &Pointer| {
            is_made_up(it.base) && (it.base, &it.offset) != (Base::Null, &Number::ZERO)
        };
        if !is_equality || is_doubtful(&left) || is_doubtful(&right) {
            return Err(Self::either(id));
        }
        Ok(Value::truth(op == Comparison::NotEqual))
    }

    /// Compares integers of which one at least is an address. Only those of live bytes are certain
    /// to differ from each other and from 0.
    pub(super) fn compare_addresses(
        &mut self,
        id: ExprId,
        op: Comparison,
        values: [Value; 2],
    ) -> Evaluated<Value> {
        let is_same = values[0].base() == values[1].base();
        for value in &values {
            let is_certain = match value {
                Value::Pointer(it) if self.state.graph.is_summarised(it.base) => {
                    return Err(Need::Open(it.base));
                }
                Value::Pointer(Pointer { base, offset }) => {
                    offset.as_constant().is_some_and(|offset| {
                        let size = self
                            .live_block(*base)
                            .map(|it| self.state.graph.facts.interval(&it.size));
                        is_same || size.is_some_and(|size| (0..size.low()).contains(&offset))
                    })
                }
                _ => value.is_zero(),
            };
            if !is_certain || !matches!(op, Comparison::Equal | Comparison::NotEqual) {
                return Err(Self::either(id));
            }
        }
        let [left, right] = values.map(|value| if value.is_zero() { Value::NULL } else { value });
        self.compare_pointers(id, op, left, right)
    }

    pub(super) fn distance(
        &mut self,
        to: ExprId,
        from: ExprId,
        stride: u64,
        ty: Scalar,
    ) -> Evaluated<Value> {
        let (Some(to), Some(from)) = (self.pointer(to)?, self.pointer(from)?) else {
            return Ok(Value::Any);
        };
        if to.base != from.base || to.base == Base::Freed {
            return Ok(Value::Any);
        }
        let bytes = self.state.graph.facts.sum(&to.offset, -1, &from.offset);
        let elements = self.binary(BinaryOp::Divide, &bytes, &stride.max(1).into());
        Ok(Value::Int(self.wrap(elements, ty)))
    }

    pub(super) fn integer_of(&mut self, pointer: Pointer, to: Scalar) -> Value {
        let ty = self.address_type();
        if is_made_up(pointer.base) {
            let address = self.wrap(pointer.offset, ty);
            return Value::Int(self.wrap(address, to));
        }
        let is_whole = matches!(to, Scalar::Int { bits, .. } if Scalar::unsigned(bits) == ty);
        let offset = self.state.graph.facts.value(&pointer.offset).filter(|_| is_whole);
        offset.and_then(|offset| near(pointer.base, offset)).unwrap_or(Value::Any)
    }

    /// Only a literal is known to come from no pointer.
    pub(super) fn pointer_of(&self, value: Value, is_literal: bool) -> Value {
        match value {
            Value::Int(number) if self.state.graph.facts.value(&number) == Some(0) => Value::NULL,
            Value::Int(offset) if is_literal => {
                Value::Pointer(Pointer { base: Base::Nowhere, offset })
            }
            Value::Pointer(_) => value,
            _ => Value::Any,
        }
    }

    /// An operation that moves an address, takes a difference in one block, or uses its low bits as
    /// a tag.
    pub(super) fn address_binary(
        &mut self,
        op: BinaryOp,
        ty: Scalar,
        values: &[Value; 2],
    ) -> Option<Value> {
        use BinaryOp::*;
        let (pointer, other) = match values {
            [Value::Pointer(pointer), other] => (pointer, other),
            [other, Value::Pointer(pointer)] if matches!(op, Add | And | Or | Xor) => {
                (pointer, other)
            }
            _ => return None,
        };
        let (base, offset) = (pointer.base, pointer.offset.as_constant()?);
        let number = match other {
            _ if base == Base::Freed => return None,
            Value::Pointer(other) if op == Subtract && other.base == base => {
                let difference = self.state.graph.facts.sum(&pointer.offset, -1, &other.offset);
                return Some(Value::Int(self.wrap(difference, ty)));
            }
            Value::Int(number) => {
                self.wrap(number.clone(), Scalar::signed(8 * self.world.pointer_bytes()))
            }
            _ => return None,
        };
        let plain = self.state.graph.facts.value(&number)?;
        let is_heap =
            self.state.graph.is_summarised(base) || self.block(base).is_some_and(Block::is_heap);
        let is_tag = |bits: i128| is_heap && (0..HEAP_ALIGNMENT).contains(&bits);
        match op {
            Add => near(base, offset + plain),
            Subtract => near(base, offset - plain),
            Or if is_tag(plain) => near(base, offset | plain),
            Xor if is_tag(plain) => near(base, offset ^ plain),
            And if is_tag(!plain) => near(base, offset & plain),
            And if is_tag(plain) => Number::exactly(offset & plain).map(Value::Int),
            _ => None,
        }
    }
}
