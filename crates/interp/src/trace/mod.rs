//! Steps through a failing run, in both directions.
//!
//! The code has a mark before each of the user's statements and conditions and each return. Step
//! `i` is what happens between mark `i - 1` and mark `i`, and the last step ends in the failure.
//! One run counts the marks and leaves a few checkpoints. To show a step, the fast path runs from
//! a checkpoint to its start, and the general path runs the step itself and notes what it writes.

mod outline;
mod picture;
mod sentence;
mod slice;

use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::*;
use invar_report::{Outline, TraceStep};

use crate::arrival::{Arrival, arrival};
use crate::code::{Code, Group, Marks};
use crate::execution::{Cause, advance, pay};
use crate::liveness::Liveness;
use crate::machine::*;
use crate::reach::find_leaks;
use crate::tape::Cursors;
use crate::value::BlockId;
use crate::words::{Names, explain};

const MAX_CHECKPOINTS: usize = 128;
const MAX_CHECKPOINT_BYTES: u64 = 96 << 20;
/// How many steps before a distant one an extra checkpoint is left, for stepping back.
const RUN_UP: u64 = 4096;
/// Only the end of a longer output is shown.
const MAX_OUTPUT: usize = 1 << 14;
const MAX_EVENTS: usize = 4096;
/// The fuel for each piece of a picture.
const FUEL_PER_DATUM: u64 = 60;
/// A leak that is known to count is shown where it happens, orphaned or not.
const AS_IF_ENDED: Option<End> = Some(End::Aborted);

pub struct Tracer {
    program: Rc<Program>,
    inputs: Inputs,
    check: CheckId,
    /// Made when the first step is asked for.
    survey: Option<(Code, Timeline, Arrival)>,
}

#[derive(Clone)]
struct Checkpoint {
    /// How many marks it has passed.
    marks: u64,
    snapshot: Snapshot,
    cursors: Cursors,
    output: Vec<u8>,
}

struct Timeline {
    /// In order, from the start.
    checkpoints: Vec<Checkpoint>,
    recent: Option<Checkpoint>,
    last_step: u64,
}

/// The environment.
struct Stage<'a> {
    inputs: &'a Inputs,
    cursors: Cursors,
    output: Vec<u8>,
    /// Kept only during the step that is shown.
    events: Option<Vec<Event>>,
    /// How many bytes have been printed.
    printed: usize,
}

struct Player<'a> {
    machine: Machine<'a>,
    stage: Stage<'a>,
    liveness: Liveness,
    fuel: &'a Fuel,
}

/// What happened in one step.
struct Step<'a> {
    /// The mark that it began at, or the call that it came back to. The first step has neither.
    origin: Option<&'a Group>,
    /// How many calls were running there, or 0 if that is in none of the user's.
    depth: usize,
    /// The function that it came back from.
    returned_from: Option<FunctionId>,
    events: Vec<Event>,
    /// The branches and switches that it took in that call, and where each went.
    turns: Vec<(NodeId, NodeId)>,
    printed: usize,
    end: Option<End>,
}

/// A step in words.
struct Told<'a> {
    step: Step<'a>,
    span: Span,
    sentence: String,
    /// The block that it leaks.
    lost: Option<BlockId>,
}

impl Environment for Stage<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        let (value, count) = self.cursors.draw(self.inputs, request.stream, request.may_repeat);
        Drawn::Value(value, count)
    }

    fn reads_output(&self) -> bool {
        true
    }

    fn print(&mut self, _: bool, text: &[u8]) {
        self.printed = self.printed.saturating_add(text.len());
        self.output.extend_from_slice(text);
        if self.output.len() > 2 * MAX_OUTPUT {
            self.output.drain(..self.output.len() - MAX_OUTPUT);
        }
    }

    fn note(&mut self, event: Event) {
        if let Some(events) = self.events.as_mut().filter(|events| events.len() < MAX_EVENTS) {
            events.push(event);
        }
    }
}

impl Tracer {
    /// For inputs that [`replay`](crate::replay) has seen fail the check.
    pub fn new(program: Rc<Program>, inputs: Inputs, check: CheckId) -> Self {
        Self { program, inputs, check, survey: None }
    }

    /// A player, and the timeline that the first call makes.
    async fn player<'a>(&'a mut self, fuel: &'a Fuel) -> (Player<'a>, &'a mut Timeline) {
        let Self { program, inputs, check, survey } = self;
        let (code, timeline, arrival) = match survey {
            Some(survey) => survey,
            None => {
                let code = Code::new(program, Marks::Steps);
                let timeline = Player::new(program, &code, inputs, fuel).survey(*check).await;
                let arrival = arrival(program, &code, (inputs, *check), fuel).await;
                survey.insert((code, timeline, arrival))
            }
        };
        let mut player = Player::new(program, code, inputs, fuel);
        player.machine.arrival = arrival.clone();
        (player, timeline)
    }

    /// The whole run in brief. It may be dropped unfinished.
    pub async fn outline(&mut self, fuel: &Fuel) -> Outline {
        let check = self.check;
        let (mut player, timeline) = self.player(fuel).await;
        outline::outline(&mut player, timeline, check, fuel).await
    }

    /// The step at an index, or the last if there are not that many. It may be dropped unfinished.
    pub async fn step(&mut self, index: u64, fuel: &Fuel) -> TraceStep {
        let check = self.check;
        let (mut player, timeline) = self.player(fuel).await;
        let index = index.min(timeline.last_step);
        let Told { step, span, sentence, lost } = player.tell(timeline, index, check).await;
        let (machine, program, output) = (&player.machine, player.machine.program, player.output());
        let picture = picture::draw(machine, &step, span, lost);
        fuel.burn(FUEL_PER_DATUM * picture.size).await;
        TraceStep {
            index,
            length: timeline.last_step + 1,
            location: program.sources.locate(span),
            sentence,
            stack: picture.stack,
            hidden_calls: picture.hidden_calls,
            globals: picture.globals,
            heap: picture.heap,
            output: String::from_utf8_lossy(output).into(),
        }
    }
}

impl<'a> Player<'a> {
    fn new(program: &'a Program, code: &'a Code, inputs: &'a Inputs, fuel: &'a Fuel) -> Self {
        let machine = Machine::new(program, code, Variation::default());
        fuel.charge(machine.cost());
        let stage = Stage {
            inputs,
            cursors: Cursors::default(),
            output: Vec::new(),
            events: None,
            printed: 0,
        };
        Self { machine, stage, liveness: Liveness::default(), fuel }
    }

    fn output(&self) -> &[u8] {
        &self.stage.output[self.stage.output.len().saturating_sub(MAX_OUTPUT)..]
    }

    /// The block that has leaked by now at this check, if any.
    fn lost_block(&mut self, check: CheckId) -> Option<BlockId> {
        let leaks = find_leaks(&self.machine, &mut self.liveness, AS_IF_ENDED);
        leaks.lost.into_iter().find(|it| it.0 == check).map(|(_, block)| block)
    }

    /// Runs one step of the run that fails `check`, and says what it did.
    async fn tell(&mut self, timeline: &mut Timeline, index: u64, check: CheckId) -> Told<'a> {
        let is_last = index == timeline.last_step;
        match index.checked_sub(1) {
            Some(mark) => self.seek(timeline, mark).await,
            None => self.restore(&timeline.checkpoints[0]),
        }
        let step = self.play(index > 0, is_last).await;
        let lost = is_last.then(|| self.lost_block(check)).flatten();
        let (machine, program) = (&self.machine, self.machine.program);
        let (mut span, mut sentence) = sentence::describe(machine, &step, self.output());
        if let Some(End::Failed(fault)) =
            step.end.filter(|_| program.checks[check].kind != CheckKind::Leak)
        {
            span = program.checks[fault.check].extent;
            sentence = explain(machine, fault.check, Cause::Fault(fault));
        } else if let Some(block) = lost {
            let block = Names::new(machine).block(machine.state.memory.blocks[block].kind);
            sentence = format!("{sentence}, and the last pointer to {block} is lost");
        }
        Told { step, span, sentence, lost }
    }

    fn checkpoint(&self, marks: u64) -> Checkpoint {
        let (snapshot, Stage { cursors, output, .. }) = (self.machine.snapshot(), &self.stage);
        self.fuel.charge(snapshot.ticks() / TICKS_PER_UNIT);
        Checkpoint { marks, snapshot, cursors: cursors.clone(), output: output.clone() }
    }

    fn restore(&mut self, checkpoint: &Checkpoint) {
        let Checkpoint { snapshot, cursors, output, .. } = checkpoint.clone();
        self.fuel.charge(snapshot.ticks() / TICKS_PER_UNIT);
        self.machine.restore(snapshot);
        (self.stage.cursors, self.stage.output) = (cursors, output);
    }

    /// Runs to the failure. Whenever there are too many checkpoints, every other one goes.
    async fn survey(mut self, check: CheckId) -> Timeline {
        self.machine.start(self.stage.inputs.entry);
        self.machine.marks_to_skip = u64::MAX;
        let (mut checkpoints, mut interval) = (vec![self.checkpoint(0)], SLICE / 2);
        let cause = loop {
            let budget = interval.max(self.machine.state.footprint());
            let (machine, stage, wanted) =
                (&mut self.machine, &mut self.stage, |lost| lost == check);
            let progress =
                advance(machine, stage, &mut self.liveness, budget, wanted, self.fuel).await;
            if progress.end.is_some() || progress.cause(check).is_some() {
                break progress.cause(check);
            }
            checkpoints.push(self.checkpoint(u64::MAX - self.machine.marks_to_skip));
            let bytes: u64 = checkpoints.iter().map(|it| it.snapshot.footprint()).sum();
            if checkpoints.len() > MAX_CHECKPOINTS || bytes > MAX_CHECKPOINT_BYTES {
                checkpoints = checkpoints.into_iter().step_by(2).collect();
                interval = interval.saturating_mul(2);
            }
        };
        let last_step = u64::MAX - self.machine.marks_to_skip;
        let mut timeline = Timeline { checkpoints, recent: None, last_step };
        if let Some(Cause::Leak(_)) = cause {
            // A leak is noticed late, so the step that makes it is searched for.
            let mut first = 0;
            while first < timeline.last_step {
                let middle = first.midpoint(timeline.last_step);
                self.seek(&mut timeline, middle).await;
                let leaks = find_leaks(&self.machine, &mut self.liveness, AS_IF_ENDED);
                pay(self.fuel, leaks.ticks).await;
                if leaks.lost.iter().any(|&(lost, _)| lost == check) {
                    timeline.last_step = middle;
                } else {
                    first = middle + 1;
                }
            }
        }
        timeline
    }

    /// Goes to stand at a mark.
    async fn seek(&mut self, timeline: &mut Timeline, mark: u64) {
        let earlier =
            timeline.checkpoints.iter().chain(&timeline.recent).filter(|it| it.marks <= mark);
        let nearest = earlier.max_by_key(|it| it.marks).unwrap_or(&timeline.checkpoints[0]);
        let mut marks = nearest.marks;
        self.restore(nearest);
        if mark - marks > 8 * RUN_UP {
            self.skip(mark - marks - RUN_UP).await;
            marks = mark - RUN_UP;
            timeline.recent = Some(self.checkpoint(marks));
        }
        self.skip(mark - marks).await;
    }

    async fn skip(&mut self, marks: u64) {
        self.machine.marks_to_skip = marks;
        loop {
            let (stop, ticks) = self.machine.run(SLICE, &mut self.stage);
            pay(self.fuel, ticks).await;
            if !matches!(stop, Stop::Paused) {
                return;
            }
        }
    }

    /// Runs one step on the general path. Unless it `is_last`, it stops short of closing the
    /// scope that it is in, so that what it wrote can still be seen.
    async fn play(&mut self, is_at_mark: bool, is_last: bool) -> Step<'a> {
        let (code, machine) = (self.machine.code, &mut self.machine);
        let (mut origin, mut depth) =
            (is_at_mark.then(|| machine.group()), machine.state.frames.len());
        let mut returned_from = None;
        if is_at_mark && code.instructions[machine.state.next as usize].flag {
            returned_from = origin.map(|mark| mark.function);
            // The caller may be a model, such as `qsort`, or the start function.
            let mut callers =
                (1..depth).rev().map(|at| (at, &code.groups[machine.state.frames[at].call]));
            match callers.find(|(_, call)| is_users(machine.program, call)) {
                Some((at, call)) => (depth, origin) = (at, Some(call)),
                None => depth = 0,
            }
        }
        (self.stage.events, self.stage.printed) = (Some(Vec::new()), 0);
        let (mut turns, mut end, mut must_move) = (Vec::new(), None, is_at_mark);
        while std::mem::take(&mut must_move) || !machine.is_at_mark() {
            let (group, is_own) = (machine.group(), machine.state.frames.len() == depth);
            if is_own
                && !is_last
                && origin.is_some_and(|origin| closes_scope(machine.program, origin, group))
            {
                break;
            }
            let stop = machine.step(&mut self.stage);
            self.fuel.burn(20).await;
            if let Some(Stop::Ended(ending)) = stop {
                end = Some(ending);
                break;
            }
            let node = &machine.program.functions[group.function].nodes[group.node];
            if is_own
                && group.statements.end as usize > node.statements.len()
                && turns.len() < MAX_EVENTS
            {
                let labels = &code.routines[group.function].nodes;
                let target =
                    node.exit.successors().find(|&next| labels[next] == machine.state.next);
                turns.extend(
                    target.filter(|_| node.exit.operand().is_some()).map(|it| (group.node, it)),
                );
            }
        }
        let events = self.stage.events.take().unwrap_or_default();
        Step { origin, depth, returned_from, events, turns, printed: self.stage.printed, end }
    }
}

fn is_users(program: &Program, group: &Group) -> bool {
    program.functions[group.function].origin == Origin::User
}

/// Whether a group ends the life of something that can be named where a step began.
fn closes_scope(program: &Program, origin: &Group, group: &Group) -> bool {
    let nodes = &program.functions[group.function].nodes;
    let place = match nodes[group.node].statements.get(group.statements.start as usize) {
        Some(&Statement::Leave(object)) => Place::Object(object),
        Some(&Statement::Unset(variable)) => Place::Variable(variable),
        _ => return false,
    };
    let is_declared_here = |origin: &Node| {
        let span = program.declaration(place).map(|declaration| declaration.span);
        span.is_some_and(|span| origin.span.start <= span.start && span.end <= origin.span.end)
    };
    let origin = (origin.function == group.function).then(|| &nodes[origin.node]);
    origin.is_some_and(|origin| {
        (matches!(place, Place::Object(_)) || !is_declared_here(origin))
            && program.symbols.locals(origin.scope).any(|visible| visible == place)
    })
}
