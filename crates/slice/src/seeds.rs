//! The vertices that a criterion asks for outright.

use invar_base::{HashMap, IndexVec};
use invar_ir::*;
use invar_regions::{RegionId, Site};
use invar_transform::Lists;

use crate::effects::Location;
use crate::graph::*;
use crate::memory::is_global;
use crate::{Criterion, Keep, Observation};

#[derive(Default)]
pub(crate) struct Seeds {
    /// Needed in every call.
    pub goals: Vec<Vertex>,
    /// Needed in every call in which they may run before a goal.
    pub sources: Vec<Vertex>,
    /// The points from which nothing but a stop averts a certain failure.
    pub approaches: Vec<Vertex>,
    /// The sources of each observed value, with its block.
    pub observed: Vec<(Vertex, Vertex)>,
}

impl Seeds {
    pub fn new(graph: &Dependences, program: &Program, criterion: &Criterion) -> Self {
        let mut seeds = Self::default();
        let mut is_listed = vec![false; program.checks.len()];
        for check in &criterion.checks {
            is_listed[check.index()] = true;
            seeds.goals.extend(graph.checks[check.index()].iter().map(|&it| Vertex::from_raw(it)));
        }
        if criterion.assumptions != Keep::Free {
            seeds.add_approaches(graph);
        }
        let watched = program.allocations.indices().map(Site::Allocation);
        let watched =
            watched.filter(|site| site.leak(program).is_some_and(|it| is_listed[it.index()]));
        let regions: Vec<_> =
            watched.filter_map(|it| graph.memory.region_of(program, it)).collect();
        if !regions.is_empty() {
            let holders = seeds.add_leaks(graph, program, regions);
            if criterion.assumptions == Keep::All {
                seeds.add_reads_of_temporaries(graph, program, &holders);
            }
        }
        for &(function, node) in &criterion.branches {
            let procedure = graph.function(function);
            seeds
                .goals
                .extend((!procedure.blocks.is_empty()).then(|| procedure.exit(node.index())));
        }
        criterion.values.iter().for_each(|value| seeds.add_value(graph, program, value));
        seeds
    }

    /// A check that reads nothing fails wherever it is reached. Its guard may be no control
    /// dependence, since the only other way is to halt or to loop for ever: `for (;;) { ...; if (c)
    /// error(); }`. So this walks back over all that leads only to it, and takes the branches at
    /// which that ends. It passes a loop's own condition, which would bring in every earlier loop.
    fn add_approaches(&mut self, graph: &Dependences) {
        let is_certain = |goal: &Vertex| {
            graph.vertices[*goal].kind == Kind::Step && graph.edges[goal.index()].len() == 1
        };
        let mut pending: Vec<Vertex> = self.goals.iter().copied().filter(is_certain).collect();
        // For each point, how many of its successors the walk must still get to.
        let mut missing: IndexVec<Vertex, u32> = vec![0; graph.vertices.len()].into();
        let exits = graph.vertices.indices().flat_map(|it| &graph.predecessors[it.index()]);
        exits.filter(|it| !it.1).for_each(|&(exit, _)| missing[exit] += 1);
        for procedure in &graph.procedures {
            procedure.loop_heads.iter().for_each(|head| missing[procedure.exit(head.index())] = 0);
        }
        let (mut is_passed, mut met) = (vec![false; graph.vertices.len()], Vec::new());
        while let Some(point) = pending.pop() {
            missing[point] = missing[point].saturating_sub(1);
            if missing[point] > 0 {
                met.push(point);
            } else if !std::mem::replace(&mut is_passed[point.index()], true) {
                graph.before(point, false, &mut pending);
                match graph.vertices[point] {
                    Facts { kind: Kind::Entry(procedure), .. } => {
                        pending.extend(
                            graph.procedures[procedure].callers.iter().map(|&call| call - 1),
                        );
                    }
                    Facts { kind: Kind::Call(_), .. } | Facts { stops: 1.., .. } => {
                        self.approaches.push(point)
                    }
                    _ => {}
                }
            }
        }
        self.sources.extend(met.into_iter().filter(|&branch| missing[branch] > 0));
    }

    /// A leak has no statement. It depends on all that makes, ends or changes a holder of a pointer
    /// that may lead to its blocks, and on each place where an execution may end. Tells which
    /// variables are holders.
    fn add_leaks(
        &mut self,
        graph: &Dependences,
        program: &Program,
        mut pending: Vec<RegionId>,
    ) -> IndexVec<VarId, bool> {
        let map = &graph.memory.map;
        let mut links = Vec::new();
        for (id, region) in map.regions.iter_enumerated() {
            links.extend(
                region.lanes.iter().filter_map(|it| Some((it.pointee?.region.raw(), id.raw()))),
            );
        }
        let holders = Lists::new(map.regions.len(), &links);
        let mut leads: IndexVec<RegionId, bool> = vec![false; map.regions.len()].into();
        while let Some(region) = pending.pop() {
            if !std::mem::replace(&mut leads[region], true) {
                pending.extend(holders[region.index()].iter().map(|&it| RegionId::from_raw(it)));
            }
        }
        let mut is_holder: IndexVec<VarId, bool> = vec![false; program.variables.len()].into();
        for &location in &graph.locations {
            let matters = match location {
                Location::Variable(variable) => {
                    is_holder[variable] = map.variables[variable]
                        .is_some_and(|it| leads[it.region])
                        || program.variables[variable].ty == Scalar::Pointer
                            && graph.foreign.has_variable(variable);
                    is_holder[variable]
                }
                Location::Lane(region, lane) => {
                    map.regions[region].lanes[lane].pointee.is_some_and(|it| leads[it.region])
                }
                Location::Bulk(region) | Location::Life(region) | Location::Births(region) => {
                    leads[region]
                }
                Location::Wild => true,
                _ => false,
            };
            if matters {
                self.goals.extend(graph.writers(location));
            }
        }
        for entry in &program.entries {
            let start = graph.function(entry.start);
            self.goals.push(start.blocks[program.functions[entry.start].nodes.len()]);
        }
        let exits = graph.vertices.indices().flat_map(|it| &graph.predecessors[it.index()]);
        self.goals.extend(exits.filter(|(_, is_escape)| *is_escape).map(|(exit, _)| exit));
        is_holder
    }

    /// A temporary holds its block only until its last read, so to drop that may add a leak.
    fn add_reads_of_temporaries(
        &mut self,
        graph: &Dependences,
        program: &Program,
        is_holder: &IndexVec<VarId, bool>,
    ) {
        let is_held = |part: ExprId| {
            matches!(program.exprs[part].kind, ExprKind::Var(it)
                if is_holder[it] && program.variables[it].declaration.is_none())
        };
        let reads = |operand: ExprId| program.exprs.walk(operand).any(is_held);
        for (function, procedure) in program.functions.iter().zip(&graph.procedures) {
            let nodes = function.nodes.iter().enumerate().filter(|_| !procedure.blocks.is_empty());
            for (block, node) in nodes {
                let exit = node.exit.operand().filter(|&it| reads(it));
                self.goals.extend(exit.map(|_| procedure.exit(block)));
                for (index, statement) in node.statements.iter().enumerate() {
                    if statement.operands().into_iter().any(reads) {
                        let step = procedure.statement(block, index);
                        let inputs = graph.edges[step.index()].iter().map(|edge| edge.to);
                        let is_argument = |&it: &Vertex| graph.vertices[it].kind == Kind::Argument;
                        self.goals.extend(inputs.filter(is_argument).chain([step]));
                    }
                }
            }
        }
    }

    fn add_value(&mut self, graph: &Dependences, program: &Program, value: &Observation) {
        let procedure = graph.function(value.function);
        let Some(&block) = procedure.blocks.get(value.node.index()) else { return };
        self.goals.push(block);
        let first = self.sources.len();
        let (locations, own) = match value.place {
            Place::Variable(variable) => {
                let location = Location::Variable(variable);
                if value.is_read(program) || !value.is_set(program) {
                    self.add_last_writers(graph, location, block);
                }
                (
                    Vec::from_iter(is_global(program, variable).then_some(Location::Globals)),
                    location,
                )
            }
            Place::Object(object) => {
                let region = graph.memory.region_of(program, Site::Object(object));
                let mut locations = vec![Location::Handle(object), Location::Wild];
                // A copy brings what was written to other objects of the region.
                match region {
                    Some(region) if graph.memory.regions[region].is_split => {
                        locations.extend([Location::Named(object), Location::Unnamed(region)]);
                    }
                    _ => locations.extend(region.map(Location::Whole)),
                }
                (locations, Location::Named(object))
            }
        };
        self.sources.extend(locations.into_iter().flat_map(|location| graph.writers(location)));
        self.observed.extend(self.sources[first..].iter().map(|&source| (block, source)));
        let is_here = |&writer: &Vertex| graph.vertices[graph.point(writer)].anchor == block;
        self.goals.extend(graph.writers(own).filter(is_here));
    }

    /// The graph has a variable's value only where something reads it, so this walks backwards.
    fn add_last_writers(&mut self, graph: &Dependences, location: Location, block: Vertex) {
        let Some(id) = graph.locations.get_index_of(&location).map(LocationId::new) else { return };
        let mut writers = HashMap::default();
        let mut passes_calls = false;
        for (vertex, facts) in graph.vertices.iter_enumerated() {
            match facts.kind {
                Kind::Anytime(own) if own == id => return self.sources.push(vertex),
                Kind::Output(own) if own == id => _ = writers.insert(facts.anchor, vertex),
                Kind::Input(own) if own == id => {
                    passes_calls = true;
                    if graph.procedures[graph.procedure_of(vertex)].callers.is_empty() {
                        writers.insert(facts.anchor, vertex);
                    }
                }
                _ => {}
            }
        }
        writers.extend(graph.writers(location).map(|writer| (graph.point(writer), writer)));
        let (mut is_seen, mut pending) = (vec![false; graph.vertices.len()], vec![block]);
        while let Some(point) = pending.pop() {
            if std::mem::replace(&mut is_seen[point.index()], true) {
                continue;
            }
            match (writers.get(&point), graph.vertices[point].kind) {
                (Some(&writer), _) => self.sources.push(writer),
                (None, Kind::Entry(procedure)) if passes_calls => {
                    pending
                        .extend(graph.procedures[procedure].callers.iter().map(|&call| call - 1));
                }
                _ => graph.before(point, false, &mut pending),
            }
        }
    }
}

impl Dependences {
    /// Adds the points of its procedure that come straight before a point.
    pub(crate) fn before(&self, point: Vertex, with_escapes: bool, points: &mut Vec<Vertex>) {
        let Facts { kind, anchor, .. } = self.vertices[point];
        match kind {
            Kind::Entry(_) => {}
            Kind::Block if point != anchor + 1 => {
                let exits = self.predecessors[point.index()].iter();
                points.extend(exits.filter(|it| with_escapes || !it.1).map(|it| it.0));
            }
            _ => points.push(point - 1),
        }
    }
}
