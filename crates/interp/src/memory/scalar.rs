//! Turns scalars into bytes, and gives values to bytes that are read before they have one.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::{Access, DataModel, Scalar, Stream};

use super::{Byte, Memory};
use crate::value::{BlockId, NOWHERE, NULL, Value, low_bits, stored_type, wrap};

/// A byte as bits, whatever else it keeps.
#[derive(Clone, Copy)]
pub(crate) struct Bits {
    pub value: u8,
    pub known: u8,
    pub written: u8,
}

impl Byte {
    /// A [`Byte::Part`] is known, but has no bits until it is resolved.
    pub fn bits(&self) -> Bits {
        let (value, known, written) = match *self {
            Self::Plain(value) | Self::Piece { value, .. } => (value, 0xff, 0xff),
            Self::Part { .. } => (0, 0xff, 0xff),
            Self::Unwritten => (0, 0, 0),
            Self::Arbitrary => (0, 0, 0xff),
            Self::Open { value, known, written, .. } => (value, known, written),
        };
        Bits { value, known, written }
    }

    pub fn twin(&self) -> Option<usize> {
        match *self {
            Self::Open { twin, .. } => twin.map(|twin| twin as usize),
            _ => None,
        }
    }

    /// With the bits in `mask` settled as in `new`, and those in `writes` written.
    fn patched(&self, new: u8, mask: u8, writes: u8) -> Self {
        let Bits { value, known, written } = self.bits();
        let twin = self.twin().map(|twin| twin as u32);
        let value = value & !mask | new & mask;
        Self::Open { value, known: known | mask, written: written | writes, twin }
    }
}

/// The bits of each byte that an access touches.
pub(crate) fn masks(access: Access, model: DataModel) -> impl Iterator<Item = u8> {
    let field = match (access.ty, access.first_bit) {
        (Scalar::Int { bits, .. }, Some(first)) => Some((u128::MAX >> (128 - bits), first)),
        _ => None,
    };
    (0..access.bytes(model))
        .map(move |index| field.map_or(0xff, |(ones, first)| byte_of(ones, first, index)))
}

/// The byte at `index` of `bits << first_bit`.
fn byte_of(bits: u128, first_bit: u8, index: u8) -> u8 {
    match index {
        0 => (bits << first_bit) as u8,
        _ => bits.checked_shr(8 * u32::from(index) - u32::from(first_bit)).unwrap_or(0) as u8,
    }
}

impl Memory {
    /// The byte at `index` of a value's low bits, with the base that it keeps. An unknown has none.
    pub fn piece(&self, value: &Value, index: u8) -> Byte {
        let at = |number: &Int| byte_of(low_bits(number), 0, index);
        match value {
            Value::Int(number) => Byte::Plain(at(number)),
            Value::Float(bits) => Byte::Plain(byte_of(*bits, 0, index)),
            Value::Unknown(..) => Byte::Arbitrary,
            Value::Address(number, provenance) => {
                let index = (index < provenance.count).then(|| provenance.first + index);
                Byte::Piece { value: at(number), base: provenance.base, index }
            }
            Value::Pointer(pointer) => {
                let (value, base) = (at(&self.address(pointer)), pointer.base);
                let natural = if pointer.offset.is_zero() { NULL } else { NOWHERE };
                if base == natural {
                    Byte::Plain(value)
                } else {
                    Byte::Piece { value, base, index: Some(index) }
                }
            }
        }
    }

    /// The bytes of a whole scalar.
    fn encode(&self, ty: Scalar, value: &Value) -> Vec<Byte> {
        let bytes = ty.bytes(self.model);
        let holds = |ty: Scalar, number: &Int| wrap(ty, number.clone()) == *number;
        let bytes_suffice = match value {
            Value::Int(number) | Value::Address(number, _) => holds(stored_type(ty), number),
            Value::Pointer(pointer) => holds(Scalar::unsigned(8 * bytes), &self.address(pointer)),
            Value::Float(_) => true,
            Value::Unknown(..) => false,
        };
        if bytes_suffice {
            return (0..bytes).map(|index| self.piece(value, index)).collect();
        }
        let whole = Rc::new((ty, value.clone()));
        (0..bytes).map(|index| Byte::Part { whole: Rc::clone(&whole), index }).collect()
    }

    /// Stores a whole scalar at a valid place.
    pub fn write(&mut self, id: BlockId, offset: u64, ty: Scalar, value: &Value) {
        for (offset, byte) in (offset..).zip(self.encode(ty, value)) {
            self.set_byte(id, offset, byte);
        }
    }

    /// Stores a bit-field at a valid place, over the `old` bytes, none of which is a part.
    pub fn write_field(
        &mut self,
        id: BlockId,
        offset: u64,
        access: Access,
        old: &[Byte],
        value: &Int,
    ) {
        let (bits, first_bit) = (low_bits(value), access.first_bit.unwrap_or(0));
        for ((index, old), mask) in (0..).zip(old).zip(masks(access, self.model)) {
            let byte = old.patched(byte_of(bits, first_bit, index), mask, mask);
            self.set_byte(id, offset + u64::from(index), byte);
        }
    }

    /// What holds the bits of a byte that are not its own: its twin, or else itself.
    fn holder<'a>(&'a self, byte: &'a Byte) -> &'a Byte {
        byte.twin().map_or(byte, |twin| &self.twins[twin].byte)
    }

    /// The stream that a valid load must draw on, and whether all of the scalar is to be drawn.
    /// `None` if all that it lacks is blurred.
    pub fn source(&self, id: BlockId, offset: u64, access: Access) -> Option<(Stream, bool)> {
        let block = &self.blocks[id];
        let (mut stream, mut is_whole) = (None, access.first_bit.is_none());
        for (offset, mask) in (offset..).zip(masks(access, self.model)) {
            let byte = self.byte(id, offset);
            let known = byte.bits().known | self.holder(&byte).bits().known;
            let is_blurred = block.is_blurred && byte.twin().is_none();
            is_whole &= known == 0 && !is_blurred;
            if mask & !known != 0 && !is_blurred && stream.is_none() {
                let own = || block.stream(byte.bits().written == 0xff);
                stream = Some(byte.twin().map_or_else(own, |twin| self.twins[twin].stream));
            }
        }
        stream.map(|stream| (stream, is_whole))
    }

    /// Gives the bits that a valid load lacks those of `value`, which is an integer unless it is
    /// for the whole. Unless it `stays_unwritten`, this writes them. Says whether any was blurred.
    pub fn settle(
        &mut self,
        (id, offset): (BlockId, u64),
        access: Access,
        value: &Value,
        stays_unwritten: bool,
    ) -> bool {
        let drawn = match (value, access.first_bit) {
            (Value::Int(number), first_bit) if !matches!(access.ty, Scalar::Unbounded { .. }) => {
                let byte = |index| byte_of(low_bits(number), first_bit.unwrap_or(0), index);
                (0..access.bytes(self.model)).map(|index| Byte::Plain(byte(index))).collect()
            }
            _ => self.encode(access.ty, value),
        };
        let mut was_blurred = false;
        for ((offset, mask), mut new) in (offset..).zip(masks(access, self.model)).zip(drawn) {
            let mut byte = self.byte(id, offset);
            let lacking = mask & !(byte.bits().known | self.holder(&byte).bits().known);
            if lacking == 0 {
                continue;
            }
            if byte.twin().is_none() {
                if self.blocks[id].is_blurred {
                    (new, was_blurred) = (Byte::Plain(0), true);
                }
                if stays_unwritten && byte.bits().written & lacking != lacking {
                    byte = self.twinned(id, &byte);
                    self.set_byte(id, offset, byte.clone());
                }
            }
            if lacking != 0xff {
                new = self.holder(&byte).patched(new.bits().value, lacking, lacking);
            }
            match byte.twin() {
                Some(twin) => {
                    // A byte that is all its twin's can go back to the fast path.
                    if byte.bits().written == 0xff && lacking == 0xff {
                        self.set_byte(id, offset, new.clone());
                    }
                    self.twins[twin].byte = new;
                }
                None => self.set_byte(id, offset, new),
            }
        }
        was_blurred
    }
}
