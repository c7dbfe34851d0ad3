//! Loops: unrolling, then ascending to a post-fixpoint with delayed widening, then narrowing.
//!
//! A round runs the body once from the states at the head. An unrolled round is final at once. Of
//! the others only the last counts: the states that left the loop earlier, and what the journal
//! noted, are thrown away.

use invar_base::IndexMap;
use invar_domains::{Lattice, Merge, Numeric};
use invar_ir::{Origin, Route};
use invar_report::Iteration;

use super::State;
use super::paths::{self, Archive, Detail, charge_merge};
use super::{Action, Analysis, Spot};
use crate::memory::keys;
use crate::symbolic::Lap;

/// Loops that are nested deeper start from their last invariant.
const DEEPEST_FRESH_START: usize = 8;

pub struct LoopRun {
    pub head: usize,
    pub end: usize,
    /// What this round has brought back to the head.
    pub back: Vec<State>,
    pub exits: Vec<(usize, State)>,
    /// How many of `exits` are from rounds that are final.
    final_exits: usize,
    /// Its index among the journal's loops.
    index: usize,
    phase: Phase,
}

enum Phase {
    Unrolling(Unrolling),
    Fixpoint(Fixpoint),
}

struct Unrolling {
    seen: Archive<State>,
    /// How many states have gone round, and how many of them in a loop that could have ended.
    rounds: u32,
    open_rounds: u32,
    /// How often states have been sent round together.
    laps: u32,
    /// The work at which it stops.
    deadline: u64,
}

struct Fixpoint {
    entry: Vec<State>,
    detail: Detail,
    /// The states at the head by their keys, each with how often it has grown.
    heads: IndexMap<u64, (State, u32)>,
    /// How many descending rounds there have been, once it is stable.
    descents: Option<u32>,
    is_seeded: bool,
    lap: Option<Lap>,
}

/// The states at a head are compared by their values alone.
fn forget_histories<'a>(states: impl IntoIterator<Item = &'a mut State>) {
    states.into_iter().for_each(|state| state.numbers.forget_history());
}

/// How to merge into a state that has grown `count` times before.
pub fn schedule(iteration: Iteration, count: u32, thresholds: &[i128], stops: u32) -> Merge<'_> {
    const PLAIN_WIDENINGS: u32 = 8;
    let stops = if iteration.thresholds { stops } else { 0 };
    match count.checked_sub(iteration.widening_delay).filter(|_| iteration.widening) {
        None => Merge::Join,
        Some(count) if count < stops => Merge::Widen(thresholds),
        Some(count) if count < stops + PLAIN_WIDENINGS => Merge::Widen(&[]),
        Some(_) => Merge::Force,
    }
}

/// Thresholds, with the values of some constant variables: `size != capacity` may stop at one.
fn with_constants(thresholds: &[i128], state: &State) -> Vec<i128> {
    const MOST_CONSTANTS: usize = 8;
    let variables = state.numbers.dimensions(keys::VARIABLES).into_iter().rev();
    let constants = variables.filter_map(|variable| state.numbers.range(variable).as_point());
    let mut all: Vec<i128> =
        constants.take(MOST_CONSTANTS).chain(thresholds.iter().copied()).collect();
    all.sort_unstable();
    all
}

impl Fixpoint {
    fn states(&self) -> Vec<State> {
        self.heads.values().map(|head| head.0.clone()).collect()
    }
}

impl Analysis<'_> {
    fn innermost(&mut self) -> &mut LoopRun {
        self.frame().loops.last_mut().expect("a loop is in progress")
    }

    pub(super) fn begin_loop(&mut self, head: usize) {
        let share = self.cx.settings.effort >> (1 + 2 * self.nesting.min(4));
        let unrolling = Unrolling {
            seen: Archive::default(),
            rounds: 0,
            open_rounds: 0,
            laps: 0,
            deadline: self.cx.work() + share,
        };
        self.nesting += 1;
        let route = self.route_to(head);
        let index = self.journal.loop_at(route);
        let frame = self.frame();
        let end = frame.plan.order.positions[head].end.unwrap_or(head + 1);
        let back = frame.pending.remove(&head).unwrap_or_default();
        // States that jump into the body wait there already. They get to the head like any others.
        let phase = Phase::Unrolling(unrolling);
        let exits = Vec::new();
        frame.loops.push(LoopRun { head, end, back, exits, final_exits: 0, index, phase });
    }

    /// The calls from the innermost summarised one, and a position in the running function.
    fn route_to(&self, position: usize) -> Route {
        let first = self.frames.iter().rposition(|frame| frame.summarised.is_some());
        let Some((last, callers)) = self.frames[first.unwrap_or(0)..].split_last() else {
            return Route::new();
        };
        self.cx.charge(10 + 2 * callers.len() as u64);
        let calls = callers.iter().map(|frame| (frame.function, frame.node, frame.calling as u32));
        calls.chain([(last.function, last.plan.order.positions[position].node, 0)]).collect()
    }

    pub(super) fn end_round(&mut self) {
        let run = self.innermost();
        let mut back = std::mem::take(&mut run.back);
        if let Phase::Fixpoint(fixpoint) = &run.phase {
            fixpoint.lap.iter().for_each(|lap| lap.end(back.iter().map(|state| &state.numbers)));
            forget_histories(&mut back);
        }
        match run.phase {
            Phase::Unrolling(_) => self.unroll(back),
            Phase::Fixpoint(Fixpoint { descents: None, .. }) => self.ascend(back),
            Phase::Fixpoint(_) => self.descend(back),
        }
    }

    fn unroll(&mut self, back: Vec<State>) {
        let (cx, is_hurried, run) = (self.cx, self.is_hurried(), self.innermost());
        let Phase::Unrolling(unrolling) = &mut run.phase else { return };
        let could_end = std::mem::replace(&mut run.final_exits, run.exits.len()) < run.exits.len();
        let may_go_on = unrolling.rounds < cx.settings.certain_rounds
            && unrolling.open_rounds < cx.settings.open_rounds
            && cx.work() < unrolling.deadline
            && !is_hurried;
        if !may_go_on {
            return if back.is_empty() { self.end_loop() } else { self.begin_fixpoint(back) };
        }
        let mut back = paths::regroup(cx, back, cx.settings.paths, false);
        let mut repeated = Vec::new();
        // A lone state that counts along is looked up now and then, which finds any cycle in the
        // end.
        if could_end || back.len() > 1 || unrolling.rounds < 8 || unrolling.rounds % 64 == 0 {
            repeated.extend(back.extract_if(.., |state| {
                let key = Detail::Constants.key(cx, state);
                let is_repeated = unrolling
                    .seen
                    .candidates(key)
                    .inspect(|_| cx.charge(40))
                    .any(|seen| state.is_within(seen));
                if !is_repeated {
                    unrolling.seen.add(key, state.clone());
                }
                is_repeated
            }));
        }
        unrolling.rounds += back.len() as u32;
        unrolling.open_rounds += if could_end { back.len() as u32 } else { 0 };
        unrolling.laps += u32::from(!back.is_empty());
        let (head, index, laps) = (run.head, run.index, unrolling.laps);
        let course = self.journal.course(index);
        course.rounds = course.rounds.max(laps);
        course.has_repeated |= !repeated.is_empty();
        back.iter().for_each(|state| self.keep(Spot::Round(index), state));
        repeated.iter().for_each(|state| self.look_for_leaks(state));
        if back.is_empty() { self.end_loop() } else { self.start_node(head, back) }
    }

    fn begin_fixpoint(&mut self, mut entry: Vec<State>) {
        let (cx, is_hurried, head, count) =
            (self.cx, self.is_hurried(), self.innermost().head, entry.len());
        let has_lap = cx.settings.is_traced && !cx.settings.best_transformers;
        let numbers = entry.iter().filter(|_| has_lap).map(|state| state.numbers.clone());
        let lap = numbers.reduce(|all, numbers| all.join(&numbers)).and_then(Lap::new);
        forget_histories(&mut entry);
        let frame = self.frame();
        let is_seeded = is_hurried || frame.loops.len() > DEEPEST_FRESH_START;
        let seed = frame.seeds.remove(&head);
        let grown = if seed.is_some() { u32::MAX / 2 } else { 0 };
        let detail = if is_seeded { Detail::Nothing } else { Detail::finest(cx) };
        let (detail, mut heads) = paths::partition(cx, &entry, detail, cx.settings.partitions);
        entry = heads.values().cloned().collect();
        if let Some(seed) = seed {
            heads.values_mut().for_each(|state| *state = seed.join(state));
        }
        let heads = heads.into_iter().map(|(key, state)| (key, (state, grown))).collect();
        self.innermost().phase =
            Phase::Fixpoint(Fixpoint { entry, detail, heads, descents: None, is_seeded, lap });
        self.journal.mark(false);
        self.next_round(Action::Arrive(count), &[]);
    }

    fn next_round(&mut self, action: Action, back: &[State]) {
        self.journal.erase();
        let run = self.innermost();
        run.exits.truncate(run.final_exits);
        let Phase::Fixpoint(fixpoint) = &mut run.phase else { return };
        forget_histories(fixpoint.heads.values_mut().map(|head| &mut head.0));
        let (head, mut states) = (run.head, fixpoint.states());
        if let Some(lap) = &fixpoint.lap {
            states.iter_mut().for_each(|state| lap.start(&mut state.numbers));
        }
        self.observe(head, action, &states, back);
        self.start_node(head, states);
    }

    fn ascend(&mut self, back: Vec<State>) {
        let (cx, plan) = (self.cx, self.frame().plan);
        let mut iteration = cx.settings.iteration;
        // Each round of an inner loop is paid for again in every round of those around it.
        if self.observer.is_none() {
            iteration.widening_delay = iteration.widening_delay.saturating_sub(self.nesting - 1);
        }
        // Nobody would see a model's loop fail to end.
        iteration.widening |= cx.program.functions[self.frame().function].origin != Origin::User;
        let stops = if self.is_hurried() { 2 } else { cx.settings.threshold_rounds };
        let run = self.innermost();
        let Phase::Fixpoint(fixpoint) = &mut run.phase else { return };
        let mut action = None;
        let arrived = loop {
            let (detail, arrived) =
                paths::partition(cx, &back, fixpoint.detail, cx.settings.partitions);
            let new = arrived.keys().filter(|key| !fixpoint.heads.contains_key(*key)).count();
            if detail == fixpoint.detail && fixpoint.heads.len() + new <= cx.settings.partitions {
                break arrived;
            }
            let (detail, heads) =
                paths::partition(cx, &fixpoint.states(), fixpoint.detail.coarser(), usize::MAX);
            fixpoint.heads = heads.into_iter().map(|(key, state)| (key, (state, 0))).collect();
            (fixpoint.detail, action) = (detail, Some(Action::Join));
        };
        for (key, state) in arrived {
            let Some((head, grown)) = fixpoint.heads.get_mut(&key) else {
                fixpoint.heads.insert(key, (state, 0));
                action = action.or(Some(Action::Join));
                continue;
            };
            charge_merge(cx, head, &state);
            if !state.is_within(head) {
                let own =
                    cx.settings.splits_on_flags.then(|| with_constants(&plan.thresholds, head));
                let how =
                    schedule(iteration, *grown, own.as_ref().unwrap_or(&plan.thresholds), stops);
                charge_merge(cx, head, &state);
                let mut merged = head.merge(&state, how);
                if matches!(how, Merge::Widen(_)) {
                    merged.stop_at_limits(cx, head, &state);
                }
                (*head, *grown) = (merged, *grown + 1);
                action =
                    Some(if matches!(how, Merge::Join) { Action::Join } else { Action::Widen });
            }
        }
        if let Some(action) = action {
            return self.next_round(action, &back);
        }
        fixpoint.descents = Some(0);
        let (head, states) = (run.head, fixpoint.states());
        self.observe(head, Action::Stable, &states, &[]);
        self.descend(back);
    }

    /// The head covers every execution, and so does what enters the loop or comes back from there.
    fn descend(&mut self, mut back: Vec<State>) {
        let (cx, run) = (self.cx, self.innermost());
        let Phase::Fixpoint(fixpoint) = &mut run.phase else { return };
        let descents = fixpoint.descents.unwrap_or(0);
        if descents >= cx.settings.iteration.narrowing_rounds || fixpoint.is_seeded {
            return self.end_loop();
        }
        back.splice(0..0, fixpoint.entry.iter().cloned());
        let (detail, mut narrowed) =
            paths::partition(cx, &back, fixpoint.detail, cx.settings.partitions);
        // A join that is not the least may lose a bound of the head. What is left would still
        // be true, but perhaps not inductive, and then no proof.
        for (key, state) in &mut narrowed {
            let Some((head, _)) = fixpoint.heads.get(key) else { continue };
            // `detail` may be coarser than the heads', and then one key stands for other states.
            let is_covered = |it: &State| detail.key(cx, it) != *key || it.is_within(head);
            if !state.numbers.is_within(&head.numbers) && back.iter().all(is_covered) {
                let mut both = state.numbers.clone();
                if both.meet(&head.numbers).is_ok() {
                    state.numbers = both;
                }
            }
        }
        forget_histories(narrowed.values_mut());
        let is_kept = |(key, (head, _)): (&u64, &(State, u32))| {
            charge_merge(cx, head, narrowed.get(key).unwrap_or(head));
            // Without thresholds narrowing is the textbook's, and only replaces missing bounds.
            let is_done =
                |state| !cx.settings.iteration.thresholds && !head.gains_a_bound(cx, state);
            narrowed.get(key).is_some_and(|state| head.is_within(state) || is_done(state))
        };
        if fixpoint.heads.iter().all(is_kept) {
            let (head, states) = (run.head, fixpoint.states());
            if descents > 0 {
                self.observe(head, Action::Narrowed, &states, &[]);
            }
            return self.end_loop();
        }
        fixpoint.heads = narrowed.into_iter().map(|(key, state)| (key, (state, 0))).collect();
        fixpoint.descents = Some(descents + 1);
        self.next_round(Action::Narrow, &[]);
    }

    fn end_loop(&mut self) {
        let Some(run) = self.frame().loops.pop() else { return };
        self.nesting -= 1;
        if let Phase::Fixpoint(fixpoint) = run.phase {
            self.journal.accept();

            for (state, _) in fixpoint.heads.into_values() {
                self.look_for_leaks(&state);
                self.keep(Spot::Stable(run.index), &state);
                if fixpoint.is_seeded {
                    self.frame().seeds.insert(run.head, state);
                }
            }
        }
        run.exits.into_iter().for_each(|(position, state)| self.deliver(position, state));
    }
}
