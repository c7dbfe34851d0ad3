//! Bounds a linear form by cancelling its dimensions against known relations. Every step is a sum
//! of valid inequalities, so the search may stop anywhere.

use super::Base;
use crate::linear::{Rewriting, cancel};
use crate::{Interval, Lattice, Linear, Relation};

/// How many forms one search expands.
const MOST_EXPANSIONS: usize = 16;

/// Of dimensions that an equality ties in pairs, keeps one. Otherwise each form would be found
/// again under all its spellings.
fn merge_aliases(base: &Base, relations: &mut Vec<Relation>, goal: &mut Rewriting) {
    let is_alias = |(form, range): &Relation| form.size() == 2 && range.as_point().is_some();
    while let Some(index) = relations.iter().position(is_alias) {
        let alias = relations.remove(index);
        let dropped = alias.0.summands()[1].0;
        let own = cancel(dropped, &(Linear::of(dropped), base.range(dropped)), &alias);
        base.charge(7 + relations.len());
        relations.retain_mut(|relation| {
            if !relation.0.mentions(dropped) {
                return true;
            }
            base.charge(6);
            cancel(dropped, relation, &alias).map(|(sum, _)| *relation = sum).is_some()
        });
        relations.extend(own.map(|own| own.0).filter(|own| !base.implies(own)));
        if goal.form().mentions(dropped)
            && let Some(next) = goal.cancel(dropped, &alias)
        {
            *goal = next;
        }
    }
}

/// Short forms are expanded first.
pub(crate) fn search(base: &Base, known: &[Relation], goal: &Linear) -> Interval {
    let evaluate = |form: &Linear| form.evaluate(|dimension| base.range(dimension));
    let mut best = evaluate(goal);
    base.charge(8 + known.len() / 2);
    let is_related = |(form, _): &Relation| goal.dimensions().any(|each| form.mentions(each));
    if best.as_point().is_some() || !known.iter().any(is_related) {
        return best;
    }
    // Returns whether nothing better can be found.
    let mut improve = |step: &Rewriting| {
        let found = step.conclude(evaluate(step.form()));
        best = found.and_then(|found| best.meet(found)).unwrap_or(best);
        best.as_point().is_some()
    };
    let (mut relations, mut first) = (known.to_vec(), Rewriting::of(goal));
    merge_aliases(base, &mut relations, &mut first);
    let mut steps = if improve(&first) { Vec::new() } else { vec![first] };
    'search: for next in 0..MOST_EXPANSIONS {
        let Some(shortest) = (next..steps.len()).min_by_key(|&index| steps[index].form().size())
        else {
            break;
        };
        steps[next..=shortest].rotate_right(1);
        let step = steps[next].clone();
        let size = step.form().size();
        for dimension in step.form().dimensions() {
            base.charge(relations.len() / 2);
            for relation in relations.iter().filter(|known| known.0.mentions(dimension)) {
                base.charge(8);
                let Some(found) = step.cancel(dimension, relation) else { continue };
                let (form, rest) = &found.relation;
                if *rest == Interval::ALL || form.size() > (size.max(2) + 1).min(size.max(4)) {
                    continue;
                }
                base.charge(12 + steps.len() / 4);
                if improve(&found) {
                    break 'search;
                }
                let is_tight = relation.1.high().abs_diff(relation.1.low()) <= 16;
                let is_covered = |seen: &Rewriting| {
                    seen.form() == form
                        && (seen.factor != found.factor || seen.relation.1.is_within(rest))
                };
                if (form.size() <= size || is_tight) && !steps.iter().any(is_covered) {
                    steps.push(found);
                }
            }
        }
    }
    best
}
