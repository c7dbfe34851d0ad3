//! What each operator means on constants. Constant folding and the interpreter's general path
//! both come here, and faster paths and abstract domains are tested against it.

use std::cmp::Ordering;

use invar_base::Int;
use rustc_apfloat::ieee::{Double, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round as Rounding, Status};

use crate::{BinaryOp, Comparison, FloatFormat, MathFunction, Scalar, UnaryOp};

/// The most bits that an unbounded integer may grow to.
pub const MAX_INTEGER_BITS: usize = 1 << 16;

/// The exact result, before any wrapping. `None` for a zero divisor, a negative shift, or a
/// result of more than [`MAX_INTEGER_BITS`].
pub fn exact(op: BinaryOp, left: &Int, right: &Int) -> Option<Int> {
    use invar_base::int_ops::BitTest;
    let amount = || usize::try_from(right).ok().filter(|&amount| amount <= MAX_INTEGER_BITS);
    let result = match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide | BinaryOp::Remainder if right.is_zero() => return None,
        BinaryOp::Divide => left / right,
        BinaryOp::Remainder => left % right,
        BinaryOp::ShiftLeft => left << amount()?,
        BinaryOp::ShiftRight => left >> amount()?,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
    };
    (result.bit_len() <= MAX_INTEGER_BITS).then_some(result)
}

/// The exact result, before any wrapping.
pub fn exact_unary(op: UnaryOp, operand: &Int) -> Int {
    match op {
        UnaryOp::Negate => -operand,
        UnaryOp::Not => !operand,
    }
}

pub fn fits(ty: Scalar, value: &Int) -> bool {
    ty.range().is_none_or(|(least, greatest)| least <= *value && *value <= greatest)
}

impl Comparison {
    /// Whether it holds of operands in this order; `None` is a NaN's.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        match self {
            Self::Equal => order == Some(Ordering::Equal),
            Self::NotEqual => order != Some(Ordering::Equal),
            Self::Less => order == Some(Ordering::Less),
            Self::LessOrEqual => order.is_some_and(Ordering::is_le),
        }
    }
}

/// Evaluates `$body` with `$float` as the software type of a format.
macro_rules! in_format {
    ($format:expr, $float:ident => $body:expr) => {
        match $format {
            FloatFormat::Single => {
                type $float = Single;
                $body
            }
            FloatFormat::Double => {
                type $float = Double;
                $body
            }
            FloatFormat::Extended => {
                type $float = X87DoubleExtended;
                $body
            }
        }
    };
}

/// Operations on the bits of floats, rounding to nearest.
impl FloatFormat {
    /// Reads a decimal or hexadecimal literal that has no suffix.
    pub fn parse(self, literal: &str) -> Option<u128> {
        in_format!(self, F => literal.parse::<F>().ok().map(F::to_bits))
    }

    pub fn negate(self, bits: u128) -> u128 {
        in_format!(self, F => (-F::from_bits(bits)).to_bits())
    }

    /// # Panics
    /// If `op` is not one of the four that floats have.
    pub fn binary(self, op: BinaryOp, left: u128, right: u128) -> u128 {
        in_format!(self, F => {
            let (left, right) = (F::from_bits(left), F::from_bits(right));
            let result = match op {
                BinaryOp::Add => left + right,
                BinaryOp::Subtract => left - right,
                BinaryOp::Multiply => left * right,
                BinaryOp::Divide => left / right,
                _ => panic!("floats have no {op:?}"),
            };
            result.value.to_bits()
        })
    }

    pub fn compare(self, left: u128, right: u128) -> Option<Ordering> {
        in_format!(self, F => F::from_bits(left).partial_cmp(&F::from_bits(right)))
    }

    pub fn convert(self, bits: u128, to: Self) -> u128 {
        in_format!(self, From => in_format!(to, To => {
            FloatConvert::<To>::convert(From::from_bits(bits), &mut false).value.to_bits()
        }))
    }

    pub fn from_int(self, value: &Int) -> u128 {
        match i128::try_from(value) {
            Ok(small) => in_format!(self, F => F::from_i128(small).value.to_bits()),
            Err(_) => self.parse(&value.to_string()).expect("digits are a literal"),
        }
    }

    /// Truncates. `None` for an infinity or a NaN.
    pub fn to_int(self, bits: u128) -> Option<Int> {
        in_format!(self, F => {
            let value = Some(F::from_bits(bits)).filter(|value| value.is_finite())?;
            // Past 2^100 every float is whole, so scaling it down loses nothing.
            let excess = value.ilogb().max(100) - 100;
            let whole = value.scalbn(-excess).to_i128_r(128, Rounding::TowardZero, &mut false);
            debug_assert!(!whole.status.contains(Status::INVALID_OP));
            Some(Int::from(whole.value) << excess as usize)
        })
    }

    pub fn to_f64(self, bits: u128) -> f64 {
        f64::from_bits(self.convert(bits, Self::Double) as u64)
    }

    pub fn from_f64(self, value: f64) -> u128 {
        Self::Double.convert(value.to_bits().into(), self)
    }

    /// `second` is ignored by functions of one operand. Those that must round are computed in
    /// `double` by `libm`, which gives the same bits on every target.
    pub fn math(self, function: MathFunction, first: u128, second: u128) -> u128 {
        use MathFunction::*;
        let integral = |round: Rounding| in_format!(self, F => F::from_bits(first).round_to_integral(round).value.to_bits());
        let (x, y) = (self.to_f64(first), self.to_f64(second));
        self.from_f64(match function {
            Abs => return in_format!(self, F => F::from_bits(first).abs().to_bits()),
            CopySign => {
                return in_format!(self, F => {
                    F::from_bits(first).copy_sign(F::from_bits(second)).to_bits()
                });
            }
            Remainder => {
                return in_format!(self, F => {
                    (F::from_bits(first) % F::from_bits(second)).value.to_bits()
                });
            }
            Floor => return integral(Rounding::TowardNegative),
            Ceil => return integral(Rounding::TowardPositive),
            Truncate => return integral(Rounding::TowardZero),
            Round => return integral(Rounding::NearestTiesToAway),
            RoundEven => return integral(Rounding::NearestTiesToEven),
            Sqrt => libm::sqrt(x),
            Cbrt => libm::cbrt(x),
            Pow => libm::pow(x, y),
            Hypot => libm::hypot(x, y),
            Exp => libm::exp(x),
            Exp2 => libm::exp2(x),
            Log => libm::log(x),
            Log2 => libm::log2(x),
            Log10 => libm::log10(x),
            Sin => libm::sin(x),
            Cos => libm::cos(x),
            Tan => libm::tan(x),
            Asin => libm::asin(x),
            Acos => libm::acos(x),
            Atan => libm::atan(x),
            Atan2 => libm::atan2(x, y),
            Sinh => libm::sinh(x),
            Cosh => libm::cosh(x),
            Tanh => libm::tanh(x),
        })
    }
}
