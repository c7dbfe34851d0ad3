//! Changes to memory: stores, copies, arbitrary bytes, and the end of a block.

use invar_ir::*;
use invar_reach::{Sort, TermId, Terms};

use super::memory::Holder;
use super::{Machine, State, Value};

/// What a write puts in memory.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Value(Scalar, Value),
    Zeros,
    /// Any bytes, which are written or else may be unwritten.
    Bytes {
        are_written: bool,
    },
}

impl Machine<'_> {
    /// Writes to the live block that the pointer's address starts, if there is one.
    pub(super) fn write(&mut self, state: &mut State, to: Value, length: TermId, source: Source) {
        let mut holders = self.known_holders(state, to.term);
        holders.retain(|&(holder, _)| {
            !matches!(source, Source::Value(..))
                || self.is_inside(holder, to.offset, length) != Terms::FALSE
        });
        // A store is relied on to be valid, so it goes to the one block that it can go to.
        if let ([only], Source::Value(..)) = (&mut holders[..], source) {
            only.1 = Terms::TRUE;
        }
        for (holder, is_it) in holders {
            self.write_range(state, (holder, to), length, [is_it, Terms::TRUE], source);
        }
        self.touch(&mut state.memory);
    }

    /// Writes nothing unless `is_it` holds, and perhaps only some bytes unless `is_whole` does.
    pub(super) fn write_range(
        &mut self,
        state: &mut State,
        (holder, to): (Holder, Value),
        length: TermId,
        [is_it, is_whole]: [TermId; 2],
        source: Source,
    ) {
        let end = self.logic.terms.add(to.offset, length);
        for (index, slot) in self.slots(holder).into_iter().enumerate() {
            let (bounds, terms) = ([slot.offset, self.end(slot)], &mut self.logic.terms);
            let [first, last] = bounds.map(|it| terms.int(it));
            let meets = [is_it, terms.less(to.offset, last), terms.less(first, end)];
            let covers = [is_whole, terms.at_most(to.offset, first), terms.at_most(last, end)];
            let (meets, covers) = (terms.all(&meets), terms.all(&covers));
            if meets != Terms::FALSE {
                self.write_slot(state, (holder, index), to.term, [meets, covers], source);
            }
        }
    }

    pub(super) fn write_slot(
        &mut self,
        state: &mut State,
        place @ (holder, slot): (Holder, usize),
        address: TermId,
        [meets, covers]: [TermId; 2],
        source: Source,
    ) {
        let ty = self.slots(holder)[slot].ty;
        let exact = match source {
            Source::Value(written, value) if written == ty => Some(value),
            Source::Zeros if ty == Scalar::Pointer => Some(self.plain(self.logic.null())),
            Source::Zeros if ty == Scalar::BOOL => Some(self.plain(Terms::FALSE)),
            Source::Zeros if ty.is_integer() => Some(self.plain(self.zero)),
            _ => None,
        };
        let mut new = exact.filter(|_| covers == Terms::TRUE).unwrap_or_else(|| self.arbitrary(ty));
        match exact {
            Some(exact) => new = self.select(covers, exact, new),
            None => self.chosen.extend((ty == Scalar::Pointer).then_some(new.term)),
        }
        let (old, was_written) = self.content(&state.memory, place, address);
        let is_written = match source {
            Source::Bytes { are_written: false } => self.fresh(Sort::Bool),
            _ => {
                // The bytes that it leaves alone may be the written ones.
                let is_completed = self.fresh(Sort::Bool);
                self.logic.terms.any(&[covers, was_written, is_completed])
            }
        };
        let written = self.logic.terms.ite(meets, is_written, was_written);
        match holder {
            Holder::Cell(kind) => {
                let (role, new) = (self.kinds[kind].role(slot), self.address_of(new));
                let new = self.logic.terms.ite(meets, new, old.term);
                for (role, value) in [(role, new), (role + 1, written)] {
                    state.memory.fields[role] =
                        self.logic.store(state.memory.fields[role], address, value);
                }
            }
            Holder::Block(block) => {
                let (first, new) =
                    (self.blocks[block].first + 2 + 3 * slot, self.select(meets, new, old));
                self.pad(&mut state.memory);
                state.memory.words[first..first + 3]
                    .copy_from_slice(&[new.term, new.offset, written]);
            }
        }
    }

    /// Lets any byte of any block be overwritten.
    pub(super) fn write_anywhere(&mut self, state: &mut State) {
        for kind in self.kinds.clone() {
            for role in (0..kind.given.members.len()).map(|member| kind.role(member)) {
                state.memory.fields[role] = self.arbitrary_field(role);
                if state.memory.fields[role + 1] != self.start.fields[role + 1] {
                    state.memory.fields[role + 1] = self.arbitrary_field(role + 1);
                }
            }
        }
        self.constrain_cells(state);
        for block in 0..self.blocks.len() {
            let (holder, address) = (Holder::Block(block), self.blocks[block].address);
            let conditions = [self.is_writable(&state.memory, holder), Terms::FALSE];
            for slot in 0..self.blocks[block].slots.len() {
                self.write_slot(
                    state,
                    (holder, slot),
                    address,
                    conditions,
                    Source::Bytes { are_written: true },
                );
            }
        }
        self.touch(&mut state.memory);
    }

    /// Lets any number of cells be added, as a function with no body may do.
    pub(super) fn add_any_cells(&mut self, state: &mut State) {
        if self.is_searching() {
            return;
        }
        let cell = self.logic.bound(0);
        for kind in self.kinds.clone() {
            let was_cell = self.logic.read(state.memory.fields[kind.set], cell);
            // What other members hold at an address that is no cell is unknown already.
            for role in kind.followed.iter().map(|&member| kind.role(member)).chain([kind.set]) {
                let new = self.arbitrary_field(role);
                let old = std::mem::replace(&mut state.memory.fields[role], new);
                let [old, new] = [old, new].map(|field| self.logic.read(field, cell));
                let is_same = self.logic.terms.equal(old, new);
                let body = self.logic.terms.implies(was_cell, is_same);
                let is_kept = self.logic.for_all(cell, body);
                self.assume(state, is_kept);
            }
        }
        self.constrain_cells(state);
        self.touch(&mut state.memory);
    }

    /// Ends the block that an address starts: a heap block, or else an object.
    pub(super) fn release(&mut self, state: &mut State, address: TermId, is_heap: bool) {
        self.pad(&mut state.memory);
        for (holder, is_it) in self.holders(&state.memory, address) {
            match holder {
                _ if self.is_heap(holder) != is_heap => {}
                Holder::Cell(kind) => {
                    let (kind, null) = (&self.kinds[kind], self.logic.null());
                    let links = kind.followed.iter().map(|&member| (kind.role(member), null));
                    for (role, value) in links.chain([(kind.set, Terms::FALSE)]) {
                        let field = &mut state.memory.fields[role];
                        *field = self.logic.store(*field, address, value);
                    }
                }
                Holder::Block(block) => {
                    let is_live = &mut state.memory.words[self.blocks[block].first];
                    *is_live = self.logic.terms.ite(is_it, Terms::FALSE, *is_live);
                }
            }
        }
        state.checked.clear();
        self.touch(&mut state.memory);
    }

    /// That so many bytes from a pointer are in a live block that may be written.
    fn is_valid(&mut self, state: &State, to: Value, length: TermId) -> TermId {
        let mut cases = Vec::new();
        for (holder, is_it) in self.known_holders(state, to.term) {
            let parts = [
                is_it,
                self.is_inside(holder, to.offset, length),
                self.is_writable(&state.memory, holder),
            ];
            cases.push(self.logic.terms.all(&parts));
        }
        self.logic.terms.any(&cases)
    }

    pub(super) fn write_validly(
        &mut self,
        state: &mut State,
        to: Value,
        length: TermId,
        source: Source,
    ) {
        let is_valid = self.is_valid(state, to, length);
        self.rely_on(state, is_valid);
        self.write(state, to, length, source);
    }

    /// The slots that lie wholly in a range of known length keep their contents.
    pub(super) fn copy(&mut self, state: &mut State, to: ExprId, from: ExprId, length: ExprId) {
        let [to, from, length] = [to, from, length].map(|it| self.evaluate(state, it));
        let before = state.memory.clone();
        self.write_validly(state, to, length.term, Source::Bytes { are_written: false });
        for (target, is_target) in self.holders(&before, to.term) {
            for (origin, is_origin) in self.holders(&before, from.term) {
                for (index, slot) in self.slots(target).into_iter().enumerate() {
                    for (own, read) in
                        self.slots(origin).into_iter().enumerate().filter(|it| it.1.ty == slot.ty)
                    {
                        let fits = self.is_inside(origin, from.offset, length.term);
                        let bytes = self.bytes(Access::whole(slot.ty));
                        let terms = &mut self.logic.terms;
                        let [start, end, source] =
                            [slot.offset, slot.offset + bytes, read.offset].map(|it| terms.int(it));
                        let (skipped, limit) =
                            (terms.subtract(start, to.offset), terms.add(to.offset, length.term));
                        let place = terms.add(from.offset, skipped);
                        let parts = [
                            terms.equal(place, source),
                            terms.at_most(to.offset, start),
                            terms.at_most(end, limit),
                        ];
                        let (lines_up, are_they) =
                            (terms.all(&parts), terms.all(&[is_target, is_origin, fits]));
                        if lines_up == Terms::TRUE && are_they != Terms::FALSE {
                            let (value, is_written) =
                                self.content(&before, (origin, own), from.term);
                            let conditions =
                                [self.logic.terms.and(are_they, is_written), Terms::TRUE];
                            self.write_slot(
                                state,
                                (target, index),
                                to.term,
                                conditions,
                                Source::Value(slot.ty, value),
                            );
                        }
                    }
                }
            }
        }
    }

    pub(super) fn havoc(&mut self, state: &mut State, to: ExprId, length: Option<ExprId>) {
        let to = self.evaluate(state, to);
        if self.anywhere.contains(&to.term) {
            return self.write_anywhere(state);
        }
        let cases = [self.logic.is_null(to.term), self.is_live(&state.memory, to.term)];
        let is_clear = self.logic.terms.any(&cases);
        self.rely_on(state, is_clear);
        let length = length.map(|length| self.evaluate(state, length).term);
        for (holder, is_it) in self.holders(&state.memory, to.term) {
            let size = self.size_of(holder);
            let length = length.unwrap_or_else(|| self.logic.terms.subtract(size, to.offset));
            let may_write = [is_it, self.is_writable(&state.memory, holder)];
            let (may_write, is_inside) =
                (self.logic.terms.all(&may_write), self.is_inside(holder, to.offset, length));
            self.write_range(
                state,
                (holder, to),
                length,
                [may_write, is_inside],
                Source::Bytes { are_written: true },
            );
        }
        self.touch(&mut state.memory);
    }
}
