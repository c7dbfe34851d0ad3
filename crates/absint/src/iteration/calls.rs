//! Calls: inlined while they are small, and otherwise summarised by their entry and exit states.
//!
//! Recursive calls are followed to a set depth, where one becomes the root of a [`Recursion`].

use invar_base::IndexVec;
use invar_domains::{Lattice, Merge};
use invar_ir::*;

use super::State;
use super::journal::LogId;
use super::nodes::PATHS_IN_A_STEP;
use super::paths::{self, Archive, Detail};
use super::recursion::{Answer, Bound, Recursion};
use super::{Analysis, Frame, Spot};
use crate::Numbers;
use crate::memory::Base;
use crate::semantics::SetAside;

/// The most nodes, callees included, that a call may have to be inlined; and in a hurry.
const HEAVIEST_INLINED: [u64; 2] = [4000, 40];
/// So many calls of recursive functions are told apart in a proof.
const MOST_NUMBERED: u32 = 1500;

#[derive(Clone)]
struct Summary {
    function: FunctionId,
    entry: State,
    exits: Vec<State>,
    log: LogId,
}

pub struct Summaries {
    lasting: Archive<Summary>,
    /// Those that rest on what the current round of the recursion takes on trust.
    provisional: Archive<Summary>,
    /// The one context of each function in a hurried pass.
    general: IndexVec<FunctionId, Bound>,
    /// How many summarised calls of each function are in progress.
    active: IndexVec<FunctionId, u32>,
    recursion: Option<Recursion>,
    /// How many calls of recursive functions have been analysed.
    numbered: u32,
}

impl Summaries {
    pub fn new(program: &Program) -> Self {
        Self {
            lasting: Archive::default(),
            provisional: Archive::default(),
            general: program.functions.iter().map(|_| Bound::default()).collect(),
            active: program.functions.iter().map(|_| 0).collect(),
            recursion: None,
            numbered: 0,
        }
    }
}

/// What a summarised call has that an inlined one does not.
pub struct Summarised {
    aside: SetAside<Numbers>,
    key: u64,
    entry: State,
    is_in_recursion: bool,
    number: u32,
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

impl<'a> Analysis<'a> {
    pub(super) fn push_frame(
        &mut self,
        function: FunctionId,
        state: State,
        summarised: Option<Box<Summarised>>,
    ) {
        let plan = self.cx.structure.plan(function);
        self.cx.charge(30);
        self.frames.push(Frame {
            function,
            plan,
            pending: Default::default(),
            node: Function::ENTRY,
            running: Vec::new(),
            calling: 0,
            choices: Vec::new(),
            loops: Vec::new(),
            seeds: Default::default(),
            returned: Vec::new(),
            summarised,
            is_provisional: false,
        });
        if let Some(observer) = &mut self.observer {
            observer.enter(function, false);
        }
        self.send(Function::ENTRY, state);
    }

    pub(super) fn call_through_pointer(&mut self, index: usize, call: &'a Statement, state: State) {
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
        mut state: State,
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
        state.numbers.forget_history();
        let has_fixpoint = footprint.is_recursive && self.summaries.recursion.is_some();
        if is_hurried && !has_fixpoint {
            let general = &mut self.summaries.general[callee];
            general.cover(cx, &state, |count| if count < 3 { Merge::Join } else { Merge::Force });
            state = general.state.clone().unwrap_or(state);
        }

        let key = Detail::Constants.key(cx, &state) ^ u64::from(callee.raw());
        let Summaries { lasting, provisional, .. } = &self.summaries;
        let is_same = |known: &&Summary| {
            cx.charge(60);
            known.function == callee
                && state.is_within(&known.entry)
                && known.entry.is_within(&state)
        };
        let known = [(lasting, false), (provisional, true)].into_iter().find_map(
            |(archive, is_provisional)| {
                Some((archive.candidates(key).find(is_same)?.clone(), is_provisional))
            },
        );
        if let Some((summary, is_provisional)) = known {
            return self.come_back(&aside, summary.exits, Some(summary.log), is_provisional);
        }

        let is_deep = is_hurried || self.summaries.active[callee] + 1 >= cx.settings.recursion;
        if footprint.is_recursive && is_deep {
            self.summaries.recursion.get_or_insert_with(|| Recursion::new(self.frames.len()));
        }
        let recursion = self.summaries.recursion.as_mut().filter(|_| footprint.is_recursive);
        let is_in_recursion = recursion.is_some();
        let start = match recursion.map(|recursion| recursion.call(cx, callee, &state)) {
            None => state.clone(),
            Some(Answer::Analyse(start)) => start,
            Some(Answer::Trust(exits, log)) => {
                self.look_for_leaks(&state);
                return self.come_back(&aside, exits, log, true);
            }
        };
        self.summaries.active[callee] += 1;
        self.journal.mark(true);
        let number = self.summaries.numbered;
        if footprint.is_recursive {
            self.summaries.numbered = MOST_NUMBERED.min(number + 1);
            let depth = if is_in_recursion { u32::MAX } else { self.summaries.active[callee] };
            self.journal.note_depth(callee, depth);
            self.keep(Spot::Entered(callee, number), &start);
        }
        let summarised = Summarised { aside, key, entry: state, is_in_recursion, number };
        self.push_frame(callee, start, Some(Box::new(summarised)));
    }

    fn come_back(
        &mut self,
        aside: &SetAside<Numbers>,
        mut exits: Vec<State>,
        log: Option<LogId>,
        is_provisional: bool,
    ) {
        log.into_iter().for_each(|log| self.journal.replay(log));
        self.frame().is_provisional |= is_provisional;
        exits.retain_mut(|state| aside.restore(self.cx, state).is_ok());
        self.resume(exits);
    }

    /// Continues the caller in states where the result is staged.
    fn resume(&mut self, mut states: Vec<State>) {
        let (cx, is_entry, frame) = (self.cx, self.frames.len() == 1, self.frame());
        let index = frame.calling;
        let result =
            cx.program.functions[frame.function].nodes[frame.node].statements[index].target();
        // What an entry returns is not lost.
        states.iter_mut().for_each(|state| state.receive(cx, result, is_entry));
        self.resume_at(index + 1, states);
    }

    /// Tells the recursion what one of its functions returns. Returns whether that is its root,
    /// and starts again.
    fn repeats_recursion(&mut self) -> bool {
        let (Some(recursion), [callers @ .., frame]) =
            (&mut self.summaries.recursion, &mut self.frames[..])
        else {
            return false;
        };
        if !frame.summarised.as_ref().is_some_and(|summarised| summarised.is_in_recursion) {
            return false;
        }
        recursion.returned(self.cx, frame.function, &frame.returned);
        if recursion.root != callers.len() {
            return false;
        }
        self.summaries.provisional = Archive::default();
        frame.is_provisional = false;
        let Some(entry) = recursion.next_round(frame.function) else {
            self.summaries.recursion = None;
            return false;
        };
        frame.pending.insert(0, vec![entry.clone()]);
        frame.returned.clear();
        self.journal.erase();
        if let Some(observer) = &mut self.observer {
            observer.enter(frame.function, true);
        }
        let number = frame.summarised.as_ref().map_or(0, |summarised| summarised.number);
        let spot = Spot::Entered(frame.function, number);
        self.keep(spot, &entry);
        true
    }

    pub(super) fn end_call(&mut self) {
        if self.repeats_recursion() {
            return;
        }
        let Some(Frame { function, returned, summarised, is_provisional, .. }) = self.frames.pop()
        else {
            return;
        };
        if let Some(observer) = &mut self.observer {
            observer.leave();
        }
        if self.frames.is_empty() {
            return returned.iter().for_each(|state| self.look_for_leaks(state));
        }
        let (cx, is_hurried) = (self.cx, self.is_hurried());
        let paths = if is_hurried { 1 } else { cx.settings.paths.max(PATHS_IN_A_STEP / 2) };
        let exits = paths::regroup(cx, returned, paths, is_hurried);
        let Some(Summarised { aside, key, entry, is_in_recursion, number }) =
            summarised.map(|boxed| *boxed)
        else {
            self.frame().is_provisional |= is_provisional;
            return self.resume(exits);
        };
        if cx.structure.calls.footprints[function].is_recursive {
            exits.iter().for_each(|exit| self.keep(Spot::Returned(function, number), exit));
        }
        let (log, summaries) = (self.journal.close_log(), &mut self.summaries);
        summaries.active[function] -= 1;
        match summaries.recursion.as_mut().filter(|_| is_in_recursion) {
            Some(recursion) => recursion.logged(function, log),
            None => {
                let archive = if is_provisional {
                    &mut summaries.provisional
                } else {
                    &mut summaries.lasting
                };
                archive.add(key, Summary { function, entry, exits: exits.clone(), log });
            }
        }
        self.come_back(&aside, exits, Some(log), is_provisional);
    }
}
