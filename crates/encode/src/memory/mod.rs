//! Memory: the blocks of a state.
//!
//! A block whose base is a constant is *known*, and has an entry of its own. Its contents are a row
//! for each lane of its region, under *cells* that hold what was stored at known offsets, whole. So
//! an access at a known address asks nothing of a solver, whatever types it mixes.
//!
//! An unrolling knows all its blocks. Where states are cut, the blocks of pooled sites are instead
//! in their region's *pool*, whose rows are arrays over bases, as in Burstall's and Bornat's model.

mod access;
mod cells;
mod foreign;
mod leaks;
mod lifetimes;
mod places;
mod ranges;
mod rows;
mod snapshots;

use std::rc::Rc;

use invar_base::IndexVec;
use invar_lattices::Map;
use invar_smt::terms::TermId;

pub(crate) use cells::Cell;
pub(crate) use foreign::Sight;
pub(crate) use ranges::{Content, Splice};
pub(crate) use snapshots::{Marks, Snapshots};

use crate::numbers::Number;
use crate::outline::{LaneId, RegionId, SiteId, Target};
use crate::value::{Row, Value};
use crate::{Encoder, Mode};

pub(crate) type Rows = Rc<IndexVec<LaneId, Row>>;

#[derive(Clone)]
pub(crate) struct Block {
    pub site: SiteId,
    /// Of the call that made it.
    pub depth: u32,
    pub size: Number,
    pub live: TermId,
    pub sealed: TermId,
    pub rows: Rows,
    cells: Map<Cell>,
    /// The keys of the cells that the rows do not have yet.
    dirty: Map<()>,
}

#[derive(Clone)]
pub(crate) struct Pool {
    pub rows: Rows,
    /// Arrays over bases.
    pub live: TermId,
    pub sealed: TermId,
    /// How many of its heap blocks are live.
    pub count: TermId,
}

/// Equal only to its own copies, which is all that a merge needs to know.
#[derive(Clone)]
pub(crate) struct Shared<T>(pub Rc<T>);

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone)]
pub(crate) struct Memory {
    /// By base. A known block that is absent has ended, or has not begun.
    pub blocks: Map<Shared<Block>>,
    pub pools: Map<Shared<Pool>>,
    /// The base of the next block in a pool.
    pub next: TermId,
    /// Whether something that the encoding does not follow may have changed any block's contents,
    /// and whether it may have freed any.
    pub scrambled: TermId,
    pub ravaged: TermId,
    pub foreign: foreign::View,
}

impl Memory {
    pub fn block(&self, base: u64) -> Option<&Rc<Block>> {
        self.blocks.get(base).map(|block| &block.0)
    }

    pub fn put(&mut self, base: u64, block: Block) {
        self.blocks.insert(base, Shared(Rc::new(block)));
    }

    /// Takes a known block out, so that changing it copies nothing that is not shared.
    fn take(&mut self, base: u64) -> Block {
        let block = Rc::clone(self.block(base).expect("a place has a block"));
        self.blocks.remove(base);
        Rc::unwrap_or_clone(block)
    }

    pub fn pool(&self, region: RegionId) -> Option<&Pool> {
        self.pools.get(region.raw().into()).map(|pool| &*pool.0)
    }

    pub fn put_pool(&mut self, region: RegionId, pool: Pool) {
        self.pools.insert(region.raw().into(), Shared(Rc::new(pool)));
    }

    fn pool_of_place(&self, region: RegionId) -> Pool {
        self.pool(region).expect("a place has a pool").clone()
    }
}

/// Where a pointer's block is kept.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Known(u64),
    Pooled(RegionId, TermId),
    Foreign(TermId),
}

/// A pointer, with what the map of regions says of it.
#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub pointer: Value,
    pub target: Option<Target>,
}

/// What there is to know of a pointer at one of its places.
struct Status {
    place: Place,
    /// When the pointer is there.
    condition: TermId,
    offset: Number,
    size: Number,
    live: TermId,
    sealed: TermId,
    is_data: TermId,
    is_heap: TermId,
}

impl Encoder<'_> {
    pub(crate) fn choose_memory(
        &mut self,
        condition: TermId,
        mut then: Memory,
        otherwise: Memory,
    ) -> Memory {
        for base in then.blocks.differences(&otherwise.blocks) {
            self.work += 30;
            let block = match (then.block(base), otherwise.block(base)) {
                (Some(a), Some(b)) => self.choose_block(condition, a, b),
                (Some(only), None) | (None, Some(only)) => {
                    let is_there = self.terms.literal(condition, then.block(base).is_some());
                    Block { live: self.terms.and(is_there, only.live), ..Block::clone(only) }
                }
                (None, None) => continue,
            };
            then.put(base, block);
        }
        for region in then.pools.differences(&otherwise.pools) {
            let region = RegionId::from_raw(region as u32);
            let Some((a, b)) = then.pool(region).zip(otherwise.pool(region)) else { continue };
            let rows = self.choose_rows(condition, &a.rows, &b.rows);
            let [live, sealed, count] =
                [(a.live, b.live), (a.sealed, b.sealed), (a.count, b.count)]
                    .map(|(a, b)| self.terms.ite(condition, a, b));
            then.put_pool(region, Pool { rows, live, sealed, count });
        }
        let [next, scrambled, ravaged] = [
            (then.next, otherwise.next),
            (then.scrambled, otherwise.scrambled),
            (then.ravaged, otherwise.ravaged),
        ]
        .map(|(a, b)| self.terms.ite(condition, a, b));
        let foreign = self.choose_view(condition, then.foreign, &otherwise.foreign);
        Memory { next, scrambled, ravaged, foreign, ..then }
    }

    fn is_pooling(&self) -> bool {
        self.mode == Mode::Cutting
    }
}
