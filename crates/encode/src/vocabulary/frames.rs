//! What a call of a recursive function may change, and the states on either side of a summary.

use std::rc::Rc;

use invar_base::IndexMap;
use invar_ir::{FunctionId, ObjectId, VarId};

use super::{Aspect, NEXT_BASE, Owner, Part, Subject};
use crate::outline::{Footprint, Site, Touch};
use crate::state::object_key;
use crate::{Encoder, State};

impl Encoder<'_> {
    /// Whether a call of a recursive function may leave a part other than it was on entry.
    pub(super) fn may_change(&mut self, function: FunctionId, part: Part) -> bool {
        let Some(footprint) = self.footprint(function) else { return true };
        let touch = match part.subject {
            Subject::Variable(variable) => footprint.variables[variable],
            Subject::Object(_) => return false,
            Subject::Result(_) => return true,
            Subject::Blocks(Owner::Block(site))
                if part.aspect == Aspect::Size
                    || !Site::of(self.program, site).is_heap(self.program)
                        && part.aspect == Aspect::Live =>
            {
                return false;
            }
            Subject::Cells(owner, _) | Subject::Blocks(owner) => {
                footprint.regions[self.region_of(owner)]
            }
            Subject::Memory => footprint.memory,
        };
        touch == Touch::Changed
    }

    /// Makes the old parts of a state at a recursive function's entry what the parts are now.
    pub(crate) fn remember_entry(&mut self, state: &mut State) {
        let (function, mut old) = (self.function(state.location), IndexMap::default());
        state.old = Rc::default();
        for &part in &*self.parts(state.location) {
            if self.may_change(function, part) {
                old.insert(Part { is_old: true, ..part }, self.value(state, part));
            }
        }
        state.old = Rc::new(old);
    }

    /// A state at the return of the call that starts in `entry`. The caller gets what may differ.
    pub(crate) fn after_call(&mut self, entry: &State, caller: &mut State) -> State {
        let function = self.function(entry.location);
        let (location, mut ceiling) = (self.return_of(function), None);
        let exit = self.build(location, &mut |this, part| {
            let is_new = !part.is_old && this.may_change(function, part);
            let term =
                if is_new { this.fresh_below(part, ceiling) } else { this.value(entry, part) };
            ceiling = ceiling.or((part == NEXT_BASE).then_some(term));
            term
        });
        let Some(footprint) = self.footprint(function) else { return exit };
        for (key, &value) in exit.globals.iter() {
            if footprint.variables[VarId::from_raw(key as u32)] == Touch::Changed {
                caller.globals.insert(key, value);
            }
        }
        if footprint.memory == Touch::Changed {
            self.take_memory(caller, &exit, &footprint);
        }
        exit
    }

    fn take_memory(&mut self, caller: &mut State, exit: &State, footprint: &Footprint) {
        let (outline, before) = (Rc::clone(&self.outline), caller.memory.clone());
        let grows = self.terms.at_most(before.next, exit.memory.next);
        self.assume(caller, grows);
        let memory = &mut caller.memory;
        (memory.next, memory.scrambled, memory.ravaged) =
            (exit.memory.next, exit.memory.scrambled, exit.memory.ravaged);
        for (base, block) in exit.memory.blocks.iter() {
            if footprint.regions[outline.start(block.0.site).region] == Touch::Changed
                && before.block(base).is_some()
            {
                memory.blocks.insert(base, block.clone());
            }
        }
        for region in
            outline.uses.indices().filter(|&region| footprint.regions[region] == Touch::Changed)
        {
            let (Some(old), Some(mut pool)) =
                (before.pool(region), exit.memory.pool(region).cloned())
            else {
                continue;
            };
            // A callee cannot end its callers' objects.
            for frame in caller.callers.iter().map(|entry| entry.1).chain([&caller.frame]) {
                for (key, start) in frame.0.range(object_key(ObjectId::new(0))..=u64::MAX) {
                    let site = Site::Object(ObjectId::from_raw(key as u32)).id(self.program);
                    if outline.start(site).region == region {
                        let was_live = self.terms.select(old.live, start.base);
                        pool.live = self.terms.store(pool.live, start.base, was_live);
                    }
                }
            }
            memory.put_pool(region, pool);
        }
        self.outdate_contents(caller);
        self.outdate_lives(caller);
    }
}
