//! Sets of scalar values, and what their bytes mean at another type.

use invar_domains::{FloatInterval, Interval, Lattice, Merge};
use invar_ir::{DataModel, Scalar};

use super::{Base, Pointer};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(Interval),
    Float(FloatInterval),
    Pointer(Pointer),
}

impl Value {
    pub fn all(ty: Scalar) -> Self {
        match ty {
            Scalar::Float(_) => Self::Float(FloatInterval::ALL),
            Scalar::Pointer => Self::Pointer(Pointer::all()),
            _ => Self::Int(Interval::of_type(ty)),
        }
    }

    /// What the low bits of `bits` are at a type. A pointer is known only if it is null.
    pub fn of_bits(bits: u128, ty: Scalar) -> Option<Self> {
        let stored = match ty {
            Scalar::Float(format) => {
                return Some(Self::Float(FloatInterval::constant(format, bits)));
            }
            Scalar::Pointer => return (bits == 0).then(|| Self::Pointer(Pointer::to(Base::Null))),
            Scalar::Unbounded { bytes } => Scalar::signed(bytes * 8),
            Scalar::Int { .. } => ty,
        };
        Some(Self::Int(match i64::try_from(bits) {
            Ok(small) if Interval::of_type(stored).contains(small.into()) => {
                Interval::point(small.into())
            }
            _ => Interval::of_int(&stored.wrap(bits.into())),
        }))
    }

    pub fn as_pointer(&self) -> Option<&Pointer> {
        if let Self::Pointer(pointer) = self { Some(pointer) } else { None }
    }
}

/// Values of different kinds never meet: a place keeps its type.
impl Lattice for Value {
    fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.is_within(b),
            (Self::Float(a), Self::Float(b)) => a.is_within(b),
            (Self::Pointer(a), Self::Pointer(b)) => a.is_within(b),
            _ => false,
        }
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.merge(b, how)),
            (Self::Float(a), Self::Float(b)) => Self::Float(a.merge(b, how)),
            (Self::Pointer(a), Self::Pointer(b)) => Self::Pointer(a.merge(b, how)),
            _ => unreachable!("only values of one type are merged"),
        }
    }
}

/// A value as it lies in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Element {
    pub ty: Scalar,
    pub size: u8,
    pub value: Value,
}

/// Whether every bit of the type's bytes is a bit of its value.
fn fills_its_bytes(ty: Scalar) -> bool {
    matches!(ty, Scalar::Int { bits, .. } if bits % 8 == 0)
}

impl Element {
    pub fn new(ty: Scalar, value: Value, model: DataModel) -> Self {
        Self { ty, size: ty.bytes(model), value }
    }

    pub fn byte(range: Interval) -> Self {
        Self { ty: Scalar::unsigned(8), size: 1, value: Value::Int(range) }
    }

    /// Its bytes, if they are constant and say all there is to say about it.
    pub fn bits(&self) -> Option<u128> {
        match (&self.value, self.ty) {
            (Value::Int(range), Scalar::Unbounded { bytes }) => range
                .as_point()
                .filter(|_| range.fits(Scalar::signed(bytes * 8)))
                .map(|x| x as u128),
            (Value::Int(range), ty) => {
                range.as_point().filter(|&x| x >= 0 || fills_its_bytes(ty)).map(|x| x as u128)
            }
            (Value::Pointer(pointer), _) => pointer.is_null().then_some(0),
            // Zero has two encodings, which an interval does not tell apart.
            (Value::Float(range), Scalar::Float(format)) => {
                let (low, high) = range.bounds().filter(|_| !range.may_be_nan)?;
                (low == high && low != 0.0).then(|| format.from_f64(low))
            }
            (Value::Float(_), _) => None,
        }
    }

    /// The constant that all its bytes are.
    pub fn uniform_byte(&self) -> Option<u8> {
        let bytes = self.bits()?.to_le_bytes();
        bytes[..self.size.into()].iter().all(|&byte| byte == bytes[0]).then_some(bytes[0])
    }

    /// What a load of `size` bytes at `ty` gives from the start of one such element, or from
    /// anywhere among several if they are uniform.
    pub fn read_as(&self, ty: Scalar, size: u8) -> Option<Value> {
        match (&self.value, ty) {
            _ if ty == self.ty => Some(self.value.clone()),
            (Value::Int(range), Scalar::Int { .. })
                if size == self.size && (range.low() >= 0 || fills_its_bytes(self.ty)) =>
            {
                Some(Value::Int(range.wrap(ty)))
            }
            _ => {
                let bytes = [self.uniform_byte()?; 16];
                Value::of_bits(u128::from_le_bytes(bytes) >> (128 - 8 * u32::from(size)), ty)
            }
        }
    }

    /// The same bytes as elements like `other`, if that loses nothing.
    fn retyped(&self, other: &Self) -> Option<Self> {
        let is_exact = self.ty == other.ty
            || fills_its_bytes(self.ty) && fills_its_bytes(other.ty)
            || self.uniform_byte() == Some(0);
        let value = self.read_as(other.ty, other.size).filter(|_| is_exact)?;
        Some(Self { value, ..*other })
    }

    /// An upper bound on two runs of elements over the same bytes.
    pub fn merge(&self, other: &Self, how: Merge) -> Option<Self> {
        let (ours, theirs) = match other.retyped(self) {
            Some(theirs) => (self.clone(), theirs),
            None => (self.retyped(other)?, other.clone()),
        };
        let value = match ours.value.merge(&theirs.value, how) {
            Value::Int(range) => Value::Int(range.clamp(Interval::of_type(ours.ty))),
            value => value,
        };
        Some(Self { value, ..ours })
    }
}
