//! What a slice is for.

use invar_ir::*;

/// Which of the statements that may end an execution early a slice keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keep {
    /// Only those that need nothing more than the slice has anyway.
    Free,
    /// Also those that may limit a value or a branch of the slice, with all that they need.
    #[default]
    Related,
    /// All that may run before the criterion.
    All,
}

/// The values that a node reads from a variable or gives it. If it does neither, the one that the
/// variable has at its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Observation {
    pub function: FunctionId,
    pub node: NodeId,
    pub place: Place,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Criterion {
    pub checks: Vec<CheckId>,
    pub values: Vec<Observation>,
    /// Nodes that must be run, and left, as in the program.
    pub branches: Vec<(FunctionId, NodeId)>,
    /// Assumptions, halts, and loops that only wait or never end. [`Keep::All`] has unsupported
    /// constructs too.
    pub assumptions: Keep,
    /// The checks that are not listed. Those that are kept become assumptions.
    pub other_checks: Keep,
    /// Whether to keep every loop and recursion, since it may not end.
    pub keeps_loops: bool,
}

impl Criterion {
    pub fn checks(checks: impl IntoIterator<Item = CheckId>) -> Self {
        Self { checks: checks.into_iter().collect(), ..Self::default() }
    }

    /// The same, for a slice that gets to the criterion only where the program does.
    #[must_use]
    pub fn exact(self) -> Self {
        Self { assumptions: Keep::All, other_checks: Keep::All, keeps_loops: true, ..self }
    }

    /// The variables with these names at a line, counted from 1.
    ///
    /// # Errors
    /// In the user's terms, if the line has no statement or a name means nothing there.
    pub fn variables(
        program: &Program,
        file: FileId,
        line: u32,
        names: &[impl AsRef<str>],
    ) -> Result<Self, String> {
        let nodes = nodes_at(program, file, line);
        if nodes.is_empty() {
            return Err(format!("line {line} has no statement"));
        }
        let mut values = Vec::new();
        for name in names {
            values.extend(observations(program, &nodes, name.as_ref()).ok_or_else(|| {
                format!("no variable `{}` is in scope at line {line}", name.as_ref())
            })?);
        }
        Ok(Self { values, ..Self::default() })
    }
}

/// The nodes that a line has a part of, and the first node of a function whose name is there.
fn nodes_at(program: &Program, file: FileId, line: u32) -> Vec<(FunctionId, NodeId)> {
    let source = &program.sources.files[file];
    let covers = |span: Span| {
        span.file == file
            && (source.position(span.start).0..=source.position(span.end).0).contains(&line)
    };
    let mut nodes = Vec::new();
    for (id, function) in program.functions.iter_enumerated() {
        if function.origin == Origin::User {
            let before = nodes.len();
            let own = function.nodes.iter_enumerated().filter(|(_, node)| covers(node.span));
            nodes.extend(own.map(|(node, _)| (id, node)));
            if nodes.len() == before && covers(function.span) {
                nodes.push((id, Function::ENTRY));
            }
        }
    }
    nodes
}

/// At those of the nodes that mention the variable, or else at the first that sees it.
fn observations(
    program: &Program,
    nodes: &[(FunctionId, NodeId)],
    name: &str,
) -> Option<Vec<Observation>> {
    let is_named = |&place: &Place| program.declaration(place).is_some_and(|it| it.name == name);
    let mut all = nodes.iter().filter_map(|&(function, node)| {
        let locals = program.symbols.locals(program.functions[function].nodes[node].scope);
        let place = locals.chain(program.symbols.globals.iter().copied()).find(is_named)?;
        Some(Observation { function, node, place })
    });
    let mentioned: Vec<_> =
        all.clone().filter(|it| it.is_read(program) || it.is_set(program)).collect();
    if mentioned.is_empty() { Some(vec![all.next()?]) } else { Some(mentioned) }
}

impl Observation {
    fn node<'a>(&self, program: &'a Program) -> &'a Node {
        &program.functions[self.function].nodes[self.node]
    }

    /// Whether its node reads the variable, or names the object.
    pub(crate) fn is_read(&self, program: &Program) -> bool {
        let node = self.node(program);
        let operands =
            node.statements.iter().flat_map(Statement::operands).chain(node.exit.operand());
        let wanted = match self.place {
            Place::Variable(variable) => ExprKind::Var(variable),
            Place::Object(object) => ExprKind::Object(object),
        };
        operands.flat_map(|it| program.exprs.walk(it)).any(|it| program.exprs[it].kind == wanted)
    }

    pub(crate) fn is_set(&self, program: &Program) -> bool {
        let mut targets = self.node(program).statements.iter().filter_map(Statement::target);
        targets.any(|target| Place::Variable(target) == self.place)
    }
}
