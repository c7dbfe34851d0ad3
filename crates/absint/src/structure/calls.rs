//! The call graph, and what a call may touch. A call through a pointer counts as one to every
//! function whose address is taken.

use invar_base::IndexVec;
use invar_domains::{Map, Unmatched};
use invar_ir::*;

use super::{operands, statements};

/// All that a function and its callees may do.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// The globals that they read or write, by number.
    globals: Map<()>,
    has_unknown_effect: bool,
    pub changes_memory: bool,
    pub is_recursive: bool,
    /// How many nodes it would have with all calls inlined, recursive ones aside.
    pub weight: u64,
}

impl Footprint {
    pub fn touches(&self, global: VarId) -> bool {
        self.has_unknown_effect || self.globals.get(global.raw().into()).is_some()
    }

    fn include(&mut self, other: &Self) {
        self.globals = self.globals.merge(&other.globals, Unmatched::Keep, |_, _, _| Some(()));
        self.has_unknown_effect |= other.has_unknown_effect;
        self.changes_memory |= other.changes_memory;
        self.weight = self.weight.saturating_add(other.weight);
    }

    fn of_body(program: &Program, function: &Function) -> Self {
        let mut own = Self { weight: function.nodes.len() as u64, ..Self::default() };
        let read =
            operands(function).flat_map(|root| program.exprs.walk(root)).filter_map(|part| {
                match program.exprs[part].kind {
                    ExprKind::Var(variable) | ExprKind::Written(variable) => Some(variable),
                    _ => None,
                }
            });
        for variable in read.chain(statements(function).filter_map(Statement::target)) {
            if matches!(program.variables[variable].storage, VariableStorage::Global { .. }) {
                own.globals.insert(variable.raw().into(), ());
            }
        }
        for statement in statements(function) {
            let changes = changes_memory(statement);
            own.changes_memory |= changes;
            own.has_unknown_effect |= changes && matches!(statement, Statement::Unsupported { .. });
        }
        own
    }
}

/// Whether a statement may change memory, apart from what a function that it calls does.
pub fn changes_memory(statement: &Statement) -> bool {
    use Statement::*;
    match statement {
        Assign(..) | Unset(_) | Input(..) | Call { .. } | Assume(_) | Check { .. } => false,
        Unsupported { effect, .. } => *effect != UnknownEffect::Nothing,
        Print(print) => matches!(print.sink, Sink::Memory { .. }),
        _ => true,
    }
}

pub struct CallGraph {
    pub footprints: IndexVec<FunctionId, Footprint>,
    pub address_taken: Vec<FunctionId>,
}

impl CallGraph {
    pub(super) fn new(program: &Program) -> Self {
        let address_taken: Vec<FunctionId> = (program.exprs.iter())
            .filter_map(|(_, expr)| match expr.kind {
                ExprKind::Function(function) => Some(function),
                _ => None,
            })
            .collect();
        // One more vertex stands between the indirect calls and their targets.
        let indirect = program.functions.len();
        let callees = |function: &Function| -> Vec<usize> {
            let callees = statements(function).filter_map(|statement| match statement {
                Statement::Call { callee: Callee::Direct(callee), .. } => Some(callee.index()),
                Statement::Call { .. } => Some(indirect),
                _ => None,
            });
            callees.collect()
        };
        let mut graph: Vec<Vec<usize>> = program.functions.iter().map(callees).collect();
        graph.push(address_taken.iter().map(|function| function.index()).collect());

        let mut footprints = vec![Footprint::default(); graph.len()];
        let mut search = Components::new(&graph);
        for component in search.search(0..graph.len()) {
            let mut shared =
                Footprint { is_recursive: search.is_cyclic(&component), ..Footprint::default() };
            for &member in &component {
                if let Some(function) = program.functions.raw.get(member) {
                    shared.include(&Footprint::of_body(program, function));
                }
                graph[member].iter().for_each(|&callee| shared.include(&footprints[callee]));
            }
            component.iter().for_each(|&member| footprints[member] = shared.clone());
        }
        footprints.pop();
        Self { footprints: footprints.into(), address_taken }
    }
}
