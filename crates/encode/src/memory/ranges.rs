//! Fills and copies.
//!
//! A short range of known length is written one element at a time. Any other gives each row a new
//! array, a *splice*, whose elements are defined one by one as formulas come to mention them.

use std::rc::Rc;

use invar_ir::{Scalar, Stream};
use invar_smt::terms::{Op, Sort, TermId, Terms};

use super::access::Spot;
use super::cells::{Piece, known_position};
use super::{Address, Cell, Place};
use crate::axioms::{Law, Meaning};
use crate::numbers::{EXACT, Number};
use crate::outline::{Lane, LaneId, RegionId, Target};
use crate::value::{Row, Value};
use crate::{Encoder, Precision, State};

/// The most elements that are written one by one: at known places, and elsewhere.
const MOST_KNOWN_ELEMENTS: i128 = 4096;
const MOST_ELEMENTS: i128 = 32;

#[derive(Clone, Copy)]
pub(crate) enum Content {
    Byte(Number),
    Arbitrary(Option<Stream>),
    Copy(Address),
}

/// An array that has the elements of `source`, from `shift` further on, between two offsets, and
/// those of `old` outside them. An element that lies across an end is left open.
pub(crate) struct Splice {
    pub old: TermId,
    pub source: TermId,
    start: Number,
    end: Number,
    shift: Number,
    /// How many bytes an element touches.
    span: i64,
}

/// What is written, with a copy's source resolved.
struct Writing {
    content: Content,
    target: Target,
    sources: Vec<Spot>,
    is_source_certain: bool,
}

fn is_known(spot: &Spot) -> bool {
    matches!(spot.place, Place::Known(_)) && known_position(spot.offset).is_some()
}

impl Encoder<'_> {
    /// With no length, it writes up to the end of the block.
    pub(crate) fn overwrite(
        &mut self,
        state: &mut State,
        to: Address,
        length: Option<Number>,
        content: Content,
    ) {
        let zero = self.whole(0);
        if length.is_some_and(|length| length.known() == Some(0)) {
            return;
        }
        let (spots, _) = self.spots(state, to, length.unwrap_or(zero), true);
        let (sources, is_source_certain) = match content {
            Content::Copy(from) => self.spots(state, from, length.unwrap_or(zero), false),
            _ => (Vec::new(), false),
        };
        let writing =
            to.target.map(|target| Writing { content, target, sources, is_source_certain });
        for spot in spots {
            match (spot.place, &writing) {
                (Place::Foreign(_), _) => self.scramble(state, spot.condition),
                (_, Some(writing)) => {
                    let length = length.unwrap_or_else(|| self.minus(spot.size, spot.offset));
                    self.overwrite_spot(state, spot, length, writing);
                }
                (_, None) => {}
            }
        }
        self.outdate_contents(state);
    }

    /// May write any bytes of the block that a pointer is in, unless it `is_spared`.
    pub(crate) fn forget_block(&mut self, state: &mut State, address: Address, is_spared: TermId) {
        for status in self.statuses(state, address).0 {
            let is_kept = self.terms.or(is_spared, status.sealed);
            let is_allowed = self.and_not(status.live, is_kept);
            let condition = self.terms.and(status.condition, is_allowed);
            let Some(Target { region, .. }) =
                address.target.filter(|_| !matches!(status.place, Place::Foreign(_)))
            else {
                self.scramble(state, condition);
                continue;
            };
            for lane in self.outline.map.regions[region].lanes.indices() {
                let old = self.row(state, status.place, lane);
                let all = self.everywhere(Terms::TRUE, &self.row_indices(region, false));
                let new = self.arbitrary_row(
                    (region, lane),
                    None,
                    (old[2] == Some(all)).then_some(Terms::TRUE),
                );
                let row = self.choose_row(condition, new, old);
                self.set_row(state, status.place, lane, row, [i128::MIN, i128::MAX]);
            }
        }
        self.outdate_contents(state);
    }

    fn overwrite_spot(&mut self, state: &mut State, spot: Spot, length: Number, writing: &Writing) {
        let outline = Rc::clone(&self.outline);
        let (id, region) = (writing.target.region, &outline.map.regions[writing.target.region]);
        let is_whole = region.period != 0
            && spot.offset.known() == Some(0)
            && self.same(length, spot.size) == Terms::TRUE;
        let most = if writing.sources.iter().chain([&spot]).all(is_known) {
            MOST_KNOWN_ELEMENTS
        } else {
            MOST_ELEMENTS
        };
        let is_short = |&bytes: &i128| match region.period {
            0 => bytes < 1 << 40,
            period => bytes / i128::from(period) <= most / region.lanes.len().max(1) as i128,
        };
        let is_plain = is_whole && !matches!(writing.content, Content::Copy(_));
        if let Some(bytes) = length.known().filter(|bytes| is_short(bytes) && !is_plain) {
            return self.write_elements(state, spot, 8 * bytes as i64, writing);
        }
        let end = self.plus(spot.offset, length);
        let mut rows = Vec::new();
        for (lane, shape) in region.lanes.iter_enumerated() {
            let (old, (source, from)) =
                (self.row(state, spot.place, lane), self.source_row(state, lane, writing));
            let shift = from.map_or(self.whole(0), |from| self.minus(from, spot.offset));
            let new = match region.period {
                0 => self.covered(
                    (id, lane),
                    [old, source],
                    shape.start - 8 * writing.target.offset,
                    length,
                ),
                _ if is_whole && shift.known() == Some(0) => source,
                _ => [0, 1, 2].map(|aspect| {
                    let (old, source, span) =
                        (old[aspect]?, source[aspect]?, ((shape.start & 7) + shape.bits + 7) >> 3);
                    if old == source && self.terms.op(old) == Op::ConstantArray {
                        return Some(old);
                    }
                    let law = Law::Splice(Rc::new(Splice {
                        old,
                        source,
                        start: spot.offset,
                        end,
                        shift,
                        span,
                    }));
                    Some(self.variable(
                        "splice",
                        self.terms.sort(old),
                        Meaning { law, precision: Precision::Exact, stream: None },
                    ))
                }),
            };
            rows.push((lane, self.choose_row(spot.condition, new, old)));
        }
        for (lane, row) in rows {
            self.set_row(state, spot.place, lane, row, [spot.offset.range.low(), end.range.high()]);
        }
    }

    /// A lane's value when all its bytes are one.
    fn filled(&mut self, lane: &Lane, byte: Number) -> Value {
        let (cell, phase) =
            (Cell { ty: Scalar::unsigned(8), value: self.plain(byte) }, lane.start & 7);
        if byte.known() == Some(0) {
            return self.zero(lane.ty);
        }
        let piece = |at: i64| Piece { cell, at, from: at.max(0), to: lane.bits.min(at + 8) };
        let pieces: Vec<Piece> = (-phase..lane.bits).step_by(8).map(piece).collect();
        self.assemble(&pieces, lane.ty)
    }

    fn write_elements(&mut self, state: &mut State, spot: Spot, bits: i64, writing: &Writing) {
        let outline = Rc::clone(&self.outline);
        let region = &outline.map.regions[writing.target.region];
        let (mut cells, mut done) = (Vec::new(), i64::MIN);
        for (lane, at) in region.elements(8 * writing.target.offset, bits) {
            let lane = &region.lanes[lane];
            if at < done {
                continue;
            }
            let ty = self.copied_type(state, writing, at, bits).unwrap_or(lane.ty);
            let mut value = match writing.content {
                Content::Byte(byte) => self.filled(lane, byte),
                Content::Arbitrary(stream) => self.any_value(ty, "memory", stream),
                Content::Copy(_) => {
                    self.read_spots(state, (&writing.sources, writing.is_source_certain), at, ty)
                }
            };
            done = at + self.width(ty);
            if at < 0 || done > bits {
                let old = self.read_spot(state, spot, at, ty);
                value = self.patched(lane, old, value, (-at).max(0), lane.bits.min(bits - at));
            }
            cells.push((at, Cell { ty, value }));
        }
        for (at, cell) in cells {
            self.write_spot(state, spot, at, cell);
        }
    }

    /// The type of a pointer that a copy takes whole from a known cell, however many lanes it has.
    fn copied_type(&self, state: &State, writing: &Writing, at: i64, bits: i64) -> Option<Scalar> {
        let &[Spot { place: Place::Known(base), offset, .. }] = &writing.sources[..] else {
            return None;
        };
        let cell = state.memory.block(base)?.cell_at(known_position(offset)? + at)?;
        let is_bytes = self.outline.map.regions[writing.target.region].period == 1;
        (cell.ty == Scalar::Pointer && is_bytes && at >= 0 && at + self.width(cell.ty) <= bits)
            .then_some(cell.ty)
    }

    /// A lane's old value, with the bits `from..to` of a new one.
    fn patched(&mut self, lane: &Lane, old: Value, new: Value, from: i64, to: i64) -> Value {
        let [old_cell, new_cell] = [old, new].map(|value| Cell { ty: lane.ty, value });
        let mut pieces = vec![(old_cell, 0, from), (new_cell, from, to), (old_cell, to, lane.bits)];
        pieces.retain(|piece| piece.1 < piece.2);
        let pieces: Vec<Piece> =
            pieces.into_iter().map(|(cell, from, to)| Piece { cell, at: 0, from, to }).collect();
        let mut value = match lane.pointee {
            Some(_) => self.any_value(lane.ty, "patched", None),
            None => self.assemble(&pieces, lane.ty),
        };
        // Of a value that is not all written, the bits that are taken may be.
        let are_written = self.terms.and(old.written, new.written);
        let has_gap = self.terms.not(are_written);
        let keeps_gap = self.perhaps(has_gap);
        value.written = self.terms.not(keeps_gap);
        value
    }

    /// The row that a range's elements come from, and for a copy the offset at which they start.
    fn source_row(
        &mut self,
        state: &mut State,
        lane: LaneId,
        writing: &Writing,
    ) -> (Row, Option<Number>) {
        let (region, outline) = (writing.target.region, Rc::clone(&self.outline));
        match writing.content {
            Content::Byte(byte) => {
                let value = self.filled(&outline.map.regions[region].lanes[lane], byte);
                let (row, indices) = (
                    self.split(self.lane_shape((region, lane)), value),
                    self.row_indices(region, false),
                );
                (row.map(|element| Some(self.everywhere(element?, &indices))), None)
            }
            Content::Arbitrary(stream) => {
                (self.arbitrary_row((region, lane), stream, Some(Terms::TRUE)), None)
            }
            Content::Copy(from) => {
                let (unknown, mut offset) =
                    (self.arbitrary_row((region, lane), None, None), from.pointer.number);
                let mut row = None;
                for spot in
                    writing.sources.iter().filter(|spot| !matches!(spot.place, Place::Foreign(_)))
                {
                    let own = self.row(state, spot.place, lane);
                    let rest = row.unwrap_or(if writing.is_source_certain { own } else { unknown });
                    row = Some(self.choose_row(spot.condition, own, rest));
                    offset = self.choose(EXACT, spot.condition, spot.offset, offset);
                }
                (
                    self.choose_row(state.memory.scrambled, unknown, row.unwrap_or(unknown)),
                    Some(offset),
                )
            }
        }
    }

    /// The row of a lane with one element, `at` bits into a range, after that is written.
    fn covered(
        &mut self,
        lane: (RegionId, LaneId),
        [old, new]: [Row; 2],
        at: i64,
        length: Number,
    ) -> Row {
        let end = at + self.outline.map.regions[lane.0].lanes[lane.1].bits;
        if end <= 0 {
            return old;
        }
        let (first, last) = (self.whole(at.max(0) >> 3), self.whole((end + 7) >> 3));
        let is_outside = self.at_most(length, first);
        let is_inside = if at < 0 { Terms::FALSE } else { self.at_most(last, length) };
        let across = self.arbitrary_row(lane, None, None);
        let rest = self.choose_row(is_outside, old, across);
        self.choose_row(is_inside, new, rest)
    }

    /// Whether the element at an index is inside a splice's range, whether it is outside, and the
    /// index that it would come from.
    pub(crate) fn splice_cases(&mut self, splice: &Splice, index: TermId) -> [TermId; 3] {
        let first = self.offset_at(index);
        let (end, from) = (self.plus_constant(first, splice.span), self.plus(first, splice.shift));
        let inside = [self.at_most(splice.start, first), self.at_most(end, splice.end)];
        let outside = [self.at_most(end, splice.start), self.at_most(splice.end, first)];
        [self.terms.all(&inside), self.terms.any(&outside), self.index_of(from)]
    }

    pub(crate) fn splice_law(&mut self, splice: &Splice, element: TermId, index: TermId) -> TermId {
        let [is_inside, is_outside, from] = self.splice_cases(splice, index);
        let laws = [(is_inside, splice.source, from), (is_outside, splice.old, index)].map(
            |(condition, array, index)| {
                if condition == Terms::FALSE {
                    return Terms::TRUE;
                }
                let value = self.terms.select(array, index);
                let is_it = self.terms.equal(element, value);
                self.terms.implies(condition, is_it)
            },
        );
        self.terms.all(&laws)
    }

    pub(crate) fn splice_of(&self, array: TermId) -> Option<Rc<Splice>> {
        let Law::Splice(splice) = &self.meaning(array)?.law else { return None };
        Some(Rc::clone(splice))
    }

    /// An array's element, looking through the splices that it is plainly inside or outside.
    pub(super) fn select(&mut self, mut array: TermId, mut index: TermId) -> TermId {
        loop {
            debug_assert!(matches!(self.terms.sort(array), Sort::Array(_)));
            let element = self.terms.select(array, index);
            let Some([root, at]) = self.terms.matches(element, Op::Select) else { return element };
            let Some(splice) = self.splice_of(root) else { return element };
            (array, index) = match self.splice_cases(&splice, at) {
                [Terms::TRUE, _, from] => (splice.source, from),
                [_, Terms::TRUE, _] => (splice.old, at),
                _ => return element,
            };
        }
    }
}
