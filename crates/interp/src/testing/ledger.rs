//! Says when enumeration has proved a check: once every entry that may lead to it has had all its
//! executions followed, with none spoilt, and none has failed it. So a function with few inputs is
//! proved even beside one with too many.

use std::collections::BTreeMap;
use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::{CheckId, EntryId, Finding, Program, Proof};

use crate::calls::checks_from;

#[derive(Clone, Copy, Default)]
struct EntryAccount {
    /// How many of its states are in hand or set aside.
    unfinished: u64,
    runs: u64,
    is_spoilt: bool,
}

#[derive(Clone, Copy, Default)]
struct CheckAccount {
    /// How many entries that may lead to it are not through.
    awaited: u32,
    runs: u64,
    is_unprovable: bool,
}

pub(super) struct Ledger<'a> {
    program: &'a Program,
    entries: IndexVec<EntryId, EntryAccount>,
    checks: IndexVec<CheckId, CheckAccount>,
    /// How many entries are neither through nor spoilt.
    hopeful: usize,
    through: usize,
}

impl<'a> Ledger<'a> {
    pub fn new(program: &'a Program) -> Self {
        let entries = program.entries.iter().map(|_| EntryAccount::default()).collect();
        let checks = program.checks.iter().map(|_| CheckAccount::default()).collect();
        Self { program, entries, checks, hopeful: program.entries.len(), through: 0 }
    }

    /// Must be called for all entries before any state is finished. Returns the ticks that it took.
    pub fn enter(&mut self, entry: EntryId) -> u64 {
        let checks = checks_from(self.program, entry);
        checks.iter().for_each(|&check| self.checks[check].awaited += 1);
        200 + 40 * checks.len() as u64
    }

    pub fn may_prove(&self) -> bool {
        self.hopeful > 0
    }

    pub fn add_state(&mut self, entry: EntryId) {
        self.entries[entry].unfinished += 1;
    }

    pub fn count_run(&mut self, entry: EntryId) {
        self.entries[entry].runs += 1;
    }

    /// Some execution from the entry will not be followed, or not faithfully.
    pub fn spoil(&mut self, entry: EntryId) {
        self.hopeful -= usize::from(!std::mem::replace(&mut self.entries[entry].is_spoilt, true));
    }

    /// Some execution fails the check, or may.
    pub fn rule_out(&mut self, check: CheckId) {
        self.checks[check].is_unprovable = true;
    }

    /// Takes a state off the books, and gives the proofs that this completes.
    pub fn finish_state(&mut self, entry: EntryId, met: &IndexVec<CheckId, bool>) -> Vec<Finding> {
        let account = &mut self.entries[entry];
        account.unfinished -= 1;
        if account.unfinished > 0 || account.is_spoilt {
            return Vec::new();
        }
        self.hopeful -= 1;
        let mut by_runs = BTreeMap::<u64, Vec<CheckId>>::new();
        for id in checks_from(self.program, entry) {
            let check = &mut self.checks[id];
            (check.awaited, check.runs) = (check.awaited - 1, check.runs + account.runs);
            if check.awaited == 0 && !check.is_unprovable {
                by_runs.entry(check.runs).or_default().push(id);
            }
        }
        self.through += 1;
        if self.through == self.entries.len() {
            // Every entry has had a run, so these are the checks that none leads to.
            let rest = self.checks.indices().filter(|&id| self.checks[id].runs == 0);
            let runs = self.entries.iter().map(|entry| entry.runs).sum();
            rest.for_each(|id| by_runs.entry(runs).or_default().push(id));
        }
        let findings = by_runs.into_iter().map(|(runs, checks)| {
            let (safe, unreached) = checks.into_iter().partition(|&check| met[check]);
            Finding::Proved { safe, unreached, proof: Rc::new(Proof::Exhaustive { runs }) }
        });
        findings.collect()
    }
}
