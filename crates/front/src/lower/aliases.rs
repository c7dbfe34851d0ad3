//! Which globals the pointers that an entry starts with may point to.
//!
//! A scalar whose address the program never takes is a variable, which no pointer reaches. But the
//! caller of an entry can take the address of any external one, so those must lie in memory.

use invar_base::IndexSet;

use super::Lowerer;
use crate::module::{External, Side};
use crate::tree::RoutineId;
use crate::types::{Kind, Type};

impl Lowerer<'_, '_> {
    /// Must come before any global is lowered.
    pub(super) fn expose_globals(&mut self, entries: &[RoutineId]) {
        let targets = self.pointer_targets(entries);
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

    /// What the pointers point to that can be reached from the entries' parameters and the globals.
    fn pointer_targets(&self, entries: &[RoutineId]) -> IndexSet<Type> {
        let (module, types) = (&self.module, self.types());
        let bodies = entries.iter().filter_map(|&id| module.routines[id].body.as_ref());
        let parameters = bodies.flat_map(|body| &body.parameters).map(|&(_, ty)| ty);
        let is_chosen =
            |id| !module.is_read_only(id) && !module.is_built_in(module.globals[id].span.file);
        let globals = module.globals.indices().filter(|&id| is_chosen(id));
        let mut seen: IndexSet<Type> =
            parameters.chain(globals.map(|id| module.globals[id].ty)).collect();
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
