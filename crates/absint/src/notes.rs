//! Facts about the program's own expressions, kept until something that they read changes.
//!
//! They carry a guard on `cond` in a callee back to the `x > 0` that the caller passed, and hold
//! what no dimension can: that `d != 0`, or what a test found out about `a[i]`.

use std::rc::Rc;

use invar_domains::{Interval, Lattice, Merge};
use invar_ir::{ExprId, VarId};

const CAPACITY: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// A variable holds what an expression gives now.
    Equals(VarId, ExprId),
    Differ(ExprId, ExprId),
    /// A condition on a pointer holds, though not of every pointer that the state allows.
    Holds(ExprId),
    /// A valid load lies in a range.
    Within(ExprId, Interval),
}

/// Contains all that an expression reads: one bit for memory, and the others shared among
/// variables.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reads(u64);

impl Reads {
    pub const MEMORY: Self = Self(1 << 63);

    pub fn of(variable: VarId) -> Self {
        Self(1 << (variable.raw() % 63))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// The oldest first.
#[derive(Clone, Debug, Default)]
pub struct Notes(Rc<Vec<(Note, Reads)>>);

impl Notes {
    /// The latest first.
    pub fn iter(&self) -> impl Iterator<Item = Note> {
        self.0.iter().rev().map(|entry| entry.0)
    }

    pub fn definition(&self, variable: VarId) -> Option<ExprId> {
        self.iter().find_map(|note| match note {
            Note::Equals(defined, value) if defined == variable => Some(value),
            _ => None,
        })
    }

    pub fn add(&mut self, note: Note, reads: Reads) {
        if self.iter().all(|known| known != note) {
            let notes = Rc::make_mut(&mut self.0);
            if notes.len() == CAPACITY {
                // Most assignments leave a definition, and the oldest is the least likely to
                // matter.
                let oldest = notes.iter().position(|entry| matches!(entry.0, Note::Equals(..)));
                notes.remove(oldest.unwrap_or(0));
            }
            notes.push((note, reads));
        }
    }

    /// Drops the notes that may read what has `changed`, if `is_affected` agrees.
    pub fn invalidate(&mut self, changed: Reads, is_affected: impl Fn(Note) -> bool) {
        let is_stale = |entry: &(Note, Reads)| entry.1.overlaps(changed) && is_affected(entry.0);
        if self.0.iter().any(is_stale) {
            Rc::make_mut(&mut self.0).retain(|entry| !is_stale(entry));
        }
    }
}

impl Lattice for Notes {
    fn is_within(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || other.0.iter().all(|entry| self.0.contains(entry))
    }

    fn merge(&self, other: &Self, _: Merge) -> Self {
        if other.is_within(self) {
            return self.clone();
        }
        Self(Rc::new(self.0.iter().filter(|entry| other.0.contains(entry)).copied().collect()))
    }
}
