//! What the general path's statements do to memory and to the output.

use invar_ir::*;

use super::{Environment, Event, Machine};
use crate::eval::Evaluated;
use crate::memory::{Byte, Kind};
use crate::value::{BlockId, Cell, Doubts, Pointer, Value};
use crate::{printing, reach};

impl Machine<'_> {
    /// Returns the offset, unless the write is dropped.
    pub(super) fn store(
        &mut self,
        pointer: &Pointer,
        access: Access,
        value: Value,
    ) -> Evaluated<Option<u64>> {
        let length = access.bytes(self.program.data_model).into();
        let Some(offset) = self.state.memory.writable_span(pointer, length) else {
            return Ok(None);
        };
        self.ticks -= length as i64 * if matches!(value, Value::Unknown(..)) { 40 } else { 6 };
        if access.first_bit.is_none() {
            self.state.memory.write(pointer.base, offset, access.ty, &value);
            return Ok(Some(offset));
        }
        let old = (offset..offset + length).map(|at| self.state.memory.byte(pointer.base, at));
        let old: Vec<Byte> = old.collect();
        let (old, number) = self.evaluate(|evaluator| {
            let old = old.into_iter().map(|byte| evaluator.resolved(byte));
            let old = old.collect::<Evaluated<Vec<Byte>>>()?;
            if old.iter().any(|byte| matches!(byte, Byte::Piece { .. })) {
                evaluator.doubt(Doubts::HIDDEN_POINTER);
            }
            Ok((old, evaluator.number(value)?))
        })?;
        self.state.memory.write_field(pointer.base, offset, access, &old, &number);
        Ok(Some(offset))
    }

    /// The offset of a write of many bytes, unless it is dropped or empty.
    pub(super) fn bulk_target(
        &self,
        to: &Pointer,
        length: u64,
        environment: &mut dyn Environment,
    ) -> Option<u64> {
        let offset = self.state.memory.writable_span(to, length).filter(|_| length > 0)?;
        environment.note(Event::Stored { block: to.base, offset, length, access: None });
        Some(offset)
    }

    pub(super) fn copy(
        &mut self,
        to: &Pointer,
        from: &Pointer,
        length: u64,
        environment: &mut dyn Environment,
    ) {
        let Some(offset) = self.bulk_target(to, length, environment) else { return };
        let memory = &mut self.state.memory;
        match memory.span(from, length) {
            Some(source) => {
                memory.copy(
                    (to.base, offset),
                    (from.base, source),
                    length,
                    !self.code.asks_written,
                );
            }
            None => memory.fill(to.base, offset, length, &Byte::Arbitrary),
        }
    }

    pub(super) fn create(
        &mut self,
        kind: Kind,
        size: u64,
        alignment: u64,
        environment: &mut dyn Environment,
    ) -> BlockId {
        self.ticks -= 16;
        if self.state.memory.wants_collection() && !self.state.has_earlier_bytes() {
            self.ticks -= reach::collect(self) as i64;
        }
        let block = self.state.memory.create(kind, size, alignment, Byte::Unwritten);
        environment.note(Event::Created(block));
        environment
            .note(Event::MadeArbitrary(self.state.memory.blocks[block].stream(false), block));
        block
    }

    pub(super) fn leave(&mut self, object: ObjectId) {
        self.state
            .memory
            .end(BlockId::from_raw(self.cells[self.code.objects[object] as usize].tag));
    }

    pub(super) fn print(
        &mut self,
        print: &Print,
        environment: &mut dyn Environment,
    ) -> Evaluated<()> {
        let to_memory = match print.sink {
            Sink::Memory { to, capacity } => Some((self.pointer(to)?, self.length(capacity)?)),
            Sink::Stdout | Sink::Stderr => None,
        };
        let is_measured = print.length.is_some_and(|it| !self.code.unused_lengths.contains(&it));
        let is_used = to_memory.is_some() || is_measured;
        let text = if is_used {
            self.evaluate(|evaluator| printing::format(evaluator, print, to_memory.is_some()))?
        } else if !environment.reads_output() {
            Vec::new()
        } else {
            // What is only shown must not draw an input, or a run would differ when it is watched.
            printing::format(&self.look(), print, false).unwrap_or_else(|_| b"?".into())
        };
        self.ticks -= 8 * text.len() as i64;
        match to_memory {
            Some((to, capacity)) => {
                let length = capacity.min(text.len() as u64);
                if let Some(offset) = self.bulk_target(&to, length, environment) {
                    for (at, &byte) in (offset..offset + length).zip(&text) {
                        self.state.memory.set_byte(to.base, at, Byte::Plain(byte));
                    }
                }
            }
            None => environment.print(print.sink == Sink::Stderr, &text),
        }
        if let Some(length) = print.length {
            let count = if is_measured { text.len() as u64 } else { 0 };
            self.assign(length, Cell::plain(count), environment);
        }
        Ok(())
    }
}
