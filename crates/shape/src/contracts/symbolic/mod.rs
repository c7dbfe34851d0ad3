//! Runs an entry symbolically, with its heap in the logic of reachability.
//!
//! Calls are followed and branches are merged, so one run stands for all executions. It gives an
//! [`Obligation`] for each check that it passes. A loop is either cut at an invariant that is still
//! to be found, or unrolled.

mod control;
mod expressions;
mod loops;
mod memory;
mod numbers;
mod state;
mod statements;
mod writes;

use invar_base::{HashMap, IndexVec};
use invar_ir::*;
use invar_reach::{Field, Logic, TermId, Terms};

pub use self::loops::CutLoop;
use self::memory::{Block, Slot};
pub use self::memory::{Kind, Memory};
pub use self::state::{State, Value};

/// Why a run cannot go on, as a clause in the user's terms.
pub type Stop = &'static str;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Covers every execution, once each loop has an invariant.
    Proving,
    /// Covers the executions with at most so many rounds of each loop, and so deep a recursion.
    Searching(u32),
    /// Ends where the entry calls its subject.
    Starting,
}

/// No execution may get here with `holds` false.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Obligation {
    /// With none, the run relies on it: an access is valid, and so has the effect that it is given.
    pub check: Option<CheckId>,
    pub premise: TermId,
    pub holds: TermId,
    /// Whether it has a quantifier or a route.
    pub is_formula: bool,
}

/// A value that an execution draws if `guard` holds.
#[derive(Clone, Copy)]
pub struct Draw {
    pub guard: TermId,
    pub site: InputId,
    pub value: TermId,
    /// If the site gives the number of a cell, the value is that cell, and this is its kind.
    pub kind: Option<usize>,
}

/// What a run has found out, in the order of execution.
#[derive(Clone, Default)]
pub struct Record {
    pub obligations: Vec<Obligation>,
    pub draws: Vec<Draw>,
    pub loops: Vec<CutLoop>,
    /// Variables that stand in premises for the clauses that were checked before. A proof may take
    /// each to imply its formula, or leave it free.
    pub passed: Vec<(TermId, TermId)>,
    /// The comparisons of numbers in conditions and clauses.
    pub comparisons: Vec<TermId>,
}

pub struct Machine<'a> {
    program: &'a Program,
    pub given: Option<&'a GivenHeap>,
    subject: FunctionId,
    mode: Mode,
    pub logic: Logic,
    pub record: Record,
    /// All that has been assumed so far, each part under the branch conditions that lead to it.
    pub facts: TermId,
    pub kinds: Vec<Kind<'a>>,
    /// Memory as it was given.
    pub start: Memory,
    /// In [`Mode::Starting`], what holds at the call.
    pub called: Option<TermId>,
    /// The addresses that routes start from, each with the role of a link that is followed.
    pub sources: Vec<(TermId, usize)>,
    /// Which of memory's fields each field has been.
    pub roles: Vec<(Field, usize)>,
    /// Each load in a formula, and what it is where it reads a cell.
    pub loads: Vec<(TermId, TermId)>,
    /// The variables for the addresses of new cells and blocks.
    pub allocated: Vec<TermId>,
    /// The variables for the pointers that a contract or the environment chooses.
    pub chosen: Vec<TermId>,
    blocks: Vec<Block>,
    /// The words of the blocks before they are made.
    blank: Vec<TermId>,
    /// The ways in which the program accesses memory.
    shapes: Vec<Slot>,
    statics: Vec<(ObjectId, TermId)>,
    /// The values that stand for all pointers at once.
    anywhere: Vec<TermId>,
    /// Unknown functions, by the state of memory and the expression that they are for.
    unknowns: HashMap<(u32, u64), Field>,
    layouts: IndexVec<FunctionId, Option<std::rc::Rc<control::Layout>>>,
    stack: Vec<FunctionId>,
    versions: u32,
    zero: TermId,
    /// In units of fuel.
    pub work: u64,
}

impl<'a> Machine<'a> {
    pub fn run(program: &'a Program, entry: EntryId, mode: Mode) -> (Self, Result<(), Stop>) {
        let mut logic = Logic::default();
        let mut machine = Self {
            program,
            given: program.given_heap(entry),
            subject: program.entries[entry].subject,
            mode,
            zero: logic.terms.int(0),
            logic,
            record: Record::default(),
            facts: Terms::TRUE,
            kinds: Vec::new(),
            start: Memory::default(),
            called: None,
            sources: Vec::new(),
            roles: Vec::new(),
            loads: Vec::new(),
            allocated: Vec::new(),
            chosen: Vec::new(),
            blocks: Vec::new(),
            blank: Vec::new(),
            shapes: Vec::new(),
            statics: Vec::new(),
            anywhere: Vec::new(),
            unknowns: HashMap::default(),
            layouts: program.functions.iter().map(|_| None).collect(),
            stack: Vec::new(),
            versions: 0,
            work: program.exprs.iter().len() as u64,
        };
        let start = program.entries[entry].start;
        let outcome = machine.initial_state().and_then(|state| machine.call(state, start, &[]));
        machine.work += machine.logic.terms.take_work();
        (machine, outcome.map(drop))
    }

    /// The sets of the cells in a memory.
    pub fn cells(&self, memory: &Memory) -> Vec<Field> {
        self.kinds.iter().map(|kind| memory.fields[kind.set]).collect()
    }

    fn is_searching(&self) -> bool {
        matches!(self.mode, Mode::Searching(_))
    }

    /// Adds a fact about new symbols, which some values of them satisfy.
    fn define(&mut self, fact: TermId) {
        self.facts = self.logic.terms.and(self.facts, fact);
    }

    fn assume(&mut self, state: &State, fact: TermId) {
        let guarded = self.logic.terms.implies(state.guard, fact);
        self.define(guarded);
    }

    /// What holds of the executions that are in this state.
    fn premise(&mut self, state: &State) -> TermId {
        self.logic.terms.and(self.facts, state.guard)
    }

    fn oblige(&mut self, state: &State, check: Option<CheckId>, holds: TermId, is_formula: bool) {
        let premise = self.premise(state);
        self.record.obligations.push(Obligation { check, premise, holds, is_formula });
    }

    /// The run is right only if this holds here.
    fn rely_on(&mut self, state: &State, holds: TermId) {
        if holds != Terms::TRUE {
            self.oblige(state, None, holds, false);
            self.assume(state, holds);
        }
    }
}
