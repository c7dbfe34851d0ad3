//! Declarations of functions and static objects, and which of them name the same thing.

use std::rc::Rc;

use invar_ir::Span;
use invar_report::Diagnostic;

use super::declarations::Entity;
use super::specifiers::Storage;
use super::{Symbol, Typer};
use crate::module::{External, Global, Outcome, Routine};
use crate::syntax::written_name;
use crate::tree::{GlobalId, RoutineId};
use crate::types::{Length, Type};

impl Typer<'_, '_> {
    pub(super) fn conflict(&self, entity: &Entity, earlier: Type) -> Box<Diagnostic> {
        let (name, ty) = (written_name(entity.name), self.spell(entity.declared.ty));
        let message = format!(
            "`{name}` has the type `{ty}` here, but was declared as `{}`",
            self.spell(earlier)
        );
        self.error(entity.span, message)
    }

    pub(super) fn defined_twice(&self, entity: &Entity, earlier: Span) -> Box<Diagnostic> {
        let place = self.module.sources.locate(earlier);
        let help = format!("it is first declared on line {} of {}", place.line, place.file);
        self.error_with(
            entity.span,
            format!("`{}` is defined twice", written_name(entity.name)),
            help,
        )
    }

    /// An earlier declaration in this file that a new one with linkage refers to.
    fn earlier(&self, entity: &Entity) -> Outcome<Option<Symbol>> {
        let innermost = self.scopes.last().and_then(|scope| scope.names.get(entity.name));
        let has_linkage = |symbol: &&Symbol| match symbol {
            Symbol::Global(id, _) => self.module.globals[*id].is_at_file_scope,
            other => matches!(other, Symbol::Routine { .. }),
        };
        if innermost.is_some_and(|symbol| !has_linkage(&symbol)) {
            return Err(self.declared_twice(entity.name, entity.span));
        }
        Ok(self.look_up(entity.name).filter(has_linkage).cloned())
    }

    fn linked(&self, entity: &Entity) -> Option<External> {
        let is_internal = entity.specifiers.storage == Storage::Static;
        self.module.external(self.side, entity.name).filter(|_| !is_internal)
    }

    fn link(&mut self, name: &str, external: External) {
        self.module.externals.insert((self.side, name.into()), external);
    }

    /// The function of this name with external linkage, or else a new one.
    pub(super) fn routine_named(
        &mut self,
        name: &str,
        ty: Type,
        span: Span,
        is_static: bool,
    ) -> Outcome<RoutineId> {
        match self.module.external(self.side, name).filter(|_| !is_static) {
            Some(External::Routine(id)) => return Ok(id),
            Some(External::Global(_)) => {
                let message =
                    format!("`{}` is a variable elsewhere in the program", written_name(name));
                return Err(self.error(span, message));
            }
            None => {}
        }
        let id = self.module.routines.push(Routine {
            name: written_name(name).into(),
            ty,
            span,
            side: self.side,
            is_static,
            is_replaceable: false,
            is_referenced: false,
            never_returns: false,
            is_standard: false,
            contract: Rc::default(),
            contract_prints: Vec::new(),
            body: None,
            alias: None,
        });
        if !is_static {
            self.link(name, External::Routine(id));
        }
        Ok(id)
    }

    pub(super) fn declare_routine(&mut self, entity: &Entity) -> Outcome<RoutineId> {
        let (mut ty, attributes) = (entity.declared.ty, &entity.declared.attributes);
        let is_static = entity.specifiers.storage == Storage::Static;
        let id = match self.earlier(entity)? {
            Some(Symbol::Routine { id, ty: earlier, is_implicit }) => {
                let result = |ty| self.types().signature(ty).map(|signature| signature.result);
                let int = Some(self.types().int);
                if is_implicit {
                    if result(earlier) == int
                        && result(ty) != int
                        && result(ty) != Some(self.types().void)
                    {
                        let name = written_name(entity.name);
                        let message = format!(
                            "`{name}` is called before it is declared, so it was taken to return `int`"
                        );
                        return Err(self.error_with(
                            entity.span,
                            message,
                            "declare it above its first call",
                        ));
                    }
                } else if self.types().are_compatible(earlier, ty) {
                    ty = self.types_mut().composite(earlier, ty);
                } else if !self.module.is_built_in(self.module.routines[id].span.file) {
                    return Err(self.conflict(entity, earlier));
                }
                id
            }
            Some(Symbol::Global(_, earlier)) => return Err(self.conflict(entity, earlier)),
            _ => self.routine_named(entity.name, ty, entity.span, is_static)?,
        };
        let symbol = Symbol::Routine { id, ty, is_implicit: false };
        self.innermost().names.insert(entity.name.into(), symbol);

        let is_standard = attributes.is_of_system || self.module.is_built_in(entity.span.file);
        let routine = &mut self.module.routines[id];
        routine.never_returns |= attributes.never_returns;
        routine.is_standard |= is_standard;
        if routine.body.is_none() {
            routine.ty = ty;
            routine.is_replaceable |= attributes.is_weak;
        }
        if let Some(priority) = attributes.constructor {
            self.module.constructors.retain(|&(_, other)| other != id);
            self.module.constructors.push((priority, id));
        }
        self.note_assembler_name(entity, External::Routine(id));
        self.aliases.extend(attributes.alias.clone().map(|(name, span)| (id, name, span)));
        Ok(id)
    }

    pub(super) fn declare_global(&mut self, entity: &Entity) -> Outcome<GlobalId> {
        let &Entity { name, span, .. } = entity;
        let (mut ty, attributes) = (entity.declared.ty, &entity.declared.attributes);
        let storage = entity.specifiers.storage;
        if self.types().has_variable_size(ty) {
            return Err(self.error(span, "a static array must have a constant length"));
        }
        if attributes.alias.is_some() {
            self.module.obstacles.push((span, "Invar cannot model an alias of a variable".into()));
        }
        let new = Global::new(Some(written_name(name).into()), ty, span, self.side);
        let id = if storage == Storage::Static && !self.is_at_file_scope() {
            let id = self.module.globals.push(new);
            self.bind(name, span, Symbol::Global(id, ty))?;
            id
        } else {
            match (self.earlier(entity)?, self.linked(entity)) {
                (Some(Symbol::Global(id, earlier)), _)
                    if self.types().are_compatible(earlier, ty) =>
                {
                    ty = self.types_mut().composite(earlier, ty);
                    id
                }
                (Some(Symbol::Global(_, earlier) | Symbol::Routine { ty: earlier, .. }), _) => {
                    return Err(self.conflict(entity, earlier));
                }
                (_, Some(External::Routine(id))) => {
                    return Err(self.conflict(entity, self.module.routines[id].ty));
                }
                (_, Some(External::Global(id))) => id,
                (_, None) => {
                    let id = self.module.globals.push(Global { is_at_file_scope: true, ..new });
                    if storage != Storage::Static {
                        self.link(name, External::Global(id));
                    }
                    id
                }
            }
        };
        self.innermost().names.insert(name.into(), Symbol::Global(id, ty));
        self.note_assembler_name(entity, External::Global(id));

        if let Some(initializer) = entity.initializer {
            if storage == Storage::Extern && !self.is_at_file_scope() {
                return Err(self
                    .error(span, "an `extern` variable in a function cannot have an initialiser"));
            }
            let (image, completed) = self.static_initializer(ty, initializer, span)?;
            ty = completed;
            self.innermost().names.insert(name.into(), Symbol::Global(id, ty));
            let global = &mut self.module.globals[id];
            if global.initial.is_none() || global.is_weak {
                (global.initial, global.is_weak) = (Some(Rc::new(image)), attributes.is_weak);
            } else if !attributes.is_weak {
                return Err(self.defined_twice(entity, self.module.globals[id].span));
            }
        }
        let known = self.module.globals[id].ty;
        if !self.types().can_link(known, ty) {
            return Err(self.conflict(entity, known));
        }
        let defines = storage != Storage::Extern || entity.initializer.is_some();
        let fullest = if defines {
            self.types_mut().composite(ty, known)
        } else {
            self.types_mut().composite(known, ty)
        };
        // A file that leaves out `const` can write it, and only memory can be read-only.
        let may_be_written = self.types().is_read_only(ty) != self.types().is_read_only(known);
        let global = &mut self.module.globals[id];
        global.escapes |= may_be_written;
        if defines && !global.is_defined {
            (global.is_defined, global.span) = (true, span);
        }
        global.ty = fullest;
        global.alignment = global.alignment.max(attributes.alignment.unwrap_or(1));
        Ok(id)
    }

    fn note_assembler_name(&mut self, entity: &Entity, bearer: External) {
        let name = entity.declared.attributes.assembler_name.clone();
        self.module.assembler_names.extend(name.map(|name| (name, bearer, entity.span)));
    }

    /// Settles what only the end of a file can: tentative definitions and aliases.
    pub(super) fn finish_linking(&mut self, first_global: GlobalId) -> Outcome<()> {
        for id in self.module.globals.indices().skip(first_global.index()) {
            let Global { mut ty, span, is_defined: true, .. } = self.module.globals[id] else {
                continue;
            };
            if let Some((element, Length::Unknown)) = self.types().as_array(ty) {
                ty = self.types_mut().array_of(element, Length::Fixed(1));
                self.module.globals[id].ty = ty;
            }
            let name = self.module.globals[id].name.as_deref().unwrap_or_default();
            self.require_complete(ty, span, || format!("`{name}`"))?;
        }
        for (id, name, span) in std::mem::take(&mut self.aliases) {
            match self.look_up(&name) {
                Some(&Symbol::Routine { id: target, .. })
                    if self.module.routines[target].body.is_some() =>
                {
                    self.module.routines[id].alias = Some(target);
                }
                _ => {
                    return Err(self.error(span, format!("this file defines no function `{name}`")));
                }
            }
        }
        for &span in &self.unit.file_scope_assembly {
            self.module.obstacles.push((span, "Invar cannot model assembly code".into()));
        }
        Ok(())
    }
}
