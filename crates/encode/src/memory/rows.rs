//! The rows of a block or a pool.
//!
//! A block's row holds one lane: a plain value where the region has no period, and else an array
//! over the offsets of the bytes at which the lane's elements start. A pool's row is an array of
//! those over bases.

use std::rc::Rc;

use invar_ir::{Scalar, Stream};
use invar_smt::terms::{Sort, TermId, Terms};

use super::{Cell, Place, Rows};
use crate::axioms::Law;
use crate::numbers::{EXACT, Number};
use crate::outline::{LaneId, RegionId};
use crate::value::{Row, Shape, Value};
use crate::{Encoder, State, Theory};

impl Encoder<'_> {
    pub(crate) fn lane_shape(&self, (region, lane): (RegionId, LaneId)) -> Shape {
        let crate::outline::Lane { ty, pointee, .. } = self.outline.map.regions[region].lanes[lane];
        let has_number = ty != Scalar::Pointer
            || pointee.is_some_and(|it| self.outline.is_stored_displaced(it.region));
        let has_base = ty == Scalar::Pointer || pointee.is_some();
        Shape { ty, has: [has_number, has_base, self.outline.uses[region].tracks_written] }
    }

    /// The sorts of the indices of a region's rows, outermost first.
    pub(crate) fn row_indices(&self, region: RegionId, is_pool: bool) -> Vec<Sort> {
        let offset = (self.outline.map.regions[region].period != 0)
            .then(|| self.sort_of(self.address_type()));
        is_pool.then_some(Sort::Int).into_iter().chain(offset).collect()
    }

    /// An offset as an index. Only one inside a block needs to be told from the others.
    pub(super) fn index_of(&mut self, offset: Number) -> TermId {
        let offset = self.number(EXACT, offset.term, offset.range).term;
        match self.theory {
            Theory::Integers => offset,
            Theory::Bits => self.resized(offset, self.bits_of(Scalar::Pointer).into(), true),
        }
    }

    pub(super) fn offset_at(&mut self, index: TermId) -> Number {
        let ty = if self.theory == Theory::Bits { self.address_type() } else { EXACT };
        let number = self.of_type(ty, index);
        self.exact(ty, number)
    }

    pub(crate) fn zero_rows(&mut self, region: RegionId, is_pool: bool) -> Rows {
        let (indices, lanes) =
            (self.row_indices(region, is_pool), self.outline.map.regions[region].lanes.indices());
        Rc::new(
            lanes.map(|lane| self.zero_row(self.lane_shape((region, lane)), &indices)).collect(),
        )
    }

    /// A block's row of arbitrary values. With no `written`, they may be written or not.
    pub(super) fn arbitrary_row(
        &mut self,
        lane: (RegionId, LaneId),
        stream: Option<Stream>,
        written: Option<TermId>,
    ) -> Row {
        let (shape, indices) = (self.lane_shape(lane), self.row_indices(lane.0, false));
        let mut row = self.any_row(shape, &indices, "memory", stream);
        row[2] = row[2].map(|all| match written {
            Some(written) => self.everywhere(written, &indices),
            None => self.unknown(self.terms.sort(all), Law::None),
        });
        row
    }

    pub(super) fn choose_rows(&mut self, condition: TermId, then: &Rows, otherwise: &Rows) -> Rows {
        if Rc::ptr_eq(then, otherwise) {
            return Rc::clone(then);
        }
        self.work += then.len() as u64;
        Rc::new(
            then.iter()
                .zip(otherwise.iter())
                .map(|(&a, &b)| self.choose_row(condition, a, b))
                .collect(),
        )
    }

    /// The element of a block's row that starts in the byte at `offset`.
    pub(super) fn element(
        &mut self,
        lane: (RegionId, LaneId),
        mut row: Row,
        offset: Number,
    ) -> Cell {
        if self.outline.map.regions[lane.0].period != 0 {
            let index = self.index_of(offset);
            row = row.map(|array| Some(self.select(array?, index)));
        }
        let shape = self.lane_shape(lane);
        Cell { ty: shape.ty, value: self.join(shape, row) }
    }

    /// A block's row, with one element replaced if a condition holds.
    pub(super) fn with_element(
        &mut self,
        lane: (RegionId, LaneId),
        row: Row,
        offset: Number,
        condition: TermId,
        value: Value,
    ) -> Row {
        let new = self.split(self.lane_shape(lane), value);
        if self.outline.map.regions[lane.0].period == 0 {
            return self.choose_row(condition, new, row);
        }
        let index = self.index_of(offset);
        [0, 1, 2].map(|aspect| {
            let (array, mut element) = (row[aspect]?, new[aspect]?);
            if condition != Terms::TRUE {
                let old = self.select(array, index);
                element = self.terms.ite(condition, element, old);
            }
            Some(self.terms.store(array, index, element))
        })
    }

    /// The row of the block at a place that is not foreign, with all that its cells hold.
    pub(super) fn row(&mut self, state: &mut State, place: Place, lane: LaneId) -> Row {
        match place {
            Place::Known(base) => {
                if state.memory.block(base).is_some_and(|block| block.is_dirty()) {
                    let mut block = state.memory.take(base);
                    self.flush(&mut block);
                    state.memory.put(base, block);
                }
                state.memory.block(base).expect("a place has a block").rows[lane]
            }
            Place::Pooled(region, base) => state.memory.pool_of_place(region).rows[lane]
                .map(|it| Some(self.terms.select(it?, base))),
            Place::Foreign(_) => unreachable!("a foreign block has no rows"),
        }
    }

    /// Replaces a row that [`Self::row`] gave by one that differs in some of the bytes `changed`.
    pub(super) fn set_row(
        &mut self,
        state: &mut State,
        place: Place,
        lane: LaneId,
        row: Row,
        changed: [i128; 2],
    ) {
        self.work += 30;
        match place {
            Place::Known(base) => {
                let mut block = state.memory.take(base);
                block.forget(changed[0], changed[1]);
                Rc::make_mut(&mut block.rows)[lane] = row;
                state.memory.put(base, block);
            }
            Place::Pooled(region, base) => {
                let mut pool = state.memory.pool_of_place(region);
                let all = &mut Rc::make_mut(&mut pool.rows)[lane];
                *all = [0, 1, 2]
                    .map(|aspect| Some(self.terms.store(all[aspect]?, base, row[aspect]?)));
                state.memory.put_pool(region, pool);
            }
            Place::Foreign(_) => unreachable!("a foreign block has no rows"),
        }
    }
}
