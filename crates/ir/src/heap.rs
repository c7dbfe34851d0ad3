//! The two predicates that all contracts about linked structures come down to.
//!
//! Each is a [`Definition`](crate::Definition) with one label and no body, so an engine that knows
//! nothing of heaps takes it to have any value. A quantifier over cells is one over pointers, guarded
//! by [`HeapPredicate::Cell`], and a field of a cell is an ordinary load.

/// A struct type that has pointers to its own kind. A *cell* is a whole, live, writable heap block
/// of its size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CellType {
    /// As the user writes it: `struct node`.
    pub name: String,
    pub size: u64,
    /// The members that point to this type, by offset.
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub name: String,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HeapPredicate {
    /// Its one argument points to the start of a cell.
    Cell(CellType),
    /// Both arguments are cells, and a path through cells that matches leads from the first to the
    /// second.
    Reach(CellType, PathPattern),
}

/// A regular expression over links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathPattern {
    /// One step along the link at this offset.
    Link(u64),
    /// With no parts, the empty path.
    Sequence(Vec<PathPattern>),
    Either(Vec<PathPattern>),
    /// Any number of times, none included.
    Repeated(Box<PathPattern>),
}
