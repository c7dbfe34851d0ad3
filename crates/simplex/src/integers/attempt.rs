//! An attempt to settle one part of an integer problem outright.
//!
//! It solves the equalities, and tightens each inequality to the values that they leave. It then
//! changes to a reduced basis of the solutions and searches there, as in Lenstra, "Integer
//! programming with a fixed number of variables". If the work runs out, it offers a cut from a proof
//! for the caller to branch on.

use invar_base::Fuel;

use super::lattice::Lattice;
use super::part::Part;
use super::reduction::reduce;
use super::search::{Ending, Search};
use super::{Cut, MOST_ENTRIES};
use crate::{Form, Rational, Reason, Side, content};

/// The most parameters for which a reduced basis is sought.
const LARGEST_BASIS: usize = 100;
/// The largest coefficient in a cut from a proof.
const LARGEST_COEFFICIENT: i64 = 1 << 7;
/// The work spent on branching before a better basis is sought.
const GLANCE: u64 = 10_000;
/// How many times the work of a first look a part with few parameters may take besides.
const LOOKS: u64 = 30;

pub(super) enum Finding {
    /// A value for each unknown.
    Solution(Form),
    Infeasible(Vec<Reason>),
    Cuts(Vec<Cut>),
    /// With a form to branch on, if it found a good one.
    Undecided(Option<Form>),
}

struct Attempt {
    part: Part,
    lattice: Lattice,
    /// The columns that the equalities fix, each with the row that does it.
    pivots: Vec<(usize, usize)>,
    /// For each row, its coefficients of those columns, by their place in `pivots`.
    supports: Vec<Form>,
    /// For each row, what those columns add up to.
    offsets: Vec<Rational>,
}

/// Without `may_search`, it stops after the equalities and what they tighten.
pub(super) async fn settle(part: Part, may_search: bool, mut budget: u64, fuel: Fuel) -> Finding {
    let count = part.constraints.len();
    let (supports, offsets) = (vec![Form::new(); count], vec![Rational::ZERO; count]);
    let lattice = Lattice::new(&part);
    let mut attempt = Attempt { part, lattice, pivots: Vec::new(), supports, offsets };
    for row in 0..attempt.part.equality_count {
        if !narrow(&mut attempt.lattice, row, budget, &fuel).await {
            return Finding::Undecided(None);
        }
        if let Err(reasons) = attempt.fix_pivot(row) {
            return Finding::Infeasible(reasons);
        }
    }
    let mut basis = attempt.lattice.free_columns();
    if let Some(finding) = attempt.tighten(&basis) {
        return finding;
    }
    if !may_search {
        return Finding::Undecided(None);
    }
    let echelon = attempt.lattice.clone();
    // The first pass only looks for an easy answer, if a second one in a better basis can follow.
    let mut is_last_pass = !(2..=LARGEST_BASIS).contains(&basis.len());
    let mut wide = basis.len();
    loop {
        let (rows, offsets) = attempt.centre(&basis);
        fuel.burn(std::mem::take(&mut attempt.lattice.work)).await;
        let deadline = if is_last_pass { budget } else { LOOKS * budget };
        let mut search =
            Search::new(&attempt.part, rows.clone(), &offsets, basis.len(), deadline, &fuel);
        match search.run(if is_last_pass { u64::MAX } else { fuel.spent() + GLANCE }, wide).await {
            Ending::Point(point) => return attempt.solution(&rows, offsets, &point),
            Ending::Empty => return attempt.refutation(&search.is_used),
            Ending::OutOfWork if is_last_pass || fuel.spent() > deadline => break,
            Ending::OutOfWork => is_last_pass = true,
        }
        budget += LOOKS * fuel.spent();
        search.deadline = budget;
        let Some(widths) = search.widths().await else { break };
        wide = reduce(&mut attempt.lattice, &mut basis, &widths, budget, &fuel).await;
    }
    Finding::Undecided(
        cut_from_proof(&attempt.part, echelon, fuel.spent() + budget / 8, &fuel).await,
    )
}

/// Leaves at most one free column in a row, unless `fuel` reaches `deadline` first.
async fn narrow(lattice: &mut Lattice, row: usize, deadline: u64, fuel: &Fuel) -> bool {
    while fuel.spent() < deadline && lattice.growth < MOST_ENTRIES as i64 {
        let is_done = lattice.narrow(row);
        fuel.burn(std::mem::take(&mut lattice.work)).await;
        if is_done {
            return true;
        }
    }
    false
}

/// Continues the Hermite normal form through the tight inequalities, up to the first pivot with a
/// fractional value. Earlier pivots get coefficients that make it a positive combination of tight
/// bounds, so one side of a branch on it is refuted at once.
async fn cut_from_proof(
    part: &Part,
    mut lattice: Lattice,
    deadline: u64,
    fuel: &Fuel,
) -> Option<Form> {
    let mut pivots = Vec::new();
    for (row, constraint) in part.constraints.iter().enumerate().skip(part.equality_count) {
        let side = constraint.tight_side()?;
        narrow(&mut lattice, row, deadline, fuel).await.then_some(())?;
        let Some(pivot) = lattice.take_pivot(row) else { continue };
        if side.times(lattice.coefficient(row, pivot)?) == Side::Lower {
            lattice.negate(pivot);
        }
        let divisor = lattice.coefficient(row, pivot)?.clone();
        lattice.work += pivots.len() as u64;
        for &earlier in &pivots {
            if let Some(coefficient) = lattice.coefficient(row, earlier) {
                lattice.subtract(earlier, pivot, &(coefficient / &divisor).ceil());
            }
        }
        if !lattice.columns[pivot].value.is_integer() {
            let form = lattice.columns.swap_remove(pivot).form;
            return form
                .iter()
                .all(|term| term.1.abs() <= LARGEST_COEFFICIENT.into())
                .then_some(form);
        }
        pivots.push(pivot);
    }
    None
}

impl Attempt {
    /// Records the value that an equality gives to its pivot, or why it has no whole one.
    fn fix_pivot(&mut self, row: usize) -> Result<(), Vec<Reason>> {
        let Some(pivot) = self.lattice.take_pivot(row) else { return Ok(()) };
        let column = &self.lattice.columns[pivot];
        if !column.value.is_integer() {
            return Err(self.explain_residue(row, &Side::BOTH, &column.entries[0].1));
        }
        for (user, coefficient) in &column.entries {
            self.offsets[user.index()] += &(coefficient * &column.value);
            self.supports[user.index()].push((self.pivots.len().into(), coefficient.clone()));
        }
        self.lattice.work += 3 * column.entries.len() as u64;
        self.pivots.push((pivot, row));
        Ok(())
    }

    /// The inequalities whose rational value is not within the values that the equalities leave.
    fn tighten(&mut self, basis: &[usize]) -> Option<Finding> {
        let mut cuts = Vec::new();
        for (row, form) in self.lattice.rows(basis).iter().enumerate() {
            let (constraint, divisor) = (&self.part.constraints[row], content(form));
            if divisor <= Rational::ONE {
                continue;
            }
            let offset = &self.offsets[row];
            let limits = Side::BOTH.map(|side| {
                let bound = constraint.bounds[side as usize].as_ref()?;
                Some(offset + &(&side.tighten(&(&(&bound.value - offset) / &divisor)) * &divisor))
            });
            if matches!(&limits, [Some(lower), Some(upper)] if lower > upper) {
                return Some(Finding::Infeasible(self.explain_residue(row, &Side::BOTH, &divisor)));
            }
            for (side, limit) in Side::BOTH.into_iter().zip(limits) {
                if let Some(limit) = limit.filter(|limit| side.exceeds(&constraint.value, limit)) {
                    let form = vec![(constraint.variable, Rational::ONE)];
                    let reasons = self.explain_residue(row, &[side], &divisor);
                    self.lattice.work += self.pivots.len() as u64;
                    cuts.push(Cut { form, side, limit, reasons });
                }
            }
        }
        (!cuts.is_empty()).then_some(Finding::Cuts(cuts))
    }

    /// The rows over the basis and their offsets, with the origin next to the rational solution.
    fn centre(&mut self, basis: &[usize]) -> (Vec<Form>, Vec<Rational>) {
        let origin: Vec<_> = basis.iter().map(|&x| self.lattice.columns[x].value.round()).collect();
        let (rows, mut offsets) = (self.lattice.rows(basis), self.offsets.clone());
        translate(&mut offsets, &rows, &origin);
        (rows, offsets)
    }

    fn solution(&self, rows: &[Form], mut values: Vec<Rational>, point: &[Rational]) -> Finding {
        translate(&mut values, rows, point);
        let unknowns =
            self.part.constraints.iter().zip(values).filter(|(row, _)| row.definition.is_none());
        Finding::Solution(unknowns.map(|(row, value)| (row.variable, value)).collect())
    }

    fn refutation(&self, is_used: &[bool]) -> Finding {
        let (mut reasons, mut is_needed) = (Vec::new(), vec![false; self.pivots.len()]);
        for index in (0..is_used.len()).filter(|&index| is_used[index]) {
            self.blame(index / 2, &[Side::BOTH[index % 2]], &mut reasons);
            self.supports[index / 2].iter().for_each(|(pivot, _)| is_needed[pivot.index()] = true);
        }
        Finding::Infeasible(self.explain_pivots(is_needed, reasons))
    }

    /// The reasons for the given bounds of a row, and for its remainder by `divisor`.
    fn explain_residue(&self, row: usize, sides: &[Side], divisor: &Rational) -> Vec<Reason> {
        let (mut reasons, mut is_needed) = (Vec::new(), vec![false; self.pivots.len()]);
        self.blame(row, sides, &mut reasons);
        for (pivot, coefficient) in &self.supports[row] {
            is_needed[pivot.index()] = !coefficient.is_multiple_of(&divisor.abs());
        }
        self.explain_pivots(is_needed, reasons)
    }

    /// Adds the equalities that give the needed pivots their values.
    fn explain_pivots(&self, mut is_needed: Vec<bool>, mut reasons: Vec<Reason>) -> Vec<Reason> {
        for (place, &(_, row)) in self.pivots.iter().enumerate().rev() {
            if is_needed[place] {
                self.blame(row, &Side::BOTH, &mut reasons);
                self.supports[row].iter().for_each(|(pivot, _)| is_needed[pivot.index()] = true);
            }
        }
        reasons
    }

    fn blame(&self, row: usize, sides: &[Side], reasons: &mut Vec<Reason>) {
        let bounds = &self.part.constraints[row].bounds;
        reasons.extend(
            sides.iter().flat_map(|&side| &bounds[side as usize]).map(|bound| bound.reason),
        );
    }
}

/// Adds to each offset the value of its row at a point.
fn translate(offsets: &mut [Rational], rows: &[Form], point: &[Rational]) {
    for (offset, row) in offsets.iter_mut().zip(rows) {
        row.iter().for_each(|(parameter, factor)| *offset += &(factor * &point[parameter.index()]));
    }
}
