//! Which globals the pointers that come from outside the program may point to.
//!
//! A scalar whose address the program never takes is a variable, which no pointer reaches. But the
//! caller of an entry, or a function with no body, can take the address of any external one, so
//! those must lie in memory.

use invar_base::{HashMap, IndexSet};

use super::Lowerer;
use crate::library::has_model;
use crate::module::{External, Side};
use crate::tree::{GlobalId, RoutineId};
use crate::types::{Kind, Type};

impl Lowerer<'_, '_> {
    /// Must come before any global is lowered.
    pub(super) fn expose_globals(&mut self, entries: &[RoutineId]) {
        let targets = self.pointer_targets(self.foreign_types(entries));
        for id in self.module.globals.indices() {
            let (global, types) = (&self.module.globals[id], self.types());
            let linked =
                global.name.as_ref().and_then(|name| self.module.external(Side::User, name));
            // Types of one size may differ only in sign, which C lets a pointer ignore.
            let is_target = |&target: &Type| {
                types.is_void(target)
                    || types.scalar(target).is_some()
                        && types.size(target) == types.size(global.ty)
                        && types.is_integer(target) == types.is_integer(global.ty)
            };
            if linked == Some(External::Global(id)) && targets.iter().any(is_target) {
                self.module.globals[id].escapes = true;
            }
        }
    }

    /// Whether the caller of an entry can have a pointer to a global.
    pub(super) fn may_be_pointed_to(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        let linked = global.name.as_ref().and_then(|name| self.module.external(Side::User, name));
        global.side == Side::User && (global.escapes || linked == Some(External::Global(id)))
    }

    /// An assembler name can make two declarations one thing, which only the linker would see.
    pub(super) fn refuse_assembler_aliases(&mut self) {
        let module = &mut *self.module;
        let is_defined = |external| match external {
            External::Global(_) => true,
            External::Routine(id) => module.routines[id].body.is_some(),
        };
        let mut bearers = HashMap::default();
        for (id, global) in module.globals.iter_enumerated() {
            if global.side == Side::User && global.is_at_file_scope {
                bearers.extend(global.name.as_deref().map(|name| (name, External::Global(id))));
            }
        }
        for (id, routine) in module.routines.iter_enumerated() {
            if routine.side == Side::User {
                bearers.insert(&*routine.name, External::Routine(id));
            }
        }
        for (name, bearer, span) in &module.assembler_names {
            let other = *bearers.entry(name).or_insert(*bearer);
            if other != *bearer && (is_defined(other) || is_defined(*bearer)) {
                let reason =
                    format!("Invar cannot model two things with the assembler name `{name}`");
                module.obstacles.push((*span, reason));
            }
        }
    }

    /// The types of the values that come from outside.
    fn foreign_types(&self, entries: &[RoutineId]) -> IndexSet<Type> {
        let module = &self.module;
        let mut foreign = IndexSet::default();
        if entries.iter().any(|&id| module.routines[id].name != "main") {
            let bodies = entries.iter().filter_map(|&id| module.routines[id].body.as_ref());
            foreign.extend(bodies.flat_map(|body| &body.parameters).map(|&(_, ty)| ty));
            let is_chosen =
                |id| !module.is_read_only(id) && !module.is_built_in(module.globals[id].span.file);
            let globals = module.globals.indices().filter(|&id| is_chosen(id));
            foreign.extend(globals.map(|id| module.globals[id].ty));
        }
        let undefined = module.routines.iter().filter(|routine| {
            let is_outside =
                routine.body.is_none() && !routine.is_standard && !has_model(&routine.name);
            self.is_thorough() && routine.side == Side::User && routine.is_referenced && is_outside
        });
        foreign.extend(
            undefined.filter_map(|routine| Some(self.types().signature(routine.ty)?.result)),
        );
        foreign
    }

    /// What the pointers point to that can be reached from values of these types.
    fn pointer_targets(&self, mut seen: IndexSet<Type>) -> IndexSet<Type> {
        let types = self.types();
        let (mut targets, mut next) = (IndexSet::default(), 0);
        while let Some(&ty) = seen.get_index(next) {
            next += 1;
            match *types.kind(ty) {
                Kind::Pointer(target) => {
                    targets.insert(target);
                    seen.insert(target);
                }
                Kind::Array(element, _) => _ = seen.insert(element),
                _ => {
                    let layout = types.layout(ty);
                    seen.extend(layout.iter().flat_map(|it| &it.members).map(|it| it.declared));
                }
            }
        }
        // Keeping one of each kind bounds the work for each global.
        let mut kinds = IndexSet::default();
        targets.retain(|&ty| kinds.insert((types.is_void(ty), types.scalar(ty))));
        targets
    }
}
