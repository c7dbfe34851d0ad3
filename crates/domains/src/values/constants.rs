//! Constants: the flat lattice of constant propagation (Kildall, 1973).

use super::disintervals::Disinterval;
use crate::Interval;

#[derive(Clone, Copy)]
pub(super) enum Constant {
    Exactly(i128),
    Any,
}

impl Constant {
    pub fn of(set: &Disinterval) -> Self {
        set.hull().as_point().map_or(Self::Any, Self::Exactly)
    }

    pub fn members(self) -> Disinterval {
        match self {
            Self::Exactly(value) => Interval::point(value).into(),
            Self::Any => Interval::ALL.into(),
        }
    }
}
