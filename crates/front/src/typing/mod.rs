//! From lang-c's syntax tree to the typed tree, by C17's rules as gcc 12 applies them.
//!
//! What gcc accepts with a warning is accepted. The first error ends the work.

mod attributes;
mod builtins;
mod calls;
mod conversions;
mod declarations;
mod declarators;
mod expressions;
mod functions;
mod ghost;
mod initializers;
mod linkage;
mod literals;
mod logic;
mod operators;
mod predicates;
mod records;
mod specifiers;
mod statements;
mod statics;

use std::borrow::Cow;
use std::rc::Rc;

use invar_base::{HashMap, IndexMap, Int};
use invar_ir::Span;
use invar_report::Diagnostic;
use lang_c::ast::ExternalDeclaration;
use lang_c::span::Node;

use crate::module::{Module, Outcome, Side};
use crate::syntax::{Unit, nearest, written_name};
use crate::tree::{
    BlockId, BlockScope, Declarations, GlobalId, LabelId, Local, LocalId, Position, RoutineId,
    Term, TermKind,
};
use crate::types::{Type, Types};

/// What an ordinary identifier stands for. A type here is the one that this file has declared.
#[derive(Clone, Debug)]
enum Symbol {
    Typedef(Type),
    Enumerator(Int, Type),
    Local(LocalId),
    Global(GlobalId, Type),
    Routine { id: RoutineId, ty: Type, is_implicit: bool },
}

#[derive(Default)]
struct Scope {
    names: IndexMap<String, Symbol>,
    tags: IndexMap<String, Type>,
    /// The positions of the names, and of the tags, that ghost code has declared in a block.
    ghosts: [Vec<usize>; 2],
}

/// The function that is being typed. Outside one, it takes the locals that prototypes declare.
#[derive(Default)]
struct Context {
    /// The name and the result type.
    function: Option<(String, Type)>,
    routine: Option<RoutineId>,
    parameters: Vec<(LocalId, Type)>,
    /// Typing has passed the function's opening brace.
    has_started: bool,
    declarations: Declarations,
    block: Option<BlockId>,
    rest: Option<LocalId>,
    /// Each named label, and where it is first mentioned.
    labels: IndexMap<String, (LabelId, Span)>,
    jumps: Vec<(Position, LabelId, Span)>,
    switches: Vec<statements::OpenSwitch>,
    /// Where each label stands, if the program has ghost code.
    label_spans: Vec<(LabelId, Span)>,
    loop_depth: u32,
    /// The first local that is declared after the head of the innermost loop.
    loop_start: Option<LocalId>,
    has_bare_return: bool,
    /// The `const` locals whose value is a constant, which gcc lets a static initialiser use.
    constants: HashMap<LocalId, Int>,
}

struct Typer<'m, 'a> {
    module: &'m mut Module<'a>,
    unit: &'m Unit,
    side: Side,
    scopes: Vec<Scope>,
    context: Context,
    /// Assignments of the variable lengths in the types that were just read.
    pending_lengths: Vec<Term>,
    /// A compound literal here is a static object.
    is_static_initializer: bool,
    /// The greatest depth of a term in the statement expression that is being typed.
    deepest: u32,
    waiting: logic::Waiting,
    vocabulary: logic::Vocabulary,
    /// Functions with an `alias` attribute, each with the name that it gives.
    aliases: Vec<(RoutineId, String, Span)>,
    /// The user's predicates, as read after this file.
    predicates: &'m [Option<Rc<Unit>>],
}

/// Types one file, and links it with those before it.
pub fn add_unit(module: &mut Module, unit: &Unit, side: Side) -> Outcome<()> {
    let first_global = module.globals.len_idx();
    let predicates: Vec<_> = module.predicates.iter().map(|given| given.unit.clone()).collect();
    module.near_misses.extend(&unit.near_misses);
    for &span in &unit.ghosts {
        module.ghosts.insert(module.ghosts.partition_point(|&known| known < span), span);
    }
    let mut typer = Typer {
        module,
        unit,
        side,
        scopes: vec![Scope::default()],
        context: Context::default(),
        pending_lengths: Vec::new(),
        is_static_initializer: false,
        deepest: 0,
        waiting: logic::Waiting::default(),
        vocabulary: logic::Vocabulary::default(),
        aliases: Vec::new(),
        predicates: &predicates,
    };
    typer.open_block();
    for item in &unit.ast.0 {
        typer.annotate(item.span.start, &mut Vec::new())?;
        match &item.node {
            ExternalDeclaration::Declaration(declaration) => {
                typer.declaration(declaration, &mut Vec::new())?
            }
            ExternalDeclaration::StaticAssert(assertion) => typer.static_assertion(assertion)?,
            ExternalDeclaration::FunctionDefinition(definition) => {
                typer.function_definition(definition)?
            }
        }
        typer.refuse_waiting()?;
    }
    typer.annotate(usize::MAX, &mut Vec::new())?;
    typer.refuse_waiting()?;
    for symbol in typer.scopes[0].names.values().filter(|_| side == Side::User) {
        if let Symbol::Routine { id, is_implicit: true, .. } = *symbol {
            typer.module.undeclared.push(id);
        }
    }
    typer.finish_linking(first_global)
}

impl Typer<'_, '_> {
    fn types(&self) -> &Types {
        &self.module.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.module.types
    }

    fn at<T>(&self, node: &Node<T>) -> Span {
        self.unit.span(node.span)
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Box<Diagnostic> {
        self.module.error(span, message.into(), None)
    }

    fn error_with(&self, span: Span, message: String, help: impl Into<String>) -> Box<Diagnostic> {
        self.module.error(span, message, Some(help.into()))
    }

    fn spell(&self, ty: Type) -> String {
        self.types().spell(ty)
    }

    fn excerpt(&self, term: &Term) -> String {
        self.module.sources.excerpt(term.span)
    }

    fn look_up(&self, name: &str) -> Option<&Symbol> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name))
    }

    fn innermost(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the file's scope is never closed")
    }

    fn is_at_file_scope(&self) -> bool {
        self.scopes.len() == 1
    }

    /// Declares a name that must be new in its scope.
    fn bind(&mut self, name: &str, span: Span, symbol: Symbol) -> Outcome<()> {
        match self.innermost().names.insert(name.into(), symbol) {
            None => Ok(()),
            Some(_) => Err(self.declared_twice(name, span)),
        }
    }

    fn declared_twice(&self, name: &str, span: Span) -> Box<Diagnostic> {
        self.error(span, format!("`{}` is already declared in this scope", written_name(name)))
    }

    fn suggestion<'n>(
        &self,
        name: &str,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Option<String> {
        let found: Cow<str> = written_name(nearest(name, names)?);
        Some(format!("did you mean `{found}`?"))
    }

    fn open_block(&mut self) -> BlockId {
        let blocks = &mut self.context.declarations.blocks;
        let parent = self.context.block;
        let depth = parent.map_or(0, |parent| blocks[parent].depth + 1);
        let id = blocks.push(BlockScope { parent, depth, ..BlockScope::default() });
        self.context.block = Some(id);
        id
    }

    fn position(&self) -> Position {
        let block = self.context.block.expect("a block is always open");
        Position { block, next_local: self.context.declarations.locals.len_idx() }
    }

    /// A local that belongs to no block, and so keeps its value through jumps.
    fn hidden_local(&mut self, ty: Type, span: Span) -> LocalId {
        let alignment = self.types().preferred_alignment(ty);
        let local = Local {
            name: None,
            ty,
            span,
            alignment,
            escapes: false,
            is_mentioned: false,
            cleanup: None,
        };
        self.context.declarations.locals.push(local)
    }

    fn block_local(&mut self, name: Option<&str>, ty: Type, span: Span) -> LocalId {
        let block = self.position().block;
        let id = self.hidden_local(ty, span);
        self.context.declarations.locals[id].name = name.map(|name| written_name(name).into());
        self.context.declarations.blocks[block].locals.push(id);
        id
    }

    fn local_term(&self, local: LocalId, span: Span) -> Term {
        Term::new(TermKind::Local(local), self.context.declarations.locals[local].ty, span)
    }

    /// The assignment of a value to a new hidden local, and that local.
    fn keep(&mut self, value: Term) -> (Term, LocalId) {
        let (ty, span) = (value.ty, value.span);
        let local = self.hidden_local(ty, span);
        let target = Box::new(self.local_term(local, span));
        (Term::new(TermKind::Assign { target, value: Box::new(value) }, ty, span), local)
    }
}

fn int_term(value: impl Into<Int>, ty: Type, span: Span) -> Term {
    Term::new(TermKind::Int(value.into()), ty, span)
}

/// A term that is evaluated after some others.
fn after(mut before: Vec<Term>, last: Term) -> Term {
    if before.is_empty() {
        return last;
    }
    let (ty, span) = (last.ty, last.span);
    before.push(last);
    Term::new(TermKind::Sequence(before), ty, span)
}
