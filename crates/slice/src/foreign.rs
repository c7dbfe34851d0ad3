//! Which pointers may be *foreign*: an input, or read from unwritten or invalid memory. Such a
//! pointer may point anywhere, whatever the map of regions says.
//!
//! It is reachability in a graph of how values flow, whatever the order of statements. Only the
//! program's own executions count, and those have passed their checks. So a load that follows
//! checks of its address gives what was stored.

use invar_base::{Fuel, IndexMap, IndexVec};
use invar_ir::*;
use invar_regions::{RegionId, Site, can_carry, changed_pointer, has_unknown_effect};
use invar_transform::Lists;

use crate::memory::{Memory, bases, constant_length, is_global, named_object};

/// The search for unwritten variables may visit each node of a function this often.
const VISITS: usize = 64;

/// Holders of values that are no expression or variable. The first always holds a foreign one.
const ARBITRARY: usize = 0;
const ALL_MEMORY: usize = 1;
const ALL_GLOBALS: usize = 2;
/// The arguments of calls through pointers: those that are no pointers, and then those that are.
const INDIRECT_ARGUMENTS: usize = 3;
const FIRST_EXPR: usize = 5;

pub(crate) struct Foreign {
    is_foreign: Vec<bool>,
    first_variable: usize,
}

struct Flows<'a> {
    program: &'a Program,
    memory: &'a Memory,
    first_variable: usize,
    first_result: usize,
    /// The holder for all of a region, which those of its lanes follow.
    regions: IndexVec<RegionId, usize>,
    edges: Vec<(u32, u32)>,
    /// What has been checked or assumed since the state last changed.
    guards: Vec<ExprId>,
    checked_indices: Vec<ExprId>,
}

fn expr(id: ExprId) -> usize {
    FIRST_EXPR + id.index()
}

impl Foreign {
    pub async fn new(program: &Program, memory: &Memory, fuel: &Fuel) -> Self {
        let first_variable = FIRST_EXPR + program.exprs.iter().len();
        let first_result = first_variable + program.variables.len();
        let mut count = first_result + program.functions.len();
        let regions = memory.map.regions.iter().map(|region| {
            count += 1 + region.lanes.len();
            count - 1 - region.lanes.len()
        });
        let (regions, edges, guards, checked_indices) = (regions.collect(), vec![], vec![], vec![]);
        let mut flows = Flows {
            program,
            memory,
            first_variable,
            first_result,
            regions,
            edges,
            guards,
            checked_indices,
        };
        for (id, _) in program.exprs.iter() {
            flows.expr(id);
            fuel.burn(2).await;
        }
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { .. } = variable.storage {
                flows.add(ALL_GLOBALS, flows.variable(id));
            }
        }
        for (id, function) in program.functions.iter_enumerated() {
            for node in &function.nodes {
                flows.node(id, node);
                fuel.burn(5 + 15 * node.statements.len() as u64).await;
            }
            flows.parameters(id);
            fuel.burn(flows.unwritten_variables(function)).await;
        }
        let successors = Lists::new(count, &flows.edges);
        let (mut is_foreign, mut pending) = (vec![false; count], vec![ARBITRARY as u32]);
        while let Some(holder) = pending.pop() {
            if !std::mem::replace(&mut is_foreign[holder as usize], true) {
                pending.extend(&successors[holder as usize]);
            }
        }
        fuel.burn(flows.edges.len() as u64).await;
        Self { is_foreign, first_variable }
    }

    pub fn has_expr(&self, id: ExprId) -> bool {
        self.is_foreign[expr(id)]
    }

    pub fn has_variable(&self, variable: VarId) -> bool {
        self.is_foreign[self.first_variable + variable.index()]
    }
}

impl Flows<'_> {
    fn variable(&self, variable: VarId) -> usize {
        self.first_variable + variable.index()
    }

    fn add(&mut self, from: usize, to: usize) {
        self.edges.push((from as u32, to as u32));
    }

    fn lanes(&self, address: ExprId, access: Access) -> Vec<usize> {
        let Some(region) = self.memory.region(address) else { return Vec::new() };
        let lanes = self.memory.lanes(self.program, address, access);
        lanes.into_iter().map(|lane| self.regions[region] + 1 + lane.index()).collect()
    }

    fn expr(&mut self, id: ExprId) {
        let (Expr { ty, kind }, targets) = (&self.program.exprs[id], &self.memory.map.exprs);
        let mut sources = Vec::new();
        match *kind {
            _ if !can_carry(*ty) => {}
            ExprKind::Var(variable) => sources.push(self.variable(variable)),
            ExprKind::Load(address, access) => {
                sources = self.lanes(address, access);
                // Its bytes may come from different pointers.
                sources.extend((*ty == Scalar::Pointer && sources.len() > 1).then_some(ARBITRARY));
                sources.extend(targets[address].map(|place| self.regions[place.region]));
                sources.extend([expr(address), ALL_MEMORY]);
            }
            ExprKind::Element { base, .. } => sources.push(expr(base)),
            ExprKind::Select(_, then, otherwise) => sources.extend([expr(then), expr(otherwise)]),
            ExprKind::Logic(_) => sources.push(ARBITRARY),
            // An integer that mixes two addresses may be a third.
            ExprKind::Binary(_, a, b) if targets[a].is_some() && targets[b].is_some() => {
                sources.push(ARBITRARY);
            }
            ExprKind::Convert(_) | ExprKind::Unary(..) | ExprKind::Binary(..) => {
                sources.extend(kind.operands().map(expr));
            }
            _ => {}
        }
        sources.into_iter().for_each(|source| self.add(source, expr(id)));
    }

    fn is_guarded(&self, wanted: &dyn Fn(&ExprKind) -> bool) -> bool {
        self.guards.iter().any(|&guard| wanted(&self.program.exprs[guard].kind))
    }

    fn is_valid(&self, address: ExprId, bytes: u64) -> bool {
        let exprs = &self.program.exprs;
        let points = |fact| {
            bases(exprs, address)
                .any(|base| self.is_guarded(&|it| *it == ExprKind::Points(fact, base)))
        };
        let is_in_bounds = |guard: &ExprKind| {
            matches!(*guard, ExprKind::InBounds { address: own, length }
                if own == address && constant_length(exprs, length) >= Some(bytes))
        };
        self.memory.is_inside(exprs, address, bytes, &|it| self.checked_indices.contains(&it))
            || self.is_guarded(&is_in_bounds)
                && (named_object(exprs, address).is_some()
                    || points(PointerFact::NotNull) && points(PointerFact::NotDangling))
    }

    fn loads(&mut self, root: ExprId) {
        let program = self.program;
        for id in program.exprs.walk(root) {
            let ExprKind::Load(address, access) = program.exprs[id].kind else { continue };
            let is_static = |region: RegionId| self.memory.regions[region].is_static;
            let is_written = self.memory.region(address).is_some_and(is_static)
                || self.is_guarded(&|it| *it == ExprKind::Loadable(address, access));
            if !is_written || !self.is_valid(address, access.bytes(program.data_model).into()) {
                self.add(ARBITRARY, expr(id));
            }
        }
    }

    fn node(&mut self, function: FunctionId, node: &Node) {
        self.forget_guards();
        for statement in &node.statements {
            statement.operands().into_iter().for_each(|operand| self.loads(operand));
            match *statement {
                Statement::Assume(holds) => self.guards.push(holds),
                Statement::Check { holds, failure, .. } => {
                    self.guards.push(holds);
                    if let Failure::Index { index, .. } = self.program.failures[failure] {
                        self.checked_indices.push(index);
                    }
                }
                _ => {
                    self.statement(statement);
                    self.forget_guards();
                }
            }
            if self.guards.len() > MAX_EXPR_SIZE as usize {
                self.forget_guards();
            }
        }
        node.exit.operand().into_iter().for_each(|operand| self.loads(operand));
        if let Exit::Return(value) = node.exit {
            self.add(value.map_or(ARBITRARY, expr), self.first_result + function.index());
        }
    }

    fn forget_guards(&mut self) {
        self.guards.clear();
        self.checked_indices.clear();
    }

    fn statement(&mut self, statement: &Statement) {
        let program = self.program;
        if has_unknown_effect(statement) {
            self.add(ARBITRARY, ALL_MEMORY);
            self.add(ARBITRARY, ALL_GLOBALS);
        }
        let changed = changed_pointer(program, statement);
        changed.into_iter().for_each(|pointer| self.add(expr(pointer), ALL_MEMORY));
        let region = changed.and_then(|it| self.memory.region(it)).map(|it| self.regions[it]);
        let target = statement.target().map(|variable| self.variable(variable));
        let (source, holder) = match *statement {
            Statement::Assign(_, value) => (expr(value), target),
            Statement::Input(_, site) if program.inputs[site].ty == Scalar::Pointer => {
                (ARBITRARY, target)
            }
            Statement::Unset(variable) if is_global(program, variable) => (ARBITRARY, target),
            Statement::Store { address, access, value } => {
                self.lanes(address, access).into_iter().for_each(|it| self.add(expr(value), it));
                return;
            }
            Statement::Copy { from, length, .. } => {
                let bytes = constant_length(&program.exprs, length);
                let is_valid = bytes.is_some_and(|bytes| self.is_valid(from, bytes));
                (if is_valid { expr(from) } else { ARBITRARY }, region)
            }
            Statement::Fill { byte, .. } => (expr(byte), region),
            Statement::Havoc { .. } | Statement::Print(_) => (ARBITRARY, region),
            Statement::Call { callee: Callee::Direct(callee), ref arguments, .. } => {
                for (&parameter, &value) in
                    program.functions[callee].parameters.iter().zip(arguments)
                {
                    self.add(expr(value), self.variable(parameter));
                }
                (self.first_result + callee.index(), target)
            }
            Statement::Call {
                callee: Callee::Pointer { target: callee, .. },
                ref arguments,
                ..
            } => {
                for &value in arguments {
                    let holder = self.indirect_argument(program.exprs[value].ty);
                    self.add(expr(value), holder);
                    self.add(expr(callee), holder);
                }
                (ARBITRARY, target)
            }
            _ => return,
        };
        holder.into_iter().for_each(|holder| self.add(source, holder));
    }

    fn indirect_argument(&self, ty: Scalar) -> usize {
        INDIRECT_ARGUMENTS + usize::from(ty == Scalar::Pointer)
    }

    fn parameters(&mut self, function: FunctionId) {
        let program = self.program;
        if self.memory.region_of(program, Site::Function(function)).is_some() {
            for &parameter in &program.functions[function].parameters {
                let source = self.indirect_argument(program.variables[parameter].ty);
                self.add(source, self.variable(parameter));
            }
        }
    }

    /// Follows each local that may hold an address backwards from its reads, and returns the work.
    fn unwritten_variables(&mut self, function: &Function) -> u64 {
        let (exprs, mut edges) = (&self.program.exprs, Vec::new());
        let mut histories = IndexMap::<VarId, History>::default();
        function.parameters.iter().for_each(|&it| histories.entry(it).or_default().set(0, true));
        let is_followed = |variable: VarId| {
            let ty = self.program.variables[variable].ty;
            !is_global(self.program, variable)
                && (ty == Scalar::Pointer || self.memory.map.variables[variable].is_some())
        };
        for (id, node) in function.nodes.iter().enumerate() {
            edges.extend(node.exit.successors().map(|next| (next.raw(), id as u32)));
            for statement in node.statements.iter().map(Some).chain([None]) {
                let operands = statement
                    .map_or_else(|| Vec::from_iter(node.exit.operand()), |it| it.operands());
                for read in operands.into_iter().flat_map(|operand| exprs.walk(operand)) {
                    match exprs[read].kind {
                        ExprKind::Var(it) if is_followed(it) => {
                            histories.entry(it).or_default().read(id)
                        }
                        _ => {}
                    }
                }
                let Some(statement) = statement else { continue };
                let written = match *statement {
                    Statement::Check { holds, .. } | Statement::Assume(holds) => {
                        match exprs[holds].kind {
                            ExprKind::Written(variable) => Some(variable),
                            _ => None,
                        }
                    }
                    _ => statement.target(),
                };
                if let Some(variable) = written.filter(|&it| is_followed(it)) {
                    let is_written = !matches!(statement, Statement::Unset(_));
                    histories.entry(variable).or_default().set(id, is_written);
                }
            }
        }
        let predecessors = Lists::new(function.nodes.len(), &edges);
        let (mut seen, mut visits) = (vec![(None, true); function.nodes.len()], 0);
        for (variable, History { ends, mut exposed, mut is_unwritten }) in histories {
            if ends.first() == Some(&(0, true)) && ends.iter().all(|end| end.1) {
                exposed.retain(|&node| node == 0);
            }
            ends.iter().for_each(|&(node, is_written)| seen[node] = (Some(variable), is_written));
            while let Some(node) = exposed.pop().filter(|_| !is_unwritten) {
                visits += predecessors[node].len();
                is_unwritten = node == 0 || visits > VISITS * function.nodes.len();
                for &before in &predecessors[node] {
                    if seen[before as usize].0 != Some(variable) {
                        seen[before as usize] = (Some(variable), true);
                        exposed.push(before as usize);
                    }
                    is_unwritten |= !seen[before as usize].1;
                }
            }
            if is_unwritten {
                self.add(ARBITRARY, self.variable(variable));
            }
        }
        (visits + 15 * function.nodes.len()) as u64
    }
}

/// What the nodes of a function, taken one by one, do with a variable.
#[derive(Default)]
struct History {
    /// The nodes that settle whether it is written, and whether it is at their end.
    ends: Vec<(usize, bool)>,
    /// The nodes that read it before they settle that.
    exposed: Vec<usize>,
    is_unwritten: bool,
}

impl History {
    fn set(&mut self, node: usize, is_written: bool) {
        self.ends.pop_if(|end| end.0 == node);
        self.ends.push((node, is_written));
    }

    fn read(&mut self, node: usize) {
        match self.ends.last() {
            Some(&(last, is_written)) if last == node => self.is_unwritten |= !is_written,
            _ => self.exposed.push(node),
        }
    }
}
