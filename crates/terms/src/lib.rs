//! Quantifier-free formulas over Booleans, integers, bit-vectors, arrays and uninterpreted
//! functions.
//!
//! [`Terms`] is an arena in which equal terms have equal ids. Its constructors rewrite, so the few
//! operators of [`Op`] are all that a solver meets, each in the normal form that is stated there.
//! Constructors take well-sorted operands for granted. Nothing here recurses on a term's depth, or
//! costs in proportion to the arena.
//!
//! ```
//! use invar_terms::{Sort, Terms};
//!
//! let mut terms = Terms::new();
//! let (x, one) = (terms.variable("x", Sort::Int), terms.int(1));
//! let next = terms.add(x, one);
//! assert_eq!(terms.less(x, next), Terms::TRUE);
//! ```

mod arena;
mod fold;
mod model;
mod operator;
mod print;
mod rewrite;
mod value;
mod walk;

pub use arena::{Declaration, Terms};
pub use fold::{LARGEST_PRODUCT, signed, wrap};
pub use model::{Evaluator, Interpretation, Model};
pub use operator::{BitsOp, Op, Sort};
pub use print::Printer;
pub use rewrite::{Linear, Residues};
pub use value::{ArrayValue, Value};
pub use walk::{Import, Substitution};

invar_base::index_types! {
    /// A term's operands have smaller ids than it has.
    pub struct TermId;
    /// An uninterpreted function or, with no parameters, a variable.
    pub struct Symbol;
    pub struct ArraySort;
    pub struct NamedSort;
    pub struct NumberId;
}
