//! The projection of a product on two dimensions, for drawing.

use invar_report::Piece;

use super::Product;
use crate::*;

/// Beyond it, the unions of both dimensions are drawn as their hulls.
const MOST_PIECES: usize = 64;

/// Adds the sides `low <= a * x + b * y <= high`, but for those that `plain` has too.
fn add_sides(sides: &mut Vec<[i64; 3]>, [a, b]: [i64; 2], range: Interval, plain: Interval) {
    for (sign, bound, limit) in [(1, range.high(), plain.high()), (-1, -range.low(), -plain.low())]
    {
        if let Some(bound) = i64::try_from(bound).ok().filter(|_| bound < limit) {
            sides.push([sign * a, sign * b, bound]);
        }
    }
}

impl Product {
    /// Each axis comes with the limits of its type. A side at such a limit is left out, unless
    /// that is 0 or 1.
    pub fn shadow(&self, axes: [(Dimension, Interval); 2]) -> Vec<Piece> {
        let [(x, _), (y, _)] = axes;
        let terms =
            axes.map(|(each, limits)| Term::dimension(each, self.range(each).clamp(limits)));
        let values = terms.each_ref().map(|term| self.scalar(term));
        let ranges = [0, 1].map(|axis| values[axis].range().clamp(terms[axis].range));
        let mut slanted = Vec::new();
        for [a, b] in self.directions(x, y) {
            let [first, second] = [(0, a), (1, b)].map(|(axis, factor)| {
                terms[axis].clone().within(ranges[axis]).times(factor.into())
            });
            let sum = first.plus(&second);
            add_sides(&mut slanted, [a, b], self.bound(&sum), sum.range);
        }
        let congruences = values.each_ref().map(|values| {
            let (modulus, remainder) = values.congruence().unwrap_or((1, 0));
            [modulus as i64, remainder as i64]
        });
        let is_many = values[0].pieces().len() * values[1].pieces().len() > MOST_PIECES;
        let [across, up] = [0, 1].map(|axis| {
            if is_many { std::slice::from_ref(&ranges[axis]) } else { values[axis].pieces() }
        });
        let mut pieces = Vec::new();
        for parts in across.iter().flat_map(|&a| up.iter().map(move |&b| [a, b])) {
            let mut sides = Vec::new();
            for (axis, direction) in [[1, 0], [0, 1]].into_iter().enumerate() {
                let limits = axes[axis].1;
                let margin = |limit: i128| i128::from(limit.abs() <= 1);
                let plain = limits + Interval::new(-margin(limits.low()), margin(limits.high()));
                add_sides(&mut sides, direction, parts[axis].clamp(limits), plain);
            }
            sides.extend(&slanted);
            pieces.push(Piece { sides, congruences });
        }
        pieces
    }

    /// The normals of the slanted sides that the shadow may have.
    fn directions(&self, x: Dimension, y: Dimension) -> Vec<[i64; 2]> {
        if self.factors.is_empty() || x == y {
            return Vec::new();
        }
        let mut projected = self.clone();
        for other in self.dimensions(0..=u64::MAX).into_iter().filter(|&it| it != x && it != y) {
            projected.forget(other);
        }
        let mut directions = vec![[1, -1], [1, 1]];
        for (form, _) in projected.relations() {
            let (a, b) = (form.coefficient(x), form.coefficient(y));
            let direction = [a.abs(), b * a.signum()];
            if !directions.contains(&direction) {
                directions.push(direction);
            }
        }
        directions
    }
}
