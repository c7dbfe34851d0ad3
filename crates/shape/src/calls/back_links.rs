//! Keeps the links from an argument back to its caller's cell out of a call.
//!
//! Through `prev` or `parent`, each level of a recursion could reach the cells of all those above it,
//! and each of those would be a cutpoint. So the callee is given an opaque pointer there, which is
//! sound whatever it does with it. If it has left those bytes alone, the link is put back.

use super::layers::KEPT;
use crate::heap::{Base, Field, Graph, NOW, Root, State, Value};

/// A link that has been taken out of a block.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct BackLink {
    /// The node that it was in.
    pub from: usize,
    pub field: Field,
}

impl State {
    /// Takes out the links from the blocks `passed` to a block that points to theirs, and that only a
    /// variable of a waiting call is rooted at.
    pub(super) fn hide_back_links(&mut self, passes: &dyn Fn(Root) -> bool) -> Vec<BackLink> {
        let rooted = |is_wanted: &dyn Fn(Root) -> bool| -> Vec<Base> {
            self.roots.iter().filter(|it| is_wanted(it.0)).filter_map(|it| it.1.base()).collect()
        };
        let passed = rooted(passes);
        let waiting = rooted(&|root| matches!(root, Root::Variable(_)) && !passes(root));
        let mut links = Vec::new();
        for &base in &passed {
            let (Some(from), Some(block)) = (base.node(), self.graph.block(base)) else { continue };
            let leads_back = |field: &&Field| {
                let target =
                    field.value.base().filter(|it| waiting.contains(it) && !passed.contains(it));
                let mut theirs = target
                    .and_then(|it| self.graph.block(it))
                    .into_iter()
                    .flat_map(|it| &it.fields);
                field.layer == NOW
                    && theirs.any(|it| it.layer == NOW && it.value.base() == Some(base))
                    && block.overlapping(KEPT, field.offset, field.end()).is_empty()
            };
            let fields: Vec<Field> = block.fields.iter().filter(leads_back).cloned().collect();
            for field in fields {
                if let Some(block) = self.graph.block_mut(base) {
                    block.write(NOW, field.offset, field.size, Value::Any);
                    block.write(KEPT, field.offset, field.size, Value::Same);
                    links.push(BackLink { from, field });
                }
            }
        }
        links
    }
}

impl Graph {
    /// Puts a link back into a block, unless that has been written or freed.
    pub(super) fn restore(&mut self, base: Base, field: Field) {
        let Some(block) = self.block_mut(base) else { return };
        let is_kept = block.is_same(KEPT, field.offset, field.end());
        block.write(KEPT, field.offset, field.size, Value::Unwritten);
        if is_kept {
            block.write(NOW, field.offset, field.size, field.value);
        }
    }
}
