//! All that the iterator needs to know in advance about one function.

use invar_base::IndexVec;
use invar_domains::Interval;
use invar_ir::*;

use super::{Order, liveness, statements};

pub struct Plan {
    pub order: Order,
    /// The locals to forget on the way into each node.
    pub dying: IndexVec<NodeId, Vec<VarId>>,
    /// Where widening stops first: at and around what the function compares with.
    pub thresholds: Vec<i128>,
    /// The sites whose blocks end when it returns.
    pub call_sites: Vec<AllocationId>,
}

impl Plan {
    pub(super) fn new(program: &Program, id: FunctionId, has_leak_checks: bool) -> Self {
        let function = &program.functions[id];
        let call_sites = statements(function).filter_map(|statement| match *statement {
            Statement::Allocate { site, .. }
                if program.allocations[site].lifetime == Lifetime::Call =>
            {
                Some(site)
            }
            _ => None,
        });
        Self {
            order: Order::new(function),
            dying: liveness::dying(program, function, has_leak_checks),
            thresholds: thresholds(&program.exprs, function),
            call_sites: call_sites.collect(),
        }
    }
}

fn thresholds(exprs: &Exprs, function: &Function) -> Vec<i128> {
    let exits = function.nodes.iter().filter_map(|node| node.exit.operand());
    let roots = statements(function).flat_map(Statement::operands).chain(exits);
    let mut thresholds = vec![-1, 0, 1];
    for part in roots.flat_map(|root| exprs.walk(root)) {
        let ExprKind::Compare(_, left, right) = exprs[part].kind else { continue };
        for operand in [left, right] {
            let constant = match (&exprs[operand].kind, exprs[operand].ty) {
                (ExprKind::Int(value), _) => Interval::of_int(value).as_point(),
                (ExprKind::Float(bits), Scalar::Float(format)) => {
                    Some(format.to_f64(*bits) as i128)
                }
                _ => None,
            };
            let constant = constant.filter(|constant| constant.unsigned_abs() < 1 << 100);
            thresholds
                .extend(constant.into_iter().flat_map(|constant| constant - 1..=constant + 1));
        }
    }
    thresholds.sort_unstable();
    thresholds.dedup();
    thresholds
}
