//! Which globals a call may write.

use std::cell::RefCell;

use invar_base::HashMap;
use invar_ir::*;

use crate::Lists;
use crate::modular::CallGraph;

pub(super) struct Writers<'a> {
    program: &'a Program,
    /// The call graph, with its edges turned round.
    callers: CallGraph,
    /// The functions that assign each variable themselves.
    direct: Lists<FunctionId>,
    /// For the globals that have been asked about, which vertices of the call graph may write them.
    known: RefCell<HashMap<VarId, Vec<bool>>>,
}

impl<'a> Writers<'a> {
    pub(super) fn new(program: &'a Program, graph: &CallGraph) -> Self {
        let mut successors = vec![Vec::new(); graph.successors.len()];
        for (caller, callees) in graph.successors.iter().enumerate() {
            callees.iter().for_each(|&callee| successors[callee].push(caller));
        }
        let mut writes = Vec::new();
        for (id, function) in program.functions.iter_enumerated() {
            let statements = function.nodes.iter().flat_map(|node| &node.statements);
            writes.extend(statements.filter_map(|it| Some((it.target()?.raw(), id))));
        }
        let direct = Lists::new(program.variables.len(), &writes);
        Self { program, callers: CallGraph { successors }, direct, known: RefCell::default() }
    }

    pub(super) fn may_write(&self, callee: Callee, variable: VarId) -> bool {
        if matches!(self.program.variables[variable].storage, VariableStorage::Local(_)) {
            return false;
        }
        let find = || self.callers.reach(self.direct[variable.index()].iter().copied());
        let mut known = self.known.borrow_mut();
        known.entry(variable).or_insert_with(find)[CallGraph::vertex(self.program, callee)]
    }
}
