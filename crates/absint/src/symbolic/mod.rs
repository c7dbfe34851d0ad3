//! What the analysis does with a solver's help, which it gets through an [`Oracle`].
//!
//! | Module | Its job |
//! |---|---|
//! | `traced` | A numeric domain that also remembers the operations that led to each value |
//! | `formulas` | The language in which an oracle is asked |
//! | `precondition` | Goes backwards through those operations, and states them as a formula |
//! | `best` | The most precise abstract value that covers a formula |
//!
//! Memory, calls and types are dealt with before a numeric domain sees anything, so nothing here
//! knows of them.

mod best;
mod formulas;
mod precondition;
mod traced;

pub use best::{Bilateral, Progress, abstraction};
pub use formulas::{Formula, FormulaId, Formulas, NewOracle, Oracle, Reply};
pub use precondition::{Block, Meanings};
pub use traced::{Lap, Traced};
