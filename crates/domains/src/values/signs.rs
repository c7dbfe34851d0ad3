//! Signs (Cousot and Cousot, 1977), with all seven sets of them that are not empty.
//!
//! The rule of signs is not tabulated. An operator is applied to the members, and the signs of the
//! result are taken, which is how the table is derived.

use super::disintervals::Disinterval;
use crate::Interval;

/// Whether a number may be negative, zero and positive.
#[derive(Clone, Copy)]
pub(super) struct Sign([bool; 3]);

fn classes() -> [Interval; 3] {
    [Interval::at_most(-1), Interval::ZERO, Interval::at_least(1)]
}

impl Sign {
    pub fn of(set: &Disinterval) -> Self {
        Self(classes().map(|class| set.pieces().iter().any(|piece| piece.meet(class).is_some())))
    }

    pub fn members(self) -> Disinterval {
        let possible = classes().into_iter().zip(self.0).filter(|class| class.1);
        Disinterval::covering(possible.map(|class| class.0))
    }

    pub fn notation(self) -> &'static str {
        match self.0 {
            [true, false, false] => "-",
            [false, true, false] => "0",
            [false, false, true] => "+",
            [true, true, false] => "≤0",
            [false, true, true] => "≥0",
            [true, false, true] => "≠0",
            _ => "⊤",
        }
    }
}
