//! Congruences (Granger, "Static analysis of arithmetical congruences", 1989), with C's truncating
//! division, its bitwise operators and wrapping.
//!
//! A modulus that would pass 2^62 gives way to one of its divisors, so that residues can be
//! multiplied. Moduli only ever give way to divisors, so joins need no widening.

use invar_ir::{BinaryOp, Scalar};

use crate::{INFINITY, Interval, Lattice, Merge, gcd};

const MOST_BITS: u32 = 62;

/// The numbers `remainder + k * modulus`. The modulus 0 makes it a constant. Under any other the
/// remainder is the least that is not negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Congruence {
    pub modulus: i128,
    pub remainder: i128,
}

impl Congruence {
    pub const ALL: Self = Self { modulus: 1, remainder: 0 };

    pub fn new(modulus: u128, member: i128) -> Self {
        let power = || 1 << modulus.trailing_zeros().min(MOST_BITS);
        let modulus = if modulus > 1 << MOST_BITS { power() } else { modulus as i128 };
        Self { modulus, remainder: if modulus == 0 { member } else { member.rem_euclid(modulus) } }
    }

    pub fn of(range: Interval) -> Self {
        range.as_point().map_or(Self::ALL, |value| Self::new(0, value))
    }

    fn period(self) -> u128 {
        self.modulus as u128
    }

    fn as_constant(self) -> Option<i128> {
        (self.modulus == 0).then_some(self.remainder)
    }

    /// What it says of the remainders by `modulus`.
    fn modulo(self, modulus: u128) -> Self {
        Self::new(gcd(self.period(), modulus), self.remainder)
    }

    /// Solves both congruences at once, by the Chinese remainder theorem.
    pub fn meet(self, other: Self) -> Option<Self> {
        match () {
            _ if self.is_within(&other) => return Some(self),
            _ if other.is_within(&self) => return Some(other),
            _ if self.modulus == 0 || other.modulus == 0 => return None,
            _ => {}
        }
        // Euclid's algorithm, which keeps `common ≡ factor * self.modulus` by the other modulus.
        let ((mut common, mut factor), mut next) = ((self.modulus, 1), (other.modulus, 0));
        while next.0 != 0 {
            let quotient = common / next.0;
            let rest = (common - quotient * next.0, factor - quotient * next.1);
            ((common, factor), next) = (next, rest);
        }
        let (gap, steps) = (other.remainder - self.remainder, other.modulus / common);
        if gap % common != 0 {
            return None;
        }
        let member = self.remainder + (gap / common * factor % steps) * self.modulus;
        let modulus = self.modulus * steps;
        Some(if modulus > 1 << MOST_BITS { self } else { Self::new(modulus as u128, member) })
    }

    /// Moves the ends of a range inwards, to members.
    pub fn tighten(self, range: Interval) -> Option<Interval> {
        if self.modulus <= 1 {
            return range.meet(self.as_constant().map_or(Interval::ALL, Interval::point));
        }
        let gap = |from: i128, to: i128| {
            (to % self.modulus - from % self.modulus).rem_euclid(self.modulus)
        };
        let (mut low, mut high) = (range.low(), range.high());
        if low > -INFINITY {
            low = low.saturating_add(gap(low, self.remainder));
        }
        if high < INFINITY {
            high = high.saturating_sub(gap(self.remainder, high)).max(-INFINITY);
        }
        (low <= high).then(|| Interval::new(low, high))
    }

    /// How many of the lowest bits are the same in all members.
    fn known_bits(self) -> u32 {
        self.modulus.trailing_zeros().min(MOST_BITS)
    }

    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        self.exactly(op, other).unwrap_or(Self::ALL)
    }

    fn exactly(self, op: BinaryOp, other: Self) -> Option<Self> {
        let (a, b, m, n) = (self.remainder, other.remainder, self.period(), other.period());
        let power = || Some(1i128 << other.as_constant().filter(|bits| (0..126).contains(bits))?);
        Some(match op {
            BinaryOp::Add => Self::new(gcd(m, n), a.checked_add(b)?),
            BinaryOp::Subtract => Self::new(gcd(m, n), a.checked_sub(b)?),
            BinaryOp::Multiply => {
                let mixed = gcd(m.checked_mul(b.unsigned_abs())?, n.checked_mul(a.unsigned_abs())?);
                Self::new(gcd(m * n, mixed), a.checked_mul(b)?)
            }
            // Only a division that leaves nothing over rounds both signs alike.
            BinaryOp::Divide => {
                let divisor = other.as_constant()?;
                (self.modulus.checked_rem(divisor)? == 0 && a.checked_rem(divisor)? == 0)
                    .then(|| Self::new(m / divisor.unsigned_abs(), a / divisor))?
            }
            BinaryOp::Remainder => self.modulo(gcd(n, b.unsigned_abs())),
            BinaryOp::ShiftLeft => match power() {
                Some(power) => self.exactly(BinaryOp::Multiply, Self::new(0, power))?,
                None => Self::new(gcd(m, a.unsigned_abs()), 0),
            },
            BinaryOp::ShiftRight => {
                let power = power().filter(|power| self.modulus % power == 0)?;
                Self::new(m / power as u128, a.div_euclid(power))
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let [ours, theirs] = [self, other].map(|each| (1i128 << each.known_bits()) - 1);
                let (bits, forced) = match op {
                    BinaryOp::And => (a & b, ours & !a | theirs & !b),
                    BinaryOp::Or => (a | b, ours & a | theirs & b),
                    _ => (a ^ b, 0),
                };
                Self::new(1 << (ours & theirs | forced).trailing_ones(), bits)
            }
        })
    }

    /// Contains the left operands that give this result with `right`.
    pub fn left_operands(self, op: BinaryOp, right: Self) -> Self {
        match (op, right.as_constant()) {
            (BinaryOp::Remainder, _) => self.binary(op, right),
            (BinaryOp::And, Some(mask)) => self.modulo(1 << mask.trailing_ones().min(MOST_BITS)),
            _ => Self::ALL,
        }
    }

    /// What a number has in common with its wrapped self.
    pub fn wrap(self, ty: Scalar) -> Self {
        match ty {
            Scalar::Int { bits, .. } => self.modulo(1 << MOST_BITS.min(bits.into())),
            _ => self,
        }
    }

    pub fn notation(self) -> String {
        match self.remainder {
            0 => format!("{}ℤ", self.modulus),
            remainder => format!("{}ℤ+{remainder}", self.modulus),
        }
    }
}

impl Lattice for Congruence {
    fn is_within(&self, other: &Self) -> bool {
        other.modulus == 1 || self.join(other) == *other
    }

    fn merge(&self, other: &Self, _: Merge) -> Self {
        self.modulo(gcd(other.period(), self.remainder.abs_diff(other.remainder)))
    }
}
