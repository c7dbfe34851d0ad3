//! Which heap blocks may have been lost.
//!
//! A lost block stays live and unreachable for ever. So it is enough to look wherever an execution
//! may end, and on each cycle. A block counts as held only where a chain of pointers to it can be
//! written down, which is exact when memory is concrete. A pool must be empty, or have one block
//! that a root points to.

use std::rc::Rc;

use invar_base::{HashMap, IndexMap};
use invar_ir::{CheckId, Scalar, VarId};
use invar_smt::terms::{TermId, Terms};

use super::{Address, Block, Memory, Place};
use crate::outline::Site;
use crate::state::{Frame, variable_key};
use crate::value::Value;
use crate::{Encoder, State};

impl Encoder<'_> {
    /// The pointers that the globals, and the locals that are in scope or still needed, hold.
    fn held_by_variables(&mut self, state: &State) -> Vec<Address> {
        let mut held: Vec<(VarId, Value)> = Vec::new();
        held.extend(state.globals.iter().map(|(key, &value)| (VarId::from_raw(key as u32), value)));
        let (mut location, mut frame) = (Some(state.location), Some(&state.frame));
        while let Some((here, Frame(values))) = location.zip(frame) {
            for &variable in &*self.kept(here, here != state.location) {
                held.extend(values.get(variable_key(variable)).map(|&value| (variable, value)));
            }
            location = self.caller(here);
            frame = location.and_then(|caller| state.callers.get(self.depth(caller).into()));
        }
        self.work += 4 * held.len() as u64;
        let address = |(variable, value): (VarId, Value)| {
            let target = Some(self.outline.map.variables[variable]?);
            let pointer = self.as_holder(self.program.variables[variable].ty, value)?;
            Some(Address { pointer, target })
        };
        held.into_iter().filter_map(address).collect()
    }

    /// The pointer that a value is. An integer counts only if it is plainly a whole address.
    fn as_holder(&mut self, ty: Scalar, value: Value) -> Option<Value> {
        if ty == Scalar::Pointer {
            return Some(value);
        }
        let is_wide =
            matches!(ty, Scalar::Int { bits, .. } if bits == self.bits_of(Scalar::Pointer));
        self.as_base(value.base).filter(|&base| is_wide && self.site_of(base).is_some())?;
        let number = self.convert(value.number, ty, self.address_type());
        let pointer = self.integer_to_pointer(Value { number, ..value }, false);
        pointer.number.known().map(|_| pointer)
    }

    fn held_by_block(&mut self, block: &Block) -> Vec<Value> {
        let outline = Rc::clone(&self.outline);
        let start = outline.start(block.site);
        let region = &outline.map.regions[start.region];
        let mut held: Vec<Value> =
            block.cells().filter_map(|cell| self.as_holder(cell.ty, cell.value)).collect();
        self.work += 10 + 3 * block.cells().count() as u64 + region.lanes.len() as u64;
        for lane in
            region.lanes.iter().filter(|lane| region.period == 0 && lane.ty == Scalar::Pointer)
        {
            let position = lane.start - 8 * start.offset;
            let is_inside =
                position >= 0 && i128::from(position + lane.bits) / 8 <= block.size.range.low();
            if is_inside && block.cell_at(position).is_none() {
                held.push(self.read_cell(block, position, lane.ty));
            }
        }
        held
    }

    /// The checks that may have failed, each with the condition.
    pub(crate) fn leaks(&mut self, state: &State) -> IndexMap<CheckId, TermId> {
        let (program, outline, memory) = (self.program, Rc::clone(&self.outline), &state.memory);
        let mut leaks = IndexMap::default();
        let mut watched: Vec<(u64, CheckId)> = Vec::new();
        // For each known block, when it is held. Those that are not on the heap hold themselves.
        let mut held: IndexMap<u64, TermId> = IndexMap::default();
        for (base, block) in memory.blocks.iter() {
            self.work += 3;
            let site = Site::of(program, block.0.site);
            watched.extend(site.leak(program).map(|check| (base, check)));
            let has_pointers = outline.map.regions[outline.start(block.0.site).region]
                .lanes
                .iter()
                .any(|it| it.pointee.is_some());
            if !site.is_heap(program) && has_pointers {
                held.insert(base, Terms::TRUE);
            }
        }
        let pools = outline.uses.iter_enumerated().filter(|(_, uses)| uses.pools_leaks);
        let pools: Vec<_> =
            pools.filter_map(|(region, _)| Some((region, memory.pool(region)?.count))).collect();
        if watched.is_empty() && pools.is_empty() {
            return leaks;
        }
        let roots = self.held_by_variables(state);
        for root in &roots {
            self.hold(&watched, root.pointer.base, Terms::TRUE, &mut held);
        }
        self.spread(memory, &watched, &mut held);
        let mut add = |terms: &mut Terms, check, lost| {
            let earlier = leaks.entry(check).or_insert(Terms::FALSE);
            *earlier = terms.or(*earlier, lost);
        };
        for (base, check) in watched {
            let live = memory.block(base).map_or(Terms::FALSE, |block| block.live);
            let lost = self.and_not(live, held.get(&base).copied().unwrap_or(Terms::FALSE));
            add(&mut self.terms, check, lost);
        }
        for (region, count) in pools {
            let mut holders = Vec::new();
            for &root in
                roots.iter().filter(|root| root.target.is_some_and(|it| it.region == region))
            {
                holders.push(self.at_some_place(state, root, &|this, status| match status.place {
                    Place::Pooled(..) => this.terms.and(status.live, status.is_heap),
                    _ => Terms::FALSE,
                }));
            }
            let (is_held, zero, one) =
                (self.terms.any(&holders), self.terms.int(0), self.terms.int(1));
            let most = self.terms.ite(is_held, one, zero);
            let lost = self.terms.less(most, count);
            for &site in &outline.map.regions[region].sites {
                Site::of(program, site)
                    .leak(program)
                    .into_iter()
                    .for_each(|check| add(&mut self.terms, check, lost));
            }
        }
        leaks
    }

    /// Follows the pointers in held blocks: first all that surely are, and then the others in a few
    /// sweeps up and down, since most chains run in the order of allocation or against it.
    fn spread(
        &mut self,
        memory: &Memory,
        watched: &[(u64, CheckId)],
        held: &mut IndexMap<u64, TermId>,
    ) {
        const SWEEPS: u32 = 3;
        let sure = held.iter().filter(|entry| *entry.1 == Terms::TRUE);
        let mut pending: Vec<u64> = sure.map(|entry| *entry.0).collect();
        let (is_intact, mut followed) = (self.terms.not(memory.scrambled), HashMap::default());
        for sweep in 0..=SWEEPS {
            while let Some(base) = pending.pop() {
                let Some((block, &holds)) = memory.block(base).zip(held.get(&base)) else {
                    continue;
                };
                if followed.insert(base, holds) == Some(holds) {
                    continue;
                }
                let is_there = self.and_not(block.live, memory.ravaged);
                let holds = self.terms.all(&[holds, is_there, is_intact]);
                for pointer in self.held_by_block(block) {
                    self.hold(watched, pointer.base, holds, held);
                    pending.extend(self.as_base(pointer.base).filter(|_| holds == Terms::TRUE));
                }
            }
            let heap =
                memory.blocks.iter().filter(|entry| followed.get(&entry.0) != Some(&Terms::TRUE));
            pending.extend(heap.map(|entry| entry.0));
            if sweep % 2 == 0 {
                pending.reverse();
            }
        }
    }

    /// Notes that a pointer's block is held whenever `holds` does.
    fn hold(
        &mut self,
        watched: &[(u64, CheckId)],
        base: TermId,
        holds: TermId,
        held: &mut IndexMap<u64, TermId>,
    ) {
        for &(leaf, condition) in &*self.cases(base) {
            let holds = self.terms.and(holds, condition);
            let candidates = match self.as_base(leaf) {
                Some(known) => vec![known],
                None if self.may_be_native(leaf) => watched.iter().map(|block| block.0).collect(),
                None => Vec::new(),
            };
            for candidate in candidates {
                self.work += 6;
                let known = self.terms.int(candidate);
                let is_it = self.terms.equal(leaf, known);
                let holds = self.terms.and(holds, is_it);
                if holds != Terms::FALSE {
                    let earlier = held.entry(candidate).or_insert(Terms::FALSE);
                    *earlier = self.terms.or(*earlier, holds);
                }
            }
        }
    }
}
