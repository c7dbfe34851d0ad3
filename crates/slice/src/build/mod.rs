//! Builds the dependence graph: the points and their control dependences, then what each reads and
//! writes, then what passes through calls, and last the data dependences inside each procedure.

mod control;
mod interfaces;
mod procedures;
mod ssa;
mod steps;

use invar_base::{Fuel, IndexSet, IndexVec};
use invar_ir::*;
use invar_regions::{Regions, Site};
use invar_transform::Lists;

use crate::effects::{Effect, Effects, Location};
use crate::flow::Flow;
use crate::foreign::Foreign;
use crate::graph::*;
use crate::memory::Memory;
use procedures::CallGraph;

/// What happens in a block, in order.
#[derive(Clone, Copy)]
enum Event {
    Access(Vertex, LocationId, Effect),
    /// A callee runs.
    Call(Vertex, ProcedureId),
}

/// What is known of a procedure only while the graph is built.
struct Body {
    procedure: ProcedureId,
    flow: Flow,
    /// Each with its block, in the order of those.
    events: Vec<(u32, Event)>,
}

struct Builder<'a> {
    program: &'a Program,
    calls: CallGraph<'a>,
    effects: Effects<'a>,
    vertices: IndexVec<Vertex, Facts>,
    edges: Vec<(u32, Edge)>,
    predecessors: Vec<(u32, (Vertex, bool))>,
    procedures: IndexVec<ProcedureId, Procedure>,
    locations: IndexSet<Location>,
    readers: Vec<(u32, u32)>,
    writers: Vec<(u32, u32)>,
    checks: Vec<(u32, u32)>,
    wild_calls: Vec<Vertex>,
    is_incomplete: bool,
}

impl Dependences {
    pub async fn new(program: &Program, fuel: &Fuel) -> Self {
        let is_watched = |site| Site::Allocation(site).leak(program).is_some();
        let has_leak_checks = program.allocations.indices().any(is_watched);
        let memory = Memory::new(program, Regions::new(program, has_leak_checks, fuel).await);
        let foreign = Foreign::new(program, &memory, fuel).await;
        let mut builder = Builder::new(program, &memory, &foreign);
        let mut bodies = Vec::new();
        for component in std::mem::take(&mut builder.calls.components) {
            let first = bodies.len();
            for &procedure in &component {
                let body = builder.add_points(ProcedureId::new(procedure));
                fuel.burn(50 + 60 * body.flow.len() as u64).await;
                bodies.push(body);
            }
            for body in &mut bodies[first..] {
                for block in 0..body.flow.exit {
                    let work = builder.add_steps(body, block);
                    fuel.burn(work).await;
                }
            }
            builder.sum_up_stops(&component);
        }
        let count = builder.locations.len();
        let writers = Lists::new(count, &std::mem::take(&mut builder.writers));
        let mut interfaces = interfaces::Interfaces::new(&mut builder, &writers);
        for location in (0..count).map(LocationId::new) {
            fuel.burn(interfaces.place(&mut builder, location, &writers[location.index()])).await;
        }
        let mut renamer = ssa::Renamer::new(count);
        for body in bodies {
            fuel.burn(renamer.connect(&mut builder, &interfaces, &body)).await;
        }

        let Builder { vertices, edges, predecessors, procedures, locations, checks, .. } = builder;
        let (wild_calls, is_incomplete) = (builder.wild_calls, builder.is_incomplete);
        drop((builder.calls, builder.effects));
        fuel.burn(2 * edges.len() as u64).await;
        let users: Vec<_> = edges.iter().map(|&(from, edge)| (edge.to.raw(), from)).collect();
        Self {
            users: Lists::new(vertices.len(), &users),
            edges: Lists::new(vertices.len(), &edges),
            predecessors: Lists::new(vertices.len(), &predecessors),
            checks: Lists::new(program.checks.len(), &checks),
            function_count: program.functions.len(),
            vertices,
            procedures,
            locations,
            writers,
            wild_calls,
            is_incomplete,
            memory,
            foreign,
        }
    }
}

impl<'a> Builder<'a> {
    fn new(program: &'a Program, memory: &'a Memory, foreign: &'a Foreign) -> Self {
        let calls = CallGraph::new(program, memory, foreign);
        let procedures = calls.is_recursive.iter().map(|&is_recursive| Procedure {
            entry: Vertex::new(0),
            blocks: Vec::new(),
            parameters: Vec::new(),
            returned: Vertex::new(0),
            callers: Vec::new(),
            stops: 0,
            is_recursive,
            bypasses: IndexVec::new(),
            loop_heads: Vec::new(),
        });
        Self {
            program,
            procedures: procedures.collect(),
            effects: Effects {
                program,
                memory,
                foreign,
                is_recursive: calls.is_recursive.raw.clone(),
                found: Vec::new(),
            },
            calls,
            vertices: IndexVec::new(),
            edges: Vec::new(),
            predecessors: Vec::new(),
            locations: IndexSet::default(),
            readers: Vec::new(),
            writers: Vec::new(),
            checks: Vec::new(),
            wild_calls: Vec::new(),
            is_incomplete: false,
        }
    }

    fn add_vertex(&mut self, kind: Kind, anchor: Vertex) -> Vertex {
        self.vertices.push(Facts { kind, anchor, stops: 0 })
    }

    fn depend(&mut self, from: Vertex, to: Vertex) {
        self.edges.push((from.raw(), Edge { to, guard: from }));
    }

    /// `actual` is needed once both the call and the callee's `formal` are.
    fn bind(&mut self, call: Vertex, formal: Vertex, actual: Vertex) {
        self.edges.push((call.raw(), Edge { to: actual, guard: formal }));
        self.edges.push((formal.raw(), Edge { to: actual, guard: call }));
    }

    /// For procedures that call each other, once their other callees are done.
    fn sum_up_stops(&mut self, component: &[usize]) {
        let points = || component.iter().flat_map(|&member| self.procedures[member].points());
        let stops = points().fold(0, |stops, point| match self.vertices[point] {
            Facts { kind: Kind::Call(callee), stops: own, .. } => {
                stops | own | self.procedures[callee].stops
            }
            Facts { stops: own, .. } => stops | own,
        });
        component.iter().for_each(|&member| self.procedures[member].stops = stops);
    }
}
