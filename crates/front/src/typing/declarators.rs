//! Declarators: how `*`, `[]` and `()` build a type around a name.

use std::rc::Rc;

use invar_ir::Span;
use lang_c::ast::{
    ArraySize, Declarator, DeclaratorKind, DerivedDeclarator, Ellipsis, FunctionDeclarator,
    Identifier, ParameterDeclaration, PointerQualifier, TypeName, TypeQualifier,
};
use lang_c::span::Node;

use super::attributes::Attributes;
use super::specifiers::Specifiers;
use super::{Scope, Symbol, Typer, int_term};
use crate::module::Outcome;
use crate::tree::{Footprint, Term};
use crate::types::{Kind, Length, Signature, Type};

/// The most nodes that a type may have when read as a tree, so that walking one stays cheap.
const GREATEST_WEIGHT: u32 = 2000;

pub struct Declared<'t> {
    pub name: Option<&'t Node<Identifier>>,
    pub ty: Type,
    pub attributes: Attributes,
    /// The step nearest to the name. For a function it holds the parameters.
    pub outermost: Option<&'t DerivedDeclarator>,
}

impl Typer<'_, '_> {
    pub(super) fn type_name(&mut self, name: &Node<TypeName>) -> Outcome<Type> {
        let specifiers = self.specifiers(&name.node.specifiers, false)?;
        let declared = self.declarator(&specifiers, name.node.declarator.as_ref())?;
        Ok(aligned(declared.ty, &declared.attributes))
    }

    pub(super) fn declarator<'t>(
        &mut self,
        specifiers: &Specifiers,
        mut next: Option<&'t Node<Declarator>>,
    ) -> Outcome<Declared<'t>> {
        let attributes = specifiers.attributes.clone();
        let mut declared = Declared { name: None, ty: specifiers.ty, attributes, outermost: None };
        while let Some(Node { node: declarator, .. }) = next.take() {
            self.read_attributes(&declarator.extensions, &mut declared.attributes)?;
            if declared.attributes.vector_size.is_some() {
                declared.ty = self.resized(declared.ty, &declared.attributes)?;
                declared.attributes.vector_size = None;
            }
            let is_pointer = |step: &&Node<_>| matches!(step.node, DerivedDeclarator::Pointer(_));
            let pointers = declarator.derived.iter().take_while(is_pointer).count();
            let (pointers, suffixes) = declarator.derived.split_at(pointers);
            for step in pointers.iter().chain(suffixes.iter().rev()) {
                declared.ty = self.derive(declared.ty, step, &mut declared.attributes)?;
                declared.outermost = Some(&step.node);
                if self.types().weight(declared.ty) > GREATEST_WEIGHT {
                    return Err(self.error(self.at(step), "this type is too complex"));
                }
            }
            match &declarator.kind.node {
                DeclaratorKind::Abstract => {}
                DeclaratorKind::Identifier(name) => declared.name = Some(name),
                DeclaratorKind::Declarator(inner) => next = Some(inner),
            }
        }
        declared.ty = self.resized(declared.ty, &declared.attributes)?;
        Ok(declared)
    }

    fn derive(
        &mut self,
        inner: Type,
        step: &Node<DerivedDeclarator>,
        attributes: &mut Attributes,
    ) -> Outcome<Type> {
        match &step.node {
            DerivedDeclarator::Pointer(qualifiers) | DerivedDeclarator::Block(qualifiers) => {
                let mut ty = self.types_mut().pointer_to(inner);
                for qualifier in qualifiers {
                    match &qualifier.node {
                        PointerQualifier::TypeQualifier(word) => {
                            ty.is_const |= word.node == TypeQualifier::Const;
                            ty.is_volatile |= word.node == TypeQualifier::Volatile;
                        }
                        PointerQualifier::Extension(list) => {
                            self.read_attributes(list, attributes)?
                        }
                    }
                }
                Ok(Type { is_ghost: std::mem::take(&mut attributes.is_ghost), ..ty })
            }
            DerivedDeclarator::Array(array) => self.array(inner, &array.node.size, self.at(step)),
            _ if self.types().is_function(inner) || self.types().as_array(inner).is_some() => {
                let message = "a function cannot return an array or a function".into();
                Err(self.error_with(self.at(step), message, "return a pointer to it"))
            }
            DerivedDeclarator::Function(function) => self.prototype(inner, &function.node),
            DerivedDeclarator::KRFunction(_) => {
                Ok(self.types_mut().function(inner.unqualified(), None))
            }
        }
    }

    fn array(&mut self, element: Type, size: &ArraySize, span: Span) -> Outcome<Type> {
        self.require_complete(element, span, || "an element of this array".into())?;
        let length = match size {
            ArraySize::Unknown => Length::Unknown,
            ArraySize::VariableUnknown => self.variable_length(int_term(0, self.types().int, span)),
            ArraySize::VariableExpression(length) | ArraySize::StaticExpression(length) => {
                let term = self.value(length)?;
                if !self.types().is_integer(term.ty) {
                    return Err(self.error(term.span, "the length of an array must be an integer"));
                }
                match self.module.integer_constant(&term) {
                    Some(length) if length < 0.into() => {
                        return Err(
                            self.error(term.span, "the length of an array cannot be negative")
                        );
                    }
                    Some(length) => Length::Fixed(u64::try_from(length).unwrap_or(u64::MAX)),
                    None if self.is_at_file_scope() => {
                        let message =
                            "outside a function, the length of an array must be a constant";
                        let help =
                            "a `const` variable is no constant in C: use `#define` or an `enum`";
                        return Err(self.error_with(term.span, message.into(), help));
                    }
                    None => self.variable_length(term),
                }
            }
        };
        self.sized_array(element, length, span)
    }

    fn variable_length(&mut self, length: Term) -> Length {
        let length = self.promote(length);
        let (assignment, local) = self.keep(length);
        self.pending_lengths.push(assignment);
        Length::Variable(local)
    }

    pub(super) fn sized_array(
        &mut self,
        element: Type,
        length: Length,
        span: Span,
    ) -> Outcome<Type> {
        let ty = self.types_mut().array_of(element, length);
        if self.types().size_factors(ty).1 > self.types().greatest_size() {
            return Err(self.error(span, "this array is too large"));
        }
        Ok(ty)
    }

    fn prototype(&mut self, result: Type, function: &FunctionDeclarator) -> Outcome<Type> {
        self.scopes.push(Scope::default());
        let lengths = self.pending_lengths.len();
        let mut parameters = Vec::new();
        for parameter in &function.parameters {
            let (name, ty) = self.parameter(parameter)?;
            if self.types().is_void(ty) {
                if name.is_none() && function.parameters.len() == 1 {
                    break;
                }
                return Err(
                    self.error(self.at(parameter), "a parameter cannot have the type `void`")
                );
            }
            if let Some(name) = name {
                let local = self.hidden_local(ty, self.at(name));
                self.bind(&name.node.name, self.at(name), Symbol::Local(local))?;
            }
            parameters.push(ty.unqualified());
        }
        self.pending_lengths.truncate(lengths);
        self.scopes.pop();
        let is_variadic = function.ellipsis == Ellipsis::Some;
        let signature =
            Signature { result: result.unqualified(), parameters: Some(parameters), is_variadic };
        Ok(self.types_mut().intern(Kind::Function(Rc::new(signature))))
    }

    pub(super) fn parameter<'t>(
        &mut self,
        parameter: &'t Node<ParameterDeclaration>,
    ) -> Outcome<(Option<&'t Node<Identifier>>, Type)> {
        let mut specifiers = self.specifiers(&parameter.node.specifiers, false)?;
        self.read_attributes(&parameter.node.extensions, &mut specifiers.attributes)?;
        let declared = self.declarator(&specifiers, parameter.node.declarator.as_ref())?;
        // The length of `int a[n]` is not part of the pointer that the parameter is.
        if let Some((_, Length::Variable(length))) = self.types().as_array(declared.ty) {
            self.pending_lengths.pop_if(|last| last.writes == Footprint::of(length));
        }
        Ok((declared.name, self.decayed(declared.ty)))
    }

    /// The pointer that an array or a function stands for.
    pub(super) fn decayed(&mut self, ty: Type) -> Type {
        match *self.types().kind(ty) {
            Kind::Array(element, _) => self.types_mut().pointer_to(element),
            Kind::Function(_) => self.types_mut().pointer_to(ty),
            _ => ty,
        }
    }

    pub(super) fn require_complete(
        &self,
        ty: Type,
        span: Span,
        subject: impl FnOnce() -> String,
    ) -> Outcome<()> {
        let fault = match self.types().kind(ty) {
            _ if self.types().is_complete(ty) => return Ok(()),
            Kind::Record(_) => "which is not defined here",
            Kind::Array(..) => "which has no length",
            _ => "which has no values",
        };
        Err(self.error(span, format!("{} has the type `{}`, {fault}", subject(), self.spell(ty))))
    }
}

/// The type with the alignment that a typedef's attribute gives it.
pub fn aligned(ty: Type, attributes: &Attributes) -> Type {
    let alignment_log = attributes.alignment.map(|bytes| bytes.trailing_zeros() as u8);
    Type { alignment_log: alignment_log.or(ty.alignment_log), ..ty }
}
