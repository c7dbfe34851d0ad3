//! Why a check is not proved, as a clause in the user's terms.

use invar_domains::{Interval, Lattice, Numeric, Truth};
use invar_ir::*;

use super::sight::{is_users, mentioned};
use super::wording;
use crate::iteration::Alarm;
use crate::memory::{Base, Pointer, Value};
use crate::notes::Note;
use crate::semantics::Context;
use crate::state::State;

const MOST_VALUES: usize = 3;
const LEAK: &str =
    "the analysis cannot tell that every block from here is freed or stays reachable";

pub fn chaos_reason(program: &Program, construct: CheckId) -> String {
    let Check { claim, span, .. } = &program.checks[construct];
    format!("anything may happen after line {}: {claim}", program.sources.locate(*span).line)
}

pub fn reason<N: Numeric>(cx: &Context, judge: &str, check: CheckId, alarm: &Alarm<N>) -> String {
    let detail = match alarm {
        Alarm::Unsupported => return cx.program.checks[check].claim.clone(),
        Alarm::Leak => return LEAK.into(),
        Alarm::Condition(holds, state) => {
            cx.begin_statement();
            let condition = cause(cx.program, *holds, state).unwrap_or(*holds);
            memory_doubt(cx, *holds, state).or_else(|| values(cx, condition, state))
        }
    };
    let detail = detail.unwrap_or_else(|| "an execution may get here".into());
    format!("as far as {judge} can tell, {detail}")
}

/// What explains a check that must not be reached: the last condition that was passed on.
pub fn cause<N>(program: &Program, holds: ExprId, state: &State<N>) -> Option<ExprId> {
    let exprs = &program.exprs;
    exprs.as_int(holds)?;
    let is_test = |value| exprs.walk(value).any(|part| exprs[part].ty == Scalar::BOOL);
    state.notes.iter().find_map(|note| match note {
        Note::Equals(_, value) if is_test(value) => Some(value),
        _ => None,
    })
}

/// An expression as C, or else what it stands for, where that uses the user's names only.
fn spelling<N: Numeric>(cx: &Context, expr: ExprId, state: &State<N>) -> Option<String> {
    let program = cx.program;
    let is_foreign = |part: ExprId| match program.exprs[part].kind {
        ExprKind::Var(variable) => !is_users(program, Place::Variable(variable)),
        ExprKind::Object(object) => !is_users(program, Place::Object(object)),
        _ => false,
    };
    let expr = state.spellings(cx, expr).find(|&expr| !program.exprs.walk(expr).any(is_foreign))?;
    program.to_c(&program.exprs, expr).map(|text| format!("`{text}`"))
}

fn range_clause(range: Interval, ty: Scalar) -> String {
    let is_sure = |bound: &i128| bound.abs() < invar_domains::INFINITY - 1;
    match [range.low(), range.high()].map(|bound| Some(bound).filter(is_sure)) {
        [Some(low), Some(high)] if low == high => format!("is {low}"),
        _ if ty != Scalar::BOOL && Interval::of_type(ty).is_within(&range) => {
            "may have any value".into()
        }
        [Some(low), Some(high)] => format!("may be anything from {low} to {high}"),
        [Some(low), None] => format!("may be anything from {low} up"),
        [None, Some(high)] => format!("may be anything up to {high}"),
        [None, None] => "may have any value".into(),
    }
}

fn value_clause(value: &Value, ty: Scalar) -> Option<String> {
    Some(match value {
        Value::Int(range) => range_clause(*range, ty),
        Value::Float(range) => match range.bounds() {
            Some((low, high)) if range.is_finite() => {
                format!("may be anything from {low:?} to {high:?}")
            }
            _ if range.may_be_nan => "may be NaN".into(),
            _ => "may be infinite".into(),
        },
        Value::Pointer(_) => return None,
    })
}

/// What the variables and loads in a condition may be.
fn values<N: Numeric>(cx: &Context, condition: ExprId, state: &State<N>) -> Option<String> {
    let (mut pending, mut clauses, mut unnamed) = (vec![condition], Vec::new(), None);
    let mut definitions = 0;
    while let Some(expr) = pending.pop().filter(|_| clauses.len() < MOST_VALUES) {
        let Expr { ty, ref kind } = cx.program.exprs[expr];
        if !matches!(kind, ExprKind::Var(_) | ExprKind::Load(..)) {
            pending.extend(kind.operands().collect::<Vec<_>>().into_iter().rev());
            continue;
        }
        let clause = value_clause(&state.evaluate(cx, expr).value(), ty);
        if let Some(name) = spelling(cx, expr, state) {
            let clause = clause.map(|clause| format!("{name} {clause}"));
            clauses.extend(clause.filter(|clause| !clauses.contains(clause)));
            continue;
        }
        unnamed = unnamed.or(clause.filter(|_| ty != Scalar::BOOL));
        if let (&ExprKind::Var(variable), ..8) = (kind, definitions) {
            definitions += 1;
            pending.extend(state.notes.definition(variable));
        }
    }
    if clauses.is_empty() {
        return unnamed.map(|clause| format!("a value that it depends on {clause}"));
    }
    Some(wording::list(clauses, "and"))
}

fn memory_doubt<N: Numeric>(cx: &Context, condition: ExprId, state: &State<N>) -> Option<String> {
    let program = cx.program;
    let kind = &program.exprs[condition].kind;
    if let ExprKind::Written(variable) = *kind {
        let name = mentioned(program, condition)
            .first()
            .and_then(|_| program.declaration(Place::Variable(variable)));
        return Some(name.map_or("no value may have been returned".into(), |found| {
            format!("`{}` may not have been given a value", found.name)
        }));
    }
    let mut root =
        kind.operands().next().filter(|&operand| program.exprs[operand].ty == Scalar::Pointer)?;
    let pointer = state.address(cx, root).pointer;
    while let ExprKind::Element { base, .. } = program.exprs[root].kind {
        root = base;
    }
    let name = spelling(cx, root, state).unwrap_or_else(|| "the pointer".into());
    Some(match *kind {
        ExprKind::Points(PointerFact::NotNull, _) => format!("{name} may be null"),
        ExprKind::Points(..) | ExprKind::InBounds { .. } | ExprKind::Loadable(..)
            if pointer.offsets_from(Base::Any).is_some() =>
        {
            format!("{name} may point anywhere")
        }
        ExprKind::Points(PointerFact::NotDangling, _) => {
            format!("{name} may point to memory that was freed or is out of scope")
        }
        ExprKind::Points(PointerFact::Writable, _) => {
            format!("{name} may point to read-only memory")
        }
        ExprKind::Points(PointerFact::Freeable, _) => {
            format!("{name} may not be the start of a live heap block")
        }
        ExprKind::Loadable(..) => "what is read here may not have been written".into(),
        ExprKind::InBounds { .. } => extent_doubt(cx, condition, &pointer, state)?,
        _ => return None,
    })
}

fn extent_doubt<N: Numeric>(
    cx: &Context,
    condition: ExprId,
    pointer: &Pointer,
    state: &State<N>,
) -> Option<String> {
    let sizes = pointer.targets().iter().filter_map(|target| match target.0 {
        Base::Block(name) => Some(state.size_of(name, state.block(name)?).range),
        _ => None,
    });
    let size = sizes.reduce(|a, b| a.join(&b))?;
    let size = size.as_point().map_or(format!("may have as few as {} bytes", size.low()), |size| {
        format!("has {size} bytes")
    });
    let offset = || {
        format!(
            "the access's offset in bytes {}",
            range_clause(pointer.offsets(), Scalar::Unbounded { bytes: 8 })
        )
    };
    let is_certain = state.truth(cx, condition) == Truth::False;
    let what = values(cx, condition, state).filter(|_| !is_certain).unwrap_or_else(offset);
    Some(format!("{what}, while the block {size}"))
}
