//! Makes the program that has only what is needed.
//!
//! A branch that is not needed becomes a jump to its nearest post-dominator: nothing between the
//! two is needed, or the branch would be. A halt stays wherever the slice still gets to it, since
//! the program would have got there too.

use invar_base::{Fuel, IndexVec};
use invar_ir::*;
use invar_transform::{Derived, Provenance};

use crate::graph::{Kind, Procedure, Vertex};
use crate::{Needs, Slice};

struct Cutter<'a> {
    needs: &'a Needs<'a>,
    exprs: &'a mut Exprs,
    is_listed: &'a IndexVec<CheckId, bool>,
    procedure: &'a Procedure,
}

impl Needs<'_> {
    /// `program` is the one that the graph was built from.
    pub async fn slice(&self, program: &Program, fuel: &Fuel) -> Slice {
        let (mut derived, dropped) = (Derived::identity(program.clone()), self.dropped());
        fuel.burn(3 * self.is_needed.len() as u64).await;
        if self.graph.is_incomplete {
            return Slice { derived, dropped };
        }
        let mut is_listed: IndexVec<CheckId, bool> = vec![false; program.checks.len()].into();
        self.criterion.checks.iter().for_each(|&check| is_listed[check] = true);
        let Program { functions, exprs, allocations, theory, .. } = &mut derived.program;
        for site in allocations {
            if let Lifetime::Heap { leak } = &mut site.lifetime {
                *leak = leak.filter(|&check| is_listed[check]);
            }
        }
        theory.heaps.clear();
        // A lemma whose check is gone would pass for proved.
        for law in theory.laws.iter_mut().filter(|law| law.check.is_some_and(|it| !is_listed[it])) {
            law.formula = exprs.int(Scalar::BOOL, 1);
        }
        for (id, function) in functions.iter_mut_enumerated() {
            let procedure = self.graph.function(id);
            fuel.burn(10 + 15 * function.nodes.len() as u64).await;
            let kept = if self.has_function(id) {
                Cutter { needs: self, exprs, is_listed: &is_listed, procedure }.cut(function)
            } else {
                function.nodes.truncate(1);
                function.nodes[0].statements.clear();
                function.nodes[0].exit = Exit::Return(None);
                vec![Vec::new()]
            };
            let origins = function.nodes.indices().zip(kept);
            derived.origins[id] = Some(origins.map(|it| Provenance::own(id, it.0, it.1)).collect());
            drop_annotations(function);
        }
        Slice { derived, dropped }
    }
}

/// Contracts speak of statements that may be gone, and so may loops.
fn drop_annotations(function: &mut Function) {
    function.contract = None;
    if !function.loops.is_empty() {
        let (order, count) = (Order::new(function), function.nodes.len());
        function.loops.retain(|it| it.head.index() < count && order.is_head(it.head));
        function.loops.iter_mut().for_each(|it| it.contract = None);
    }
}

impl Cutter<'_> {
    fn is_needed(&self, vertex: Vertex) -> bool {
        self.needs.is_needed[vertex]
    }

    /// Returns, for each node, the indices that its statements had.
    fn cut(&mut self, function: &mut Function) -> Vec<Vec<u32>> {
        let mut kept = Vec::new();
        for (id, node) in function.nodes.iter_mut_enumerated() {
            let mut indices = Vec::new();
            for (index, statement) in std::mem::take(&mut node.statements).into_iter().enumerate() {
                let step = self.procedure.statement(id.index(), index);
                if self.is_needed(step) {
                    node.statements.push(self.statement(step, statement));
                    indices.push(index as u32);
                }
            }
            kept.push(indices);
            self.exit(id, &mut node.exit);
        }
        let mut is_landmark: IndexVec<NodeId, bool> = function
            .nodes
            .indices()
            .map(|it| self.is_needed(self.procedure.blocks[it.index()]))
            .collect();
        self.procedure.loop_heads.iter().for_each(|&head| is_landmark[head] = true);
        // A value may be observed in each round of a loop that does nothing.
        if self.needs.criterion.values.is_empty() {
            halt_empty_cycles(&mut function.nodes);
        }
        skip_empty_nodes(&mut function.nodes, &is_landmark);
        let is_reached = reached(&function.nodes);
        for (id, node) in function.nodes.iter_mut_enumerated().filter(|it| !is_reached[it.0]) {
            (node.statements, node.exit, kept[id.index()]) = (vec![], Exit::Halt(None), vec![]);
        }
        kept
    }

    fn statement(&mut self, step: Vertex, mut statement: Statement) -> Statement {
        let graph = self.needs.graph;
        match &mut statement {
            Statement::Check { check, holds, .. } if !self.is_listed[*check] => {
                return Statement::Assume(*holds);
            }
            Statement::Call { result, callee, arguments, .. } => {
                let is = |kind| move |it: &Vertex| graph.vertices[*it].kind == kind;
                let inputs = graph.edges[step.index()].iter().map(|edge| edge.to);
                for (argument, vertex) in
                    arguments.iter_mut().zip(inputs.filter(is(Kind::Argument)))
                {
                    if !self.is_needed(vertex) {
                        *argument = self.zero(*argument);
                    }
                }
                // The result's type has a say in which functions a pointer may call.
                let outputs = graph.users[step.index()].iter().map(|&it| Vertex::from_raw(it));
                let is_used = outputs.filter(is(Kind::Result)).any(|it| self.is_needed(it));
                *result = result.filter(|_| is_used || matches!(callee, Callee::Pointer { .. }));
            }
            _ => {}
        }
        statement
    }

    fn exit(&mut self, node: NodeId, exit: &mut Exit) {
        let is_needed = self.is_needed(self.procedure.exit(node.index()));
        match exit {
            Exit::Halt(Some(status)) if self.exprs.as_int(*status).is_none() => {
                *status = self.zero(*status);
            }
            Exit::Return(value) if !is_needed => *value = None,
            Exit::Branch { .. } | Exit::Switch { .. } if !is_needed => {
                *exit = self.procedure.bypasses[node].map_or(Exit::Return(None), Exit::Goto);
            }
            _ => {}
        }
    }

    /// A constant of an expression's type.
    fn zero(&mut self, like: ExprId) -> ExprId {
        match self.exprs[like].ty {
            Scalar::Pointer => self.exprs.add(Scalar::Pointer, ExprKind::Null),
            ty @ Scalar::Float(_) => self.exprs.add(ty, ExprKind::Float(0)),
            ty => self.exprs.int(ty, 0),
        }
    }
}

/// Where a node that does nothing else goes.
fn jump(node: &Node) -> Option<NodeId> {
    match node.exit {
        Exit::Goto(next) if node.statements.is_empty() => Some(next),
        _ => None,
    }
}

/// To go round for ever doing nothing is to stop.
fn halt_empty_cycles(nodes: &mut IndexVec<NodeId, Node>) {
    let mut walk_of: IndexVec<NodeId, Option<NodeId>> = vec![None; nodes.len()].into();
    for first in nodes.indices() {
        let mut next = Some(first);
        while let Some(node) = next.filter(|&node| walk_of[node].is_none()) {
            walk_of[node] = Some(first);
            next = jump(&nodes[node]);
        }
        if let Some(node) = next.filter(|&node| walk_of[node] == Some(first)) {
            nodes[node].exit = Exit::Halt(None);
        }
    }
}

/// Loops keep their heads, so that an invariant of the slice has a place in the program. So every
/// cycle has a landmark.
fn skip_empty_nodes(nodes: &mut IndexVec<NodeId, Node>, is_landmark: &IndexVec<NodeId, bool>) {
    let mut onward: IndexVec<NodeId, NodeId> = nodes
        .iter_enumerated()
        .map(|(id, node)| jump(node).filter(|_| !is_landmark[id]).unwrap_or(id))
        .collect();
    let mut path = Vec::new();
    for mut node in nodes.indices() {
        while onward[node] != node {
            path.push(node);
            node = onward[node];
        }
        path.drain(..).for_each(|passed| onward[passed] = node);
    }
    nodes.iter_mut().for_each(|node| node.exit.retarget(|next| onward[next]));
}

fn reached(nodes: &IndexVec<NodeId, Node>) -> IndexVec<NodeId, bool> {
    let mut is_reached: IndexVec<NodeId, bool> = vec![false; nodes.len()].into();
    let mut pending = vec![Function::ENTRY];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node], true) {
            pending.extend(nodes[node].exit.successors());
        }
    }
    is_reached
}
