//! What a costly pass should spend its precision on: the variables that some checks depend on, and
//! the linear forms that the program itself asks about.
//!
//! Both are advice. A variable that is left out is still bounded, so a mistake here can only cost
//! a proof.

use invar_base::{IndexSet, IndexVec};
use invar_domains::{Interval, Linear, Term};
use invar_ir::*;

use super::statements;
use crate::memory::keys;

const MOST_HINTS: usize = 200;

/// Which variables the checks depend on, through data or through the conditions of a function on
/// the way to them. The order of statements plays no part, and all memory is one variable.
pub fn relevant_variables(
    program: &Program,
    is_asked: &dyn Fn(CheckId) -> bool,
) -> IndexVec<VarId, bool> {
    let first_control = program.variables.len();
    let first_result = first_control + program.functions.len();
    let memory = first_result + program.functions.len();
    let root = memory + 1;
    let mut needs: Vec<Vec<usize>> = vec![Vec::new(); root + 1];
    let reads = |expr: ExprId| {
        program.exprs.walk(expr).filter_map(|part| match program.exprs[part].kind {
            ExprKind::Var(variable) => Some(variable.index()),
            ExprKind::Load(..) | ExprKind::Loadable(..) => Some(memory),
            ExprKind::InBounds { .. } | ExprKind::BlockSize(_) => Some(memory),
            _ => None,
        })
    };
    let may_stop = |function: &Function| {
        statements(function).any(|statement| matches!(statement, Statement::Assume(_)))
            || function.nodes.iter().any(|node| matches!(node.exit, Exit::Halt(_)))
    };
    let may_stop: IndexVec<FunctionId, bool> = program.functions.iter().map(may_stop).collect();
    for (id, function) in program.functions.iter_enumerated() {
        let (control, result) = (first_control + id.index(), first_result + id.index());
        needs[result].push(control);
        for node in &function.nodes {
            let user = if matches!(node.exit, Exit::Return(_)) { result } else { control };
            needs[user].extend(node.exit.operand().into_iter().flat_map(reads));
        }
        for statement in statements(function) {
            let target = statement.target().map(|variable| variable.index());
            let user = match *statement {
                Statement::Check { check, .. } if is_asked(check) => root,
                Statement::Check { .. } => continue,
                Statement::Assume(_) => control,
                Statement::Call { callee: Callee::Direct(callee), ref arguments, .. } => {
                    let parameters = &program.functions[callee].parameters;
                    for (parameter, &argument) in parameters.iter().zip(arguments) {
                        needs[parameter.index()].extend(reads(argument).chain([control]));
                    }
                    needs[first_control + callee.index()].push(control);
                    needs[control].extend(may_stop[callee].then(|| first_control + callee.index()));
                    target.into_iter().for_each(|it| needs[it].push(first_result + callee.index()));
                    continue;
                }
                Statement::Call { .. } => return program.variables.iter().map(|_| true).collect(),
                Statement::Allocate { .. } => memory,
                _ => target.unwrap_or(memory),
            };
            needs[user].extend(statement.operands().into_iter().flat_map(reads).chain([control]));
        }
    }
    let (mut is_needed, mut pending) = (vec![false; root + 1], vec![root]);
    while let Some(vertex) = pending.pop() {
        if !std::mem::replace(&mut is_needed[vertex], true) {
            pending.append(&mut needs[vertex]);
        }
    }
    is_needed.truncate(first_control);
    is_needed.into()
}

/// An expression over variables as if nothing wrapped. Recursion follows the expression.
fn idealised(exprs: &Exprs, expr: ExprId) -> Option<Term> {
    let operand = |operand| idealised(exprs, operand);
    match exprs[expr].kind {
        _ if !exprs[expr].ty.is_integer() => None,
        ExprKind::Int(ref value) => Some(Interval::of_int(value).into()),
        ExprKind::Var(variable) => Some(Term::dimension(keys::variable(variable), Interval::ALL)),
        ExprKind::Convert(inner) | ExprKind::Fits(inner) => operand(inner),
        ExprKind::Unary(UnaryOp::Negate, inner) => Some(operand(inner)?.times(-1)),
        ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply), a, b) => {
            Some(operand(a)?.binary(op, operand(b)?))
        }
        _ => None,
    }
}

/// The forms of several variables that the checks, and then the program's other conditions and
/// annotations, put a bound on.
pub fn hints(program: &Program, is_asked: &dyn Fn(CheckId) -> bool) -> Vec<Linear> {
    let exprs = &program.exprs;
    let asked = program.functions.iter().flat_map(statements).filter_map(|it| match *it {
        Statement::Check { check, holds, .. } if is_asked(check) => Some(holds),
        _ => None,
    });
    let comparisons = exprs.iter().filter(|(_, expr)| matches!(expr.kind, ExprKind::Compare(..)));
    let parts = asked.flat_map(|holds| exprs.walk(holds)).chain(comparisons.map(|each| each.0));
    let mut hints = Vec::new();
    for part in parts.collect::<IndexSet<_>>() {
        let term = match exprs[part].kind {
            ExprKind::Compare(_, a, b) => {
                idealised(exprs, a).zip(idealised(exprs, b)).map(|(a, b)| a.minus(&b))
            }
            ExprKind::Fits(_) => idealised(exprs, part),
            _ => None,
        };
        let form = term.and_then(|term| Linear::of_term(&term));
        hints.extend(form.filter(|form| !hints.contains(form)));
        if hints.len() == MOST_HINTS {
            break;
        }
    }
    hints
}
