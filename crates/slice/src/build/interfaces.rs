//! Which locations pass into and out of each procedure.
//!
//! A location enters each procedure that may touch it, or calls one that may, and leaves each that
//! may write it. With many globals and deep calls that is quadratic. So each location has a budget
//! in step with its accesses, and all share a reserve in step with the program. One that would take
//! more passes through no call: each read of it depends on all its writes.

use invar_base::IndexVec;
use invar_ir::{ObjectStorage, VariableStorage};
use invar_transform::Lists;

use super::Builder;
use crate::effects::Location;
use crate::graph::*;

/// The calls that a location may pass through, for each of its accesses.
const CALLS_PER_ACCESS: usize = 8;
const RESERVE: usize = 50_000;

#[derive(Clone, Copy)]
pub(super) struct Formal {
    pub location: LocationId,
    pub input: Vertex,
    pub output: Option<Vertex>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    /// Nothing writes it, or nothing reads it.
    Ignored,
    /// Its writes are followed in their order.
    Followed,
    /// Each read depends on this vertex.
    Anytime(Vertex),
}

pub(super) struct Interfaces {
    pub formals: IndexVec<ProcedureId, Vec<Formal>>,
    pub treatments: IndexVec<LocationId, Treatment>,
    /// For each location, the procedure of each read.
    readers: Lists<u32>,
    reserve: usize,
    /// The last location whose search got to each procedure.
    visits: IndexVec<ProcedureId, Option<LocationId>>,
}

impl Interfaces {
    pub fn new(builder: &mut Builder, writers: &Lists<u32>) -> Self {
        Self {
            formals: builder.procedures.iter().map(|_| Vec::new()).collect(),
            treatments: IndexVec::new(),
            readers: Lists::new(writers.len(), &std::mem::take(&mut builder.readers)),
            reserve: RESERVE + builder.vertices.len(),
            visits: builder.procedures.iter().map(|_| None).collect(),
        }
    }

    /// Settles the next location, and returns the work.
    pub fn place(&mut self, builder: &mut Builder, id: LocationId, writers: &[u32]) -> u64 {
        let (location, reads) = (builder.locations[id.index()], self.readers[id.index()].len());
        let mut work = 0;
        let treatment = match location {
            _ if writers.is_empty() && !matches!(location, Location::Variable(_)) => {
                Treatment::Ignored
            }
            // A criterion may ask for a variable that nothing reads.
            _ if reads == 0 && !matches!(location, Location::Variable(_)) => Treatment::Ignored,
            _ if is_private(builder, location) => Treatment::Followed,
            _ if !matches!(location, Location::Draws(_))
                && !writers.is_empty()
                && self.add_formals(builder, id, writers, &mut work) =>
            {
                Treatment::Followed
            }
            _ => {
                let anchor = writers.first().map_or(Vertex::new(0), |&it| Vertex::from_raw(it));
                let vertex = builder.add_vertex(Kind::Anytime(id), anchor);
                writers.iter().for_each(|&it| builder.depend(vertex, Vertex::from_raw(it)));
                Treatment::Anytime(vertex)
            }
        };
        self.treatments.push(treatment);
        (2 + 3 * work) as u64
    }

    /// Says whether the budget allowed it. `calls` counts those that it passes through.
    fn add_formals(
        &mut self,
        builder: &mut Builder,
        id: LocationId,
        writers: &[u32],
        calls: &mut usize,
    ) -> bool {
        let readers = &self.readers[id.index()];
        let allowance = CALLS_PER_ACCESS * (readers.len() + writers.len());
        let owner = owner(builder, builder.locations[id.index()]);
        let procedure_of = |vertex| procedure_of(&builder.vertices, vertex);
        let writing: Vec<_> =
            writers.iter().map(|&it| procedure_of(Vertex::from_raw(it))).collect();
        let reading = readers.iter().map(|&it| ProcedureId::from_raw(it)).collect();
        let mut found = Vec::new();
        for (mut pending, is_written) in [(writing, true), (reading, false)] {
            while let Some(procedure) = pending.pop() {
                if Some(procedure) == owner || self.visits[procedure].replace(id) == Some(id) {
                    continue;
                }
                let callers = &builder.procedures[procedure].callers;
                if *calls + callers.len() > allowance + self.reserve {
                    self.reserve -= calls.saturating_sub(allowance);
                    return false;
                }
                *calls += callers.len();
                pending.extend(callers.iter().map(|&call| procedure_of(call)));
                found.push((procedure, is_written));
            }
        }
        self.reserve -= calls.saturating_sub(allowance);
        for (procedure, is_written) in found {
            let entry = builder.procedures[procedure].entry;
            let input = builder.add_vertex(Kind::Input(id), entry);
            let output = is_written.then(|| builder.add_vertex(Kind::Merge, entry));
            self.formals[procedure].push(Formal { location: id, input, output });
        }
        true
    }
}

/// Whether each call has a location of its own, which no other call touches.
fn is_private(builder: &Builder, location: Location) -> bool {
    match location {
        Location::Variable(variable) => {
            matches!(builder.program.variables[variable].storage, VariableStorage::Local(_))
        }
        Location::Handle(object) | Location::Own(object, _) => {
            matches!(builder.program.objects[object].storage, ObjectStorage::Local(_))
        }
        _ => false,
    }
}

/// The procedure in whose calls alone a location's blocks live, so that it need go no further up.
fn owner(builder: &Builder, location: Location) -> Option<ProcedureId> {
    use Location::*;
    let (Aliased(region, _) | Lane(region, _) | Bulk(region) | Whole(region) | Life(region)) =
        location
    else {
        return None;
    };
    let owner = ProcedureId::new(builder.effects.memory.regions[region].owner?.index());
    (!builder.procedures[owner].is_recursive).then_some(owner)
}
