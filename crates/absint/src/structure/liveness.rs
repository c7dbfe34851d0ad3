//! Where each local stops mattering, so that states stay small and paths that differ only in the
//! past can be seen to be the same. Forgetting a variable is always sound.
//!
//! Each variable is followed backwards from its uses, which costs the sizes of the live ranges.

use invar_base::{IndexMap, IndexSet, IndexVec};
use invar_ir::*;

#[derive(Default)]
struct Mentions {
    /// The nodes that read it before writing it.
    read: Vec<NodeId>,
    written: Vec<NodeId>,
}

/// For each node, the locals that a predecessor may know of, and that no path from it reads.
/// With `keeps_pointers`, a pointer counts as read for as long as it is in scope, where it keeps a
/// block from being lost.
pub fn dying(
    program: &Program,
    function: &Function,
    keeps_pointers: bool,
) -> IndexVec<NodeId, Vec<VarId>> {
    let mut predecessors: IndexVec<NodeId, Vec<NodeId>> =
        function.nodes.iter().map(|_| Vec::new()).collect();
    let mut mentions: IndexMap<VarId, Mentions> = IndexMap::default();
    for (id, node) in function.nodes.iter_enumerated() {
        node.exit.successors().for_each(|successor| predecessors[successor].push(id));
        let mut mention = |variable: VarId, is_write: bool| {
            if matches!(program.variables[variable].storage, VariableStorage::Local(_)) {
                let entry = mentions.entry(variable).or_default();
                let is_overwritten = entry.written.last() == Some(&id);
                let list = if is_write { &mut entry.written } else { &mut entry.read };
                if !is_overwritten && list.last() != Some(&id) {
                    list.push(id);
                }
            }
        };
        let steps =
            node.statements.iter().map(|statement| (statement.operands(), statement.target()));
        for (operands, target) in steps.chain([(node.exit.operand().into_iter().collect(), None)]) {
            for part in operands.into_iter().flat_map(|operand| program.exprs.walk(operand)) {
                if let ExprKind::Var(variable) | ExprKind::Written(variable) =
                    program.exprs[part].kind
                {
                    mention(variable, false);
                }
            }
            target.into_iter().for_each(|target| mention(target, true));
        }
        for place in program.symbols.locals(node.scope).take_while(|_| keeps_pointers) {
            if let Place::Variable(variable) = place
                && program.variables[variable].ty == Scalar::Pointer
            {
                mention(variable, false);
            }
        }
    }

    let mut dying: IndexVec<NodeId, Vec<VarId>> =
        function.nodes.iter().map(|_| Vec::new()).collect();
    let mut live_in: IndexVec<NodeId, Option<VarId>> =
        function.nodes.iter().map(|_| None).collect();
    for (&variable, Mentions { read, written }) in &mentions {
        let (mut live, mut next) = (read.clone(), 0);
        read.iter().for_each(|&node| live_in[node] = Some(variable));
        while let Some(&node) = live.get(next) {
            next += 1;
            for &before in &predecessors[node] {
                if live_in[before] != Some(variable) && written.binary_search(&before).is_err() {
                    live_in[before] = Some(variable);
                    live.push(before);
                }
            }
        }
        for after in
            live.iter().chain(written).flat_map(|&node| function.nodes[node].exit.successors())
        {
            if live_in[after] != Some(variable) && dying[after].last() != Some(&variable) {
                dying[after].push(variable);
            }
        }
    }
    dying
}

/// Whether some path from a statement of a node reads a local before it writes it.
pub fn is_read_later(
    program: &Program,
    function: &Function,
    start: (NodeId, usize),
    variable: VarId,
) -> bool {
    let reads = |root: ExprId| {
        program.exprs.walk(root).any(|part| program.exprs[part].kind == ExprKind::Var(variable))
    };
    let (mut found, mut next) = (IndexSet::from_iter([start]), 0);
    'search: while let Some(&(node, first)) = found.get_index(next) {
        next += 1;
        let Node { statements, exit, .. } = &function.nodes[node];
        for statement in statements.iter().skip(first) {
            if statement.operands().into_iter().any(reads) {
                return true;
            }
            if statement.target() == Some(variable) {
                continue 'search;
            }
        }
        if exit.operand().is_some_and(reads) {
            return true;
        }
        found.extend(exit.successors().map(|successor| (successor, 0)));
    }
    false
}
