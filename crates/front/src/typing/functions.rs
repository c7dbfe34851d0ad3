//! Function definitions, in both styles.

use std::rc::Rc;

use invar_base::IndexMap;
use invar_ir::Span;
use lang_c::ast::{self, DerivedDeclarator, FunctionDefinition, Identifier};
use lang_c::span::Node;

use super::declarations::Entity;
use super::{Context, Scope, Symbol, Typer};
use crate::module::Outcome;
use crate::syntax::written_name;
use crate::tree::{Block, Body, LocalId, Position, Statement, StatementKind};
use crate::types::Type;

impl Typer<'_, '_> {
    pub(super) fn function_definition(&mut self, node: &Node<FunctionDefinition>) -> Outcome<()> {
        let definition = &node.node;
        let specifiers = self.specifiers(&definition.specifiers, false)?;
        let declared = self.declarator(&specifiers, Some(&definition.declarator))?;
        let (Some(name), Some(signature), Some(list)) =
            (declared.name, self.types().signature(declared.ty), declared.outermost)
        else {
            let message = "this is not a function, so it cannot have a body".into();
            return Err(self.error_with(
                self.at(&definition.declarator),
                message,
                "is `()` or `=` missing?",
            ));
        };
        let (name, span, result) = (&name.node.name, self.at(name), signature.result);
        let is_replaceable = specifiers.is_inline || declared.attributes.is_weak;
        let entity = Entity { name, span, specifiers: &specifiers, declared, initializer: None };
        let id = self.declare_routine(&entity)?;
        if !self.types().is_void(result) {
            self.require_complete(result, span, || {
                format!("the result of `{}`", written_name(name))
            })?;
        }
        let Some(&Symbol::Routine { ty, .. }) = self.look_up(name) else {
            unreachable!("it was just declared")
        };
        let prototype =
            self.types().signature(ty).and_then(|signature| signature.parameters.clone());

        let context = Context {
            function: Some((written_name(name).into(), result)),
            routine: Some(id),
            ..Context::default()
        };
        let outer = std::mem::replace(&mut self.context, context);
        self.scopes.push(Scope::default());
        let block = self.open_block();
        self.context.parameters = self.parameters(list, definition, prototype, span)?;
        self.annotate(definition.statement.span.start, &mut Vec::new())?;
        self.refuse_loop_clauses()?;
        let contract = std::mem::take(&mut self.waiting.contract);
        self.contract_of_definition(id, &contract, result)?;
        self.context.has_started = true;
        if signature.is_variadic {
            let char = self.types_mut().char();
            let cursor = self.types_mut().pointer_to(char);
            self.context.rest = Some(self.hidden_local(cursor, span));
        }
        let lengths = self.pending_lengths.drain(..);
        let mut statements: Vec<_> =
            lengths.map(|term| Statement { kind: StatementKind::Prepare(term), span }).collect();
        if let ast::Statement::Compound(items) = &definition.statement.node {
            self.block_items(items, definition.statement.span.end, &mut statements)?;
        }
        self.check_jumps()?;
        let block = Block { id: block, statements };
        self.check_ghost_code(&block, span)?;
        self.try_predicates();
        self.scopes.pop();
        let context = std::mem::replace(&mut self.context, outer);

        let whole = self.at(&definition.statement);
        let is_brace = self.module.sources.text(whole).ends_with('}');
        let closing_brace = Span { start: whole.end - u32::from(is_brace), ..whole };
        let always_gives_value = !context.has_bare_return && ends_in_return(&block);
        let Context { declarations, parameters, rest, .. } = context;
        let body = Body {
            declarations,
            parameters,
            rest,
            result,
            block,
            closing_brace,
            always_gives_value,
        };

        let routine = &mut self.module.routines[id];
        let earlier = routine.span;
        match (&routine.body, routine.is_replaceable, is_replaceable) {
            (None, was_weak, _) => routine.is_replaceable = was_weak || is_replaceable,
            (Some(_), true, false) => routine.is_replaceable = false,
            (Some(_), _, true) if !routine.is_static => return Ok(()),
            (Some(_), ..) => return Err(self.defined_twice(&entity, earlier)),
        }
        (routine.body, routine.span, routine.ty) = (Some(Rc::new(body)), span, ty);
        Ok(())
    }

    /// Reads the parameters a second time, now as locals, so that array lengths can use them.
    fn parameters(
        &mut self,
        list: &DerivedDeclarator,
        definition: &FunctionDefinition,
        prototype: Option<Vec<Type>>,
        function: Span,
    ) -> Outcome<Vec<(LocalId, Type)>> {
        let mut parameters = Vec::new();
        match list {
            DerivedDeclarator::Function(list) => {
                for parameter in &list.node.parameters {
                    let (name, ty) = self.parameter(parameter)?;
                    if !self.types().is_void(ty) {
                        parameters.push((self.define_parameter(name, ty, function)?, ty));
                    }
                }
            }
            DerivedDeclarator::KRFunction(names) => {
                let mut locals = IndexMap::default();
                for declaration in &definition.declarations {
                    let specifiers = self.specifiers(&declaration.node.specifiers, false)?;
                    for item in &declaration.node.declarators {
                        let declared = self.declarator(&specifiers, Some(&item.node.declarator))?;
                        let ty = self.decayed(declared.ty);
                        let local = self.define_parameter(declared.name, ty, function)?;
                        locals.extend(declared.name.map(|name| (&name.node.name, local)));
                    }
                }
                for (position, name) in names.iter().enumerate() {
                    let local = match locals.swap_remove(&name.node.name) {
                        Some(local) => local,
                        None => self.define_parameter(Some(name), self.types().int, function)?,
                    };
                    let ty = self.context.declarations.locals[local].ty;
                    let known = prototype.as_ref().and_then(|types| types.get(position).copied());
                    let known = known.filter(|&known| self.types().are_compatible(known, ty));
                    parameters.push((
                        local,
                        known.unwrap_or_else(|| self.types_mut().promoted_argument(ty)),
                    ));
                }
                if let Some((name, &local)) = locals.first() {
                    let span = self.context.declarations.locals[local].span;
                    return Err(
                        self.error(span, format!("`{}` is not a parameter", written_name(name)))
                    );
                }
            }
            _ => {}
        }
        Ok(parameters)
    }

    fn define_parameter(
        &mut self,
        name: Option<&Node<Identifier>>,
        ty: Type,
        function: Span,
    ) -> Outcome<LocalId> {
        let span = name.map_or(function, |name| self.at(name));
        self.require_complete(ty, span, || "this parameter".into())?;
        let local = self.hidden_local(ty, span);
        if let Some(Node { node: Identifier { name }, .. }) = name {
            self.context.declarations.locals[local].name = Some(written_name(name).into());
            self.bind(name, span, Symbol::Local(local))?;
        }
        Ok(local)
    }

    /// Every label must exist, and no jump may pass the declaration of a variable-length array.
    fn check_jumps(&self) -> Outcome<()> {
        let declarations = &self.context.declarations;
        for (name, &(label, span)) in &self.context.labels {
            if declarations.labels[label].is_none() {
                let defined = self
                    .context
                    .labels
                    .iter()
                    .filter(|(_, (other, _))| declarations.labels[*other].is_some());
                let help = self.suggestion(name, defined.map(|(name, _)| &**name));
                return Err(self.module.error(
                    span,
                    format!("there is no label `{}`", written_name(name)),
                    help,
                ));
            }
        }
        let is_visible = |local: LocalId, home, from: Position| {
            let mut blocks =
                std::iter::successors(Some(from.block), |&block| declarations.blocks[block].parent);
            local < from.next_local && blocks.any(|block| block == home)
        };
        for (home, block) in
            declarations.blocks.iter_enumerated().filter(|(_, block)| block.has_labels)
        {
            let is_variable =
                |&&local: &&LocalId| self.types().has_variable_size(declarations.locals[local].ty);
            for &local in block.locals.iter().filter(is_variable) {
                for &(from, label, span) in &self.context.jumps {
                    if declarations.labels[label].is_some_and(|to| is_visible(local, home, to))
                        && !is_visible(local, home, from)
                    {
                        let name = declarations.locals[local].name.as_deref().unwrap_or_default();
                        return Err(self.error(span, format!("this jumps past the declaration of `{name}`, whose length is variable")));
                    }
                }
            }
        }
        Ok(())
    }
}

fn ends_in_return(block: &Block) -> bool {
    match block.statements.last().map(|statement| &statement.kind) {
        Some(StatementKind::Return(_)) => true,
        Some(StatementKind::Block(inner)) => ends_in_return(inner),
        Some(StatementKind::If(arms, Some(otherwise))) => {
            arms.iter().all(|(_, arm)| ends_in_return(arm)) && ends_in_return(otherwise)
        }
        _ => false,
    }
}
