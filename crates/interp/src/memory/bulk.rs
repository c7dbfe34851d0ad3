//! Fills and copies, a page at a time. The ranges are valid. Each stops early when memory is
//! full, which ends the run.

use super::scalar::Bits;
use super::{Byte, Memory, PAGE, Twin, Window};
use crate::value::BlockId;

/// A copy that is longer than this blurs its bytes that have no value yet.
const LONGEST_TWINNED_COPY: u64 = PAGE;
const MAX_TWINS: usize = 1 << 20;

/// How many bytes there are from an offset to the end of its page.
fn room(offset: u64) -> u64 {
    PAGE - offset % PAGE
}

impl Memory {
    pub fn fill(&mut self, id: BlockId, mut offset: u64, length: u64, byte: &Byte) {
        if length == self.blocks[id].size {
            self.blocks[id].is_blurred = false;
            if self.clear(id, byte) {
                return;
            }
        }
        let end = offset + length;
        while offset < end && !self.is_full() {
            let count = room(offset).min(end - offset);
            if self.position(id, offset) != Err(byte) {
                let at = self.touch(id, offset);
                self.storage.fill(at..at + count as usize, byte);
            }
            self.work += count;
            offset += count;
            if self.is_untouched(id, byte) {
                return;
            }
        }
    }

    /// Whether a block is large, has no page, and holds this byte throughout.
    fn is_untouched(&self, id: BlockId, byte: &Byte) -> bool {
        let pages = self.blocks[id].pages.as_ref();
        pages.is_some_and(|pages| pages.touched.is_empty() && pages.background == *byte)
    }

    /// Fills all of a block by dropping its pages, if it is large.
    fn clear(&mut self, id: BlockId, byte: &Byte) -> bool {
        let block = &mut self.blocks[id];
        if block.pages.is_none() || matches!(byte, Byte::Piece { .. }) {
            return false;
        }
        for (_, range) in block.stretches() {
            self.storage.give_back(range.start as u32, range.len() as u64);
        }
        block.window = Window::default();
        if let Some(pages) = &mut block.pages {
            pages.touched.clear();
            pages.background = byte.clone();
        }
        true
    }

    /// Copies as `memmove` does. Both copies of a byte that has no value yet must read alike: it
    /// gets a twin, or else both blocks are blurred. Where no program `reads_unwritten` bytes,
    /// those are not worth a twin.
    pub fn copy(
        &mut self,
        (to, to_offset): (BlockId, u64),
        (from, from_offset): (BlockId, u64),
        length: u64,
        reads_unwritten: bool,
    ) {
        let source = &self.blocks[from];
        let has_arbitrary =
            source.havoc.is_some() || matches!(source.kind, super::Kind::Given { .. });
        let gives_twins = (reads_unwritten || has_arbitrary)
            && !source.is_blurred
            && length <= LONGEST_TWINNED_COPY
            && self.twins.len() < MAX_TWINS;
        let is_backward = to == from && to_offset > from_offset;
        let mut done = 0;
        while done < length && !self.is_full() {
            let left = length - done;
            let (start, count) = if is_backward {
                let behind = |offset: u64| (offset + left - 1) % PAGE + 1;
                let count = left.min(behind(to_offset)).min(behind(from_offset));
                (left - count, count)
            } else {
                (done, left.min(room(to_offset + done)).min(room(from_offset + done)))
            };
            let (target, source) = ((to, to_offset + start), (from, from_offset + start));
            self.copy_within_pages(target, source, count, gives_twins);
            done += count;
            if let Some(background) = self.background(from)
                && self.is_untouched(from, background)
                && self.is_untouched(to, background)
            {
                return;
            }
        }
    }

    fn copy_within_pages(
        &mut self,
        (to, to_offset): (BlockId, u64),
        (from, from_offset): (BlockId, u64),
        count: u64,
        gives_twins: bool,
    ) {
        let is_unread = |byte: &Byte| match byte {
            Byte::Unwritten | Byte::Arbitrary => true,
            Byte::Open { known, twin, .. } => *known != 0xff && twin.is_none(),
            _ => false,
        };
        if let (Err(background), false) = (self.position(from, from_offset), gives_twins) {
            let background = background.clone();
            self.fill(to, to_offset, count, &background);
            if is_unread(&background) {
                self.blur(to, from);
            }
            return;
        }
        self.work += count;
        let (target, source) = (self.touch(to, to_offset), self.touch(from, from_offset));
        let range = source..source + count as usize;
        let has_unread = self.storage.survey(range.clone()).0;
        if !(has_unread && gives_twins) && self.storage.try_copy(range.clone(), target) {
            if has_unread {
                self.blur(to, from);
            }
            return;
        }
        self.work += 32 * count;
        let mut bytes: Vec<Byte> = range.clone().map(|at| self.storage.get(at)).collect();
        for (byte, at) in bytes.iter_mut().zip(range).filter(|(byte, _)| is_unread(byte)) {
            if gives_twins {
                *byte = self.twinned(from, byte);
                self.storage.set(at, byte.clone());
            } else {
                self.blur(to, from);
            }
        }
        for (at, byte) in (target..).zip(bytes) {
            self.storage.set(at, byte);
        }
    }

    fn blur(&mut self, first: BlockId, second: BlockId) {
        self.blocks[first].is_blurred = true;
        self.blocks[second].is_blurred = true;
    }

    pub(super) fn twinned(&mut self, id: BlockId, byte: &Byte) -> Byte {
        let Bits { value, known, written } = byte.bits();
        let stream = self.blocks[id].stream(written == 0xff);
        self.twins.push(Twin { stream, byte: Byte::Arbitrary });
        Byte::Open { value, known, written, twin: Some(self.twins.len() as u32 - 1) }
    }
}
