//! The language that every engine works on.
//!
//! C's rules are applied once, in lowering. What is left is control-flow graphs ([`Function`]) of
//! a dozen statement forms ([`Statement`]) over pure, explicitly typed expressions ([`Expr`]), with
//! every check spelt out. Source names, types and positions are kept beside them, for display only.
//!
//! # Memory
//!
//! A scalar whose address is never taken is a [`Variable`]. All else lives in *blocks* of bytes,
//! little-endian. Each bit of a block, and each variable, is written or *unwritten*. Reading what
//! is unwritten gives an arbitrary value, which is an input and stays the same until the next write.
//!
//! A pointer is a base and an offset in bytes, which is a mathematical integer. The base is a
//! block, a function, *null*, or *nowhere* (for a non-zero integer that came from no pointer).
//! Blocks and functions have disjoint, aligned, non-null addresses, which are otherwise arbitrary;
//! null and nowhere are at address 0. Pointers into different blocks are never equal.
//! Stored bytes, and integers computed from one pointer, keep that pointer's base.
//!
//! An access that no check guards may be invalid. Then a read gives an arbitrary value, a write
//! is dropped, and a `free` does nothing.

pub mod arithmetic;
mod check;
mod components;
mod contract;
mod deduced;
mod dump;
mod evidence;
mod exposure;
mod expr;
mod heap;
mod liveness;
mod logic;
mod naming;
mod order;
mod program;
mod scalar;
mod source;
pub mod spelling;
mod statement;
mod symbols;
mod validate;

pub use check::*;
pub use components::Components;
pub use contract::*;
pub use deduced::*;
pub use evidence::*;
pub use expr::*;
pub use heap::*;
pub use invar_report::{CheckKind, DataModel};
pub use liveness::{live_before, live_on_entry};
pub use logic::*;
pub use order::{Order, Position};
pub use program::*;
pub use scalar::*;
pub use source::*;
pub use statement::*;
pub use symbols::*;

invar_base::index_types! {
    pub struct AllocationId;
    /// A variable of a quantifier, or a parameter of a logic definition.
    pub struct BoundId;
    pub struct CheckId;
    pub struct DefinitionId;
    pub struct EntryId;
    pub struct ExprId;
    pub struct FailureId;
    pub struct FileId;
    pub struct FunctionId;
    pub struct InputId;
    /// A state of memory that a contract looks back at.
    pub struct MarkId;
    /// A node of one function's graph.
    pub struct NodeId;
    pub struct ObjectId;
    pub struct ScopeId;
    pub struct TypeId;
    pub struct VarId;
}
