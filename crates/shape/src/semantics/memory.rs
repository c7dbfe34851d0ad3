//! Reading and writing bytes.
//!
//! An access at one known place inside a live block is exact. One that may be at a few places among
//! pointers is split into those. Any other reads anything, and blurs all that it may write.

use invar_ir::{Access, ExprId, Scalar};
use invar_lattices::{Interval, Strided, gcd};

use super::{Case, Evaluated, Evaluator, Need};
use crate::heap::{Base, Beyond, END, Field, NOW, Pointer, Value};
use crate::numbers::Number;

/// An access that may be at more places is not split.
const MOST_PLACES: usize = 16;

pub(super) const WILD: Need =
    Need::Beyond(Beyond("it may write through a pointer whose target is not known"));

/// Where an access falls.
pub(super) enum Extent {
    /// In no live block, or on no byte.
    Nothing,
    /// On exactly the bytes from one offset to the other.
    Exactly(Base, u64, u64),
    /// On some of those bytes, or outside the block.
    Within(Base, u64, u64),
}

impl Evaluator<'_> {
    /// `None` if it may be anywhere. With no length, it goes to the end of the block.
    pub(super) fn extent(
        &mut self,
        address: ExprId,
        length: Option<Number>,
    ) -> Evaluated<Option<Extent>> {
        self.work += 12;
        if length.as_ref().is_some_and(|length| self.state.graph.facts.value(length) == Some(0)) {
            return Ok(Some(Extent::Nothing));
        }
        let Some(Pointer { base, offset }) = self.opened_pointer(address)? else { return Ok(None) };
        let Some(size) = self.live_block(base).map(|it| it.size.clone()) else {
            return Ok(Some(Extent::Nothing));
        };
        let length = length.unwrap_or_else(|| self.state.graph.facts.sum(&size, -1, &offset));
        let margins = self.margins(&size, &offset, &length);
        let facts = &self.state.graph.facts;
        let [before, after] = margins.map(|margin| facts.interval(&margin));
        let clamp = |bound: i128| bound.clamp(0, END.into()) as u64;
        let (start, end) = (clamp(before.low()), clamp((before + facts.interval(&length)).high()));
        let is_placed = before.as_point().is_some() && before.low() >= 0 && after.low() >= 0;
        Ok(Some(match facts.value(&length) {
            _ if before.high() < 0 || after.high() < 0 || start >= end => Extent::Nothing,
            Some(_) if is_placed && end < END => Extent::Exactly(base, start, end),
            None if is_placed && after == Interval::ZERO => Extent::Exactly(base, start, END),
            _ => Extent::Within(base, start, end),
        }))
    }

    /// The extent of a load or store.
    fn place(&mut self, address: ExprId, access: Access) -> Evaluated<Option<Extent>> {
        let length = u64::from(access.bytes(self.world.program.data_model));
        let extent = self.extent(address, Some(length.into()))?;
        let Some(Extent::Within(base, start, end)) = extent else { return Ok(extent) };
        let fields =
            self.live_block(base).map_or(&[][..], |block| block.overlapping(NOW, start, end));
        let has_pointers =
            access.ty == Scalar::Pointer || fields.iter().any(|it| it.value.base().is_some());
        let Some(Pointer { offset, .. }) = self.pointer(address)?.filter(|_| has_pointers) else {
            return Ok(extent);
        };
        let facts = &self.state.graph.facts;
        let (offset, range) = (facts.resolve(&offset), facts.interval(&offset));
        let step = offset.terms().iter().fold(0, |step, term| gcd(step, term.1.unsigned_abs()));
        let constant = Interval::point(offset.constant_part());
        let places =
            Strided::multiples(range - constant, step).plus(constant.into()).values(MOST_PLACES);
        let case = |at: i128| {
            let value = Value::Pointer(Pointer { base, offset: Number::exactly(at)? });
            Some(Case { value, given: vec![(offset.clone(), Interval::point(at).into())] })
        };
        match places.filter(|_| step > 0).and_then(|places| places.map(case).collect()) {
            Some(cases) => Err(Need::Cases(address, cases)),
            None => Ok(extent),
        }
    }

    fn read(&self, base: Base, start: u64, end: u64) -> Value {
        self.live_block(base).map_or(Value::Any, |block| block.read(NOW, start, end - start))
    }

    /// Whether all bytes that an access may fall on are written.
    fn is_written(&self, extent: &Extent) -> bool {
        let (Extent::Exactly(base, start, end) | Extent::Within(base, start, end)) = *extent else {
            return true;
        };
        let size =
            self.live_block(base).map_or(0, |it| self.state.graph.facts.interval(&it.size).high());
        let end = size.clamp(0, end.into()) as u64;
        start >= end || self.read(base, start, end) != Value::Unwritten
    }

    pub(super) fn loadable(&mut self, address: ExprId, access: Access) -> Evaluated<Value> {
        let is_written =
            self.place(address, access)?.is_some_and(|extent| self.is_written(&extent));
        Ok(if is_written { Value::truth(true) } else { Value::Any })
    }

    pub(super) fn load(&mut self, address: ExprId, access: Access) -> Evaluated<Value> {
        let Some(Extent::Exactly(base, start, end)) = self.place(address, access)? else {
            return Ok(Value::Any);
        };
        let (ty, size) = (access.ty, end - start);
        let is_whole =
            access.first_bit.is_none() && matches!(ty, Scalar::Int { bits, .. } if bits % 8 == 0);
        Ok(match (self.read(base, start, end), ty) {
            (Value::Unwritten, _) | (_, Scalar::Float(_)) => Value::Any,
            (value, Scalar::Pointer) => self.pointer_of(value, false),
            (Value::Pointer(pointer), _) if is_whole => self.integer_of(pointer, ty),
            (Value::Int(number), _) if is_whole => Value::Int(self.wrap(number, ty)),
            (Value::Int(number), _) => {
                let stored = if let Scalar::Unbounded { bytes } = ty {
                    Scalar::signed(8 * bytes)
                } else {
                    ty
                };
                let facts = &mut self.state.graph.facts;
                match (access.first_bit, facts.value(&number)) {
                    (Some(first), Some(all)) => {
                        let bits = facts.constant(all >> first);
                        Value::Int(self.wrap(bits, ty))
                    }
                    (None, _) if facts.interval(&number).fits(stored) => Value::Int(number),
                    _ => Value::Any,
                }
            }
            // With a symbol, the field can keep what tests find out.
            (Value::Any, _) if is_whole => {
                let value = Value::Int(self.any(ty));
                if let Some(block) = self.state.graph.block_mut(base) {
                    block.refine(start, size, value.clone());
                }
                value
            }
            _ => Value::Any,
        })
    }

    /// Stores at a place that is inside the block.
    pub(super) fn put(&mut self, base: Base, offset: u64, access: Access, mut value: Value) {
        let size = u64::from(access.bytes(self.world.program.data_model));
        if let (Some(first), Scalar::Int { bits, .. }) = (access.first_bit, access.ty) {
            let constant = |value: &Value| match value {
                Value::Int(number) if size <= 8 => self.state.graph.facts.value(number),
                _ => None,
            };
            let old = self.read(base, offset, offset + size);
            value = match (constant(&old), constant(&value)) {
                (Some(old), Some(new)) => {
                    let mask = ((1 << bits) - 1) << first;
                    Value::Int(((old & !mask | new << first & mask) as u64).into())
                }
                _ if old == Value::Unwritten => old,
                _ => Value::Any,
            };
        }
        self.state.note_stored(self.world.program, base, offset, &value);
        self.write(Extent::Exactly(base, offset, offset + size), value);
    }

    /// Gives a value to the bytes of an extent, unless they are read-only.
    pub(super) fn write(&mut self, extent: Extent, value: Value) {
        let (Extent::Exactly(base, start, end) | Extent::Within(base, start, end)) = extent else {
            return;
        };
        let Some(block) = self.state.graph.block_mut(base).filter(|it| !it.is_read_only) else {
            return;
        };
        self.work += 10 + block.fields.len() as u64;
        if matches!(extent, Extent::Exactly(..)) || value == Value::Unwritten {
            block.write(NOW, start, end - start, value);
        } else {
            block.blur(start, end);
        }
    }

    pub(super) fn store(
        &mut self,
        address: ExprId,
        access: Access,
        value: ExprId,
    ) -> Evaluated<()> {
        let value = self.opened(value)?;
        match self.place(address, access)?.ok_or(WILD)? {
            Extent::Exactly(base, start, _) => self.put(base, start, access, value),
            extent => self.write(extent, Value::Any),
        }
        Ok(())
    }

    pub(super) fn copy(&mut self, to: ExprId, from: ExprId, length: ExprId) -> Evaluated<()> {
        let length = self.number(length)?;
        let (to, from) =
            (self.extent(to, Some(length.clone()))?.ok_or(WILD)?, self.extent(from, Some(length))?);
        match (&to, &from) {
            (&Extent::Exactly(target, start, end), &Some(Extent::Exactly(source, first, last)))
                if end - start == last - first =>
            {
                let fields =
                    self.live_block(source).map_or(&[][..], |it| it.overlapping(NOW, first, last));
                let parts = fields.iter().map(|field| field.part(first, last));
                let fields: Vec<Field> =
                    parts.map(|it| Field { offset: it.offset - first + start, ..it }).collect();
                let mut bases = fields.iter().filter_map(|field| field.value.base());
                if let Some(base) = bases.find(|&base| self.state.graph.is_summarised(base)) {
                    return Err(Need::Open(base));
                }
                self.work += 10 * fields.len() as u64;
                if let Some(block) =
                    self.state.graph.block_mut(target).filter(|it| !it.is_read_only)
                {
                    block.replace(NOW, start, end, fields);
                }
            }
            _ => {
                let is_written = from.is_some_and(|from| self.is_written(&from));
                self.write(to, if is_written { Value::Any } else { Value::Unwritten });
            }
        }
        Ok(())
    }

    pub(super) fn fill(&mut self, to: ExprId, byte: ExprId, length: ExprId) -> Evaluated<()> {
        let (byte, length) = (self.number(byte)?, self.number(length)?);
        let extent = self.extent(to, Some(length))?.ok_or(WILD)?;
        let is_zero = self.state.graph.facts.value(&byte) == Some(0);
        self.write(extent, if is_zero { Value::ZERO } else { Value::Any });
        Ok(())
    }
}
