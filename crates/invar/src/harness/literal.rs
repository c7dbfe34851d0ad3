//! Scalars and their values as C.

use invar_base::Int;
use invar_ir::{FloatFormat, Scalar};

pub(super) fn c_type(ty: Scalar) -> String {
    let (bits, signed) = match ty {
        Scalar::Pointer => return "void *".into(),
        Scalar::BOOL => return "_Bool".into(),
        Scalar::Float(FloatFormat::Single) => return "float".into(),
        Scalar::Float(FloatFormat::Double) => return "double".into(),
        Scalar::Float(FloatFormat::Extended) => return "long double".into(),
        Scalar::Int { bits, signed } => (bits, signed),
        Scalar::Unbounded { bytes } => (8 * bytes, true),
    };
    let name = match bits {
        ..=8 => "char",
        9..=16 => "short",
        17..=32 => "int",
        33..=64 => "long long",
        _ => "__int128",
    };
    if signed { name.into() } else { format!("unsigned {name}") }
}

/// `value` is as [`invar_ir::Inputs`] holds it.
pub(super) fn literal(ty: Scalar, value: &Int) -> String {
    if let Scalar::Float(format) = ty {
        return float(format, u128::try_from(value).unwrap_or_default());
    }
    let bits = |shift: usize| Scalar::unsigned(64).wrap(value >> shift);
    match (i64::try_from(value), u64::try_from(value)) {
        (Ok(i64::MIN), _) => "-9223372036854775807 - 1".into(),
        (Ok(small), _) => small.to_string(),
        (_, Ok(large)) => format!("{large}u"),
        _ => format!("(unsigned __int128){}u << 64 | {}u", bits(64), bits(0)),
    }
}

fn float(format: FloatFormat, bits: u128) -> String {
    let is_finite = format.to_int(bits).is_some();
    match format {
        _ if !is_finite => format
            .to_c(bits)
            .replace("NAN", "__builtin_nan(\"\")")
            .replace("INFINITY", "__builtin_inf()"),
        FloatFormat::Single => format.to_c(bits) + "f",
        FloatFormat::Double => format.to_c(bits),
        FloatFormat::Extended => {
            const BIAS: i32 = 16383 + 63;
            let sign = if bits >> 79 == 1 { "-" } else { "" };
            let exponent = ((bits >> 64) as i32 & 0x7fff).max(1) - BIAS;
            format!("{sign}{:#x}p{exponent}L", bits as u64)
        }
    }
}

/// Keeps the user's text from ending the comment that it is put in.
pub(super) fn comment(text: &str) -> String {
    text.replace(char::is_control, " ").replace("*/", "* /").replace("/*", "/ *")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extreme_values_keep_their_meaning() {
        assert_eq!(literal(Scalar::signed(64), &i64::MIN.into()), "-9223372036854775807 - 1");
        assert_eq!(literal(Scalar::unsigned(64), &u64::MAX.into()), "18446744073709551615u");
        let tenth = FloatFormat::Extended.parse("-0.1").unwrap();
        let text = literal(Scalar::Float(FloatFormat::Extended), &tenth.into());
        assert_eq!(FloatFormat::Extended.parse(text.trim_end_matches('L')), Some(tenth));
    }

    #[test]
    fn a_comment_cannot_be_left() {
        assert!(!comment("a */ b *\\\n/ c **//").contains("*/"));
    }
}
