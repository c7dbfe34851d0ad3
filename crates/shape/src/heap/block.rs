//! One block of bytes, as it is now and as it was in earlier states.

use invar_ir::{AllocationId, ObjectId, TypeId};

use super::Value;
use crate::numbers::Number;

/// A state of memory, up to 7. Each but [`NOW`] is a *ghost*: a copy of the fields as they once
/// were, which no statement changes and whose pointers keep nothing from leaking.
pub type Layer = u8;

pub const NOW: Layer = 0;

/// No field ends later. One that ends here covers the rest of a block of any size.
pub const END: u64 = 1 << 62;

/// The widest field that is read or cut as a number, in bytes.
const WIDEST: u64 = 8;

/// A set of allocation sites, which may have more members than were put in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sites(pub u64);

impl Sites {
    pub fn of(site: AllocationId) -> Self {
        Self(1 << (site.raw() % 64))
    }

    pub fn contains(self, site: AllocationId) -> bool {
        self.0 & Self::of(site).0 != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// From one of these sites. With none it was passed in, and cannot leak.
    Heap(Sites),
    Object(ObjectId),
    /// From `alloca`.
    Call,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub layer: Layer,
    pub offset: u64,
    pub size: u64,
    /// Never [`Value::Unwritten`], which is what the gaps between fields hold.
    pub value: Value,
}

impl Field {
    pub fn end(&self) -> u64 {
        self.offset + self.size
    }

    /// Those of its bytes that lie from `start` to `end`.
    pub fn part(&self, start: u64, end: u64) -> Self {
        let (offset, end) = (start.max(self.offset), end.min(self.end()));
        let size = end - offset;
        let value = match &self.value {
            value if size == self.size => value.clone(),
            value if value.is_zero() => Value::ZERO,
            Value::Same => Value::Same,
            Value::Int(number) if self.size <= WIDEST => {
                number.as_constant().map_or(Value::Any, |all| {
                    let bits = all >> (8 * (offset - self.offset));
                    Value::Int((bits as u64 & u64::MAX >> (64 - 8 * size)).into())
                })
            }
            _ => Value::Any,
        };
        Self { layer: self.layer, offset, size, value }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub storage: Storage,
    /// What the program takes it to be. It only keeps unlike cells apart, and names fields.
    pub c_type: Option<TypeId>,
    pub size: Number,
    /// Bit `n` says that the block is live in layer `n`. It has fields in those layers only.
    pub layers: u8,
    pub is_read_only: bool,
    /// Sorted by layer and then by offset. Those of one layer do not overlap.
    pub fields: Vec<Field>,
}

impl Block {
    /// Live and unwritten.
    pub fn new(storage: Storage, c_type: Option<TypeId>, size: Number) -> Self {
        Self { storage, c_type, size, layers: 1 << NOW, is_read_only: false, fields: Vec::new() }
    }

    pub fn is_live_in(&self, layer: Layer) -> bool {
        self.layers >> layer & 1 == 1
    }

    pub fn is_heap(&self) -> bool {
        matches!(self.storage, Storage::Heap(_))
    }

    /// Whether none of its numbers has a symbol.
    pub fn is_constant(&self) -> bool {
        let numbers = self.fields.iter().filter_map(|field| field.value.number());
        numbers.chain([&self.size]).all(|number| number.as_constant().is_some())
    }

    /// Frees it, or lets it go out of scope. Its ghosts stay.
    pub fn end(&mut self) {
        self.preserve(0, END);
        self.layers &= !(1 << NOW);
        self.fields.retain(|field| field.layer != NOW);
    }

    fn span(&self, layer: Layer, start: u64, end: u64) -> std::ops::Range<usize> {
        let first = self.fields.partition_point(|it| (it.layer, it.end()) <= (layer, start));
        first
            ..first
                + self.fields[first..].partition_point(|it| it.layer == layer && it.offset < end)
    }

    /// The fields that have a byte from `start` to `end`.
    pub fn overlapping(&self, layer: Layer, start: u64, end: u64) -> &[Field] {
        if start < end { &self.fields[self.span(layer, start, end)] } else { &[] }
    }

    /// What some bytes hold, as a field of that size would. `size` is not 0.
    pub fn read(&self, layer: Layer, offset: u64, size: u64) -> Value {
        if layer != NOW && self.is_same(layer, offset, offset + size) {
            return self.read(NOW, offset, size);
        }
        let (mut next, mut bits, mut is_zero) = (offset, Some(0), true);
        for field in self.overlapping(layer, offset, offset + size) {
            let part = field.part(offset, offset + size);
            if part.size == size {
                return part.value;
            }
            if part.offset != next {
                return Value::Unwritten;
            }
            next = part.end();
            is_zero &= part.value.is_zero();
            bits = match part.value {
                Value::Int(number) if size <= WIDEST => bits.zip(number.as_constant()),
                _ => None,
            }
            .map(|(bits, own): (u64, i128)| {
                bits | (own as u64 & u64::MAX >> (64 - 8 * part.size))
                    << (8 * (part.offset - offset))
            });
        }
        match bits {
            _ if next != offset + size => Value::Unwritten,
            _ if is_zero => Value::ZERO,
            Some(bits) => Value::Int(bits.into()),
            None => Value::Any,
        }
    }

    /// Puts some sorted fields in the place of the bytes from `start` to `end`.
    pub fn replace(&mut self, layer: Layer, start: u64, end: u64, fields: Vec<Field>) {
        if start >= end {
            return;
        }
        if layer == NOW {
            self.preserve(start, end);
        }
        let span = self.span(layer, start, end);
        let old = &self.fields[span.clone()];
        let before = old.first().filter(|it| it.offset < start).map(|it| it.part(0, start));
        let after = old.last().filter(|it| it.end() > end).map(|it| it.part(end, END));
        self.fields.splice(span, before.into_iter().chain(fields).chain(after));
    }

    pub fn write(&mut self, layer: Layer, offset: u64, size: u64, value: Value) {
        if layer == NOW {
            self.preserve(offset, offset + size);
        }
        let is_written = value != Value::Unwritten;
        let span = self.span(layer, offset, offset + size);
        match &mut self.fields[span] {
            [old] if is_written && (old.offset, old.size) == (offset, size) => old.value = value,
            _ => {
                let field = is_written.then_some(Field { layer, offset, size, value });
                self.replace(layer, offset, offset + size, field.into_iter().collect());
            }
        }
    }

    /// Says more of present bytes that are opaque, and so of the ghosts that are the same.
    pub fn refine(&mut self, offset: u64, size: u64, value: Value) {
        let span = self.span(NOW, offset, offset + size);
        let is_opaque = self.fields[span.clone()].iter().all(|field| field.value == Value::Any);
        match &mut self.fields[span] {
            [old] if (old.offset, old.size) == (offset, size) => old.value = value,
            _ if is_opaque && self.layers == 1 << NOW => self.write(NOW, offset, size, value),
            _ => {}
        }
    }

    /// Lets any of the present bytes from `start` to `end` be overwritten, or none.
    pub fn blur(&mut self, start: u64, end: u64) {
        let mut blurred: Vec<Field> = Vec::new();
        for field in self.overlapping(NOW, start, end) {
            let part = field.part(start, end);
            match blurred.last_mut() {
                Some(last) if last.end() == part.offset => last.size += part.size,
                _ => blurred.push(Field { value: Value::Any, ..part }),
            }
        }
        self.replace(NOW, start, end, blurred);
    }
}
