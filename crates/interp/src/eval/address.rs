//! Pointers as integers.
//!
//! A block's address is arbitrary, so a result is trustworthy only if it would be the same at any
//! address. An integer that is an address plus a constant is *exact*, and some operations on
//! those qualify: offsets, differences within a block, tags in the bits that alignment leaves
//! free. Every other use of an address raises a doubt.

use std::cmp::Ordering;

use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, Scalar};

use super::{Evaluated, Evaluator};
use crate::value::{BlockId, Doubts, NOWHERE, NULL, Pointer, Provenance, Value, wrap};

fn is_equality(op: Comparison) -> bool {
    matches!(op, Comparison::Equal | Comparison::NotEqual)
}

fn bare(value: &Value) -> &Int {
    static ZERO: Int = Int::ZERO;
    match value {
        Value::Int(number) | Value::Address(number, _) => number,
        _ => &ZERO,
    }
}

impl Evaluator<'_> {
    fn address_type(&self) -> Scalar {
        Scalar::unsigned(8 * self.model().pointer_bytes())
    }

    /// The pointer that an integer of type `ty` is, if it is exact.
    fn exactly(&self, value: &Value, ty: Scalar) -> Option<Pointer> {
        let Value::Address(ref number, Provenance { base, first: 0, count }) = *value else {
            return None;
        };
        let bytes = self.model().pointer_bytes();
        (count == bytes && ty.bytes(self.model()) == bytes).then(|| self.rebased(number, base))
    }

    /// The pointer into `base` that has this address, with the nearest offset.
    fn rebased(&self, address: &Int, base: BlockId) -> Pointer {
        let block = &self.memory.blocks[base];
        let offset = wrap(self.address_type(), address - block.address);
        let signed = Scalar::signed(8 * self.model().pointer_bytes());
        Pointer {
            base,
            offset: if offset <= block.size.into() { offset } else { wrap(signed, offset) },
        }
    }

    /// Whether a pointer is at one of its block's bytes, or no more than `slack` past them.
    fn is_inside(&self, pointer: &Pointer, slack: u64) -> bool {
        let size = self.memory.blocks[pointer.base].size.max(1);
        u64::try_from(&pointer.offset).is_ok_and(|offset| offset < size.saturating_add(slack))
    }

    pub(super) fn to_integer(&self, pointer: &Pointer, to: Scalar) -> Value {
        let address = wrap(self.address_type(), self.memory.address(pointer));
        if pointer.base <= NOWHERE {
            return Value::Int(wrap(to, address));
        }
        let count = self.model().pointer_bytes();
        self.resized(address, Provenance { base: pointer.base, first: 0, count }, to)
    }

    pub(super) fn to_pointer(&self, value: Value) -> Evaluated<Pointer> {
        if let Some(pointer) = self.exactly(&value, self.address_type()) {
            return Ok(pointer);
        }
        let (number, base) = match value {
            Value::Address(number, provenance) => {
                self.doubt(Doubts::ADDRESS);
                let number = wrap(self.address_type(), number);
                let base = Some(provenance.base).filter(|&base| base != NOWHERE);
                let base = base.or_else(|| self.block_at(&number));
                (number, base)
            }
            other => (self.number(other)?, None),
        };
        Ok(match base {
            _ if number.is_zero() => Pointer::to(NULL),
            Some(base) => self.rebased(&number, base),
            None => Pointer { base: NOWHERE, offset: number },
        })
    }

    /// The live block that an address is in or just past, for an integer that mixed several.
    fn block_at(&self, address: &Int) -> Option<BlockId> {
        let address = u64::try_from(address).ok()?;
        self.work.set(self.work.get() + self.memory.blocks.len() as u64 / 16);
        self.memory.blocks.rposition(|block| {
            block.is_live && address.checked_sub(block.address).is_some_and(|at| at <= block.size)
        })
    }

    pub(super) fn resized(&self, number: Int, provenance: Provenance, to: Scalar) -> Value {
        let room = if let Scalar::Int { bits, .. } = to { bits / 8 } else { u8::MAX };
        let count = provenance.count.min(room);
        Value::Address(wrap(to, number), Provenance { count, ..provenance })
    }

    pub(super) fn distance(&self, to: &Pointer, from: &Pointer) -> Int {
        if to.base != from.base && to.base.max(from.base) > NOWHERE {
            self.doubt(Doubts::HIDDEN_POINTER);
        }
        self.memory.address(to) - self.memory.address(from)
    }

    /// `None` stands for pointers that are unequal, when only that is asked.
    pub(super) fn pointer_order(
        &self,
        op: Comparison,
        left: &Pointer,
        right: &Pointer,
    ) -> Option<Ordering> {
        let (lower, higher) = if left.base < right.base { (left, right) } else { (right, left) };
        if higher.base > NOWHERE {
            if left.base == right.base {
                return Some(left.offset.cmp(&right.offset));
            }
            let is_null = *lower == Pointer::to(NULL);
            if is_equality(op) {
                // Some block may happen to lie at an address that the program made up.
                if lower.base <= NOWHERE && !is_null {
                    self.doubt(Doubts::ADDRESS);
                }
                return None;
            }
            if !(is_null && self.is_inside(higher, 1)) {
                self.doubt(Doubts::ADDRESS);
            }
        } else if left.base == right.base && !is_equality(op) {
            return Some(left.offset.cmp(&right.offset));
        }
        let address = |pointer| wrap(self.address_type(), self.memory.address(pointer));
        Some(address(left).cmp(&address(right)))
    }

    /// Compares integers of which at least one holds an address.
    pub(super) fn address_order(
        &self,
        op: Comparison,
        ty: Scalar,
        left: &Value,
        right: &Value,
    ) -> Option<Ordering> {
        let is_ordered = is_equality(op) || ty == self.address_type();
        let is_zero = |value: &Value| *value == Value::Int(Int::ZERO);
        let is_certain = match (self.exactly(left, ty), self.exactly(right, ty)) {
            (Some(a), Some(b)) if a.base == b.base => {
                is_equality(op) || is_ordered && self.is_inside(&a, 1) && self.is_inside(&b, 1)
            }
            (Some(a), Some(b)) => {
                let is_held =
                    |it: &Pointer| self.is_inside(it, 0) && self.memory.blocks[it.base].is_live;
                if is_equality(op) && is_held(&a) && is_held(&b) {
                    return None;
                }
                false
            }
            (Some(pointer), None) => is_ordered && is_zero(right) && self.is_inside(&pointer, 1),
            (None, Some(pointer)) => is_ordered && is_zero(left) && self.is_inside(&pointer, 1),
            (None, None) => false,
        };
        if !is_certain {
            self.doubt(Doubts::ADDRESS);
        }
        Some(bare(left).cmp(bare(right)))
    }

    /// The numbers for the exact result of an operation, whose size may depend on an address.
    pub(super) fn bare_operands(
        &self,
        op: BinaryOp,
        ty: Scalar,
        left: Value,
        right: Value,
    ) -> Evaluated<(Int, Int)> {
        match (self.exactly(&left, ty), self.exactly(&right, ty)) {
            (Some(a), Some(b)) if op == BinaryOp::Subtract && a.base == b.base => {
                Ok((a.offset, b.offset))
            }
            _ if left.base().or(right.base()).is_some() => {
                self.doubt(Doubts::ADDRESS);
                Ok((bare(&left).clone(), bare(&right).clone()))
            }
            _ => Ok((self.number(left)?, self.number(right)?)),
        }
    }

    /// Computes on integers of which at least one holds an address.
    pub(super) fn address_binary(
        &self,
        op: BinaryOp,
        ty: Scalar,
        left: &Value,
        right: &Value,
    ) -> Evaluated<Value> {
        use BinaryOp::*;
        let result = wrap(ty, self.exact(op, bare(left), bare(right))?);
        let is_commutative = matches!(op, Add | And | Or | Xor);
        let (address, other) =
            if is_commutative && left.base().is_none() { (right, left) } else { (left, right) };
        match (self.exactly(address, ty), address, other) {
            (Some(pointer), &Value::Address(_, provenance), Value::Int(plain)) => {
                let alignment = Int::from(self.memory.blocks[pointer.base].alignment);
                let is_tag = |bits: Int| wrap(self.address_type(), bits) < alignment;
                let is_unsigned = ty == self.address_type();
                match op {
                    Add | Subtract => return Ok(Value::Address(result, provenance)),
                    Or | Xor if is_tag(plain.clone()) => {
                        return Ok(Value::Address(result, provenance));
                    }
                    And if is_tag(!plain) => return Ok(Value::Address(result, provenance)),
                    And if is_tag(plain.clone()) => return Ok(Value::Int(result)),
                    Remainder if is_unsigned && (&alignment % plain).is_zero() => {
                        return Ok(Value::Int(result));
                    }
                    _ => {}
                }
            }
            (Some(a), ..)
                if self.exactly(other, ty).is_some_and(|b| a.base == b.base)
                    && (op == Subtract || op == Xor && result.is_zero()) =>
            {
                return Ok(Value::Int(result));
            }
            _ => {}
        }
        let base = match (left.base(), right.base()) {
            (Some(a), Some(b)) if a != b => NOWHERE,
            (a, b) => a.or(b).unwrap_or(NOWHERE),
        };
        self.doubt(if base == NOWHERE { Doubts::HIDDEN_POINTER } else { Doubts::ADDRESS });
        Ok(Value::Address(result, Provenance::scrambled(base)))
    }
}
