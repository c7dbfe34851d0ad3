//! Lists what a linker would miss, so that a harness can supply it.

use invar_ir::{Undefined, UndefinedKind};

use super::Lowerer;
use super::externals::{External, Target};
use crate::module::Side;
use crate::tree::Intrinsic;

impl Lowerer<'_, '_> {
    pub(super) fn list_undefined(&mut self) {
        for id in self.module.routines.indices() {
            let routine = &self.module.routines[id];
            let is_wanted = routine.side == Side::User && routine.is_referenced;
            if !is_wanted || routine.body.is_some() || routine.alias.is_some() {
                continue;
            }
            let result = self.types().signature(routine.ty).map(|signature| signature.result);
            let result = result.and_then(|ty| self.types().scalar(ty));
            let kind = UndefinedKind::Function { result, never_returns: routine.never_returns };
            let name = routine.name.clone();
            if let Target::External(
                External::ReachError
                | External::Intrinsic(Intrinsic::Assert | Intrinsic::Assume)
                | External::Nondeterministic
                | External::Undefined,
            ) = self.target(id)
            {
                self.program.undefined.push(Undefined { name, kind });
            }
        }
        for &id in self.globals.keys() {
            let global = &self.module.globals[id];
            if let Some(name) = global.name.clone().filter(|_| !global.is_defined) {
                let kind = UndefinedKind::Object { size: self.module.types.size(global.ty) };
                self.program.undefined.push(Undefined { name, kind });
            }
        }
    }
}
