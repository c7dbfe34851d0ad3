//! What a pass has found, in a form that can be taken back.
//!
//! A round of a loop, or of a recursion, runs before it is known to be the last. What it finds is
//! written after a mark, and erased if another round follows. So checks are judged on final
//! invariants only, with no extra pass.

use invar_base::{HashMap, IndexMap, IndexVec};
use invar_domains::{Lattice, Numeric};
use invar_ir::{CheckId, ExprId, FunctionId, NodeId, Route};

use crate::state::State;

/// A place whose states are worth keeping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spot {
    Before(FunctionId, NodeId),
    /// The end of a node that has one successor.
    After(FunctionId, NodeId),
    Check(CheckId),
    /// Where a check has just failed, in a pass whose values have histories.
    Failure(CheckId),
    /// The start of a round that is followed on its own, of the loop with this index in
    /// [`Findings::loops`].
    Round(usize),
    /// That loop's head, once it is stable.
    Stable(usize),
    /// The start of a call of a recursive function, by a number that its return shares.
    Entered(FunctionId, u32),
    /// The result is staged, and the call's variables are gone.
    Returned(FunctionId, u32),
}

/// How a loop was followed in one context. Rounds that were erased count too.
#[derive(Clone, Copy, Default)]
pub struct Course {
    /// The most rounds that were followed one by one.
    pub rounds: u32,
    /// Whether a state was dropped because an earlier round had covered it.
    pub has_repeated: bool,
}

/// Why a check is not proved.
#[derive(Clone)]
pub enum Alarm<N> {
    /// The condition may be false in this state.
    Condition(ExprId, State<N>),
    Leak,
    Unsupported,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Event {
    Reached(CheckId),
    Alarm(CheckId),
    /// Anything may happen from this unsupported construct on.
    Chaos(CheckId),
    Call(LogId),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LogId(usize);

#[derive(Clone, Copy, Default)]
struct Mark {
    events: usize,
    states: usize,
    /// Where the events of the innermost summarised call start.
    base: usize,
}

struct Log<N> {
    events: Vec<(Event, Option<Alarm<N>>)>,
    states: Vec<(Spot, State<N>)>,
}

/// All that is final.
pub struct Findings<N> {
    pub is_reached: IndexVec<CheckId, bool>,
    pub alarms: IndexVec<CheckId, Option<Alarm<N>>>,
    pub chaos: Option<CheckId>,
    pub states: IndexMap<Spot, Vec<State<N>>>,
    /// By the route from the innermost summarised call.
    pub loops: IndexMap<Route, Course>,
    /// The most calls of each recursive function that were in progress at once, or `u32::MAX` if
    /// some shared a fixpoint.
    pub depths: IndexMap<FunctionId, u32>,
}

pub struct Journal<N> {
    open: Log<N>,
    /// Where each event was last written. It may have been erased since.
    latest: HashMap<Event, usize>,
    marks: Vec<Mark>,
    /// Each is taken when it becomes final.
    logs: Vec<Option<Log<N>>>,
    /// How many events of the open log are in `findings`.
    settled: usize,
    compact_at: usize,
    findings: Findings<N>,
}

const FEWEST_TO_COMPACT: usize = 4096;

impl<N: Numeric> Journal<N> {
    pub fn new(checks: usize) -> Self {
        Self {
            open: Log { events: Vec::new(), states: Vec::new() },
            latest: HashMap::default(),
            marks: Vec::new(),
            logs: Vec::new(),
            settled: 0,
            compact_at: FEWEST_TO_COMPACT,
            findings: Findings {
                is_reached: vec![false; checks].into(),
                alarms: vec![None; checks].into(),
                chaos: None,
                states: IndexMap::default(),
                loops: IndexMap::default(),
                depths: IndexMap::default(),
            },
        }
    }

    /// An earlier entry outlasts a later one, so one for each event is enough.
    fn write(&mut self, event: Event, alarm: Option<Alarm<N>>) {
        let base = self.last_mark().base;
        let index = self.latest.entry(event).or_insert(usize::MAX);
        if *index < base || self.open.events.get(*index).is_none_or(|entry| entry.0 != event) {
            *index = self.open.events.len();
            self.open.events.push((event, alarm));
        }
    }

    pub fn reach(&mut self, check: CheckId) {
        self.write(Event::Reached(check), None);
    }

    pub fn alarm(&mut self, check: CheckId, alarm: Alarm<N>) {
        self.write(Event::Alarm(check), Some(alarm));
    }

    pub fn chaos(&mut self, check: CheckId) {
        self.write(Event::Chaos(check), None);
    }

    pub fn replay(&mut self, log: LogId) {
        self.write(Event::Call(log), None);
    }

    /// The index of a loop in a context.
    pub fn loop_at(&mut self, route: Route) -> usize {
        let entry = self.findings.loops.entry(route);
        let index = entry.index();
        entry.or_default();
        index
    }

    pub fn course(&mut self, index: usize) -> &mut Course {
        &mut self.findings.loops[index]
    }

    pub fn note_depth(&mut self, function: FunctionId, depth: u32) {
        let deepest = self.findings.depths.entry(function).or_default();
        *deepest = depth.max(*deepest);
    }

    /// Returns how many joins it made to bound the memory that states take.
    pub fn keep(&mut self, spot: Spot, state: &State<N>) -> u64 {
        self.open.states.push((spot, state.clone()));
        let start = self.last_mark().states;
        let count = self.open.states.len() - start;
        if count < self.compact_at {
            return 0;
        }
        // A proof needs a loop's states apart, so they are the last to be joined.
        let is_case = |spot: &Spot| matches!(spot, Spot::Round(_) | Spot::Stable(_));
        let all = self.open.states.split_off(start);
        let has_room = all.iter().filter(|entry| is_case(&entry.0)).count() < FEWEST_TO_COMPACT;
        let mut joined: IndexMap<Spot, State<N>> = IndexMap::default();
        for (spot, state) in all {
            if has_room && is_case(&spot) {
                self.open.states.push((spot, state));
            } else {
                joined.entry(spot).and_modify(|all| *all = all.join(&state)).or_insert(state);
            }
        }
        self.open.states.extend(joined);
        self.compact_at = FEWEST_TO_COMPACT.max(2 * (self.open.states.len() - start));
        count as u64
    }

    fn last_mark(&self) -> Mark {
        self.marks.last().copied().unwrap_or_default()
    }

    pub fn mark(&mut self, starts_log: bool) {
        let (events, states) = (self.open.events.len(), self.open.states.len());
        let base = if starts_log { events } else { self.last_mark().base };
        self.marks.push(Mark { events, states, base });
    }

    /// Erases all since the last mark, which stays.
    pub fn erase(&mut self) {
        self.open.events.truncate(self.last_mark().events);
        self.open.states.truncate(self.last_mark().states);
    }

    /// Drops the last mark, and keeps what follows it.
    pub fn accept(&mut self) {
        self.marks.pop();
    }

    /// Ends the log of a summarised call, which counts wherever it is replayed.
    pub fn close_log(&mut self) -> LogId {
        let mark = self.marks.pop().unwrap_or_default();
        let events = self.open.events.split_off(mark.events);
        self.logs.push(Some(Log { events, states: self.open.states.split_off(mark.states) }));
        LogId(self.logs.len() - 1)
    }

    /// What can no longer be erased, apart from the states.
    pub fn settle(&mut self) -> &Findings<N> {
        let end = self.marks.first().map_or(self.open.events.len(), |mark| mark.events);
        let mut pending: Vec<_> =
            self.open.events[self.settled..end].iter().rev().cloned().collect();
        self.settled = end;
        while let Some((event, alarm)) = pending.pop() {
            match event {
                Event::Reached(check) => self.findings.is_reached[check] = true,
                Event::Alarm(check) => {
                    self.findings.alarms[check] = self.findings.alarms[check].take().or(alarm)
                }
                Event::Chaos(check) => self.findings.chaos = self.findings.chaos.or(Some(check)),
                Event::Call(LogId(index)) => {
                    let Some(log) = self.logs[index].take() else { continue };
                    pending.extend(log.events.into_iter().rev());
                    self.findings.add_states(log.states);
                }
            }
        }
        &self.findings
    }

    pub fn finish(mut self) -> Findings<N> {
        self.settle();
        self.findings.add_states(self.open.states);
        self.findings
    }
}

impl<N> Findings<N> {
    fn add_states(&mut self, states: Vec<(Spot, State<N>)>) {
        states
            .into_iter()
            .for_each(|(spot, state)| self.states.entry(spot).or_default().push(state));
    }
}
