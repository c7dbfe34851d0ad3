//! What the numeric domain's dimensions stand for. A dimension's number spells out its meaning, so
//! there is no table, and the dimensions of one block are one range of numbers.
//!
//! The dimension of a pointer is its offset. Only single blocks have dimensions.

use std::ops::{Range, RangeInclusive};

use invar_domains::Dimension;
use invar_ir::{Access, BoundId, DataModel, Scalar, VarId};

use super::BlockName;

const MEMORY: u64 = 1 << 63;
const STAGING: u64 = 1 << 32;
/// The offsets from here up have no cells: they number a block's other dimensions.
const SPECIAL: u64 = (1 << 17) - 3;

pub const VARIABLES: RangeInclusive<u64> = 0..=STAGING - 1;
pub const ON_ENTRY: RangeInclusive<u64> = STAGING + (1 << 24)..=STAGING + (2 << 24) - 1;
/// Holds a function's result while its locals go.
pub const RESULT: Dimension = Dimension(STAGING);
/// Holds a stored value while the cells that it overwrites go.
pub const STORED: Dimension = Dimension(STAGING + 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Variable(VarId),
    Staged,
    /// What this load from a block gives.
    Cell(BlockName, i128, Access),
    Block(BlockName, Measure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Size,
    /// Some offset before which all bytes are written.
    Written,
    /// Some offset whose byte is 0, if the block has a byte there.
    Terminator,
}

pub fn variable(variable: VarId) -> Dimension {
    Dimension(variable.raw().into())
}

/// Holds an argument while the caller's variables go.
pub fn argument(position: usize) -> Dimension {
    Dimension(STAGING + 2 + position as u64)
}

/// Keeps what a parameter was when the innermost summarised call began.
pub fn on_entry(position: usize) -> Dimension {
    Dimension(ON_ENTRY.start() + position as u64)
}

/// A quantifier's variable, while its body is assumed.
pub fn bound(variable: BoundId) -> Dimension {
    Dimension(2 * STAGING + u64::from(variable.raw()))
}

/// Names one of the elements that an expression reads, in a term. No domain is told of it.
pub fn element(number: usize) -> Dimension {
    Dimension(3 * STAGING + number as u64)
}

pub fn named_element(Dimension(key): Dimension) -> Option<usize> {
    (key / STAGING == 3).then_some((key % STAGING) as usize)
}

fn in_block(block: BlockName, offset: u64, code: u64) -> u64 {
    MEMORY | block.key() << 33 | offset << 16 | code
}

pub fn measure(block: BlockName, measure: Measure) -> Dimension {
    Dimension(in_block(block, SPECIAL + measure as u64, 0))
}

/// Floats have no dimension, and nor has what lies far into a block.
pub fn cell(block: BlockName, offset: i128, access: Access) -> Option<Dimension> {
    let (kind, width) = match access.ty {
        Scalar::Int { bits, signed } => (u64::from(signed), bits),
        Scalar::Unbounded { bytes } => (2, bytes),
        Scalar::Pointer => (3, 0),
        Scalar::Float(_) => return None,
    };
    let code =
        u64::from(access.first_bit.map_or(0, |bit| 8 + bit)) << 10 | kind << 8 | u64::from(width);
    let offset = u64::try_from(offset).ok().filter(|&offset| offset < SPECIAL)?;
    Some(Dimension(in_block(block, offset, code)))
}

pub fn of_block(block: BlockName) -> RangeInclusive<u64> {
    in_block(block, 0, 0)..=measure(block, Measure::Terminator).0
}

/// Contains the cells that may have a byte in `bytes`.
pub fn cells_near(block: BlockName, bytes: &Range<i128>) -> RangeInclusive<u64> {
    let clamp = |offset: i128| offset.clamp(0, i128::from(SPECIAL) - 1) as u64;
    in_block(block, clamp(bytes.start - 17), 0)..=in_block(block, clamp(bytes.end), 0xffff)
}

/// The bits of a block that an access at `offset` takes.
pub fn bit_extent(offset: i128, access: Access, model: DataModel) -> Range<i128> {
    let (first, count) = match (access.first_bit, access.ty) {
        (Some(first), Scalar::Int { bits, .. }) => (first, bits),
        _ => (0, 8 * access.bytes(model)),
    };
    let start = 8 * offset + i128::from(first);
    start..start + i128::from(count)
}

pub fn meaning(Dimension(key): Dimension) -> Meaning {
    if key < MEMORY {
        return u32::try_from(key)
            .map_or(Meaning::Staged, |raw| Meaning::Variable(VarId::from_raw(raw)));
    }
    let (block, offset) = (BlockName::from_key((key - MEMORY) >> 33), key >> 16 & 0x1ffff);
    if let Some(index) = offset.checked_sub(SPECIAL) {
        let measures = [Measure::Size, Measure::Written, Measure::Terminator];
        return Meaning::Block(block, measures[index as usize]);
    }
    let ty = match key >> 8 & 3 {
        0 => Scalar::unsigned(key as u8),
        1 => Scalar::signed(key as u8),
        2 => Scalar::Unbounded { bytes: key as u8 },
        _ => Scalar::Pointer,
    };
    let first_bit = ((key >> 10) as u8 & 15).checked_sub(8);
    Meaning::Cell(block, offset.into(), Access { ty, first_bit })
}
