//! Pure expressions, hash-consed.

use std::ops::Index;

use invar_base::{IndexSet, Int};

use crate::{Access, ExprId, FunctionId, Logic, ObjectId, Scalar, VarId};

/// No expression in a statement has more nodes than this when read as a tree: lowering keeps the
/// rest in temporaries. So recursion over one is shallow, and a statement costs a bounded amount.
/// One with a [`Logic`] form in it has the limits of a formula instead.
pub const MAX_EXPR_SIZE: u32 = 128;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expr {
    pub ty: Scalar,
    pub kind: ExprKind,
}

/// Evaluating an expression has no effect and cannot fail. Where a form says *guarded*, lowering
/// has put a check or an assumption before it, so an engine may take the condition for granted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    Int(Int),
    /// The bits of a float.
    Float(u128),
    Null,
    Var(VarId),
    /// The start of an object's block; for a local, of its block in the running call.
    Object(ObjectId),
    Function(FunctionId),
    Load(ExprId, Access),

    Unary(UnaryOp, ExprId),
    /// Both operands have the result's type, but for a shift's amount, which is any integer.
    Binary(BinaryOp, ExprId, ExprId),
    /// Both operands have one type. Floats compare as IEEE 754 says. Pointers with one base are
    /// ordered by offset, and others by address.
    Compare(Comparison, ExprId, ExprId),
    /// `condition ? then : otherwise`.
    Select(ExprId, ExprId, ExprId),
    /// To this expression's type. Integers wrap, and floats round to nearest. A float becomes an
    /// integer by truncation, guarded by `Fits`. Pointers convert to and from unsigned integers of
    /// their width. Nothing converts to `BOOL` but by wrapping: C's test is a `Compare`.
    Convert(ExprId),
    /// A function of `<math.h>`, on operands of the result's type.
    Math(MathFunction, ExprId, Option<ExprId>),

    /// `base + index * stride` bytes, exactly, for an index of any integer type. A member is an
    /// element at a constant index with a stride of 1.
    Element {
        base: ExprId,
        index: ExprId,
        stride: i64,
    },
    /// How many elements `to` lies after `from`, wrapped to this expression's type.
    Distance {
        to: ExprId,
        from: ExprId,
        stride: u64,
    },
    /// The size in bytes of a pointer's block, or 0 where it has none.
    BlockSize(ExprId),
    /// Whether two pointers are into one live block.
    SameBlock(ExprId, ExprId),

    /// Whether the exact result of the operand's outermost operation lies in its type. That is a
    /// `Negate`, `Add`, `Subtract`, `Multiply`, `Divide`, `ShiftLeft`, or a float's `Convert`.
    Fits(ExprId),
    /// Whether a variable is written.
    Written(VarId),
    /// A fact about what a pointer points to.
    Points(PointerFact, ExprId),
    /// Whether `length` bytes (any unsigned integer) from `address` lie inside its block. False
    /// for a function, and true where the base is null, nowhere or dead: those are other faults.
    InBounds {
        address: ExprId,
        length: ExprId,
    },
    /// Whether all bits of an access are written. True where the access is invalid.
    Loadable(ExprId, Access),

    /// What only a contract can say.
    Logic(Logic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Negate,
    /// Flips every bit, so on `BOOL` it is logical negation.
    Not,
}

/// Arithmetic on unsigned integers wraps. On signed ones it is exact, guarded by `Fits` (for a
/// remainder, that of the quotient): lowering goes through the unsigned type where it wants
/// wrapping. Floats have the first four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    /// Truncates. An integer divisor is guarded against 0.
    Divide,
    Remainder,
    /// The amount is guarded: not negative, and less than the width if there is one.
    ShiftLeft,
    /// Rounds down. Guarded like `ShiftLeft`.
    ShiftRight,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFunction {
    Abs,
    CopySign,
    Floor,
    Ceil,
    Truncate,
    Round,
    RoundEven,
    Sqrt,
    Cbrt,
    Remainder,
    Pow,
    Hypot,
    Exp,
    Exp2,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
}

/// Each fact speaks of one fault only, so that each kind of check can be made without the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointerFact {
    /// The base is not null, whatever the offset.
    NotNull,
    /// The base is not nowhere, a freed block, or a local that is out of scope.
    NotDangling,
    /// The base is not a read-only block or a function.
    Writable,
    /// The pointer is null, or the start of a live heap block.
    Freeable,
}

impl ExprKind {
    pub fn operands(&self) -> impl Iterator<Item = ExprId> + use<> {
        use ExprKind::*;
        let operands = match *self {
            Int(_) | Float(_) | Null | Var(_) | Object(_) | Function(_) | Written(_) => [None; 3],
            Load(a, _) | Loadable(a, _) | Unary(_, a) | Points(_, a) => [Some(a), None, None],
            Convert(a) | BlockSize(a) | Fits(a) => [Some(a), None, None],
            Binary(_, a, b)
            | Compare(_, a, b)
            | SameBlock(a, b)
            | Element { base: a, index: b, .. }
            | Distance { to: a, from: b, .. }
            | InBounds { address: a, length: b } => [Some(a), Some(b), None],
            Math(_, a, b) => [Some(a), b, None],
            Select(a, b, c) => [Some(a), Some(b), Some(c)],
            Logic(crate::Logic::Bound(_)) => [None; 3],
            Logic(crate::Logic::Quantified(_, _, a) | crate::Logic::At(_, a)) => {
                [Some(a), None, None]
            }
            Logic(crate::Logic::Apply(_, _, arguments)) => [arguments, None, None],
            Logic(crate::Logic::Arguments(first, rest)) => [Some(first), rest, None],
        };
        operands.into_iter().flatten()
    }
}

/// An arena in which equal expressions have equal ids, and operands come before their users.
#[derive(Clone, Debug, Default)]
pub struct Exprs {
    exprs: IndexSet<Expr>,
    sizes: Vec<u32>,
    depths: Vec<u8>,
    has_logic: Vec<bool>,
}

impl Exprs {
    pub fn add(&mut self, ty: Scalar, kind: ExprKind) -> ExprId {
        let size = kind.operands().fold(1, |size, operand| self.size(operand).saturating_add(size));
        let has_logic =
            matches!(kind, ExprKind::Logic(_)) || kind.operands().any(|it| self.has_logic(it));
        let depth = kind.operands().map(|it| self.depths[it.index()]).max().unwrap_or(0);
        let (index, is_new) = self.exprs.insert_full(Expr { ty, kind });
        if is_new {
            self.sizes.push(size);
            self.depths.push(depth.saturating_add(1));
            self.has_logic.push(has_logic);
        }
        ExprId::new(index)
    }

    pub fn int(&mut self, ty: Scalar, value: impl Into<Int>) -> ExprId {
        self.add(ty, ExprKind::Int(value.into()))
    }

    pub fn as_int(&self, id: ExprId) -> Option<&Int> {
        match &self[id].kind {
            ExprKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The number of nodes when read as a tree.
    pub fn size(&self, id: ExprId) -> u32 {
        self.sizes[id.index()]
    }

    /// The most nodes on a way down from it, up to 255.
    pub fn depth(&self, id: ExprId) -> u32 {
        self.depths[id.index()].into()
    }

    /// Whether it has a [`Logic`] form in it.
    pub fn has_logic(&self, id: ExprId) -> bool {
        self.has_logic[id.index()]
    }

    /// An expression and all that it contains, each user before its operands.
    pub fn walk(&self, root: ExprId) -> impl Iterator<Item = ExprId> + '_ {
        let mut pending = vec![root];
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            pending.extend(self[id].kind.operands());
            Some(id)
        })
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (ExprId, &Expr)> {
        self.exprs.iter().enumerate().map(|(index, expr)| (ExprId::new(index), expr))
    }
}

impl Index<ExprId> for Exprs {
    type Output = Expr;

    fn index(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }
}
