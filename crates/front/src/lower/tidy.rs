//! Takes the plumbing out of a graph, so that what is left are the points of the source.

use invar_base::IndexVec;
use invar_base::index_vec::index_vec;
use invar_ir::{
    Callee, CheckId, Exit, Function, Lifetime, Loop, Node, NodeId, Program, Role, Statement,
};

type Nodes = IndexVec<NodeId, Node>;

/// With `keeps_dead_code`, unreachable nodes stay if they lead on from a check.
pub fn simplify(mut nodes: Nodes, loops: &mut Vec<Loop>, keeps_dead_code: bool) -> Nodes {
    let forward = forwarding(&nodes);
    for node in &mut nodes {
        node.exit.retarget(|target| forward[target]);
    }
    let mut is_kept = index_vec![false; nodes.len()];
    mark(&nodes, Function::ENTRY, &mut is_kept);
    for (id, node) in nodes.iter_enumerated().filter(|_| keeps_dead_code) {
        if node
            .statements
            .iter()
            .any(|it| matches!(it, Statement::Check { .. } | Statement::Unsupported { .. }))
        {
            mark(&nodes, id, &mut is_kept);
        }
    }
    for havoc in loops.iter().filter_map(|it| it.contract.as_ref()?.havoc) {
        is_kept[havoc] = true;
    }
    let mut predecessors = index_vec![0_u32; nodes.len()];
    for (node, _) in nodes.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept) {
        node.exit.successors().for_each(|next| predecessors[next] += 1);
    }
    merge_chains(&mut nodes, &predecessors, &mut is_kept);

    let order = source_order(&nodes, &is_kept);
    let mut renamed = index_vec![Function::ENTRY; nodes.len()];
    for (new, &old) in order.iter().enumerate() {
        renamed[old] = NodeId::new(new);
    }
    // A head with one way in starts no second round, and may have been merged away.
    loops.retain_mut(|Loop { head, contract, .. }| {
        if let Some(havoc) = contract.as_mut().and_then(|it| it.havoc.as_mut()) {
            *havoc = renamed[*havoc];
        }
        let old = forward[*head];
        *head = renamed[old];
        is_kept[old] && predecessors[old] > 1
    });
    let mut nodes: IndexVec<NodeId, Option<Node>> = nodes.into_iter().map(Some).collect();
    let mut kept: Nodes = order.into_iter().filter_map(|old| nodes[old].take()).collect();
    for node in &mut kept {
        node.exit.retarget(|target| renamed[target]);
    }
    kept
}

/// For each node, the first from it on that does something or that users see.
fn forwarding(nodes: &Nodes) -> IndexVec<NodeId, NodeId> {
    let mut forward: IndexVec<NodeId, NodeId> = nodes.indices().collect();
    let (mut is_seen, mut chain) = (index_vec![false; nodes.len()], Vec::new());
    for mut id in nodes.indices() {
        while let Node { exit: Exit::Goto(next), role: Role::Hidden, statements, .. } = &nodes[id]
            && statements.is_empty()
            && !std::mem::replace(&mut is_seen[id], true)
        {
            chain.push(id);
            id = *next;
        }
        let end = forward[id];
        chain.drain(..).for_each(|passed: NodeId| forward[passed] = end);
    }
    forward
}

fn mark(nodes: &Nodes, root: NodeId, is_kept: &mut IndexVec<NodeId, bool>) {
    let mut pending = vec![root];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut is_kept[id], true) {
            pending.extend(nodes[id].exit.successors());
        }
    }
}

/// Joins a hidden node to the only one before it, and the first step to an entry that is empty.
fn merge_chains(
    nodes: &mut Nodes,
    predecessors: &IndexVec<NodeId, u32>,
    is_kept: &mut IndexVec<NodeId, bool>,
) {
    for id in nodes.indices() {
        while is_kept[id]
            && let Exit::Goto(next) = nodes[id].exit
            && next != id
            && predecessors[next] == 1
        {
            let is_blank = nodes[id].role == Role::Hidden && nodes[id].statements.is_empty();
            // Leaks go by the names in scope, so a model's nodes join only where those agree.
            let keeps_scope =
                nodes[id].role != Role::Hidden || nodes[id].scope == nodes[next].scope;
            if !(is_blank || nodes[next].role == Role::Hidden && keeps_scope) {
                break;
            }
            let mut statements = std::mem::take(&mut nodes[next].statements);
            nodes[id].statements.append(&mut statements);
            nodes[id].exit = std::mem::replace(&mut nodes[next].exit, Exit::Halt(None));
            if is_blank {
                let Node { role, span, scope, .. } = nodes[next];
                (nodes[id].role, nodes[id].span, nodes[id].scope) = (role, span, scope);
            }
            is_kept[next] = false;
        }
    }
}

/// The entry, and then the others as the source has them, which is how a textbook numbers them.
fn source_order(nodes: &Nodes, is_kept: &IndexVec<NodeId, bool>) -> Vec<NodeId> {
    let mut order: Vec<NodeId> = nodes.indices().filter(|&id| is_kept[id]).collect();
    order[1..].sort_by_key(|&id| {
        (nodes[id].span.file, nodes[id].span.start, nodes[id].role == Role::Hidden)
    });
    order
}

/// Takes out the checks that no statement serves any more, and renumbers the rest.
pub fn drop_unused_checks(program: &mut Program) {
    let mut is_used = index_vec![false; program.checks.len()];
    visit_checks(program, |check| is_used[*check] = true);
    let mut renamed: IndexVec<CheckId, CheckId> = IndexVec::new();
    for (check, is_used) in std::mem::take(&mut program.checks).into_iter().zip(is_used) {
        renamed.push(program.checks.len_idx());
        program.checks.extend(is_used.then_some(check));
    }
    visit_checks(program, |check| *check = renamed[*check]);
}

fn visit_checks(program: &mut Program, mut visit: impl FnMut(&mut CheckId)) {
    let nodes = program.functions.iter_mut().flat_map(|function| &mut function.nodes);
    for statement in nodes.flat_map(|node| &mut node.statements) {
        if let Statement::Check { check, .. }
        | Statement::Unsupported { check, .. }
        | Statement::Call { callee: Callee::Pointer { mismatch: check, .. }, .. } = statement
        {
            visit(check);
        }
    }
    let loops = program.functions.iter_mut().flat_map(|function| &mut function.loops);
    for part in loops.flat_map(|it| &mut it.contract).flat_map(|it| &mut it.invariants) {
        [&mut part.established, &mut part.preserved].into_iter().for_each(&mut visit);
    }
    program.theory.laws.iter_mut().flat_map(|law| &mut law.check).for_each(&mut visit);
    for (check, premise) in &mut program.premises {
        [check, premise].into_iter().for_each(&mut visit);
    }
    for site in &mut program.allocations {
        if let Lifetime::Heap { leak: Some(check) } = &mut site.lifetime {
            visit(check);
        }
    }
}
