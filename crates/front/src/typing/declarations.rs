//! Declarations of typedefs and locals, and static assertions.

use invar_base::Int;
use invar_ir::Span;
use lang_c::ast::{self, Declaration, Expression, StaticAssert};
use lang_c::span::Node;

use super::declarators::{Declared, aligned};
use super::specifiers::{Specifiers, Storage};
use super::{Symbol, Typer};
use crate::library::header_of;
use crate::module::Outcome;
use crate::syntax::written_name;
use crate::tree::{Content, Part, RoutineId, Statement, StatementKind, Term};
use crate::types::{Kind, Length};

/// One name of a declaration.
pub struct Entity<'t> {
    pub name: &'t str,
    pub span: Span,
    pub specifiers: &'t Specifiers,
    pub declared: Declared<'t>,
    pub initializer: Option<&'t Node<ast::Initializer>>,
}

impl Typer<'_, '_> {
    /// A contract that waits goes to the first function that is declared.
    pub(super) fn declaration(
        &mut self,
        node: &Node<Declaration>,
        out: &mut Vec<Statement>,
    ) -> Outcome<()> {
        let Declaration { specifiers, declarators } = &node.node;
        let outer_lengths = std::mem::take(&mut self.pending_lengths);
        let specifiers = self.specifiers(specifiers, declarators.is_empty())?;
        let is_one_step = declarators.len() == 1
            || declarators.iter().all(|item| item.node.initializer.is_none());
        for item in declarators {
            let mut declared = self.declarator(&specifiers, Some(&item.node.declarator))?;
            let Some(name) = declared.name else { continue };
            let initializer = item.node.initializer.as_ref();
            let span = self.at(name);
            let is_static = self.is_at_file_scope() || specifiers.storage != Storage::Plain;
            let inferred = specifiers
                .is_inferred
                .then(|| self.inferred(initializer, is_static, span))
                .transpose()?;
            if let Some(value) = &inferred {
                declared.ty = self.types_mut().qualified_like(value.ty, declared.ty);
            }
            let step = if is_one_step { self.at(node) } else { self.at(item) };
            let lengths = self.pending_lengths.drain(..);
            out.extend(
                lengths.map(|term| Statement { kind: StatementKind::Prepare(term), span: step }),
            );

            let is_function = self.types().is_function(declared.ty);
            if initializer.is_some() && (is_function || specifiers.storage == Storage::Typedef) {
                return Err(self.error(span, "only a variable can have an initialiser"));
            }
            let entity = Entity {
                name: &name.node.name,
                span,
                specifiers: &specifiers,
                declared,
                initializer,
            };
            let kind = match specifiers.storage {
                Storage::Typedef => self.define_typedef(&entity).map(|()| None)?,
                _ if is_function => {
                    let routine = self.declare_routine(&entity)?;
                    if self.is_at_file_scope() {
                        self.annotate(node.span.end - 1, out)?;
                    }
                    self.contract_of_prototype(routine, &entity.declared)?;
                    None
                }
                _ if !is_static => Some(self.define_local(&entity, inferred)?),
                Storage::Static if !self.is_at_file_scope() => {
                    Some(StatementKind::DeclareStatic(self.declare_global(&entity)?))
                }
                _ => self.declare_global(&entity).map(|_| None)?,
            };
            out.extend(kind.map(|kind| Statement { kind, span: step }));
        }
        self.pending_lengths = outer_lengths;
        Ok(())
    }

    fn contract_of_prototype(&mut self, routine: RoutineId, declared: &Declared) -> Outcome<()> {
        let clauses = std::mem::take(&mut self.waiting.contract);
        let Some(signature) = self.types().signature(declared.ty).filter(|_| !clauses.is_empty())
        else {
            return Ok(());
        };
        let written = match declared.outermost {
            Some(ast::DerivedDeclarator::Function(list)) => &list.node.parameters[..],
            _ => &[],
        };
        let names = written.iter().map(|it| name_in(it.node.declarator.as_ref()?));
        let parameters: Vec<_> =
            names.zip(signature.parameters.iter().flatten().copied()).collect();
        self.add_contract(routine, &clauses, &parameters, signature.result)
    }

    /// The value that an `__auto_type` variable takes its type from.
    fn inferred(
        &mut self,
        initializer: Option<&Node<ast::Initializer>>,
        is_static: bool,
        span: Span,
    ) -> Outcome<Term> {
        let Some(Node { node: ast::Initializer::Expression(value), .. }) = initializer else {
            return Err(self.error(span, "`__auto_type` needs an expression to take its type from"));
        };
        let outer = std::mem::replace(&mut self.is_static_initializer, is_static);
        let term = self.value(value);
        self.is_static_initializer = outer;
        term
    }

    fn define_typedef(&mut self, entity: &Entity) -> Outcome<()> {
        let Declared { ty, attributes, .. } = &entity.declared;
        if let Kind::Record(id) = *self.types().kind(*ty) {
            let record = &mut self.types_mut().records[id];
            record.alias.get_or_insert_with(|| entity.name.into());
            record.is_transparent |= attributes.is_transparent && record.is_union;
        }
        let ty = aligned(*ty, attributes);
        match self.innermost().names.insert(entity.name.into(), Symbol::Typedef(ty)) {
            None => Ok(()),
            Some(Symbol::Typedef(old)) if self.types().are_compatible(old, ty) => Ok(()),
            Some(Symbol::Typedef(old)) => Err(self.conflict(entity, old)),
            Some(_) => Err(self.declared_twice(entity.name, entity.span)),
        }
    }

    /// `inferred` is the initialiser, if it has been typed already.
    fn define_local(&mut self, entity: &Entity, inferred: Option<Term>) -> Outcome<StatementKind> {
        let &Entity { name, span, .. } = entity;
        let Declared { mut ty, ref attributes, .. } = entity.declared;
        let local = self.block_local(Some(name), ty, span);
        self.bind(name, span, Symbol::Local(local))?;
        let mut initializer = None;
        if let Some(written) = entity.initializer {
            let (parts, completed) = match inferred {
                Some(value) => self.initializer_value(ty, value, span)?,
                None => self.initializer(ty, written, span)?,
            };
            if self.types().size(completed).is_some_and(|size| parts.extent > size) {
                return Err(
                    self.error(span, "only a static struct can initialise its flexible array")
                );
            }
            if let [Part { content: Content::Value { term, .. }, .. }] = &parts.parts[..]
                && ty.is_const
                && self.types().is_integer(ty)
            {
                self.context
                    .constants
                    .extend(self.module.integer_constant(term).map(|value| (local, value)));
            }
            (initializer, ty) = (Some(parts), completed);
        }
        if let Some((_, Length::Unknown)) = self.types().as_array(ty) {
            let message =
                format!("the array `{}` needs a length or an initialiser", written_name(name));
            return Err(self.error(span, message));
        }
        self.require_complete(ty, span, || format!("`{}`", written_name(name)))?;
        let entry = &mut self.context.declarations.locals[local];
        entry.ty = ty;
        entry.alignment = attributes.alignment.unwrap_or(entry.alignment);
        if let Some((function, at)) = &attributes.cleanup {
            let callee = self.identifier(function, *at)?;
            let argument = self.address_of(self.local_term(local, span), span)?;
            let call = self.apply(callee, vec![argument], span)?;
            self.context.declarations.locals[local].cleanup = Some(call);
        }
        Ok(StatementKind::Declare(local, initializer))
    }

    /// A snippet from a slide assigns to variables that it never declares.
    pub(super) fn declare_on_assignment(&mut self, target: &Node<Expression>) {
        let Expression::Identifier(name) = &target.node else { return };
        let (name, span) = (&name.node.name, self.at(target));
        let is_in_main =
            self.context.function.as_ref().is_some_and(|(function, _)| function == "main");
        if is_in_main && self.look_up(name).is_none() && header_of(name).is_none() {
            let local = self.hidden_local(self.types().int, span);
            let declarations = &mut self.context.declarations;
            declarations.locals[local].name = Some(written_name(name).into());
            declarations.undeclared.push(local);
            self.scopes[1].names.insert(name.clone(), Symbol::Local(local));
        }
    }

    pub(super) fn static_assertion(&mut self, node: &Node<StaticAssert>) -> Outcome<()> {
        let StaticAssert { expression, message } = &node.node;
        if self.integer_constant(expression, "a static assertion")?.is_zero() {
            let message = format!("static assertion failed: {}", message.node.join(" "));
            return Err(self.error(self.at(expression), message));
        }
        Ok(())
    }

    pub(super) fn integer_constant(&mut self, node: &Node<Expression>, role: &str) -> Outcome<Int> {
        let term = self.value(node)?;
        self.constant_of(&term, role)
    }

    pub(super) fn constant_of(&self, term: &Term, role: &str) -> Outcome<Int> {
        (self.module.integer_constant(term))
            .ok_or_else(|| self.error(term.span, format!("{role} must be an integer constant")))
    }
}

fn name_in(mut declarator: &Node<ast::Declarator>) -> Option<&str> {
    loop {
        declarator = match &declarator.node.kind.node {
            ast::DeclaratorKind::Abstract => return None,
            ast::DeclaratorKind::Identifier(name) => return Some(&name.node.name),
            ast::DeclaratorKind::Declarator(inner) => inner,
        };
    }
}
