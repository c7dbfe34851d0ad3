//! Which heap blocks may have been lost.
//!
//! A lost block stays live and unreachable for ever. So it is enough to look wherever an execution
//! may end, and on each cycle. A block counts as held only where a chain of pointers to it can be
//! written down, which is exact when memory is concrete. A pool must be empty, or have one block
//! that a root points to.

use std::rc::Rc;

use invar_base::IndexMap;
use invar_ir::{CheckId, Scalar, VarId};
use invar_smt::terms::{TermId, Terms};

use super::{Address, Block, Place};
use crate::outline::{Site, Target};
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
        let address = |(variable, pointer)| {
            let target: Target = self.outline.map.variables[variable as VarId]?;
            (!target.is_vague).then_some(Address { pointer, target: Some(target) })
        };
        held.into_iter().filter_map(address).collect()
    }

    fn held_by_block(&mut self, block: &Block) -> Vec<Value> {
        let outline = Rc::clone(&self.outline);
        let start = outline.start(block.site);
        let region = &outline.map.regions[start.region];
        let mut held: Vec<Value> = block
            .cells()
            .filter(|cell| cell.ty == Scalar::Pointer)
            .map(|cell| cell.value)
            .collect();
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
        let mut pointers: Vec<(TermId, TermId)> =
            roots.iter().map(|root| (root.pointer.base, Terms::TRUE)).collect();
        let is_intact = self.terms.not(memory.scrambled);
        for next in 0.. {
            for (base, holds) in std::mem::take(&mut pointers) {
                self.hold(&watched, base, holds, &mut held);
            }
            let Some((&base, &holds)) = held.get_index(next) else { break };
            let Some(block) = memory.block(base) else { continue };
            let is_there = self.and_not(block.live, memory.ravaged);
            let holds = self.terms.all(&[holds, is_there, is_intact]);
            pointers.extend(self.held_by_block(block).into_iter().map(|value| (value.base, holds)));
        }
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
