//! What known blocks hold at known offsets, and how values are cut up and put together.
//!
//! A cell is a stored value, whole. It is turned into bits only when an access covers it in part or
//! takes it for another type. Positions are in bits, so a bit-field is a cell like any other.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::{BinaryOp, Scalar};
use invar_lattices::{Map, Unmatched};
use invar_smt::terms::{TermId, Terms};

use super::{Block, Rows};
use crate::numbers::{EXACT, Number, power};
use crate::outline::SiteId;
use crate::pointers::{MIXED, NOWHERE, NULL};
use crate::value::Value;
use crate::{Encoder, Limit};

/// No cell has more bits.
const WIDEST: i64 = 128;
/// A greater offset is treated as unknown, so that its bits can be counted.
const FARTHEST: i128 = 1 << 56;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cell {
    pub ty: Scalar,
    pub value: Value,
}

/// The bits `from..to` of something, taken from a cell that starts at its bit `at`.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub cell: Cell,
    pub at: i64,
    pub from: i64,
    pub to: i64,
}

fn key(position: i64) -> u64 {
    position.saturating_add(1 << 62) as u64
}

fn position(key: u64) -> i64 {
    key as i64 - (1 << 62)
}

/// The bit at which an offset is, if that is known.
pub(super) fn known_position(offset: Number) -> Option<i64> {
    offset.known().filter(|bytes| bytes.abs() < FARTHEST).map(|bytes| 8 * bytes as i64)
}

impl Block {
    pub fn new(site: SiteId, size: Number, rows: Rows) -> Self {
        let (cells, dirty) = (Map::default(), Map::default());
        Self { site, depth: 0, size, live: Terms::TRUE, sealed: Terms::FALSE, rows, cells, dirty }
    }

    pub fn is_dirty(&self) -> bool {
        self.dirty.iter().next().is_some()
    }

    /// Whether it plainly holds what another does.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        (self.size.term, self.live, self.sealed) == (other.size.term, other.live, other.sealed)
            && self.rows == other.rows
            && (!self.is_dirty() && !other.is_dirty()
                || self.cells.differences(&other.cells).is_empty())
    }

    pub(super) fn cell_at(&self, position: i64) -> Option<Cell> {
        self.cells.get(key(position)).copied()
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().map(|entry| entry.1)
    }

    /// Drops the cells that may overlap the bytes from one offset to another. They must be clean.
    pub(super) fn forget(&mut self, first: i128, end: i128) {
        let [first, end] = [first, end].map(|bytes| 8 * bytes.clamp(-FARTHEST, FARTHEST) as i64);
        for (key, _) in self.cells.clone().range(key(first - WIDEST)..=key(end)) {
            self.cells.remove(key);
        }
    }

    fn insert(&mut self, position: i64, cell: Cell) {
        self.cells.insert(key(position), cell);
        self.dirty.insert(key(position), ());
    }
}

impl Encoder<'_> {
    pub(super) fn width(&self, ty: Scalar) -> i64 {
        self.bits_of(ty).into()
    }

    /// A cell's bits, as an unsigned integer that keeps a pointer's base.
    fn bits_in(&mut self, Cell { ty, value }: Cell) -> Value {
        let bits = self.bits_of(ty);
        let half = power(bits - 1);
        if ty != Scalar::Pointer {
            if let Scalar::Unbounded { .. } = ty {
                let fits = self.between(value.number, &-&half, &(half - 1));
                self.require(fits, Limit::HugeInteger);
            }
            let number = self.convert(value.number, self.number_type(ty), Scalar::unsigned(bits));
            return Value { number, ..value };
        }
        // Two bases that no integer has stand for what the bits alone would lose: that the pointer
        // was null with an offset, and that its offset was too large.
        let (integer, is_level) = (self.pointer_to_integer(value), self.is_zero(value.number));
        let (is_null, is_plain) =
            (self.has_base(value.base, NULL), self.has_base(integer.base, NULL));
        let (is_displaced_null, is_near) =
            (self.and_not(is_null, is_level), self.between(value.number, &-&half, &(half - 1)));
        let is_kept = self.terms.or(is_plain, is_near);
        let base = self.terms.ite(is_kept, integer.base, self.reserved[MIXED]);
        Value { base: self.terms.ite(is_displaced_null, self.reserved[NOWHERE], base), ..integer }
    }

    fn read_as(&mut self, bits: Value, ty: Scalar) -> Value {
        let width = self.bits_of(ty);
        let (unsigned, signed) = (Scalar::unsigned(width), Scalar::signed(width));
        match ty {
            Scalar::Int { .. } => Value { number: self.convert(bits.number, unsigned, ty), ..bits },
            Scalar::Float(_) => Value {
                number: self.normalised(unsigned, bits.number),
                base: self.reserved[NULL],
                ..bits
            },
            Scalar::Unbounded { .. } => {
                let low = self.convert(bits.number, unsigned, signed);
                let mut number = self.exact(signed, low);
                // Arbitrary bytes stand for any integer.
                if number.known().is_none() {
                    let high = self.unknown_number(EXACT);
                    let high = self.arithmetic_with(BinaryOp::Multiply, high, power(width));
                    number = self.plus(number, high);
                }
                Value { number, ..bits }
            }
            Scalar::Pointer => {
                let (pointer, was_null) =
                    (self.integer_to_pointer(bits, true), self.has_base(bits.base, NOWHERE));
                if was_null == Terms::FALSE {
                    return pointer;
                }
                let offset = self.convert(bits.number, unsigned, signed);
                let null =
                    Value { number: self.exact(signed, offset), base: self.reserved[NULL], ..bits };
                self.choose_value(ty, was_null, null, pointer)
            }
        }
    }

    /// The value that sorted, disjoint pieces make. Bits that they do not cover are unknown.
    pub(super) fn assemble(&mut self, pieces: &[Piece], ty: Scalar) -> Value {
        let width = self.width(ty);
        if let &[Piece { cell, at: 0, from: 0, to }] = pieces
            && (to, self.width(cell.ty)) == (width, width)
        {
            if cell.ty == ty {
                return cell.value;
            }
            let bits = self.bits_in(cell);
            return self.read_as(bits, ty);
        }
        let (mut whole, mut done, mut pieces) =
            (self.zero(Scalar::BOOL), 0, pieces.iter().peekable());
        while done < width {
            let (part, end) = match pieces.next_if(|piece| piece.from == done) {
                Some(&Piece { cell, at, from, to }) => {
                    let bits = self.bits_in(cell);
                    let number = self.piece(
                        bits.number,
                        self.bits_of(cell.ty),
                        (from - at) as u8,
                        (to - from) as u8,
                    );
                    (Value { number, ..bits }, to)
                }
                None => {
                    let end = pieces.peek().map_or(width, |piece| piece.from);
                    self.scratch.is_missing = true;
                    (self.any_value(Scalar::unsigned((end - done) as u8), "unknown", None), end)
                }
            };
            whole = match done {
                0 => part,
                _ => Value {
                    number: self
                        .joined((part.number, (end - done) as u8), (whole.number, done as u8)),
                    base: self.combined_base(whole.base, part.base, false),
                    written: self.terms.and(whole.written, part.written),
                },
            };
            done = end;
        }
        self.read_as(whole, ty)
    }

    /// The cells that overlap `bits` bits from `start`, as pieces of those.
    fn overlapping(&mut self, block: &Block, start: i64, bits: i64) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for (key, &cell) in block.cells.range(key(start - WIDEST)..=key(start + bits - 1)) {
            self.work += 2;
            let at = position(key) - start;
            let (from, to) = (at.max(0), bits.min(at + self.width(cell.ty)));
            pieces.extend((from < to).then_some(Piece { cell, at, from, to }));
        }
        pieces
    }

    /// What a block has for `bits` bits from `start`: cells, and its rows between them.
    fn pieces(&mut self, block: &Block, start: i64, bits: i64) -> Vec<Piece> {
        let (outline, mut pieces, mut done) = (Rc::clone(&self.outline), Vec::new(), 0);
        let origin = outline.start(block.site);
        for cell in self.overlapping(block, start, bits).into_iter().map(Some).chain([None]) {
            let (gap, region) =
                (cell.map_or(bits, |piece| piece.from) - done, &outline.map.regions[origin.region]);
            for (lane, distance) in if gap > 0 {
                region.elements(8 * origin.offset + start + done, gap)
            } else {
                Vec::new()
            } {
                let (at, offset) = (done + distance, self.whole((start + done + distance) >> 3));
                let cell = self.element((origin.region, lane), block.rows[lane], offset);
                pieces.push(Piece {
                    cell,
                    at,
                    from: at.max(done),
                    to: (done + gap).min(at + self.width(cell.ty)),
                });
            }
            pieces.extend(cell);
            done = cell.map_or(bits, |piece| piece.to);
        }
        pieces
    }

    pub(super) fn read_cell(&mut self, block: &Block, start: i64, ty: Scalar) -> Value {
        self.work += 8;
        match block.cell_at(start) {
            Some(cell) if cell.ty == ty => cell.value,
            _ => {
                let pieces = self.pieces(block, start, self.width(ty));
                self.assemble(&pieces, ty)
            }
        }
    }

    pub(super) fn write_cell(&mut self, block: &mut Block, start: i64, cell: Cell) {
        self.work += 30;
        let bits = self.width(cell.ty);
        if block.cell_at(start).is_none_or(|old| self.width(old.ty) != bits) {
            for Piece { cell: old, at, .. } in self.overlapping(block, start, bits) {
                block.cells.remove(key(start + at));
                for (from, to) in [(at, 0), (bits, at + self.width(old.ty))] {
                    if from < to {
                        let ty = Scalar::unsigned((to - from) as u8);
                        let value = self.assemble(
                            &[Piece { cell: old, at: at - from, from: 0, to: to - from }],
                            ty,
                        );
                        block.insert(start + from, Cell { ty, value });
                    }
                }
            }
        }
        block.insert(start, cell);
    }

    /// Brings a block's rows up to date with its cells.
    pub(crate) fn flush(&mut self, block: &mut Block) {
        let outline = Rc::clone(&self.outline);
        let origin = outline.start(block.site);
        let region = &outline.map.regions[origin.region];
        for (key, _) in std::mem::take(&mut block.dirty).iter() {
            let Some(cell) = block.cells.get(key) else { continue };
            for (lane, distance) in
                region.elements(8 * origin.offset + position(key), self.width(cell.ty))
            {
                let start = position(key) + distance;
                let (value, offset) =
                    (self.read_cell(block, start, region.lanes[lane].ty), self.whole(start >> 3));
                let row = self.with_element(
                    (origin.region, lane),
                    block.rows[lane],
                    offset,
                    Terms::TRUE,
                    value,
                );
                Rc::make_mut(&mut block.rows)[lane] = row;
            }
        }
    }

    pub(super) fn choose_block(
        &mut self,
        condition: TermId,
        then: &Block,
        otherwise: &Block,
    ) -> Block {
        let mut merged = Block {
            size: self.choose(EXACT, condition, then.size, otherwise.size),
            live: self.terms.ite(condition, then.live, otherwise.live),
            sealed: self.terms.ite(condition, then.sealed, otherwise.sealed),
            rows: self.choose_rows(condition, &then.rows, &otherwise.rows),
            dirty: then.dirty.merge(&otherwise.dirty, Unmatched::Keep, |_, _, _| Some(())),
            ..then.clone()
        };
        // The cells that differ, cut wherever either side has an edge.
        let (mut spans, mut cuts) = (Vec::new(), Vec::new());
        for key in then.cells.differences(&otherwise.cells) {
            merged.cells.remove(key);
            for cell in [then, otherwise].into_iter().filter_map(|side| side.cells.get(key)) {
                spans.push((position(key), position(key) + self.width(cell.ty), cell.ty));
                cuts.extend([key, key + self.width(cell.ty) as u64]);
            }
        }
        if self.outline.uses[self.outline.start(then.site).region].tracks_written {
            for (&(start, end, _), side) in
                spans.iter().flat_map(|span| [(span, then), (span, otherwise)])
            {
                let pieces = self.pieces(side, start, end - start);
                let edges = pieces
                    .windows(2)
                    .filter(|it| it[0].cell.value.written != it[1].cell.value.written);
                cuts.extend(edges.map(|pair| key(start + pair[1].from)));
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        let mut done = i64::MIN;
        for (start, end, whole) in spans {
            while done < end {
                let from = done.max(start);
                done = position(cuts[cuts.partition_point(|&cut| cut <= key(from))]);
                let ty = if (from, done) == (start, end) {
                    whole
                } else {
                    Scalar::unsigned((done - from) as u8)
                };
                let [a, b] = [then, otherwise].map(|side| self.read_cell(side, from, ty));
                merged.insert(from, Cell { ty, value: self.choose_value(ty, condition, a, b) });
            }
        }
        merged
    }

    pub(super) fn byte_cell(&mut self, byte: u8) -> Cell {
        let (ty, byte) = (Scalar::unsigned(8), Int::from(byte));
        let number = self.constant(ty, byte);
        Cell { ty, value: self.plain(number) }
    }
}
