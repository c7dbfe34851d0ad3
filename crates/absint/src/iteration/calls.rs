//! Calls: inlined while they are small, and otherwise summarised by their entry and exit states.
//!
//! Recursion is followed to a set depth. There the innermost activation guesses what its recursive
//! calls start from and return, and runs again with wider guesses until they cover what it finds.

use invar_base::IndexVec;
use invar_domains::{Lattice, Merge, Numeric};
use invar_ir::*;

use super::journal::LogId;
use super::loops::schedule;
use super::nodes::PATHS_IN_A_STEP;
use super::paths::{self, Archive, Detail, charge_merge};
use super::{Analysis, Frame};
use crate::memory::Base;
use crate::semantics::SetAside;
use crate::state::{State, join_all};

/// The most nodes, callees included, that a call may have to be inlined; and in a hurry.
const HEAVIEST_INLINED: [u64; 2] = [4000, 40];

#[derive(Clone)]
struct Summary<N> {
    function: FunctionId,
    entry: State<N>,
    exits: Vec<State<N>>,
    log: LogId,
    relies_on: usize,
}

pub struct Summaries<N> {
    lasting: Archive<Summary<N>>,
    /// Those that rest on the current guesses of recursions.
    provisional: Archive<Summary<N>>,
    /// The one context of each function in a hurried pass, and how often it has grown.
    general: IndexVec<FunctionId, Option<(State<N>, u32)>>,
    /// The frames of each function that are summarised.
    active: IndexVec<FunctionId, Vec<usize>>,
}

impl<N> Summaries<N> {
    pub fn new(program: &Program) -> Self {
        Self {
            lasting: Archive::default(),
            provisional: Archive::default(),
            general: program.functions.iter().map(|_| None).collect(),
            active: program.functions.iter().map(|_| Vec::new()).collect(),
        }
    }
}

/// What a summarised call has that an inlined one does not.
pub struct Summarised<N> {
    aside: SetAside<N>,
    key: u64,
    asked: State<N>,
    /// `asked`, widened by the recursive calls of earlier rounds.
    entry: State<N>,
    /// What the recursive calls of this round start from.
    recursive_entry: Option<State<N>>,
    /// What they are taken to return.
    guess: Option<State<N>>,
    rounds: u32,
}

/// Makes `bound` cover `state`. Returns whether it had to grow.
fn cover<N: Numeric>(bound: &mut Option<State<N>>, state: &State<N>, how: Merge) -> bool {
    let grows = !bound.as_ref().is_some_and(|bound| state.is_within(bound));
    if grows {
        *bound = Some(bound.as_ref().map_or(state.clone(), |bound| bound.merge(state, how)));
    }
    grows
}

fn has_signature(
    program: &Program,
    callee: FunctionId,
    result: Option<VarId>,
    arguments: &[ExprId],
) -> bool {
    let function = &program.functions[callee];
    let parameters = function.parameters.iter().map(|&parameter| program.variables[parameter].ty);
    parameters.eq(arguments.iter().map(|&argument| program.exprs[argument].ty))
        && result.zip(function.result).is_none_or(|(result, ty)| program.variables[result].ty == ty)
}

impl<'a, N: Numeric> Analysis<'a, N> {
    pub(super) fn push_frame(
        &mut self,
        function: FunctionId,
        state: State<N>,
        summarised: Option<Box<Summarised<N>>>,
    ) {
        let plan = self.cx.structure.plan(function);
        self.cx.charge(30);
        self.frames.push(Frame {
            function,
            plan,
            pending: [(0, vec![state])].into(),
            node: Function::ENTRY,
            running: Vec::new(),
            calling: 0,
            choices: Vec::new(),
            loops: Vec::new(),
            seeds: Default::default(),
            returned: Vec::new(),
            summarised,
            relies_on: usize::MAX,
        });
        if let Some(observer) = &mut self.observer {
            observer.enter(function, false);
        }
    }

    pub(super) fn call_through_pointer(
        &mut self,
        index: usize,
        call: &'a Statement,
        state: State<N>,
    ) {
        let Statement::Call {
            result,
            callee: Callee::Pointer { target, mismatch },
            ref arguments,
            ..
        } = *call
        else {
            return;
        };
        let cx = self.cx;
        let (mut callees, mut may_miss) = (Vec::new(), false);
        for &(base, offsets) in state.address(cx, target).pointer.targets() {
            match base {
                Base::Function(callee) => callees.push(callee),
                Base::Any => callees.extend(&cx.structure.calls.address_taken),
                _ => {}
            }
            may_miss |= !matches!(base, Base::Function(_)) || offsets.range().as_point() != Some(0);
        }
        self.journal.reach(mismatch);
        self.frame().calling = index;
        for callee in callees.into_iter().rev() {
            cx.charge(10);
            if has_signature(cx.program, callee, result, arguments) {
                self.frame().choices.push((index, callee, arguments, state.clone()));
            } else {
                self.meet_unsupported(mismatch, UnknownEffect::Everything, &state);
            }
        }
        if may_miss {
            let mut state = state;
            state.stage_any_result(cx, result);
            self.resume(vec![state]);
        }
    }

    pub(super) fn call(
        &mut self,
        index: usize,
        callee: FunctionId,
        arguments: &[ExprId],
        mut state: State<N>,
    ) {
        let (cx, is_hurried) = (self.cx, self.is_hurried());
        self.frame().calling = index;
        let footprint = &cx.structure.calls.footprints[callee];
        let is_light = footprint.weight <= HEAVIEST_INLINED[usize::from(is_hurried)];
        if !footprint.is_recursive && (is_light || self.frames.len() == 1) {
            state.enter_inlined(cx, callee, arguments);
            return self.push_frame(callee, state, None);
        }
        let aside = state.enter_summarised(cx, callee, arguments);
        if is_hurried && self.summaries.active[callee].is_empty() {
            let (mut general, grown) = self.summaries.general[callee]
                .take()
                .map_or((None, 0), |(state, grown)| (Some(state), grown));
            charge_merge(cx, &state);
            let grown = grown
                + u32::from(cover(
                    &mut general,
                    &state,
                    if grown < 3 { Merge::Join } else { Merge::Force },
                ));
            state = general.unwrap_or(state);
            self.summaries.general[callee] = Some((state.clone(), grown));
        }

        let key = Detail::Constants.key(cx, &state) ^ u64::from(callee.raw());
        let Summaries { lasting, provisional, .. } = &self.summaries;
        let is_same = |known: &&Summary<N>| {
            cx.charge(60);
            known.function == callee
                && state.is_within(&known.entry)
                && known.entry.is_within(&state)
        };
        let known =
            lasting.candidates(key).chain(provisional.candidates(key)).find(is_same).cloned();
        if let Some(summary) = known {
            return self.apply(&aside, summary);
        }

        let active = &self.summaries.active[callee];
        let depth = if is_hurried { 1 } else { cx.settings.recursion as usize };
        if let Some(&head) = active.last().filter(|_| active.len() >= depth) {
            return self.use_guess(head, &aside, &state);
        }
        self.summaries.active[callee].push(self.frames.len());
        self.journal.mark(true);
        let (asked, entry) = (state.clone(), state.clone());
        let summarised =
            Summarised { aside, key, asked, entry, recursive_entry: None, guess: None, rounds: 0 };
        self.push_frame(callee, state, Some(Box::new(summarised)));
    }

    fn use_guess(&mut self, head: usize, aside: &SetAside<N>, entry: &State<N>) {
        self.look_for_leaks(entry);
        charge_merge(self.cx, entry);
        let Some(summarised) = &mut self.frames[head].summarised else { return };
        cover(&mut summarised.recursive_entry, entry, Merge::Join);
        let exits = summarised.guess.iter().cloned().collect();
        self.rely_on(head);
        self.come_back(aside, exits);
    }

    fn rely_on(&mut self, head: usize) {
        let frame = self.frame();
        frame.relies_on = frame.relies_on.min(head);
    }

    fn apply(&mut self, aside: &SetAside<N>, summary: Summary<N>) {
        self.journal.replay(summary.log);
        self.rely_on(summary.relies_on);
        self.come_back(aside, summary.exits);
    }

    fn come_back(&mut self, aside: &SetAside<N>, mut exits: Vec<State<N>>) {
        exits.retain_mut(|state| aside.restore(self.cx, state).is_ok());
        self.resume(exits);
    }

    /// Continues the caller in states where the result is staged.
    fn resume(&mut self, mut states: Vec<State<N>>) {
        let (cx, is_entry, frame) = (self.cx, self.frames.len() == 1, self.frame());
        let index = frame.calling;
        let result =
            cx.program.functions[frame.function].nodes[frame.node].statements[index].target();
        // What an entry returns is not lost.
        states.iter_mut().for_each(|state| state.receive(cx, result, is_entry));
        self.resume_at(index + 1, states);
    }

    /// Runs a recursive function again, if its guesses do not cover what this round found.
    fn repeats_recursion(&mut self) -> bool {
        let (cx, frame) = (self.cx, self.frame());
        let Some(summarised) = &mut frame.summarised else { return false };
        let Some(recursive_entry) = summarised.recursive_entry.take() else { return false };
        let how = schedule(
            cx.settings.iteration,
            summarised.rounds,
            &frame.plan.thresholds,
            cx.settings.threshold_rounds,
        );
        let mut entry = Some(summarised.entry.clone());
        let mut has_grown = cover(&mut entry, &recursive_entry, how);
        if let Some(exit) = join_all(&frame.returned) {
            has_grown |= cover(&mut summarised.guess, &exit, how);
        }
        (0..2 + frame.returned.len()).for_each(|_| charge_merge(cx, &recursive_entry));
        if let Some(entry) = entry.filter(|_| has_grown) {
            (summarised.entry, summarised.rounds) = (entry.clone(), summarised.rounds + 1);
            frame.pending.insert(0, vec![entry]);
            frame.returned.clear();
            let function = frame.function;
            self.journal.erase();
            if let Some(observer) = &mut self.observer {
                observer.enter(function, true);
            }
        }
        self.summaries.provisional = Archive::default();
        has_grown
    }

    pub(super) fn end_call(&mut self) {
        if self.repeats_recursion() {
            return;
        }
        let Some(frame) = self.frames.pop() else { return };
        if let Some(observer) = &mut self.observer {
            observer.leave();
        }
        if self.frames.is_empty() {
            return frame.returned.iter().for_each(|state| self.look_for_leaks(state));
        }
        let (cx, is_hurried) = (self.cx, self.is_hurried());
        let paths = if is_hurried { 1 } else { cx.settings.paths.max(PATHS_IN_A_STEP / 2) };
        let exits = paths::regroup(cx, frame.returned, paths, is_hurried);
        let Some(summarised) = frame.summarised else { return self.resume(exits) };
        self.summaries.active[frame.function].pop();
        let is_lasting = frame.relies_on >= self.frames.len();
        let summary = Summary {
            function: frame.function,
            entry: summarised.asked,
            exits,
            log: self.journal.close_log(),
            relies_on: if is_lasting { usize::MAX } else { frame.relies_on },
        };
        let archive =
            if is_lasting { &mut self.summaries.lasting } else { &mut self.summaries.provisional };
        archive.add(summarised.key, summary.clone());
        self.apply(&summarised.aside, summary);
    }
}
