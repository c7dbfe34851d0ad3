//! The iterator: Bourdoncle's recursive strategy, with calls analysed in context.
//!
//! It is a machine with explicit stacks of calls and loops, so it can stop after any statement and
//! never recurses natively. States wait at positions of the weak topological order, and the
//! earliest position always goes next.

mod calls;
mod decisions;
mod journal;
mod loops;
mod nodes;
mod paths;
mod recursion;
mod sharpening;

use std::collections::{BTreeMap, VecDeque};

pub use decisions::Decisions;
use invar_base::{Fuel, HashMap};
use invar_domains::Numeric;
use invar_ir::{ExprId, FunctionId, NodeId};
pub use journal::{Alarm, Findings, Spot};

use self::calls::{Summaries, Summarised};
use self::journal::Journal;
use self::loops::LoopRun;
use self::sharpening::Sharpening;
use crate::Numbers;
use crate::memory::BlockName;
use crate::semantics::Context;
use crate::structure::Plan;
use crate::symbolic::{Bilateral, Progress};

type State = crate::state::State<Numbers>;

/// What the iterator has just done at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// States have come from this many paths. At a loop head, only from before the loop.
    Arrive(usize),
    Join,
    Widen,
    Narrow,
    /// A round brought nothing new to a loop head.
    Stable,
    /// Narrowing would change nothing more.
    Narrowed,
}

pub trait Observer {
    /// The body of a function starts, or starts again for its recursive calls.
    fn enter(&mut self, function: FunctionId, is_again: bool);
    fn leave(&mut self);
    /// `states` are the node's new ones. At a loop head, `arrived` came back in the last round.
    fn act(
        &mut self,
        cx: &Context,
        node: NodeId,
        action: Action,
        states: &[State],
        arrived: &[State],
    );
    /// A best transformer has made a step for a state that is on its way to a node.
    fn sharpen(
        &mut self,
        cx: &Context,
        node: NodeId,
        state: &State,
        search: &Bilateral,
        progress: &Progress,
    );
}

/// One call in progress.
struct Frame<'a> {
    function: FunctionId,
    plan: &'a Plan,
    /// The states that wait at each position.
    pending: BTreeMap<usize, Vec<State>>,
    node: NodeId,
    /// The states inside `node`, each with the index of its next statement.
    running: Vec<(usize, State)>,
    /// The statement of `node` whose call is in progress.
    calling: usize,
    /// The calls that a function pointer in `node` has yet to make: each with its statement.
    choices: Vec<(usize, FunctionId, &'a [ExprId], State)>,
    loops: Vec<LoopRun>,
    /// The last invariant of each loop, where starting afresh has become too costly.
    seeds: HashMap<usize, State>,
    returned: Vec<State>,
    summarised: Option<Box<Summarised>>,
    /// Whether it has used something that the current recursion takes on trust.
    is_provisional: bool,
}

pub struct Analysis<'a> {
    cx: &'a Context<'a>,
    frames: Vec<Frame<'a>>,
    /// How many loops are in progress, in all frames.
    nesting: u32,
    journal: Journal<Numbers>,
    summaries: Summaries,
    /// The states that the running node has left, and that wait for their best transformers.
    sharpening: VecDeque<Sharpening>,
    observer: Option<&'a mut dyn Observer>,
}

impl<'a> Analysis<'a> {
    pub fn new(cx: &'a Context<'a>, observer: Option<&'a mut dyn Observer>) -> Self {
        let (journal, summaries) =
            (Journal::new(cx.program.checks.len()), Summaries::new(cx.program));
        Self {
            cx,
            frames: Vec::new(),
            nesting: 0,
            journal,
            summaries,
            sharpening: VecDeque::new(),
            observer,
        }
    }

    /// Analyses every entry. Gives up if the work exceeds `limit`, or `is_wanted` says so of what
    /// is final so far.
    pub async fn run(
        mut self,
        numbers: Numbers,
        fuel: &Fuel,
        limit: u64,
        is_wanted: &dyn Fn(&Findings<Numbers>) -> bool,
    ) -> Option<Findings<Numbers>> {
        const SLICE: u64 = 10_000;
        let program = self.cx.program;
        if program.objects.len().max(program.allocations.len()) > BlockName::MOST_SITES {
            return None;
        }
        let initial = State::initial(self.cx, numbers.clone());
        let (mut paid, mut asked) = (0, 0);
        for entry in &program.entries {
            self.push_frame(entry.start, initial.clone(), None);
            while !self.frames.is_empty() {
                self.step();
                self.cx.charge(numbers.take_work() + initial.arrays.take_work());
                let work = self.cx.work();
                if work - paid < SLICE {
                    continue;
                }
                fuel.burn(work - std::mem::replace(&mut paid, work)).await;
                if work - asked > SLICE + 20 * program.checks.len() as u64 {
                    asked = work;
                    if work > limit || !is_wanted(self.journal.settle()) {
                        return None;
                    }
                }
            }
        }
        fuel.charge(self.cx.work() - paid);
        Some(self.journal.finish())
    }

    fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a call is in progress")
    }

    /// Past its effort, a pass keeps one state at each point and one context for each function.
    fn is_hurried(&self) -> bool {
        self.cx.work() > self.cx.settings.effort
    }

    fn step(&mut self) {
        self.cx.charge(5);
        if let Some(job) = self.sharpening.pop_front() {
            return self.sharpen(job);
        }
        let frame = self.frame();
        if let Some((index, state)) = frame.running.pop() {
            return self.continue_node(index, state);
        }
        if let Some((index, callee, arguments, state)) = frame.choices.pop() {
            return self.call(index, callee, arguments, state);
        }
        let innermost = frame.loops.last().map(|run| run.head);
        let Some(next) = frame
            .pending
            .first_entry()
            .filter(|next| frame.loops.last().is_none_or(|run| *next.key() < run.end))
        else {
            return if innermost.is_some() { self.end_round() } else { self.end_call() };
        };
        let positions = &frame.plan.order.positions;
        let own = Some(*next.key()).filter(|&here| positions[here].end.is_some());
        let around = std::iter::successors(own.or(positions[*next.key()].parent), |&head| {
            positions[head].parent
        });
        match around.take_while(|&head| Some(head) != innermost).last() {
            Some(head) => self.begin_loop(head),
            None => {
                let (position, states) = next.remove_entry();
                self.arrive(position, states);
            }
        }
    }

    /// Sends a state along an edge to a position.
    fn deliver(&mut self, position: usize, state: State) {
        let frame = self.frame();
        match frame.loops.last_mut() {
            Some(run) if position == run.head => run.back.push(state),
            Some(run) if position < run.head || position >= run.end => {
                run.exits.push((position, state))
            }
            _ => frame.pending.entry(position).or_default().push(state),
        }
    }

    fn observe(&mut self, position: usize, action: Action, states: &[State], arrived: &[State]) {
        if let (Some(observer), Some(frame)) = (&mut self.observer, self.frames.last()) {
            observer.act(
                self.cx,
                frame.plan.order.positions[position].node,
                action,
                states,
                arrived,
            );
        }
    }

    fn keep(&mut self, spot: Spot, state: &State) {
        self.cx.charge(8 + 150 * self.journal.keep(spot, state));
    }

    /// An execution may end in this state, or come back to it for ever.
    fn look_for_leaks(&mut self, state: &State) {
        state
            .possible_leaks(self.cx)
            .into_iter()
            .for_each(|check| self.journal.alarm(check, Alarm::Leak));
    }
}
