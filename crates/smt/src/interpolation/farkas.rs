//! Interpolants of literals that have no rational solution.
//!
//! By Farkas's lemma a weighted sum of the constraints is `1 <= 0`. The sum up to a cut is an
//! interpolant, in which all but the shared leaves have cancelled, and the partial sums are inductive.

use invar_base::HashMap;
use invar_simplex::{Rational, Side, Simplex, Status};
use invar_terms::{Linear, TermId, Terms};

use super::Meter;
use super::bounds::SLICE;
use super::constraint::{Constraint, Relation, add_multiple};
use crate::Reason;

/// An interpolant after each group but the last, if the rationals refute the groups' linear literals.
pub(super) async fn interpolate(
    terms: &mut Terms,
    groups: &[Vec<TermId>],
    meter: &Meter<'_>,
) -> Result<Option<Vec<TermId>>, Reason> {
    let (mut simplex, mut variables) = (Simplex::default(), HashMap::default());
    let mut rows: Vec<(usize, Linear)> = Vec::new();
    for (group, literals) in groups.iter().enumerate() {
        for &literal in literals {
            let Some(Constraint { linear, relation }) = Constraint::of(terms, literal) else {
                continue;
            };
            let sides: &[Side] = match relation {
                Relation::AtMost => &[Side::Upper],
                Relation::Equal => &Side::BOTH,
                Relation::Distinct => continue,
            };
            let mut form = Vec::with_capacity(linear.monomials.len());
            for (leaf, factor) in &linear.monomials {
                let variable = *variables.entry(*leaf).or_insert_with(|| simplex.variable());
                form.push((variable, Rational::from(factor)));
            }
            let (row, limit) = (simplex.define(&form), -&Rational::from(&linear.constant));
            for &side in sides {
                // A new variable has no other bounds to contradict.
                _ = simplex.bound(row, side, limit.clone(), rows.len() as u32);
            }
            rows.push((group, linear));
        }
    }
    meter.burn(terms, 60 * rows.len() as u64).await?;
    loop {
        let status = simplex.check(SLICE);
        meter.burn(terms, simplex.take_work()).await?;
        match status {
            Status::Feasible => return Ok(None),
            Status::Infeasible => break,
            Status::Unfinished => {}
        }
    }

    let premises = simplex.premises();
    let scale =
        premises.iter().fold(Rational::ONE, |lcm, each| lcm.lcm(&each.weight.denominator()));
    let mut weights = vec![Rational::ZERO; rows.len()];
    for premise in premises {
        weights[premise.reason as usize] += &premise.side.signed(&(&premise.weight * &scale));
    }
    let (mut sum, mut sequence) = (Linear::default(), Vec::with_capacity(groups.len()));
    let mut rows = rows.iter().zip(&weights).peekable();
    for group in 0..groups.len() - 1 {
        while let Some(((_, linear), weight)) = rows.next_if(|((own, _), _)| *own == group) {
            add_multiple(&mut sum, &weight.numerator(), linear);
        }
        sequence.push(terms.at_most_zero(sum.clone()));
    }
    Ok(Some(sequence))
}
