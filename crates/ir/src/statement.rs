//! The nodes of a control-flow graph.

use invar_base::Int;

use crate::{
    Access, AllocationId, CheckId, ExprId, FailureId, FunctionId, InputId, MarkId, NodeId,
    ObjectId, ScopeId, Span, VarId,
};

/// One step of the source program. Its start is a program point.
#[derive(Clone, Debug, Hash)]
pub struct Node {
    pub statements: Vec<Statement>,
    pub exit: Exit,
    pub role: Role,
    pub span: Span,
    /// The names that are visible when it has run.
    pub scope: ScopeId,
}

/// What a node is to the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The start of a statement or declaration.
    Statement,
    /// The start of the condition of an `if`, a `switch` or a loop.
    Condition,
    /// The closing brace of a function, where execution falls off its end.
    End,
    /// More of the step that an earlier node began (the right of an `&&`), or mere plumbing.
    Hidden,
}

/// Lengths and sizes are in bytes, of any unsigned type.
#[derive(Clone, Debug, Hash)]
pub enum Statement {
    Assign(VarId, ExprId),
    /// Makes a variable unwritten, as locals are at the start of a call.
    Unset(VarId),
    /// Takes the next value of an input.
    Input(VarId, InputId),
    Store {
        address: ExprId,
        access: Access,
        value: ExprId,
    },
    /// Copies bytes as they are, unwritten ones and pointers too. The ranges may overlap.
    Copy {
        to: ExprId,
        from: ExprId,
        length: ExprId,
    },
    /// Writes one unsigned 8-bit value to every byte.
    Fill {
        to: ExprId,
        byte: ExprId,
        length: ExprId,
    },
    /// Writes arbitrary bytes; with no length, up to the end of the block. It leaves read-only
    /// blocks alone, and does nothing through an invalid pointer.
    Havoc {
        to: ExprId,
        length: Option<ExprId>,
        input: InputId,
    },

    /// Gives a local object a new, unwritten block, and ends the one that it had.
    Enter {
        object: ObjectId,
        size: ExprId,
    },
    /// Ends a local object's block, if it has one. Returning ends all those of the call.
    Leave(ObjectId),
    /// Makes the block that a pointer is in read-only: a `const` local, once initialised.
    Seal(ExprId),
    /// Makes a new, unwritten block. It cannot fail: a model that may asks an input first.
    Allocate {
        result: VarId,
        size: ExprId,
        site: AllocationId,
    },
    Free(ExprId),

    /// The arguments have the parameters' types. `result` is unwritten if the callee returns
    /// nothing. A call through a pointer whose target takes other types cannot be modelled; one
    /// whose target is no function gives any result.
    Call {
        result: Option<VarId>,
        callee: Callee,
        arguments: Vec<ExprId>,
        span: Span,
    },
    Print(Box<Print>),

    /// Remembers all memory as it is now, for the running call, in place of what the mark had.
    Mark(MarkId),
    /// Ends the execution quietly unless the condition holds.
    Assume(ExprId),
    /// Ends the execution with a failure unless the condition holds. Several statements may serve
    /// one check, which is proved when none of them can fail.
    Check {
        check: CheckId,
        holds: ExprId,
        failure: FailureId,
    },
    /// Something that cannot be modelled. No concrete run goes past it, and its check is proved
    /// only by showing that it is never reached.
    Unsupported {
        check: CheckId,
        effect: UnknownEffect,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    Direct(FunctionId),
    /// `mismatch` is the unsupported check that a target with other types reaches.
    Pointer {
        target: ExprId,
        mismatch: CheckId,
    },
}

/// The most that an unsupported construct can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnknownEffect {
    /// It may end the execution, and changes nothing: a contract.
    Nothing,
    /// It may also change any global and any memory, and free any heap block.
    Memory,
    /// It may also run any code at any later time: threads, `setjmp`.
    Everything,
}

/// One conversion of `printf`, or a stretch of plain text as `%.*s`.
#[derive(Clone, Debug, Hash)]
pub struct Print {
    /// One of `d u o x X c s p f F e E g G a A`.
    pub conversion: u8,
    /// A 32-bit signed sum of [`Print::LEFT`] and its kin.
    pub flags: ExprId,
    /// 32-bit signed, and not negative.
    pub width: ExprId,
    /// 32-bit signed; negative when there is none. For `s`, exactly how many bytes to take.
    pub precision: ExprId,
    /// Already cut to the type that the length modifier names.
    pub value: ExprId,
    pub sink: Sink,
    /// A 32-bit signed variable for the length of the whole text.
    pub length: Option<VarId>,
}

impl Print {
    pub const LEFT: u32 = 1;
    pub const PLUS: u32 = 2;
    pub const SPACE: u32 = 4;
    pub const ALTERNATE: u32 = 8;
    pub const ZERO: u32 = 16;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    Stdout,
    Stderr,
    /// At most `capacity` bytes of the text, with no terminator. With 0 it only measures.
    Memory {
        to: ExprId,
        capacity: ExprId,
    },
}

#[derive(Clone, Debug, Hash)]
pub enum Exit {
    Goto(NodeId),
    Branch {
        condition: ExprId,
        then: NodeId,
        otherwise: NodeId,
    },
    /// The cases are sorted and disjoint.
    Switch {
        value: ExprId,
        cases: Vec<Case>,
        default: NodeId,
    },
    /// Returning from an entry's start function ends the execution.
    Return(Option<ExprId>),
    /// Ends the execution quietly: `exit` with its status, or `abort` with none.
    Halt(Option<ExprId>),
}

#[derive(Clone, Debug, Hash)]
pub struct Case {
    pub least: Int,
    pub greatest: Int,
    pub target: NodeId,
}

impl Exit {
    pub fn successors(&self) -> impl Iterator<Item = NodeId> + '_ {
        let (cases, rest): (&[Case], _) = match *self {
            Self::Goto(next) => (&[], [Some(next), None]),
            Self::Branch { then, otherwise, .. } => (&[], [Some(then), Some(otherwise)]),
            Self::Switch { ref cases, default, .. } => (cases, [Some(default), None]),
            Self::Return(_) | Self::Halt(_) => (&[], [None, None]),
        };
        cases.iter().map(|case| case.target).chain(rest.into_iter().flatten())
    }

    pub fn retarget(&mut self, map: impl Fn(NodeId) -> NodeId) {
        match self {
            Self::Goto(next) => *next = map(*next),
            Self::Branch { then, otherwise, .. } => {
                (*then, *otherwise) = (map(*then), map(*otherwise));
            }
            Self::Switch { cases, default, .. } => {
                cases.iter_mut().for_each(|case| case.target = map(case.target));
                *default = map(*default);
            }
            Self::Return(_) | Self::Halt(_) => {}
        }
    }

    /// The expression that it evaluates.
    pub fn operand(&self) -> Option<ExprId> {
        match *self {
            Self::Goto(_) => None,
            Self::Branch { condition: value, .. } | Self::Switch { value, .. } => Some(value),
            Self::Return(value) | Self::Halt(value) => value,
        }
    }
}

impl Statement {
    /// The expressions that it evaluates.
    pub fn operands(&self) -> Vec<ExprId> {
        match *self {
            Self::Unset(_) | Self::Input(..) | Self::Leave(_) | Self::Unsupported { .. } => vec![],
            Self::Mark(_) => vec![],
            Self::Assign(_, value) | Self::Assume(value) => vec![value],
            Self::Seal(pointer) | Self::Free(pointer) => vec![pointer],
            Self::Enter { size, .. } | Self::Allocate { size, .. } => vec![size],
            Self::Check { holds, .. } => vec![holds],
            Self::Store { address, value, .. } => vec![address, value],
            Self::Copy { to, from: source, length } | Self::Fill { to, byte: source, length } => {
                vec![to, source, length]
            }
            Self::Havoc { to, length, .. } => std::iter::once(to).chain(length).collect(),
            Self::Call { callee: Callee::Direct(_), ref arguments, .. } => arguments.clone(),
            Self::Call { callee: Callee::Pointer { target, .. }, ref arguments, .. } => {
                arguments.iter().copied().chain([target]).collect()
            }
            Self::Print(ref print) => {
                let mut operands = vec![print.flags, print.width, print.precision, print.value];
                if let Sink::Memory { to, capacity } = print.sink {
                    operands.extend([to, capacity]);
                }
                operands
            }
        }
    }

    /// The variable that it writes or unsets.
    pub fn target(&self) -> Option<VarId> {
        match *self {
            Self::Assign(target, _) | Self::Unset(target) | Self::Input(target, _) => Some(target),
            Self::Allocate { result, .. } => Some(result),
            Self::Call { result, .. } => result,
            Self::Print(ref print) => print.length,
            _ => None,
        }
    }
}
