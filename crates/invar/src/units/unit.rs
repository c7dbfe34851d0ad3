//! One unit's progress, and its answers so far.

use std::cell::RefCell;
use std::rc::Rc;

use invar_base::Task;

use super::Work;
use crate::cache::Record;
use crate::portfolio::Role;
use crate::reporting::{self, Answers};

pub(crate) struct Unit {
    pub(crate) work: Rc<Work>,
    task: Option<Task<'static, ()>>,
    pub(crate) granted: u64,
    pub(crate) is_finished: bool,
    /// What an earlier session found, which stands in for the work.
    pub(crate) recalled: Option<Record>,
    /// Each with the revision that it is of.
    answers: RefCell<Option<(u64, Rc<Answers>)>>,
    is_settled: RefCell<Option<(u64, bool)>>,
}

impl Unit {
    pub(crate) fn new(work: Work, recalled: Option<Record>) -> Self {
        let (work, (answers, is_settled)) = (Rc::new(work), Default::default());
        Self { work, task: None, granted: 0, is_finished: false, recalled, answers, is_settled }
    }

    /// Works for this much fuel, and returns how much of it was needed.
    pub(super) fn advance(&mut self, fuel: u64) -> u64 {
        if self.recalled.is_some() {
            let Work { whole, entries, views, .. } = &*self.work;
            let is_tested = views.borrow()[0].findings.role == Role::Tested;
            let view =
                if is_tested { whole.view_for_testing(entries) } else { whole.view(entries, 0) };
            *self = Self::new(Work::new(whole, entries.clone(), vec![view]), None);
        }
        let work = &self.work;
        let task = self.task.get_or_insert_with(|| Task::new(|fuel| Rc::clone(work).run(fuel)));
        let before = self.granted;
        self.granted += fuel;
        if task.advance(fuel).is_none() {
            return fuel;
        }
        let spent = task.spent();
        (self.task, self.is_finished) = (None, true);
        spent.saturating_sub(before)
    }

    /// Changes whenever the answers would differ.
    pub(crate) fn revision(&self) -> u64 {
        let views = self.work.views.borrow();
        let changes: u64 = views.iter().map(|view| view.findings.revision.get()).sum();
        changes + views.len() as u64 + u64::from(self.is_finished)
    }

    fn remembered<T: Clone>(
        &self,
        memo: &RefCell<Option<(u64, T)>>,
        make: impl FnOnce() -> T,
    ) -> T {
        let (mut memo, revision) = (memo.borrow_mut(), self.revision());
        memo.take_if(|it| it.0 != revision);
        memo.get_or_insert_with(|| (revision, make())).1.clone()
    }

    /// Whether no more work can change a status that matters.
    pub(crate) fn is_settled(&self) -> bool {
        let is_settled = || match &self.recalled {
            Some(record) => !record.answers.has_unknown(),
            None => self.work.is_settled(),
        };
        self.is_finished || self.remembered(&self.is_settled, is_settled)
    }

    pub(crate) fn answers(&self) -> Rc<Answers> {
        match &self.recalled {
            Some(record) => Rc::clone(&record.answers),
            None => self.remembered(&self.answers, || {
                Rc::new(reporting::of_unit(&self.work, self.is_finished))
            }),
        }
    }
}
