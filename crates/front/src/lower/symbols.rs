//! The types that the IR keeps for display.

use invar_ir::{Member, Shape, Signature, SourceType, TypeId};

use super::Lowerer;
use crate::syntax::written_name;
use crate::types::{Kind, Length, Rank, Type};

impl Lowerer<'_, '_> {
    /// Types refer to each other in cycles and long chains, so their shapes come from a worklist.
    pub(super) fn source_type(&mut self, ty: Type) -> TypeId {
        let mut pending = Vec::new();
        let wanted = self.reserve_type(ty, &mut pending);
        while let Some((ty, id)) = pending.pop() {
            self.program.symbols.types[id].shape = self.shape(ty, &mut pending);
            self.program.symbols.types[id].signature = self.signature(ty, &mut pending);
        }
        wanted
    }

    fn reserve_type(&mut self, ty: Type, pending: &mut Vec<(Type, TypeId)>) -> TypeId {
        let types = &self.module.types;
        *self.source_types.entry(ty).or_insert_with(|| {
            let enumeration = types.as_integer(ty).and_then(|integer| integer.enumeration);
            let id = self.program.symbols.types.push(SourceType {
                name: types.spell(ty),
                size: types.size(ty),
                shape: Shape::Opaque,
                enumerators: enumeration.map_or(Vec::new(), |id| types.enumerations[id].1.clone()),
                signature: None,
            });
            pending.push((ty, id));
            id
        })
    }

    fn signature(&mut self, ty: Type, pending: &mut Vec<(Type, TypeId)>) -> Option<Signature> {
        let declared = self.types().signature(ty)?;
        let (result, is_variadic) = (declared.result, declared.is_variadic);
        let parameters = declared.parameters.clone().unwrap_or_default();
        let parameters = parameters.into_iter().map(|ty| self.reserve_type(ty, pending)).collect();
        Some(Signature { result: self.reserve_type(result, pending), parameters, is_variadic })
    }

    fn shape(&mut self, ty: Type, pending: &mut Vec<(Type, TypeId)>) -> Shape {
        match *self.types().kind(ty) {
            Kind::Integer(integer) if integer.rank == Rank::PlainChar => Shape::Character,
            Kind::Integer(_) | Kind::Float(_) => Shape::Number(self.scalar(ty)),
            Kind::Pointer(target) => Shape::Pointer(self.reserve_type(target, pending)),
            Kind::Array(element, length) => {
                let length = if let Length::Fixed(length) = length { Some(length) } else { None };
                Shape::Array { element: self.reserve_type(element, pending), length }
            }
            Kind::Record(id) => {
                let (is_union, layout) =
                    (self.types().records[id].is_union, self.types().layout(ty));
                let Some(layout) = layout else { return Shape::Opaque };
                let members = layout.members.iter().map(|member| Member {
                    name: written_name(&member.name).into(),
                    c_type: self.reserve_type(member.declared, pending),
                    offset: member.offset,
                    bit_field: member
                        .first_bit
                        .and_then(|_| self.types().access(member.ty, member.first_bit)),
                });
                Shape::Record { members: members.collect(), is_union }
            }
            Kind::Void | Kind::Function(_) | Kind::Opaque { .. } => Shape::Opaque,
        }
    }
}
