//! Finds the stretch of values in which a quantifier's witnesses must lie.
//!
//! It narrows a box of intervals by the linear comparisons that the body must pass, as in hull
//! consistency (Benhamou and others, 1999). The variables of inner quantifiers join the box while
//! it is inside them, which is how `0 <= i < j < n` bounds `i`.

use invar_base::Int;
use invar_base::int_ops::DivEuclid;
use invar_ir::*;

use super::formula::decided;
use super::{Evaluated, Evaluator};
use crate::value::Value;

/// One pass carries bounds to the right along a chain of comparisons, and the next one back.
const PASSES: usize = 2;
const MAX_LANDMARKS: usize = 8;

/// The least and the greatest value, where there is one.
type Ends = [Option<Int>; 2];

/// For each variable that has no value yet, outermost first. `None` is the empty box.
type Bounds = Option<Vec<(BoundId, Ends)>>;

pub(super) struct Reach {
    pub ends: Ends,
    /// Where some comparison changes its truth.
    pub landmarks: Vec<Int>,
}

/// `constant + Σ factors[i] * variable i`.
struct Linear {
    factors: Vec<Int>,
    constant: Int,
}

struct Narrower<'e, 'a> {
    evaluator: &'e Evaluator<'a>,
    landmarks: Vec<Int>,
}

impl Evaluator<'_> {
    /// Holds every value of the variable at which the body may have the wanted truth. `None` if
    /// there is no such value.
    pub(super) fn reach_of(
        &self,
        variable: BoundId,
        body: ExprId,
        wanted: bool,
    ) -> Evaluated<Option<Reach>> {
        let mut narrower = Narrower { evaluator: self, landmarks: Vec::new() };
        let bounds = narrower.quantified(variable, body, wanted, Vec::new())?;
        Ok(bounds
            .and_then(|mut all| all.pop())
            .map(|(_, ends)| Reach { ends, landmarks: narrower.landmarks }))
    }
}

fn hull(first: Bounds, second: Bounds) -> Bounds {
    let (mut first, second) = match (first, second) {
        (Some(first), Some(second)) => (first, second),
        (first, second) => return first.or(second),
    };
    for ((_, [low, high]), (_, [other_low, other_high])) in first.iter_mut().zip(second) {
        *low = low.take().zip(other_low).map(|(own, other)| own.min(other));
        *high = high.take().zip(other_high).map(|(own, other)| own.max(other));
    }
    Some(first)
}

/// Narrows by `sign * form + slack <= 0`.
fn restrict(mut bounds: Vec<(BoundId, Ends)>, form: &Linear, sign: i8, slack: u8) -> Bounds {
    for (position, factor) in form.factors.iter().enumerate().filter(|(_, it)| !it.is_zero()) {
        let mut least_rest = Some(&form.constant * sign + slack);
        for (_, (other, (_, ends))) in form
            .factors
            .iter()
            .zip(&bounds)
            .enumerate()
            .filter(|(at, it)| *at != position && !it.0.is_zero())
        {
            let other = other * sign;
            least_rest = least_rest
                .zip(ends[usize::from(other < Int::ZERO)].as_ref())
                .map(|(sum, end)| sum + other * end);
        }
        let (Some(rest), factor, [low, high]) =
            (least_rest, factor * sign, &mut bounds[position].1)
        else {
            continue;
        };
        if factor > Int::ZERO {
            let limit = (-rest).div_euclid(factor);
            *high = high.take().into_iter().chain([limit]).min();
        } else {
            let limit = -(-rest).div_euclid(-factor);
            *low = low.take().into_iter().chain([limit]).max();
        }
        if low.as_ref().zip(high.as_ref()).is_some_and(|(low, high)| low > high) {
            return None;
        }
    }
    Some(bounds)
}

impl Narrower<'_, '_> {
    /// Leaves the variable last in the box.
    fn quantified(
        &mut self,
        variable: BoundId,
        body: ExprId,
        wanted: bool,
        mut bounds: Vec<(BoundId, Ends)>,
    ) -> Evaluated<Bounds> {
        let (least, greatest) =
            self.evaluator.machine.program.theory.bound[variable].ty.range().unzip();
        bounds.push((variable, [least, greatest]));
        let mut bounds = Some(bounds);
        for _ in 0..PASSES {
            bounds = self.narrow(body, wanted, bounds)?;
        }
        Ok(bounds)
    }

    fn narrow(&mut self, id: ExprId, wanted: bool, bounds: Bounds) -> Evaluated<Bounds> {
        let Some(bounds) = bounds else { return Ok(None) };
        let evaluator = self.evaluator;
        evaluator.work.set(evaluator.work.get() + 1);
        evaluator.afford()?;
        let Expr { ty: Scalar::BOOL, ref kind } = evaluator.exprs[id] else {
            return Ok(Some(bounds));
        };
        Ok(match *kind {
            ExprKind::Int(ref value) => (value.is_zero() != wanted).then_some(bounds),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                self.narrow(operand, !wanted, Some(bounds))?
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if (op == BinaryOp::And) == wanted =>
            {
                let bounds = self.narrow(left, wanted, Some(bounds))?;
                self.narrow(right, wanted, bounds)?
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => hull(
                self.narrow(left, wanted, Some(bounds.clone()))?,
                self.narrow(right, wanted, Some(bounds))?,
            ),
            ExprKind::Select(condition, then, otherwise) => {
                self.cases(condition, [(then, wanted), (otherwise, wanted)], bounds)?
            }
            ExprKind::Compare(op @ (Comparison::Equal | Comparison::NotEqual), left, right)
                if evaluator.exprs[left].ty == Scalar::BOOL =>
            {
                let are_equal = (op == Comparison::Equal) == wanted;
                self.cases(left, [(right, are_equal), (right, !are_equal)], bounds)?
            }
            ExprKind::Compare(op, left, right) if evaluator.exprs[left].ty.is_integer() => {
                self.compare(op, [left, right], wanted, bounds)?
            }
            // Whether some value gives the body this truth or all do, one does.
            ExprKind::Logic(Logic::Quantified(_, variable, body)) => {
                self.quantified(variable, body, wanted, bounds)?.map(|mut all| {
                    all.pop();
                    all
                })
            }
            ExprKind::Logic(Logic::At(label, operand)) => decided(
                evaluator.at(label, &mut || self.narrow(operand, wanted, Some(bounds.clone()))),
            )?
            .unwrap_or(Some(bounds)),
            _ => Some(bounds),
        })
    }

    /// The first formula has its truth where the condition holds, and the second where it does not.
    fn cases(
        &mut self,
        condition: ExprId,
        formulas: [(ExprId, bool); 2],
        bounds: Vec<(BoundId, Ends)>,
    ) -> Evaluated<Bounds> {
        let mut all = None;
        for (holds, (formula, wanted)) in [true, false].into_iter().zip(formulas) {
            let part = self.narrow(condition, holds, Some(bounds.clone()))?;
            all = hull(all, self.narrow(formula, wanted, part)?);
        }
        Ok(all)
    }

    fn compare(
        &mut self,
        op: Comparison,
        [left, right]: [ExprId; 2],
        wanted: bool,
        bounds: Vec<(BoundId, Ends)>,
    ) -> Evaluated<Bounds> {
        let mut form = Linear { factors: vec![Int::ZERO; bounds.len()], constant: Int::ZERO };
        // What is closed is evaluated only once the rest is known to be linear and to matter.
        let mut closed = Vec::new();
        let is_linear = self.add(left, Int::ONE, &bounds, &mut form, &mut closed)
            && self.add(right, Int::NEG_ONE, &bounds, &mut form, &mut closed);
        if !is_linear || form.factors.iter().all(Int::is_zero) {
            return Ok(Some(bounds));
        }
        for (id, factor) in closed {
            match decided(self.evaluator.value(id))? {
                Some(value @ (Value::Int(_) | Value::Unknown(..))) => {
                    form.constant += factor * self.evaluator.number(value)?
                }
                _ => return Ok(Some(bounds)),
            }
        }
        if !form.factors[0].is_zero() && self.landmarks.len() < MAX_LANDMARKS {
            self.landmarks.push(-&form.constant / &form.factors[0]);
        }
        Ok(match (op, wanted) {
            (Comparison::Equal, true) | (Comparison::NotEqual, false) => {
                restrict(bounds, &form, 1, 0).and_then(|it| restrict(it, &form, -1, 0))
            }
            (Comparison::Equal | Comparison::NotEqual, _) => Some(bounds),
            (_, true) => restrict(bounds, &form, 1, (op == Comparison::Less).into()),
            (_, false) => restrict(bounds, &form, -1, (op == Comparison::LessOrEqual).into()),
        })
    }

    /// Adds a multiple of an expression to a form, and says whether it is linear.
    fn add(
        &self,
        id: ExprId,
        factor: Int,
        bounds: &[(BoundId, Ends)],
        form: &mut Linear,
        closed: &mut Vec<(ExprId, Int)>,
    ) -> bool {
        let exprs = self.evaluator.exprs;
        let position = |id: ExprId| match exprs[id].kind {
            ExprKind::Logic(Logic::Bound(variable)) => {
                bounds.iter().rposition(|(open, _)| *open == variable)
            }
            _ => None,
        };
        if !self.mentions(id, &position) {
            closed.push((id, factor));
            return true;
        }
        let Expr { ty, ref kind } = exprs[id];
        let wraps = matches!(ty, Scalar::Int { signed: false, .. });
        let mut add = |id, factor| self.add(id, factor, bounds, form, closed);
        match *kind {
            ExprKind::Convert(operand) if keeps_values(exprs[operand].ty, ty) => {
                add(operand, factor)
            }
            ExprKind::Unary(UnaryOp::Negate, operand) if !wraps => add(operand, -factor),
            ExprKind::Binary(BinaryOp::Add, left, right) if !wraps => {
                add(left, factor.clone()) && add(right, factor)
            }
            ExprKind::Binary(BinaryOp::Subtract, left, right) if !wraps => {
                add(left, factor.clone()) && add(right, -factor)
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) if !wraps => {
                match (&exprs[left].kind, &exprs[right].kind) {
                    (ExprKind::Int(constant), _) => add(right, factor * constant),
                    (_, ExprKind::Int(constant)) => add(left, factor * constant),
                    _ => false,
                }
            }
            _ => position(id).map(|at| form.factors[at] += factor).is_some(),
        }
    }

    fn mentions(&self, id: ExprId, position: &dyn Fn(ExprId) -> Option<usize>) -> bool {
        self.evaluator.work.set(self.evaluator.work.get() + 1);
        position(id).is_some()
            || self.evaluator.exprs[id]
                .kind
                .operands()
                .any(|operand| self.mentions(operand, position))
    }
}

fn keeps_values(from: Scalar, to: Scalar) -> bool {
    match (from.range(), to.range()) {
        _ if !from.is_integer() || !to.is_integer() => false,
        (Some(from), Some(to)) => to.0 <= from.0 && from.1 <= to.1,
        (_, to) => to.is_none(),
    }
}
