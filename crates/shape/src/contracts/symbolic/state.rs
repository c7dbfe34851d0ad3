//! Symbolic states, and how two are merged.

use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::*;
use invar_reach::{Sort, TermId, Terms};

use super::memory::Holder;
use super::{Machine, Memory, Stop};

/// A `BOOL` is a formula, another number an integer, and a pointer an address and an offset.
///
/// An address is null, the start of a block, or *opaque*: any other pointer, even one into a block.
/// Different addresses are different pointers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub term: TermId,
    pub offset: TermId,
}

/// A value, and whether it is written.
pub type Content = [TermId; 3];

#[derive(Clone)]
pub struct State {
    /// The branch conditions that lead here. Those of two states exclude each other.
    pub guard: TermId,
    /// By variable, then by object for the addresses of local ones, and last the result of a call.
    pub places: Vec<Option<Content>>,
    pub memory: Memory,
    pub marks: IndexVec<MarkId, Option<Rc<Memory>>>,
    /// Addresses that the run relies on to be live, with what each is.
    pub(super) checked: Vec<(TermId, Holder)>,
}

impl State {
    pub fn value(&self, place: usize) -> Option<Value> {
        self.places[place].map(|[term, offset, _]| Value { term, offset })
    }

    pub fn set(&mut self, place: usize, value: Value) {
        self.places[place] = Some([value.term, value.offset, Terms::TRUE]);
    }
}

impl Machine<'_> {
    pub(super) fn place_of(&self, object: ObjectId) -> usize {
        self.program.variables.len() + object.index()
    }

    pub(super) fn result_place(&self) -> usize {
        self.program.variables.len() + self.program.objects.len()
    }

    pub(super) fn plain(&self, term: TermId) -> Value {
        Value { term, offset: self.zero }
    }

    pub(super) fn sort_of(&self, ty: Scalar) -> Sort {
        match ty {
            Scalar::BOOL => Sort::Bool,
            Scalar::Pointer => self.logic.address_sort(),
            _ => Sort::Int,
        }
    }

    pub(super) fn fresh(&mut self, sort: Sort) -> TermId {
        self.logic.terms.variable("any", sort)
    }

    /// Any value of a type.
    pub(super) fn arbitrary(&mut self, ty: Scalar) -> Value {
        let term = self.fresh(self.sort_of(ty));
        let fits = self.in_range(ty, term);
        self.define(fits);
        self.plain(term)
    }

    /// The content of a place that has none, shaped like another.
    pub(super) fn unwritten(&mut self, like: Content) -> Content {
        [self.fresh(self.logic.terms.sort(like[0])), self.zero, Terms::FALSE]
    }

    pub(super) fn initial_state(&mut self) -> Result<State, Stop> {
        let program = self.program;
        let mut state = State {
            guard: Terms::TRUE,
            places: vec![None; self.result_place() + 1],
            memory: self.given_memory()?,
            marks: program.theory.marks.iter().map(|_| None).collect(),
            checked: Vec::new(),
        };
        self.start = state.memory.clone();
        self.constrain_cells(&state);
        self.make_statics(&mut state)?;
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                let value = self.evaluate(&state, initial);
                state.set(id.index(), value);
            }
        }
        Ok(state)
    }

    /// The state of the executions of both. A place that `is_needed` denies may lose its content.
    pub(super) fn merge(
        &mut self,
        mut state: State,
        mut other: State,
        is_needed: &dyn Fn(usize) -> bool,
    ) -> State {
        let guard = state.guard;
        for (place, (own, others)) in state.places.iter_mut().zip(other.places).enumerate() {
            if let Some(like) = own.or(others).filter(|_| *own != others) {
                *own = is_needed(place).then(|| {
                    let [a, b] =
                        [*own, others].map(|it| it.unwrap_or_else(|| self.unwritten(like)));
                    std::array::from_fn(|word| self.logic.terms.ite(guard, a[word], b[word]))
                });
            }
        }
        self.merge_memory(guard, &mut state.memory, &mut other.memory);
        for (own, others) in state.marks.iter_mut().zip(other.marks) {
            *own = own.take().zip(others).map(|(mut own, others)| {
                if !Rc::ptr_eq(&own, &others) {
                    self.merge_memory(guard, Rc::make_mut(&mut own), &mut (*others).clone());
                }
                own
            });
        }
        state.checked.retain(|address| other.checked.contains(address));
        state.guard = self.logic.terms.or(guard, other.guard);
        self.work += state.places.len() as u64;
        state
    }

    fn merge_memory(&mut self, guard: TermId, memory: &mut Memory, other: &mut Memory) {
        self.pad(memory);
        self.pad(other);
        for (own, &others) in memory.fields.iter_mut().zip(&other.fields) {
            *own = self.logic.choose(guard, *own, others);
        }
        for (own, &others) in memory.words.iter_mut().zip(&other.words) {
            *own = self.logic.terms.ite(guard, *own, others);
        }
        if memory.version != other.version {
            self.touch(memory);
        }
    }
}
