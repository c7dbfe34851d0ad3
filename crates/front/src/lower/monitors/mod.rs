//! Inserts calls to monitors.
//!
//! Each inserted call has one check, which stands for all that can fail inside it. A monitor's own
//! objects start afresh at every entry, as the library's do, and no frame speaks of them. So the
//! check of a monitor that has any carries [`Duty::Stateful`], which keeps contracts from standing
//! in for the code around it.

mod operands;
mod operations;

use std::rc::Rc;

use invar_ir::{
    CheckId, CheckKind, Duty, Exit, ExprId, Failure, FunctionId, InputSource, Scalar, Span,
    Statement,
};

use self::operands::Operands;
pub use self::operations::PendingCall;
use super::calls::Usage;
use super::checks::At;
use super::externals::{External, Target};
use super::{Lowerer, Site};
use crate::module::{Outcome, Side};
use crate::monitoring::{Hook, Insertion, Instrumenter, Part, Presence};
use crate::syntax::nearest;
use crate::tree::{Footprint, RoutineId, Term, TermKind};

#[derive(Default)]
pub struct Monitors<'m> {
    instrumenter: Option<&'m dyn Instrumenter>,
    /// The monitor of each hook.
    routines: Vec<Option<RoutineId>>,
    /// Whether each unit has objects that can change.
    has_state: Vec<bool>,
    /// The functions that a pointer may call.
    addressed: Vec<RoutineId>,
    /// The functions at which executions start.
    pub subjects: Vec<RoutineId>,
    /// What monitors may write of the program's, at any point of any expression.
    pub writes: Footprint,
    is_state_used: bool,
    /// Whether a monitor that has state is given a pointer.
    may_keep_pointers: bool,
}

/// The inserted call that a copy of a monitor serves.
#[derive(Clone, Copy)]
pub struct Inserted {
    check: CheckId,
    has_state: bool,
}

/// An operation at which something is inserted.
struct Watch {
    insertions: Vec<Insertion>,
    function: FunctionId,
    span: Span,
    /// The callee or the variable.
    name: String,
    operands: Operands,
    /// Whether a pointer calls the function that the insertions are for.
    guard: Option<ExprId>,
}

impl<'m> Lowerer<'m, '_> {
    /// Finds each hook's monitor, and from then on treats monitors as Invar's own code.
    pub(super) fn prepare_monitors(&mut self, instrumenter: &'m dyn Instrumenter) -> Outcome<()> {
        let addressed = self.addressed_routines();
        for id in self.module.routines.indices() {
            let routine = &self.module.routines[id];
            if !matches!(routine.side, Side::Monitor(_)) || !routine.is_referenced {
                continue;
            }
            let (name, span) = (routine.name.clone(), routine.span);
            let (message, help) = if addressed.contains(&id) {
                (format!("a monitor cannot take the address of `{name}`"), "call it by its name")
            } else if let Target::External(External::Undefined) = self.target(id) {
                let help = "a monitor can call other monitors and the library, but not the program";
                (format!("the monitors do not define `{name}`"), help)
            } else {
                continue;
            };
            return Err(self.module.error(span, message, Some(help.into())));
        }
        let hooks = 0..instrumenter.hooks().len();
        let routines = hooks.map(|hook| self.find_monitor(instrumenter, hook));
        let routines: Vec<_> = routines.collect::<Outcome<_>>()?;
        let bodies = routines.iter().filter_map(|&id| self.module.routines[id?].body.as_ref());
        let mut targets =
            bodies.flat_map(|body| &body.parameters).filter_map(|it| self.types().pointee(it.1));
        let may_write =
            !self.module.borrowed.is_empty() || targets.any(|ty| !self.types().is_read_only(ty));
        let has_state = |unit| {
            let module = &*self.module;
            module.globals.iter_enumerated().any(|(id, global)| {
                global.side == Side::Monitor(unit) && global.is_defined && !module.is_read_only(id)
            })
        };
        self.monitors = Monitors {
            instrumenter: Some(instrumenter),
            routines,
            writes: if may_write { Footprint::MEMORY } else { Footprint::NOTHING },
            has_state: (0..instrumenter.units().len()).map(has_state).collect(),
            addressed: addressed.into_iter().collect(),
            ..Monitors::default()
        };
        for &file in &self.module.monitor_files {
            self.module.sources.files[file].is_built_in = true;
        }
        Ok(())
    }

    fn find_monitor(&self, from: &dyn Instrumenter, hook: usize) -> Outcome<Option<RoutineId>> {
        let Hook { unit, monitor: Some(name), arguments, .. } = &from.hooks()[hook] else {
            return Ok(None);
        };
        let refuse = |part, message, help| Err(Box::new(from.refuse(hook, part, message, help)));
        let defined = self.module.routines.iter_enumerated().filter_map(|(id, routine)| {
            let body = routine.body.as_ref().filter(|_| routine.side == Side::Monitor(*unit))?;
            Some((id, routine.name.as_str(), body))
        });
        let Some((id, _, body)) = defined.clone().find(|it| it.1 == name) else {
            let meant = nearest(name, defined.map(|it| it.1));
            let help = meant.map(|meant| format!("did you mean `{meant}`?"));
            return refuse(
                Part::Monitor,
                format!("the monitors define no function `{name}`"),
                help,
            );
        };
        if body.rest.is_some() || self.types().is_aggregate(body.result) {
            let message = format!("`{name}` takes `...` or returns a struct, as no monitor can");
            return refuse(Part::Monitor, message, None);
        }
        let (wanted, given) = (body.parameters.len(), arguments.len());
        if wanted != given {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!("`{name}` takes {wanted} argument{plural}, and is given {given}");
            return refuse(Part::Arguments, message, None);
        }
        Ok(Some(id))
    }

    /// Absent where nothing is inserted: in a formula, and in a monitor.
    fn instrumenter(&self) -> Option<&'m dyn Instrumenter> {
        self.monitors.instrumenter.filter(|_| !self.frame.is_pure && self.inserted().is_none())
    }

    pub(super) fn inserted(&self) -> Option<Inserted> {
        self.frame.site.as_ref()?.inserted
    }

    pub(super) fn is_in_stateful_monitor(&self) -> bool {
        self.inserted().is_some_and(|inserted| inserted.has_state)
    }

    pub(super) fn is_probing(&self) -> bool {
        self.monitors.instrumenter.is_some_and(|instrumenter| instrumenter.is_probing())
    }

    fn refuse_hook(&mut self, hook: usize, part: Part, message: String, help: Option<String>) {
        if let Some(instrumenter) = self.monitors.instrumenter.filter(|_| self.error.is_none()) {
            self.error = Some(Box::new(instrumenter.refuse(hook, part, message, help)));
        }
    }

    /// Makes the calls that go on one side of an operation.
    fn notify(&mut self, watch: &Watch, is_after: bool) {
        let Some(instrumenter) = self.monitors.instrumenter else { return };
        let hooks = instrumenter.hooks();
        for insertion in watch.insertions.iter().filter(|it| hooks[it.hook].is_after == is_after) {
            let (hook, done) = (&hooks[insertion.hook], self.new_node());
            watch.guard.into_iter().for_each(|guard| self.go_on_if(guard, done));
            for &(position, ticket) in &insertion.asked {
                if let Some(probe) = self.probe(watch, insertion.hook, hook, position) {
                    instrumenter.note_probe(ticket, probe);
                }
            }
            if insertion.presence == Presence::Perhaps {
                let is_made = self.either(watch.span);
                self.go_on_if(is_made, done);
            }
            self.call_monitor(watch, insertion, hook);
            self.flow_into(done);
        }
    }

    fn go_on_if(&mut self, condition: ExprId, otherwise: invar_ir::NodeId) {
        let then = self.new_node();
        self.branch_on(condition, then, otherwise);
        self.resume(then);
    }

    fn either(&mut self, span: Span) -> ExprId {
        self.input(Scalar::BOOL, None, InputSource::Environment, span)
    }

    fn call_monitor(&mut self, watch: &Watch, insertion: &Insertion, hook: &Hook) -> Option<()> {
        let routine = self.monitors.routines[insertion.hook]?;
        let (name, function, span) = (hook.monitor.clone()?, watch.function, watch.span);
        let arguments = self.monitor_arguments(watch, insertion.hook, hook, routine)?;
        let has_state = self.monitors.has_state[hook.unit];
        self.monitors.is_state_used |= has_state;
        self.monitors.may_keep_pointers |=
            has_state && arguments.iter().any(|it| self.types().pointee(it.ty).is_some());

        let operands = Operands { arguments: arguments.clone(), ..Operands::default() };
        let insertions = insertion.around.clone();
        let mut own = Watch { insertions, name: name.clone(), operands, guard: None, ..*watch };
        self.begin(&mut own);
        let claim = (hook.claim.clone())
            .unwrap_or_else(|| format!("the monitor `{name}` accepts `{}`", self.excerpt(span)));
        let check = self.monitor_check(function, span, claim);
        self.program.checks[check].duty = if has_state { Duty::Stateful } else { Duty::Plain };
        // A call that passes must run a check, or it would count as never reached.
        let holds = self.build.truth(true);
        self.emit_monitor_check(check, holds, Failure::Plain(String::new()));

        self.sites_made += 1;
        let (usage, inserted) = (Usage::Discarded, Some(Inserted { check, has_state }));
        let site =
            Site { number: self.sites_made, function, span, name, usage, room: None, inserted };
        let call = Term::new(TermKind::Operand, self.types().void, span);
        if insertion.presence != Presence::Never {
            self.call_body(routine, Some(Rc::new(site)), &call, arguments, false);
        }
        self.notify(&own, true);
        Some(())
    }

    fn monitor_check(&mut self, function: FunctionId, span: Span, claim: String) -> CheckId {
        let (kind, duty) = (CheckKind::Monitor, Duty::Plain);
        self.program.checks.push(invar_ir::Check {
            kind,
            function,
            span,
            extent: span,
            claim,
            duty,
        })
    }

    fn emit_monitor_check(&mut self, check: CheckId, holds: ExprId, failure: Failure) {
        let failure = self.program.failures.push(failure);
        self.emit(Statement::Check { check, holds, failure });
    }

    /// Makes a check inside a monitor a part of the inserted call's.
    pub(super) fn check_in_monitor(
        &mut self,
        Inserted { check, .. }: Inserted,
        at: At,
        holds: ExprId,
        (claim, failure): (String, Failure),
    ) {
        let name = self.frame.site.as_ref().map_or("", |site| &site.name);
        let failure = match failure {
            Failure::Assertion { condition } => {
                let message =
                    format!("the monitor `{name}` finds `{}` false", self.excerpt(at.extent));
                Failure::Clause { message, condition }
            }
            Failure::Plain(message) => {
                Failure::Plain(format!("in the monitor `{name}`, {message}"))
            }
            _ => Failure::Plain(format!("in the monitor `{name}`, it is not true that {claim}")),
        };
        self.emit_monitor_check(check, holds, failure);
    }

    /// `monitor_fail(message, values...)`. Nothing if it is not called like that.
    pub(super) fn fail_monitor(&mut self, arguments: &[Term]) -> Option<()> {
        let (Inserted { check, .. }, (message, shown)) =
            (self.inserted()?, arguments.split_first()?);
        let (message, never) = (self.module.literal_text(message)?, self.build.truth(false));
        let mut condition = never;
        for term in shown.iter().map(Term::unconverted) {
            let (name, ty) = (self.excerpt(term.span), self.types().scalar(term.ty)?);
            let (value, witness) = (self.value(term), self.named_temporary(&name, term.ty, ty));
            self.emit(Statement::Assign(witness, value));
            let value = self.read_variable(witness);
            let differs = self.build.compare(invar_ir::Comparison::Less, value, value);
            condition = self.build.or(condition, differs);
        }
        self.emit_monitor_check(check, never, Failure::Clause { message, condition });
        self.close(Exit::Halt(None));
        Some(())
    }

    /// Lists what the answers take for granted about monitors.
    pub(super) fn note_monitor_assumptions(&mut self) {
        let is_other = |&id: &RoutineId| self.module.routines[id].name != "main";
        if self.monitors.is_state_used && self.monitors.subjects.iter().any(is_other) {
            self.note_assumption("monitors start in their initial state at every entry".into());
        }
        if self.monitors.may_keep_pointers
            && self.program.checks.iter().any(|check| check.kind == CheckKind::Leak)
        {
            self.note_assumption("a block that a monitor still points to is not lost".into());
        }
    }
}
