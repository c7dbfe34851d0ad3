//! The fixpoint of a recursion.
//!
//! One call is its *root*. Below the root, each recursive function has one entry state and one exit
//! state (or one for each partition), and is analysed once in a round. Other calls to it widen the entry and take the exit on
//! trust. The root runs again until a round leaves all that was trusted as it was.

use invar_base::IndexMap;
use invar_domains::{Lattice, Merge};
use invar_ir::FunctionId;

use super::State;
use super::journal::LogId;
use super::loops::schedule;
use super::paths::{Detail, charge_merge, partition};
use crate::semantics::Context;

/// A state that only grows, and is widened when it has grown often.
#[derive(Default)]
pub struct Bound {
    pub state: Option<State>,
    growths: u32,
}

impl Bound {
    /// Returns whether it had to grow. `how` is told how often it has grown before.
    pub fn cover<'a>(
        &mut self,
        cx: &Context,
        state: &State,
        how: impl Fn(u32) -> Merge<'a>,
    ) -> bool {
        charge_merge(cx, self.state.as_ref().unwrap_or(state), state);
        match &mut self.state {
            Some(bound) if state.is_within(bound) => return false,
            Some(bound) => {
                let merged = bound.merge(state, how(self.growths));
                // A domain may find in a merge what it misses in a test of inclusion.
                if merged.is_within(bound) {
                    return false;
                }
                (*bound, self.growths) = (merged, self.growths + 1)
            }
            None => self.state = Some(state.clone()),
        }
        self.state.iter_mut().for_each(|bound| bound.numbers.forget_history());
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    Running { is_trusted: bool },
    Done(LogId),
}

struct Member {
    entry: Bound,
    /// By the decisions that lead to each, where those make partitions.
    exits: IndexMap<u64, Bound>,
    progress: Progress,
}

pub struct Recursion {
    /// The index of the root's frame.
    pub root: usize,
    members: IndexMap<FunctionId, Member>,
    is_stable: bool,
}

pub enum Answer {
    /// The callee must be analysed from this state.
    Analyse(State),
    /// It returns in one of these states, if at all. Its log counts, if it has one yet.
    Trust(Vec<State>, Option<LogId>),
}

fn widening<'a>(cx: &'a Context, function: FunctionId) -> impl Fn(u32) -> Merge<'a> {
    let thresholds = &cx.structure.plan(function).thresholds;
    move |count| schedule(cx.settings.iteration, count, thresholds, cx.settings.threshold_rounds)
}

impl Recursion {
    pub fn new(root: usize) -> Self {
        Self { root, members: IndexMap::default(), is_stable: true }
    }

    pub fn call(&mut self, cx: &Context, callee: FunctionId, state: &State) -> Answer {
        let new = || Member {
            entry: Bound::default(),
            exits: IndexMap::default(),
            progress: Progress::Waiting,
        };
        let member = self.members.entry(callee).or_insert_with(new);
        let has_grown = member.entry.cover(cx, state, widening(cx, callee));
        let log = match member.progress {
            Progress::Waiting => {
                member.progress = Progress::Running { is_trusted: false };
                return Answer::Analyse(
                    member.entry.state.clone().unwrap_or_else(|| state.clone()),
                );
            }
            Progress::Running { .. } => {
                member.progress = Progress::Running { is_trusted: true };
                None
            }
            Progress::Done(log) => Some(log),
        };
        self.is_stable &= !has_grown;
        Answer::Trust(member.exits.values().filter_map(|exit| exit.state.clone()).collect(), log)
    }

    /// Takes in the states in which an analysed function has returned.
    pub fn returned(&mut self, cx: &Context, function: FunctionId, states: &[State]) {
        const MOST_EXITS: usize = 6;
        let (member, mut has_grown) = (&mut self.members[&function], false);
        let detail = if cx.settings.decisions > 0 { Detail::finest(cx) } else { Detail::Nothing };
        for (key, exit) in partition(cx, states, detail, MOST_EXITS).1 {
            let has_room = member.exits.len() < MOST_EXITS || member.exits.contains_key(&key);
            let bound = member.exits.entry(if has_room { key } else { 0 }).or_default();
            has_grown |= bound.cover(cx, &exit, widening(cx, function));
        }
        self.is_stable &= !(has_grown && member.progress == Progress::Running { is_trusted: true });
    }

    pub fn logged(&mut self, function: FunctionId, log: LogId) {
        self.members[&function].progress = Progress::Done(log);
    }

    /// The state from which the root's function must run again, if it must.
    pub fn next_round(&mut self, root: FunctionId) -> Option<State> {
        if std::mem::replace(&mut self.is_stable, true) {
            return None;
        }
        self.members.values_mut().for_each(|member| member.progress = Progress::Waiting);
        self.members[&root].progress = Progress::Running { is_trusted: false };
        self.members[&root].entry.state.clone()
    }
}
