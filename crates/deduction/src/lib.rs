//! The `deduction` engine: Hoare logic over written contracts (Hoare, 1969; Barnett and Leino,
//! "Weakest-precondition of unstructured programs", 2005).
//!
//! It gets a modular program, whose calls are replaced by contracts and whose annotated loops are
//! cut. Any other loop is cut with what an analysis knows of it. The obligations are those that the
//! checker derives, so what is left to an engine is the search: for instances, for inductions and
//! for the lemmas that help. Its evidence is the inferences that it has made.
//!
//! | Module | Its job |
//! |---|---|
//! | `search` | Passes of growing effort over the open obligations, and the proof of each |
//! | `axioms` | Notices axioms that contradict each other |
//! | `gaps` | The states that break an obligation, in the user's names |
//! | `written` | Whether each written invariant is established, preserved and sufficient |

mod axioms;
mod gaps;
mod search;
mod written;

pub use search::{blames_axioms, deduce};
pub use written::written_invariants;
