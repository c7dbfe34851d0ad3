//! The books of an engine that proves by exhausting all executions.
//!
//! A check is proved once every entry that may lead to it is through, unless something on the way
//! cast doubt on it.

use std::rc::Rc;

use invar_base::{IndexMap, IndexVec};
use invar_encode::{Harm, Outline, Precision, Theory};
use invar_ir::{Board, CheckId, CheckKind, EntryId, Finding, FunctionId, NodeId, Program, Proof};

/// After this many models of a check's failure that did not replay, it is left alone.
const MOST_FALSE_ALARMS: u8 = 6;

pub(crate) const TOO_HARD: &str = "the solver could not decide whether it can fail";
pub(crate) const TOO_MANY: &str = "there are too many executions to follow them all";

/// Why a check has a model of its failure that does not replay.
pub(crate) fn why_unconfirmed(kind: CheckKind, needs_bits: bool) -> &'static str {
    match kind {
        CheckKind::Leak => "Invar cannot tell that some pointer always leads to the block",
        _ if needs_bits => "it depends on bitwise operators that Invar follows only roughly here",
        _ => "it depends on values that Invar follows only roughly, such as floats and addresses",
    }
}

#[derive(Clone, Default)]
struct Account {
    /// How many entries that may lead to it are not through.
    awaited: u32,
    is_reached: bool,
    is_posted: bool,
    /// Why it cannot be proved.
    doubt: Option<&'static str>,
    false_alarms: u8,
}

pub(crate) struct Tally<'a> {
    program: &'a Program,
    board: &'a Board,
    theory: Theory,
    accounts: IndexVec<CheckId, Account>,
    checks: IndexVec<EntryId, Vec<CheckId>>,
    is_spoilt: IndexVec<EntryId, bool>,
    bounds: IndexMap<(FunctionId, NodeId), u32>,
}

impl<'a> Tally<'a> {
    pub fn new(program: &'a Program, outline: &Outline, theory: Theory, board: &'a Board) -> Self {
        let checks: IndexVec<EntryId, _> =
            program.entries.iter().map(|it| outline.checks_from(program, it.start)).collect();
        let mut accounts: IndexVec<CheckId, Account> =
            vec![Account::default(); program.checks.len()].into();
        checks.iter().flatten().for_each(|&check| accounts[check].awaited += 1);
        let is_spoilt = vec![false; program.entries.len()].into();
        Self { program, board, theory, accounts, checks, is_spoilt, bounds: IndexMap::default() }
    }

    fn is_open(&self, check: CheckId) -> bool {
        self.board.is_open(check) && !self.accounts[check].is_posted
    }

    /// Whether it is worth finding out if a harm can come about.
    pub fn is_wanted(&self, entry: EntryId, harm: Harm) -> bool {
        match harm {
            Harm::Check(check) => {
                self.is_open(check) && self.accounts[check].false_alarms < MOST_FALSE_ALARMS
            }
            Harm::Limit(_) => !self.is_spoilt[entry],
        }
    }

    /// Whether an entry may still settle a check.
    pub fn has_work(&self, entry: EntryId) -> bool {
        self.checks[entry].iter().any(|&check| self.is_wanted(entry, Harm::Check(check)))
    }

    /// Whether a check's answer depends on its being reached, and that is not known yet.
    pub fn may_be_unreached(&self, check: CheckId) -> bool {
        self.is_open(check)
            && !self.accounts[check].is_reached
            && self.accounts[check].doubt.is_none()
    }

    pub fn note_reached(&mut self, check: CheckId) {
        self.accounts[check].is_reached = true;
    }

    pub fn note_rounds(&mut self, cycle: (FunctionId, NodeId), rounds: u32) {
        let bound = self.bounds.entry(cycle).or_default();
        *bound = rounds.max(*bound);
    }

    pub fn note_violation(&mut self, check: CheckId) {
        self.accounts[check].is_posted = true;
    }

    /// A harm has a model that is no violation.
    pub fn note_false_alarm(&mut self, entry: EntryId, harm: Harm, precision: Precision) {
        let check = match harm {
            Harm::Check(check) => check,
            Harm::Limit(limit) => return self.spoil(entry, limit.reason()),
        };
        let kind = self.program.checks[check].kind;
        let account = &mut self.accounts[check];
        account.false_alarms += if kind == CheckKind::Unsupported { MOST_FALSE_ALARMS } else { 1 };
        account.doubt = Some(why_unconfirmed(kind, precision == Precision::NeedsBits));
    }

    /// It is not known whether a harm can come about.
    pub fn doubt(&mut self, entry: EntryId, harm: Harm, reason: &'static str) {
        match harm {
            Harm::Check(check) => self.accounts[check].doubt = Some(reason),
            Harm::Limit(_) => self.spoil(entry, reason),
        }
    }

    /// Some execution from an entry has not been followed.
    pub fn spoil(&mut self, entry: EntryId, reason: &'static str) {
        self.is_spoilt[entry] = true;
        self.checks[entry]
            .iter()
            .for_each(|&check| _ = self.accounts[check].doubt.get_or_insert(reason));
    }

    /// Posts what an entry's being through settles, but for the checks that are still `pending`.
    pub fn finish(&mut self, entry: EntryId, pending: &[Harm]) {
        if pending.iter().any(|harm| matches!(harm, Harm::Limit(_))) {
            return;
        }
        self.checks[entry].retain(|&check| {
            let is_pending = pending.contains(&Harm::Check(check));
            self.accounts[check].awaited -= u32::from(!is_pending);
            is_pending
        });
        let (mut safe, mut unreached) = (Vec::new(), Vec::new());
        for (check, account) in self.accounts.iter_mut_enumerated() {
            if account.awaited > 0
                || std::mem::replace(&mut account.is_posted, true)
                || !self.board.is_open(check)
            {
                continue;
            }
            match account.doubt {
                Some(reason) => {
                    self.board.post(Finding::Undecided { check, reason: reason.into() })
                }
                None if account.is_reached => safe.push(check),
                None => unreached.push(check),
            }
        }
        if !safe.is_empty() || !unreached.is_empty() {
            let bounds = self
                .bounds
                .iter()
                .map(|(&(function, node), &rounds)| (function, node, rounds))
                .collect();
            let proof = Rc::new(Proof::Unrolled { bits: self.theory == Theory::Bits, bounds });
            self.board.post(Finding::Proved { safe, unreached, proof });
        }
    }
}
