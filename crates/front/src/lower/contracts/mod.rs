//! Gives contracts their meaning, as ordinary checks and assumptions.
//!
//! What a write, a call or an `exit` must be checked against depends on who calls whom. So where a
//! program has contracts, its graphs stay open, with an empty node (a *hole*) at each such place,
//! until all of it has been lowered.

mod aliasing;
mod callers;
mod cells;
mod clauses;
mod endings;
mod frames;
mod functions;
mod graph;
mod layout;
mod loops;
mod ranges;
mod roots;
mod stand_ins;
mod survey;
mod writes;

use std::rc::Rc;

use frames::{Limit, Target};
use invar_base::{HashMap, IndexMap, IndexVec};
use invar_ir::{
    Callee, CheckId, CheckKind, Entry, Exit, ExprId, FunctionId, NodeId, Origin, Scalar, Span,
    Statement, UnknownEffect, VarId, Variable, VariableStorage,
};
use invar_report::{Warning, WarningKind};
use loops::Round;

use super::Lowerer;
use super::graph::Frame;
use super::logic::Reason;
use super::logic::moments::{Moment, State};
use crate::logic::Contract;
use crate::tree::{Footprint, LabelId, RoutineId};

#[derive(Default)]
pub struct Contracts {
    /// Whether the program has annotations that count.
    pub is_on: bool,
    has_frames: bool,
    /// Known once all that can allocate has been lowered.
    checks_leaks: Option<bool>,
    /// The functions that have a contract and that a pointer may call.
    pub addressed: Vec<RoutineId>,
    /// The graphs that are not closed yet.
    open: IndexVec<FunctionId, Option<Frame>>,
    /// The checks of claims that Invar cannot decide, and that nothing relies on.
    undecided: Vec<CheckId>,
    warnings: IndexMap<Span, (WarningKind, String, String)>,
    /// The function that writes all that a call with no frame may.
    anything: Option<FunctionId>,
    usages: HashMap<FunctionId, Rc<aliasing::Usage>>,
}

/// What is known of the contracts in one function.
#[derive(Default)]
pub struct Ledger {
    /// Absent unless it is the user's.
    routine: Option<RoutineId>,
    pub moments: Vec<Moment>,
    pub pre: State,
    pub labels: HashMap<LabelId, State>,
    pub innermost: Option<Round>,
    /// A clause asks whether memory is valid, and may hold because it is not.
    pub sees_extents: bool,
    limits: Vec<Limit>,
    /// The positions of the limits that hold here, outermost first.
    active: Vec<usize>,
    writes: Vec<WriteNote>,
    calls: Vec<CallNote>,
    /// The holes before calls of `exit`.
    exits: Vec<NodeId>,
    endings: endings::Endings,
    has_returned: bool,
    /// The label of each `goto` and `case`.
    jumps: Vec<LabelId>,
    /// Preconditions that cannot be checked, and have no statement yet.
    blockers: Vec<CheckId>,
}

struct WriteNote {
    hole: NodeId,
    target: Target,
    span: Span,
    active: Vec<usize>,
    /// The head of the loop that it is directly in.
    head: Option<NodeId>,
}

struct CallNote {
    hole: NodeId,
    /// The call is the first statement of this node.
    node: NodeId,
    callee: Callee,
    /// With the arguments that the user wrote.
    called: Option<(RoutineId, Vec<ExprId>)>,
    span: Span,
    active: Vec<usize>,
}

impl Lowerer<'_, '_> {
    pub fn contract_of(&self, routine: RoutineId) -> Option<Rc<Contract>> {
        let contract = &self.module.routines[routine].contract;
        (self.contracts.is_on && !contract.is_empty()).then(|| contract.clone())
    }

    fn own_contract(&self) -> Option<Rc<Contract>> {
        self.contract_of(self.frame.ledger.routine?)
    }

    /// An empty node here, to be filled later.
    pub fn hole(&mut self) -> NodeId {
        let [hole, next] = [(); 2].map(|()| self.new_node());
        self.flow_into(hole);
        self.flow_into(next);
        hole
    }

    /// Adds to the statements of a hole.
    fn fill(&mut self, hole: NodeId, work: &mut dyn FnMut(&mut Self)) {
        let node = &self.frame.nodes[hole];
        let (exit, outer) = (node.exit.clone(), (self.frame.current, self.frame.scope));
        (self.frame.current, self.frame.scope) = (hole, node.scope);
        work(self);
        self.node().exit = exit;
        (self.frame.current, self.frame.scope) = outer;
    }

    /// Does some work only where a condition holds.
    fn when(&mut self, condition: ExprId, work: &mut dyn FnMut(&mut Self)) {
        let (condition, [then, done]) =
            (self.as_plain(condition), [(); 2].map(|()| self.new_node()));
        self.branch_on(condition, then, done);
        self.resume(then);
        work(self);
        self.flow_into(done);
    }

    /// Must come just before the call is emitted.
    pub fn note_call(
        &mut self,
        callee: Callee,
        called: Option<(RoutineId, Vec<ExprId>)>,
        span: Span,
    ) {
        if self.contracts.is_on && !self.frame.is_pure {
            let (hole, active) = (self.hole(), self.frame.ledger.active.clone());
            let note = CallNote { hole, node: self.frame.current, callee, called, span, active };
            self.frame.ledger.calls.push(note);
        }
    }

    pub fn note_label(&mut self, label: LabelId, span: Span) {
        if self.frame.ledger.routine.is_some() {
            let text = self.excerpt(span);
            let name = text.split(':').next().unwrap_or_default().trim();
            let state =
                self.moment(if name.is_empty() { "Old" } else { name }, Footprint::EVERYTHING);
            self.frame.ledger.labels.insert(label, state);
        }
    }

    /// A global that the user does not see, and that starts as 0.
    fn own_global(&mut self, ty: Scalar) -> VarId {
        let storage = VariableStorage::Global { initial: self.build.zero(ty) };
        self.add_variable(Variable { ty, storage, declaration: None }, Footprint::NOTHING)
    }

    pub fn warn(&mut self, kind: WarningKind, function: &str, span: Span, message: String) {
        self.contracts.warnings.entry(span).or_insert((kind, function.into(), message));
    }

    pub fn warn_unused(&mut self, function: &str, span: Span, reason: &Reason) {
        let message =
            format!("nothing is concluded from `{}`: {}", self.excerpt(span), reason.text);
        self.warn(WarningKind::UnsupportedAnnotation, function, span, message);
    }

    /// Starts an entry for a claim that is about no call.
    pub fn open_claim(&mut self, name: &str, span: Span) {
        let start = self.add_function(name.into(), Origin::Generated, span, None);
        self.program.entries.push(Entry { start, subject: start });
        self.open_frame(start, None);
    }

    pub fn close_claim(&mut self) {
        self.close(Exit::Return(None));
        self.close_frame();
    }

    /// A check that stays unknown and stops no run, so that it hides no failure after it.
    fn leave_undecided(&mut self, kind: CheckKind, span: Span, reason: &str) {
        let kind = if self.makes(kind) { kind } else { CheckKind::Unsupported };
        let (known, at) = (self.program.checks.len_idx(), span.into());
        let check = self.numbered_check(kind, at, u32::MAX, reason.into());
        self.contracts.undecided.extend((check >= known).then_some(check));
    }

    /// Keeps a finished graph open.
    pub fn put_aside(&mut self) {
        let frame = std::mem::take(&mut self.frame);
        let id = frame.id;
        self.contracts.open.resize_with(self.program.functions.len(), || None);
        self.contracts.open[id] = Some(frame);
    }

    /// Adds all that needs the whole call graph.
    pub fn complete_contracts(&mut self) {
        if !self.contracts.is_on {
            return;
        }
        self.contracts.open.iter_mut().flatten().for_each(frames::release_ways_out);
        let graph = self.call_graph();
        let mut banks = self.plan_banks(&graph);
        let mut endings = endings::Analysis::new(&graph);
        for &vertex in graph.components.iter().flatten() {
            let id = FunctionId::new(vertex);
            let Some(frame) = self.contracts.open.get_mut(id).and_then(Option::take) else {
                continue;
            };
            self.frame = frame;
            self.check_calls(&graph, &mut endings);
            self.check_writes(&graph, &mut banks);
            self.put_aside();
        }
        self.check_termination(&graph, &mut endings);
        self.make_stand_ins(&graph, &mut banks, &endings);
        self.make_exit_checks(&endings);
        self.lower_laws();
        self.list_undecided();
        self.drain_queue();
        self.make_anything();
    }

    fn list_undecided(&mut self) {
        let theory = self.module.theory.unsupported.clone();
        let first = self.contracts.undecided.first().map(|&check| self.program.checks[check].span);
        let Some(span) = theory.first().map(|clause| clause.span).or(first) else { return };
        self.open_claim("annotations", span);
        theory.iter().for_each(|clause| self.unsupported_clause(clause));
        for check in std::mem::take(&mut self.contracts.undecided) {
            self.emit(Statement::Unsupported { check, effect: UnknownEffect::Nothing });
        }
        self.close_claim();
    }

    /// Closes all graphs, and hands over the warnings.
    pub fn close_contracts(&mut self) {
        self.contracts.is_on = false;
        for frame in std::mem::take(&mut self.contracts.open).into_iter().flatten() {
            self.frame = frame;
            self.close_frame();
        }
        for span in self.module.near_misses.clone() {
            let message = "this comment is ignored: an annotation starts with `/*@` or `//@`, with nothing before the `@`";
            self.warn(WarningKind::UnsupportedAnnotation, "", span, message.into());
        }
        let warnings = std::mem::take(&mut self.contracts.warnings).into_iter();
        let warnings = warnings.map(|(span, (kind, function, message))| Warning {
            kind,
            function,
            location: self.module.sources.locate(span),
            message,
        });
        self.program.warnings = warnings.collect();
    }
}
