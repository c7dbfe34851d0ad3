//! How blocks begin and end.

use std::rc::Rc;

use invar_ir::*;
use invar_lattices::Map;
use invar_smt::terms::{Sort, TermId, Terms};

use super::foreign::View;
use super::{Address, Block, Cell, Memory, Place, Pool, Status};
use crate::axioms::Law;
use crate::numbers::{Number, power};
use crate::outline::{Placement, RegionId, Site, SiteId, stored_type};
use crate::pointers::fixed_base;
use crate::state::object_key;
use crate::value::Value;
use crate::{Encoder, Limit, State};

impl Encoder<'_> {
    pub(crate) fn empty_memory(&mut self) -> Memory {
        Memory {
            blocks: Map::default(),
            pools: Map::default(),
            next: self.terms.int(self.first_pooled_base()),
            scrambled: Terms::FALSE,
            ravaged: Terms::FALSE,
            foreign: View::default(),
        }
    }

    pub(crate) fn empty_pool(&mut self, region: RegionId) -> Pool {
        let none = self.everywhere(Terms::FALSE, &[Sort::Int]);
        Pool {
            rows: self.zero_rows(region, true),
            live: none,
            sealed: none,
            count: self.terms.int(0),
        }
    }

    /// Gives a state the functions, the static objects and the pools that an execution starts with.
    pub(crate) fn create_statics(&mut self, state: &mut State) {
        let (program, outline) = (self.program, Rc::clone(&self.outline));
        for (site, start) in outline.map.sites.iter_enumerated() {
            let Some(start) = start else { continue };
            let (size, is_read_only, initial) = match Site::of(program, site) {
                Site::Function(_) => (0, true, &[][..]),
                Site::Object(object) => match &program.objects[object].storage {
                    ObjectStorage::Static { size, read_only, initial } => {
                        (*size, *read_only, &initial[..])
                    }
                    ObjectStorage::Local(_) => continue,
                },
                Site::Allocation(_) => continue,
            };
            let mut block = Block::new(site, self.whole(size), self.zero_rows(start.region, false));
            block.sealed = Terms::bool(is_read_only);
            if !block.rows.is_empty() {
                initial.iter().for_each(|part| self.initialise(state, &mut block, part));
            }
            state.memory.put(fixed_base(site), block);
        }
        for (region, uses) in outline.uses.iter_enumerated() {
            if uses.has_pool() && self.is_pooling() {
                state.memory.put_pool(region, self.empty_pool(region));
            }
        }
    }

    fn initialise(&mut self, state: &mut State, block: &mut Block, part: &Initial) {
        let position = |offset: u64| 8 * offset.min(1 << 58) as i64;
        match *part {
            Initial::Bytes { offset, ref bytes } => {
                for (offset, &byte) in (offset..).zip(bytes) {
                    let cell = self.byte_cell(byte);
                    self.write_cell(block, position(offset), cell);
                }
            }
            Initial::Value { offset, access, value } => {
                let (mut value, ty) =
                    (self.evaluate(state, &self.program.exprs, value), stored_type(access));
                if ty != access.ty {
                    value.number = self.convert(value.number, access.ty, ty);
                }
                self.write_cell(
                    block,
                    position(offset) + i64::from(access.first_bit.unwrap_or(0)),
                    Cell { ty, value },
                );
            }
        }
    }

    /// Makes an unwritten block, and gives its start.
    pub(crate) fn create(&mut self, state: &mut State, site: Site, size: Number) -> Value {
        let (id, outline) = (site.id(self.program), Rc::clone(&self.outline));
        let region = outline.start(id).region;
        // An offset that has been an integer is read back as a signed one.
        let bits = self.bits_of(Scalar::Pointer) - u8::from(outline.map.regions[region].is_rebased);
        let limit = self.whole(power(bits));
        let fits = self.less(size, limit);
        self.require(fits, Limit::HugeBlock);
        let stream = match site {
            Site::Object(object) => Some(Stream::UnwrittenObject(object)),
            Site::Allocation(site) => Some(Stream::UnwrittenAllocation(site)),
            Site::Function(_) => None,
        };
        let lanes = outline.map.regions[region].lanes.indices();
        let rows = Rc::new(
            lanes
                .map(|lane| self.arbitrary_row((region, lane), stream, Some(Terms::FALSE)))
                .collect(),
        );
        let block = Block { depth: self.depth(state.location), ..Block::new(id, size, rows) };
        self.outdate_lives(state);
        let base = match outline.sites[id].placement {
            Placement::Fixed => fixed_base(id),
            Placement::Pooled if self.is_pooling() => return self.add_to_pool(state, &block),
            Placement::Pooled => {
                self.created.push(id);
                self.first_pooled_base() + self.created.len() as u64 - 1
            }
        };
        state.memory.put(base, block);
        let base = self.terms.int(base);
        self.start_of(base)
    }

    fn add_to_pool(&mut self, state: &mut State, block: &Block) -> Value {
        let (region, base) = (self.outline.start(block.site).region, state.memory.next);
        let (uses, is_heap) =
            (self.outline.uses[region], Site::of(self.program, block.site).is_heap(self.program));
        state.memory.next = self.terms.offset(base, &1.into());
        for (lane, &row) in block.rows.iter_enumerated() {
            self.set_row(state, Place::Pooled(region, base), lane, row, [0; 2]);
        }
        let mut pool = state.memory.pool_of_place(region);
        if uses.pooled_blocks_end() {
            pool.live = self.terms.store(pool.live, base, Terms::TRUE);
        }
        pool.sealed = self.terms.store(pool.sealed, base, Terms::FALSE);
        pool.count = self.terms.offset(pool.count, &(is_heap && uses.pools_leaks).into());
        state.memory.put_pool(region, pool);
        let (size, is_on_heap) =
            (self.pooled_size(region, base), self.is_pooled_on_heap(region, base));
        let facts = [self.same(size, block.size), self.terms.literal(is_on_heap, is_heap)];
        facts.into_iter().for_each(|fact| self.assume(state, fact));
        self.start_of(base)
    }

    /// Ends the block at a place, if a condition holds.
    fn end(&mut self, state: &mut State, place: Place, condition: TermId) {
        match place {
            _ if condition == Terms::FALSE => return,
            Place::Known(base) => {
                let mut block = state.memory.take(base);
                block.live = self.and_not(block.live, condition);
                if block.live != Terms::FALSE {
                    state.memory.put(base, block);
                }
            }
            Place::Pooled(region, base) => {
                let mut pool = state.memory.pool_of_place(region);
                let was_live = self.terms.select(pool.live, base);
                let is_live = self.and_not(was_live, condition);
                pool.live = self.terms.store(pool.live, base, is_live);
                state.memory.put_pool(region, pool);
            }
            Place::Foreign(_) => {
                let is_entangled = self.is_entangled();
                let hits = self.terms.and(condition, is_entangled);
                state.memory.ravaged = self.terms.or(state.memory.ravaged, hits);
            }
        }
        self.outdate_lives(state);
    }

    pub(crate) fn free(&mut self, state: &mut State, address: Address) {
        for status in self.statuses(state, address).0 {
            let is_start = self.is_heap_start(&status);
            let condition = self.terms.and(status.condition, is_start);
            self.end(state, status.place, condition);
            if let Place::Pooled(region, _) = status.place
                && self.outline.uses[region].pools_leaks
            {
                let mut pool = state.memory.pool_of_place(region);
                let fewer = self.terms.offset(pool.count, &(-1).into());
                pool.count = self.terms.ite(condition, fewer, pool.count);
                state.memory.put_pool(region, pool);
            }
        }
    }

    pub(crate) fn seal(&mut self, state: &mut State, address: Address) {
        for Status { place, condition, .. } in self.statuses(state, address).0 {
            match place {
                Place::Known(base) => {
                    let mut block = state.memory.take(base);
                    block.sealed = self.terms.or(block.sealed, condition);
                    state.memory.put(base, block);
                }
                Place::Pooled(region, base) => {
                    let mut pool = state.memory.pool_of_place(region);
                    let was_sealed = self.terms.select(pool.sealed, base);
                    let is_sealed = self.terms.or(was_sealed, condition);
                    pool.sealed = self.terms.store(pool.sealed, base, is_sealed);
                    state.memory.put_pool(region, pool);
                }
                Place::Foreign(_) => {
                    let is_elsewhere = self.terms.not(condition);
                    self.require(is_elsewhere, Limit::UnknownPointer);
                }
            }
        }
        self.outdate_lives(state);
    }

    /// Ends a local object's block, if it has one.
    pub(crate) fn leave(&mut self, state: &mut State, object: ObjectId) {
        let site = Site::Object(object).id(self.program);
        match state.frame.0.get(object_key(object)) {
            Some(&pointer) => {
                let address = Address { pointer, target: self.outline.map.sites[site] };
                for (place, condition) in self.places(state, address).0 {
                    self.end(state, place, condition);
                }
            }
            None => self.end_fixed(state, site),
        }
    }

    fn end_fixed(&mut self, state: &mut State, site: SiteId) {
        if state.memory.block(fixed_base(site)).is_some() {
            self.end(state, Place::Known(fixed_base(site)), Terms::TRUE);
        }
    }

    /// Ends the blocks of the innermost call.
    pub(crate) fn leave_call(&mut self, state: &mut State) {
        let (function, outline) = (self.function(state.location), Rc::clone(&self.outline));
        self.program.functions[function]
            .objects
            .iter()
            .for_each(|&object| self.leave(state, object));
        for &site in &outline.allocas[function] {
            let region = outline.start(site).region;
            self.end_fixed(state, site);
            for (base, block) in
                state.memory.blocks.clone().range(self.first_pooled_base()..=u64::MAX)
            {
                self.work += 2;
                if (block.0.site, block.0.depth) == (site, self.depth(state.location)) {
                    self.end(state, Place::Known(base), Terms::TRUE);
                }
            }
            // A pool does not know which of its blocks a call made.
            if let Some(pool) = state
                .memory
                .pool(region)
                .filter(|_| outline.sites[site].placement == Placement::Pooled)
            {
                let live = self.unknown(self.terms.sort(pool.live), Law::None);
                state.memory.put_pool(region, Pool { live, ..pool.clone() });
                self.outdate_lives(state);
            }
        }
    }
}
