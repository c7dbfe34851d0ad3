//! The abstract reachability graph, and the work that is left on it.
//!
//! Each exit of a live vertex is either open, or leads only to states that its covers include. So
//! once nothing is waiting, the vertices of each point add up to an inductive invariant. With
//! recursion it is a hypergraph: a vertex also stems from the summaries of the calls on its way.

use std::collections::VecDeque;
use std::rc::Rc;

use invar_base::{IndexMap, IndexSet, IndexVec};
use invar_encode::Location;
use invar_ir::EntryId;
use invar_smt::terms::{TermId, Terms};

use super::blocks::BlockId;
use super::precision::Precision;
use super::values::{Tracking, Values};

invar_base::index_types! {
    pub struct PointId;
    pub struct VertexId;
}

/// A place where a block ends and an abstraction is computed, or the start of an entry.
pub struct Point {
    pub location: Location,
    pub entry: Option<EntryId>,
    /// The vocabulary of the state there.
    pub symbols: Rc<[TermId]>,
    /// Invariants that are inductive by themselves, and so are assumed and never tracked.
    pub facts: IndexSet<TermId>,
    pub precision: Precision,
    pub tracking: Tracking,
    /// The live vertices, by their explicit values.
    pub groups: IndexMap<Values, Vec<VertexId>>,
    /// For the return of a recursive function, the vertices whose blocks call it.
    pub callers: Vec<VertexId>,
    /// Points with a lesser rank come earlier in the program.
    rank: Vec<u32>,
    waiting: VecDeque<VertexId>,
}

impl Point {
    pub fn vertices(&self) -> Vec<VertexId> {
        self.groups.values().flatten().copied().collect()
    }
}

/// One way through the block of `source`.
#[derive(Clone)]
pub struct Passage {
    pub source: VertexId,
    /// The block's exit. Absent if the way ends in a hazard.
    pub exit: Option<usize>,
    /// Conjuncts over the block's symbols.
    pub guard: Vec<TermId>,
    /// The recursive calls that are made on the way, in order, and the summary that each takes.
    pub summaries: Vec<(usize, VertexId)>,
}

impl Passage {
    pub fn premises(&self) -> impl Iterator<Item = VertexId> {
        self.summaries.iter().map(|&(_, summary)| summary).chain([self.source])
    }
}

/// The states at a point that have some explicit values, and satisfy some predicates.
pub struct Vertex {
    pub point: PointId,
    pub values: Values,
    pub literals: Vec<TermId>,
    /// The values and the literals as one formula.
    pub formula: TermId,
    /// Absent at the start of an entry.
    pub origin: Option<Passage>,
    /// The revision of the point's precision that it was computed with.
    pub revision: u32,
    /// The solver gave up on some question about it, so it may be coarser than its precision.
    pub is_rough: bool,
    pub is_live: bool,
    /// Absent until it is expanded.
    pub block: Option<BlockId>,
    pub exits: Vec<Coverage>,
    /// The hazards that executions do get to from here, but that could not be replayed.
    pub excused: Vec<usize>,
    is_waiting: bool,
    is_suspect: bool,
    offspring: Vec<VertexId>,
    /// The exits that it helps to cover.
    covered: Vec<(VertexId, usize)>,
}

/// Where one exit of a vertex leads.
#[derive(Clone, Default)]
pub struct Coverage {
    pub is_closed: bool,
    /// Vertices, each with the formula over the block's symbols that says that it is arrived in.
    pub covers: Vec<(VertexId, TermId)>,
}

#[derive(Default)]
pub struct Graph {
    pub points: IndexVec<PointId, Point>,
    pub vertices: IndexVec<VertexId, Vertex>,
    by_rank: Vec<PointId>,
    /// The expanded vertices whose hazards are yet to be looked at, oldest first.
    suspects: VecDeque<VertexId>,
}

impl Graph {
    pub fn add_point(
        &mut self,
        location: Location,
        symbols: Rc<[TermId]>,
        rank: Vec<u32>,
    ) -> PointId {
        let at = self.by_rank.partition_point(|&point| self.points[point].rank <= rank);
        let point = self.points.push(Point {
            location,
            entry: None,
            symbols,
            facts: IndexSet::default(),
            precision: Precision::default(),
            tracking: Tracking::default(),
            groups: IndexMap::default(),
            callers: Vec::new(),
            rank,
            waiting: VecDeque::new(),
        });
        self.by_rank.insert(at, point);
        point
    }

    pub fn add_vertex(
        &mut self,
        terms: &mut Terms,
        point: PointId,
        values: Values,
        literals: Vec<TermId>,
        origin: Option<Passage>,
    ) -> VertexId {
        let vertex = self.vertices.next_idx();
        for premise in origin.iter().flat_map(Passage::premises) {
            self.vertices[premise].offspring.push(vertex);
        }
        let mut conjuncts = super::values::facts(terms, &values);
        conjuncts.extend(&literals);
        let place = &mut self.points[point];
        place.groups.entry(values.clone()).or_default().push(vertex);
        self.vertices.push(Vertex {
            point,
            values,
            literals,
            formula: terms.all(&conjuncts),
            origin,
            revision: place.precision.revision,
            is_rough: false,
            is_live: true,
            block: None,
            exits: Vec::new(),
            excused: Vec::new(),
            is_waiting: false,
            is_suspect: false,
            offspring: Vec::new(),
            covered: Vec::new(),
        });
        if !place.location.is_return() {
            self.enqueue(vertex);
            return vertex;
        }
        // The summary has grown, so its callers may get further.
        place.callers.retain(|&caller| self.vertices[caller].is_live);
        for caller in place.callers.clone() {
            self.vertices[caller].exits.iter_mut().for_each(|exit| exit.is_closed = false);
            self.enqueue(caller);
            self.suspect(caller);
        }
        vertex
    }

    pub fn cover(&mut self, (source, exit): (VertexId, usize), cover: VertexId, arrives: TermId) {
        self.vertices[source].exits[exit].covers.push((cover, arrives));
        self.vertices[cover].covered.push((source, exit));
    }

    /// Removes vertices and all that stems from them, and opens the exits that those covered.
    pub fn prune(&mut self, mut doomed: Vec<VertexId>) {
        let mut opened = Vec::new();
        while let Some(id) = doomed.pop() {
            let vertex = &mut self.vertices[id];
            if !std::mem::take(&mut vertex.is_live) {
                continue;
            }
            doomed.extend(std::mem::take(&mut vertex.offspring));
            opened.extend(std::mem::take(&mut vertex.covered));
            (vertex.origin, vertex.literals, vertex.exits) = (None, Vec::new(), Vec::new());
            let (values, groups) =
                (std::mem::take(&mut vertex.values), &mut self.points[vertex.point].groups);
            groups[&values].retain(|&other| other != id);
            if groups[&values].is_empty() {
                groups.swap_remove(&values);
            }
        }
        for (source, exit) in opened {
            if self.vertices[source].is_live {
                let mut covers = std::mem::take(&mut self.vertices[source].exits[exit].covers);
                covers.retain(|&(cover, _)| self.vertices[cover].is_live);
                self.vertices[source].exits[exit].covers = covers;
                self.reopen(source, exit);
            }
        }
    }

    /// Has an exit followed again, unless its vertex has been pruned.
    pub fn reopen(&mut self, vertex: VertexId, exit: usize) {
        if let Some(coverage) = self.vertices[vertex].exits.get_mut(exit) {
            coverage.is_closed = false;
            self.enqueue(vertex);
        }
    }

    /// Removes all vertices but the starts of the entries.
    pub fn restart(&mut self) {
        self.prune(self.live().filter(|&vertex| self.vertices[vertex].origin.is_some()).collect());
    }

    pub fn live(&self) -> impl Iterator<Item = VertexId> {
        self.vertices.indices().filter(|&vertex| self.vertices[vertex].is_live)
    }

    /// Whether a vertex was computed before its point's precision last grew.
    pub fn is_stale(&self, vertex: VertexId) -> bool {
        let vertex = &self.vertices[vertex];
        vertex.revision != self.points[vertex.point].precision.revision
    }

    /// The vertices that a passage stems from.
    pub fn ancestors(&self, passage: &Passage) -> IndexSet<VertexId> {
        let (mut ancestors, mut next): (IndexSet<VertexId>, _) = (passage.premises().collect(), 0);
        while let Some(&vertex) = ancestors.get_index(next) {
            ancestors.extend(self.vertices[vertex].origin.iter().flat_map(Passage::premises));
            next += 1;
        }
        ancestors
    }

    pub fn enqueue(&mut self, id: VertexId) {
        let vertex = &mut self.vertices[id];
        if !std::mem::replace(&mut vertex.is_waiting, true) {
            self.points[vertex.point].waiting.push_back(id);
        }
    }

    /// A vertex to expand, from the earliest point that has one: a loop settles before what follows.
    pub fn next_waiting(&mut self) -> Option<VertexId> {
        for &point in &self.by_rank {
            while let Some(id) = self.points[point].waiting.pop_front() {
                self.vertices[id].is_waiting = false;
                if self.vertices[id].is_live {
                    return Some(id);
                }
            }
        }
        None
    }

    pub fn suspect(&mut self, vertex: VertexId) {
        if !std::mem::replace(&mut self.vertices[vertex].is_suspect, true) {
            self.suspects.push_back(vertex);
        }
    }

    /// The oldest suspect. It stays one until it is cleared.
    pub fn first_suspect(&mut self) -> Option<VertexId> {
        while !self.vertices[*self.suspects.front()?].is_live {
            self.suspects.pop_front();
        }
        self.suspects.front().copied()
    }

    pub fn clear_first_suspect(&mut self) {
        if let Some(vertex) = self.suspects.pop_front() {
            self.vertices[vertex].is_suspect = false;
        }
    }
}
