//! The lesson that is open, its hints and judgement, and the progress that the browser keeps.
//!
//! The work on a lesson is a draft of its own, so a lesson and the user's program never meet.

use std::rc::Rc;

use super::State;
use super::chrome::Sheet;
use super::drafts::Origin;
use crate::catalogue::{Entry, Shelf};
use crate::course::Lesson;
use crate::course::judge::{Judgement, judge};

/// The notes that are kept of each lesson.
const SOLVED: &str = "solved";
const HINTS: &str = "hints";

#[derive(Clone, Debug)]
pub struct Study {
    pub lesson: Rc<Lesson>,
    /// How many hints are shown.
    pub hints: usize,
    /// The latest, which outlives its text so that the page stays still during typing.
    pub judgement: Option<Rc<Judgement>>,
    pub is_stale: bool,
    /// Whether the text is put away, to leave the room to the code.
    pub is_folded: bool,
}

impl Study {
    pub fn is_solved(&self) -> bool {
        self.judgement.as_deref() == Some(&Judgement::Solved)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StudyAction {
    Hint,
    Fold(bool),
    StartOver,
    Leave,
}

impl State {
    pub(super) fn open_lesson(&mut self, lesson: Lesson, draft: Option<&str>) {
        let origin = Origin::Lesson(lesson.id.clone());
        self.drafts.defend();
        let named = draft.and_then(|id| self.drafts.read(id));
        let work = named.or_else(|| self.drafts.list().into_iter().find(|it| it.origin == origin));
        self.load(work.as_ref().map_or(&lesson.start, |draft| &draft.link).clone());
        match work {
            Some(draft) => self.drafts.attach(&draft),
            None => self.drafts.detach(origin),
        }
        let hints = self.drafts.note(HINTS, &lesson.id).and_then(|count| count.parse().ok());
        let (lesson, hints) = (Rc::new(lesson), hints.unwrap_or(0));
        self.study =
            Some(Study { lesson, hints, judgement: None, is_stale: true, is_folded: false });
        self.chrome.sheet = Sheet::Half;
    }

    pub(super) fn study(&mut self, action: StudyAction) {
        let Some(study) = &mut self.study else { return };
        match action {
            StudyAction::Hint => {
                study.hints = study.lesson.text.hints.len().min(study.hints.saturating_add(1));
                self.drafts.set_note(HINTS, &study.lesson.id, &study.hints.to_string());
            }
            StudyAction::Fold(is_folded) => study.is_folded = is_folded,
            StudyAction::StartOver => {
                let start = study.lesson.start.clone();
                let undo = self.undo("The lesson is back at its start.".into());
                self.restore(start);
                self.chrome.notice = self.chrome.notice.take().or(undo);
            }
            StudyAction::Leave => self.open_own_work(None),
        }
    }

    /// Judges the task anew, and keeps the answer that solves it.
    pub(super) fn assess(&mut self) {
        let Some(mut study) = self.study.take() else { return };
        // A suggestion would give the answer away, or else lead out of the lesson's frame.
        if let Some(report) = self.analysis.report.as_mut().filter(|it| !it.suggestions.is_empty())
        {
            Rc::make_mut(report).suggestions.clear();
        }
        let (was_solved, judgement) = (study.is_solved(), judge(&study.lesson, self));
        study.is_stale = judgement.is_none();
        study.judgement = judgement.map(Rc::new).or(study.judgement);
        if study.is_solved() && !was_solved {
            self.drafts.set_note(SOLVED, &study.lesson.id, "yes");
            // A choice in a view is no edit, so nothing has saved it yet.
            let notice = self.chrome.notice.clone();
            self.keep();
            self.chrome.notice = self.chrome.notice.take().or(notice);
        }
        self.study = Some(study);
    }

    /// Whether it has ever been solved in this browser.
    pub fn has_solved(&self, lesson: &Entry) -> bool {
        self.drafts.note(SOLVED, &lesson.id).is_some()
    }

    /// The number of the open lesson, from 0.
    pub fn lesson_number(&self) -> Option<usize> {
        let id = &self.study.as_ref()?.lesson.id;
        self.library.entries(Shelf::Lessons).iter().position(|entry| entry.id == *id)
    }
}
