//! What each statement does to a symbolic state.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::*;
use invar_reach::{Sort, TermId, Terms};

use super::writes::Source;
use super::{Draw, Machine, Mode, State, Stop, Value};

impl Machine<'_> {
    /// The state after it, unless no execution goes on.
    pub(super) fn execute(
        &mut self,
        mut state: State,
        statement: &Statement,
    ) -> Result<Option<State>, Stop> {
        let program = self.program;
        match *statement {
            Statement::Assign(target, value) => {
                let value = self.evaluate(&state, value);
                state.set(target.index(), value);
            }
            Statement::Unset(target) => state.places[target.index()] = None,
            Statement::Input(target, site) => {
                if program.inputs[site].ty == Scalar::Pointer && self.is_external(site) {
                    self.add_any_cells(&mut state);
                }
                let value = self.draw(&state, site);
                state.set(target.index(), value);
            }
            Statement::Store { address, access, value } => {
                let (to, source) =
                    (self.evaluate(&state, address), self.source(&state, access, value));
                let length = self.logic.terms.int(self.bytes(access));
                self.write_validly(&mut state, to, length, source);
            }
            Statement::Copy { to, from, length } => self.copy(&mut state, to, from, length),
            Statement::Fill { to, byte, length } => {
                let [to, byte, length] = [to, byte, length].map(|it| self.evaluate(&state, it));
                let source = if byte.term == self.zero {
                    Source::Zeros
                } else {
                    Source::Bytes { are_written: true }
                };
                self.write_validly(&mut state, to, length.term, source);
            }
            Statement::Havoc { to, length, input } => {
                self.havoc(&mut state, to, length);
                if self.is_external(input) {
                    self.add_any_cells(&mut state);
                }
            }
            Statement::Enter { object, size } => {
                self.leave(&mut state, object);
                let size = self.evaluate(&state, size).term;
                let start = self.make_block(&mut state, size, false)?;
                state.set(self.place_of(object), start);
            }
            Statement::Leave(object) => self.leave(&mut state, object),
            Statement::Seal(pointer) => {
                let address = self.evaluate(&state, pointer).term;
                let block = self.blocks.iter().find(|block| block.address == address);
                let first = block.ok_or("it makes memory read-only")?.first;
                self.pad(&mut state.memory);
                state.memory.words[first + 1] = Terms::FALSE;
                self.touch(&mut state.memory);
            }
            Statement::Allocate { result, size, site } => {
                let size = self.evaluate(&state, size).term;
                let start = self.allocate(&mut state, size, &program.allocations[site])?;
                state.set(result.index(), start);
            }
            Statement::Free(pointer) => {
                let pointer = self.evaluate(&state, pointer);
                let mut cases = vec![self.logic.is_null(pointer.term)];
                let holders = self.holders(&state.memory, pointer.term);
                cases.extend(holders.iter().filter(|it| self.is_heap(it.0)).map(|it| it.1));
                let parts = [
                    self.logic.terms.any(&cases),
                    self.logic.terms.equal(pointer.offset, self.zero),
                ];
                let is_valid = self.logic.terms.all(&parts);
                self.rely_on(&state, is_valid);
                self.release(&mut state, pointer.term, true);
            }
            Statement::Call { result, callee: Callee::Direct(callee), ref arguments, .. } => {
                return self.enter(state, result, callee, arguments);
            }
            Statement::Call { .. } => return Err("it calls a function through a pointer"),
            Statement::Print(ref print) => {
                if matches!(print.sink, Sink::Memory { .. }) {
                    return Err("it prints to memory");
                }
                if let Some(length) = print.length {
                    let value = self.arbitrary(program.variables[length].ty);
                    state.set(length.index(), value);
                }
            }
            Statement::Mark(mark) => state.marks[mark] = Some(Rc::new(state.memory.clone())),
            Statement::Assume(condition) => {
                let holds = self.evaluate(&state, condition).term;
                self.assume(&state, holds);
                return Ok((holds != Terms::FALSE).then_some(state));
            }
            Statement::Check { check, holds, .. } => return Ok(self.check(state, check, holds)),
            Statement::Unsupported { .. } if self.is_searching() => return Ok(None),
            Statement::Unsupported { check, effect } => {
                self.oblige(&state, Some(check), Terms::FALSE, false);
                if effect != UnknownEffect::Nothing {
                    self.oblige(&state, None, Terms::FALSE, false);
                    return Ok(None);
                }
            }
        }
        Ok(Some(state))
    }

    /// Whether a function with no body chooses an input. What stands in for a body that Invar has
    /// seen is in the user's function, or in one with an end of its own.
    fn is_external(&self, site: InputId) -> bool {
        let function = self.stack.last().map(|&id| &self.program.functions[id]);
        match self.program.inputs[site].source {
            InputSource::Result(_) | InputSource::Written(..) => true,
            InputSource::Anywhere => function.is_some_and(|it| {
                it.origin != Origin::User && it.nodes.iter().all(|node| node.role != Role::End)
            }),
            _ => false,
        }
    }

    fn draw(&mut self, state: &State, site: InputId) -> Value {
        let input = &self.program.inputs[site];
        let value = self.arbitrary(input.ty);
        if let Some((least, greatest)) = input.range.clone().filter(|_| input.ty.is_integer()) {
            let number = self.integer(value.term);
            let is_allowed = self.between(least, number, greatest);
            self.assume(state, is_allowed);
        }
        if input.source == InputSource::Anywhere {
            self.anywhere.push(value.term);
        } else if input.ty == Scalar::Pointer {
            self.chosen.push(value.term);
        } else if input.ty.is_integer() {
            self.record.draws.push(Draw {
                guard: state.guard,
                site,
                value: value.term,
                kind: None,
            });
        }
        value
    }

    fn check(&mut self, mut state: State, check: CheckId, condition: ExprId) -> Option<State> {
        let (exprs, holds) = (&self.program.exprs, self.evaluate(&state, condition).term);
        let is_formula = exprs.has_logic(condition);
        self.oblige(&state, Some(check), holds, is_formula);
        if is_formula && self.mode == Mode::Proving && holds != Terms::TRUE {
            // Most proofs are only slowed by the clauses before their own.
            let stand_in = self.fresh(Sort::Bool);
            self.record.passed.push((stand_in, holds));
            self.assume(&state, stand_in);
        } else {
            self.assume(&state, holds);
        }
        if let ExprKind::InBounds { address, length } = exprs[condition].kind
            && exprs.as_int(length).is_some()
            && !is_formula
        {
            // Later loads through it need not ask what it is.
            let [address, length] = [address, length].map(|it| self.evaluate(&state, it));
            let mut holders = self.holders(&state.memory, address.term);
            holders.retain(|it| self.is_inside(it.0, address.offset, length.term) != Terms::FALSE);
            if let [(holder, is_it)] = holders[..]
                && !state.checked.contains(&(address.term, holder))
            {
                self.rely_on(&state, is_it);
                state.checked.push((address.term, holder));
            }
        }
        (holds != Terms::FALSE).then_some(state)
    }

    fn enter(
        &mut self,
        mut state: State,
        result: Option<VarId>,
        callee: FunctionId,
        arguments: &[ExprId],
    ) -> Result<Option<State>, Stop> {
        let arguments: Vec<Value> = arguments.iter().map(|&it| self.evaluate(&state, it)).collect();
        let place = self.result_place();
        if self.mode == Mode::Starting && callee == self.subject {
            let premise = self.premise(&state);
            self.called = Some(self.logic.terms.or(self.called.unwrap_or(Terms::FALSE), premise));
            return Ok(None);
        } else if self.given.is_some_and(|given| given.builder == callee) {
            state.set(place, self.plain(self.logic.null()));
        } else if self.kinds.iter().any(|kind| kind.given.pick == callee) {
            state.set(place, self.pick(&state, callee, arguments[1].term));
        } else if let Some(returned) = self.call(state, callee, &arguments)? {
            state = returned;
        } else {
            return Ok(None);
        }
        let content = state.places[place].take();
        result.into_iter().for_each(|result| state.places[result.index()] = content);
        Ok(Some(state))
    }

    /// Null, a given cell of the function's type, or a pointer to nowhere.
    fn pick(&mut self, state: &State, function: FunctionId, number: TermId) -> Value {
        let address = self.logic.address();
        let mut others: Vec<TermId> = self.other_blocks().collect();
        others.iter_mut().for_each(|block| *block = self.logic.terms.equal(address, *block));
        for kind in self.kinds.iter().filter(|kind| kind.given.pick != function) {
            others.push(self.logic.read(state.memory.fields[kind.set], address));
        }
        let is_other = self.logic.terms.any(&others);
        let is_own = self.logic.terms.not(is_other);
        self.assume(state, is_own);
        if let Some(draw) = self.record.draws.iter_mut().rfind(|draw| draw.value == number) {
            draw.value = address;
            draw.kind = self.kinds.iter().position(|kind| kind.given.pick == function);
        }
        self.plain(address)
    }

    pub(super) fn leave(&mut self, state: &mut State, object: ObjectId) {
        if let Some(start) = state.value(self.place_of(object)) {
            self.release(state, start.term, false);
        }
    }

    fn allocate(
        &mut self,
        state: &mut State,
        size: TermId,
        site: &AllocationSite,
    ) -> Result<Value, Stop> {
        let known = self.logic.terms.as_number(size);
        let mut kinds = (0..self.kinds.len()).filter(|&kind| {
            let cell = &self.kinds[kind].given.cell;
            cell.is_made_by(site) && known.is_none_or(|size| *size == Int::from(cell.size))
        });
        match (kinds.next(), kinds.next(), site.lifetime) {
            (None, _, Lifetime::Heap { .. }) => self.make_block(state, size, true),
            (Some(kind), None, Lifetime::Heap { .. }) if known.is_some() => {
                Ok(self.make_cell(state, kind))
            }
            _ => Err("it allocates memory that may or may not be a cell"),
        }
    }
}
