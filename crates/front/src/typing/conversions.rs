//! Decay, promotion, casts, and conversion as if by assignment.

use std::rc::Rc;

use invar_ir::{Span, UnknownEffect};
use lang_c::ast::Expression;
use lang_c::span::Node;

use super::Typer;
use crate::module::Outcome;
use crate::tree::{Content, Initializer, Part, Term, TermKind};
use crate::types::{Kind, Type};

impl Typer<'_, '_> {
    /// An expression that is used for its value.
    pub(super) fn value(&mut self, node: &Node<Expression>) -> Outcome<Term> {
        self.expression(node).map(|term| self.rvalue(term))
    }

    /// An expression that can be tested against zero.
    pub(super) fn scalar_value(&mut self, node: &Node<Expression>) -> Outcome<Term> {
        self.expression(node).and_then(|term| self.testable(term))
    }

    pub(super) fn testable(&mut self, term: Term) -> Outcome<Term> {
        let term = self.rvalue(term);
        match self.types().scalar(term.ty) {
            Some(_) => Ok(term),
            None if self.types().is_opaque(term.ty) => Ok(self.convert(term, self.types().int)),
            None => Err(self.misuse(&term, "a number or a pointer")),
        }
    }

    pub(super) fn misuse(&self, term: &Term, wanted: &str) -> Box<invar_report::Diagnostic> {
        let (text, ty) = (self.excerpt(term), self.spell(term.ty));
        self.error(
            term.span,
            match self.types().is_void(term.ty) {
                true => format!("`{text}` has no value, but {wanted} is needed here"),
                false => format!("`{text}` has the type `{ty}`, but {wanted} is needed here"),
            },
        )
    }

    pub(super) fn rvalue(&mut self, term: Term) -> Term {
        self.module.reads_volatile |= term.ty.is_volatile;
        let ty = self.decayed(term.ty);
        if ty.id == term.ty.id {
            return Term { ty: ty.unqualified(), ..term };
        }
        self.pointer_to(term, ty)
    }

    pub(super) fn address_of(&mut self, term: Term, span: Span) -> Outcome<Term> {
        if let TermKind::Member { first_bit: Some(_), .. } = term.kind {
            return Err(self.error(span, "a bit-field has no address"));
        }
        if !term.is_lvalue() && !self.types().is_function(term.ty) {
            return Err(self.error(
                span,
                format!("`{}` is a value, so it has no address", self.excerpt(&term)),
            ));
        }
        let ty = self.types_mut().pointer_to(term.ty);
        Ok(Term { span, ..self.pointer_to(term, ty) })
    }

    fn pointer_to(&mut self, term: Term, ty: Type) -> Term {
        match term.root().kind {
            TermKind::Local(id) => self.context.declarations.locals[id].escapes = true,
            TermKind::Global(id) => self.module.globals[id].escapes = true,
            _ => {}
        }
        let span = term.span;
        Term::new(TermKind::Address(Box::new(term)), ty, span)
    }

    pub(super) fn promote(&mut self, term: Term) -> Term {
        let ty = self.types_mut().promoted(term.ty);
        self.convert(term, ty)
    }

    /// The caller has made sure that the conversion exists.
    pub(super) fn convert(&self, term: Term, ty: Type) -> Term {
        let (span, ty) = (term.span, ty.unqualified());
        match [term.ty, ty].into_iter().find(|&ty| self.types().is_opaque(ty)) {
            _ if term.ty.id == ty.id => term,
            Some(opaque) if !self.types().is_void(ty) => {
                self.uncomputable(opaque, vec![term], ty, span)
            }
            _ => Term::new(TermKind::Convert(Box::new(term)), ty, span),
        }
    }

    /// An operation on a type that we cannot compute with.
    pub(super) fn uncomputable(
        &self,
        opaque: Type,
        operands: Vec<Term>,
        ty: Type,
        span: Span,
    ) -> Term {
        let reason =
            format!("Invar cannot model arithmetic on `{}`", self.spell(opaque.unqualified()));
        Term::new(
            TermKind::Unsupported { reason, effect: UnknownEffect::Nothing, operands },
            ty,
            span,
        )
    }

    fn can_convert(&self, from: Type, to: Type) -> bool {
        match (self.types().kind(from), self.types().kind(to)) {
            (Kind::Pointer(_) | Kind::Integer(_), Kind::Pointer(_) | Kind::Integer(_)) => true,
            (Kind::Record(_), _) => from.id == to.id,
            _ => self.types().is_arithmetic(from) && self.types().is_arithmetic(to),
        }
    }

    /// Converts a value for `destination`, which names what receives it.
    pub(super) fn assigned(
        &mut self,
        value: Term,
        ty: Type,
        destination: &dyn Fn() -> String,
    ) -> Outcome<Term> {
        let value = self.rvalue(value);
        if !self.can_convert(value.ty, ty) {
            let wanted =
                format!("{} has the type `{}`", destination(), self.spell(ty.unqualified()));
            return Err(self.error(
                value.span,
                match self.types().is_void(value.ty) {
                    true => format!("`{}` has no value, but {wanted}", self.excerpt(&value)),
                    false => format!(
                        "`{}` has the type `{}`, but {wanted}",
                        self.excerpt(&value),
                        self.spell(value.ty)
                    ),
                },
            ));
        }
        self.require_complete(ty, value.span, destination)?;
        self.check_ghost_pointer(&value, ty)?;
        Ok(self.convert(value, ty))
    }

    pub(super) fn cast(&mut self, value: Term, ty: Type, span: Span) -> Outcome<Term> {
        let ty = ty.unqualified();
        let is_union = self.types().as_record(ty).is_some_and(|record| record.is_union);
        let mut members = self.types().layout(ty).into_iter().flat_map(|it| it.members.clone());
        if is_union && members.any(|member| self.types().are_compatible(member.ty, value.ty)) {
            let extent = self.types().size(value.ty).unwrap_or(0);
            let content = Content::Value { term: Rc::new(value), first_bit: None };
            let literal = self.literal(
                Initializer { parts: vec![Part { offset: 0, content }], extent },
                ty,
                span,
            )?;
            return Ok(Term::new(TermKind::Convert(Box::new(literal)), ty, span));
        }
        if !self.types().is_void(ty) && !self.can_convert(value.ty, ty) {
            let (from, to) = (self.spell(value.ty), self.spell(ty));
            return Err(self.error(span, format!("`{from}` cannot be cast to `{to}`")));
        }
        self.check_ghost_pointer(&value, ty)?;
        Ok(match value.ty.id == ty.id {
            true => Term::new(TermKind::Convert(Box::new(value)), ty, span),
            false => Term { span, ..self.convert(value, ty) },
        })
    }
}
