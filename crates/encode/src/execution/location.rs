//! Places in a program whose calls are inlined, and the variables that matter at each.

use std::rc::Rc;

use invar_base::{HashMap, IndexMap};
use invar_ir::*;

use crate::Encoder;

/// A statement in an inlined call. It belongs to the encoder that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    context: u32,
    pub node: NodeId,
    /// How many of the node's statements have run.
    pub(crate) index: u32,
}

impl Location {
    /// The node that stands for a function's having returned.
    pub const RETURN: NodeId = NodeId::from_raw_unchecked(u32::MAX >> 1);

    pub fn is_return(self) -> bool {
        self.node == Self::RETURN
    }

    /// Whether it is the start of its node.
    pub fn is_start(self) -> bool {
        self.index == 0
    }

    pub(crate) fn at(self, node: NodeId) -> Self {
        Self { node, index: 0, ..self }
    }

    pub(crate) fn next(self) -> Self {
        Self { index: self.index + 1, ..self }
    }

    pub fn is_in_call_of(self, other: Self) -> bool {
        self.context == other.context
    }
}

#[derive(Clone, Copy)]
struct Context {
    root: FunctionId,
    depth: u32,
    /// How many calls of its function are waiting.
    nesting: u32,
}

#[derive(Default)]
pub(crate) struct Contexts {
    /// By the call and the function called.
    contexts: IndexMap<(Option<Location>, FunctionId), Context>,
    kept: HashMap<(FunctionId, NodeId, u32, bool), Rc<[VarId]>>,
}

impl Contexts {
    pub fn count(&self) -> usize {
        self.contexts.len()
    }
}

impl Encoder<'_> {
    fn context(&self, location: Location) -> (Option<Location>, FunctionId, Context) {
        let (key, context) = self
            .contexts
            .contexts
            .get_index(location.context as usize)
            .expect("it is this encoder's");
        (key.0, key.1, *context)
    }

    /// The innermost function.
    pub fn function(&self, location: Location) -> FunctionId {
        self.context(location).1
    }

    /// The outermost function: an entry's start, or a recursive function that is summarised.
    pub fn root(&self, location: Location) -> FunctionId {
        self.context(location).2.root
    }

    /// The call statement that is waiting for the innermost function.
    pub fn caller(&self, location: Location) -> Option<Location> {
        self.context(location).0
    }

    /// How many calls are waiting.
    pub fn depth(&self, location: Location) -> u32 {
        self.context(location).2.depth
    }

    /// How many of those are calls of the innermost function.
    pub fn nesting(&self, location: Location) -> u32 {
        self.context(location).2.nesting
    }

    /// The start of a function, as called from a statement or as a root.
    pub(crate) fn called(&mut self, caller: Option<Location>, function: FunctionId) -> Location {
        let known = self.contexts.contexts.get_index_of(&(caller, function));
        let context = known.unwrap_or_else(|| {
            let mut outer = caller.filter(|_| self.outline.is_recursive(function));
            while let Some(call) = outer.filter(|&call| self.function(call) != function) {
                self.work += 1;
                outer = self.caller(call);
            }
            let context = Context {
                root: caller.map_or(function, |call| self.root(call)),
                depth: caller.map_or(0, |call| self.depth(call) + 1),
                nesting: outer.map_or(0, |call| self.nesting(call) + 1),
            };
            self.contexts.contexts.insert_full((caller, function), context).0
        });
        Location { context: context as u32, node: Function::ENTRY, index: 0 }
    }

    /// The start of a function in a context of its own.
    pub fn entry_of(&mut self, function: FunctionId) -> Location {
        self.called(None, function)
    }

    pub fn return_of(&mut self, function: FunctionId) -> Location {
        self.entry_of(function).at(Location::RETURN)
    }

    /// A location in terms of the program alone: the calls, outermost first, and then the place
    /// itself, each with the index of its statement.
    pub fn route(&self, location: Location) -> Vec<(FunctionId, NodeId, u32)> {
        let places = std::iter::successors(Some(location), |&place| self.caller(place));
        let mut route: Vec<_> =
            places.map(|place| (self.function(place), place.node, place.index)).collect();
        route.reverse();
        route
    }

    /// `None` unless the route is one that [`Recursion::Summarised`](crate::Recursion) could take.
    pub fn location(&mut self, route: &[(FunctionId, NodeId, u32)]) -> Option<Location> {
        let (program, mut location) = (self.program, None);
        for &(function, node, index) in route {
            let nodes = &program.functions.get(function)?.nodes;
            if let Some(call) = location {
                let Location { node, index, .. } = call;
                let statement = program.functions[self.function(call)]
                    .nodes
                    .get(node)?
                    .statements
                    .get(index as usize)?;
                let is_called = self.outline.map.callees(program, statement).contains(&function);
                (is_called && !self.outline.is_recursive(function)).then_some(())?;
            }
            let length =
                if node == Location::RETURN { 0 } else { nodes.get(node)?.statements.len() };
            location = Some(Location { node, index, ..self.called(location, function) })
                .filter(|_| index as usize <= length);
            location?;
        }
        location
    }

    /// The locals that matter at a location, in order; if `is_waiting`, during the call there.
    /// Those are the live ones, the pointers that keep blocks from being lost, and the parameters
    /// that stand for themselves in a summary.
    pub(crate) fn kept(&mut self, location: Location, is_waiting: bool) -> Rc<[VarId]> {
        let (id, program, outline) = (self.function(location), self.program, &self.outline);
        let key = (id, location.node, location.index, is_waiting);
        if let Some(kept) = self.contexts.kept.get(&key) {
            return Rc::clone(kept);
        }
        let (function, mut kept) = (&program.functions[id], Vec::new());
        if let Some(node) = function.nodes.get(location.node) {
            let index = location.index as usize;
            kept = live_before(
                &program.exprs,
                &outline.live[id],
                node,
                index + usize::from(is_waiting),
            );
            kept.retain(|&it| !is_waiting || Some(it) != node.statements[index].target());
            if outline.has_leak_checks {
                let mut holders = Vec::new();
                for place in program.symbols.locals(node.scope) {
                    if let Place::Variable(variable) = place {
                        holders.push(variable);
                    }
                }
                // A start function stands for a caller, which keeps all that it has.
                if program.entries.iter().any(|entry| entry.start == id) {
                    holders.extend(&function.locals);
                }
                kept.extend(holders.into_iter().filter(|&it| outline.map.variables[it].is_some()));
            }
        }
        if outline.is_recursive(id) {
            let facts = |&&parameter: &&VarId| outline.holders.variables[parameter];
            kept.extend(
                function.parameters.iter().filter(|it| facts(it).is_read && !facts(it).is_assigned),
            );
        }
        kept.retain(|&variable| program.variables[variable].storage == VariableStorage::Local(id));
        kept.sort_unstable();
        kept.dedup();
        self.work += 60 + 10 * kept.len() as u64;
        Rc::clone(self.contexts.kept.entry(key).or_insert(kept.into()))
    }
}
