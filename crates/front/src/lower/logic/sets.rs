//! Sets of places and pointers, with `\valid` and `\separated`.
//!
//! A range of neighbouring elements is one [`Extent`], which needs no quantifier.

use invar_base::{IndexMap, Int};
use invar_ir::{
    BinaryOp, BoundId, Comparison, ExprId, ExprKind, Logic, PointerFact, Quantifier, Scalar, VarId,
};

use super::moments::State;
use super::places::Spot;
use super::{Meaning, Scene, refuse};
use crate::logic::{Formula, FormulaKind, Set, Sort, Subset};
use crate::lower::Lowerer;
use crate::types::{Length, Type};

/// The elements from `base[low]` to `base[high]`, of `stride` bytes each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent {
    pub base: ExprId,
    pub low: ExprId,
    pub high: ExprId,
    pub stride: u64,
}

/// An extent for all values of some variables at which a condition holds.
#[derive(Clone, PartialEq, Eq)]
pub struct Cells {
    pub variables: Vec<BoundId>,
    pub condition: ExprId,
    pub extent: Extent,
    /// It is one scalar, which is written whole or not at all.
    pub is_scalar: bool,
}

/// A part of a frame.
pub enum Region {
    Variable(VarId),
    Memory(Cells),
}

/// What a precondition says of pointers, whether or not it says so for every call.
#[derive(Default)]
pub struct Demands {
    pub valid: Vec<Demand>,
    pub separated: Vec<(Extent, Extent, ExprId)>,
    /// What each pointer that it reads points to.
    pub targets: IndexMap<ExprId, Type>,
    /// Those of them that point to given cells, and so need no block.
    pub cells: Vec<ExprId>,
}

pub struct Demand {
    pub extent: Extent,
    pub is_for_writing: bool,
    pub holds: ExprId,
}

impl Lowerer<'_, '_> {
    pub fn note_pointer(&mut self, value: ExprId, sort: Sort) {
        if let Sort::C(ty) = sort
            && let Some(target) = self.module.types.pointee(ty)
            && let Some(demands) = &mut self.logic.demands
        {
            demands.targets.entry(value).or_insert(target);
        }
    }

    pub fn single(&mut self, base: ExprId, stride: u64) -> Extent {
        let zero = self.whole(0);
        Extent { base, low: zero, high: zero, stride }
    }

    /// How many elements there are, if that is positive.
    pub fn count(&mut self, extent: Extent) -> ExprId {
        let past = self.plus(extent.high, 1);
        self.exact(BinaryOp::Subtract, past, extent.low)
    }

    pub fn is_empty(&mut self, extent: Extent) -> ExprId {
        let is_some = self.at_most(extent.low, extent.high);
        self.build.not(is_some)
    }

    /// Unlike in C, a constant offset that is too large for a pointer does not wrap.
    pub fn exact_element(&mut self, base: ExprId, index: ExprId, stride: i64) -> ExprId {
        let offsets = Scalar::signed(8 * self.types().model.pointer_bytes());
        match self.build.as_int(index) {
            Some(count) if !invar_ir::arithmetic::fits(offsets, &(count * stride)) => {
                self.build.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride })
            }
            _ => self.build.element(base, index, stride),
        }
    }

    pub fn start_of(&mut self, extent: Extent) -> ExprId {
        self.exact_element(extent.base, extent.low, extent.stride as i64)
    }

    pub fn end_of(&mut self, extent: Extent) -> ExprId {
        let past = self.plus(extent.high, 1);
        self.exact_element(extent.base, past, extent.stride as i64)
    }

    /// The most elements that a block can have.
    pub fn most_elements(&self, stride: u64) -> u64 {
        self.types().greatest_size() / stride.max(1)
    }

    /// The size of so many elements, if there are no more than a block can have and none missing.
    pub fn bytes_of(&mut self, count: ExprId, stride: u64) -> ExprId {
        let wide = Scalar::unsigned(64);
        let (count, size) = (self.build.convert(count, wide), self.build.int(wide, stride));
        if stride == 1 { count } else { self.build.binary(BinaryOp::Multiply, count, size) }
    }

    /// Whether an extent that is not empty stays in its block.
    pub fn is_inside(&mut self, extent: Extent) -> ExprId {
        let (start, count) = (self.start_of(extent), self.count(extent));
        let (most, length) =
            (self.whole(self.most_elements(extent.stride)), self.bytes_of(count, extent.stride));
        let (is_possible, is_inside) =
            (self.at_most(count, most), self.build.in_bounds(start, length));
        self.build.and(is_possible, is_inside)
    }

    pub fn is_valid(&mut self, extent: Extent, is_for_writing: bool) -> ExprId {
        let [is_not_null, is_live] = [PointerFact::NotNull, PointerFact::NotDangling]
            .map(|it| self.build.points(it, extent.base));
        let mut facts = vec![is_not_null, is_live, self.is_inside(extent)];
        facts.extend(is_for_writing.then(|| self.build.points(PointerFact::Writable, extent.base)));
        let (is_empty, all) = (self.is_empty(extent), self.connect_all(true, &facts));
        self.build.or(is_empty, all)
    }

    fn extent_for(&mut self, state: State, extent: Extent) -> Extent {
        let [base, low, high] =
            [extent.base, extent.low, extent.high].map(|it| self.operand_for(state, it));
        Extent { base, low, high, ..extent }
    }

    fn for_all(&mut self, cells: &Cells, holds: ExprId) -> ExprId {
        let body = self.implies(cells.condition, holds);
        self.quantify(Quantifier::ForAll, &cells.variables, body)
    }

    #[inline(never)]
    pub(super) fn valid(
        &mut self,
        set: &Set,
        is_for_writing: bool,
        scene: &Scene,
    ) -> Meaning<ExprId> {
        let mut all = Vec::new();
        for subset in set {
            if is_for_writing && let Some(is_cell) = self.valid_as_cell(subset, scene)? {
                all.push(is_cell);
                continue;
            }
            let cells = self.pointed_at(subset, scene)?;
            let extent = self.extent_for(scene.state, cells.extent);
            let holds = self.is_valid(extent, is_for_writing);
            let holds = self.asked_in(scene.state, holds, Sort::Boolean);
            self.logic.validities.entry(extent).or_default().insert(holds);
            if let Some(demands) = &mut self.logic.demands {
                demands.valid.push(Demand { extent, is_for_writing, holds });
            }
            all.push(self.for_all(&cells, holds));
        }
        Ok(self.connect_all(true, &all))
    }

    #[inline(never)]
    pub(super) fn separated(&mut self, sets: &[Set], scene: &Scene) -> Meaning<ExprId> {
        let (mut all, mut earlier) = (Vec::new(), Vec::<Cells>::new());
        for set in sets {
            let others = earlier.len();
            for subset in set {
                let cells = self.pointed_at(subset, scene)?;
                for other in &earlier[..others] {
                    self.descend(subset.element.span)?;
                    self.logic.depth -= 1;
                    let holds = self.are_apart([other.extent, cells.extent], scene.state);
                    let holds = self.for_all(&cells, holds);
                    all.push(self.for_all(other, holds));
                }
                earlier.push(cells);
            }
        }
        Ok(self.connect_all(true, &all))
    }

    fn are_apart(&mut self, extents: [Extent; 2], state: State) -> ExprId {
        let [first, second] = extents.map(|extent| self.extent_for(state, extent));
        let is_shared = self.same_block(first.base, second.base);
        let mut ways = vec![self.is_empty(first), self.is_empty(second), self.build.not(is_shared)];
        for (lower, upper) in [(first, second), (second, first)] {
            let (end, start) = (self.end_of(lower), self.start_of(upper));
            ways.push(self.build.compare(Comparison::LessOrEqual, end, start));
        }
        let holds = self.connect_all(false, &ways);
        self.logic.separations.insert(holds, [first, second]);
        if let Some(demands) = &mut self.logic.demands {
            demands.separated.push((first, second, holds));
        }
        self.asked_in(state, holds, Sort::Boolean)
    }

    pub fn same_block(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let (first, second) = (self.build.base(first), self.build.base(second));
        match (&self.build.exprs[first].kind, &self.build.exprs[second].kind) {
            (ExprKind::Object(_), ExprKind::Object(_)) => self.build.truth(first == second),
            _ => self.build.exprs.add(Scalar::BOOL, ExprKind::SameBlock(first, second)),
        }
    }

    /// What the pointers of a set point to.
    fn pointed_at(&mut self, subset: &Subset, scene: &Scene) -> Meaning<Cells> {
        let inner = self.bind_ranges(subset, scene)?;
        let address = self.term(&subset.element, &inner)?;
        let size = self.target_size(&subset.element)?;
        self.cells(subset, &inner, address, size)
    }

    /// The places of a frame's set.
    pub fn region(&mut self, subset: &Subset, scene: &Scene) -> Meaning<Region> {
        self.logic.steps = 0;
        let (inner, place) = (self.bind_ranges(subset, scene)?, &subset.element);
        match self.spot(place, &inner)? {
            Spot::Variable(variable) if subset.condition.is_none() => {
                Ok(Region::Variable(variable))
            }
            Spot::Memory { address, first_bit: None } => {
                let size = self.size_of_sort(place.sort, place.span)? + self.padding_after(place);
                let mut cells = self.cells(subset, &inner, address.expr, size)?;
                cells.is_scalar = subset.ranges.is_empty() && self.sort_type(place.sort).is_some();
                Ok(Region::Memory(cells))
            }
            _ => refuse("Invar cannot keep a frame with this in it", place.span),
        }
    }

    /// A frame that has all the members of a struct lets the whole struct be assigned.
    fn padding_after(&self, place: &Formula) -> u64 {
        let (FormulaKind::Member { record, offset, .. }, Sort::C(ty)) = (&place.kind, place.sort)
        else {
            return 0;
        };
        let Sort::C(whole) = record.sort else { return 0 };
        let Some((layout, size)) = self.types().layout(whole).zip(self.types().size(ty)) else {
            return 0;
        };
        let end = |member: &crate::types::Member| {
            member.offset + self.types().size(member.ty).unwrap_or(1).max(1)
        };
        let later = layout.members.iter().filter(|member| end(member) > offset + size);
        let next = later.map(|member| member.offset).min().unwrap_or(layout.size);
        next.saturating_sub(offset + size)
    }

    fn bind_ranges(&mut self, subset: &Subset, scene: &Scene) -> Meaning<Scene> {
        let binders: Vec<_> = subset.ranges.iter().map(|range| range.binder).collect();
        Ok(self.bind(&binders, scene, subset.element.span)?.0)
    }

    /// The objects of `size` bytes at an address that may mention the ranges' binders.
    fn cells(
        &mut self,
        subset: &Subset,
        scene: &Scene,
        address: ExprId,
        size: u64,
    ) -> Meaning<Cells> {
        let (mut variables, mut conditions) = (Vec::new(), Vec::new());
        let mut extent = self.single(address, size);
        for (position, range) in subset.ranges.iter().enumerate() {
            let (variable, value) = self.bound_variable(range.binder, subset.element.span)?;
            let low = range.low.as_ref().map(|it| self.term(it, scene)).transpose()?;
            let high = range.high.as_ref().map(|it| self.term(it, scene)).transpose()?;
            if position + 1 == subset.ranges.len()
                && subset.condition.is_none()
                && let ExprKind::Element { base, index, stride } = self.build.exprs[address].kind
                && self.build.exprs[index].kind == ExprKind::Logic(Logic::Bound(variable))
                && u64::try_from(stride) == Ok(size)
                && !self.mentions(base, variable)
            {
                let (least, greatest) = self.widest_range(subset, size);
                let (low, high) = (
                    low.unwrap_or_else(|| self.whole(least)),
                    high.unwrap_or_else(|| self.whole(greatest)),
                );
                extent = Extent { base, low, high, stride: size };
                break;
            }
            variables.push(variable);
            conditions.extend(low.map(|low| self.at_most(low, value)));
            conditions.extend(high.map(|high| self.at_most(value, high)));
        }
        conditions.extend(subset.condition.as_ref().map(|it| self.term(it, scene)).transpose()?);
        let condition = self.connect_all(true, &conditions);
        for part in [condition, extent.base, extent.low, extent.high] {
            // Each of these is used several times over.
            if self.build.exprs.size(part) > invar_ir::MAX_EXPR_SIZE {
                return super::too_large(subset.element.span);
            }
        }
        Ok(Cells { variables, condition, extent, is_scalar: false })
    }

    /// What `a[..]` stands for: all of an array, or all of a pointer's block.
    fn widest_range(&self, subset: &Subset, stride: u64) -> (Int, Int) {
        let sort = subset.as_stretch().map(|(base, _)| base.sort);
        let array = if let Some(Sort::C(ty)) = sort { self.types().as_array(ty) } else { None };
        let most = Int::from(self.most_elements(stride));
        match array {
            Some((_, Length::Fixed(length @ 1..))) => (Int::ZERO, (length - 1).into()),
            Some(_) => (Int::ZERO, most - Int::ONE),
            None => (-&most, most - Int::ONE),
        }
    }
}
