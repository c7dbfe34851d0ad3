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
mod projection;
mod purify;
mod search;
mod simplify;

use invar_base::{Fuel, HashSet};
use invar_terms::{Model, TermId, Terms};
pub use projection::project;

use self::bounds::SLICE;
use self::search::{Outcome, Search};
use crate::{Answer, Reason, Solver};

/// How many terms one interpolation may add to the arena.
const MOST_NEW_TERMS: usize = 3 << 20;

/// How many lemmas the search may ask the full solver for before another way is tried too.
const FIRST_ROUNDS: u32 = 16;
/// A longer core is taken as it comes, since minimising it costs a query a literal.
const LONGEST_MINIMISED: usize = 64;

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
    let (start, whole) = (meter.fuel.spent(), terms.all(parts));
    let (mut search, mut rounds, mut core) = (Search::default(), FIRST_ROUNDS, None);
    search.load(terms, parts, meter).await?;
    let mut sequence = loop {
        match search.run(terms, rounds, meter).await? {
            Outcome::Refuted => {
                let cuts = parts.len().saturating_sub(1);
                break labelling::label(terms, &search.clauses, cuts, meter).await?;
            }
            Outcome::Satisfied(model) if model.satisfies(terms, whole) => {
                return Ok(Interpolation::Sat(model));
            }
            Outcome::Satisfied(_) => return Err(Reason::BadModel),
            Outcome::Unfinished => rounds = rounds.saturating_mul(2),
        }
        // The search meets each way through a part's own branches anew. The full solver is quicker to
        // find a model, and its core of whole conjuncts is a proof of one lemma.
        let groups = match &mut core {
            Some(groups) => groups,
            None => {
                let (mut solver, mut groups) = (Solver::new(), search.conjuncts(terms));
                let (mut conjuncts, asked) = (groups.concat(), meter.fuel.spent());
                if meter.is_satisfiable(terms, &mut solver, &conjuncts).await? {
                    let model = solver.model().clone();
                    return model
                        .satisfies(terms, whole)
                        .then_some(Interpolation::Sat(model))
                        .ok_or(Reason::BadModel);
                }
                conjuncts = solver.core().to_vec();
                meter.minimise(terms, &mut solver, &mut conjuncts, asked).await?;
                let mut needed: HashSet<TermId> = conjuncts.into_iter().collect();
                groups
                    .iter_mut()
                    .for_each(|group| group.retain(|conjunct| needed.remove(conjunct)));
                core.insert(groups)
            }
        };
        match cover::interpolate(terms, groups, &meter.within(meter.fuel.spent() - start)).await {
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
    /// question that is much harder than the one asked at `asked` units of fuel leaves its assumption in.
    async fn minimise(
        &self,
        terms: &mut Terms,
        solver: &mut Solver,
        core: &mut Vec<TermId>,
        asked: u64,
    ) -> Result<(), Reason> {
        if core.len() > LONGEST_MINIMISED {
            return Ok(());
        }
        let (effort, mut needed) = (SLICE + 2 * (self.fuel.spent() - asked), Vec::new());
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
