//! Goes through all executions.
//!
//! Each integer input starts as an unknown that stands for all its values. When a step would
//! differ between them, the state is copied, and each copy goes on with part of the values. A
//! copy is dropped if an equal state has been seen, since that one's future is explored. When no
//! copy is left, every execution has been followed to its end, and the checks that none failed are
//! proved, unless some run had a doubt or stopped where the program would go on.
//!
//! The order is breadth-first, so that short counterexamples come first and no endless run hides
//! the rest, and depth-first while memory is short.

use std::collections::VecDeque;
use std::rc::Rc;

use invar_base::{Fuel, HashSet, IndexVec, Int};
use invar_ir::{CheckId, EntryId, Inputs, Stream};

use super::fingerprint::Fingerprint;
use super::ledger::Ledger;
use super::values::learn;
use super::{Tester, Witness};
use crate::eval::{Choices, Split};
use crate::execution::pay;
use crate::liveness::Liveness;
use crate::machine::{Drawn, End, Environment, Machine, Request, SLICE, Snapshot, Stop, Variation};
use crate::reach::find_leaks;
use crate::tape::append;
use crate::value::{BlockId, Doubts, UnknownId};

/// An unknown with more values than this is sampled, when they must be tried one by one.
const MAX_VALUES: u64 = 1 << 20;
/// Limits in bytes: on the queue while breadth-first, on the queue, and on the fingerprints.
const MAX_BREADTH: u64 = 40 << 20;
const MAX_QUEUE: u64 = 96 << 20;
const MAX_SEEN: u64 = 64 << 20;
const MAX_HISTORY: usize = 1 << 20;
/// A state that is larger than this is not copied. Other strategies have room for such runs.
const MAX_COPIED_FOOTPRINT: u64 = 32 << 20;
/// A state that is larger than this is not compared with others.
const MAX_COMPARED_FOOTPRINT: u64 = 1 << 18;
/// How long a run goes before it is first compared and set aside, in ticks.
const FIRST_STRIDE: u64 = 2_000;

/// One event in the past of a run. Runs share their common past.
struct Choice {
    earlier: Option<UnknownId>,
    /// What it draws from, or else the earlier draw that it narrows.
    subject: Result<Stream, UnknownId>,
    /// A value that the draw may have from here on.
    value: Int,
}

/// Where a run has come from.
#[derive(Clone, Copy)]
struct Path {
    entry: EntryId,
    last: Option<UnknownId>,
    ticks: u64,
    /// Its state has just been compared, with more values for one unknown.
    is_remainder: bool,
}

/// The environment. An unknown's id is the index of its draw.
struct History<'a> {
    tester: &'a Tester<'a>,
    choices: IndexVec<UnknownId, Choice>,
    path: Path,
    /// The run in hand has had one value of an input for all of them.
    is_sampled: bool,
}

struct Enumerator<'a> {
    tester: &'a Tester<'a>,
    fuel: &'a Fuel,
    machine: Machine<'a>,
    liveness: Liveness,
    history: History<'a>,
    queue: VecDeque<(Snapshot, Path)>,
    queued_bytes: u64,
    seen: HashSet<Box<[u8]>>,
    seen_bytes: u64,
    ledger: Ledger<'a>,
    /// Some input has not had all its values.
    is_partial: bool,
    /// The ticks that are not paid for yet.
    debt: u64,
}

impl Environment for History<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        learn(&mut self.tester.domains.borrow_mut(), self.tester.program, request);
        let value = request.admit(Int::ZERO);
        self.is_sampled |= !request.may_be_unknown;
        if request.stream == Stream::InvalidRead && !request.may_be_unknown {
            return Drawn::Value(value, 1);
        }
        let id = self.record(Ok(request.stream), value.clone());
        if request.may_be_unknown { Drawn::Unknown(id) } else { Drawn::Value(value, 1) }
    }
}

impl History<'_> {
    fn record(&mut self, subject: Result<Stream, UnknownId>, value: Int) -> UnknownId {
        let id = self.choices.push(Choice { earlier: self.path.last, subject, value });
        self.path.last = Some(id);
        id
    }

    /// Inputs that take a run where this one has gone.
    fn inputs(&self) -> Inputs {
        let (mut latest, mut draws) = (invar_base::HashMap::default(), Vec::new());
        for id in std::iter::successors(self.path.last, |&id| self.choices[id].earlier) {
            let Choice { subject, value, .. } = &self.choices[id];
            match *subject {
                Ok(stream) => draws.push((stream, latest.remove(&id).unwrap_or(value))),
                Err(unknown) => _ = latest.entry(unknown).or_insert(value),
            }
        }
        let mut inputs = Inputs { entry: self.path.entry, streams: Default::default() };
        for (stream, value) in draws.into_iter().rev() {
            append(inputs.streams.entry(stream).or_default(), value.clone(), 1);
        }
        inputs
    }
}

/// Says whether it tried all inputs, so that no other run can find anything more.
pub(super) async fn enumerate(tester: &Tester<'_>, fuel: &Fuel) -> bool {
    let mut machine = Machine::new(tester.program, tester.code, Variation::default());
    machine.watch_checks();
    fuel.charge(machine.cost());
    let path = Path { entry: EntryId::new(0), last: None, ticks: 0, is_remainder: false };
    let mut this = Enumerator {
        tester,
        fuel,
        machine,
        liveness: Liveness::default(),
        history: History { tester, choices: IndexVec::new(), path, is_sampled: false },
        queue: VecDeque::new(),
        queued_bytes: 0,
        seen: HashSet::default(),
        seen_bytes: 0,
        ledger: Ledger::new(tester.program),
        is_partial: false,
        debt: 0,
    };
    for entry in tester.program.entries.indices() {
        let ticks = this.machine.start(entry) + this.ledger.enter(entry);
        this.history.path = Path { entry, ..path };
        this.set_aside();
        pay(fuel, ticks + std::mem::take(&mut this.debt)).await;
        if this.queued_bytes > MAX_QUEUE && tester.program.entries.len() > 1 {
            return false;
        }
    }
    while this.resume() {
        if this.follow().await.is_none() {
            return false;
        }
        let proofs = this.ledger.finish_state(this.history.path.entry, &this.machine.met);
        proofs.into_iter().for_each(|proof| tester.board.post(proof));
        tester.may_prove.set(this.ledger.may_prove());
    }
    !this.is_partial
}

impl Enumerator<'_> {
    fn is_full(&self) -> bool {
        let is_only_run = self.queue.is_empty() && self.history.choices.is_empty();
        self.queued_bytes > MAX_QUEUE
            || self.history.choices.len() > MAX_HISTORY
            || self.machine.state.footprint() > MAX_COPIED_FOOTPRINT && !is_only_run
    }

    fn set_aside(&mut self) {
        let snapshot = self.machine.snapshot();
        self.debt += 2 * snapshot.ticks();
        self.queued_bytes += snapshot.footprint();
        self.ledger.add_state(self.history.path.entry);
        self.queue.push_back((snapshot, self.history.path));
    }

    fn resume(&mut self) -> bool {
        let is_short = self.queued_bytes > MAX_BREADTH;
        let next = if is_short { self.queue.pop_back() } else { self.queue.pop_front() };
        let Some((snapshot, path)) = next else { return false };
        self.queued_bytes -= snapshot.footprint();
        self.machine.restore(snapshot);
        self.history.path = path;
        true
    }

    /// Runs the state in hand until it ends, is set aside, or turns out to have been seen. `None`
    /// if there is no room to go on.
    async fn follow(&mut self) -> Option<()> {
        let mut due = self.stride();
        loop {
            let (stop, ticks) = self.machine.run(due.clamp(1, SLICE), &mut self.history);
            self.history.path.ticks += ticks;
            due = due.saturating_sub(ticks);
            pay(self.fuel, ticks + std::mem::take(&mut self.debt)).await;
            let end = if let Stop::Ended(end) = stop { Some(end) } else { None };
            let is_paused = matches!(stop, Stop::Paused);
            if end.is_none() && self.is_full() {
                return None;
            } else if is_paused && due > 0 {
                continue;
            }
            let orphaned = self.take_stock(end).await;
            let is_remainder = std::mem::take(&mut self.history.path.is_remainder);
            match stop {
                Stop::Ended(end) => self.finish(end).await,
                _ if !is_remainder && !self.is_new(is_paused) => {
                    // The state that it equals may have no orphans, or may never come to an end.
                    orphaned.into_iter().for_each(|(check, _)| self.ledger.rule_out(check));
                    self.ledger.count_run(self.history.path.entry);
                }
                Stop::Split(split) => {
                    if self.split(&split) {
                        continue;
                    }
                }
                _ if self.queue.is_empty() => {
                    due = self.stride();
                    continue;
                }
                _ => self.set_aside(),
            }
            return Some(());
        }
    }

    /// How long to run before the next pause, so that pauses take a small part of the time.
    fn stride(&self) -> u64 {
        let stride = (self.history.path.ticks / 4).clamp(FIRST_STRIDE, 8 * SLICE);
        stride.max(8 * self.machine.state.footprint())
    }

    /// Reports leaks, and gives up the proof if the run so far has spoilt it. Returns the orphans.
    async fn take_stock(&mut self, end: Option<End>) -> Vec<(CheckId, BlockId)> {
        let leaks = find_leaks(&self.machine, &mut self.liveness, end);
        self.debt += leaks.ticks;
        for (check, _) in leaks.lost {
            self.fail(check).await;
        }
        let (doubts, entry) = (self.machine.state.doubts, self.history.path.entry);
        if doubts.has(Doubts::ADDRESS) || leaks.is_unsure {
            self.tester.excuse_entry(
                entry,
                "what the program does depends on where its objects lie in memory",
            );
        } else if doubts.has(Doubts::INEXACT) {
            self.tester.excuse_entry(
                entry,
                "C libraries differ in how they round the functions of `<math.h>`",
            );
        }
        if doubts != Doubts::NONE || leaks.is_unsure {
            self.ledger.spoil(entry);
        }
        if std::mem::take(&mut self.history.is_sampled) || doubts.has(Doubts::NARROWED) {
            self.leave_values_out();
        }
        leaks.orphaned
    }

    fn leave_values_out(&mut self) {
        self.is_partial = true;
        self.ledger.spoil(self.history.path.entry);
    }

    async fn fail(&mut self, check: CheckId) {
        self.ledger.rule_out(check);
        if self.tester.wants(check) {
            let (inputs, ticks) = (self.history.inputs(), self.history.path.ticks);
            self.debt += ticks.min(SLICE);
            let witness = Witness::new(inputs, ticks, &self.machine.state);
            self.tester.report(check, witness, self.fuel).await;
        }
    }

    async fn finish(&mut self, end: End) {
        let entry = self.history.path.entry;
        self.ledger.count_run(entry);
        self.tester.note_end(entry, end);
        match end {
            End::Failed(fault) => self.fail(fault.check).await,
            End::Unsupported(_) | End::GaveUp(_) => self.ledger.spoil(entry),
            End::Exited(_) | End::Aborted | End::Excluded => {}
        }
    }

    /// Whether no state that has been seen is equal to this one. A paused state that goes on to
    /// split at once must not be taken for a second visit, so the two kinds are kept apart.
    fn is_new(&mut self, is_paused: bool) -> bool {
        let state = &self.machine.state;
        if state.footprint() > MAX_COMPARED_FOOTPRINT || state.has_earlier_bytes() {
            return true;
        }
        let Fingerprint { mut text, unknowns, ticks, .. } =
            Fingerprint::new(&self.machine, &mut self.liveness);
        self.debt += ticks;
        text.push(is_paused.into());
        if self.seen.contains(text.as_slice()) {
            return false;
        }
        if self.seen_bytes < MAX_SEEN {
            self.seen_bytes += 48 + text.len() as u64;
            self.seen.insert(text.into());
        }
        self.machine.state.unknowns.retain(|unknown, _| unknowns.contains(unknown));
        self.machine.sweep_boxes_now();
        true
    }

    /// Sets parts of the state in hand aside. Says whether it goes on with one itself.
    fn split(&mut self, &Split { unknown, ref range }: &Split) -> bool {
        let choices = Rc::clone(&self.machine.state.unknowns[&unknown]);
        let only = |value: &Int| Choices::new(Some((value.clone(), value.clone())));
        let simplest = choices.simplest();
        let (mut parts, goes_on): (Vec<Choices>, bool) = match range {
            Some((least, greatest)) => {
                (choices.part(least, greatest).into_iter().flatten().collect(), false)
            }
            None => {
                let rest = choices.part(&simplest, &simplest).into_iter().skip(1).flatten();
                (rest.chain([only(&simplest)]).collect(), true)
            }
        };
        if goes_on && choices.count() > MAX_VALUES {
            self.leave_values_out();
            let ends = [choices.least(), choices.greatest()].into_iter();
            let ends = ends.filter(|&end| *end != simplest && i128::try_from(end).is_ok());
            parts.splice(
                ..1,
                ends.map(only).chain([only(&parts[0].simplest())]).collect::<Vec<_>>(),
            );
        }
        let (whole, last) = (self.machine.snapshot(), parts.len() - 1);
        let path = self.history.path;
        self.debt += 200 + whole.ticks();
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                self.machine.restore(whole.clone());
            }
            self.history.path = Path { is_remainder: goes_on && part.only().is_none(), ..path };
            self.history.record(Err(unknown), part.simplest());
            self.machine.narrow(unknown, part);
            if index < last || !goes_on {
                self.set_aside();
            }
        }
        goes_on
    }
}
