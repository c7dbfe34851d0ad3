//! Which blocks a pointer may be in, and what is true of it in each.
//!
//! A base that chooses among constants goes straight to those blocks. Any other is compared with
//! each block of its region.

use std::rc::Rc;

use invar_ir::PointerFact;
use invar_smt::terms::{Sort, TermId, Terms};

use super::{Address, Place, Status};
use crate::axioms::Law;
use crate::numbers::{EXACT, Number};
use crate::outline::{RegionId, Site};
use crate::pointers::{NULL, fixed_base};
use crate::value::Value;
use crate::{Encoder, Precision, State};

impl Encoder<'_> {
    /// The places that a pointer may be at, and whether it is surely at one of them.
    pub(super) fn places(
        &mut self,
        state: &State,
        address: Address,
    ) -> (Vec<(Place, TermId)>, bool) {
        let (memory, base) = (&state.memory, address.pointer.base);
        let region = address.target.map(|target| target.region);
        let pool = region.filter(|&region| memory.pool(region).is_some());
        let (mut places, mut is_certain) = (Vec::<(Place, TermId)>::new(), true);
        for &(leaf, condition) in &*self.cases(base) {
            let mut tests = Vec::new();
            match self.as_base(leaf) {
                Some(id) if memory.block(id).is_some() => {
                    tests.push((Place::Known(id), Terms::TRUE))
                }
                Some(id) if id >= self.first_pooled_base() && pool.is_some() => {
                    tests.extend(pool.map(|region| (Place::Pooled(region, base), Terms::TRUE)));
                }
                Some(_) => is_certain = false,
                None => {
                    is_certain = false;
                    tests.push((Place::Foreign(base), self.is_foreign(leaf)));
                    if self.may_be_native(leaf) {
                        self.native_places(state, (base, leaf), region, &mut tests);
                    }
                }
            }
            for (place, test) in tests {
                let holds = self.terms.and(condition, test);
                self.work += 2 + places.len() as u64 / 2;
                match places.iter_mut().find(|known| known.0 == place) {
                    Some(known) => known.1 = self.terms.or(known.1, holds),
                    None if holds != Terms::FALSE => places.push((place, holds)),
                    None => {}
                }
            }
        }
        if let ([only], true) = (&mut places[..], is_certain) {
            only.1 = Terms::TRUE;
        }
        (places, is_certain)
    }

    /// All the places of a region, each with the test that a symbolic `leaf` of `base` is there.
    fn native_places(
        &mut self,
        state: &State,
        (base, leaf): (TermId, TermId),
        region: Option<RegionId>,
        tests: &mut Vec<(Place, TermId)>,
    ) {
        let Some(region) = region else {
            self.scratch.is_missing = true;
            return;
        };
        let (outline, first) = (Rc::clone(&self.outline), self.first_pooled_base());
        let fixed = outline.map.regions[region].sites.iter().map(|&site| fixed_base(site));
        for id in fixed.chain(state.memory.blocks.range(first..=u64::MAX).map(|entry| entry.0)) {
            self.work += 3;
            if state
                .memory
                .block(id)
                .is_some_and(|block| outline.start(block.site).region == region)
            {
                let id_term = self.terms.int(id);
                tests.push((Place::Known(id), self.terms.equal(leaf, id_term)));
            }
        }
        if state.memory.pool(region).is_some() {
            let first = self.terms.int(first);
            tests.push((Place::Pooled(region, base), self.terms.at_most(first, leaf)));
        }
    }

    pub(super) fn statuses(&mut self, state: &State, address: Address) -> (Vec<Status>, bool) {
        let (places, is_certain) = self.places(state, address);
        let status = |(place, condition)| {
            let mut status = match place {
                Place::Known(base) => self.known_status(state, address, base),
                Place::Pooled(region, base) => self.pooled_status(state, address, region, base),
                Place::Foreign(base) => self.foreign_status(state, address, base),
            };
            let may_be_freed = self.terms.and(state.memory.ravaged, status.is_heap);
            let is_freed = self.perhaps(may_be_freed);
            status.live = self.and_not(status.live, is_freed);
            Status { condition, ..status }
        };
        (places.into_iter().map(status).collect(), is_certain)
    }

    pub(crate) fn and_not(&mut self, a: TermId, b: TermId) -> TermId {
        let denied = self.terms.not(b);
        self.terms.and(a, denied)
    }

    fn known_status(&mut self, state: &State, address: Address, base: u64) -> Status {
        let block = state.memory.block(base).expect("a place has a block");
        let (site, start) = (Site::of(self.program, block.site), self.outline.start(block.site));
        let mut offset = address.pointer.number;
        if let (None, Some(target), 0) =
            (offset.known(), address.target, self.outline.map.regions[start.region].period)
        {
            offset = self.whole(target.offset - start.offset);
        }
        Status {
            place: Place::Known(base),
            condition: Terms::TRUE,
            offset,
            size: block.size,
            live: block.live,
            sealed: block.sealed,
            is_data: Terms::bool(!matches!(site, Site::Function(_))),
            is_heap: Terms::bool(site.is_heap(self.program)),
        }
    }

    fn pooled_status(
        &mut self,
        state: &State,
        address: Address,
        region: RegionId,
        base: TermId,
    ) -> Status {
        let (pool, uses) = (state.memory.pool_of_place(region), self.outline.uses[region]);
        Status {
            place: Place::Pooled(region, base),
            condition: Terms::TRUE,
            offset: address.pointer.number,
            size: self.pooled_size(region, base),
            live: if uses.pooled_blocks_end() {
                self.terms.select(pool.live, base)
            } else {
                Terms::TRUE
            },
            sealed: self.terms.select(pool.sealed, base),
            is_data: Terms::TRUE,
            is_heap: self.is_pooled_on_heap(region, base),
        }
    }

    /// No two blocks of an execution share a pooled base, so what never changes about a block is a
    /// function of its base, which its creation constrains.
    pub(super) fn pooled_size(&mut self, region: RegionId, base: TermId) -> Number {
        match self.outline.uses[region].pooled_size {
            Some(size) => self.whole(size),
            None => self.size_function("size", base, Precision::Exact),
        }
    }

    pub(super) fn size_function(
        &mut self,
        name: &str,
        base: TermId,
        precision: Precision,
    ) -> Number {
        let ty = self.address_type();
        let size = self.uninterpreted(name, &[base], self.sort_of(ty), Law::Range(ty), precision);
        let size = self.of_type(ty, size);
        self.exact(ty, size)
    }

    pub(super) fn is_pooled_on_heap(&mut self, region: RegionId, base: TermId) -> TermId {
        let uses = self.outline.uses[region];
        if uses.pools_heap && uses.pools_stack {
            return self.uninterpreted("is_heap", &[base], Sort::Bool, Law::None, Precision::Exact);
        }
        Terms::bool(uses.pools_heap)
    }

    /// Whether a test holds at the place that a pointer is at. False if it is at none.
    pub(super) fn at_some_place(
        &mut self,
        state: &State,
        address: Address,
        test: &dyn Fn(&mut Self, &Status) -> TermId,
    ) -> TermId {
        let (statuses, mut is_certain) = self.statuses(state, address);
        let mut passes = Vec::new();
        for status in statuses {
            let holds = test(self, &status);
            is_certain &= holds == Terms::TRUE;
            passes.push(self.terms.and(status.condition, holds));
        }
        if is_certain { Terms::TRUE } else { self.terms.any(&passes) }
    }

    pub(super) fn is_inside(&mut self, status: &Status, length: Number) -> TermId {
        let (zero, end) = (self.whole(0), self.plus(status.offset, length));
        let bounds =
            [status.is_data, self.at_most(zero, status.offset), self.at_most(end, status.size)];
        self.terms.all(&bounds)
    }

    /// Whether freeing the pointer ends the block.
    pub(super) fn is_heap_start(&mut self, status: &Status) -> TermId {
        let conditions = [status.live, status.is_heap, self.is_zero(status.offset)];
        self.terms.all(&conditions)
    }

    pub(crate) fn points(&mut self, state: &State, fact: PointerFact, address: Address) -> TermId {
        let is_null = self.has_base(address.pointer.base, NULL);
        let [a, b] = match fact {
            PointerFact::NotNull => return self.terms.not(is_null),
            PointerFact::Writable => {
                let is_sealed = self.at_some_place(state, address, &|_, status| status.sealed);
                return self.terms.not(is_sealed);
            }
            PointerFact::NotDangling => {
                [is_null, self.at_some_place(state, address, &|_, it| it.live)]
            }
            PointerFact::Freeable => {
                let is_level = self.is_zero(address.pointer.number);
                [
                    self.terms.and(is_null, is_level),
                    self.at_some_place(state, address, &Self::is_heap_start),
                ]
            }
        };
        self.terms.or(a, b)
    }

    pub(crate) fn in_bounds(&mut self, state: &State, address: Address, length: Number) -> TermId {
        let is_outside = self.at_some_place(state, address, &|this, status| {
            let is_inside = this.is_inside(status, length);
            this.and_not(status.live, is_inside)
        });
        self.terms.not(is_outside)
    }

    /// Whether a pointer is at a byte of a live block, and is not foreign.
    pub(crate) fn is_held(&mut self, state: &State, address: Address) -> TermId {
        let one = self.whole(1);
        self.at_some_place(state, address, &|this, status| {
            let is_native = Terms::bool(!matches!(status.place, Place::Foreign(_)));
            let conditions = [is_native, status.live, this.is_inside(status, one)];
            this.terms.all(&conditions)
        })
    }

    pub(crate) fn block_size(&mut self, state: &State, address: Address) -> Number {
        let (statuses, is_certain) = self.statuses(state, address);
        let (zero, mut size) = (self.whole(0), None);
        for status in statuses {
            let own = self.choose(EXACT, status.live, status.size, zero);
            let rest = size.unwrap_or(if is_certain { own } else { zero });
            size = Some(self.choose(EXACT, status.condition, own, rest));
        }
        size.unwrap_or(zero)
    }

    pub(crate) fn same_block(&mut self, state: &State, a: Address, b: Value) -> TermId {
        let (is_same, are_unrelated) =
            (self.same_base(a.pointer.base, b.base), self.are_unrelated(a.pointer.base, b.base));
        let may_be_same = self.perhaps(are_unrelated);
        let is_same = self.terms.or(is_same, may_be_same);
        let is_live = self.at_some_place(state, a, &|_, status| status.live);
        self.terms.and(is_same, is_live)
    }
}
