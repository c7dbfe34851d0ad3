//! One conversion of `printf`, as glibc formats it. Floats are converted exactly, with big
//! integers, and rounded to even.

use invar_base::int_ops::{DivRem, UnsignedAbs};
use invar_base::{Int, UBig};
use invar_ir::{Access, FloatFormat, Print, Scalar};

use crate::eval::{Evaluated, Evaluator, Need};
use crate::machine::Limit;
use crate::value::{Doubts, NOWHERE, Pointer, Value, low_bits, wrap};

const MAX_LENGTH: usize = 1 << 24;
const MAX_FLOAT_PRECISION: usize = 1 << 15;

#[derive(Clone, Copy)]
struct Spec {
    conversion: u8,
    flags: u32,
    width: usize,
    precision: Option<usize>,
}

/// The text of a conversion. Unless it `is_kept` in memory, only its length can matter to the
/// program, and the characters of a string are not read as inputs.
pub(crate) fn format(evaluator: &Evaluator, print: &Print, is_kept: bool) -> Evaluated<Vec<u8>> {
    let small = |id| Ok(low_bits(&evaluator.int(id)?) as i32);
    let spec = Spec {
        conversion: print.conversion,
        flags: small(print.flags)? as u32,
        width: small(print.width)?.try_into().unwrap_or(0),
        precision: small(print.precision)?.try_into().ok(),
    };
    let ty = evaluator.exprs[print.value].ty;
    let most = if matches!(ty, Scalar::Float(_)) { MAX_FLOAT_PRECISION } else { MAX_LENGTH };
    if spec.width > MAX_LENGTH || spec.precision.is_some_and(|precision| precision > most) {
        return Err(Need::Beyond(Limit::Output));
    }
    let onlooker = evaluator.machine.look();
    let character = |read: &dyn Fn(&Evaluator) -> Evaluated<Int>| {
        let number = if is_kept { read(evaluator)? } else { read(&onlooker).unwrap_or_default() };
        Ok(low_bits(&number) as u8)
    };
    Ok(match (spec.conversion, evaluator.value(print.value)?, ty) {
        (b's', Value::Pointer(Pointer { base, offset }), _) => {
            let byte = Access::whole(Scalar::unsigned(8));
            let text = (0..spec.precision.unwrap_or(0)).map(|index| {
                let pointer = Pointer { base, offset: &offset + index };
                character(&|it| match it.memory.span(&pointer, 1) {
                    Some(offset) => it.number(it.read(base, offset, byte)?),
                    None => {
                        it.doubt(Doubts::NARROWED);
                        Ok(Int::ZERO)
                    }
                })
            });
            spec.padded("", &text.collect::<Evaluated<Vec<u8>>>()?, false)
        }
        (b'c', ..) => spec.padded("", &[character(&|it| it.int(print.value))?], false),
        (_, Value::Pointer(pointer), _) => {
            if pointer.base > NOWHERE {
                evaluator.doubt(if is_kept { Doubts::HIDDEN_POINTER } else { Doubts::ADDRESS });
            }
            let bits = 8 * evaluator.machine.program.data_model.pointer_bytes();
            match wrap(Scalar::unsigned(bits), evaluator.memory.address(&pointer)) {
                address if address.is_zero() => spec.padded("", b"(nil)", false),
                address => spec.integer(&address),
            }
        }
        (_, Value::Float(bits), Scalar::Float(format)) => spec.float(format, bits),
        (_, value, _) => spec.integer(&evaluator.number(value)?),
    })
}

/// A finite float's magnitude: `mantissa * 2^exponent`.
struct Magnitude {
    mantissa: u64,
    exponent: i32,
}

/// A float's sign, and its magnitude or else its name.
fn decompose(format: FloatFormat, bits: u128) -> (bool, Result<Magnitude, &'static str>) {
    let (stored, exponent_bits, fraction) = match format {
        FloatFormat::Single => {
            return decompose(FloatFormat::Double, format.convert(bits, FloatFormat::Double));
        }
        FloatFormat::Double => (52, 11, 52),
        FloatFormat::Extended => (64, 15, 63),
    };
    let all_ones = (1 << exponent_bits) - 1;
    let (mantissa, biased) =
        ((bits & ((1 << stored) - 1)) as u64, (bits >> stored) as i32 & all_ones);
    let magnitude = if biased == all_ones {
        Err(if mantissa & ((1 << fraction) - 1) == 0 { "inf" } else { "nan" })
    } else {
        let mantissa = mantissa | u64::from(biased != 0) << fraction;
        Ok(Magnitude { mantissa, exponent: biased.max(1) - all_ones / 2 - fraction })
    };
    (bits >> (stored + exponent_bits) & 1 == 1, magnitude)
}

fn rounded_quotient(numerator: UBig, denominator: &UBig) -> UBig {
    let (quotient, remainder) = numerator.div_rem(denominator);
    let order = (remainder << 1).cmp(denominator).then((&quotient % 2u8).cmp(&0));
    quotient + u8::from(order.is_gt())
}

impl Magnitude {
    /// The magnitude times `10^places`, as a fraction.
    fn scaled(&self, places: i32) -> (UBig, UBig) {
        let side = |twos: i32, tens: i32| {
            UBig::from(10u8).pow(tens.max(0) as usize) << twos.max(0) as usize
        };
        (side(self.exponent, places) * self.mantissa, side(-self.exponent, -places))
    }

    /// The digits down to this many places after the point.
    fn digits(&self, places: i32) -> String {
        let (numerator, denominator) = self.scaled(places);
        rounded_quotient(numerator, &denominator).to_string()
    }

    /// One digit and `precision` more, and the power of ten of the first.
    fn scientific(&self, precision: usize) -> (String, i32) {
        if self.mantissa == 0 {
            return ("0".repeat(precision + 1), 0);
        }
        let twos = i64::from(self.mantissa.ilog2() as i32 + self.exponent);
        let mut power = (twos * 30_103).div_euclid(100_000) as i32 - 1;
        loop {
            let digits = self.digits(precision as i32 - power);
            if digits.len() <= precision + 1 {
                return (digits, power);
            }
            power += 1;
        }
    }
}

impl Spec {
    fn has(self, flag: u32) -> bool {
        self.flags & flag != 0
    }

    fn sign(self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has(Print::PLUS) => "+",
            () if self.has(Print::SPACE) => " ",
            () => "",
        }
    }

    fn padded(self, prefix: &str, body: &[u8], takes_zeros: bool) -> Vec<u8> {
        let padding = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        let prefix = prefix.as_bytes();
        if self.has(Print::LEFT) {
            [prefix, body, &padding(b' ')].concat()
        } else if takes_zeros && self.has(Print::ZERO) {
            [prefix, &padding(b'0'), body].concat()
        } else {
            [&padding(b' '), prefix, body].concat()
        }
    }

    fn cased(self, mut text: Vec<u8>) -> Vec<u8> {
        if self.conversion.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        text
    }

    fn integer(self, value: &Int) -> Vec<u8> {
        let magnitude = value.unsigned_abs();
        let (is_alternate, sign) = (self.has(Print::ALTERNATE), self.sign(*value < Int::ZERO));
        let (radix, prefix) = match self.conversion {
            b'o' => (8, String::new()),
            b'x' | b'X' => (16, if is_alternate && !value.is_zero() { "0x" } else { "" }.into()),
            b'p' => (16, format!("{sign}0x")),
            b'u' => (10, String::new()),
            _ => (10, sign.into()),
        };
        let digits =
            if value.is_zero() { String::new() } else { magnitude.in_radix(radix).to_string() };
        let zeros = self.precision.unwrap_or(1).saturating_sub(digits.len());
        let digits = "0".repeat(zeros.max((radix == 8 && is_alternate).into())) + &digits;
        self.cased(self.padded(&prefix, digits.as_bytes(), self.precision.is_none()))
    }

    fn float(self, format: FloatFormat, bits: u128) -> Vec<u8> {
        let (is_negative, magnitude) = decompose(format, bits);
        let mut prefix = self.sign(is_negative).to_string();
        let magnitude = match magnitude {
            Ok(magnitude) => magnitude,
            Err(name) => return self.cased(self.padded(&prefix, name.as_bytes(), false)),
        };
        let precision = self.precision.unwrap_or(6);
        let exponent = |power: i32| format!("e{power:+03}");
        let body = match self.conversion.to_ascii_lowercase() {
            b'f' => self.pointed(&magnitude.digits(precision as i32), precision, false),
            b'e' => {
                let (digits, power) = magnitude.scientific(precision);
                self.pointed(&digits, precision, false) + &exponent(power)
            }
            b'g' => {
                let (places, trims) = (precision.max(1) - 1, !self.has(Print::ALTERNATE));
                match magnitude.scientific(places) {
                    (digits, power) if (-4..=places as i32).contains(&power) => {
                        self.pointed(&digits, (places as i32 - power) as usize, trims)
                    }
                    (digits, power) => self.pointed(&digits, places, trims) + &exponent(power),
                }
            }
            _ => {
                prefix += "0x";
                self.hexadecimal(&magnitude, if format == FloatFormat::Extended { 15 } else { 13 })
            }
        };
        self.cased(self.padded(&prefix, body.as_bytes(), true))
    }

    /// Puts a point before the last `places` digits.
    fn pointed(self, digits: &str, places: usize, trims_zeros: bool) -> String {
        let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + digits;
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let fraction = if trims_zeros { fraction.trim_end_matches('0') } else { fraction };
        let point = if fraction.is_empty() && !self.has(Print::ALTERNATE) { "" } else { "." };
        format!("{whole}{point}{fraction}")
    }

    /// `places` is how many hexadecimal digits the format has after its first.
    fn hexadecimal(self, magnitude: &Magnitude, places: usize) -> String {
        let mut power =
            if magnitude.mantissa == 0 { 0 } else { magnitude.exponent + 4 * places as i32 };
        let wanted = self.precision.unwrap_or(places);
        let scaled = UBig::from(magnitude.mantissa) << (4 * wanted);
        let mut digits =
            rounded_quotient(scaled, &(UBig::ONE << (4 * places))).in_radix(16).to_string();
        if digits.len() > wanted + 1 {
            digits.pop();
            power += 4;
        }
        format!("{}p{power:+}", self.pointed(&digits, wanted, self.precision.is_none()))
    }
}
