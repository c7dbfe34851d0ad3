//! The call graph, from the program's entries on.

use invar_base::{IndexMap, IndexVec};
use invar_ir::*;
use invar_regions::{CallTypes, RegionId, Site, statements};

use crate::foreign::Foreign;
use crate::graph::ProcedureId;
use crate::memory::Memory;

/// Calls through pointers have the same callees if they agree on these: the target's region,
/// whether it may be foreign, and the types.
type Key = (Option<RegionId>, bool, CallTypes);

pub(super) struct Choice {
    pub targets: Vec<FunctionId>,
    pub parameter_count: usize,
    /// The target may be foreign, or take other types.
    pub is_wild: bool,
}

pub(super) struct CallGraph<'a> {
    program: &'a Program,
    memory: &'a Memory,
    foreign: &'a Foreign,
    /// The procedures after the functions.
    choices: IndexMap<Key, Choice>,
    pointed_at: Vec<FunctionId>,
    /// The procedures that the entries reach, in sets that call each other, callees first.
    pub components: Vec<Vec<usize>>,
    pub is_recursive: IndexVec<ProcedureId, bool>,
}

impl<'a> CallGraph<'a> {
    pub fn new(program: &'a Program, memory: &'a Memory, foreign: &'a Foreign) -> Self {
        let is_pointed_at =
            |&id: &FunctionId| memory.region_of(program, Site::Function(id)).is_some();
        let pointed_at = program.functions.indices().filter(is_pointed_at).collect();
        let (choices, components, is_recursive) = Default::default();
        let mut graph =
            Self { program, memory, foreign, choices, pointed_at, components, is_recursive };
        let mut callees: Vec<Vec<usize>> = Vec::new();
        for function in &program.functions {
            let calls = statements(function).filter_map(|(_, statement)| graph.callee(statement));
            callees.push(calls.map(ProcedureId::index).collect());
        }
        let targets = |choice: &Choice| choice.targets.iter().map(|it| it.index()).collect();
        callees.extend(graph.choices.values().map(targets));
        let mut search = Components::new(&callees);
        graph.components = search.search(program.entries.iter().map(|it| it.start.index()));
        graph.is_recursive = vec![false; callees.len()].into();
        for component in graph.components.iter().filter(|it| search.is_cyclic(it)) {
            component.iter().for_each(|&member| graph.is_recursive[member] = true);
        }
        graph
    }

    pub fn choice(&self, procedure: ProcedureId) -> Option<&Choice> {
        Some(&self.choices[procedure.index().checked_sub(self.program.functions.len())?])
    }

    pub fn callee(&mut self, statement: &Statement) -> Option<ProcedureId> {
        let Statement::Call { callee, ref arguments, result, .. } = *statement else { return None };
        let program = self.program;
        let target = match callee {
            Callee::Direct(function) => return Some(ProcedureId::new(function.index())),
            Callee::Pointer { target, .. } => target,
        };
        let (region, is_foreign) = (self.memory.region(target), self.foreign.has_expr(target));

        let key = (
            region.filter(|_| !is_foreign),
            is_foreign,
            CallTypes::new(program, arguments, result),
        );
        let entry = self.choices.entry(key);
        let id = ProcedureId::new(program.functions.len() + entry.index());
        entry.or_insert_with_key(|(.., types)| {
            let sites = region.map_or(&[][..], |region| &self.memory.map.regions[region].sites);
            let function = |&site| match Site::of(program, site) {
                Site::Function(function) => Some(function),
                _ => None,
            };
            let mut targets: Vec<FunctionId> = match is_foreign {
                true => self.pointed_at.clone(),
                false => sites.iter().filter_map(function).collect(),
            };
            let count = targets.len();
            targets.retain(|&function| types.fits(program, function));
            let is_wild = is_foreign || targets.len() < count;
            Choice { targets, parameter_count: arguments.len(), is_wild }
        });
        Some(id)
    }
}
