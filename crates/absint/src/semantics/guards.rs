//! Keeping the part of a state in which a condition has a given outcome.
//!
//! The numeric domain refines dimensions. This module deals with what it does not see: logic,
//! floats, pointers, and the expressions that variables stand for.

use invar_domains::{Feasible, FloatInterval, Infeasible, Interval, Lattice, Numeric, Term, Truth};
use invar_ir::{
    BinaryOp, Comparison, ExprId, ExprKind, FloatFormat, MathFunction, Scalar, UnaryOp,
};

use super::Context;
use super::evaluate::widened_from;
use crate::memory::{Value, keys};
use crate::notes::Note;
use crate::state::State;

/// What a guard has found out about an integer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finding {
    Within(Interval),
    NotZero,
}

impl Finding {
    pub(super) fn is_not_zero(self) -> Truth {
        match self {
            Self::Within(range) => range.compare_with_zero(Comparison::NotEqual),
            Self::NotZero => Truth::True,
        }
    }
}

/// A comparison that holds just if this one has the outcome, where there is no NaN.
pub(super) fn oriented<T>(
    comparison: Comparison,
    left: T,
    right: T,
    outcome: bool,
) -> (Comparison, T, T) {
    match comparison {
        _ if outcome => (comparison, left, right),
        Comparison::Equal => (Comparison::NotEqual, left, right),
        Comparison::NotEqual => (Comparison::Equal, left, right),
        Comparison::Less => (Comparison::LessOrEqual, right, left),
        Comparison::LessOrEqual => (Comparison::Less, right, left),
    }
}

/// Two conditions with outcomes, of which both must hold, or at least one.
pub(super) struct Connective {
    pub needs_both: bool,
    pub parts: [(ExprId, bool); 2],
}

pub(super) fn connective(cx: &Context, condition: ExprId, outcome: bool) -> Option<Connective> {
    let constant = |expr| cx.program.exprs.as_int(expr).map(|value| !value.is_zero());
    let (is_and, first, is_negated, second) = match cx.expr(condition).kind {
        ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b) => {
            (op == BinaryOp::And, a, false, b)
        }
        ExprKind::Select(test, then, otherwise) => match (constant(then), constant(otherwise)) {
            (_, Some(otherwise)) => (!otherwise, test, otherwise, then),
            (Some(then), _) => (!then, test, !then, otherwise),
            _ => return None,
        },
        _ => return None,
    };
    Some(Connective {
        needs_both: is_and == outcome,
        parts: [(first, outcome != is_negated), (second, outcome)],
    })
}

impl<N: Numeric> State<N> {
    pub fn assume(&mut self, cx: &Context, condition: ExprId, outcome: bool) -> Feasible {
        cx.charge(8);
        if let Some(Connective { needs_both, parts }) = connective(cx, condition, outcome) {
            let assume =
                |state: &mut Self, index: usize| state.assume(cx, parts[index].0, parts[index].1);
            return if needs_both {
                assume(self, 0).and_then(|()| assume(self, 1))
            } else {
                self.either(cx, assume)
            };
        }
        match cx.expr(condition).kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.assume(cx, operand, !outcome),
            ExprKind::Compare(comparison, left, right) => {
                self.assume_comparison(cx, comparison, left, right, outcome)
            }
            ExprKind::Points(..) | ExprKind::InBounds { .. } | ExprKind::Loadable(..) => {
                self.assume_of_targets(cx, condition, outcome)?;
                self.explain_failure(cx, condition, outcome)
            }
            ExprKind::Logic(_) => self.assume_formula(cx, condition, outcome),
            ExprKind::Fits(_) | ExprKind::Written(_)
                if !self.truth(cx, condition).may_be(outcome) =>
            {
                Err(Infeasible)
            }
            ExprKind::Fits(operation) if outcome => self.assume_fits(cx, operation),
            ExprKind::Fits(_) => self.explain_failure(cx, condition, outcome),
            ExprKind::Written(variable) => {
                self.refine_slot(keys::variable(variable), |slot| slot.written = outcome.into());
                Ok(())
            }
            _ => self.restrict(cx, condition, Interval::point(outcome.into())),
        }
    }

    /// Spells out what it means that a result or an access is out of range. Only a history is any
    /// the wiser for that.
    fn explain_failure(&mut self, cx: &Context, condition: ExprId, outcome: bool) -> Feasible {
        let sides = match cx.expr(condition).kind {
            _ if outcome || !cx.settings.is_traced => return Ok(()),
            ExprKind::Fits(operation)
                if !matches!(cx.expr(operation).kind, ExprKind::Convert(_)) =>
            {
                let (exact, all) =
                    (self.exact(cx, operation), Interval::of_type(cx.expr(operation).ty));
                if !all.is_finite() {
                    return Ok(());
                }
                [Term::constant(all.low()).minus(&exact), exact.minus(&Term::constant(all.high()))]
            }
            ExprKind::InBounds { address, length } => {
                let address = self.address(cx, address);
                let Some((name, _)) = address.pointer.single_block() else { return Ok(()) };
                let Some(block) = self.block(name).filter(|it| !it.may_be_freed) else {
                    return Ok(());
                };
                let end = address.offset.plus(&self.integer(cx, length));
                [address.offset.times(-1), end.minus(&self.size_of(name, block))]
            }
            _ => return Ok(()),
        };
        self.either(cx, |state, side| state.numbers.restrict(&sides[side], Interval::at_least(1)))
    }

    /// Like [`State::assume`], but gives the cases of a disjunction apart.
    pub fn split(self, cx: &Context, condition: ExprId, outcome: bool) -> Vec<Self> {
        let (mut pending, mut cases) = (vec![(self, vec![(condition, outcome)])], Vec::new());
        'cases: while let Some((mut state, mut goals)) = pending.pop() {
            while let Some((condition, outcome)) = goals.pop() {
                let has_room =
                    pending.len() + cases.len() + 1 < cx.settings.paths && cx.take_detour();
                match (connective(cx, condition, outcome), &cx.expr(condition).kind) {
                    (Some(Connective { needs_both, parts: [first, second] }), _) if has_room => {
                        if needs_both {
                            goals.push(second);
                        } else {
                            let others = [second, (first.0, !first.1)];
                            pending.push((state.clone(), [&goals[..], &others].concat()));
                        }
                        goals.push(first);
                    }
                    (_, &ExprKind::Unary(UnaryOp::Not, operand)) => goals.push((operand, !outcome)),
                    _ if state.assume(cx, condition, outcome).is_err() => continue 'cases,
                    _ if has_room => goals.extend(state.tested_condition(cx, condition, outcome)),
                    _ => {}
                }
            }
            cases.push(state);
        }
        cases
    }

    /// The compound condition that a variable stands for, where `test` compares that with 0.
    fn tested_condition(
        &self,
        cx: &Context,
        test: ExprId,
        outcome: bool,
    ) -> Option<(ExprId, bool)> {
        let ExprKind::Compare(op @ (Comparison::Equal | Comparison::NotEqual), left, right) =
            cx.expr(test).kind
        else {
            return None;
        };
        cx.program.exprs.as_int(right).filter(|value| value.is_zero())?;
        let ExprKind::Var(variable) = cx.expr(widened_from(cx, left)).kind else { return None };
        let condition = widened_from(cx, self.notes.definition(variable)?);
        let is_negated = op == Comparison::Equal;
        (cx.expr(condition).ty == Scalar::BOOL).then_some((condition, outcome != is_negated))
    }

    /// The join of two refinements.
    pub(super) fn either(
        &mut self,
        cx: &Context,
        refine: impl Fn(&mut Self, usize) -> Feasible,
    ) -> Feasible {
        let mut other = self.clone();
        match (refine(self, 0), refine(&mut other, 1)) {
            (first, Err(Infeasible)) => return first,
            (Ok(()), Ok(())) => {
                cx.charge(40);
                *self = self.join(&other);
            }
            (Err(Infeasible), Ok(())) => *self = other,
        }
        Ok(())
    }

    pub(super) fn assume_difference(
        &mut self,
        cx: &Context,
        difference: &Term,
        comparison: Comparison,
    ) -> Feasible {
        cx.charge(10);
        self.numbers.assume(difference, comparison)
    }

    fn assume_comparison(
        &mut self,
        cx: &Context,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
        outcome: bool,
    ) -> Feasible {
        if let Scalar::Float(format) = cx.expr(left).ty {
            let (a, b) = (self.float(cx, left), self.float(cx, right));
            let (a, b) = a.assume(comparison, b, outcome, format).ok_or(Infeasible)?;
            self.restrict_float(cx, left, a)?;
            return self.restrict_float(cx, right, b);
        }
        let (comparison, left, right) = oriented(comparison, left, right, outcome);
        if let Some([a, b]) = self.compared_pointers(cx, comparison, left, right) {
            self.assume_pointers(cx, comparison, &a, &b)?;
            if cx.expr(left).ty == Scalar::Pointer {
                return Ok(());
            }
        }
        if comparison == Comparison::Equal && self.differ(cx, left, right) {
            return Err(Infeasible);
        }
        let (a, b) = (self.integer(cx, left), self.integer(cx, right));
        let (difference, spelt) = (a.minus(&b), self.symbolic_difference(cx, left, right));
        self.assume_difference(cx, &difference, comparison)?;
        spelt.iter().try_for_each(|(it, reading)| self.track_test(it, comparison, reading))?;
        let gap = difference.range.satisfying(comparison).ok_or(Infeasible)?;
        for (expr, own, other, implied) in
            [(left, a.range, b.range, b.range + gap), (right, b.range, a.range, a.range - gap)]
        {
            if comparison == Comparison::NotEqual && other == Interval::ZERO {
                self.learn(cx, expr, Finding::NotZero)?;
                self.learn_of_characters(cx)?;
            }
            if !own.is_within(&implied) {
                self.learn(cx, expr, Finding::Within(own.meet(implied).ok_or(Infeasible)?))?;
            }
        }
        let is_interior = comparison == Comparison::NotEqual && gap.contains(0);
        if is_interior && self.is_repeatable(cx, left) && self.is_repeatable(cx, right) {
            let reads = cx.structure.reads[left].and(cx.structure.reads[right]);
            self.notes.add(Note::Differ(widened_from(cx, left), widened_from(cx, right)), reads);
        }
        Ok(())
    }

    fn assume_fits(&mut self, cx: &Context, operation: ExprId) -> Feasible {
        let range = Interval::of_type(cx.expr(operation).ty);
        if let ExprKind::Convert(operand) = cx.expr(operation).kind {
            let near =
                FloatInterval::of_integers(range + Interval::new(-1, 1), FloatFormat::Extended);
            return self.restrict_float(cx, operand, near);
        }
        let exact = self.exact(cx, operation);
        if exact.range.is_within(&range) {
            return Ok(());
        }
        self.numbers.restrict(&exact, range)?;
        self.learn_of_operands(cx, operation)
    }

    /// Assumes that an integer lies in a range.
    pub fn restrict(&mut self, cx: &Context, expr: ExprId, range: Interval) -> Feasible {
        let term = self.integer(cx, expr);
        if term.range.is_within(&range) {
            return Ok(());
        }
        let range = term.range.meet(range).ok_or(Infeasible)?;
        cx.charge(10);
        self.numbers.restrict(&term, range)?;
        self.learn(cx, expr, Finding::Within(range))
    }

    fn apply(&mut self, cx: &Context, expr: ExprId, finding: Finding) -> Feasible {
        if let Finding::Within(range) = finding {
            return self.restrict(cx, expr, range);
        }
        self.assume_difference(cx, &self.integer(cx, expr), Comparison::NotEqual)?;
        self.learn(cx, expr, finding)
    }

    /// Draws the conclusions that the numeric domain cannot from a finding that it has been told.
    fn learn(&mut self, cx: &Context, expr: ExprId, finding: Finding) -> Feasible {
        let ty = cx.expr(expr).ty;
        match cx.expr(expr).kind {
            ExprKind::Int(_) => Ok(()),
            ExprKind::Var(variable) => match self.notes.definition(variable) {
                Some(value) if cx.take_detour() => self.apply(cx, value, finding),
                _ => Ok(()),
            },
            ExprKind::Load(address, access) => {
                self.learn_of_load(cx, expr, address, access, finding)
            }
            ExprKind::Convert(operand) if cx.expr(operand).ty.is_integer() => {
                let is_same =
                    widened_from(cx, expr) != expr || self.integer(cx, operand).range.fits(ty);
                if is_same || finding == Finding::NotZero {
                    self.learn(cx, operand, finding)
                } else {
                    Ok(())
                }
            }
            ExprKind::Convert(_) => Ok(()),
            ExprKind::Select(condition, then, otherwise) if cx.take_detour() => {
                self.either(cx, |state, case| {
                    state.assume(cx, condition, case == 0)?;
                    state.apply(cx, [then, otherwise][case], finding)
                })
            }
            ExprKind::Select(..) => Ok(()),
            // Other operators on `BOOL` would come straight back here.
            ExprKind::Unary(UnaryOp::Negate, _) if ty == Scalar::BOOL => Ok(()),
            ExprKind::Binary(op, ..)
                if ty == Scalar::BOOL && !matches!(op, BinaryOp::And | BinaryOp::Or) =>
            {
                Ok(())
            }
            ExprKind::Distance { .. } | ExprKind::BlockSize(_) | ExprKind::SameBlock(..) => Ok(()),
            _ if ty == Scalar::BOOL => match finding.is_not_zero() {
                Truth::Unknown => Ok(()),
                known => self.assume(cx, expr, known == Truth::True),
            },
            ExprKind::Binary(BinaryOp::And, a, b) if finding.is_not_zero() == Truth::True => self
                .apply(cx, a, Finding::NotZero)
                .and_then(|()| self.apply(cx, b, Finding::NotZero)),
            ExprKind::Binary(BinaryOp::Or, a, b) if finding.is_not_zero() == Truth::False => {
                self.apply(cx, a, finding).and_then(|()| self.apply(cx, b, finding))
            }
            _ => self.learn_of_operands(cx, expr),
        }
    }

    /// A character that equals one which is not 0 is no terminator either.
    fn learn_of_characters(&mut self, cx: &Context) -> Feasible {
        for note in self.notes.clone().iter() {
            if let Note::Equals(variable, value) = note
                && matches!(cx.expr(value).ty, Scalar::Int { bits: 8, .. })
                && !self.numbers.range(keys::variable(variable)).contains(0)
                && cx.take_detour()
            {
                self.learn(cx, value, Finding::NotZero)?;
            }
        }
        Ok(())
    }

    /// Passes the ranges that the variables of an operation have now on to their definitions.
    fn learn_of_operands(&mut self, cx: &Context, operation: ExprId) -> Feasible {
        for operand in cx.expr(operation).kind.operands() {
            let operand = widened_from(cx, operand);
            match cx.expr(operand).kind {
                ExprKind::Var(variable) if self.notes.definition(variable).is_some() => {
                    self.learn(cx, operand, Finding::Within(self.integer(cx, operand).range))?;
                }
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, ..) => {
                    self.learn_of_operands(cx, operand)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn restrict_float(&mut self, cx: &Context, expr: ExprId, range: FloatInterval) -> Feasible {
        let Scalar::Float(format) = cx.expr(expr).ty else { return Ok(()) };
        let range = self
            .float(cx, expr)
            .meet(range)
            .and_then(|range| range.representable(format))
            .ok_or(Infeasible)?;
        match cx.expr(expr).kind {
            ExprKind::Var(variable) => {
                self.refine_slot(keys::variable(variable), |slot| {
                    slot.value = Some(Value::Float(range))
                });
                match self.notes.definition(variable) {
                    Some(value) if cx.take_detour() => {
                        return self.restrict_float(cx, value, range);
                    }
                    _ => {}
                }
            }
            ExprKind::Load(address, access) => {
                self.refine_cell(cx, address, access, Value::Float(range))
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                return self.restrict_float(cx, operand, range.negate());
            }
            ExprKind::Math(MathFunction::Abs, operand, _) => {
                return self.restrict_float(cx, operand, range.join(&range.negate()));
            }
            ExprKind::Convert(operand) if cx.expr(operand).ty <= Scalar::Float(format) => {
                return self.restrict_float(cx, operand, range);
            }
            _ => {}
        }
        Ok(())
    }
}
