//! Interpolants of a lemma that needs integers, functions or arrays, by model-based projection.
//!
//! One side of a cut is covered by cubes: take a model of it that no cube holds yet, project it onto
//! the shared symbols, and keep as much of the result as the other side needs to refute it. This is
//! the enumeration of Chockler, Ivrii and Matsliah, "Computing interpolants without proofs" (2012),
//! with [`Projection`] to make it finite. No mixed term can arise, since each step sees one side.
//!
//! The cuts are taken from the last to the first, each against the interpolant after it, so the
//! sequence is inductive. The later side is tried first: it gives weakest preconditions such as
//! "`x` is even", where the earlier one gives "`x` is 4". Either side may need far more cubes than
//! the other, so the two take turns with growing budgets, and so do the two orders of the cuts.

use invar_base::{HashSet, IndexSet};
use invar_terms::{Model, Op, Sort, Symbol, TermId, Terms};

use super::constraint::halves;
use super::instances::symbols;
use super::meter::{Meter, by_size};
use super::projection::{Projection, tidy};
use super::simplify::simplify;
use crate::{Reason, Solver};

/// The fuel of a side's first turn.
const FIRST_TURN: u64 = 400_000;
/// A projection that still says too little at this [patience](Projection::under) always will.
const MOST_PATIENCE: u32 = 255;

/// An interpolant after each group but the last. The conjunction of all literals has no model.
pub(super) async fn interpolate(
    terms: &mut Terms,
    groups: &[Vec<TermId>],
    meter: &Meter<'_>,
) -> Result<Vec<TermId>, Reason> {
    let mirror: Vec<Vec<TermId>> = groups.iter().rev().cloned().collect();
    let mut budget = FIRST_TURN * (8 + groups.len() as u64);
    // With one cut there is only one order.
    while groups.len() > 2 {
        match sweep(terms, groups, &meter.within(budget)).await {
            Err(Reason::Budget) => {}
            Err(Reason::Incomplete) => budget = u64::MAX,
            outcome => return outcome,
        }
        match sweep(terms, &mirror, &meter.within(budget)).await {
            Ok(sequence) => {
                return Ok(sequence.into_iter().rev().map(|each| terms.not(each)).collect());
            }
            Err(Reason::Incomplete) if budget < u64::MAX => break,
            Err(Reason::Budget) => meter.burn(terms, 0).await?,
            Err(reason) => return Err(reason),
        }
        budget = budget.saturating_mul(3);
    }
    sweep(terms, groups, meter).await
}

/// The interpolants, from the last to the first.
async fn sweep(
    terms: &mut Terms,
    groups: &[Vec<TermId>],
    meter: &Meter<'_>,
) -> Result<Vec<TermId>, Reason> {
    let (mut earlier, mut seen, mut introduced) = (Solver::new(), HashSet::default(), Vec::new());
    for group in groups {
        earlier.push();
        group.iter().for_each(|&literal| earlier.assert(literal));
        let mut new = symbols(terms, group);
        new.retain(|&symbol| seen.insert(symbol));
        introduced.push(new);
    }
    let mut sequence = vec![Terms::FALSE; groups.len()];
    for cut in (0..groups.len() - 1).rev() {
        earlier.pop();
        introduced[cut + 1].iter().for_each(|symbol| _ = seen.remove(symbol));
        let mut rest = groups[cut + 1].clone();
        rest.push(terms.not(sequence[cut + 1]));
        let mut shared = symbols(terms, &rest);
        shared.retain(|symbol| seen.contains(symbol));
        let shared = shared.into_iter().collect();
        let interpolant =
            separate(terms, &groups[..=cut], &mut earlier, &rest, &shared, meter).await?;
        let (simplified, work) = simplify(terms, interpolant);
        sequence[cut] = simplified;
        meter.burn(terms, work).await?;
    }
    sequence.pop();
    Ok(sequence)
}

/// An interpolant of `groups`, which `earlier` has asserted, and `rest`.
async fn separate(
    terms: &mut Terms,
    groups: &[Vec<TermId>],
    earlier: &mut Solver,
    rest: &[TermId],
    shared: &HashSet<Symbol>,
    meter: &Meter<'_>,
) -> Result<TermId, Reason> {
    let mut backward = Side::new(terms, rest, shared, meter).await?;
    if let Some(exact) = backward.projection.result() {
        let exact = terms.all(&exact);
        return Ok(terms.not(exact));
    }
    let mut later = Solver::new();
    rest.iter().for_each(|&formula| later.assert(formula));
    let (mut forward, mut turn) = (None, FIRST_TURN);
    loop {
        let other = (groups, &mut *earlier);
        if let Some(cover) = backward.advance(terms, &mut later, other, meter, turn).await? {
            return Ok(terms.not(cover));
        }
        let forward = match &mut forward {
            Some(side) => side,
            None => forward.insert(Side::new(terms, &groups.concat(), shared, meter).await?),
        };
        if let Some(exact) = forward.projection.result() {
            return Ok(terms.all(&exact));
        }
        let other = (&[rest.to_vec()][..], &mut later);
        if let Some(cover) = forward.advance(terms, earlier, other, meter, turn).await? {
            return Ok(cover);
        }
        if backward.is_stuck && forward.is_stuck {
            return Err(Reason::Incomplete);
        }
        turn = turn.saturating_mul(2);
    }
}

/// A cover in the making.
struct Side<'a> {
    /// The side's formulas, with the definitions of its own symbols substituted.
    projection: Projection<'a>,
    shared: &'a HashSet<Symbol>,
    /// The negation of each cube so far.
    excluded: Vec<TermId>,
    patience: u32,
    /// Shared equations between arrays that the other side may entail. They reach indices that only
    /// this side can name, so each cube says whether they hold.
    hints: IndexSet<TermId>,
    /// Whether the side is beyond linear arithmetic, where there may be no end of cubes.
    is_inexact: bool,
    is_stuck: bool,
}

impl<'a> Side<'a> {
    async fn new(
        terms: &mut Terms,
        formulas: &[TermId],
        shared: &'a HashSet<Symbol>,
        meter: &Meter<'_>,
    ) -> Result<Self, Reason> {
        let mut projection = Projection::new(terms, formulas, shared);
        while projection.step_exactly(terms) {
            meter.burn(terms, projection.take_work()).await?;
        }
        let is_inexact = terms.subterms(formulas).into_iter().any(|term| match terms.op(term) {
            Op::Divide | Op::Modulo => !terms.is_constant(terms.operands(term)[1]),
            op => op == Op::Product || matches!(terms.sort(term), Sort::Bits(_)),
        });
        let (excluded, hints) = (Vec::new(), IndexSet::default());
        Ok(Self { projection, shared, excluded, patience: 0, hints, is_inexact, is_stuck: false })
    }

    /// Works for one turn. Returns the cover once it is whole.
    async fn advance(
        &mut self,
        terms: &mut Terms,
        own: &mut Solver,
        (formulas, other): (&[Vec<TermId>], &mut Solver),
        meter: &Meter<'_>,
        turn: u64,
    ) -> Result<Option<TermId>, Reason> {
        let share = meter.within(turn);
        while !self.is_stuck {
            match self.add_cube(terms, own, formulas, other, &share).await {
                Ok(true) => {}
                Ok(false) => {
                    let uncovered = terms.all(&self.excluded);
                    return Ok(Some(terms.not(uncovered)));
                }
                Err(Reason::Budget) => break,
                Err(Reason::Incomplete) => self.is_stuck = true,
                Err(reason) => return Err(reason),
            }
        }
        meter.burn(terms, 0).await?;
        Ok(None)
    }

    /// Adds a cube, or learns how to find a better one. Returns false if nothing is left to cover.
    async fn add_cube(
        &mut self,
        terms: &mut Terms,
        own: &mut Solver,
        formulas: &[Vec<TermId>],
        other: &mut Solver,
        meter: &Meter<'_>,
    ) -> Result<bool, Reason> {
        if !meter.is_satisfiable(terms, own, &self.excluded).await? {
            return Ok(false);
        }
        let mut projection = self.projection.clone();
        for &hint in &self.hints {
            let holds = own.model().satisfies(terms, hint);
            projection.assume(terms.literal(hint, holds));
        }
        let cube = self.project(terms, projection, own.model(), meter).await?;
        let mut cube = generalisations(terms, &cube);
        let start = meter.fuel.spent();
        if meter.is_satisfiable(terms, other, &cube).await? {
            let projection = Projection::new(terms, &formulas.concat(), self.shared);
            let known = self.hints.len();
            for literal in self.project(terms, projection, other.model(), meter).await? {
                if let Some([array, _]) = terms.matches(literal, Op::Equal)
                    && matches!(terms.sort(array), Sort::Array(_))
                {
                    self.hints.insert(literal);
                }
            }
            if self.hints.len() == known || self.patience == 0 {
                self.patience = 2 * self.patience + 1;
            }
            self.is_stuck = self.patience > MOST_PATIENCE;
            return Ok(true);
        }

        // A patient cube names arguments as they are in this model. The solver's core may keep such a
        // literal where general ones would do, and there would be no end of them.
        if self.patience == 0 {
            cube.retain(|literal| other.core().contains(literal));
        }
        meter.minimise(terms, other, &mut cube, start).await?;
        let cube = terms.all(&cube);
        self.excluded.push(terms.not(cube));
        self.is_stuck = self.is_inexact && self.excluded.len() > MOST_PATIENCE as usize;
        Ok(true)
    }

    async fn project(
        &self,
        terms: &mut Terms,
        projection: Projection<'_>,
        model: &Model,
        meter: &Meter<'_>,
    ) -> Result<Vec<TermId>, Reason> {
        projection.under(terms, model, self.patience).finish(terms, meter).await
    }
}

/// The cube with each equation as two bounds, of which one may do.
fn generalisations(terms: &mut Terms, cube: &[TermId]) -> Vec<TermId> {
    let mut literals = Vec::new();
    for &literal in cube {
        let parts = halves(terms, literal).map_or(vec![literal], Vec::from);
        literals.extend(parts.into_iter().map(|part| tidy(terms, part)));
    }
    by_size(terms, &literals)
}
