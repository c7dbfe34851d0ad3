//! Bounds on the results of floating-point operations, made as models call for them.
//!
//! While each operand keeps its sign, these operations are monotone in it, rounding included. So on
//! a box of operands the result lies between those at the corners. For a model that gives an
//! operation a wrong result, the box around its operands is grown from threshold to threshold for as
//! long as that still rules the result out. The bounds that come of it are thresholds from then on,
//! which makes this interval analysis with case splits.

use std::cmp::Ordering;

use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, ExprKind, Exprs, FloatFormat, MathFunction, Scalar, arithmetic};
use invar_smt::terms::{Evaluator, Model, Op, TermId};

use super::power;
use crate::Encoder;

/// No more lemmas than this are made for one set of thresholds.
const MOST_LEMMAS: usize = 400;

#[derive(Clone, Copy)]
pub(crate) enum Operation {
    Binary(BinaryOp),
    Convert,
    Math(MathFunction),
}

/// An operation that is left uninterpreted, with the types of its operands and of its result.
#[derive(Clone, Copy)]
pub(crate) struct Monotone(pub Operation, pub Scalar, pub Scalar);

/// The least and the greatest of some values. A float is its bits.
type Span = [Int; 2];

/// The operations in some formulas, and the values at which their operands' ranges may end.
#[derive(Default)]
pub struct FloatBounds {
    applications: Vec<(TermId, Monotone)>,
    /// In order. A float is there as its magnitude, so formats mix, which only wastes a few.
    thresholds: [Vec<Int>; 2],
    made: usize,
}

fn bits(value: &Int) -> u128 {
    value.try_into().unwrap_or_default()
}

fn order(ty: Scalar, a: &Int, b: &Int) -> Option<Ordering> {
    if let Scalar::Float(format) = ty { format.compare(bits(a), bits(b)) } else { Some(a.cmp(b)) }
}

/// The bits of a float's sign, if it has that of `value`.
fn sign(format: FloatFormat, value: &Int) -> Int {
    value & power(if format == FloatFormat::Single { 31u8 } else { 63 })
}

impl Monotone {
    /// `None` where the operation is not defined, or gives no number.
    fn apply(self, a: &Int, b: &Int) -> Option<Int> {
        let result: Int = match self {
            Self(Operation::Binary(op), Scalar::Float(format), _) => format.binary(op, bits(a), bits(b)).into(),
            Self(Operation::Math(function), Scalar::Float(format), _) => format.math(function, bits(a), bits(b)).into(),
            Self(_, Scalar::Float(from), Scalar::Float(to)) => from.convert(bits(a), to).into(),
            Self(_, Scalar::Float(from), to) => from.to_int(bits(a)).filter(|whole| arithmetic::fits(to, whole))?,
            Self(_, _, Scalar::Float(to)) => to.from_int(a).into(),
            _ => return None,
        };
        order(self.2, &result, &result).and(Some(result))
    }

    /// The range of the result on a box, unless it has `wrong`.
    fn excluding(self, spans: &[Span], wrong: &Int) -> Option<Span> {
        let mut range: Option<Span> = None;
        for corner in 0..1 << spans.len() {
            let result = self.apply(&spans[0][corner & 1], &spans[spans.len() - 1][corner >> 1])?;
            let [low, high] = range.get_or_insert_with(|| [result.clone(), result.clone()]);
            if order(self.2, &result, low)?.is_lt() {
                *low = result;
            } else if order(self.2, &result, high)?.is_gt() {
                *high = result;
            }
        }
        let is_at_most = |a, b| order(self.2, a, b).is_some_and(Ordering::is_le);
        let [low, high] = range.as_ref()?;
        if is_at_most(low, wrong) && is_at_most(wrong, high) { None } else { range }
    }
}

impl FloatBounds {
    /// Takes note of a subterm of a formula. The constants among `exprs` are the first thresholds.
    pub fn meet(&mut self, encoder: &Encoder, term: TermId, exprs: &Exprs) {
        let Op::Apply(symbol) = encoder.terms.op(term) else { return };
        let Some(&monotone) = encoder.symbols.monotone.get(&symbol) else { return };
        for (_, expr) in exprs.iter().filter(|_| self.applications.is_empty()).collect::<Vec<_>>() {
            match expr.kind {
                ExprKind::Int(ref value) => self.add(expr.ty, value),
                ExprKind::Float(bits) => self.add(expr.ty, &bits.into()),
                _ => {}
            }
        }
        self.applications.push((term, monotone));
    }

    /// A strict comparison ends a range at a neighbour.
    fn add(&mut self, ty: Scalar, value: &Int) {
        let (thresholds, value) = match ty {
            Scalar::Float(format) => (&mut self.thresholds[1], value - sign(format, value)),
            _ => (&mut self.thresholds[0], value.clone()),
        };
        for value in [&value - 1, value.clone(), value + 1] {
            if let Err(at) = thresholds.binary_search(&value) {
                thresholds.insert(at, value);
            }
        }
    }

    /// The values that a range around `value` may end at, below it and above it, nearest first.
    fn ends(&self, ty: Scalar, value: &Int) -> [Vec<Int>; 2] {
        let (thresholds, origin, (least, greatest)) = match ty {
            Scalar::Float(format) => {
                let finite = (Int::ZERO, Int::from(format.from_f64(f64::INFINITY) - 1));
                (&self.thresholds[1], sign(format, value), finite)
            }
            _ => (&self.thresholds[0], Int::ZERO, ty.range().unwrap_or((value.clone(), value.clone()))),
        };
        let (own, mut ends) = (value - &origin, [Vec::new(), Vec::new()]);
        let inside = thresholds.iter().filter(|&it| least < *it && *it < greatest);
        for end in [&least].into_iter().chain(inside).chain([&greatest]).filter(|_| own <= greatest) {
            ends[usize::from(*end > own)].push(end + &origin);
        }
        ends[0].reverse();
        ends
    }

    /// Valid formulas that the model breaks.
    pub fn lemmas(&mut self, encoder: &mut Encoder, model: &Model) -> Vec<TermId> {
        let (mut evaluator, mut lemmas) = (Evaluator::default(), Vec::new());
        for (term, monotone @ Monotone(_, from, to)) in self.applications.clone() {
            let (operands, types) = (encoder.terms.operands(term).to_vec(), [from, to].map(|it| encoder.number_type(it)));
            let mut value = |term, ty: Scalar| ty.wrap(evaluator.value(&encoder.terms, model, term).number().clone());
            let wrong = value(term, types[1]);
            let mut spans: Vec<Span> = operands.iter().map(|&it| value(it, types[0])).map(|it| [it.clone(), it]).collect();
            let Some(mut range) = monotone.excluding(&spans, &wrong).filter(|_| self.made < MOST_LEMMAS) else { continue };
            // All four ends move out in turn, so that none takes all the room.
            let mut ends: Vec<Vec<Int>> = spans.iter().flat_map(|span| self.ends(from, &span[0])).collect();
            for step in 0..ends.iter().map(Vec::len).max().unwrap_or(0) {
                for (side, ends) in ends.iter_mut().enumerate().filter(|it| step < it.1.len()) {
                    encoder.work += 100;
                    let before = std::mem::replace(&mut spans[side / 2][side % 2], ends[step].clone());
                    match monotone.excluding(&spans, &wrong) {
                        Some(wider) => range = wider,
                        None => (spans[side / 2][side % 2], *ends) = (before, Vec::new()),
                    }
                }
            }
            if std::env::var("DBG").is_ok() { let f = |ty, v: &Int| if let Scalar::Float(f) = ty { f.to_c(bits(v)) } else { v.to_string() }; eprintln!("lemma {} {:?} {:?}", term.raw(), spans.iter().flatten().map(|v| f(from, v)).collect::<Vec<_>>(), range.iter().map(|v| f(to, v)).collect::<Vec<_>>()); } // DEBUG
            range.iter().for_each(|bound| self.add(to, bound));
            let mut premises = Vec::new();
            for (operand, span) in operands.into_iter().zip(spans) {
                premises.push(encoder.lies_in(types[0], operand, span));
            }
            let (premise, conclusion) = (encoder.terms.all(&premises), encoder.lies_in(to, term, range));
            lemmas.push(encoder.terms.implies(premise, conclusion));
            self.made += 1;
        }
        lemmas
    }
}

impl Encoder<'_> {
    /// Takes note that an uninterpreted function is monotone where its operands keep their signs.
    pub(super) fn note_monotone(&mut self, application: TermId, monotone: Monotone) {
        use MathFunction::*;
        let is_plain = |ty| !matches!(ty, Scalar::BOOL | Scalar::Float(FloatFormat::Extended));
        let is_monotone = !matches!(monotone.0, Operation::Math(it) if !matches!(it, Sqrt | Floor | Ceil | Truncate | Round | RoundEven));
        if let (Op::Apply(symbol), true) = (self.terms.op(application), is_monotone && is_plain(monotone.1) && is_plain(monotone.2)) {
            self.symbols.monotone.insert(symbol, monotone);
        }
    }

    fn lies_in(&mut self, ty: Scalar, term: TermId, span: Span) -> TermId {
        let holder = self.number_type(ty);
        let (number, [low, high]) = (self.of_type(holder, term), span.map(|it| self.constant(holder, it)));
        let bounds = [(low, number), (number, high)].map(|(a, b)| match ty {
            Scalar::Float(format) => self.float_compare(Comparison::LessOrEqual, format, a, b),
            _ => self.compare(Comparison::LessOrEqual, ty, a, b),
        });
        self.terms.all(&bounds)
    }
}
