//! Bounds a linear form by cancelling its dimensions against known relations. Every step is a sum
//! of valid inequalities, so the search may stop anywhere.

use crate::linear::scale;
use crate::{Dimension, Interval, Intervals, Lattice, Linear, Numeric};

/// How many forms one search expands.
const MOST_EXPANSIONS: usize = 16;

/// A form lies in a range.
pub(crate) type Relation = (Linear, Interval);

/// A combination of two relations in which `dimension`, which both have, cancels, and the
/// positive factor of the first.
pub(crate) fn cancel(dimension: Dimension, a: &Relation, b: &Relation) -> Option<(Relation, i64)> {
    let (in_a, in_b) = (a.0.coefficient(dimension), b.0.coefficient(dimension));
    let (ours, theirs) = (in_b.abs(), -in_a * in_b.signum());
    Some(((a.0.combine(ours, &b.0, theirs)?, scale(a.1, ours) + scale(b.1, theirs)), ours))
}

/// Says that a form less a multiple of the goal lies in a range.
type Step = (Relation, i64);

fn advance(&(relation, factor): &Step, dimension: Dimension, by: &Relation) -> Option<Step> {
    let (next, more) = cancel(dimension, &relation, by)?;
    Some((next, factor.checked_mul(more)?))
}

/// Of dimensions that an equality ties in pairs, keeps one. Otherwise each form would be found
/// again under all its spellings.
fn merge_aliases(
    intervals: &Intervals,
    relations: &mut Vec<Relation>,
    goal: &mut Step,
    work: &mut usize,
) {
    let is_alias = |(form, range): &Relation| form.size() == 2 && range.as_point().is_some();
    while let Some(index) = relations.iter().position(is_alias) {
        let alias = relations.remove(index);
        let dropped = alias.0.summands()[1].0;
        let own = cancel(dropped, &(Linear::of(dropped), intervals.range(dropped)), &alias);
        *work += 10 + relations.len();
        relations.retain_mut(|relation| {
            if relation.0.coefficient(dropped) == 0 {
                return true;
            }
            *work += 6;
            cancel(dropped, relation, &alias).map(|(sum, _)| *relation = sum).is_some()
        });
        let is_news = |(form, range): &Relation| {
            !form.evaluate(|each| intervals.range(each)).is_within(range)
        };
        relations.extend(own.map(|own| own.0).filter(is_news));
        if goal.0.0.coefficient(dropped) != 0 {
            *goal = advance(goal, dropped, &alias).unwrap_or(*goal);
        }
    }
}

/// The bounds, and the fuel that finding them cost. Short forms are expanded first.
pub(crate) fn search(
    intervals: &Intervals,
    known: &[Relation],
    goal: &Linear,
) -> (Interval, usize) {
    let evaluate = |form: &Linear| form.evaluate(|dimension| intervals.range(dimension));
    let (mut best, mut work) = (evaluate(goal), 8 + known.len() / 2);
    let is_related = |(form, _): &Relation| {
        goal.summands().iter().any(|summand| form.coefficient(summand.0) != 0)
    };
    if best.as_point().is_some() || !known.iter().any(is_related) {
        return (best, work);
    }
    // Returns whether nothing better can be found.
    let mut improve = |&((form, rest), factor): &Step| {
        let found = (evaluate(&form) - rest).divide_exactly(factor.into());
        best = found.and_then(|found| best.meet(found)).unwrap_or(best);
        best.as_point().is_some()
    };
    let (mut relations, mut first) = (known.to_vec(), ((*goal, Interval::ZERO), 1));
    merge_aliases(intervals, &mut relations, &mut first, &mut work);
    let mut steps = if improve(&first) { Vec::new() } else { vec![first] };
    'search: for next in 0..MOST_EXPANSIONS {
        let Some(shortest) = (next..steps.len()).min_by_key(|&index| steps[index].0.0.size())
        else {
            break;
        };
        steps[next..=shortest].rotate_right(1);
        let step @ ((current, _), _) = steps[next];
        for &(dimension, _) in current.summands() {
            work += relations.len() / 2;
            for relation in relations.iter().filter(|known| known.0.coefficient(dimension) != 0) {
                work += 8;
                let Some(found @ ((form, rest), _)) = advance(&step, dimension, relation) else {
                    continue;
                };
                if rest == Interval::ALL || form.size() > current.size().max(2) + 1 {
                    continue;
                }
                work += 12 + steps.len() / 4;
                if improve(&found) {
                    break 'search;
                }
                let is_tight = relation.1.high().abs_diff(relation.1.low()) <= 16;
                let is_covered = |seen: &Step| {
                    seen.0.0 == form && (seen.1 != found.1 || seen.0.1.is_within(&rest))
                };
                if (form.size() <= current.size() || is_tight) && !steps.iter().any(is_covered) {
                    steps.push(found);
                }
            }
        }
    }
    (best, work)
}
