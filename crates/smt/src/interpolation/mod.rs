//! Craig interpolants, as an inductive sequence from one resolution proof.
//!
//! The proof is made so that no atom mixes symbols that never meet in a part: [`search`] refutes the
//! parts over their own atoms, and leaves all reasoning that needs mixed terms (cuts, congruence,
//! reads over writes) inside theory lemmas. [`labelling`] follows the proof as McMillan does, and
//! each lemma that the proof uses is interpolated by itself: from Farkas coefficients where the
//! rationals refute it ([`farkas`]), and else by model-based projection ([`cover`]).

macro_rules! trace {
    ($t:expr, $l:expr, $x:expr) => {
        if std::env::var("ITRACE").is_ok() {
            eprintln!("{}:", $l);
            let mut p = invar_terms::Printer::default();
            for &f in $x.iter() {
                eprintln!("    {}", p.term($t, f));
            }
        }
    };
}
mod bounds;
mod clauses;
mod constraint;
mod cover;
mod diagram;
mod farkas;
mod instances;
mod labelling;
mod projection;
mod purify;
mod search;
mod simplify;

use invar_base::Fuel;
use invar_terms::{Model, TermId, Terms};
pub use projection::project;

use self::search::Search;
use crate::{Answer, Reason, Solver};

/// How many terms one interpolation may add to the arena.
const MOST_NEW_TERMS: usize = 3 << 20;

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
    let meter = Meter {
        fuel,
        deadline: fuel.spent().saturating_add(budget),
        most_terms: terms.count() + MOST_NEW_TERMS,
    };
    decide(terms, parts, &meter).await.unwrap_or_else(Interpolation::Unknown)
}

async fn decide(
    terms: &mut Terms,
    parts: &[TermId],
    meter: &Meter<'_>,
) -> Result<Interpolation, Reason> {
    let mut search = Search::default();
    if let Some(model) = search.run(terms, parts, meter).await? {
        return Ok(Interpolation::Sat(model));
    }
    let cuts = parts.len().saturating_sub(1);
    let mut sequence = labelling::label(terms, &search.clauses, cuts, meter).await?;
    for interpolant in &mut sequence {
        let (simplified, work) = simplify::simplify(terms, *interpolant);
        *interpolant = search.purifier.restore(terms, simplified);
        meter.burn(terms, work).await?;
    }
    Ok(Interpolation::Interpolants(sequence))
}

/// The fuel and the memory that one interpolation may use.
struct Meter<'a> {
    fuel: &'a Fuel,
    deadline: u64,
    most_terms: usize,
}

impl Meter<'_> {
    /// Pays for `work` and for the terms that were built.
    async fn burn(&self, terms: &mut Terms, work: u64) -> Result<(), Reason> {
        self.fuel.burn(work + terms.take_work()).await;
        if terms.count() > self.most_terms {
            Err(Reason::Memory)
        } else if self.fuel.spent() > self.deadline {
            Err(Reason::Budget)
        } else {
            Ok(())
        }
    }

    fn remaining(&self) -> u64 {
        self.deadline.saturating_sub(self.fuel.spent())
    }

    /// The same account, but with at most `budget` left.
    fn within(&self, budget: u64) -> Self {
        Self { deadline: self.deadline.min(self.fuel.spent().saturating_add(budget)), ..*self }
    }

    async fn is_satisfiable(
        &self,
        terms: &mut Terms,
        solver: &mut Solver,
        assumptions: &[TermId],
    ) -> Result<bool, Reason> {
        self.burn(terms, 0).await?;
        match solver.check(terms, assumptions, self.remaining(), self.fuel).await {
            Answer::Sat => Ok(true),
            Answer::Unsat => Ok(false),
            Answer::Unknown(reason) => Err(reason),
        }
    }

    /// Drops what it can from assumptions that the solver refutes, trying the last ones first. A
    /// question that takes more than `effort` leaves its assumption in.
    async fn minimise(
        &self,
        terms: &mut Terms,
        solver: &mut Solver,
        core: &mut Vec<TermId>,
        effort: u64,
    ) -> Result<(), Reason> {
        let mut needed = Vec::new();
        while let Some(candidate) = core.pop() {
            let others = [&core[..], &needed].concat();
            if self.within(effort).is_satisfiable(terms, solver, &others).await == Ok(false) {
                core.retain(|literal| solver.core().contains(literal));
            } else {
                needed.push(candidate);
            }
            self.burn(terms, others.len() as u64).await?;
        }
        *core = needed;
        Ok(())
    }
}
