//! Calls to monitors: what lowering offers to whoever decides where they go.
//!
//! A monitor is C that is linked beside the program, with names of its own. Lowering shows each
//! [`Operation`] to an [`Instrumenter`] and inserts the calls that it asks for. Like a library model,
//! a monitor is copied for each call, so that whatever fails in it is reported at the operation.

use invar_base::Int;
use invar_ir::{CheckId, Span, VarId};
use invar_report::{Diagnostic, Options, SourceFile};

use crate::module::{External, Module, Outcome, Side};
use crate::syntax::{self, Environment};
use crate::typing;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Call,
    Load,
    Store,
    /// Of a heap block, or by `alloca`.
    Allocation,
    Free,
    /// Of a call into one of the user's functions.
    Entry,
    Return,
    /// Of an execution.
    Start,
    /// The orderly end of an execution.
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueClass {
    Integer,
    Floating,
    Pointer,
    /// `void`, or an aggregate.
    Other,
}

/// Something that the program does, at one place.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub kind: OperationKind,
    pub span: Span,
    /// The user's function that it is in.
    pub function: &'a str,
    /// The names of the function that is called, or of the variable that is accessed.
    pub names: &'a [&'a str],
    /// The library function that does it on the user's behalf.
    pub library: Option<&'a str>,
    /// Of its result or its value.
    pub class: ValueClass,
    /// It accesses a variable that has no address.
    pub is_of_register: bool,
    /// It is a call through a pointer, in the case that this points to the function that is named.
    /// The call is also shown once with no name.
    pub is_one_case: bool,
}

/// A value that an operation has for its monitors.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    /// From 0.
    Argument(usize),
    Result,
    Address,
    Size,
    Value,
    Line,
    /// The name of the function that the operation is in, as a string.
    Function,
    /// The name of the callee or of the variable, as a string.
    Name,
    Number(Int),
}

/// What may be asked of an operand, without running the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Question {
    MayBeNull,
    MayBeFreed,
    /// Of an access at this address.
    MayBeOutOfBounds,
    /// The least and greatest value of a range. An end may be open.
    MayBeOutside(Option<Int>, Option<Int>),
    MayBeWithin(Option<Int>, Option<Int>),
    Target,
}

/// What lowering leaves in the program for an analysis to answer a [`Question`] by.
#[derive(Clone, Copy, Debug)]
pub enum Probe {
    /// The answer is no if this check cannot fail. No other execution is the poorer for it.
    Check(CheckId),
    /// For [`Question::Target`], a variable that takes each value of the pointer.
    Pointer(VarId),
}

/// One way to call a monitor.
#[derive(Clone, Debug)]
pub struct Hook {
    /// Which of [`Instrumenter::units`] has the monitor.
    pub unit: usize,
    pub monitor: Option<String>,
    pub arguments: Vec<Operand>,
    pub is_after: bool,
    /// What holds if the call cannot fail.
    pub claim: Option<String>,
    pub questions: Vec<(Operand, Question)>,
}

/// The part of a [`Hook`] that is at fault.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Monitor,
    Arguments,
    Argument(usize),
    Question(usize),
}

/// Whether a call is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Always,
    /// An input decides it each time.
    Perhaps,
    /// Only the probes are left.
    Never,
}

/// A hook at one operation.
#[derive(Clone, Debug)]
pub struct Insertion {
    pub hook: usize,
    pub presence: Presence,
    /// The positions of the hook's questions that get probes, each with a ticket for its probe.
    pub asked: Vec<(usize, usize)>,
    /// What is inserted at the inserted call in turn.
    pub around: Vec<Insertion>,
}

pub trait Instrumenter {
    /// The C of the monitors.
    fn units(&self) -> &[SourceFile];

    fn hooks(&self) -> &[Hook];

    /// What goes before and after an operation, in order.
    fn plan(&self, operation: &Operation) -> Vec<Insertion>;

    /// Whether the program is only made to be analysed. Its checks then keep their first numbers.
    fn is_probing(&self) -> bool;

    fn note_probe(&self, ticket: usize, probe: Probe);

    /// Says where a faulty hook was written.
    fn refuse(&self, hook: usize, part: Part, message: String, help: Option<String>) -> Diagnostic;
}

/// Types the monitors, after the user's files.
pub(crate) fn add_units(
    module: &mut Module,
    units: &[SourceFile],
    environment: &Environment,
) -> Outcome<()> {
    // Switching off the program's assertions must not silence the monitors.
    let mut defines = environment.options.defines.clone();
    defines.retain(|define| define.split('=').next() != Some("NDEBUG"));
    let options = Options { defines, property: None, ..environment.options.clone() };
    let environment = Environment { options: &options, is_plain_run: false, ..*environment };
    for (index, SourceFile { name, code }) in units.iter().enumerate() {
        let (file, side) = (module.sources.add(name, code, false), Side::Monitor(index));
        let unit = syntax::parse_file(file, &mut module.sources, &environment)?;
        let whole = Span { file, start: 0, end: 0 };
        let refuse = |span, message: &str, help: &str| {
            Err(module.error(span, message.into(), Some(help.into())))
        };
        if let Some(annotation) = unit.annotations.first() {
            return refuse(annotation.span, "a monitor cannot have annotations", "use `assert`");
        }
        if unit.has_implicit_main {
            let help = "put them in a function, and have a rule on `start` call it";
            return refuse(whole, "the monitors have statements outside any function", help);
        }
        let constructors = module.constructors.len();
        typing::add_unit(module, &unit, side)?;
        if let Some(&(_, routine)) = module.constructors.get(constructors) {
            let help = Some("have a rule on `start` call it".into());
            let span = module.routines[routine].span;
            return Err(module.error(span, "a monitor cannot be a constructor".into(), help));
        }
        link_to_program(module, side)?;
        module.monitor_files.push(file);
    }
    Ok(())
}

/// A variable that monitors only declare is the program's.
fn link_to_program(module: &mut Module, side: Side) -> Outcome<()> {
    for id in module.globals.indices() {
        let global = &module.globals[id];
        let is_declared = global.side == side && !global.is_defined;
        let Some(name) = global.name.as_ref().filter(|_| is_declared) else { continue };
        let Some(External::Global(own)) = module.external(Side::User, name) else {
            if crate::library::has_model(name) || module.is_built_in(global.span.file) {
                continue;
            }
            let message = format!("neither the monitors nor the program define `{name}`");
            let help = Some("a `static` variable of the program is not seen from outside".into());
            return Err(module.error(global.span, message, help));
        };
        let (types, ty) = (&module.types, module.globals[own].ty);
        if !types.can_link(ty, global.ty) || types.is_read_only(ty) != types.is_read_only(global.ty)
        {
            let message = format!("the program declares `{name}` as `{}`", types.spell(ty));
            return Err(module.error(global.span, message, None));
        }
        module.globals[own].escapes |= global.escapes;
        module.borrowed.insert(id, own);
    }
    Ok(())
}
