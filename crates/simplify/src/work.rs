//! The program in hand, and the edits that keep the way back to its source.

use invar_base::{Fuel, HashSet, IndexSet, IndexVec};
use invar_ir::*;
use invar_transform::{Derived, Names, Provenance, map_operands};

use crate::Pass;
use crate::survey::Survey;

pub struct Work<'a> {
    pub derived: Derived,
    /// As of the last call of [`Work::survey`].
    pub survey: Survey,
    pub inlines_users: bool,
    pub opens_library: bool,
    pub fuel: &'a Fuel,
    /// The facts so far, as the program in hand put them.
    noted: HashSet<(FunctionId, NodeId, ExprId)>,
}

/// Calls `visit` with all that an expression names.
pub fn visit_places(exprs: &Exprs, id: ExprId, visit: &mut dyn FnMut(Place)) {
    let kind = &exprs[id].kind;
    match kind.place() {
        Some(place) => visit(place),
        None => kind.operands().for_each(|operand| visit_places(exprs, operand, visit)),
    }
}

/// Whether an expression, or any part of it, is `wanted`.
pub fn contains(exprs: &Exprs, id: ExprId, wanted: &dyn Fn(&Expr) -> bool) -> bool {
    wanted(&exprs[id]) || exprs[id].kind.operands().any(|it| contains(exprs, it, wanted))
}

/// What a node's statement evaluates, or its exit if `index` is past them.
pub fn operands_at(node: &Node, index: usize) -> Vec<ExprId> {
    node.statements
        .get(index)
        .map_or_else(|| Vec::from_iter(node.exit.operand()), |it| it.operands())
}

/// How many edges enter each node.
pub fn in_degrees(function: &Function) -> IndexVec<NodeId, u32> {
    let mut degrees: IndexVec<NodeId, u32> = vec![0; function.nodes.len()].into();
    function.nodes.iter().flat_map(|node| node.exit.successors()).for_each(|it| degrees[it] += 1);
    degrees
}

/// What stands where a node is never reached.
pub fn vacate(node: &mut Node) {
    (node.statements, node.exit, node.role) = (Vec::new(), Exit::Halt(None), Role::Hidden);
}

impl<'a> Work<'a> {
    pub fn new(source: &Program, passes: &[Pass], fuel: &'a Fuel) -> Self {
        let mut program = source.clone();
        // Nothing runs what these refer to, so it is dropped.
        program.theory.heaps.clear();
        for function in &mut program.functions {
            function.contract = None;
            function.loops.iter_mut().for_each(|each| each.contract = None);
            fuel.charge(20 * function.nodes.len() as u64);
        }
        Self {
            derived: Derived::identity(program),
            survey: Survey::default(),
            inlines_users: passes.contains(&Pass::Inline),
            opens_library: passes.contains(&Pass::Library),
            fuel,
            noted: HashSet::default(),
        }
    }

    /// Empties what is never reached, and looks at the rest afresh.
    pub fn survey(&mut self) {
        self.survey = Survey::new(&mut self.derived.program, self.fuel);
    }

    /// Whether a function must stay a model of the library's, which takes any arguments.
    pub fn is_closed(&self, function: FunctionId) -> bool {
        !self.opens_library && self.derived.program.functions[function].origin != Origin::User
    }

    pub fn node(&self, function: FunctionId, node: NodeId) -> &Node {
        &self.derived.program.functions[function].nodes[node]
    }

    pub fn node_mut(&mut self, function: FunctionId, node: NodeId) -> &mut Node {
        &mut self.derived.program.functions[function].nodes[node]
    }

    pub fn live_on_entry(&self, function: &Function) -> IndexVec<NodeId, Vec<VarId>> {
        let live = live_on_entry(&self.derived.program, function);
        self.fuel.charge(live.iter().map(|variables| 40 + 2 * variables.len() as u64).sum());
        live
    }

    /// Takes a node's statements out, each with its index in the source.
    pub fn take(&mut self, function: FunctionId, node: NodeId) -> Vec<(Statement, u32)> {
        let indices = std::mem::take(&mut self.derived.origins_mut(function)[node].statements);
        let statements = std::mem::take(&mut self.node_mut(function, node).statements);
        statements.into_iter().zip(indices).collect()
    }

    /// Adds statements to the end of a node, each with its index in the source.
    pub fn append(&mut self, function: FunctionId, node: NodeId, more: Vec<(Statement, u32)>) {
        let (statements, indices): (Vec<_>, Vec<_>) = more.into_iter().unzip();
        self.derived.origins_mut(function)[node].statements.extend(indices);
        self.node_mut(function, node).statements.extend(statements);
    }

    /// Puts new statements at the start of a node.
    pub fn prepend(&mut self, function: FunctionId, node: NodeId, new: Vec<Statement>) {
        let mut all: Vec<_> = new.into_iter().map(|it| (it, Provenance::ELSEWHERE)).collect();
        all.extend(self.take(function, node));
        self.append(function, node, all);
    }

    /// Keeps a node's statements at the `wanted` indices, and says whether it has lost any.
    pub fn retain(&mut self, id: FunctionId, node: NodeId, wanted: &dyn Fn(usize) -> bool) -> bool {
        if (0..self.node(id, node).statements.len()).all(wanted) {
            return false;
        }
        let statements = self.take(id, node).into_iter().enumerate();
        self.append(id, node, statements.filter(|it| wanted(it.0)).map(|it| it.1).collect());
        true
    }

    /// Adds an empty node that goes on with the work of `like`.
    pub fn add_node(&mut self, function: FunctionId, like: NodeId, exit: Exit) -> NodeId {
        let origins = self.derived.origins_mut(function);
        origins.push(Provenance { statements: Vec::new(), ..origins[like].clone() });
        let Node { span, scope, .. } = *self.node(function, like);
        let node = Node { statements: Vec::new(), exit, role: Role::Hidden, span, scope };
        self.derived.program.functions[function].nodes.push(node)
    }

    pub fn add_temporary(&mut self, function: FunctionId, ty: Scalar) -> VarId {
        self.add_variable(Variable {
            ty,
            storage: VariableStorage::Local(function),
            declaration: None,
        })
    }

    pub fn add_variable(&mut self, variable: Variable) -> VarId {
        let (program, storage) = (&mut self.derived.program, variable.storage);
        let id = program.variables.push(variable);
        if let VariableStorage::Local(function) = storage {
            program.functions[function].locals.push(id);
        }
        id
    }

    /// Says what a new variable holds, or where a new object is.
    pub fn explain(&mut self, place: Place, meaning: ExprId) {
        let meaning = self.derived.in_source_terms(meaning);
        self.derived.meanings.insert(place, meaning);
    }

    /// Notes what holds at a loop's head, and says whether that is news.
    pub fn note(&mut self, function: FunctionId, head: NodeId, fact: ExprId) -> bool {
        let is_new = self.noted.insert((function, head, fact));
        if is_new {
            let route = self.derived.lift_route(&[(function, head, 0)]);
            let fact = self.derived.in_source_terms(fact);
            self.derived.facts.push((route, fact));
            self.fuel.charge(60);
        }
        is_new
    }

    /// Notes that a variable has the value of an expression at a loop's head.
    pub fn note_value(
        &mut self,
        id: FunctionId,
        head: NodeId,
        variable: VarId,
        value: ExprId,
    ) -> bool {
        let exprs = &mut self.derived.program.exprs;
        let read = exprs.add(exprs[value].ty, ExprKind::Var(variable));
        let fact = exprs.add(Scalar::BOOL, ExprKind::Compare(Comparison::Equal, read, value));
        self.note(id, head, fact)
    }

    /// Keeps the loops that still are loops, and has no failure speak of what its check has lost.
    pub fn finish(mut self) -> Derived {
        let Program { functions, failures, exprs, checks, .. } = &mut self.derived.program;
        for function in functions {
            if !function.loops.is_empty() {
                let (order, mut heads) = (Order::new(function), IndexSet::default());
                function.loops.retain(|each| order.is_head(each.head) && heads.insert(each.head));
                self.fuel.charge(30 * function.nodes.len() as u64);
            }
            for statement in function.nodes.iter_mut().flat_map(|node| &mut node.statements) {
                let Statement::Check { check, holds, failure } = statement else { continue };
                let mut own = failures[*failure].clone();
                let mut is_stale = matches!(own, Failure::Memory { .. })
                    && matches!(exprs[*holds].kind, ExprKind::Int(_) | ExprKind::Written(_));
                map_operands(&mut own, &mut |part| {
                    is_stale |= !contains(exprs, *holds, &|it| *it == exprs[part]);
                    *holds
                });
                if is_stale {
                    *failure = failures.push(match own {
                        Failure::Assertion { .. } | Failure::Clause { .. } => own,
                        _ => Failure::Plain(format!("it is not so that {}", checks[*check].claim)),
                    });
                }
                self.fuel.charge(10);
            }
        }
        self.derived
    }
}
