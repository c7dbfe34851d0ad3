//! A question to the worker, and its latest answer.

use std::rc::Rc;

/// The answer outlives its question, so that the page stays still until the next one is in.
#[derive(Debug)]
pub struct Inquiry<Question, Answer> {
    asked: Option<Question>,
    is_waiting: bool,
    answer: Option<Rc<Answer>>,
}

impl<Question, Answer> Default for Inquiry<Question, Answer> {
    fn default() -> Self {
        Self { asked: None, is_waiting: false, answer: None }
    }
}

impl<Question: Clone, Answer> Clone for Inquiry<Question, Answer> {
    fn clone(&self) -> Self {
        Self { asked: self.asked.clone(), is_waiting: self.is_waiting, answer: self.answer.clone() }
    }
}

impl<Question: PartialEq, Answer> Inquiry<Question, Answer> {
    /// Says whether the question is new, and so must be sent.
    pub fn ask(&mut self, question: Question) -> bool {
        let is_new = self.asked.as_ref() != Some(&question);
        if is_new {
            (self.asked, self.is_waiting) = (Some(question), true);
        }
        is_new
    }

    /// Says whether this answers the last question. Any other answer is dropped.
    pub fn accept(&mut self, question: &Question, answer: Option<Answer>) -> bool {
        let is_awaited = self.awaited() == Some(question);
        if is_awaited {
            (self.answer, self.is_waiting) = (answer.map(Rc::new), false);
        }
        is_awaited
    }

    /// Makes any question a new one, for a worker that has not heard the last.
    pub fn forget_question(&mut self) {
        (self.asked, self.is_waiting) = (None, false);
    }

    pub fn awaited(&self) -> Option<&Question> {
        self.asked.as_ref().filter(|_| self.is_waiting)
    }

    pub fn answered(&self) -> Option<&Question> {
        self.asked.as_ref().filter(|_| !self.is_waiting)
    }

    pub fn answer(&self) -> Option<&Rc<Answer>> {
        self.answer.as_ref()
    }
}
