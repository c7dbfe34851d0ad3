//! The general path's statements and exits.
//!
//! A statement evaluates all its operands before it changes anything, so one that is interrupted
//! by a [`Need`] can simply be run again.

use invar_base::Int;
use invar_ir::*;

use super::{End, Environment, Event, Fault, Limit, Machine, Stop};
use crate::code::GroupId;
use crate::eval::{Evaluated, Evaluator, Need};
use crate::memory::{Byte, Freed, Kind};
use crate::reach;
use crate::value::{Cell, NOWHERE, Pointer, Value, low_bits};

const TICKS_PER_STATEMENT: i64 = 12;
const TICKS_PER_NODE: u64 = 8;
const BYTES_PER_TICK: u64 = 8;

enum Flow {
    Next,
    /// The statement has said where to go on.
    Moved,
    End(End),
}

impl Machine<'_> {
    /// Runs the group that the machine stands at.
    pub(super) fn general(&mut self, environment: &mut dyn Environment) -> Option<Stop> {
        let id = self.code.owners[self.state.next as usize];
        let group = &self.code.groups[id];
        let node = &self.program.functions[group.function].nodes[group.node];
        self.sweep_boxes();
        let mut flow = Flow::Next;
        for index in group.statements.clone() {
            flow = loop {
                self.ticks -= TICKS_PER_STATEMENT;
                let attempt = match node.statements.get(index as usize) {
                    Some(statement) => self.statement(statement, id, environment),
                    None => self.exit(&node.exit, id, environment),
                };
                match attempt {
                    Ok(flow) => break flow,
                    Err(Need::Variable(variable)) => self.draw_variable(variable, environment),
                    Err(Need::Bytes(block, offset, access)) => {
                        let place = self.location(block, offset, access);
                        self.draw_bytes((block, offset), place, environment);
                    }
                    Err(Need::EarlierBytes(place, bytes)) => {
                        let holder = self.state.memory.lend(&bytes);
                        self.draw_bytes((holder, 0), *place, environment);
                        self.state.memory.end(holder);
                    }
                    Err(Need::Application(_)) => unreachable!("the outermost application takes it"),
                    Err(Need::InvalidRead(load)) => {
                        let ty = self.program.exprs[load].ty;
                        let value = self.draw_one(Stream::InvalidRead, ty, environment);
                        self.invalid_reads.push((load, value));
                    }
                    Err(Need::Split(split)) => {
                        self.formula_work_left = self.formula_work;
                        return Some(Stop::Split(split));
                    }
                    Err(Need::Beyond(limit)) => break Flow::End(End::GaveUp(limit)),
                }
            };
            self.formula_work_left = self.formula_work;
            if let Flow::End(end) = flow {
                return Some(Stop::Ended(end));
            }
        }
        if let Flow::Next = flow {
            self.state.next = self.code.groups[id + 1].start;
        }
        self.instructions[group.start as usize] = self.code.instructions[group.start as usize];
        self.invalid_reads.clear();
        let is_full = self.state.memory.is_full();
        self.ticks -= (std::mem::take(&mut self.state.memory.work) / BYTES_PER_TICK) as i64;
        is_full.then_some(Stop::Ended(End::GaveUp(Limit::Memory)))
    }

    /// Evaluates as part of the execution, which pays for it and takes on its doubts.
    pub(super) fn evaluate<T>(
        &mut self,
        work: impl FnOnce(&Evaluator) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let evaluator = self.look();
        let result = work(&evaluator);
        let (doubts, nodes) = (evaluator.doubts.get(), evaluator.work.get());
        self.state.doubts = self.state.doubts.with(doubts);
        self.formula_work_left = self.formula_work_left.saturating_sub(nodes);
        self.ticks -= (TICKS_PER_NODE * nodes) as i64;
        result
    }

    fn value(&mut self, id: ExprId) -> Evaluated<Value> {
        self.evaluate(|evaluator| evaluator.value(id))
    }

    fn cell(&mut self, id: ExprId) -> Evaluated<Cell> {
        let value = self.value(id)?;
        Ok(self.state.encode(self.program.exprs[id].ty, value))
    }

    pub(super) fn pointer(&mut self, id: ExprId) -> Evaluated<Pointer> {
        self.evaluate(|evaluator| evaluator.pointer(id))
    }

    pub(super) fn length(&mut self, id: ExprId) -> Evaluated<u64> {
        let length = self.evaluate(|evaluator| evaluator.int(id))?;
        u64::try_from(length).map_err(|_| Need::Beyond(Limit::Memory))
    }

    /// Evaluates a condition, and tells the probes as the fast path would.
    fn condition(&mut self, id: ExprId) -> Evaluated<bool> {
        let holds = self.evaluate(|evaluator| evaluator.truth(id))?;
        if self.probes.is_some() {
            let operand = |id| i64::try_from(self.look().int(id).ok()?).ok();
            let (left, right) = match self.program.exprs[id].kind {
                ExprKind::Compare(_, left, right) => operand(left).zip(operand(right)),
                _ => None,
            }
            .unwrap_or((holds.into(), 0));
            self.probe(holds, left, right);
        }
        Ok(holds)
    }

    /// Uses the probe that is set aside for the group in hand.
    fn probe(&mut self, outcome: bool, left: i64, right: i64) {
        let at = self.instructions.len() + self.code.owners[self.state.next as usize].index();
        if let Some(probes) = &mut self.probes {
            probes.signed(at as u32, outcome, left, right);
        }
    }

    pub(super) fn assign(
        &mut self,
        variable: VarId,
        cell: Cell,
        environment: &mut dyn Environment,
    ) {
        self.cells[self.code.variables[variable] as usize] = cell;
        environment.note(Event::Assigned { variable, depth: self.state.frames.len() });
    }

    fn statement(
        &mut self,
        statement: &Statement,
        group: GroupId,
        environment: &mut dyn Environment,
    ) -> Evaluated<Flow> {
        match *statement {
            Statement::Assign(variable, value) => {
                let cell = self.cell(value)?;
                self.assign(variable, cell, environment);
            }
            Statement::Mark(mark) => self.state.mark(mark, self.code.loaded_marks.contains(&mark)),
            Statement::Unset(variable) => self.assign(variable, Cell::UNWRITTEN, environment),
            Statement::Input(variable, input) => {
                let cell = self.draw_input(input, environment);
                self.assign(variable, cell, environment);
            }
            Statement::Store { address, access, value } => {
                let (pointer, value) = (self.pointer(address)?, self.value(value)?);
                if let Some(offset) = self.store(&pointer, access, value)? {
                    let (block, length) =
                        (pointer.base, access.bytes(self.program.data_model).into());
                    environment.note(Event::Stored { block, offset, length, access: Some(access) });
                }
            }
            Statement::Copy { to, from, length } => {
                let (to, from, length) =
                    (self.pointer(to)?, self.pointer(from)?, self.length(length)?);
                self.copy(&to, &from, length, environment);
            }
            Statement::Fill { to, byte, length } => {
                let (to, byte, length) =
                    (self.pointer(to)?, self.value(byte)?, self.length(length)?);
                let byte = low_bits(&self.evaluate(|evaluator| evaluator.number(byte))?) as u8;
                if let Some(offset) = self.bulk_target(&to, length, environment) {
                    self.state.memory.fill(to.base, offset, length, &Byte::Plain(byte));
                }
            }
            Statement::Havoc { to, length, input } => {
                let (to, length) =
                    (self.pointer(to)?, length.map(|it| self.length(it)).transpose()?);
                let rest = || u64::try_from(self.state.memory.blocks[to.base].size - &to.offset);
                let length = length.or_else(|| rest().ok()).unwrap_or(0);
                if let Some(offset) = self.bulk_target(&to, length, environment) {
                    self.state.memory.fill(to.base, offset, length, &Byte::Arbitrary);
                    self.state.memory.blocks[to.base].havoc = Some(input);
                }
                environment.note(Event::MadeArbitrary(Stream::Site(input), to.base));
            }
            Statement::Enter { object, size } => {
                let size = self.length(size)?;
                self.leave(object);
                let alignment = self.program.objects[object].alignment;
                let block = self.create(Kind::Object(object), size, alignment, environment);
                self.cells[self.code.objects[object] as usize] = self.state.start_of(block);
            }
            Statement::Leave(object) => self.leave(object),
            Statement::Seal(pointer) => {
                let base = self.pointer(pointer)?.base;
                self.state.memory.blocks[base].is_read_only |= base > NOWHERE;
            }
            Statement::Allocate { result, size, site } => {
                let (size, alignment) = (self.length(size)?, self.heap_alignment());
                let block = self.create(Kind::Allocated(site), size, alignment, environment);
                match self.program.allocations[site].lifetime {
                    Lifetime::Call => self.state.allocas.push(block),
                    Lifetime::Heap { leak: Some(leak) } => self.met[leak] = true,
                    Lifetime::Heap { leak: None } => {}
                }
                self.assign(result, self.state.start_of(block), environment);
            }
            Statement::Free(pointer) => {
                let pointer = self.pointer(pointer)?;
                if pointer.base > NOWHERE && self.look().points(PointerFact::Freeable, &pointer) {
                    let (held, ticks) = reach::held_by(self, pointer.base);
                    let span = self.code.groups[group].span(self.program);
                    self.ticks -= ticks as i64;
                    self.state.memory.end(pointer.base);
                    self.state.memory.blocks[pointer.base].freed =
                        Some(Box::new(Freed { span, held }));
                    environment.note(Event::Freed(pointer.base));
                }
            }
            Statement::Call { result, callee, ref arguments, .. } => {
                return self.call(result, callee, arguments, group, environment);
            }
            Statement::Print(ref print) => self.print(print, environment)?,
            Statement::Assume(holds) => {
                if !self.condition(holds)? {
                    return Ok(Flow::End(End::Excluded));
                }
            }
            Statement::Check { check, holds, failure } => {
                self.met[check] = true;
                let is_clause = matches!(self.program.failures[failure], Failure::Clause { .. });
                if !self.evaluate(|evaluator| evaluator.for_clause(is_clause).truth(holds))? {
                    return Ok(Flow::End(End::Failed(Fault { check, holds, failure })));
                }
            }
            Statement::Unsupported { check, .. } => return Ok(Flow::End(End::Unsupported(check))),
        }
        Ok(Flow::Next)
    }

    fn call(
        &mut self,
        result: Option<VarId>,
        callee: Callee,
        arguments: &[ExprId],
        group: GroupId,
        environment: &mut dyn Environment,
    ) -> Evaluated<Flow> {
        let program = self.program;
        let cells = arguments.iter().map(|&id| self.cell(id)).collect::<Evaluated<Vec<Cell>>>()?;
        let function = match callee {
            Callee::Direct(function) => function,
            Callee::Pointer { target, mismatch } => {
                let target = self.pointer(target)?;
                let kind = self.state.memory.blocks[target.base].kind;
                let (Kind::Function(id), true) = (kind, target.offset.is_zero()) else {
                    if let Some(result) = result {
                        let ty = program.variables[result].ty;
                        let value = self.draw_one(Stream::InvalidRead, ty, environment);
                        let cell = self.state.encode(ty, value);
                        self.assign(result, cell, environment);
                    }
                    return Ok(Flow::Next);
                };
                let function = &program.functions[id];
                let wanted = function.parameters.iter().map(|&it| program.variables[it].ty);
                let result = result.map(|result| program.variables[result].ty);
                if !wanted.eq(arguments.iter().map(|&it| program.exprs[it].ty))
                    || result.zip(function.result).is_some_and(|(wanted, given)| wanted != given)
                {
                    return Ok(Flow::End(End::Unsupported(mismatch)));
                }
                id
            }
        };
        let is_entered = self.state.call(self.code, &mut self.cells, function, &cells, group);
        Ok(if is_entered { Flow::Moved } else { Flow::End(End::GaveUp(Limit::CallDepth)) })
    }

    fn exit(
        &mut self,
        exit: &Exit,
        group: GroupId,
        environment: &mut dyn Environment,
    ) -> Evaluated<Flow> {
        let nodes = &self.code.routines[self.code.groups[group].function].nodes;
        let target = match *exit {
            Exit::Goto(target) => target,
            Exit::Branch { condition, then, otherwise } => {
                if self.condition(condition)? {
                    then
                } else {
                    otherwise
                }
            }
            Exit::Switch { value, ref cases, default } => self
                .evaluate(|evaluator| select(evaluator, evaluator.value(value)?, cases))?
                .unwrap_or(default),
            Exit::Return(value) => {
                let result = value.map_or(Ok(Cell::UNWRITTEN), |value| self.cell(value))?;
                let call = self.state.frames.last().map(|frame| frame.call);
                let Some(ticks) = self.state.return_with(self.code, &mut self.cells, result) else {
                    return Ok(Flow::End(End::Exited(0)));
                };
                self.ticks -= ticks as i64;
                let slot = call.and_then(|call| self.code.groups[call].result);
                if let Some(variable) = slot.and_then(|slot| self.code.occupants[slot as usize]) {
                    self.assign(variable, result, environment);
                }
                return Ok(Flow::Moved);
            }
            Exit::Halt(None) => return Ok(Flow::End(End::Aborted)),
            Exit::Halt(Some(status)) => {
                // No check depends on the status, so it is not worth an input or a split.
                let status = self.look().int(status).unwrap_or(Int::ZERO);
                return Ok(Flow::End(End::Exited(low_bits(&status) as i32)));
            }
        };
        self.state.next = nodes[target];
        Ok(Flow::Moved)
    }
}

fn select(evaluator: &Evaluator, value: Value, cases: &[Case]) -> Evaluated<Option<NodeId>> {
    let candidates = match &value {
        Value::Int(number) => {
            let rest = &cases[cases.partition_point(|case| case.greatest < *number)..];
            &rest[..rest.len().min(1)]
        }
        _ => cases,
    };
    for case in candidates {
        if evaluator.is_between(value.clone(), &case.least, &case.greatest)? {
            return Ok(Some(case.target));
        }
    }
    Ok(None)
}
