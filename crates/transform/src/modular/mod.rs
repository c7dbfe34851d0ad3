//! The modular program: each call is judged by the callee's contract, and each loop by what is
//! written before it.
//!
//! Every execution of the original has one here that agrees with it outside the calls that are
//! replaced and the rounds that are skipped. That rests on no proof: contracts and invariants are
//! checked whenever they run, and an execution ends at its first failed check, so a call that
//! returns has kept its contract. So proofs carry over to the original, and violations do not.
//!
//! The checks inside a replaced call are left to the callee's own entry, which covers the call if
//! it starts in one of that entry's states. [`Modular::speaks_for`] says where that is known.

mod effects;
mod graph;
mod havoc;
mod loops;
mod unwritten;

use effects::{Effects, Summaries, parameter_position};
pub(crate) use graph::CallGraph;
use graph::statements;
use havoc::Writer;
use invar_base::IndexVec;
use invar_ir::*;
use unwritten::Unwritten;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub calls: Calls,
    pub loops: Loops,
}

/// Which calls of functions that have a contract are replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    /// Those whose bodies only write. With no frame, the body shows what is written.
    WherePossible,
    /// All. With no frame anything is written, and what a body frees cannot be modelled.
    Always,
}

/// Which loops are cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loops {
    Kept,
    /// Those with annotations, if they only write.
    Annotated,
    /// All of the user's.
    All,
}

#[derive(Clone, Debug)]
pub struct Modular {
    /// It has all the ids of the original. Functions that nothing calls any more are empty.
    pub program: Program,
    /// Whether a call of the function that an entry gets to was replaced.
    pub replaced: IndexVec<FunctionId, bool>,
    /// Whether a loop of the function was cut.
    pub cut: IndexVec<FunctionId, bool>,
    coverage: IndexVec<CheckId, Coverage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    Whole,
    /// Some of its executions are inside replaced calls.
    ByOwnEntry,
    Partial,
}

impl Modular {
    pub fn differs(&self) -> bool {
        self.replaced.iter().chain(&self.cut).any(|&it| it)
    }

    /// Whether a check holds on the original's executions from these entries, given that it is
    /// proved on the modular program and for the entries of the functions that were replaced.
    /// `open` has the duties of the side conditions that are not proved.
    pub fn speaks_for(&self, check: CheckId, open: &[Duty]) -> bool {
        match self.coverage.get(check) {
            Some(Coverage::Whole) => true,
            Some(Coverage::ByOwnEntry) => open.iter().all(|&side| {
                side == Duty::FrameIsCovered
                    && self.program.checks[check].duty != Duty::CallersFrame
            }),
            Some(Coverage::Partial) | None => false,
        }
    }
}

pub fn modular(original: &Program, mode: Mode) -> Modular {
    let graph = CallGraph::new(original);
    let summaries = Summaries::new(original, &graph);
    let mut program = original.clone();
    let stand_ins: IndexVec<FunctionId, Option<FunctionId>> =
        (original.functions.iter_enumerated())
            .map(|(id, function)| {
                let (contract, effects) = (function.contract.as_ref()?, summaries.of(id));
                (mode.calls == Calls::Always || can_stand_in(effects)).then(|| {
                    complete_stand_in(&mut program, contract, effects, mode.calls);
                    contract.stand_in
                })
            })
            .collect();
    redirect_calls(&mut program, &stand_ins);

    let starts = || original.entries.iter().map(|entry| entry.start);
    let remaining = CallGraph::new(&program);
    let is_kept = remaining.reach(starts());
    let is_called = |stand_in: &Option<FunctionId>| stand_in.is_some_and(|it| is_kept[it.index()]);
    let replaced: IndexVec<FunctionId, bool> = stand_ins.iter().map(is_called).collect();
    for (function, _) in program.functions.iter_mut().zip(&is_kept).filter(|(_, it)| !**it) {
        function.nodes.truncate(1);
        function
            .nodes
            .iter_mut()
            .for_each(|it| (it.statements, it.exit) = (vec![], Exit::Halt(None)));
        function.loops.clear();
    }
    let (cut, skips_allocations) = cut_loops(&mut program, &remaining, mode.loops);

    let mut modular = Modular {
        coverage: vec![Coverage::Whole; original.checks.len()].into(),
        program,
        replaced,
        cut,
    };
    modular.note_replaced_bodies(original, &graph, &summaries);
    modular.note_unwritten_memory(original, &graph.reach(starts()));
    for site in original.allocations.iter().filter(|_| skips_allocations) {
        modular.give_up_leak(site);
    }
    modular
}

fn can_stand_in(effects: &Effects) -> bool {
    effects.only_writes() && !effects.changes_library
}

/// Puts in a stand-in what the function does that its frame does not say.
fn complete_stand_in(program: &mut Program, contract: &Contract, effects: &Effects, calls: Calls) {
    let (id, mut effects) = (contract.stand_in, effects.clone());
    let parameters = program.functions[id].parameters.clone();
    effects.blocks = (std::mem::take(&mut effects.blocks).into_iter())
        .map(|block| match parameter_position(program, block) {
            Some(at) => program.exprs.add(Scalar::Pointer, ExprKind::Var(parameters[at])),
            None => block,
        })
        .collect();
    if !contract.has_frame && calls == Calls::Always {
        effects.blocks.clear();
        (effects.writes_anywhere, effects.writes_all_globals) = (true, true);
    }
    let span = program.functions[id].span;
    let mut writer = Writer { program, function: id, span, statements: Vec::new() };
    if !contract.has_frame || effects.changes_library {
        writer.memory(&effects);
        writer.globals(&effects);
    }
    writer.unknown(&effects, "the body frees nothing, and has nothing that Invar cannot model");
    let statements = writer.statements;
    if let Some(node) = program.functions[id].nodes.iter_mut().find(|it| it.role == Role::End) {
        node.statements.splice(..0, statements);
    }
}

/// An entry's own call is the one that runs the body.
fn redirect_calls(program: &mut Program, stand_ins: &IndexVec<FunctionId, Option<FunctionId>>) {
    let mut is_start: IndexVec<FunctionId, bool> = vec![false; stand_ins.len()].into();
    program.entries.iter().for_each(|entry| is_start[entry.start] = true);
    let callers = program.functions.iter_mut().zip(is_start).filter(|(_, is_start)| !is_start);
    let nodes = callers.flat_map(|(function, _)| &mut function.nodes);
    for statement in nodes.flat_map(|node| &mut node.statements) {
        if let Statement::Call { callee: Callee::Direct(callee), .. } = statement {
            *callee = stand_ins[*callee].unwrap_or(*callee);
        }
    }
}

/// Says in which functions it has cut one, and whether a round that is skipped may allocate.
fn cut_loops(
    program: &mut Program,
    graph: &CallGraph,
    which: Loops,
) -> (IndexVec<FunctionId, bool>, bool) {
    let mut cut: IndexVec<FunctionId, bool> = vec![false; program.functions.len()].into();
    let mut skips_allocations = false;
    if which != Loops::Kept {
        let summaries = Summaries::new(program, graph);
        for id in program.functions.indices() {
            if program.functions[id].origin == Origin::User {
                let outcome = loops::cut(program, id, &summaries, which);
                cut[id] = outcome.has_cut;
                skips_allocations |= outcome.skips_allocations;
            }
        }
    }
    (cut, skips_allocations)
}

fn check_of(statement: &Statement) -> Option<CheckId> {
    match *statement {
        Statement::Check { check, .. }
        | Statement::Unsupported { check, .. }
        | Statement::Call { callee: Callee::Pointer { mismatch: check, .. }, .. } => Some(check),
        _ => None,
    }
}

impl Modular {
    fn give_up_leak(&mut self, site: &AllocationSite) {
        if let Lifetime::Heap { leak: Some(check) } = site.lifetime {
            self.coverage[check] = Coverage::Partial;
        }
    }

    fn note_replaced_bodies(&mut self, original: &Program, graph: &CallGraph, all: &Summaries) {
        let replaced = || original.functions.indices().filter(|&id| self.replaced[id]);
        // No entry starts with the library's objects in any state.
        let is_uncovered = |&id: &FunctionId| {
            all.of(id).changes_library
                || original.functions[id].contract.as_ref().is_some_and(|it| !it.is_entry)
        };
        let (inside, uncovered) =
            (graph.reach(replaced()), graph.reach(replaced().filter(is_uncovered)));
        for (id, function) in original.functions.iter_enumerated().filter(|it| inside[it.0.index()])
        {
            let coverage =
                if uncovered[id.index()] { Coverage::Partial } else { Coverage::ByOwnEntry };
            for statement in statements(function) {
                if let Statement::Allocate { site, .. } = *statement {
                    self.give_up_leak(&original.allocations[site]);
                }
                if let Some(check) = check_of(statement) {
                    self.coverage[check] = self.coverage[check].max(coverage);
                }
            }
        }
    }

    fn note_unwritten_memory(&mut self, original: &Program, is_reached: &[bool]) {
        if !self.differs() {
            return;
        }
        let unwritten = Unwritten::new(original, is_reached);
        let forgets_memory =
            self.program.functions.iter().flat_map(statements).any(|it| match *it {
                Statement::Havoc { input, .. } => {
                    self.program.inputs[input].source == InputSource::Contract
                }
                Statement::Unsupported { check, .. } => check >= original.checks.len_idx(),
                _ => false,
            });
        for statement in original.functions.iter().flat_map(statements) {
            if let Statement::Check { check, holds, .. } = *statement
                && (forgets_memory || self.coverage[check] != Coverage::Whole)
                && unwritten.may_fail(&original.exprs, holds)
            {
                self.coverage[check] = Coverage::Partial;
            }
        }
    }
}
