//! Reduction by basis exploration (Laviron and Logozzo), the cheaper and weaker of the two.
//!
//! Solved for a basis, the equalities give each basic variable as a sum of the others, which
//! interval arithmetic bounds. The *linear explorer* visits as many bases as there are variables:
//! each in turn enters, in place of the one that has been basic longest. Since that is blind to
//! the goal, the caller also tries the few bases that a short search finds from there.

use super::problem::Problem;
use crate::linear::{cancel, normalize};
use crate::relational::Base;
use crate::*;

/// How often the explorer goes round. Bounds from the end of one round help the next.
const ROUNDS: usize = 2;
/// The fuel after which it stops.
const MOST_WORK: u64 = 100_000;

/// A basic variable, and a form with it that is zero.
type Row = (Dimension, Relation);

pub(super) fn explore(base: &Base, problem: &Problem, goal: &Linear) -> Interval {
    // The variables are numbered: the dimensions, a slack variable for each constraint, the goal.
    let variable = |index: usize| Dimension(index as u64);
    let (mut ranges, mut rows) = (problem.ranges.clone(), Vec::<Row>::new());
    for (form, range) in problem.constraints.iter().chain([&(goal.clone(), Interval::ALL)]) {
        let slack = variable(ranges.len());
        let summands = form.summands().iter().map(|it| (variable(problem.place(it.0)), it.1));
        let row = Linear::new(summands.chain([(slack, -1)]));
        rows.extend(row.map(|row| (slack, (row, Interval::ZERO))));
        ranges.push(*range);
    }
    let (last, deadline) = (ranges.len() - 1, base.work.get() + MOST_WORK);
    rows.iter().for_each(|row| refine(base, row, &mut ranges));
    for entering in (0..ROUNDS).flat_map(|_| 0..last).map(variable) {
        base.charge(2 * rows.len());
        let can_leave = |row: &Row| row.0 != variable(last) && row.1.0.mentions(entering);
        let Some(oldest) = rows.iter().position(can_leave) else { continue };
        let pivot = (entering, rows.remove(oldest).1);
        refine(base, &pivot, &mut ranges);
        rows.retain_mut(|row| {
            if !row.1.0.mentions(entering) {
                return true;
            }
            let sum = cancel(entering, &row.1, &pivot.1).and_then(|sum| normalize(sum.0));
            sum.map(|sum| row.1 = sum).map(|()| refine(base, row, &mut ranges)).is_some()
        });
        rows.push(pivot);
        if base.work.get() > deadline {
            break;
        }
    }
    ranges[last]
}

fn refine(base: &Base, (basic, (form, _)): &Row, ranges: &mut [Interval]) {
    base.charge(12 + 4 * form.size());
    let others =
        form.evaluate(|it| if it == *basic { Interval::ZERO } else { ranges[it.0 as usize] });
    if let Some(implied) = (-others).divide_exactly(form.coefficient(*basic).into()) {
        ranges[basic.0 as usize] = implied.clamp(ranges[basic.0 as usize]);
    }
}
