//! The verification of one entry: by contracts first, and by bodies where those are too weak.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use invar_base::{Fuel, HashSet};
use invar_ir::{CheckId, EntryId};
use invar_transform::checks_from;

use super::views::{View, Whole};
use crate::portfolio::{Findings, complete, take_turn};
use crate::reporting::Answers;

const TURN: u64 = 50_000;
/// The fuel that each view has to itself before the next one joins in.
const HEAD_START: u64 = 2_000_000;
/// A hard unit may never be through, so it makes its suggestions after this much fuel as well.
const FIRST_SUGGESTIONS: u64 = 5_000_000;

/// What a unit's task shares with those who ask about it.
pub(crate) struct Work {
    pub(crate) whole: Rc<Whole>,
    pub(crate) entries: Vec<EntryId>,
    /// Those that have been opened, the most abstract first.
    pub(crate) views: RefCell<Vec<Rc<View>>>,
    /// What has been found out beside the checks.
    pub(crate) remarks: RefCell<Answers>,
    /// The checks of all that the entries can run, with the bodies of their callees.
    reachable: OnceCell<Vec<CheckId>>,
}

impl Work {
    pub(crate) fn new(whole: &Rc<Whole>, entries: Vec<EntryId>, views: Vec<View>) -> Self {
        let views = RefCell::new(views.into_iter().map(Rc::new).collect());
        let (remarks, reachable) = Default::default();
        Self { whole: Rc::clone(whole), entries, views, remarks, reachable }
    }

    /// Whether it may yet have to answer for its callees' checks. Listing those takes a walk through
    /// all that it calls, which most units never need.
    pub(crate) fn is_provisional(&self) -> bool {
        let views = self.views.borrow();
        views[0].open_conditions().next().is_some() && views[views.len() - 1].next.is_some()
    }

    /// The checks that this unit has to answer for, as far as it is not provisional.
    pub(crate) fn duties(&self) -> Vec<CheckId> {
        let first = &self.views.borrow()[0];
        let mut checks = match first.is_self_contained() || self.is_provisional() {
            true => first.checks().map(|it| it.1).collect(),
            false => Vec::clone(self.reachable.get_or_init(|| {
                let all = checks_from(&self.whole.program, &self.entries);
                self.whole.program.checks.indices().filter(|it| all.contains(it)).collect()
            })),
        };
        checks.retain(|&check| self.whole.is_wanted.get(check) == Some(&true));
        checks
    }

    /// The findings that say most of the program's states.
    pub(crate) fn best_informed(&self) -> Rc<Findings> {
        let views = self.views.borrow();
        let informed =
            views.iter().rfind(|it| it.findings.role.proves() && it.findings.has_invariants());
        Rc::clone(&informed.unwrap_or(&views[0]).findings)
    }

    pub(crate) fn has_answered(&self, check: CheckId) -> bool {
        self.views.borrow().iter().any(|view| view.proves(check) || view.refutes(check))
    }

    /// Whether no more work can change a status that matters.
    pub(crate) fn is_settled(&self) -> bool {
        self.views.borrow().iter().any(|view| view.findings.is_refuted())
            || !self.is_provisional()
                && self.duties().into_iter().all(|check| self.has_answered(check))
    }

    /// Takes the checks that one view has answered away from the others.
    fn share(&self) {
        let is_settled = self.is_settled();
        for view in self.views.borrow().iter() {
            let is_plain =
                |own: CheckId| !view.findings.program.checks[own].duty.is_side_condition();
            for (own, check) in view.checks() {
                if is_settled || is_plain(own) && self.has_answered(check) {
                    view.findings.withdraw(own);
                }
            }
        }
    }

    /// Opens the next view, if there is one and it is needed.
    fn deepen(&self) -> Option<Rc<View>> {
        let next = self.views.borrow().last()?.next.filter(|_| !self.is_settled())?;
        let view = Rc::new(self.whole.view(&self.entries, next));
        self.views.borrow_mut().push(Rc::clone(&view));
        self.share();
        Some(view)
    }

    async fn suggest(self: &Rc<Self>, fuel: &Fuel) {
        let Some(inference) = self.whole.inference() else { return };
        complete((inference.suggest)(Rc::clone(self)), fuel).await;
    }

    /// Nothing can be proved of a pointer that may be any at all. So where only such checks are left,
    /// the engines stop, and those checks stay unknown.
    fn rest_if_in_need(&self) {
        let (remarks, views) = (self.remarks.borrow(), self.views.borrow());
        let needs = remarks.suggestions.iter().filter(|suggestion| suggestion.is_need());
        let hopeless: HashSet<u32> = needs.flat_map(|need| need.checks.iter().copied()).collect();
        let is_done = |check: CheckId| hopeless.contains(&check.raw()) || self.has_answered(check);
        if !hopeless.is_empty() && self.duties().into_iter().all(is_done) {
            for view in views.iter() {
                view.checks().for_each(|(own, _)| view.findings.board.close(own));
            }
        }
    }

    pub(super) async fn run(self: Rc<Self>, fuel: Fuel) {
        let roster = self.whole.roster;
        let start = |view: Rc<View>| ((roster.verify)(Rc::clone(&view.findings)), view);
        let first = Rc::clone(&self.views.borrow()[0]);
        let (has_others, mut running) = (first.next.is_some(), vec![start(first)]);
        let mut has_suggested = false;
        while !running.is_empty() {
            if fuel.spent() >= FIRST_SUGGESTIONS && !std::mem::replace(&mut has_suggested, true) {
                self.suggest(&fuel).await;
                self.rest_if_in_need();
            }
            let mut is_due = true;
            for (mut task, view) in std::mem::take(&mut running) {
                let before = view.findings.revision.get();
                let is_done = take_turn(&mut task, TURN, &fuel).await.is_some();
                if has_others && view.findings.revision.get() != before {
                    self.share();
                }
                is_due = is_done || task.spent() >= HEAD_START || view.findings.is_stuck();
                running.extend((!is_done).then_some((task, view)));
            }
            running.extend(is_due.then(|| self.deepen()).flatten().map(start));
        }
        self.suggest(&fuel).await;
        complete((roster.remark)(self), &fuel).await;
    }
}
