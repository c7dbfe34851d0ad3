//! Data dependences inside a procedure, by static single assignment (Cytron, Ferrante, Rosen,
//! Wegman and Zadeck, 1991) over variables and memory alike.
//!
//! It is sparse: a read has one edge, to the last write or merge of its location, and a write that
//! may leave the old value is a merge of the two. A location gets merges only where its writes
//! meet, and only if some block reads it before overwriting it. One whose merges would pass its
//! budget gets a single merge of all its writes.

use invar_transform::Lists;
use invar_transform::dominators::{NONE, dominators, frontiers};

use super::interfaces::{Interfaces, Treatment};
use super::{Body, Builder, Event};
use crate::effects::Effect;
use crate::flow::Flow;
use crate::graph::*;

/// The steps that placing a location's merges may take, for each of its writes.
const STEPS_PER_WRITE: usize = 8;
/// The locations of a procedure share so many more, and one for each block and each access.
const RESERVE: usize = 20_000;

#[derive(Clone, Copy)]
struct Access {
    vertex: Vertex,
    location: LocationId,
    effect: Effect,
    /// For a read by a call, the callee's input that it is for.
    formal: Option<Vertex>,
}

/// What is known of a location in the procedure at hand.
#[derive(Clone, Copy, Default)]
struct State {
    /// Its index among those that the procedure touches, from 1.
    number: u32,
    /// The last block that overwrote it, from 1.
    overwritten_in: u32,
    crosses_blocks: bool,
    /// `value` is the merge of all its writes.
    is_unordered: bool,
    value: Option<Vertex>,
    /// The last vertex that read it, which needs no second edge.
    reader: Option<Vertex>,
}

pub(super) struct Renamer {
    states: Vec<State>,
    /// The values to restore on the way back up the tree of dominators.
    trail: Vec<(LocationId, Option<Vertex>)>,
}

impl Renamer {
    pub fn new(locations: usize) -> Self {
        Self { states: vec![State::default(); locations], trail: Vec::new() }
    }

    /// Returns the work.
    pub fn connect(&mut self, builder: &mut Builder, interfaces: &Interfaces, body: &Body) -> u64 {
        let (flow, edges) = (&body.flow, builder.edges.len());
        let entry = builder.procedures[body.procedure].entry;
        let accesses = accesses(builder, interfaces, body);
        let idom = dominators(0, &flow.successors, &flow.predecessors);
        let (locations, merges) = self.place_merges(builder, entry, flow, &idom, &accesses);
        let (accesses, merges) =
            (Lists::new(flow.len(), &accesses), Lists::new(flow.len(), &merges));
        let tree = (0..flow.len()).filter(|&block| idom[block] != NONE);
        let tree: Vec<_> = tree.map(|block| (idom[block] as u32, block as u32)).collect();
        let children = Lists::new(flow.len(), &tree);

        // A block, and how long the trail was at the end of its dominator.
        let mut pending = vec![(0, 0)];
        while let Some((block, length)) = pending.pop() {
            for (location, value) in self.trail.drain(length..).rev() {
                self.states[location.index()].value = value;
            }
            merges[block].iter().for_each(|&(location, merge)| self.set(location, merge));
            accesses[block].iter().for_each(|&access| self.perform(builder, entry, access));
            for &next in &flow.successors[block] {
                for &(location, merge) in &merges[next as usize] {
                    let value = self.states[location.index()].value;
                    value.into_iter().for_each(|value| builder.depend(merge, value));
                }
            }
            pending.extend(children[block].iter().map(|&child| (child as usize, self.trail.len())));
        }
        self.trail.clear();
        locations.into_iter().for_each(|it| self.states[it.index()] = State::default());
        (50 + 20 * flow.len() + 5 * (builder.edges.len() - edges)) as u64
    }

    /// Returns the locations that the procedure touches, and each block's merges.
    fn place_merges(
        &mut self,
        builder: &mut Builder,
        entry: Vertex,
        flow: &Flow,
        idom: &[usize],
        accesses: &[(u32, Access)],
    ) -> (Vec<LocationId>, Vec<(u32, Merge)>) {
        let (mut locations, mut writes) = (Vec::new(), Vec::new());
        for &(block, Access { location, effect, .. }) in accesses {
            let state = &mut self.states[location.index()];
            if state.number == 0 {
                locations.push(location);
                state.number = locations.len() as u32;
            }
            match effect {
                Effect::Overwrite => state.overwritten_in = block + 1,
                _ => state.crosses_blocks |= state.overwritten_in != block + 1,
            }
            if effect != Effect::Read {
                writes.push((state.number - 1, block));
            }
        }
        let writes = Lists::new(locations.len(), &writes);
        let frontiers = frontiers(idom, &flow.predecessors);
        let mut reserve = RESERVE + flow.len() + accesses.len();
        let (mut merges, mut last_merged) = (Vec::new(), vec![NONE; flow.len()]);
        for (number, &location) in locations.iter().enumerate() {
            let state = &mut self.states[location.index()];
            if !state.crosses_blocks {
                continue;
            }
            let (mut blocks, mut next) = (writes[number].to_vec(), 0);
            let mut budget = reserve + STEPS_PER_WRITE * blocks.len();
            while let Some((&block, frontiers)) = blocks.get(next).zip(frontiers.as_ref()) {
                let frontier = &frontiers[block as usize];
                let Some(rest) = budget.checked_sub(frontier.len()) else { break };
                (budget, next) = (rest, next + 1);
                let is_new = |&&join: &&u32| {
                    std::mem::replace(&mut last_merged[join as usize], number) != number
                };
                blocks.extend(frontier.iter().filter(is_new));
            }
            reserve = reserve.min(budget);
            if next < blocks.len() {
                (state.is_unordered, state.value) =
                    (true, Some(builder.add_vertex(Kind::Merge, entry)));
                continue;
            }
            for &join in &blocks[writes[number].len()..] {
                merges.push((join, (location, builder.add_vertex(Kind::Merge, entry))));
            }
        }
        (locations, merges)
    }

    fn set(&mut self, location: LocationId, value: Vertex) {
        self.trail.push((location, self.states[location.index()].value.replace(value)));
    }

    fn perform(&mut self, builder: &mut Builder, entry: Vertex, access: Access) {
        let Access { vertex, location, effect, formal } = access;
        let state = &mut self.states[location.index()];
        match (effect, state.value) {
            (Effect::Read, None) => {}
            (Effect::Read, Some(value)) => match formal {
                Some(formal) => builder.bind(vertex, formal, value),
                None if state.reader.replace(vertex) != Some(vertex) => {
                    builder.depend(vertex, value)
                }
                None => {}
            },
            (_, Some(all)) if state.is_unordered => builder.depend(all, vertex),
            (Effect::Update, Some(old)) => {
                let merge = builder.add_vertex(Kind::Merge, entry);
                builder.depend(merge, vertex);
                builder.depend(merge, old);
                self.set(location, merge);
            }
            _ => self.set(location, vertex),
        }
    }
}

type Merge = (LocationId, Vertex);

/// The accesses to locations that are followed, each with its block, with those of the procedure's
/// entry, calls and exit spelt out. Reads of other locations get their edges at once.
fn accesses(builder: &mut Builder, interfaces: &Interfaces, body: &Body) -> Vec<(u32, Access)> {
    let plain = |vertex, location, effect| Access { vertex, location, effect, formal: None };
    let own = &interfaces.formals[body.procedure];
    let mut accesses: Vec<_> =
        own.iter().map(|it| (0, plain(it.input, it.location, Effect::Overwrite))).collect();
    for &(block, event) in &body.events {
        match event {
            Event::Access(vertex, location, effect) => match interfaces.treatments[location] {
                Treatment::Followed => accesses.push((block, plain(vertex, location, effect))),
                Treatment::Anytime(all) if effect == Effect::Read => builder.depend(vertex, all),
                _ => {}
            },
            Event::Call(call, callee) => {
                for formal in &interfaces.formals[callee] {
                    let read = plain(call, formal.location, Effect::Read);
                    accesses.push((block, Access { formal: Some(formal.input), ..read }));
                    let Some(output) = formal.output else { continue };
                    let after = builder.add_vertex(Kind::Output(formal.location), call);
                    builder.depend(after, call);
                    builder.depend(after, output);
                    accesses.push((block, plain(after, formal.location, Effect::Overwrite)));
                }
            }
        }
    }
    let outputs = own.iter().filter_map(|it| Some(plain(it.output?, it.location, Effect::Read)));
    accesses.extend(outputs.map(|access| (body.flow.exit as u32, access)));
    accesses
}
