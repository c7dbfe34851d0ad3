//! Which local variables still matter at a point: those that may be read before they are written
//! again, and those that the user can name there.
//!
//! Each function is analysed when it is first asked about.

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
        let mut live = live_before(&program.exprs, on_entry, node, index as usize);
        let call_made = node.statements[..index as usize].last().filter(|_| call.is_waiting);
        live.retain(|&variable| Some(variable) != call_made.and_then(Statement::target));
        let mut is_live: IndexMap<VarId, bool> = live.into_iter().map(|it| (it, true)).collect();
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
