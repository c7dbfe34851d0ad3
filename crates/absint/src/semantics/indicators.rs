//! Conditions that are used as numbers, spelt as arithmetic.
//!
//! A term has no comparison or choice in it, and no domain would gain from one. A history would, so
//! where values have histories these are written with the operators that terms do have.

use invar_domains::{Form, Interval, Numeric, Term, Truth};
use invar_ir::{BinaryOp, Comparison, ExprId};

use super::Context;
use crate::state::State;

/// The most nodes in a term that is used twice.
const LARGEST_REPEATED: u32 = 40;

/// -1 where a bounded term is negative, and else 0.
fn sign(term: Term) -> Term {
    term.binary(BinaryOp::ShiftRight, Term::constant(127))
}

/// The same term, claiming nothing that rests on a check. The operand of a condition or a choice
/// may be one that an execution skips, and then its checks were skipped too.
fn unguarded(term: &Term, room: &mut u32) -> Term {
    use BinaryOp::*;
    *room = room.saturating_sub(1);
    match &term.form {
        _ if *room == 0 => term.range.into(),
        Form::Opaque | Form::Dimension(_) => term.clone(),
        Form::Wrap(ty, inner) => unguarded(inner, room).wrap(*ty),
        Form::Binary(op, pair) => {
            let (left, right) = (unguarded(&pair.0, room), unguarded(&pair.1, room));
            match op {
                Divide | Remainder if right.range.contains(0) => term.range.into(),
                ShiftLeft | ShiftRight if right.range.low() < 0 => term.range.into(),
                _ => left.binary(*op, right),
            }
        }
    }
}

impl<N: Numeric> State<N> {
    fn operand(&self, cx: &Context, expr: ExprId) -> Term {
        unguarded(&self.integer(cx, expr), &mut { LARGEST_REPEATED })
    }

    /// 1 where a comparison holds, and else 0.
    pub(super) fn indicator(
        &self,
        cx: &Context,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
    ) -> Term {
        let either = Interval::from(Truth::Unknown);
        if !cx.expr(left).ty.is_integer() || !cx.take_detour() {
            return either.into();
        }
        let difference = self.operand(cx, left).minus(&self.operand(cx, right));
        if !difference.range.is_finite() {
            return either.into();
        }
        let (below, above) = (sign(difference.clone()), sign(difference.times(-1)));
        let one = Term::constant(1);
        let term = match comparison {
            Comparison::Less => below.times(-1),
            Comparison::LessOrEqual => one.plus(&above),
            Comparison::Equal => one.plus(&above).plus(&below),
            Comparison::NotEqual => above.plus(&below).times(-1),
        };
        term.within(either)
    }

    /// The value of a choice, which lies in `range`.
    pub(super) fn blend(&self, cx: &Context, parts: [ExprId; 3], range: Interval) -> Term {
        if !cx.take_detour() {
            return range.into();
        }
        let [test, then, otherwise] = parts.map(|part| self.operand(cx, part));
        test.binary(BinaryOp::Multiply, then.minus(&otherwise)).plus(&otherwise).within(range)
    }
}
