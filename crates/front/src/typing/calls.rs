//! Calls, and the declarations that a call of an undeclared name implies.

use invar_ir::{FloatFormat, Span};
use lang_c::ast::{CallExpression, Expression};

use super::{Symbol, Typer};
use crate::module::{External, Outcome, Provision};
use crate::tree::{Term, TermKind};
use crate::types::{Rank, Signature, Type};

impl Typer<'_, '_> {
    pub(super) fn call(&mut self, call: &CallExpression, span: Span) -> Outcome<Term> {
        if let Expression::Identifier(name) = &call.callee.node {
            let (name, at) = (&name.node.name, self.at(name));
            if name.starts_with("__")
                && let Some(term) = self.builtin(name, &call.arguments, span)?
            {
                return Ok(term);
            }
            if self.look_up(name).is_none() {
                self.declare_implicitly(name, at)?;
            }
        }
        let callee = self.expression(&call.callee)?;
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for argument in &call.arguments {
            arguments.push(self.value(argument)?);
        }
        self.apply(callee, arguments, span)
    }

    /// C89 takes an undeclared function to return `int`. Like gcc, we know better for the library.
    #[inline(never)]
    fn declare_implicitly(&mut self, name: &str, span: Span) -> Outcome<()> {
        let ty = match self.module.provision(name)? {
            Provision::Model(External::Routine(model)) if !self.is_defined_later(name) => {
                self.module.routines[model].ty
            }
            _ => {
                let result = name
                    .strip_prefix("__VERIFIER_nondet_")
                    .and_then(|suffix| self.nondet_type(suffix));
                let types = self.types_mut();
                let result = result.unwrap_or(if name == "alloca" {
                    types.pointer_to(types.void)
                } else {
                    types.int
                });
                self.types_mut().function(result, None)
            }
        };
        let id = self.routine_named(name, ty, span, false)?;
        self.scopes[0].names.insert(name.into(), Symbol::Routine { id, ty, is_implicit: true });
        Ok(())
    }

    fn is_defined_later(&self, name: &str) -> bool {
        use lang_c::ast::{DeclaratorKind, ExternalDeclaration};
        self.unit.ast.0.iter().any(|item| {
            matches!(&item.node, ExternalDeclaration::FunctionDefinition(definition)
                if matches!(&definition.node.declarator.node.kind.node, DeclaratorKind::Identifier(it) if it.node.name == name))
        })
    }

    fn nondet_type(&mut self, suffix: &str) -> Option<Type> {
        let types = self.types_mut();
        let (rank, signed) = match suffix {
            "bool" | "_Bool" => (Rank::Bool, false),
            "char" => (Rank::PlainChar, true),
            "uchar" | "u8" => (Rank::Char, false),
            "short" => (Rank::Short, true),
            "ushort" | "u16" => (Rank::Short, false),
            "uint" | "unsigned" | "u32" => (Rank::Int, false),
            "long" => (Rank::Long, true),
            "ulong" | "size_t" => (Rank::Long, false),
            "longlong" | "loff_t" => (Rank::LongLong, true),
            "ulonglong" | "u64" | "sector_t" => (Rank::LongLong, false),
            "int128" => (Rank::Int128, true),
            "uint128" => (Rank::Int128, false),
            "float" => return Some(types.float(FloatFormat::Single)),
            "double" => return Some(types.float(FloatFormat::Double)),
            "pointer" | "pchar" => return Some(types.pointer_to(types.void)),
            _ => return None,
        };
        Some(types.integer(rank, signed))
    }

    #[inline(never)]
    pub(super) fn apply(
        &mut self,
        callee: Term,
        arguments: Vec<Term>,
        span: Span,
    ) -> Outcome<Term> {
        let callee = self.rvalue(callee);
        let Some(signature) =
            self.types().pointee(callee.ty).and_then(|ty| self.types().signature(ty))
        else {
            return Err(self.misuse(&callee, "a function"));
        };
        let Signature { result, ref parameters, is_variadic } = *signature;
        // The textbook's `rand(a, b)` goes with the library's `rand(void)`.
        let is_range = arguments.len() == 2
            && callee.as_routine().is_some_and(|id| {
                let routine = &self.module.routines[id];
                routine.name == "rand" && routine.body.is_none()
            });
        let parameters = parameters.as_deref().filter(|list| !(is_range && list.is_empty()));
        if let Some(wanted) = parameters.map(<[Type]>::len)
            && (arguments.len() < wanted || arguments.len() > wanted && !is_variadic)
        {
            let (least, plural) =
                (if is_variadic { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
            let message = format!(
                "`{}` takes {least}{wanted} argument{plural}, but gets {}",
                self.excerpt(&callee),
                arguments.len()
            );
            return Err(self.error(arguments.get(wanted).map_or(span, |extra| extra.span), message));
        }
        let mut converted = Vec::with_capacity(arguments.len());
        for (position, argument) in arguments.into_iter().enumerate() {
            let ty = match parameters.and_then(|list| list.get(position)) {
                Some(&ty) => ty,
                None if self.types().is_void(argument.ty) => {
                    return Err(self.misuse(&argument, "an argument"));
                }
                None => self.types_mut().promoted_argument(argument.ty),
            };
            converted.push(self.argument(argument, ty, position)?);
        }
        if !self.types().is_void(result) {
            self.require_complete(result, span, || "the result of this call".into())?;
        }
        Ok(Term::new(
            TermKind::Call { callee: Box::new(callee), arguments: converted },
            result,
            span,
        ))
    }

    fn argument(&mut self, argument: Term, ty: Type, position: usize) -> Outcome<Term> {
        let destination = || format!("parameter {}", position + 1);
        let is_transparent = self.types().as_record(ty).is_some_and(|record| record.is_transparent);
        let first_member =
            self.types().layout(ty).and_then(|layout| Some(layout.members.first()?.ty));
        match first_member.filter(|_| is_transparent && argument.ty.id != ty.id) {
            Some(member) => {
                let (span, value) = (argument.span, self.assigned(argument, member, &destination)?);
                self.cast(value, ty, span)
            }
            None => self.assigned(argument, ty, &destination),
        }
    }
}
