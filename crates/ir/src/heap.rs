//! The two predicates that all contracts about linked structures come down to.
//!
//! Each is a [`Definition`](crate::Definition) with one label and no body, so an engine that knows
//! nothing of heaps takes it to have any value. A quantifier over cells is one over pointers, guarded
//! by [`HeapPredicate::Cell`], and a field of a cell is an ordinary load:
//!
//! - `\forall T *v; P` is `ForAll v: !Cell(v) | P`, and `\exists T *v; P` is `Exists v: Cell(v) & P`.
//! - The guard asks of the state in which the quantifier stands. An `Apply` carries its own label.
//!
//! An entry that can get to either predicate starts from a [`GivenHeap`].

use invar_base::Int;

use crate::*;

/// The most struct types that a program's contracts can take for cells.
pub const MAX_CELL_TYPES: usize = 32;

/// A struct type. A *cell* of it is a whole, live, writable heap block of its size, from a site that
/// [makes such cells](CellType::is_made_by).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CellType {
    /// As the user writes it: `struct node`.
    pub name: String,
    /// Tells the program's cell types apart. Less than [`MAX_CELL_TYPES`].
    pub number: u8,
    pub size: u64,
    /// The members that point to this type, by offset.
    pub links: Vec<Link>,
}

impl CellType {
    /// A block that the code takes for some other type is no cell, whatever its size. One that it
    /// takes for no type, as in a wrapper of `malloc`, is a cell of each type of its size.
    pub fn is_made_by(&self, site: &AllocationSite) -> bool {
        site.cell_types >> self.number & 1 == 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub name: String,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HeapPredicate {
    /// Its one argument points to the start of a cell.
    Cell(CellType),
    /// Both arguments are cells, and a path through cells that matches leads from the first to the
    /// second.
    Reach(CellType, PathPattern),
}

/// A regular expression over links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathPattern {
    /// One step along the link at this offset.
    Link(u64),
    /// With no parts, the empty path.
    Sequence(Vec<PathPattern>),
    Either(Vec<PathPattern>),
    /// Any number of times, none included.
    Repeated(Box<PathPattern>),
}

/// How an entry's start function makes any finite heap of cells out of inputs. All of it is ordinary
/// code, so an engine that does not know of this is still right. The start function runs, in order:
///
/// 1. `table = Call builder()`, and `Assign` of `table` to a global of lowering's own, through which
///    the caller still has every cell;
/// 2. for each of `roots`, `Input(k, input)`, `p = Call pick(table, k)`, and an `Assign` or `Store`
///    of `p`. Blocks for other pointers, such as a `struct node **`, may be made in between;
/// 3. an `Assume` for each part of the precondition, and the call of the subject.
///
/// To an engine that skips `builder` and `pick`, there are any cells with all their bytes written,
/// and each root and each link is null, a cell of its type, or a pointer to nowhere.
#[derive(Clone, Debug, Hash)]
pub struct GivenHeap {
    pub start: FunctionId,
    pub builder: FunctionId,
    pub types: Vec<GivenCells>,
    pub roots: Vec<GivenRoot>,
}

/// The given cells of one type.
#[derive(Clone, Debug, Hash)]
pub struct GivenCells {
    pub cell: CellType,
    /// It has no leak check.
    pub site: AllocationId,
    /// How many there are.
    pub count: InputId,
    /// Takes the table and a number. 0 is null, 1 is the first cell, one past the last is null too,
    /// and each negative number is a pointer to nowhere of its own.
    pub pick: FunctionId,
    /// All other bytes of a cell are arbitrary.
    pub members: Vec<GivenMember>,
}

/// A number, or a pointer to a cell, that each cell of a type has.
#[derive(Clone, Debug, Hash)]
pub struct GivenMember {
    /// As it is written after `->`.
    pub name: String,
    pub offset: u64,
    pub ty: Scalar,
    /// Gives a value for each cell in turn: the member itself, or a number for `pick`.
    pub input: InputId,
    /// For a pointer, the position of its type in [`GivenHeap::types`].
    pub target: Option<u32>,
}

/// A parameter, a global or a place in other memory that points to a cell.
#[derive(Clone, Debug, Hash)]
pub struct GivenRoot {
    /// The `Var` or `Load` by which the precondition reads it.
    pub pointer: ExprId,
    /// Gives the number for `pick`. It has the pointer's name.
    pub input: InputId,
    /// The position of its type in [`GivenHeap::types`].
    pub target: u32,
}

/// One heap that a [`GivenHeap`] can make. A pointer is a number for [`GivenCells::pick`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConcreteHeap {
    /// For each type and each cell of it, the value of each of [`GivenCells::members`].
    pub cells: Vec<Vec<Vec<Int>>>,
    /// The value of each of [`GivenHeap::roots`].
    pub roots: Vec<Int>,
}

impl GivenHeap {
    /// The inputs on which the entry starts from a heap. All other streams are left empty.
    pub fn inputs(&self, entry: EntryId, heap: &ConcreteHeap) -> Inputs {
        let mut inputs = Inputs { entry, streams: Default::default() };
        let mut give = |site: InputId, value: Int| {
            inputs.streams.entry(Stream::Site(site)).or_default().push(Repeat { value, count: 1 });
        };
        for (given, cells) in self.types.iter().zip(&heap.cells) {
            give(given.count, Int::from(cells.len() as u64));
            for (member, value) in cells.iter().flat_map(|cell| given.members.iter().zip(cell)) {
                give(member.input, value.clone());
            }
        }
        self.roots
            .iter()
            .zip(&heap.roots)
            .for_each(|(root, value)| give(root.input, value.clone()));
        inputs
    }
}

impl Program {
    /// The heap that an entry starts from, if it speaks of cells.
    pub fn given_heap(&self, entry: EntryId) -> Option<&GivenHeap> {
        self.theory.heaps.iter().find(|heap| heap.start == self.entries[entry].start)
    }
}

impl LogicTheory {
    /// The type of cell that a quantifier's variable must be for its body to matter, and the state in
    /// which it must be one, if the body starts by saying so.
    pub fn cell_guard(
        &self,
        exprs: &Exprs,
        quantifier: Quantifier,
        id: BoundId,
        mut body: ExprId,
    ) -> Option<(&CellType, Label)> {
        let is_universal = quantifier == Quantifier::ForAll;
        let connective = if is_universal { BinaryOp::Or } else { BinaryOp::And };
        while let ExprKind::Binary(op, left, _) = exprs[body].kind
            && op == connective
        {
            body = left;
        }
        if is_universal {
            let ExprKind::Unary(UnaryOp::Not, denied) = exprs[body].kind else { return None };
            body = denied;
        }
        let ExprKind::Logic(Logic::Apply(definition, [label, ..], arguments)) = exprs[body].kind
        else {
            return None;
        };
        let (HeapPredicate::Cell(cell) | HeapPredicate::Reach(cell, _)) =
            self.definitions[definition].heap.as_ref()?;
        let mut arguments = exprs.arguments(arguments);
        arguments
            .any(|it| exprs[it].kind == ExprKind::Logic(Logic::Bound(id)))
            .then_some((cell, label))
    }
}
