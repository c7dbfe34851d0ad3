//! Loads, and the conditions that say whether an access is valid.
//!
//! A load that may be invalid, or may see an unwritten bit, gives any value.

use invar_domains::{Feasible, Interval, Lattice, Numeric, Strided, Term, Truth};
use invar_ir::{Access, Comparison, ExprId, ExprKind, Lifetime, PointerFact};

use super::guards::Finding;
use super::{Address, Context, Evaluated};
use crate::memory::keys::{self, Measure};
use crate::memory::{Base, Block, BlockName, Contents, Element, Pointer, Site, Stretch, Value};
use crate::notes::{Note, Reads};
use crate::state::State;

/// The offsets at which `length` bytes may lie inside a block.
pub(super) fn valid_offsets(block: &Block, offsets: Strided, length: i128) -> Option<Strided> {
    let last = block.size.high().min(Contents::END / 2) - length;
    offsets.meet(Interval::NATURAL)?.meet(Interval::at_most(last))
}

pub(super) fn is_heap(cx: &Context, name: BlockName) -> bool {
    let Site::Allocation(site) = name.site() else { return false };
    cx.program.allocations[site].lifetime != Lifetime::Call
}

fn length_of(cx: &Context, access: Access) -> Term {
    Term::constant(access.bytes(cx.model()).into())
}

impl<N: Numeric> State<N> {
    pub fn block(&self, name: BlockName) -> Option<&Block> {
        self.blocks.get(name.key())
    }

    pub(super) fn change_block(&mut self, name: BlockName, change: impl FnOnce(&mut Block)) {
        if let Some(mut block) = self.block(name).cloned() {
            change(&mut block);
            self.blocks.insert(name.key(), block);
        }
    }

    pub fn size_of(&self, name: BlockName, block: &Block) -> Term {
        if block.size.as_point().is_some() || !name.is_single() {
            return block.size.into();
        }
        self.measure(name, Measure::Size).within(block.size)
    }

    pub(super) fn block_size(&self, pointer: &Pointer) -> Term {
        let mut sizes = pointer.targets().iter().map(|target| match target.0 {
            Base::Block(name) => match self.block(name) {
                Some(block) if !block.may_be_freed => self.size_of(name, block),
                _ => Interval::NATURAL.into(),
            },
            Base::Null | Base::Nowhere | Base::Function(_) => Term::constant(0),
            Base::Dead | Base::Any => Interval::NATURAL.into(),
        });
        let first = sizes.next().unwrap_or(Interval::NATURAL.into());
        sizes.fold(first, |all, size| all.range.join(&size.range).into())
    }

    /// Whether `length` bytes lie inside one of the blocks that an address may be in.
    pub(super) fn is_in_bounds(
        &self,
        address: &Address,
        (name, offsets): (BlockName, Strided),
        length: &Term,
    ) -> Truth {
        let Some(block) = self.block(name) else { return Truth::Unknown };
        let size = self.size_of(name, block);
        let excess = offsets.range() + length.range - size.range;
        if offsets.range().low() >= 0 && excess.high() <= 0 {
            return Truth::True;
        }
        if length.range.low() > 0 && valid_offsets(block, offsets, length.range.low()).is_none() {
            return Truth::False;
        }
        let is_inside = (offsets.range().low() >= 0
            || self.is_at_most_zero(&address.offset.clone().times(-1)))
            && self.is_at_most_zero(&address.offset.plus(length).minus(&size));
        Truth::of_outcomes(true, !is_inside && !self.is_in_extent(address, name, &size, length))
    }

    /// The block of a target, if `length` bytes can certainly be read there.
    pub(super) fn readable(
        &self,
        address: &Address,
        (base, offsets): (Base, Strided),
        length: &Term,
    ) -> Option<(BlockName, &Block)> {
        let Base::Block(name) = base else { return None };
        let block = self.block(name).filter(|block| address.is_live || !block.may_be_freed)?;
        (self.is_in_bounds(address, (name, offsets), length) == Truth::True)
            .then_some((name, block))
    }

    fn is_written_at(
        &self,
        cx: &Context,
        name: BlockName,
        address: &Address,
        offsets: Strided,
        access: Access,
    ) -> Truth {
        let truth = self
            .block(name)
            .map_or(Truth::Unknown, |block| block.contents.is_written(offsets, access, cx.model()));
        if truth == Truth::Unknown
            && (self.is_in_written_prefix(name, address, &length_of(cx, access))
                || self
                    .element_at(cx, address, (name, offsets), access)
                    .is_some_and(|it| it.1.is_written))
        {
            return Truth::True;
        }
        truth
    }

    /// Whether a guard has shown that a pointer, or the one that it is an element of, is not
    /// dangling.
    pub(super) fn is_noted_live(&self, cx: &Context, pointer: ExprId) -> bool {
        let root = |mut pointer: ExprId| {
            while let ExprKind::Element { base, .. } = cx.expr(pointer).kind {
                pointer = base;
            }
            pointer
        };
        self.notes.iter().any(|note| {
            let Note::Holds(fact) = note else { return false };
            let ExprKind::Points(fact, noted) = cx.expr(fact).kind else { return false };
            fact == PointerFact::NotDangling && root(noted) == root(pointer)
        })
    }

    /// What a load gives, unless it may be invalid.
    pub fn read(&self, cx: &Context, address: &Address, access: Access) -> Option<Evaluated> {
        let length = length_of(cx, access);
        let mut all: Option<Value> = None;
        for &target in address.pointer.targets() {
            let (name, block) = self.readable(address, target, &length)?;
            let offsets = valid_offsets(block, target.1, length.range.low())?;
            cx.charge(if offsets.stride() == 0 {
                20
            } else {
                20 + 8 * block.contents.count() as u64
            });
            let is_written = self.is_written_at(cx, name, address, offsets, access) == Truth::True;
            let value = block.contents.read(offsets, access, is_written, cx.model());
            let value = value.unwrap_or_else(|| Value::all(access.ty));
            all = Some(all.map_or(value.clone(), |all| all.join(&value)));
        }
        let cell = address
            .pointer
            .single_block()
            .and_then(|(name, offsets)| keys::cell(name, offsets.range().as_point()?, access));
        let loaded = match cell {
            Some(cell) => self.held_in(cell, all?),
            None => all?.into(),
        };
        let block = address.pointer.single_block();
        Some(match block.and_then(|block| self.element_at(cx, address, block, access)) {
            Some((location, element)) => self.sharpen_load(loaded, &location, &element),
            None => loaded,
        })
    }

    pub(super) fn load(
        &self,
        cx: &Context,
        load: ExprId,
        address: &Address,
        access: Access,
    ) -> Evaluated {
        let noted = self.notes.iter().find_map(|note| match note {
            Note::Within(noted, range) if noted == load => Some(range),
            _ => None,
        });
        match (self.read(cx, address, access), noted) {
            (Some(Evaluated::Int(term)), Some(range)) => Evaluated::Int(term.within(range)),
            (value, _) => value.unwrap_or_else(|| Value::all(access.ty).into()),
        }
    }

    /// Whether an expression gives the same value each time. An invalid load need not.
    pub(super) fn is_repeatable(&self, cx: &Context, expr: ExprId) -> bool {
        let kind = &cx.expr(expr).kind;
        let is_valid = |address, access| {
            let (address, length) = (self.address(cx, address), length_of(cx, access));
            address
                .pointer
                .targets()
                .iter()
                .all(|&target| self.readable(&address, target, &length).is_some())
        };
        !cx.structure.reads[expr].overlaps(Reads::MEMORY)
            || !matches!(kind, ExprKind::Logic(_))
                && kind.operands().all(|operand| self.is_repeatable(cx, operand))
                && !matches!(*kind, ExprKind::Load(address, access) if !is_valid(address, access))
    }

    /// The block and offset of an access that is valid and can be nowhere else.
    fn exact_place(
        &self,
        cx: &Context,
        address: &Address,
        access: Access,
    ) -> Option<(BlockName, i128)> {
        let (name, offsets) = address.pointer.single_block()?;
        let offset = offsets.range().as_point()?;
        self.readable(address, (Base::Block(name), offsets), &length_of(cx, access))?;
        Some((name, offset))
    }

    /// Records that a load of a pointer or a float gives one of fewer values.
    pub(super) fn refine_cell(
        &mut self,
        cx: &Context,
        address: ExprId,
        access: Access,
        value: Value,
    ) {
        let Some((name, offset)) = self.exact_place(cx, &self.address(cx, address), access) else {
            return;
        };
        self.change_block(name, |block| {
            if block.contents.is_written(Interval::point(offset).into(), access, cx.model())
                == Truth::True
            {
                let element = Element::new(access.ty, value, cx.model());
                cx.charge(30 + 3 * block.contents.count() as u64);
                block
                    .contents
                    .write(offset, &Contents::uniform(element.size.into(), Stretch::of(element)));
            }
        });
    }

    pub(super) fn learn_of_load(
        &mut self,
        cx: &Context,
        load: ExprId,
        address: ExprId,
        access: Access,
        finding: Finding,
    ) -> Feasible {
        let address = self.address(cx, address);
        let has_cell =
            address.pointer.single_block().is_some_and(|(_, offsets)| offsets.stride() == 0);
        let is_byte = access.first_bit.is_none()
            && matches!(access.ty, invar_ir::Scalar::Int { bits: 8, .. });
        if has_cell && !is_byte || !self.is_repeatable(cx, load) {
            return Ok(());
        }
        if let (Finding::Within(range), false) = (finding, has_cell) {
            self.notes.add(Note::Within(load, range), cx.structure.reads[load]);
        }
        if is_byte { self.learn_of_byte(cx, &address, finding.is_not_zero()) } else { Ok(()) }
    }

    fn has_fact(&self, cx: &Context, fact: PointerFact, (base, offsets): (Base, Strided)) -> Truth {
        let block = if let Base::Block(name) = base { self.block(name) } else { None };
        let is_at_start = offsets.range().compare_with_zero(Comparison::Equal);
        match (fact, base, block) {
            (PointerFact::NotNull, ..) => (base != Base::Null).into(),
            (_, Base::Any, _) | (_, Base::Block(_), None) => Truth::Unknown,
            (PointerFact::NotDangling, _, Some(block)) => {
                Truth::of_outcomes(true, block.may_be_freed)
            }
            (PointerFact::NotDangling, ..) => (!matches!(base, Base::Nowhere | Base::Dead)).into(),
            (PointerFact::Writable, _, Some(block)) => !block.read_only,
            (PointerFact::Writable, Base::Dead, _) => Truth::Unknown,
            (PointerFact::Writable, ..) => base.is_absolute().into(),
            (PointerFact::Freeable, Base::Null, _) => is_at_start,
            (PointerFact::Freeable, Base::Nowhere, _) => {
                Truth::of_outcomes(is_at_start.may_be(true), true)
            }
            (PointerFact::Freeable, Base::Block(name), Some(block)) if is_heap(cx, name) => {
                Truth::of_outcomes(
                    is_at_start.may_be(true),
                    is_at_start.may_be(false) || block.may_be_freed,
                )
            }
            (PointerFact::Freeable, ..) => Truth::False,
        }
    }

    /// The address that a `Points`, `InBounds` or `Loadable` is about, and its truth at each base.
    pub(super) fn judge_targets(
        &self,
        cx: &Context,
        condition: ExprId,
    ) -> (Address, Vec<(Base, Truth)>) {
        let kind = &cx.expr(condition).kind;
        let address = kind
            .operands()
            .next()
            .map_or(Pointer::all().into(), |address| self.address(cx, address));
        let is_noted = self.notes.iter().any(|note| note == Note::Holds(condition));
        let judge = |target @ (base, offsets): (Base, Strided)| match (kind, base) {
            _ if is_noted => Truth::True,
            (&ExprKind::Points(fact, _), _) => self.has_fact(cx, fact, target),
            (_, Base::Null | Base::Nowhere | Base::Dead) => Truth::True,
            (_, Base::Function(_)) => matches!(kind, ExprKind::Loadable(..)).into(),
            (&ExprKind::InBounds { length, .. }, Base::Block(name)) => {
                let truth = self.is_in_bounds(&address, (name, offsets), &self.integer(cx, length));
                if self.block(name).is_some_and(|block| !block.may_be_freed) {
                    truth
                } else {
                    truth.join(&Truth::True)
                }
            }
            (&ExprKind::Loadable(_, access), Base::Block(name)) => {
                let length = length_of(cx, access);
                let Some(block) = self.block(name) else { return Truth::Unknown };
                let Some(inside) = valid_offsets(block, offsets, length.range.low()) else {
                    return Truth::True;
                };
                match self.is_written_at(cx, name, &address, inside, access) {
                    Truth::False if self.readable(&address, target, &length).is_none() => {
                        Truth::Unknown
                    }
                    truth => truth,
                }
            }
            _ => Truth::Unknown,
        };
        cx.charge(10 * address.pointer.targets().len() as u64);
        let verdicts =
            address.pointer.targets().iter().map(|&target| (target.0, judge(target))).collect();
        (address, verdicts)
    }

    pub(super) fn assume_of_targets(
        &mut self,
        cx: &Context,
        condition: ExprId,
        outcome: bool,
    ) -> Feasible {
        let kind = &cx.expr(condition).kind;
        let (address, verdicts) = self.judge_targets(cx, condition);
        self.keep_targets(cx, kind.operands().next(), &verdicts, outcome)?;
        if let (&ExprKind::InBounds { length, .. }, true) = (kind, outcome) {
            self.track_extent(cx, &address, length);
        }
        let is_doubtful = verdicts.iter().any(|verdict| verdict.1 == Truth::Unknown);
        if outcome && is_doubtful && self.is_repeatable(cx, condition) {
            self.notes.add(Note::Holds(condition), cx.structure.reads[condition]);
        }
        let mut left = verdicts.iter().filter(|verdict| verdict.1.may_be(outcome));
        let (Some(&(Base::Block(name), Truth::Unknown)), None, true) =
            (left.next(), left.next(), outcome)
        else {
            return Ok(());
        };
        let Some(block) = self.block(name) else { return Ok(()) };
        match *kind {
            ExprKind::Points(PointerFact::NotDangling | PointerFact::Freeable, _)
                if name.is_single() =>
            {
                self.change_block(name, |block| block.may_be_freed = false);
            }
            ExprKind::InBounds { length, .. } if !block.may_be_freed => {
                let length = self.integer(cx, length);
                if length.range.low() > 0 {
                    let excess = address.offset.plus(&length).minus(&self.size_of(name, block));
                    self.assume_difference(cx, &excess, Comparison::LessOrEqual)?;
                    self.numbers.restrict(&address.offset, Interval::NATURAL)?;
                }
            }
            ExprKind::Loadable(_, access) => {
                if let Some((name, offset)) = self.exact_place(cx, &address, access) {
                    self.change_block(name, |block| {
                        block.contents.mark_written(offset, access, cx.model())
                    });
                }
            }
            _ => {}
        }
        Ok(())
    }
}
