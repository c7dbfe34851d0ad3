//! gcc's built-in functions that are constants or take any type, and Invar's own intrinsics.

use invar_ir::{BinaryOp, Comparison, FloatFormat, Span, UnknownEffect};
use lang_c::ast::{Expression, VaArgExpression};
use lang_c::span::Node;

use super::{Typer, after, int_term};
use crate::module::{Constant, Outcome};
use crate::syntax::mended;
use crate::tree::{Intrinsic, Term, TermKind};
use crate::types::{Kind, Rank, Type};

/// Each intrinsic's name, and a letter for its result and then for each parameter: `v`oid,
/// `p`ointer, si`z`e, `i`nt, a literal `s`tring, any scalar `x`, or the `1`st argument's type. The
/// parameters after a `|` may be left out.
const INTRINSICS: &[(&str, Intrinsic, &str)] = &[
    ("__builtin_alloca", Intrinsic::AllocateOnStack, "pz"),
    ("__builtin_trap", Intrinsic::Abort, "v"),
    ("__builtin_unreachable", Intrinsic::Abort, "v"),
    ("__invar_abort", Intrinsic::Abort, "v"),
    ("__invar_allocate", Intrinsic::Allocate, "pz"),
    ("__invar_allocate_kept", Intrinsic::AllocateKept, "pz"),
    ("__invar_allocation_fails", Intrinsic::AllocationFails, "i"),
    ("__invar_assert", Intrinsic::Assert, "vx"),
    ("__invar_assume", Intrinsic::Assume, "vx"),
    ("__invar_assumption", Intrinsic::Assumption, "vs"),
    ("__invar_block_size", Intrinsic::BlockSize, "zp"),
    ("__invar_check", Intrinsic::Check, "vsxs"),
    ("__invar_check_freeable", Intrinsic::CheckFreeable, "vp"),
    ("__invar_check_room", Intrinsic::CheckRoom, "vz"),
    ("__invar_copy", Intrinsic::Copy, "vppz"),
    ("__invar_exit", Intrinsic::Exit, "vi"),
    ("__invar_fill", Intrinsic::Fill, "vpiz"),
    ("__invar_free", Intrinsic::Free, "vp"),
    ("__invar_input", Intrinsic::Input, "1sx1"),
    ("__invar_is_sign_enough", Intrinsic::IsSignEnough, "i"),
    ("__invar_math", Intrinsic::Math, "1sx|1"),
    ("__invar_print", Intrinsic::Print, "iiiiixipz"),
    ("__invar_same_block", Intrinsic::SameBlock, "ipp"),
    ("__invar_unsupported", Intrinsic::Unsupported, "vs"),
];

impl Typer<'_, '_> {
    /// Nothing if the name is no built-in.
    #[inline(never)]
    pub(super) fn builtin(
        &mut self,
        name: &str,
        arguments: &[Node<Expression>],
        span: Span,
    ) -> Outcome<Option<Term>> {
        if let Some(&(_, intrinsic, shape)) = INTRINSICS.iter().find(|entry| entry.0 == name) {
            return self.intrinsic(intrinsic, shape, arguments, span).map(Some);
        }
        let (int, void) = (self.types().int, self.types().void);
        let truth = |holds: bool| int_term(u8::from(holds), int, span);
        let name = match name.strip_prefix("__builtin_") {
            Some(short) => short,
            None if name.starts_with("__invar_") => name,
            None => return Ok(None),
        };
        Ok(Some(match (name, arguments) {
            ("expect" | "expect_with_probability" | "assume_aligned", [value, hints @ ..]) => {
                let ty = match name {
                    "assume_aligned" => self.types_mut().pointer_to(void),
                    _ => self.types_mut().integer(Rank::Long, true),
                };
                let (value, hints) = (self.scalar_value(value)?, self.effects(hints)?);
                after(hints, self.cast(value, ty, span)?)
            }
            ("prefetch" | "va_end", _) => {
                Term::new(TermKind::Sequence(self.effects(arguments)?), void, span)
            }
            ("constant_p", [operand]) => {
                let operand = self.value(operand)?;
                let value = self.module.evaluator(false).value(&operand);
                truth(
                    matches!(value, Some(Constant::Int(_) | Constant::Float(_)))
                        || self.module.literal_bytes(&operand).is_some(),
                )
            }
            ("types_compatible_p", [first, second]) => {
                let (first, second) = (self.measured_type(first)?, self.measured_type(second)?);
                truth(self.types().are_compatible(first, second))
            }
            (mended::ALIGN_OF, [operand]) => self.align_of(operand, span)?,
            ("choose_expr", [condition, then, otherwise]) => {
                let is_false = self.integer_constant(condition, "this condition")?.is_zero();
                self.expression(if is_false { otherwise } else { then })?
            }
            ("object_size" | "dynamic_object_size", [_, mode]) => {
                let wants_least = self.integer_constant(mode, "this argument")? >= 2.into();
                self.convert(
                    int_term(if wants_least { 0 } else { -1 }, int, span),
                    self.types().size_t,
                )
            }
            ("va_start", [list, ..]) => {
                let Some(rest) = self.context.rest else {
                    return Err(self
                        .error(span, "`va_start` needs a function whose parameters end in `...`"));
                };
                let cursor = self.cursor(list)?;
                self.assign(cursor, self.local_term(rest, span), span)?
            }
            ("va_copy", [to, from]) => {
                let (to, from) = (self.cursor(to)?, self.cursor(from)?);
                self.assign(to, from, span)?
            }
            ("inf" | "huge_val", []) | ("nan", [_]) => {
                self.special_float(name, FloatFormat::Double, span)
            }
            ("inff" | "huge_valf", []) | ("nanf", [_]) => {
                self.special_float(name, FloatFormat::Single, span)
            }
            ("infl" | "huge_vall", []) | ("nanl", [_]) => {
                self.special_float(name, FloatFormat::Extended, span)
            }
            ("isnan" | "isinf" | "isinf_sign" | "isfinite", [operand]) => {
                self.classify_float(name, operand, span)?
            }
            (_, [left, right, result]) if name.ends_with("_overflow") => {
                return self.overflow_test(name, [left, right, result], span);
            }
            (mended::LABEL_ADDRESS, [Node { node: Expression::Identifier(label), .. }]) => {
                let label = self.label_named(&label.node.name, span);
                self.context.declarations.addressed_labels.push(label);
                let pointer = self.types_mut().pointer_to(void);
                self.convert(self.size_term(label.index() as u64 + 1, span), pointer)
            }
            (mended::COMPLEX_PART, [operand]) => {
                let whole = self.expression(operand)?;
                self.unknown_part(whole, None, span)?
            }
            _ => return Ok(None),
        }))
    }

    /// Those of the expressions that do something.
    fn effects(&mut self, nodes: &[Node<Expression>]) -> Outcome<Vec<Term>> {
        let terms = nodes.iter().map(|node| self.value(node)).collect::<Outcome<Vec<_>>>()?;
        Ok(terms.into_iter().filter(Term::has_effects).collect())
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        shape: &str,
        arguments: &[Node<Expression>],
        span: Span,
    ) -> Outcome<Term> {
        let letters: Vec<char> = shape.chars().filter(|&letter| letter != '|').collect();
        if !(shape.find('|').unwrap_or(shape.len())..=letters.len())
            .contains(&(arguments.len() + 1))
        {
            return Err(self.error(span, "this call has the wrong number of arguments"));
        }
        let mut terms: Vec<Term> = Vec::new();
        for (&letter, argument) in letters[1..].iter().zip(arguments) {
            let term = self.scalar_value(argument)?;
            terms.push(match self.lettered_type(letter, &terms) {
                Some(ty) => self.assigned(term, ty, &|| "the parameter".into())?,
                None if letter == 's' && self.module.literal_bytes(&term).is_none() => {
                    return Err(self.misuse(&term, "a string literal"));
                }
                None => term,
            });
        }
        let ty = self.lettered_type(letters[0], &terms).unwrap_or(self.types().void);
        Ok(Term::new(TermKind::Intrinsic(intrinsic, terms), ty, span))
    }

    fn lettered_type(&mut self, letter: char, earlier: &[Term]) -> Option<Type> {
        let types = self.types_mut();
        match letter {
            'p' => Some(types.pointer_to(types.void)),
            'z' => Some(types.size_t),
            'i' => Some(types.int),
            '1' => Some(earlier.get(1)?.ty),
            _ => None,
        }
    }

    /// The type under a `sizeof` that only serves to carry it.
    fn measured_type(&mut self, node: &Node<Expression>) -> Outcome<Type> {
        match &node.node {
            Expression::SizeOfTy(operand) => Ok(self.evaluated_type(&operand.node.0)?.0),
            _ => Err(self.error(self.at(node), "a type is needed here")),
        }
    }

    fn align_of(&mut self, node: &Node<Expression>, span: Span) -> Outcome<Term> {
        let Expression::SizeOfVal(operand) = &node.node else {
            let ty = self.measured_type(node)?;
            return Ok(self.size_term(self.types().preferred_alignment(ty), span));
        };
        let term = self.expression(&operand.node.0)?;
        let natural = self.types().preferred_alignment(term.ty);
        let alignment = match (&term.kind, &operand.node.0.node) {
            (TermKind::Local(id), _) => self.context.declarations.locals[*id].alignment,
            (TermKind::Global(id), _) => self.module.globals[*id].alignment.max(natural),
            (TermKind::Member { record, .. }, Expression::Member(access)) => {
                let path = self.types().member_path(record.ty, &access.node.identifier.node.name);
                path.and_then(|path| Some(path.last()?.1.alignment)).unwrap_or(natural)
            }
            _ => natural,
        };
        Ok(self.size_term(alignment, span))
    }

    /// The pointer to the next argument that a `va_list` holds.
    fn cursor(&mut self, node: &Node<Expression>) -> Outcome<Term> {
        let list = self.expression(node)?;
        let char = self.types_mut().char();
        let (ty, span) = (self.types_mut().pointer_to(char), list.span);
        let record = self.module.va_list.map(|list| self.types().innermost(list).id);
        match *self.types().kind(list.ty) {
            Kind::Array(element, _) | Kind::Pointer(element) if Some(element.id) == record => {
                let record = Box::new(self.dereference(list, span)?);
                Ok(Term::new(TermKind::Member { record, offset: 0, first_bit: None }, ty, span))
            }
            Kind::Pointer(_) if list.is_lvalue() => Ok(Term { ty, ..list }),
            _ => Err(self.misuse(&list, "a `va_list`")),
        }
    }

    pub(super) fn next_argument(&mut self, node: &VaArgExpression, span: Span) -> Outcome<Term> {
        let (cursor, (ty, lengths)) =
            (self.cursor(&node.va_list)?, self.evaluated_type(&node.type_name)?);
        self.require_complete(ty, span, || "this argument".into())?;
        if self.types().as_array(ty).is_some() {
            return Err(self.error(span, "an argument cannot be an array"));
        }
        let slot = self.size_term(self.types().argument_slot(ty), span);
        let address = self.update(BinaryOp::Add, cursor, slot, true, span, span)?;
        let argument = Term::new(TermKind::Dereference(Box::new(address)), ty, span);
        Ok(after(lengths, Term::new(TermKind::Convert(Box::new(argument)), ty.unqualified(), span)))
    }

    fn special_float(&mut self, name: &str, format: FloatFormat, span: Span) -> Term {
        let value = if name.starts_with("nan") { f64::NAN } else { f64::INFINITY };
        Term::new(TermKind::Float(format.from_f64(value)), self.types_mut().float(format), span)
    }

    fn classify_float(
        &mut self,
        name: &str,
        operand: &Node<Expression>,
        span: Span,
    ) -> Outcome<Term> {
        let operand = self.value(operand)?;
        let Kind::Float(format) = *self.types().kind(operand.ty) else {
            return Err(self.misuse(&operand, "a floating-point number"));
        };
        let (ty, (assignment, local)) = (operand.ty, self.keep(operand));
        let mut test = |comparison, is_mirrored, other: Option<f64>| {
            let other = match other {
                Some(value) => Term::new(TermKind::Float(format.from_f64(value)), ty, span),
                None => self.local_term(local, span),
            };
            self.compare(comparison, is_mirrored, self.local_term(local, span), other, span)
        };
        let (infinity, minus_infinity) = (Some(f64::INFINITY), Some(f64::NEG_INFINITY));
        let (op, first, second) = match name {
            "isnan" => {
                return Ok(after(vec![assignment], test(Comparison::NotEqual, false, None)?));
            }
            "isfinite" => (
                BinaryOp::And,
                test(Comparison::Less, false, infinity)?,
                test(Comparison::Less, true, minus_infinity)?,
            ),
            _ => {
                let op = if name == "isinf" { BinaryOp::Or } else { BinaryOp::Subtract };
                (
                    op,
                    test(Comparison::Equal, false, infinity)?,
                    test(Comparison::Equal, false, minus_infinity)?,
                )
            }
        };
        Ok(after(vec![assignment], self.arithmetic(op, first, second, span, span)?))
    }

    /// `add_overflow`, and the forms such as `uaddl_overflow` that fix the type.
    fn overflow_test(
        &mut self,
        name: &str,
        arguments: [&Node<Expression>; 3],
        span: Span,
    ) -> Outcome<Option<Term>> {
        let operations =
            [("add", BinaryOp::Add), ("sub", BinaryOp::Subtract), ("mul", BinaryOp::Multiply)];
        let Some(&(word, op)) = operations.iter().find(|(word, _)| name.contains(word)) else {
            return Ok(None);
        };
        let pointer = self.value(arguments[2])?;
        let result = self.dereference(pointer, span)?;
        let mut operands = [self.value(arguments[0])?, self.value(arguments[1])?, result];
        if let Some(term) = operands.iter().find(|term| !self.types().is_integer(term.ty)) {
            return Err(self.misuse(term, "an integer"));
        }
        if !name.starts_with(word) {
            let ty = operands[2].ty;
            operands = operands.map(|term| self.convert(term, ty));
        }
        let ty = self.types_mut().integer(Rank::Bool, false);
        Ok(Some(Term::new(TermKind::Overflows(op, Box::new(operands)), ty, span)))
    }

    /// An element of a vector, or the real or imaginary part of a number.
    pub(super) fn unknown_part(
        &mut self,
        whole: Term,
        index: Option<Term>,
        span: Span,
    ) -> Outcome<Term> {
        let ty = match *self.types().kind(whole.ty) {
            Kind::Opaque { part: Some(part), .. } => part,
            _ if self.types().is_arithmetic(whole.ty) => whole.ty,
            _ => return Err(self.misuse(&whole, "a number")),
        };
        let reason =
            format!("Invar cannot model the parts of `{}`", self.spell(whole.ty.unqualified()));
        // It may be assigned to, so the whole must be in memory, where anything can happen.
        let whole = if whole.is_lvalue() { self.address_of(whole, span)? } else { whole };
        let operands = index.into_iter().chain([whole]).collect();
        Ok(Term::new(
            TermKind::Unsupported { reason, effect: UnknownEffect::Memory, operands },
            ty.unqualified(),
            span,
        ))
    }
}
