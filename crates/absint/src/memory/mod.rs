//! The abstraction of memory: names for blocks, sets of pointers, and what blocks hold.
//!
//! Everything here is non-relational and complete in itself. The numeric domain adds to it through
//! the dimensions in [`keys`], about which it may always know nothing.

mod contents;
pub mod keys;
mod pointer;
mod reading;
mod value;

pub use contents::{Contents, Stretch};
use invar_domains::{Interval, Lattice, Merge, Truth};
pub use pointer::{Base, BlockName, Pointer, Site};
pub use reading::masks;
pub use value::{Element, Value};

/// What is known of all live blocks that bear one name. There may be none.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub size: Interval,
    /// A block that is certainly freed loses its name instead.
    pub may_be_freed: bool,
    pub read_only: Truth,
    pub contents: Contents,
}

impl Lattice for Block {
    fn is_within(&self, other: &Self) -> bool {
        self.size.is_within(&other.size)
            && (other.may_be_freed || !self.may_be_freed)
            && self.read_only.is_within(&other.read_only)
            && self.contents.is_within(&other.contents)
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        Self {
            size: self.size.merge(&other.size, how).clamp(Interval::NATURAL),
            may_be_freed: self.may_be_freed || other.may_be_freed,
            read_only: self.read_only.merge(&other.read_only, how),
            contents: self.contents.merge(&other.contents, how),
        }
    }
}
