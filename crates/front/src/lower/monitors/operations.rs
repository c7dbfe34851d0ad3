//! The operations that monitors can watch, each shown to the instrumenter where it is lowered.

use invar_ir::{Access, Comparison, ExprId, FunctionId, Place, Span, Statement};

use super::{Operands, Watch};
use crate::library::canonical_name;
use crate::lower::Lowerer;
use crate::lower::calls::{Argument, Usage};
use crate::lower::externals::{External, Target};
use crate::lower::places::{Location, Memory};
use crate::monitoring::{Operand, Operation, OperationKind, ValueClass};
use crate::tree::{Body, Footprint, Intrinsic, RoutineId, Term, TermKind};
use crate::types::Type;

/// The watched call that is being lowered.
pub struct PendingCall {
    /// Tells its arguments from those of the built-in functions among them, until they are evaluated.
    terms: Option<*const [Term]>,
    /// Each with the function that a pointer must call for it to count.
    watches: Vec<(Watch, Option<RoutineId>)>,
}

/// What sets an operation apart from others of its kind.
#[derive(Default)]
struct Subject<'s> {
    names: &'s [&'s str],
    ty: Option<Type>,
    is_of_register: bool,
    is_one_case: bool,
    /// In a start function, the one that it calls.
    function: Option<FunctionId>,
}

impl Lowerer<'_, '_> {
    /// Nothing if nothing is inserted there.
    fn watch(&self, kind: OperationKind, span: Span, subject: &Subject) -> Option<Watch> {
        let (instrumenter, site) = (self.instrumenter()?, self.frame.site.as_ref());
        let own = (subject.function.unwrap_or(self.frame.id), span);
        let (function, span) = site.map_or(own, |site| (site.function, site.span));
        let ghosts = &self.module.ghosts;
        let earlier =
            &ghosts[..ghosts.partition_point(|it| (it.file, it.start) <= (span.file, span.start))];
        if earlier.last().is_some_and(|ghost| ghost.file == span.file && span.start < ghost.end) {
            return None;
        }
        let insertions = instrumenter.plan(&Operation {
            kind,
            span,
            function: &self.program.functions[function].name,
            names: subject.names,
            library: site.map(|site| site.name.as_str()),
            class: subject.ty.map_or(ValueClass::Other, |ty| self.class_of(ty)),
            is_of_register: subject.is_of_register,
            is_one_case: subject.is_one_case,
        });
        (!insertions.is_empty()).then(|| {
            let name = subject.names.first().copied().unwrap_or_default().into();
            Watch { insertions, function, span, name, operands: Operands::default(), guard: None }
        })
    }

    /// Makes the calls at an operation that takes no time.
    fn notify_of(
        &mut self,
        kind: OperationKind,
        span: Span,
        subject: &Subject,
        operands: Operands,
    ) {
        if let Some(watch) = self.watch(kind, span, subject) {
            let watch = Watch { operands, ..watch };
            [false, true].into_iter().for_each(|is_after| self.notify(&watch, is_after));
        }
    }

    fn watch_call(&self, routine: RoutineId, call: &Term, is_one_case: bool) -> Option<Watch> {
        let routines = &self.module.routines;
        let defined = &routines[routines[routine].alias.unwrap_or(routine)];
        let known =
            if defined.body.is_some() { &defined.name } else { canonical_name(&defined.name) };
        let names = &[routines[routine].name.as_str(), known];
        let subject = Subject { names, ty: Some(call.ty), is_one_case, ..Subject::default() };
        self.watch(OperationKind::Call, call.span, &subject)
    }

    fn watches_of(&mut self, call: &Term, callee: &Term) -> Vec<(Watch, Option<RoutineId>)> {
        let Some(routine) = callee.as_routine() else {
            let subject = Subject { ty: Some(call.ty), ..Subject::default() };
            let any = self.watch(OperationKind::Call, call.span, &subject).map(|it| (it, None));
            let called = self.types().pointee(callee.ty);
            let cases = (self.monitors.addressed.iter())
                .filter(|&&id| called.is_some_and(|ty| self.may_be_called_as(id, ty)))
                .filter_map(|&id| Some((self.watch_call(id, call, true)?, Some(id))));
            return any.into_iter().chain(cases).collect();
        };
        // The library's calls of its own functions are none of the user's, and an assertion is no call.
        let is_call = self.frame.site.is_none()
            && !matches!(
                self.target(routine),
                Target::External(
                    External::AssertionFailure
                        | External::Intrinsic(Intrinsic::Assert | Intrinsic::Assume)
                )
            );
        let watch = is_call.then(|| self.watch_call(routine, call, false)).flatten();
        watch.map(|watch| (watch, None)).into_iter().collect()
    }

    /// A call of a function that takes other types cannot be modelled, so it needs no monitor.
    fn may_be_called_as(&self, routine: RoutineId, ty: Type) -> bool {
        let passed = |ty| {
            let signature = self.types().signature(ty)?;
            let is_plain = !signature.is_variadic && !self.types().is_aggregate(signature.result);
            let parameters = signature.parameters.as_ref().filter(|_| is_plain)?;
            Some(Vec::from_iter(
                parameters.iter().map(|&ty| self.scalar(ty) == invar_ir::Scalar::Pointer),
            ))
        };
        passed(ty).zip(passed(self.module.routines[routine].ty)).is_none_or(|(a, b)| a == b)
    }

    #[inline(never)]
    pub(in crate::lower) fn watched_call(
        &mut self,
        call: &Term,
        callee: &Term,
        terms: &[Term],
        mut usage: Usage,
    ) -> ExprId {
        let Some(instrumenter) = self.instrumenter() else {
            return self.call(call, callee, terms, usage);
        };
        let watches = self.watches_of(call, callee);
        let insertions = watches.iter().flat_map(|(watch, _)| &watch.insertions);
        let needs_result = insertions.map(|it| &instrumenter.hooks()[it.hook]).any(|hook| {
            let asked = hook.questions.iter().map(|question| &question.0);
            hook.arguments.iter().chain(asked).any(|operand| *operand == Operand::Result)
        });
        let has_result = needs_result && self.class_of(call.ty) != ValueClass::Other;
        if has_result {
            usage = Usage::Value(usage.element());
        }
        let pending = (!watches.is_empty()).then_some(PendingCall { terms: Some(terms), watches });
        let outer = std::mem::replace(&mut self.frame.pending_call, pending);
        let mut result = self.call(call, callee, terms, usage);
        let pending = std::mem::replace(&mut self.frame.pending_call, outer);
        // A call that fails before its arguments are evaluated has nothing after it.
        for (mut watch, _) in
            pending.filter(|it| it.terms.is_none()).into_iter().flat_map(|it| it.watches)
        {
            if has_result {
                result = self.protect(result, Footprint::EVERYTHING);
                watch.operands.value = Some(Argument { value: result, ty: call.ty });
            }
            self.notify(&watch, true);
        }
        result
    }

    /// Takes note of the pointer that a call goes through.
    pub(in crate::lower) fn watch_target(&mut self, target: ExprId, span: Span) -> ExprId {
        let Some(mut pending) = self.frame.pending_call.take() else { return target };
        let target = self.protect(target, Footprint::EVERYTHING);
        for (watch, case) in &mut pending.watches {
            let address = case.map(|routine| self.function_address(routine, span));
            watch.guard = address.map(|it| self.build.compare(Comparison::Equal, target, it));
        }
        self.frame.pending_call = Some(pending);
        target
    }

    pub(in crate::lower) fn are_watched(&self, terms: &[Term]) -> bool {
        self.frame.pending_call.as_ref().is_some_and(|it| it.terms == Some(terms))
    }

    /// Makes the calls before a call, once it has its arguments.
    pub(in crate::lower) fn watch_arguments(&mut self, terms: &[Term], arguments: &mut [Argument]) {
        let is_it = self.are_watched(terms);
        let Some(mut pending) = self.frame.pending_call.take_if(|_| is_it) else { return };
        for argument in arguments.iter_mut() {
            argument.value = self.protect(argument.value, Footprint::MEMORY);
        }
        for (watch, _) in &mut pending.watches {
            watch.operands.arguments = arguments.to_vec();
            self.begin(watch);
        }
        pending.terms = None;
        self.frame.pending_call = Some(pending);
    }

    /// An access in the user's own code, to a part of the variable with this name.
    fn watch_access(
        &mut self,
        kind: OperationKind,
        location: Location,
        name: Option<&str>,
        (ty, span): (Type, Span),
    ) -> Option<Watch> {
        let memory = if let Location::Memory(memory) = location { Some(memory) } else { None };
        let (names, is_of_register) = (name.as_slice(), memory.is_none());
        let subject = Subject { names, ty: Some(ty), is_of_register, ..Subject::default() };
        let mut watch = self.watch(kind, span, &subject)?;
        watch.operands.address = memory.map(|memory| memory.address);
        watch.operands.size = Some(self.bytes_accessed(ty, memory.and_then(|it| it.first_bit)));
        Some(watch)
    }

    fn watch_term(
        &mut self,
        kind: OperationKind,
        location: Location,
        term: &Term,
    ) -> Option<Watch> {
        if self.instrumenter().is_none()
            || self.frame.site.is_some()
            || self.types().is_void(term.ty)
        {
            return None;
        }
        let name = match term.root().kind {
            TermKind::Local(local) => Some(self.body().declarations.locals[local].name.clone()?),
            TermKind::Global(global) => self.module.globals[global].name.clone(),
            _ => None,
        };
        self.watch_access(kind, location, name.as_deref(), (term.ty, term.span))
    }

    #[inline(never)]
    pub(in crate::lower) fn watched_read(&mut self, location: Location, term: &Term) -> ExprId {
        let Some(mut watch) = self.watch_term(OperationKind::Load, location, term) else {
            return self.read(location, term);
        };
        self.begin(&mut watch);
        let value = self.read(location, term);
        let value = self.protect(value, Footprint::MEMORY);
        watch.operands.value = Some(Argument { value, ty: term.ty });
        self.notify(&watch, true);
        value
    }

    /// Has `store` check and write a value, between the calls that go around that.
    fn around_store(
        &mut self,
        watch: Option<Watch>,
        (mut location, mut value): (Location, Argument),
        store: &mut dyn FnMut(&mut Self, Location, ExprId) -> ExprId,
    ) -> ExprId {
        let Some(mut watch) = watch else { return store(self, location, value.value) };
        location = self.protect_location(location, Footprint::MEMORY);
        value.value = self.protect(value.value, Footprint::MEMORY);
        watch.operands.value = Some(value);
        self.begin(&mut watch);
        let result = store(self, location, value.value);
        self.notify(&watch, true);
        result
    }

    #[inline(never)]
    pub(in crate::lower) fn watched_store(
        &mut self,
        (location, target): (Location, &Term),
        value: ExprId,
        store: &mut dyn FnMut(&mut Self, Location, ExprId) -> ExprId,
    ) -> ExprId {
        let watch = self.watch_term(OperationKind::Store, location, target);
        self.around_store(watch, (location, Argument { value, ty: target.ty }), store)
    }

    /// Writes one value of an initialiser of the variable with this name.
    pub(in crate::lower) fn write_initial(
        &mut self,
        location: Location,
        variable: Option<(&str, Span)>,
        value: Argument,
    ) {
        let watch = variable.filter(|_| self.frame.site.is_none()).and_then(|(name, span)| {
            self.watch_access(OperationKind::Store, location, Some(name), (value.ty, span))
        });
        self.around_store(watch, (location, value), &mut |this, location, written| {
            this.write(location, value.ty, written);
            written
        });
    }

    /// An access that a library function makes through a pointer.
    pub(in crate::lower) fn watch_library(
        &mut self,
        memory: &Memory,
        size: ExprId,
        is_write: bool,
    ) {
        let Some(site) = self.frame.site.as_ref().filter(|_| !memory.is_named) else { return };
        let kind = if is_write { OperationKind::Store } else { OperationKind::Load };
        let operands =
            Operands { address: Some(memory.address), size: Some(size), ..Operands::default() };
        self.notify_of(kind, site.span, &Subject::default(), operands);
    }

    pub(in crate::lower) fn watched_allocation(
        &mut self,
        size: ExprId,
        span: Span,
        allocate: &mut dyn FnMut(&mut Self, ExprId) -> ExprId,
    ) -> ExprId {
        let Some(mut watch) = self.watch(OperationKind::Allocation, span, &Subject::default())
        else {
            return allocate(self, size);
        };
        let size = self.build.convert(size, self.build.address);
        let size = self.protect(size, Footprint::MEMORY);
        watch.operands.size = Some(size);
        self.begin(&mut watch);
        let address = allocate(self, size);
        watch.operands.address = Some(address);
        self.notify(&watch, true);
        address
    }

    /// `free` checks and frees the pointer.
    pub(in crate::lower) fn watched_free(
        &mut self,
        address: ExprId,
        span: Span,
        free: &mut dyn FnMut(&mut Self),
    ) {
        let Some(mut watch) = self.watch(OperationKind::Free, span, &Subject::default()) else {
            return free(self);
        };
        watch.operands.address = Some(address);
        self.begin(&mut watch);
        free(self);
        self.notify(&watch, true);
    }

    pub(in crate::lower) fn watch_entry(&mut self, routine: RoutineId, body: &Body) {
        if self.instrumenter().is_none() || self.frame.site.is_some() {
            return;
        }
        let mut arguments = Vec::new();
        for &(local, _) in &body.parameters {
            let ty = body.declarations.locals[local].ty;
            let value = match self.local_place(local) {
                Place::Variable(variable) => self.read_variable(variable),
                Place::Object(object) => {
                    let address = self.build.object(object);
                    self.build.load(address, Access::whole(self.scalar(ty)))
                }
            };
            arguments.push(Argument { value, ty });
        }
        let operands = Operands { arguments, ..Operands::default() };
        let span = self.module.routines[routine].span;
        self.notify_of(OperationKind::Entry, span, &Subject::default(), operands);
    }

    /// Whether every return from a function ends the execution.
    fn is_outermost(&self, routine: RoutineId) -> bool {
        let source = &self.module.routines[routine];
        !source.is_referenced
            && self.monitors.subjects.contains(&routine)
            && !(source.name == "main" && self.uses_exit_handlers())
    }

    /// Gives what to return.
    pub(in crate::lower) fn watch_return(
        &mut self,
        value: Option<ExprId>,
        span: Span,
    ) -> Option<ExprId> {
        if self.instrumenter().is_none() || self.frame.site.is_some() {
            return value;
        }
        let (body, here) = (self.body(), self.frame.current);
        if body.closing_brace == span && !self.reaches(&|node, _| node == here) {
            return value;
        }
        let value = value.map(|value| self.protect(value, Footprint::MEMORY));
        let ty = body.result;
        // What a function does not return is any value.
        let result = value.or_else(|| {
            let unwritten = self.temporary(self.types().scalar(ty)?);
            self.emit(Statement::Unset(unwritten));
            Some(self.read_variable(unwritten))
        });
        let operands =
            Operands { value: result.map(|value| Argument { value, ty }), ..Operands::default() };
        self.notify_of(
            OperationKind::Return,
            span,
            &Subject { ty: Some(ty), ..Subject::default() },
            operands,
        );
        if self.frame.routine.is_some_and(|routine| self.is_outermost(routine)) {
            self.watch_exit(value.filter(|_| self.frame.is_main), span, None);
        }
        value
    }

    pub(in crate::lower) fn watch_start(&mut self, function: FunctionId, span: Span) {
        let subject = Subject { function: Some(function), ..Subject::default() };
        self.notify_of(OperationKind::Start, span, &subject, Operands::default());
    }

    /// After a start function's call. Only an entry that the user chose ends the execution if the
    /// program calls it too: any other leaves the rest to its callers.
    pub(in crate::lower) fn watch_end(
        &mut self,
        routine: RoutineId,
        function: FunctionId,
        result: Option<ExprId>,
    ) {
        let source = &self.module.routines[routine];
        let is_main = source.name == "main";
        let ends = if is_main { !self.uses_exit_handlers() } else { self.options.entry.is_some() };
        if ends && !self.is_outermost(routine) {
            self.watch_exit(result.filter(|_| is_main), source.span, Some(function));
        }
    }

    /// With no status it is 0.
    pub(in crate::lower) fn watch_exit(
        &mut self,
        status: Option<ExprId>,
        span: Span,
        function: Option<FunctionId>,
    ) {
        if self.instrumenter().is_none() {
            return;
        }
        let ty = self.types().int;
        let value = match status.filter(|&status| self.build.ty(status).is_integer()) {
            Some(status) => self.cast(status, ty, span),
            None => self.build.zero(self.scalar(ty)),
        };
        let operands = Operands { value: Some(Argument { value, ty }), ..Operands::default() };
        self.notify_of(
            OperationKind::Exit,
            span,
            &Subject { function, ..Subject::default() },
            operands,
        );
    }
}
