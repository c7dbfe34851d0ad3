//! Ghost layers: memory as it was at a `Mark`, or at a call's entry.
//!
//! Taking a layer copies each block's links, so that folding sees both heaps at once. Data is only
//! said to be [`Value::Same`] as now, and is copied when it is about to change. So data that no
//! statement writes adds no numbers to a state, and is known to be unchanged even if it is opaque.

use crate::heap::{Block, Field, Graph, Kind, Layer, NOW, Value};

/// It marks the bytes of a [back link](super::back_links). The layers below it are for marks.
pub const KEPT: Layer = 6;
/// The entry of a procedure whose summary is to be shown.
pub const ENTRY: Layer = 7;

impl Graph {
    /// Makes a layer a copy of the present, in the place of what it had. Without fields, it only
    /// says what is live.
    pub fn take_layer(&mut self, layer: Layer, has_fields: bool) {
        self.change_blocks(&mut |block| {
            block.drop_layer(layer);
            block.layers |= u8::from(block.is_live_in(NOW)) << layer;
            let ghost = |field: &Field| {
                let value = field.value.base().map_or(Value::Same, |_| field.value.clone());
                Field { layer, value, ..*field }
            };
            let present = block.fields.iter().take_while(|field| has_fields && field.layer == NOW);
            let ghosts: Vec<Field> = present.map(ghost).collect();
            let at = block.fields.partition_point(|field| field.layer < layer);
            block.fields.splice(at..at, ghosts);
        });
    }

    /// Forgets the ghost layers whose bits are set.
    pub fn drop_layers(&mut self, layers: u8) {
        if layers & self.layers() != 0 {
            let dropped = || (1..8).filter(|layer| layers >> layer & 1 == 1);
            self.change_blocks(&mut |block| dropped().for_each(|layer| block.drop_layer(layer)));
        }
    }

    /// The bits of the layers in which some block is live.
    pub fn layers(&self) -> u8 {
        self.nodes.iter().fold(0, |bits, node| {
            let kinds = node.as_summary().into_iter().flat_map(|it| &it.language.kinds);
            let own = node.as_block().map_or(0, |block| block.layers);
            kinds.fold(bits | own, |bits, kind| bits | kind.graph.layers())
        })
    }
}

/// What a call has done to a block since its [`ENTRY`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Touch {
    Written,
    Made,
    Freed,
}

impl Kind {
    /// A bit for what a call has done to its cell.
    pub fn touch_bit(&self) -> u32 {
        self.graph.nodes[0].as_block().and_then(Block::touch).map_or(0, |touch| 1 << touch as u32)
    }
}

impl Block {
    pub fn touch(&self) -> Option<Touch> {
        let is_written = |field: &Field| match field.layer {
            NOW => self.overlapping(ENTRY, field.offset, field.end()).is_empty(),
            layer => layer == ENTRY && self.differs(field),
        };
        match (self.is_live_in(ENTRY), self.is_live_in(NOW)) {
            (true, true) => self.fields.iter().any(is_written).then_some(Touch::Written),
            (false, true) => Some(Touch::Made),
            (true, false) => Some(Touch::Freed),
            (false, false) => None,
        }
    }

    /// Whether a ghost field may have another value now.
    pub fn differs(&self, ghost: &Field) -> bool {
        let now = self.read(NOW, ghost.offset, ghost.size);
        let are_equal =
            now == ghost.value && now != Value::Any || now.is_zero() && ghost.value.is_zero();
        ghost.value != Value::Same && !are_equal
    }

    fn drop_layer(&mut self, layer: Layer) {
        self.layers &= !(1 << layer);
        self.fields.retain(|field| field.layer != layer);
    }

    /// Whether some bytes are in a ghost layer as they are now, even if they are opaque.
    pub fn is_same(&self, layer: Layer, start: u64, end: u64) -> bool {
        let mut fields = self.overlapping(layer, start, end).iter();
        let covered = fields.try_fold(start, |next, field| {
            (field.value == Value::Same && field.offset <= next).then(|| field.end())
        });
        covered.is_some_and(|next| next >= end)
    }

    /// Gives the ghosts of some present bytes their own copy, before those change.
    pub(crate) fn preserve(&mut self, start: u64, end: u64) {
        let is_shared =
            |it: &&Field| it.value == Value::Same && it.offset < end && start < it.end();
        while let Some(ghost) =
            self.fields.iter().rev().take_while(|it| it.layer != NOW).find(is_shared)
        {
            let (layer, start, end) = (ghost.layer, start.max(ghost.offset), end.min(ghost.end()));
            let present = self.overlapping(NOW, start, end).iter();
            let copies = present.map(|field| Field { layer, ..field.part(start, end) }).collect();
            self.replace(layer, start, end, copies);
        }
    }
}
