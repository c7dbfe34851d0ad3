//! Re-checks proofs against the original program. It imports no engine, and trusts the front end,
//! the encoding and the solver.
//!
//! | Module | Its job |
//! |---|---|
//! | `evidence` | What a proof of any form claims at each place |
//! | `framed`, `layered` | Two ways to run the program under those claims |
//! | `obligations`, `invariant` | What they leave to be shown |
//! | `prover`, `attempts` | Shows it, with the conjuncts that are needed and inductive |
//! | `checker` | The attempts at one proof, and their judgement |
//! | `script`, `condition`, `reading`, `titles` | The same obligations as SMT-LIB, and in the user's names |

mod attempts;
mod checker;
mod condition;
mod evidence;
mod framed;
mod invariant;
mod layered;
mod obligations;
mod prover;
mod reading;
mod script;
mod titles;
mod written;

use std::rc::Rc;

pub use attempts::{Attempt, Question, Refutation};
pub use condition::condition;
use invar_base::Fuel;
pub use invar_encode::Outline;
use invar_ir::{CheckId, Program, Proof};
pub use obligations::{Goal, Obligations};
pub use prover::{Debt, Failure, Prover};
pub use reading::{Reading, read};
pub use script::{Certificate, is_certificate, script};

use crate::checker::Checker;
use crate::evidence::Form;

/// What has come of re-checking the proof of one check. Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Judgement {
    Certified,
    /// The budget ran out.
    Unaffordable,
    /// The proof may rest on something that the encoding or the solver does not follow.
    Inexpressible,
    /// The proof claims to hold in the encoding itself, and does not.
    Refuted,
}

/// Judges a proof that no execution fails the checks in `safe`, or gets to those in `unreached`.
/// It spends about `budget` units of fuel at most.
pub async fn certify(
    program: &Program,
    outline: Rc<Outline>,
    proof: &Proof,
    safe: &[CheckId],
    unreached: &[CheckId],
    budget: u64,
    fuel: &Fuel,
) -> Vec<(CheckId, Judgement)> {
    let Some(form) = Form::of(proof) else {
        let is_runs = matches!(proof, Proof::Exhaustive { .. });
        let judgement = if is_runs { Judgement::Certified } else { Judgement::Inexpressible };
        return safe.iter().chain(unreached).map(|&check| (check, judgement)).collect();
    };
    let deadline = fuel.spent().saturating_add(budget);
    let mut checker = Checker::new(program, outline, form, [safe, unreached], deadline);
    while checker.attempt(fuel).await.is_some() {}
    checker.judgements
}
