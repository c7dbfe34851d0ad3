//! Loops that walk through a block with checked accesses, and so end at the latest at its end.

use invar_ir::*;

use super::{Counter, Cycle, Step};

impl Cycle<'_> {
    /// Whether each round moves a pointer or an index, and accesses memory by it.
    pub(super) fn scans_by(&self, counter: Counter) -> bool {
        self.walks(counter)
            && self.is_unavoidable(counter.position)
            && self.own_positions().any(|it| self.accesses(it, counter) && self.is_unavoidable(it))
    }

    /// Whether a counter gets to more places than a block has.
    fn walks(&self, counter: Counter) -> bool {
        let exprs = &self.program.exprs;
        let (before, own) = self.node(counter.position).statements.split_at(counter.statement);
        let Statement::Assign(_, value) = own[0] else { return false };
        if let ExprKind::Element { base, index, stride } = exprs[value].kind {
            return stride != 0
                && exprs.as_int(index).is_some_and(|it| !it.is_zero())
                && self.is_value_of(base, counter.variable, before);
        }
        exprs[value].ty == Scalar::unsigned(8 * self.program.data_model.pointer_bytes())
            && matches!(self.step(counter), Some(Step::Wrapping(by)) if by == 1.into())
    }

    /// Whether a node goes on only if what the counter leads to is in a live block.
    fn accesses(&self, position: usize, counter: Counter) -> bool {
        let (exprs, statements) = (&self.program.exprs, &self.node(position).statements);
        let required = |statement: &Statement| match *statement {
            Statement::Check { holds, .. } | Statement::Assume(holds) => Some(&exprs[holds].kind),
            _ => None,
        };
        let is_object = |base: ExprId| matches!(exprs[base].kind, ExprKind::Object(_));
        let is_live = |base: ExprId| {
            [PointerFact::NotNull, PointerFact::NotDangling].into_iter().all(|fact| {
                statements.iter().any(|it| required(it) == Some(&ExprKind::Points(fact, base)))
            })
        };
        statements.iter().enumerate().any(|(index, statement)| {
            let Some(&ExprKind::InBounds { address, length }) = required(statement) else {
                return false;
            };
            let is_counter = |id| self.is_value_of(id, counter.variable, &statements[..index]);
            let moves = match exprs[address].kind {
                ExprKind::Element { base, index, .. } if is_counter(base) => {
                    self.is_fixed(index) && (is_live(base) || is_live(address))
                }
                ExprKind::Element { base, index, stride } => {
                    stride != 0
                        && is_counter(index)
                        && (is_object(base) || self.is_fixed(base) && is_live(base))
                }
                _ => is_counter(address) && is_live(address),
            };
            moves && exprs.as_int(length).is_some_and(|it| !it.is_zero())
        })
    }
}
