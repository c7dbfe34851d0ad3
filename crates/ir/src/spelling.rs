//! Pieces of C text: expressions that know how tightly they bind, scalar types and literals.

use invar_base::Int;

use crate::{FloatFormat, Scalar};

/// How tightly a piece of C binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Quantifier,
    Conditional,
    Implication,
    LogicalOr,
    LogicalAnd,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Order,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

/// An expression.
#[derive(Clone)]
pub struct Code {
    pub text: String,
    pub binding: Binding,
}

impl Code {
    pub fn new(text: impl Into<String>, binding: Binding) -> Self {
        Self { text: text.into(), binding }
    }

    pub fn at_least(&self, binding: Binding) -> String {
        if self.binding >= binding { self.text.clone() } else { format!("({})", self.text) }
    }

    pub fn prefixed(&self, operator: &str) -> Self {
        let needs =
            if self.text.starts_with(operator) { Binding::Postfix } else { Binding::Prefix };
        Self::new(format!("{operator}{}", self.at_least(needs)), Binding::Prefix)
    }

    pub fn infix(&self, operator: &str, binding: Binding, right: &Self) -> Self {
        let right =
            if right.binding > binding { right.text.clone() } else { format!("({})", right.text) };
        Self::new(format!("{} {operator} {right}", self.at_least(binding)), binding)
    }
}

/// Where the path of an lvalue starts.
#[derive(Clone)]
pub enum Root {
    Named(Code),
    /// What this pointer points to.
    Behind(Code),
}

impl Root {
    /// Appends a path such as `.next[2]`.
    pub fn then(&self, path: &str) -> Code {
        let postfix = |text| Code::new(text, Binding::Postfix);
        match (self, path.strip_prefix('.')) {
            (Self::Named(code), _) => postfix(code.at_least(Binding::Postfix) + path),
            (Self::Behind(pointer), Some(member)) => {
                postfix(format!("{}->{member}", pointer.at_least(Binding::Postfix)))
            }
            (Self::Behind(pointer), None) if path.is_empty() => pointer.prefixed("*"),
            (Self::Behind(pointer), None) => {
                postfix(format!("({}){path}", pointer.prefixed("*").text))
            }
        }
    }

    pub fn element(pointer: &Code, index: &str) -> Self {
        let text = format!("{}[{index}]", pointer.at_least(Binding::Postfix));
        Self::Named(Code::new(text, Binding::Postfix))
    }
}

pub fn c_type(ty: Scalar) -> String {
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

/// `value` is as [`crate::Inputs`] holds it.
pub fn literal(ty: Scalar, value: &Int) -> String {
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
pub fn comment(text: &str) -> String {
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
