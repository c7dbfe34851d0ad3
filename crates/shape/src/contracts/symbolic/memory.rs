//! Memory: any number of cells, as fields of the logic, and a few other blocks, as plain terms.
//!
//! Each holds one value for each of its *slots*. A write leaves anything in the slots that it
//! overlaps without being that slot, and a read of no slot gives anything. A link that routes follow
//! is null at what is no cell, so every path to a cell runs through cells.

use invar_base::Int;
use invar_ir::*;
use invar_reach::{Field, Sort, TermId, Terms};

use super::writes::Source;
use super::{Machine, State, Stop, Value};

const MOST_BLOCKS: usize = 48;
const MOST_SHAPES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub offset: u64,
    pub ty: Scalar,
}

/// A type of cell.
#[derive(Clone)]
pub struct Kind<'a> {
    pub given: &'a GivenCells,
    /// The position among memory's fields of the set of its cells. Each member's value and whether
    /// that is written come next.
    pub set: usize,
    /// The members that some route follows.
    pub followed: Vec<usize>,
}

impl Kind<'_> {
    pub fn role(&self, member: usize) -> usize {
        self.set + 1 + 2 * member
    }

    pub fn slot(&self, member: usize) -> Slot {
        Slot { offset: self.given.members[member].offset, ty: self.given.members[member].ty }
    }
}

#[derive(Clone)]
pub(super) struct Block {
    pub address: TermId,
    pub size: TermId,
    pub is_heap: bool,
    /// The position among memory's words of whether it is live. Whether it is writable comes next,
    /// and then the content of each slot.
    pub first: usize,
    pub slots: Vec<Slot>,
}

#[derive(Clone, Default)]
pub struct Memory {
    pub fields: Vec<Field>,
    /// It may end before the words of blocks that have not been made on the way here.
    pub(super) words: Vec<TermId>,
    /// Equal only where nothing was written in between.
    pub(super) version: u32,
}

/// Where an address may lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Cell(usize),
    Block(usize),
}

pub(super) fn has_step(pattern: &PathPattern, offset: u64) -> bool {
    match pattern {
        PathPattern::Link(link) => *link == offset,
        PathPattern::Sequence(parts) | PathPattern::Either(parts) => {
            parts.iter().any(|part| has_step(part, offset))
        }
        PathPattern::Repeated(part) => has_step(part, offset),
    }
}

impl<'a> Machine<'a> {
    pub(super) fn given_memory(&mut self) -> Result<Memory, Stop> {
        let (program, heap, mut memory) = (self.program, self.given, Memory::default());
        let all_written = self.logic.constant(Terms::TRUE);
        for given in heap.into_iter().flat_map(|heap| &heap.types) {
            let is_followed = |member: &GivenMember| {
                program.theory.definitions.iter().any(|it| match &it.heap {
                    Some(HeapPredicate::Reach(cell, pattern))
                        if cell.number == given.cell.number =>
                    {
                        member.ty == Scalar::Pointer && has_step(pattern, member.offset)
                    }
                    _ => false,
                })
            };
            let members = 0..given.members.len();
            let followed = members.clone().filter(|&it| is_followed(&given.members[it])).collect();
            self.kinds.push(Kind { given, set: memory.fields.len(), followed });
            memory.fields.push(self.arbitrary_field(memory.fields.len()));
            for _ in members {
                memory.fields.extend([self.arbitrary_field(memory.fields.len()), all_written]);
            }
        }
        let statements =
            program.functions.iter().flat_map(|it| &it.nodes).flat_map(|it| &it.statements);
        let stores = statements.filter_map(|statement| match *statement {
            Statement::Store { address, access, .. } => Some((address, access)),
            _ => None,
        });
        let loads = program.exprs.iter().filter_map(|(_, expr)| match expr.kind {
            ExprKind::Load(address, access) => Some((address, access)),
            _ => None,
        });
        for (mut address, access) in stores.chain(loads) {
            let mut offset = Int::ZERO;
            while let ExprKind::Element { base, index, stride } = program.exprs[address].kind {
                offset += program.exprs.as_int(index).map_or(Int::ZERO, |index| index * stride);
                address = base;
            }
            let shape = u64::try_from(offset).ok().map(|offset| Slot { offset, ty: access.ty });
            let is_new =
                |shape: &Slot| self.shapes.len() < MOST_SHAPES && !self.shapes.contains(shape);
            let shape = shape.filter(is_new);
            self.shapes.extend(shape);
        }
        Ok(memory)
    }

    /// An unknown field for one position of memory's.
    pub(super) fn arbitrary_field(&mut self, role: usize) -> Field {
        let kind =
            self.kinds.iter().rfind(|kind| kind.set <= role).expect("the first role is a set");
        if (role - kind.set).is_multiple_of(2) {
            return self.logic.field(Sort::Bool);
        }
        let member = (role - kind.set) / 2;
        if kind.followed.contains(&member) {
            return self.logic.link();
        }
        let ty = kind.slot(member).ty;
        let (field, cell) = (self.logic.field(self.sort_of(ty)), self.logic.bound(0));
        let value = self.logic.read(field, cell);
        let fits = self.in_range(ty, value);
        let all_fit = self.logic.for_all(cell, fits);
        self.define(all_fit);
        field
    }

    /// Says of new fields what holds of all: a cell is of one type and is no other block, and only
    /// cells have successors.
    pub(super) fn constrain_cells(&mut self, state: &State) {
        let (cell, null) = (self.logic.bound(0), self.logic.null());
        let mut facts = Vec::new();
        for (position, kind) in self.kinds.iter().enumerate() {
            let (logic, fields) = (&mut self.logic, &state.memory.fields);
            for other in self.blocks.iter().map(|block| block.address).chain([null]) {
                let is_cell = logic.read(fields[kind.set], other);
                facts.push(logic.terms.not(is_cell));
            }
            let is_cell = logic.read(fields[kind.set], cell);
            for &member in &kind.followed {
                let next = logic.read(fields[kind.role(member)], cell);
                let ends = logic.is_null(next);
                let body = logic.terms.or(is_cell, ends);
                facts.push(logic.for_all(cell, body));
            }
            for other in &self.kinds[..position] {
                let is_other = logic.read(fields[other.set], cell);
                let is_both = logic.terms.and(is_cell, is_other);
                let body = logic.terms.not(is_both);
                facts.push(logic.for_all(cell, body));
            }
        }
        let all = self.logic.terms.all(&facts);
        self.assume(state, all);
    }

    pub(super) fn touch(&mut self, memory: &mut Memory) {
        self.versions += 1;
        memory.version = self.versions;
    }

    pub(super) fn pad(&self, memory: &mut Memory) {
        memory.words.extend(&self.blank[memory.words.len()..]);
    }

    fn word(&self, memory: &Memory, position: usize) -> TermId {
        memory.words.get(position).copied().unwrap_or(self.blank[position])
    }

    pub(super) fn has_live_block_from(&self, memory: &Memory, position: usize) -> bool {
        let mut later = self.blocks.iter().filter(|block| block.first >= position);
        later.any(|block| self.word(memory, block.first) != Terms::FALSE)
    }

    /// The addresses of the blocks that are no cells.
    pub fn other_blocks(&self) -> impl Iterator<Item = TermId> {
        self.blocks.iter().map(|block| block.address)
    }

    /// An address that no block has, and that none had at the start.
    fn new_address(&mut self, state: &State) -> TermId {
        let address = self.logic.address();
        self.allocated.push(address);
        let mut taken = vec![self.logic.is_null(address)];
        taken.extend(self.blocks.iter().map(|it| self.logic.terms.equal(address, it.address)));
        for (kind, memory) in
            self.kinds.iter().flat_map(|it| [(it, &state.memory), (it, &self.start)])
        {
            taken.push(self.logic.read(memory.fields[kind.set], address));
        }
        // A search must not find an execution in which a dangling pointer comes to life.
        let held = state
            .places
            .iter()
            .flatten()
            .filter(|_| matches!(self.mode, super::Mode::Searching(_)));
        for &[other, ..] in held {
            if self.logic.terms.sort(other) == self.logic.address_sort() {
                taken.push(self.logic.terms.equal(address, other));
            }
        }
        let is_taken = self.logic.terms.any(&taken);
        let is_new = self.logic.terms.not(is_taken);
        self.assume(state, is_new);
        address
    }

    pub(super) fn make_cell(&mut self, state: &mut State, kind: usize) -> Value {
        let (address, kind) = (self.new_address(state), self.kinds[kind].clone());
        let mut changes = vec![(kind.set, Terms::TRUE)];
        for member in 0..kind.given.members.len() {
            let (role, value) = (kind.role(member), self.arbitrary(kind.slot(member).ty));
            changes.extend([(role, value.term), (role + 1, Terms::FALSE)]);
        }
        for (role, value) in changes {
            state.memory.fields[role] = self.logic.store(state.memory.fields[role], address, value);
        }
        self.touch(&mut state.memory);
        self.plain(address)
    }

    pub(super) fn make_block(
        &mut self,
        state: &mut State,
        size: TermId,
        is_heap: bool,
    ) -> Result<Value, Stop> {
        if self.blocks.len() == MOST_BLOCKS {
            return Err("it has too many objects that are no cells");
        }
        let (address, first) = (self.new_address(state), self.blank.len());
        let mut slots = self.shapes.clone();
        slots.retain(|slot| {
            self.logic.terms.as_number(size).is_none_or(|size| Int::from(self.end(*slot)) <= *size)
        });
        self.blank.extend([Terms::FALSE, Terms::TRUE]);
        for slot in &slots {
            let value = self.fresh(self.sort_of(slot.ty));
            self.blank.extend([value, self.zero, Terms::FALSE]);
        }
        self.blocks.push(Block { address, size, is_heap, first, slots });
        self.pad(&mut state.memory);
        state.memory.words[first] = Terms::TRUE;
        self.touch(&mut state.memory);
        Ok(self.plain(address))
    }

    /// Makes the static objects that the program mentions.
    pub(super) fn make_statics(&mut self, state: &mut State) -> Result<(), Stop> {
        let (program, mut made) = (self.program, Vec::new());
        for (_, expr) in program.exprs.iter() {
            if let ExprKind::Object(id) = expr.kind
                && let ObjectStorage::Static { size, read_only, initial } =
                    &program.objects[id].storage
            {
                let size = self.logic.terms.int(*size);
                let start = self.make_block(state, size, false)?;
                self.statics.push((id, start.term));
                self.write(state, start, size, Source::Zeros);
                made.push((
                    start.term,
                    self.blocks[self.blocks.len() - 1].first,
                    *read_only,
                    initial,
                ));
            }
        }
        for (term, first, read_only, initial) in made {
            for part in initial {
                let (offset, length, source) = match *part {
                    Initial::Bytes { offset, ref bytes } => {
                        (offset, bytes.len() as u64, Source::Bytes { are_written: true })
                    }
                    Initial::Value { offset, access, value } => {
                        (offset, self.bytes(access), self.source(state, access, value))
                    }
                };
                let [offset, length] = [offset, length].map(|it| self.logic.terms.int(it));
                self.write(state, Value { term, offset }, length, source);
            }
            state.memory.words[first + 1] = Terms::bool(!read_only);
        }
        Ok(())
    }

    pub(super) fn source(&mut self, state: &State, access: Access, value: ExprId) -> Source {
        match access.first_bit {
            None => Source::Value(access.ty, self.evaluate(state, value)),
            Some(_) => Source::Bytes { are_written: false },
        }
    }

    pub(super) fn bytes(&self, access: Access) -> u64 {
        access.bytes(self.program.data_model).into()
    }

    pub(super) fn end(&self, slot: Slot) -> u64 {
        slot.offset + self.bytes(Access::whole(slot.ty))
    }

    /// The live blocks that an address may be the start of, each with the condition that it is.
    pub(super) fn holders(&mut self, memory: &Memory, address: TermId) -> Vec<(Holder, TermId)> {
        if let Some(block) = self.blocks.iter().position(|block| block.address == address) {
            return vec![(Holder::Block(block), self.word(memory, self.blocks[block].first))];
        }
        let mut holders = Vec::new();
        if address != self.logic.null() {
            for (index, kind) in self.kinds.iter().enumerate() {
                holders
                    .push((Holder::Cell(index), self.logic.read(memory.fields[kind.set], address)));
            }
            for index in 0..self.blocks.len() {
                let is_live = self.word(memory, self.blocks[index].first);
                let is_it = self.logic.terms.equal(address, self.blocks[index].address);
                holders.push((Holder::Block(index), self.logic.terms.and(is_live, is_it)));
            }
        }
        holders.retain(|holder| holder.1 != Terms::FALSE);
        holders
    }

    /// Likewise, given what the run relies on.
    pub(super) fn known_holders(
        &mut self,
        state: &State,
        address: TermId,
    ) -> Vec<(Holder, TermId)> {
        match state.checked.iter().find(|checked| checked.0 == address) {
            Some(&(_, holder)) => vec![(holder, Terms::TRUE)],
            None => self.holders(&state.memory, address),
        }
    }

    pub(super) fn size_of(&mut self, holder: Holder) -> TermId {
        match holder {
            Holder::Cell(kind) => self.logic.terms.int(self.kinds[kind].given.cell.size),
            Holder::Block(block) => self.blocks[block].size,
        }
    }

    pub(super) fn is_writable(&self, memory: &Memory, holder: Holder) -> TermId {
        match holder {
            Holder::Cell(_) => Terms::TRUE,
            Holder::Block(block) => self.word(memory, self.blocks[block].first + 1),
        }
    }

    pub(super) fn is_heap(&self, holder: Holder) -> bool {
        !matches!(holder, Holder::Block(block) if !self.blocks[block].is_heap)
    }

    pub(super) fn is_inside(&mut self, holder: Holder, offset: TermId, length: TermId) -> TermId {
        let (size, end) = (self.size_of(holder), self.logic.terms.add(offset, length));
        let bounds =
            [self.logic.terms.at_most(self.zero, offset), self.logic.terms.at_most(end, size)];
        self.logic.terms.all(&bounds)
    }

    pub(super) fn slots(&self, holder: Holder) -> Vec<Slot> {
        match holder {
            Holder::Cell(kind) => {
                let kind = &self.kinds[kind];
                (0..kind.given.members.len()).map(|member| kind.slot(member)).collect()
            }
            Holder::Block(block) => self.blocks[block].slots.clone(),
        }
    }

    /// A slot's value, and whether it is written.
    pub(super) fn content(
        &mut self,
        memory: &Memory,
        (holder, slot): (Holder, usize),
        address: TermId,
    ) -> (Value, TermId) {
        match holder {
            Holder::Cell(kind) => {
                let role = self.kinds[kind].role(slot);
                if !self.roles.contains(&(memory.fields[role], role)) {
                    self.roles.push((memory.fields[role], role));
                }
                let [value, written] =
                    [role, role + 1].map(|it| self.logic.read(memory.fields[it], address));
                (self.plain(value), written)
            }
            Holder::Block(block) => {
                let first = self.blocks[block].first + 2 + 3 * slot;
                let [term, offset, written] = [0, 1, 2].map(|word| self.word(memory, first + word));
                (Value { term, offset }, written)
            }
        }
    }
}
