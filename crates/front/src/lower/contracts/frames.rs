//! `assigns` and `loop assigns`: the frames that hold at each write.
//!
//! A function's frame is read on entry. A loop's is read on entry too, unless it mentions what the
//! loop changes, as `a[0 .. i-1]` does. Such a frame *moves*: it must never shrink, and what a round
//! writes must be in it by the end of the round.

use invar_base::{HashSet, IndexSet};
use invar_ir::{
    Comparison, Exit, ExprId, ExprKind, InputSource, Logic, MarkId, NodeId, ObjectStorage, Place,
    Scalar, Span, VarId, VariableStorage,
};

use super::WriteNote;
use super::ranges::Bytes;
use crate::logic::{Frame, Subset};
use crate::lower::Lowerer;
use crate::lower::logic::sets::{Cells, Extent, Region};
use crate::lower::logic::{Meaning, Scene};
use crate::tree::{Footprint, RoutineId};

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
    /// The head of its loop, if it is a loop's.
    pub head: Option<NodeId>,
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

/// A loop's frame speaks of the states at its head, so it does not hold on the way to a `break` or
/// a `return`. The cut loop runs that way itself.
pub(super) fn release_ways_out(frame: &mut crate::lower::graph::Frame) {
    let ledger = &mut frame.ledger;
    if ledger.limits.iter().all(|limit| limit.head.is_none()) {
        return;
    }
    let mut predecessors = vec![Vec::new(); frame.nodes.len()];
    for (id, node) in frame.nodes.iter_enumerated() {
        node.exit.successors().for_each(|next| predecessors[next.index()].push(id));
    }
    let round = |limit: &Limit| {
        let (mut seen, mut pending) = (HashSet::default(), vec![limit.head?]);
        while let Some(id) = pending.pop() {
            if id != limit.start && seen.insert(id) {
                pending.extend(&predecessors[id.index()]);
            }
        }
        Some(seen)
    };
    let rounds: Vec<Option<HashSet<NodeId>>> = ledger.limits.iter().map(round).collect();
    let writes = ledger.writes.iter_mut().map(|it| (it.hole, &mut it.active));
    for (hole, active) in writes.chain(ledger.calls.iter_mut().map(|it| (it.hole, &mut it.active)))
    {
        active.retain(|&limit| rounds[limit].as_ref().is_none_or(|round| round.contains(&hole)));
    }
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
            || self.is_in_stateful_monitor()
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
            head: None,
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
        limit.head = Some(round.head);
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
        let moving = parts.iter().filter_map(|&position| match &regions[position] {
            Region::Memory(cells) => Some(cells),
            Region::Variable(_) => None,
        });
        self.havoc_moving(&Vec::from_iter(moving), &limit.cells, frame.span);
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

    /// Writes the parts of a frame that move, once the fixed ones are written. One such as
    /// `a[0 .. a[0]]`, whose ends lie in what moves, may have grown over all of its block.
    fn havoc_moving(&mut self, moving: &[&Cells], fixed: &[Cells], span: Span) {
        for &cells in moving {
            if cells.variables.is_empty() {
                let is_settled = self.has_settled_ends(cells, moving, fixed);
                if self.build.as_truth(is_settled) != Some(true) {
                    let byte = Scalar::unsigned(8);
                    let input = self.input_site(byte, None, InputSource::Contract, span);
                    self.havoc_block(self.build.base(cells.extent.base), is_settled, input, span);
                }
            }
            let cells = self.plain_cells(cells.clone());
            self.havoc_cells(&cells, &InputSource::Contract, span);
        }
    }

    /// Whether all the memory that says where some cells are is fixed or out of reach of what moves.
    fn has_settled_ends(&mut self, cells: &Cells, moving: &[&Cells], fixed: &[Cells]) -> ExprId {
        let (Extent { base, low, high, .. }, exprs) = (cells.extent, &self.build.exprs);
        let parts = [cells.condition, base, low, high].into_iter().flat_map(|it| exprs.walk(it));
        let (parts, never) = (IndexSet::from_iter(parts), self.build.truth(false));
        let mut all = self.build.truth(true);
        for part in parts {
            let (address, access) = match self.build.exprs[part].kind {
                ExprKind::Load(address, _) if self.build.exprs.has_logic(address) => return never,
                ExprKind::Load(address, access) => (address, access),
                ExprKind::Logic(Logic::Apply(applied, ..))
                    if self.program.theory.definitions[applied].labels > 0 =>
                {
                    return never;
                }
                _ => continue,
            };
            let length = self.build.size(access.bytes(self.types().model).into());
            let bytes = Bytes { address, length: Some(length), is_scalar: true, is_void: never };
            let (is_fixed, end) =
                (self.allows(fixed, bytes), self.build.element(address, length, 1));
            for other in moving {
                let mut ways = vec![is_fixed];
                if !self.build.exprs.has_logic(other.extent.base) {
                    let is_shared = self.same_block(address, other.extent.base);
                    ways.push(self.build.not(is_shared));
                    if self.build.as_int(other.extent.low).is_some() {
                        let start = self.start_of(other.extent);
                        ways.push(self.build.compare(Comparison::LessOrEqual, end, start));
                    }
                }
                let is_safe = self.any_of(&ways);
                let both = self.build.and(all, is_safe);
                all = self.as_plain(both);
            }
        }
        all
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
}
