//! The heap predicates, and the quantifiers that range over cells.

use invar_ir::{PathPattern, Quantifier, Span};

use super::{Logician, Typed, implies, junction, truth, unsupported};
use crate::logic::{BinderId, Formula, FormulaKind, HeapForm, Sort};
use crate::syntax::acsl::Lexeme;
use crate::syntax::acsl::ast::{Expr, ExprKind, Route};
use crate::types::Type;

/// Each with its arguments: `c` for a pointer to a cell, `f` for a field and `r` for a route.
pub const PREDICATES: [(&str, &str); 6] = [
    ("\\reach", "crc"),
    ("\\list", "cf"),
    ("\\cyclic", "cf"),
    ("\\dll", "cff"),
    ("\\disjoint", "ccf"),
    ("\\unshared", "cf"),
];

/// The most links in a route, once each `+` is written out.
const MOST_LINKS: u32 = 64;

impl Logician<'_, '_, '_> {
    /// Checks the arguments: each field must lead from a cell to another of its type.
    #[inline(never)]
    pub(super) fn heap_predicate(
        &mut self,
        name: &Lexeme,
        arguments: &[Expr],
        span: Span,
    ) -> Typed {
        let fits =
            |(known, roles): &(&str, &str)| **known == *name.text && roles.len() == arguments.len();
        let Some((word, roles)) = PREDICATES.into_iter().find(fits) else {
            return self.misused(name);
        };
        let (mut cell, mut pointers) = (None::<(Formula, Type)>, Vec::new());
        let (mut fields, mut route) = (Vec::new(), None);
        for (role, argument) in roles.chars().zip(arguments) {
            match (role, &argument.kind) {
                ('r', ExprKind::Route(written)) => route = Some(written),
                ('f', ExprKind::Name { name, arguments: None, .. }) => fields.push(name),
                ('c', _) => pointers.push(self.cell_pointer(argument, &mut cell)?),
                _ => return self.fail(argument.span, "the name of a member is needed here"),
            }
        }
        let Some((record, ty)) = cell else {
            return Ok(truth(FormulaKind::Truth(!matches!(word, "\\reach" | "\\cyclic")), span));
        };
        let mut links = Vec::new();
        for field in fields {
            links.push(self.link_offset(&record, ty, field)?);
        }
        let form = match (word, route) {
            (_, Some(route)) if route.links() > MOST_LINKS => {
                return unsupported("routes as long as this one");
            }
            (_, Some(route)) => HeapForm::Reach(self.pattern(&record, ty, route)?),
            ("\\list", _) => HeapForm::List(links[0]),
            ("\\cyclic", _) => HeapForm::Cyclic(links[0]),
            ("\\dll", _) => HeapForm::DoublyLinked(links[0], links[1]),
            ("\\disjoint", _) => HeapForm::Disjoint(links[0]),
            _ => HeapForm::Unshared(links[0]),
        };
        for pointer in &mut pointers {
            if pointer.sort == Sort::Integer {
                pointer.sort = Sort::C(self.typer.types_mut().pointer_to(ty));
            }
        }
        Ok(truth(FormulaKind::Heap(ty, form.into(), pointers), span))
    }

    /// `cell` is what the pointers so far point to, unless they were all null.
    fn cell_pointer(&mut self, argument: &Expr, cell: &mut Option<(Formula, Type)>) -> Typed {
        let pointer = self.single(argument)?;
        let target = self.pointee(pointer.sort).filter(|&it| self.types().as_record(it).is_some());
        match (target.map(Type::unqualified), &*cell) {
            (Some(ty), Some((first, known))) if !self.types().can_link(ty, *known) => {
                self.misuse(&pointer, &format!("a pointer to a `{}`", self.spell(first.sort)))
            }
            (Some(ty), _) => {
                let copy = self.copy(&pointer)?;
                *cell = Some((self.dereference(copy, argument.span)?, ty));
                Ok(pointer)
            }
            _ if matches!(&pointer.kind, FormulaKind::Int(value) if value.is_zero()) => Ok(pointer),
            _ => self.misuse(&pointer, "a pointer to a struct"),
        }
    }

    /// The offset of a member that points to another cell.
    fn link_offset(&self, record: &Formula, ty: Type, field: &Lexeme) -> Typed<u64> {
        let (member, offset) = self.find_member(record, field)?;
        if self.types().pointee(member.ty).is_some_and(|next| self.types().can_link(next, ty)) {
            return Ok(offset);
        }
        let whole = self.spell(record.sort);
        self.fail(field.span, format!("`{}` does not point to another `{whole}`", field.text))
    }

    fn pattern(&self, record: &Formula, ty: Type, route: &Route) -> Typed<PathPattern> {
        let all = |parts: &[Route]| -> Typed<Vec<PathPattern>> {
            parts.iter().map(|part| self.pattern(record, ty, part)).collect()
        };
        Ok(match route {
            Route::Member(field) => PathPattern::Link(self.link_offset(record, ty, field)?),
            Route::Sequence(parts) => PathPattern::Sequence(all(parts)?),
            Route::Either(parts) => PathPattern::Either(all(parts)?),
            Route::Repeated { part, may_skip, may_repeat } => {
                let once = self.pattern(record, ty, part)?;
                match (may_skip, may_repeat) {
                    (true, true) => PathPattern::Repeated(once.into()),
                    (true, false) => PathPattern::Either(vec![PathPattern::Sequence(vec![]), once]),
                    _ => PathPattern::Sequence(vec![
                        once.clone(),
                        PathPattern::Repeated(once.into()),
                    ]),
                }
            }
        })
    }

    /// The complete struct that a variable of a quantifier points to.
    pub(super) fn cell_type(&self, sort: Sort) -> Option<Type> {
        self.pointee(sort).filter(|&ty| self.types().layout(ty).is_some()).map(Type::unqualified)
    }

    /// Lets each pointer to a struct range over cells. Its guard stands just inside its quantifier.
    pub(super) fn over_cells(
        &self,
        quantifier: Quantifier,
        binders: &[BinderId],
        mut body: Formula,
        span: Span,
    ) -> Formula {
        let mut end = binders.len();
        for (position, &binder) in binders.iter().enumerate().rev() {
            let sort = self.typer.module.theory.binders[binder].sort;
            let Some(ty) = self.cell_type(sort) else { continue };
            if position + 1 < end {
                let inner = binders[position + 1..end].into();
                body = truth(FormulaKind::Quantified(quantifier, inner, body.into()), span);
            }
            let variable = Formula::new(FormulaKind::Bound(binder), sort, span);
            let is_cell = truth(FormulaKind::Heap(ty, HeapForm::Cell.into(), vec![variable]), span);
            body = match quantifier {
                Quantifier::ForAll => implies(is_cell, body),
                Quantifier::Exists => junction(true, vec![is_cell, body], span),
            };
            end = position + 1;
        }
        truth(FormulaKind::Quantified(quantifier, binders[..end].into(), body.into()), span)
    }
}
