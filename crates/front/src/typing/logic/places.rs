//! Pointers, elements and members.

use invar_ir::Span;

use super::{Entry, Logician, Typed, at, unsupported};
use crate::logic::{Formula, FormulaKind, Sort};
use crate::syntax::acsl::Lexeme;
use crate::syntax::acsl::ast::Expr;
use crate::types::{Member, Type};

/// What a member or an element is part of, or else the formula itself.
pub fn root(mut formula: &Formula) -> &Formula {
    while let FormulaKind::Member { record: outer, .. } | FormulaKind::Index { array: outer, .. } =
        &formula.kind
    {
        formula = outer;
    }
    formula
}

pub fn is_place(formula: &Formula) -> bool {
    matches!(
        root(formula).kind,
        FormulaKind::Local(_) | FormulaKind::Global(_) | FormulaKind::Dereference(_)
    )
}

pub fn member_of(record: Formula, member: &Member, offset: u64, span: Span) -> Formula {
    let kind = FormulaKind::Member { record: record.into(), offset, first_bit: member.first_bit };
    Formula::new(kind, Sort::C(member.ty.unqualified()), span)
}

pub fn element_of(array: Formula, index: Formula, element: Type, span: Span) -> Formula {
    let kind = FormulaKind::Index { array: array.into(), index: index.into() };
    Formula::new(kind, Sort::C(element.unqualified()), span)
}

impl Logician<'_, '_, '_> {
    pub(super) fn pointee(&self, sort: Sort) -> Option<Type> {
        let Sort::C(ty) = sort else { return None };
        self.types().pointee(ty)
    }

    pub(super) fn element_type(&self, sort: Sort) -> Option<Type> {
        let Sort::C(ty) = sort else { return None };
        Some(self.types().as_array(ty)?.0)
    }

    /// The pointer that an array or a function stands for. Anything else stays as it is.
    pub(super) fn decayed(&mut self, formula: Formula) -> Typed {
        let Sort::C(ty) = formula.sort else { return Ok(formula) };
        let pointer = self.typer.decayed(ty);
        if pointer.id == ty.id { Ok(formula) } else { self.pointer_to(formula, pointer) }
    }

    fn pointer_to(&mut self, place: Formula, pointer: Type) -> Typed {
        match root(&place).kind {
            FormulaKind::Local(id) => self.typer.context.declarations.locals[id].escapes = true,
            FormulaKind::Global(id) => self.typer.module.globals[id].escapes = true,
            FormulaKind::Dereference(_) | FormulaKind::Routine(_) => {}
            _ => {
                let FormulaKind::At(label, inner) = place.kind else {
                    return unsupported("pointers into parameters, results and logic variables");
                };
                return Ok(at(label, self.pointer_to(*inner, pointer)?));
            }
        }
        let span = place.span;
        Ok(Formula::new(FormulaKind::Address(place.into()), Sort::C(pointer), span))
    }

    pub(super) fn address(&mut self, place: Formula, span: Span) -> Typed {
        let is_variable =
            matches!(root(&place).kind, FormulaKind::Parameter(_) | FormulaKind::Routine(_));
        let ty = match place.sort {
            Sort::C(ty) if is_place(&place) || is_variable => ty,
            _ => {
                let text = self.typer.module.sources.excerpt(place.span);
                return self.fail(span, format!("`{text}` is a value, so it has no address"));
            }
        };
        match place.kind {
            FormulaKind::Member { first_bit: Some(_), .. } => {
                self.fail(span, "a bit-field has no address")
            }
            FormulaKind::Dereference(pointer) => Ok(*pointer),
            FormulaKind::Index { array, index } => {
                let first = self.decayed(*array)?;
                self.offset(first, *index, span)
            }
            _ => {
                let pointer = self.typer.types_mut().pointer_to(ty);
                self.pointer_to(place, pointer)
            }
        }
    }

    /// A pointer that moves must point to something of a known size, or to `void`.
    pub(super) fn require_stride(&mut self, pointer: &Formula) -> Typed<()> {
        match self.pointee(pointer.sort) {
            None => self.misuse(pointer, "a pointer"),
            Some(target) if self.types().is_void(target) => Ok(()),
            Some(target) if self.types().has_variable_size(target) => {
                unsupported("pointers to arrays whose length is variable")
            }
            Some(target) => Ok(self
                .typer
                .require_complete(target, pointer.span, || "what this points to".into())?),
        }
    }

    pub(super) fn offset(&mut self, pointer: Formula, index: Formula, span: Span) -> Typed {
        self.require_stride(&pointer)?;
        let (sort, index) = (pointer.sort, self.integer(index)?.into());
        Ok(Formula::new(FormulaKind::Offset { pointer: pointer.into(), index }, sort, span))
    }

    pub(super) fn dereference(&mut self, pointer: Formula, span: Span) -> Typed {
        let pointer = self.decayed(pointer)?;
        let Some(target) = self.pointee(pointer.sort) else {
            return self.misuse(&pointer, "a pointer");
        };
        if self.types().as_array(target).is_none() && !self.types().is_function(target) {
            self.typer.require_complete(target, span, || "what this points to".into())?;
        }
        Ok(Formula::new(
            FormulaKind::Dereference(pointer.into()),
            Sort::C(target.unqualified()),
            span,
        ))
    }

    pub(super) fn subscript(&mut self, [base, index]: &[Expr; 2], span: Span) -> Typed {
        let (mut base, mut index) = (self.term(base)?, self.term(index)?);
        let is_indexable = |sort| self.pointee(sort).or(self.element_type(sort)).is_some();
        if !is_indexable(base.sort) {
            if !is_indexable(index.sort) {
                return self.misuse(&base, "an array or a pointer");
            }
            std::mem::swap(&mut base, &mut index);
        }
        match self.element_type(base.sort) {
            Some(element) if !self.types().has_variable_size(element) => {
                Ok(element_of(base, self.integer(index)?, element, span))
            }
            _ => {
                let first = self.decayed(base)?;
                let pointer = self.offset(first, index, span)?;
                self.dereference(pointer, span)
            }
        }
    }

    pub(super) fn member(
        &mut self,
        record: &Expr,
        name: &Lexeme,
        is_indirect: bool,
        span: Span,
    ) -> Typed {
        let mut record = self.term(record)?;
        let is_pointer = self.pointee(record.sort).or(self.element_type(record.sort)).is_some();
        let is_record = matches!(record.sort, Sort::C(ty) if self.types().as_record(ty).is_some());
        if is_pointer && !is_indirect || is_record && is_indirect {
            let (has, needs) = if is_pointer { ("a pointer", "->") } else { ("a struct", ".") };
            let message = format!("`{}` is {has}", self.typer.module.sources.excerpt(record.span));
            return self.fail_with(span, message, &format!("use `{needs}` before the member"));
        }
        if is_indirect {
            let span = record.span;
            record = self.dereference(record, span)?;
        }
        let (member, offset) = self.find_member(&record, name)?;
        Ok(member_of(record, &member, offset, span))
    }

    /// The member of a struct that has this name, and its offset.
    pub(super) fn find_member(&self, record: &Formula, name: &Lexeme) -> Typed<(Member, u64)> {
        let ty = match record.sort {
            Sort::C(ty) if self.types().as_record(ty).is_some() => ty,
            _ => return self.misuse(record, "a struct"),
        };
        match (
            self.types().member_path(ty, &name.text),
            self.typer.vocabulary.terms.get(&name.text),
        ) {
            (Some(path), _) => Ok((
                path[path.len() - 1].1.clone(),
                path.iter().map(|(_, member)| member.offset).sum(),
            )),
            (None, Some(Entry::Unsupported(what))) => unsupported(what),
            (None, _) => Err(self.typer.no_such_member(ty, &name.text, name.span).into()),
        }
    }
}
