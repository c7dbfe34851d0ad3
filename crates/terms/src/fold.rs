//! What the operators on numbers compute. The rewriter and the evaluator both fold with this.

use invar_base::Int;
use invar_base::int_ops::{BitTest, DivEuclid, RemEuclid};

use crate::{BitsOp, Op, Sort, Value};

/// The most bits in a product of integers that is computed. Each squaring doubles them, so a formula
/// of forty terms could otherwise fill the memory.
pub const LARGEST_PRODUCT: u64 = 1 << 20;

/// Whether the product of these integers may be too long to compute.
pub(crate) fn is_too_large(factors: &mut dyn Iterator<Item = &Int>) -> bool {
    factors.map(|factor| factor.bit_len() as u64).sum::<u64>() > LARGEST_PRODUCT
}

/// The value of this sort that is congruent to `value`: for any sort but a bit-vector, itself.
pub fn wrap(sort: Sort, value: Int) -> Int {
    match sort {
        Sort::Bits(width) if value < Int::ZERO || value.bit_len() > width as usize => {
            value & ones(width)
        }
        _ => value,
    }
}

/// A bit-vector's unsigned value, read as two's complement.
pub fn signed(width: u32, value: &Int) -> Int {
    if value.bit(width as usize - 1) { value - (Int::ONE << width as usize) } else { value.clone() }
}

pub(crate) fn ones(width: u32) -> Int {
    (Int::ONE << width as usize) - Int::ONE
}

/// Applies an arithmetic or bit-vector operator with result `sort`. `last` is the sort of its last
/// operand.
pub(crate) fn fold(op: Op, sort: Sort, last: Sort, operands: &[&Int]) -> Value {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let number = match op {
        Op::Sum => operands[1..].chunks(2).fold(a.clone(), |sum, pair| sum + pair[0] * pair[1]),
        Op::Product => operands.iter().fold(Int::ONE, |product, &next| wrap(sort, product * next)),
        Op::AtMost => return Value::Bool(a <= b),
        Op::Divide if b.is_zero() => Int::ZERO,
        Op::Divide => a.div_euclid(b),
        Op::Modulo if b.is_zero() => a.clone(),
        Op::Modulo => a.rem_euclid(b).into(),
        Op::Bits(op) => {
            let Sort::Bits(width) = last else { unreachable!("not a bit-vector") };
            let amount = || u32::try_from(b).map_or(width, |amount| amount.min(width)) as usize;
            match op {
                BitsOp::Not => !a,
                BitsOp::And => a & b,
                BitsOp::Xor => a ^ b,
                BitsOp::UnsignedDivide if b.is_zero() => Int::NEG_ONE,
                BitsOp::UnsignedDivide => a / b,
                BitsOp::UnsignedRemainder if b.is_zero() => a.clone(),
                BitsOp::UnsignedRemainder => a % b,
                BitsOp::ShiftLeft => a << amount(),
                BitsOp::ShiftRight => a >> amount(),
                BitsOp::ShiftRightSigned => signed(width, a) >> amount(),
                BitsOp::Concat => (a << width as usize) | b,
                BitsOp::Extract(low) => a >> low as usize,
                BitsOp::SignExtend => signed(width, a),
                BitsOp::UnsignedLess => return Value::Bool(a < b),
                BitsOp::SignedLess => return Value::Bool(signed(width, a) < signed(width, b)),
            }
        }
        _ => unreachable!("not an operator on numbers"),
    };
    Value::Number(wrap(sort, number))
}
