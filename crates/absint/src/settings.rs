//! How much precision one pass buys.

use invar_report::Iteration;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub iteration: Iteration,
    /// How many widenings of a state use thresholds.
    pub threshold_rounds: u32,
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
    /// How many of a state's latest decisions make partitions.
    pub decisions: u8,
    /// Whether relations are followed through conditional expressions and summarised calls.
    pub keeps_relations: bool,
    /// Whether the oracle makes the state after each block the most precise.
    pub best_transformers: bool,
    /// Whether values have histories, which are worth telling why a check fails.
    pub is_traced: bool,
    /// Whether an observer shows every variable in scope, even one that is no longer read.
    pub is_watched: bool,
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
    pub fn plain(iteration: Iteration) -> Self {
        Self {
            iteration,
            threshold_rounds: 6,
            certain_rounds: 0,
            open_rounds: 0,
            recursion: 1,
            paths: 1,
            partitions: 1,
            splits_on_flags: false,
            decisions: 0,
            keeps_relations: false,
            best_transformers: false,
            is_traced: false,
            is_watched: false,
            instances: 1,
            stretches: 64,
            segments: false,
            keeps_states: true,
            effort: 2_000_000,
        }
    }

    pub fn first() -> Self {
        Self { partitions: 4, ..Self::plain(Iteration::default()) }
    }

    pub fn relating() -> Self {
        Self {
            partitions: 8,
            instances: 2,
            keeps_relations: true,
            effort: 6_000_000,
            ..Self::first()
        }
    }

    /// With trace partitioning.
    pub fn partitioned(self) -> Self {
        Self { decisions: 8, certain_rounds: 2, open_rounds: 1, paths: 4, partitions: 24, ..self }
    }

    pub fn unrolled() -> Self {
        Self {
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
            ..Self::relating()
        }
    }

    pub fn wide() -> Self {
        Self {
            threshold_rounds: 24,
            certain_rounds: 1100,
            open_rounds: 40,
            recursion: 40,
            paths: 48,
            partitions: 96,
            instances: 40,
            stretches: 1100,
            effort: 24_000_000,
            ..Self::unrolled()
        }
    }

    pub fn exhaustive() -> Self {
        Self {
            certain_rounds: 120_000,
            open_rounds: 5000,
            recursion: 1100,
            paths: 2000,
            partitions: 2000,
            instances: 120,
            keeps_relations: false,
            effort: 80_000_000,
            ..Self::wide()
        }
    }
}
