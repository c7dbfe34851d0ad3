//! Which C type a heap block is used as.
//!
//! A block from a wrapper of `malloc` has none at first, and takes the one that the first variable
//! or member to hold it points to. Types only keep unlike cells apart, so a wrong one does no harm.

use invar_ir::*;

use crate::heap::{Base, Pointer, Root, State, Value};
use crate::numbers::Number;

pub(super) fn is_record_of(program: &Program, c_type: TypeId, size: &Number) -> bool {
    let c_type = &program.symbols.types[c_type];
    matches!(c_type.shape, Shape::Record { .. })
        && c_type.size.is_some_and(|own| *size == own.into())
}

/// The type of the scalar that has the byte at an offset.
fn member_at(program: &Program, mut c_type: TypeId, mut offset: u64) -> Option<TypeId> {
    let types = &program.symbols.types;
    loop {
        (c_type, offset) = match &types[c_type].shape {
            Shape::Array { element, .. } => (*element, offset.checked_rem(types[*element].size?)?),
            Shape::Record { members, is_union: false } => {
                let member = members.iter().rfind(|member| member.offset <= offset)?;
                (member.c_type, offset - member.offset)
            }
            _ => return Some(c_type),
        };
    }
}

impl State {
    /// Notes that a value is held in a place of some type.
    fn infer(
        &mut self,
        program: &Program,
        value: &Value,
        holder: &dyn Fn(&Self) -> Option<TypeId>,
    ) {
        if let Value::Pointer(Pointer { base, offset }) = value
            && *offset == Number::ZERO
            && let Some(block) = self.graph.block(*base).filter(|it| it.c_type.is_none())
            && let Some(&Shape::Pointer(target)) =
                holder(self).map(|it| &program.symbols.types[it].shape)
            && is_record_of(program, target, &block.size)
            && let Some(block) = self.graph.block_mut(*base)
        {
            block.c_type = Some(target);
        }
    }

    /// Gives a variable a value that points into no summary.
    pub fn assign(&mut self, program: &Program, variable: VarId, value: Value) {
        self.infer(program, &value, &|_| {
            Some(program.variables[variable].declaration.as_ref()?.c_type)
        });
        self.set(Root::Variable(variable), value);
    }

    pub(super) fn note_stored(
        &mut self,
        program: &Program,
        base: Base,
        offset: u64,
        value: &Value,
    ) {
        self.infer(program, value, &|it| member_at(program, it.graph.block(base)?.c_type?, offset));
    }
}
