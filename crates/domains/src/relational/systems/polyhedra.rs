//! The convex hull and the standard widening of polyhedra (Cousot and Halbwachs, 1978; Halbwachs,
//! 1979).
//!
//! A polyhedron is kept as constraints. Its vertices are found only for a merge, and only in the
//! *block* of dimensions that is connected to where the operands differ (Singh, Püschel and Vechev,
//! "Fast polyhedra abstract domain", 2017). The limits of C's types stay out of it, as each pair of
//! them would double the vertices. If the block or a description is too large, nothing is done,
//! and the merge is that of SubPolyhedra.

use invar_simplex::Rational;

use super::System;
use super::chernikova::{Cone, Vector, product};
use super::problem::dimensions_of;
use crate::relational::factor::tame;
use crate::relational::{Base, Merging};
use crate::term::distinct;
use crate::*;

const MOST_DIMENSIONS: usize = 24;
const MOST_CONSTRAINTS: usize = 64;
const MOST_FACETS: usize = 40;

/// Adds the facets of the hull to `merged`, or in a widening those that stay. Returns whether it
/// could.
pub(super) fn merge(
    operands: [&System; 2],
    merging: &Merging,
    changed: &[Dimension],
    merged: &mut System,
    base: &mut Base,
) -> bool {
    // A dimension of which one operand knows nothing is unbounded in the hull too.
    let is_known = |dimension: &Dimension| {
        let mut both = operands.iter().zip(merging.bases);
        both.all(|(system, base)| {
            system.is_related(*dimension) || tame(base.range(*dimension)) != Interval::ALL
        })
    };
    let seeds = changed.iter().copied().filter(is_known).collect();
    let Some((block, constraints)) = block(operands, base, seeds) else { return false };
    if block.len() < 2 {
        return true;
    }
    let given = [0, 1].map(|it| homogenise(merging.bases[it], &block, &constraints[it]));
    let length = block.len() + 1;
    let generators = |cone: &Cone| {
        cone.dual(base, length).filter(|it| it.rays.iter().any(|ray| ray[0].is_positive()))
    };
    let Some(earlier) = generators(&given[0]) else { return false };
    let Some(mut both) = generators(&given[1]) else { return false };
    both.lines.extend(earlier.lines.iter().cloned());
    both.rays.splice(0..0, earlier.rays.iter().cloned());
    let hull = both.dual(base, length).filter(|hull| hull.rays.len() <= MOST_FACETS);
    let Some(mut hull) = hull else { return false };
    if !matches!(merging.how, Merge::Join) {
        widen(base, &mut hull, &given[0], &earlier);
    }
    let equalities = hull.lines.iter().map(|line| (line, true));
    for (vector, is_equality) in equalities.chain(hull.rays.iter().map(|ray| (ray, false))) {
        // A facet has many spellings, and the solved one is the same in every round.
        let facet = relation(&block, vector, is_equality);
        if let Some(facet) = facet.and_then(|it| merged.equalities.reduce(base, &it)) {
            merged.store(base, facet, false).ok();
        }
    }
    true
}

/// The least set of dimensions with the seeds that no constraint of either operand leaves, and the
/// constraints of each on it.
fn block<'a>(
    operands: [&'a System; 2],
    base: &Base,
    mut block: Vec<Dimension>,
) -> Option<(Vec<Dimension>, [Vec<&'a Relation>; 2])> {
    while block.len() <= MOST_DIMENSIONS {
        let near = operands.map(|system| system.neighbourhood(base, &block, MOST_CONSTRAINTS));
        if near.iter().any(|each| !each.is_complete) {
            break;
        }
        let constraints = near.map(|each| each.constraints);
        let wider = distinct([dimensions_of(&constraints.concat()), block.clone()].concat());
        if wider.len() == block.len() {
            return Some((block, constraints));
        }
        block = wider;
    }
    None
}

/// The constraints of the cone over a polyhedron. The first entry of a vector is its constant.
fn homogenise(base: &Base, block: &[Dimension], constraints: &[&Relation]) -> Cone {
    let vector = |form: &Linear, sign: i64, constant: i128| -> Vector {
        let entries = block.iter().map(|&each| (sign * form.coefficient(each)).into());
        [Rational::from_i128(constant)].into_iter().chain(entries).collect()
    };
    let mut cone = Cone { lines: Vec::new(), rays: vec![vector(&Linear::default(), 0, 1)] };
    let ranges: Vec<Relation> = block.iter().map(|&it| (Linear::of(it), base.range(it))).collect();
    for (form, range) in constraints.iter().copied().chain(&ranges) {
        base.charge(10 + 2 * block.len());
        if let Some(value) = range.as_point() {
            cone.lines.push(vector(form, 1, -value));
            continue;
        }
        let range = tame(*range);
        let sides = [(1, -range.low()), (-1, range.high())].into_iter();
        cone.rays.extend(sides.filter(|it| it.1 != INFINITY).map(|it| vector(form, it.0, it.1)));
    }
    cone
}

/// `None` if a number is too large.
fn relation(block: &[Dimension], vector: &Vector, is_equality: bool) -> Option<Relation> {
    let coefficients = vector[1..].iter().map(|entry| i64::try_from(entry.to_i128()?).ok());
    let form = Linear::new(block.iter().copied().zip(coefficients.collect::<Option<Vec<_>>>()?))?;
    let least = vector[0].to_i128()?.checked_neg()?;
    Some((form, if is_equality { Interval::point(least) } else { Interval::at_least(least) }))
}

/// Keeps the facets of the hull that could replace a constraint of the earlier operand without
/// changing it: those that its generators saturate just as they do one of its facets or equalities.
fn widen(base: &Base, hull: &mut Cone, constraints: &Cone, generators: &Cone) {
    let saturated = |constraint: &Vector| {
        let each = generators.rays.iter().map(|ray| product(base, constraint, ray).is_zero());
        each.fold(0u128, |set, is_saturated| set << 1 | u128::from(is_saturated))
    };
    let all = saturated(&Vector::new());
    // The first constraint only says that the constant is positive.
    let faces: Vec<u128> = constraints.rays[1..].iter().map(saturated).collect();
    let is_facet = |face: u128| {
        faces.contains(&face)
            && !faces.iter().any(|&it| it != face && it != all && it & face == face)
    };
    hull.rays.retain(|facet| Some(saturated(facet)).is_some_and(|it| it == all || is_facet(it)));
}
