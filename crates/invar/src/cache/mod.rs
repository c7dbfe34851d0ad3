//! Remembers each unit's answers under a hash of all that they depend on.
//!
//! That is the options, the engines, and each view that the unit opened: its IR and the text of its
//! lines, but not where those lines stand. A unit that contracts settle never opens a view with
//! its callees' bodies, and so outlives edits to them.

mod lines;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

use invar_base::IndexSet;
use invar_ir::{CheckId, Duty, EntryId};
use invar_transform::{Fingerprint, Lines};
use serde::{Deserialize, Serialize};

use crate::portfolio::Evidence;
use crate::reporting::Answers;
use crate::units::{Unit, View, Whole};

/// An entry goes when this many sessions in a row have had no use for it.
const LIFETIME: u32 = 8;

/// Answers that sessions leave for later ones. Clones share their contents.
///
/// It can be serialised, for the same build of Invar to read. That keeps the answers and not their
/// evidence, so a session has no trace, harness, condition or certificate for what it recalls then.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Cache(Rc<RefCell<Contents>>);

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    entries: BTreeMap<Key, Entry>,
    #[serde(skip)]
    statistics: Statistics,
}

type Key = String;

#[derive(Serialize, Deserialize)]
struct Entry {
    age: u32,
    /// Absent if the unit opened another view.
    stored: Option<Stored>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    /// With each check numbered by its position among those of the views.
    record: Record,
    lines: Vec<Lines>,
    #[serde(skip)]
    evidence: Vec<Rc<Evidence>>,
}

/// What a unit had found when it had been given this much fuel.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) fuel: u64,
    pub(crate) is_finished: bool,
    pub(crate) answers: Rc<Answers>,
}

/// What the latest session has done with a cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    /// The units that it found there.
    pub recalled: u32,
    /// The fuel that went into those that it has left there.
    pub kept_fuel: u64,
}

/// The key of a unit that has opened one more view.
fn deepen(key: &Key, whole: &Whole, entries: &[EntryId], view: &View) -> Key {
    let mut hasher = Fingerprint::hasher();
    (key, whole.roster.name, &whole.options, view.findings.role).hash(&mut hasher);
    (view.next, view.fingerprint(whole).hash).hash(&mut hasher);
    // Which proofs carry over to the original depends on how others call these functions.
    for (_, check) in view.checks() {
        [&[][..], &[Duty::FrameIsCovered], &[Duty::CallIsCovered]]
            .map(|open| view.speaks_for(check, open))
            .hash(&mut hasher);
    }
    view.leaves_out_too_much(whole, entries).hash(&mut hasher);
    format!("{:032x}", hasher.digest128())
}

fn checks_of<'a>(views: impl Iterator<Item = &'a View>) -> IndexSet<CheckId> {
    views.flat_map(|view| view.checks().map(|it| it.1)).collect()
}

impl Cache {
    pub fn statistics(&self) -> Statistics {
        self.0.borrow().statistics
    }

    pub(crate) fn begin(&self) {
        let contents = &mut *self.0.borrow_mut();
        contents.statistics = Statistics::default();
        contents.entries.retain(|_, entry| {
            entry.age += 1;
            entry.age <= LIFETIME
        });
    }

    pub(crate) fn keep(&self, unit: &Unit) {
        let (contents, whole) = (&mut *self.0.borrow_mut(), &*unit.work.whole);
        let (views, mut answers) = (unit.work.views.borrow(), (*unit.answers()).clone());
        let checks = checks_of(views.iter().map(|view| &**view));
        let position = |id| checks.get_index_of(&CheckId::from_raw(id)).map(|it| it as u32);
        // Some are of a view that has yet to be opened.
        if unit.work.is_provisional()
            || answers.checks.iter().any(|check| position(check.id).is_none())
        {
            return;
        }
        answers.renumber(&position);
        let mut key = Key::new();
        for view in views.iter() {
            key = deepen(&key, whole, &unit.work.entries, view);
            contents.entries.insert(key.clone(), Entry { age: 0, stored: None });
        }
        let (fuel, is_finished) = (unit.granted, unit.is_finished);
        let stored = Stored {
            record: Record { fuel, is_finished, answers: Rc::new(answers) },
            lines: views.iter().flat_map(|view| view.fingerprint(whole).lines.clone()).collect(),
            evidence: views.iter().map(|view| Rc::clone(&view.findings.evidence)).collect(),
        };
        contents.entries.insert(key, Entry { age: 0, stored: Some(stored) });
        contents.statistics.kept_fuel += fuel;
    }

    /// The answers of a unit that had an equal first view, and whose others are still equal. It adds
    /// those to `views`.
    pub(crate) fn recall(
        &self,
        whole: &Whole,
        entries: &[EntryId],
        views: &mut Vec<View>,
    ) -> Option<Record> {
        let (contents, mut key) = (&mut *self.0.borrow_mut(), Key::new());
        loop {
            let view = views.last()?;
            key = deepen(&key, whole, entries, view);
            let entry = contents.entries.get_mut(&key)?;
            entry.age = 0;
            if entry.stored.is_some() {
                break;
            }
            views.push(whole.view(entries, view.next?));
        }
        let Stored { record, lines, evidence } = contents.entries[&key].stored.as_ref()?;
        let now = views.iter().flat_map(|view| &view.fingerprint(whole).lines);
        let (checks, mut answers) = (checks_of(views.iter()), (*record.answers).clone());
        lines::relocate(&mut answers, &Vec::from_iter(lines.iter().zip(now)))?;
        answers.renumber(&|position| checks.get_index(position as usize).map(|id| id.raw()));
        views
            .iter_mut()
            .zip(evidence)
            .for_each(|(view, evidence)| view.revive(Rc::clone(evidence)));
        let record = Record { answers: Rc::new(answers), ..*record };
        contents.statistics.recalled += 1;
        Some(record)
    }
}
