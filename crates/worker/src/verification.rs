//! One job's verification, and the questions that the page asks about it.

use invar::protocol::{News, Request, Stage};
use invar::{DEFAULT_FUEL, Diagnostic, Fixpoint, Iteration, Options, Progress, Session};
use invar::{SourceFile, Task, TraceStep, Tracer};

use crate::PORTION;

/// The milliseconds between reports of unfinished work. Most programs are done before the first,
/// so the page does not flicker.
const REPORT_INTERVAL: f64 = 80.0;
/// The page takes time over each check, so a large report is sent less often.
const INTERVAL_PER_CHECK: f64 = 0.2;
const RECORDING_FUEL: u64 = 5 * DEFAULT_FUEL;

pub(crate) struct Verification {
    session: Session,
    stage: Stage,
    fuel_left: u64,
    /// The session's revision in the last report.
    reported: Option<u64>,
    next_report: f64,
    recording: Option<(Iteration, Task<'static, Fixpoint>)>,
    /// The tracer of the last check asked about, which keeps its checkpoints between steps.
    tracer: Option<(u32, Tracer)>,
    seeking: Option<Seek>,
}

struct Seek {
    check: u32,
    step: u64,
    task: Task<'static, (Tracer, TraceStep)>,
}

impl Verification {
    pub(crate) fn new(
        files: &[SourceFile],
        options: &Options,
        now: f64,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            session: Session::new(files, options, &|_| None)?,
            stage: Stage::Working,
            fuel_left: DEFAULT_FUEL,
            reported: None,
            next_report: now + REPORT_INTERVAL,
            recording: None,
            tracer: None,
            seeking: None,
        })
    }

    pub(crate) fn percent(&self) -> u8 {
        (100 - self.fuel_left * 100 / DEFAULT_FUEL) as u8
    }

    fn is_verifying(&self) -> bool {
        matches!(self.stage, Stage::Working | Stage::Settled)
    }

    /// Answers at once, or starts the work whose answer [`Verification::work`] gives.
    pub(crate) fn answer(&mut self, question: Request) -> Option<News> {
        match question {
            Request::Stop if self.is_verifying() => {
                self.stage = Stage::Stopped;
                Some(News::Report(self.session.report(), self.stage))
            }
            Request::Line { file, line } => {
                let knowledge = self.session.line_knowledge(&file, line);
                Some(News::Line { file, line, knowledge })
            }
            Request::Harness { check } => Some(News::Harness(self.session.harness(check))),
            Request::Fixpoint(iteration) => {
                self.recording = Some((iteration, self.session.fixpoint(iteration)));
                None
            }
            Request::Trace { check, step } => {
                let kept = self.tracer.take().filter(|(of, _)| *of == check).map(|(_, it)| it);
                let Some(mut tracer) = kept.or_else(|| self.session.tracer(check)) else {
                    return Some(News::Trace { check, step, state: None });
                };
                let task = Task::new(|fuel| async move {
                    let state = tracer.step(step, &fuel).await;
                    (tracer, state)
                });
                self.seeking = Some(Seek { check, step, task });
                None
            }
            Request::Stop | Request::Check { .. } | Request::Run { .. } | Request::StopRun => None,
        }
    }

    /// Gives each piece of work a portion of fuel, and says whether any remains.
    pub(crate) fn work(&mut self, now: f64, news: &mut Vec<News>) -> bool {
        if self.is_verifying() {
            news.extend(self.verify(now));
        }
        news.extend(self.seek());
        news.extend(self.record());
        self.is_verifying() || self.seeking.is_some() || self.recording.is_some()
    }

    fn verify(&mut self, now: f64) -> Option<News> {
        let portion = PORTION.min(self.fuel_left);
        self.fuel_left -= portion;
        let stage = match self.session.advance(portion) {
            Progress::Working if self.fuel_left > 0 => Stage::Working,
            Progress::Settled if self.fuel_left > 0 => Stage::Settled,
            _ => Stage::Finished,
        };
        let revision = Some(self.session.revision());
        let is_due = revision != self.reported && now >= self.next_report;
        if stage == self.stage && !is_due {
            return None;
        }
        let report = self.session.report();
        self.next_report = now + REPORT_INTERVAL + INTERVAL_PER_CHECK * report.checks.len() as f64;
        (self.stage, self.reported) = (stage, revision);
        Some(News::Report(report, stage))
    }

    fn seek(&mut self) -> Option<News> {
        let (tracer, state) = self.seeking.as_mut()?.task.advance(PORTION)?;
        let Seek { check, step, .. } = self.seeking.take()?;
        self.tracer = Some((check, tracer));
        Some(News::Trace { check, step, state: Some(state) })
    }

    fn record(&mut self) -> Option<News> {
        let (_, task) = self.recording.as_mut()?;
        let fixpoint = task.advance(PORTION);
        if fixpoint.is_none() && task.spent() < RECORDING_FUEL {
            return None;
        }
        Some(News::Fixpoint(self.recording.take()?.0, fixpoint))
    }
}
