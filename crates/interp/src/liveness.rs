//! Which local variables still matter at a point: those that may be read before they are written
//! again, and those that the user can name there.
//!
//! Each function is analysed when it is first asked about, by following each variable backwards
//! from its uses, so the cost is the total length of the live ranges.

use std::rc::Rc;

use invar_base::{HashMap, IndexMap, IndexVec};
use invar_ir::*;

use crate::machine::{Activation, Machine};
use crate::value::Cell;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Held {
    pub variable: VarId,
    /// If not, it is only in scope.
    pub is_live: bool,
}

#[derive(Default)]
pub(crate) struct Liveness {
    on_entry: HashMap<FunctionId, IndexVec<NodeId, Vec<VarId>>>,
    held: HashMap<(FunctionId, NodeId, u32, bool), Rc<[Held]>>,
    /// The ticks spent since this was last taken.
    pub work: u64,
}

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

fn live_on_entry(program: &Program, function: &Function) -> IndexVec<NodeId, Vec<VarId>> {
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
    live
}

impl Liveness {
    /// The variables that matter in a call, in a fixed order.
    pub fn held(&mut self, program: &Program, call: &Activation) -> Rc<[Held]> {
        let (group, function) = (call.group, &program.functions[call.group.function]);
        let index = if call.is_waiting { group.statements.end } else { group.statements.start };
        let key = (group.function, group.node, index, call.is_waiting);
        if let Some(held) = self.held.get(&key) {
            return Rc::clone(held);
        }
        let on_entry = self.on_entry.entry(group.function).or_insert_with(|| {
            let live = live_on_entry(program, function);
            self.work += live.iter().map(|variables| 200 + 4 * variables.len() as u64).sum::<u64>();
            live
        });
        let node = &function.nodes[group.node];
        let (done, rest) = node.statements.split_at(index as usize);
        let mut is_live = first_mentions(&program.exprs, rest, &node.exit);
        if let Some(result) = done.last().filter(|_| call.is_waiting).and_then(Statement::target) {
            is_live.insert(result, false);
        }
        for &variable in node.exit.successors().flat_map(|next| &on_entry[next]) {
            is_live.entry(variable).or_insert(true);
        }
        is_live.retain(|_, is_live| *is_live);
        for place in program.symbols.locals(node.scope) {
            if let Place::Variable(variable) = place {
                is_live.entry(variable).or_insert(false);
            }
        }
        self.work += 200 + 20 * is_live.len() as u64;
        let is_own = |variable: VarId| {
            program.variables[variable].storage == VariableStorage::Local(group.function)
        };
        let held = is_live.into_iter().map(|(variable, is_live)| Held { variable, is_live });
        let held: Rc<[Held]> = held.filter(|held| is_own(held.variable)).collect();
        self.held.insert(key, Rc::clone(&held));
        held
    }
}

impl Activation<'_> {
    pub fn variable(&self, machine: &Machine, variable: VarId) -> Cell {
        self.cells[machine.code.variables[variable] as usize - self.first_slot]
    }
}
