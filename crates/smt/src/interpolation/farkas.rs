//! Interpolants of literals that have no rational solution.
//!
//! By Farkas's lemma a weighted sum of the constraints is `1 <= 0`. The sum up to a cut is an
//! interpolant, in which all but the shared leaves have cancelled, and the partial sums are inductive.

use invar_base::{IndexSet, Int};
use invar_simplex::{Form, Rational, Side, Simplex, Status, Variable};
use invar_terms::{Linear, TermId, Terms};

use super::Meter;
use super::bounds::SLICE;
use super::constraint::{Constraint, Relation, add_multiple};
use crate::Reason;

struct Row {
    group: usize,
    constraint: Constraint,
    /// Its monomials, over numbered leaves.
    form: Form,
}

/// An interpolant after each group but the last, if the rationals refute the groups' linear literals.
pub(super) async fn interpolate(
    terms: &mut Terms,
    groups: &[Vec<TermId>],
    meter: &Meter<'_>,
) -> Result<Option<Vec<TermId>>, Reason> {
    let (mut leaves, mut rows) = (IndexSet::default(), Vec::new());
    for (group, literals) in groups.iter().enumerate() {
        for constraint in literals.iter().filter_map(|&literal| Constraint::of(terms, literal)) {
            if constraint.relation != Relation::Distinct {
                let monomials = constraint.linear.monomials.iter();
                let form = monomials.map(|(leaf, factor)| {
                    (Variable::new(leaves.insert_full(*leaf).0), factor.into())
                });
                rows.push(Row { group, form: form.collect(), constraint });
            }
        }
    }
    meter.burn(terms, 60 * rows.len() as u64).await?;
    let seeds = [0, rows.len().saturating_sub(1)];
    let mut weights = seeds.into_iter().find_map(|seed| cancel(&rows, leaves.len(), seed));
    if weights.is_none() {
        let mut simplex = load(&rows, leaves.len());
        loop {
            let status = simplex.check(SLICE);
            meter.burn(terms, simplex.take_work()).await?;
            match status {
                Status::Feasible => return Ok(None),
                Status::Infeasible => break,
                Status::Unfinished => {}
            }
        }
        let weights = weights.insert(vec![Rational::ZERO; rows.len()]);
        for premise in simplex.premises() {
            weights[premise.reason as usize] += &premise.side.signed(&premise.weight);
        }
    }
    Ok(weights.map(|weights| partial_sums(terms, &rows, &weights, groups.len() - 1)))
}

/// Farkas coefficients in linear time, where pivoting along a chain of assignments takes quadratic.
/// Row `seed` gets the weight 1, and a leaf that has one row left fixes the weight of that row.
fn cancel(rows: &[Row], leaves: usize, seed: usize) -> Option<Vec<Rational>> {
    /// The count and the exclusive or of the rows without a weight, and the sum over the others.
    #[derive(Clone, Default)]
    struct Column(usize, usize, Rational);

    let mut columns = vec![Column::default(); leaves];
    for (place, row) in rows.iter().enumerate() {
        for (leaf, _) in &row.form {
            let Column(count, places, _) = &mut columns[leaf.index()];
            (*count, *places) = (*count + 1, *places ^ place);
        }
    }
    let (mut weights, mut total) = (vec![Rational::ZERO; rows.len()], Rational::ZERO);
    let (mut place, mut weight, mut ready) = (seed, Rational::ONE, Vec::new());
    loop {
        let Row { constraint, form, .. } = rows.get(place)?;
        if weight.is_negative() && constraint.relation == Relation::AtMost {
            return None;
        }
        for (leaf, factor) in form {
            let Column(count, places, sum) = &mut columns[leaf.index()];
            (*count, *places) = (*count - 1, *places ^ place);
            *sum += &(&weight * factor);
            ready.extend((*count == 1).then_some(*leaf));
        }
        total += &(&weight * &Rational::from(&constraint.linear.constant));
        weights[place] = weight;
        while ready.pop_if(|leaf| columns[leaf.index()].0 == 0).is_some() {}
        let Some(leaf) = ready.pop() else { break };
        let Column(_, last, sum) = &columns[leaf.index()];
        let (_, factor) = rows[*last].form.iter().find(|(own, _)| *own == leaf)?;
        (place, weight) = (*last, -&(sum / factor));
    }
    (total.is_positive() && columns.iter().all(|column| column.2.is_zero())).then_some(weights)
}

fn load(rows: &[Row], leaves: usize) -> Simplex {
    let mut simplex = Simplex::default();
    (0..leaves).for_each(|_| _ = simplex.variable());
    for (place, Row { constraint, form, .. }) in rows.iter().enumerate() {
        let (sum, limit) = (simplex.define(form), -&Rational::from(&constraint.linear.constant));
        // A new variable has no other bounds to contradict.
        if constraint.relation == Relation::Equal {
            _ = simplex.bound(sum, Side::Lower, limit.clone(), place as u32);
        }
        _ = simplex.bound(sum, Side::Upper, limit, place as u32);
    }
    simplex
}

/// Where the sums leave slack, one that is like the sum before it is made no stronger than that.
/// So `x = 0; x++; x++; x < 0` gives `x >= 0` at each cut, which may be an invariant.
fn partial_sums(terms: &mut Terms, rows: &[Row], weights: &[Rational], cuts: usize) -> Vec<TermId> {
    let scale = weights.iter().fold(Rational::ONE, |lcm, weight| lcm.lcm(&weight.denominator()));
    let mut sums = vec![Linear::default(); cuts + 1];
    for (row, weight) in rows.iter().zip(weights) {
        add_multiple(&mut sums[row.group], &(weight * &scale).numerator(), &row.constraint.linear);
    }
    let mut slack = sums.iter().map(|sum| &sum.constant).sum::<Int>() - Int::ONE;
    let (mut before, mut sequence) = (Linear::default(), Vec::with_capacity(cuts));
    for mut sum in sums.into_iter().take(cuts) {
        add_multiple(&mut sum, &Int::ONE, &before);
        let gain = &sum.constant - &before.constant;
        if gain > Int::ZERO && gain <= slack && are_alike(&sum, &before) {
            sum.constant -= &gain;
            slack -= gain;
        }
        sequence.push(terms.at_most_zero(sum.clone()));
        before = sum;
    }
    sequence
}

/// Whether two sums may be one form over different versions of its variables.
fn are_alike(a: &Linear, b: &Linear) -> bool {
    let total = |sum: &Linear| sum.monomials.iter().map(|(_, factor)| factor).sum::<Int>();
    !a.monomials.is_empty() && a.monomials.len() == b.monomials.len() && total(a) == total(b)
}
