//! Exact rationals that stay in machine words until they overflow.
//!
//! A number is always in lowest terms, and is small whenever it can be, so equal numbers have equal
//! representations. Sums and products of small integers are inlined; all else is a call.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU64;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};
use std::rc::Rc;

use invar_base::Int;
use invar_base::int_ops::{BitTest, DivEuclid, Gcd};

/// An exact rational number.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Rational(Form);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    /// Both parts are at most `i64::MAX` in magnitude, so negation cannot overflow.
    Small(i64, NonZeroU64),
    Big(Rc<(Int, Int)>),
}
use Form::{Big, Small};

const UNIT: NonZeroU64 = NonZeroU64::MIN;

impl Rational {
    pub const ZERO: Self = Self(Small(0, UNIT));
    pub const ONE: Self = Self(Small(1, UNIT));

    #[inline]
    fn small_integer(&self) -> Option<i64> {
        match self.0 {
            Small(value, UNIT) => Some(value),
            _ => None,
        }
    }

    #[inline]
    fn small(&self) -> Option<(i64, i64)> {
        match self.0 {
            Small(numerator, denominator) => Some((numerator, denominator.get() as i64)),
            Big(_) => None,
        }
    }

    /// The parts must be coprime, and the denominator positive.
    fn from_wide(numerator: i128, denominator: i128) -> Self {
        Self::fitting(numerator, denominator)
            .unwrap_or_else(|| Self(Big(Rc::new((numerator.into(), denominator.into())))))
    }

    fn fitting(numerator: i128, denominator: i128) -> Option<Self> {
        let fits = (numerator.unsigned_abs() | denominator as u128) <= i64::MAX as u128;
        let denominator = NonZeroU64::new(denominator as u64).filter(|_| fits)?;
        Some(Self(Small(numerator as i64, denominator)))
    }

    /// The parts must be coprime, and the denominator positive.
    fn from_coprime(numerator: Int, denominator: Int) -> Self {
        let words = i64::try_from(&numerator).ok().zip(i64::try_from(&denominator).ok());
        (words.and_then(|(above, below)| Self::fitting(above.into(), below.into())))
            .unwrap_or_else(|| Self(Big(Rc::new((numerator, denominator)))))
    }

    /// The denominator must be positive.
    fn reduced(numerator: Int, denominator: Int) -> Self {
        if denominator.is_one() {
            return Self::from_coprime(numerator, denominator);
        }
        let common = Int::from((&numerator).gcd(&denominator));
        Self::from_coprime(numerator / &common, denominator / &common)
    }

    fn with_parts<T>(&self, work: impl FnOnce(&Int, &Int) -> T) -> T {
        let converted;
        let (numerator, denominator) = match &self.0 {
            Small(numerator, denominator) => {
                converted = (Int::from(*numerator), Int::from(denominator.get()));
                &converted
            }
            Big(parts) => &**parts,
        };
        work(numerator, denominator)
    }

    /// The numerator, which for an integer is its value.
    pub fn numerator(&self) -> Int {
        self.with_parts(|numerator, _| numerator.clone())
    }

    /// The denominator, which is positive.
    pub fn denominator(&self) -> Self {
        match self.small() {
            Some((_, denominator)) => denominator.into(),
            None => self.with_parts(|_, denominator| denominator.into()),
        }
    }

    /// The value, if it is an integer that fits.
    #[inline]
    pub fn to_i128(&self) -> Option<i128> {
        match &self.0 {
            Small(value, UNIT) => Some((*value).into()),
            Big(parts) if parts.1.is_one() => i128::try_from(&parts.0).ok(),
            _ => None,
        }
    }

    /// A nearby float, for heuristics. It is the same on every target.
    pub fn approximate(&self) -> f64 {
        match &self.0 {
            Small(numerator, denominator) => *numerator as f64 / denominator.get() as f64,
            Big(parts) => {
                let leading = |part: &Int| {
                    let dropped = part.bit_len().saturating_sub(62);
                    (i64::try_from(&(part >> dropped)).unwrap_or(0) as f64, dropped as i64)
                };
                let ((above, up), (below, down)) = (leading(&parts.0), leading(&parts.1));
                above / below * f64::from_bits((((up - down).clamp(-900, 900) + 1023) as u64) << 52)
            }
        }
    }

    /// Roughly what arithmetic on this number costs, in units of fuel.
    #[inline]
    pub fn cost(&self) -> u64 {
        match &self.0 {
            Small(_, UNIT) => 1,
            Small(..) => 5,
            Big(parts) => {
                let (above, below) = (parts.0.bit_len() as u64, parts.1.bit_len() as u64);
                12 + above / 16 + below / 2 + (above + below).pow(2) / 16384
            }
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        matches!(self.0, Small(0, _))
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        matches!(self.0, Small(1, UNIT))
    }

    /// Whether this is 1 or -1.
    #[inline]
    pub fn is_unit(&self) -> bool {
        matches!(self.0, Small(1 | -1, UNIT))
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.0 {
            Small(numerator, _) => *numerator < 0,
            Big(parts) => parts.0 < Int::ZERO,
        }
    }

    #[inline]
    pub fn is_positive(&self) -> bool {
        !self.is_negative() && !self.is_zero()
    }

    #[inline]
    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Small(_, denominator) => *denominator == UNIT,
            Big(parts) => parts.1.is_one(),
        }
    }

    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    pub fn floor(&self) -> Self {
        match &self.0 {
            _ if self.is_integer() => self.clone(),
            Small(numerator, denominator) => numerator.div_euclid(denominator.get() as i64).into(),
            Big(parts) => Self::from_coprime((&parts.0).div_euclid(&parts.1), Int::ONE),
        }
    }

    pub fn ceil(&self) -> Self {
        if self.is_integer() { self.clone() } else { &self.floor() + &Self::ONE }
    }

    /// The nearest integer; a half goes up.
    pub fn round(&self) -> Self {
        if self.is_integer() { self.clone() } else { (self + &Self::from_wide(1, 2)).floor() }
    }

    /// What lies above the floor.
    pub fn fraction(&self) -> Self {
        self - &self.floor()
    }

    /// The remainder in `0..|modulus|`.
    pub fn modulo(&self, modulus: &Self) -> Self {
        match (self.small_integer(), modulus.small_integer()) {
            (Some(value), Some(modulus)) => value.rem_euclid(modulus).into(),
            _ => &(self / &modulus.abs()).fraction() * &modulus.abs(),
        }
    }

    /// Whether an integer is a multiple of a positive one.
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        match (self.small_integer(), divisor.small_integer()) {
            (Some(a), Some(b)) => a % b == 0,
            _ => self.with_parts(|a, _| divisor.with_parts(|b, _| (a % b).is_zero())),
        }
    }

    /// The greatest common divisor of two integers, which is never negative.
    pub fn gcd(&self, other: &Self) -> Self {
        debug_assert!(self.is_integer() && other.is_integer());
        match (self.small_integer(), other.small_integer()) {
            (Some(a), Some(b)) => word_gcd(a, b).into(),
            (Some(0), _) => other.abs(),
            _ => self.with_parts(|a, _| {
                other.with_parts(|b, _| Self::from_coprime(a.gcd(b).into(), Int::ONE))
            }),
        }
    }

    /// The least common multiple of two positive integers.
    pub fn lcm(&self, other: &Self) -> Self {
        self * &other.divide_exactly(&self.gcd(other))
    }

    /// The quotient of two integers, of which the second divides the first.
    pub fn divide_exactly(&self, divisor: &Self) -> Self {
        match (self.small_integer(), divisor.small_integer()) {
            (_, Some(1)) => self.clone(),
            (Some(a), Some(b)) => (a / b).into(),
            _ => self
                .with_parts(|a, _| divisor.with_parts(|b, _| Self::from_coprime(a / b, Int::ONE))),
        }
    }

    fn reciprocal(&self) -> Self {
        assert!(!self.is_zero(), "division by zero");
        match self.small() {
            Some((a, b)) => Self::from_wide((b * a.signum()).into(), a.abs().into()),
            None => self.with_parts(|a, b| Self::from_coprime(b * a.signum(), a * a.signum())),
        }
    }

    /// Knuth, The Art of Computer Programming, 4.5.1: the divisors sought stay one word long.
    #[inline(never)]
    fn general_sum(&self, other: &Self) -> Self {
        let Some(((a, b), (c, d))) = self.small().zip(other.small()) else {
            return self.with_parts(|a, b| {
                other.with_parts(|c, d| match (b.is_one(), d.is_one()) {
                    (true, true) => Self::from_coprime(a + c, Int::ONE),
                    (false, false) if b == d => Self::reduced(a + c, b.clone()),
                    (false, false) => Self::reduced(a * d + c * b, b * d),
                    _ => Self::from_coprime(a * d + c * b, b * d),
                })
            });
        };
        let common = word_gcd(b, d);
        if common == 1 {
            return Self::from_wide(wide(a, d) + wide(c, b), wide(b, d));
        }
        let sum = wide(a, d / common) + wide(c, b / common);
        let left = word_gcd((sum % i128::from(common)) as i64, common);
        Self::from_wide(sum / i128::from(left), wide(b / common, d / left))
    }

    #[inline(never)]
    fn general_product(&self, other: &Self) -> Self {
        let Some(((a, b), (c, d))) = self.small().zip(other.small()) else {
            return self.with_parts(|a, b| other.with_parts(|c, d| Self::reduced(a * c, b * d)));
        };
        let (first, second) = (word_gcd(a, d), word_gcd(c, b));
        Self::from_wide(wide(a / first, c / second), wide(b / second, d / first))
    }

    #[inline(never)]
    fn general_order(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Small(a, b), Small(c, d)) => wide(*a, d.get() as i64).cmp(&wide(*c, b.get() as i64)),
            // The bounds of 64-bit types are met all the time, and lie beyond every small number.
            (Big(parts), Small(..)) if parts.1.is_one() => parts.0.cmp(&Int::ZERO),
            (Small(..), Big(parts)) if parts.1.is_one() => Int::ZERO.cmp(&parts.0),
            _ => self.with_parts(|a, b| {
                other.with_parts(|c, d| if b == d { a.cmp(c) } else { (a * d).cmp(&(c * b)) })
            }),
        }
    }
}

fn wide(a: i64, b: i64) -> i128 {
    i128::from(a) * i128::from(b)
}

/// Stein's algorithm, after one division that evens out the sizes.
fn word_gcd(a: i64, b: i64) -> i64 {
    let (a, b) = (a.unsigned_abs(), b.unsigned_abs());
    let (mut a, mut b) = (a.min(b), a.max(b));
    if a <= 1 {
        return if a == 0 { b as i64 } else { 1 };
    }
    b %= a;
    let twos = (a | b).trailing_zeros();
    a >>= a.trailing_zeros();
    while b != 0 {
        b >>= b.trailing_zeros();
        (a, b) = (a.min(b), a.abs_diff(b));
    }
    (a << twos) as i64
}

impl Default for Rational {
    fn default() -> Self {
        Self::ZERO
    }
}

impl From<i64> for Rational {
    #[inline]
    fn from(value: i64) -> Self {
        if value == i64::MIN { Self::from_wide(value.into(), 1) } else { Self(Small(value, UNIT)) }
    }
}

impl From<&Int> for Rational {
    fn from(value: &Int) -> Self {
        match i64::try_from(value) {
            Ok(word) => word.into(),
            Err(_) => Self::from_coprime(value.clone(), Int::ONE),
        }
    }
}

impl Rational {
    pub fn from_i128(value: i128) -> Self {
        Self::from_wide(value, 1)
    }
}

impl Add for &Rational {
    type Output = Rational;

    #[inline]
    fn add(self, other: Self) -> Rational {
        let words = self.small_integer().zip(other.small_integer());
        words
            .and_then(|(a, b)| a.checked_add(b))
            .map_or_else(|| self.general_sum(other), From::from)
    }
}

impl Sub for &Rational {
    type Output = Rational;

    #[inline]
    fn sub(self, other: Self) -> Rational {
        let words = self.small_integer().zip(other.small_integer());
        let difference = words.and_then(|(a, b)| a.checked_sub(b));
        difference.map_or_else(|| self.general_sum(&other.neg()), From::from)
    }
}

impl Mul for &Rational {
    type Output = Rational;

    #[inline]
    fn mul(self, other: Self) -> Rational {
        let words = self.small_integer().zip(other.small_integer());
        let product = words.and_then(|(a, b)| a.checked_mul(b));
        product.map_or_else(|| self.general_product(other), From::from)
    }
}

impl Div for &Rational {
    type Output = Rational;

    /// Panics on a zero divisor.
    #[inline]
    fn div(self, other: Self) -> Rational {
        match other.small_integer() {
            Some(1) => self.clone(),
            Some(-1) => -self,
            _ => self.general_product(&other.reciprocal()),
        }
    }
}

impl Neg for &Rational {
    type Output = Rational;

    #[inline]
    fn neg(self) -> Rational {
        Rational(match &self.0 {
            Small(numerator, denominator) => Small(-numerator, *denominator),
            Big(parts) => Big(negated(parts)),
        })
    }
}

#[inline(never)]
fn negated(parts: &(Int, Int)) -> Rc<(Int, Int)> {
    Rc::new((-&parts.0, parts.1.clone()))
}

impl AddAssign<&Rational> for Rational {
    #[inline]
    fn add_assign(&mut self, other: &Rational) {
        *self = &*self + other;
    }
}

impl SubAssign<&Rational> for Rational {
    #[inline]
    fn sub_assign(&mut self, other: &Rational) {
        *self = &*self - other;
    }
}

impl Ord for Rational {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.small_integer(), other.small_integer()) {
            (Some(a), Some(b)) => a.cmp(&b),
            _ => self.general_order(other),
        }
    }
}

impl PartialOrd for Rational {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Debug for Rational {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.with_parts(|a, b| if b.is_one() { write!(out, "{a}") } else { write!(out, "{a}/{b}") })
    }
}
