//! How much precision one pass buys, and the ladder of passes from cheap to costly.

use invar_report::Iteration;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub iteration: Iteration,
    /// How many widenings of a state use thresholds.
    pub threshold_rounds: u32,
    /// How many linear relations the numeric domain keeps.
    pub relations: usize,
    /// How many states may go round a loop one by one while none leaves it.
    pub certain_rounds: u32,
    /// How many may while the loop can also end.
    pub open_rounds: u32,
    /// How many calls of a function may be in progress before they share a fixpoint.
    pub recursion: u32,
    /// How many states are kept apart at a node for no other reason than their paths.
    pub paths: usize,
    /// How many are kept apart, at loop heads too, because they differ in their live blocks.
    pub partitions: usize,
    /// Whether differing flags also make partitions.
    pub splits_on_flags: bool,
    /// How many blocks of one allocation site have names of their own.
    pub instances: u8,
    /// How many stretches a block may have before it is smashed.
    pub stretches: usize,
    /// Whether arrays are cut into segments with symbolic bounds.
    pub segments: bool,
    /// Whether the state at every point is kept, for the user to see.
    pub keeps_states: bool,
    /// The fuel after which the pass hurries to an end.
    pub effort: u64,
}

impl Settings {
    /// Plain iteration: one state for each point.
    pub fn plain(iteration: Iteration, relations: usize) -> Self {
        Self {
            iteration,
            threshold_rounds: 6,
            relations,
            certain_rounds: 0,
            open_rounds: 0,
            recursion: 1,
            paths: 1,
            partitions: 1,
            splits_on_flags: false,
            instances: 1,
            stretches: 64,
            segments: false,
            keeps_states: true,
            effort: 2_000_000,
        }
    }

    pub fn ladder(may_relate: bool) -> Vec<Self> {
        let relations = if may_relate { 32 } else { 0 };
        let first = Self { partitions: 4, ..Self::plain(Iteration::default(), 0) };
        let related = Self { relations, partitions: 8, instances: 2, effort: 6_000_000, ..first };
        let unrolled = Self {
            certain_rounds: 128,
            open_rounds: 1,
            recursion: 3,
            paths: 6,
            partitions: 16,
            splits_on_flags: true,
            instances: 12,
            stretches: 160,
            keeps_states: false,
            effort: 8_000_000,
            ..related
        };
        let wide = Self {
            threshold_rounds: 24,
            certain_rounds: 1100,
            open_rounds: 40,
            recursion: 40,
            paths: 48,
            partitions: 96,
            instances: 40,
            stretches: 1100,
            effort: 24_000_000,
            ..unrolled
        };
        let exhaustive = Self {
            relations: 0,
            certain_rounds: 120_000,
            open_rounds: 5000,
            recursion: 1100,
            paths: 2000,
            partitions: 2000,
            instances: 120,
            effort: 80_000_000,
            ..wide
        };
        let mut ladder = vec![first];
        ladder.extend(may_relate.then_some(related));
        ladder.extend([unrolled, wide, exhaustive]);
        ladder
    }
}
