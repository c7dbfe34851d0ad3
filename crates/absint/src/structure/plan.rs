//! All that the iterator needs to know in advance about one function.

use invar_base::{IndexSet, IndexVec};
use invar_domains::Interval;
use invar_ir::*;

use super::{Order, liveness, operands, statements};

pub struct Plan {
    pub order: Order,
    /// The locals to forget on the way into each node.
    pub dying: IndexVec<NodeId, Vec<VarId>>,
    /// Where widening stops first: at and around what the function and its nearest callees compare
    /// with.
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
            thresholds: thresholds(program, id),
            call_sites: call_sites.collect(),
        }
    }
}

/// A function, and the first few small ones of the user's that it calls.
fn neighbourhood(program: &Program, id: FunctionId) -> IndexSet<FunctionId> {
    const MOST_FUNCTIONS: usize = 16;
    const MOST_NODES: usize = 60;
    let (mut found, mut next) = (IndexSet::from_iter([id]), 0);
    while let Some(&caller) = found.get_index(next) {
        next += 1;
        for statement in statements(&program.functions[caller]) {
            if let Statement::Call { callee: Callee::Direct(callee), .. } = *statement
                && program.functions[callee].origin == Origin::User
                && program.functions[callee].nodes.len() <= MOST_NODES
                && found.len() < MOST_FUNCTIONS
            {
                found.insert(callee);
            }
        }
    }
    found
}

fn thresholds(program: &Program, id: FunctionId) -> Vec<i128> {
    let exprs = &program.exprs;
    let roots =
        neighbourhood(program, id).into_iter().flat_map(|each| operands(&program.functions[each]));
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
