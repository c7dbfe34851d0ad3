//! Hints (Laviron and Logozzo, "Refining abstract interpretation-based static analyses with hints",
//! 2009): forms that a merge tries to bound, though neither operand has a slack variable for them.
//!
//! A hint is only a guess at a direction. Its bounds always come from reducing both operands.

use super::System;
use crate::relational::factor::tame;
use crate::relational::table::Table;
use crate::relational::{Base, Merging, pairs};
use crate::*;

/// How many of the program's forms one merge tries, beside two for each dimension that differs.
const MOST_FORMS: usize = 48;
/// How many dimensions are tried in pairs.
const MOST_DIMENSIONS: usize = 6;
/// In a guess, only one coefficient may be larger.
const PLAIN: u64 = 4;

/// Whether a slope could be a rate of the program, and is no accident of the constants at hand.
pub(super) fn is_plain(form: &Linear) -> bool {
    form.summands().iter().filter(|summand| summand.1.unsigned_abs() > PLAIN).nth(1).is_none()
}

/// The conditions and annotations that mention a dimension on which the operands differ.
pub(super) fn of_program(forms: &Table, changed: &[Dimension]) -> Vec<Linear> {
    let mut found = Vec::new();
    for &dimension in changed {
        let is_first = |form: &Linear| {
            form.dimensions()
                .take_while(|&it| it < dimension)
                .all(|it| changed.binary_search(&it).is_err())
        };
        let own = forms.mentioning(dimension).map(|hint| &hint.0).filter(|form| is_first(form));
        found.extend(own.take(MOST_FORMS + 2 * changed.len() - found.len()).cloned());
    }
    found
}

/// A few dimensions whose bounds move, none of which the merged equalities tie to another.
pub(super) fn independent(merged: &System, base: &Base, merging: &Merging) -> Vec<Dimension> {
    let (mut found, mut solved) = (Vec::new(), Vec::new());
    for &dimension in merging.moved {
        let [a, b] = merging.bases.map(|each| tame(each.range(dimension)));
        if found.len() == MOST_DIMENSIONS {
            break;
        }
        if a != b && a != Interval::ALL && b != Interval::ALL {
            let form = merged.equalities.rewrite(base, &Linear::of(dimension)).relation.0;
            let form = form.normalize().0;
            if !solved.contains(&form) {
                solved.push(form);
                found.push(dimension);
            }
        }
    }
    found
}

/// The forms of octagons.
pub(super) fn templates(dimensions: &[Dimension]) -> Vec<Linear> {
    pairs::templates(dimensions, usize::MAX / 2)
}

/// For each two dimensions, the slanted edges of the convex hull of their two boxes. One joins like
/// corners of the boxes, if one box is further out across and the other further out upwards.
pub(super) fn planar_hulls(boxes: &[(Dimension, [Interval; 2])]) -> Vec<Linear> {
    // How much further out the second range is at each end.
    let gains = |ranges: [Interval; 2]| {
        let [a, b] = ranges.map(tame);
        [(-1, -a.low(), -b.low()), (1, a.high(), b.high())].map(|(sign, first, second)| {
            let is_finite = first != INFINITY && second != INFINITY;
            (sign, if is_finite { (second - first) as i64 } else { 0 })
        })
    };
    let mut forms = Vec::new();
    for (index, &(y, up)) in boxes.iter().enumerate() {
        for &(x, across) in &boxes[..index] {
            for (x_sign, x_gain) in gains(across) {
                let opposed =
                    gains(up).into_iter().filter(|it| it.1.signum() * x_gain.signum() < 0);
                forms.extend(opposed.filter_map(|(y_sign, y_gain)| {
                    let normal = [(x, x_sign * y_gain.abs()), (y, y_sign * x_gain.abs())];
                    Linear::new(normal)
                }));
            }
        }
    }
    forms
}
