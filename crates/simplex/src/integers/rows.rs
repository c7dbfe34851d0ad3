//! Integer reasoning on one row of the tableau: patching, the GCD test and Gomory's cut.
//!
//! Non-basic variables move to a bound or by a whole step, so their values are whole, except after a
//! detour. A fractional one has no row, and can only be branched on.

use super::Cut;
use crate::tableau::Entry;
use crate::{Form, Rational, Reason, Side, Simplex, Variable, content};

/// Cuts with larger coefficients slow the simplex down more than they help.
const LARGEST_CUT_COEFFICIENT: i64 = 1 << 12;

/// Makes values whole by moving non-basic variables, where that breaks no bound and no other whole
/// value. Returns the variables without a definition that stay fractional.
pub(super) fn patch(simplex: &mut Simplex) -> Vec<Variable> {
    simplex.tableau.work += simplex.states.len() as u64 / 2;
    let mut fractional: Vec<_> = simplex.fractional().collect();
    for &basic in &fractional {
        let Some(row) = simplex.tableau.row_of(basic).filter(|_| simplex.is_fractional(basic))
        else {
            continue;
        };
        let excess = (&simplex.states[basic].value * &row.scale).modulo(&row.scale);
        let mut work = 0;
        let found = row.entries.iter().find_map(|entry| {
            if simplex.states[entry.variable].is_fixed() {
                return None;
            }
            work += 10 * row.scale.cost() + 4 * simplex.tableau.column(entry.variable).len() as u64;
            let (least, period) = solve_congruence(&entry.coefficient, &-&excess, &row.scale)?;
            let mut steps = [&least - &period, least];
            if steps[1] < steps[0].abs() {
                steps.reverse();
            }
            let step = steps.into_iter().find(|step| simplex.permits(entry.variable, step))?;
            Some((entry.variable, step))
        });
        simplex.tableau.work += work;
        if let Some((variable, step)) = found {
            simplex.shift(variable, &step);
        }
    }
    fractional.retain(|&x| simplex.is_fractional(x));
    fractional
}

/// The least `x >= 0` with `factor * x = target` modulo `modulus`, and the period of the solutions.
fn solve_congruence(
    factor: &Rational,
    target: &Rational,
    modulus: &Rational,
) -> Option<(Rational, Rational)> {
    // Each pair is a remainder, and the multiple of `factor` that leaves it.
    let mut old = (modulus.clone(), Rational::ZERO);
    let mut new = (factor.modulo(modulus), Rational::ONE);
    while !new.0.is_zero() {
        let remainder = old.0.modulo(&new.0);
        let quotient = (&old.0 - &remainder).divide_exactly(&new.0);
        let next = (remainder, &old.1 - &(&quotient * &new.1));
        old = std::mem::replace(&mut new, next);
    }
    let multiple = Some(target / &old.0).filter(Rational::is_integer)?;
    let period = modulus.divide_exactly(&old.0);
    Some(((&multiple * &old.1).modulo(&period), period))
}

/// The reasons why a row has no integer solution, if divisibility shows it: the terms with the least
/// coefficient are confined by their bounds, and all others add up to a multiple of their divisor.
pub(super) fn gcd_test(simplex: &mut Simplex, basic: Variable) -> Option<Vec<Reason>> {
    simplex.tableau.work += 4 * simplex.tableau.row_of(basic)?.entries.len() as u64;
    let row = simplex.tableau.row_of(basic)?;
    let state = |entry: &Entry| &simplex.states[entry.variable];
    let loose = row.entries.iter().filter(|entry| !state(entry).is_fixed());
    let least = loose.map(|entry| entry.coefficient.abs()).min();
    [None, least].into_iter().find_map(|least| {
        let is_confined =
            |entry: &&Entry| state(entry).is_fixed() || Some(entry.coefficient.abs()) == least;
        let others = row.entries.iter().filter(|entry| !is_confined(entry));
        let divisor =
            others.fold(row.scale.clone(), |common, entry| common.gcd(&entry.coefficient));
        let confined = (row.entries.iter().filter(is_confined))
            .filter(|entry| !entry.coefficient.is_multiple_of(&divisor));
        let extreme = |side: Side| {
            let sum = confined.clone().try_fold(Rational::ZERO, |sum, entry| {
                Some(
                    &sum + &(&entry.coefficient
                        * state(entry).limit(side.times(&entry.coefficient))?),
                )
            })?;
            Some(side.tighten(&(&sum / &divisor)))
        };
        (extreme(Side::Lower)? > extreme(Side::Upper)?)
            .then(|| confined.flat_map(|entry| simplex.reasons(entry.variable)).collect())
    })
}

/// Gomory's mixed-integer cut from the row of a fractional variable. There is none unless each
/// variable with a fractional rate is at a bound.
pub(super) fn gomory_cut(simplex: &mut Simplex, basic: Variable) -> Option<Cut> {
    simplex.tableau.work += 40 * simplex.tableau.row_of(basic)?.entries.len() as u64;
    let row = simplex.tableau.row_of(basic)?;
    let excess = simplex.states[basic].value.fraction();
    let (mut form, mut limit, mut reasons) = (Form::new(), Rational::ONE, Vec::new());
    for Entry { variable, coefficient, .. } in &row.entries {
        let (state, rate) = (&simplex.states[*variable], coefficient / &row.scale);
        if !state.value.is_integer() {
            return None;
        }
        if rate.is_integer() {
            continue;
        }
        if state.is_fixed() {
            reasons.extend(simplex.reasons(*variable));
            continue;
        }
        let side = Side::BOTH.into_iter().find(|&side| !state.can_move(side))?;
        reasons.push(simplex.limit(*variable, side)?.1);
        // The cut is a weighted sum of the distances from the bounds, and is at least one.
        let part = side.signed(&rate).fraction();
        let weight = if part <= excess {
            &part / &excess
        } else {
            &(&Rational::ONE - &part) / &(&Rational::ONE - &excess)
        };
        let factor = side.opposite().signed(&weight);
        limit += &(&factor * &state.value);
        form.push((*variable, factor));
    }
    let mut form = simplex.expand(&form);
    let divisor = Some(content(&form)).filter(Rational::is_positive)?;
    form.iter_mut().for_each(|(_, factor)| *factor = &*factor / &divisor);
    let is_small = form.iter().all(|(_, factor)| factor.abs() <= LARGEST_CUT_COEFFICIENT.into());
    is_small.then(|| Cut { form, side: Side::Lower, limit: (&limit / &divisor).ceil(), reasons })
}
