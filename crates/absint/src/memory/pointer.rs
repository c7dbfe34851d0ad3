//! Sets of pointers.
//!
//! A site names its blocks as in the recency abstraction (Balakrishnan and Reps, 2006): a few have
//! names of their own and can be updated strongly, and all older ones share a summary.

use std::rc::Rc;

use invar_domains::{Interval, Lattice, Merge, Strided};
use invar_ir::{AllocationId, FunctionId, ObjectId, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    Object(ObjectId),
    Allocation(AllocationId),
}

/// A site and an instance, in 30 bits. An object's own block is its instance 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BlockName(u32);

impl BlockName {
    /// How many objects, and how many allocation sites, can be told apart.
    pub const MOST_SITES: usize = 1 << 21;
    const SUMMARY: u8 = u8::MAX;
    const ALLOCATED: u32 = 1 << 29;
    /// The keys of all names of allocated blocks.
    pub const ALLOCATED_KEYS: std::ops::RangeInclusive<u64> = Self::ALLOCATED as u64..=u64::MAX;

    pub fn of_object(object: ObjectId) -> Self {
        Self(object.raw() << 8)
    }

    pub fn of_allocation(site: AllocationId, instance: u8) -> Self {
        Self(Self::ALLOCATED | site.raw() << 8 | u32::from(instance))
    }

    pub fn from_key(key: u64) -> Self {
        Self(key as u32)
    }

    pub fn key(self) -> u64 {
        self.0.into()
    }

    pub fn site(self) -> Site {
        let index = (self.0 & !Self::ALLOCATED) >> 8;
        match self.0 & Self::ALLOCATED {
            0 => Site::Object(ObjectId::from_raw(index)),
            _ => Site::Allocation(AllocationId::from_raw(index)),
        }
    }

    /// The name of its site's older blocks.
    pub fn summary(self) -> Self {
        Self(self.0 | u32::from(Self::SUMMARY))
    }

    /// Whether at most one block bears this name.
    pub fn is_single(self) -> bool {
        self != self.summary()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Null,
    Nowhere,
    /// A block that has ended.
    Dead,
    Function(FunctionId),
    Block(BlockName),
    /// Any of the three above.
    Any,
}

impl Base {
    /// Whether its address is 0, so that an offset from it is an address.
    pub fn is_absolute(self) -> bool {
        matches!(self, Self::Null | Self::Nowhere)
    }

    /// Whether all pointers with this base have the same one, and are ordered by their offsets.
    pub fn is_single(self) -> bool {
        match self {
            Self::Null | Self::Function(_) => true,
            Self::Block(name) => name.is_single(),
            Self::Nowhere | Self::Dead | Self::Any => false,
        }
    }
}

pub type Target = (Base, Strided);

/// At least one base, in order, each with its offsets. `Any` stands alone for the bases it covers.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer(Rc<[Target]>);

impl Pointer {
    pub fn to(base: Base) -> Self {
        Self(Rc::new([(base, Strided::ZERO)]))
    }

    pub fn all() -> Self {
        Self(Rc::new([Base::Null, Base::Nowhere, Base::Any].map(|base| (base, Strided::ALL))))
    }

    /// All but null with an offset, which only the program's own arithmetic can make.
    pub fn given(address: Scalar) -> Self {
        let integers = Interval::new(1, Interval::of_type(address).high()).into();
        Self(Rc::new([
            (Base::Null, Strided::ZERO),
            (Base::Nowhere, integers),
            (Base::Any, Strided::ALL),
        ]))
    }

    pub fn of(targets: impl IntoIterator<Item = Target>) -> Option<Self> {
        let mut targets: Vec<Target> = targets.into_iter().collect();
        targets.sort_by_key(|target| target.0);
        if targets.last()?.0 == Base::Any {
            targets.retain(|target| target.0.is_absolute());
            targets.push((Base::Any, Strided::ALL));
        }
        targets.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            if is_same {
                kept.1 = kept.1.join(&later.1);
            }
            is_same
        });
        Some(Self(targets.into()))
    }

    pub fn targets(&self) -> &[Target] {
        &self.0
    }

    pub fn only(&self) -> Option<Target> {
        (self.0.len() == 1).then(|| self.0[0])
    }

    /// The one block that it points into, if there is no other choice.
    pub fn single_block(&self) -> Option<(BlockName, Strided)> {
        match self.only()? {
            (Base::Block(name), offsets) if name.is_single() => Some((name, offsets)),
            _ => None,
        }
    }

    pub fn offsets_from(&self, base: Base) -> Option<Strided> {
        self.0.binary_search_by_key(&base, |target| target.0).ok().map(|index| self.0[index].1)
    }

    pub fn may_share_block(&self, other: &Self) -> bool {
        let may_be_one = |bases| match bases {
            (Base::Block(ours), Base::Block(theirs)) => ours == theirs,
            (Base::Block(_) | Base::Any, Base::Block(_) | Base::Any) => true,
            _ => false,
        };
        self.0.iter().any(|ours| other.0.iter().any(|theirs| may_be_one((ours.0, theirs.0))))
    }

    pub fn is_null(&self) -> bool {
        self.only() == Some((Base::Null, Strided::ZERO))
    }

    /// Contains the offsets from all bases.
    pub fn offsets(&self) -> Interval {
        self.0.iter().fold(self.0[0].1.range(), |hull, target| hull.join(&target.1.range()))
    }

    pub fn plus(&self, distance: Strided) -> Self {
        if distance == Strided::ZERO {
            return self.clone();
        }
        Self(self.0.iter().map(|&(base, offsets)| (base, offsets.plus(distance))).collect())
    }

    /// The same pointer, known to have an offset in `range` wherever it is used.
    pub fn within(self, range: Interval) -> Self {
        if self.offsets().is_within(&range) {
            return self;
        }
        let targets =
            self.0.iter().filter_map(|&(base, offsets)| Some((base, offsets.meet(range)?)));
        Self::of(targets).unwrap_or(self)
    }

    /// With `new` bases in the place of a block, if it may point there.
    pub fn renamed(&self, old: BlockName, new: &[Base]) -> Option<Self> {
        let offsets = self.offsets_from(Base::Block(old))?;
        let others = self.0.iter().copied().filter(|target| target.0 != Base::Block(old));
        Self::of(others.chain(new.iter().map(|&base| (base, offsets))))
    }
}

impl Lattice for Pointer {
    fn is_within(&self, other: &Self) -> bool {
        let has_any = other.offsets_from(Base::Any).is_some();
        self.0.iter().all(|&(base, offsets)| {
            has_any && !base.is_absolute()
                || other.offsets_from(base).is_some_and(|theirs| offsets.is_within(&theirs))
        })
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        if other.is_within(self) {
            return self.clone();
        }
        let ours = self.0.iter().map(|&(base, offsets)| {
            (base, other.offsets_from(base).map_or(offsets, |theirs| offsets.merge(&theirs, how)))
        });
        let theirs = other.0.iter().copied().filter(|target| self.offsets_from(target.0).is_none());
        Self::of(ours.chain(theirs)).unwrap_or_else(Self::all)
    }
}
