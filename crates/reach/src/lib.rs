//! A decision procedure for reachability in linked structures. It knows nothing of programs.
//!
//! A [`Logic`] makes formulas over links, routes and quantified patterns, in the style of the Logic
//! of Reachable Patterns (Yorsh, Rabinovich, Sagiv, Meyer and Bouajjani, 2006). Each state of a
//! program has links of its own. [`satisfy`] refutes a formula or gives its smallest model, and a
//! [`Prover`] answers a series of queries. `docs/internals/reachability.md` says where this is
//! complete.
//!
//! ```
//! use invar_base::Task;
//! use invar_reach::{Answer, Logic, satisfy};
//!
//! let mut logic = Logic::default();
//! let (next, ring) = (logic.link(), logic.address());
//! let second = logic.read(next, ring);
//! let parts = [logic.reaches(next, second, ring), logic.terms.not_equal(second, ring)];
//! let formula = logic.terms.all(&parts);
//! let answer = Task::new(|fuel| async move { satisfy(&mut logic, formula, 1 << 20, &fuel).await });
//! assert!(matches!(answer.finish(), Answer::Sat(heap) if heap.size() == 2));
//! ```

mod binder;
mod candidate;
mod decide;
mod forest;
mod ground;
mod heap;
mod induction;
mod logic;
mod points;
mod prover;
mod reduction;
mod refinement;
mod witnesses;

pub use decide::{Answer, model_of_size, satisfy};
pub use heap::Heap;
pub use invar_smt::{Op, Sort, Substitution, TermId, Terms};
pub use logic::{Logic, Property, Renaming, Route};
pub use prover::{Outcome, Prover};

invar_base::index_types! {
    /// A function of addresses: a link, a data member or a set, in one state.
    pub struct Field;
    pub(crate) struct BinderId;
}
