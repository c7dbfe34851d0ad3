//! What every part of Invar stands on: fuel, typed indices and numbers.

mod fuel;

pub use dashu_int::{IBig as Int, UBig, ops as int_ops};
pub use fuel::{Fuel, Task};
pub use index_vec::{self, Idx, IndexVec};
use rustc_hash::FxBuildHasher;
/// For look-ups only: the order of these differs between targets. Iterate over [`IndexMap`].
pub use rustc_hash::{FxHashMap as HashMap, FxHashSet as HashSet};

/// A hash map that iterates in the order of insertion.
pub type IndexMap<K, V> = indexmap::IndexMap<K, V, FxBuildHasher>;
/// A hash set that iterates in the order of insertion.
pub type IndexSet<T> = indexmap::IndexSet<T, FxBuildHasher>;

/// Declares 32-bit index types for [`IndexVec`].
#[macro_export]
macro_rules! index_types {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident;)*) => {
        $($crate::index_vec::define_index_type! { $(#[$meta])* $visibility struct $name = u32; })*
    };
}
