//! Blocks: their lives, their addresses, and where their bytes are.
//!
//! A block that has ended gives its bytes back at once. Its entry stays, so that a dangling
//! pointer can be explained, until a collection finds that nothing points to it.

mod bulk;
mod past;
mod scalar;
mod storage;

use std::ops::Range;

use invar_base::{IndexMap, IndexVec, Int};
use invar_ir::{AllocationId, DataModel, FunctionId, InputId, ObjectId, Span, Stream};
pub(crate) use past::Past;
pub(crate) use scalar::masks;
use storage::PAGE;
pub(crate) use storage::{Byte, Storage};

use crate::value::{BlockId, NOWHERE, Pointer};

/// The most of the host's memory that one run's blocks may take.
const MAX_FOOTPRINT: u64 = 256 << 20;
/// The most bytes that one statement may go over.
const MAX_WORK: u64 = 1 << 33;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// Null, nowhere, or an entry that is free to be used again.
    Nothing,
    Function(FunctionId),
    Object(ObjectId),
    Allocated(AllocationId),
    /// What a pointer that was an input points to, and whether that was itself in memory.
    Given {
        stream: Stream,
        is_nested: bool,
        /// How many were given before it.
        index: u32,
    },
}

/// The stretch of a block that the fast path can reach. It is empty once the block has ended.
#[derive(Clone, Copy, Debug, Default)]
struct Window {
    address: u64,
    length: u32,
    at: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    window: Window,
    pub address: u64,
    pub size: u64,
    pub alignment: u32,
    pub kind: Kind,
    /// Counts the blocks that were allocated or given, from 1, to tell them apart in a trace.
    pub number: u32,
    pub is_live: bool,
    pub is_read_only: bool,
    /// It shares bytes that have no value yet with another block, and they have no twins. They
    /// all read as 0, which keeps the copies equal.
    pub is_blurred: bool,
    /// The input that last wrote arbitrary bytes to it.
    pub havoc: Option<InputId>,
    pub freed: Option<Box<Freed>>,
    pages: Option<Box<Pages>>,
    /// How many marks had been passed when it was made, and one more than that when it ended.
    born: u64,
    ended: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Freed {
    pub span: Span,
    /// The blocks that it pointed to then, with their numbers, since their entries may be recycled.
    pub held: Vec<(BlockId, u32)>,
}

#[derive(Clone, Debug)]
struct Pages {
    touched: IndexMap<u64, u32>,
    /// What the other pages hold.
    background: Byte,
}

/// What the copies of one arbitrary byte have in common.
#[derive(Clone, Debug)]
pub(crate) struct Twin {
    pub stream: Stream,
    /// It has no twin itself.
    pub byte: Byte,
}

/// Where blocks are put. A failure that does not happen under all of these is an accident.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Placement {
    #[default]
    Ascending,
    /// High up, and aligned no more than is asked.
    Descending,
    PageAligned,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    pub blocks: IndexVec<BlockId, Block>,
    pub storage: Storage,
    pub twins: Vec<Twin>,
    /// How many bytes have been touched in bulk since this was last taken.
    pub work: u64,
    /// The footprint at which it is full.
    pub limit: u64,
    unused: Vec<BlockId>,
    collect_at: usize,
    numbered: u32,
    /// How many marks have been passed.
    clock: u64,
    model: DataModel,
    placement: Placement,
    /// How much of the address space has been handed out.
    cursor: u64,
}

impl Block {
    const NOTHING: Self = Self {
        window: Window { address: 0, length: 0, at: 0 },
        address: 0,
        size: 0,
        alignment: 1,
        kind: Kind::Nothing,
        number: 0,
        is_live: false,
        is_read_only: false,
        is_blurred: false,
        havoc: None,
        freed: None,
        pages: None,
        born: u64::MAX,
        ended: 0,
    };

    /// Whether it has bytes to access.
    pub fn holds_data(&self) -> bool {
        self.is_live && !matches!(self.kind, Kind::Function(_))
    }

    /// The stream that gives the values of its unwritten bytes, or of its arbitrary ones.
    pub fn stream(&self, is_written: bool) -> Stream {
        match (self.havoc.filter(|_| is_written), self.kind) {
            (Some(input), _) => Stream::Site(input),
            (None, Kind::Object(object)) => Stream::UnwrittenObject(object),
            (None, Kind::Allocated(site)) => Stream::UnwrittenAllocation(site),
            (None, Kind::Given { stream, .. }) => stream,
            (None, Kind::Nothing | Kind::Function(_)) => Stream::InvalidRead,
        }
    }

    /// Each stretch that has bytes in storage, with its offset.
    fn stretches(&self) -> impl Iterator<Item = (u64, Range<usize>)> + '_ {
        let whole = (self.pages.is_none() && self.holds_data()).then_some((0, self.window.at));
        let pages = self.pages.iter().flat_map(|pages| &pages.touched);
        whole.into_iter().chain(pages.map(|(&page, &at)| (page * PAGE, at))).map(|(offset, at)| {
            (offset, at as usize..at as usize + (self.size - offset).min(PAGE) as usize)
        })
    }
}

impl Memory {
    pub fn new(model: DataModel, placement: Placement) -> Self {
        let blocks = (0..=NOWHERE.index()).map(|_| Block::NOTHING).collect();
        Self { blocks, model, placement, limit: MAX_FOOTPRINT, ..Self::default() }
    }

    pub fn create(&mut self, kind: Kind, size: u64, alignment: u64, fill: Byte) -> BlockId {
        let alignment = alignment.clamp(1, 1 << 16) as u32;
        let address = self.place(size, alignment.into());
        let born = self.clock;
        let mut block =
            Block { address, size, alignment, kind, born, is_live: true, ..Block::NOTHING };
        if matches!(kind, Kind::Allocated(_) | Kind::Given { .. }) {
            self.numbered = self.numbered.wrapping_add(1);
            block.number = self.numbered;
        }
        if size > PAGE {
            block.pages = Some(Box::new(Pages { touched: IndexMap::default(), background: fill }));
        } else if block.holds_data() {
            self.work += size;
            let at = self.storage.take(size, &fill);
            block.window = Window { address, length: size as u32, at };
        }
        let Some(id) = self.unused.pop() else { return self.blocks.push(block) };
        self.blocks[id] = block;
        id
    }

    /// Addresses come round again when the space is used up. Nothing that is reported depends on
    /// them: blocks are told apart by their bases.
    fn place(&mut self, size: u64, alignment: u64) -> u64 {
        const MARGIN: u64 = 1 << 20;
        let space: u64 = match self.model {
            DataModel::Lp64 => 0x7fff_0000_0000,
            DataModel::Ilp32 => 0xc000_0000,
        };
        let length = size.min(space / 4) + 1;
        if self.cursor + length + 4 * MARGIN > space {
            self.cursor = 0;
        }
        if self.placement == Placement::Descending {
            let step = 2 * alignment;
            self.cursor = (self.cursor + length + alignment).next_multiple_of(step);
            return space - self.cursor + alignment;
        }
        let least = if self.placement == Placement::PageAligned { PAGE } else { 1 };
        let start = self.cursor.next_multiple_of(alignment.max(least));
        self.cursor = start + length;
        MARGIN + start
    }

    /// Ends a block, if it is live.
    pub fn end(&mut self, id: BlockId) {
        let block = &mut self.blocks[id];
        for (_, range) in block.stretches() {
            self.storage.give_back(range.start as u32, range.len() as u64);
        }
        if block.is_live {
            block.ended = self.clock + 1;
        }
        (block.is_live, block.window, block.pages) = (false, Window::default(), None);
    }

    pub fn footprint(&self) -> u64 {
        self.storage.footprint() + 96 * self.blocks.len() as u64 + 32 * self.twins.len() as u64
    }

    pub fn is_full(&self) -> bool {
        self.footprint() > self.limit || self.work > MAX_WORK
    }

    pub fn wants_collection(&self) -> bool {
        self.unused.is_empty() && self.blocks.len() >= self.collect_at.max(4096)
    }

    /// Recycles the entries of ended blocks that are not `referenced`. The next collection waits
    /// for enough new blocks to pay for the `work` of this one.
    pub fn recycle(&mut self, referenced: &IndexVec<BlockId, bool>, work: u64) {
        for (id, block) in self.blocks.iter_mut_enumerated() {
            if id > NOWHERE && !block.is_live && !referenced[id] {
                *block = Block::NOTHING;
                self.unused.push(id);
            }
        }
        let kept = self.blocks.len() - self.unused.len();
        self.collect_at = 2 * kept + (work / 64) as usize;
    }

    /// Where in storage `bytes` bytes at an address lie, if that is a valid access to one page.
    /// Any `tag` of a cell may be passed.
    #[inline(always)]
    pub fn locate(&mut self, tag: u32, address: u64, bytes: u64, is_write: bool) -> Option<usize> {
        let block = self.blocks.raw.get(tag as usize)?;
        let (inside, length) = (address.wrapping_sub(block.window.address), block.window.length);
        if is_write && block.is_read_only {
            None
        } else if inside < length.into() && inside + bytes <= length.into() {
            Some(block.window.at as usize + inside as usize)
        } else {
            self.move_window(BlockId::from_raw(tag), address, bytes)
        }
    }

    #[inline(never)]
    fn move_window(&mut self, id: BlockId, address: u64, bytes: u64) -> Option<usize> {
        let block = &mut self.blocks[id];
        let offset = u64::try_from((address as i64).checked_sub(block.address as i64)?).ok()?;
        let at = *block.pages.as_ref()?.touched.get(&(offset / PAGE))?;
        let start = offset - offset % PAGE;
        let length = (block.size - start).min(PAGE);
        block.window = Window { address: block.address + start, length: length as u32, at };
        (offset % PAGE + bytes <= length).then_some(at as usize + (offset % PAGE) as usize)
    }

    /// The offset of a valid access.
    pub fn span(&self, pointer: &Pointer, length: u64) -> Option<u64> {
        let block = &self.blocks[pointer.base];
        let offset = u64::try_from(&pointer.offset).ok()?;
        (block.holds_data() && offset.checked_add(length)? <= block.size).then_some(offset)
    }

    /// The offset of a valid write.
    pub fn writable_span(&self, pointer: &Pointer, length: u64) -> Option<u64> {
        self.span(pointer, length).filter(|_| !self.blocks[pointer.base].is_read_only)
    }

    pub fn address(&self, pointer: &Pointer) -> Int {
        &pointer.offset + self.blocks[pointer.base].address
    }

    /// Where a byte of a live block is in storage, or else what its untouched page holds.
    fn position(&self, id: BlockId, offset: u64) -> Result<usize, &Byte> {
        let block = &self.blocks[id];
        let at = match &block.pages {
            None => block.window.at,
            Some(pages) => *pages.touched.get(&(offset / PAGE)).ok_or(&pages.background)?,
        };
        Ok(at as usize + (offset % PAGE) as usize)
    }

    /// Gives a byte of a live block a place in storage, so that the fast path can reach it.
    pub fn touch(&mut self, id: BlockId, offset: u64) -> usize {
        let block = &mut self.blocks[id];
        let length = (block.size - (offset - offset % PAGE)).min(PAGE);
        let at = match &mut block.pages {
            None => block.window.at,
            Some(pages) => *pages.touched.entry(offset / PAGE).or_insert_with(|| {
                self.work += 3 * length;
                self.storage.take(length, &pages.background)
            }),
        };
        at as usize + (offset % PAGE) as usize
    }

    pub fn byte(&self, id: BlockId, offset: u64) -> Byte {
        self.position(id, offset).map_or_else(Byte::clone, |at| self.storage.get(at))
    }

    pub fn set_byte(&mut self, id: BlockId, offset: u64, byte: Byte) {
        let at = self.touch(id, offset);
        self.storage.set(at, byte);
    }

    /// What the untouched pages of a large block hold.
    pub fn background(&self, id: BlockId) -> Option<&Byte> {
        self.blocks[id].pages.as_ref().map(|pages| &pages.background)
    }

    /// How many of a block's bytes are in storage.
    pub fn stored_bytes(&self, id: BlockId) -> u64 {
        self.blocks[id].stretches().map(|(_, range)| range.len() as u64).sum()
    }

    /// The bytes of a block that are in storage, with their offsets. With `only_special`, it may
    /// leave out those that keep no base.
    pub fn bytes(&self, id: BlockId, only_special: bool) -> impl Iterator<Item = (u64, Byte)> {
        self.blocks[id]
            .stretches()
            .filter(move |(_, range)| !only_special || self.storage.survey(range.clone()).1)
            .flat_map(|(offset, range)| (offset..).zip(range.map(|at| self.storage.get(at))))
    }
}
