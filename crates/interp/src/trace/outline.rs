//! A failing run at a glance: a row for each step, with the middle rounds of long loops folded, and
//! the steps that the failure does not depend on set aside.
//!
//! Of a very long run only the two ends are read, and only the last is sliced.

use std::ops::Range;

use invar_base::{Fuel, HashMap};
use invar_ir::{CheckId, CheckKind, Origin, Span};
use invar_report::{Outline, OutlineRow};

use super::slice::{Action, slice};
use super::{Player, Timeline};
use crate::code::Label;
use crate::machine::Stop;

/// How many of the machine's groups are read at the start of a run, and how many steps at its end.
const FIRST_GROUPS: usize = 5_000;
const LAST_STEPS: u64 = 30_000;
/// A single step can run a long loop of the library. A run with more groups is not sliced.
const MOST_GROUPS: usize = 300_000;
/// A loop that is entered this often shows its first round and its last two.
const FOLDED_ROUNDS: usize = 5;
/// Recursion, or a long straight run, keeps this many rows at its start and at its end.
const KEPT_ROWS: (usize, usize) = (40, 80);

/// Where a step starts.
#[derive(Clone, Copy)]
struct Site {
    step: u64,
    call: u32,
    mark: Label,
    depth: u32,
    span: Span,
}

#[derive(Default)]
struct Reading<'a> {
    sites: Vec<Site>,
    actions: Vec<Action<'a>>,
    /// The number of each running call.
    calls: Vec<u32>,
    calls_made: u32,
}

#[derive(Clone, Copy)]
enum Row {
    Step,
    /// How many, unless they were not all read.
    Rounds(Option<usize>),
    Steps,
}

pub(super) async fn outline(
    player: &mut Player<'_>,
    timeline: &mut Timeline,
    check: CheckId,
    fuel: &Fuel,
) -> Outline {
    let (program, last_step) = (player.machine.program, timeline.last_step);
    let failing = Some(check).filter(|_| program.checks[check].kind != CheckKind::Leak);
    let tail = last_step.saturating_sub(LAST_STEPS);
    let mut reading = Reading::default();
    let span = program.functions[program.entries[player.stage.inputs.entry].subject].span;
    reading.sites.push(Site { step: 0, call: 0, mark: 0, depth: 0, span });
    player.restore(&timeline.checkpoints[0]);
    if tail > 0 {
        reading.read(player, 0..tail, failing, FIRST_GROUPS).await;
        reading.actions.clear();
        player.seek(timeline, tail - 1).await;
    }
    let is_whole = reading.read(player, tail..last_step + 1, failing, MOST_GROUPS).await;
    let mut aside: Vec<(u64, u64)> = Vec::new();
    if is_whole {
        let lost = failing.is_none().then(|| player.lost_block(check)).flatten();
        let is_kept = slice(&player.machine, &reading.actions, lost, fuel).await;
        let kept = reading.actions.iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
        let mut next = tail.max(1);
        for step in kept.map(|(action, _)| action.step).chain([last_step]) {
            aside.extend((next < step).then_some((next, step)));
            next = next.max(step + 1);
        }
    } else if let Some(&site) = reading.sites.last().filter(|site| site.step < last_step) {
        reading.sites.push(Site { step: last_step, call: 0, mark: 1, ..site });
    }

    let mut rows = Vec::new();
    for (site, row) in fold(&reading.sites) {
        let (span, text) = match row {
            Row::Step => {
                let told = player.tell(timeline, site.step, check).await;
                (told.span, told.sentence)
            }
            Row::Rounds(Some(count)) => (site.span, format!("{count} more rounds of this loop")),
            Row::Rounds(None) => (site.span, "many more rounds of this loop".into()),
            Row::Steps => (site.span, "the run goes on".into()),
        };
        let (location, is_fold) = (program.sources.locate(span), !matches!(row, Row::Step));
        rows.push(OutlineRow { step: site.step, location, text, is_fold, depth: site.depth });
    }
    Outline { rows, aside }
}

impl<'a> Reading<'a> {
    /// Runs the steps on the general path, and says whether they took at most `limit` groups.
    async fn read(
        &mut self,
        player: &mut Player<'a>,
        steps: Range<u64>,
        failing: Option<CheckId>,
        limit: usize,
    ) -> bool {
        let Player { machine, stage, fuel, .. } = player;
        let mut step = steps.start.saturating_sub(1);
        // For each number of frames, how many of them are the user's.
        let mut depths = vec![0_u32];
        for _ in 0..limit {
            for frame in &machine.state.frames[depths.len() - 1..] {
                let is_users = machine.program.functions[frame.function].origin == Origin::User;
                depths.push(depths[depths.len() - 1] + u32::from(is_users));
            }
            // After a jump in time, the calls that ran before are taken to be running still.
            self.follow_calls(machine.state.frames.len());
            let (call, group) = (self.calls[self.calls.len() - 1], machine.group());
            if machine.is_at_mark() {
                step += 1;
                if step == steps.end {
                    return true;
                }
                let is_return = machine.code.instructions[group.start as usize].flag;
                let depth = depths[depths.len() - 1].saturating_sub(1 + u32::from(is_return));
                let span = group.span(machine.program);
                self.sites.push(Site { step, call, mark: group.start, depth, span });
            }
            let mut action = Action::next(machine, step, call, failing);
            stage.events = Some(Vec::new());
            let stop = machine.step(stage);
            let frames = &machine.state.frames;
            let has_called = frames.len() > self.calls.len();
            depths.truncate(frames.len() + 1);
            self.follow_calls(frames.len());
            let callee = frames.last().filter(|_| has_called);
            action.callee = callee.map(|frame| (frame.function, self.calls_made));
            for event in stage.events.take().unwrap_or_default() {
                action.note(machine.program, event, &self.calls);
            }
            self.actions.push(action);
            fuel.burn(60).await;
            if let Some(Stop::Ended(_)) = stop {
                return true;
            }
        }
        false
    }

    fn follow_calls(&mut self, running: usize) {
        self.calls.resize_with(running, || {
            self.calls_made += 1;
            self.calls_made
        });
    }
}

/// Chooses the rows. A loop is a place that one call gets to again.
fn fold(sites: &[Site]) -> Vec<(Site, Row)> {
    let (mut again, mut later) = (vec![usize::MAX; sites.len()], HashMap::default());
    for (index, site) in sites.iter().enumerate().rev() {
        again[index] = later.insert((site.call, site.mark), index).unwrap_or(usize::MAX);
    }
    let is_gapless = |start: usize, end: usize| {
        sites.get(end).is_none_or(|after| after.step - sites[start].step == (end - start) as u64)
    };
    let mut rows = Vec::new();
    // The stretches that are left, the first on top, each with its rounds if it is folded.
    let mut pending = vec![(0, sites.len(), None)];
    while let Some((start, end, rounds)) = pending.pop() {
        if rounds.is_some() {
            rows.push((sites[start], Row::Rounds(rounds.filter(|_| is_gapless(start, end)))));
        } else if again[start] >= end {
            rows.push((sites[start], Row::Step));
            if !is_gapless(start, start + 1) {
                rows.push((Site { step: sites[start].step + 1, ..sites[start] }, Row::Steps));
            }
            pending.extend((start + 1 < end).then_some((start + 1, end, None)));
        } else {
            let next = |&index: &usize| Some(again[index]).filter(|&next| next < end);
            let mut starts: Vec<usize> = std::iter::successors(Some(start), next).collect();
            let folded = (starts.len() >= FOLDED_ROUNDS).then(|| starts.len() - 3);
            folded.into_iter().for_each(|count| drop(starts.drain(2..1 + count)));
            let mut end = end;
            for (index, &start) in starts.iter().enumerate().rev() {
                pending.push((start, end, folded.filter(|_| index == 1)));
                end = start;
            }
        }
    }
    let (first, last) = KEPT_ROWS;
    if rows.len() > first + last + FOLDED_ROUNDS {
        rows[first].1 = Row::Steps;
        rows.drain(first + 1..rows.len() - last);
    }
    rows
}
