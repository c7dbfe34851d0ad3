//! Bounds on the results of floating-point operations, made as models call for them.
//!
//! While each operand keeps its sign, these operations are monotone in it, rounding included. So on
//! a box of operands the result lies between those at the corners. For a model that gives an
//! operation a wrong result, the box around its operands is grown from threshold to threshold for as
//! long as that still rules the result out. The bounds that come of it are thresholds from then on,
//! which makes this interval analysis with case splits.

use std::cmp::Ordering;

use invar_base::Int;
use invar_ir::{
    BinaryOp, Comparison, ExprKind, Exprs, FloatFormat, MathFunction, Scalar, arithmetic,
};
use invar_smt::terms::{Evaluator, Model, Op, TermId, Terms};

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
    /// Those of integers and of floats, in order, each with the oldest operation that it bounds. A
    /// float is there as the bits of its magnitude, so formats mix, which only wastes a few.
    thresholds: [Vec<(Int, TermId)>; 2],
    made: usize,
}

fn bits(value: &Int) -> u128 {
    value.try_into().unwrap_or_default()
}

fn order(ty: Scalar, a: &Int, b: &Int) -> Option<Ordering> {
    if let Scalar::Float(format) = ty { format.compare(bits(a), bits(b)) } else { Some(a.cmp(b)) }
}

/// The sign bit of a float, in its place. An integer has none.
fn sign(ty: Scalar, value: &Int) -> Int {
    match ty {
        Scalar::Float(FloatFormat::Single) => value & power(31u8),
        Scalar::Float(_) => value & power(63u8),
        _ => Int::ZERO,
    }
}

impl Monotone {
    /// `None` where the operation is not defined, or gives no number.
    fn apply(self, a: &Int, b: &Int) -> Option<Int> {
        let result: Int = match self {
            Self(Operation::Binary(op), Scalar::Float(format), _) => {
                format.binary(op, bits(a), bits(b)).into()
            }
            Self(Operation::Math(function), Scalar::Float(format), _) => {
                format.math(function, bits(a), bits(b)).into()
            }
            Self(_, Scalar::Float(from), Scalar::Float(to)) => from.convert(bits(a), to).into(),
            Self(_, Scalar::Float(from), to) => {
                from.to_int(bits(a)).filter(|whole| arithmetic::fits(to, whole))?
            }
            Self(_, _, Scalar::Float(to)) => to.from_int(a).into(),
            _ => return None,
        };
        order(self.2, &result, &result).and(Some(result))
    }

    /// The range of the result on a box.
    fn range(self, spans: &[Span]) -> Option<Span> {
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
        range
    }

    fn excludes(self, [low, high]: &Span, value: &Int) -> bool {
        let is_at_most = |a, b| order(self.2, a, b).is_some_and(Ordering::is_le);
        !is_at_most(low, value) || !is_at_most(value, high)
    }
}

impl FloatBounds {
    /// Takes note of a subterm of a formula. The constants among `exprs` are the first thresholds.
    pub fn meet(&mut self, encoder: &Encoder, term: TermId, exprs: &Exprs) {
        let Op::Apply(symbol) = encoder.terms.op(term) else { return };
        let Some(&monotone) = encoder.symbols.monotone.get(&symbol) else { return };
        for (_, expr) in
            exprs.iter().take(if self.applications.is_empty() { usize::MAX } else { 0 })
        {
            let value = match expr.kind {
                ExprKind::Int(ref value) => {
                    // An integer with few values is converted by a table, which leaves no operation.
                    for format in [FloatFormat::Single, FloatFormat::Double] {
                        let (ty, bits) = (Scalar::Float(format), Int::from(format.from_int(value)));
                        self.add(ty, &bits - sign(ty, &bits), Terms::FALSE);
                    }
                    value.clone()
                }
                ExprKind::Float(bits) => Int::from(bits) - sign(expr.ty, &bits.into()),
                _ => continue,
            };
            // A strict comparison ends a range at a neighbour.
            [-1, 0, 1].into_iter().for_each(|step| self.add(expr.ty, &value + step, Terms::FALSE));
        }
        self.applications.push((term, monotone));
    }

    fn add(&mut self, ty: Scalar, value: Int, source: TermId) {
        let thresholds = &mut self.thresholds[usize::from(!ty.is_integer())];
        match thresholds.binary_search_by(|it| it.0.cmp(&value)) {
            Ok(at) => thresholds[at].1 = source.min(thresholds[at].1),
            Err(at) => thresholds.insert(at, (value, source)),
        }
    }

    /// The values that a range around an operand's may end at, below and above, nearest first.
    fn ends(&self, terms: &Terms, ty: Scalar, operand: TermId, value: &Int) -> [Vec<Int>; 2] {
        let (least, greatest) = match ty {
            Scalar::Float(format) => (Int::ZERO, Int::from(format.from_f64(f64::INFINITY) - 1)),
            _ => ty.range().unwrap_or((value.clone(), value.clone())),
        };
        let (origin, mut ends) = (sign(ty, value), [Vec::new(), Vec::new()]);
        let own = value - &origin;
        if terms.is_constant(operand) || own > greatest {
            return [vec![value.clone()], vec![value.clone()]];
        }
        // Only what an operand may be computed from bounds it, so thresholds cannot breed for ever.
        let thresholds = self.thresholds[usize::from(!ty.is_integer())].iter();
        let inside = thresholds.filter(|it| it.1 <= operand && least < it.0 && it.0 < greatest);
        for end in [&least].into_iter().chain(inside.map(|it| &it.0)).chain([&greatest]) {
            ends[0].extend((*end <= own).then(|| end + &origin));
            ends[1].extend((*end >= own).then(|| end + &origin));
        }
        ends[0].reverse();
        ends
    }

    /// A valid formula that the model breaks, about the innermost operation that has one.
    pub fn lemma(&mut self, encoder: &mut Encoder, model: &Model) -> Option<TermId> {
        let mut evaluator = Evaluator::default();
        for index in 0..if self.made < MOST_LEMMAS { self.applications.len() } else { 0 } {
            let (term, monotone @ Monotone(_, from, to)) = self.applications[index];
            let (terms, holder) = (&encoder.terms, encoder.number_type(from));
            let mut value =
                |term, ty: Scalar| ty.wrap(evaluator.value(terms, model, term).number().clone());
            let (wrong, operands) =
                (value(term, encoder.number_type(to)), terms.operands(term).to_vec());
            let mut ends: Vec<Vec<Int>> = operands
                .iter()
                .flat_map(|&it| self.ends(terms, from, it, &value(it, holder)))
                .collect();
            encoder.work +=
                evaluator.take_work() + 100 + 5 * ends.iter().map(Vec::len).sum::<usize>() as u64;
            let mut spans: Vec<Span> =
                ends.chunks(2).map(|pair| [pair[0][0].clone(), pair[1][0].clone()]).collect();
            let Some(mut range) = monotone.range(&spans) else { continue };
            range.iter().for_each(|bound| self.add(to, bound - sign(to, bound), term));
            if !monotone.excludes(&range, &wrong) {
                continue;
            }
            // All four ends move out in turn, so that none takes all the room.
            for step in 1..ends.iter().map(Vec::len).max().unwrap_or(0) {
                for (side, ends) in ends.iter_mut().enumerate().filter(|it| step < it.1.len()) {
                    encoder.work += 100;
                    let before =
                        std::mem::replace(&mut spans[side / 2][side % 2], ends[step].clone());
                    match monotone.range(&spans).filter(|it| monotone.excludes(it, &wrong)) {
                        Some(wider) => range = wider,
                        None => (spans[side / 2][side % 2], *ends) = (before, Vec::new()),
                    }
                }
            }
            let mut premises = Vec::new();
            for (operand, span) in operands.into_iter().zip(spans) {
                premises.push(encoder.lies_in(holder, operand, span));
            }
            let (premise, conclusion) =
                (encoder.terms.all(&premises), encoder.lies_in(to, term, range.clone()));
            range.iter().for_each(|bound| self.add(to, bound - sign(to, bound), term));
            self.made += 1;
            return Some(encoder.terms.implies(premise, conclusion));
        }
        None
    }
}

impl Encoder<'_> {
    /// Takes note that an uninterpreted function is monotone where its operands keep their signs.
    pub(super) fn note_monotone(&mut self, application: TermId, monotone: Monotone) {
        use MathFunction::*;
        let is_plain = |ty| !matches!(ty, Scalar::BOOL | Scalar::Float(FloatFormat::Extended));
        let is_monotone = !matches!(monotone.0, Operation::Math(it) if !matches!(it, Sqrt | Floor | Ceil | Truncate | Round | RoundEven));
        if let (Op::Apply(symbol), true) = (
            self.terms.op(application),
            is_monotone && is_plain(monotone.1) && is_plain(monotone.2),
        ) {
            self.symbols.monotone.insert(symbol, monotone);
        }
    }

    fn lies_in(&mut self, ty: Scalar, term: TermId, span: Span) -> TermId {
        let holder = self.number_type(ty);
        let (number, [low, high]) =
            (self.of_type(holder, term), span.map(|it| self.constant(holder, it)));
        let bounds = [(low, number), (number, high)].map(|(a, b)| match ty {
            Scalar::Float(format) => self.float_compare(Comparison::LessOrEqual, format, a, b),
            _ => self.compare(Comparison::LessOrEqual, ty, a, b),
        });
        self.terms.all(&bounds)
    }
}
