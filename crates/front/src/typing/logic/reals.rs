//! Floats, which in ACSL stand for real numbers.
//!
//! Invar has no reals, so it keeps just what it can state exactly with floats: comparisons, also
//! with constants such as `0.1` that no float equals, and one operation under a cast that rounds
//! it. In `REQUIRES` and `ENSURES`, floats are C's.

use std::cmp::Ordering;

use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, FloatFormat, Scalar, Span, arithmetic};

use super::comparisons::{Operand, compare};
use super::conversions::converted;
use super::terms::{binary, is_of_floats, operation_of};
use super::{Logician, Typed, truth, unsupported};
use crate::logic::{Formula, FormulaKind, Sort};
use crate::syntax::acsl::Kind as LexemeKind;
use crate::syntax::acsl::ast::{Expr, ExprKind};
use crate::syntax::integer_parts;
use crate::types::{Kind, Type};

const REALS: &str = "arithmetic on real numbers";

fn precision(format: FloatFormat) -> u8 {
    match format {
        FloatFormat::Single => 24,
        FloatFormat::Double => 53,
        FloatFormat::Extended => 64,
    }
}

/// The text of a floating constant, and whether it is negated.
fn literal(expr: &Expr) -> Option<(&str, bool)> {
    match &expr.kind {
        ExprKind::Unary(sign, operand) if &**sign == "-" => {
            literal(operand).map(|(text, is_negated)| (text, !is_negated))
        }
        ExprKind::Constant(it)
            if it.kind == LexemeKind::Number && integer_parts(&it.text).is_none() =>
        {
            Some((&it.text, false))
        }
        _ => None,
    }
}

/// How a constant with no suffix compares with the `double` that is nearest to it.
fn rounding_error(text: &str, double: u64) -> Option<Ordering> {
    let text = text.to_ascii_lowercase();
    let (radix, marker, text) =
        text.strip_prefix("0x").map_or((10, 'e', &*text), |rest| (16, 'p', rest));
    let (digits, exponent) = text.split_once(marker).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&[whole, fraction].concat(), radix).ok()?;
    let (exponent, places) =
        (i32::from(exponent.parse::<i16>().ok()?), i32::from(u8::try_from(fraction.len()).ok()?));
    // The constant is `mantissa * 5^fives * 2^twos`.
    let (fives, twos) = if radix == 10 {
        (exponent - places, exponent - places)
    } else {
        (0, exponent - 4 * places)
    };
    let (biased, bits) = ((double >> 52) as i32, double & ((1 << 52) - 1));
    if biased == 0x7ff || fives.abs() > 400 {
        return None;
    }
    let (significand, power) =
        if biased == 0 { (bits, -1074) } else { (bits | 1 << 52, biased - 1075) };
    let mut sides = [Int::from(mantissa), Int::from(significand)];
    for (base, count) in [(5, fives), (2, twos - power)] {
        let side = &mut sides[usize::from(count < 0)];
        for _ in 0..count.abs() {
            *side = arithmetic::exact(BinaryOp::Multiply, side, &base.into())?;
        }
    }
    Some(sides[0].cmp(&sides[1]))
}

impl Logician<'_, '_, '_> {
    pub(super) fn format(&self, sort: Sort) -> Option<FloatFormat> {
        let Sort::C(ty) = sort else { return None };
        if let Kind::Float(format) = *self.types().kind(ty) { Some(format) } else { None }
    }

    fn float(&mut self, format: FloatFormat, bits: u128, span: Span) -> Formula {
        Formula::new(FormulaKind::Float(bits), Sort::C(self.typer.types_mut().float(format)), span)
    }

    fn real(&mut self, text: &str, is_negated: bool, span: Span) -> Typed<Operand> {
        let suffixed = [(['f', 'F'], FloatFormat::Single), (['l', 'L'], FloatFormat::Extended)]
            .into_iter()
            .find_map(|(suffix, format)| Some((text.strip_suffix(suffix)?, format)));
        let (digits, format) = suffixed.unwrap_or((text, FloatFormat::Double));
        let Some(bits) = format.parse(digits) else {
            return unsupported(&format!("the constant `{text}`"));
        };
        let is_float = suffixed.is_some() || self.is_code;
        let error =
            if is_float { Some(Ordering::Equal) } else { rounding_error(digits, bits as u64) };
        let Some(error) = error else { return unsupported(REALS) };
        Ok(match is_negated {
            true => (self.float(format, format.negate(bits), span), error.reverse()),
            false => (self.float(format, bits, span), error),
        })
    }

    pub(super) fn exact_real(&mut self, text: &str, span: Span) -> Typed {
        match self.real(text, false, span)? {
            (formula, Ordering::Equal) => Ok(formula),
            _ => unsupported(REALS),
        }
    }

    /// One side of a comparison.
    pub(super) fn operand(&mut self, expr: &Expr) -> Typed<Operand> {
        match literal(expr) {
            Some((text, is_negated)) => self.real(text, is_negated, expr.span),
            None => Ok((self.single(expr)?, Ordering::Equal)),
        }
    }

    /// No `double` lies between a real constant and the one that it was rounded to.
    pub(super) fn against_real(
        &mut self,
        comparison: Comparison,
        operands: [Formula; 2],
        errors: [Ordering; 2],
        span: Span,
    ) -> Typed {
        let operands = self.comparable(operands)?;
        if self.format(operands[0].sort) != Some(FloatFormat::Double)
            || errors.iter().all(|it| it.is_ne())
        {
            return unsupported(REALS);
        }
        Ok(match comparison {
            Comparison::Equal | Comparison::NotEqual => {
                truth(FormulaKind::Truth(comparison == Comparison::NotEqual), span)
            }
            _ if errors[0] < errors[1] => compare(Comparison::LessOrEqual, operands, span),
            _ => compare(Comparison::Less, operands, span),
        })
    }

    fn holds_exactly(&self, format: FloatFormat, formula: &Formula) -> bool {
        let bits = precision(format);
        match (self.format(formula.sort), &formula.kind) {
            (Some(own), &FormulaKind::Float(value)) => {
                format.convert(own.convert(value, format), own) == value
            }
            (Some(own), _) => precision(own) <= bits,
            (None, _) => [Scalar::unsigned(bits), Scalar::signed(bits + 1)]
                .into_iter()
                .any(|ty| self.fits(formula, ty)),
        }
    }

    pub(super) fn exact_float(&mut self, formula: Formula, ty: Type) -> Typed {
        let formula = self.numeric(formula)?;
        match self.format(Sort::C(ty)) {
            Some(format) if self.holds_exactly(format, &formula) => {
                Ok(self.in_format(formula, format))
            }
            _ => unsupported(REALS),
        }
    }

    fn in_format(&mut self, formula: Formula, format: FloatFormat) -> Formula {
        match (&formula.kind, self.format(formula.sort)) {
            (FormulaKind::Int(value), _) => {
                self.float(format, format.from_int(value), formula.span)
            }
            (&FormulaKind::Float(bits), Some(own)) => {
                self.float(format, own.convert(bits, format), formula.span)
            }
            _ => converted(formula, Sort::C(self.typer.types_mut().float(format))),
        }
    }

    /// Two numbers, of which one is a float, in one format.
    pub(super) fn common_floats(&mut self, [left, right]: [Formula; 2]) -> Typed<[Formula; 2]> {
        let operands = [self.numeric(left)?, self.numeric(right)?];
        let suits = |&format: &FloatFormat| {
            operands.iter().all(|operand| match self.format(operand.sort) {
                Some(own) => precision(own) <= precision(format),
                None => self.is_code || self.holds_exactly(format, operand),
            })
        };
        match [FloatFormat::Single, FloatFormat::Double, FloatFormat::Extended]
            .into_iter()
            .find(suits)
        {
            Some(format) => Ok(operands.map(|operand| self.in_format(operand, format))),
            None => unsupported(REALS),
        }
    }

    pub(super) fn float_operation(
        &mut self,
        op: BinaryOp,
        operands: [Formula; 2],
        span: Span,
    ) -> Typed {
        let [left, right] = self.common_floats(operands)?;
        if self.is_code { Ok(binary(op, left, right, span)) } else { unsupported(REALS) }
    }

    /// A real under a cast to a float, if it is a constant or one operation on such floats.
    pub(super) fn rounded(
        &mut self,
        expr: &Expr,
        format: FloatFormat,
        ty: Type,
    ) -> Typed<Option<Formula>> {
        if self.is_code {
            return Ok(None);
        }
        if let Some((text, is_negated)) = literal(expr)
            .filter(|(text, _)| text.ends_with(|it: char| it.is_ascii_digit() || it == '.'))
        {
            let bits =
                format.parse(text).map(|bits| if is_negated { format.negate(bits) } else { bits });
            return Ok(bits.map(|bits| self.float(format, bits, expr.span)));
        }
        let ExprKind::Binary(operator, operands) = &expr.kind else { return Ok(None) };
        let op = operation_of(operator);
        if !is_of_floats(op) {
            return Ok(None);
        }
        let (left, right) = (self.single(&operands[0])?, self.single(&operands[1])?);
        Ok(Some(match self.format(left.sort).or(self.format(right.sort)) {
            Some(_) => {
                binary(op, self.exact_float(left, ty)?, self.exact_float(right, ty)?, expr.span)
            }
            None => converted(
                binary(op, self.integer(left)?, self.integer(right)?, expr.span),
                Sort::C(ty),
            ),
        }))
    }

    pub(super) fn is_nan(&mut self, float: &Formula, span: Span) -> Typed {
        Ok(compare(Comparison::NotEqual, [self.copy(float)?, self.copy(float)?], span))
    }

    pub(super) fn infinity(
        &mut self,
        format: FloatFormat,
        is_negative: bool,
        span: Span,
    ) -> Formula {
        self.float(
            format,
            format.from_f64(if is_negative { f64::NEG_INFINITY } else { f64::INFINITY }),
            span,
        )
    }
}
