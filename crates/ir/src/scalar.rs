//! The types of values.

use invar_base::Int;

use crate::DataModel;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    /// Two's complement, 1 to 128 bits wide.
    Int {
        bits: u8,
        signed: bool,
    },
    /// A mathematical integer. Stored, it takes `bytes` bytes, which hold its low bits, and a
    /// load of just those bytes at this type gives all of it back.
    Unbounded {
        bytes: u8,
    },
    Float(FloatFormat),
    Pointer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatFormat {
    Single,
    Double,
    /// The x87's 80 bits: `long double`.
    Extended,
}

impl Scalar {
    /// The type of conditions, and of `_Bool`: 0 or 1.
    pub const BOOL: Self = Self::unsigned(1);

    /// A contract's `integer`.
    pub const INTEGER: Self = Self::Unbounded { bytes: 8 };

    pub const fn signed(bits: u8) -> Self {
        Self::Int { bits, signed: true }
    }

    pub const fn unsigned(bits: u8) -> Self {
        Self::Int { bits, signed: false }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int { .. } | Self::Unbounded { .. })
    }

    /// The least and greatest value of a machine integer.
    pub fn range(self) -> Option<(Int, Int)> {
        let Self::Int { bits, signed } = self else { return None };
        let limit = Int::ONE << usize::from(bits - u8::from(signed));
        Some((if signed { -&limit } else { Int::ZERO }, limit - Int::ONE))
    }

    /// The value of this integer type that is congruent to `value`.
    pub fn wrap(self, value: Int) -> Int {
        match self.range() {
            Some((least, greatest)) if value < least || value > greatest => {
                ((value - &least) & (greatest - &least)) + least
            }
            _ => value,
        }
    }

    /// How many bytes a load or store of this type touches.
    pub fn bytes(self, model: DataModel) -> u8 {
        match self {
            Self::Int { bits, .. } => bits.div_ceil(8),
            Self::Unbounded { bytes } => bytes,
            Self::Float(FloatFormat::Single) => 4,
            Self::Float(FloatFormat::Double) => 8,
            Self::Float(FloatFormat::Extended) => 10,
            Self::Pointer => model.pointer_bytes(),
        }
    }
}

/// How a scalar lies at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Access {
    pub ty: Scalar,
    /// For a bit-field, its first bit (0 to 7) in the addressed byte. It takes exactly as many bits
    /// as `ty` has, and leaves its neighbours alone. Any other access takes whole bytes.
    pub first_bit: Option<u8>,
}

impl Access {
    pub const fn whole(ty: Scalar) -> Self {
        Self { ty, first_bit: None }
    }

    /// How many bytes it touches.
    pub fn bytes(self, model: DataModel) -> u8 {
        match (self.ty, self.first_bit) {
            (Scalar::Int { bits, .. }, Some(first)) => (first + bits).div_ceil(8),
            _ => self.ty.bytes(model),
        }
    }
}
