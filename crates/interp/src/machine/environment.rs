//! What a machine asks of the world around it, and how the answers become values.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::*;

use super::Machine;
use crate::eval::Choices;
use crate::memory::{Byte, Kind};
use crate::value::{BlockId, Cell, Doubts, NULL, Pointer, UnknownId, Value, low_bits, wrap};

/// The largest block that a pointer input may ask for.
const MAX_GIVEN_SIZE: u64 = 1 << 30;

pub(crate) trait Environment {
    fn draw(&mut self, request: &Request) -> Drawn;

    /// Whether it wants [`Environment::print`] to be called.
    fn reads_output(&self) -> bool {
        false
    }

    fn print(&mut self, _is_error: bool, _text: &[u8]) {}

    /// Hears of what the general path does.
    fn note(&mut self, _event: Event) {}
}

pub(crate) struct Request<'a> {
    pub stream: Stream,
    pub ty: Scalar,
    pub range: Option<&'a (Int, Int)>,
    /// The bytes that are read, if it is for memory.
    pub place: Option<Location>,
    /// Whether the answer may stand for later draws too.
    pub may_repeat: bool,
    pub may_be_unknown: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub block: BlockId,
    pub kind: Kind,
    pub offset: u64,
    pub access: Access,
}

pub(crate) enum Drawn {
    /// A value for this many draws.
    Value(Int, u64),
    /// An id that the execution has not used.
    Unknown(UnknownId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// In the call at this depth, counted from 1.
    Assigned {
        variable: VarId,
        depth: usize,
    },
    Stored {
        block: BlockId,
        offset: u64,
        length: u64,
        access: Option<Access>,
    },
    Created(BlockId),
    /// This stream gives the values of bytes that have none yet.
    MadeArbitrary(Stream, BlockId),
    Freed(BlockId),
}

impl<'a> Request<'a> {
    pub fn new(stream: Stream, ty: Scalar) -> Self {
        Self {
            stream,
            ty,
            range: None,
            place: None,
            may_repeat: false,
            may_be_unknown: ty.is_integer(),
        }
    }

    /// The least and greatest number that stands for a value, unless there is no limit.
    pub fn bounds(&self) -> Option<(Int, Int)> {
        match self.ty {
            Scalar::Pointer => Some((Int::ZERO, MAX_GIVEN_SIZE.into())),
            Scalar::Float(_) => Scalar::unsigned(8 * self.ty.bytes(DataModel::Lp64)).range(),
            ty => self.range.cloned().or_else(|| ty.range()),
        }
    }

    /// The allowed number that any number stands for.
    pub fn admit(&self, number: Int) -> Int {
        let number = wrap(self.ty, number);
        let is_free = self.range.is_none() && self.ty.is_integer();
        match (!is_free).then(|| self.bounds()).flatten() {
            Some((least, greatest)) => number.min(greatest).max(least),
            None => number,
        }
    }
}

impl Machine<'_> {
    /// The next value of a stream, and for how many draws it stands.
    fn draw(&mut self, request: &Request, environment: &mut dyn Environment) -> (Value, u64) {
        self.ticks -= 30;
        let (number, count) = match environment.draw(request) {
            Drawn::Value(number, count) => (request.admit(number), count),
            Drawn::Unknown(unknown) => {
                self.state.unknowns.insert(unknown, Rc::new(Choices::new(request.bounds())));
                return (Value::Unknown(unknown, Int::ZERO), 1);
            }
        };
        let value = match request.ty {
            Scalar::Float(_) => Value::Float(low_bits(&number)),
            Scalar::Pointer => {
                self.state.doubts = self.state.doubts.with(Doubts::NARROWED);
                let base = if number.is_zero() { NULL } else { self.give(request, &number) };
                Value::Pointer(Pointer::to(base))
            }
            _ => Value::Int(number),
        };
        (value, count)
    }

    /// Makes the block that a pointer input points to.
    fn give(&mut self, request: &Request, size: &Int) -> BlockId {
        let (stream, is_nested, index) =
            (request.stream, request.place.is_some(), self.state.given);
        self.state.given = index.wrapping_add(1);
        let (kind, alignment) = (Kind::Given { stream, is_nested, index }, self.heap_alignment());
        self.state.memory.create(kind, low_bits(size) as u64, alignment, Byte::Arbitrary)
    }

    pub(super) fn heap_alignment(&self) -> u64 {
        2 * u64::from(self.program.data_model.pointer_bytes())
    }

    pub(super) fn draw_one(
        &mut self,
        stream: Stream,
        ty: Scalar,
        environment: &mut dyn Environment,
    ) -> Value {
        // An invalid read is drawn again after a split, so it cannot be what is split.
        let may_be_unknown = ty.is_integer() && stream != Stream::InvalidRead;
        self.draw(&Request { may_be_unknown, ..Request::new(stream, ty) }, environment).0
    }

    pub(super) fn draw_input(&mut self, input: InputId, environment: &mut dyn Environment) -> Cell {
        if let Some(ready) = self.state.ready.get_mut(input.index()).filter(|it| it.count > 0) {
            ready.count -= 1;
            return Cell::plain(ready.bits);
        }
        let InputSite { ty, ref range, .. } = self.program.inputs[input];
        let may_repeat = match ty {
            Scalar::Int { bits, .. } => bits <= 64,
            Scalar::Float(format) => format != FloatFormat::Extended,
            Scalar::Unbounded { .. } | Scalar::Pointer => false,
        };
        let range = range.as_ref();
        let request = Request { range, may_repeat, ..Request::new(Stream::Site(input), ty) };
        let (value, count) = self.draw(&request, environment);
        let cell = self.state.encode(ty, value);
        if count > 1 {
            let ready = &mut self.state.ready;
            ready.resize(ready.len().max(input.index() + 1), Default::default());
            (ready[input.index()].bits, ready[input.index()].count) = (cell.bits, count - 1);
        }
        cell
    }

    pub(super) fn draw_variable(&mut self, variable: VarId, environment: &mut dyn Environment) {
        let ty = self.program.variables[variable].ty;
        let value = self.draw_one(Stream::UnwrittenVariable(variable), ty, environment);
        self.cells[self.code.variables[variable] as usize] = if self.code.asks_written {
            self.state.boxed(value, Cell::DRAWN)
        } else {
            self.state.encode(ty, value)
        };
    }

    pub fn location(&self, block: BlockId, offset: u64, access: Access) -> Location {
        Location { block, kind: self.state.memory.blocks[block].kind, offset, access }
    }

    /// `place` is what the program reads. The bytes are elsewhere if they are of an earlier state.
    pub(super) fn draw_bytes(
        &mut self,
        (block, offset): (BlockId, u64),
        place: Location,
        environment: &mut dyn Environment,
    ) {
        let access = place.access;
        let value = match self.state.memory.source(block, offset, access) {
            Some((stream, is_whole)) => {
                let ty = match access.first_bit {
                    None if !is_whole => {
                        Scalar::unsigned(8 * access.bytes(self.program.data_model))
                    }
                    _ => access.ty,
                };
                let place = Some(place);
                let may_be_unknown = is_whole && ty.is_integer();
                let request = Request { place, may_be_unknown, ..Request::new(stream, ty) };
                match (self.draw(&request, environment).0, is_whole) {
                    (Value::Int(part), false) => {
                        Value::Int(wrap(crate::value::stored_type(access.ty), part))
                    }
                    (value, _) => value,
                }
            }
            None => Value::Int(Int::ZERO),
        };
        if self.state.memory.settle((block, offset), access, &value, self.code.asks_written) {
            self.state.doubts = self.state.doubts.with(Doubts::NARROWED);
        }
    }
}
