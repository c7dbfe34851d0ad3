//! Where in the user's source a vertex is, and what the user calls its value.

use invar_ir::*;
use invar_regions::{Site, changed_pointer, creation};

use crate::graph::*;

pub(super) struct Places<'a> {
    graph: &'a Dependences,
    program: &'a Program,
    /// The program's, and the loads that name what its stores write.
    exprs: Exprs,
    /// The spans of the user's statements and conditions, in order.
    statements: Vec<Span>,
}

pub(super) fn visible_nodes(
    program: &Program,
) -> impl Iterator<Item = (FunctionId, NodeId, &Node)> {
    let own = program.functions.iter_enumerated().filter(|it| it.1.origin == Origin::User);
    own.flat_map(|(id, it)| it.nodes.iter_enumerated().map(move |(at, node)| (id, at, node)))
        .filter(|(.., node)| matches!(node.role, Role::Statement | Role::Condition))
        .filter(|(.., node)| !program.sources.files[node.span.file].is_built_in)
}

impl<'a> Places<'a> {
    pub fn new(graph: &'a Dependences, program: &'a Program) -> Self {
        let mut statements: Vec<Span> = visible_nodes(program).map(|it| it.2.span).collect();
        statements.sort_unstable();
        Self { graph, program, exprs: program.exprs.clone(), statements }
    }

    pub fn statement_around(&self, span: Span) -> Option<Span> {
        let after =
            self.statements.partition_point(|it| (it.file, it.start) <= (span.file, span.start));
        self.statements[..after]
            .last()
            .copied()
            .filter(|it| it.file == span.file && span.end <= it.end)
    }

    fn function(&self, vertex: Vertex) -> Option<&'a Function> {
        self.program.functions.get(self.graph.procedure_of(vertex).index())
    }

    /// The node that does a vertex's work, and the statement, unless it is the node's exit.
    fn origin(&self, vertex: Vertex) -> Option<(&'a Node, Option<&'a Statement>)> {
        let graph = self.graph;
        if !matches!(
            graph.vertices[vertex].kind,
            Kind::Step | Kind::Call(_) | Kind::Argument | Kind::Result
        ) {
            return None;
        }
        let point = graph.point(vertex);
        let block = graph.vertices[point].anchor;
        let blocks = &graph.procedures[graph.procedure_of(point)].blocks;
        let node = self.function(point)?.nodes.get(blocks.binary_search(&block).ok()?)?;
        Some((node, node.statements.get(point.index() - block.index() - 1)))
    }

    /// The statement of a vertex in one of the user's functions.
    pub fn statement_span(&self, vertex: Vertex) -> Option<Span> {
        self.function(vertex).filter(|function| function.origin == Origin::User)?;
        let (node, _) = self.origin(vertex)?;
        if self.program.sources.files[node.span.file].is_built_in {
            return None;
        }
        match node.role {
            Role::Hidden => self.statement_around(node.span),
            _ => Some(node.span),
        }
    }

    pub fn is_declaration(&self, vertex: Vertex) -> bool {
        matches!(self.origin(vertex), Some((_, Some(Statement::Enter { .. }))))
    }

    /// The step that a vertex belongs to.
    pub fn span(&self, vertex: Vertex) -> Option<Span> {
        let function = self.function(vertex)?;
        match function.origin {
            Origin::User => self.statement_span(vertex).or_else(|| Some(self.parameter(vertex)?.0)),
            Origin::Model => self.origin(vertex).and(self.statement_around(function.span)),
            Origin::Generated => None,
        }
    }

    pub fn declared(&self, place: Place) -> Option<(Span, String)> {
        let declaration = self.program.declaration(place)?;
        let is_own = !self.program.sources.files[declaration.span.file].is_built_in;
        is_own.then(|| (declaration.span, declaration.name.clone()))
    }

    fn parameter(&self, vertex: Vertex) -> Option<(Span, String)> {
        let procedure = &self.graph.procedures[self.graph.procedure_of(vertex)];
        let index = procedure.parameters.binary_search(&vertex).ok()?;
        self.declared(Place::Variable(self.function(vertex)?.parameters[index]))
    }

    /// The declarations of the static objects that a statement names, which give their first values.
    pub fn named_statics(&self, vertex: Vertex) -> Vec<(Span, String)> {
        let Program { exprs, objects, .. } = self.program;
        let declared = |id: ExprId| match exprs[id].kind {
            ExprKind::Object(it) if matches!(objects[it].storage, ObjectStorage::Static { .. }) => {
                self.declared(Place::Object(it))
            }
            _ => None,
        };
        self.evaluated(vertex).into_iter().filter_map(declared).collect()
    }

    /// The expressions of a step, and all their parts.
    fn evaluated(&self, vertex: Vertex) -> Vec<ExprId> {
        let operands =
            match self.origin(vertex).filter(|_| self.graph.vertices[vertex].kind == Kind::Step) {
                Some((_, Some(statement))) => statement.operands(),
                Some((node, None)) => Vec::from_iter(node.exit.operand()),
                None => Vec::new(),
            };
        operands.into_iter().flat_map(|operand| self.program.exprs.walk(operand)).collect()
    }

    /// What one of the user's statements loads from the region of a pointer.
    fn load_name(&self, reader: Vertex, pointer: ExprId) -> Option<String> {
        let (exprs, memory) = (&self.program.exprs, &self.graph.memory);
        self.statement_span(reader)?;
        self.evaluated(reader).into_iter().find_map(|id| match exprs[id].kind {
            ExprKind::Load(address, _) if memory.region(address) == memory.region(pointer) => {
                self.program.to_c(exprs, id)
            }
            _ => None,
        })
    }

    /// What carries a value from `writer` to `reader`.
    pub fn name(&mut self, writer: Vertex, reader: Vertex) -> Option<String> {
        let (program, function) = (self.program, self.function(writer)?);
        let statement = match self.graph.vertices[writer].kind {
            Kind::Parameter => return Some(self.parameter(writer)?.1),
            Kind::Argument => {
                return Some(self.parameter(reader).map_or("an argument".into(), |it| it.1));
            }
            _ => self.origin(writer)?.1,
        };
        let Some(statement) = statement else { return Some(format!("{}()", function.name)) };
        let is_own = function.origin == Origin::User;
        if let Some(declared) =
            statement.target().filter(|_| is_own).and_then(|it| self.declared(Place::Variable(it)))
        {
            return Some(declared.1);
        }
        if let (&Statement::Store { address, access, .. }, true) = (statement, is_own) {
            let load = self.exprs.add(access.ty, ExprKind::Load(address, access));
            if let Some(name) = program.to_c(&self.exprs, load) {
                return Some(name);
            }
        }
        if let Some(name) =
            changed_pointer(program, statement).and_then(|it| self.load_name(reader, it))
        {
            return Some(name);
        }
        let site = match (statement, changed_pointer(program, statement)) {
            (&Statement::Leave(object), _) => Some(Site::Object(object)),
            (_, Some(pointer)) => self.only_site(pointer),
            _ => creation(statement).map(|it| it.0),
        };
        Some(match site {
            Some(Site::Object(object)) => {
                self.declared(Place::Object(object)).map_or("memory".into(), |it| it.1)
            }
            Some(Site::Allocation(site)) => {
                let AllocationSite { given, span, .. } = &program.allocations[site];
                format!("*{}", given.clone().unwrap_or_else(|| program.sources.excerpt(*span)))
            }
            _ if statement.target().is_some() => "its value".into(),
            _ => "memory".into(),
        })
    }

    fn only_site(&self, pointer: ExprId) -> Option<Site> {
        let memory = &self.graph.memory;
        let &[site] = &memory.map.regions[memory.region(pointer)?].sites[..] else { return None };
        Some(Site::of(self.program, site))
    }
}
