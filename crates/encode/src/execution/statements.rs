//! The meaning of each statement and exit: the one semantics of all engines and of the checker.

use invar_base::Int;
use invar_ir::*;
use invar_lattices::Interval;
use invar_smt::terms::{TermId, Terms};

use super::{Harm, Hazard, Limit, Location, Outcome, Recursion};
use crate::axioms::{Law, Meaning};
use crate::memory::Content;
use crate::numbers::{EXACT, Number};
use crate::outline::{Placement, Site, forgotten_block};
use crate::path::Draw;
use crate::state::object_key;
use crate::value::Value;
use crate::{Encoder, Precision, State};

impl Encoder<'_> {
    /// Runs a state to the end of its node or into a call, and gives the states that follow. Their
    /// paths exclude each other. At the return of a root there are none.
    pub fn step(
        &mut self,
        mut state: State,
        recursion: Recursion,
        outcome: &mut Outcome,
    ) -> Vec<State> {
        self.work += 15;
        // The merge that made the state may have met some.
        self.note_limits(&state, outcome);
        let (function, mut next) =
            (&self.program.functions[self.function(state.location)], Vec::new());
        let Some(node) = function.nodes.get(state.location.node) else {
            return Vec::from_iter(self.resume_caller(state));
        };
        self.scratch.loads.clear();
        while let Some(statement) = node.statements.get(state.location.index as usize) {
            if let Statement::Call { .. } = statement {
                self.call(state, statement, recursion, outcome, &mut next);
                return next;
            }
            self.statement(&mut state, statement, outcome);
            self.note_limits(&state, outcome);
            if state.path.is_dead() {
                return next;
            }
            state.location = state.location.next();
        }
        self.exit(state, &node.exit, outcome, &mut next);
        next
    }

    pub(super) fn hazard(
        &mut self,
        state: &State,
        harm: Harm,
        condition: TermId,
        outcome: &mut Outcome,
    ) {
        let path = self.restricted(state.path, condition);
        outcome.hazards.extend((!path.is_dead()).then_some(Hazard { harm, path }));
    }

    pub(super) fn note_limits(&mut self, state: &State, outcome: &mut Outcome) {
        for (limit, condition) in std::mem::take(&mut self.scratch.limits) {
            self.hazard(state, Harm::Limit(limit), condition, outcome);
        }
    }

    /// Adds a hazard for each block that may have been lost. A step does so wherever an execution
    /// may end. Whoever runs a state round a cycle for ever must do so on the way.
    pub fn look_for_leaks(&mut self, state: &State, outcome: &mut Outcome) {
        if self.outline.has_leak_checks && !state.location.is_return() {
            for (check, condition) in self.leaks(state) {
                self.hazard(state, Harm::Check(check), condition, outcome);
            }
        }
    }

    /// Keeps the executions in which a condition has this truth, of which `term` says that.
    fn keep(&mut self, state: &mut State, condition: ExprId, holds: bool, term: TermId) {
        let is_possible =
            self.terms.as_bool(term).unwrap_or_else(|| self.narrow(state, condition, holds));
        self.assume(state, if is_possible { term } else { Terms::FALSE });
    }

    fn statement(&mut self, state: &mut State, statement: &Statement, outcome: &mut Outcome) {
        let (program, exprs) = (self.program, &self.program.exprs);
        match *statement {
            Statement::Mark(mark) => self.mark(state, mark),
            Statement::Assume(condition) | Statement::Check { holds: condition, .. } => {
                let holds = self.truth(state, exprs, condition);
                self.note_limits(state, outcome);
                let fails = self.terms.not(holds);
                if let Statement::Check { check, .. } = *statement {
                    outcome.reached.push((check, state.path));
                    outcome.states.extend(
                        (self.keeps_states && fails != Terms::FALSE).then(|| state.clone()),
                    );
                    self.hazard(state, Harm::Check(check), fails, outcome);
                }
                if holds != Terms::TRUE && self.outline.has_leak_checks {
                    let path = self.restricted(state.path, fails);
                    self.look_for_leaks(&State { path, ..state.clone() }, outcome);
                }
                self.keep(state, condition, true, holds);
                if let Statement::Assume(_) = statement {
                    self.identify(state, condition);
                }
                return;
            }
            Statement::Assign(variable, value) => {
                let value = self.evaluate(state, exprs, value);
                self.assign(state, variable, Some(value));
            }
            Statement::Unset(variable) => self.assign(state, variable, None),
            Statement::Input(variable, input) => {
                let value = self.input(state, input);
                self.assign(state, variable, Some(value));
            }
            Statement::Store { address, access, value } => {
                let (address, value) =
                    (self.address_of(state, exprs, address), self.evaluate(state, exprs, value));
                self.store(state, address, access, value);
            }
            Statement::Copy { to, from, length } => {
                let (to, from) =
                    (self.address_of(state, exprs, to), self.address_of(state, exprs, from));
                let length = self.integer(state, exprs, length);
                self.overwrite(state, to, Some(length), Content::Copy(from));
            }
            Statement::Fill { to, byte, length } => {
                let (to, byte) =
                    (self.address_of(state, exprs, to), self.evaluate(state, exprs, byte));
                let length = self.integer(state, exprs, length);
                self.overwrite(state, to, Some(length), Content::Byte(byte.number));
            }
            Statement::Havoc { to, length, .. }
                if forgotten_block(program, statement).is_some() =>
            {
                let pointer = forgotten_block(program, statement).unwrap_or(to);
                let address = self.address_of(state, exprs, pointer);
                let length = length.map(|length| self.integer(state, exprs, length));
                let is_empty = length.map_or(Terms::FALSE, |length| self.is_zero(length));
                self.forget_block(state, address, is_empty);
            }
            Statement::Havoc { to, length, input } => {
                let to = self.address_of(state, exprs, to);
                let length = length.map(|length| self.integer(state, exprs, length));
                self.overwrite(state, to, length, Content::Arbitrary(Some(Stream::Site(input))));
                self.note_havoc(state, input, to);
            }
            Statement::Enter { object, size } => {
                let size = self.integer(state, exprs, size);
                self.leave(state, object);
                let start = self.create(state, Site::Object(object), size);
                if self.outline.sites[Site::Object(object).id(program)].placement
                    == Placement::Pooled
                {
                    state.frame.0.insert(object_key(object), start);
                }
            }
            Statement::Leave(object) => self.leave(state, object),
            Statement::Seal(pointer) => {
                let address = self.address_of(state, exprs, pointer);
                self.seal(state, address);
            }
            Statement::Allocate { result, size, site } => {
                let size = self.integer(state, exprs, size);
                let start = self.create(state, Site::Allocation(site), size);
                outcome
                    .reached
                    .extend(Site::Allocation(site).leak(program).map(|check| (check, state.path)));
                self.assign(state, result, Some(start));
            }
            Statement::Free(pointer) => {
                let address = self.address_of(state, exprs, pointer);
                self.free(state, address);
            }
            Statement::Print(ref print) => self.print(state, print),
            Statement::Unsupported { check, effect } => {
                self.unsupported(state, check, effect, outcome)
            }
            Statement::Call { .. } => unreachable!("a call ends a step"),
        }
        self.scratch.loads.clear();
    }

    fn input(&mut self, state: &mut State, input: InputId) -> Value {
        let InputSite { ty, ref range, ref name, .. } = self.program.inputs[input];
        let mut value = self.any_value(ty, name, None);
        if let (Some(symbol), false) =
            (self.terms.as_variable(value.number.term), ty == Scalar::Pointer)
        {
            let mut law = Law::Range(self.number_type(ty));
            if let Some((least, greatest)) = range.as_ref().filter(|_| ty.is_integer()) {
                let number = Number { range: Interval::ALL, ..self.exact(ty, value.number) };
                law = Law::Formula(self.between(number, least, greatest));
                let range =
                    Interval::new(Interval::of_int(least).low(), Interval::of_int(greatest).high());
                value.number = value.number.within(range);
            }
            self.symbols
                .meanings
                .insert(symbol, Meaning { law, precision: Precision::Exact, stream: None });
        }
        let (stream, number, base) = (Some(Stream::Site(input)), value.number.term, value.base);
        self.record(state, Draw { stream, guard: Terms::TRUE, ty, number, base });
        value
    }

    /// Only the length of the text is followed, and that exactly only for characters and strings.
    fn print(&mut self, state: &mut State, print: &Print) {
        let (exprs, ty) = (&self.program.exprs, Scalar::signed(32));
        let is_read = |variable| self.outline.holders.variables[variable as VarId].is_read;
        if !matches!(print.sink, Sink::Memory { .. }) && !print.length.is_some_and(is_read) {
            return;
        }
        let [width, precision] =
            [print.width, print.precision].map(|id| self.integer(state, exprs, id));
        let text = match print.conversion {
            b'c' => self.whole(1),
            b's' if precision.range.low() >= 0 => precision,
            conversion => {
                // Besides the digits that a precision asks for: a sign, a prefix and the others.
                let rest = match conversion {
                    b'd' | b'u' => 2 + i128::from(self.bits_of(exprs[print.value].ty)) * 31 / 100,
                    b'o' | b'x' | b'X' | b'p' => {
                        3 + i128::from(self.bits_of(exprs[print.value].ty)) / 3
                    }
                    b's' => i32::MAX.into(),
                    _ => 5000,
                };
                let (any, zero) = (self.unknown_number(ty), self.whole(0));
                let is_bounded = !matches!(exprs[print.value].ty, Scalar::Unbounded { .. });
                let most = self.whole(if is_bounded {
                    rest + precision.range.high().max(0)
                } else {
                    i32::MAX.into()
                });
                let any = self.extreme(any, zero, true);
                self.extreme(any, most, false)
            }
        };
        let length = self.extreme(width, text, true);
        if let Sink::Memory { to, capacity } = print.sink {
            let (to, capacity) =
                (self.address_of(state, exprs, to), self.integer(state, exprs, capacity));
            let taken = self.extreme(length, capacity, false);
            self.overwrite(state, to, Some(taken), Content::Arbitrary(None));
        }
        if let Some(variable) = print.length {
            let length = self.convert(length, EXACT, ty);
            self.assign(state, variable, Some(self.plain(length)));
        }
    }

    /// Reports a construct that cannot be modelled, and suffers its effect.
    pub(super) fn unsupported(
        &mut self,
        state: &mut State,
        check: CheckId,
        effect: UnknownEffect,
        outcome: &mut Outcome,
    ) {
        outcome.reached.push((check, state.path));
        self.hazard(state, Harm::Check(check), Terms::TRUE, outcome);
        self.look_for_leaks(state, outcome);
        match effect {
            UnknownEffect::Nothing => {}
            UnknownEffect::Everything => {
                self.hazard(state, Harm::Limit(Limit::UnknownCode), Terms::TRUE, outcome);
                self.assume(state, Terms::FALSE);
            }
            UnknownEffect::Memory => {
                (state.memory.scrambled, state.memory.ravaged) = (Terms::TRUE, Terms::TRUE);
                self.outdate_contents(state);
                self.outdate_lives(state);
                for (key, _) in state.globals.clone().iter() {
                    let ty = self.program.variables[VarId::from_raw(key as u32)].ty;
                    state.globals.insert(key, self.any_value(ty, "unknown", None));
                }
                self.look_for_leaks(state, outcome);
            }
        }
    }

    /// Whether a node is on a short cycle that does nothing, which is as good as the end.
    fn idles(&self, location: Location) -> bool {
        let nodes = &self.program.functions[self.function(location)].nodes;
        let after = |&id: &NodeId| match nodes[id].exit {
            Exit::Goto(next) if nodes[id].statements.is_empty() => Some(next),
            _ => None,
        };
        std::iter::successors(after(&location.node), after).take(4).any(|id| id == location.node)
    }

    fn exit(
        &mut self,
        mut state: State,
        exit: &Exit,
        outcome: &mut Outcome,
        next: &mut Vec<State>,
    ) {
        let (exprs, here) = (&self.program.exprs, state.location);
        match *exit {
            Exit::Goto(_) if self.idles(here) => self.look_for_leaks(&state, outcome),
            Exit::Goto(target) => next.push(State { location: here.at(target), ..state }),
            Exit::Branch { condition, then, otherwise } => {
                let holds = self.truth(&mut state, exprs, condition);
                self.note_limits(&state, outcome);
                if let Some(holds) = self.terms.as_bool(holds) {
                    return next.push(State {
                        location: here.at(if holds { then } else { otherwise }),
                        ..state
                    });
                }
                for (mut state, target, truth) in
                    [(state.clone(), then, true), (state, otherwise, false)]
                {
                    let term = self.terms.literal(holds, truth);
                    self.keep(&mut state, condition, truth, term);
                    next.push(State { location: here.at(target), ..state });
                }
            }
            Exit::Switch { value, ref cases, default } => {
                let number = self.integer(&mut state, exprs, value);
                self.note_limits(&state, outcome);
                let first = number.known().map_or(0, |known| {
                    cases.partition_point(|case| case.greatest < Int::from(known))
                });
                for case in &cases[first..] {
                    let is_it = self.between(number, &case.least, &case.greatest);
                    if is_it != Terms::FALSE {
                        let range = Interval::new(
                            Interval::of_int(&case.least).low(),
                            Interval::of_int(&case.greatest).high(),
                        );
                        let mut taken = State { location: here.at(case.target), ..state.clone() };
                        let is_possible = self.narrow_to(&mut taken, value, &|_| Some(range));
                        self.assume(&mut taken, if is_possible { is_it } else { Terms::FALSE });
                        next.push(taken);
                    }
                    let is_other = self.terms.not(is_it);
                    self.assume(&mut state, is_other);
                    if number.known().is_some() {
                        break;
                    }
                }
                next.push(State { location: here.at(default), ..state });
            }
            Exit::Return(value) => {
                let result = value.map(|value| self.evaluate(&mut state, exprs, value));
                self.note_limits(&state, outcome);
                if self.caller(here).is_none() && !self.outline.is_recursive(self.function(here)) {
                    return self.look_for_leaks(&state, outcome);
                }
                next.push(self.returned(state, result));
            }
            Exit::Halt(_) => self.look_for_leaks(&state, outcome),
        }
        next.retain(|state| !state.path.is_dead());
    }
}
