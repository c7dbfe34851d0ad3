//! `assigns` and `loop assigns`: what a frame allows, and the statements that write all of it.
//!
//! A function's frame is read on entry. A loop's is read on entry too, unless it mentions what the
//! loop changes, as `a[0 .. i-1]` does. Such a frame *moves*: it must never shrink, and what a round
//! writes must be in it by the end of the round.

use invar_base::{HashSet, Int};
use invar_ir::{
    Comparison, Exit, ExprId, ExprKind, InputSource, MarkId, NodeId, ObjectStorage, Place,
    Quantifier, Scalar, Span, Statement, VarId, VariableStorage,
};

use super::WriteNote;
use crate::logic::{Frame, Subset};
use crate::lower::Lowerer;
use crate::lower::logic::sets::{Cells, Extent, Region};
use crate::lower::logic::{Meaning, Scene};
use crate::tree::{Footprint, RoutineId};

/// The most ranges for which a write is followed from one into the next.
pub const MOST_JOINED: usize = 8;

/// A frame, as it was read.
#[derive(Clone)]
pub struct Limit {
    /// "the `assigns` clause of `f`".
    pub name: String,
    pub span: Span,
    /// It holds only where this does. The position of its behavior goes with it.
    pub guard: ExprId,
    pub behavior: usize,
    pub variables: Vec<VarId>,
    pub cells: Vec<Cells>,
    /// The locals that it binds: for a loop, those that were declared before it.
    pub locals: HashSet<Place>,
    /// A hole at its start. Blocks that are made after that are exempt.
    pub start: NodeId,
    pub mark: Option<MarkId>,
    pub moving: Option<Moving>,
}

#[derive(Clone)]
pub struct Moving {
    pub head: NodeId,
    /// Whether a statement directly in the loop runs at most once in a round.
    pub is_straight: bool,
    /// Holes at the start and at the end of a round.
    pub holes: [NodeId; 2],
    /// The cells at the end of the round.
    pub later: Vec<Cells>,
    /// The positions in the frame's set of those that move.
    parts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Target {
    Variable(VarId),
    Bytes(Bytes),
}

#[derive(Clone, Copy)]
pub struct Bytes {
    pub address: ExprId,
    /// Absent for all up to the end of the block.
    pub length: Option<ExprId>,
    /// It is one scalar, and so lies in one range or in none.
    pub is_scalar: bool,
    /// Where this holds, nothing is written.
    pub is_void: ExprId,
}

impl Lowerer<'_, '_> {
    pub fn note_variable_write(&mut self, variable: VarId, span: Span) {
        self.note_write(Target::Variable(variable), span);
    }

    pub fn note_memory_write(
        &mut self,
        address: ExprId,
        length: Option<ExprId>,
        is_scalar: bool,
        span: Span,
    ) {
        if self.contracts.has_frames {
            let is_some = match length {
                Some(length) => self.build.is_nonzero(length),
                None => self.same_block(address, address),
            };
            let is_void = self.build.not(is_some);
            self.note_write(Target::Bytes(Bytes { address, length, is_scalar, is_void }), span);
        }
    }

    pub(super) fn note_write(&mut self, target: Target, span: Span) {
        if !self.contracts.has_frames
            || self.frame.is_pure
            || !self.makes(invar_ir::CheckKind::Assigns)
        {
            return;
        }
        let (place, ledger) = (self.place_written(target), &self.frame.ledger);
        let declared = place.and_then(|place| self.program.declaration(place));
        let mut active = ledger.active.clone();
        if let Some(local) = place.filter(|&place| self.is_local(place)) {
            active.retain(|&limit| ledger.limits[limit].locals.contains(&local));
            if active.is_empty() {
                return;
            }
        } else if declared.is_some_and(|it| self.module.is_built_in(it.span.file)) {
            return;
        }
        let (head, hole) = (ledger.innermost.map(|it| it.head), self.hole());
        self.frame.ledger.writes.push(WriteNote { hole, target, span, active, head });
    }

    pub(super) fn place_written(&self, target: Target) -> Option<Place> {
        match target {
            Target::Variable(variable) => Some(Place::Variable(variable)),
            Target::Bytes(bytes) => match self.build.exprs[self.build.base(bytes.address)].kind {
                ExprKind::Object(object) => Some(Place::Object(object)),
                _ => None,
            },
        }
    }

    pub(super) fn is_local(&self, place: Place) -> bool {
        match place {
            Place::Variable(id) => {
                matches!(self.program.variables[id].storage, VariableStorage::Local(_))
            }
            Place::Object(id) => {
                matches!(self.program.objects[id].storage, ObjectStorage::Local(_))
            }
        }
    }

    pub(super) fn activate(&mut self, limit: Limit, start: NodeId) {
        let ledger = &mut self.frame.ledger;
        ledger.active.push(ledger.limits.len());
        ledger.limits.push(Limit { start, ..limit });
    }

    fn empty_limit(&mut self, name: String, span: Span) -> Limit {
        let (guard, start) = (self.build.truth(true), self.frame.current);
        let (variables, cells, locals) = Default::default();
        Limit {
            name,
            span,
            guard,
            behavior: 0,
            variables,
            cells,
            locals,
            start,
            mark: None,
            moving: None,
        }
    }

    /// The frames of a function's behaviors, but for those that add nothing.
    pub(super) fn limits_of(
        &mut self,
        routine: RoutineId,
        scene: &Scene,
    ) -> Vec<(Span, Meaning<Limit>)> {
        let (mut limits, scene) = (Vec::<(Span, Meaning<Limit>)>::new(), scene.back_at(scene.pre));
        let contract =
            self.contract_of(routine).filter(|_| self.makes(invar_ir::CheckKind::Assigns));
        for (position, behavior) in contract.iter().flat_map(|it| it.behaviors.iter().enumerate()) {
            let Some(frame) = &behavior.assigns else { continue };
            let function = &self.module.routines[routine].name;
            let name = match &behavior.name {
                Some(name) => format!("the `assigns` clause of behavior `{name}` of `{function}`"),
                None => format!("the `assigns` clause of `{function}`"),
            };
            let mut limit = Limit { behavior: position, ..self.empty_limit(name, frame.span) };
            let read =
                frame.places.iter().try_for_each(|it| self.extend_limit(&mut limit, it, &scene));
            let is_implied = |other: &Limit| {
                self.build.as_truth(other.guard) == Some(true)
                    && other.variables.iter().all(|it| limit.variables.contains(it))
                    && other.cells.iter().all(|it| limit.cells.contains(it))
            };
            if read.is_err() || !limits.iter().filter_map(|it| it.1.as_ref().ok()).any(is_implied) {
                let guard = read.and_then(|()| self.behavior_guard(behavior, &scene));
                limits.push((
                    frame.span,
                    guard.map(|it| Limit { guard: self.as_plain(it), ..limit }),
                ));
            }
        }
        limits
    }

    fn extend_limit(&mut self, limit: &mut Limit, subset: &Subset, scene: &Scene) -> Meaning<()> {
        match self.region(subset, scene)? {
            Region::Variable(variable) => limit.variables.push(variable),
            Region::Memory(cells) => {
                let cells = self.plain_cells(cells);
                limit.cells.push(cells);
            }
        }
        Ok(())
    }

    fn plain_cells(&mut self, cells: Cells) -> Cells {
        if !cells.variables.is_empty() {
            return cells;
        }
        let Extent { base, low, high, stride } = cells.extent;
        let [base, low, high] = [base, low, high].map(|it| self.as_plain(it));
        Cells {
            extent: Extent { base, low, high, stride },
            condition: self.as_plain(cells.condition),
            ..cells
        }
    }

    /// Must be called at the start of a round. `entry` is a hole just before the loop. Also gives
    /// the node that writes all of the frame.
    pub(super) fn loop_limit(
        &mut self,
        frame: &Frame,
        changes: Footprint,
        entry: NodeId,
        is_straight: bool,
    ) -> Meaning<(Limit, NodeId)> {
        let round = self.frame.ledger.innermost.expect("it is in a loop");
        let now = Scene::of_body(self.frame.ledger.pre);
        let regions = frame.places.iter().map(|subset| self.region(subset, &now));
        let regions = regions.collect::<Meaning<Vec<_>>>()?;
        let (parts, fixed): (Vec<usize>, Vec<usize>) =
            (0..regions.len()).partition(|&it| self.moves(&regions[it], &regions, changes));
        let mut limit = self.empty_limit("the `loop assigns` clause".into(), frame.span);
        limit.locals = self.program.symbols.locals(self.frame.scope).collect();
        let mut read = Ok(());
        self.fill(entry, &mut |this| {
            let scene = now.back_at(round.entry);
            read = fixed
                .iter()
                .try_for_each(|&it| this.extend_limit(&mut limit, &frame.places[it], &scene));
        });
        read?;

        let (origin, havoc) = (self.frame.current, self.new_node());
        self.resume(havoc);
        limit
            .cells
            .iter()
            .for_each(|cells| self.havoc_cells(cells, &InputSource::Contract, frame.span));
        for &position in &parts {
            if let Region::Memory(cells) = &regions[position] {
                let cells = self.plain_cells(cells.clone());
                self.havoc_cells(&cells, &InputSource::Contract, frame.span);
            }
        }
        self.node().exit = Exit::Halt(None);
        self.frame.current = origin;

        let scene = now.back_at(round.round);
        parts
            .iter()
            .try_for_each(|&it| self.extend_limit(&mut limit, &frame.places[it], &scene))?;
        if !parts.is_empty() {
            let holes = [self.hole(); 2];
            limit.moving =
                Some(Moving { head: round.head, is_straight, holes, later: Vec::new(), parts });
        }
        Ok((limit, havoc))
    }

    /// Whether a part of a loop's frame reads a local that the loop writes, or what is in the frame.
    fn moves(&self, region: &Region, all: &[Region], changes: Footprint) -> bool {
        let Region::Memory(Cells { condition, extent, .. }) = region else { return false };
        let exprs = &self.build.exprs;
        let is_changed = |part: ExprId| match exprs[part].kind {
            ExprKind::Var(id) if self.is_local(Place::Variable(id)) => {
                self.footprints[id].meets(changes)
            }
            ExprKind::Var(id) => {
                all.iter().any(|it| matches!(it, Region::Variable(other) if *other == id))
            }
            ExprKind::Load(address, _) => all.iter().any(|other| match other {
                Region::Memory(other) => self.may_hold(other.extent, address),
                Region::Variable(_) => false,
            }),
            _ => false,
        };
        [*condition, extent.base, extent.low, extent.high]
            .into_iter()
            .any(|it| exprs.walk(it).any(is_changed))
    }

    /// Whether an address looks as if it were in an extent.
    fn may_hold(&self, extent: Extent, address: ExprId) -> bool {
        match (self.constant_range(extent), self.build.constant_offset(address)) {
            (Some((base, start, end)), (other, offset)) if base == other => {
                (start..end).contains(&offset)
            }
            _ => self.build.base(extent.base) == self.build.base(address),
        }
    }

    /// A pointer, and the bytes from it that an extent starts and ends at.
    fn constant_range(&self, extent: Extent) -> Option<(ExprId, Int, Int)> {
        let (low, high) = self.build.as_int(extent.low).zip(self.build.as_int(extent.high))?;
        let (base, offset) = self.build.constant_offset(extent.base);
        Some((base, &offset + low * extent.stride, offset + (high + Int::ONE) * extent.stride))
    }

    /// At the end of a round, reads a frame that moves again, and checks that it has not shrunk.
    pub(super) fn end_loop_limit(&mut self, frame: &Frame, scene: &Scene) {
        let position = *self.frame.ledger.active.last().expect("the loop's is active");
        let limit = self.frame.ledger.limits[position].clone();
        let Some(mut moving) = limit.moving else { return };
        let (fixed, earlier) = limit.cells.split_at(limit.cells.len() - moving.parts.len());
        let mut later = self.empty_limit(limit.name, limit.span);
        for &part in &moving.parts {
            // It was read once already, in a state that is no easier.
            _ = self.extend_limit(&mut later, &frame.places[part], scene);
        }
        moving.later = fixed.iter().cloned().chain(later.cells).collect();
        let claim = "the `loop assigns` clause never shrinks".into();
        let check = self.check_at(invar_ir::CheckKind::Assigns, frame.span.into(), claim);
        for cells in earlier {
            let holds = self.includes(&moving.later, cells);
            self.check_softly(check, holds);
        }
        moving.holes[1] = self.hole();
        self.frame.ledger.limits[position].moving = Some(moving);
    }

    /// The write of all of some cells, if they need no quantifier.
    pub(super) fn bytes_in(&mut self, cells: &Cells) -> Option<Bytes> {
        let Cells { variables, condition, extent, is_scalar } = cells;
        if !variables.is_empty() {
            return None;
        }
        let (address, count) = (self.start_of(*extent), self.count(*extent));
        // No more can be written than a block holds, and that many bytes do not wrap.
        let most = self.whole(self.most_elements(extent.stride));
        let is_possible = self.at_most(count, most);
        let count = self.exact_select(is_possible, count, most);
        let length = self.bytes_of(count, extent.stride);
        let is_live = self.same_block(address, address);
        let ways = [self.is_empty(*extent), self.build.not(*condition), self.build.not(is_live)];
        let is_void = self.connect_all(false, &ways);
        let [address, length, is_void] = [address, length, is_void].map(|it| self.as_plain(it));
        Some(Bytes { address, length: Some(length), is_scalar: *is_scalar, is_void })
    }

    /// A condition under which all of `inner` is among `outer`.
    pub(super) fn includes(&mut self, outer: &[Cells], inner: &Cells) -> ExprId {
        match self.bytes_in(inner) {
            _ if outer.contains(inner) => self.build.truth(true),
            Some(bytes) => self.allows(outer, Bytes { is_scalar: true, ..bytes }),
            None => self.build.truth(false),
        }
    }

    /// Whether a write stays in some cells.
    pub(super) fn allows(&mut self, all: &[Cells], bytes: Bytes) -> ExprId {
        let (mut ways, mut ranges) = (vec![bytes.is_void], Vec::new());
        for cells in all {
            let is_inside = self.holds_bytes(cells.extent, bytes);
            let is_inside = self.build.and(cells.condition, is_inside);
            ways.push(self.quantify(Quantifier::Exists, &cells.variables, is_inside));
            if cells.variables.is_empty() && self.build.as_truth(cells.condition) == Some(true) {
                ranges.push([self.start_of(cells.extent), self.end_of(cells.extent)]);
            }
        }
        ways.push(self.spans_ranges(&ranges, bytes));
        self.any_of(&ways)
    }

    /// Keeps a long disjunction small enough for one statement.
    pub(super) fn any_of(&mut self, ways: &[ExprId]) -> ExprId {
        if let Some(&sure) = ways.iter().find(|&&it| self.build.as_truth(it) == Some(true)) {
            return sure;
        }
        let mut any = self.build.truth(false);
        for &way in ways {
            if self.build.exprs.size(any) + self.build.exprs.size(way) >= invar_ir::MAX_EXPR_SIZE {
                any = self.as_plain(any);
            }
            any = self.build.or(any, way);
        }
        any
    }

    fn holds_bytes(&mut self, extent: Extent, bytes: Bytes) -> ExprId {
        let length = bytes.length.and_then(|it| self.build.as_int(it)).cloned();
        let (pointer, offset) = self.build.constant_offset(bytes.address);
        if let (Some((base, start, end)), Some(length)) = (self.constant_range(extent), &length)
            && base == pointer
        {
            return self.build.truth(start <= offset && offset + length <= end);
        }
        let in_element = |offset: &Int| {
            length.as_ref().is_some_and(|length| {
                *offset >= Int::ZERO && offset + length <= extent.stride.into()
            })
        };
        let index = match self.build.exprs[pointer].kind {
            ExprKind::Element { base, index, stride }
                if base == extent.base && u64::try_from(stride) == Ok(extent.stride) =>
            {
                in_element(&offset).then_some(index)
            }
            _ if pointer == extent.base && extent.stride > 0 && offset >= Int::ZERO => {
                let index = &offset / extent.stride;
                in_element(&(offset - &index * extent.stride)).then(|| self.whole(index))
            }
            _ => None,
        };
        let Some(index) = index else {
            let range = [self.start_of(extent), self.end_of(extent)];
            return self.lies_between(range, bytes);
        };
        let (is_above, is_below) =
            (self.at_most(extent.low, index), self.at_most(index, extent.high));
        self.build.and(is_above, is_below)
    }

    pub(super) fn lies_between(&mut self, [start, end]: [ExprId; 2], bytes: Bytes) -> ExprId {
        let is_shared = self.same_block(bytes.address, start);
        let is_above = self.build.compare(Comparison::LessOrEqual, start, bytes.address);
        let is_below = match self.end_of_bytes(bytes) {
            Some(last) => self.build.compare(Comparison::LessOrEqual, last, end),
            None => {
                let one = self.build.size(1);
                let goes_on = self.build.in_bounds(end, one);
                self.build.not(goes_on)
            }
        };
        self.connect_all(true, &[is_shared, is_above, is_below])
    }

    fn end_of_bytes(&mut self, bytes: Bytes) -> Option<ExprId> {
        Some(self.build.element(bytes.address, bytes.length?, 1))
    }

    /// Whether a write goes through ranges that join up: it starts in one, and wherever one ends
    /// before the write does, another goes on.
    pub(super) fn spans_ranges(&mut self, ranges: &[[ExprId; 2]], bytes: Bytes) -> ExprId {
        let is_wanted = !bytes.is_scalar && (2..=MOST_JOINED).contains(&ranges.len());
        let Some(last) = self.end_of_bytes(bytes).filter(|_| is_wanted) else {
            return self.build.truth(false);
        };
        let (one, never) = (self.build.size(1), self.build.truth(false));
        let is_allowed = |this: &mut Self, address: ExprId| {
            let byte = Bytes { address, length: Some(one), is_scalar: true, is_void: never };
            let ways: Vec<_> = ranges.iter().map(|&range| this.lies_between(range, byte)).collect();
            let any = this.any_of(&ways);
            this.as_plain(any)
        };
        let mut all = is_allowed(self, bytes.address);
        for &[_, end] in ranges {
            let byte = Bytes { address: end, length: Some(one), is_scalar: true, is_void: never };
            let (is_met, goes_on) =
                (self.lies_between([bytes.address, last], byte), is_allowed(self, end));
            let holds = self.implies(is_met, goes_on);
            let both = self.build.and(all, holds);
            all = self.as_plain(both);
        }
        all
    }

    /// Writes arbitrary bytes to cells. Where they are not known to be one valid range, it may write
    /// anything in their block.
    pub(super) fn havoc_cells(&mut self, cells: &Cells, source: &InputSource, span: Span) {
        let (base, wide) = (self.build.base(cells.extent.base), Scalar::unsigned(64));
        if cells.variables.iter().any(|&variable| self.mentions(base, variable)) {
            return self.havoc_anywhere(span);
        }
        let input = self.input_site(Scalar::unsigned(8), None, source.clone(), span);
        let (none, mut is_exact) = (self.build.zero(wide), self.build.truth(false));
        if cells.variables.is_empty() {
            let (is_empty, is_absent) =
                (self.is_empty(cells.extent), self.build.not(cells.condition));
            let (is_void, count) = (self.build.or(is_empty, is_absent), self.count(cells.extent));
            let (start, length) =
                (self.start_of(cells.extent), self.bytes_of(count, cells.extent.stride));
            let length = self.build.select(is_void, none, length);
            let (to, length) = (self.as_plain(start), self.as_plain(length));
            let is_inside = self.is_inside(cells.extent);
            is_exact = self.build.or(is_void, is_inside);
            self.emit(Statement::Havoc { to, length: Some(length), input });
        }
        if !cells.is_scalar && self.build.as_truth(is_exact) != Some(true) {
            let [index, length] = [Scalar::signed(64), wide]
                .map(|ty| self.input(ty, None, InputSource::Contract, span));
            let (base, length) = (self.as_plain(base), self.build.select(is_exact, none, length));
            let (to, length) = (self.build.element(base, index, 1), self.as_plain(length));
            self.emit(Statement::Havoc { to, length: Some(length), input });
        }
    }

    pub(super) fn havoc_anywhere(&mut self, span: Span) {
        let to = self.input(Scalar::Pointer, None, InputSource::Anywhere, span);
        let input = self.input_site(Scalar::unsigned(8), None, InputSource::Contract, span);
        self.emit(Statement::Havoc { to, length: None, input });
    }
}
