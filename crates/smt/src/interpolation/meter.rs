//! The limits of one interpolation, and the queries that it puts to a solver within them.

use invar_base::Fuel;
use invar_terms::{TermId, Terms};

use super::bounds::SLICE;
use crate::{Answer, Reason, Solver};

/// How many terms one interpolation may add to the arena.
const MOST_NEW_TERMS: usize = 3 << 20;
/// A longer core is taken as it comes, since minimising it costs a query a literal.
const LONGEST_MINIMISED: usize = 64;
/// Formulas with more operands than this are all taken to be equally large.
const LARGEST_MEASURED: u64 = 200;

/// The fuel and the memory that one interpolation may use.
pub(super) struct Meter<'a> {
    pub fuel: &'a Fuel,
    deadline: u64,
    most_terms: usize,
}

impl<'a> Meter<'a> {
    pub fn new(terms: &Terms, budget: u64, fuel: &'a Fuel) -> Self {
        let deadline = fuel.spent().saturating_add(budget);
        Self { fuel, deadline, most_terms: terms.count() + MOST_NEW_TERMS }
    }

    pub fn unlimited(fuel: &'a Fuel) -> Self {
        Self { fuel, deadline: u64::MAX, most_terms: usize::MAX }
    }

    /// Pays for `work` and for the terms that were built.
    pub async fn burn(&self, terms: &mut Terms, work: u64) -> Result<(), Reason> {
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
    pub fn within(&self, budget: u64) -> Self {
        Self { deadline: self.deadline.min(self.fuel.spent().saturating_add(budget)), ..*self }
    }

    pub async fn is_satisfiable(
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

    /// Drops what it can from assumptions that the solver refutes, trying the largest first. A
    /// question that is much harder than the one asked at `asked` units of fuel leaves its assumption in.
    pub async fn minimise(
        &self,
        terms: &mut Terms,
        solver: &mut Solver,
        core: &mut Vec<TermId>,
        asked: u64,
    ) -> Result<(), Reason> {
        if core.len() > LONGEST_MINIMISED {
            return Ok(());
        }
        *core = by_size(terms, core);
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

/// Each formula once, the smallest first: a core of small formulas is easier to interpolate.
pub(super) fn by_size(terms: &Terms, formulas: &[TermId]) -> Vec<TermId> {
    let mut keys = Vec::with_capacity(formulas.len());
    for &formula in formulas {
        let (mut size, mut pending) = (0, vec![formula]);
        while let Some(term) = pending.pop().filter(|_| size < LARGEST_MEASURED) {
            pending.extend(terms.operands(term));
            size += 1;
        }
        keys.push(size << 32 | u64::from(formula.raw()));
    }
    keys.sort_unstable();
    keys.dedup();
    keys.into_iter().map(|key| TermId::from_raw(key as u32)).collect()
}
