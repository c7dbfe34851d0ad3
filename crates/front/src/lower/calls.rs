//! Calls of functions that have a body, directly or through a pointer.

use std::rc::Rc;

use invar_ir::{
    Callee, CheckId, CheckKind, Comparison, ExprId, ExprKind, NodeId, Origin, PointerFact, Scalar,
    Statement, UnknownEffect,
};

use super::externals::Target;
use super::places::{Location, Memory, Use};
use super::{Lowerer, Site};
use crate::tree::{Body, Footprint, RoutineId, Term, TermKind};
use crate::types::{Length, Type};

/// An argument that has been evaluated.
#[derive(Clone, Copy)]
pub struct Argument {
    pub value: ExprId,
    pub ty: Type,
}

/// What is done with the result of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Usage {
    Discarded,
    /// It is only compared with 0.
    Sign,
    /// With what it is taken to point to, if it is converted to a pointer.
    Value(Option<Type>),
}

impl Usage {
    pub fn element(self) -> Option<Type> {
        if let Self::Value(element) = self { element } else { None }
    }
}

/// What the callee takes and gives.
struct Convention {
    callee: Callee,
    /// The function of the source, unless it is called through a pointer.
    routine: Option<RoutineId>,
    fixed: usize,
    is_variadic: bool,
    result: Type,
    always_gives_value: bool,
}

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn call(
        &mut self,
        call: &Term,
        callee: &Term,
        arguments: &[Term],
        usage: Usage,
    ) -> ExprId {
        let is_used = usage != Usage::Discarded;
        let Some(routine) = callee.as_routine() else {
            return self.call_through_pointer(call, callee, arguments, is_used);
        };
        if self.contract_of(routine).is_none()
            && let Some(result) = self.formatted_call(routine, call, arguments, usage)
        {
            return result;
        }
        match self.call_target(routine, arguments) {
            Target::Body(defined) => {
                let site = self.site_for(defined, routine, call.span, usage);
                let site = site.map(|site| self.writing_to(site, arguments.first()));
                let arguments = self.arguments(arguments);
                self.call_body(defined, site, call, arguments, is_used)
            }
            Target::External(external) => {
                self.call_external(external, routine, call, arguments, usage)
            }
        }
    }

    /// Evaluates from right to left, as gcc does.
    pub(super) fn arguments(&mut self, terms: &[Term]) -> Vec<Argument> {
        self.arguments_for(terms, Use::Address)
    }

    /// With [`Use::Access`], the callee is known to access what an argument takes the address of.
    pub(super) fn arguments_for(&mut self, terms: &[Term], used: Use) -> Vec<Argument> {
        let mut later = vec![Footprint::NOTHING];
        later.extend(terms.iter().scan(Footprint::NOTHING, |all, term| {
            *all = all.with(term.writes);
            Some(*all)
        }));
        let mut arguments = Vec::with_capacity(terms.len());
        for (term, later) in terms.iter().zip(later).rev() {
            let value = match &term.kind {
                TermKind::Address(place) if used == Use::Access => {
                    let address = self.locate_in_memory(place, used).address;
                    self.limit_size(address)
                }
                _ => self.value(term),
            };
            arguments
                .push(Argument { value: self.protect_value(value, term.ty, later), ty: term.ty });
        }
        arguments.reverse();
        self.watch_arguments(terms, &mut arguments);
        arguments
    }

    /// The caller may have declared the function with other types than it has, or with none.
    #[inline(never)]
    pub(super) fn call_body(
        &mut self,
        routine: RoutineId,
        site: Option<Rc<Site>>,
        call: &Term,
        mut arguments: Vec<Argument>,
        is_used: bool,
    ) -> ExprId {
        let body: Rc<Body> = self.module.routines[routine].body.clone().expect("it is defined");
        let mut parameters = body.parameters.iter().enumerate();
        // Old code gives the library an `int` for a size, and generated code does worse.
        let is_strict = site.is_none() && self.is_thorough();
        let can_pass = |from, to| self.can_pass(from, to) && !(is_strict && self.widens(from, to));
        let is_sound = parameters.all(|(position, &(_, ty))| {
            arguments.get(position).is_some_and(|it| can_pass(it.ty, ty))
        }) && (!is_used
            || self.types().is_void(body.result) && !self.types().is_aggregate(call.ty)
            || can_pass(body.result, call.ty));
        if !is_sound {
            let name = &self.module.routines[routine].name;
            let reason =
                format!("this call does not match the types that `{name}` is defined with");
            return self.unmodelled(call, &[], &reason, UnknownEffect::Everything);
        }
        for (argument, &(_, ty)) in arguments.iter_mut().zip(&body.parameters) {
            *argument = Argument { value: self.cast(argument.value, ty, call.span), ty };
        }
        let values: Vec<_> = arguments.iter().map(|argument| argument.value).collect();
        self.check_precondition(routine, &values, call.span);
        let convention = Convention {
            callee: Callee::Direct(self.function(routine, site)),
            routine: Some(routine),
            fixed: body.parameters.len(),
            is_variadic: body.rest.is_some(),
            result: body.result,
            always_gives_value: body.always_gives_value,
        };
        self.invoke(&convention, call, &arguments, is_used)
    }

    /// Whether a value of one type arrives as the same value where another is expected.
    fn can_pass(&self, from: Type, to: Type) -> bool {
        match (self.types().scalar(from), self.types().scalar(to)) {
            (Some(first @ Scalar::Float(_)), Some(second))
            | (Some(first), Some(second @ Scalar::Float(_))) => first == second,
            (None, None) => self.types().size(from) == self.types().size(to),
            (first, second) => first.is_some() && second.is_some(),
        }
    }

    /// Whether the receiver would read bytes that the sender of a value does not set.
    fn widens(&self, from: Type, to: Type) -> bool {
        let size = |ty| self.types().size(ty);
        size(to) > size(from).max(size(self.types().int))
    }

    #[inline(never)]
    fn call_through_pointer(
        &mut self,
        call: &Term,
        callee: &Term,
        arguments: &[Term],
        is_used: bool,
    ) -> ExprId {
        let target = self.value(callee);
        let target = self.protect(target, Footprint::of_all(arguments));
        let target = self.watch_target(target, call.span);
        let arguments = self.arguments(arguments);
        let (memory, never) = (Memory::through(target, callee.span), self.build.truth(false));
        self.check_fact(PointerFact::NotNull, &memory, call.span, false, never);
        self.check_fact(PointerFact::NotDangling, &memory, call.span, false, never);
        let reason = format!(
            "`{}` may point to no function of this program, or to one that takes other types",
            self.excerpt(callee.span)
        );
        let mismatch = self.check_at(CheckKind::Unsupported, call.span.into(), reason);
        if self.is_thorough() && self.frame.site.is_none() {
            self.expect_function(target, mismatch);
        }
        let signature = self
            .types()
            .pointee(callee.ty)
            .and_then(|ty| self.types().signature(ty))
            .expect("it is a function");
        let convention = Convention {
            callee: Callee::Pointer { target, mismatch },
            routine: None,
            fixed: signature.parameters.as_ref().map_or(arguments.len(), Vec::len),
            is_variadic: signature.is_variadic,
            result: signature.result,
            always_gives_value: false,
        };
        let candidates = self.contracted_targets(&convention, &arguments);
        if candidates.is_empty() {
            return self.invoke(&convention, call, &arguments, is_used);
        }
        let (result, done) = (self.temporary(self.scalar(call.ty)), self.new_node());
        for candidate in candidates.into_iter().map(Some).chain([None]) {
            let next = self.new_node();
            let value = match candidate {
                Some(routine) => {
                    self.call_if_target(routine, target, next, call, &arguments, is_used)
                }
                None => self.invoke(&convention, call, &arguments, is_used),
            };
            if is_used {
                self.emit(Statement::Assign(result, value));
            }
            self.go_to(done);
            self.resume(next);
        }
        self.resume(done);
        self.read_variable(result)
    }

    /// The functions with contracts that a pointer may call with these arguments.
    fn contracted_targets(
        &self,
        convention: &Convention,
        arguments: &[Argument],
    ) -> Vec<RoutineId> {
        let given = || arguments[..convention.fixed].iter().map(|it| self.build.ty(it.value));
        let takes_them = |&routine: &RoutineId| {
            let signature = self.types().signature(self.module.routines[routine].ty);
            let parameters = signature.and_then(|signature| signature.parameters.clone());
            parameters.is_none_or(|types| types.into_iter().map(|ty| self.scalar(ty)).eq(given()))
        };
        self.contracts.addressed.iter().copied().filter(takes_them).collect()
    }

    /// Calls a function by its name if a pointer points to it, so that its contract applies.
    fn call_if_target(
        &mut self,
        routine: RoutineId,
        target: ExprId,
        otherwise: NodeId,
        call: &Term,
        arguments: &[Argument],
        is_used: bool,
    ) -> ExprId {
        let (address, then) = (self.function_address(routine, call.span), self.new_node());
        let is_it = self.build.compare(Comparison::Equal, target, address);
        self.branch_on(is_it, then, otherwise);
        self.resume(then);
        match self.target(routine) {
            Target::Body(defined) => {
                let site = self.site_for(defined, routine, call.span, Usage::Value(None));
                self.call_body(defined, site, call, arguments.to_vec(), is_used)
            }
            Target::External(_) => {
                let name = self.module.routines[routine].name.clone();
                self.call_undefined(routine, name, call, arguments)
            }
        }
    }

    /// A callback that an entry is given may do anything, and so may a jump into data. Both look
    /// like pointers to blocks that have a size.
    fn expect_function(&mut self, target: ExprId, check: CheckId) {
        let size = self.build.exprs.add(self.build.address, ExprKind::BlockSize(target));
        let (is_foreign, foreign, known) =
            (self.build.is_nonzero(size), self.new_node(), self.new_node());
        self.branch_on(is_foreign, foreign, known);
        self.resume(foreign);
        self.emit(Statement::Unsupported { check, effect: UnknownEffect::Memory });
        self.flow_into(known);
    }

    fn invoke(
        &mut self,
        convention: &Convention,
        call: &Term,
        given: &[Argument],
        is_used: bool,
    ) -> ExprId {
        let &Convention { callee, routine, fixed, is_variadic, result, always_gives_value } =
            convention;
        let record = self.types().is_aggregate(result).then(|| self.temporary_object(result));
        let mut arguments: Vec<_> =
            record.into_iter().chain(given[..fixed].iter().map(|it| it.value)).collect();
        if is_variadic {
            arguments.push(self.pack(&given[fixed..], call));
        }
        let ty = self.scalar(if self.types().is_void(result) { call.ty } else { result });
        let result = (is_used && record.is_none()).then(|| self.temporary(ty));
        let span = self.frame.site.as_ref().map_or(call.span, |site| site.span);
        let called = routine.map(|routine| (routine, given.iter().map(|it| it.value).collect()));
        self.note_call(callee, called, span);
        self.emit(Statement::Call { result, callee, arguments, span });
        let Some(result) = result else { return record.unwrap_or_else(|| self.no_value()) };
        let is_model = matches!(callee, Callee::Direct(id) if self.program.functions[id].origin == Origin::Model);
        if !is_model && (!always_gives_value || self.types().is_void(convention.result)) {
            self.check_written(
                result,
                call.span,
                "returns a value",
                "ends without returning a value, but its value is used",
            );
        }
        let value = self.read_variable(result);
        self.cast(value, call.ty, call.span)
    }

    /// Puts variadic arguments in a block, each at a multiple of the size of a pointer.
    fn pack(&mut self, arguments: &[Argument], call: &Term) -> ExprId {
        let size = arguments.iter().map(|argument| self.types().argument_slot(argument.ty)).sum();
        let byte = self.module.types.char();
        let ty = self.module.types.array_of(byte, Length::Fixed(size));
        let (block, mut offset) = (self.temporary_object(ty), 0);
        for argument in arguments {
            let address = self.build.member(block, offset);
            self.write(
                Location::Memory(Memory::named(address, call.span)),
                argument.ty,
                argument.value,
            );
            offset += self.types().argument_slot(argument.ty);
        }
        block
    }
}
