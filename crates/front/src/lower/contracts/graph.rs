//! Which functions call which, and what each may come to do.

use invar_ir::{Callee, Components, ExprKind, FunctionId, Statement};

use super::frames::Target;
use crate::lower::Lowerer;

/// Its last vertex stands for the calls through pointers. It leads to each function whose address
/// is taken, but for those with contracts, which are called directly once a test has found them.
pub struct Graph {
    pub successors: Vec<Vec<usize>>,
    /// The groups of functions that call each other, callees first.
    pub components: Vec<Vec<usize>>,
    pub component_of: Vec<usize>,
    deeds: Vec<Deeds>,
}

/// What a function or one that it calls may do.
#[derive(Clone, Copy, Default)]
pub struct Deeds {
    /// It writes what a caller's frame may not allow.
    pub writes: bool,
    /// It makes a block that it may write through a pointer.
    pub makes_blocks: bool,
    pub exits: bool,
}

impl Graph {
    pub fn vertex(&self, callee: Callee) -> usize {
        match callee {
            Callee::Direct(function) => function.index(),
            Callee::Pointer { .. } => self.successors.len() - 1,
        }
    }

    pub fn deeds(&self, vertex: usize) -> Deeds {
        self.deeds[self.component_of[vertex]]
    }

    pub fn is_recursive(&self, caller: FunctionId, callee: Callee) -> bool {
        self.component_of[caller.index()] == self.component_of[self.vertex(callee)]
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn addressed_functions(&self) -> impl Iterator<Item = FunctionId> {
        self.build.exprs.iter().filter_map(|(_, expr)| match expr.kind {
            ExprKind::Function(function) => Some(function),
            _ => None,
        })
    }

    pub(super) fn call_graph(&mut self) -> Graph {
        let count = self.program.functions.len();
        self.contracts.open.resize_with(count, || None);
        let open = &self.contracts.open;
        let mut graph = Graph {
            successors: vec![Vec::new(); count + 1],
            components: Vec::new(),
            component_of: vec![0; count + 1],
            deeds: Vec::new(),
        };
        for frame in open.iter().flatten() {
            let callees = frame.ledger.calls.iter().map(|call| graph.vertex(call.callee));
            graph.successors[frame.id.index()] = callees.collect();
        }
        let has_contract = |id: FunctionId| {
            let routine = open[id].as_ref().and_then(|frame| frame.ledger.routine);
            routine.is_some_and(|routine| self.contract_of(routine).is_some())
        };
        let addressed = self.addressed_functions().filter(|&id| !has_contract(id));
        graph.successors[count] = addressed.map(FunctionId::index).collect();
        graph.components = Components::new(&graph.successors).search(0..=count);
        for (number, component) in graph.components.iter().enumerate() {
            component.iter().for_each(|&vertex| graph.component_of[vertex] = number);
            graph.deeds.push(Deeds::default());
            let own = component.iter().map(|&vertex| self.own_deeds(vertex));
            let callees = component.iter().flat_map(|&vertex| &graph.successors[vertex]);
            let all = own.chain(callees.map(|&callee| graph.deeds(callee)));
            graph.deeds[number] = all.fold(Deeds::default(), |all, more| Deeds {
                writes: all.writes | more.writes,
                makes_blocks: all.makes_blocks | more.makes_blocks,
                exits: all.exits | more.exits,
            });
        }
        graph
    }

    fn own_deeds(&self, vertex: usize) -> Deeds {
        let Some(Some(frame)) = self.contracts.open.raw.get(vertex) else {
            return Deeds::default();
        };
        let mut statements = frame.nodes.iter().flat_map(|node| &node.statements);
        let mut locals = frame.body.iter().flat_map(|body| &body.declarations.locals);
        Deeds {
            writes: frame.ledger.writes.iter().any(|write| self.concerns_callers(write.target)),
            makes_blocks: locals.any(|local| local.escapes)
                || frame.body.is_some()
                    && statements.any(|it| matches!(it, Statement::Allocate { .. })),
            exits: !frame.ledger.exits.is_empty(),
        }
    }

    pub(super) fn concerns_callers(&self, target: Target) -> bool {
        !self.place_written(target).is_some_and(|place| self.is_local(place))
    }
}
