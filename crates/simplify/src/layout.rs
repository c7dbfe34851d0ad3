//! Addresses that are known, and what static objects hold at the start.

use std::ops::Range;

use invar_base::Int;
use invar_ir::*;

/// A longer initialiser is not searched.
const MOST_INITIALS: usize = 1024;

/// The object that an address is computed from, and its offset if that is a constant.
pub fn root(exprs: &Exprs, address: ExprId) -> Option<(ObjectId, Option<i64>)> {
    match exprs[address].kind {
        ExprKind::Object(object) => Some((object, Some(0))),
        ExprKind::Element { base, index, stride } => {
            let (object, offset) = root(exprs, base)?;
            let index = exprs.as_int(index).and_then(|index| i64::try_from(index).ok());
            Some((object, (|| index?.checked_mul(stride)?.checked_add(offset?))()))
        }
        _ => None,
    }
}

/// A constant offset or length that no arithmetic here can overflow with.
pub fn small(exprs: &Exprs, id: ExprId) -> Option<u64> {
    u32::try_from(exprs.as_int(id)?).ok().map(u64::from)
}

/// A scalar at an offset in an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Field {
    pub offset: u64,
    pub access: Access,
}

pub fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

pub fn is_inside(inner: &Range<u64>, outer: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

/// The bits of some bytes.
pub fn bits(offset: u64, length: u64) -> Range<u64> {
    offset.saturating_mul(8)..offset.saturating_add(length).saturating_mul(8)
}

impl Field {
    /// The one that is accessed at an address, if that is a constant.
    pub fn at(exprs: &Exprs, address: ExprId, access: Access) -> Option<(ObjectId, Self)> {
        let (object, offset) = root(exprs, address)?;
        Some((object, Self { offset: u32::try_from(offset?).ok()?.into(), access }))
    }

    pub fn bits(self, model: DataModel) -> Range<u64> {
        let whole = bits(self.offset, self.access.bytes(model).into());
        match (self.access.ty, self.access.first_bit.map(u64::from)) {
            (Scalar::Int { bits, .. }, Some(first)) => {
                whole.start + first..whole.start + first + u64::from(bits)
            }
            _ => whole,
        }
    }

    /// Its value, given its bytes from the first on.
    pub fn decode(self, exprs: &mut Exprs, bytes: &[u8]) -> Option<ExprId> {
        let Access { ty, first_bit } = self.access;
        let number = bytes.iter().rev().fold(Int::ZERO, |sum, &byte| (sum << 8) + byte);
        let kind = match ty {
            Scalar::Int { .. } => {
                ExprKind::Int(ty.wrap(number >> usize::from(first_bit.unwrap_or(0))))
            }
            _ if !number.is_zero() => return None,
            Scalar::Unbounded { .. } => ExprKind::Int(number),
            Scalar::Float(_) => ExprKind::Float(0),
            Scalar::Pointer => ExprKind::Null,
        };
        Some(exprs.add(ty, kind))
    }

    /// Its value in a static object at the start, unless that takes more than one initialiser.
    pub fn initial(self, program: &mut Program, object: ObjectId) -> Option<ExprId> {
        let ObjectStorage::Static { size, ref initial, .. } = program.objects[object].storage
        else {
            return None;
        };
        let (model, own) = (program.data_model, self.bits(program.data_model));
        (is_inside(&own, &bits(0, size)) && initial.len() <= MOST_INITIALS).then_some(())?;
        let extent = |part: &Initial| match *part {
            Initial::Bytes { offset, ref bytes } => bits(offset, bytes.len() as u64),
            Initial::Value { offset, access, .. } => Self { offset, access }.bits(model),
        };
        match initial.iter().rfind(|part| overlap(&extent(part), &own)) {
            None => self.decode(&mut program.exprs, &[]),
            Some(&Initial::Value { offset, access, value }) => {
                (self == Self { offset, access }).then_some(value)
            }
            Some(Initial::Bytes { offset, bytes }) => {
                let start = usize::try_from(self.offset.checked_sub(*offset)?).ok()?;
                let bytes = bytes.get(start..start + usize::from(self.access.bytes(model)))?;
                self.decode(&mut program.exprs, bytes)
            }
        }
    }
}
