//! The abstract state: a set of concrete ones at one program point.
//!
//! It holds the variables of every call in progress, except those that a summarised call has set
//! aside. Each part is persistent, so a copy is a few pointers.

use std::mem::discriminant;

use invar_domains::{Lattice, Map, Merge, Numeric, Truth, Unmatched};

use crate::iteration::Decisions;
use crate::memory::{Block, Value};
use crate::notes::Notes;
use crate::segments::Arrays;

/// What is known of a variable apart from its dimension.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    pub written: Truth,
    /// For a float or a pointer that cannot be just anything.
    pub value: Option<Value>,
}

impl Slot {
    pub const UNKNOWN: Self = Self { written: Truth::Unknown, value: None };
}

#[derive(Clone, Debug)]
pub struct State<N> {
    pub numbers: N,
    /// By dimension. Nothing is known of a variable that has none.
    pub slots: Map<Slot>,
    /// By name. No live block bears a name that is absent.
    pub blocks: Map<Block>,
    pub notes: Notes,
    pub arrays: Arrays,
    /// Blocks that certainly exist and cannot be lost: those of objects, and those that a variable
    /// which is set aside points to.
    pub anchored: Map<()>,
    pub departures: Departures,
    pub decisions: Decisions,
}

/// What has become of the allocated blocks that bore each name when the innermost summarised call
/// began. The pointers that it set aside still use those names.
#[derive(Clone, Debug, Default)]
pub struct Departures {
    /// A sum of [`Departures::AGED`] and [`Departures::ENDED`].
    pub possible: Map<u8>,
    pub certain: Map<()>,
}

impl Departures {
    pub const AGED: u8 = 1;
    pub const ENDED: u8 = 2;

    /// Records what happens to the block that bears a name now.
    pub fn record(&mut self, name: u64, fates: u8, is_certain: bool) {
        if self.certain.get(name).is_none() {
            self.possible.insert(name, self.possible.get(name).unwrap_or(&0) | fates);
            if is_certain {
                self.certain.insert(name, ());
            }
        }
    }
}

impl<N> State<N> {
    /// Nothing is known of any variable, and there is no block.
    pub fn new(numbers: N) -> Self {
        Self {
            numbers,
            slots: Map::default(),
            blocks: Map::default(),
            notes: Notes::default(),
            arrays: Arrays::default(),
            anchored: Map::default(),
            departures: Departures::default(),
            decisions: Decisions::default(),
        }
    }
}

pub fn intersect(a: &Map<()>, b: &Map<()>) -> Map<()> {
    a.merge(b, Unmatched::Drop, |_, _, _| Some(()))
}

fn is_subset(a: &Map<()>, b: &Map<()>) -> bool {
    a.matches_all(b, |_, _| true)
}

impl<N: Numeric> Lattice for State<N> {
    fn is_within(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.departures, &other.departures);
        self.numbers.is_within(&other.numbers)
            && other.slots.matches_all(&self.slots, |theirs, ours| {
                ours.written.is_within(&theirs.written)
                    && theirs.value.as_ref().is_none_or(|theirs| {
                        ours.value.as_ref().is_some_and(|ours| ours.is_within(theirs))
                    })
            })
            && self.notes.is_within(&other.notes)
            && self.blocks.matches_all(&other.blocks, Block::is_within)
            && is_subset(&other.anchored, &self.anchored)
            && is_subset(&theirs.certain, &ours.certain)
            && ours.possible.matches_all(&theirs.possible, |a, b| a & !b == 0)
            && self.arrays.is_within(self, &other.arrays, other)
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let (ours, theirs) = (&self.departures, &other.departures);
        Self {
            numbers: self.numbers.merge(&other.numbers, how),
            slots: self.slots.merge(&other.slots, Unmatched::Drop, |_, a, b| {
                // A staged result may be of any kind.
                let both = a.value.as_ref().zip(b.value.as_ref());
                let value = both
                    .filter(|(a, b)| discriminant(*a) == discriminant(*b))
                    .map(|(a, b)| a.merge(b, how));
                let slot = Slot { written: a.written.merge(&b.written, how), value };
                (slot != Slot::UNKNOWN).then_some(slot)
            }),
            blocks: self
                .blocks
                .merge(&other.blocks, Unmatched::Keep, |_, a, b| Some(a.merge(b, how))),
            notes: self.notes.merge(&other.notes, how),
            arrays: self.arrays.merge(self, &other.arrays, other, how),
            anchored: intersect(&self.anchored, &other.anchored),
            decisions: self.decisions.shared_with(&other.decisions),
            departures: Departures {
                possible: ours
                    .possible
                    .merge(&theirs.possible, Unmatched::Keep, |_, a, b| Some(a | b)),
                certain: intersect(&ours.certain, &theirs.certain),
            },
        }
    }
}

pub fn join_all<'a, N: Numeric>(
    states: impl IntoIterator<Item = &'a State<N>>,
) -> Option<State<N>> {
    let mut states = states.into_iter();
    let first = states.next()?.clone();
    Some(states.fold(first, |all, state| all.join(state)))
}
