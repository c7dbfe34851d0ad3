//! Which states are kept apart: by their values, or by the [`super::decisions`] that led to them.
//!
//! States are told apart by a key, as finely as a limit allows. Keys only steer joins, so a
//! collision costs precision and never soundness.

use invar_base::{HashMap, IndexMap};
use invar_domains::{Lattice, Numeric, Unmatched};

use crate::memory::keys::{self, Meaning};
use crate::memory::{Base, BlockName};
use crate::notes::Note;
use crate::semantics::Context;
use crate::state::State;

/// What a key depends on. Each has all of those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Nothing,
    /// Which allocated blocks are live.
    Heap,
    /// So many of the latest decisions. The details after this have none of them.
    Decisions(u8),
    /// The constant values of modes.
    Modes,
    /// The constant values of all flags.
    Flags,
    /// All constant values, what is known not to be one, and which variables point to one base.
    Constants,
}

impl Detail {
    /// The finest that may make partitions.
    pub fn finest(cx: &Context) -> Self {
        match cx.settings.partitions {
            ..=1 => Self::Nothing,
            _ if cx.settings.decisions > 0 => Self::Decisions(cx.settings.decisions),
            _ if cx.settings.splits_on_flags => Self::Flags,
            _ => Self::Heap,
        }
    }

    pub fn coarser(self) -> Self {
        match self {
            Self::Constants => Self::Flags,
            Self::Flags => Self::Modes,
            Self::Decisions(count @ 2..) => Self::Decisions(count * 2 / 3),
            Self::Modes | Self::Decisions(_) => Self::Heap,
            Self::Heap | Self::Nothing => Self::Nothing,
        }
    }

    pub fn key<N: Numeric>(self, cx: &Context, state: &State<N>) -> u64 {
        let mut key = 0u64;
        let mut mix = |word: u64| {
            cx.charge(3);
            key = (key.rotate_left(23) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        };
        if self >= Self::Heap {
            state.blocks.range(BlockName::ALLOCATED_KEYS).for_each(|(name, _)| mix(name));
        }
        if let Self::Decisions(count) = self {
            let scrambled =
                |word: u64| word.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(31) ^ word;
            mix(state.decisions.latest(count).map(scrambled).fold(0, u64::wrapping_add));
        }
        if self >= Self::Modes {
            let chosen =
                if self == Self::Modes { &cx.structure.is_mode } else { &cx.structure.is_flag };
            let among = if self < Self::Constants { keys::VARIABLES } else { 0..=u64::MAX };
            for dimension in state.numbers.dimensions(among) {
                cx.charge(2);
                let is_flag = matches!(keys::meaning(dimension), Meaning::Variable(v) if chosen[v]);
                let constant = state.numbers.range(dimension).as_point();
                mix_constant(
                    &mut mix,
                    dimension.0,
                    constant.filter(|_| is_flag || self == Self::Constants),
                );
            }
        }
        if self < Self::Constants {
            return key;
        }
        let differing = state.notes.iter().filter_map(|note| match note {
            Note::Differ(expr, _) => Some(u64::from(expr.raw()).pow(2)),
            _ => None,
        });
        mix(differing.fold(0, u64::wrapping_add));
        for (holder, slot) in state.slots.iter() {
            cx.charge(1);
            let base = slot.value.as_ref().and_then(|value| value.as_pointer()?.only());
            mix_constant(
                &mut mix,
                holder,
                base.map(
                    |(base, _)| if let Base::Block(name) = base { name.key().into() } else { -1 },
                ),
            );
        }
        key
    }
}

fn mix_constant(mix: &mut impl FnMut(u64), holder: u64, constant: Option<i128>) {
    constant.into_iter().for_each(|constant| mix(holder.rotate_left(32) ^ constant as u64));
}

/// Pays for merging or comparing two states, which skips the blocks that they share.
pub fn charge_merge<N>(cx: &Context, first: &State<N>, second: &State<N>) {
    const BASE: u64 = 130;
    const PER_BLOCK: u64 = 40;
    let mut unshared = 0;
    first.blocks.merge(&second.blocks, Unmatched::Drop, |_, _, _| {
        unshared += 1;
        None
    });
    cx.charge(BASE + PER_BLOCK * unshared);
}

/// Joins the states that have one key, at the finest detail that leaves at most `limit`.
pub fn partition<N: Numeric>(
    cx: &Context,
    states: &[State<N>],
    mut detail: Detail,
    limit: usize,
) -> (Detail, IndexMap<u64, State<N>>) {
    loop {
        let keys: Vec<u64> = states.iter().map(|state| detail.key(cx, state)).collect();
        let mut distinct = keys.clone();
        distinct.sort_unstable();
        distinct.dedup();
        if distinct.len() <= limit.max(1) {
            let mut groups: IndexMap<u64, State<N>> = IndexMap::default();
            for (key, state) in keys.into_iter().zip(states) {
                let join = |all: &mut State<N>| {
                    charge_merge(cx, all, state);
                    *all = all.join(state);
                };
                groups.entry(key).and_modify(join).or_insert_with(|| state.clone());
            }
            return (detail, groups);
        }
        detail = detail.coarser();
    }
}

/// Covers `states` with at most `paths` of them, or else with their partitions.
pub fn regroup<N: Numeric>(
    cx: &Context,
    mut states: Vec<State<N>>,
    paths: usize,
    is_hurried: bool,
) -> Vec<State<N>> {
    const MOST_TO_COMPARE: usize = 8;
    if paths > 1 && (2..=MOST_TO_COMPARE).contains(&states.len()) {
        let mut kept: Vec<State<N>> = Vec::new();
        for state in states {
            cx.charge(25 * kept.len() as u64);
            if !kept.iter().any(|earlier| state.is_within(earlier)) {
                kept.retain(|earlier| !earlier.is_within(&state));
                kept.push(state);
            }
        }
        states = kept;
    }
    if states.len() <= paths {
        return states;
    }
    let finest = if is_hurried { Detail::Nothing } else { Detail::finest(cx) };
    let detail = if finest == Detail::Flags { Detail::Constants } else { finest };
    partition(cx, &states, detail, cx.settings.partitions).1.into_values().collect()
}

/// States by their constants, so that one is compared only with the few that are like it.
pub struct Archive<T>(HashMap<u64, Vec<T>>);

impl<T> Default for Archive<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T> Archive<T> {
    /// The latest entries under a key.
    pub fn candidates(&self, key: u64) -> impl Iterator<Item = &T> {
        self.0.get(&key).into_iter().flatten().rev().take(12)
    }

    pub fn add(&mut self, key: u64, entry: T) {
        self.0.entry(key).or_default().push(entry);
    }
}
