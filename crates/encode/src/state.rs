//! Symbolic states, and how two become one.
//!
//! All of a state is in persistent maps, so a copy is free and a merge costs what differs.

use std::rc::Rc;

use invar_base::IndexMap;
use invar_ir::{FunctionId, ObjectId, Scalar, Stream, VarId, VariableStorage};
use invar_lattices::Map;
use invar_smt::terms::{TermId, Terms};

use crate::memory::{Marks, Memory};
use crate::path::Path;
use crate::pointers::NOWHERE;
use crate::value::Value;
use crate::{Encoder, Location, Part};

/// The executions that have got to a location, and the values that they have there.
#[derive(Clone)]
pub struct State {
    pub location: Location,
    pub path: Path,
    pub(crate) globals: Map<Value>,
    pub(crate) frame: Frame,
    /// The frames of the calls that are waiting, by depth.
    pub(crate) callers: Map<Frame>,
    /// At a return, what is returned.
    pub(crate) result: Option<Value>,
    pub(crate) memory: Memory,
    pub(crate) marks: Marks,
    /// In the context of a recursive function, the parts as they were on entry to it.
    pub(crate) old: Rc<IndexMap<Part, TermId>>,
}

/// The variables of one call, and the blocks that its pooled objects have. A variable that is
/// absent is dead, or else unwritten and not yet read.
#[derive(Clone, Default)]
pub(crate) struct Frame(pub Map<Value>);

impl PartialEq for Frame {
    fn eq(&self, other: &Self) -> bool {
        self.0.differences(&other.0).is_empty()
    }
}

const FIRST_OBJECT: u64 = 1 << 32;

pub(crate) fn variable_key(variable: VarId) -> u64 {
    variable.raw().into()
}

pub(crate) fn object_key(object: ObjectId) -> u64 {
    FIRST_OBJECT + u64::from(object.raw())
}

impl Encoder<'_> {
    /// A state with no variables and no memory.
    pub(crate) fn blank_state(&mut self) -> State {
        let (globals, frame, callers, marks, old) = Default::default();
        let (location, path, memory) =
            (self.entry_of(FunctionId::new(0)), Path::START, self.empty_memory());
        State { location, path, globals, frame, callers, result: None, memory, marks, old }
    }

    /// The map that has a variable of the innermost call.
    pub(crate) fn home<'s>(&self, state: &'s mut State, variable: VarId) -> &'s mut Map<Value> {
        match self.program.variables.get(variable).map(|it| it.storage) {
            Some(VariableStorage::Global { .. }) => &mut state.globals,
            _ => &mut state.frame.0,
        }
    }

    /// `None` makes it unwritten.
    pub(crate) fn assign(&mut self, state: &mut State, variable: VarId, value: Option<Value>) {
        self.work += 10;
        let is_needed = self.outline.holders.variables[variable].is_read
            || self.outline.has_leak_checks && self.outline.map.variables[variable].is_some();
        match value.filter(|_| is_needed) {
            Some(value) => self.home(state, variable).insert(variable_key(variable), value),
            None => self.home(state, variable).remove(variable_key(variable)),
        }
    }

    /// What a variable that is absent holds.
    pub(crate) fn unwritten(&mut self, variable: VarId) -> Value {
        let ty = self.program.variables[variable].ty;
        if !self.outline.holders.variables[variable].may_be_unwritten {
            return self.zero(ty);
        }
        let stream = Some(Stream::UnwrittenVariable(variable));
        Value { written: Terms::FALSE, ..self.any_value(ty, "unwritten", stream) }
    }

    /// `kept` lists the variables that matter, if not all do.
    fn choose_values(
        &mut self,
        condition: TermId,
        then: &Map<Value>,
        otherwise: &Map<Value>,
        kept: Option<&[VarId]>,
    ) -> Map<Value> {
        let mut merged = then.clone();
        for key in then.differences(otherwise) {
            self.work += 20;
            let variable = (key < FIRST_OBJECT).then(|| VarId::from_raw(key as u32));
            if variable
                .zip(kept)
                .is_some_and(|(variable, kept)| kept.binary_search(&variable).is_err())
            {
                merged.remove(key);
                continue;
            }
            let [a, b] = [then, otherwise].map(|side| match (side.get(key), variable) {
                (Some(&value), _) => value,
                (None, Some(variable)) => self.unwritten(variable),
                (None, None) => self.start_of(self.reserved[NOWHERE]),
            });
            let ty =
                variable.map_or(Scalar::Pointer, |variable| self.program.variables[variable].ty);
            merged.insert(key, self.choose_value(ty, condition, a, b));
        }
        merged
    }

    /// All of `then` or of `otherwise`, but for the path.
    pub(crate) fn choose_state(
        &mut self,
        condition: TermId,
        mut then: State,
        otherwise: State,
    ) -> State {
        let kept = self.kept(then.location, false);
        then.globals = self.choose_values(condition, &then.globals, &otherwise.globals, None);
        then.frame.0 =
            self.choose_values(condition, &then.frame.0, &otherwise.frame.0, Some(&kept));
        let mut differing = then.callers.differences(&otherwise.callers);
        let mut site = then.location;
        while let Some(caller) = self.caller(site).filter(|_| !differing.is_empty()) {
            site = caller;
            let depth = self.depth(site).into();
            if differing.pop_if(|last| *last == depth).is_some() {
                let [a, b] = [&then, &otherwise]
                    .map(|it| it.callers.get(depth).cloned().unwrap_or_default());
                let kept = self.kept(site, true);
                then.callers
                    .insert(depth, Frame(self.choose_values(condition, &a.0, &b.0, Some(&kept))));
            }
        }
        let ty = self.program.functions[self.function(then.location)].result;
        if let (Some(a), Some(b), Some(ty)) = (then.result, otherwise.result, ty) {
            then.result = Some(self.choose_value(ty, condition, a, b));
        }
        then.marks = self.choose_marks(condition, &then.marks, &otherwise.marks);
        then.memory = self.choose_memory(condition, then.memory, otherwise.memory);
        then
    }
}
