//! Turns bytes back into scalars.

use invar_base::Int;
use invar_ir::{Access, ExprId, Scalar};

use super::{Evaluated, Evaluator, Need, UNDECIDED};
use crate::memory::{Byte, masks};
use crate::value::{BlockId, Doubts, NOWHERE, Pointer, Provenance, Value, stored_type, wrap};

impl Evaluator<'_> {
    pub(super) fn load(&self, id: ExprId, pointer: &Pointer, access: Access) -> Evaluated<Value> {
        let (block, length) = (&self.memory.blocks[pointer.base], access.bytes(self.model()));
        let offset = u64::try_from(&pointer.offset).ok().filter(|_| self.is_live(block));
        if let Some(offset) =
            offset.filter(|offset| offset.saturating_add(length.into()) <= block.size)
        {
            return self.read(pointer.base, offset, access);
        }
        if self.is_in_formula.get() {
            return Err(UNDECIDED);
        }
        let is_own = std::ptr::eq(self.exprs, &self.machine.program.exprs);
        let drawn = self.machine.invalid_reads.iter().find(|(load, _)| is_own && *load == id);
        drawn.map(|(_, value)| value.clone()).ok_or(Need::InvalidRead(id))
    }

    pub fn is_loadable(&self, pointer: &Pointer, access: Access) -> bool {
        self.memory.span(pointer, access.bytes(self.model()).into()).is_none_or(|offset| {
            (offset..).zip(masks(access, self.model())).all(|(offset, mask)| {
                self.memory.byte(pointer.base, offset).bits().written & mask == mask
            })
        })
    }

    /// A byte that is no [`Byte::Part`].
    pub fn resolved(&self, byte: Byte) -> Evaluated<Byte> {
        let Byte::Part { whole, index } = byte else { return Ok(byte) };
        Ok(match self.settled(whole.1.clone()) {
            unknown @ Value::Unknown(..) => Byte::Plain(self.number(unknown).map(|_| 0)?),
            value => self.memory.piece(&value, index),
        })
    }

    /// A byte with what its twin knows.
    fn completed(&self, byte: Byte) -> Evaluated<Byte> {
        let Some(twin) = byte.twin() else { return Ok(byte) };
        let (own, shared) = (byte.bits(), self.memory.twins[twin].byte.clone());
        if own.known == 0 {
            return Ok(shared);
        }
        let shared = self.resolved(shared)?;
        if matches!(shared, Byte::Piece { .. }) {
            self.doubt(Doubts::HIDDEN_POINTER);
        }
        let shared = shared.bits();
        let value = own.value & own.known | shared.value & !own.known;
        Ok(Byte::Open { value, known: own.known | shared.known, written: own.written, twin: None })
    }

    fn byte(&self, base: BlockId, offset: u64) -> Evaluated<Byte> {
        let Some(past) = self.past() else { return Ok(self.memory.byte(base, offset)) };
        let (byte, is_blurred) = past.byte(base, offset).ok_or(UNDECIDED)?;
        if is_blurred {
            self.doubt(Doubts::NARROWED);
        }
        Ok(byte)
    }

    /// What it takes to read a scalar that has no value yet.
    fn lack(&self, base: BlockId, offset: u64, access: Access) -> Need {
        if self.past().is_none() {
            return Need::Bytes(base, offset, access);
        }
        let earlier = (offset..).zip(masks(access, self.model())).map(|(at, mask)| {
            self.byte(base, at)
                .ok()
                .filter(|byte| byte.twin().is_some() || byte.bits().known & mask == mask)
        });
        let place = self.machine.location(base, offset, access);
        earlier
            .collect::<Option<_>>()
            .map_or(UNDECIDED, |bytes| Need::EarlierBytes(place.into(), bytes))
    }

    /// The scalar at a valid place.
    pub fn read(&self, base: BlockId, offset: u64, access: Access) -> Evaluated<Value> {
        let count = access.bytes(self.model());
        self.work.set(self.work.get() + u64::from(count) / 2);
        let bytes = (offset..).take(count.into()).map(|at| self.completed(self.byte(base, at)?));
        let mut bytes = bytes.collect::<Evaluated<Vec<Byte>>>()?;
        if let Some(value) = self.stored_whole(&bytes, access)? {
            return Ok(value);
        }
        let first_bit = u32::from(access.first_bit.unwrap_or(0));
        let mut bits = 0;
        for ((index, byte), mask) in (0..).zip(&mut bytes).zip(masks(access, self.model())) {
            *byte = self.resolved(byte.clone())?;
            if byte.bits().known & mask != mask {
                return Err(self.lack(base, offset, access));
            }
            let value = u128::from(byte.bits().value & mask);
            bits |= if index == 0 { value >> first_bit } else { value << (8 * index - first_bit) };
        }
        let provenance = self.provenance(&bytes);
        let integer = |ty| match provenance {
            Some(provenance) if access.first_bit.is_none() => {
                self.resized(bits.into(), provenance, ty)
            }
            Some(Provenance { base, .. }) => {
                self.resized(bits.into(), Provenance::scrambled(base), ty)
            }
            None => Value::Int(wrap(ty, bits.into())),
        };
        Ok(match (access.ty, &bytes[0]) {
            (Scalar::Float(_), _) => {
                if provenance.is_some() {
                    self.doubt(Doubts::HIDDEN_POINTER);
                }
                Value::Float(bits)
            }
            (Scalar::Pointer, &Byte::Piece { base, .. }) if provenance.is_none() => {
                Value::Pointer(Pointer { base, offset: Int::from(bits) })
            }
            (Scalar::Pointer, _) => {
                Value::Pointer(self.to_pointer(integer(Scalar::unsigned(8 * count)))?)
            }
            (ty, _) => integer(stored_type(ty)),
        })
    }

    /// The value that was stored in just these bytes, if they cannot say what it is.
    fn stored_whole(&self, bytes: &[Byte], access: Access) -> Evaluated<Option<Value>> {
        let Byte::Part { whole, .. } = &bytes[0] else { return Ok(None) };
        self.work.set(self.work.get() + 3 * bytes.len() as u64);
        let is_in_place = |(at, byte): (u8, &Byte)| matches!(byte, Byte::Part { whole: other, index } if *index == at && other == whole);
        let (ty, value) = (whole.0, self.settled(whole.1.clone()));
        let is_whole = access.first_bit.is_none()
            && usize::from(ty.bytes(self.model())) == bytes.len()
            && (0..).zip(bytes).all(is_in_place);
        Ok(match value {
            _ if !is_whole => None,
            _ if ty == access.ty => Some(value),
            Value::Unknown(unknown, offset) if access.ty.is_integer() => {
                Some(self.wrap_unknown(stored_type(access.ty), unknown, offset)?)
            }
            _ => None,
        })
    }

    /// What the bytes of an integer keep. Those of a pointer with no block keep nothing.
    fn provenance(&self, bytes: &[Byte]) -> Option<Provenance> {
        let mut bases = bytes.iter().filter_map(|byte| match *byte {
            Byte::Piece { base, index, .. } if base > NOWHERE || index.is_none() => Some(base),
            _ => None,
        });
        let base = bases.next()?;
        if bases.any(|other| other != base) {
            self.doubt(Doubts::HIDDEN_POINTER);
            return Some(Provenance::scrambled(NOWHERE));
        }
        let Byte::Piece { index: Some(first), .. } = bytes[0] else {
            return Some(Provenance::scrambled(base));
        };
        let follows = |(at, byte): &(u8, &Byte)| matches!(**byte, Byte::Piece { base: b, index, .. } if b == base && index == Some(*at));
        Some(Provenance {
            base,
            first,
            count: (first..).zip(bytes).take_while(follows).count() as u8,
        })
    }
}
