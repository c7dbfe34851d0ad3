//! The machine: one execution of a program, which can be paused, copied and resumed.
//!
//! It alternates between two paths. The *fast* one runs register code. The *general* one walks
//! the IR of a group that the fast one gave up on, and is the meaning of the language. Between
//! calls of [`Machine::run`] it always stands at the start of a group.

mod effects;
mod environment;
mod fast;
mod general;
mod leap;
mod probes;
mod state;

pub(crate) use environment::{Drawn, Environment, Event, Location, Request};
use invar_base::IndexVec;
use invar_ir::*;
pub(crate) use probes::{Probes, Side};
pub(crate) use state::{Activation, Snapshot, State};

use crate::arrival::Arrival;
use crate::code::{Code, Group, Instruction, Op};
use crate::eval::{Evaluator, MAX_FORMULA_WORK, Split};
use crate::memory::{Byte, Kind, Memory, Placement, Storage};
use crate::value::{BlockId, Cell, Pointer, Value};

/// A *tick* is the time of one instruction on the fast path.
pub(crate) const TICKS_PER_UNIT: u64 = 4;
/// How long the machine runs between payments of fuel.
pub(crate) const SLICE: u64 = 100_000;
/// The ticks between attempts to leap over a loop, which grow while the attempts fail.
const LEAST_PATIENCE: i64 = 1_000;
const MOST_PATIENCE: i64 = 60_000;

#[derive(Debug)]
pub(crate) enum Stop {
    /// Its ticks are used up.
    Paused,
    /// It stands at a mark.
    Marked,
    /// The next step differs between the values of an unknown.
    Split(Box<Split>),
    Ended(End),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Exited(i32),
    Aborted,
    /// An assumption is false.
    Excluded,
    Failed(Fault),
    Unsupported(CheckId),
    GaveUp(Limit),
}

/// A check statement that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fault {
    pub check: CheckId,
    pub holds: ExprId,
    pub failure: FailureId,
}

/// Why a run cannot go on, though the program would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    CallDepth,
    Memory,
    IntegerSize,
    Output,
    /// An operation that no check guards has no result.
    Undefined,
    /// A formula is neither plainly true nor plainly false.
    Undecided,
    FormulaWork,
}

impl Limit {
    pub fn reason(self) -> &'static str {
        match self {
            Self::CallDepth => "calls nest more deeply than Invar can follow",
            Self::Memory => "the program uses more memory than Invar can give it",
            Self::IntegerSize => "an integer grows larger than Invar can compute with",
            Self::Output => "one conversion of `printf` is longer than Invar can format",
            Self::Undefined => "an operation has no defined result, and its check is switched off",
            Self::Undecided => "a contract says something that running the program cannot decide",
            Self::FormulaWork => "a contract takes too long to evaluate",
        }
    }
}

/// The choices that C leaves to the implementation and that are no inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variation {
    pub placement: Placement,
    /// Added to the last place of each rounded result of `<math.h>`.
    pub nudge: i8,
}

impl Variation {
    /// Those under which a doubtful failure must happen too.
    pub const OTHERS: [Self; 2] = [
        Self { placement: Placement::Descending, nudge: 1 },
        Self { placement: Placement::PageAligned, nudge: -1 },
    ];
}

pub(crate) struct Machine<'a> {
    pub program: &'a Program,
    pub code: &'a Code,
    pub variation: Variation,
    pub cells: Vec<Cell>,
    pub state: State,
    /// What each invalid load of the group in hand gives, so that a check and its use agree.
    pub invalid_reads: Vec<(ExprId, Value)>,
    /// The checks that the general path has met.
    pub met: IndexVec<CheckId, bool>,
    /// While there are probes, each comparison leaves its operands in them.
    pub probes: Option<Probes>,
    pub marks_to_skip: u64,
    /// Gives names to the caller's memory, in a run that is put into words.
    pub arrival: Arrival,
    /// A run whose state grows past this many bytes is cut short, as if out of time.
    pub allowance: u64,
    /// The nodes that the formulas of one statement may take, and what is left of them.
    pub formula_work: u64,
    pub formula_work_left: u64,
    /// The ticks that are left of this call of `run`.
    ticks: i64,
    patience: i64,
    /// Those of `code`, but for groups that must take the general path once.
    instructions: Vec<Instruction>,
    /// The state before any entry starts.
    boot: Snapshot,
    /// Its storage, which is kept apart so that a new run can reuse the last one's memory.
    boot_storage: Storage,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, code: &'a Code, variation: Variation) -> Self {
        let memory = Memory::new(program.data_model, variation.placement);
        let mut machine = Self {
            program,
            code,
            variation,
            cells: code.cells.clone(),
            state: State::new(memory, program.functions.len()),
            invalid_reads: Vec::new(),
            met: program.checks.iter().map(|_| false).collect(),
            probes: None,
            marks_to_skip: 0,
            arrival: Arrival::default(),
            allowance: u64::MAX,
            formula_work: MAX_FORMULA_WORK,
            formula_work_left: MAX_FORMULA_WORK,
            ticks: 0,
            patience: LEAST_PATIENCE,
            instructions: code.instructions.clone(),
            boot: Snapshot::default(),
            boot_storage: Storage::default(),
        };
        machine.place_statics();
        machine.initialize_statics();
        machine.state.memory.work = 0;
        machine.boot_storage = std::mem::take(&mut machine.state.memory.storage);
        machine.boot = machine.snapshot();
        machine
    }

    pub fn boot_footprint(&self) -> u64 {
        self.boot.footprint() + self.boot_storage.footprint()
    }

    /// The fuel that it took to make.
    pub fn cost(&self) -> u64 {
        self.instructions.len() as u64 / 4 + self.boot_footprint() / 16
    }

    fn place_statics(&mut self) {
        let mut place = |slot: u32, kind, size, alignment| {
            let id = self.state.memory.create(kind, size, alignment, Byte::Plain(0));
            self.state.memory.blocks[id].is_read_only = matches!(kind, Kind::Function(_));
            self.cells[slot as usize] = self.state.start_of(id);
        };
        for (function, routine) in self.code.routines.iter_enumerated() {
            if let Some(slot) = routine.address {
                place(slot, Kind::Function(function), 0, 1);
            }
        }
        for (id, object) in self.program.objects.iter_enumerated() {
            if let ObjectStorage::Static { size, .. } = object.storage {
                place(self.code.objects[id], Kind::Object(id), size, object.alignment);
            }
        }
    }

    fn initialize_statics(&mut self) {
        let program = self.program;
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                let value = self.constant(initial);
                self.cells[self.code.variables[id] as usize] =
                    self.state.encode(variable.ty, value);
            }
        }
        for (id, object) in program.objects.iter_enumerated() {
            let ObjectStorage::Static { size, read_only, ref initial } = object.storage else {
                continue;
            };
            let block = BlockId::from_raw(self.cells[self.code.objects[id] as usize].tag);
            for part in initial {
                match *part {
                    // The run ends at once, but the host's memory must not be spent first.
                    _ if self.state.memory.is_full() => {}
                    Initial::Bytes { offset, ref bytes } => {
                        for (offset, &byte) in (offset..size).zip(bytes) {
                            self.state.memory.set_byte(block, offset, Byte::Plain(byte));
                        }
                    }
                    Initial::Value { offset, access, value } => {
                        let pointer = Pointer { base: block, offset: offset.into() };
                        let value = self.constant(value);
                        self.state.is_broken |= self.store(&pointer, access, value).is_err();
                    }
                }
            }
            self.state.memory.blocks[block].is_read_only = read_only;
        }
    }

    fn constant(&mut self, id: ExprId) -> Value {
        let value = self.evaluate(|evaluator| evaluator.value(id));
        self.state.is_broken |= value.is_err();
        value.unwrap_or(Value::truth(false))
    }

    /// Makes `met` complete, by sending each group with a check down the general path once.
    pub fn watch_checks(&mut self) {
        for group in &self.code.groups {
            let node = &self.program.functions[group.function].nodes[group.node];
            let mut statements =
                group.statements.clone().map(|at| node.statements.get(at as usize));
            if statements.any(|statement| matches!(statement, Some(Statement::Check { .. }))) {
                self.instructions[group.start as usize] = Instruction::new(Op::General);
            }
        }
    }

    /// Begins a new execution. Returns the ticks that that took.
    pub fn start(&mut self, entry: EntryId) -> u64 {
        let mut storage = std::mem::take(&mut self.state.memory.storage);
        storage.reset(&self.boot_storage);
        self.state = self.boot.state.clone();
        let memory = &mut self.state.memory;
        (memory.storage, memory.limit) = (storage, memory.limit.min(self.allowance));
        self.cells[self.code.globals.clone()].copy_from_slice(&self.boot.cells);
        self.invalid_reads.clear();
        self.patience = LEAST_PATIENCE;
        let start = self.program.entries[entry].start;
        self.state.call(self.code, &mut self.cells, start, &[], self.code.owners[0]);
        100 + self.boot_footprint() / 32
    }

    /// Runs for about `ticks` at most. Returns why it stopped, and the ticks that it took.
    pub fn run(&mut self, ticks: u64, environment: &mut dyn Environment) -> (Stop, u64) {
        self.ticks = ticks as i64;
        let mut leap_at = self.ticks - self.patience;
        let stop = loop {
            if let Some(limit) = self.state.limit() {
                break Stop::Ended(End::GaveUp(limit));
            }
            let fast = if self.probes.is_some() { Self::fast::<true> } else { Self::fast::<false> };
            match fast(self, leap_at.max(0)).or_else(|| self.general(environment)) {
                Some(Stop::Paused) if self.ticks > 0 => {
                    let longer = (2 * self.patience + 1).min(MOST_PATIENCE);
                    self.patience = if self.leap() { LEAST_PATIENCE } else { longer };
                    leap_at = self.ticks - self.patience;
                }
                Some(stop) => break stop,
                None => {}
            }
            if self.ticks <= 0 {
                break Stop::Paused;
            }
        };
        (stop, (ticks as i64 - self.ticks) as u64)
    }

    /// Runs one group on the general path, or passes one mark.
    pub fn step(&mut self, environment: &mut dyn Environment) -> Option<Stop> {
        match self.state.limit() {
            Some(limit) => Some(Stop::Ended(End::GaveUp(limit))),
            None => self.general(environment),
        }
    }

    pub fn is_at_mark(&self) -> bool {
        self.code.instructions[self.state.next as usize].op == Op::Mark
    }

    /// The group that it stands at.
    pub fn group(&self) -> &'a Group {
        &self.code.groups[self.code.owners[self.state.next as usize]]
    }

    /// Where it is in the user's code.
    pub fn user_span(&self) -> Span {
        let is_user =
            |group: &&Group| self.program.functions[group.function].origin == Origin::User;
        let user = self.activations().map(|call| call.group).find(is_user);
        user.unwrap_or(self.group()).span(self.program)
    }

    /// Looks at the state, and leaves no trace in it.
    pub fn look(&self) -> Evaluator<'_> {
        Evaluator::new(self, &self.program.exprs)
    }

    /// The value in a cell that is of type `ty`, unless it has none yet.
    pub fn decode(&self, cell: Cell, ty: Scalar) -> Option<Value> {
        Some(match ty {
            _ if cell == Cell::UNWRITTEN => return None,
            _ if cell.is_boxed() => self.state.boxes[cell.bits as usize].clone(),
            Scalar::Pointer => {
                let base = BlockId::from_raw(cell.tag);
                let address = self.state.memory.blocks[base].address;
                let offset = i128::from(cell.bits as i64) - i128::from(address);
                Value::Pointer(Pointer { base, offset: offset.into() })
            }
            Scalar::Float(_) => Value::Float(cell.bits.into()),
            _ => Value::Int(cell.to_int(ty)),
        })
    }
}
