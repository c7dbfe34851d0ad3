//! Struct, union and enum specifiers.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::{Scalar, Span, arithmetic};
use lang_c::ast::{
    EnumType, Identifier, StructDeclaration, StructDeclarator, StructField, StructKind, StructType,
    TypeSpecifier,
};
use lang_c::span::Node;

use super::attributes::Attributes;
use super::specifiers::{Specifier, Specifiers, Word};
use super::{Symbol, Typer};
use crate::module::Outcome;
use crate::syntax::written_name;
use crate::types::{Field, Integer, Kind, Length, Record, RecordLayout, Type};

impl Typer<'_, '_> {
    fn find_tag(&self, tag: Option<&Node<Identifier>>, only_here: bool) -> Outcome<Option<Type>> {
        let Some(tag) = tag else { return Ok(None) };
        let mut scopes = self.scopes.iter().rev().take(if only_here { 1 } else { usize::MAX });
        let found = scopes.find_map(|scope| scope.tags.get(&tag.node.name).copied());
        if found.is_some() {
            self.check_ghost_name(&tag.node.name, true, tag)?;
        }
        Ok(found)
    }

    fn tag_error(&self, tag: &Node<Identifier>, ty: Type, is_redefined: bool) -> Outcome<Type> {
        let (name, ty) = (written_name(&tag.node.name), self.spell(ty));
        Err(self.error(
            self.at(tag),
            match is_redefined {
                true => format!("`{ty}` is already defined"),
                false => format!("`{name}` is already the tag of `{ty}`"),
            },
        ))
    }

    pub(super) fn record(
        &mut self,
        node: &Node<StructType>,
        attributes: &Attributes,
        stands_alone: bool,
    ) -> Outcome<Type> {
        let StructType { kind, identifier: tag, declarations } = &node.node;
        let is_union = kind.node == StructKind::Union;
        let known = self.find_tag(tag.as_ref(), stands_alone || declarations.is_some())?;
        let ty = known.unwrap_or_else(|| {
            let name = tag.as_ref().map(|tag| tag.node.name.clone());
            let id = self.types_mut().records.push(Record {
                is_union,
                tag: name.clone(),
                ..Record::default()
            });
            let ty = self.types_mut().intern(Kind::Record(id));
            self.innermost().tags.extend(name.map(|name| (name, ty)));
            ty
        });
        let id = match (self.types().kind(ty), tag) {
            (&Kind::Record(id), _) if self.types().records[id].is_union == is_union => id,
            (_, tag) => {
                return self.tag_error(tag.as_ref().expect("it was found by its tag"), ty, false);
            }
        };
        let Some(declarations) = declarations else { return Ok(ty) };

        let mut fields = Vec::new();
        for declaration in declarations {
            match &declaration.node {
                StructDeclaration::Field(field) => {
                    self.fields(field, self.at(node), &mut fields)?
                }
                StructDeclaration::StaticAssert(assertion) => self.static_assertion(assertion)?,
            }
        }
        if let Some(tag) = tag.as_ref().filter(|_| self.types().is_complete(ty)) {
            return self.tag_error(tag, ty, true);
        }
        let mut layout = RecordLayout::new(is_union, self.unit.packing(node.span.end));
        let count = fields.len();
        for (position, (mut field, span)) in fields.into_iter().enumerate() {
            if !self.types().is_complete(field.ty) && (is_union || position + 1 < count) {
                return Err(self.error(
                    span,
                    "only the last member of a struct can be an array with no length",
                ));
            }
            field.is_packed |= attributes.is_packed;
            layout.add(self.types_mut(), field).map_err(|name| {
                self.error(
                    span,
                    format!("there is already a member named `{}`", written_name(&name)),
                )
            })?;
        }
        let layout = layout.finish(attributes.alignment.unwrap_or(1));
        if layout.size > self.types().greatest_size() {
            return Err(self.error(self.at(kind), format!("`{}` is too large", self.spell(ty))));
        }
        let record = &mut self.types_mut().records[id];
        record.layout = Some(Rc::new(layout));
        record.is_transparent = attributes.is_transparent && is_union;
        Ok(ty)
    }

    fn fields(
        &mut self,
        node: &Node<StructField>,
        record: Span,
        out: &mut Vec<(Field, Span)>,
    ) -> Outcome<()> {
        if self.module.is_ghost(self.at(node)) && !self.module.is_ghost(record) {
            return Err(self
                .error(self.at(node), "a ghost member would change the layout of a real struct"));
        }
        let specifiers = self.specifiers(&node.node.specifiers, false)?;
        let is_anonymous_record = node.node.specifiers.iter().any(|specifier| {
            matches!(specifier.node.word(), Word::Type(Node { node: TypeSpecifier::Struct(record), .. })
                if record.node.identifier.is_none())
        });
        if node.node.declarators.is_empty() && is_anonymous_record {
            let nothing = StructDeclarator { declarator: None, bit_width: None };
            out.push(self.field(&specifiers, &nothing, self.at(node))?);
        }
        for declarator in &node.node.declarators {
            out.push(self.field(&specifiers, &declarator.node, self.at(declarator))?);
        }
        Ok(())
    }

    fn field(
        &mut self,
        specifiers: &Specifiers,
        node: &StructDeclarator,
        whole: Span,
    ) -> Outcome<(Field, Span)> {
        let declared = self.declarator(specifiers, node.declarator.as_ref())?;
        let (name, span) =
            declared.name.map_or(("", whole), |name| (&name.node.name, self.at(name)));
        let (ty, shown) = (declared.ty, written_name(name));
        let is_flexible = matches!(self.types().as_array(ty), Some((_, Length::Unknown)));
        if self.types().has_variable_size(ty) {
            return Err(
                self.error(span, format!("the member `{shown}` must have a constant length"))
            );
        }
        if !is_flexible {
            self.require_complete(ty, span, || format!("the member `{shown}`"))?;
        }
        let width = match &node.bit_width {
            None => None,
            Some(expression) => {
                let Some(integer) = self.types().as_integer(ty) else {
                    return Err(self.error(span, "a bit-field must have an integer type"));
                };
                let least = u8::from(!name.is_empty());
                let width =
                    u8::try_from(self.integer_constant(expression, "the width of a bit-field")?);
                let message =
                    format!("this bit-field's width must be from {least} to {}", integer.bits);
                let width = width.ok().filter(|width| (least..=integer.bits).contains(width));
                Some(width.ok_or_else(|| self.error(self.at(expression), message))?)
            }
        };
        let Attributes { is_packed, alignment, .. } = declared.attributes;
        Ok((Field { name: name.into(), ty, width, is_packed, alignment }, span))
    }

    pub(super) fn enumeration(
        &mut self,
        node: &Node<EnumType>,
        attributes: &Attributes,
    ) -> Outcome<Type> {
        let EnumType { identifier: tag, enumerators } = &node.node;
        let known = self.find_tag(tag.as_ref(), !enumerators.is_empty())?;
        if let Some((tag, known)) = tag.as_ref().zip(known) {
            let is_enumeration = self.types().is_integer(known);
            return match enumerators.is_empty() && is_enumeration {
                true => Ok(known),
                false => self.tag_error(tag, known, is_enumeration),
            };
        }
        // GNU C lets an enum be named before it is defined. It is then what most enums become.
        if enumerators.is_empty() {
            return Ok(self.types_mut().integer_of_width(32, false));
        }

        let int = self.types().int;
        let (mut next, mut range) = (Int::ZERO, (Int::ZERO, Int::ZERO));
        let (mut wide, mut named) = (Vec::new(), Vec::new());
        for enumerator in enumerators {
            let name = &enumerator.node.identifier;
            let (value, ty) = match &enumerator.node.expression {
                Some(expression) => {
                    let term = self.value(expression)?;
                    (self.constant_of(&term, "the value of an enumerator")?, term.ty)
                }
                None => (next, self.types_mut().integer_of_width(64, true)),
            };
            let is_int = arithmetic::fits(Scalar::signed(32), &value);
            if !is_int {
                wide.push(&name.node.name);
            }
            range = (range.0.min(value.clone()), range.1.max(value.clone()));
            next = &value + Int::ONE;
            named.push((written_name(&name.node.name).into(), value.clone()));
            let symbol = Symbol::Enumerator(value, if is_int { int } else { ty });
            self.bind(&name.node.name, self.at(name), symbol)?;
        }

        let signed = range.0 < Int::ZERO;
        let widths = &[8, 16, 32, 64][if attributes.is_packed { 0 } else { 2 }..];
        let holds = |bits| {
            [&range.0, &range.1]
                .iter()
                .all(|end| arithmetic::fits(Scalar::Int { bits, signed }, end))
        };
        let Some(&bits) = widths.iter().find(|&&bits| holds(bits)) else {
            return Err(self.error(self.at(node), "the values of this enum do not fit in one type"));
        };
        let underlying = self.types_mut().integer_of_width(bits, signed);
        let underlying = self.resized(underlying, attributes)?;
        let integer = self
            .types()
            .as_integer(underlying)
            .ok_or_else(|| self.error(self.at(node), "an enum cannot be a vector"))?;
        let name = tag.as_ref().map_or("{...}".into(), |tag| written_name(&tag.node.name));
        let enumeration = Some(self.types_mut().enumerations.push((format!("enum {name}"), named)));
        let ty = self.types_mut().intern(Kind::Integer(Integer { enumeration, ..integer }));
        let scope = self.innermost();
        for name in wide {
            if let Some(Symbol::Enumerator(_, provisional)) = scope.names.get_mut(name) {
                *provisional = ty;
            }
        }
        scope.tags.extend(tag.as_ref().map(|tag| (tag.node.name.clone(), ty)));
        Ok(ty)
    }
}
