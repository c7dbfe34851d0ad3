//! Gives out slots, cuts nodes into groups, and compiles statements and exits.

use std::ops::Range;

use invar_base::{HashMap, IndexVec, Int};
use invar_ir::*;

use super::{Code, Group, Instruction, Label, Marks, Op, Routine, Slot, ZERO};
use crate::value::Cell;

/// The most checks and assumptions in one group, which bounds the search for shared work.
const MAX_GUARDS: usize = 24;
/// A switch with more cases than this is first split in halves.
const MAX_CHAINED_CASES: usize = 8;

/// Where a jump goes, until labels are known.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Node(NodeId),
    /// The instruction after the jump.
    Next,
    Label(Label),
    /// The general path, for this group.
    General,
}

pub(super) struct Compiler<'a> {
    pub program: &'a Program,
    pub code: Code,
    constants: HashMap<u64, Slot>,
    scratch: Vec<Slot>,
    /// How much of the scratch the group uses.
    used: usize,
    /// Where the group has computed each expression.
    pub computed: Vec<(ExprId, Slot)>,
    /// All expressions that the group evaluates, and the accesses that it makes, with whether
    /// each writes. A guard that one of these implies needs no instruction.
    pub evaluated: Vec<ExprId>,
    pub accesses: Vec<(ExprId, Access, bool)>,
    /// Whether the guard in hand is a check, and whether the group has one.
    pub is_checking: bool,
    pub has_check: bool,
    jumps: Vec<(usize, Target, Target)>,
}

pub(super) fn compile(program: &Program, marks: Marks) -> Code {
    let mut compiler = Compiler {
        program,
        code: lay_out(program),
        constants: [(0, ZERO)].into_iter().collect(),
        scratch: Vec::new(),
        used: 0,
        computed: Vec::new(),
        evaluated: Vec::new(),
        accesses: Vec::new(),
        is_checking: false,
        has_check: false,
        jumps: Vec::new(),
    };
    for function in program.functions.indices() {
        compiler.function(function, marks);
    }
    compiler.code
}

fn lay_out(program: &Program) -> Code {
    let mut code = Code {
        variables: program.variables.iter().map(|_| ZERO).collect(),
        objects: program.objects.iter().map(|_| ZERO).collect(),
        occupants: vec![None],
        ..Code::default()
    };
    let mut members: IndexVec<FunctionId, (Vec<VarId>, Vec<ObjectId>)> =
        program.functions.iter().map(|_| Default::default()).collect();
    let (mut globals, mut statics) = (Vec::new(), Vec::new());
    for (id, variable) in program.variables.iter_enumerated() {
        match variable.storage {
            VariableStorage::Global { .. } => globals.push(id),
            VariableStorage::Local(function) => members[function].0.push(id),
        }
    }
    for (id, object) in program.objects.iter_enumerated() {
        match object.storage {
            ObjectStorage::Static { .. } => statics.push(id),
            ObjectStorage::Local(function) => members[function].1.push(id),
        }
    }
    let place = |code: &mut Code, variables: &[VarId], objects: &[ObjectId]| {
        let start = code.occupants.len();
        for &variable in variables {
            code.variables[variable] = code.occupants.len() as Slot;
            code.occupants.push(Some(variable));
        }
        for &object in objects {
            code.objects[object] = code.occupants.len() as Slot;
            code.occupants.push(None);
        }
        (start..start + variables.len(), start + variables.len()..code.occupants.len())
    };
    code.globals = place(&mut code, &globals, &statics).0;
    for (function, (variables, objects)) in program.functions.iter().zip(&members) {
        let (variables, objects) = place(&mut code, variables, objects);
        let parameters = function.parameters.iter().map(|&id| code.variables[id]).collect();
        let nodes = function.nodes.iter().map(|_| 0).collect();
        code.routines.push(Routine { variables, objects, parameters, nodes, address: None });
    }
    code.cells = vec![Cell::default(); code.occupants.len()];
    for (_, expr) in program.exprs.iter() {
        match expr.kind {
            ExprKind::Function(function) => {
                code.routines[function].address = Some(code.cells.len() as Slot);
                code.cells.push(Cell::default());
            }
            ExprKind::Written(_) | ExprKind::Loadable(..) => code.asks_written = true,
            ExprKind::Logic(Logic::At(label, operand))
                if program
                    .exprs
                    .walk(operand)
                    .any(|it| matches!(program.exprs[it].kind, ExprKind::Load(..))) =>
            {
                note_loaded(&mut code, &[label])
            }
            ExprKind::Logic(Logic::Apply(_, labels, _)) => note_loaded(&mut code, &labels),
            _ => {}
        }
    }
    code
}

fn note_loaded(code: &mut Code, labels: &[invar_ir::Label]) {
    for label in labels {
        if let invar_ir::Label::Mark(mark) = label
            && !code.loaded_marks.contains(mark)
        {
            code.loaded_marks.push(*mark);
        }
    }
}

/// The nodes that can be reached, each followed where possible by the one that it goes to.
fn node_order(function: &Function) -> Vec<NodeId> {
    let mut is_placed: IndexVec<NodeId, bool> = function.nodes.iter().map(|_| false).collect();
    let (mut order, mut pending) = (Vec::new(), vec![Function::ENTRY]);
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut is_placed[node], true) {
            order.push(node);
            let first = pending.len();
            pending.extend(function.nodes[node].exit.successors());
            pending[first..].reverse();
        }
    }
    order
}

fn is_guard(statement: &Statement) -> bool {
    matches!(statement, Statement::Check { .. } | Statement::Assume(_))
}

impl Compiler<'_> {
    fn function(&mut self, id: FunctionId, marks: Marks) {
        let function = &self.program.functions[id];
        let order = node_order(function);
        let shows_steps = marks == Marks::Steps && function.origin == Origin::User;
        for (position, &node_id) in order.iter().enumerate() {
            let node = &function.nodes[node_id];
            let next = order.get(position + 1).copied();
            self.code.routines[id].nodes[node_id] = self.here();
            let is_step = matches!(node.role, Role::Statement | Role::Condition);
            if marks == Marks::Nodes || shows_steps && is_step {
                self.mark(id, node_id, 0, false);
            }
            let (mut start, count) = (0, node.statements.len());
            for (index, statement) in node.statements.iter().enumerate() {
                if !is_guard(statement) || index - start == MAX_GUARDS {
                    self.group(id, node_id, start..index + 1, next);
                    start = index + 1;
                }
            }
            if shows_steps && matches!(node.exit, Exit::Return(_)) {
                if start < count {
                    self.group(id, node_id, start..count, next);
                    start = count;
                }
                self.mark(id, node_id, count, true);
            }
            self.group(id, node_id, start..count + 1, next);
        }
        self.link(id);
    }

    fn here(&self) -> Label {
        self.code.instructions.len() as Label
    }

    fn open(&mut self, function: FunctionId, node: NodeId, statements: Range<usize>) {
        let statements = statements.start as u32..statements.end as u32;
        let start = self.here();
        self.code.groups.push(Group { function, node, statements, start, result: None });
    }

    fn mark(&mut self, function: FunctionId, node: NodeId, index: usize, is_return: bool) {
        self.open(function, node, index..index);
        self.emit(Instruction { flag: is_return, ..Instruction::new(Op::Mark) });
    }

    fn group(&mut self, id: FunctionId, node: NodeId, range: Range<usize>, next: Option<NodeId>) {
        self.open(id, node, range.clone());
        let node = &self.program.functions[id].nodes[node];
        let statements = &node.statements[range.start..range.end.min(node.statements.len())];
        let exit = (range.end > node.statements.len()).then_some(&node.exit);
        if let Some(&Statement::Call { result, .. }) = statements.last() {
            let group = self.code.groups.last_idx();
            self.code.groups[group].result = result.map(|result| self.code.variables[result]);
        }
        self.survey(statements, exit);
        let (start, jumps) = (self.code.instructions.len(), self.jumps.len());
        let is_compiled = statements.iter().all(|statement| self.statement(statement).is_some())
            && exit.is_none_or(|exit| self.exit(exit, next).is_some());
        if !is_compiled {
            self.code.instructions.truncate(start);
            self.code.owners.truncate(start);
            self.jumps.truncate(jumps);
            self.emit(Instruction::new(Op::General));
        } else if self.code.instructions.len() == start && !statements.is_empty() {
            // Enumeration needs an instruction to learn that a check is reached.
            self.jump(Instruction::new(Op::Jump), Target::Next, Target::Next);
        }
    }

    fn survey(&mut self, statements: &[Statement], exit: Option<&Exit>) {
        let exprs = &self.program.exprs;
        let roots = statements.iter().flat_map(Statement::operands);
        let roots = roots.chain(exit.and_then(Exit::operand));
        self.used = 0;
        self.computed.clear();
        self.evaluated.clear();
        self.evaluated.extend(roots.flat_map(|root| exprs.walk(root)));
        self.accesses.clear();
        for &id in &self.evaluated {
            if let ExprKind::Load(address, access) = exprs[id].kind {
                self.accesses.push((address, access, false));
            }
        }
        if let Some(&Statement::Store { address, access, .. }) = statements.last() {
            self.accesses.push((address, access, true));
        }
        self.has_check = statements.iter().any(|it| matches!(it, Statement::Check { .. }));
    }

    fn statement(&mut self, statement: &Statement) -> Option<()> {
        self.is_checking = matches!(statement, Statement::Check { .. });
        match *statement {
            Statement::Assume(holds) | Statement::Check { holds, .. } => self.guard(holds)?,
            Statement::Assign(variable, value) => {
                let (from, to) = (self.value(value)?, self.code.variables[variable]);
                let is_fresh = self.scratch[..self.used].last() == Some(&from);
                match self.code.instructions.last_mut() {
                    Some(last) if is_fresh && last.to == from => last.to = to,
                    _ => self.emit(Instruction { to, a: from, ..Instruction::new(Op::Move) }),
                }
            }
            Statement::Unset(variable) => {
                let to = self.code.variables[variable];
                self.emit(Instruction { to, ..Instruction::new(Op::Unset) });
            }
            Statement::Input(variable, input) => {
                let to = self.code.variables[variable];
                self.emit(Instruction { to, c: input.raw(), ..Instruction::new(Op::Input) });
            }
            Statement::Store { address, access, value } => self.store(address, access, value)?,
            Statement::Call { callee: Callee::Direct(callee), ref arguments, .. } => {
                let slots: Option<Vec<Slot>> = arguments.iter().map(|&it| self.value(it)).collect();
                let c = self.code.arguments.len() as u32;
                self.code.arguments.extend(slots?);
                self.emit(Instruction { to: callee.raw(), c, ..Instruction::new(Op::Call) });
            }
            _ => return None,
        }
        Some(())
    }

    fn exit(&mut self, exit: &Exit, next: Option<NodeId>) -> Option<()> {
        self.is_checking = false;
        match *exit {
            Exit::Goto(target) if Some(target) == next => {}
            Exit::Goto(target) => self.go_to(Target::Node(target)),
            Exit::Branch { condition, then, otherwise } => {
                self.branch(condition, Target::Node(then), Target::Node(otherwise))?;
            }
            Exit::Switch { value, ref cases, default } => {
                let ty = self.program.exprs[value].ty;
                let slot = self.value(value)?;
                self.compute(Instruction { a: slot, ..Instruction::new(Op::Move) });
                self.switch(ty, slot, cases, Target::Node(default))?;
            }
            Exit::Return(value) => {
                let a = value.map_or(Some(ZERO), |value| self.value(value))?;
                self.emit(Instruction { a, flag: value.is_some(), ..Instruction::new(Op::Return) });
            }
            Exit::Halt(_) => return None,
        }
        Some(())
    }

    fn switch(&mut self, ty: Scalar, a: Slot, cases: &[Case], default: Target) -> Option<()> {
        let less = if ty == Scalar::unsigned(64) { Op::BranchBelow } else { Op::BranchLess };
        let test = |compiler: &mut Self, op, bound: &Int| {
            Some(Instruction { a, b: compiler.integer(ty, bound)?, ..Instruction::new(op) })
        };
        if cases.len() > MAX_CHAINED_CASES {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let (fork, is_lower) = (self.jumps.len(), test(self, less, &upper[0].least)?);
            self.jump(is_lower, Target::Next, Target::Next);
            self.switch(ty, a, lower, default)?;
            self.jumps[fork].2 = Target::Label(self.here());
            return self.switch(ty, a, upper, default);
        }
        for case in cases {
            if case.least == case.greatest {
                let is_equal = test(self, Op::BranchEqual, &case.least)?;
                self.jump(is_equal, Target::Node(case.target), Target::Next);
            } else {
                let is_below = test(self, less, &case.least)?;
                self.jump(is_below, default, Target::Next);
                let below = test(self, less, &case.greatest)?;
                let is_above = Instruction { a: below.b, b: below.a, ..below };
                self.jump(is_above, Target::Next, Target::Node(case.target));
            }
        }
        self.go_to(default);
        Some(())
    }

    /// Fills in the labels of a function's jumps.
    fn link(&mut self, function: FunctionId) {
        for (at, then, otherwise) in std::mem::take(&mut self.jumps) {
            let mut label = |target| match target {
                Target::Node(node) => self.code.routines[function].nodes[node],
                Target::Next => at as Label + 1,
                Target::Label(label) => label,
                Target::General => {
                    self.code.instructions.push(Instruction::new(Op::General));
                    self.code.owners.push(self.code.owners[at]);
                    self.here() - 1
                }
            };
            let (then, otherwise) = (label(then), label(otherwise));
            let jump = &mut self.code.instructions[at];
            (jump.to, jump.c) = (then, otherwise);
        }
    }

    pub fn emit(&mut self, instruction: Instruction) {
        self.code.instructions.push(instruction);
        self.code.owners.push(self.code.groups.last_idx());
    }

    pub fn jump(&mut self, instruction: Instruction, then: Target, otherwise: Target) {
        self.jumps.push((self.code.instructions.len(), then, otherwise));
        self.emit(instruction);
    }

    fn go_to(&mut self, target: Target) {
        self.jump(Instruction::new(Op::Jump), target, target);
    }

    /// Emits an instruction whose result goes to a new scratch slot.
    pub fn compute(&mut self, instruction: Instruction) -> Slot {
        if self.used == self.scratch.len() {
            self.scratch.push(self.code.cells.len() as Slot);
            self.code.cells.push(Cell::default());
        }
        let to = self.scratch[self.used];
        self.used += 1;
        self.emit(Instruction { to, ..instruction });
        to
    }

    pub fn constant(&mut self, bits: u64) -> Slot {
        *self.constants.entry(bits).or_insert_with(|| {
            self.code.cells.push(Cell::plain(bits));
            self.code.cells.len() as Slot - 1
        })
    }

    pub fn integer(&mut self, ty: Scalar, value: &Int) -> Option<Slot> {
        Some(self.constant(Cell::of_int(ty, value)?.bits))
    }
}
