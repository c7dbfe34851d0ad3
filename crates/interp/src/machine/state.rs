//! All of an execution but its cells, and calls, which both paths make alike.

use std::rc::Rc;

use invar_base::{IndexMap, Int};
use invar_ir::{FloatFormat, FunctionId, MarkId, Scalar};

use super::{Limit, Machine};
use crate::code::{Code, Group, GroupId, Label};
use crate::eval::Choices;
use crate::memory::{Memory, Past};
use crate::value::{BlockId, Cell, Doubts, NOWHERE, UnknownId, Value};

const MAX_CALL_DEPTH: usize = 1 << 21;
const MAX_SAVED_CELLS: usize = 1 << 23;
const MAX_BOXED_BYTES: u64 = 128 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub function: FunctionId,
    /// The group that made the call. It means nothing in the first frame.
    pub call: GroupId,
    /// The function was running already, and its cells are on the stack of saved ones.
    is_nested: bool,
    /// How many blocks of `alloca` there were at the call.
    pub allocas: u32,
}

/// Values that an input gives again before the environment is asked.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ready {
    pub bits: u64,
    pub count: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub next: Label,
    pub frames: Vec<Frame>,
    pub allocas: Vec<BlockId>,
    pub memory: Memory,
    /// Memory at the marks that running calls have passed, those of the innermost call last.
    pub pasts: Vec<Past>,
    past_bytes: u64,
    /// The values of cells that hold none themselves. Stale ones are swept out now and then.
    pub boxes: Vec<Value>,
    /// What the entry's function returned, which its unknown caller can reach.
    pub returned: Cell,
    /// For each input, as far as it has been filled.
    pub ready: Vec<Ready>,
    pub unknowns: IndexMap<UnknownId, Rc<Choices>>,
    pub doubts: Doubts,
    /// How many blocks have been made for pointer inputs.
    pub given: u32,
    /// How many instructions have been leapt over.
    pub skipped: u64,
    /// An initialiser of a static has no value.
    pub is_broken: bool,
    saved: Vec<Cell>,
    is_running: Vec<bool>,
    /// About how much the boxes take, and took after the last sweep.
    boxed_bytes: u64,
    kept_bytes: u64,
}

/// An execution that is set aside. Of the cells it has those of globals and running functions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshot {
    pub(super) state: State,
    pub(super) cells: Vec<Cell>,
}

/// One call that is running.
pub(crate) struct Activation<'a> {
    pub frame: &'a Frame,
    /// The group that it stands at, or whose call it waits for.
    pub group: &'a Group,
    pub is_waiting: bool,
    /// The cells of its variables and objects.
    pub cells: &'a [Cell],
    /// The slot of the first of them.
    pub first_slot: usize,
}

impl Snapshot {
    pub fn footprint(&self) -> u64 {
        1024 + 16 * self.cells.len() as u64 + self.state.footprint()
    }

    /// The time that it takes to copy.
    pub fn ticks(&self) -> u64 {
        100 + self.footprint() / 32
    }
}

fn boxed_size(value: &Value) -> u64 {
    use invar_base::int_ops::BitTest;
    48 + if let Value::Int(number) = value { number.bit_len() as u64 / 8 } else { 0 }
}

impl State {
    pub(super) fn new(memory: Memory, functions: usize) -> Self {
        Self { memory, is_running: vec![false; functions], ..Self::default() }
    }

    /// About how much of the host's memory it takes, the same on every host.
    pub fn footprint(&self) -> u64 {
        let entries = self.saved.len() + self.frames.len() + self.ready.len();
        let tables = 16 * entries + 32 * self.unknowns.len() + self.is_running.len();
        tables as u64 + self.past_bytes + self.boxed_bytes + self.memory.footprint()
    }

    pub(super) fn limit(&self) -> Option<Limit> {
        if self.memory.is_full() || self.kept_bytes + self.past_bytes > MAX_BOXED_BYTES {
            Some(Limit::Memory)
        } else {
            self.is_broken.then_some(Limit::Undefined)
        }
    }

    pub(super) fn is_running(&self, function: FunctionId) -> bool {
        self.is_running[function.index()]
    }

    /// Notes memory as it is now, in the place of what the running call noted at this mark before.
    pub(super) fn mark(&mut self, mark: MarkId, keeps_bytes: bool) {
        let depth = self.frames.len() as u32;
        let own = self
            .pasts
            .iter()
            .rev()
            .take_while(|past| past.depth == depth)
            .position(|past| past.mark == mark);
        if let Some(later) = own {
            self.past_bytes -= self.pasts.remove(self.pasts.len() - 1 - later).footprint();
        }
        let past = self.memory.remember(mark, depth, keeps_bytes);
        self.past_bytes += past.footprint();
        self.pasts.push(past);
    }

    /// Whether some block's earlier bytes are kept, so that its entry must be too.
    pub fn has_earlier_bytes(&self) -> bool {
        self.pasts.iter().rev().any(Past::has_bytes)
    }

    pub fn start_of(&self, block: BlockId) -> Cell {
        Cell { bits: self.memory.blocks[block].address, tag: block.raw() }
    }

    pub fn encode(&mut self, ty: Scalar, value: Value) -> Cell {
        let unboxed = match (&value, ty) {
            (Value::Int(number), _) => Cell::of_int(ty, number),
            (_, Scalar::Float(FloatFormat::Extended)) => None,
            (Value::Float(bits), _) => Some(Cell::plain(*bits as u64)),
            (Value::Pointer(pointer), _) => {
                let address = i64::try_from(self.memory.address(pointer)).ok();
                address.map(|address| Cell { bits: address as u64, tag: pointer.base.raw() })
            }
            _ => None,
        };
        unboxed.unwrap_or_else(|| self.boxed(value, Cell::BOXED))
    }

    pub fn boxed(&mut self, value: Value, tag: u32) -> Cell {
        self.boxed_bytes += boxed_size(&value);
        self.boxes.push(value);
        Cell { bits: self.boxes.len() as u64 - 1, tag }
    }

    /// The base that a cell keeps, or null.
    pub fn base_of(&self, cell: Cell) -> Option<BlockId> {
        match cell.tag {
            _ if cell.is_boxed() => self.boxes[cell.bits as usize].base(),
            Cell::SPECIAL => None,
            tag => Some(BlockId::from_raw(tag)),
        }
    }

    /// Enters a function, unless calls are nested too deeply.
    #[inline]
    pub(super) fn call(
        &mut self,
        code: &Code,
        cells: &mut [Cell],
        function: FunctionId,
        arguments: &[Cell],
        call: GroupId,
    ) -> bool {
        if self.frames.len() >= MAX_CALL_DEPTH || self.saved.len() >= MAX_SAVED_CELLS {
            return false;
        }
        let routine = &code.routines[function];
        let is_nested = std::mem::replace(&mut self.is_running[function.index()], true);
        if is_nested {
            self.saved.extend_from_slice(&cells[routine.slots()]);
        }
        cells[routine.variables.clone()].fill(Cell::UNWRITTEN);
        cells[routine.objects.clone()].fill(Cell::NOWHERE);
        for (&parameter, &argument) in routine.parameters.iter().zip(arguments) {
            cells[parameter as usize] = argument;
        }
        self.frames.push(Frame { function, call, is_nested, allocas: self.allocas.len() as u32 });
        self.next = routine.nodes[invar_ir::Function::ENTRY];
        true
    }

    /// Returns from a call, unless it is the first. Gives the ticks that both took.
    #[inline]
    pub(super) fn return_with(
        &mut self,
        code: &Code,
        cells: &mut [Cell],
        result: Cell,
    ) -> Option<u64> {
        let &[_, .., frame] = self.frames.as_slice() else { return None };
        self.frames.pop();
        while let Some(past) = self.pasts.pop_if(|past| past.depth as usize > self.frames.len()) {
            self.past_bytes -= past.footprint();
        }
        let routine = &code.routines[frame.function];
        for object in &cells[routine.objects.clone()] {
            if object.tag != NOWHERE.raw() {
                self.memory.end(BlockId::from_raw(object.tag));
            }
        }
        while self.allocas.len() > frame.allocas as usize {
            self.memory.end(self.allocas.pop()?);
        }
        let slots = routine.slots();
        if frame.is_nested {
            let kept = self.saved.len() - slots.len();
            cells[slots.clone()].copy_from_slice(&self.saved[kept..]);
            self.saved.truncate(kept);
        } else {
            self.is_running[frame.function.index()] = false;
        }
        if self.frames.len() == 1 && result.tag != 0 && result != Cell::UNWRITTEN {
            self.returned = result;
        }
        if let Some(slot) = code.groups[frame.call].result {
            cells[slot as usize] = result;
        }
        self.next = code.groups[frame.call + 1].start;
        Some(6 + slots.len() as u64 / 2)
    }
}

impl Machine<'_> {
    /// The slots that hold part of the execution.
    fn used_slots(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let firsts = self.state.frames.iter().filter(|frame| !frame.is_nested);
        let locals = firsts.map(|frame| self.code.routines[frame.function].slots());
        std::iter::once(self.code.globals.clone()).chain(locals)
    }

    pub fn snapshot(&self) -> Snapshot {
        let cells = self.used_slots().flat_map(|slots| &self.cells[slots]).copied().collect();
        Snapshot { state: self.state.clone(), cells }
    }

    pub fn restore(&mut self, snapshot: Snapshot) {
        self.state = snapshot.state;
        self.invalid_reads.clear();
        let mut rest = snapshot.cells.as_slice();
        for slots in self.used_slots().collect::<Vec<_>>() {
            let (own, others) = rest.split_at(slots.len());
            self.cells[slots].copy_from_slice(own);
            rest = others;
        }
    }

    /// The running calls, innermost first.
    pub fn activations(&self) -> impl Iterator<Item = Activation<'_>> {
        let mut outer = invar_base::HashMap::<FunctionId, &[Cell]>::default();
        let (mut saved, mut callee) = (self.state.saved.as_slice(), None);
        self.state.frames.iter().rev().map(move |frame| {
            let slots = self.code.routines[frame.function].slots();
            let cells = outer.get(&frame.function).copied().unwrap_or(&self.cells[slots.clone()]);
            if frame.is_nested {
                let (rest, top) = saved.split_at(saved.len() - slots.len());
                outer.insert(frame.function, top);
                saved = rest;
            }
            let waits_at = callee.replace(frame.call);
            let group = waits_at.map_or(self.group(), |call| &self.code.groups[call]);
            Activation {
                frame,
                group,
                is_waiting: waits_at.is_some(),
                cells,
                first_slot: slots.start,
            }
        })
    }

    /// Every cell that is part of the execution, needed or not.
    pub fn all_cells(&self) -> impl Iterator<Item = Cell> {
        let cells = self.used_slots().flat_map(|slots| &self.cells[slots]);
        cells.chain(&self.state.saved).chain([&self.state.returned]).copied()
    }

    /// Drops the boxes that no cell holds, once there are enough to pay for the search.
    pub(super) fn sweep_boxes(&mut self) {
        let cells = (self.code.occupants.len() + self.state.saved.len()) as u64;
        if self.state.boxed_bytes > 2 * self.state.kept_bytes + 16 * cells + (1 << 16) {
            self.sweep_boxes_now();
        }
    }

    pub fn sweep_boxes_now(&mut self) {
        let used: Vec<_> = self.used_slots().collect();
        let State { boxes, saved, returned, .. } = &mut self.state;
        let old = std::mem::take(boxes);
        let mut keep = |cell: &mut Cell| {
            if cell.is_boxed() {
                boxes.push(old[cell.bits as usize].clone());
                cell.bits = boxes.len() as u64 - 1;
            }
        };
        for slots in used {
            self.cells[slots].iter_mut().for_each(&mut keep);
        }
        saved.iter_mut().chain([returned]).for_each(keep);
        self.state.kept_bytes = self.state.boxes.iter().map(boxed_size).sum();
        self.state.boxed_bytes = self.state.kept_bytes;
    }

    /// Leaves an unknown fewer choices. With one left, variables that hold it become plain again.
    pub fn narrow(&mut self, unknown: UnknownId, choices: Choices) {
        let only: Option<Int> = choices.only().cloned();
        self.state.unknowns.insert(unknown, Rc::new(choices));
        let Some(only) = only else { return };
        for slot in self.used_slots().flatten().collect::<Vec<_>>() {
            let cell = self.cells[slot];
            if let (Cell::BOXED, Some(variable)) = (cell.tag, self.code.occupants[slot])
                && let Value::Unknown(held, offset) = &self.state.boxes[cell.bits as usize]
                && *held == unknown
            {
                let value = Value::Int(&only + offset);
                self.cells[slot] = self.state.encode(self.program.variables[variable].ty, value);
            }
        }
    }
}
