//! Calls and returns: inlined, split over a pointer's targets, or handed to a summary.

use std::rc::Rc;

use invar_ir::*;
use invar_smt::terms::{Sort, Terms};

use super::{Call, Harm, Limit, Location, Outcome, Recursion};
use crate::axioms::{Law, Meaning};
use crate::outline::{Site, accepts};
use crate::pointers::fixed_base;
use crate::state::Frame;
use crate::value::Value;
use crate::{Encoder, Precision, State};

impl Encoder<'_> {
    pub(super) fn call(
        &mut self,
        mut state: State,
        statement: &Statement,
        recursion: Recursion,
        outcome: &mut Outcome,
        next: &mut Vec<State>,
    ) {
        let (program, outline) = (self.program, Rc::clone(&self.outline));
        let Statement::Call { result, callee, ref arguments, .. } = *statement else { return };
        let values: Vec<Value> =
            arguments.iter().map(|&id| self.evaluate(&mut state, &program.exprs, id)).collect();
        let (target, mismatch) = match callee {
            Callee::Pointer { target, mismatch } => {
                (self.address_of(&mut state, &program.exprs, target), mismatch)
            }
            Callee::Direct(function) => {
                self.note_limits(&state, outcome);
                return next.push(self.enter(state, function, &values, recursion, outcome));
            }
        };
        self.note_limits(&state, outcome);
        let (pointer, is_level) = (target.pointer, self.is_zero(target.pointer.number));
        for &site in target.target.map_or(&[][..], |it| &outline.map.regions[it.region].sites) {
            let Site::Function(function) = Site::of(program, site) else { continue };
            let base = self.terms.int(fixed_base(site));
            let is_there = self.same_base(pointer.base, base);
            let is_it = self.terms.and(is_there, is_level);
            let path = self.restricted(state.path, is_it);
            if path.is_dead() {
                continue;
            }
            let taken = State { path, ..state.clone() };
            if accepts(program, function, arguments, result) {
                next.push(self.enter(taken, function, &values, recursion, outcome));
            } else {
                self.unsupported(&mut taken.clone(), mismatch, UnknownEffect::Everything, outcome);
            }
            let is_other = self.terms.not(is_it);
            self.assume(&mut state, is_other);
        }
        // A run is never given a pointer to a function.
        let is_foreign = self.is_foreign(pointer.base);
        if is_foreign != Terms::FALSE && !state.path.is_dead() {
            let is_entangled = self.is_entangled();
            let is_unknown = self.terms.and(is_foreign, is_entangled);
            self.hazard(&state, Harm::Limit(Limit::UnknownCallee), is_unknown, outcome);
        }
        if !state.path.is_dead() {
            if let Some(result) = result {
                let ty = program.variables[result].ty;
                let value = self.any_value(ty, "invalid", Some(Stream::InvalidRead));
                let value = self.seen(&mut state, ty, value);
                self.assign(&mut state, result, Some(value));
            }
            next.push(State { location: state.location.next(), ..state });
        }
    }

    fn enter(
        &mut self,
        mut state: State,
        function: FunctionId,
        arguments: &[Value],
        recursion: Recursion,
        outcome: &mut Outcome,
    ) -> State {
        let is_summarised =
            recursion == Recursion::Summarised && self.outline.is_recursive(function);
        let caller = is_summarised.then(|| state.clone());
        if is_summarised {
            (state.callers, state.frame, state.marks) = Default::default();
        } else {
            let frame = std::mem::take(&mut state.frame);
            state.callers.insert(self.depth(state.location).into(), frame);
        }
        state.location = self.called(Some(state.location).filter(|_| !is_summarised), function);
        for (&parameter, &argument) in
            self.program.functions[function].parameters.iter().zip(arguments)
        {
            self.assign(&mut state, parameter, Some(argument));
        }
        let Some(mut caller) = caller else { return state };

        // The callee may never return, and its own context does not have the caller's blocks' roots.
        self.look_for_leaks(&caller, outcome);
        self.settle(&mut state);
        self.remember_entry(&mut state);
        let mut exit = self.after_call(&state, &mut caller);
        let meaning = Meaning { law: Law::None, precision: Precision::Approximate, stream: None };
        let (site, returns) = (caller.location, self.variable("returns", Sort::Bool, meaning));
        self.assume(&mut caller, returns);
        exit.path = caller.path;
        self.receive(&mut caller, exit.result);
        outcome.calls.push(Call { site, entry: state, exit, returns });
        caller
    }

    /// The state in which the innermost call has returned.
    pub(super) fn returned(&mut self, mut state: State, result: Option<Value>) -> State {
        self.leave_call(&mut state);
        self.forget_marks(&mut state);
        let ty = self.program.functions[self.function(state.location)].result;
        // A missing result is drawn from the stream of the variable that receives it.
        let receiver =
            self.caller(state.location).and_then(|call| self.statement_at(call).target());
        state.result = match (result, ty, receiver) {
            (None, Some(_), Some(receiver)) => {
                Some(Value { written: Terms::FALSE, ..self.unwritten(receiver) })
            }
            (None, Some(ty), None) => {
                Some(Value { written: Terms::FALSE, ..self.any_value(ty, "unwritten", None) })
            }
            _ => result,
        };
        State { location: state.location.at(Location::RETURN), ..state }
    }

    pub(crate) fn statement_at(&self, location: Location) -> &Statement {
        &self.program.functions[self.function(location)].nodes[location.node].statements
            [location.index as usize]
    }

    pub(super) fn resume_caller(&mut self, mut state: State) -> Option<State> {
        state.location = self.caller(state.location)?;
        let depth = self.depth(state.location).into();
        state.frame = state.callers.get(depth).map_or_else(Frame::default, Frame::clone);
        state.callers.remove(depth);
        let result = state.result.take();
        self.receive(&mut state, result);
        Some(state)
    }

    /// Finishes the call statement that a state is at.
    fn receive(&mut self, state: &mut State, result: Option<Value>) {
        if let Some(variable) = self.statement_at(state.location).target() {
            self.assign(state, variable, result);
        }
        state.location = state.location.next();
    }
}
