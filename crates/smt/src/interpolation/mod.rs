//! Craig interpolants, as an inductive sequence from one resolution proof.
//!
//! The proof is made so that no atom mixes symbols that never meet in a part: [`search`] refutes the
//! parts over their own atoms, and leaves all reasoning that needs mixed terms (cuts, congruence,
//! reads over writes) inside theory lemmas. [`labelling`] follows the proof as McMillan does, and
//! each lemma that the proof uses is interpolated by itself: from Farkas coefficients where the
//! rationals refute it ([`farkas`]), and else by model-based projection ([`cover`]).

mod bounds;
mod clauses;
mod constraint;
mod cover;
mod diagram;
mod farkas;
mod instances;
mod labelling;
mod meter;
mod projection;
mod purify;
mod search;
mod simplify;

use invar_base::{Fuel, HashSet};
use invar_terms::{Model, TermId, Terms};
pub use projection::project;

use self::meter::{Meter, by_size};
use self::search::{Outcome, Search};
use crate::{Reason, Solver};

/// How many lemmas the search may ask the full solver for before another way is tried too.
const FIRST_ROUNDS: u32 = 16;

#[derive(Clone, Debug)]
pub enum Interpolation {
    /// One for each cut between two parts. The first part implies the first, each implies the next
    /// together with the part between them, and the last contradicts the last part. Each has only
    /// symbols that occur on both sides of its cut.
    Interpolants(Vec<TermId>),
    /// A model of all the parts, checked by evaluation.
    Sat(Model),
    Unknown(Reason),
}

/// Decides the conjunction of `parts`, and interpolates it if it is unsatisfiable. It gives up after
/// `budget` units of fuel.
///
/// Interpolants may divide by constants, and may name an index at which two arrays differ by
/// [`Op::Difference`](invar_terms::Op::Difference). With products of variables or bit-vectors the
/// answer may be [`Reason::Incomplete`].
pub async fn interpolate(
    terms: &mut Terms,
    parts: &[TermId],
    budget: u64,
    fuel: &Fuel,
) -> Interpolation {
    let meter = Meter::new(terms, budget, fuel);
    decide(terms, parts, &meter).await.unwrap_or_else(Interpolation::Unknown)
}

async fn decide(
    terms: &mut Terms,
    parts: &[TermId],
    meter: &Meter<'_>,
) -> Result<Interpolation, Reason> {
    let (start, cuts) = (meter.fuel.spent(), parts.len().saturating_sub(1));
    let (mut search, mut rounds, mut core) = (Search::default(), FIRST_ROUNDS, Vec::new());
    search.load(terms, parts, meter).await?;
    let mut sequence = loop {
        match search.run(terms, rounds, meter).await? {
            Outcome::Refuted => {
                break labelling::label(terms, &search.clauses, cuts, meter).await?;
            }
            Outcome::Satisfied(model) => return checked(terms, parts, model),
            Outcome::Unfinished => rounds = rounds.saturating_mul(2),
        }
        // The search meets each way through a part's own branches anew. The full solver is quicker to
        // find a model, and its core of whole conjuncts is a proof of one lemma.
        if core.is_empty() {
            core = search.conjuncts(terms);
            if let Some(model) = keep_core(terms, &mut core, meter).await? {
                return checked(terms, parts, model);
            }
        }
        match cover::interpolate(terms, &core, &meter.within(meter.fuel.spent() - start)).await {
            Err(Reason::Budget | Reason::Incomplete) => {}
            outcome => break outcome?,
        }
    };
    for interpolant in &mut sequence {
        let (simplified, work) = simplify::simplify(terms, *interpolant);
        *interpolant = search.purifier.restore(terms, simplified);
        meter.burn(terms, work).await?;
    }
    Ok(Interpolation::Interpolants(sequence))
}

/// Keeps of the groups only an unsatisfiable core, or returns a model of them.
async fn keep_core(
    terms: &mut Terms,
    groups: &mut [Vec<TermId>],
    meter: &Meter<'_>,
) -> Result<Option<Model>, Reason> {
    let (mut solver, asked) = (Solver::new(), meter.fuel.spent());
    let conjuncts = by_size(terms, &groups.concat());
    if meter.is_satisfiable(terms, &mut solver, &conjuncts).await? {
        return Ok(Some(solver.model().clone()));
    }
    let mut core = solver.core().to_vec();
    meter.minimise(terms, &mut solver, &mut core, asked).await?;
    let mut needed: HashSet<TermId> = core.into_iter().collect();
    groups.iter_mut().for_each(|group| group.retain(|conjunct| needed.remove(conjunct)));
    Ok(None)
}

/// The solver has seen the parts only over names, so its model is checked against them as given.
fn checked(terms: &mut Terms, parts: &[TermId], model: Model) -> Result<Interpolation, Reason> {
    let whole = terms.all(parts);
    if model.satisfies(terms, whole) {
        Ok(Interpolation::Sat(model))
    } else {
        Err(Reason::BadModel)
    }
}
