//! Arithmetic and conversions, with the checks that each needs.

use invar_ir::{BinaryOp, CheckKind, Comparison, ExprId, ExprKind, Failure, Scalar, Span, UnaryOp};
use invar_report::Property;

use super::Lowerer;
use super::builder::is_subrange;
use super::checks::At;
use crate::types::Type;

/// An operation of the source, in the type that it is computed in.
#[derive(Clone, Copy)]
pub struct Operation {
    pub ty: Type,
    pub at: At,
}

impl Lowerer<'_, '_> {
    fn can_overflow(&self, operation: Operation) -> bool {
        matches!(self.scalar(operation.ty), Scalar::Int { signed: true, .. })
    }

    /// Guards that an exact result lies in its type. A constant that does not, and that is not
    /// checked, wraps as it does in gcc.
    fn guard_fits(&mut self, kind: CheckKind, exact: ExprId, Operation { ty, at }: Operation) {
        let holds = self.build.fits(exact);
        if self.makes(kind) || self.build.as_truth(holds).is_none() {
            self.guard(kind, at, holds, |this: &mut Lowerer| {
                let claim =
                    format!("`{}` fits in `{}`", this.excerpt(at.extent), this.types().spell(ty));
                (claim, Failure::Overflow { operation: exact, c_type: this.source_type(ty) })
            });
        }
    }

    pub(super) fn unary(&mut self, op: UnaryOp, operand: ExprId, operation: Operation) -> ExprId {
        if op == UnaryOp::Negate && self.can_overflow(operation) {
            if self.frame.site.is_some() {
                let zero = self.build.zero(self.build.ty(operand));
                return self.build.wrapping(BinaryOp::Subtract, zero, operand);
            }
            let exact = self.build.unfolded(ExprKind::Unary(op, operand));
            self.guard_fits(CheckKind::Overflow, exact, operation);
        }
        self.build.unary(op, operand)
    }

    /// `right_span` is the right operand as it was written.
    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        right_span: Span,
        operation: Operation,
    ) -> ExprId {
        use BinaryOp::*;
        let can_overflow = self.can_overflow(operation);
        match op {
            _ if !self.build.ty(left).is_integer() => {}
            Add | Subtract | Multiply if can_overflow && self.frame.site.is_some() => {
                return self.build.wrapping(op, left, right);
            }
            Add | Subtract | Multiply if can_overflow => {
                let exact = self.build.unfolded(ExprKind::Binary(op, left, right));
                self.guard_fits(CheckKind::Overflow, exact, operation);
            }
            Divide | Remainder => {
                self.guard_divisor(right, right_span, operation.at);
                if can_overflow {
                    let exact = self.build.unfolded(ExprKind::Binary(Divide, left, right));
                    self.guard_fits(CheckKind::Overflow, exact, operation);
                }
            }
            ShiftLeft | ShiftRight => {
                if op == ShiftLeft && can_overflow {
                    self.check_bits_remain(left, right, operation);
                }
                self.guard_amount(right, operation);
                if op == ShiftLeft && can_overflow {
                    return self.signed_left_shift(left, right, operation);
                }
            }
            _ => {}
        }
        self.build.binary(op, left, right)
    }

    fn guard_divisor(&mut self, divisor: ExprId, span: Span, at: At) {
        let holds = self.build.is_nonzero(divisor);
        self.guard(CheckKind::DivisionByZero, at, holds, |this: &mut Lowerer| {
            let failure = match &this.frame.site {
                Some(site) => Failure::Plain(format!("`{}` divides by 0", site.name)),
                None => Failure::DivisionByZero { divisor: span },
            };
            (format!("`{}` is not 0", this.excerpt(span)), failure)
        });
    }

    fn shift_claim(&self, at: At) -> String {
        format!("`{}` is a valid shift", self.excerpt(at.extent))
    }

    fn guard_amount(&mut self, amount: ExprId, Operation { ty, at }: Operation) {
        let holds = match self.scalar(ty) {
            Scalar::Int { bits, .. } => {
                let width = self.build.int(Scalar::signed(32), bits);
                self.build.is_below(amount, width)
            }
            _ => self.build.is_not_negative(amount),
        };
        self.guard(CheckKind::Shift, at, holds, |this: &mut Lowerer| {
            (this.shift_claim(at), Failure::ShiftAmount { amount, c_type: this.source_type(ty) })
        });
    }

    /// `no-overflow` assumes that the amount is in range, but `1 << 32` also does not fit.
    fn check_bits_remain(
        &mut self,
        value: ExprId,
        amount: ExprId,
        Operation { ty, at }: Operation,
    ) {
        let Scalar::Int { bits, .. } = self.scalar(ty) else { return };
        if self.options.property != Some(Property::NoOverflow) || self.frame.site.is_some() {
            return;
        }
        let width = self.build.int(Scalar::signed(32), bits);
        let is_short = self.build.compare_exactly(Comparison::Less, amount, width);
        let has_bits = self.build.is_nonzero(value);
        let is_zero = self.build.not(has_bits);
        let holds = self.build.or(is_short, is_zero);
        self.check(CheckKind::Overflow, at, holds, |this: &mut Lowerer| {
            let claim =
                format!("`{}` fits in `{}`", this.excerpt(at.extent), this.types().spell(ty));
            (claim, Failure::ShiftAmount { amount, c_type: this.source_type(ty) })
        });
    }

    fn signed_left_shift(&mut self, value: ExprId, amount: ExprId, operation: Operation) -> ExprId {
        let kind = match self.options.property {
            Some(Property::NoOverflow) => CheckKind::Overflow,
            _ => CheckKind::Shift,
        };
        if !self.makes(kind) || self.frame.site.is_some() {
            return self.build.wrapping(BinaryOp::ShiftLeft, value, amount);
        }
        let holds = self.build.is_not_negative(value);
        self.check(CheckKind::Shift, operation.at, holds, |this: &mut Lowerer| {
            (this.shift_claim(operation.at), Failure::ShiftOfNegative { value })
        });
        let exact = self.build.unfolded(ExprKind::Binary(BinaryOp::ShiftLeft, value, amount));
        self.guard_fits(kind, exact, operation);
        self.build.binary(BinaryOp::ShiftLeft, value, amount)
    }

    /// Converts a scalar as a cast does.
    pub(super) fn cast(&mut self, value: ExprId, ty: Type, span: Span) -> ExprId {
        if self.types().is_bool(ty) {
            return self.build.is_nonzero(value);
        }
        let to = self.scalar(ty);
        if to.is_integer() && matches!(self.build.ty(value), Scalar::Float(_)) {
            let operation = self.build.exprs.add(to, ExprKind::Convert(value));
            let holds = self.build.fits(operation);
            self.guard(CheckKind::Conversion, span.into(), holds, |this: &mut Lowerer| {
                let claim =
                    format!("`{}` fits in `{}`", this.excerpt(span), this.types().spell(ty));
                (claim, Failure::Overflow { operation, c_type: this.source_type(ty) })
            });
        }
        self.build.convert(value, to)
    }

    /// The exact result of an operation on two integers of any types, wrapped to `ty`, and whether
    /// wrapping changed it.
    pub(super) fn overflowing(
        &mut self,
        op: BinaryOp,
        operands: [ExprId; 2],
        ty: Scalar,
    ) -> (ExprId, ExprId) {
        let [first, second] = operands.map(|operand| match self.build.ty(operand) {
            Scalar::Int { bits, signed } => u32::from(bits) + u32::from(!signed),
            _ => u32::from(u8::MAX),
        });
        let wide =
            match if op == BinaryOp::Multiply { first + second } else { first.max(second) + 1 } {
                ..=64 => Scalar::signed(64),
                65..=128 => Scalar::signed(128),
                _ => Scalar::Unbounded { bytes: 16 },
            };
        let [left, right] = operands.map(|operand| self.build.convert(operand, wide));
        let exact = self.build.binary(op, left, right);
        let exact = self.snapshot(exact);
        let wrapped = self.build.convert(exact, ty);
        (wrapped, self.build.compare_exactly(Comparison::NotEqual, exact, wrapped))
    }

    /// The size of a type. A variable length that is not positive makes it 0, and the product is
    /// computed in a type that it cannot overflow.
    pub(super) fn size_of(&mut self, ty: Type) -> ExprId {
        let (lengths, bytes) = self.types().size_factors(ty);
        if lengths.is_empty() {
            return self.build.size(bytes);
        }
        let lengths: Vec<ExprId> =
            lengths.into_iter().map(|length| self.read_local(length)).collect();
        let is_small = bytes <= u32::MAX.into()
            && matches!(lengths[..], [only] if self.build.ty(only).range().is_some() && self.build.ty(only).bytes(self.types().model) <= 4);
        let wide = Scalar::unsigned(if is_small { 64 } else { 128 });
        let mut size = self.build.int(wide, bytes);
        for length in lengths {
            let (is_valid, count) =
                (self.build.is_not_negative(length), self.build.convert(length, wide));
            let none = self.build.zero(wide);
            let count = self.build.select(is_valid, count, none);
            size = self.build.binary(BinaryOp::Multiply, count, size);
            size = self.limit_size(size);
        }
        size
    }

    /// How many of its innermost parts of constant size a type has, if that varies, and their size.
    fn stride(&mut self, element: Type) -> (Option<ExprId>, u64) {
        let (lengths, bytes) = self.types().size_factors(element);
        let mut parts = None;
        for length in lengths {
            let length = self.read_local(length);
            let length = self.build.convert(length, Scalar::signed(64));
            let product = parts
                .map_or(length, |parts| self.build.wrapping(BinaryOp::Multiply, parts, length));
            parts = Some(self.limit_size(product));
        }
        (parts, bytes)
    }

    pub(super) fn offset(
        &mut self,
        base: ExprId,
        mut index: ExprId,
        element: Type,
        is_backward: bool,
    ) -> ExprId {
        let (parts, bytes) = self.stride(element);
        // Generated code writes `p + i` as `p + (unsigned long)i`, and relies on addresses to wrap.
        if self.build.ty(index) == self.build.address && !self.makes(CheckKind::Bounds) {
            let width = 8 * self.types().model.pointer_bytes();
            let signed = Scalar::signed(width);
            index = match self.build.exprs[index].kind {
                ExprKind::Convert(inner) if is_subrange(self.build.ty(inner), signed) => inner,
                // Only among the bytes of a huge block on a 32-bit machine is the top bit no sign.
                _ if self.frame.site.is_some() || width == 32 && bytes == 1 => index,
                _ => self.build.convert(index, signed),
            };
        }
        if let Some(parts) = parts {
            index = self.build.convert(index, Scalar::signed(64));
            index = self.build.wrapping(BinaryOp::Multiply, index, parts);
        }
        let address = self.build.element(
            base,
            index,
            if is_backward { -(bytes as i64) } else { bytes as i64 },
        );
        self.limit_size(address)
    }

    pub(super) fn distance(
        &mut self,
        to: ExprId,
        from: ExprId,
        element: Type,
        operation: Operation,
    ) -> ExprId {
        let ((parts, bytes), ty) = (self.stride(element), self.scalar(operation.ty));
        let distance =
            self.build.exprs.add(ty, ExprKind::Distance { to, from, stride: bytes.max(1) });
        let Some(parts) = parts else { return distance };
        let (distance, parts) = (self.limit_size(distance), self.build.convert(parts, ty));
        self.binary(BinaryOp::Divide, distance, parts, operation.at.span, operation)
    }
}
