//! Variables and literals.

use std::fmt;
use std::ops::{BitXor, Not};

/// A Boolean variable. A solver numbers its variables from 0, without gaps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);

impl Var {
    #[inline(always)]
    pub const fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The literal that is true when this variable has `value`.
    #[inline(always)]
    pub const fn lit(self, value: bool) -> Lit {
        Lit(self.0 << 1 | !value as u32)
    }

    #[inline(always)]
    pub const fn positive(self) -> Lit {
        self.lit(true)
    }
}

/// A variable or its negation. `!lit` negates it, and `lit ^ flag` negates it if `flag` is set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(pub(crate) u32);

impl Lit {
    /// Variable 0 is true in every solver.
    pub const TRUE: Self = Self(0);
    pub const FALSE: Self = Self(1);

    #[inline(always)]
    pub const fn var(self) -> Var {
        Var(self.0 >> 1)
    }

    #[inline(always)]
    pub const fn is_positive(self) -> bool {
        self.0 & 1 == 0
    }

    /// Twice the index of the variable, plus one if it is negated.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub const fn from_index(index: usize) -> Self {
        Self(index as u32)
    }
}

impl Not for Lit {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl BitXor<bool> for Lit {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl fmt::Debug for Lit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_positive() { "" } else { "-" }, self.var().0)
    }
}
