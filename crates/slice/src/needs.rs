//! What a criterion needs: all that it depends on, and the stops that may limit that.
//!
//! Whatever is needed has, in each call that is needed, the operands that it has in the program.
//! So an execution of the program, with all else left out, is one of the slice.
//!
//! Need spreads backwards along the graph's edges. *Influence* spreads forwards from each value
//! that is needed, and a stop that it gets to is needed in turn. Both heed calls: influence leaves a
//! procedure only by calls that it entered or that are needed, so one call of a function that
//! assumes its argument does not bring in the others.

use invar_base::{Fuel, IndexVec};
use invar_ir::*;

use crate::effects::Location;
use crate::graph::*;
use crate::seeds::Seeds;
use crate::{Criterion, Keep};

/// What a slice leaves out that might have kept an execution from getting to its criterion.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stops {
    /// Assumptions, halts or unsupported constructs.
    pub assumptions: bool,
    pub checks: bool,
    /// Loops or recursions, which may not end.
    pub loops: bool,
}

/// The part of a program that one criterion needs.
pub struct Needs<'g> {
    pub(crate) graph: &'g Dependences,
    pub(crate) is_needed: IndexVec<Vertex, bool>,
    /// The stops that are needed as such.
    pub(crate) stops: Vec<Vertex>,
    /// The sources of each observed value, with its block.
    pub(crate) observed: Vec<(Vertex, Vertex)>,
    pub(crate) criterion: Criterion,
    dropped: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A slice that runs on the program's inputs.
    Running,
    /// Only to be shown.
    Showing,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Influence {
    #[default]
    None,
    /// Only by way of a branch.
    Control,
    Data,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    is_needed: bool,
    /// It is a point that may run before a goal, or is one.
    is_early: bool,
    /// The walk back from the goals has passed it.
    is_walked: bool,
    influence: Influence,
    /// It is a call that is needed, or that influence has got to.
    is_active: bool,
    /// It is an entry, and all early calls of its procedure are needed.
    is_wanted: bool,
    /// It is an entry, and influence has got to a stop in its procedure or in a callee.
    has_stop: bool,
}

enum Work {
    Need(Vertex),
    Want(ProcedureId),
    Influence(Vertex, Influence),
    Activate(Vertex),
    /// A stop is related to the slice.
    Relate(Vertex),
}

struct Search<'g> {
    graph: &'g Dependences,
    purpose: Purpose,
    marks: IndexVec<Vertex, Mark>,
    pending: Vec<Work>,
    /// The kinds of stops that influence makes needed.
    related: u8,
    stops: Vec<Vertex>,
}

/// The kinds of stops of which a criterion keeps at least so much.
fn stops_kept(criterion: &Criterion, least: Keep) -> u8 {
    let when = |is_kept: bool, stops: u8| if is_kept { stops } else { 0 };
    when(criterion.assumptions >= least, stops::ASSUMPTION)
        | when(criterion.other_checks >= least, stops::CLAIM | stops::GUARD)
        | when(criterion.assumptions == Keep::All, stops::UNSUPPORTED)
        | when(criterion.keeps_loops, stops::LOOP)
}

impl Dependences {
    /// `program` is the one that the graph was built from.
    pub async fn needs(&self, program: &Program, criterion: &Criterion, fuel: &Fuel) -> Needs<'_> {
        self.search(program, criterion, Purpose::Running, fuel).await
    }

    pub(crate) async fn search(
        &self,
        program: &Program,
        criterion: &Criterion,
        purpose: Purpose,
        fuel: &Fuel,
    ) -> Needs<'_> {
        let Seeds { mut goals, sources, approaches, observed } =
            Seeds::new(self, program, criterion);
        if purpose == Purpose::Running {
            goals.extend(&self.wild_calls);
        }
        let certain = stops_kept(criterion, Keep::All);
        let mut search = Search {
            graph: self,
            purpose,
            marks: vec![Mark::default(); self.vertices.len()].into(),
            pending: Vec::new(),
            related: stops_kept(criterion, Keep::Related) & !certain,
            stops: Vec::new(),
        };
        search.find_early(&goals);
        fuel.burn(2 * self.vertices.len() as u64).await;
        let stops = self.vertices.indices().filter(|&it| self.vertices[it].stops & certain != 0);
        goals.iter().copied().chain(sources).chain(stops).for_each(|it| search.need_everywhere(it));
        approaches.into_iter().for_each(|it| search.influence(it, Influence::Control));
        while let Some(work) = search.pending.pop() {
            let before = search.pending.len();
            search.perform(work);
            fuel.burn(1 + (search.pending.len() - before) as u64).await;
        }
        let dropped = if purpose == Purpose::Running { search.add_free_stops() } else { 0 };
        let is_whole = self.is_incomplete && purpose == Purpose::Running;
        Needs {
            graph: self,
            is_needed: search.marks.iter().map(|mark| mark.is_needed || is_whole).collect(),
            stops: search.stops,
            observed,
            criterion: criterion.clone(),
            dropped: if is_whole { 0 } else { dropped },
        }
    }
}

impl Search<'_> {
    /// Walks back from the goals, up into all callers, and takes in the whole of each procedure
    /// whose call it passes.
    fn find_early(&mut self, goals: &[Vertex]) {
        let graph = self.graph;
        let mut pending: Vec<Vertex> = goals.iter().map(|&goal| graph.point(goal)).collect();
        let mut passed = Vec::new();
        while let Some(point) = pending.pop() {
            if std::mem::replace(&mut self.marks[point].is_walked, true) {
                continue;
            }
            self.marks[point].is_early = true;
            graph.before(point, true, &mut pending);
            match graph.vertices[point].kind {
                Kind::Call(callee) => passed.push(callee),
                Kind::Entry(procedure) => {
                    for &call in &graph.procedures[procedure].callers {
                        self.marks[call].is_early = true;
                        pending.push(call - 1);
                    }
                }
                _ => {}
            }
        }
        let mut is_passed = vec![false; graph.procedures.len()];
        while let Some(procedure) = passed.pop() {
            if !std::mem::replace(&mut is_passed[procedure.index()], true) {
                for point in graph.procedures[procedure].points() {
                    self.marks[point].is_early = true;
                    if let Kind::Call(callee) = graph.vertices[point].kind {
                        passed.push(callee);
                    }
                }
            }
        }
    }

    fn need_everywhere(&mut self, vertex: Vertex) {
        if let Kind::Anytime(_) = self.graph.vertices[vertex].kind {
            self.need(vertex);
        } else if self.marks[self.graph.point(vertex)].is_early {
            self.need(vertex);
            self.pending.push(Work::Want(self.graph.procedure_of(vertex)));
        }
    }

    fn need(&mut self, vertex: Vertex) {
        if !std::mem::replace(&mut self.marks[vertex].is_needed, true) {
            self.pending.push(Work::Need(vertex));
        }
    }

    fn influence(&mut self, vertex: Vertex, influence: Influence) {
        if self.related != 0 && influence > self.marks[vertex].influence {
            self.marks[vertex].influence = influence;
            self.pending.push(Work::Influence(vertex, influence));
        }
    }

    fn activate(&mut self, call: Vertex) {
        if self.related != 0 && !std::mem::replace(&mut self.marks[call].is_active, true) {
            self.pending.push(Work::Activate(call));
        }
    }

    fn perform(&mut self, work: Work) {
        let graph = self.graph;
        match work {
            Work::Need(vertex) => self.spread_need(vertex),
            Work::Influence(vertex, influence) => self.spread_influence(vertex, influence),
            Work::Want(procedure) => {
                let Procedure { entry, ref callers, .. } = graph.procedures[procedure];
                if !std::mem::replace(&mut self.marks[entry].is_wanted, true) {
                    self.need(entry);
                    callers.iter().for_each(|&call| self.need_everywhere(call));
                }
            }
            Work::Activate(call) => {
                for output in graph.users[call.index()].iter().map(|&it| Vertex::from_raw(it)) {
                    for edge in graph.edges[output.index()].iter().filter(|it| it.to != call) {
                        self.influence(output, self.marks[edge.to].influence);
                    }
                }
                if let Kind::Call(callee) = graph.vertices[call].kind
                    && self.marks[graph.procedures[callee].entry].has_stop
                {
                    self.pending.push(Work::Relate(call));
                }
            }
            Work::Relate(stop) if self.marks[stop].is_early => {
                self.need(stop);
                self.stops.push(stop);
                let Procedure { entry, ref callers, .. } =
                    graph.procedures[graph.procedure_of(stop)];
                if !std::mem::replace(&mut self.marks[entry].has_stop, true) {
                    let active = callers.iter().filter(|&&call| self.marks[call].is_active);
                    self.pending.extend(active.map(|&call| Work::Relate(call)));
                }
            }
            Work::Relate(_) => {}
        }
    }

    fn spread_need(&mut self, vertex: Vertex) {
        let graph = self.graph;
        let edges = &graph.edges[vertex.index()];
        match graph.vertices[vertex].kind {
            Kind::Anytime(location) => {
                // Earlier draws decide which value a later one takes, and nothing else.
                let is_order = matches!(graph.locations[location.index()], Location::Draws(_));
                if !is_order || self.purpose == Purpose::Running {
                    edges.iter().for_each(|edge| self.need_everywhere(edge.to));
                }
                return self.influence(vertex, Influence::Data);
            }
            Kind::Call(callee) => {
                self.need(graph.procedures[callee].entry);
                self.activate(vertex);
            }
            Kind::Entry(procedure) if procedure.index() >= graph.function_count => {
                let is_call = |&it: &Vertex| matches!(graph.vertices[it].kind, Kind::Call(_));
                graph.procedures[procedure].points().filter(is_call).for_each(|it| self.need(it));
            }
            Kind::Entry(_) | Kind::Block => {}
            _ => self.influence(vertex, Influence::Data),
        }
        for edge in edges {
            if self.marks[edge.guard].is_needed {
                self.need(edge.to);
            }
        }
    }

    fn spread_influence(&mut self, vertex: Vertex, influence: Influence) {
        let graph = self.graph;
        let Facts { kind, stops, .. } = graph.vertices[vertex];
        if let Kind::Call(callee) = kind {
            self.activate(vertex);
            return self.influence(graph.procedures[callee].entry, Influence::Control);
        }
        // That an operation is safe says little of the branches around it.
        let heeded = if influence == Influence::Data { stops } else { stops & !stops::GUARD };
        if heeded & self.related != 0 {
            self.pending.push(Work::Relate(vertex));
        }
        for user in graph.users[vertex.index()].iter().map(|&it| Vertex::from_raw(it)) {
            let Facts { kind: user_kind, anchor, .. } = graph.vertices[user];
            match user_kind {
                Kind::Block => self.influence(user, Influence::Control),
                Kind::Call(callee) if kind != Kind::Block => {
                    self.activate(user);
                    // The value may be the pointer that picks the callee.
                    if callee.index() >= graph.function_count {
                        self.influence(user, Influence::Control);
                    }
                }
                Kind::Result | Kind::Output(_) if !self.marks[anchor].is_active => {}
                _ => self.influence(user, influence),
            }
        }
    }

    /// Adds the early stops that depend on nothing new, such as the checks that guard the slice's
    /// own arithmetic. Returns the kinds of those that are still left out.
    fn add_free_stops(&mut self) -> u8 {
        let (graph, mut dropped) = (self.graph, 0);
        for point in graph.procedures.iter().flat_map(Procedure::points) {
            let Facts { kind, anchor, stops } = graph.vertices[point];
            let entry = if kind == Kind::Block { anchor } else { graph.vertices[anchor].anchor };
            let mark = self.marks[point];
            if mark.is_needed || !mark.is_early || !self.marks[entry].is_needed {
                continue;
            }
            let has_all = |vertex: Vertex, but| {
                let mut edges = graph.edges[vertex.index()].iter();
                edges.all(|edge| Some(edge.to) == but || self.marks[edge.to].is_needed)
            };
            match kind {
                Kind::Call(callee) => dropped |= stops | graph.procedures[callee].stops,
                _ if stops == 0 => {}
                _ if stops != stops::UNSUPPORTED
                    && has_all(anchor, None)
                    && has_all(point, Some(anchor)) =>
                {
                    self.marks[point].is_needed = true;
                }
                _ => dropped |= stops,
            }
        }
        dropped
    }
}

impl Needs<'_> {
    fn has_any(
        &self,
        function: FunctionId,
        points: &dyn Fn(&Procedure) -> (Vertex, Vertex),
    ) -> bool {
        let procedure = self.graph.function(function);
        if procedure.blocks.is_empty() {
            return self.graph.is_incomplete;
        }
        let (first, last) = points(procedure);
        self.is_needed[first..=last].iter().any(|&is_needed| is_needed)
    }

    pub fn has_function(&self, function: FunctionId) -> bool {
        self.has_any(function, &|it| (it.entry, it.entry))
    }

    /// Whether any of a node's statements is needed, or its branch, result or halt.
    pub fn has_node(&self, function: FunctionId, node: NodeId) -> bool {
        self.has_any(function, &|it| (it.statement(node.index(), 0), it.exit(node.index())))
    }

    /// The index after the last statement stands for the node's exit.
    pub fn has_statement(&self, function: FunctionId, node: NodeId, index: usize) -> bool {
        self.has_any(function, &|it| [it.statement(node.index(), index); 2].into())
    }

    /// The number of statements, branches and results that are needed.
    pub fn size(&self) -> usize {
        let needed = self.graph.vertices.iter().zip(&self.is_needed).filter(|it| *it.1);
        needed.filter(|it| matches!(it.0.kind, Kind::Step | Kind::Call(_))).count()
    }

    pub fn dropped(&self) -> Stops {
        let has = |stops: u8| self.dropped & stops != 0;
        Stops {
            assumptions: has(stops::ASSUMPTION | stops::UNSUPPORTED),
            checks: has(stops::CLAIM | stops::GUARD),
            loops: has(stops::LOOP),
        }
    }
}
