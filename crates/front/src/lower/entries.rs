//! Where executions start, and the state that they start in.

use invar_ir::{
    Access, BinaryOp, Callee, CheckKind, Comparison, Entry, Exit, ExprId, Failure, FunctionId,
    InputSource, Lifetime, Origin, Place, Scalar, Span, Statement, UnknownEffect,
};
use invar_report::Diagnostic;

use super::Lowerer;
use super::calls::{Argument, Usage};
use super::externals::Target;
use crate::Purpose;
use crate::module::{External, Outcome, Provision, Side};
use crate::syntax::nearest;
use crate::tree::{GlobalId, Local, RoutineId, Term, TermKind};

/// The most arguments that `main` gets where it reads them, and the most characters in each.
const MOST_ARGUMENTS: u32 = 1000;
const LONGEST_ARGUMENT: u32 = 4095;
/// The one object of the library that a program names, and that its other functions may have set.
const ERRNO: &str = "__invar_errno";

impl Lowerer<'_, '_> {
    pub(super) fn lower_entries(&mut self) -> Outcome<()> {
        let mut defined = Vec::new();
        for id in self.module.routines.indices() {
            if self.module.routines[id].body.is_some()
                && !self.is_model(id)
                && matches!(self.target(id), Target::Body(_))
            {
                defined.push(id);
            }
        }
        for routine in &self.module.routines {
            if routine.is_replaceable
                && routine.is_referenced
                && routine.body.is_none()
                && routine.alias.is_none()
            {
                let reason = format!(
                    "Invar cannot tell whether the weak function `{}` exists",
                    routine.name
                );
                self.module.obstacles.push((routine.span, reason));
            }
        }
        self.refuse_assembler_aliases();
        let subjects = self.subjects(&defined)?;
        self.monitors.subjects = subjects.clone();
        self.expose_globals(&subjects);
        let constructors = self.constructors();
        let shown = defined.iter().filter(|_| self.is_thorough() && self.options.entry.is_none());
        for routine in
            subjects.iter().chain(shown).chain(&constructors).copied().collect::<Vec<_>>()
        {
            self.function(routine, None);
        }
        // Which globals an entry must choose is known only once all code has been seen.
        self.drain_queue();
        let has_others = subjects.iter().any(|&id| self.module.routines[id].name != "main");
        let (name, span) = ("choice of globals", self.module.routines[subjects[0]].span);
        let any_state =
            has_others.then(|| self.add_function(name.into(), Origin::Generated, span, None));
        for routine in subjects {
            let entry = self.start(routine, &constructors, any_state);
            self.program.entries.push(entry);
        }
        self.drain_queue();
        self.complete_contracts();
        any_state.into_iter().for_each(|function| self.any_state(function));
        Ok(())
    }

    fn subjects(&self, defined: &[RoutineId]) -> Outcome<Vec<RoutineId>> {
        let routines = &self.module.routines;
        let named = |name: &str| defined.iter().copied().find(|&id| routines[id].name == name);
        let chosen = self.options.entry.as_deref().filter(|_| self.purpose == Purpose::Verify);
        let refuse = |message, help| {
            Box::new(Diagnostic { message, location: None, help, source_line: None })
        };
        if let Some(name) = chosen.or((!self.is_thorough()).then_some("main")) {
            return named(name).map(|id| vec![id]).ok_or_else(|| {
                let help = nearest(name, defined.iter().map(|&id| &*routines[id].name));
                refuse(
                    format!("the program defines no function `{name}` to start from"),
                    help.map(|name| format!("did you mean `{name}`?")),
                )
            });
        }
        let main = named("main");
        let is_entry = |&id: &RoutineId| {
            let routine = &routines[id];
            let has_contract = !routine.contract.is_empty();
            Some(id) != main && (has_contract || main.is_none() && !routine.is_static)
        };
        let mut subjects: Vec<_> =
            main.into_iter().chain(defined.iter().copied().filter(is_entry)).collect();
        // With only static functions, "all proved" would say nothing of any of them.
        if subjects.is_empty() {
            subjects = defined.to_vec();
        }
        match subjects.is_empty() {
            true => Err(refuse(
                "the program defines no function".into(),
                Some("write `int main(void) { ... }`".into()),
            )),
            false => Ok(subjects),
        }
    }

    fn constructors(&self) -> Vec<RoutineId> {
        let mut constructors = self.module.constructors.clone();
        constructors.retain(|&(_, id)| self.module.routines[id].body.is_some());
        constructors.sort_by_key(|&(priority, id)| (priority, self.module.routines[id].span));
        constructors.into_iter().map(|(_, id)| id).collect()
    }

    fn start(
        &mut self,
        routine: RoutineId,
        constructors: &[RoutineId],
        any_state: Option<FunctionId>,
    ) -> Entry {
        let subject = self.function(routine, None);
        let source = &self.module.routines[routine];
        let (name, span, body) =
            (source.name.clone(), source.span, source.body.clone().expect("it is defined"));
        let is_main = name == "main";
        let start = self.add_function(format!("start of {name}"), Origin::Generated, span, None);
        self.open_frame(start, None);
        self.report_in(subject, |this| {
            for (span, reason) in this.module.obstacles.clone() {
                this.unsupported(span, reason, UnknownEffect::Everything);
            }
            if is_main {
                this.check_initializers();
            }
        });
        match any_state.filter(|_| !is_main) {
            Some(function) => self.emit(Statement::Call {
                result: None,
                callee: Callee::Direct(function),
                arguments: Vec::new(),
                span,
            }),
            None => self.choose_globals(true, &InputSource::Global),
        }

        let locals = &body.declarations.locals;
        let parameters: Vec<&Local> =
            body.parameters.iter().map(|&(local, _)| &locals[local]).collect();
        let known = if is_main { self.command_line(&parameters, span) } else { Vec::new() };
        let arguments = self.allowed_arguments(routine, subject, &body, known);
        let types = body.parameters.iter().map(|&(_, ty)| ty);
        let mut arguments: Vec<_> = arguments
            .into_iter()
            .zip(types)
            .map(|(value, ty)| self.cast(value, ty, span))
            .collect();
        if self.types().is_aggregate(body.result) {
            arguments.insert(0, self.temporary_object(body.result));
        }
        if body.rest.is_some() {
            arguments.push(self.input(
                Scalar::Pointer,
                None,
                InputSource::Parameter(parameters.len() as u32),
                span,
            ));
        }

        self.watch_start(subject, span);
        for &constructor in constructors.iter().filter(|_| is_main) {
            self.call_from_start(constructor, subject, Vec::new(), span);
        }
        // The result of another entry is its caller's, and cannot leak.
        let result = self.types().scalar(body.result).map(|ty| self.temporary(ty));
        self.note_call(Callee::Direct(subject), None, span);
        self.emit(Statement::Call { result, callee: Callee::Direct(subject), arguments, span });
        if is_main {
            let status = result.map(|result| self.read_variable(result));
            self.watch_end(routine, subject, status);
            self.exit_with(status, subject, span);
        } else {
            self.watch_end(routine, subject, None);
            self.program.functions[start].result =
                result.map(|result| self.program.variables[result].ty);
            let value = result.filter(|&result| {
                self.program.variables[result].ty == Scalar::Pointer && body.always_gives_value
            });
            let value = value.map(|result| self.read_variable(result));
            self.close(Exit::Return(value));
        }
        self.close_frame();
        Entry { start, subject }
    }

    /// Makes the checks of a start function count as those of a function that the user wrote.
    fn report_in<T>(&mut self, function: FunctionId, work: impl FnOnce(&mut Self) -> T) -> T {
        let start = std::mem::replace(&mut self.frame.id, function);
        let result = work(self);
        self.frame.id = start;
        result
    }

    fn call_from_start(
        &mut self,
        routine: RoutineId,
        main: FunctionId,
        arguments: Vec<Argument>,
        span: Span,
    ) {
        let site =
            self.report_in(main, |this| this.site_for(routine, routine, span, Usage::Discarded));
        self.call_body(
            routine,
            site,
            &Term::new(TermKind::Operand, self.types().void, span),
            arguments,
            false,
        );
    }

    fn exit_with(&mut self, status: Option<ExprId>, main: FunctionId, span: Span) {
        let int = self.types().int;
        let status = status.filter(|&status| self.build.ty(status).is_integer());
        let status = status.unwrap_or_else(|| self.build.zero(self.scalar(int)));
        if self.uses_exit_handlers()
            && let Provision::Model(External::Routine(exit)) = self.provision("exit")
        {
            self.call_from_start(exit, main, vec![Argument { value: status, ty: int }], span);
        }
        self.close(Exit::Halt(Some(status)));
    }

    /// gcc lets a static initialiser wrap, and a plain run does too.
    fn check_initializers(&mut self) {
        let images = self.module.globals.iter().filter_map(|global| global.initial.as_ref());
        let overflow = images.filter_map(|image| image.overflow).min_by_key(|&(span, _)| span);
        let Some((span, ty)) = overflow.filter(|_| self.purpose == Purpose::Verify) else { return };
        let (operation, ty, never) =
            (self.excerpt(span), self.types().spell(ty), self.build.truth(false));
        self.check(CheckKind::Overflow, span.into(), never, |_: &mut Lowerer| {
            (
                format!("`{operation}` fits in `{ty}`"),
                Failure::Plain(format!("`{operation}` does not fit in `{ty}`")),
            )
        });
    }

    /// Fills the function that chooses the globals for all entries other than `main`.
    fn any_state(&mut self, function: FunctionId) {
        self.open_frame(function, None);
        self.choose_globals(false, &InputSource::Global);
        self.close(Exit::Return(None));
        self.close_frame();
    }

    /// Whether a global has any value at an entry other than `main`.
    pub(super) fn is_any_on_entry(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        let is_shared = global.side == Side::User || global.name.as_deref() == Some(ERRNO);
        !global.is_defined || is_shared && !self.module.is_read_only(id)
    }

    /// An object that no file defines is arbitrary. So is all that can change, except at `main`.
    pub(super) fn choose_globals(&mut self, is_main: bool, source: &InputSource) {
        for (id, place) in self.globals.clone() {
            let global = &self.module.globals[id];
            if global.is_defined && is_main || !self.is_any_on_entry(id) {
                continue;
            }
            let (name, span) = (global.name.clone(), global.span);
            if let Some(name) = name.filter(|_| !global.is_defined) {
                self.note_assumption(format!(
                    "`{name}`, which no file defines, starts with any value"
                ));
            }
            let statement = match place {
                Place::Variable(variable) => {
                    let ty = self.program.variables[variable].ty;
                    Statement::Input(variable, self.input_site(ty, None, source.clone(), span))
                }
                Place::Object(object) => {
                    let input = self.input_site(Scalar::unsigned(8), None, source.clone(), span);
                    Statement::Havoc { to: self.build.object(object), length: None, input }
                }
            };
            self.emit(statement);
        }
    }

    /// `argc`, `argv` and `envp`, if that is what the parameters of `main` are.
    fn command_line(&mut self, parameters: &[&Local], main: Span) -> Vec<ExprId> {
        let [count, list, ..] = parameters else { return Vec::new() };
        if !self.types().is_integer(count.ty) || self.types().pointee(list.ty).is_none() {
            return Vec::new();
        }
        let (ty, is_read) = (self.scalar(self.types().int), list.is_mentioned);
        let argc = match self.purpose == Purpose::Verify && (is_read || count.is_mentioned) {
            true => {
                self.note_assumption(
                    "`main` gets at least one argument, the name of the program".into(),
                );
                let most = if is_read { MOST_ARGUMENTS } else { i32::MAX as u32 };
                self.input(ty, Some((1.into(), most.into())), InputSource::Parameter(0), count.span)
            }
            false => self.build.int(ty, 1),
        };
        let mut values = vec![argc];
        for (position, list) in (1..).zip(&parameters[1..]) {
            if self.types().pointee(list.ty).is_none() {
                break;
            }
            let length = match position {
                1 => argc,
                _ if self.purpose == Purpose::Run || !list.is_mentioned => self.build.zero(ty),
                _ => {
                    let range = Some((0.into(), MOST_ARGUMENTS.into()));
                    self.input(ty, range, InputSource::Parameter(position), list.span)
                }
            };
            values.push(if list.is_mentioned {
                self.string_list(length, position, list, main)
            } else {
                self.no_value()
            });
        }
        values
    }

    /// A list of `count` strings that ends in a null pointer.
    fn string_list(
        &mut self,
        count: ExprId,
        position: u32,
        parameter: &Local,
        main: Span,
    ) -> ExprId {
        let (word, width) = (self.build.address, self.types().model.pointer_bytes());
        let (one, stride) = (self.build.int(word, 1), self.build.int(word, width));
        let count = self.build.convert(count, word);
        let slots = self.build.binary(BinaryOp::Add, count, one);
        let size = self.build.binary(BinaryOp::Multiply, slots, stride);
        let element = self.types().pointee(parameter.ty);
        let list = self.allocate(size, Lifetime::Call, main, element);
        let (counter, zero) = (self.temporary(word), self.build.zero(word));
        self.emit(Statement::Assign(counter, zero));
        let (index, access) = (self.read_variable(counter), Access::whole(Scalar::Pointer));
        let address = self.build.element(list, index, width.into());

        let [head, round, done] = [(); 3].map(|()| self.new_node());
        self.flow_into(head);
        let goes_on = self.build.compare(Comparison::Less, index, count);
        self.branch_on(goes_on, round, done);
        self.resume(round);
        let value = self.argument_string(position, parameter.span, main);
        self.emit(Statement::Store { address, access, value });
        let next = self.build.binary(BinaryOp::Add, index, one);
        self.emit(Statement::Assign(counter, next));
        self.go_to(head);
        self.resume(done);
        let value = self.no_value();
        self.emit(Statement::Store { address, access, value });
        list
    }

    fn argument_string(&mut self, position: u32, span: Span, main: Span) -> ExprId {
        let (word, byte, char) =
            (self.build.address, Scalar::unsigned(8), self.module.types.char());
        let source = InputSource::Parameter(position);
        let length = match self.purpose {
            Purpose::Run => self.build.zero(word),
            Purpose::Verify => {
                self.note_assumption(format!("`main` gets at most {MOST_ARGUMENTS} arguments, each of at most {LONGEST_ARGUMENT} characters"));
                self.input(word, Some((0.into(), LONGEST_ARGUMENT.into())), source.clone(), span)
            }
        };
        let one = self.build.int(word, 1);
        let size = self.build.binary(BinaryOp::Add, length, one);
        let text = self.allocate(size, Lifetime::Call, main, Some(char));
        let input = self.input_site(byte, None, source, span);
        self.emit(Statement::Havoc { to: text, length: Some(length), input });
        let (address, value) = (self.build.element(text, length, 1), self.build.zero(byte));
        self.emit(Statement::Store { address, access: Access::whole(byte), value });
        text
    }
}
