//! Memory as it was at a mark.
//!
//! Which blocks were live follows from the times of their birth and end, so a mark that no load
//! uses costs nothing. Otherwise the bytes are copied. An arbitrary byte that has not been read
//! yet first gets a twin, so that it reads alike then and now, whichever is read first.

use std::rc::Rc;

use invar_ir::MarkId;

use super::{Block, Byte, Kind, Memory};
use crate::value::BlockId;

/// The arbitrary bytes of a block that lie further in than this are blurred, and not twinned.
const TWINNED_BYTES: u64 = 1024;

#[derive(Clone, Debug)]
pub(crate) struct Past {
    pub mark: MarkId,
    /// How many calls were running. It is dropped when the last of them returns.
    pub depth: u32,
    time: u64,
    /// It has no twins of its own: those of the present serve.
    bytes: Option<Rc<Memory>>,
}

fn is_unread(byte: &Byte) -> bool {
    let bits = byte.bits();
    bits.written & !bits.known != 0 && byte.twin().is_none()
}

impl Past {
    pub fn has_bytes(&self) -> bool {
        self.bytes.is_some()
    }

    pub fn footprint(&self) -> u64 {
        32 + self.bytes.as_ref().map_or(0, |memory| memory.footprint())
    }

    pub fn had(&self, block: &Block) -> bool {
        block.born < self.time && (block.is_live || self.time < block.ended)
    }

    /// A byte of a block that was live, and whether it is 0 only because the block was blurred.
    pub fn byte(&self, id: BlockId, offset: u64) -> Option<(Byte, bool)> {
        let memory = self.bytes.as_ref()?;
        Some(match memory.byte(id, offset) {
            byte if memory.blocks[id].is_blurred && is_unread(&byte) => {
                (Byte::Plain(byte.bits().value & byte.bits().known), true)
            }
            byte => (byte, false),
        })
    }
}

impl Memory {
    pub fn remember(&mut self, mark: MarkId, depth: u32, keeps_bytes: bool) -> Past {
        self.clock += 1;
        let bytes = keeps_bytes.then(|| {
            self.blocks.indices().for_each(|id| self.twin_unread(id));
            let (blocks, storage) = (self.blocks.clone(), self.storage.clone());
            let copy = Self { blocks, storage, ..Self::default() };
            self.work += copy.footprint() / 2;
            Rc::new(copy)
        });
        Past { mark, depth, time: self.clock, bytes }
    }

    fn twin_unread(&mut self, id: BlockId) {
        let block = &self.blocks[id];
        if !block.holds_data() || block.is_blurred {
            return;
        }
        if block.havoc.is_none() && !matches!(block.kind, Kind::Given { .. }) {
            return;
        }
        let twinned = block.size.min(TWINNED_BYTES);
        self.work += 16 * self.stored_bytes(id);
        let has_more = self.background(id).is_some_and(is_unread)
            || self.bytes(id, false).any(|(at, byte)| at >= twinned && is_unread(&byte));
        for offset in 0..twinned {
            let byte = self.byte(id, offset);
            if is_unread(&byte) {
                let byte = self.twinned(id, &byte);
                self.set_byte(id, offset, byte);
                self.work += 128;
            }
        }
        self.blocks[id].is_blurred = has_more;
    }

    /// A block that holds bytes of an earlier state, so that their twins can be given values. It
    /// has no address and no number, and is to be ended at once.
    pub fn lend(&mut self, bytes: &[Byte]) -> BlockId {
        let length = bytes.len() as u64;
        let window =
            super::Window { address: 0, length: 0, at: self.storage.take(length, &Byte::Plain(0)) };
        let id = self.blocks.push(Block { window, size: length, is_live: true, ..Block::NOTHING });
        (0..).zip(bytes).for_each(|(offset, byte)| self.set_byte(id, offset, byte.clone()));
        id
    }
}
