//! Mathematical integers, each in a machine type that is wide enough to be exact if there is one.
//!
//! Every operation here knows the least and the greatest value of its result, so none can overflow.

use invar_base::Int;
use invar_base::int_ops::{Abs, BitTest};
use invar_ir::{BinaryOp, Comparison, ExprId, ExprKind, Scalar, UnaryOp, arithmetic};

use crate::lower::Lowerer;
use crate::lower::builder::is_subrange;

type Bounds = Option<(Int, Int)>;

/// A shift by more is left to the solver.
const LONGEST_SHIFT: usize = 256;

impl Lowerer<'_, '_> {
    pub fn whole(&mut self, value: impl Into<Int>) -> ExprId {
        let value = value.into();
        let mut types = [32, 64, 128].map(Scalar::signed).into_iter();
        let ty = types.find(|&ty| arithmetic::fits(ty, &value)).unwrap_or(Scalar::INTEGER);
        self.build.int(ty, value)
    }

    pub fn range_of(&self, value: ExprId) -> Bounds {
        let inner = self.build.narrowest(value);
        self.logic.exact.get(&inner).cloned().unwrap_or_else(|| self.build.bounds(value))
    }

    /// The narrowest usual type that holds some operands and a result.
    fn common_type(&self, operands: [ExprId; 2], result: &Bounds) -> Scalar {
        let Some((least, greatest)) = result else { return Scalar::INTEGER };
        let holds = |ty: Scalar| {
            let has = |id: ExprId| match self.build.as_int(id) {
                Some(value) => arithmetic::fits(ty, value),
                None => is_subrange(self.build.ty(id), ty),
            };
            operands.into_iter().all(has)
                && [least, greatest].iter().all(|it| arithmetic::fits(ty, it))
        };
        let (signed, unsigned) = (Scalar::signed, Scalar::unsigned);
        let types = [signed(32), unsigned(32), signed(64), unsigned(64), signed(128)];
        types.into_iter().find(|&ty| holds(ty)).unwrap_or(Scalar::INTEGER)
    }

    /// A value as another and a constant that is added to it.
    fn without_constant(&self, value: ExprId) -> (ExprId, Int) {
        let inner = self.build.narrowest(value);
        if let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right) =
            self.build.exprs[inner].kind
            && let Some(constant) = self.build.as_int(right)
            && self.logic.exact.contains_key(&inner)
        {
            let added = if op == BinaryOp::Add { constant.clone() } else { -constant };
            return (self.build.narrowest(left), added);
        }
        (value, Int::ZERO)
    }

    pub fn plus(&mut self, value: ExprId, constant: impl Into<Int>) -> ExprId {
        let constant = self.whole(constant);
        self.exact(BinaryOp::Add, value, constant)
    }

    pub fn exact(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        use BinaryOp::*;
        let constant = self.build.as_int(right).cloned();
        let folded = self.build.as_int(left).zip(constant.as_ref());
        if let Some(value) = folded.and_then(|(left, right)| arithmetic::exact(op, left, right)) {
            return self.whole(value);
        }
        let amount = constant.as_ref().and_then(|it| usize::try_from(it).ok());
        match (op, constant, amount.filter(|&amount| amount <= LONGEST_SHIFT)) {
            (Add, None, _) if self.build.as_int(left).is_some() => self.exact(Add, right, left),
            (Add | Subtract, Some(constant), _) => {
                let (rest, earlier) = self.without_constant(left);
                let sum = if op == Add { earlier + constant } else { earlier - constant };
                let (op, size) = (if sum < Int::ZERO { Subtract } else { Add }, sum.abs());
                let size = self.whole(size);
                if self.build.as_truth(size) == Some(false) {
                    rest
                } else {
                    self.operate(op, rest, size)
                }
            }
            (Multiply, _, Some(1)) => left,
            (ShiftLeft, _, Some(amount)) => {
                let factor = self.whole(Int::ONE << amount);
                self.operate(Multiply, left, factor)
            }
            (ShiftRight, _, Some(..32)) => self.operate(op, left, right),
            (ShiftLeft | ShiftRight, ..) => {
                let left = self.build.convert(left, Scalar::INTEGER);
                let shifted = self.build.unfolded(ExprKind::Binary(op, left, right));
                self.as_formula(shifted)
            }
            (Divide | Remainder, constant, _) if constant.as_ref().is_none_or(Int::is_zero) => {
                // Only in a formula does a division by 0 have a meaning.
                let unguarded = self.operate(op, left, right);
                let (result, bounds) = (self.as_formula(unguarded), self.range_of(unguarded));
                self.logic.exact.insert(result, bounds);
                result
            }
            _ => self.operate(op, left, right),
        }
    }

    fn operate(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let bounds =
            self.range_of(left).zip(self.range_of(right)).and_then(|(a, b)| hull(op, a, b));
        let ty = self.common_type([left, right], &bounds);
        let (left, right) = (self.build.convert(left, ty), self.build.convert(right, ty));
        let result = self.build.unfolded(ExprKind::Binary(op, left, right));
        let may_be_undefined = matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && self.build.as_truth(right) != Some(true);
        self.logic.exact.insert(result, if may_be_undefined { ty.range() } else { bounds });
        result
    }

    pub(super) fn exact_unary(&mut self, op: UnaryOp, operand: ExprId) -> ExprId {
        if let Some(value) = self.build.as_int(operand) {
            return self.whole(arithmetic::exact_unary(op, value));
        }
        let mirror = |end: &Int| arithmetic::exact_unary(op, end);
        let bounds = self.range_of(operand).map(|(low, high)| (mirror(&high), mirror(&low)));
        let signed = self.whole(-1);
        let ty = self.common_type([operand, signed], &bounds);
        let operand = self.build.convert(operand, ty);
        let result = self.build.unary(op, operand);
        self.logic.exact.insert(result, bounds);
        result
    }

    pub fn exact_select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        let both = self.range_of(then).zip(self.range_of(otherwise));
        let bounds = both.map(|(first, second)| (first.0.min(second.0), first.1.max(second.1)));
        let ty = self.common_type([then, otherwise], &bounds);
        let [then, otherwise] = [then, otherwise].map(|arm| self.build.convert(arm, ty));
        let result = self.build.select(condition, then, otherwise);
        if self.build.as_truth(condition).is_none() {
            self.logic.exact.insert(result, bounds);
        }
        result
    }

    /// Compares two integers of any types, two floats or two pointers.
    pub fn relate(&mut self, comparison: Comparison, left: ExprId, right: ExprId) -> ExprId {
        if !self.build.ty(left).is_integer() {
            return self.build.compare(comparison, left, right);
        }
        if let Some((first, second)) = self.range_of(left).zip(self.range_of(right))
            && matches!(comparison, Comparison::Less | Comparison::LessOrEqual)
        {
            let at_worst = comparison.holds(Some(first.1.cmp(&second.0)));
            if at_worst == comparison.holds(Some(first.0.cmp(&second.1))) {
                return self.build.truth(at_worst);
            }
        }
        self.build.compare_exactly(comparison, left, right)
    }

    /// `left <= right`, as a strict comparison where that saves an operation.
    pub fn at_most(&mut self, left: ExprId, right: ExprId) -> ExprId {
        match self.without_constant(right) {
            (rest, constant) if constant == Int::NEG_ONE => {
                self.relate(Comparison::Less, left, rest)
            }
            _ => self.relate(Comparison::LessOrEqual, left, right),
        }
    }
}

/// Bounds on a result, and for a remainder on the quotient too.
fn hull(op: BinaryOp, left: (Int, Int), right: (Int, Int)) -> Bounds {
    use BinaryOp::*;
    let size = |(low, high): &(Int, Int)| low.clone().abs().max(high.clone().abs());
    let is_natural = left.0 >= Int::ZERO && right.0 >= Int::ZERO;
    let around_zero = |most: Int| (if is_natural { Int::ZERO } else { -&most }, most);
    Some(match op {
        Divide | Remainder => around_zero(size(&left)),
        And | Or | Xor if is_natural => {
            (Int::ZERO, (Int::ONE << left.1.max(right.1).bit_len()) - Int::ONE)
        }
        And | Or | Xor => around_zero(Int::ONE << size(&left).max(size(&right)).bit_len()),
        _ => {
            let corners = [
                (&left.0, &right.0),
                (&left.0, &right.1),
                (&left.1, &right.0),
                (&left.1, &right.1),
            ];
            let results = corners.into_iter().map(|(a, b)| arithmetic::exact(op, a, b));
            let results = results.collect::<Option<Vec<_>>>()?;
            (results.iter().min()?.clone(), results.iter().max()?.clone())
        }
    })
}
