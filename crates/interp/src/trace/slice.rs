//! Finds the steps of a failing run that its failure depends on.
//!
//! This is path slicing (Jhala and Majumdar), with the run's own addresses in place of an alias
//! analysis. Going backwards, an action is kept if it writes what a kept one reads. A branch is kept
//! if its other way could miss the next kept action of its call, or could write what is needed.
//! Unlike in the paper, an assumption, or a branch that only guards an `exit`, is kept just if it is
//! about something that is needed. The slice is for reading, and no verdict depends on it.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet};
use invar_ir::*;

use crate::code::Group;
use crate::machine::{Event, Machine};
use crate::memory::Kind;
use crate::value::BlockId;

/// A longer access counts as one to its whole block.
const LONGEST_EXACT_ACCESS: u64 = 64;

/// Something that can be read or written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    /// With the number of its call, or 0 for a global.
    Variable(VarId, u32),
    Byte(BlockId, u32),
    /// Needed where some byte of the block is, and written by long accesses.
    SomeBytes(BlockId),
    /// Needed by long accesses, and written by all.
    AllBytes(BlockId),
    /// Whether it lives, and its size.
    Life(BlockId),
}

/// One group that the machine ran.
pub(super) struct Action<'a> {
    pub step: u64,
    group: &'a Group,
    /// The number of its call, from 1.
    call: u32,
    /// The call that it starts, if any.
    pub callee: Option<(FunctionId, u32)>,
    /// What each operand of its effect or exit reads.
    reads: Vec<Vec<Slot>>,
    assumed: Vec<Slot>,
    writes: Vec<Slot>,
}

impl<'a> Action<'a> {
    /// The action that the machine is about to take. Of checks, only that of `failing` reads.
    pub fn next(machine: &Machine<'a>, step: u64, call: u32, failing: Option<CheckId>) -> Self {
        let (program, group) = (machine.program, machine.group());
        let node = &program.functions[group.function].nodes[group.node];
        let (mut reads, mut assumed, mut writes) = (Vec::new(), Vec::new(), Vec::new());
        let read = |operand| reads_of(machine, operand, call);
        for index in group.statements.clone() {
            match node.statements.get(index as usize) {
                None => reads.extend(node.exit.operand().map(read)),
                Some(&Statement::Assume(holds)) => assumed.extend(read(holds)),
                Some(&Statement::Check { check, holds, .. }) => {
                    if failing == Some(check) && !machine.look().truth(holds).unwrap_or(false) {
                        reads.push(read(holds));
                        if program.checks[check].kind == CheckKind::Bounds {
                            reads.push(arrays_in(machine, node, index as usize));
                        }
                        break;
                    }
                }
                Some(statement) => {
                    reads.extend(statement.operands().into_iter().map(read));
                    match *statement {
                        Statement::Copy { from, length, .. } => {
                            let length = machine.look().int(length).unwrap_or_default();
                            let length = u64::try_from(length).unwrap_or(u64::MAX);
                            reads.push(bytes_at(machine, from, length));
                        }
                        // A leak is the story of a block's pointers.
                        Statement::Assign(_, value) | Statement::Store { value, .. }
                            if failing.is_none() && program.exprs[value].ty == Scalar::Pointer =>
                        {
                            writes.extend(block_of(machine, value).map(Slot::Life));
                        }
                        _ => {}
                    }
                }
            }
        }
        Self { step, group, call, callee: None, reads, assumed, writes }
    }

    /// Takes note of what it did. `calls` numbers those that are running afterwards.
    pub fn note(&mut self, program: &Program, event: Event, calls: &[u32]) {
        match event {
            Event::Assigned { variable, depth } => {
                let call = depth.checked_sub(1).and_then(|index| calls.get(index));
                self.writes.extend(call.map(|&call| variable_slot(program, variable, call)));
            }
            Event::Stored { block, offset, length, .. } => {
                self.writes.push(Slot::AllBytes(block));
                match exact_bytes(block, offset, length) {
                    Some(bytes) => self.writes.extend(bytes),
                    None => self.writes.push(Slot::SomeBytes(block)),
                }
            }
            Event::Created(block) => {
                self.writes.extend([Slot::Life(block), Slot::SomeBytes(block)]);
            }
            Event::Freed(block) => self.writes.push(Slot::Life(block)),
            Event::MadeArbitrary(..) => {}
        }
    }
}

fn variable_slot(program: &Program, variable: VarId, call: u32) -> Slot {
    let is_local = matches!(program.variables[variable].storage, VariableStorage::Local(_));
    Slot::Variable(variable, if is_local { call } else { 0 })
}

fn block_of(machine: &Machine, pointer: ExprId) -> Option<BlockId> {
    Some(machine.look().pointer(pointer).ok()?.base)
}

fn exact_bytes(block: BlockId, offset: u64, length: u64) -> Option<impl Iterator<Item = Slot>> {
    let bytes = (0..length).map(move |byte| Slot::Byte(block, offset.wrapping_add(byte) as u32));
    (length <= LONGEST_EXACT_ACCESS).then_some(bytes)
}

fn bytes_at(machine: &Machine, address: ExprId, length: u64) -> Vec<Slot> {
    let Ok(pointer) = machine.look().pointer(address) else { return Vec::new() };
    let mut slots = vec![Slot::SomeBytes(pointer.base)];
    match u64::try_from(pointer.offset).ok().and_then(|at| exact_bytes(pointer.base, at, length)) {
        Some(bytes) => slots.extend(bytes),
        None => slots.push(Slot::AllBytes(pointer.base)),
    }
    slots
}

/// The objects that a node names from one statement on. A check of an index names only a length.
fn arrays_in(machine: &Machine, node: &Node, start: usize) -> Vec<Slot> {
    let (exprs, mut slots) = (&machine.program.exprs, Vec::new());
    let mut operands = Vec::from_iter(node.exit.operand());
    node.statements[start..].iter().for_each(|statement| operands.extend(statement.operands()));
    for operand in operands {
        for id in exprs.walk(operand).filter(|&id| matches!(exprs[id].kind, ExprKind::Object(_))) {
            slots.extend(block_of(machine, id).map(Slot::Life));
        }
    }
    slots
}

fn reads_of(machine: &Machine, root: ExprId, call: u32) -> Vec<Slot> {
    let (program, mut slots) = (machine.program, Vec::new());
    for id in program.exprs.walk(root) {
        match program.exprs[id].kind {
            ExprKind::Var(variable) | ExprKind::Written(variable) => {
                slots.push(variable_slot(program, variable, call));
            }
            ExprKind::Load(address, access) | ExprKind::Loadable(address, access) => {
                slots.extend(bytes_at(machine, address, access.bytes(program.data_model).into()));
            }
            ExprKind::Points(_, address)
            | ExprKind::InBounds { address, .. }
            | ExprKind::BlockSize(address) => {
                slots.extend(block_of(machine, address).map(Slot::Life));
            }
            _ => {}
        }
    }
    slots
}

/// What can happen between a branch and the next kept action of its call.
#[derive(Default)]
struct Detour {
    may_return: bool,
    may_halt: bool,
    variables: Vec<VarId>,
    /// The local objects that it may write by name.
    objects: Vec<ObjectId>,
    /// It writes through a pointer, or calls a function of the user's.
    may_write_anything: bool,
}

impl Detour {
    /// With no `goal`, it lasts until the function returns.
    fn new(program: &Program, branch: &Group, goal: Option<NodeId>, fuel: &Fuel) -> Self {
        let nodes = &program.functions[branch.function].nodes;
        let (mut detour, mut seen) = (Self::default(), HashSet::default());
        let mut pending: Vec<NodeId> = nodes[branch.node].exit.successors().collect();
        while let Some(id) = pending.pop() {
            if Some(id) == goal || !seen.insert(id) {
                continue;
            }
            let node = &nodes[id];
            fuel.charge(5 + node.statements.len() as u64);
            node.statements.iter().for_each(|statement| detour.add(program, statement));
            match node.exit {
                // Which `return` is taken shows in what the `return` itself writes.
                Exit::Return(_) => detour.may_return |= goal.is_some(),
                Exit::Halt(_) => detour.may_halt = true,
                _ => pending.extend(node.exit.successors()),
            }
        }
        detour
    }

    fn add(&mut self, program: &Program, statement: &Statement) {
        self.variables.extend(statement.target());
        match *statement {
            Statement::Store { address: mut to, .. }
            | Statement::Copy { mut to, .. }
            | Statement::Fill { mut to, .. }
            | Statement::Havoc { mut to, .. } => {
                while let ExprKind::Element { base, .. } = program.exprs[to].kind {
                    to = base;
                }
                match program.exprs[to].kind {
                    ExprKind::Object(object) => self.objects.push(object),
                    _ => self.may_write_anything = true,
                }
            }
            Statement::Call { callee: Callee::Direct(callee), .. }
                if program.functions[callee].origin != Origin::User =>
            {
                let nodes = &program.functions[callee].nodes;
                self.may_halt |= nodes.iter().all(|node| !matches!(node.exit, Exit::Return(_)));
            }
            Statement::Call { .. } => self.may_write_anything = true,
            _ => {}
        }
    }
}

struct Slicer<'a> {
    machine: &'a Machine<'a>,
    needed: HashSet<Slot>,
    /// Those of which bytes have been needed.
    needed_objects: HashSet<ObjectId>,
    needs_shared_state: bool,
    /// For each call, the node of its earliest kept action so far.
    goals: HashMap<u32, NodeId>,
    detours: HashMap<(FunctionId, NodeId, Option<NodeId>), Rc<Detour>>,
}

/// For each action, whether the failure depends on it. The last action fails, or else the last
/// step loses the block `lost`. The machine stands where the actions end.
pub(super) async fn slice(
    machine: &Machine<'_>,
    actions: &[Action<'_>],
    lost: Option<BlockId>,
    fuel: &Fuel,
) -> Vec<bool> {
    let mut slicer = Slicer {
        machine,
        needed: HashSet::default(),
        needed_objects: HashSet::default(),
        needs_shared_state: false,
        goals: HashMap::default(),
        detours: HashMap::default(),
    };
    slicer.needed.extend(lost.map(Slot::Life));
    let mut is_kept = vec![false; actions.len()];
    for (index, action) in actions.iter().enumerate().rev() {
        is_kept[index] = slicer.visit(action, index + 1 == actions.len(), fuel);
        fuel.burn(20).await;
    }
    is_kept
}

impl Slicer<'_> {
    fn need(&mut self, slots: &[Slot]) {
        for &slot in slots {
            self.needed.insert(slot);
            self.needs_shared_state |= matches!(slot, Slot::Variable(_, 0) | Slot::SomeBytes(_));
            if let Slot::SomeBytes(block) = slot
                && let Some(block) = self.machine.state.memory.blocks.get(block)
                && let Kind::Object(object) = block.kind
            {
                self.needed_objects.insert(object);
            }
        }
    }

    fn is_about_needed(&self, slots: &[Slot]) -> bool {
        slots.iter().any(|slot| !matches!(slot, Slot::SomeBytes(_)) && self.needed.contains(slot))
    }

    fn visit(&mut self, action: &Action, is_last: bool, fuel: &Fuel) -> bool {
        let program = self.machine.program;
        let mut is_kept = is_last;
        for slot in &action.writes {
            is_kept |= match slot {
                Slot::Variable(..) | Slot::Byte(..) => self.needed.remove(slot),
                _ => self.needed.contains(slot),
            };
        }
        let node = &program.functions[action.group.function].nodes[action.group.node];
        let is_exit = action.group.statements.end as usize > node.statements.len();
        if is_exit && matches!(node.exit, Exit::Branch { .. } | Exit::Switch { .. }) {
            is_kept |= self.is_decisive(action, fuel);
        }
        match action.callee {
            Some((function, call)) => {
                is_kept |= self.goals.contains_key(&call);
                let parameters = &program.functions[function].parameters;
                for (index, reads) in action.reads.iter().enumerate() {
                    // After the arguments comes the pointer that is called, if any.
                    let passed = |&parameter| self.needed.remove(&Slot::Variable(parameter, call));
                    if parameters.get(index).map_or(is_kept, passed) {
                        is_kept = true;
                        self.need(reads);
                    }
                }
            }
            None if is_kept => action.reads.iter().for_each(|reads| self.need(reads)),
            None => {}
        }
        if is_kept {
            self.goals.insert(action.call, action.group.node);
        }
        is_kept || self.is_about_needed(&action.assumed)
    }

    fn is_decisive(&mut self, branch: &Action, fuel: &Fuel) -> bool {
        let (program, goal) = (self.machine.program, self.goals.get(&branch.call).copied());
        let detour = Rc::clone(
            (self.detours.entry((branch.group.function, branch.group.node, goal)))
                .or_insert_with(|| Rc::new(Detour::new(program, branch.group, goal, fuel))),
        );
        fuel.charge((detour.variables.len() + detour.objects.len()) as u64);
        let is_needed =
            |&variable| self.needed.contains(&variable_slot(program, variable, branch.call));
        detour.may_return
            || detour.may_write_anything && self.needs_shared_state
            || detour.variables.iter().any(is_needed)
            || detour.objects.iter().any(|object| self.needed_objects.contains(object))
            || detour.may_halt && branch.reads.iter().any(|reads| self.is_about_needed(reads))
    }
}
