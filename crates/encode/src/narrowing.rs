//! What a condition's holding tells of the variables in it.
//!
//! A narrower range spares wraps and case splits, and a range of one value is a constant. Nothing
//! here is needed for soundness, since the condition is in the path anyway.

use invar_ir::*;
use invar_lattices::Interval;
use invar_smt::terms::Terms;

use crate::numbers::Number;
use crate::outline::{Target, equated_pointers};
use crate::pointers::{MIXED, NULL};
use crate::state::variable_key;
use crate::value::Value;
use crate::{Encoder, State};

impl Encoder<'_> {
    /// Narrows the variables that a condition compares, given its truth. Their terms stay as they
    /// are, so that the paths merge again for free. `false` if that leaves one no value.
    pub(crate) fn narrow(&mut self, state: &mut State, condition: ExprId, holds: bool) -> bool {
        let exprs = &self.program.exprs;
        match exprs[condition].kind {
            ExprKind::Unary(UnaryOp::Not, operand) => self.narrow(state, operand, !holds),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), a, b)
                if holds == (op == BinaryOp::And) =>
            {
                self.narrow(state, a, holds) && self.narrow(state, b, holds)
            }
            ExprKind::Var(_) => {
                self.narrow_to(state, condition, &|_| Some(Interval::point(holds.into())))
            }
            ExprKind::Points(PointerFact::NotNull, pointer) if holds => {
                self.exclude_null(state, pointer)
            }
            ExprKind::Compare(op, left, right) => {
                let (op, a, b) = match (op, holds) {
                    (_, true) => (op, left, right),
                    (Comparison::Equal, _) => (Comparison::NotEqual, left, right),
                    (Comparison::NotEqual, _) => (Comparison::Equal, left, right),
                    (Comparison::Less, _) => (Comparison::LessOrEqual, right, left),
                    (Comparison::LessOrEqual, _) => (Comparison::Less, right, left),
                };
                if let (Comparison::NotEqual, ExprKind::Null, pointer)
                | (Comparison::NotEqual, pointer, ExprKind::Null) =
                    (op, &exprs[a].kind, &exprs[b].kind)
                    && matches!(pointer, ExprKind::Var(_))
                {
                    return [a, b].into_iter().all(|id| self.exclude_null(state, id));
                }
                let [x, y] = [a, b].map(|id| self.plain_range(state, id));
                let Some((x, y)) = x.zip(y) else { return true };
                let meets =
                    |own: Interval, other: Interval, sign: Interval| match (op, other.as_point()) {
                        (Comparison::NotEqual, None) => Some(own),
                        _ => own.meet(other + sign * (sign * (own - other)).satisfying(op)?),
                    };
                self.narrow_to(state, a, &|own| meets(own, y, Interval::point(1)))
                    && self.narrow_to(state, b, &|own| meets(own, x, Interval::point(-1)))
            }
            _ => true,
        }
    }

    /// The variable that an integer is, through conversions that keep its value, with its range.
    fn as_variable(&self, state: &mut State, id: ExprId) -> Option<(VarId, Interval)> {
        let Expr { ty, ref kind } = self.program.exprs[id];
        let (variable, range) = match *kind {
            ExprKind::Var(variable) => {
                (variable, self.home(state, variable).get(variable_key(variable))?.number.range)
            }
            ExprKind::Convert(operand) => self.as_variable(state, operand)?,
            _ => return None,
        };
        (ty.is_integer() && range.fits(ty)).then_some((variable, range))
    }

    /// The range of an integer that is not worth evaluating again.
    fn plain_range(&self, state: &mut State, id: ExprId) -> Option<Interval> {
        let (exprs, ty) = (&self.program.exprs, self.program.exprs[id].ty);
        let known =
            exprs.as_int(id).map(Interval::of_int).or(self.as_variable(state, id).map(|it| it.1));
        ty.is_integer().then(|| known.unwrap_or(Interval::of_type(ty)))
    }

    pub(crate) fn narrow_to(
        &mut self,
        state: &mut State,
        id: ExprId,
        narrowed: &dyn Fn(Interval) -> Option<Interval>,
    ) -> bool {
        let Some((variable, range)) = self.as_variable(state, id) else { return true };
        let Some(range) = narrowed(range).and_then(|narrowed| narrowed.meet(range)) else {
            return false;
        };
        // What is computed from a constant keeps no base, so an address must not become one.
        let ty = self.program.variables[variable].ty;
        let would_lose_base =
            range.as_point().is_some() && self.bits_of(ty) >= self.bits_of(Scalar::Pointer);
        let home = self.home(state, variable);
        if let Some(&value) = home.get(variable_key(variable))
            && (!would_lose_base || value.base == self.reserved[NULL])
        {
            home.insert(
                variable_key(variable),
                Value { number: Number { range, ..value.number }, ..value },
            );
        }
        true
    }

    /// Where two pointers are assumed to be equal and one is foreign, gives that the value of the
    /// other. A contract says in this way which block a result or a member points into.
    pub(crate) fn identify(&mut self, state: &mut State, condition: ExprId) {
        let exprs = &self.program.exprs;
        let Some([a, b]) = equated_pointers(exprs, condition) else { return };
        for (holder, other) in [(a, b), (b, a)] {
            let [old, new] = [holder, other].map(|id| self.address_of(state, exprs, id));
            let Some((ours, theirs)) = old.target.zip(new.target) else { return };
            let region = &self.outline.map.regions[ours.region];
            if ours.region != theirs.region || !region.is_congruent(ours.offset, theirs.offset) {
                return;
            }
            let is_block = self
                .test_base(new.pointer.base, &|this, it| this.terms.less(this.reserved[MIXED], it));
            let is_foreign = self.is_foreign(old.pointer.base);
            let is_better = self.terms.and(is_foreign, is_block);
            let value = self.choose_value(Scalar::Pointer, is_better, new.pointer, old.pointer);
            match exprs[holder].kind {
                _ if is_better == Terms::FALSE => continue,
                ExprKind::Var(variable) if self.outline.holders.variables[variable].is_assigned => {
                    let own = self.home(state, variable).get(variable_key(variable));
                    let written = own.map_or(Terms::FALSE, |own| own.written);
                    self.assign(state, variable, Some(Value { written, ..value }));
                }
                ExprKind::Load(address, access) => {
                    let address = self.address_of(state, exprs, address);
                    let is_elsewhere = self.is_foreign(address.pointer.base) != Terms::FALSE;
                    let is_plain = |it: Target| {
                        self.outline.uses[it.region].is_changed
                            && self.outline.map.pointee_at(it) == Some(ours)
                    };
                    if is_elsewhere || !address.target.is_some_and(is_plain) {
                        continue;
                    }
                    let written = self.load(state, address, access).written;
                    self.store(state, address, access, Value { written, ..value });
                }
                _ => continue,
            }
            return self.scratch.loads.clear();
        }
    }

    fn exclude_null(&mut self, state: &mut State, pointer: ExprId) -> bool {
        if let ExprKind::Var(variable) = self.program.exprs[pointer].kind
            && let Some(&value) = self.home(state, variable).get(variable_key(variable))
            && value.number.known() == Some(0)
        {
            let base = self.without_null(value.base);
            self.home(state, variable).insert(variable_key(variable), Value { base, ..value });
        }
        true
    }
}
