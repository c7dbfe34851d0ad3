//! Trace partitioning (Mauborgne and Rival, "Trace partitioning in abstract interpretation based
//! static analyzers", 2005): a state carries tokens for the decisions that led to it, and only
//! states with equal tokens are joined.
//!
//! | Directive of the paper | Here |
//! |---|---|
//! | A branch | A token for each branch, case and side of a disjunction |
//! | A loop's rounds | The first rounds are unrolled, and the last round's tokens stay at the head |
//! | A variable's values | A token for each value of a small operand that no domain is exact on |
//! | A merge | A function that returns nothing drops its tokens; too many partitions drop the oldest |
//!
//! No directive is written by the user. Tokens only steer joins, so they cannot cost soundness.

use std::rc::Rc;

use invar_domains::{Interval, Numeric};
use invar_ir::*;

use crate::semantics::Context;
use crate::state::State;

/// The most values of a variable that get a partition each.
const MOST_VALUES: i128 = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Token {
    function: FunctionId,
    /// What was decided. A later decision on it replaces this one.
    subject: ExprId,
    outcome: u32,
}

/// The oldest first.
#[derive(Clone, Debug, Default)]
pub struct Decisions(Option<Rc<[Token]>>);

impl Decisions {
    fn tokens(&self) -> &[Token] {
        self.0.as_deref().unwrap_or_default()
    }

    fn filtered(&self, is_kept: impl Fn(&Token) -> bool) -> Self {
        if self.tokens().iter().all(&is_kept) {
            return self.clone();
        }
        Self(Some(self.tokens().iter().copied().filter(is_kept).collect()))
    }

    pub fn record(&mut self, cx: &Context, function: FunctionId, subject: ExprId, outcome: u32) {
        let room = usize::from(cx.settings.decisions);
        if room > 0 {
            cx.charge(12);
            let mut tokens = self.tokens().to_vec();
            tokens.retain(|token| token.subject != subject);
            tokens.push(Token { function, subject, outcome });
            self.0 = Some(tokens[tokens.len().saturating_sub(room)..].into());
        }
    }

    pub fn merge_those_of(&mut self, function: FunctionId) {
        *self = self.filtered(|token| token.function != function);
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        self.filtered(|token| other.tokens().contains(token))
    }

    /// A word for each of the latest `count`.
    pub fn latest(&self, count: u8) -> impl Iterator<Item = u64> {
        let word = |token: &Token| u64::from(token.subject.raw()) << 32 | u64::from(token.outcome);
        self.tokens().iter().rev().take(count.into()).map(word)
    }
}

/// A state for each value of one variable with few values, that a statement multiplies by another,
/// divides or shifts by, or takes as an index.
pub fn by_values<N: Numeric>(
    cx: &Context,
    function: FunctionId,
    statement: &Statement,
    state: &State<N>,
) -> Option<Vec<State<N>>> {
    let exprs = &cx.program.exprs;
    let is_constant = |operand| state.integer(cx, operand).range.as_point().is_some();
    let roots = statement.operands().into_iter().filter(|&root| !exprs.has_logic(root));
    let operands = roots.flat_map(|root| exprs.walk(root)).flat_map(|part| {
        use BinaryOp::*;
        match exprs[part].kind {
            _ if matches!(exprs[part].ty, Scalar::Float(_)) => [None; 2],
            ExprKind::Binary(Multiply, a, b) if !is_constant(a) && !is_constant(b) => {
                [Some(a), Some(b)]
            }
            ExprKind::Binary(Divide | Remainder | ShiftLeft | ShiftRight, _, operand)
            | ExprKind::Element { index: operand, .. } => [Some(operand), None],
            _ => [None; 2],
        }
    });
    let variables = operands.flatten().flat_map(|operand| exprs.walk(operand));
    let (variable, range) = variables
        .filter(|&part| matches!(exprs[part].kind, ExprKind::Var(_)) && exprs[part].ty.is_integer())
        .map(|variable| (variable, state.integer(cx, variable).range))
        .find(|(_, range)| (1..MOST_VALUES).contains(&range.high().saturating_sub(range.low())))?;
    let mut cases = Vec::new();
    for value in range.low()..=range.high() {
        let mut case = state.clone();
        if case.restrict(cx, variable, Interval::point(value)).is_ok() {
            // A domain that cannot keep one value would be split for ever.
            case.integer(cx, variable).range.as_point()?;
            case.decisions.record(cx, function, variable, value as u32);
            cases.push(case);
        }
    }
    Some(cases)
}
