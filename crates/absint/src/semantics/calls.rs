//! Into a call and out again.
//!
//! An *inlined* call keeps its caller's variables in the state, so its guards refine them. A
//! *summarised* one sets aside all that the callee cannot touch. That makes equal calls look equal,
//! and gives each activation of a recursive function its own locals. It may keep a copy of its
//! arguments, by which its result is related to the caller's variables.

use invar_domains::{Dimension, Feasible, Interval, Numeric, Truth, Unmatched};
use invar_ir::{ExprId, FunctionId, ObjectId, Origin, VarId, VariableStorage};

use super::lifetimes::renamed_slot;
use super::{Context, Evaluated};
use crate::memory::keys::{self, Meaning, Measure};
use crate::memory::{Base, Block, BlockName, Site, Value};
use crate::state::{Departures, State, intersect};

/// The caller's state at a summarised call.
pub struct SetAside<N> {
    caller: State<N>,
    callee: FunctionId,
}

/// Whether a call cannot read or write what a dimension stands for, because it is a variable of
/// the callers or a global that the callee never mentions.
fn is_private(cx: &Context, callee: FunctionId, dimension: Dimension) -> bool {
    let Meaning::Variable(variable) = keys::meaning(dimension) else {
        return keys::ON_ENTRY.contains(&dimension.0);
    };
    matches!(cx.program.variables[variable].storage, VariableStorage::Local(_))
        || !cx.structure.calls.footprints[callee].touches(variable)
}

/// The positions of the parameters that a summary relates its result to.
fn related_parameters(cx: &Context, callee: FunctionId) -> impl Iterator<Item = usize> {
    const MOST_RELATED: usize = 4;
    const DEEPEST_RELATED: u32 = 1;
    let parameters = cx.program.functions[callee].parameters.iter().enumerate();
    let integers = parameters.filter(|(_, it)| cx.program.variables[**it].ty.is_integer());
    // A pass that follows deep recursions has many summaries, and mostly of constants.
    let is_worth_it = cx.settings.keeps_relations && cx.settings.recursion <= DEEPEST_RELATED;
    integers.map(|each| each.0).take(if is_worth_it { MOST_RELATED } else { 0 })
}

impl<N: Numeric> State<N> {
    /// The callee is not recursive, so no argument mentions a parameter.
    pub fn enter_inlined(&mut self, cx: &Context, callee: FunctionId, arguments: &[ExprId]) {
        for (&parameter, &argument) in cx.program.functions[callee].parameters.iter().zip(arguments)
        {
            cx.charge(18);
            self.assign(cx, parameter, argument);
        }
    }

    pub fn enter_summarised(
        &mut self,
        cx: &Context,
        callee: FunctionId,
        arguments: &[ExprId],
    ) -> SetAside<N> {
        let (mut aside, function) =
            (SetAside { caller: self.clone(), callee }, &cx.program.functions[callee]);
        for (position, &argument) in arguments.iter().enumerate() {
            self.set(keys::argument(position), &self.evaluate(cx, argument));
        }
        for position in related_parameters(cx, callee) {
            let value = aside.caller.integer(cx, arguments[position]);
            aside.caller.numbers.assign(keys::argument(position), &value);
        }
        let held: Vec<_> =
            self.held_by_variables(cx).filter(|held| is_private(cx, callee, held.0)).collect();
        held.into_iter().for_each(|(_, name)| self.anchored.insert(name.key(), ()));
        self.notes = Default::default();
        self.untrack_all(&|dimension| is_private(cx, callee, dimension));
        self.slots.retain(|key| !is_private(cx, callee, Dimension(key)));
        self.keep_dimensions(cx, |dimension| !is_private(cx, callee, dimension));
        for (position, &parameter) in function.parameters.iter().enumerate() {
            let value = self.get(keys::argument(position), cx.program.variables[parameter].ty);
            self.set(keys::variable(parameter), &value);
        }
        (0..arguments.len()).for_each(|position| self.clear(keys::argument(position)));
        for position in related_parameters(cx, callee) {
            let parameter = function.parameters[position];
            let value = self.get(keys::variable(parameter), cx.program.variables[parameter].ty);
            self.numbers.assign(keys::on_entry(position), &value.into_int());
        }
        // The blocks of an outer activation make way for those of the new one.
        function
            .objects
            .iter()
            .for_each(|&object| self.retire(cx, BlockName::of_object(object), true));
        (self.departures, self.decisions) = Default::default();
        aside
    }

    fn keep_dimensions(&mut self, cx: &Context, is_kept: impl Fn(Dimension) -> bool) {
        for dimension in self.numbers.dimensions(0..=u64::MAX) {
            cx.charge(8);
            if !is_kept(dimension) {
                cx.charge(12);
                self.numbers.forget(dimension);
            }
        }
    }

    /// Stages the result, of which an integer is taken to lie in `range`, and ends the call's
    /// variables and blocks.
    pub fn leave(
        &mut self,
        cx: &Context,
        id: FunctionId,
        result: Option<ExprId>,
        range: Interval,
    ) -> Feasible {
        let function = &cx.program.functions[id];
        match result {
            Some(result) if range != Interval::ALL => {
                self.restrict(cx, result, range)?;
                self.set(keys::RESULT, &Evaluated::Int(self.integer(cx, result).within(range)));
            }
            Some(result) => self.set(keys::RESULT, &self.evaluate(cx, result)),
            None if function.origin == Origin::Generated
                && cx.program.entries.iter().any(|entry| entry.start == id) => {}
            None => {
                self.clear(keys::RESULT);
                self.refine_slot(keys::RESULT, |slot| slot.written = Truth::False);
            }
        }
        function.locals.iter().for_each(|&local| self.forget_variable(cx, local));
        function
            .objects
            .iter()
            .for_each(|&object| self.retire(cx, BlockName::of_object(object), false));
        for &site in &cx.structure.plan(id).call_sites {
            let first = BlockName::of_allocation(site, 0);
            if !cx.structure.calls.footprints[id].is_recursive {
                let names: Vec<_> = self
                    .blocks
                    .range(first.key()..=first.summary().key())
                    .map(|entry| entry.0)
                    .collect();
                names.into_iter().for_each(|key| self.retire(cx, BlockName::from_key(key), false));
            }
            self.perhaps_free(|name| name.site() == Site::Allocation(site));
        }
        Ok(())
    }

    /// Hands the staged result to the caller.
    pub fn receive(&mut self, cx: &Context, result: Option<VarId>, keeps_staged: bool) {
        if let Some(result) = result {
            let (value, written) = (
                self.get(keys::RESULT, cx.program.variables[result].ty),
                self.written(keys::RESULT),
            );
            self.set_variable(cx, result, &value);
            self.refine_slot(keys::variable(result), |slot| slot.written = written);
        }
        if !keeps_staged {
            self.clear(keys::RESULT);
        }
    }

    /// Stages the result of a call to what is no function.
    pub fn stage_any_result(&mut self, cx: &Context, result: Option<VarId>) {
        if let Some(result) = result {
            self.set(keys::RESULT, &Evaluated::from(Value::all(cx.program.variables[result].ty)));
        }
    }

    /// Gives an outer activation's block its name back. It lay in the summary meanwhile.
    fn bring_back(&mut self, cx: &Context, object: ObjectId, caller: &Self) {
        let name = BlockName::of_object(object);
        let (Some(own), Some(all)) = (caller.block(name), self.block(name.summary())) else {
            return;
        };
        let may_differ =
            cx.structure.is_exposed[object] || own.contents.pointers().next().is_some();
        let contents = if may_differ { &all.contents } else { &own.contents };
        self.blocks.insert(name.key(), Block { contents: contents.clone(), ..*own });
        let was_alone = caller.block(name.summary()).is_none();
        let bases = [Base::Block(name), Base::Block(name.summary())];
        self.rename(cx, name.summary(), if was_alone { &bases[..1] } else { &bases });
        if was_alone {
            self.blocks.remove(name.summary().key());
        }
        self.anchored.insert(name.key(), ());
    }
}

impl<N: Numeric> SetAside<N> {
    /// Completes a state in which the callee has returned with what it could not touch.
    pub fn restore(&self, cx: &Context, state: &mut State<N>) -> Feasible {
        let Self { caller, callee } = self;
        for &object in &cx.program.functions[*callee].objects {
            state.bring_back(cx, object, caller);
        }
        // The arguments are where what the callee knows meets what the caller does.
        for position in related_parameters(cx, *callee) {
            let value = state.term_of(keys::on_entry(position), Interval::ALL);
            state.numbers.assign(keys::argument(position), &value);
            state.numbers.forget(keys::on_entry(position));
        }
        let departures = std::mem::replace(&mut state.departures, caller.departures.clone());
        let mut private = caller.clone();
        private.slots.retain(|key| is_private(cx, *callee, Dimension(key)));
        for (key, &fates) in departures.possible.iter() {
            let (name, is_certain) =
                (BlockName::from_key(key), departures.certain.get(key).is_some());
            let bases = [
                (!is_certain, Base::Block(name)),
                (fates & Departures::AGED != 0, Base::Block(name.summary())),
                (fates & Departures::ENDED != 0, Base::Dead),
            ];
            let bases: Vec<Base> =
                bases.into_iter().filter_map(|(applies, base)| applies.then_some(base)).collect();
            private.slots.update(|_, slot| renamed_slot(slot, name, &bases));
            state.departures.record(key, fates, is_certain);
            cx.charge(50);
        }
        let changes_memory = cx.structure.calls.footprints[*callee].changes_memory;
        let is_kept = |dimension| match keys::meaning(dimension) {
            _ if related_parameters(cx, *callee).any(|it| keys::argument(it) == dimension) => true,
            Meaning::Variable(_) | Meaning::Staged => is_private(cx, *callee, dimension),
            Meaning::Block(name, Measure::Size) => departures.possible.get(name.key()).is_none(),
            Meaning::Cell(..) | Meaning::Block(_, Measure::Written) => !changes_memory,
            // A guard in the callee may have moved on to another terminator.
            Meaning::Block(_, Measure::Terminator) => false,
        };
        let mut untouched = caller.clone();
        untouched.untrack_all(&|dimension| !is_kept(dimension));
        state.arrays.restore(&untouched.arrays, changes_memory);
        private.keep_dimensions(cx, is_kept);
        state.slots = private
            .slots
            .merge(&state.slots, Unmatched::Keep, |_, _, returned| Some(returned.clone()));
        state.decisions = caller.decisions.clone();
        state.anchored = intersect(&state.anchored, &caller.anchored);
        state.notes = Default::default();
        state.numbers.meet(&private.numbers)?;
        related_parameters(cx, *callee).for_each(|it| state.numbers.forget(keys::argument(it)));
        Ok(())
    }
}
