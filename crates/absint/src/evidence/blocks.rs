//! The blocks of one state as facts.
//!
//! An allocated block has no name in the IR, so facts reach it along a chain of pointers from a
//! variable. A smashed array and the written start of a block become universal facts, and a
//! string's terminator an existential one. Nothing is said of the contents of a summary.

use std::ops::Range;

use invar_domains::{Dimension, Interval, Numeric, Truth};
use invar_ir::*;

use super::connect;
use super::writer::{Anchor, OFFSET, Writer};
use crate::memory::keys::{self, Meaning, Measure};
use crate::memory::{Base, Block, BlockName, Pointer, Site, Stretch};

const MOST_STRETCHES: usize = 160;
/// A longer stretch is described by a quantified fact.
const MOST_ELEMENTS_LISTED: i128 = 4;
/// So many allocated blocks are reached, and the first few of them are said to differ.
const MOST_ANCHORS: usize = 24;
const MOST_TOLD_APART: usize = 8;
const MOST_COUNTED_SITES: usize = 32;

/// The element that a quantified fact speaks of.
struct AnyElement {
    address: ExprId,
    offset: ExprId,
    /// That it lies inside its block.
    exists: ExprId,
}

impl<N: Numeric> Writer<'_, N> {
    /// Finds a way to each allocated block that a variable leads to.
    pub(super) fn find_anchors(&mut self) {
        let state = self.state;
        if state.blocks.range(BlockName::ALLOCATED_KEYS).next().is_none() {
            return;
        }
        // Certain pointers come before those that may be null, and fixed ones before those that move.
        for (may_be_null, may_change) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let mut next = self.anchors.len();
            for (key, slot) in state.slots.iter() {
                let Some(pointer) = slot.value.as_ref().and_then(|value| value.as_pointer()) else {
                    continue;
                };
                let is_fit = |variable| {
                    (self.focus.is_changing)(variable) == may_change
                        && (self.focus.is_live)(variable)
                };
                if self.unanchored(pointer, may_be_null).is_some()
                    && !matches!(keys::meaning(Dimension(key)), Meaning::Variable(v) if !is_fit(v))
                    && let Some((expr, _)) = self.subject(Dimension(key))
                {
                    self.add_anchor(expr, pointer, None);
                }
            }
            if may_change {
                let objects = state.blocks.range(0..=BlockName::ALLOCATED_KEYS.start() - 1);
                objects.for_each(|(key, _)| self.follow_pointers(key, may_be_null));
            }
            while let Some((&key, _)) = self.anchors.get_index(next) {
                next += 1;
                self.follow_pointers(key, may_be_null);
            }
        }
    }

    fn follow_pointers(&mut self, key: u64, may_be_null: bool) {
        let Some(block) = self.state.blocks.get(key) else { return };
        for (extent, _, pointer) in block.contents.pointers().filter(|each| each.1.must == 0xff) {
            let access = Access::whole(Scalar::Pointer);
            if self.unanchored(pointer, may_be_null).is_some()
                && let Some((load, guard)) =
                    self.load(BlockName::from_key(key), extent.start, access)
            {
                self.add_anchor(load, pointer, guard);
            }
        }
    }

    /// The one block that a pointer can point into, if it is allocated and has no anchor yet.
    fn unanchored(&self, pointer: &Pointer, may_be_null: bool) -> Option<BlockName> {
        let name = match *pointer.targets() {
            [(Base::Block(name), _)] => name,
            [(Base::Null, _), (Base::Block(name), _)] if may_be_null => name,
            _ => return None,
        };
        let is_new = matches!(name.site(), Site::Allocation(_))
            && !self.anchors.contains_key(&name.key())
            && self.anchors.len() < MOST_ANCHORS;
        (is_new && name.is_single()).then_some(name)
    }

    fn add_anchor(&mut self, inside: ExprId, pointer: &Pointer, guard: Option<ExprId>) {
        let Some(&(Base::Block(name), offsets)) = pointer.targets().last() else { return };
        let mut guards: Vec<ExprId> = guard.into_iter().collect();
        if pointer.only().is_none() {
            guards.push(self.boolean(ExprKind::Points(PointerFact::NotNull, inside)));
        }
        let guard = (!guards.is_empty()).then(|| connect(self.exprs, BinaryOp::And, &guards));
        let fixed = offsets.range().as_point().and_then(|offset| self.advanced(inside, -offset));
        let start = fixed.unwrap_or_else(|| {
            let index = self.exprs.add(OFFSET, ExprKind::Convert(inside));
            self.exprs.add(Scalar::Pointer, ExprKind::Element { base: inside, index, stride: -1 })
        });
        self.anchors.insert(name.key(), Anchor { inside, start, guard });
    }

    pub(super) fn anchor(&mut self, name: BlockName) -> Option<Anchor> {
        let Site::Object(object) = name.site() else {
            return self.anchors.get(&name.key()).copied();
        };
        self.state.anchored.get(name.key())?;
        let start = self.exprs.add(Scalar::Pointer, ExprKind::Object(object));
        Some(Anchor { inside: start, start, guard: None })
    }

    pub(super) fn advanced(&mut self, base: ExprId, offset: i128) -> Option<ExprId> {
        if offset == 0 {
            return Some(base);
        }
        let index = self.exprs.int(OFFSET, i64::try_from(offset).ok()?);
        Some(self.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride: 1 }))
    }

    pub(super) fn size(&mut self, anchor: Anchor) -> ExprId {
        let ty = Scalar::unsigned(8 * self.program.data_model.pointer_bytes());
        self.exprs.add(ty, ExprKind::BlockSize(anchor.inside))
    }

    /// A load from a live block that certainly has these bytes, and the guard of its anchor.
    pub(super) fn load(
        &mut self,
        name: BlockName,
        offset: i128,
        access: Access,
    ) -> Option<(ExprId, Option<ExprId>)> {
        let end = offset + i128::from(access.bytes(self.program.data_model));
        self.state.block(name).filter(|block| end <= block.size.low() && !block.may_be_freed)?;
        let anchor = self.anchor(name)?;
        let address = self.advanced(anchor.start, offset)?;
        Some((self.exprs.add(access.ty, ExprKind::Load(address, access)), anchor.guard))
    }

    pub(super) fn blocks(&mut self) {
        for (key, block) in self.state.blocks.iter() {
            let name = BlockName::from_key(key);
            if block.may_be_freed || block.read_only == Truth::True && self.is_static(name) {
                continue;
            }
            let Some(anchor) = self.anchor(name) else { continue };
            // Even a loop that writes nothing moves towards the terminator and the written end.
            self.terminator(name, anchor);
            self.written_start(name, block, anchor);
            if self.focus.has_memory {
                self.header(name, block, anchor);
                for (extent, stretch) in block.contents.stretches().take(MOST_STRETCHES) {
                    self.stretch(block, anchor, extent, stretch);
                }
            }
        }
        if self.focus.has_memory {
            self.differences();
            self.counts();
        }
    }

    fn is_static(&self, name: BlockName) -> bool {
        matches!(name.site(), Site::Object(id) if matches!(self.program.objects[id].storage, ObjectStorage::Static { .. }))
    }

    fn header(&mut self, name: BlockName, block: &Block, anchor: Anchor) {
        if self.is_static(name) {
            return;
        }
        let size = self.size(anchor);
        let mut formulas = self.within(size, block.size);
        formulas.push(self.boolean(ExprKind::SameBlock(anchor.inside, anchor.inside)));
        if block.read_only == Truth::False {
            formulas.push(self.boolean(ExprKind::Points(PointerFact::Writable, anchor.inside)));
        }
        if let Site::Allocation(site) = name.site()
            && self.program.allocations[site].lifetime != Lifetime::Call
        {
            formulas.push(self.boolean(ExprKind::Points(PointerFact::Freeable, anchor.start)));
        }
        self.state_all(anchor.guard, formulas);
    }

    fn stretch(&mut self, block: &Block, anchor: Anchor, extent: Range<i128>, stretch: &Stretch) {
        let end = extent.end.min(block.size.high()).min(i64::MAX.into());
        let ty = stretch.element.as_ref().map_or(Scalar::unsigned(8), |element| element.ty);
        let (access, step) = (Access::whole(ty), stretch.element_size());
        let describe = |writer: &mut Self, address: ExprId| {
            let load = writer.exprs.add(ty, ExprKind::Load(address, access));
            let element = stretch.element.as_ref().filter(|_| stretch.may != 0);
            let mut formulas = element.map_or(Vec::new(), |each| writer.value(load, &each.value));
            if stretch.must == 0xff {
                formulas.push(writer.boolean(ExprKind::Loadable(address, access)));
            }
            formulas
        };
        if end - extent.start <= MOST_ELEMENTS_LISTED * step && end <= block.size.low() {
            for offset in (extent.start..=end - step).step_by(step as usize) {
                let Some(address) = self.advanced(anchor.start, offset) else { return };
                let formulas = describe(self, address);
                self.state_all(anchor.guard, formulas);
            }
        } else if extent.start + step <= end
            && let Some(any) = self.any_element(anchor, extent.start, step)
        {
            let mut guards = self.within(any.offset, Interval::new(extent.start, end - step));
            guards.push(any.exists);
            describe(self, any.address).into_iter().for_each(|it| self.state_of_each(&guards, it));
        }
    }

    /// Any of the elements of `step` bytes that lie in a row from `origin`.
    fn any_element(&mut self, anchor: Anchor, origin: i128, step: i128) -> Option<AnyElement> {
        let base = self.advanced(anchor.start, origin)?;
        let index = self.exprs.add(OFFSET, ExprKind::Var(AnalysedProof::INDEX));
        let address =
            self.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride: step as i64 });
        let length = self.exprs.int(Scalar::unsigned(32), step);
        let mut guards: Vec<ExprId> = anchor.guard.into_iter().collect();
        guards.push(self.boolean(ExprKind::InBounds { address, length }));
        let offset = self.exprs.add(OFFSET, ExprKind::Convert(address));
        Some(AnyElement { address, offset, exists: connect(self.exprs, BinaryOp::And, &guards) })
    }

    pub(super) fn state_of_each(&mut self, guards: &[ExprId], formula: ExprId) {
        let guard = connect(self.exprs, BinaryOp::And, guards);
        let formula = self.guarded(Some(guard), formula);
        self.facts.push(Fact::Each(formula));
    }

    /// The linear forms that bound a measure, each with its range.
    fn bounds_on(&self, measure: Dimension) -> Vec<(Vec<(Dimension, i64)>, Interval)> {
        let mut bounds = vec![(vec![(measure, 1)], self.state.numbers.range(measure))];
        for (form, range) in self.state.numbers.relations() {
            if form.coefficient(measure) != 0 {
                bounds.push((form.summands().to_vec(), range));
            }
        }
        bounds
    }

    /// An offset that is too small to be the measure lies before it, so its element is written.
    fn written_start(&mut self, name: BlockName, block: &Block, anchor: Anchor) {
        let measure = keys::measure(name, Measure::Written);
        let known = self.state.numbers.range(measure);
        if known.low() < 0 || known.high() == 0 {
            return;
        }
        let element = block.contents.stretches().find_map(|(_, stretch)| stretch.element.as_ref());
        let (ty, step) = element.map_or((Scalar::unsigned(8), 1), |each| (each.ty, each.size));
        let Some(any) = self.any_element(anchor, 0, step.into()) else { return };
        let written = self.boolean(ExprKind::Loadable(any.address, Access::whole(ty)));
        for (summands, range) in self.bounds_on(measure) {
            let rises = summands.iter().any(|&(each, factor)| each == measure && factor > 0);
            let floor = if rises {
                Interval::at_least(range.low())
            } else {
                Interval::at_most(range.high())
            };
            for large_enough in self.relation(&summands, floor, Some((measure, any.offset))) {
                let too_small = self.not(large_enough);
                self.state_of_each(&[any.exists, too_small], written);
            }
        }
    }

    fn terminator(&mut self, name: BlockName, anchor: Anchor) {
        let measure = keys::measure(name, Measure::Terminator);
        if self.state.numbers.range(measure).low() < 0 {
            return;
        }
        let Some(any) = self.any_element(anchor, 0, 1) else { return };
        let byte = Scalar::signed(8);
        let load = self.exprs.add(byte, ExprKind::Load(any.address, Access::whole(byte)));
        let mut parts = vec![self.boolean(ExprKind::Loadable(any.address, Access::whole(byte)))];
        parts.extend(self.within(load, Interval::ZERO));
        let is_zero = connect(self.exprs, BinaryOp::And, &parts);
        parts = vec![self.guarded(Some(any.exists), is_zero)];
        for (summands, range) in self.bounds_on(measure) {
            parts.extend(self.relation(&summands, range, Some((measure, any.offset))));
        }
        let all = connect(self.exprs, BinaryOp::And, &parts);
        let formula = self.guarded(anchor.guard, all);
        self.facts.push(Fact::Some(formula));
    }

    /// Blocks with different names are different.
    fn differences(&mut self) {
        let anchors = self.anchors.values().filter(|anchor| anchor.guard.is_none());
        let pointers: Vec<ExprId> = anchors.take(MOST_TOLD_APART).map(|each| each.inside).collect();
        for (index, &first) in pointers.iter().enumerate() {
            for &second in &pointers[..index] {
                let same = self.boolean(ExprKind::SameBlock(first, second));
                let different = self.not(same);
                self.facts.push(Fact::Holds(different));
            }
        }
    }

    /// How many blocks are live, of each site that may leak and has no summary.
    fn counts(&mut self) {
        let may_leak = |(_, site): &(_, &AllocationSite)| {
            matches!(site.lifetime, Lifetime::Heap { leak: Some(_) })
        };
        let sites = self.program.allocations.iter_enumerated().filter(may_leak);
        for (site, _) in sites.take(MOST_COUNTED_SITES) {
            let first = BlockName::of_allocation(site, 0);
            if self.state.block(first.summary()).is_none() {
                let count = self.state.blocks.range(first.key()..=first.summary().key()).count();
                self.facts.push(Fact::Live(site, count as u32));
            }
        }
    }
}
