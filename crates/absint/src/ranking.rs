//! How likely an open check is to fail, by what the domains know (after Fähndrich and Logozzo,
//! "Static contract checking with abstract interpretation", 2010).
//!
//! | Rank | The state before the check |
//! |---|---|
//! | High | Fails it for certain, or just at one end of a known range: off by one |
//! | Medium | Bounds something that it reads, or names null or a dead block as a pointer's target |
//! | Low | Says nothing of what it reads, so the alarm shows only a lack of knowledge |

use invar_domains::{Numeric, Truth};
use invar_ir::{CheckId, CheckKind, ExprId, ExprKind};
use invar_report::Rank;

use crate::iteration::Alarm;
use crate::memory::{Base, Value};
use crate::present::{cause, informative};
use crate::semantics::Context;
use crate::state::State;

pub fn rank<N: Numeric>(cx: &Context, check: CheckId, alarm: &Alarm<N>) -> Rank {
    let Alarm::Condition(holds, state) = alarm else { return Rank::Low };
    let exprs = &cx.program.exprs;
    cx.begin_statement();
    // These stand behind the branches that are their real condition, so false says nothing of them.
    let is_guarded = exprs.as_int(*holds).is_some()
        && matches!(cx.program.checks[check].kind, CheckKind::Assertion | CheckKind::ReachError);
    if !is_guarded && state.truth(cx, *holds) == Truth::False {
        return Rank::High;
    }
    let mut failing = state.clone();
    if failing.assume(cx, *holds, false).is_err() {
        return Rank::Low;
    }
    let condition = cause(cx.program, *holds, state).unwrap_or(*holds);
    let spellings: Vec<ExprId> = state.spellings(cx, condition).collect();
    let parts =
        spellings.into_iter().filter(|&it| !exprs.has_logic(it)).flat_map(|it| exprs.walk(it));
    let reads = parts.filter(|&it| matches!(exprs[it].kind, ExprKind::Var(_) | ExprKind::Load(..)));
    reads.map(|read| suspicion(cx, read, state, &failing)).max().unwrap_or(Rank::Low)
}

fn suspicion<N: Numeric>(cx: &Context, read: ExprId, state: &State<N>, failing: &State<N>) -> Rank {
    let ty = cx.program.exprs[read].ty;
    let is_known = match state.evaluate(cx, read).value() {
        Value::Int(_) if ty == invar_ir::Scalar::BOOL => false,
        Value::Int(range) => {
            let (low, high) = informative(range, ty);
            let culprit = failing.integer(cx, read).range.as_point();
            if culprit.is_some() && low != high && [low, high].contains(&culprit) {
                return Rank::High;
            }
            low.is_some() && high.is_some()
        }
        Value::Float(range) => range.is_finite(),
        Value::Pointer(pointer) => {
            let is_target = |base| pointer.offsets_from(base).is_some();
            !is_target(Base::Any) && (is_target(Base::Null) || is_target(Base::Dead))
        }
    };
    if is_known { Rank::Medium } else { Rank::Low }
}
