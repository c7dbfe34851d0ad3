//! The join and the widening of SubPolyhedra (Laviron and Logozzo, "SubPolyhedra: a (more) scalable
//! approach to infer linear inequalities", 2009).
//!
//! 1. Each operand gets the slack variables of the other.
//! 2. Both are reduced, which bounds those.
//! 3. Equalities are joined with equalities, and intervals with intervals.
//! 4. What that has dropped is recovered, and other hints are tried, as new slack variables.
//!
//! What both operands have alike is not looked at, so a merge costs what differs. A forced widening
//! does not reduce its earlier operand, and adds no slack variable.

use invar_report::Hint;

use super::reduction::Reducer;
use super::{System, hints, polyhedra};
use crate::relational::factor::tame;
use crate::relational::relations::{Motion, motions, slopes};
use crate::relational::table::Table;
use crate::relational::{Base, Merging};
use crate::term::distinct;
use crate::*;

/// How many slopes one merge tries, beside one for each range that moves.
const MOST_SLOPES: usize = 12;

/// A hint is not tried if two of its dimensions are in this many slack variables. State machines
/// would otherwise tie all their flags together, and every question would be about all of them.
const CROWD: usize = 5;
/// The same for a slack variable that only one operand has.
const LARGE_CROWD: usize = 12;
/// A longer equality that a join drops is mostly an accident of several constants.
const LONGEST_RECOVERED: usize = 5;

/// A merge in progress.
struct Merger<'a> {
    merging: &'a Merging<'a>,
    reducers: [Reducer<'a>; 2],
    merged: System,
    /// The forms that have been tried, solved by the merged equalities.
    tried: Table,
    /// How the bounds of the slack variables differ.
    motions: Vec<Motion>,
}

pub(super) fn merge<'a>(
    operands: [&'a System; 2],
    merging: &'a Merging,
    base: &mut Base,
) -> System {
    let ([a, b], [ours, theirs]) = (operands, merging.bases);
    let (equalities, mut dropped) = a.equalities.join(&b.equalities, merging, base);
    let mut merger = Merger {
        merging,
        reducers: [Reducer::new(a, ours), Reducer::new(b, theirs)],
        merged: System { equalities, answer: None.into(), ..a.clone() },
        tried: Table::default(),
        motions: Vec::new(),
    };
    let own = a.slacks.apart_from(base, &b.slacks);
    if merging.is_forced() {
        for (_, (form, range)) in own {
            let range = merging.bounds(range, merger.reducers[1].bound(&form));
            merger.merged.slacks.set(base, (form, range));
        }
        return merger.merged;
    }
    let added = b.slacks.apart_from(base, &a.slacks).into_iter();
    let added = added.filter(|(_, slack)| a.slacks.bounds(&slack.0).is_none());
    let slacks: Vec<Linear> = own.into_iter().chain(added).map(|(_, slack)| slack.0).collect();
    slacks.iter().for_each(|it| merger.merged.slacks.set(base, (it.clone(), Interval::ALL)));
    let theirs_only = b.equalities.rows.apart_from(base, &a.equalities.rows);
    dropped.extend(theirs_only.into_iter().map(|(_, row)| row.0));
    let differing = slacks.iter().chain(&dropped).flat_map(Linear::dimensions);
    let changed = distinct(differing.chain(merging.moved.iter().copied()).collect());

    let method = &a.method;
    let is_join = matches!(merging.how, Merge::Join);
    let is_hull =
        method.is_convex && polyhedra::merge(operands, merging, &changed, &mut merger.merged, base);
    for form in slacks {
        merger.merge_slack(base, operands, form, is_hull && is_join);
    }
    if method.uses(Hint::Program) && !(is_hull && is_join) {
        let forms = hints::of_program(&method.hints, &changed);
        forms.into_iter().for_each(|form| merger.try_hint(base, form, LARGE_CROWD, true));
    }
    if method.uses(Hint::Dropped) && !is_hull {
        dropped.retain(|form| form.size() <= LONGEST_RECOVERED);
        dropped.into_iter().for_each(|form| merger.try_hint(base, form, CROWD, true));
    }
    if !is_hull {
        merger.guess(base);
    }
    merger.merged
}

impl Merger<'_> {
    /// The bounds of a form in both operands. The one that looks tighter is only reduced if that
    /// can improve the result.
    fn bounds(&mut self, base: &Base, form: &Linear) -> [Interval; 2] {
        let mut bounds = self.reducers.each_ref().map(|reducer| reducer.glance(form));
        let looser = usize::from(tame(bounds[0]).is_within(&tame(bounds[1])));
        bounds[looser] = self.reducers[looser].bound(form);
        let is_settled = bounds[1 - looser].is_within(&bounds[looser])
            || base.evaluate(form).is_within(&bounds[looser]);
        if !is_settled {
            bounds[1 - looser] = self.reducers[1 - looser].bound(form);
        }
        bounds
    }

    fn is_crowded(&self, base: &Base, form: &Linear, crowd: usize) -> bool {
        base.charge(3 * form.size());
        form.dimensions().filter(|&each| self.merged.slacks.degree(each) >= crowd).nth(1).is_some()
    }

    /// Notes a form, and returns whether it is a new one that the equalities do not reduce to a
    /// single dimension.
    fn is_new(&mut self, base: &Base, form: &Linear) -> bool {
        let solved = self.merged.equalities.rewrite(base, form).relation.0.normalize().0;
        let is_new = solved.size() > 1 && self.tried.bounds(&solved).is_none();
        if is_new {
            self.tried.set(base, (solved, Interval::ZERO));
        }
        is_new
    }

    /// `is_covered` says that a hull has been taken, which leaves little to add.
    fn merge_slack(
        &mut self,
        base: &mut Base,
        operands: [&System; 2],
        form: Linear,
        is_covered: bool,
    ) {
        let stored = operands.map(|system| system.slacks.bounds(&form));
        if stored.contains(&None) && self.is_crowded(base, &form, LARGE_CROWD) {
            return;
        }
        self.is_new(base, &form);
        let [a, b] = self.bounds(base, &form);
        // Where the reduced bound still grows, the stored one may be stable.
        let stable = self.merging.bounds(stored[0].unwrap_or(Interval::ALL), b);
        let range = stable.clamp(self.merging.bounds(a, b));
        // A bound as far out as a type's limit is only kept on a side that the program bounds.
        let wanted = stored.into_iter().flatten().fold(tame(range), |wanted, given| {
            let low = if given.low() > -INFINITY { range.low() } else { wanted.low() };
            Interval::new(low, if given.high() < INFINITY { range.high() } else { wanted.high() })
        });
        self.motions.push((form.clone(), a, b));
        let slack = (form, wanted);
        match self.merged.equalities.reduce(base, &slack) {
            // Where the equalities stay, a range says it all.
            Some(solved) if solved.0.size() < 2 => drop(base.admit(solved)),
            _ if is_covered => self.merged.store_if_news(base, slack),
            _ => drop(self.merged.store(base, slack, !stored.contains(&None))),
        }
    }

    /// One that `is_favoured` is kept even if it follows from others, since a widening may take
    /// those away.
    fn try_hint(&mut self, base: &mut Base, form: Linear, crowd: usize, is_favoured: bool) {
        let form = form.normalize().0;
        if self.is_crowded(base, &form, crowd) || !self.is_new(base, &form) {
            return;
        }
        let [a, b] = self.bounds(base, &form);
        let range = tame(self.merging.bounds(a, b));
        if is_favoured {
            self.motions.push((form.clone(), a, b));
            self.merged.store(base, (form, range), false).ok();
        } else {
            self.merged.store_if_news(base, (form, range));
        }
    }

    /// The hints that come from no constraint of either operand.
    fn guess(&mut self, base: &mut Base) {
        let method = self.merged.method.clone();
        let moved = hints::independent(&self.merged, base, self.merging);
        let mut forms = Vec::new();
        if method.uses(Hint::Templates) {
            forms.extend(hints::templates(&moved));
        }
        if method.uses(Hint::Hulls) {
            let boxes: Vec<_> = moved
                .iter()
                .map(|&it| (it, self.reducers.each_mut().map(|each| each.bound(&Linear::of(it)))))
                .collect();
            forms.extend(hints::planar_hulls(&boxes));
            let mut all = motions(self.merging);
            all.append(&mut self.motions);
            forms.extend(
                slopes(&all, MOST_SLOPES + self.merging.moved.len()).into_iter().map(|line| line.0),
            );
        }
        for form in forms.into_iter().map(|form| form.normalize().0).filter(hints::is_plain) {
            self.try_hint(base, form, CROWD, false);
        }
    }
}
