//! Writes down all of a state that its future depends on, so that enumeration can tell when it
//! has been there before.
//!
//! The text is exact, not a hash. It leaves out dead variables and unreachable blocks, and numbers
//! blocks, unknowns and twins in the order in which it meets them. So states that differ only in
//! addresses are the same, which is right for as long as nothing depends on an address. It has no
//! words for earlier bytes, so a state that keeps some is not compared.

use invar_base::{IndexSet, Int};
use invar_ir::{Access, ObjectStorage, Scalar};

use crate::liveness::Liveness;
use crate::machine::Machine;
use crate::memory::{Byte, Kind};
use crate::value::{BlockId, Cell, Doubts, NOWHERE, Pointer, UnknownId, Value};

pub(super) struct Fingerprint<'a> {
    machine: &'a Machine<'a>,
    pub text: Vec<u8>,
    /// The unknowns that can still matter.
    pub unknowns: IndexSet<UnknownId>,
    blocks: IndexSet<BlockId>,
    twins: IndexSet<usize>,
    pub ticks: u64,
}

impl<'a> Fingerprint<'a> {
    pub fn new(machine: &'a Machine<'a>, liveness: &mut Liveness) -> Self {
        let (blocks, twins, unknowns) = Default::default();
        let mut this = Self { machine, text: Vec::new(), unknowns, blocks, twins, ticks: 100 };
        this.roots(liveness);
        let mut next = 0;
        while let Some(&block) = this.blocks.get_index(next) {
            this.block(block);
            next += 1;
        }
        this.ticks += 4 * this.text.len() as u64 + std::mem::take(&mut liveness.work);
        this
    }

    fn roots(&mut self, liveness: &mut Liveness) {
        let Machine { program, code, state, cells, .. } = self.machine;
        self.base(BlockId::new(0));
        self.base(NOWHERE);
        for slot in code.globals.clone() {
            let ty = code.occupants[slot].map_or(Scalar::Pointer, |it| program.variables[it].ty);
            self.cell(cells[slot], ty);
        }
        for (object, &slot) in program.objects.iter().zip(&code.objects) {
            if let ObjectStorage::Static { read_only: false, .. } = object.storage {
                self.base(BlockId::from_raw(cells[slot as usize].tag));
            }
        }
        // A quantifier ranges over the cells that nothing points to, too.
        if program.theory.definitions.iter().any(|it| it.heap.is_some()) {
            let blocks = || {
                state.memory.blocks.iter_enumerated().filter(|(_, block)| {
                    matches!(block.kind, Kind::Allocated(_))
                        && (block.is_live || state.pasts.iter().any(|past| past.had(block)))
                })
            };
            self.count(blocks().count());
            blocks().for_each(|(id, _)| self.base(id));
        }
        self.count(state.allocas.len());
        state.allocas.iter().for_each(|&block| self.base(block));
        self.holder(state.returned);
        self.count(state.pasts.len());
        for past in &state.pasts {
            self.count(past.mark.index());
            self.number(past.depth.into());
        }
        self.count(state.frames.len());
        for (call, depth) in self.machine.activations().zip((0..state.frames.len()).rev()) {
            self.count(call.group.start as usize);
            self.count(call.frame.allocas as usize);
            for held in liveness.held(program, &call).iter() {
                let cell = call.variable(self.machine, held.variable);
                if held.is_live {
                    self.cell(cell, program.variables[held.variable].ty);
                } else {
                    self.holder(cell);
                }
            }
            let variables = code.routines[call.frame.function].variables.len();
            let (variables, objects) = call.cells.split_at(variables);
            objects.iter().for_each(|&cell| self.cell(cell, Scalar::Pointer));
            variables.iter().filter(|_| depth == 0).for_each(|&cell| self.holder(cell));
        }
    }

    fn number(&mut self, mut number: u128) {
        while number >= 0x80 {
            self.text.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.text.push(number as u8);
    }

    fn count(&mut self, count: usize) {
        self.number(count as u128);
    }

    fn int(&mut self, value: &Int) {
        if let Ok(small) = i64::try_from(value) {
            return self.number(u128::from((small << 1 ^ small >> 63) as u64) << 1);
        }
        let bytes = value.to_le_bytes();
        self.count(bytes.len() << 1 | 1);
        self.text.extend_from_slice(&bytes);
    }

    fn base(&mut self, block: BlockId) {
        let number = self.blocks.insert_full(block).0;
        self.count(number);
    }

    /// A cell that is never read again matters only for the block that it keeps from leaking.
    fn holder(&mut self, cell: Cell) {
        let state = &self.machine.state;
        let is_held = |&base: &BlockId| {
            matches!(state.memory.blocks[base].kind, Kind::Allocated(_))
                && state.memory.blocks[base].is_live
        };
        let held = state.base_of(cell).filter(is_held);
        self.base(held.unwrap_or(NOWHERE));
        if held.is_some() {
            self.count(cell.is_boxed().into());
            if cell.is_boxed() {
                self.value(&state.boxes[cell.bits as usize]);
            }
        }
    }

    fn cell(&mut self, cell: Cell, ty: Scalar) {
        if cell.tag == Cell::DRAWN {
            self.text.push(6);
        }
        match self.machine.decode(cell, ty) {
            Some(value) => self.value(&value),
            None => self.text.push(5),
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Int(number) => {
                self.text.push(0);
                self.int(number);
            }
            Value::Float(bits) => {
                self.text.push(1);
                self.number(*bits);
            }
            Value::Pointer(Pointer { base, offset }) => {
                self.text.push(2);
                self.base(*base);
                self.int(offset);
            }
            Value::Address(number, provenance) => {
                self.text.extend([3, provenance.first, provenance.count]);
                self.placed_base(provenance.base);
                self.int(number);
            }
            Value::Unknown(unknown, offset) => {
                let (number, is_new) = self.unknowns.insert_full(*unknown);
                self.text.push(4);
                self.count(number);
                self.int(offset);
                if is_new {
                    let ranges = self.machine.state.unknowns[unknown].ranges();
                    self.count(ranges.len());
                    ranges.iter().flat_map(|(low, high)| [low, high]).for_each(|it| self.int(it));
                }
            }
        }
    }

    /// A base with its address, for a number that means nothing without that.
    fn placed_base(&mut self, base: BlockId) {
        self.base(base);
        self.number(self.machine.state.memory.blocks[base].address.into());
    }

    fn block(&mut self, id: BlockId) {
        let (program, memory) = (self.machine.program, &self.machine.state.memory);
        let block = &memory.blocks[id];
        let (kind, which) = match block.kind {
            Kind::Nothing => (0, 0),
            Kind::Function(function) => (1, function.index()),
            Kind::Object(object) => (2, object.index()),
            Kind::Allocated(site) => (3, site.index()),
            Kind::Given { .. } => (4, 0),
        };
        let flags = [block.is_live, block.is_read_only, block.is_blurred];
        self.text.push(flags.into_iter().fold(kind, |bits, flag| bits << 1 | u8::from(flag)));
        self.count(which);
        self.text.extend(self.machine.state.pasts.iter().map(|past| u8::from(past.had(block))));
        self.number(block.size.into());
        let is_constant = matches!(block.kind, Kind::Object(object)
            if matches!(program.objects[object].storage, ObjectStorage::Static { read_only: true, .. }));
        if is_constant || !block.is_live {
            return;
        }
        if let Some(background) = memory.background(id) {
            self.byte(background);
        }
        self.number(memory.stored_bytes(id).into());
        let (mut expected, mut skipped) = (0, 0);
        for (offset, byte) in memory.bytes(id, false) {
            if offset != std::mem::replace(&mut expected, offset + 1) {
                self.text.push(0xff);
                self.number(offset.into());
                skipped = 0;
            }
            if skipped > 0 {
                skipped -= 1;
            } else if let Some(pointer) = self.whole_pointer(id, offset, &byte) {
                self.text.push(0xfe);
                self.value(&pointer);
                skipped = program.data_model.pointer_bytes() - 1;
            } else {
                self.byte(&byte);
            }
        }
    }

    fn whole_pointer(&mut self, id: BlockId, offset: u64, first: &Byte) -> Option<Value> {
        let Byte::Piece { base, index: Some(0), .. } = *first else { return None };
        let (look, bytes) = (self.machine.look(), self.machine.program.data_model.pointer_bytes());
        look.memory.span(&Pointer { base: id, offset: offset.into() }, bytes.into())?;
        self.ticks += 60;
        let pointer = look.read(id, offset, Access::whole(Scalar::Pointer)).ok()?;
        (base > NOWHERE && look.doubts.get() == Doubts::NONE).then_some(pointer)
    }

    fn byte(&mut self, byte: &Byte) {
        match *byte {
            Byte::Plain(value @ ..0xf0) => self.text.push(value),
            Byte::Plain(value) => self.text.extend([0xf0, value]),
            Byte::Unwritten => self.text.push(0xf1),
            Byte::Arbitrary => self.text.push(0xf2),
            Byte::Piece { value, base, index } => {
                self.text.extend([0xf3, value, index.unwrap_or(u8::MAX)]);
                self.placed_base(base);
            }
            Byte::Part { ref whole, index } => {
                let (bits, kind) = match whole.0 {
                    Scalar::Int { bits, signed } => (bits, signed.into()),
                    Scalar::Unbounded { bytes } => (bytes, 2),
                    Scalar::Float(_) | Scalar::Pointer => (0, 3),
                };
                self.text.extend([0xf4, index, bits, kind]);
                self.value(&whole.1);
            }
            Byte::Open { value, known, written, twin } => {
                self.text.extend([0xf5 + u8::from(twin.is_some()), value & known, known, written]);
                if let Some(twin) = byte.twin() {
                    let (number, is_new) = self.twins.insert_full(twin);
                    self.count(number);
                    if is_new {
                        self.byte(&self.machine.state.memory.twins[twin].byte);
                    }
                }
            }
        }
    }
}
