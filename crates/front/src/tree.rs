//! The typed tree: C with every name resolved and every conversion spelt out.
//!
//! Typing builds it once for each function, and lowering reads it once for each copy. Long chains
//! of operators, `else if`s and labels are lists here, so that no tree is deep.

use std::rc::Rc;

use invar_base::{IndexVec, Int};
use invar_ir::{BinaryOp, Comparison, Span, UnaryOp, UnknownEffect};

use crate::logic::{self, LoopContract};
use crate::types::Type;

invar_base::index_types! {
    /// An object of static storage: a global, a static local or a literal.
    pub struct GlobalId;
    /// A function of the source, as opposed to one of its copies in the IR.
    pub struct RoutineId;
    pub struct LocalId;
    pub struct BlockId;
    pub struct LabelId;
}

/// An expression. An lvalue where a value is needed is read.
#[derive(Debug)]
pub struct Term {
    pub kind: TermKind,
    pub ty: Type,
    pub span: Span,
    pub writes: Footprint,
    pub depth: u32,
}

#[derive(Debug)]
pub enum TermKind {
    Int(Int),
    Float(u128),

    Local(LocalId),
    Global(GlobalId),
    Routine(RoutineId),
    Dereference(Box<Term>),
    /// An element of an lvalue of array type, which has not decayed.
    Index {
        array: Box<Term>,
        index: Box<Term>,
    },
    Member {
        record: Box<Term>,
        offset: u64,
        first_bit: Option<u8>,
    },
    /// A compound literal in a function.
    Literal(LocalId, Box<Initializer>),

    /// `&`, and the decay of an array or a function.
    Address(Box<Term>),
    Convert(Box<Term>),
    Unary {
        op: UnaryOp,
        operand: Box<Term>,
        operator: Span,
    },
    Binary {
        op: BinaryOp,
        left: Box<Term>,
        right: Box<Term>,
        operator: Span,
    },
    /// `is_mirrored` makes `<` into `>`, and keeps the order of evaluation.
    Compare {
        comparison: Comparison,
        is_mirrored: bool,
        left: Box<Term>,
        right: Box<Term>,
    },
    Offset {
        pointer: Box<Term>,
        index: Box<Term>,
        is_backward: bool,
    },
    Distance(Box<Term>, Box<Term>),
    Not(Box<Term>),
    /// A chain of `&&`, or else of `||`.
    Logical {
        is_and: bool,
        operands: Vec<Term>,
    },
    Conditional(Box<[Term; 3]>),

    Assign {
        target: Box<Term>,
        value: Box<Term>,
    },
    /// `+=`, `++` and their kin: stores `result`, which is made of `OldValue` and `Operand`.
    Update {
        target: Box<Term>,
        operand: Box<Term>,
        result: Box<Term>,
        yields_old: bool,
    },
    OldValue,
    Operand,
    /// Has the value of the last.
    Sequence(Vec<Term>),
    /// A statement expression, with the last expression that gives its value.
    Statements(Box<Block>, Option<Box<Term>>),
    /// The callee is a pointer.
    Call {
        callee: Box<Term>,
        arguments: Vec<Term>,
    },
    /// `__builtin_add_overflow` and its kin: the two operands, and the lvalue for the result.
    Overflows(BinaryOp, Box<[Term; 3]>),
    /// One of the functions that lowering knows by name, with its arguments as they were written.
    Intrinsic(Intrinsic, Vec<Term>),
    /// Evaluates the operands, and gives any value.
    Unsupported {
        reason: String,
        effect: UnknownEffect,
        operands: Vec<Term>,
    },
}

/// What library models and built-in headers are written with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    Abort,
    Allocate,
    /// A heap block that the library keeps track of, and that is therefore never lost.
    AllocateKept,
    AllocateOnStack,
    AllocationFails,
    Assert,
    Assume,
    Assumption,
    BlockSize,
    Check,
    CheckFreeable,
    CheckRoom,
    Copy,
    Exit,
    Fill,
    Free,
    Input,
    IsSignEnough,
    Math,
    Print,
    SameBlock,
    Unsupported,
}

/// An over-approximate set of places: one bit for all memory and globals, and the others shared
/// among the locals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Footprint(u64);

impl Footprint {
    pub const NOTHING: Self = Self(0);
    pub const MEMORY: Self = Self(1);
    pub const EVERYTHING: Self = Self(u64::MAX);

    pub fn of(local: LocalId) -> Self {
        Self(2 << (local.index() % 63))
    }

    pub fn of_all<'a>(terms: impl IntoIterator<Item = &'a Term>) -> Self {
        terms.into_iter().fold(Self::NOTHING, |all, term| all.with(term.writes))
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Term {
    pub fn new(kind: TermKind, ty: Type, span: Span) -> Self {
        use TermKind::*;
        let stored = |target: &Term| match target.root().kind {
            Local(local) => Footprint::of(local),
            _ => Footprint::MEMORY,
        };
        let mut writes = match &kind {
            Assign { target, .. } | Update { target, .. } => stored(target),
            Overflows(_, operands) => stored(&operands[2]),
            Literal(..) | Call { .. } | Intrinsic(..) | Unsupported { .. } => Footprint::MEMORY,
            Statements(..) => Footprint::EVERYTHING,
            _ => Footprint::NOTHING,
        };
        let mut depth = 0;
        kind.visit_operands(&mut |operand| {
            writes = writes.with(operand.writes);
            depth = depth.max(operand.depth + 1);
        });
        Self { kind, ty, span, writes, depth }
    }

    /// The lvalue that this one is a member or an element of, or else itself.
    pub fn root(&self) -> &Self {
        let mut term = self;
        while let TermKind::Member { record: outer, .. } | TermKind::Index { array: outer, .. } =
            &term.kind
        {
            term = outer;
        }
        term
    }

    pub fn is_lvalue(&self) -> bool {
        use TermKind::*;
        match &self.kind {
            Member { record, .. } => record.is_lvalue(),
            Local(_) | Global(_) | Dereference(_) | Index { .. } | Literal(..) => true,
            _ => false,
        }
    }

    pub fn may_mention(&self, local: LocalId) -> bool {
        let mut is_found = match self.kind {
            TermKind::Local(other) => other == local,
            TermKind::Statements(..) => true,
            _ => false,
        };
        self.kind.visit_operands(&mut |operand| is_found = is_found || operand.may_mention(local));
        is_found
    }

    pub fn has_effects(&self) -> bool {
        self.writes != Footprint::NOTHING
    }

    /// The term under its conversions.
    pub fn unconverted(&self) -> &Self {
        let mut term = self;
        while let TermKind::Convert(inner) = &term.kind {
            term = inner;
        }
        term
    }

    /// The function that this pointer plainly names.
    pub fn as_routine(&self) -> Option<RoutineId> {
        let TermKind::Address(function) = &self.kind else { return None };
        if let TermKind::Routine(routine) = function.kind { Some(routine) } else { None }
    }
}

impl TermKind {
    pub fn visit_operands(&self, visit: &mut dyn FnMut(&Term)) {
        use TermKind::*;
        match self {
            Int(_) | Float(_) | Local(_) | Global(_) | Routine(_) | OldValue | Operand => {}
            Dereference(only) | Address(only) | Convert(only) | Not(only) => visit(only),
            Member { record: only, .. } | Unary { operand: only, .. } => visit(only),
            Index { array: first, index: second }
            | Binary { left: first, right: second, .. }
            | Compare { left: first, right: second, .. }
            | Offset { pointer: first, index: second, .. }
            | Distance(first, second)
            | Assign { target: first, value: second }
            | Update { target: first, operand: second, .. } => {
                visit(first);
                visit(second);
            }
            Conditional(all) | Overflows(_, all) => all.iter().for_each(visit),
            Logical { operands, .. } | Unsupported { operands, .. } => {
                operands.iter().for_each(visit);
            }
            Sequence(operands) | Intrinsic(_, operands) => operands.iter().for_each(visit),
            Statements(_, value) => value.as_deref().into_iter().for_each(visit),
            Call { callee, arguments } => arguments.iter().chain([&**callee]).for_each(visit),
            Literal(_, initializer) => {
                for part in &initializer.parts {
                    if let Content::Value { term, .. } = &part.content {
                        visit(term);
                    }
                }
            }
        }
    }
}

/// Writes that are made in order, to an object that is otherwise zero.
#[derive(Debug, Default)]
pub struct Initializer {
    pub parts: Vec<Part>,
    /// Where the last byte that it names ends. A flexible array member takes it past the type's end.
    pub extent: u64,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub offset: u64,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    Value {
        term: Rc<Term>,
        first_bit: Option<u8>,
    },
    Bytes(Rc<[u8]>),
    /// Undoes earlier parts in this many bytes.
    Zero(u64),
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Expression(Term),
    /// Keeps the length of an array, as part of the declaration that follows.
    Prepare(Term),
    Declare(LocalId, Option<Initializer>),
    DeclareStatic(GlobalId),
    Block(Block),
    /// The first arm whose condition holds, or else the last block.
    If(Vec<(Term, Block)>, Option<Block>),
    /// Its span is the header.
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(LabelId),
    Goto(LabelId),
    /// Goes to the label that has this address.
    ComputedGoto(Term),
    Break,
    Continue,
    Return(Option<Term>),
    /// `assert`, `check` or `admit`, or a claim about a statement that Invar cannot check.
    Assertion(Box<logic::Clause>),
}

#[derive(Debug)]
pub struct Block {
    pub id: BlockId,
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub struct Loop {
    pub condition: Option<Term>,
    pub step: Option<Term>,
    pub body: Block,
    /// False for `do`.
    pub tests_first: bool,
    pub contract: LoopContract,
}

#[derive(Debug)]
pub struct Switch {
    pub value: Term,
    /// Sorted and disjoint ranges.
    pub cases: Vec<(Int, Int, LabelId)>,
    pub default: Option<LabelId>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Local {
    /// Absent for one that typing made up.
    pub name: Option<String>,
    pub ty: Type,
    pub span: Span,
    pub alignment: u64,
    /// A pointer to it, or into it, is computed.
    pub escapes: bool,
    pub is_mentioned: bool,
    /// The call that its `cleanup` attribute asks for.
    pub cleanup: Option<Term>,
}

#[derive(Debug, Default)]
pub struct BlockScope {
    pub parent: Option<BlockId>,
    pub depth: usize,
    pub locals: Vec<LocalId>,
    /// A jump may pass one of its declarations, forwards or backwards.
    pub has_labels: bool,
    /// The first local after its first named label: a `goto` may run later declarations twice.
    pub first_repeatable: Option<LocalId>,
}

/// A place among a function's declarations.
#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub block: BlockId,
    /// The locals before this one have been declared.
    pub next_local: LocalId,
}

/// All that a function declares.
#[derive(Debug, Default)]
pub struct Declarations {
    pub locals: IndexVec<LocalId, Local>,
    pub blocks: IndexVec<BlockId, BlockScope>,
    /// Absent until the label is met.
    pub labels: IndexVec<LabelId, Option<Position>>,
    /// The labels whose address is taken. A label's address is its index plus one.
    pub addressed_labels: Vec<LabelId>,
    /// The variables of a snippet that no declaration names. They live through the whole call.
    pub undeclared: Vec<LocalId>,
    /// What the predicates that the user gives apart mean here, each with its index.
    pub predicates: Vec<(usize, Term)>,
}

#[derive(Debug)]
pub struct Body {
    pub declarations: Declarations,
    /// Each parameter, and the type in which its argument arrives.
    pub parameters: Vec<(LocalId, Type)>,
    /// The pointer to the variadic arguments.
    pub rest: Option<LocalId>,
    pub result: Type,
    pub block: Block,
    pub closing_brace: Span,
    /// It plainly cannot return without a value.
    pub always_gives_value: bool,
}
