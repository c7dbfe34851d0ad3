//! What a variable or a field holds.

use invar_ir::{FunctionId, ObjectId};

use crate::numbers::Number;

/// What a pointer points into. Different bases are different blocks, but for `Freed`, and for the
/// two ends of one summary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base {
    Null,
    /// An address that the program made up.
    Nowhere,
    /// Some block that has ended and is no node. The offset means nothing.
    Freed,
    Function(FunctionId),
    /// A read-only static object with no pointers in it, such as a string literal.
    Constant(ObjectId),
    /// A block of this graph, or the first cell of a summary.
    Node(u32),
    /// The last cell of a summary of this graph.
    Last(u32),
    /// Only in a [`Kind`](super::Kind): the cell whose child this one is.
    Parent,
    /// Only in a kind: its child in this slot.
    Child(u8),
    /// Only in a kind: this member of [`Summary::outer`](super::Summary::outer).
    Outer(u8),
}

impl Base {
    pub fn of_node(node: usize) -> Self {
        Self::Node(node as u32)
    }

    /// The index of the node that it is in.
    pub fn node(self) -> Option<usize> {
        match self {
            Self::Node(node) | Self::Last(node) => Some(node as usize),
            _ => None,
        }
    }

    /// The same end of another node.
    pub fn renumbered(self, new: impl FnOnce(usize) -> usize) -> Self {
        match self {
            Self::Node(node) => Self::Node(new(node as usize) as u32),
            Self::Last(node) => Self::Last(new(node as usize) as u32),
            _ => self,
        }
    }

    /// Whether it means the same in every graph.
    pub fn is_absolute(self) -> bool {
        use Base::*;
        matches!(self, Null | Nowhere | Freed | Function(_) | Constant(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub base: Base,
    /// In bytes.
    pub offset: Number,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Anything, and perhaps not written.
    Unwritten,
    /// Anything that is written: a float, or a pointer that may point anywhere.
    Any,
    /// Only in a ghost layer: the bytes that the block has there now.
    /// [`Block::read`](super::Block::read) gives those instead.
    Same,
    /// In a field, its low bits are the bytes. A run of zero bytes of any length is one 0.
    Int(Number),
    /// Also an integer of a pointer's width that is this address.
    Pointer(Pointer),
}

impl Value {
    pub const NULL: Self = Self::start_of(Base::Null);
    pub const ZERO: Self = Self::Int(Number::ZERO);

    pub const fn start_of(base: Base) -> Self {
        Self::Pointer(Pointer { base, offset: Number::ZERO })
    }

    pub fn truth(holds: bool) -> Self {
        Self::Int(u64::from(holds).into())
    }

    pub fn base(&self) -> Option<Base> {
        match self {
            Self::Pointer(pointer) => Some(pointer.base),
            _ => None,
        }
    }

    /// Whether all its bytes are 0.
    pub fn is_zero(&self) -> bool {
        *self == Self::ZERO || *self == Self::NULL
    }

    pub fn rebase(&mut self, new: impl FnOnce(Base) -> Base) {
        if let Self::Pointer(pointer) = self {
            pointer.base = new(pointer.base);
            if pointer.base == Base::Freed {
                pointer.offset = Number::ZERO;
            }
        }
    }

    /// The integer, or the offset of the pointer.
    pub fn number(&self) -> Option<&Number> {
        match self {
            Self::Int(number) | Self::Pointer(Pointer { offset: number, .. }) => Some(number),
            Self::Unwritten | Self::Any | Self::Same => None,
        }
    }

    pub fn number_mut(&mut self) -> Option<&mut Number> {
        match self {
            Self::Int(number) | Self::Pointer(Pointer { offset: number, .. }) => Some(number),
            Self::Unwritten | Self::Any | Self::Same => None,
        }
    }
}
