//! Pentagons (Logozzo and Fähndrich, "Pentagons: a weakly relational abstract domain for the
//! efficient validation of array accesses", 2008): intervals, `x < y` and `x <= y`.
//!
//! The join is the paper's cheap one. It keeps a bound that one operand states and the other at
//! least implies, and never looks for new ones. Unlike in the paper, `x < y` also passes the upper
//! bounds of `y` on to what is below `x`, so that no bound is lost when `x` dies.

use super::Shape;
use crate::{INFINITY, Interval, Linear};

pub(crate) static PENTAGONS: Shape = Shape { express, guess: |_| Vec::new() };

fn express(form: &Linear, range: Interval) -> Interval {
    let order = |high: i128| if high > 0 { INFINITY } else { high.max(-1) };
    match form.summands() {
        [(_, 1), (_, -1)] => Interval::new(-order(-range.low()), order(range.high())),
        _ => Interval::ALL,
    }
}
