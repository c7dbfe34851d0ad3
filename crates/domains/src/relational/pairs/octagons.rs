//! Octagons (Miné, "The octagon abstract domain", 2006): any bounds on `x - y` and `x + y`.

use super::Shape;
use crate::relational::Merging;
use crate::{Dimension, Interval, Linear};

/// How many pairs of dimensions a merge looks at, beside those that have an edge.
const MOST_PAIRS: usize = 800;

pub(crate) static OCTAGONS: Shape = Shape { express: |_, range| range, guess };

/// Two boxes have an octagonal hull, with slanted sides between any two ranges that both move.
fn guess(merging: &Merging) -> Vec<Linear> {
    let is_bounded =
        |each: &Dimension| merging.bases.iter().all(|it| it.range(*each) != Interval::ALL);
    templates(&merging.moved.iter().copied().filter(is_bounded).collect::<Vec<_>>(), MOST_PAIRS)
}

/// `x - y` and `x + y` for about `most` pairs of dimensions, neighbours first.
pub(in crate::relational) fn templates(dimensions: &[Dimension], most: usize) -> Vec<Linear> {
    let mut forms = Vec::new();
    for distance in 1..dimensions.len() {
        for (&x, &y) in dimensions.iter().zip(&dimensions[distance..]) {
            forms.extend([-1, 1].into_iter().filter_map(|sign| Linear::new([(x, 1), (y, sign)])));
        }
        if forms.len() >= 2 * most {
            break;
        }
    }
    forms
}
