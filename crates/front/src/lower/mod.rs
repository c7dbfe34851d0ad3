//! From the typed tree to the IR: the one place where C's rules, and SV-COMP's, are applied.
//!
//! Functions and static objects are lowered when something first refers to them, from a queue, so
//! that nothing recurses along the call graph.

mod aliases;
mod arithmetic;
mod builder;
mod calls;
mod checks;
mod conditions;
mod contracts;
mod entries;
mod externals;
mod format;
mod functions;
mod graph;
mod intrinsics;
mod logic;
mod monitors;
mod places;
mod room;
mod scopes;
mod statements;
mod statics;
mod symbols;
mod tidy;
mod undefined;
mod values;
mod written;

use std::collections::VecDeque;
use std::rc::Rc;

use builder::Builder;
use calls::Usage;
use graph::Frame;
use invar_base::{HashMap, IndexMap, IndexSet, IndexVec};
use invar_ir::{
    CheckId, CheckKind, FunctionId, Place, Program, Scalar, Scope, Span, TypeId, VarId,
};
use invar_report::{Diagnostic, Options};

use crate::Purpose;
use crate::module::{Module, Outcome};
use crate::monitoring::Instrumenter;
use crate::tree::{Body, Footprint, GlobalId, RoutineId};
use crate::types::{Type, Types};

struct Lowerer<'m, 'a> {
    module: &'m mut Module<'a>,
    options: &'m Options,
    purpose: Purpose,
    program: Program,
    build: Builder,
    frame: Frame,
    queue: VecDeque<Job>,
    /// The copies of each function, by the number of the call site that they serve, if any.
    functions: HashMap<(RoutineId, Option<u32>), FunctionId>,
    sites_made: u32,
    globals: IndexMap<GlobalId, Place>,
    /// Check statements of one kind at one place serve one check, unless they are numbered apart.
    checks: HashMap<(FunctionId, CheckKind, Span, Span, u32), CheckId>,
    contracts: contracts::Contracts,
    logic: logic::Translation,
    monitors: monitors::Monitors<'m>,
    source_types: IndexMap<Type, TypeId>,
    /// The writes that may change each variable. Nothing changes a temporary while it is in use.
    footprints: IndexVec<VarId, Footprint>,
    assumptions: IndexSet<String>,
    /// The first error in loading a model or in calling a monitor.
    error: Option<Box<Diagnostic>>,
}

enum Job {
    Function { id: FunctionId, routine: RoutineId, body: Rc<Body>, site: Option<Rc<Site>> },
    Initialize(GlobalId, Place),
}

/// The user's call that a copy of a library model serves, where its checks are reported.
#[derive(Clone)]
struct Site {
    number: u32,
    function: FunctionId,
    span: Span,
    /// The function that the user called.
    name: String,
    usage: Usage,
    room: Option<room::Room>,
    /// Present if this is no call of the user's, but a monitor's at one of their operations.
    inserted: Option<monitors::Inserted>,
}

pub fn lower(
    module: &mut Module,
    options: &Options,
    purpose: Purpose,
    instrumenter: Option<&dyn Instrumenter>,
) -> Outcome<Program> {
    let mut program = Program { data_model: options.data_model, ..Program::default() };
    program.symbols.scopes.push(Scope::Empty);
    let mut lowerer = Lowerer {
        module,
        options,
        purpose,
        program,
        build: Builder::new(options.data_model),
        frame: Frame::default(),
        queue: VecDeque::new(),
        functions: HashMap::default(),
        sites_made: 0,
        globals: IndexMap::default(),
        checks: HashMap::default(),
        contracts: contracts::Contracts::default(),
        logic: logic::Translation::default(),
        monitors: monitors::Monitors::default(),
        source_types: IndexMap::default(),
        footprints: IndexVec::new(),
        assumptions: IndexSet::default(),
        error: None,
    };
    if let Some(instrumenter) = instrumenter {
        lowerer.prepare_monitors(instrumenter)?;
    }
    lowerer.survey_contracts();
    lowerer.lower_entries()?;
    lowerer.close_contracts();
    lowerer.finish()
}

impl Lowerer<'_, '_> {
    fn types(&self) -> &Types {
        &self.module.types
    }

    /// The IR's type for a value of a C type. An aggregate is known by its address.
    fn scalar(&self, ty: Type) -> Scalar {
        self.types().scalar(ty).unwrap_or(Scalar::Pointer)
    }

    fn excerpt(&self, span: Span) -> String {
        self.module.sources.excerpt(span)
    }

    /// Whether the whole program is reported on, and not just what bears on one question.
    fn is_thorough(&self) -> bool {
        self.purpose == Purpose::Verify && self.options.property.is_none()
    }

    fn drain_queue(&mut self) {
        while let Some(job) = self.queue.pop_front() {
            match job {
                Job::Function { id, routine, body, site } => {
                    self.lower_function(id, routine, body, site)
                }
                Job::Initialize(global, place) => self.initialize_static(global, place),
            }
        }
    }

    fn finish(mut self) -> Outcome<Program> {
        self.list_undefined();
        if let Some(error) = self.error.take() {
            return Err(error);
        }
        self.list_globals();
        self.classify_allocations();
        if self.module.reads_volatile {
            self.note_assumption(
                "a `volatile` object changes only when the program writes it".into(),
            );
        }
        self.note_monitor_assumptions();
        let is_probing = self.is_probing();
        let mut program = self.program;
        program.exprs = self.build.exprs;
        program.assumptions = self.assumptions.into_iter().collect();
        program.sources = std::mem::take(&mut self.module.sources);
        if !is_probing {
            tidy::drop_unused_checks(&mut program);
        }
        Ok(program)
    }
}
