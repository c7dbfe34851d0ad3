//! Machine operators over bit-vectors, where all of them are exact.

use invar_base::Int;
use invar_base::int_ops::BitTest;
use invar_ir::{BinaryOp, Scalar};
use invar_lattices::Interval;
use invar_smt::terms::TermId;

use super::{Number, is_unsigned};
use crate::Encoder;

/// Enough for any value of a machine type, with a sign.
pub(super) const WIDEST_CONSTANT: u32 = 129;

/// How many bits a number takes in two's complement.
pub(super) fn width_of(value: &Int) -> u32 {
    1 + if *value < Int::ZERO { (!value).bit_len() } else { value.bit_len() } as u32
}

/// The range must be finite.
pub(super) fn width_of_range(range: Interval) -> u32 {
    129 - range.high().max(!range.low()).leading_zeros()
}

impl Encoder<'_> {
    pub(crate) fn resized(&mut self, term: TermId, width: u32, is_signed: bool) -> TermId {
        match self.terms.width(term) {
            own if own == width => term,
            own if own > width => self.terms.extract(term, 0, width),
            _ if is_signed => self.terms.sign_extend(term, width),
            _ => self.terms.zero_extend(term, width),
        }
    }

    pub(super) fn bits_binary(&mut self, op: BinaryOp, ty: Scalar, a: Number, b: Number) -> Number {
        use BinaryOp::*;
        let (is_signed, range) = (!is_unsigned(ty), a.range.binary(op, b.range));
        let [x, y] = match (ty, op) {
            (Scalar::Int { bits, .. }, _) => [a.term, self.resized(b.term, bits.into(), true)],
            (_, Add | Subtract | Multiply) => return self.arithmetic(op, a, b),
            (_, ShiftLeft) => match u8::try_from(b.range.high()) {
                Ok(most) => self.aligned([a, b], self.terms.width(a.term) + u32::from(most)),
                Err(_) => return self.unknown_number(ty),
            },
            _ => self.aligned([a, b], self.terms.width(a.term) + 1),
        };
        // The unsigned circuits are smaller.
        let has_sign = is_signed && (a.range.low() < 0 || b.range.low() < 0);
        let terms = &mut self.terms;
        let term = match op {
            Add | Subtract | Multiply => self.ring(op, x, y),
            Divide if has_sign => terms.signed_divide(x, y),
            Divide => terms.unsigned_divide(x, y),
            Remainder if has_sign => terms.signed_remainder(x, y),
            Remainder => terms.unsigned_remainder(x, y),
            ShiftLeft => terms.shift_left(x, y),
            ShiftRight if has_sign => terms.shift_right_signed(x, y),
            ShiftRight => terms.shift_right(x, y),
            And => terms.bit_and(x, y),
            Or => terms.bit_or(x, y),
            Xor => terms.bit_xor(x, y),
        };
        self.number(
            ty,
            term,
            if is_signed { range.clamp(Interval::of_type(ty)) } else { range.wrap(ty) },
        )
    }
}
