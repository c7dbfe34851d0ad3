//! When to restart, change mode, reset phases, forget clauses and simplify.
//!
//! The search alternates between two modes, as in Biere and Fleury, "Chasing target phases" (2020).
//! Focused mode restarts whenever recent glue is above average, and is good at refuting. Stable mode
//! restarts by Luby's sequence, steers towards the longest trail without conflict, and is good at
//! finding models. A restart keeps the levels that would be decided again (van der Tak, Ramos and
//! Heule, 2011). Everything here waits for conflicts, so an easy query pays for none of it.

use crate::simplify::Stage;
use crate::{Solver, Theory};

const FIRST_MODE_CONFLICTS: u64 = 500;
const LEAST_RESTART_CONFLICTS: u64 = 6;
const LUBY_CONFLICTS: u64 = 512;
const REPHASE_CONFLICTS: u64 = 1000;
const REDUCTION_CLAUSES: u64 = 800;
const SIMPLIFICATION_CONFLICTS: u64 = 2000;
/// A query with fewer conflicts than this is easy, however many came before it.
const HARD_QUERY_CONFLICTS: u64 = 500;

/// An exponential moving average that is the plain average until its window has filled.
#[derive(Default)]
struct Average {
    value: f64,
    samples: u32,
}

impl Average {
    fn add(&mut self, sample: u32, window: u32) {
        self.samples = window.min(self.samples + 1);
        self.value += (f64::from(sample) - self.value) / f64::from(self.samples);
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// The number of conflicts when the current query began.
    pub query_start: u64,
    pub learned_since_reduction: u64,
    has_new_conflict: bool,
    recent_glue: Average,
    usual_glue: Average,
    last_restart: u64,
    /// Knuth's reluctant doubling: the second number runs through Luby's sequence.
    luby: (u64, u64),
    mode_switches: u64,
    /// The work of the first mode, which is the measure of all later ones.
    mode_work: u64,
    next_switch_work: u64,
    first_conflict_work: u64,
    rephasings: u64,
    next_rephasing: u64,
    target_length: u32,
    best_length: u32,
    reductions: u64,
    reduction_limit: u64,
    pub simplifications: u64,
    next_simplification: u64,
    /// The total work when the last simplification, and the last collection, ended.
    pub simplified_at: u64,
    pub collected_at: u64,
    pub fixed_when_collected: usize,
}

impl Schedule {
    pub fn new() -> Self {
        Self {
            luby: (1, 1),
            next_rephasing: REPHASE_CONFLICTS,
            reduction_limit: 2 * REDUCTION_CLAUSES,
            next_simplification: SIMPLIFICATION_CONFLICTS,
            fixed_when_collected: 1,
            ..Self::default()
        }
    }

    pub fn start_query(&mut self, conflicts: u64) {
        (self.query_start, self.last_restart) = (conflicts, conflicts);
        (self.target_length, self.best_length) = (0, 0);
    }
}

impl Solver {
    /// Called before the jump back, when all levels but the last are free of conflict.
    pub(crate) fn note_conflict(&mut self, glue: u32) {
        let schedule = &mut self.schedule;
        schedule.has_new_conflict = true;
        schedule.learned_since_reduction += 1;
        if self.conflicts == 1 {
            schedule.first_conflict_work = self.work;
        }
        if !self.order.is_stable() {
            schedule.recent_glue.add(glue, 32);
            schedule.usual_glue.add(glue, 16384);
            return;
        }
        let length = self.level_starts.last().copied().unwrap_or(0);
        if length > schedule.target_length {
            let is_best = length > schedule.best_length;
            (schedule.target_length, schedule.best_length) =
                (length, length.max(schedule.best_length));
            let decided = &self.trail[self.level_starts[0] as usize..length as usize];
            for lit in decided {
                let flags = &mut self.flags[lit.var().index()];
                flags.target_phase = Some(lit.is_positive());
                if is_best {
                    flags.best_phase = flags.target_phase;
                }
            }
            self.work += decided.len() as u64 / 4;
        }
    }

    /// Does whatever is due before a decision. True if the trail may have changed.
    #[inline]
    pub(crate) fn maintain(&mut self, theory: &mut dyn Theory) -> bool {
        if self.schedule.learned_since_reduction >= self.schedule.reduction_limit {
            let schedule = &mut self.schedule;
            schedule.reductions += 1;
            schedule.learned_since_reduction = 0;
            // A collection reads every clause, so a large problem waits longer for one.
            let least = self.clauses.listed.len() as u64 / 64;
            schedule.reduction_limit =
                least.max(REDUCTION_CLAUSES * (schedule.reductions + 1).isqrt());
            self.reduce();
        } else if self.is_collection_due() {
            self.collect();
        }
        std::mem::take(&mut self.schedule.has_new_conflict) && self.react_to_conflicts(theory)
    }

    fn is_collection_due(&self) -> bool {
        let words = self.clauses.word_count();
        self.work - self.schedule.collected_at > 20 * (words + self.flags.len() as u64) + 50_000
            && (self.clauses.garbage_words > words / 2
                || self.fixed_count() > self.schedule.fixed_when_collected)
            && (self.clauses.garbage_words > words / 2
                || self.level() as usize <= self.assumptions.len())
    }

    fn react_to_conflicts(&mut self, theory: &mut dyn Theory) -> bool {
        let is_hard = self.conflicts - self.schedule.query_start >= HARD_QUERY_CONFLICTS;
        let assumed = self.assumptions.len() as u32;
        if is_hard && self.is_simplification_due() {
            self.start_simplifying(theory);
        } else if self.is_switch_due() {
            self.backtrack(assumed, theory);
            self.switch_mode();
        } else if is_hard
            && self.order.is_stable()
            && self.conflicts >= self.schedule.next_rephasing
        {
            self.backtrack(assumed, theory);
            self.rephase();
        } else if self.is_restart_due() {
            let level = self.reusable_level();
            self.backtrack(level, theory);
        } else {
            return false;
        }
        self.schedule.last_restart = self.conflicts;
        true
    }

    /// Has the search start with a round of simplification, as it does by itself once it is hard.
    /// Does nothing if proofs are on. Not to be called from a callback.
    pub fn start_simplifying(&mut self, theory: &mut dyn Theory) {
        if self.proof.is_none() && matches!(self.stage, Stage::Searching) {
            self.backtrack(0, theory);
            let schedule = &mut self.schedule;
            schedule.simplifications += 1;
            schedule.next_simplification =
                self.conflicts + SIMPLIFICATION_CONFLICTS * (schedule.simplifications + 1);
            self.stage = Stage::Substituting;
        }
    }

    fn is_simplification_due(&self) -> bool {
        self.proof.is_none()
            && self.conflicts >= self.schedule.next_simplification
            && self.work - self.schedule.simplified_at >= 30 * self.clauses.word_count()
    }

    fn is_switch_due(&self) -> bool {
        match self.schedule.mode_switches {
            0 => self.conflicts >= FIRST_MODE_CONFLICTS,
            _ => self.work >= self.schedule.next_switch_work,
        }
    }

    fn switch_mode(&mut self) {
        let schedule = &mut self.schedule;
        if schedule.mode_switches == 0 {
            // Between the conflicts of many small queries lies work that says nothing about search.
            schedule.mode_work = (self.work - schedule.first_conflict_work).min(20_000_000);
        }
        let round = schedule.mode_switches / 2 + 1;
        schedule.mode_switches += 1;
        schedule.next_switch_work = self.work + schedule.mode_work * round * round;
        (schedule.luby, schedule.target_length) = ((1, 1), 0);
        self.order.switch_mode();
        self.work += self.flags.len() as u64;
    }

    /// Takes up the best phases every other time, and in between all false or all true.
    fn rephase(&mut self) {
        let schedule = &mut self.schedule;
        let round = schedule.rephasings;
        schedule.rephasings += 1;
        schedule.next_rephasing = self.conflicts + REPHASE_CONFLICTS * (round + 2);
        (schedule.target_length, schedule.best_length) = (0, 0);
        for flags in &mut self.flags {
            let best = flags.best_phase.unwrap_or(flags.saved_phase);
            flags.saved_phase = if round.is_multiple_of(2) { best } else { round % 4 == 3 };
            flags.target_phase = None;
        }
        self.work += self.flags.len() as u64 / 4;
    }

    fn is_restart_due(&mut self) -> bool {
        let schedule = &mut self.schedule;
        let conflicts = self.conflicts - schedule.last_restart;
        if !self.order.is_stable() {
            return conflicts >= LEAST_RESTART_CONFLICTS
                && schedule.recent_glue.value > 1.1 * schedule.usual_glue.value;
        }
        let (count, period) = schedule.luby;
        let is_due = conflicts >= LUBY_CONFLICTS * period;
        if is_due {
            schedule.luby = if count & count.wrapping_neg() == period {
                (count + 1, 1)
            } else {
                (count, 2 * period)
            };
        }
        is_due
    }

    fn reusable_level(&mut self) -> u32 {
        let Some(next) = self.best_variable() else { return self.level() };
        let mut level = self.assumptions.len();
        while self
            .level_starts
            .get(level)
            .is_some_and(|&start| self.order.prefers(self.trail[start as usize].var(), next))
        {
            level += 1;
        }
        level as u32
    }
}
