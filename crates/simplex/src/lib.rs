//! Exact linear arithmetic, free of terms and of the SAT solver.
//!
//! [`Simplex`] decides and optimises over the rationals, [`Integers`] leads it to an integer
//! solution, and [`Intervals`] propagates bounds.
//!
//! ```
//! use invar_simplex::{Optimum, Side, Simplex};
//!
//! let mut simplex = Simplex::default();
//! let (x, y) = (simplex.variable(), simplex.variable());
//! let sum = simplex.define(&[(x, 2.into()), (y, 1.into())]);
//! assert!(simplex.bound(sum, Side::Upper, 10.into(), 0));
//! assert!(simplex.bound(y, Side::Lower, 4.into(), 1));
//! assert_eq!(simplex.optimise(x, Side::Upper, u64::MAX), Optimum::Reached(3.into()));
//! ```

mod detour;
mod feasibility;
mod integers;
mod intervals;
mod moves;
mod optimisation;
mod rational;
mod simplex;
mod tableau;

pub use feasibility::Status;
pub use integers::{Cut, Integers, Outcome};
pub use intervals::{Branch, Implied, Intervals, IntervalsMark, Known, Step};
pub use optimisation::Optimum;
pub use rational::Rational;
pub use simplex::{Mark, Premise, Simplex};

invar_base::index_types! {
    /// A variable of a [`Simplex`].
    pub struct Variable;
}

/// The caller's name for a bound, which explanations hand back.
pub type Reason = u32;

/// A sum of multiples of variables.
pub type Form = Vec<(Variable, Rational)>;

/// Sorts a form by variable, merges like terms and drops zeros.
pub fn normalise(form: &mut Form) {
    form.sort_unstable_by_key(|(variable, _)| *variable);
    form.dedup_by(|next, kept| {
        let is_like = next.0 == kept.0;
        if is_like {
            kept.1 += &next.1;
        }
        is_like
    });
    form.retain(|(_, coefficient)| !coefficient.is_zero());
}

/// The positive number that divides a form into coprime integers, or zero for an empty form.
pub fn content(form: &[(Variable, Rational)]) -> Rational {
    let fractions = form.iter().filter(|(_, factor)| !factor.is_integer());
    let scale = fractions.fold(Rational::ONE, |scale, term| scale.lcm(&term.1.denominator()));
    &form.iter().fold(Rational::ZERO, |common, term| common.gcd(&(&term.1 * &scale))) / &scale
}

/// Which end of a range a bound closes, or the direction towards that end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Lower,
    Upper,
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Lower, Side::Upper];

    #[inline]
    pub fn opposite(self) -> Side {
        match self {
            Side::Lower => Side::Upper,
            Side::Upper => Side::Lower,
        }
    }

    /// The side of `x` that corresponds to this side of `factor * x`.
    #[inline]
    pub fn times(self, factor: &Rational) -> Side {
        if factor.is_negative() { self.opposite() } else { self }
    }

    /// Whether `value` lies strictly further towards this side than `limit`.
    #[inline]
    pub fn exceeds(self, value: &Rational, limit: &Rational) -> bool {
        match self {
            Side::Lower => value < limit,
            Side::Upper => value > limit,
        }
    }

    /// A step of the given length towards this side.
    pub fn signed(self, length: &Rational) -> Rational {
        match self {
            Side::Lower => -length,
            Side::Upper => length.clone(),
        }
    }

    /// The tightest bound on this side that keeps the same integers.
    pub fn tighten(self, limit: &Rational) -> Rational {
        match self {
            Side::Lower => limit.ceil(),
            Side::Upper => limit.floor(),
        }
    }
}
