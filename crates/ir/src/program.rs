//! A whole linked program.

use invar_base::{IndexVec, Int};
use invar_report::Warning;

use crate::*;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub data_model: DataModel,
    pub entries: IndexVec<EntryId, Entry>,
    pub functions: IndexVec<FunctionId, Function>,
    pub variables: IndexVec<VarId, Variable>,
    pub objects: IndexVec<ObjectId, Object>,
    pub exprs: Exprs,
    pub checks: IndexVec<CheckId, Check>,
    pub failures: IndexVec<FailureId, Failure>,
    pub inputs: IndexVec<InputId, InputSite>,
    pub allocations: IndexVec<AllocationId, AllocationSite>,
    pub theory: LogicTheory,
    /// What lowering took for granted, in the user's terms.
    pub assumptions: Vec<String>,
    pub warnings: Vec<Warning>,
    /// Pairs of checks, of which the first counts as proved only if the second does: a function
    /// terminates only if its loops' variants decrease. Those of callees come first.
    pub premises: Vec<(CheckId, CheckId)>,
    /// What a harness must supply for the program to link.
    pub undefined: Vec<Undefined>,
    pub symbols: Symbols,
    pub sources: Sources,
}

/// One way to start an execution.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Entry {
    /// Made by lowering, with no parameters: it takes the inputs that `subject` starts from, and
    /// calls it. For `main` it ends in a `Halt` with the exit status.
    pub start: FunctionId,
    /// It is `start` itself for a claim that is about no call, such as a lemma.
    pub subject: FunctionId,
}

#[derive(Clone, Debug, Hash)]
pub struct Function {
    pub name: String,
    pub origin: Origin,
    /// Its name in its definition; for a model, the call that this copy serves.
    pub span: Span,
    /// A record is passed as a pointer to a copy, and returned through a pointer that comes first.
    /// Variadic arguments are packed into a block, and a pointer to that comes last.
    pub parameters: Vec<VarId>,
    pub result: Option<Scalar>,
    /// As the source declares it, for display.
    pub c_type: Option<TypeId>,
    /// All variables of a call, parameters included.
    pub locals: Vec<VarId>,
    pub objects: Vec<ObjectId>,
    /// Starts at [`Function::ENTRY`], which no edge enters.
    pub nodes: IndexVec<NodeId, Node>,
    pub loops: Vec<Loop>,
    pub contract: Option<Contract>,
}

impl Function {
    pub const ENTRY: NodeId = NodeId::from_raw_unchecked(0);

    /// With no parameters, variables or nodes yet.
    pub fn new(name: String, origin: Origin, span: Span, result: Option<Scalar>) -> Self {
        let (parameters, locals, objects, nodes, loops, contract) = Default::default();
        Self {
            name,
            origin,
            span,
            parameters,
            result,
            c_type: None,
            locals,
            objects,
            nodes,
            loops,
            contract,
        }
    }
}

/// Users see the steps and frames of their own functions only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    User,
    /// A library model. Each call in the user's code has a copy of its own, with its own checks,
    /// inputs and allocation sites.
    Model,
    /// A start function, or the stand-in for a function with no body.
    Generated,
}

/// A `while`, `do` or `for` in the source. Loops made of `goto` are found in the graph.
#[derive(Clone, Debug, Hash)]
pub struct Loop {
    /// Where each round starts.
    pub head: NodeId,
    /// `while (i < n)`, `for (...)` or `do`.
    pub header: Span,
    pub contract: Option<LoopContract>,
}

#[derive(Clone, Debug, Hash)]
pub struct Variable {
    pub ty: Scalar,
    pub storage: VariableStorage,
    /// Absent for a temporary. A global that has none is lowering's own: wherever its value is
    /// still needed, each call and each round of a loop leaves it as it was.
    pub declaration: Option<Declaration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VariableStorage {
    /// `initial` is made of constants and addresses of static objects and functions.
    Global {
        initial: ExprId,
    },
    Local(FunctionId),
}

/// Something with an address that the source declares: each has a block while it lives.
#[derive(Clone, Debug, Hash)]
pub struct Object {
    pub storage: ObjectStorage,
    pub c_type: TypeId,
    pub alignment: u64,
    /// Absent for a literal or a temporary.
    pub declaration: Option<Declaration>,
    /// It was exposed in the program that this one is derived from. A pointer from outside may still
    /// point into it, though the statements that gave its address away have been dropped.
    pub was_exposed: bool,
}

#[derive(Clone, Debug, Hash)]
pub enum ObjectStorage {
    /// Zero but for `initial`, which is applied in order.
    Static {
        size: u64,
        read_only: bool,
        initial: Vec<Initial>,
    },
    Local(FunctionId),
}

#[derive(Clone, Debug, Hash)]
pub enum Initial {
    Bytes {
        offset: u64,
        bytes: Vec<u8>,
    },
    /// `value` is made of constants and addresses of static objects and functions.
    Value {
        offset: u64,
        access: Access,
        value: ExprId,
    },
}

#[derive(Clone, Debug, Hash)]
pub struct AllocationSite {
    pub lifetime: Lifetime,
    /// The user's call.
    pub span: Span,
    /// What the user's code takes the block to be an array of, for display.
    pub element: Option<TypeId>,
    /// For memory that an entry's caller passes in, the pointer that it is made for: `s->data`.
    pub given: Option<String>,
    /// A bit for each [`CellType`] of which its blocks can be cells.
    pub cell_types: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lifetime {
    /// Until it is freed. `leak` has no statement: it fails when no global, no local that is in
    /// scope or temporary that is still needed, and nothing that those reach, points into a live
    /// block from here. That alone does not end the execution.
    Heap { leak: Option<CheckId> },
    /// Until the call that runs the `Allocate` returns: `alloca`.
    Call,
}

/// A place where the environment chooses a value.
#[derive(Clone, Debug, Hash)]
pub struct InputSite {
    /// A pointer may be any at all. A concrete run tries null, and new blocks with arbitrary
    /// contents that cannot leak; a pointer that is loaded from arbitrary bytes is chosen likewise.
    pub ty: Scalar,
    /// The least and greatest value, where that is less than the type allows.
    pub range: Option<(Int, Int)>,
    pub source: InputSource,
    /// The variable that receives it, or else the call as written.
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputSource {
    /// The result of a function with no body, such as `__VERIFIER_nondet_int`.
    Result(String),
    /// What a function with no body writes through its parameter at this position.
    Written(String, u32),
    /// The entry function's parameter at this position.
    Parameter(u32),
    /// The value that a global starts with, at an entry other than `main`.
    Global,
    /// The result of `rand`.
    Random,
    /// The next byte of standard input, or -1 at its end.
    StdinByte,
    /// A value, or a character of a word, that `scanf` converts.
    Scanned,
    /// How many conversions `scanf` makes, or -1.
    ScanCount,
    /// 1 if an allocation fails, and 0 if it succeeds.
    AllocationFails,
    /// How an entry's caller has laid out its memory: the size of a block, which block a pointer is
    /// in, and where. Users see the pointers that come of it, and not these numbers.
    Layout,
    /// What the block that is made for a pointer holds at the start of an entry.
    Given,
    /// A choice that a contract leaves open, such as what a call or a cut loop writes.
    Contract,
    /// A pointer that stands for all at once: a `Havoc` through it may write any byte of every
    /// block that a pointer could reach.
    Anywhere,
    /// Anything else that the library may choose, such as the time.
    Environment,
}

/// A function or object that the program uses, and that neither it nor the C library defines.
#[derive(Clone, Debug, Hash)]
pub struct Undefined {
    pub name: String,
    pub kind: UndefinedKind,
}

#[derive(Clone, Copy, Debug, Hash)]
pub enum UndefinedKind {
    /// `result` is absent for `void` and for a record.
    Function { result: Option<Scalar>, never_returns: bool },
    /// `size` is absent for an incomplete type.
    Object { size: Option<u64> },
}
