//! Intervals of IEEE 754 numbers, with infinities and NaN.
//!
//! Rounding to nearest is monotone, so rounding the bounds as the program rounds its values is
//! sound. Bounds are doubles: for `long double` they are moved outwards instead. The two zeros are
//! not told apart.

use invar_ir::{BinaryOp, Comparison, FloatFormat, MathFunction};

use crate::{INFINITY, Interval, Lattice, Merge};

/// The numbers from `low` to `high`, of which there are none if only NaN is possible.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatInterval {
    low: f64,
    high: f64,
    pub may_be_nan: bool,
}

const HUGE: f64 = f64::INFINITY;

impl FloatInterval {
    pub const ALL: Self = Self { low: -HUGE, high: HUGE, may_be_nan: true };
    pub const NAN: Self = Self { low: HUGE, high: -HUGE, may_be_nan: true };

    pub fn new(low: f64, high: f64) -> Self {
        Self { low, high, may_be_nan: false }
    }

    pub fn constant(format: FloatFormat, bits: u128) -> Self {
        let value = format.to_f64(bits);
        match () {
            _ if value.is_nan() => Self::NAN,
            _ if format.from_f64(value) == bits => Self::new(value, value),
            _ => Self::new(value, value).outwards(),
        }
    }

    pub fn of_integers(range: Interval, format: FloatFormat) -> Self {
        let convert = |bound: i128| match format {
            _ if bound.abs() == INFINITY => HUGE.copysign(bound as f64),
            FloatFormat::Single => f64::from(bound as f32),
            _ => bound as f64,
        };
        let result = Self::new(convert(range.low()), convert(range.high()));
        let is_exact = range.is_within(&Interval::new(-1 << 53, 1 << 53));
        if format == FloatFormat::Extended && !is_exact { result.outwards() } else { result }
    }

    /// The least and greatest value that is not NaN.
    pub fn bounds(self) -> Option<(f64, f64)> {
        (self.low <= self.high).then_some((self.low, self.high))
    }

    pub fn contains(self, value: f64) -> bool {
        if value.is_nan() { self.may_be_nan } else { self.low <= value && value <= self.high }
    }

    fn may_be_infinite(self) -> bool {
        self.contains(HUGE) || self.contains(-HUGE)
    }

    pub fn is_finite(self) -> bool {
        !self.may_be_nan && !self.may_be_infinite()
    }

    /// Contains the truncation of each finite value.
    pub fn truncate(self) -> Interval {
        self.bounds().map_or(Interval::ALL, |(low, high)| Interval::new(low as i128, high as i128))
    }

    fn or_nan(self, may_be_nan: bool) -> Self {
        Self { may_be_nan: self.may_be_nan || may_be_nan, ..self }
    }

    /// Applies a function that never decreases.
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.bounds().map_or(self, |(low, high)| Self {
            low: function(low),
            high: function(high),
            ..self
        })
    }

    fn outwards(self) -> Self {
        self.bounds().map_or(self, |(low, high)| Self {
            low: low.next_down(),
            high: high.next_up(),
            ..self
        })
    }

    /// From bounds that were rounded to double. Rounding a basic operation on singles twice gives
    /// the same as rounding it once.
    fn round(self, format: FloatFormat) -> Self {
        match format {
            FloatFormat::Single => self.map(|bound| f64::from(bound as f32)),
            FloatFormat::Double => self,
            FloatFormat::Extended => self.outwards(),
        }
    }

    pub fn convert(self, to: FloatFormat) -> Self {
        if to == FloatFormat::Single { self.round(to) } else { self }
    }

    /// Its part that has values of a format, with such values as bounds.
    pub fn representable(self, format: FloatFormat) -> Option<Self> {
        let up = |bound: f64| {
            let near = bound as f32;
            f64::from(if f64::from(near) < bound { near.next_up() } else { near })
        };
        let inner = Self { low: up(self.low), high: -up(-self.high), ..self };
        if format == FloatFormat::Single { self.meet(inner) } else { Some(self) }
    }

    /// The product of each value with itself, which is NaN only if the value is.
    pub fn square(self, format: FloatFormat) -> Self {
        self.math(MathFunction::Abs, self, format).map(|size| size * size).round(format)
    }

    pub fn negate(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub fn binary(self, op: BinaryOp, other: Self, format: FloatFormat) -> Self {
        if self.bounds().is_none() || other.bounds().is_none() {
            return Self::NAN;
        }
        let (operation, is_invalid): (fn(f64, f64) -> f64, _) = match op {
            BinaryOp::Add => (|a, b| a + b, false),
            BinaryOp::Subtract => (|a, b| a - b, false),
            BinaryOp::Multiply => (
                |a, b| a * b,
                self.contains(0.0) && other.may_be_infinite()
                    || other.contains(0.0) && self.may_be_infinite(),
            ),
            BinaryOp::Divide if !other.contains(0.0) => (|a, b| a / b, false),
            _ => return Self::ALL,
        };
        let mut result = Self { may_be_nan: is_invalid, ..Self::NAN };
        for a in [self.low, self.high] {
            for value in [other.low, other.high].map(|b| operation(a, b)) {
                if value.is_nan() {
                    return Self::ALL;
                }
                result = result.join(&Self::new(value, value));
            }
        }
        result.round(format).or_nan(self.may_be_nan || other.may_be_nan)
    }

    pub fn math(self, function: MathFunction, second: Self, format: FloatFormat) -> Self {
        use MathFunction::*;
        let Some((low, high)) = self.bounds() else {
            return if matches!(function, Pow | Hypot) { Self::ALL } else { Self::NAN };
        };
        let magnitude = Self { low: low.max(-high).max(0.0), high: high.max(-low), ..self };
        let within =
            |low, high, is_invalid| Self::new(low, high).or_nan(self.may_be_nan || is_invalid);
        match function {
            Abs => magnitude,
            CopySign if second.low > 0.0 && !second.may_be_nan => magnitude,
            CopySign => magnitude.join(&magnitude.negate()),
            Floor | Ceil | Truncate | Round | RoundEven => {
                let double = FloatFormat::Double;
                self.map(|x| double.to_f64(double.math(function, x.to_bits().into(), 0)))
            }
            Sqrt => self.map(|x| x.max(0.0).sqrt()).round(format).or_nan(low < 0.0),
            Sin | Cos => within(-1.0, 1.0, self.may_be_infinite()),
            Tanh => within(-1.0, 1.0, false),
            Atan => within(-2.0, 2.0, false),
            Exp | Exp2 | Cosh => within(0.0, HUGE, false),
            _ => Self::ALL,
        }
    }

    pub fn meet(self, other: Self) -> Option<Self> {
        let may_be_nan = self.may_be_nan && other.may_be_nan;
        let met =
            Self { low: self.low.max(other.low), high: self.high.min(other.high), may_be_nan };
        if met.bounds().is_some() { Some(met) } else { may_be_nan.then_some(Self::NAN) }
    }

    /// What is left of both operands if their comparison has this outcome.
    pub fn assume(
        self,
        comparison: Comparison,
        other: Self,
        outcome: bool,
        format: FloatFormat,
    ) -> Option<(Self, Self)> {
        let ordered = match (comparison, outcome) {
            (Comparison::Equal, true) | (Comparison::NotEqual, false) => {
                self.meet(other).and_then(|both| both.meet(Self::new(-HUGE, HUGE))).map(|x| (x, x))
            }
            (Comparison::Equal, false) | (Comparison::NotEqual, true) => {
                let is_one_number = self.low == other.high && self.high == other.low;
                let is_exact = format != FloatFormat::Extended || self.low.is_finite();
                (!(is_one_number && is_exact)).then_some((self, other))
            }
            (_, true) => self.below(other, comparison == Comparison::Less, format),
            (_, false) => other
                .below(self, comparison == Comparison::LessOrEqual, format)
                .map(|(b, a)| (a, b)),
        };
        if comparison.holds(None) != outcome {
            return ordered;
        }
        // A NaN on one side gives this outcome whatever is on the other.
        let left = self.may_be_nan.then_some((Self::NAN, other));
        let right = other.may_be_nan.then_some((self, Self::NAN));
        [ordered, left, right].into_iter().flatten().reduce(|a, b| (a.0.join(&b.0), a.1.join(&b.1)))
    }

    fn below(self, other: Self, is_strict: bool, format: FloatFormat) -> Option<(Self, Self)> {
        self.bounds().and(other.bounds())?;
        if is_strict && self.low >= other.high {
            return None;
        }
        let before = |bound: f64| match format {
            FloatFormat::Single if is_strict => f64::from((bound as f32).next_down()),
            FloatFormat::Double if is_strict => bound.next_down(),
            _ => bound,
        };
        let lesser = self.meet(Self::new(-HUGE, before(other.high)))?;
        Some((lesser, other.meet(Self::new(-before(-self.low), HUGE))?))
    }
}

impl Lattice for FloatInterval {
    fn is_within(&self, other: &Self) -> bool {
        other.low <= self.low && self.high <= other.high && (other.may_be_nan || !self.may_be_nan)
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let (mut low, mut high) = (self.low.min(other.low), self.high.max(other.high));
        if !matches!(how, Merge::Join) && self.bounds().is_some() {
            let thresholds = if let Merge::Widen(thresholds) = how { thresholds } else { &[] };
            // Through `f32`, so that a bound is a value of every format.
            let stops = thresholds.iter().map(|&stop| f64::from(stop as f32));
            if low < self.low {
                low = stops.clone().rfind(|&stop| stop <= low).unwrap_or(-HUGE);
            }
            if high > self.high {
                high = stops.clone().find(|&stop| stop >= high).unwrap_or(HUGE);
            }
        }
        Self { low, high, may_be_nan: self.may_be_nan || other.may_be_nan }
    }
}
