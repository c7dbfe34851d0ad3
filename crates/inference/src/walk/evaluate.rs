//! Expressions as sums and formulas. What has no such form is an unknown value.

use invar_ir::{BinaryOp, Comparison, ExprId, ExprKind, Exprs, Scalar, UnaryOp};

use super::{State, Walker};
use crate::formula::Formula;
use crate::sum::{Atom, Sum, is_small_factor, limits};

/// A larger expression is a quantified contract, or too long to be worth reading.
const LARGEST: u32 = 256;

/// Evaluates in one state, and adds to its facts what it finds out about new atoms.
pub struct Evaluator<'a> {
    pub walker: &'a Walker<'a>,
    pub exprs: &'a Exprs,
    pub state: &'a mut State,
}

impl Evaluator<'_> {
    pub fn value(&mut self, id: ExprId) -> Sum {
        let ty = self.exprs[id].ty;
        self.walker.prover.charge(10);
        let is_followed = self.exprs.size(id) <= LARGEST && !matches!(ty, Scalar::Float(_));
        let value = is_followed.then(|| self.exact(id)).flatten().filter(Sum::is_small);
        value.unwrap_or_else(|| self.walker.unknown(ty))
    }

    fn atom(&self, ty: Scalar, atom: Atom) -> Sum {
        self.walker.atoms().add(ty, atom).into()
    }

    fn knows(&self, formula: &Formula) -> bool {
        self.walker.knows(self.state, formula)
    }

    fn exact(&mut self, id: ExprId) -> Option<Sum> {
        let ty = self.exprs[id].ty;
        Some(match self.exprs[id].kind {
            ExprKind::Int(ref value) => i128::try_from(value).ok()?.into(),
            ExprKind::Null => Sum::default(),
            ExprKind::Var(variable) => self.walker.read(self.state, variable),
            ExprKind::Object(object) => self.atom(ty, Atom::Object(object)),
            ExprKind::Load(address, access) => {
                let address = self.value(address);
                self.walker.load(self.state, &address, access)
            }
            ExprKind::Select(condition, then, otherwise) => {
                let condition = self.condition(condition);
                let (then, otherwise) = (self.value(then), self.value(otherwise));
                self.choice(ty, condition, then, otherwise)
            }
            ExprKind::Convert(operand)
                if ty.is_integer() && self.exprs[operand].ty.is_integer() =>
            {
                let value = self.value(operand);
                let ranges = limits(ty).zip(limits(self.exprs[operand].ty));
                let widens = ranges.is_some_and(|(to, from)| to.0 <= from.0 && from.1 <= to.1);
                if widens { value } else { self.wrapped(ty, value)? }
            }
            ExprKind::Compare(..) | ExprKind::Unary(..) | ExprKind::Binary(..)
                if ty == Scalar::BOOL =>
            {
                let condition = self.condition(id);
                self.choice(ty, condition, 1.into(), 0.into())
            }
            ExprKind::Unary(op, operand) => {
                let negated = self.value(operand).times(-1);
                self.result(ty, negated.shifted(-i128::from(op == UnaryOp::Not)))?
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left), self.value(right));
                let exact = self.binary(ty, op, left, right)?;
                self.result(ty, exact)?
            }
            ExprKind::Element { base, index, stride } if is_small_factor(stride.into()) => {
                self.value(base).plus(stride.into(), &self.value(index))
            }
            ExprKind::Distance { to, from, stride: stride @ 1.. } => {
                let bytes = &self.value(to) - &self.value(from);
                let (distance, rest) = bytes.split(stride.into());
                let is_exact = rest == Sum::default() && self.walker.atoms().base(&bytes).is_none();
                self.wrapped(ty, is_exact.then_some(distance)?)?
            }
            _ => return None,
        })
    }

    fn choice(&self, ty: Scalar, condition: Formula, then: Sum, otherwise: Sum) -> Sum {
        match condition {
            _ if self.walker.prover.sees(&self.state.facts, &condition) => then,
            _ if self.walker.prover.sees(&self.state.facts, &condition.not()) => otherwise,
            _ => self.atom(ty, Atom::Choice(condition, then, otherwise)),
        }
    }

    fn result(&self, ty: Scalar, exact: Sum) -> Option<Sum> {
        let wraps = matches!(ty, Scalar::Int { signed: false, .. });
        if wraps { self.wrapped(ty, exact) } else { Some(exact) }
    }

    fn wrapped(&self, ty: Scalar, value: Sum) -> Option<Sum> {
        let range = match ty {
            Scalar::Unbounded { .. } => return Some(value),
            // Any small sum that has bounds fits.
            Scalar::Int { bits: 128, signed: true } => {
                return self.walker.atoms().bounds(&value).map(|_| value);
            }
            _ => limits(ty)?,
        };
        Some(match value.as_constant() {
            Some(constant) => {
                ((constant - range.0).rem_euclid(range.1 - range.0 + 1) + range.0).into()
            }
            None if self.knows(&Formula::within(&value, range)) => value,
            None => self.atom(ty, Atom::Wrapped(value)),
        })
    }

    fn binary(&mut self, ty: Scalar, op: BinaryOp, left: Sum, right: Sum) -> Option<Sum> {
        let small = |sum: &Sum| sum.as_constant().filter(|&it| is_small_factor(it));
        let zero = &Sum::default();
        Some(match (op, small(&left), small(&right)) {
            (BinaryOp::Add, ..) => &left + &right,
            (BinaryOp::Subtract, ..) => &left - &right,
            (BinaryOp::Multiply, Some(factor), _) => right.times(factor),
            (BinaryOp::Multiply, _, Some(factor)) => left.times(factor),
            (BinaryOp::ShiftLeft, _, Some(amount @ 0..24)) => left.times(1 << amount),
            (BinaryOp::ShiftLeft, ..) => return None,
            (BinaryOp::ShiftRight, _, Some(amount @ 0..24))
                if self.knows(&Formula::at_most(zero, &left)) =>
            {
                return self.binary(ty, BinaryOp::Divide, left, (1 << amount).into());
            }
            (BinaryOp::Divide, Some(a), Some(b)) => a.checked_div(b)?.into(),
            (BinaryOp::Remainder, Some(a), Some(b)) => a.checked_rem(b)?.into(),
            (_, _, constant) => {
                let result = self.atom(ty, Atom::Binary(op, left.clone(), right.clone()));
                let is_natural = |sum| self.knows(&Formula::at_most(zero, sum));
                let mut facts = vec![Formula::at_most(zero, &result)];
                match (op, constant) {
                    (BinaryOp::Divide, Some(divisor @ 1..)) if is_natural(&left) => {
                        let rest = left.plus(-divisor, &result);
                        facts.push(Formula::within(&rest, (0, divisor - 1)));
                    }
                    (BinaryOp::Remainder, _)
                        if is_natural(&left) && is_natural(&right.shifted(-1)) =>
                    {
                        facts.push(Formula::less(&result, &right));
                    }
                    (BinaryOp::And, Some(0..)) => facts.push(Formula::at_most(&result, &right)),
                    _ => facts.clear(),
                }
                self.state.learn(Formula::all(facts));
                result
            }
        })
    }

    pub fn condition(&mut self, id: ExprId) -> Formula {
        let is_followed = self.exprs.size(id) <= LARGEST;
        is_followed.then(|| self.formula(id)).flatten().unwrap_or_else(|| self.walker.undecided())
    }

    fn formula(&mut self, id: ExprId) -> Option<Formula> {
        Some(match self.exprs[id].kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.condition(operand).not(),
            ExprKind::Binary(BinaryOp::And, a, b) => {
                Formula::all([a, b].map(|it| self.condition(it)))
            }
            ExprKind::Binary(BinaryOp::Or, a, b) => {
                Formula::any([a, b].map(|it| self.condition(it)))
            }
            ExprKind::Compare(op, left, right)
                if !matches!(self.exprs[left].ty, Scalar::Float(_)) =>
            {
                let (left, right) = (self.value(left), self.value(right));
                let is_ordered = self.walker.atoms().base(&(&left - &right)).is_none();
                match op {
                    Comparison::Equal => self.equal(&left, &right),
                    Comparison::NotEqual => self.equal(&left, &right).not(),
                    Comparison::Less if is_ordered => Formula::less(&left, &right),
                    Comparison::LessOrEqual if is_ordered => Formula::at_most(&left, &right),
                    _ => return None,
                }
            }
            ExprKind::Fits(operation) => self.fits(operation)?,
            ExprKind::Unary(..) | ExprKind::Binary(..) | ExprKind::Compare(..) => return None,
            _ => {
                let value = self.value(id);
                self.equal(&value, &Sum::default()).not()
            }
        })
    }

    fn fits(&mut self, operation: ExprId) -> Option<Formula> {
        let range = limits(self.exprs[operation].ty).filter(|range| range.0 < 0)?;
        Some(match self.exprs[operation].kind {
            ExprKind::Binary(BinaryOp::Divide, left, right) => Formula::any([
                Formula::equal(&self.value(left), &range.0.into()).not(),
                Formula::equal(&self.value(right), &(-1).into()).not(),
            ]),
            ExprKind::Binary(..) | ExprKind::Unary(..) => {
                Formula::within(&self.exact(operation).filter(Sum::is_small)?, range)
            }
            _ => return None,
        })
    }

    /// A test of a stored truth value is the condition that it came from.
    fn equal(&self, left: &Sum, right: &Sum) -> Formula {
        if let Some(id) = left.as_atom().filter(|_| right.summands.is_empty())
            && let Atom::Choice(condition, then, otherwise) = &*self.walker.atoms().get(id).0
            && then.summands.is_empty()
            && otherwise.summands.is_empty()
        {
            let cases = [(condition.clone(), then), (condition.not(), otherwise)];
            return Formula::any(cases.into_iter().filter(|it| it.1 == right).map(|it| it.0));
        }
        Formula::equal(left, right)
    }
}
