//! The typed tree of contracts, in either spelling: every name and label resolved, and every
//! conversion spelt out.
//!
//! Typing has already rewritten chained comparisons, `\in`, `\old`, `^^`, `for behavior:`, the
//! equality of structs, `\abs`, `\min`, `\max`, and `\sum` and its kin, which become recursive
//! definitions. No formula is deeper than `syntax::limits::FORMULA_DEPTH`. Ghost code is not here:
//! once it is shown to leave the real program alone, it is ordinary C in the [`tree`](crate::tree).

use std::rc::Rc;

use invar_base::{IndexVec, Int};
use invar_ir::{BinaryOp, Comparison, PathPattern, Quantifier, Span, UnaryOp};

use crate::tree::{GlobalId, LabelId, LocalId, RoutineId};
use crate::types::Type;

invar_base::index_types! {
    /// A variable of a quantifier, a `\let`, a range or a definition.
    pub struct BinderId;
    pub struct DefinitionId;
}

/// The type of a formula.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Boolean,
    /// A mathematical integer.
    Integer,
    /// An integer, float, pointer, struct, union or array of C. There are no reals: floats are
    /// compared in a format that holds both exactly, and other uses of reals are unsupported.
    C(Type),
    /// A type that Invar does not have. A formula of this sort is always `Unsupported`, is never
    /// an operand, and no definition with a parameter of this sort is ever applied.
    Other,
}

/// A term or a predicate. A place where a value is needed is read, in the state of the nearest
/// `At` around it, or else where the clause is checked.
#[derive(Clone, Debug)]
pub struct Formula {
    pub kind: FormulaKind,
    pub sort: Sort,
    pub span: Span,
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub enum FormulaKind {
    Truth(bool),
    /// Of the sort `Integer`, or a null pointer.
    Int(Int),
    Float(u128),
    /// Its value does not depend on an `At` around it.
    Bound(BinderId),

    /// Only in the annotations of a body, where a parameter is a local like the others.
    Local(LocalId),
    /// The value that the argument in this position had on entry. Its address is never taken.
    Parameter(usize),
    Result,
    Global(GlobalId),
    Routine(RoutineId),
    Dereference(Box<Formula>),
    /// An element of a formula of array type, which has not decayed. The index is an `Integer`.
    Index {
        array: Box<Formula>,
        index: Box<Formula>,
    },
    /// The record need not be a place: it may be a `Bound`, `Result`, `At`, `Conditional`...
    Member {
        record: Box<Formula>,
        offset: u64,
        first_bit: Option<u8>,
    },

    /// `&`, and the decay of an array, of a place that is rooted in a `Local`, a `Global`, a
    /// `Routine` or a `Dereference`.
    Address(Box<Formula>),
    /// To this formula's sort: a C integer or a `Boolean` to `Integer`; an `Integer` to a C
    /// integer other than `_Bool`, which wraps, or to a float, which rounds; a `Boolean` to
    /// `_Bool`; a float to another, which rounds; a pointer to another.
    Convert(Box<Formula>),
    /// On an `Integer` or a float.
    Unary(UnaryOp, Box<Formula>),
    /// On two `Integer`s, where division truncates, `>>` floors and the bitwise operators see an
    /// endless two's complement; or on two floats of one format, where it rounds as C does.
    Binary(BinaryOp, Box<[Formula; 2]>),
    /// Of two `Integer`s, two floats of one format, or two pointers. `a > b` is `b < a`.
    Compare(Comparison, Box<[Formula; 2]>),
    /// A pointer to a complete type or to `void`, moved by an `Integer` number of elements.
    Offset {
        pointer: Box<Formula>,
        index: Box<Formula>,
    },
    /// The first pointer less the second, in elements, as an `Integer`.
    Distance(Box<[Formula; 2]>),

    Not(Box<Formula>),
    /// Each operand has the span of its own text, also in a chain of comparisons.
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Implies(Box<[Formula; 2]>),
    Equivalent(Box<[Formula; 2]>),
    /// A `Boolean`, and two formulas of this one's sort, which may be a struct.
    Conditional(Box<[Formula; 3]>),
    /// Each binder is a `Boolean`, an `Integer`, or a C integer, float or pointer.
    Quantified(Quantifier, Vec<BinderId>, Box<Formula>),
    /// The binder's value, which may be a struct, and the body.
    Let(BinderId, Box<[Formula; 2]>),
    /// Variables and memory alike are read at the label.
    At(Label, Box<Formula>),
    /// With all its labels, and arguments of its parameters' sorts. An `At` around it applies to
    /// the arguments alone.
    Apply(DefinitionId, Vec<Label>, Vec<Formula>),

    /// `\valid` or `\valid_read` of each pointer in the set.
    Valid {
        pointers: Set,
        is_for_writing: bool,
    },
    /// No object that a pointer in one set points to overlaps one of another set.
    Separated(Vec<Set>),
    /// A heap predicate about the cells of a struct type, on one pointer or two.
    Heap(Type, Rc<HeapForm>, Vec<Formula>),
    /// Something that Invar reads and cannot decide, as a sentence for the user. It has any value.
    Unsupported(Rc<str>),
}

/// Each number is the offset of a link.
#[derive(Debug, Hash)]
pub enum HeapForm {
    /// The guard of a quantifier over cells.
    Cell,
    Reach(PathPattern),
    List(u64),
    Cyclic(u64),
    DoublyLinked(u64, u64),
    Disjoint(u64),
    Unshared(u64),
}

/// A state of the program. `Old` is `Pre`, and `Post` is `Here` in a postcondition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Where the clause is checked, whatever `At` is around this.
    Here,
    /// On entry to the function.
    Pre,
    /// Just before the first round of the innermost loop, which a loop's own annotation is in.
    LoopEntry,
    /// At the head of that loop, in this round.
    LoopCurrent,
    /// Before `main` starts.
    Init,
    /// When this label of C, which stands earlier in the function, was last passed.
    Code(LabelId),
    /// The label in this position of the definition or law. One that reads the program's state
    /// and names no label has been given one, and all its reads are under an `At`.
    Parameter(u8),
}

/// A union. `\nothing` has no parts.
pub type Set = Vec<Subset>;

/// The values of `element` for all values of the ranges' binders at which `condition` holds.
/// `a[0 .. n-1]` is `*(a + k)` for `k` from `0` to `n-1`.
#[derive(Clone, Debug)]
pub struct Subset {
    /// The bounds of one may mention the binders of those before it.
    pub ranges: Vec<Range>,
    /// Only from a comprehension.
    pub condition: Option<Formula>,
    pub element: Formula,
}

/// Both bounds are `Integer`s and are included. One that is absent, as in `a[..]`, is no limit.
#[derive(Clone, Debug)]
pub struct Range {
    pub binder: BinderId,
    pub low: Option<Formula>,
    pub high: Option<Formula>,
}

#[derive(Clone, Debug)]
pub struct Binder {
    pub name: String,
    pub sort: Sort,
}

#[derive(Clone, Debug)]
pub struct Clause {
    /// As the user wrote it: `requires`, `loop invariant`, `ENSURES`.
    pub keyword: &'static str,
    /// `bound` in `requires bound: i < n;`.
    pub name: Option<String>,
    pub mode: Mode,
    /// A `Boolean`, or an `Integer` in `decreases` and `loop variant`.
    pub formula: Formula,
    /// From the keyword to the `;`.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Checked, and then relied on.
    Assert,
    /// `check`: checked, and not relied on.
    Check,
    /// `admit`: relied on, and listed as an assumption.
    Admit,
}

/// All the `assigns` clauses of a behavior or a loop, as one. `\from` parts are left out.
#[derive(Clone, Debug)]
pub struct Frame {
    /// Each element is a place of any C type, or `Unsupported`. `\result` and a function's own
    /// parameters are left out. A function's are read on entry, and a loop's at its head.
    pub places: Set,
    /// The first clause.
    pub span: Span,
}

/// What all the declarations of a function say, and its `REQUIRES` and `ENSURES`.
#[derive(Clone, Debug, Default)]
pub struct Contract {
    /// All of them hold. The clauses outside any behavior make one with no name and no `assumes`,
    /// for each declaration that has some.
    pub behaviors: Vec<Behavior>,
    pub coverings: Vec<Covering>,
    pub decreases: Option<Clause>,
    pub terminates: Vec<Clause>,
    /// Claims that Invar cannot check, such as `allocates`. Each formula is `Unsupported`.
    pub unsupported: Vec<Clause>,
}

#[derive(Clone, Debug, Default)]
pub struct Behavior {
    pub name: Option<String>,
    /// Read on entry. The other clauses hold if all of these do.
    pub assumes: Vec<Clause>,
    pub requires: Vec<Clause>,
    pub ensures: Vec<Clause>,
    /// Hold when the function ends the program by `exit`.
    pub exits: Vec<Clause>,
    pub assigns: Option<Frame>,
}

/// `complete behaviors` or `disjoint behaviors`, under the preconditions.
#[derive(Clone, Debug)]
pub struct Covering {
    pub is_disjoint: bool,
    /// Positions in [`Contract::behaviors`].
    pub behaviors: Vec<usize>,
    pub span: Span,
}

/// Typed where the loop's condition is, so it sees what a `for` declares.
#[derive(Clone, Debug, Default)]
pub struct LoopContract {
    pub invariants: Vec<Clause>,
    pub assigns: Option<Frame>,
    pub variant: Option<Clause>,
    /// Claims that Invar cannot check. Each formula is `Unsupported`.
    pub unsupported: Vec<Clause>,
}

/// All that annotations outside functions declare. A header that several files include counts once.
#[derive(Debug, Default)]
pub struct Theory {
    pub binders: IndexVec<BinderId, Binder>,
    pub definitions: IndexVec<DefinitionId, Definition>,
    pub laws: Vec<Law>,
    pub type_invariants: Vec<TypeInvariant>,
    /// Claims that Invar cannot check, such as `global invariant`. Each formula is `Unsupported`.
    pub unsupported: Vec<Clause>,
}

/// A predicate or a logic function. It may read globals.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub span: Span,
    /// At most [`invar_ir::MAX_LABELS`].
    pub labels: u8,
    /// Of any sort, structs too.
    pub parameters: Vec<BinderId>,
    pub result: Sort,
    /// Absent where only laws say what it is.
    pub body: Option<Rc<Formula>>,
    /// It applies itself, directly or through others.
    pub is_recursive: bool,
    /// The places that one without a body depends on, if it says so.
    pub reads: Option<Set>,
}

/// A formula that holds in all states.
#[derive(Clone, Debug)]
pub struct Law {
    pub kind: LawKind,
    pub labels: u8,
    /// It always has a name.
    pub clause: Clause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LawKind {
    Lemma,
    /// Also `admit lemma`.
    Axiom,
    /// A case of an inductive predicate, which is true by definition.
    Case(DefinitionId),
}

#[derive(Clone, Debug)]
pub struct TypeInvariant {
    /// Stands for the object in the formula, and has its type.
    pub subject: BinderId,
    pub ty: Type,
    /// It always has a name, and reads memory `Here`.
    pub clause: Clause,
}

impl Formula {
    pub fn new(kind: FormulaKind, sort: Sort, span: Span) -> Self {
        let mut depth = 0;
        kind.visit_operands(&mut |operand| depth = depth.max(operand.depth + 1));
        Self { kind, sort, span, depth }
    }

    /// Whether the test holds of this formula or of one inside it.
    pub fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        let mut is_found = test(self);
        self.kind.visit_operands(&mut |operand| is_found = is_found || operand.any(test));
        is_found
    }
}

/// The one list of operands, for shared and for exclusive references.
macro_rules! visit_operands {
    ($kind:expr, $visit:ident, $iter:ident, $($exclusive:tt)?) => {{
        use FormulaKind::*;
        let mut visit_set = |set: &$($exclusive)? Set| {
            for Subset { ranges, condition, element } in set {
                for Range { low, high, .. } in ranges {
                    low.$iter().chain(high).for_each(&mut *$visit);
                }
                condition.$iter().chain([element]).for_each(&mut *$visit);
            }
        };
        match $kind {
            Truth(_) | Int(_) | Float(_) | Bound(_) | Local(_) | Parameter(_) | Result => {}
            Global(_) | Routine(_) | Unsupported(_) => {}
            Dereference(only) | Address(only) | Convert(only) | Not(only) => $visit(only),
            Member { record: only, .. } | Unary(_, only) => $visit(only),
            Quantified(_, _, only) | At(_, only) => $visit(only),
            Index { array: first, index } | Offset { pointer: first, index } => {
                $visit(first);
                $visit(index);
            }
            Binary(_, pair) | Compare(_, pair) | Distance(pair) => pair.$iter().for_each($visit),
            Implies(pair) | Equivalent(pair) | Let(_, pair) => pair.$iter().for_each($visit),
            Conditional(all) => all.$iter().for_each($visit),
            And(all) | Or(all) | Apply(_, _, all) | Heap(_, _, all) => all.$iter().for_each($visit),
            Valid { pointers, .. } => visit_set(pointers),
            Separated(sets) => sets.$iter().for_each(visit_set),
        }
    }};
}

impl FormulaKind {
    pub fn visit_operands(&self, visit: &mut dyn FnMut(&Formula)) {
        visit_operands!(self, visit, iter,)
    }

    pub fn change_operands(&mut self, visit: &mut dyn FnMut(&mut Formula)) {
        visit_operands!(self, visit, iter_mut, mut)
    }
}

impl Subset {
    /// For `p + (low .. high)`, and for the place `p[low .. high]`: `p`, which may also be a place
    /// of array type, and the range. `p` does not mention the range's binder.
    pub fn as_stretch(&self) -> Option<(&Formula, &Range)> {
        use FormulaKind::*;
        let ([range], None) = (&self.ranges[..], &self.condition) else { return None };
        let is_binder = |formula: &Formula| matches!(formula.kind, Bound(it) if it == range.binder);
        let moved = match &self.element.kind {
            Dereference(pointer) => &pointer.kind,
            other => other,
        };
        let (Offset { pointer: base, index } | Index { array: base, index }) = moved else {
            return None;
        };
        (is_binder(index) && !base.any(&mut |inner| is_binder(inner))).then_some((base, range))
    }
}

impl Contract {
    /// Adds the clauses of another declaration of the same function.
    pub fn absorb(&mut self, mut other: Self) {
        let positions = other.coverings.iter_mut().flat_map(|it| &mut it.behaviors);
        positions.for_each(|position| *position += self.behaviors.len());
        self.behaviors.extend(other.behaviors);
        self.coverings.extend(other.coverings);
        self.terminates.extend(other.terminates);
        self.unsupported.extend(other.unsupported);
        other.decreases.into_iter().for_each(|clause| self.add_measure(clause));
    }

    pub fn add_measure(&mut self, mut clause: Clause) {
        if self.decreases.is_none() {
            self.decreases = Some(clause);
            return;
        }
        let reason = "Invar checks only a function's first `decreases`";
        clause.formula.kind = FormulaKind::Unsupported(reason.into());
        self.unsupported.push(clause);
    }

    pub fn is_empty(&self) -> bool {
        self.behaviors.is_empty()
            && self.decreases.is_none()
            && self.terminates.is_empty()
            && self.unsupported.is_empty()
    }
}
