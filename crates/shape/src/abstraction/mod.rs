//! From the states that statements give to the few that stand for them.

mod folding;
mod garbage;
mod join;
mod keys;
mod planning;

use std::rc::Rc;

pub use garbage::{Grip, Marking};
use invar_base::{HashMap, IndexMap, IndexSet};

use crate::heap::{Beyond, Language, State, Summary};

/// How often a state grows by a plain join before it is widened.
const JOINS: u32 = 1;
/// The most [bulk](State::bulk) that the states of one pass may have at a time.
pub const MOST_BULK: u64 = 1_500_000;

/// What one pass keeps apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Settings {
    /// How many constants a variable or field may hold and still keep states and cells apart.
    pub constants: usize,
    /// Whether the cells of summaries are counted, and numbers are related.
    pub counts: bool,
    /// Whether cells are also kept apart by the data that comes after them.
    pub recalls: bool,
    /// Whether a pointer that is in scope is kept though it is never read again. Otherwise it is
    /// kept only while it alone holds a block.
    pub keeps_dead: bool,
    /// Whether there are summaries at all.
    pub folds: bool,
}

/// The abstraction of one pass.
pub struct Abstraction {
    pub settings: Settings,
    /// The fuel that it has used since this was last taken.
    pub work: u64,
    /// Whether summaries keep how many cells a call has touched, for a watcher.
    pub counts_touches: bool,
    /// Whether it has made a summary that stands for any number of cells.
    pub has_generalised: bool,
    thresholds: Rc<[i128]>,
    /// The constants that each place has held.
    constants: HashMap<u64, Vec<i128>>,
    /// Each class of cell with its data that has been seen.
    letters: IndexSet<u64>,
    /// Recent languages by a hash, so that equal ones have one address.
    languages: HashMap<u64, Rc<Language>>,
    /// Recent unions, with the operands whose addresses they keep from being used again.
    unions: HashMap<join::Union, (Summary, [Rc<Language>; 2])>,
}

impl Abstraction {
    /// A bound that grows stops at the next of the sorted `thresholds`.
    pub fn new(settings: Settings, thresholds: Rc<[i128]>) -> Self {
        let (constants, letters, languages, unions) = Default::default();
        Self {
            settings,
            work: 0,
            has_generalised: false,
            counts_touches: false,
            thresholds,
            constants,
            letters,
            languages,
            unions,
        }
    }
}

/// A growing set of states, one for each key.
#[derive(Default)]
pub struct Table {
    /// With how often each has grown.
    entries: IndexMap<u64, (State, u32)>,
    bulk: u64,
}

impl Table {
    /// Adds a state whose nodes are in canonical order. Returns the index of the entry that now
    /// includes it, and whether that has changed. If it `widens`, no entry grows for ever.
    pub fn add(
        &mut self,
        state: &State,
        abstraction: &mut Abstraction,
        widens: bool,
    ) -> Result<(usize, bool), Beyond> {
        let key = abstraction.key(state);
        let Some((index, _, (known, growths))) = self.entries.get_full_mut(&key) else {
            self.bulk += state.bulk();
            if self.bulk > MOST_BULK {
                return Err(Beyond::TOO_MANY);
            }
            // A join with itself drops the symbols that are no longer used.
            let state = abstraction.join(state, state, false)?;
            return Ok((self.entries.insert_full(key, (state, 0)).0, true));
        };
        let joined = abstraction.join(known, state, widens && *growths >= JOINS)?;
        let has_grown = joined != *known;
        *growths += u32::from(has_grown);
        *known = joined;
        Ok((index, has_grown))
    }

    pub fn bulk(&self) -> u64 {
        self.bulk
    }

    pub fn get(&self, index: usize) -> &State {
        &self.entries[index].0
    }

    pub fn states(&self) -> impl ExactSizeIterator<Item = &State> {
        self.entries.values().map(|entry| &entry.0)
    }
}
