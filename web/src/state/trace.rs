//! The counterexample's trace. The worker computes one step at a time, and only one question is
//! ever outstanding, so dragging the slider queues nothing.

use std::rc::Rc;

use invar_report::protocol::Request;
use invar_report::{HeapDrawing, Outline, TraceStep};

use super::inquiry::Inquiry;
use super::timeline::Timeline;
use crate::cells;

/// "Show me" plays only this many steps before the failure: nobody watches a million.
const STEPS_SHOWN: u64 = 16;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub timeline: Timeline,
    pub shown: Option<Rc<TraceStep>>,
    /// The job, check and step of the last question.
    asked: Option<(u32, u32, u64)>,
    is_waiting: bool,
    /// The worker that had the last question has gone.
    is_unheard: bool,
    plays_on_arrival: bool,
    /// By the job and the check.
    outline: Inquiry<(u32, u32), Outline>,
    plan: Inquiry<(u32, u32), Vec<HeapDrawing>>,
}

impl Trace {
    pub fn at(position: u64) -> Self {
        Self { timeline: Timeline::at(position), ..Self::default() }
    }

    pub fn playing() -> Self {
        Self { plays_on_arrival: true, ..Self::default() }
    }

    pub fn is_waiting(&self, job: u32) -> bool {
        self.is_waiting && self.asked.is_some_and(|asked| asked.0 == job)
    }

    /// The step that is shown, if it is of this job.
    pub fn fresh(&self, job: u32) -> Option<&TraceStep> {
        self.shown.as_deref().filter(|_| self.asked.is_some_and(|asked| asked.0 == job))
    }

    pub fn ask(&mut self, job: u32, check: u32) -> Option<Request> {
        let step = self.timeline.position;
        let is_outstanding =
            self.is_waiting && self.asked.is_some_and(|asked| (asked.0, asked.1) == (job, check));
        let is_unheard = std::mem::take(&mut self.is_unheard);
        if !is_unheard && (is_outstanding || self.asked == Some((job, check, step))) {
            return None;
        }
        (self.asked, self.is_waiting) = (Some((job, check, step)), true);
        Some(Request::Trace { check, step })
    }

    pub fn ask_again(&mut self) {
        self.is_unheard = true;
        self.outline.forget_question();
        self.plan.forget_question();
    }

    pub fn outline(&self) -> Option<&Outline> {
        self.outline.answer().map(|it| &**it)
    }

    /// It waits for the first step, which it would only hold up.
    pub fn ask_outline(&mut self, job: u32, check: u32) -> Option<Request> {
        (!self.is_waiting && self.outline.ask((job, check))).then_some(Request::Outline { check })
    }

    pub fn accept_outline(&mut self, job: u32, check: u32, outline: Option<Outline>) {
        self.outline.accept(&(job, check), outline);
    }

    /// The drawings by which the cells get their places. Empty unless the run has linked cells.
    pub fn plan(&self) -> &[HeapDrawing] {
        self.plan.answer().map_or(&[], |it| it)
    }

    pub fn ask_samples(&mut self, job: u32, check: u32) -> Option<Request> {
        (!self.is_waiting && self.plan.ask((job, check))).then_some(Request::Samples { check })
    }

    pub fn accept_samples(&mut self, job: u32, check: u32, samples: &[TraceStep]) {
        self.plan.accept(&(job, check), Some(cells::plan(samples)));
    }

    /// Says whether this answers the outstanding question.
    pub fn accept(&mut self, question: (u32, u32, u64), state: Option<TraceStep>) -> bool {
        if self.asked != Some(question) {
            return false;
        }
        self.timeline.set_length(state.as_ref().map_or(0, |state| state.length));
        if std::mem::take(&mut self.plays_on_arrival) {
            self.timeline.position = self.timeline.length.saturating_sub(STEPS_SHOWN);
            self.timeline.is_playing = self.timeline.length > 1;
        }
        (self.shown, self.is_waiting) = (state.map(Rc::new), false);
        true
    }
}
