//! Shows that ghost code leaves the real program alone: it writes only ghost variables, calls only
//! ghost functions and jumps only within itself, and real code never names what it declares.
//!
//! Whether something is ghost is read off its span, which then lies inside a ghost comment. Nothing
//! here shows that a ghost loop ends; that takes a `loop variant`.

use invar_ir::Span;
use lang_c::ast;
use lang_c::span::Node;

use super::{Scope, Symbol, Typer};
use crate::logic::{Clause, Formula, FormulaKind, Sort};
use crate::module::{Module, Outcome};
use crate::tree::{Block, Content, Intrinsic, RoutineId, Statement, StatementKind, Term, TermKind};
use crate::types::Type;

/// What lies around a statement.
#[derive(Clone, Copy)]
struct Around {
    is_ghost: bool,
    is_function_ghost: bool,
    /// Whether what `break` would leave is ghost, and whether what `continue` would is.
    is_breakable_ghost: bool,
    is_loop_ghost: bool,
}

impl Module<'_> {
    /// Whether a stretch of text lies inside a ghost comment.
    pub fn is_ghost(&self, span: Span) -> bool {
        let before =
            self.ghosts.partition_point(|it| (it.file, it.start) <= (span.file, span.start));
        self.ghosts[..before]
            .last()
            .is_some_and(|it| it.file == span.file && span.end <= it.end && span.start < it.end)
    }

    /// A ghost function with no body means its declaration, so that must leave the real program alone.
    pub fn check_ghost_prototype(&self, id: RoutineId) -> Outcome<()> {
        let (routine, types) = (&self.routines[id], &self.types);
        if !self.is_ghost(routine.span) {
            return Ok(());
        }
        let behaviors = &routine.contract.behaviors;
        let keeps_to_ghosts = match routine.contract.is_empty() {
            true => {
                let parameters = types.signature(routine.ty).and_then(|it| it.parameters.clone());
                let mut targets =
                    parameters.into_iter().flatten().filter_map(|it| types.pointee(it));
                targets.all(|it| it.is_ghost || types.is_read_only(it))
            }
            false => (behaviors.iter().filter(|it| it.assumes.is_empty()))
                .flat_map(|it| &it.assigns)
                .any(|frame| frame.places.iter().all(|it| self.lies_in_ghost(&it.element))),
        };
        let is_false = |it: &Clause| matches!(it.formula.kind, FormulaKind::Truth(false));
        let may_exit = !behaviors.iter().flat_map(|it| &it.exits).all(is_false);
        if keeps_to_ghosts && !may_exit && !routine.never_returns {
            return Ok(());
        }
        let message = format!(
            "the ghost function `{}` has no body, and may change the real program",
            routine.name
        );
        let help = "it must return, and needs an `assigns` clause with only ghost places";
        Err(self.error(routine.span, message, Some(help.into())))
    }

    fn lies_in_ghost(&self, place: &Formula) -> bool {
        match &place.kind {
            FormulaKind::Global(id) => self.is_ghost(self.globals[*id].span),
            FormulaKind::Member { record: whole, .. } | FormulaKind::Index { array: whole, .. } => {
                self.lies_in_ghost(whole)
            }
            FormulaKind::Dereference(pointer) => matches!(pointer.sort, Sort::C(ty)
                if self.types.pointee(ty).is_some_and(|target| target.is_ghost)),
            _ => false,
        }
    }

    fn starts_in_ghost(&self, span: Span) -> bool {
        self.is_ghost(Span { end: span.start, ..span })
    }
}

impl Scope {
    /// How many names it has, and how many tags.
    pub(super) fn counts(&self) -> [usize; 2] {
        [self.names.len(), self.tags.len()]
    }

    /// Notes that all since these counts were declared by ghost code.
    pub(super) fn make_ghosts(&mut self, before: [usize; 2]) {
        for (space, count) in self.counts().into_iter().enumerate() {
            self.ghosts[space].extend(before[space]..count);
        }
    }
}

impl Typer<'_, '_> {
    pub(super) fn is_ghost<T>(&self, node: &Node<T>) -> bool {
        !self.module.ghosts.is_empty() && self.module.is_ghost(self.at(node))
    }

    /// A ghost may hide what the compiler takes a name for, be that a type, a constant or the
    /// operand of `sizeof`, none of which leaves a term to look at.
    pub(super) fn check_ghost_name<T>(
        &self,
        name: &str,
        is_tag: bool,
        at: &Node<T>,
    ) -> Outcome<()> {
        if self.module.ghosts.is_empty() || self.is_ghost(at) {
            return Ok(());
        }
        let is_ghost = self.scopes.iter().rev().find_map(|scope| {
            let position =
                if is_tag { scope.tags.get_index_of(name) } else { scope.names.get_index_of(name) }?;
            let is_parameter = !is_tag
                && matches!(scope.names[position], Symbol::Local(id)
                    if self.context.declarations.locals.get(id).is_some_and(|it| self.module.is_ghost(it.span)));
            Some(is_parameter || scope.ghosts[usize::from(is_tag)].binary_search(&position).is_ok())
        });
        if is_ghost == Some(true) { self.refuse_ghost(self.at(at)) } else { Ok(()) }
    }

    fn refuse_ghost(&self, span: Span) -> Outcome<()> {
        let name = self.module.sources.excerpt(span);
        let message = format!("`{name}` is ghost, so real code cannot use it");
        Err(self.error_with(span, message, "the compiler never sees it"))
    }

    pub(super) fn check_ghost_code(&self, body: &Block, name: Span) -> Outcome<()> {
        if self.module.ghosts.is_empty() {
            return Ok(());
        }
        for &(_, label, span) in &self.context.jumps {
            let target = self.context.label_spans.iter().find(|(known, _)| *known == label);
            if target.is_some_and(|&(_, at)| {
                self.module.starts_in_ghost(at) != self.module.starts_in_ghost(span)
            }) {
                return Err(self.error(span, "a jump cannot lead into ghost code, or out of it"));
            }
        }
        let is_ghost = self.module.is_ghost(name);
        self.ghost_block(
            body,
            Around {
                is_ghost,
                is_function_ghost: is_ghost,
                is_breakable_ghost: false,
                is_loop_ghost: false,
            },
        )
    }

    /// Ghost code after a label must not take the place of the statement that another governs.
    pub(super) fn check_ghost_body(&self, body: &Node<ast::Statement>) -> Outcome<()> {
        let mut inner = body;
        while let ast::Statement::Labeled(labeled) = &inner.node {
            inner = &labeled.node.statement;
        }
        let is_ghost =
            |node| !self.module.ghosts.is_empty() && self.module.starts_in_ghost(self.at(node));
        if is_ghost(inner) && !is_ghost(body) {
            let message = "ghost code cannot stand in the middle of a statement".into();
            return Err(self.error_with(
                self.at(inner),
                message,
                "put `{` and `}` around the body",
            ));
        }
        Ok(())
    }

    fn ghost_block(&self, block: &Block, around: Around) -> Outcome<()> {
        block.statements.iter().try_for_each(|statement| self.ghost_statement(statement, around))
    }

    fn ghost_statement(&self, statement: &Statement, outer: Around) -> Outcome<()> {
        let (span, is_ghost) = (statement.span, self.module.starts_in_ghost(statement.span));
        let mut around = Around { is_ghost, ..outer };
        let leaves = |word: &str| {
            let message =
                format!("this ghost `{word}` would change the course of the real program");
            Err(self.error(span, message))
        };
        match &statement.kind {
            StatementKind::Assertion(_) => Ok(()),
            _ if outer.is_ghost && !is_ghost => {
                Err(self.error(span, "this real code would run only when ghost code says so"))
            }
            StatementKind::Return(_) if is_ghost && !outer.is_function_ghost => leaves("return"),
            StatementKind::Break if is_ghost && !outer.is_breakable_ghost => leaves("break"),
            StatementKind::Continue if is_ghost && !outer.is_loop_ghost => leaves("continue"),
            StatementKind::ComputedGoto(_) if is_ghost => leaves("goto"),
            StatementKind::Expression(term)
            | StatementKind::Prepare(term)
            | StatementKind::ComputedGoto(term)
            | StatementKind::Return(Some(term)) => self.ghost_term(term, around),
            StatementKind::Declare(local, initializer) => {
                let values = initializer.iter().flat_map(|it| &it.parts).filter_map(|part| {
                    match &part.content {
                        Content::Value { term, .. } => Some(&**term),
                        _ => None,
                    }
                });
                let cleanup = &self.context.declarations.locals[*local].cleanup;
                values.chain(cleanup).try_for_each(|term| self.ghost_term(term, around))
            }
            StatementKind::Block(block) => self.ghost_block(block, around),
            StatementKind::If(arms, otherwise) => {
                for (condition, block) in arms {
                    // `ghost else if` adds an arm to a real chain.
                    around.is_ghost |= self.module.is_ghost(condition.span);
                    self.ghost_term(condition, around)?;
                    self.ghost_block(block, around)?;
                }
                otherwise.iter().try_for_each(|block| self.ghost_block(block, around))
            }
            StatementKind::Loop(repetition) => {
                repetition
                    .condition
                    .iter()
                    .chain(&repetition.step)
                    .try_for_each(|it| self.ghost_term(it, around))?;
                (around.is_breakable_ghost, around.is_loop_ghost) = (is_ghost, is_ghost);
                self.ghost_block(&repetition.body, around)
            }
            StatementKind::Switch(switch) => {
                self.ghost_term(&switch.value, around)?;
                let labels = switch.cases.iter().map(|case| case.2).chain(switch.default);
                for label in labels {
                    let place = self.context.label_spans.iter().find(|(known, _)| *known == label);
                    if let Some(&(_, at)) =
                        place.filter(|(_, at)| self.module.starts_in_ghost(*at) != is_ghost)
                    {
                        return Err(self.error(
                            at,
                            "a `switch` and its cases must be both ghost or both real",
                        ));
                    }
                }
                around.is_breakable_ghost = is_ghost;
                self.ghost_block(&switch.body, around)
            }
            _ => Ok(()),
        }
    }

    /// Where the variable or function that a term plainly is was declared.
    fn declared_at(&self, term: &Term) -> Option<Span> {
        match term.kind {
            TermKind::Local(id) => Some(self.context.declarations.locals[id].span),
            TermKind::Literal(..) => Some(term.span),
            TermKind::Global(id) if !self.module.globals[id].is_string => {
                Some(self.module.globals[id].span)
            }
            TermKind::Routine(id) => Some(self.module.routines[id].span),
            _ => None,
        }
    }

    fn is_ghost_place(&self, place: &Term) -> bool {
        let root = place.root();
        match &root.kind {
            TermKind::Dereference(pointer) => self.points_to_ghost(pointer),
            _ => self.declared_at(root).is_some_and(|span| self.module.is_ghost(span)),
        }
    }

    fn points_to_ghost(&self, pointer: &Term) -> bool {
        match &pointer.kind {
            _ if self.types().pointee(pointer.ty).is_some_and(|target| target.is_ghost) => true,
            TermKind::Address(place) => self.is_ghost_place(place),
            TermKind::Offset { pointer: inner, .. } | TermKind::Convert(inner) => {
                self.points_to_ghost(inner)
            }
            TermKind::Conditional(operands) => {
                operands[1..].iter().all(|it| self.points_to_ghost(it))
            }
            _ => false,
        }
    }

    /// Only a pointer to ghost memory, or a null pointer, may become a pointer to `\ghost`.
    pub(super) fn check_ghost_pointer(&self, value: &Term, to: Type) -> Outcome<()> {
        let is_null =
            || self.module.integer_constant(value.unconverted()).is_some_and(|it| it.is_zero());
        if self.types().pointee(to).is_some_and(|target| target.is_ghost)
            && !self.points_to_ghost(value)
            && !is_null()
        {
            let message = format!(
                "`{}` may point to real memory, so it cannot be a pointer to `\\ghost`",
                self.excerpt(value)
            );
            return Err(self.error(value.span, message));
        }
        Ok(())
    }

    fn ghost_term(&self, term: &Term, around: Around) -> Outcome<()> {
        let is_ghost = self.module.is_ghost(term.span);
        let refuse = |message: String, help: &str| Err(self.error_with(term.span, message, help));
        let target = match &term.kind {
            TermKind::Assign { target, .. } | TermKind::Update { target, .. } => Some(&**target),
            TermKind::Overflows(_, operands) => Some(&operands[2]),
            _ => None,
        };
        let is_ghost_name =
            |named| self.declared_at(named).is_some_and(|span| self.module.is_ghost(span));
        match (&term.kind, target) {
            _ if !is_ghost && is_ghost_name(term) => return self.refuse_ghost(term.span),
            (TermKind::Statements(block, _), _) => {
                self.ghost_block(block, Around { is_ghost, ..around })?
            }
            _ if !is_ghost => {}
            (_, Some(target)) if !self.is_ghost_place(target) => {
                let help = match target.root().kind {
                    TermKind::Dereference(_) => {
                        "ghost code can write only through a pointer such as `int \\ghost *p`"
                    }
                    _ => "ghost code can write only the variables that ghost code declares",
                };
                return refuse(
                    format!("this ghost code changes `{}`, which is real", self.excerpt(target)),
                    help,
                );
            }
            (TermKind::Call { callee, .. }, _) if !matches!(&callee.kind, TermKind::Address(it) if is_ghost_name(it)) =>
            {
                let message =
                    format!("ghost code cannot call `{}`, which is real", self.excerpt(callee));
                return refuse(message, "define a ghost function, inside `/*@ ghost ... */`");
            }
            (TermKind::Intrinsic(Intrinsic::Assert, _), _) => {}
            (TermKind::Intrinsic(..), _) => {
                return refuse(
                    "ghost code cannot do this".into(),
                    "it could change the real program",
                );
            }
            _ => {}
        }
        let mut result = Ok(());
        term.kind.visit_operands(&mut |operand| {
            if result.is_ok() {
                result = self.ghost_term(operand, around);
            }
        });
        result
    }
}
