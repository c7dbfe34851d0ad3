//! Bounds on the value of a word.
//!
//! They are kept as residues: an interval of integers, one of which is congruent to the word. Sums
//! and products need not wrap then, and one interval serves the signed and the unsigned reading.

use invar_base::Int;

use crate::fold::ones;
use crate::{BitsOp, Op, TermId, Terms};

/// How many operators deep, and through how many in all, the rewriter works out bounds.
const DEEPEST: u32 = 4;
const MOST_VISITS: u32 = 24;

/// The least and the greatest of some integers, one of which is congruent to a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Residues(pub Int, pub Int);

/// The least and the greatest value of a width.
pub(super) fn limits(width: u32, is_signed: bool) -> (Int, Int) {
    if is_signed { (!ones(width - 1), ones(width - 1)) } else { (Int::ZERO, ones(width)) }
}

impl Residues {
    pub fn all(width: u32) -> Self {
        Self(Int::ZERO, ones(width))
    }

    pub fn span(&self) -> Int {
        &self.1 - &self.0
    }

    pub fn is_all(&self, width: u32) -> bool {
        self.span() >= ones(width)
    }

    /// The least and the greatest value of the word, read as signed or unsigned.
    pub fn values(&self, width: u32, is_signed: bool) -> (Int, Int) {
        let limits = limits(width, is_signed);
        let shift = (&self.0 - &limits.0) & !ones(width);
        let most = &self.1 - &shift;
        if most <= limits.1 { (&self.0 - shift, most) } else { limits }
    }
}

fn multiply(left: (Int, Int), right: (Int, Int)) -> (Int, Int) {
    let (a, b, c, d) =
        (&left.0 * &right.0, &left.0 * &right.1, &left.1 * &right.0, &left.1 * &right.1);
    ((&a).min(&b).min(&c).min(&d).clone(), a.max(b).max(c).max(d))
}

impl Terms {
    /// Bounds on a term's value, from its topmost operators.
    pub(super) fn interval(&self, term: TermId, is_signed: bool) -> (Int, Int) {
        self.shallow_residues(term, DEEPEST, &mut { MOST_VISITS })
            .values(self.width(term), is_signed)
    }

    fn shallow_residues(&self, term: TermId, depth: u32, visits: &mut u32) -> Residues {
        if (depth == 0 || *visits == 0) && !self.is_constant(term) {
            return Residues::all(self.width(term));
        }
        *visits -= u32::from(!self.is_constant(term));
        self.residues(term, &mut |operand| self.shallow_residues(operand, depth - 1, visits))
    }

    /// Bounds on a word, given those on its operands.
    pub fn residues(&self, term: TermId, of: &mut dyn FnMut(TermId) -> Residues) -> Residues {
        let width = self.width(term);
        if let Some(number) = self.as_number(term) {
            return Residues(number.clone(), number.clone());
        }
        let mut range =
            |operand: TermId, is_signed: bool| of(operand).values(self.width(operand), is_signed);
        let (least, most) = match (self.op(term), self.operands(term)) {
            (Op::Bits(BitsOp::SignExtend), &[inner]) => range(inner, true),
            (Op::Bits(BitsOp::Not), &[inner]) => {
                let Residues(least, most) = of(inner);
                (!most, !least)
            }
            (Op::Bits(BitsOp::Extract(low)), &[inner]) => {
                let Residues(least, most) = of(inner);
                (least >> low as usize, most >> low as usize)
            }
            (Op::Bits(BitsOp::Concat), &[high, low]) => {
                let (lower, shift) = (range(low, false), self.width(low) as usize);
                let upper = of(high);
                ((upper.0 << shift) + lower.0, (upper.1 << shift) + lower.1)
            }
            (Op::Bits(BitsOp::And), &[a, b]) => {
                (Int::ZERO, range(a, false).1.min(range(b, false).1))
            }
            (Op::Bits(BitsOp::ShiftRight), &[a, _]) => (Int::ZERO, range(a, false).1),
            (Op::Bits(op @ (BitsOp::UnsignedRemainder | BitsOp::UnsignedDivide)), &[a, b]) => {
                match (op, range(a, false).1, range(b, false)) {
                    (BitsOp::UnsignedDivide, _, (least, _)) if least.is_zero() => {
                        limits(width, false)
                    }
                    (BitsOp::UnsignedDivide, most, (least, _)) => (Int::ZERO, most / least),
                    (_, most, (least, _)) if least.is_zero() => (Int::ZERO, most),
                    (_, most, (_, divisor)) => (Int::ZERO, most.min(divisor - Int::ONE)),
                }
            }
            (Op::Ite, &[_, then, otherwise]) => {
                let (then, otherwise) = (range(then, true), range(otherwise, true));
                (then.0.min(otherwise.0), then.1.max(otherwise.1))
            }
            (Op::Product, &[a, b]) => multiply(range(a, true), range(b, true)),
            (Op::Sum, [constant, monomials @ ..]) => {
                let mut total = range(*constant, true);
                for pair in monomials.chunks(2) {
                    let (least, most) = multiply(range(pair[0], true), range(pair[1], true));
                    total = (total.0 + least, total.1 + most);
                    if &total.1 - &total.0 >= ones(width) {
                        break;
                    }
                }
                total
            }
            _ => limits(width, false),
        };
        let residues = Residues(least, most);
        if residues.is_all(width) { Residues::all(width) } else { residues }
    }
}
