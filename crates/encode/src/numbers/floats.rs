//! Floats, as the unsigned integers that hold their bits.
//!
//! All is exact on operands with few values. On others, so are the operations that only look at or
//! change the sign and the order. The rest are uninterpreted functions.

use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, DataModel, FloatFormat, MathFunction, Scalar, arithmetic};
use invar_lattices::Interval;
use invar_smt::terms::{TermId, Terms};

use super::monotone::{Monotone, Operation};
use super::{EXACT, Number, power};
use crate::axioms::Law;
use crate::{Encoder, Precision};

fn width(format: FloatFormat) -> u8 {
    8 * Scalar::Float(format).bytes(DataModel::Lp64)
}

fn holder(format: FloatFormat) -> Scalar {
    Scalar::unsigned(width(format))
}

fn bits(value: &Int) -> u128 {
    value.try_into().unwrap_or_default()
}

fn type_name(ty: Scalar) -> String {
    match ty {
        Scalar::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
        Scalar::Float(format) => format!("f{}", width(format)),
        _ => "int".into(),
    }
}

impl Encoder<'_> {
    /// An unknown function from operands of one type to another. A float is in its holder.
    fn abstracted(&mut self, name: &str, from: Scalar, operands: &[Number], to: Scalar) -> Number {
        let name = format!("{name}.{}.{}", type_name(from), type_name(to));
        let (from, to) = (self.number_type(from), self.number_type(to));
        let operands: Vec<TermId> = operands.iter().map(|&it| self.in_sort(from, it)).collect();
        let term = self.uninterpreted(
            &name,
            &operands,
            self.sort_of(to),
            Law::Range(to),
            Precision::Approximate,
        );
        self.of_type(to, term)
    }

    fn operation(&mut self, monotone: Monotone, operands: &[Number]) -> Number {
        let name = match monotone.0 {
            Operation::Binary(op) => format!("binary{}", op as u8),
            Operation::Convert => "convert".into(),
            Operation::Math(function) => format!("math{}", function as u8),
        };
        let result = self.abstracted(&name, monotone.1, operands, monotone.2);
        self.note_monotone(result.term, monotone);
        result
    }

    /// Whether the sign bit is set, and the other bits.
    fn sign_and_magnitude(&mut self, format: FloatFormat, number: Number) -> (TermId, Number) {
        let (bits, half) =
            (self.exact(holder(format), number), self.whole(power(width(format) - 1)));
        let (is_negative, rest) = (self.at_most(half, bits), self.minus(bits, half));
        (is_negative, self.choose(EXACT, is_negative, rest, bits))
    }

    fn with_sign(&mut self, format: FloatFormat, is_negative: TermId, magnitude: Number) -> Number {
        let negative = self.arithmetic_with(BinaryOp::Add, magnitude, power(width(format) - 1));
        let bits = self.choose(EXACT, is_negative, negative, magnitude);
        self.convert(bits.within(Interval::of_type(holder(format))), EXACT, holder(format))
    }

    pub(crate) fn float_negate(&mut self, format: FloatFormat, number: Number) -> Number {
        let ty = Scalar::Float(format);
        match self.tabulated((ty, ty), &[number], &|a, _| Some(format.negate(bits(a)).into())) {
            Some(result) => result,
            None if format == FloatFormat::Extended => self.abstracted("negate", ty, &[number], ty),
            None => {
                let (is_negative, magnitude) = self.sign_and_magnitude(format, number);
                let is_positive = self.terms.not(is_negative);
                self.with_sign(format, is_positive, magnitude)
            }
        }
    }

    pub(crate) fn float_binary(
        &mut self,
        op: BinaryOp,
        format: FloatFormat,
        a: Number,
        b: Number,
    ) -> Number {
        let ty = Scalar::Float(format);
        self.tabulated((ty, ty), &[a, b], &|a, b| Some(format.binary(op, bits(a), bits(b)).into()))
            .unwrap_or_else(|| self.operation(Monotone(Operation::Binary(op), ty, ty), &[a, b]))
    }

    pub(crate) fn float_compare(
        &mut self,
        op: Comparison,
        format: FloatFormat,
        a: Number,
        b: Number,
    ) -> TermId {
        let holds = |a: &Int, b: &Int| Some(op.holds(format.compare(bits(a), bits(b))).into());
        if let Some(holds) = self.tabulated((Scalar::Float(format), Scalar::BOOL), &[a, b], &holds)
        {
            return holds.term;
        }
        let positive = if op == Comparison::NotEqual { Comparison::Equal } else { op };
        let holds = if format == FloatFormat::Extended {
            // Its explicit leading bit gives some values several encodings.
            let name = format!("compare{}", positive as u8);
            self.abstracted(&name, Scalar::Float(format), &[a, b], Scalar::BOOL).term
        } else {
            let infinity = self.whole(format.from_f64(f64::INFINITY));
            let [(is_a_ordered, a), (is_b_ordered, b)] = [a, b].map(|number| {
                let (is_negative, magnitude) = self.sign_and_magnitude(format, number);
                let negated = self.negated(magnitude);
                (
                    self.at_most(magnitude, infinity),
                    self.choose(EXACT, is_negative, negated, magnitude),
                )
            });
            let holds = self.compare(positive, EXACT, a, b);
            self.terms.all(&[is_a_ordered, is_b_ordered, holds])
        };
        self.terms.literal(holds, positive == op)
    }

    /// One of the two types is a float's.
    pub(crate) fn float_convert(&mut self, number: Number, from: Scalar, to: Scalar) -> Number {
        let convert = |value: &Int, _: &Int| match (from, to) {
            (Scalar::Float(from), Scalar::Float(to)) => Some(from.convert(bits(value), to).into()),
            // The guard rules out what does not fit.
            (Scalar::Float(from), _) => Some(to.wrap(from.to_int(bits(value)).unwrap_or_default())),
            (_, Scalar::Float(to)) => Some(to.from_int(value).into()),
            _ => None,
        };
        self.tabulated((from, to), &[number], &convert)
            .unwrap_or_else(|| self.operation(Monotone(Operation::Convert, from, to), &[number]))
    }

    pub(crate) fn float_fits(&mut self, format: FloatFormat, number: Number, to: Scalar) -> TermId {
        let fits = |bits| format.to_int(bits).is_some_and(|whole| arithmetic::fits(to, &whole));
        let types = (Scalar::Float(format), Scalar::BOOL);
        if let Some(holds) = self.tabulated(types, &[number], &|a, _| Some(fits(bits(a)).into())) {
            return holds.term;
        }
        let (Some((least, greatest)), false) = (to.range(), format == FloatFormat::Extended) else {
            let name = format!("fits.{}", type_name(to));
            return self.abstracted(&name, Scalar::Float(format), &[number], Scalar::BOOL).term;
        };
        // The float nearest to one past a limit is the last that fits or the first that does not.
        let [above, below] = [(least - 1, true), (greatest + 1, false)].map(|(limit, is_low)| {
            let bits = format.from_int(&limit);
            let op = if fits(bits) { Comparison::LessOrEqual } else { Comparison::Less };
            let limit = self.constant(holder(format), bits.into());
            let (a, b) = if is_low { (limit, number) } else { (number, limit) };
            self.float_compare(op, format, a, b)
        });
        self.terms.and(above, below)
    }

    pub(crate) fn math(
        &mut self,
        function: MathFunction,
        format: FloatFormat,
        operands: &[Number],
    ) -> Number {
        use MathFunction::*;
        let (first, second) = (operands[0], operands[operands.len() - 1]);
        let is_extended = format == FloatFormat::Extended;
        // Libraries differ in how they round the others.
        let is_exact = matches!(
            function,
            Abs | CopySign | Floor | Ceil | Truncate | Round | RoundEven | Remainder
        ) || function == Sqrt && !is_extended;
        let ty = Scalar::Float(format);
        let compute =
            |a: &Int, b: &Int| is_exact.then(|| format.math(function, bits(a), bits(b)).into());
        match self.tabulated((ty, ty), operands, &compute) {
            Some(result) => result,
            _ if matches!(function, Abs | CopySign) && !is_extended => {
                let sign = if function == Abs {
                    Terms::FALSE
                } else {
                    self.sign_and_magnitude(format, second).0
                };
                let (_, magnitude) = self.sign_and_magnitude(format, first);
                self.with_sign(format, sign, magnitude)
            }
            _ => self.operation(Monotone(Operation::Math(function), ty, ty), operands),
        }
    }
}
