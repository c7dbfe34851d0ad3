//! What the IR's expressions and statements do to one abstract state, for any numeric domain.

mod access;
mod array_writes;
mod arrays;
mod calls;
mod evaluate;
mod formulas;
mod guards;
mod indicators;
mod leaks;
mod lifetimes;
mod measures;
mod pointers;
mod statements;
mod variables;
mod writes;

use std::cell::{Cell, RefCell};

pub use calls::SetAside;
use invar_base::IndexVec;
use invar_domains::{Dimension, FloatInterval, Interval, Term};
use invar_ir::{BoundId, DataModel, Expr, ExprId, Program, Scalar, VarId};

use crate::equipment::Tools;
use crate::memory::{Pointer, Value};
use crate::settings::Settings;
use crate::structure::Structure;

/// What stays the same throughout a pass, and the meter of its work.
pub struct Context<'a> {
    pub program: &'a Program,
    pub structure: &'a Structure<'a>,
    pub settings: Settings,
    pub(crate) tools: Option<Tools>,
    /// The variables that may be related to others, if not all.
    pub relevant: Option<IndexVec<VarId, bool>>,
    work: Cell<u64>,
    /// How many more cases and definitions the current statement may look into. Each can double
    /// the work, and leaving one out only costs precision.
    detours: Cell<u32>,
    /// The variables of the quantifiers whose bodies are being looked into.
    quantified: RefCell<Vec<BoundId>>,
}

impl<'a> Context<'a> {
    pub fn new(structure: &'a Structure<'a>, settings: Settings) -> Self {
        Self {
            program: structure.program,
            structure,
            settings,
            tools: None,
            relevant: None,
            work: Cell::new(0),
            detours: Cell::new(0),
            quantified: RefCell::default(),
        }
    }

    pub fn charge(&self, amount: u64) {
        self.work.set(self.work.get() + amount);
    }

    /// In units of fuel.
    pub fn work(&self) -> u64 {
        self.work.get()
    }

    pub fn begin_statement(&self) {
        self.detours.set(48);
    }

    fn take_detour(&self) -> bool {
        self.detours.replace(self.detours.get().saturating_sub(1)) > 0
    }

    /// A variable's value, as far as this pass cares for it.
    fn cared_for(&self, variable: VarId, value: Evaluated) -> Evaluated {
        match (&self.relevant, value) {
            (Some(relevant), Evaluated::Int(term)) if !relevant[variable] => {
                Evaluated::Int(term.range.into())
            }
            (_, value) => value,
        }
    }

    fn expr(&self, id: ExprId) -> &'a Expr {
        &self.program.exprs[id]
    }

    fn model(&self) -> DataModel {
        self.program.data_model
    }

    /// The integer type of an address.
    fn address_type(&self) -> Scalar {
        Scalar::unsigned(8 * self.model().pointer_bytes())
    }
}

/// A set of pointers, with the offset in the numeric domain's terms.
#[derive(Clone, Debug)]
pub struct Address {
    pub pointer: Pointer,
    pub offset: Term,
    /// Its block is not freed, even if others of that name may be.
    is_live: bool,
    /// Holds a pointer into the same block.
    holder: Option<Dimension>,
}

impl Address {
    fn new(pointer: Pointer, offset: Term) -> Self {
        let pointer = pointer.within(offset.range);
        Self { offset: offset.within(pointer.offsets()), pointer, is_live: false, holder: None }
    }
}

impl From<Pointer> for Address {
    fn from(pointer: Pointer) -> Self {
        Self { offset: pointer.offsets().into(), pointer, is_live: false, holder: None }
    }
}

/// The value of an expression in one state.
#[derive(Clone, Debug)]
pub enum Evaluated {
    Int(Term),
    Float(FloatInterval),
    Pointer(Address),
}

impl Evaluated {
    pub fn value(&self) -> Value {
        match self {
            Self::Int(term) => Value::Int(term.range),
            Self::Float(range) => Value::Float(*range),
            Self::Pointer(address) => Value::Pointer(address.pointer.clone()),
        }
    }

    /// What its dimension is given.
    fn term(&self) -> Option<&Term> {
        match self {
            Self::Int(term) | Self::Pointer(Address { offset: term, .. }) => Some(term),
            Self::Float(_) => None,
        }
    }

    fn into_int(self) -> Term {
        if let Self::Int(term) = self { term } else { Interval::ALL.into() }
    }

    fn into_float(self) -> FloatInterval {
        if let Self::Float(range) = self { range } else { FloatInterval::ALL }
    }

    fn into_address(self) -> Address {
        if let Self::Pointer(address) = self { address } else { Pointer::all().into() }
    }
}

impl From<Value> for Evaluated {
    fn from(value: Value) -> Self {
        match value {
            Value::Int(range) => Self::Int(range.into()),
            Value::Float(range) => Self::Float(range),
            Value::Pointer(pointer) => Self::Pointer(pointer.into()),
        }
    }
}
