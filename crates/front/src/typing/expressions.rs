//! Expressions other than operators and calls.

use invar_ir::{BinaryOp, Span};
use lang_c::ast::{
    self, BlockItem, CastExpression, CompoundLiteral, Expression, GenericAssociation,
    GenericSelection, Identifier, MemberExpression, MemberOperator, OffsetMember,
    OffsetOfExpression,
};
use lang_c::span::Node;

use super::{Symbol, Typer, after, int_term};
use crate::library::header_of;
use crate::module::Outcome;
use crate::syntax::written_name;
use crate::tree::{Initializer, Statement, StatementKind, Term, TermKind};
use crate::types::Type;

/// How deep a typed tree may be, so that whatever walks it fits a browser worker's stack.
const GREATEST_DEPTH: u32 = 700;
/// What a statement expression counts for, on top of the deepest term in it.
const BLOCK_DEPTH: u32 = 3;

impl Typer<'_, '_> {
    /// An expression as it is written: an array has not decayed, and an lvalue has its qualifiers.
    pub(super) fn expression(&mut self, node: &Node<Expression>) -> Outcome<Term> {
        let span = self.at(node);
        let term = match &node.node {
            Expression::Identifier(name) => self
                .check_ghost_name(&name.node.name, false, name)
                .and_then(|()| self.identifier(&name.node.name, span)),
            Expression::Constant(constant) => self.constant(&constant.node, span),
            Expression::StringLiteral(pieces) => Ok(self.string(&pieces.node, span)),
            Expression::GenericSelection(selection) => self.generic(&selection.node),
            Expression::Member(access) => self.member_access(&access.node, span),
            Expression::Call(call) => self.call(&call.node, span),
            Expression::CompoundLiteral(literal) => self.compound_literal(&literal.node, span),
            Expression::SizeOfTy(operand) => self.size_of_type(&operand.node.0, span),
            Expression::SizeOfVal(operand) => self.size_of_value(&operand.node.0, span),
            Expression::AlignOf(operand) => self
                .type_name(&operand.node.0)
                .map(|ty| self.size_term(self.types().alignment(ty), span)),
            Expression::UnaryOperator(unary) => self.unary(&unary.node, span),
            Expression::Cast(cast) => self.cast_expression(&cast.node, span),
            Expression::BinaryOperator(_) => self.operator_chain(node),
            Expression::Conditional(choice) => self.conditional(&choice.node, span),
            Expression::Comma(parts) => self.comma(parts, span),
            Expression::OffsetOf(operand) => self.offset_of(&operand.node, span),
            Expression::VaArg(argument) => self.next_argument(&argument.node, span),
            Expression::Statement(block) => self.statement_expression(block, span),
        };
        if let Ok(term) = &term {
            self.check_depth(term)?;
            self.deepest = self.deepest.max(term.depth);
        }
        term
    }

    pub(super) fn check_depth(&self, term: &Term) -> Outcome<()> {
        if term.depth <= GREATEST_DEPTH {
            return Ok(());
        }
        let message = "this expression is nested too deeply".into();
        Err(self.error_with(term.span, message, "keep parts of it in variables"))
    }

    pub(super) fn identifier(&mut self, name: &str, span: Span) -> Outcome<Term> {
        Ok(match self.look_up(name) {
            Some(&Symbol::Local(local)) => {
                self.context.declarations.locals[local].is_mentioned = true;
                let term = self.local_term(local, span);
                match self.context.constants.get(&local).filter(|_| self.is_static_initializer) {
                    Some(value) => int_term(value.clone(), term.ty, span),
                    None => term,
                }
            }
            Some(&Symbol::Global(id, ty)) => Term::new(TermKind::Global(id), ty, span),
            Some(&Symbol::Routine { id, ty, .. }) => {
                self.module.routines[id].is_referenced = true;
                Term::new(TermKind::Routine(id), ty, span)
            }
            Some(Symbol::Enumerator(value, ty)) => int_term(value.clone(), *ty, span),
            Some(Symbol::Typedef(_)) => {
                return Err(self.error(
                    span,
                    format!("`{}` is a type, but a value is needed here", written_name(name)),
                ));
            }
            None if matches!(name, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                let function = self.context.function.as_ref().map_or("", |function| &function.0);
                let bytes = function.bytes().chain([0]).collect();
                let char = Type { is_const: true, ..self.types_mut().char() };
                self.string_object(char, bytes, span)
            }
            None => {
                let visible = self.scopes.iter().rev().flat_map(|scope| scope.names.keys());
                let help = header_of(name)
                    .map(|header| format!("add `#include <{header}>`"))
                    .or_else(|| {
                        self.suggestion(
                            name,
                            visible.map(|name| &**name).filter(|name| !name.starts_with("__")),
                        )
                    })
                    .or_else(|| {
                        Some(format!(
                            "declare it first; `int {} = unknown();` makes it an input",
                            written_name(name)
                        ))
                    });
                return Err(self.module.error(
                    span,
                    format!("`{}` is not declared", written_name(name)),
                    help,
                ));
            }
        })
    }

    fn generic(&mut self, selection: &GenericSelection) -> Outcome<Term> {
        let control = self.value(&selection.expression)?;
        let (mut chosen, mut default) = (None, None);
        for association in &selection.associations {
            match &association.node {
                GenericAssociation::Default(expression) => default = Some(expression),
                GenericAssociation::Type(case) => {
                    let ty = self.type_name(&case.node.type_name)?;
                    if ty == ty.unqualified() && self.types().are_compatible(ty, control.ty) {
                        chosen = Some(&case.node.expression);
                    }
                }
            }
        }
        match chosen.or(default) {
            Some(expression) => self.expression(expression),
            None => Err(self.error(
                control.span,
                format!("this `_Generic` has no case for `{}`", self.spell(control.ty)),
            )),
        }
    }

    fn member_access(&mut self, access: &MemberExpression, span: Span) -> Outcome<Term> {
        let operand = self.expression(&access.expression)?;
        self.member_of(
            operand,
            access.operator.node == MemberOperator::Indirect,
            &access.identifier,
            span,
        )
    }

    fn member_of(
        &mut self,
        mut record: Term,
        is_indirect: bool,
        name: &Node<Identifier>,
        span: Span,
    ) -> Outcome<Term> {
        let is_pointer =
            self.types().pointee(record.ty).is_some() || self.types().as_array(record.ty).is_some();
        if is_pointer != is_indirect {
            let mut error = self
                .misuse(&record, if is_indirect { "a pointer to a struct" } else { "a struct" });
            if is_pointer || self.types().as_record(record.ty).is_some() {
                error.help = Some(format!(
                    "use `{}` before the member",
                    if is_pointer { "->" } else { "." }
                ));
            }
            return Err(error);
        }
        if is_indirect {
            let span = record.span;
            record = self.dereference(record, span)?;
        }
        if self.types().as_record(record.ty).is_none() {
            let message =
                format!("`{}` is not a struct, so it has no members", self.spell(record.ty));
            return Err(self.error(self.at(name), message));
        }
        self.require_complete(record.ty, self.at(name), || "what this is a member of".into())?;
        let Some(path) = self.types().member_path(record.ty, &name.node.name) else {
            return Err(self.no_such_member(record.ty, &name.node.name, self.at(name)));
        };
        let offset = path.iter().map(|(_, member)| member.offset).sum();
        let (_, member) = path[path.len() - 1];
        let (ty, first_bit) = (member.ty, member.first_bit);
        let ty = self.types_mut().qualified_like(ty, record.ty);
        Ok(Term::new(TermKind::Member { record: Box::new(record), offset, first_bit }, ty, span))
    }

    pub(super) fn no_such_member(
        &self,
        ty: Type,
        name: &str,
        span: Span,
    ) -> Box<invar_report::Diagnostic> {
        let message =
            format!("`{}` has no member `{}`", self.spell(ty.unqualified()), written_name(name));
        self.module.error(span, message, self.suggestion(name, self.types().member_names(ty)))
    }

    /// A type, and the assignments of the variable lengths in it.
    pub(super) fn evaluated_type(
        &mut self,
        name: &Node<ast::TypeName>,
    ) -> Outcome<(Type, Vec<Term>)> {
        let earlier = self.pending_lengths.len();
        let ty = self.type_name(name)?;
        Ok((ty, self.pending_lengths.split_off(earlier)))
    }

    fn cast_expression(&mut self, cast: &CastExpression, span: Span) -> Outcome<Term> {
        let (ty, lengths) = self.evaluated_type(&cast.type_name)?;
        let value = self.value(&cast.expression)?;
        self.cast(value, ty, span).map(|term| after(lengths, term))
    }

    fn compound_literal(&mut self, literal: &CompoundLiteral, span: Span) -> Outcome<Term> {
        let (ty, lengths) = self.evaluated_type(&literal.type_name)?;
        let (initializer, ty) = self.initializer_list(ty, &literal.initializer_list, span)?;
        self.literal(initializer, ty, span).map(|term| after(lengths, term))
    }

    pub(super) fn literal(
        &mut self,
        initializer: Initializer,
        ty: Type,
        span: Span,
    ) -> Outcome<Term> {
        let kind = match self.is_static_initializer || self.context.function.is_none() {
            true => TermKind::Global(self.static_literal(&initializer, ty, span)?),
            false => {
                let local = self.block_local(None, ty, span);
                self.context.declarations.locals[local].escapes = true;
                TermKind::Literal(local, Box::new(initializer))
            }
        };
        Ok(Term::new(kind, ty, span))
    }

    pub(super) fn size_term(&self, bytes: u64, span: Span) -> Term {
        int_term(bytes, self.types().size_t, span)
    }

    fn size_of_type(&mut self, name: &Node<ast::TypeName>, span: Span) -> Outcome<Term> {
        let (ty, lengths) = self.evaluated_type(name)?;
        self.size_of(ty, lengths, span)
    }

    fn size_of_value(&mut self, operand: &Node<Expression>, span: Span) -> Outcome<Term> {
        let operand = self.expression(operand)?;
        if let TermKind::Member { first_bit: Some(_), .. } = operand.kind {
            return Err(self.error(span, "a bit-field has no size in bytes"));
        }
        self.size_of(operand.ty, Vec::from_iter(operand.has_effects().then_some(operand)), span)
    }

    /// `effects` take place only if the size is variable.
    fn size_of(&mut self, ty: Type, effects: Vec<Term>, span: Span) -> Outcome<Term> {
        if self.types().is_aggregate(ty) {
            self.require_complete(ty, span, || "the operand of `sizeof`".into())?;
        }
        let (lengths, bytes) = self.types().size_factors(ty);
        let mut size = self.size_term(bytes, span);
        if lengths.is_empty() {
            return Ok(size);
        }
        for length in lengths {
            let (ty, left) =
                (size.ty, Box::new(self.convert(self.local_term(length, span), size.ty)));
            size = Term::new(
                TermKind::Binary {
                    op: BinaryOp::Multiply,
                    left,
                    right: Box::new(size),
                    operator: span,
                },
                ty,
                span,
            );
        }
        let effects = effects.into_iter().map(|term| self.rvalue(term)).collect();
        Ok(after(effects, size))
    }

    fn offset_of(&mut self, node: &OffsetOfExpression, span: Span) -> Outcome<Term> {
        let ty = self.type_name(&node.type_name)?;
        let null = Term::new(
            TermKind::Convert(Box::new(self.size_term(0, span))),
            self.types_mut().pointer_to(ty),
            span,
        );
        let mut place = self.member_of(null, true, &node.designator.node.base, span)?;
        for step in &node.designator.node.members {
            place = match &step.node {
                OffsetMember::Member(name) => self.member_of(place, false, name, span)?,
                OffsetMember::IndirectMember(name) => self.member_of(place, true, name, span)?,
                OffsetMember::Index(index) => {
                    let index = self.expression(index)?;
                    self.subscript(place, index, span)?
                }
            };
            self.check_depth(&place)?;
        }
        let address = self.address_of(place, span)?;
        Ok(self.convert(address, self.types().size_t))
    }

    fn comma(&mut self, parts: &[Node<Expression>], span: Span) -> Outcome<Term> {
        let terms = parts.iter().map(|part| self.value(part)).collect::<Outcome<Vec<_>>>()?;
        let ty = terms.last().map_or(self.types().void, |last| last.ty);
        Ok(Term::new(TermKind::Sequence(terms), ty, span))
    }

    fn statement_expression(&mut self, node: &Node<ast::Statement>, span: Span) -> Outcome<Term> {
        let (ast::Statement::Compound(items), Some(_)) = (&node.node, &self.context.function)
        else {
            return Err(self.error(span, "a block can be an expression only inside a function"));
        };
        let outer = std::mem::take(&mut self.deepest);
        let (block, value) = self.in_block(|typer, out| {
            typer.block_items(items, node.span.end, out)?;
            // The compiler sees no annotation and no ghost code after the value.
            let is_real = !typer.is_ghost(node);
            let last = items.iter().rfind(|item| !(is_real && typer.is_ghost(item)));
            let gives_value = matches!(last, Some(Node { node: BlockItem::Statement(last), .. })
                if matches!(last.node, ast::Statement::Expression(Some(_)) | ast::Statement::Labeled(_)));
            let last = out.iter().rposition(|statement| {
                !(matches!(statement.kind, StatementKind::Assertion(_))
                    || is_real && typer.module.is_ghost(statement.span))
            });
            Ok(last.filter(|_| gives_value).and_then(|last| typer.take_value(out, last)))
        })?;
        let ty = value.as_ref().map_or(self.types().void, |value| value.ty);
        let depth = std::mem::replace(&mut self.deepest, outer) + BLOCK_DEPTH;
        Ok(Term { depth, ..Term::new(TermKind::Statements(Box::new(block), value), ty, span) })
    }

    /// The value of a block's statement, which still runs before those that follow it.
    fn take_value(&mut self, out: &mut Vec<Statement>, position: usize) -> Option<Box<Term>> {
        let is_last = position + 1 == out.len();
        let StatementKind::Expression(term) = &mut out[position].kind else { return None };
        if self.types().is_void(term.ty) && !is_last {
            return None;
        }
        let span = term.span;
        let value = std::mem::replace(term, Term::new(TermKind::Operand, term.ty, span));
        if is_last {
            out.pop();
            return Some(Box::new(value));
        }
        let (assignment, local) = self.keep(value);
        *term = assignment;
        Some(Box::new(self.local_term(local, span)))
    }
}
