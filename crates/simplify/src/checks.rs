//! Removes the checks that are proved already.

use invar_base::Fuel;
use invar_ir::*;
use invar_transform::Derived;

use crate::Pass;
use crate::ssa::{Point, Ssa};
use crate::work::{Work, operands_at};

/// Adds what evaluating an expression may draw a value for, in order. `false` if that depends on
/// the values.
fn draws(exprs: &Exprs, ssa: &Ssa, point: Point, id: ExprId, list: &mut Vec<ExprId>) -> bool {
    let Expr { ty, ref kind } = exprs[id];
    match *kind {
        ExprKind::Select(..) => return ssa.is_quiet(exprs, id, point),
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) if ty == Scalar::BOOL => {
            return ssa.is_quiet(exprs, id, point);
        }
        _ => {}
    }
    let is_fixed = kind.operands().all(|operand| draws(exprs, ssa, point, operand, list));
    let may_draw = matches!(kind, ExprKind::Load(..))
        || matches!(*kind, ExprKind::Var(variable) if ssa.may_be_unwritten(variable, point));
    list.extend((may_draw && !list.contains(&id)).then_some(id));
    is_fixed
}

/// The same for all the operands at a point.
fn draws_at(
    exprs: &Exprs,
    ssa: &Ssa,
    node: &Node,
    index: usize,
    point: Point,
) -> Option<Vec<ExprId>> {
    let mut list = Vec::new();
    operands_at(node, index)
        .into_iter()
        .all(|it| draws(exprs, ssa, point, it, &mut list))
        .then_some(list)
}

/// The program without the checks that are `settled`: no execution may fail any of those.
///
/// A condition that may be the first to read an arbitrary value stays as an assumption, unless the
/// next statement reads the same, so that the inputs keep their meaning.
pub async fn drop_checks(
    program: &Program,
    settled: &dyn Fn(CheckId) -> bool,
    fuel: &Fuel,
) -> Derived {
    let mut work = Work::new(program, &Pass::ALL, fuel);
    for site in &mut work.derived.program.allocations {
        if let Lifetime::Heap { leak } = &mut site.lifetime {
            leak.take_if(|check| settled(*check));
        }
    }
    let Some(ssa) = Ssa::of_program(&mut work).await else { return work.finish() };
    let exprs = &program.exprs;
    for (id, nodes) in &ssa.nodes {
        for &node in nodes {
            let own = work.node_mut(*id, node);
            let count = own.statements.len();
            let (mut is_kept, mut next) = (vec![true; count], count);
            for index in (0..count).rev() {
                let draws = |index| draws_at(exprs, &ssa, own, index, ssa.point(*id, node, index));
                match own.statements[index] {
                    Statement::Check { check, holds, .. } if settled(check) => {
                        // Output and the exit status are evaluated without drawing.
                        let is_evaluated = match own.statements.get(next) {
                            Some(statement) => !matches!(statement, Statement::Print(_)),
                            None => !matches!(own.exit, Exit::Halt(_)),
                        };
                        let later = draws(next).filter(|_| is_evaluated).unwrap_or_default();
                        is_kept[index] = !exprs.has_logic(holds)
                            && !draws(index).is_some_and(|first| later.starts_with(&first));
                        own.statements[index] = Statement::Assume(holds);
                    }
                    Statement::Unsupported { check, .. } if settled(check) => {
                        is_kept[index..].fill(false);
                        own.exit = Exit::Halt(None);
                        next = count;
                    }
                    _ => {}
                }
                next = if is_kept[index] { index } else { next };
            }
            work.retain(*id, node, &|index| is_kept[index]);
            fuel.burn(4 + 20 * count as u64).await;
        }
    }
    work.survey();
    work.finish()
}
