//! Which variables may be read before they are written again.
//!
//! Each variable is followed backwards from its uses, so the cost is the total length of the live
//! ranges.

use invar_base::{IndexMap, IndexVec};

use crate::*;

/// Whether each variable that the rest of a node mentions is first read, or first written.
fn first_mentions(exprs: &Exprs, statements: &[Statement], exit: &Exit) -> IndexMap<VarId, bool> {
    let mut is_read = IndexMap::default();
    let steps = statements.iter().map(|statement| (statement.operands(), statement.target()));
    for (operands, target) in steps.chain([(exit.operand().into_iter().collect(), None)]) {
        for id in operands.into_iter().flat_map(|operand| exprs.walk(operand)) {
            if let ExprKind::Var(variable) | ExprKind::Written(variable) = exprs[id].kind {
                is_read.entry(variable).or_insert(true);
            }
        }
        if let Some(target) = target {
            is_read.entry(target).or_insert(false);
        }
    }
    is_read
}

fn is_local(program: &Program, variable: VarId) -> bool {
    matches!(program.variables[variable].storage, VariableStorage::Local(_))
}

/// The locals that are live at the start of each node, in order.
pub fn live_on_entry(program: &Program, function: &Function) -> IndexVec<NodeId, Vec<VarId>> {
    let mut predecessors: IndexVec<NodeId, Vec<NodeId>> =
        function.nodes.iter().map(|_| vec![]).collect();
    let mut mentions = IndexMap::<VarId, Vec<(NodeId, bool)>>::default();
    for (id, node) in function.nodes.iter_enumerated() {
        node.exit.successors().for_each(|next| predecessors[next].push(id));
        for (variable, is_read) in first_mentions(&program.exprs, &node.statements, &node.exit) {
            if is_local(program, variable) {
                mentions.entry(variable).or_default().push((id, is_read));
            }
        }
    }
    let mut live: IndexVec<NodeId, Vec<VarId>> = function.nodes.iter().map(|_| vec![]).collect();
    let mut settled: IndexVec<NodeId, Option<VarId>> =
        function.nodes.iter().map(|_| None).collect();
    for (variable, mentions) in mentions {
        mentions.iter().for_each(|&(node, _)| settled[node] = Some(variable));
        let mut pending: Vec<NodeId> = mentions.iter().filter(|it| it.1).map(|it| it.0).collect();
        while let Some(node) = pending.pop() {
            live[node].push(variable);
            let is_new = |&&before: &&NodeId| settled[before].replace(variable) != Some(variable);
            pending.extend(predecessors[node].iter().filter(is_new));
        }
    }
    live.iter_mut().for_each(|variables| variables.sort_unstable());
    live
}

/// The locals that are live before a node's statement at `index`, and the globals that the rest of
/// the node reads.
pub fn live_before(
    exprs: &Exprs,
    on_entry: &IndexVec<NodeId, Vec<VarId>>,
    node: &Node,
    index: usize,
) -> Vec<VarId> {
    let mut is_live = first_mentions(exprs, &node.statements[index..], &node.exit);
    for &variable in node.exit.successors().flat_map(|next| &on_entry[next]) {
        is_live.entry(variable).or_insert(true);
    }
    is_live.into_iter().filter_map(|(variable, is_live)| is_live.then_some(variable)).collect()
}
