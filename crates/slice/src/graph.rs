//! The dependence graph of a whole program, after Horwitz, Reps and Binkley ("Interprocedural
//! slicing using dependence graphs", 1990).
//!
//! A vertex has an edge to each that it depends on. A *procedure* is a function, or the choice
//! among the functions that a pointer may call, so each call has one callee.
//!
//! There are no summary edges, which may be quadratic in number. A slice that runs has one copy of
//! each function, so each call that it keeps must pass all that this copy reads (Binkley, "Precise
//! executable interprocedural slices", 1993). So an edge from a callee's input to an argument has a
//! *guard*, and counts only where the call is kept. No path then enters by one call and leaves by
//! another that is not needed for reasons of its own.

use invar_base::{IndexSet, IndexVec};
use invar_ir::{FunctionId, NodeId};
use invar_transform::Lists;

use crate::effects::Location;
use crate::foreign::Foreign;
use crate::memory::Memory;

invar_base::index_types! {
    pub(crate) struct Vertex;
    /// Functions come first, under their own numbers.
    pub(crate) struct ProcedureId;
    pub(crate) struct LocationId;
}

/// Entries, blocks, steps and calls are *points*: places in the flow of control.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Entry(ProcedureId),
    /// That a block is run. It depends on the branches that decide so, and on its entry.
    Block,
    /// A statement that is no call, or the exit of a block.
    Step,
    Call(ProcedureId),
    Argument,
    Parameter,
    /// What a procedure returns.
    Returned,
    /// What a call stores in its result variable.
    Result,
    /// A location on entry to a procedure.
    Input(LocationId),
    /// A location after a call that may write it.
    Output(LocationId),
    /// Any of several values or branches.
    Merge,
    /// A location at any time, which depends on all its writes.
    Anytime(LocationId),
}

#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub kind: Kind,
    /// A step's block, the call that a value is passed to or comes from, or else the entry.
    pub anchor: Vertex,
    /// How it may itself keep an execution from going on: a set of [`stops`].
    pub stops: u8,
}

pub(crate) mod stops {
    /// An assumption, a halt, or a loop that only waits or never ends.
    pub const ASSUMPTION: u8 = 1;
    /// A check that the user wrote.
    pub const CLAIM: u8 = 2;
    /// A check that an operation is safe.
    pub const GUARD: u8 = 4;
    /// A block that starts another round of a loop, or a recursive call.
    pub const LOOP: u8 = 8;
    pub const UNSUPPORTED: u8 = 16;
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub to: Vertex,
    /// The edge counts only if this is needed too. For a plain edge, it is the edge's own start.
    pub guard: Vertex,
}

pub(crate) struct Procedure {
    pub entry: Vertex,
    /// Each block's vertex, which its statements and then its exit follow, and then the end of
    /// them all. Empty if no entry of the program leads here.
    pub blocks: Vec<Vertex>,
    pub parameters: Vec<Vertex>,
    pub returned: Vertex,
    pub callers: Vec<Vertex>,
    /// The [`stops`] of all its points, and of its callees'.
    pub stops: u8,
    pub is_recursive: bool,
    /// For each node, the nearest that all ways on from it pass, or else none.
    pub bypasses: IndexVec<NodeId, Option<NodeId>>,
    pub loop_heads: Vec<NodeId>,
}

impl Procedure {
    pub fn points(&self) -> impl Iterator<Item = Vertex> + use<> {
        let end = self.blocks.last().map_or(0, |end| end.index());
        (self.entry.index()..end).map(Vertex::new)
    }

    pub fn statement(&self, block: usize, index: usize) -> Vertex {
        self.blocks[block] + 1 + index
    }

    pub fn exit(&self, block: usize) -> Vertex {
        self.blocks[block + 1] - 1
    }
}

/// What each statement of a program depends on. It is built once, in time and memory that grow in
/// step with the program, and serves any number of criteria.
pub struct Dependences {
    pub(crate) vertices: IndexVec<Vertex, Facts>,
    pub(crate) edges: Lists<Edge>,
    /// The edges the other way, without their guards.
    pub(crate) users: Lists<u32>,
    /// For a block, the exits that lead to it, each with whether that is by an escape.
    pub(crate) predecessors: Lists<(Vertex, bool)>,
    pub(crate) procedures: IndexVec<ProcedureId, Procedure>,
    pub(crate) function_count: usize,
    pub(crate) locations: IndexSet<Location>,
    /// For each location, the steps, results and parameters that write it.
    pub(crate) writers: Lists<u32>,
    /// For each check, the steps and calls that make it.
    pub(crate) checks: Lists<u32>,
    /// Calls through pointers that may do anything, which engines must get to see.
    pub(crate) wild_calls: Vec<Vertex>,
    /// Some construct may run any code at any time, so the graph does not have all dependences.
    pub(crate) is_incomplete: bool,
    pub(crate) memory: Memory,
    pub(crate) foreign: Foreign,
}

impl Dependences {
    pub(crate) fn function(&self, function: FunctionId) -> &Procedure {
        &self.procedures[function.index()]
    }

    /// The point at which a vertex's value is made.
    pub(crate) fn point(&self, vertex: Vertex) -> Vertex {
        match self.vertices[vertex].kind {
            Kind::Entry(_) | Kind::Block | Kind::Step | Kind::Call(_) => vertex,
            _ => self.vertices[vertex].anchor,
        }
    }

    pub(crate) fn writers(&self, location: Location) -> impl Iterator<Item = Vertex> + '_ {
        let id = self.locations.get_index_of(&location);
        id.map_or(&[][..], |id| &self.writers[id]).iter().map(|&it| Vertex::from_raw(it))
    }

    pub(crate) fn procedure_of(&self, vertex: Vertex) -> ProcedureId {
        procedure_of(&self.vertices, vertex)
    }
}

pub(crate) fn procedure_of(vertices: &IndexVec<Vertex, Facts>, mut vertex: Vertex) -> ProcedureId {
    loop {
        match vertices[vertex] {
            Facts { kind: Kind::Entry(procedure), .. } => return procedure,
            Facts { anchor, .. } => vertex = anchor,
        }
    }
}
