//! Splits a program into a unit for each entry, and shares the fuel fairly among them.
//!
//! Units never hear of each other. So what one finds depends only on its own views and on how much
//! fuel it is given, and that is what lets a cache stand in for it.

mod inference;
pub(crate) mod remarks;
mod unit;
mod views;
mod work;

use std::collections::VecDeque;
use std::rc::Rc;

use invar_base::HashSet;
use invar_ir::{CheckId, EntryId, Program};
use invar_report::DEFAULT_FUEL;
use invar_transform::checks_from;

pub(crate) use self::inference::Inference;
pub(crate) use self::unit::Unit;
pub(crate) use self::views::{View, Whole};
pub(crate) use self::work::Work;
use crate::cache::Cache;

/// Fuel is granted in multiples of this.
const TURN: u64 = 10_000;
/// A unit keeps its turn until it has had this much more, which is enough for most to finish.
const STINT: u64 = 500_000;
/// However many units are hard, each gets at least this part of the limit.
const MOST_SHARES: u64 = 8;
/// Entries that share so much code that their units would be this many times as large as the
/// program, and larger than [`SMALL`] nodes, stay together.
const MOST_COPIES: usize = 8;
const SMALL: usize = 200_000;

pub(crate) struct Units {
    pub(crate) whole: Rc<Whole>,
    pub(crate) all: Vec<Unit>,
    cache: Option<Cache>,
    /// The most fuel for one unit.
    limit: u64,
    /// How many shares the limit is cut into. It is known once each unit has had the least share.
    shares: Option<u64>,
    /// The units that may have more to do, and whose turn it is.
    queue: VecDeque<usize>,
    /// The fuel that has been given and not yet granted.
    credit: i128,
}

fn size(program: &Program) -> usize {
    program.functions.iter().map(|function| function.nodes.len()).sum()
}

impl Units {
    pub(crate) fn new(whole: Whole, cache: Option<&Cache>) -> Self {
        let (whole, cache, limit) = (Rc::new(whole), cache.cloned(), u64::MAX);
        let entries: Vec<EntryId> = whole.program.entries.indices().collect();
        let mut room = SMALL.max(MOST_COPIES * size(&whole.program));
        let apart = entries.iter().map(|&entry| {
            let view = whole.view(&[entry], 0);
            room = room.checked_sub(size(&view.findings.program))?;
            Some((vec![entry], view))
        });
        let together = || vec![(entries.clone(), whole.view(&entries, 0))];
        let groups = apart.collect::<Option<Vec<_>>>().unwrap_or_else(together);

        cache.iter().for_each(Cache::begin);
        let (all, queue) = Default::default();
        let mut units = Self { whole, all, cache, limit, shares: None, queue, credit: 0 };
        groups.into_iter().for_each(|(entries, view)| units.add(entries, view));
        units.limit(limit);
        units
    }

    fn add(&mut self, entries: Vec<EntryId>, view: View) {
        let mut views = vec![view];
        let recalled =
            self.cache.as_ref().and_then(|it| it.recall(&self.whole, &entries, &mut views));
        views.truncate(if recalled.is_some() { usize::MAX } else { 1 });
        let unit = Unit::new(Work::new(&self.whole, entries, views), recalled);
        if self.whole.options.functions.is_empty() || !unit.work.is_settled() {
            self.all.push(unit);
        }
    }

    pub(crate) fn limit(&mut self, fuel: u64) {
        self.limit = fuel;
        self.queue = (0..self.all.len()).filter(|&at| !self.all[at].is_finished).collect();
    }

    /// How much fuel each unit is to have had, for now.
    fn target(&self) -> u64 {
        let share = match self.shares {
            Some(shares) => self.limit / shares,
            None => self.limit.min(DEFAULT_FUEL) / MOST_SHARES,
        };
        share.checked_next_multiple_of(TURN).unwrap_or(u64::MAX)
    }

    pub(crate) fn advance(&mut self, fuel: u64) {
        self.credit += i128::from(fuel);
        loop {
            let target = self.target();
            let Some(&at) = self.queue.front() else {
                match self.shares {
                    None => self.count_shares(),
                    Some(_) => break,
                }
                continue;
            };
            let unit = &mut self.all[at];
            let is_served = match &unit.recalled {
                Some(record) if record.is_finished && record.fuel <= target => {
                    unit.is_finished = true;
                    true
                }
                // With more than the least share it is one of the hard ones, which is all that
                // counts so far.
                Some(record) => {
                    record.fuel == target || record.fuel > target && self.shares.is_none()
                }
                None => unit.is_finished || unit.granted >= target,
            };
            if is_served {
                self.queue.pop_front();
                continue;
            }
            if self.credit <= 0 {
                return;
            }
            self.credit -= i128::from(unit.advance(TURN));
            if unit.is_finished || unit.granted == target {
                self.cache.iter().for_each(|cache| cache.keep(unit));
            } else if unit.granted.is_multiple_of(STINT) {
                self.queue.rotate_left(1);
            }
        }
        self.credit = 0;
    }

    fn count_shares(&mut self) {
        let hard = self.all.iter().filter(|unit| !unit.is_finished).count() as u64;
        self.shares = Some(hard.next_power_of_two().min(MOST_SHARES));
        if hard > 0 || self.all.iter().any(|unit| unit.answers().has_unknown()) {
            self.add_runs_of_main();
        }
        self.limit(self.limit);
    }

    /// `main` is verified against contracts, but its runs may show a bug in a callee that the
    /// callee's own unit has not found.
    fn add_runs_of_main(&mut self) {
        let program = &self.whole.program;
        let is_main = |work: &&Rc<Work>| {
            program.functions[program.entries[work.entries[0]].subject].name == "main"
                && work.views.borrow()[0].next.is_some()
        };
        if let Some(main) = self.all.iter().map(|unit| &unit.work).find(is_main) {
            let entries = vec![main.entries[0]];
            let view = self.whole.view_for_testing(&entries);
            self.add(entries, view);
        }
    }

    /// The checks that a provisional unit may have to answer for, whatever the others have proved.
    pub(crate) fn checks_in_doubt(&self) -> HashSet<CheckId> {
        let is_provisional = |unit: &&Unit| unit.recalled.is_none() && unit.work.is_provisional();
        let works = self.all.iter().filter(is_provisional).map(|unit| &unit.work);
        let entries: Vec<EntryId> = works.flat_map(|work| work.entries.clone()).collect();
        let mut checks = checks_from(&self.whole.program, &entries);
        checks.retain(|&check| self.whole.rests_on_conditions(check));
        checks
    }

    /// Whether every unit has finished, or has had all the fuel that the limit allows.
    pub(crate) fn is_idle(&self) -> bool {
        self.queue.is_empty() && self.shares.is_some()
    }

    /// Whether no more work can change a status that matters.
    pub(crate) fn is_settled(&self) -> bool {
        let is_sure = |unit: &Unit| {
            self.shares.is_some() || !unit.is_finished || !unit.answers().has_unknown()
        };
        self.queue.iter().all(|&at| self.all[at].is_settled())
            && self.all.iter().all(|it| it.is_settled() && is_sure(it))
    }

    /// How much of its share the unit that has had least has had.
    pub(crate) fn percent(&self) -> u8 {
        let least = self.queue.iter().map(|&at| self.all[at].granted).min();
        let share = self.limit / self.shares.unwrap_or(1);
        least.map_or(100, |least| (least / (share / 100).max(1)).min(100) as u8)
    }
}
