//! Runs one round of a loop on symbols, to find how each variable moves and what can stop the loop.
//!
//! An atom is a variable as it is at the start of the round, or an expression that the loop leaves
//! alone and that has no guard.

use invar_base::{IndexMap, Int};
use invar_ir::*;

use super::linear::{Linear, width};
use crate::fold::{Folder, is_widening, widened};
use crate::work::contains;

/// How a variable that the loop changes, and that is live at its head, moves.
pub struct Motion {
    pub variable: VarId,
    pub atom: ExprId,
    /// What a round adds to it.
    pub step: Linear,
}

/// A condition of going on, which holds in round `t` while `slack + t * slope` is not negative.
pub struct Limit {
    pub slack: Linear,
    pub slope: Int,
    /// The check or assumption. `None` for a way out of the loop.
    pub guard: Option<Statement>,
    /// The position of its node on the loop's path.
    pub position: usize,
}

impl Limit {
    pub fn one_round_earlier(&self) -> Linear {
        self.slack.clone().offset(-&self.slope)
    }
}

/// A value in the course of the rounds.
struct Progression {
    /// It is exact.
    start: Linear,
    step: Int,
    /// The type that it wraps in, if it may.
    wraps_in: Option<Scalar>,
    /// The type that it lies in.
    ty: Scalar,
}

pub struct Round<'f, 'a> {
    pub folder: &'f mut Folder<'a>,
    /// Each variable that the loop changes, as it is by now. `None` where that is not linear.
    pub values: IndexMap<VarId, Option<Linear>>,
    pub motions: Vec<Motion>,
}

/// Whether an operation is guarded, or is on anything but integers.
fn is_partial(exprs: &Exprs, expr: &Expr) -> bool {
    use BinaryOp::*;
    let is_signed = matches!(expr.ty, Scalar::Int { signed: true, .. });
    let is_below =
        |id, limit: Int| exprs.as_int(id).is_some_and(|it| Int::ZERO < *it && *it < limit);
    match expr.kind {
        _ if !expr.ty.is_integer() => true,
        ExprKind::Binary(Add | Subtract | Multiply, ..) | ExprKind::Unary(UnaryOp::Negate, _) => {
            is_signed
        }
        ExprKind::Binary(Divide | Remainder, _, divisor) => !is_below(divisor, Int::ONE << 128),
        ExprKind::Binary(ShiftRight, _, amount) => {
            !is_below(amount, width(expr.ty).unwrap_or(0).into())
        }
        ExprKind::Binary(op, ..) => op == ShiftLeft,
        ExprKind::Int(_) | ExprKind::Var(_) | ExprKind::Convert(_) | ExprKind::Unary(..) => false,
        _ => true,
    }
}

impl Round<'_, '_> {
    fn exprs(&self) -> &Exprs {
        &self.folder.program.exprs
    }

    pub fn is_changing(&self, id: ExprId) -> bool {
        let is_changed =
            |it: &Expr| matches!(it.kind, ExprKind::Var(v) if self.values.contains_key(&v));
        contains(self.exprs(), id, &is_changed)
    }

    pub fn value(&self, id: ExprId) -> Option<Linear> {
        let (exprs, linear) = (self.exprs(), self.computed(id));
        let is_atom = linear.as_ref().is_none_or(|it| it.bits.is_some())
            && !self.is_changing(id)
            && !contains(exprs, id, &|part| is_partial(exprs, part));
        if is_atom { Some(Linear::atom(id)) } else { linear }
    }

    /// What an expression's outermost operation makes of its operands.
    fn computed(&self, id: ExprId) -> Option<Linear> {
        let Expr { ty, ref kind } = self.exprs()[id];
        let is_unsigned = matches!(ty, Scalar::Int { signed: false, .. });
        let result = match *kind {
            _ if !ty.is_integer() => return None,
            ExprKind::Int(ref value) => return Some(Linear::constant(value.clone())),
            ExprKind::Var(it) => {
                return self.values.get(&it).map_or(Some(Linear::atom(id)), Clone::clone);
            }
            ExprKind::Convert(operand) => {
                let is_kept = is_widening(self.exprs()[operand].ty, ty);
                return Some(self.value(operand)?.modulo(width(ty).filter(|_| !is_kept)));
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                Linear::default().plus(-1, &self.value(operand)?)
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let zero = Linear::default().modulo(left.bits).modulo(right.bits);
                match (op, left.as_constant().cloned(), right.as_constant().cloned()) {
                    (BinaryOp::Add, ..) => left.plus(1, &right),
                    (BinaryOp::Subtract, ..) => left.plus(-1, &right),
                    (BinaryOp::Multiply, Some(factor), _) => zero.plus(factor, &right),
                    (BinaryOp::Multiply, _, Some(factor)) => zero.plus(factor, &left),
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(result.modulo(width(ty).filter(|_| is_unsigned)))
    }

    /// How much a round adds to a sum, if that is a constant, with the bits of it that are right.
    pub fn growth(&self, sum: &Linear) -> Option<Linear> {
        sum.terms.iter().try_fold(Linear::default().modulo(sum.bits), |growth, (atom, factor)| {
            match self.motions.iter().find(|motion| motion.atom == *atom) {
                Some(Motion { step, .. }) => {
                    step.as_constant().map(|_| growth.plus(factor.clone(), step))
                }
                None => (!self.is_changing(*atom)).then_some(growth),
            }
        })
    }

    fn progression(&mut self, mut id: ExprId) -> Option<Progression> {
        while let Some(narrow) = widened(self.exprs(), id) {
            id = narrow;
        }
        let (ty, value) = (self.exprs()[id].ty, self.value(id)?);
        let growth = self.growth(&value)?;
        let Some(bits) = growth.bits else {
            return Some(Progression { start: value, step: growth.constant, wraps_in: None, ty });
        };
        (width(ty)? <= bits).then_some(())?;
        let start = Linear::atom(self.wrapped(&value, ty)?);
        Some(Progression { start, step: growth.modulo(width(ty)).constant, wraps_in: Some(ty), ty })
    }

    /// The value of type `ty` that a sum is congruent to.
    fn wrapped(&mut self, sum: &Linear, ty: Scalar) -> Option<ExprId> {
        let value = sum.clone().modulo(width(ty)).build(self.folder, Scalar::unsigned(width(ty)?));
        Some(self.folder.make(ty, ExprKind::Convert(value)))
    }

    /// The slack and slope of `low <= high - gap`, if no side wraps while it holds.
    fn order(&self, low: Progression, high: Progression, gap: u8) -> Option<(Linear, Int)> {
        let is_fixed = |side: &Progression| side.step.is_zero();
        for (side, other, sign) in [(&low, &high, 1), (&high, &low, -1)] {
            let Some(ty) = side.wraps_in.filter(|_| !is_fixed(side)) else { continue };
            let (least, greatest) = other.start.range(self.exprs())?;
            let farthest = if sign > 0 { greatest - gap } else { least + gap };
            let approaches = &side.step * sign > Int::ZERO && is_fixed(other);
            (approaches && arithmetic::fits(ty, &(farthest + &side.step))).then_some(())?;
        }
        Some((high.start.plus(-1, &low.start).offset(-i16::from(gap)), high.step - low.step))
    }

    /// The slack and slope of `moving != fixed`. Steps of 1 visit every value of a type. Where they
    /// may not wrap, a guard stops them first.
    fn difference(&mut self, moving: Progression, fixed: Progression) -> Option<(Linear, Int)> {
        let (least, greatest) = fixed.start.range(self.exprs())?;
        let is_met = (moving.step.is_one() || moving.step == Int::NEG_ONE)
            && fixed.step.is_zero()
            && [least, greatest].iter().all(|end| arithmetic::fits(moving.ty, end));
        let distance = Linear::default().plus(moving.step, &fixed.start.plus(-1, &moving.start));
        let count =
            self.wrapped(&distance, Scalar::unsigned(width(moving.ty).filter(|_| is_met)?))?;
        Some((Linear::atom(count).offset(-1), Int::NEG_ONE))
    }

    /// The slacks and slopes that say whether a condition is `wanted`.
    pub fn limits(&mut self, condition: ExprId, wanted: bool) -> Option<Vec<(Linear, Int)>> {
        use Comparison::*;
        match self.exprs()[condition].kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.limits(operand, !wanted),
            ExprKind::Fits(operation) if wanted => {
                let (least, greatest) = self.exprs()[operation].ty.range()?;
                let value = self.computed(operation)?;
                let step = self.growth(&value).filter(|growth| growth.bits.is_none())?.constant;
                let above = Linear::constant(greatest).plus(-1, &value);
                Some(vec![(above, -&step), (value.offset(-least), step)])
            }
            ExprKind::Compare(op, left, right) => {
                let (left, right) = (self.progression(left)?, self.progression(right)?);
                let limit = match (op, wanted) {
                    (Less | LessOrEqual, true) => self.order(left, right, (op == Less).into()),
                    (Less | LessOrEqual, false) => self.order(right, left, (op != Less).into()),
                    (Equal, true) | (NotEqual, false) => None,
                    _ if right.step.is_zero() => self.difference(left, right),
                    _ => self.difference(right, left),
                };
                Some(vec![limit?])
            }
            _ => None,
        }
    }
}
