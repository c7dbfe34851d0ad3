//! States that are made of given terms: at the start, and at a cut point.
//!
//! One walk decides what the parts at a location are and where each goes, so the two cannot differ.

use std::rc::Rc;

use invar_base::IndexMap;
use invar_ir::*;
use invar_smt::terms::{TermId, Terms};

use super::{Aspect, NEXT_BASE, OF_VALUE, Owner, Part, Subject};
use crate::memory::{Block, Pool, Rows};
use crate::outline::{Constant, Facts, Footprint, Placement, Site, SiteId, Touch};
use crate::pointers::fixed_base;
use crate::state::{Frame, object_key, variable_key};
use crate::value::{Row, Value};
use crate::{Encoder, Location, State};

/// Gives the term for a part.
type Source<'s, 'a> = &'s mut dyn FnMut(&mut Encoder<'a>, Part) -> TermId;

/// What a local object may be at a node.
const MAY_LIVE: u8 = 1;
const MAY_BE_DEAD: u8 = 2;

fn part(subject: Subject, aspect: Aspect) -> Part {
    Part { subject, aspect, is_old: false }
}

/// What an object may be after some statements.
fn status_after(status: u8, object: ObjectId, statements: &[Statement]) -> u8 {
    statements.iter().fold(status, |status, statement| match *statement {
        Statement::Enter { object: entered, .. } if entered == object => MAY_LIVE,
        Statement::Leave(left) if left == object => MAY_BE_DEAD,
        _ => status,
    })
}

impl<'a> Encoder<'a> {
    /// The state in which an entry's executions start.
    pub fn initial(&mut self, entry: EntryId) -> State {
        let location = self.entry_of(self.program.entries[entry].start);
        self.statics(location)
    }

    fn statics(&mut self, location: Location) -> State {
        let mut state = self.vocabulary.initial.take().unwrap_or_else(|| {
            let mut state = State { location, ..self.blank_state() };
            for (id, variable) in self.program.variables.iter_enumerated() {
                if let VariableStorage::Global { initial } = variable.storage {
                    let value = self.evaluate(&mut state, &self.program.exprs, initial);
                    self.assign(&mut state, id, Some(value));
                }
            }
            self.create_statics(&mut state);
            state
        });
        self.vocabulary.initial = Some(state.clone());
        self.outdate_contents(&mut state);
        self.outdate_lives(&mut state);
        State { location, ..state }
    }

    /// What the calls of a recursive function touch. Everything may hold a block that could leak.
    pub(super) fn footprint(&mut self, function: FunctionId) -> Option<Rc<Footprint>> {
        let (program, outline) = (self.program, &self.outline);
        let footprint = outline.is_recursive(function).then(|| {
            self.vocabulary.footprints.entry(function).or_insert_with(|| {
                let mut footprint = outline.calls.footprint(program, &outline.map, function);
                self.work += 10 * program.exprs.iter().len() as u64;
                let Footprint { variables, regions, memory, .. } = &mut footprint;
                for touch in variables
                    .iter_mut()
                    .chain(regions)
                    .chain([memory])
                    .filter(|_| outline.has_leak_checks)
                {
                    *touch = Touch::Read.max(*touch);
                }
                Rc::new(footprint)
            })
        });
        footprint.cloned()
    }

    pub(super) fn build(&mut self, location: Location, source: Source<'_, 'a>) -> State {
        let (mut state, footprint) = (self.statics(location), self.footprint(self.root(location)));
        self.build_memory(&mut state, footprint.as_deref(), source);
        for (key, _) in state.globals.clone().iter() {
            let variable = VarId::from_raw(key as u32);
            let facts = self.outline.holders.variables[variable];
            if footprint.as_ref().is_some_and(|it| it.variables[variable] == Touch::Untouched) {
                state.globals.remove(key);
            } else if facts.is_assigned {
                state.globals.insert(key, self.holder(Subject::Variable(variable), facts, source));
            }
        }
        let mut place = Some(location);
        while let Some(here) = place {
            let frame = self.build_frame(here, here != location, source);
            if here == location {
                state.frame = frame;
            } else {
                state.callers.insert(self.depth(here).into(), frame);
            }
            place = self.caller(here);
        }
        let function = self.function(location);
        if location.is_return() && self.program.functions[function].result.is_some() {
            state.result = Some(self.holder(
                Subject::Result(function),
                self.outline.holders.results[function],
                source,
            ));
        }
        let (root, entry) = (self.root(location), self.entry_of(self.root(location)));
        if footprint.is_some() && location != entry {
            let mut old = IndexMap::default();
            for &part in &*self.parts(entry) {
                let part = Part { is_old: self.may_change(root, part), ..part };
                old.extend(part.is_old.then(|| (part, source(self, part))));
            }
            state.old = Rc::new(old);
        }
        state
    }

    /// The same, with the old parts at a recursive function's entry tied to the present ones.
    pub(super) fn build_start(&mut self, location: Location, source: Source<'_, 'a>) -> State {
        let (mut state, function) = (self.build(location, source), self.function(location));
        if self.outline.is_recursive(function) && location == self.entry_of(function) {
            self.remember_entry(&mut state);
        }
        state
    }

    fn row_of(&mut self, subject: Subject, source: Source<'_, 'a>) -> Row {
        let has = self.shape(subject).map_or([false; 3], |(shape, _)| shape.has);
        [0, 1, 2].map(|index| has[index].then(|| source(self, part(subject, OF_VALUE[index]))))
    }

    fn holder(&mut self, subject: Subject, facts: Facts, source: Source<'_, 'a>) -> Value {
        let (shape, _) = self.shape(subject).expect("it holds values");
        match facts.constant {
            Constant::Start(site) => {
                let base = self.terms.int(fixed_base(site));
                self.start_of(base)
            }
            Constant::Literal(literal) => {
                let number = match self.program.exprs[literal].kind {
                    ExprKind::Int(ref value) => value.clone(),
                    ExprKind::Float(bits) => bits.into(),
                    _ => 0.into(),
                };
                let number = self.constant(self.number_type(shape.ty), number);
                self.plain(number)
            }
            _ => {
                let row = self.row_of(subject, source);
                self.join(shape, row)
            }
        }
    }

    fn build_frame(
        &mut self,
        location: Location,
        is_waiting: bool,
        source: Source<'_, 'a>,
    ) -> Frame {
        let mut frame = Frame::default();
        for &variable in &*self.kept(location, is_waiting) {
            let value = self.holder(
                Subject::Variable(variable),
                self.outline.holders.variables[variable],
                source,
            );
            frame.0.insert(variable_key(variable), value);
        }
        for &object in &self.program.functions[self.function(location)].objects {
            let placement = self.outline.sites[Site::Object(object).id(self.program)].placement;
            if placement == Placement::Pooled && !location.is_return() {
                let base = source(self, part(Subject::Object(object), Aspect::Base));
                frame.0.insert(object_key(object), self.start_of(base));
            }
        }
        self.work += 20 * frame.0.iter().count() as u64;
        frame
    }

    fn build_memory(
        &mut self,
        state: &mut State,
        footprint: Option<&Footprint>,
        source: Source<'_, 'a>,
    ) {
        let outline = Rc::clone(&self.outline);
        let is_touched = |region| {
            footprint.is_none_or(|it| it.regions[region as crate::RegionId] != Touch::Untouched)
        };
        if footprint.is_none_or(|it| it.memory != Touch::Untouched) {
            let memory = &mut state.memory;
            let [may_scramble, may_ravage] =
                [outline.may_scramble, outline.may_ravage].map(|risk| risk.is_run_in(self.theory));
            for (term, part, varies) in [
                (&mut memory.next, NEXT_BASE, outline.uses.iter().any(|uses| uses.has_pool())),
                (&mut memory.scrambled, part(Subject::Memory, Aspect::Scrambled), may_scramble),
                (&mut memory.ravaged, part(Subject::Memory, Aspect::Ravaged), may_ravage),
            ] {
                *term = if varies { source(self, part) } else { *term };
            }
        }
        for (site, start) in outline.map.sites.iter_enumerated() {
            self.work += 1;
            match start.filter(|_| outline.sites[site].placement == Placement::Fixed) {
                Some(start) if is_touched(start.region) => {
                    self.build_block(state, site, footprint, source)
                }
                _ => state.memory.blocks.remove(fixed_base(site)),
            }
        }
        for (region, uses) in outline.uses.iter_enumerated().filter(|(_, uses)| uses.has_pool()) {
            let Some(empty) = state.memory.pool(region).cloned().filter(|_| is_touched(region))
            else {
                continue;
            };
            let rows = self.build_rows(Owner::Pool(region), &empty.rows, source);
            let [live, sealed, count] = [
                (empty.live, Aspect::Live, uses.pooled_blocks_end()),
                (empty.sealed, Aspect::Sealed, uses.is_sealed),
                (empty.count, Aspect::Count, uses.pools_leaks),
            ]
            .map(|(term, aspect, varies)| {
                if varies {
                    source(self, part(Subject::Blocks(Owner::Pool(region)), aspect))
                } else {
                    term
                }
            });
            state.memory.put_pool(region, Pool { rows, live, sealed, count });
        }
    }

    /// A lane that lies wholly outside a block keeps its row of zeros. One that lies across an end
    /// is never loaded there, but a copy may take the part that is inside.
    fn build_rows(&mut self, owner: Owner, zeros: &Rows, source: Source<'_, 'a>) -> Rows {
        let outline = Rc::clone(&self.outline);
        let region = &outline.map.regions[self.region_of(owner)];
        let row = |(id, lane): (_, &crate::outline::Lane)| {
            let is_outside = matches!(owner, Owner::Block(site) if region.period == 0 && {
                let (first, size) = (lane.start - 8 * outline.start(site).offset, outline.sites[site].size);
                first + lane.bits <= 0 || size.is_some_and(|size| i128::from(first) >= 8 * i128::from(size))
            });
            self.work += 15;
            if is_outside { zeros[id] } else { self.row_of(Subject::Cells(owner, id), source) }
        };
        Rc::new(region.lanes.iter_enumerated().map(row).collect())
    }

    fn build_block(
        &mut self,
        state: &mut State,
        id: SiteId,
        footprint: Option<&Footprint>,
        source: Source<'_, 'a>,
    ) {
        let (program, outline) = (self.program, Rc::clone(&self.outline));
        let (site, region) = (Site::of(program, id), outline.start(id).region);
        let (uses, subject) = (outline.uses[region], Subject::Blocks(Owner::Block(id)));
        let status = match state.memory.block(fixed_base(id)) {
            Some(block) if block.sealed == Terms::TRUE || !uses.is_changed => return,
            Some(_) => MAY_LIVE,
            // Nothing points to a heap block before it begins, so it may as well be live, unless a
            // contract looks back at that time.
            None if site.is_heap(program)
                && !uses.is_freed
                && site.leak(program).is_none()
                && program.theory.marks.is_empty() =>
            {
                MAY_LIVE
            }
            None if site.is_heap(program) => MAY_LIVE | MAY_BE_DEAD,
            None => self.status_on_stack(state.location, id, footprint),
        };
        if status & MAY_LIVE == 0 {
            return;
        }
        let size = match outline.sites[id].size {
            Some(size) => self.whole(size),
            None => {
                let size = source(self, part(subject, Aspect::Size));
                let size = self.of_type(self.address_type(), size);
                self.exact(self.address_type(), size)
            }
        };
        let zeros = self.zero_rows(region, false);
        let mut block = Block::new(id, size, self.build_rows(Owner::Block(id), &zeros, source));
        if status != MAY_LIVE {
            block.live = source(self, part(subject, Aspect::Live));
        }
        if uses.is_sealed {
            block.sealed = source(self, part(subject, Aspect::Sealed));
        }
        state.memory.put(fixed_base(id), block);
    }

    /// What the block of a local object or an `alloca` may be at a location.
    fn status_on_stack(
        &mut self,
        location: Location,
        id: SiteId,
        footprint: Option<&Footprint>,
    ) -> u8 {
        let site = Site::of(self.program, id);
        let owner = site
            .owner(self.program)
            .or_else(|| self.outline.allocas.position(|sites| sites.contains(&id)));
        let mut places = std::iter::successors(Some(location), |&place| self.caller(place));
        let Some(place) =
            places.find(|&place| Some(self.function(place)) == owner && !place.is_return())
        else {
            let is_waiting =
                owner.zip(footprint).is_some_and(|(owner, it)| it.callers.contains(&owner.index()));
            return if is_waiting { MAY_LIVE | MAY_BE_DEAD } else { MAY_BE_DEAD };
        };
        let Site::Object(object) = site else { return MAY_LIVE };
        let nodes = &self.program.functions[self.function(place)].nodes;
        let on_entry = self.vocabulary.lives.entry(object).or_insert_with(|| {
            let (mut statuses, mut pending) =
                (vec![0; nodes.len()], vec![(Function::ENTRY, MAY_BE_DEAD)]);
            while let Some((node, status)) = pending.pop() {
                self.work += 4;
                if statuses[node.index()] & status == 0 {
                    statuses[node.index()] |= status;
                    let status = status_after(status, object, &nodes[node].statements);
                    pending.extend(nodes[node].exit.successors().map(|next| (next, status)));
                }
            }
            statuses.into()
        });
        status_after(
            on_entry[place.node.index()],
            object,
            &nodes[place.node].statements[..place.index as usize],
        )
    }

    /// Gives a state that has got to a cut point a term for each part, so that each is asked once.
    pub(crate) fn settle(&mut self, state: &mut State) {
        for (base, block) in state.memory.blocks.clone().iter() {
            self.work += 3;
            if block.0.is_dirty()
                && self.outline.uses[self.outline.start(block.0.site).region].is_changed
                && block.0.sealed != Terms::TRUE
            {
                let mut block = Block::clone(&block.0);
                self.flush(&mut block);
                state.memory.put(base, block);
            }
        }
        let mut place = Some(state.location);
        while let Some(here) = place {
            self.work += 15;
            let (depth, is_waiting) = (self.depth(here).into(), here != state.location);
            let mut frame = if is_waiting {
                state.callers.get(depth).cloned().unwrap_or_default()
            } else {
                state.frame.clone()
            };
            for &variable in &*self.kept(here, is_waiting) {
                if frame.0.get(variable_key(variable)).is_none()
                    && self.outline.holders.variables[variable].may_be_unwritten
                {
                    frame.0.insert(variable_key(variable), self.unwritten(variable));
                }
            }
            if is_waiting {
                state.callers.insert(depth, frame)
            } else {
                state.frame = frame
            }
            place = self.caller(here);
        }
    }
}
