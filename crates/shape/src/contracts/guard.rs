//! Recognises a quantifier over cells.

use invar_ir::*;

/// The type of cell that a quantifier's variable must be for its body to matter, and the state in
/// which it must be one, if the body starts by saying so.
pub fn guard(
    program: &Program,
    quantifier: Quantifier,
    id: BoundId,
    mut body: ExprId,
) -> Option<(&CellType, Label)> {
    let exprs = &program.exprs;
    let is_universal = quantifier == Quantifier::ForAll;
    let connective = if is_universal { BinaryOp::Or } else { BinaryOp::And };
    while let ExprKind::Binary(op, left, _) = exprs[body].kind
        && op == connective
    {
        body = left;
    }
    if is_universal {
        let ExprKind::Unary(UnaryOp::Not, denied) = exprs[body].kind else { return None };
        body = denied;
    }
    let ExprKind::Logic(Logic::Apply(definition, [label, ..], arguments)) = exprs[body].kind else {
        return None;
    };
    let (HeapPredicate::Cell(cell) | HeapPredicate::Reach(cell, _)) =
        program.theory.definitions[definition].heap.as_ref()?;
    let mut arguments = exprs.arguments(arguments);
    arguments.any(|it| exprs[it].kind == ExprKind::Logic(Logic::Bound(id))).then_some((cell, label))
}
