//! A program that a pass has made from another, and the way back.
//!
//! No verdict rests on the way back: lifted inputs are replayed, and lifted proofs are re-checked.

mod formulas;
mod proofs;

pub use formulas::Names;
use invar_base::{IndexMap, IndexVec};
use invar_ir::{ExprId, FunctionId, Inputs, NodeId, Place, Program, Route, Stream};

/// It has all the ids of its source, and may have more. So checks mean the same in both.
#[derive(Clone)]
pub struct Derived {
    pub program: Program,
    /// Where the nodes of each function come from. `None` where each is the source's node of the
    /// same number, with the same statements.
    pub origins: IndexVec<FunctionId, Option<IndexVec<NodeId, Provenance>>>,
    /// What each new variable holds, and where each new object is, in the source's terms. The
    /// expressions are in the arena of `program`, which extends the source's.
    pub meanings: IndexMap<Place, ExprId>,
    /// What the pass has found to hold at loop heads of the source, in every context that ends in
    /// the route, and has relied on. A proof of `program` may need these to become one of the
    /// source. `a == b` also says that where `program` reads `b`, the source may read `a`.
    pub facts: Vec<(Route, ExprId)>,
    /// The same for loops that the pass has removed, but these may be false, and need hold only
    /// from the second round on.
    pub guesses: Vec<(Route, ExprId)>,
    /// The new streams that take the place of a stream of the source.
    pub streams: IndexMap<Stream, Stream>,
}

/// The node of the source that a node does the work of.
#[derive(Clone)]
pub struct Provenance {
    /// The calls that have been inlined on the way to it, outermost first.
    pub calls: Route,
    pub function: FunctionId,
    pub node: NodeId,
    /// The index in that node at which this one starts: 0, unless it follows an inlined call.
    pub start: u32,
    /// For each statement, the index of the one in that node that it comes from, or
    /// [`Provenance::ELSEWHERE`].
    pub statements: Vec<u32>,
}

impl Provenance {
    /// For a statement that is new, or comes from another node. It is never a call.
    pub const ELSEWHERE: u32 = u32::MAX;

    /// Of a node that is the source's own, with the statements at these indices.
    pub fn own(function: FunctionId, node: NodeId, statements: Vec<u32>) -> Self {
        Self { calls: Route::new(), function, node, start: 0, statements }
    }

    fn statement(&self, index: u32) -> u32 {
        self.statements.get(index as usize).copied().unwrap_or(Self::ELSEWHERE)
    }

    /// The index in the source's node of the point before a statement.
    fn point(&self, index: u32) -> u32 {
        index.checked_sub(1).map_or(self.start, |before| self.statement(before).saturating_add(1))
    }
}

impl Derived {
    /// A program that is derived from itself. What is exposed in it stays so, whatever is dropped.
    pub fn identity(mut program: Program) -> Self {
        let exposed = program.exposed_objects();
        program
            .objects
            .iter_mut()
            .zip(exposed)
            .for_each(|(it, is_exposed)| it.was_exposed = is_exposed);
        let origins = program.functions.iter().map(|_| None).collect();
        let (meanings, facts, guesses, streams) = Default::default();
        Self { program, origins, meanings, facts, guesses, streams }
    }

    /// The origins of a function's nodes, spelt out. Call it before changing the function.
    pub fn origins_mut(&mut self, function: FunctionId) -> &mut IndexVec<NodeId, Provenance> {
        self.origins[function].get_or_insert_with(|| {
            let nodes = self.program.functions[function].nodes.iter_enumerated();
            let indices = |count: usize| (0..count as u32).collect();
            nodes
                .map(|(id, it)| Provenance::own(function, id, indices(it.statements.len())))
                .collect()
        })
    }

    /// `next`, which was made from `self.program`, as derived from the source of `self`.
    pub fn then(&self, next: Self) -> Self {
        let Self { program, origins, meanings, facts, guesses, streams } = next;
        let origins = origins.into_iter_enumerated().map(|(function, nodes)| match nodes {
            Some(nodes) => Some(nodes.into_iter().map(|it| self.lift_origin(it)).collect()),
            None => self.origins.get(function).cloned().flatten(),
        });
        let mut both = Self {
            program,
            origins: origins.collect(),
            meanings: self.meanings.clone(),
            facts: self.facts.clone(),
            guesses: self.guesses.clone(),
            streams: self.streams.clone(),
        };
        let mut lift = |list: Vec<(Route, ExprId)>| -> Vec<_> {
            list.into_iter()
                .map(|(route, it)| (self.lift_route(&route), both.in_source_terms(it)))
                .collect()
        };
        let (facts, guesses) = (lift(facts), lift(guesses));
        both.facts.extend(facts);
        both.guesses.extend(guesses);
        for (place, meaning) in meanings {
            let meaning = both.in_source_terms(meaning);
            both.meanings.insert(place, meaning);
        }
        both.streams.extend(streams.into_iter().map(|(new, old)| (new, self.lift_stream(old))));
        both
    }

    fn origin(&self, function: FunctionId, node: NodeId) -> Option<&Provenance> {
        self.origins.get(function)?.as_ref()?.get(node)
    }

    fn lift_origin(&self, mut later: Provenance) -> Provenance {
        later.calls = self.lift_calls(&later.calls);
        if let Some(earlier) = self.origin(later.function, later.node) {
            later.calls.extend(&earlier.calls);
            (later.function, later.node) = (earlier.function, earlier.node);
            later.start = earlier.point(later.start);
            later.statements.iter_mut().for_each(|index| *index = earlier.statement(*index));
        }
        later
    }

    /// The source's node whose work a node does.
    pub fn lift_node(&self, function: FunctionId, node: NodeId) -> (FunctionId, NodeId) {
        self.origin(function, node).map_or((function, node), |it| (it.function, it.node))
    }

    /// The source's calls that these calls stand for.
    pub fn lift_calls(&self, calls: &[(FunctionId, NodeId, u32)]) -> Route {
        let mut lifted = Route::new();
        for &(function, node, index) in calls {
            let origin = self.origin(function, node);
            lifted.extend(origin.iter().flat_map(|origin| &origin.calls));
            let step = origin.map(|it| (it.function, it.node, it.statement(index)));
            lifted.push(step.unwrap_or((function, node, index)));
        }
        lifted
    }

    /// The source's place that a place stands for. A node that the function does not have, such as
    /// the encoding's name for its return, stays as it is.
    pub fn lift_route(&self, route: &[(FunctionId, NodeId, u32)]) -> Route {
        let mut lifted = self.lift_calls(route);
        if let (Some(&(function, node, index)), Some(place)) = (route.last(), lifted.last_mut()) {
            place.2 = self.origin(function, node).map_or(index, |origin| origin.point(index));
        }
        lifted
    }

    /// The source's stream that gives the values of a stream.
    pub fn lift_stream(&self, stream: Stream) -> Stream {
        self.streams.get(&stream).copied().unwrap_or(stream)
    }

    /// The inputs on which `source` does what `program` does on these.
    pub fn lift_inputs(&self, source: &Program, inputs: &Inputs) -> Inputs {
        let is_known = |stream: &Stream| match *stream {
            Stream::UnwrittenVariable(variable) => variable < source.variables.len_idx(),
            Stream::UnwrittenObject(object) => object < source.objects.len_idx(),
            _ => true,
        };
        let mut lifted = inputs.clone();
        for (new, old) in &self.streams {
            let values = lifted.streams.remove(new);
            lifted.streams.remove(old);
            lifted.streams.extend(values.map(|values| (*old, values)));
        }
        lifted.streams.retain(|stream, _| is_known(stream));
        lifted
    }

    /// The inputs on which `program` does what its source does on these.
    pub fn lower_inputs(&self, inputs: &Inputs) -> Inputs {
        let mut lowered = inputs.clone();
        for (new, old) in &self.streams {
            let values = lowered.streams.remove(old);
            lowered.streams.extend(values.map(|values| (*new, values)));
        }
        lowered
    }
}
