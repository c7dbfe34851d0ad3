//! The register code that the fast path runs.
//!
//! A node is cut into *groups*: some checks and assumptions, and then one statement that has an
//! effect, or the exit. Only the last instruction of a group changes the state. So an instruction
//! that meets anything unusual (a failing check, an unwritten or very large value, an integer
//! that holds an address) just gives the whole group to the general path, and the fast path needs
//! no semantics but that of the common case.
//!
//! Every variable has a fixed slot. A function's slots are saved only when it is called while it
//! is running.

mod compile;
mod expression;
mod lengths;

use std::ops::Range;

use invar_base::{HashSet, IndexVec};
use invar_ir::{
    CheckKind, FunctionId, MarkId, NodeId, ObjectId, Origin, Program, Span, Statement, VarId,
};

use crate::value::Cell;

invar_base::index_types! {
    pub(crate) struct GroupId;
}

/// An index into the machine's cells.
pub(crate) type Slot = u32;
/// An index into [`Code::instructions`].
pub(crate) type Label = u32;

/// The slot that always holds 0.
pub(crate) const ZERO: Slot = 0;

/// Unless it says otherwise, an operation computes slot `to` from slots `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Op {
    /// Gives the group to the general path.
    General,
    /// Stops the machine, unless it has marks to skip.
    Mark,
    Move,
    Unset,
    /// Takes a ready value of input `c`.
    Input,
    /// `a ? b : c`.
    Select,

    // These give way where the result does not fit.
    AddSigned,
    SubtractSigned,
    MultiplySigned,
    DivideSigned,
    RemainderSigned,
    ShiftLeftSigned,
    ShiftRightSigned,
    // These wrap.
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    WrapSigned,
    Wrap,

    // `flag` negates these. `Below` is the order of unsigned 64-bit integers.
    Equal,
    Less,
    Below,
    PointerEqual,
    PointerLess,
    FloatEqual,
    FloatLess,
    FloatAtMost,

    // Arithmetic is on doubles, and is rounded to single precision if `spare` is not 0.
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    /// From an integer, which `flag` says is unsigned.
    FloatFromInt,
    /// From the other format.
    FloatFromFloat,
    /// A double to an integer, which `flag` says is unsigned.
    FloatToInt,

    /// `a + b * c` for a signed stride `c`. Loads and stores compute their address likewise.
    Element,
    /// `(a - b) / c`.
    Distance,
    BlockSize,
    /// Gives way unless `a` is in a live block or function, which `flag` says must be writable.
    Live,
    /// Gives way unless `b` bytes from `a` are inside its block.
    Inside,
    // `flag` extends the sign.
    Load1,
    Load2,
    Load4,
    Load8,
    LoadPointer4,
    LoadPointer8,
    // These store slot `to`.
    Store1,
    Store2,
    Store4,
    Store8,
    StorePointer4,
    StorePointer8,

    // These go on at label `to`, or if their condition is false at label `c`.
    Jump,
    BranchEqual,
    BranchLess,
    BranchBelow,
    /// Makes the call of its group to function `to`, with the arguments that start at `c`.
    Call,
    /// Returns `a`, or nothing unless `flag` is set.
    Return,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    /// How many of 64 bits the type does not use.
    pub spare: u8,
    pub flag: bool,
    /// It does the work of a check, so testing wants to know how near it comes to failing.
    pub is_checked: bool,
    pub to: u32,
    pub a: Slot,
    pub b: Slot,
    pub c: u32,
}

impl Instruction {
    pub const fn new(op: Op) -> Self {
        Self { op, spare: 0, flag: false, is_checked: false, to: 0, a: ZERO, b: ZERO, c: 0 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Group {
    pub function: FunctionId,
    pub node: NodeId,
    /// The node's statements, with its exit counted as one more. A mark has none.
    pub statements: Range<u32>,
    pub start: Label,
    /// Where a call in it puts its result.
    pub result: Option<Slot>,
}

/// The slots of one function.
#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub variables: Range<usize>,
    /// The addresses of its objects, which follow its variables.
    pub objects: Range<usize>,
    pub parameters: Vec<Slot>,
    pub nodes: IndexVec<NodeId, Label>,
    /// The slot that holds its own address, if that is ever taken.
    pub address: Option<Slot>,
}

impl Routine {
    pub fn slots(&self) -> Range<usize> {
        self.variables.start..self.objects.end
    }
}

/// Where the machine can be made to stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Marks {
    None,
    /// Before each of the user's statements and conditions, and each return from their functions.
    Steps,
    Nodes,
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    /// The group of each instruction.
    pub owners: Vec<GroupId>,
    pub groups: IndexVec<GroupId, Group>,
    pub routines: IndexVec<FunctionId, Routine>,
    pub variables: IndexVec<VarId, Slot>,
    pub objects: IndexVec<ObjectId, Slot>,
    /// The variable in each of the first slots.
    pub occupants: Vec<Option<VarId>>,
    pub globals: Range<usize>,
    pub arguments: Vec<Slot>,
    /// All the cells, with the constants in place.
    pub cells: Vec<Cell>,
    /// Whether the program ever asks what is written. If not, a value that is drawn for something
    /// unwritten is simply written to it.
    pub asks_written: bool,
    /// The marks at which some formula may read bytes.
    pub loaded_marks: Vec<MarkId>,
    /// The variables for the length of a `Print` that may as well be 0.
    pub unused_lengths: HashSet<VarId>,
}

impl Code {
    pub fn new(program: &Program, marks: Marks) -> Self {
        let mut code = compile::compile(program, marks);
        code.asks_written |= program.checks.iter().any(|c| c.kind == CheckKind::Uninitialized);
        if marks != Marks::Nodes {
            code.unused_lengths = lengths::unused_lengths(program);
        }
        code
    }

    /// The fuel that it took to make.
    pub fn cost(&self) -> u64 {
        10 * self.instructions.len() as u64
    }
}

impl Group {
    /// Its last statement, unless it ends in an exit or is a mark.
    pub fn effect<'a>(&self, program: &'a Program) -> Option<&'a Statement> {
        let last = self.statements.clone().next_back()?;
        program.functions[self.function].nodes[self.node].statements.get(last as usize)
    }

    /// Where it is in the user's code. All of a model is at the call that it serves.
    pub fn span(&self, program: &Program) -> Span {
        let function = &program.functions[self.function];
        if function.origin == Origin::User { function.nodes[self.node].span } else { function.span }
    }
}
