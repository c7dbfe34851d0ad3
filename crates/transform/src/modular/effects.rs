//! The most that a call or a loop can change, for those that have no frame to say so.
//!
//! Memory goes by whole blocks, each known by a pointer that can be read before the call or the
//! loop. Pointers are followed back to those through assignments, in any order.

use invar_base::{HashMap, IndexSet};
use invar_ir::*;

use super::graph::CallGraph;

/// A function that writes more globals or blocks is taken to write them all, so that summaries do
/// not grow with the depth of the call graph.
const MOST_PLACES: usize = 64;

#[derive(Clone, Default)]
pub struct Effects {
    pub variables: IndexSet<VarId>,
    /// Each is a `Var` or an `Object`, which points into the block at the start.
    pub blocks: IndexSet<ExprId>,
    /// It writes through a pointer that could not be followed back.
    pub writes_anywhere: bool,
    pub writes_all_globals: bool,
    pub allocates: bool,
    /// What it does beyond writing and allocating. Freeing counts as [`UnknownEffect::Memory`].
    pub unknown: Option<UnknownEffect>,
    /// It changes the library's own objects or depends on a monitor's, of which no contract speaks.
    pub changes_library: bool,
}

impl Effects {
    pub fn only_writes(&self) -> bool {
        !self.allocates && self.unknown.is_none()
    }

    /// Adds all of another's but its blocks.
    fn absorb(&mut self, other: &Self) {
        self.variables.extend(&other.variables);
        self.writes_anywhere |= other.writes_anywhere;
        self.writes_all_globals |= other.writes_all_globals;
        self.allocates |= other.allocates;
        self.unknown = self.unknown.max(other.unknown);
        self.changes_library |= other.changes_library;
    }

    /// Adds all of another's, whose parameters mean nothing here.
    fn merge(&mut self, program: &Program, other: &Self) {
        self.absorb(other);
        for &block in &other.blocks {
            match program.exprs[block].kind {
                ExprKind::Object(_) => _ = self.blocks.insert(block),
                _ => self.writes_anywhere = true,
            }
        }
    }

    fn limit(&mut self) {
        if self.variables.len() + self.blocks.len() > MOST_PLACES {
            self.writes_all_globals = true;
            self.writes_anywhere |= !self.blocks.is_empty();
            (self.variables, self.blocks) = Default::default();
        }
    }
}

/// The effects of each vertex of the call graph, as its callers see them.
pub struct Summaries(Vec<Effects>);

impl Summaries {
    pub fn new(program: &Program, graph: &CallGraph) -> Self {
        let mut summaries = Self(vec![Effects::default(); graph.successors.len()]);
        let mut search = Components::new(&graph.successors);
        for component in search.search(0..graph.successors.len()) {
            let is_cyclic = search.is_cyclic(&component);
            let mut all = Effects::default();
            for &vertex in &component {
                match program.functions.raw.get(vertex) {
                    Some(function) if is_cyclic => {
                        all.merge(program, &summaries.of_body(program, function));
                    }
                    Some(function) => all = summaries.of_body(program, function),
                    None => {
                        for &target in &graph.successors[vertex] {
                            all.merge(program, &summaries.0[target]);
                        }
                    }
                }
                all.limit();
            }
            component.iter().for_each(|&vertex| summaries.0[vertex] = all.clone());
        }
        summaries
    }

    pub fn of(&self, function: FunctionId) -> &Effects {
        &self.0[function.index()]
    }

    fn of_body(&self, program: &Program, function: &Function) -> Effects {
        let mut parameters = function.parameters.clone();
        parameters.sort_unstable();
        let mut effects = self.of_nodes(program, &mut function.nodes.iter(), &parameters);
        effects.variables.retain(|&variable| is_global(program, variable));
        effects.blocks.retain(|&block| match program.exprs[block].kind {
            ExprKind::Object(id) => !matches!(program.objects[id].storage, ObjectStorage::Local(_)),
            _ => true,
        });
        effects
    }

    /// `live` are the locals, in order, whose values from before these nodes may be read in them.
    pub fn of_nodes(
        &self,
        program: &Program,
        nodes: &mut dyn Iterator<Item = &Node>,
        live: &[VarId],
    ) -> Effects {
        let mut effects = Effects::default();
        let mut written = Vec::new();
        // What is assigned to each pointer. `None` is a value that comes from no other.
        let mut sources = HashMap::<VarId, Vec<Option<ExprId>>>::default();
        for statement in nodes.flat_map(|node| &node.statements) {
            effects.variables.extend(statement.target());
            match *statement {
                Statement::Assign(target, value) => {
                    sources.entry(target).or_default().push(Some(value));
                }
                Statement::Input(target, _) => sources.entry(target).or_default().push(None),
                Statement::Store { address: to, .. }
                | Statement::Copy { to, .. }
                | Statement::Fill { to, .. }
                | Statement::Havoc { to, .. } => written.push(to),
                Statement::Print(ref print) => {
                    if let Sink::Memory { to, .. } = print.sink {
                        written.push(to);
                    }
                }
                Statement::Check { check, .. } => {
                    effects.changes_library |= program.checks[check].duty == Duty::Stateful;
                }
                Statement::Allocate { .. } => {
                    effects.allocates = true;
                    // Quantifiers range over all cells, and no write can stand for a new one.
                    if !program.theory.heaps.is_empty() {
                        effects.unknown = effects.unknown.max(Some(UnknownEffect::Memory));
                    }
                }
                Statement::Free(_) => {
                    effects.unknown = effects.unknown.max(Some(UnknownEffect::Memory));
                }
                Statement::Unsupported { effect, .. } if effect != UnknownEffect::Nothing => {
                    effects.unknown = effects.unknown.max(Some(effect));
                }
                Statement::Call { result, callee, ref arguments, .. } => {
                    result.into_iter().for_each(|it| sources.entry(it).or_default().push(None));
                    let called = &self.0[CallGraph::vertex(program, callee)];
                    effects.absorb(called);
                    written.extend(called.blocks.iter().map(|&block| {
                        parameter_position(program, block).map_or(block, |at| arguments[at])
                    }));
                }
                _ => {}
            }
        }
        effects
            .variables
            .retain(|&id| !is_global(program, id) || program.variables[id].declaration.is_some());
        let mut seen = IndexSet::default();
        while let Some(pointer) = written.pop() {
            match program.exprs[pointer].kind {
                _ if !seen.insert(pointer) => {}
                ExprKind::Null | ExprKind::Function(_) => {}
                ExprKind::Element { base, .. } => written.push(base),
                ExprKind::Select(_, then, otherwise) => written.extend([then, otherwise]),
                ExprKind::Object(_) => _ = effects.blocks.insert(pointer),
                ExprKind::Var(variable) if is_global(program, variable) => {
                    effects.writes_anywhere |=
                        effects.writes_all_globals || effects.variables.contains(&variable);
                    effects.blocks.insert(pointer);
                }
                ExprKind::Var(variable) => {
                    if live.binary_search(&variable).is_ok() {
                        effects.blocks.insert(pointer);
                    }
                    for &source in sources.get(&variable).into_iter().flatten() {
                        effects.writes_anywhere |= source.is_none();
                        written.extend(source);
                    }
                }
                _ => effects.writes_anywhere = true,
            }
        }
        effects.changes_library |= changes_library(program, &effects);
        effects
    }
}

pub fn is_global(program: &Program, variable: VarId) -> bool {
    matches!(program.variables[variable].storage, VariableStorage::Global { .. })
}

/// Which of its function's parameters an expression is.
pub fn parameter_position(program: &Program, pointer: ExprId) -> Option<usize> {
    let ExprKind::Var(variable) = program.exprs[pointer].kind else { return None };
    let VariableStorage::Local(owner) = program.variables[variable].storage else { return None };
    program.functions[owner].parameters.iter().position(|&it| it == variable)
}

fn changes_library(program: &Program, effects: &Effects) -> bool {
    let variables = effects.variables.iter().filter(|&&id| is_global(program, id));
    let objects = effects.blocks.iter().filter_map(|&block| match program.exprs[block].kind {
        ExprKind::Object(id) if !matches!(program.objects[id].storage, ObjectStorage::Local(_)) => {
            Some(Place::Object(id))
        }
        _ => None,
    });
    let places = variables.map(|&id| Place::Variable(id)).chain(objects);
    let mut declarations = places.filter_map(|place| program.declaration(place));
    declarations.any(|declared| program.sources.files[declared.span.file].is_built_in)
}
