//! The values of the general path, and the cells that the fast path computes on.

use invar_base::Int;
use invar_ir::Scalar;

invar_base::index_types! {
    pub(crate) struct BlockId;
    /// An input that stands for a whole set of values.
    pub(crate) struct UnknownId;
}

/// The bases that are no block have entries among the blocks, empty and at address 0.
pub(crate) const NULL: BlockId = BlockId::from_raw_unchecked(0);
pub(crate) const NOWHERE: BlockId = BlockId::from_raw_unchecked(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    Int(Int),
    Float(u128),
    Pointer(Pointer),
    /// An integer that was computed from a pointer.
    Address(Int, Provenance),
    /// The exact sum of an unknown and a constant. Enumeration and quantifiers make these.
    Unknown(UnknownId, Int),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Pointer {
    pub base: BlockId,
    pub offset: Int,
}

/// The low `count` bytes of an integer are the bytes from `first` on of a pointer into `base`.
/// With a `count` of 0 it has been through arithmetic that depends on the address, and with a
/// `base` of [`NOWHERE`] it mixes the addresses of several blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Provenance {
    pub base: BlockId,
    pub first: u8,
    pub count: u8,
}

impl Provenance {
    pub fn scrambled(base: BlockId) -> Self {
        Self { base, first: 0, count: 0 }
    }
}

impl Value {
    pub fn truth(holds: bool) -> Self {
        Self::Int(u8::from(holds).into())
    }

    /// The base that it keeps, if any.
    pub fn base(&self) -> Option<BlockId> {
        match self {
            Self::Pointer(pointer) => Some(pointer.base),
            Self::Address(_, provenance) => Some(provenance.base),
            _ => None,
        }
    }
}

impl Pointer {
    pub fn to(base: BlockId) -> Self {
        Self { base, offset: Int::ZERO }
    }
}

/// A register. A tag of 0 marks a plain number: an integer extended to 64 bits as its type says,
/// or a float's bits. For a pointer the tag is its base and the bits are its signed address.
/// The fast path gives way to the general one at any tag from [`Cell::SPECIAL`] up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cell {
    pub bits: u64,
    pub tag: u32,
}

impl Cell {
    pub const SPECIAL: u32 = 1 << 31;
    /// The bits index the state's boxed values.
    pub const BOXED: u32 = Self::SPECIAL + 1;
    /// Boxed, and still unwritten: the arbitrary value that a read has drawn.
    pub const DRAWN: u32 = Self::SPECIAL + 2;
    pub const UNWRITTEN: Self = Self { bits: 0, tag: Self::SPECIAL };
    /// What a local object's address is before it has a block.
    pub const NOWHERE: Self = Self { bits: 0, tag: 1 };

    pub const fn plain(bits: u64) -> Self {
        Self { bits, tag: 0 }
    }

    pub fn is_boxed(self) -> bool {
        self.tag >= Self::BOXED
    }

    pub fn is_written(self) -> bool {
        self.tag != Self::UNWRITTEN.tag && self.tag != Self::DRAWN
    }

    /// The cell for an integer of type `ty`, if 64 bits hold it.
    pub fn of_int(ty: Scalar, value: &Int) -> Option<Self> {
        let bits = if ty == Scalar::unsigned(64) {
            u64::try_from(value).ok()?
        } else {
            i64::try_from(value).ok()? as u64
        };
        Some(Self::plain(bits))
    }

    pub fn to_int(self, ty: Scalar) -> Int {
        if ty == Scalar::unsigned(64) { self.bits.into() } else { (self.bits as i64).into() }
    }
}

/// [`Scalar::wrap`], with no big arithmetic for a small value that is in range.
pub(crate) fn wrap(ty: Scalar, value: Int) -> Int {
    let Scalar::Int { bits, signed } = ty else { return value };
    let is_inside = i64::try_from(&value).is_ok_and(|small| {
        let excess = small >> (bits - u8::from(signed)).min(63);
        excess == 0 || signed && excess == -1
    });
    if is_inside { value } else { ty.wrap(value) }
}

/// An integer's last 128 bits in two's complement.
pub(crate) fn low_bits(value: &Int) -> u128 {
    match i128::try_from(value) {
        Ok(small) => small as u128,
        Err(_) => u128::try_from(value & Int::from(u128::MAX)).unwrap_or_default(),
    }
}

/// The machine integer that holds a stored value of an integer type.
pub(crate) fn stored_type(ty: Scalar) -> Scalar {
    match ty {
        Scalar::Unbounded { bytes } => Scalar::signed(bytes * 8),
        _ => ty,
    }
}

/// The ways in which a run has gone beyond what the program alone determines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Doubts(u8);

impl Doubts {
    pub const NONE: Self = Self(0);
    /// A value depended on the arbitrary address of a block.
    pub const ADDRESS: Self = Self(1);
    /// An address also went into a value that keeps no base, so any block may be reachable.
    pub const HIDDEN_POINTER: Self = Self(1 | 2);
    /// A `<math.h>` function rounded, as another library might not.
    pub const INEXACT: Self = Self(4);
    /// It was for `long double`, and so is wrong in more than its last place.
    pub const COARSE: Self = Self(4 | 16);
    /// One behaviour was taken where there are others that no input selects.
    pub const NARROWED: Self = Self(8);

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether the same inputs might take another implementation elsewhere.
    pub fn may_vary(self) -> bool {
        self.has(Self::ADDRESS) || self.has(Self::INEXACT)
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
