//! Loads and stores. One that is invalid gives any value, or is dropped.

use std::rc::Rc;

use invar_ir::{Access, Scalar, Stream};
use invar_lattices::Interval;
use invar_smt::terms::{Sort, TermId, Terms};

use super::cells::{Piece, known_position};
use super::{Address, Cell, Place, Status};
use crate::axioms::Law;
use crate::numbers::Number;
use crate::outline::{Site, Target, stored_type};
use crate::pointers::{NOWHERE, NULL};
use crate::value::Value;
use crate::{Encoder, State};

/// An unknown offset is split into this many known ones at most. Past that it indexes an array.
const MOST_OFFSETS: i128 = 48;

/// Where a valid access may be.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub place: Place,
    /// When it is there, and valid.
    pub condition: TermId,
    pub offset: Number,
    pub size: Number,
    pub target: Option<Target>,
}

impl Encoder<'_> {
    /// The spots of an access, and whether it is surely at one of them.
    pub(super) fn spots(
        &mut self,
        state: &State,
        address: Address,
        length: Number,
        is_write: bool,
    ) -> (Vec<Spot>, bool) {
        let (statuses, mut is_certain) = self.statuses(state, address);
        let mut spots = Vec::new();
        for status in statuses {
            let is_allowed =
                self.and_not(status.live, if is_write { status.sealed } else { Terms::FALSE });
            let is_inside = self.is_inside(&status, length);
            is_certain &= is_allowed == Terms::TRUE && is_inside == Terms::TRUE;
            let Status { place, mut offset, size, .. } = status;
            if let Place::Foreign(_) = place {
                offset = address.pointer.number;
            }
            let condition = self.terms.all(&[status.condition, is_allowed, is_inside]);
            if condition != Terms::FALSE {
                spots.push(Spot { place, condition, offset, size, target: address.target });
            }
        }
        (spots, is_certain)
    }

    /// Splits each unknown offset into the known ones that it can be, where those are few.
    fn pinned(&mut self, state: &State, spots: Vec<Spot>, length: Number) -> Vec<Spot> {
        let mut pinned = Vec::new();
        for spot in spots {
            let (Place::Known(base), None, Some(target)) =
                (spot.place, spot.offset.known(), spot.target)
            else {
                pinned.push(spot);
                continue;
            };
            let start =
                self.outline.start(state.memory.block(base).expect("a place has a block").site);
            let period = i128::from(self.outline.map.regions[start.region].period.max(1));
            let inside = Interval::new(0, (spot.size.range - length.range).high().max(0));
            let range = spot.offset.range.clamp(inside);
            let first = range.low().saturating_add(
                (i128::from(target.offset - start.offset) - range.low()).rem_euclid(period),
            );
            let most = if self.is_pooling() { 1 } else { MOST_OFFSETS };
            if !range.is_finite() || first > range.high() || (range.high() - first) / period >= most
            {
                pinned.push(spot);
                continue;
            }
            for index in 0..=(range.high() - first) / period {
                let offset = self.whole(first + index * period);
                let is_there = self.same(spot.offset, offset);
                let condition = self.terms.and(spot.condition, is_there);
                pinned.extend((condition != Terms::FALSE).then_some(Spot {
                    offset,
                    condition,
                    ..spot
                }));
            }
        }
        pinned
    }

    /// The value that starts `distance` bits after a spot.
    pub(super) fn read_spot(
        &mut self,
        state: &mut State,
        spot: Spot,
        distance: i64,
        ty: Scalar,
    ) -> Value {
        match (spot.place, known_position(spot.offset), spot.target) {
            (Place::Foreign(base), ..) => {
                self.read_foreign(state, (base, spot.offset.term, distance, ty))
            }
            (Place::Known(base), Some(start), _) => self.read_cell(
                state.memory.block(base).expect("a place has a block"),
                start + distance,
                ty,
            ),
            (place, _, target) => {
                let (outline, bits, mut pieces) =
                    (Rc::clone(&self.outline), self.width(ty), Vec::new());
                if let Some(Target { region, offset, .. }) = target {
                    for (lane, at) in
                        outline.map.regions[region].elements(8 * offset + distance, bits)
                    {
                        let (row, offset) = (
                            self.row(state, place, lane),
                            self.plus_constant(spot.offset, (distance + at) >> 3),
                        );
                        let cell = self.element((region, lane), row, offset);
                        pieces.push(Piece {
                            cell,
                            at,
                            from: at.max(0),
                            to: bits.min(at + self.width(cell.ty)),
                        });
                    }
                }
                self.assemble(&pieces, ty)
            }
        }
    }

    /// Writes whole lanes, `distance` bits after a spot, if its condition holds.
    pub(super) fn write_spot(
        &mut self,
        state: &mut State,
        spot: Spot,
        distance: i64,
        mut cell: Cell,
    ) {
        if let Place::Foreign(base) = spot.place {
            return self.write_foreign(
                state,
                (base, spot.offset.term, distance, cell.ty),
                spot.condition,
                cell.value,
            );
        }
        let (outline, bits) = (Rc::clone(&self.outline), self.width(cell.ty));
        let Some(Target { region, offset, .. }) = spot.target else { return };
        let elements = outline.map.regions[region].elements(8 * offset + distance, bits);
        match (spot.place, known_position(spot.offset)) {
            _ if elements.is_empty() => {}
            (Place::Known(base), Some(start)) => {
                // Bits that may differ in being written cannot share a cell.
                let is_split = spot.condition != Terms::TRUE
                    && elements.len() > 1
                    && outline.uses[region].tracks_written;
                if is_split {
                    for (lane, at) in elements {
                        let ty = outline.map.regions[region].lanes[lane].ty;
                        let value = self
                            .assemble(&[Piece { cell, at: -at, from: 0, to: self.width(ty) }], ty);
                        self.write_spot(state, spot, distance + at, Cell { ty, value });
                    }
                    return;
                }
                let mut block = state.memory.take(base);
                if spot.condition != Terms::TRUE {
                    let old = self.read_cell(&block, start + distance, cell.ty);
                    cell.value = self.choose_value(cell.ty, spot.condition, cell.value, old);
                }
                self.write_cell(&mut block, start + distance, cell);
                state.memory.put(base, block);
            }
            (place, _) => {
                for (lane, at) in elements {
                    let ty = outline.map.regions[region].lanes[lane].ty;
                    let value =
                        self.assemble(&[Piece { cell, at: -at, from: 0, to: self.width(ty) }], ty);
                    let (row, offset) = (
                        self.row(state, place, lane),
                        self.plus_constant(spot.offset, (distance + at) >> 3),
                    );
                    let row = self.with_element((region, lane), row, offset, spot.condition, value);
                    self.set_row(
                        state,
                        place,
                        lane,
                        row,
                        [offset.range.low(), offset.range.high().saturating_add(17)],
                    );
                }
            }
        }
    }

    /// The value at one of some spots. Where it is at none, it is drawn from `stream`.
    pub(super) fn read_spots(
        &mut self,
        state: &mut State,
        (spots, is_certain): (&[Spot], bool),
        distance: i64,
        ty: Scalar,
    ) -> Value {
        let mut value = None;
        for &spot in spots {
            let mut own = self.read_spot(state, spot, distance, ty);
            if state.memory.scrambled != Terms::FALSE && self.may_be_scrambled(state, spot.place) {
                let any = Value {
                    written: self.unknown(Sort::Bool, Law::None),
                    ..self.any_value(ty, "scrambled", None)
                };
                own = self.choose_value(ty, state.memory.scrambled, any, own);
            }
            let rest = match value {
                Some(rest) => rest,
                None if is_certain => own,
                None => self.any_value(ty, "invalid", Some(Stream::InvalidRead)),
            };
            value = Some(self.choose_value(ty, spot.condition, own, rest));
        }
        value.unwrap_or_else(|| self.any_value(ty, "invalid", Some(Stream::InvalidRead)))
    }

    fn may_be_scrambled(&self, state: &State, place: Place) -> bool {
        match place {
            Place::Known(base) => state.memory.block(base).is_some_and(|block| {
                block.sealed != Terms::TRUE
                    || Site::of(self.program, block.site).owner(self.program).is_some()
            }),
            Place::Pooled(..) => true,
            Place::Foreign(_) => false,
        }
    }

    /// It counts as written where the access is invalid.
    pub(crate) fn load(&mut self, state: &mut State, address: Address, access: Access) -> Value {
        let (length, ty) = (self.whole(access.bytes(self.program.data_model)), stored_type(access));
        let (spots, is_certain) = self.spots(state, address, length, false);
        let spots = self.pinned(state, spots, length);
        let mut value =
            self.read_spots(state, (&spots, is_certain), access.first_bit.unwrap_or(0).into(), ty);
        if ty != access.ty {
            value.number = self.convert(value.number, ty, access.ty);
        }
        if ty != Scalar::Pointer {
            // Bytes remember that they were null with an offset, but an integer does not.
            let was_null = self.has_base(value.base, NOWHERE);
            value.base = self.terms.ite(was_null, self.reserved[NULL], value.base);
        }
        value
    }

    pub(crate) fn store(
        &mut self,
        state: &mut State,
        address: Address,
        access: Access,
        mut value: Value,
    ) {
        let (length, ty) = (self.whole(access.bytes(self.program.data_model)), stored_type(access));
        if ty != access.ty {
            value.number = self.convert(value.number, access.ty, ty);
        }
        let (spots, _) = self.spots(state, address, length, true);
        self.outdate_contents(state);
        for spot in self.pinned(state, spots, length) {
            self.write_spot(state, spot, access.first_bit.unwrap_or(0).into(), Cell { ty, value });
        }
    }
}
