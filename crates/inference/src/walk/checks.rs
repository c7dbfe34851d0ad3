//! What checks demand.

use invar_ir::{BinaryOp, CheckId, ExprId, ExprKind, Exprs, PointerFact, Statement};

use super::{Rounds, State, Walker};
use crate::formula::Formula;
use crate::sum::Sum;

#[derive(Clone, PartialEq)]
pub enum Need {
    Holds(Formula),
    Valid { address: Sum, length: Sum, is_write: bool },
}

/// One visit to a check, or to the checks of one access.
#[derive(Clone)]
pub struct Demand {
    pub checks: Vec<CheckId>,
    pub conditions: Vec<Formula>,
    pub need: Need,
    /// The loops in each of whose rounds it is made, the innermost first.
    pub rounds: Vec<Rounds>,
    /// Whether one of those loops may stop before its last round.
    pub may_stop_early: bool,
}

/// A check, its condition, and what excuses it: a library function touches nothing for a length of 0.
fn as_check(exprs: &Exprs, statement: &Statement) -> Option<(CheckId, ExprId, Option<ExprId>)> {
    let Statement::Check { check, holds, .. } = *statement else { return None };
    if let ExprKind::Binary(BinaryOp::Or, fact, excuse) = exprs[holds].kind
        && matches!(exprs[fact].kind, ExprKind::Points(..) | ExprKind::InBounds { .. })
    {
        return Some((check, fact, Some(excuse)));
    }
    Some((check, holds, None))
}

impl Walker<'_> {
    /// Passes the check that is at a position among some statements.
    pub(super) fn check(&self, statements: &[Statement], at: usize, state: &mut State) {
        let exprs = &self.program.exprs;
        let Some((check, holds, excuse)) = as_check(exprs, &statements[at]) else { return };
        if self.program.checks[check].duty.is_side_condition() {
            return;
        }
        let is_bounds = |id: ExprId| matches!(exprs[id].kind, ExprKind::InBounds { .. });
        let (mut checks, mut conditions) = (vec![check], state.conditions.clone());
        let need = match exprs[holds].kind {
            ExprKind::Points(..) | ExprKind::Loadable(..) | ExprKind::Written(_) => None,
            // The other checks of an access stand around this one.
            ExprKind::InBounds { .. } => {
                let part = |statement, is_before: bool| {
                    let (check, holds, _) =
                        as_check(exprs, statement).filter(|it| it.2 == excuse)?;
                    let belongs = match exprs[holds].kind {
                        ExprKind::Points(fact, _) => is_before != (fact == PointerFact::Writable),
                        ExprKind::Loadable(..) => !is_before,
                        _ => false,
                    };
                    belongs.then_some((check, holds))
                };
                let before = statements[..at].iter().rev().map_while(|it| part(it, true));
                let after = statements[at + 1..].iter().map_while(|it| part(it, false));
                let (others, mut parts): (Vec<_>, Vec<_>) = before.chain(after).unzip();
                checks.extend(others);
                parts.push(holds);
                conditions.extend(excuse.map(|it| self.evaluator(state).condition(it).not()));
                self.validity(&parts, state)
            }
            // A contract's `\valid` is one check, which an empty range passes.
            _ if !exprs.has_logic(holds) && exprs.walk(holds).any(is_bounds) => {
                let mut rest = holds;
                while let ExprKind::Binary(BinaryOp::Or, excuse, other) = exprs[rest].kind {
                    conditions.push(self.evaluator(state).condition(excuse).not());
                    rest = other;
                }
                let (mut pending, mut parts) = (vec![rest], Vec::new());
                while let Some(id) = pending.pop() {
                    match exprs[id].kind {
                        ExprKind::Binary(BinaryOp::And, left, right) => {
                            pending.extend([left, right])
                        }
                        _ => parts.push(id),
                    }
                }
                let mut inside = state.clone();
                conditions.iter().for_each(|condition| inside.learn(condition.clone()));
                self.validity(&parts, &mut inside)
            }
            _ => {
                let mut parts = self.evaluator(state).condition(holds).conjuncts();
                parts.retain(|part| !self.knows(state, part));
                let holds = Formula::all(parts);
                state.learn(holds.clone());
                (holds != Formula::TRUE).then_some(Need::Holds(holds))
            }
        };
        let demand =
            |need| Demand { checks, conditions, need, rounds: Vec::new(), may_stop_early: false };
        self.log.borrow_mut().demands.extend(need.map(demand));
    }

    /// What some conditions say together, if that is all that makes one stretch of memory valid.
    fn validity(&self, parts: &[ExprId], state: &mut State) -> Option<Need> {
        let kinds = || parts.iter().map(|&part| &self.program.exprs[part].kind);
        let has = |wanted| {
            kinds().any(|kind| matches!(*kind, ExprKind::Points(fact, _) if fact == wanted))
        };
        let mut bounds = kinds().filter_map(|kind| match *kind {
            ExprKind::InBounds { address, length } => Some([address, length]),
            _ => None,
        });
        let [address, length] = bounds.next()?.map(|it| self.evaluator(state).value(it));
        let is_whole =
            bounds.next().is_none() && has(PointerFact::NotNull) && has(PointerFact::NotDangling);
        is_whole.then(|| Need::Valid { address, length, is_write: has(PointerFact::Writable) })
    }
}
