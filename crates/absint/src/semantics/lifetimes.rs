//! How blocks begin, change their names, and end.
//!
//! A block that certainly ends loses its name at once, and the pointers to it become dead ones. So
//! a name can be used again without reviving them.

use invar_domains::{Feasible, Interval, Lattice, Numeric, Strided, Term, Truth};
use invar_ir::{AllocationId, ExprId, ExprKind, Initial, ObjectId, ObjectStorage, VariableStorage};

use super::access::is_heap;
use super::{Context, Evaluated};
use crate::memory::keys::{self, Measure};
use crate::memory::{Base, Block, BlockName, Contents, Pointer, Site, Stretch, Value};
use crate::state::{Departures, Slot, State};

/// A slot with `new` bases in the place of a block, if it may point there.
pub(super) fn renamed_slot(slot: &Slot, old: BlockName, new: &[Base]) -> Option<Slot> {
    let pointer = slot.value.as_ref()?.as_pointer()?.renamed(old, new)?;
    Some(Slot { value: Some(Value::Pointer(pointer)), ..*slot })
}

/// Whether a block keeps the bytes that it starts with, which point to nothing that can end.
fn is_constant(cx: &Context, name: BlockName) -> bool {
    let Site::Object(object) = name.site() else { return false };
    matches!(cx.program.objects[object].storage, ObjectStorage::Static { read_only: true, .. })
}

impl<N: Numeric> State<N> {
    /// The state before any code has run.
    pub fn initial(cx: &Context, numbers: N) -> Self {
        let mut state = Self::new(numbers);
        if let Some(tools) = cx.tools.filter(|_| cx.settings.segments || cx.structure.has_extents) {
            state.arrays = (tools.arrays)(cx.program, cx.settings.segments);
        }
        let statics = || {
            cx.program.objects.iter_enumerated().filter_map(|(id, object)| match &object.storage {
                ObjectStorage::Static { size, read_only, initial } => {
                    Some((BlockName::of_object(id), *size, *read_only, initial))
                }
                ObjectStorage::Local(_) => None,
            })
        };
        let zeros = Contents::uniform(Contents::END, Stretch::of_byte(0));
        for (name, size, read_only, _) in statics() {
            let size = Interval::point(size.into());
            let block = Block {
                size,
                may_be_freed: false,
                read_only: read_only.into(),
                contents: zeros.clone(),
            };
            state.blocks.insert(name.key(), block);
            state.anchored.insert(name.key(), ());
        }
        for (name, _, _, initial) in statics() {
            let mut contents = zeros.clone();
            for part in initial {
                cx.begin_statement();
                let (offset, patch) = match *part {
                    Initial::Bytes { offset, ref bytes } => {
                        (offset, Contents::of_bytes(bytes.iter().copied()))
                    }
                    Initial::Value { offset, access, value } => {
                        let value = state.evaluate(cx, value).value();
                        (
                            offset,
                            super::writes::stored(
                                cx,
                                Some((&contents, offset.into())),
                                access,
                                value,
                            ),
                        )
                    }
                };
                cx.charge(30 + 15 * patch.count() as u64);
                contents.write(offset.into(), &patch);
            }
            state.change_block(name, |block| block.contents = contents);
        }
        for (id, variable) in cx.program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                state.set(keys::variable(id), &state.evaluate(cx, initial));
            }
        }
        state
    }

    /// If it `is_measured`, even a constant size gets a dimension, for a join to relate.
    fn create(&mut self, name: BlockName, size: &Term, is_measured: bool) {
        self.untrack_blocks(&|it| it == name, true);
        let contents = Contents::uniform(Contents::END, Stretch::UNWRITTEN);
        let range = size.range.clamp(Interval::NATURAL);
        self.blocks.insert(
            name.key(),
            Block { size: range, may_be_freed: false, read_only: Truth::False, contents },
        );
        if is_measured || range.as_point().is_none() {
            let measure = keys::measure(name, Measure::Size);
            self.track_assignment(measure, &Evaluated::Int(size.clone()));
            self.numbers.assign(measure, size);
        }
        // Nobody fills a lone scalar in a loop.
        if range.high() > 8 {
            self.numbers.assign(keys::measure(name, Measure::Written), &Term::constant(0));
        }
    }

    /// Makes every pointer to a block point to `new` bases instead.
    pub(super) fn rename(&mut self, cx: &Context, old: BlockName, new: &[Base]) {
        self.invalidate_notes_on_memory();
        if cx.structure.is_hidden(old) {
            return;
        }
        self.arrays.rename(old, new);
        self.slots.update(|_, slot| {
            cx.charge(2);
            renamed_slot(slot, old, new)
        });
        self.blocks.update(|key, block| {
            let is_constant = is_constant(cx, BlockName::from_key(key));
            cx.charge(if is_constant { 1 } else { 3 + block.contents.count() as u64 });
            (!is_constant)
                .then(|| Some(Block { contents: block.contents.renamed(old, new)?, ..*block }))?
        });
    }

    /// Takes a name from its block, which joins its site's summary or else has ended.
    pub(super) fn retire(&mut self, cx: &Context, name: BlockName, lives_on: bool) {
        let Some(block) = self.block(name).cloned() else { return };
        cx.charge(30);
        self.untrack_blocks(&|it| it == name, true);
        self.blocks.remove(name.key());
        self.anchored.remove(name.key());
        self.numbers
            .dimensions(keys::of_block(name))
            .into_iter()
            .for_each(|gone| self.numbers.forget(gone));
        if lives_on {
            let all = self.block(name.summary()).map_or(block.clone(), |older| older.join(&block));
            self.blocks.insert(name.summary().key(), all);
        }
        self.rename(cx, name, &[if lives_on { Base::Block(name.summary()) } else { Base::Dead }]);
        if matches!(name.site(), Site::Allocation(_)) {
            self.departures.record(
                name.key(),
                if lives_on { Departures::AGED } else { Departures::ENDED },
                true,
            );
        }
    }

    /// Retires a name, and returns `size` in terms that outlast that.
    fn make_room(&mut self, cx: &Context, name: BlockName, lives_on: bool, size: Term) -> Term {
        if self.block(name).is_none() {
            return size;
        }
        self.numbers.assign(keys::STORED, &size);
        self.retire(cx, name, lives_on);
        self.term_of(keys::STORED, size.range)
    }

    /// An array whose length may be negative is empty in that case, and related to it in the other.
    pub(super) fn enter_by_cases(
        &mut self,
        cx: &Context,
        object: ObjectId,
        size: ExprId,
    ) -> Feasible {
        let test = cx.program.exprs.walk(size).find_map(|part| match cx.expr(part).kind {
            ExprKind::Select(test, ..) => Some(test),
            _ => None,
        });
        let enter = |state: &mut Self| state.enter(cx, object, size);
        match test.filter(|&it| cx.settings.keeps_relations && self.truth(cx, it) == Truth::Unknown)
        {
            Some(test) => self
                .either(cx, |state, case| state.assume(cx, test, case == 0).map(|()| enter(state))),
            None => {
                enter(self);
                Ok(())
            }
        }
    }

    fn enter(&mut self, cx: &Context, object: ObjectId, size: ExprId) {
        let (name, is_varying) =
            (BlockName::of_object(object), cx.program.exprs.as_int(size).is_none());
        let size = self.make_room(cx, name, false, self.integer(cx, size));
        self.create(name, &size, is_varying);
        self.numbers.forget(keys::STORED);
        self.anchored.insert(name.key(), ());
        self.invalidate_notes_on_memory();
    }

    pub(super) fn allocate(&mut self, cx: &Context, site: AllocationId, size: Term) -> Pointer {
        let named = |instance| BlockName::of_allocation(site, instance);
        let unused = (0..cx.settings.instances).map(named).find(|&name| self.block(name).is_none());
        let name = unused.unwrap_or(named(cx.settings.instances - 1));
        let size = self.make_room(cx, name, true, size);
        self.create(name, &size, true);
        self.numbers.forget(keys::STORED);
        Pointer::to(Base::Block(name))
    }

    pub(super) fn free(&mut self, cx: &Context, pointer: &Pointer) {
        self.invalidate_notes_on_memory();
        for &(base, offsets) in
            pointer.targets().iter().filter(|target| target.1.range().contains(0))
        {
            match base {
                Base::Block(name) if !is_heap(cx, name) => {}
                Base::Block(name)
                    if pointer.single_block().is_some() && offsets == Strided::ZERO =>
                {
                    self.retire(cx, name, false);
                }
                Base::Block(name) => self.change_block(name, |block| block.may_be_freed = true),
                Base::Any => self.perhaps_free(|name| is_heap(cx, name)),
                _ => {}
            }
        }
    }

    pub(super) fn perhaps_free(&mut self, is_chosen: impl Fn(BlockName) -> bool) {
        self.invalidate_notes_on_memory();
        self.blocks.update(|key, block| {
            is_chosen(BlockName::from_key(key))
                .then(|| Block { may_be_freed: true, ..block.clone() })
        });
    }

    pub(super) fn seal(&mut self, pointer: &Pointer) {
        self.invalidate_notes_on_memory();
        let is_certain = pointer.single_block().is_some();
        self.blocks.update(|key, block| {
            let bases = [Base::Block(BlockName::from_key(key)), Base::Any];
            let read_only =
                if is_certain { Truth::True } else { block.read_only.join(&Truth::True) };
            bases
                .iter()
                .any(|&base| pointer.offsets_from(base).is_some())
                .then(|| Block { read_only, ..block.clone() })
        });
    }
}
