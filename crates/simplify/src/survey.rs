//! What every pass needs to know of the whole program. Making it empties the nodes and functions
//! that no entry reaches.

use invar_base::{Fuel, IndexVec};
use invar_ir::*;

use crate::work::{contains, vacate, visit_places};

#[derive(Clone, Default)]
pub struct Calls {
    /// How many statements call it by name.
    pub sites: u32,
    pub is_address_taken: bool,
    /// It starts an execution, or a call through a pointer may run it.
    pub has_unknown_callers: bool,
    pub is_recursive: bool,
    /// It or a callee may write a global.
    pub writes_globals: bool,
    pub may_return_nothing: bool,
}

/// Which functions do something.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Who {
    #[default]
    Nobody,
    Only(FunctionId),
    Several,
}

impl Who {
    pub fn add(&mut self, function: FunctionId) {
        let is_alone = *self == Self::Nobody || *self == Self::Only(function);
        *self = if is_alone { Self::Only(function) } else { Self::Several };
    }
}

#[derive(Default)]
pub struct Survey {
    /// Those that may run, each after its callees unless it is recursive.
    pub functions: Vec<FunctionId>,
    pub calls: IndexVec<FunctionId, Calls>,
    pub writers: IndexVec<VarId, Who>,
    /// Whether some statement may leave a variable unwritten.
    pub may_be_unset: IndexVec<VarId, bool>,
    /// Whether a variable may keep a block with a leak check reachable. Then it matters when the
    /// variable is written, and how long it is needed, even if its value does not.
    pub is_holder: IndexVec<VarId, bool>,
    pub is_sealed: IndexVec<ObjectId, bool>,
    pub watches_leaks: bool,
    /// A pointer may come from outside, and so be into any static object, or one that was exposed.
    pub has_foreign_pointers: bool,
    /// Something that is not modelled may change any global and any memory.
    pub is_open: bool,
    /// Something that is not modelled may run any code, so the graphs do not show all executions.
    pub is_wild: bool,
}

/// Whether a value of this type can be a whole pointer.
pub fn can_hold(ty: Scalar, model: DataModel) -> bool {
    !matches!(ty, Scalar::Float(_)) && ty.bytes(model) >= model.pointer_bytes()
}

fn prune(function: &mut Function) {
    let mut is_reached = vec![false; function.nodes.len()];
    let mut pending = vec![Function::ENTRY];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_reached[node.index()], true) {
            pending.extend(function.nodes[node].exit.successors());
        }
    }
    function.nodes.iter_mut().zip(is_reached).filter(|it| !it.1).for_each(|it| vacate(it.0));
}

impl Survey {
    pub fn new(program: &mut Program, fuel: &Fuel) -> Self {
        let (count, variables) = (program.functions.len(), program.variables.len());
        let mut survey = Self {
            calls: vec![Calls::default(); count].into(),
            writers: vec![Who::Nobody; variables].into(),
            may_be_unset: vec![false; variables].into(),
            is_holder: vec![false; variables].into(),
            is_sealed: vec![false; program.objects.len()].into(),
            ..Self::default()
        };
        // The last vertex stands for a call through a pointer.
        let mut graph = vec![Vec::new(); count + 1];
        for (_, expr) in program.exprs.iter() {
            if let ExprKind::Function(function) = expr.kind {
                survey.calls[function].is_address_taken = true;
                graph[count].push(function.index());
            }
        }
        let starts: Vec<usize> = program.entries.iter().map(|it| it.start.index()).collect();
        let (mut pending, mut is_reached) = (starts.clone(), vec![false; count + 1]);
        while let Some(index) = pending.pop() {
            if std::mem::replace(&mut is_reached[index], true) {
                continue;
            }
            if let Some(function) = program.functions.raw.get_mut(index) {
                prune(function);
                fuel.charge(4 * function.nodes.len() as u64);
                graph[index] = survey.visit(program, FunctionId::new(index));
            }
            pending.extend(&graph[index]);
        }
        for (function, _) in program.functions.iter_mut().zip(&is_reached).filter(|it| !it.1) {
            function.nodes.iter_mut().for_each(vacate);
        }
        let pointed = graph[count].iter().filter(|_| is_reached[count]);
        starts
            .iter()
            .chain(pointed)
            .for_each(|&it| survey.calls.raw[it].has_unknown_callers = true);

        let mut search = Components::new(&graph);
        for component in search.search(starts) {
            let writes = |&it: &usize| it == count || survey.calls.raw[it].writes_globals;
            let writes = component.iter().any(|it| writes(it) || graph[*it].iter().any(writes));
            for &member in component.iter().filter(|&&member| member < count) {
                let calls = &mut survey.calls.raw[member];
                (calls.writes_globals, calls.is_recursive) = (writes, search.is_cyclic(&component));
                survey.functions.push(FunctionId::new(member));
            }
        }
        survey.follow_values(program, fuel);
        fuel.charge((program.exprs.iter().len() + variables) as u64 / 2 + 10 * count as u64);
        survey
    }

    /// Returns the function's callees.
    fn visit(&mut self, program: &Program, id: FunctionId) -> Vec<usize> {
        let mut callees = Vec::new();
        for node in &program.functions[id].nodes {
            self.calls[id].may_return_nothing |= matches!(node.exit, Exit::Return(None));
            for statement in &node.statements {
                if let Some(target) = statement.target() {
                    self.writers[target].add(id);
                    self.calls[id].writes_globals |=
                        program.variables[target].storage != VariableStorage::Local(id);
                }
                match *statement {
                    Statement::Call { callee: Callee::Direct(callee), .. } => {
                        self.calls[callee].sites += 1;
                        callees.push(callee.index());
                    }
                    Statement::Call { .. } => callees.push(program.functions.len()),
                    Statement::Unsupported { effect, .. } => {
                        self.is_open |= effect >= UnknownEffect::Memory;
                        if effect == UnknownEffect::Everything {
                            self.is_wild = true;
                            callees.push(program.functions.len());
                        }
                    }
                    Statement::Input(_, site) => {
                        self.is_open |= program.inputs[site].source == InputSource::Anywhere;
                        self.has_foreign_pointers |= program.inputs[site].ty == Scalar::Pointer;
                    }
                    Statement::Havoc { .. } => self.has_foreign_pointers = true,
                    Statement::Allocate { site, .. } => {
                        let lifetime = program.allocations[site].lifetime;
                        self.watches_leaks |= matches!(lifetime, Lifetime::Heap { leak: Some(_) });
                    }
                    Statement::Seal(pointer) => match program.exprs[pointer].kind {
                        ExprKind::Object(object) => self.is_sealed[object] = true,
                        _ => self.is_sealed.raw.fill(true),
                    },
                    _ => {}
                }
            }
        }
        callees
    }

    /// Whether a statement may leave its target unwritten.
    pub fn may_unset(&self, statement: &Statement) -> bool {
        match *statement {
            Statement::Call { callee: Callee::Direct(id), .. } => self.calls[id].may_return_nothing,
            Statement::Call { .. } | Statement::Unset(_) => true,
            _ => false,
        }
    }

    /// Finds the variables that may be unset, and those that a heap block's address may flow to.
    fn follow_values(&mut self, program: &Program, fuel: &Fuel) {
        let count = if self.watches_leaks { program.variables.len() } else { 0 };
        let (mut flows, mut pending) = (vec![Vec::new(); count], Vec::new());
        for function in self.functions.iter().map(|&id| &program.functions[id]) {
            pending.extend(&function.parameters);
            for statement in function.nodes.iter().flat_map(|node| &node.statements) {
                let Some(target) = statement.target() else { continue };
                self.may_be_unset[target] |= self.may_unset(statement);
                let is_load =
                    |it: &Expr| matches!(it.kind, ExprKind::Load(..) | ExprKind::Logic(_));
                match *statement {
                    _ if !self.watches_leaks => {}
                    Statement::Assign(_, value) if !contains(&program.exprs, value, &is_load) => {
                        visit_places(&program.exprs, value, &mut |place| {
                            if let Place::Variable(source) = place {
                                flows[source.index()].push(target);
                            }
                        });
                        fuel.charge(5);
                    }
                    Statement::Unset(_) => {}
                    Statement::Input(_, site) if program.inputs[site].ty != Scalar::Pointer => {}
                    _ => pending.push(target),
                }
            }
        }
        while let Some(variable) = pending.pop().filter(|_| self.watches_leaks) {
            self.is_holder[variable] = can_hold(program.variables[variable].ty, program.data_model);
            pending.append(&mut flows[variable.index()]);
        }
    }

    /// Whether an expression reads a variable that may keep a block from leaking.
    pub fn reads_holder(&self, exprs: &Exprs, id: ExprId) -> bool {
        self.watches_leaks
            && contains(exprs, id, &|it| matches!(it.kind, ExprKind::Var(v) if self.is_holder[v]))
    }
}
