//! The state that all parts of the translation share.

use invar_base::{HashMap, HashSet, IndexSet};
use invar_ir::spelling::{Binding, Code};
use invar_ir::*;
use invar_report::{Diagnostic, Options};

use crate::checks::Operation;
use crate::names::{Symbol, SymbolId, mark};
use crate::types::Types;

pub(crate) struct Writer<'p> {
    pub program: &'p Program,
    pub options: &'p Options,
    /// The program's, and those that folding makes. Here `And`, `Or` and `Select` are as lazy as
    /// C's.
    pub exprs: Exprs,
    pub types: Types<'p>,
    pub symbols: IndexSet<Symbol>,
    /// The prototypes that come from the library's models.
    pub prototypes: HashMap<String, String>,
    pub variable_types: HashMap<VarId, TypeId>,
    pub function_types: HashMap<FunctionId, TypeId>,
    /// Whether each model that has been looked at goes out as a call of the library.
    pub is_library: HashMap<FunctionId, bool>,
    pub addressed: HashSet<FunctionId>,
    /// The functions whose result some call of the user's takes.
    pub valued: HashSet<FunctionId>,
    pub starts: HashSet<FunctionId>,
    /// The kinds of check that the property or the program has.
    pub watched: Vec<CheckKind>,
    pub reads_errno: bool,
    pub notes: IndexSet<String>,
    pub refusal: Option<Diagnostic>,
    /// What C cannot say in the statement that is being written.
    pub obstacle: Option<&'static str>,
    /// What that statement does whenever it runs, and how many lazy operators are open in it.
    pub performed: Vec<Operation>,
    pub laziness: u32,
    pub frame: Frame,
}

/// What is known of the function that is being written.
#[derive(Default)]
pub(crate) struct Frame {
    pub id: Option<FunctionId>,
    pub span: Option<Span>,
    /// The temporaries that are written where they are used, with the statements that gave them.
    pub folded: HashMap<VarId, Statement>,
    /// The value of each local that just one statement writes, if that is an assignment.
    pub definitions: HashMap<VarId, Option<ExprId>>,
    /// The locals that may be read after an `Unset`.
    pub read_unwritten: HashSet<VarId>,
    /// The indices that are checked against the length of an array.
    pub bounded: HashSet<ExprId>,
    pub freed: HashSet<ExprId>,
    /// The objects whose addresses the text has taken.
    pub exposed: IndexSet<ObjectId>,
    pub arrays: HashMap<ObjectId, Option<String>>,
}

/// A C expression that has just the value of an IR expression.
#[derive(Clone)]
pub(crate) struct Value {
    pub code: Code,
    pub ty: TypeId,
    /// If it is `left operator right`, these.
    pub parts: Option<Box<(String, &'static str, String)>>,
}

impl Value {
    pub(crate) fn new(code: Code, ty: TypeId) -> Self {
        Self { code, ty, parts: None }
    }

    pub(crate) fn infix(
        left: &Code,
        operator: &'static str,
        binding: Binding,
        right: &Code,
        ty: TypeId,
    ) -> Self {
        let parts = Some(Box::new((left.text.clone(), operator, right.text.clone())));
        Self { code: left.infix(operator, binding, right), ty, parts }
    }
}

pub(crate) fn atom(text: impl Into<String>) -> Code {
    Code::new(text, Binding::Postfix)
}

impl<'p> Writer<'p> {
    pub(crate) fn new(program: &'p Program, options: &'p Options) -> Self {
        let address = |(_, expr): (_, &Expr)| match expr.kind {
            ExprKind::Function(function) => Some(function),
            _ => None,
        };
        let mut watched = options.property.map_or(Vec::new(), |property| property.kinds().into());
        for statement in
            program.functions.iter().flat_map(|it| &it.nodes).flat_map(|node| &node.statements)
        {
            if let Statement::Check { check, .. } = *statement
                && !watched.contains(&program.checks[check].kind)
            {
                watched.push(program.checks[check].kind);
            }
        }
        let callers = program.functions.iter().filter(|it| it.origin != Origin::Generated);
        let statements = callers.flat_map(|it| &it.nodes).flat_map(|node| &node.statements);
        let valued = statements.filter_map(|statement| match *statement {
            Statement::Call { result: Some(_), callee: Callee::Direct(callee), .. } => Some(callee),
            _ => None,
        });
        Self {
            watched,
            valued: valued.collect(),
            starts: program.entries.iter().map(|entry| entry.start).collect(),
            program,
            options,
            exprs: program.exprs.clone(),
            types: Types::new(program),
            symbols: IndexSet::default(),
            prototypes: HashMap::default(),
            variable_types: HashMap::default(),
            function_types: HashMap::default(),
            is_library: HashMap::default(),
            addressed: program.exprs.iter().filter_map(address).collect(),
            reads_errno: program.functions.iter().any(|it| it.name == "__errno_location"),
            notes: IndexSet::default(),
            refusal: None,
            obstacle: None,
            performed: Vec::new(),
            laziness: 0,
            frame: Frame::default(),
        }
    }

    pub(crate) fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        SymbolId::new(self.symbols.insert_full(symbol).0)
    }

    pub(crate) fn mark(&mut self, symbol: Symbol) -> String {
        mark(self.symbol(symbol))
    }

    /// Where the user's code has the present statement; in a model, at the call.
    fn span(&self) -> Option<Span> {
        let spans = [self.frame.span, self.frame.id.map(|id| self.program.functions[id].span)];
        spans.into_iter().flatten().find(|it| !self.program.sources.files[it.file].is_built_in)
    }

    /// Records that the output departs from the program at the present statement.
    pub(crate) fn note(&mut self, text: &str) {
        self.notes.insert(match self.span().map(|span| self.program.sources.locate(span)) {
            Some(place) => format!("{}:{}: {text}", place.file, place.line),
            None => text.into(),
        });
    }

    /// Gives up on the program if the present statement has met something that C cannot say.
    pub(crate) fn refuse_obstacle(&mut self) {
        if let (Some(obstacle), None) = (self.obstacle.take(), &self.refusal) {
            let message = format!("this cannot be written as C: it needs {obstacle}");
            self.refusal = Some(match self.span() {
                Some(span) => self.program.sources.diagnose(span, message, None),
                None => Diagnostic { message, location: None, help: None, source_line: None },
            });
        }
    }

    pub(crate) fn perform(&mut self, operation: Operation) {
        if self.laziness == 0 {
            self.performed.push(operation);
        }
    }

    /// Writes an operand that C may skip.
    pub(crate) fn lazily<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.laziness += 1;
        let written = write(self);
        self.laziness -= 1;
        written
    }

    /// An expression, seen through the temporaries that are folded.
    pub(crate) fn unfolded(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Var(variable) = self.exprs[id].kind
            && let Some(&Statement::Assign(_, value)) = self.frame.folded.get(&variable)
        {
            id = value;
        }
        id
    }

    pub(crate) fn kind(&self, id: ExprId) -> ExprKind {
        self.exprs[self.unfolded(id)].kind.clone()
    }

    pub(crate) fn constant(&self, id: ExprId) -> Option<u64> {
        self.exprs.as_int(self.unfolded(id))?.try_into().ok()
    }

    pub(crate) fn variable_type(&mut self, id: VarId) -> TypeId {
        if let Some(&known) = self.variable_types.get(&id) {
            return known;
        }
        let Variable { ty, ref declaration, .. } = self.program.variables[id];
        let declared = declaration.as_ref().map(|it| self.types.import(it.c_type));
        match declared.filter(|&it| self.types.scalar_of(it) == Some(ty)) {
            Some(declared) => declared,
            None if self.is_too_wide(ty) => {
                let holder = self.holder(&[self.variable_range(id, 0)]);
                self.types.plain(holder)
            }
            None => self.types.plain(ty),
        }
    }

    pub(crate) fn cast(&mut self, code: &Code, ty: TypeId) -> Value {
        let text = format!("({}){}", self.types.name(ty), code.at_least(Binding::Prefix));
        Value::new(Code::new(text, Binding::Prefix), ty)
    }
}
