//! The call graph: which functions are recursive, which run at most once, and what a call touches.

use invar_base::{IndexSet, IndexVec};
use invar_ir::*;
use invar_regions::{RegionId, Regions, changed_pointer, creation, has_unknown_effect, statements};

pub(crate) struct CallGraph {
    callees: Vec<Vec<usize>>,
    callers: Vec<Vec<usize>>,
    pub is_recursive: IndexVec<FunctionId, bool>,
    /// No execution calls it twice.
    pub runs_once: IndexVec<FunctionId, bool>,
}

/// All that a function and its callees may do.
#[derive(Default)]
pub(crate) struct Footprint {
    /// For each variable and region: whether it is mentioned, and whether it may be changed.
    pub variables: IndexVec<VarId, Touch>,
    pub regions: IndexVec<RegionId, Touch>,
    pub memory: Touch,
    /// The functions that may be running when it is called.
    pub callers: IndexSet<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Touch {
    #[default]
    Untouched,
    Read,
    Changed,
}

pub(super) fn is_in_loop(order: &Order, node: NodeId) -> bool {
    let position = order.positions.get(order.position_of[node]);
    position.is_some_and(|position| position.end.or(position.parent).is_some())
}

fn closure(edges: &[Vec<usize>], first: FunctionId) -> IndexSet<usize> {
    let (mut found, mut next) = (IndexSet::from_iter([first.index()]), 0);
    while let Some(&function) = found.get_index(next) {
        next += 1;
        found.extend(&edges[function]);
    }
    found
}

impl CallGraph {
    pub(super) fn new(
        program: &Program,
        map: &Regions,
        orders: &IndexVec<FunctionId, Order>,
    ) -> Self {
        let count = program.functions.len();
        let (mut callees, mut callers) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        let mut is_repeated = vec![false; count];
        for (id, function) in program.functions.iter_enumerated() {
            for (node, statement) in statements(function) {
                for callee in map.callees(program, statement) {
                    callees[id.index()].push(callee.index());
                    callers[callee.index()].push(id.index());
                    is_repeated[callee.index()] |= is_in_loop(&orders[id], node);
                }
            }
        }
        let mut is_recursive: IndexVec<FunctionId, bool> = vec![false; count].into();
        let mut runs_once = is_recursive.clone();
        let mut search = Components::new(&callees);
        for component in search.search(0..count).into_iter().rev() {
            let is_cyclic = search.is_cyclic(&component);
            for function in component {
                is_recursive[function] = is_cyclic;
                runs_once[function] = match callers[function][..] {
                    [] => true,
                    [caller] => !is_cyclic && !is_repeated[function] && runs_once[caller],
                    _ => false,
                };
            }
        }
        Self { callees, callers, is_recursive, runs_once }
    }

    /// A function and all that it may call, however indirectly.
    pub fn reached_from(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> + use<> {
        closure(&self.callees, function).into_iter().map(FunctionId::new)
    }

    pub fn footprint(&self, program: &Program, map: &Regions, function: FunctionId) -> Footprint {
        let mut footprint = Footprint {
            variables: vec![Touch::Untouched; program.variables.len()].into(),
            regions: vec![Touch::Untouched; map.regions.len()].into(),
            memory: Touch::Untouched,
            callers: closure(&self.callers, function),
        };
        for node in self.reached_from(function).flat_map(|id| &program.functions[id].nodes) {
            let mut operands = Vec::from_iter(node.exit.operand());
            for statement in &node.statements {
                operands.extend(statement.operands());
                footprint.change(program, map, statement);
            }
            for id in operands.into_iter().flat_map(|operand| program.exprs.walk(operand)) {
                let mention = |touch: &mut Touch| *touch = Touch::Read.max(*touch);
                let Expr { ty, ref kind } = program.exprs[id];
                if let ExprKind::Var(variable) | ExprKind::Written(variable) = *kind {
                    mention(&mut footprint.variables[variable]);
                }
                if ty == Scalar::Pointer {
                    mention(&mut footprint.memory);
                    map.exprs[id].iter().for_each(|it| mention(&mut footprint.regions[it.region]));
                }
            }
        }
        footprint
    }
}

impl Footprint {
    fn change(&mut self, program: &Program, map: &Regions, statement: &Statement) {
        if let Some(variable) = statement.target() {
            self.variables[variable] = Touch::Changed;
        }
        let created = creation(statement).map(|(site, _)| map.sites[site.id(program)]);
        if let Some(target) =
            changed_pointer(program, statement).map(|to| map.exprs[to]).or(created)
        {
            self.memory = Touch::Changed;
            target.iter().for_each(|target| self.regions[target.region] = Touch::Changed);
        }
        if has_unknown_effect(statement) {
            self.memory = Touch::Changed;
            for (touch, variable) in self.variables.iter_mut().zip(&program.variables) {
                if let VariableStorage::Global { .. } = variable.storage {
                    *touch = Touch::Changed;
                }
            }
        }
    }
}
