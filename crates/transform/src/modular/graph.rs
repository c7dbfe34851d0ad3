//! Which functions call which. All calls through pointers go by way of one more vertex, which leads
//! to each function whose address is taken.

use invar_ir::{Callee, ExprKind, Function, FunctionId, Program, Statement};

pub struct CallGraph {
    pub successors: Vec<Vec<usize>>,
}

pub fn statements(function: &Function) -> impl Iterator<Item = &Statement> {
    function.nodes.iter().flat_map(|node| &node.statements)
}

impl CallGraph {
    pub fn new(program: &Program) -> Self {
        let callees = |function| {
            let callees = statements(function).filter_map(|statement| match *statement {
                Statement::Call { callee, .. } => Some(Self::vertex(program, callee)),
                _ => None,
            });
            callees.collect()
        };
        let addressed = program.exprs.iter().filter_map(|(_, expr)| match expr.kind {
            ExprKind::Function(function) => Some(function.index()),
            _ => None,
        });
        Self {
            successors: program
                .functions
                .iter()
                .map(callees)
                .chain([addressed.collect()])
                .collect(),
        }
    }

    pub fn vertex(program: &Program, callee: Callee) -> usize {
        match callee {
            Callee::Direct(function) => function.index(),
            Callee::Pointer { .. } => program.functions.len(),
        }
    }

    /// For each vertex, whether it is one of these or one of them may call it.
    pub fn reach(&self, roots: impl IntoIterator<Item = FunctionId>) -> Vec<bool> {
        let mut is_reached = vec![false; self.successors.len()];
        let mut pending: Vec<usize> = roots.into_iter().map(FunctionId::index).collect();
        while let Some(vertex) = pending.pop() {
            if !std::mem::replace(&mut is_reached[vertex], true) {
                pending.extend(&self.successors[vertex]);
            }
        }
        is_reached
    }
}
