//! The page's side of the conversation with the worker: what to ask, what to make of the answers,
//! and when to give the worker up.

use invar_report::link::View;
use invar_report::protocol::{News, Request, Response, Stage, Standing};
use invar_report::{Report, Status};

use super::analysis::{Analyst, Phase};
use super::chrome::Notice;
use super::run::RunPhase;
use super::selection::Selection;
use super::{Effect, State};

/// The milliseconds between two looks at a busy worker. Ticks are counted instead of time, so that
/// a sleeping laptop does not look like a hung worker.
pub const TICK: u32 = 500;
const PATIENCE_IN_TICKS: u32 = 16;
/// Reading the source is the one thing that the worker cannot interrupt.
const BYTES_READ_IN_A_TICK: usize = 50_000;

impl State {
    /// All that the page wants to know and has not asked yet.
    pub(super) fn questions(&mut self) -> Vec<Request> {
        let job = self.analysis.job;
        let mut questions = Vec::new();
        if let Some(fuel) = self.analysis.ask() {
            let (files, options) = self.program();
            questions.push(Request::Check { job, files, options, fuel });
        }
        questions.extend(self.run.ask());
        if self.analysis.fresh().is_none() || self.analysis.analyst == Analyst::CatchingUp {
            return questions;
        }
        if let Some(check) = self.violation().map(|check| check.id) {
            questions.extend(self.trace.ask(job, check));
            questions.extend(self.trace.ask_outline(job, check));
            questions.extend(self.trace.ask_samples(job, check));
        }
        if self.analysis.analyst == Analyst::Full {
            self.ask_for_explanations(&mut questions);
        }
        let lines = self.cursor_line.into_iter().chain(self.hover.as_ref().map(|it| it.0));
        let file = &self.workspace.file().name;
        questions.extend(lines.filter_map(|line| self.analysis.ask_line(file, line)));
        questions
    }

    /// The questions that only the full worker can answer.
    fn ask_for_explanations(&mut self, questions: &mut Vec<Request>) {
        let job = self.analysis.job;
        // A proof's invariants come with its condition.
        if let Some(check) = self.selected_check()
            && (self.shows_condition || check.status == Status::Proved)
        {
            let (is_open, is_final) = (check.status == Status::Unknown, !self.analysis.is_busy());
            let standing = Standing { check: check.id, is_open, is_final };
            let is_new = self.condition.ask((job, standing));
            questions.extend(is_new.then_some(Request::Condition(standing)));
        }
        if self.view == View::Refinement {
            questions.extend(self.rounds.ask(job));
        }
        if self.view == View::Plot {
            self.steps.choose_axes(job);
        }
        if self.shows_steps() {
            questions.extend(self.steps.ask(job, &self.options));
        }
        self.ask_for_slices(questions);
        self.ask_for_heaps(questions);
        if !std::mem::replace(&mut self.is_download_asked, true) {
            questions.extend(self.download().cloned());
        }
    }

    pub(super) fn want(&mut self, file: Request) {
        if self.analysis.fresh().is_some() {
            (self.download, self.is_download_asked) = (Some((self.analysis.job, file)), false);
        }
    }

    /// The request for the file that is being written.
    pub fn download(&self) -> Option<&Request> {
        self.download.as_ref().filter(|it| it.0 == self.analysis.job).map(|it| &it.1)
    }

    /// All that the quick worker was asked is asked again, while its answers stay in place.
    pub(super) fn relieve(&mut self) {
        if self.analysis.analyst == Analyst::Quick {
            (self.analysis.analyst, self.silence) = (Analyst::Relieving, 0);
            self.trace.ask_again();
            if self.run.is_running() {
                self.run.phase = RunPhase::Unsent;
            }
        }
    }

    /// Whether the worker has been in a long source for a while, where it hears nothing.
    pub(super) fn is_reading_at_length(&self) -> bool {
        let is_long = self.workspace.bytes() > 4 * BYTES_READ_IN_A_TICK;
        is_long && self.analysis.phase == Phase::Sent && self.silence > 0
    }

    pub fn awaits_worker(&self) -> bool {
        let job = self.analysis.job;
        let has_question = self.trace.is_waiting(job)
            || self.steps.is_waiting(job)
            || self.rounds.is_waiting(job)
            || self.slicing.is_waiting(job)
            || self.heaps.is_waiting(job)
            || self.condition.awaited().is_some_and(|question| question.0 == job)
            || self.download().is_some();
        self.analysis.is_busy() || self.run.is_running() || has_question
    }

    pub(super) fn hear(&mut self, Response { job, news }: Response) -> Option<Effect> {
        self.silence = 0;
        if job != self.analysis.job {
            return None;
        }
        match news {
            News::Busy(_) if self.analysis.analyst == Analyst::Quick => {}
            News::Busy(percent) => self.analysis.percent = percent,
            // Only the full worker can apply rules.
            News::Rejected(_)
                if self.analysis.analyst == Analyst::Quick && self.workspace.has_rules() => {}
            News::Rejected(diagnostic) => self.analysis.reject(diagnostic),
            News::Report(report, stage) => {
                let shown = self.analysis.stage_of(&report, stage)?;
                self.take_report(report, shown);
                // The user stopped the quick worker, and the full one has now caught up with it.
                let must_stop = (stage, shown) == (Stage::Working, Stage::Stopped);
                return must_stop.then_some(Effect::Send(Request::Stop));
            }
            News::Line { file, line, knowledge } => self.analysis.learn_line(file, line, knowledge),
            News::Trace { check, step, state } => {
                let location = state.as_ref().map(|state| state.location.clone());
                // A step that is only refreshed after an edit must not scroll from under the cursor.
                let has_moved = self.trace.shown.as_ref().is_none_or(|old| old.index != step);
                if self.trace.accept((job, check, step), state) && has_moved {
                    self.look_at(location.filter(|_| self.violation().is_some())?, false);
                }
            }
            News::Harness(text) => {
                self.download = None;
                return Some(Effect::Download { name: "harness.c", text: text? });
            }
            News::Outline(check, outline) => self.trace.accept_outline(job, check, outline),
            News::Samples(check, samples) => self.trace.accept_samples(job, check, &samples),
            News::Dependence(focus, dependence) => self.slicing.accept(job, focus, dependence),
            News::Stages(focus, sizes) => _ = self.slicing.sizes.accept(&(job, focus), sizes),
            News::Listing(focus, stage, text) => {
                self.slicing.listing.accept(&(job, focus, stage), text);
            }
            News::HasShapes(applies) => _ = self.heaps.applies.accept(&job, Some(applies)),
            News::Heaps(recording) => self.take_heaps(recording),
            News::Condition(of, condition) => _ = self.condition.accept(&(job, of), condition),
            News::Certificate(text) => {
                self.download = None;
                if text.is_none() {
                    self.chrome.notice = Notice::trouble(
                        "There is no certificate: none of these proofs can be written as SMT-LIB.",
                    );
                }
                return Some(Effect::Download { name: "certificate.smt2", text: text? });
            }
            News::Refinement(request, recording) => self.rounds.accept(job, request, recording),
            News::Fixpoint(request, recordings) => {
                let is_first = self.steps.recording().is_none();
                self.steps.accept(job, request, recordings);
                if is_first {
                    self.follow_steps();
                }
            }
            News::Run { run, output, ending } => self.run.accept(run, output, ending),
        }
        None
    }

    fn take_report(&mut self, report: Report, stage: Stage) {
        let is_first = self.analysis.report.is_none();
        self.analysis.accept(report, stage);
        match self.selected() {
            Some(selected) => {
                let (selection, location) = (selected.selection(), selected.location().clone());
                // Which check is the worst is not known until all are answered.
                if !(self.analysis.is_running() && self.selection.iter().any(Selection::is_loose)) {
                    self.selection = Some(selection);
                }
                if is_first {
                    self.look_at(location, false);
                }
            }
            None if is_first && self.selection.is_none() => self.look_at_first_bug(),
            // A loop is listed only once the invariants are in.
            None if self.analysis.is_busy() => {}
            None => self.selection = None,
        }
    }

    /// A program that was just opened may have its bug below the fold.
    fn look_at_first_bug(&mut self) {
        let mut checks = self.analysis.report.iter().flat_map(|report| &report.checks);
        let file = &self.workspace.file().name;
        let bug = checks.find(|it| it.status == Status::Violated && it.location.file == *file);
        if let Some(location) = bug.map(|bug| bug.location.clone()).filter(|_| !self.is_watching())
        {
            self.look_at(location, false);
        }
    }

    pub(super) fn stop(&mut self) -> Option<Effect> {
        match self.analysis.phase {
            Phase::Reported(Stage::Working | Stage::Settled) => {
                // The quick worker may be done, and the full one must first catch up with it.
                if self.analysis.analyst != Analyst::Full {
                    self.analysis.phase = Phase::Reported(Stage::Stopped);
                }
                let is_catching_up = self.analysis.analyst == Analyst::CatchingUp;
                (!is_catching_up).then_some(Effect::Send(Request::Stop))
            }
            // The worker may be deep in a long source, where it hears nothing.
            Phase::Sent => {
                self.check_again();
                (self.analysis.phase, self.silence) = (Phase::Halted, 0);
                Some(Effect::EndWorker)
            }
            _ => None,
        }
    }

    pub(super) fn tick(&mut self) -> Option<Effect> {
        self.silence += 1;
        let patience = PATIENCE_IN_TICKS + (self.workspace.bytes() / BYTES_READ_IN_A_TICK) as u32;
        (self.silence > patience).then(|| self.lose_worker("stopped responding"))?
    }

    pub(super) fn lose_worker(&mut self, how: &str) -> Option<Effect> {
        self.silence = 0;
        self.run.stop();
        self.chrome.notice = match self.analysis.survive_death() {
            true => Notice::trouble(format!(
                "The analysis {how}, so Invar started it again. Your code is safe."
            )),
            false => None,
        };
        Some(Effect::EndWorker)
    }
}
