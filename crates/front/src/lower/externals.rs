//! What a function's name stands for, and calls of those that have no body to run.

use invar_base::Int;
use invar_ir::arithmetic::fits;
use invar_ir::{
    CheckKind, Comparison, Exit, ExprId, ExprKind, Failure, InputId, InputSite, InputSource,
    Scalar, Span, Statement, UnknownEffect,
};
use invar_report::WarningKind;

use super::Lowerer;
use super::calls::{Argument, Usage};
use super::conditions::Demand;
use super::places::Memory;
use crate::Purpose;
use crate::library::canonical_name;
use crate::module::{self, Provision, Side};
use crate::tree::{Footprint, Intrinsic, RoutineId, Term, TermKind};
use crate::types::Type;

pub enum Target {
    /// The user's own definition, or a model.
    Body(RoutineId),
    External(External),
}

pub enum External {
    ReachError,
    /// What glibc's `assert` calls when its condition is false.
    AssertionFailure,
    Intrinsic(Intrinsic),
    /// `monitor_fail`, in a monitor.
    MonitorFailure,
    Nondeterministic,
    /// The textbook's `rand(a, b)`.
    Range,
    Unmodelled {
        effect: UnknownEffect,
        reason: String,
    },
    Undefined,
}

impl Lowerer<'_, '_> {
    pub(super) fn provision(&mut self, name: &str) -> Provision {
        self.module.provision(name).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            Provision::Nothing
        })
    }

    /// Whether `exit` has functions to run.
    pub(super) fn uses_exit_handlers(&self) -> bool {
        matches!(self.module.external(Side::User, "atexit"), Some(module::External::Routine(id))
            if self.module.routines[id].is_referenced && self.module.routines[id].body.is_none())
    }

    pub(super) fn target(&mut self, id: RoutineId) -> Target {
        let id = self.module.routines[id].alias.unwrap_or(id);
        let routine = &self.module.routines[id];
        Target::External(match canonical_name(&routine.name) {
            // To another property it is a function like any other, which may well return.
            "reach_error" | "__VERIFIER_error"
                if routine.body.is_none()
                    || self.options.property.is_none()
                    || self.makes(CheckKind::ReachError) =>
            {
                External::ReachError
            }
            _ if routine.body.is_some() => return Target::Body(id),
            "monitor_fail" if routine.side != Side::User => External::MonitorFailure,
            "assert" | "__VERIFIER_assert" => External::Intrinsic(Intrinsic::Assert),
            "assume" | "__VERIFIER_assume" => External::Intrinsic(Intrinsic::Assume),
            "__assert_fail" | "__assert_perror_fail" | "__assert" => External::AssertionFailure,
            "alloca" => External::Intrinsic(Intrinsic::AllocateOnStack),
            "abort" => External::Intrinsic(Intrinsic::Abort),
            "exit" if !self.uses_exit_handlers() => External::Intrinsic(Intrinsic::Exit),
            _ if self.contract_of(id).is_some() => External::Undefined,
            name if name == "unknown" || name.starts_with("__VERIFIER_nondet_") => {
                External::Nondeterministic
            }
            _ => {
                let name = routine.name.clone();
                let is_reserved = ["__builtin_", "__sync_", "__atomic_"]
                    .iter()
                    .any(|prefix| name.starts_with(prefix));
                let is_standard = routine.is_standard || is_reserved;
                match self.provision(&name) {
                    Provision::Model(module::External::Routine(model))
                        if self.module.routines[model].body.is_some() =>
                    {
                        return Target::Body(model);
                    }
                    Provision::Unmodelled { effect, reason } => {
                        External::Unmodelled { effect, reason }
                    }
                    _ if is_standard => External::Unmodelled {
                        effect: UnknownEffect::Everything,
                        reason: format!("Invar has no model of `{name}`"),
                    },
                    _ if self.purpose == Purpose::Run => External::Unmodelled {
                        effect: UnknownEffect::Memory,
                        reason: format!("`{name}` has no body to run"),
                    },
                    _ => External::Undefined,
                }
            }
        })
    }

    /// The target of a call with these arguments.
    pub(super) fn call_target(&mut self, id: RoutineId, arguments: &[Term]) -> Target {
        let routine = &self.module.routines[id];
        let is_range = routine.name == "rand" && routine.body.is_none() && arguments.len() == 2;
        if is_range { Target::External(External::Range) } else { self.target(id) }
    }

    pub(super) fn may_run_user_code(&self, callee: &Term) -> bool {
        callee.as_routine().is_none_or(|id| self.module.routines[id].body.is_some())
    }

    /// The span of a term that only calls `__assert_fail`.
    pub(super) fn failed_assertion(&mut self, term: &Term) -> Option<Span> {
        let TermKind::Call { callee, arguments } = &term.unconverted().kind else { return None };
        let is_failure = matches!(
            self.target(callee.as_routine()?),
            Target::External(External::AssertionFailure)
        );
        (is_failure && !arguments.iter().any(Term::has_effects)).then_some(term.span)
    }

    #[inline(never)]
    pub(super) fn call_external(
        &mut self,
        external: External,
        routine: RoutineId,
        call: &Term,
        arguments: &[Term],
        usage: Usage,
    ) -> ExprId {
        let name = self.module.routines[routine].name.clone();
        if self.contract_of(routine).is_some() && !matches!(external, External::Undefined) {
            let message = format!("the contract of `{name}` is not used: Invar knows what it does");
            let span = self.module.routines[routine].span;
            self.warn(WarningKind::UnsupportedAnnotation, &name, span, message);
        }
        let is_scalar = |term: &Term| self.types().scalar(term.ty).is_some();
        let is_whole = |term: &Term| self.types().is_integer(term.ty);
        match (external, arguments) {
            (External::ReachError, _) => {
                self.arguments(arguments);
                self.fail(
                    CheckKind::ReachError,
                    call.span,
                    format!("`{name}()` is never called"),
                    format!("`{name}()` is called"),
                );
            }
            (External::MonitorFailure, _) => {
                if self.fail_monitor(arguments).is_none() {
                    let message = "`monitor_fail` takes a string literal, and then scalars".into();
                    self.error.get_or_insert(self.module.error(call.span, message, None));
                }
            }
            (External::AssertionFailure, _) => {
                let text = arguments.first().and_then(|text| self.module.literal_text(text));
                let subject = text.map_or("the assertion".into(), |text| format!("`{text}`"));
                arguments
                    .iter()
                    .rev()
                    .filter(|term| term.has_effects())
                    .for_each(|term| self.discard(term));
                self.fail(
                    CheckKind::Assertion,
                    call.span,
                    format!("{subject} holds"),
                    format!("{subject} is false"),
                );
            }
            (External::Intrinsic(Intrinsic::Assume), [condition, ..]) if is_scalar(condition) => {
                self.arguments(&arguments[1..]);
                self.demand(condition, Demand::Assume);
            }
            (External::Intrinsic(Intrinsic::Assert), [condition, ..]) if is_scalar(condition) => {
                self.arguments(&arguments[1..]);
                self.demand(condition, Demand::Assert(call.span, condition.span));
            }
            (External::Intrinsic(Intrinsic::AllocateOnStack), [size])
                if is_whole(size) && self.scalar(call.ty) == Scalar::Pointer =>
            {
                return self.intrinsic(Intrinsic::AllocateOnStack, call, arguments, usage);
            }
            (External::Intrinsic(ending @ (Intrinsic::Abort | Intrinsic::Exit)), _) => {
                let status = self.arguments(arguments).first().map(|status| status.value);
                if ending == Intrinsic::Exit {
                    self.watch_exit(status, call.span, None);
                    self.note_exit();
                }
                self.close(Exit::Halt(status.filter(|&status| self.build.ty(status).is_integer())));
            }
            (External::Nondeterministic, [to, size])
                if name == "__VERIFIER_nondet_memory"
                    && self.types().pointee(to.ty).is_some()
                    && is_whole(size) =>
            {
                let arguments = self.arguments(arguments);
                let (to, length) = (
                    arguments[0].value,
                    self.build.convert(arguments[1].value, self.build.address),
                );
                self.check_access(&Memory::through(to, call.span), length, call.span, true);
                let source = InputSource::Written(name.clone(), 0);
                let input = self.input_site(Scalar::unsigned(8), None, source, call.span);
                self.emit(Statement::Havoc { to, length: Some(length), input });
            }
            (External::Nondeterministic, _) => {
                self.arguments(arguments);
                return self.any_value(call, InputSource::Result(name));
            }
            (External::Range, [least, greatest])
                if [least, greatest, call].into_iter().all(is_whole) =>
            {
                let ends = self.arguments(arguments);
                return self.input_between(
                    self.scalar(call.ty),
                    ends[0].value,
                    ends[1].value,
                    InputSource::Result(name),
                    call.span,
                );
            }
            (External::Undefined, _) => {
                let arguments = self.arguments(arguments);
                return self.call_undefined(routine, name, call, &arguments);
            }
            (External::Unmodelled { effect, reason }, _) => {
                let result = self.unmodelled(call, arguments, &reason, effect);
                if self.module.routines[routine].never_returns {
                    self.close(Exit::Halt(None));
                }
                return result;
            }
            _ => {
                return self.unmodelled(
                    call,
                    arguments,
                    &format!("`{name}` cannot take these arguments"),
                    UnknownEffect::Nothing,
                );
            }
        }
        match self.types().scalar(call.ty) {
            Some(ty) => self.build.zero(ty),
            None => self.any_value(call, InputSource::Result(name)),
        }
    }

    /// A call that must not be reached, and that ends the execution whether or not that is checked.
    fn fail(&mut self, kind: CheckKind, span: Span, claim: String, failure: String) {
        let never = self.build.truth(false);
        self.show_check(kind, span.into(), never, |_: &mut Lowerer| {
            (claim, Failure::Plain(failure))
        });
        self.close(Exit::Halt(None));
    }

    pub(super) fn call_undefined(
        &mut self,
        routine: RoutineId,
        name: String,
        call: &Term,
        arguments: &[Argument],
    ) -> ExprId {
        let named = self.module.routines[routine].alias.unwrap_or(routine);
        if let Err(error) = self.module.check_ghost_prototype(named) {
            self.error.get_or_insert(error);
        }
        self.hand_out(arguments);
        if self.contract_of(named).is_some() {
            return self.call_by_contract(named, call, arguments);
        }
        let written = self.havoc_arguments(&name, arguments, call.span, true);
        let never_returns = self.module.routines[routine].never_returns;
        let effect = match (never_returns, self.types().is_void(call.ty), !written) {
            (true, ..) => "ends the execution",
            (_, true, true) => "does nothing",
            (_, true, false) => "may write through its pointer arguments, and does nothing else",
            (_, false, true) => "returns any value, and does nothing else",
            (_, false, false) => "returns any value, and may write through its pointer arguments",
        };
        self.note_assumption(format!("`{name}`, which has no body, {effect}"));
        if never_returns {
            self.close(Exit::Halt(None));
        }
        self.any_value(call, InputSource::Result(name))
    }

    /// A function with no body may give back the address of a local that it was given. The IR has
    /// no call to show that the address got out, so it is put in a variable.
    fn hand_out(&mut self, arguments: &[Argument]) {
        for &Argument { value, .. } in arguments {
            if let ExprKind::Object(object) = self.build.exprs[self.build.base(value)].kind
                && let invar_ir::ObjectStorage::Local(_) = self.program.objects[object].storage
            {
                let holder = self.temporary(Scalar::Pointer);
                self.emit(Statement::Assign(holder, self.build.base(value)));
            }
        }
    }

    /// Writes through the pointers that a function with no body may write through, and says whether
    /// there are any. With `is_noted`, each write is held against the frames.
    pub(super) fn havoc_arguments(
        &mut self,
        name: &str,
        arguments: &[Argument],
        span: Span,
        is_noted: bool,
    ) -> bool {
        let is_writable = |ty: Type| {
            let target = self.types().pointee(ty).filter(|_| self.options.property.is_none());
            target.is_some_and(|target| {
                !self.types().is_read_only(target) && !self.types().is_function(target)
            })
        };
        let written = (0..).zip(arguments).filter(|(_, argument)| is_writable(argument.ty));
        let mut written: Vec<_> = written.map(|(position, it)| (position, it.value)).collect();
        for (_, pointer) in &mut written {
            *pointer = self.protect(*pointer, Footprint::MEMORY);
        }
        for &(position, to) in &written {
            if is_noted {
                self.note_memory_write(to, None, false, span);
            }
            let source = InputSource::Written(name.into(), position);
            let input = self.input_site(Scalar::unsigned(8), None, source, span);
            self.emit(Statement::Havoc { to, length: None, input });
        }
        !written.is_empty()
    }

    /// An input that is named after the call at `span`, or after the user's call of a model.
    pub(super) fn input_site(
        &mut self,
        ty: Scalar,
        range: Option<(Int, Int)>,
        source: InputSource,
        span: Span,
    ) -> InputId {
        let span = self.frame.site.as_ref().map_or(span, |site| site.span);
        // A monitor is not in the program that a harness is compiled with.
        let source = if self.inserted().is_some() { InputSource::Environment } else { source };
        let range = range.filter(|range| Some(range) != ty.range().as_ref());
        self.program.inputs.push(InputSite { ty, range, source, name: self.excerpt(span), span })
    }

    pub(super) fn input(
        &mut self,
        ty: Scalar,
        range: Option<(Int, Int)>,
        source: InputSource,
        span: Span,
    ) -> ExprId {
        let (site, variable) = (self.input_site(ty, range, source, span), self.temporary(ty));
        self.emit(Statement::Input(variable, site));
        self.read_variable(variable)
    }

    pub(super) fn input_between(
        &mut self,
        ty: Scalar,
        least: ExprId,
        greatest: ExprId,
        source: InputSource,
        span: Span,
    ) -> ExprId {
        let ends = self.build.as_int(least).cloned().zip(self.build.as_int(greatest).cloned());
        let is_range = |(low, high): &(Int, Int)| low <= high && fits(ty, low) && fits(ty, high);
        if let Some(range) = ends.filter(is_range) {
            return self.input(ty, Some(range), source, span);
        }
        let value = self.input(ty, None, source, span);
        for (low, high) in [(least, value), (value, greatest)] {
            let holds = match ty.is_integer() {
                true => self.build.compare_exactly(Comparison::LessOrEqual, low, high),
                false => self.build.compare(Comparison::LessOrEqual, low, high),
            };
            self.assume(holds);
        }
        value
    }
}
