//! Which heap blocks may have been lost.
//!
//! A lost block stays live and unreachable for ever. So it is enough to look wherever an execution
//! can end, and at a point of each cycle, for a block that nothing certainly leads to.

use invar_base::HashSet;
use invar_domains::{Dimension, Numeric};
use invar_ir::{CheckId, Lifetime};

use super::Context;
use crate::memory::keys::{self, Meaning};
use crate::memory::{BlockName, Site};
use crate::state::State;

impl<N: Numeric> State<N> {
    /// The blocks that a declared variable, or a staged result, certainly points into. A pointer
    /// is forgotten when it goes out of scope.
    pub(super) fn held_by_variables(
        &self,
        cx: &Context,
    ) -> impl Iterator<Item = (Dimension, BlockName)> {
        self.slots.iter().filter_map(move |(key, slot)| {
            cx.charge(2);
            let (name, _) = slot.value.as_ref()?.as_pointer()?.single_block()?;
            let is_root = match keys::meaning(Dimension(key)) {
                Meaning::Variable(variable) => cx.program.variables[variable].declaration.is_some(),
                _ => Dimension(key) == keys::RESULT,
            };
            is_root.then_some((Dimension(key), name))
        })
    }

    /// The leak checks of the sites that may have lost a block.
    pub fn possible_leaks(&self, cx: &Context) -> Vec<CheckId> {
        if !cx.structure.has_leak_checks {
            return Vec::new();
        }
        let checked = self.blocks.range(BlockName::ALLOCATED_KEYS).filter_map(|(key, _)| {
            let Site::Allocation(site) = BlockName::from_key(key).site() else { return None };
            let Lifetime::Heap { leak } = cx.program.allocations[site].lifetime else {
                return None;
            };
            Some((key, leak?))
        });
        let checked: Vec<(u64, CheckId)> = checked.collect();
        if checked.is_empty() {
            return Vec::new();
        }
        let mut pending: Vec<u64> = self.anchored.iter().map(|entry| entry.0).collect();
        pending.extend(self.held_by_variables(cx).map(|held| held.1.key()));
        let mut reached = HashSet::default();
        while let Some(key) = pending.pop() {
            let is_new = reached.insert(key);
            let Some(block) = self.blocks.get(key).filter(|block| is_new && !block.may_be_freed)
            else {
                continue;
            };
            cx.charge(10 + block.contents.count() as u64);
            for (extent, stretch, pointer) in block.contents.pointers() {
                if stretch.must == 0xff && extent.start + stretch.element_size() <= block.size.low()
                {
                    pending.extend(pointer.single_block().map(|(name, _)| name.key()));
                }
            }
        }
        checked
            .into_iter()
            .filter(|(key, _)| !reached.contains(key))
            .map(|(_, check)| check)
            .collect()
    }
}
