//! Stores, copies and fills. Each lays a patch of contents over the blocks that an address may be
//! in.
//!
//! The update is strong only where the write certainly happens at one place in one block. One that
//! may be invalid may be dropped, and so is weak.

use std::ops::Range;

use invar_domains::{Interval, Lattice, Numeric, Strided, Term, Truth, gcd};
use invar_ir::{Access, ExprId};

use super::access::valid_offsets;
use super::array_writes::Payload;
use super::{Address, Context};
use crate::memory::keys::{self, Meaning, Measure};
use crate::memory::{Base, Block, BlockName, Contents, Element, Stretch, Value, masks};
use crate::segments::Stored;
use crate::state::State;

/// The longest write that is told from an endless one.
const LONGEST: i128 = Contents::END / 4;
/// A constant that is stored in a larger block gets no dimension.
const LARGEST_RECORD: i128 = 256;

pub(super) struct Patch {
    /// As long as the write can be.
    pub contents: Contents,
    pub length: Term,
    /// Divides the length.
    factor: u128,
    /// The offset of a zero byte in it, where its contents do not show one.
    pub terminator: Option<Term>,
    /// Whether every bit that it writes is a written one.
    pub is_written: bool,
    /// The bits that it changes, for a store, which may take only a part of its bytes.
    access: Option<Access>,
}

impl Patch {
    fn uniform(stretch: Stretch, length: Term) -> Self {
        let is_written = stretch.must == 0xff;
        Self {
            contents: Contents::uniform(length.range.high().clamp(1, LONGEST), stretch),
            factor: length.factor(),
            length,
            is_written,
            terminator: None,
            access: None,
        }
    }

    /// Lays it over one block's contents, at offsets where at least its shortest length is valid.
    /// At a single offset, it replaces so many `certain` bytes.
    fn apply(
        &self,
        contents: &mut Contents,
        offsets: Strided,
        room: i128,
        certain: i128,
        limit: usize,
    ) {
        let start = offsets.range().low();
        let longest = self.contents.length().min(room - start);
        let step = if self.length.range.as_point().is_some() {
            0
        } else {
            self.factor.min(LONGEST as u128) as i128
        };
        if longest <= 0 {
            return;
        }
        if offsets.stride() == 0 {
            // All the way, or a join with a larger block would find the rest unwritten.
            let mut stretches = self.contents.stretches().map(|(_, stretch)| stretch);
            if let (LONGEST, Some(only), None) = (certain, stretches.next(), stretches.next())
                && only.element_size() == 1
            {
                return contents
                    .write(start, &Contents::uniform(Contents::END - start, only.clone()));
            }
            let certain = certain.min(longest);
            if certain > 0 {
                contents.write(start, &self.contents.slice(0..certain));
            }
            if certain < longest {
                let grain = gcd(step as u128, certain as u128) as i128;
                contents.write_weakly(
                    start + certain,
                    &self.contents.slice(certain..longest),
                    grain,
                );
            }
            return;
        }
        let mut stretches = self.contents.stretches().map(|(_, stretch)| stretch);
        let only = stretches.next().filter(|_| stretches.next().is_none());
        let run = only.filter(|only| offsets.stride() % only.element_size() == 0);
        match offsets.values(limit / self.contents.count()) {
            Some(places) if step == 0 && (run.is_none() || offsets.stride() > longest) => {
                places.for_each(|place| contents.write_weakly(place, &self.contents, 0));
            }
            _ => {
                let run = run.cloned().unwrap_or(Stretch {
                    must: if self.is_written { 0xff } else { 0 },
                    ..Stretch::UNKNOWN
                });
                let span = offsets.range().high() - start + self.contents.length();
                let grain = gcd(offsets.stride() as u128, self.factor) as i128;
                contents.write_weakly(start, &Contents::uniform(span, run), grain);
            }
        }
    }
}

/// The bytes of an access after a store. A bit-field shares them with neighbours, which `old` has
/// at an offset. Without that the update is weak, and keeps them as written as they were.
pub(super) fn stored(
    cx: &Context,
    old: Option<(&Contents, i128)>,
    access: Access,
    value: Value,
) -> Contents {
    let size = i128::from(access.bytes(cx.model()));
    let Some(first_bit) = access.first_bit else {
        return Contents::uniform(size, Stretch::of(Element::new(access.ty, value, cx.model())));
    };
    let Some((old, offset)) = old else { return Contents::uniform(size, Stretch::ARBITRARY) };
    if let Value::Int(range) = value
        && let Some(new) = range.as_point()
        && let Some(old) = old.bits(offset, masks(access, cx.model()).map(|_| 0xff))
    {
        let new = ((new as u128) << first_bit).to_le_bytes();
        let bytes = old.to_le_bytes().into_iter().zip(new).zip(masks(access, cx.model()));
        return Contents::of_bytes(bytes.map(|((old, new), mask)| old & !mask | new & mask));
    }
    let mut patch = old.slice(offset..offset + size).map(|_, stretch| stretch.untyped());
    patch.mark_written(0, access, cx.model());
    patch
}

impl<N: Numeric> State<N> {
    /// The single block that a write certainly goes to.
    fn certain_block(&self, address: &Address, length: &Term) -> Option<BlockName> {
        let (name, block) = self.readable(address, address.pointer.only()?, length)?;
        (name.is_single() && block.read_only == Truth::False).then_some(name)
    }

    fn write(&mut self, cx: &Context, address: &Address, patch: &Patch, payload: &Payload) {
        if patch.length.range.high() <= 0 {
            return;
        }
        self.invalidate_notes_on_memory();
        let certain = self.certain_block(address, &patch.length);
        self.track_write(cx, address, &patch.length, patch.is_written, certain, payload);
        for &(base, offsets) in address.pointer.targets() {
            match base {
                Base::Block(name) => {
                    self.write_block(cx, address, (name, offsets), patch, certain.is_some())
                }
                Base::Any => self.scramble_memory(cx, patch.is_written, true),
                _ => {}
            }
        }
    }

    fn write_block(
        &mut self,
        cx: &Context,
        address: &Address,
        (name, offsets): (BlockName, Strided),
        patch: &Patch,
        is_certain: bool,
    ) {
        let Some(mut block) =
            self.block(name).filter(|block| block.read_only != Truth::True).cloned()
        else {
            return;
        };
        let Some(offsets) = valid_offsets(&block, offsets, patch.length.range.low()) else {
            return;
        };
        cx.charge(
            60 + (if offsets.stride() == 0 { 3 } else { 25 }) * block.contents.count() as u64,
        );
        let room = block.size.high().min(Contents::END / 2);
        let rest = || self.size_of(name, &block).minus(&address.offset);
        let certain = match patch.length.range.as_point() {
            _ if !is_certain => 0,
            // Nothing reads what lies beyond the end of the block.
            None if self.is_surely_at_most_zero(&rest().minus(&patch.length)) => LONGEST,
            _ => patch.length.range.low().min(LONGEST - 1),
        };
        patch.apply(&mut block.contents, offsets, room, certain, cx.settings.stretches);
        block.contents.smash(cx.settings.stretches);
        self.blocks.insert(name.key(), block);
        if !name.is_single() {
            return;
        }
        // The terms speak of the cells as they were, so the measures go first.
        let start = &address.offset;
        let is_whole = patch.access.is_none_or(|access| access.first_bit.is_none());
        self.update_written_prefix(cx, name, start, patch, is_certain && is_whole);
        self.update_terminator(name, start, patch, is_certain);
        let (first, last) = (offsets.range().low(), offsets.range().high());
        let bits = |offset: i128| match patch.access {
            Some(access) => keys::bit_extent(offset, access, cx.model()),
            None => 8 * offset..8 * (offset + patch.contents.length()),
        };
        let changed = bits(first).start..bits(last).end;
        let own = patch
            .access
            .filter(|_| is_certain && first == last)
            .and_then(|access| keys::cell(name, first, access));
        for cell in self
            .numbers
            .dimensions(keys::cells_near(name, &(first..last + patch.contents.length())))
        {
            let Meaning::Cell(_, offset, access) = keys::meaning(cell) else { continue };
            let Range { start, end } = keys::bit_extent(offset, access, cx.model());
            let reach = Interval::new(
                offset + 1 - patch.contents.length(),
                offset + i128::from(access.bytes(cx.model())) - 1,
            );
            if start < changed.end
                && changed.start < end
                && offsets.meet(reach).is_some()
                && Some(cell) != own
            {
                self.numbers.forget(cell);
            }
        }
    }

    /// Perhaps writes anything anywhere, or only where a pointer can lead.
    pub(super) fn scramble_memory(&mut self, cx: &Context, is_written: bool, needs_pointer: bool) {
        self.invalidate_notes_on_memory();
        let is_spared = |name: BlockName, block: &Block| {
            block.read_only == Truth::True || needs_pointer && cx.structure.is_hidden(name)
        };
        let blocks = self.blocks.clone();
        self.untrack_blocks(
            &|name| blocks.get(name.key()).is_none_or(|it| !is_spared(name, it)),
            false,
        );
        for (key, block) in blocks.iter() {
            let name = BlockName::from_key(key);
            cx.charge(2);
            if is_spared(name, block) {
                continue;
            }
            cx.charge(20 + 4 * block.contents.count() as u64);
            let scrambled = |_, old: &Stretch| Stretch {
                must: if is_written { old.must } else { 0 },
                ..Stretch::UNKNOWN
            };
            self.blocks.insert(key, Block { contents: block.contents.map(scrambled), ..*block });
            for dimension in self.numbers.dimensions(keys::of_block(name)) {
                match keys::meaning(dimension) {
                    Meaning::Block(_, Measure::Size) => {}
                    Meaning::Block(_, Measure::Written) if is_written => {}
                    _ => self.numbers.forget(dimension),
                }
            }
        }
    }

    pub(super) fn store(&mut self, cx: &Context, to: ExprId, access: Access, expr: ExprId) {
        let (address, value) = (&self.address(cx, to), &self.evaluate(cx, expr));
        let payload = self.payload_of_store(cx, [to, expr], address, access, value);
        let length = Term::constant(access.bytes(cx.model()).into());
        let offset = address.pointer.offsets().as_point();
        let place = offset.and_then(|offset| Some((self.certain_block(address, &length)?, offset)));
        let old = place.and_then(|(name, offset)| Some((&self.block(name)?.contents, offset)));
        let contents = stored(cx, old, access, value.value());
        // The value may speak of cells that the write makes the domain forget, so it is staged.
        let cell = place.and_then(|(name, offset)| {
            let is_small = self.block(name)?.size.high() <= LARGEST_RECORD;
            let term = value.term()?;
            Some((
                keys::cell(name, offset, access)?,
                Some(term).filter(|term| is_small || term.range.as_point().is_none()),
            ))
        });
        let is_plain = |term: &Term| term.is_opaque() || term.range.as_point().is_some();
        let staged = cell.and_then(|cell| cell.1).map(|term| {
            if is_plain(term) {
                return term.range.into();
            }
            self.numbers.assign(keys::STORED, term);
            self.term_of(keys::STORED, term.range)
        });
        self.write(
            cx,
            address,
            &Patch {
                contents,
                factor: length.factor(),
                length,
                is_written: true,
                terminator: None,
                access: Some(access),
            },
            &payload,
        );
        match (cell, staged) {
            (Some((cell, _)), Some(term)) => {
                self.numbers.assign(cell, &term);
                self.numbers.forget(keys::STORED);
            }
            (Some((cell, _)), None) => self.numbers.forget(cell),
            (None, _) => {}
        }
    }

    pub(super) fn fill(&mut self, cx: &Context, to: ExprId, byte: ExprId, length: ExprId) {
        let byte = self.integer(cx, byte).range;
        let patch = Patch::uniform(Stretch::of(Element::byte(byte)), self.integer(cx, length));
        self.write_bulk(cx, to, length, patch, byte.as_point().map(|it| Stored::Byte(it as u8)));
    }

    /// Writes `length` arbitrary bytes; with no length, up to the end of the block.
    pub(super) fn havoc(&mut self, cx: &Context, address: &Address, length: Option<Term>) {
        let rest =
            || self.block_size(&address.pointer).minus(&address.offset).within(Interval::NATURAL);
        let length = length.unwrap_or_else(|| match address.pointer.only() {
            Some(target) if self.readable(address, target, &Term::constant(0)).is_some() => rest(),
            _ => Interval::NATURAL.into(),
        });
        self.write(cx, address, &Patch::uniform(Stretch::ARBITRARY, length), &Payload::default());
    }

    pub(super) fn copy(&mut self, cx: &Context, to: ExprId, from: ExprId, length: ExprId) {
        let (source, amount) = (self.address(cx, from), self.integer(cx, length));
        let patch = self.copied(cx, &source, &amount);
        let stored = patch.as_ref().and_then(|_| {
            let start =
                self.prover()?.operations().polynomial(&source.offset, &[]).unless_lost()?;
            Some(Stored::Copy(source.pointer.single_block()?.0, start))
        });
        let patch = patch.unwrap_or_else(|| Patch::uniform(Stretch::UNKNOWN, amount));
        self.write_bulk(cx, to, length, patch, stored);
    }

    /// A length that a caller passed as `n * sizeof(int)` tears no `int`.
    fn write_bulk(
        &mut self,
        cx: &Context,
        to: ExprId,
        length: ExprId,
        mut patch: Patch,
        stored: Option<Stored>,
    ) {
        for spelling in self.spellings(cx, length).skip(1) {
            patch.factor = patch.factor.max(self.integer(cx, spelling).factor());
        }
        self.write(cx, &self.address(cx, to), &patch, &self.payload_of_bulk(cx, to, stored));
    }

    /// What a copy reads, unless that may be invalid.
    fn copied(&self, cx: &Context, source: &Address, length: &Term) -> Option<Patch> {
        let longest = length.range.high().clamp(1, LONGEST);
        let (mut all, mut is_written): (Option<Contents>, _) = (None, true);
        for &target in source.pointer.targets() {
            let (name, block) = self.readable(source, target, length)?;
            let offsets = valid_offsets(block, target.1, length.range.low())?;
            let hull = offsets.range().low()..offsets.range().high() + longest;
            let inside = hull.start..hull.end.min(block.size.high());
            let is_whole =
                block.contents.overlapping(inside).all(|(_, stretch)| stretch.must == 0xff)
                    || self.is_in_written_prefix(name, source, length);
            is_written &= is_whole;
            let slices: Vec<Contents> = match offsets.values(cx.settings.stretches) {
                Some(places) => {
                    places.map(|place| block.contents.slice(place..place + longest)).collect()
                }
                None => vec![Contents::uniform(longest, Stretch::UNKNOWN)],
            };
            for slice in slices {
                cx.charge(30 + 20 * slice.count() as u64);
                // What the masks do not vouch for here, the prefix does, or the copy does not
                // reach.
                let vouched =
                    |_, stretch: &Stretch| Stretch { must: 0xff, may: 0xff, ..stretch.clone() };
                let slice = if is_whole { slice.map(vouched) } else { slice };
                all = Some(all.map_or(slice.clone(), |all| all.join(&slice)));
            }
        }
        let (terminator, factor) = (self.terminator_among(source, length), length.factor());
        Some(Patch {
            contents: all?,
            factor,
            length: length.clone(),
            is_written,
            terminator,
            access: None,
        })
    }
}
