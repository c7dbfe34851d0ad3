//! One job's verification, and the questions that the page asks about it.

use std::mem::{Discriminant, discriminant};

use invar::protocol::{News, Request, Stage};
use invar::{DEFAULT_FUEL, Fuel, Progress, Session, Task, TraceStep, Tracer};

use crate::PORTION;
use crate::explanation::{Explain, Kept};

/// The milliseconds between reports of unfinished work. Most programs are done before the first,
/// so the page does not flicker.
const REPORT_INTERVAL: f64 = 80.0;
/// The page takes time over each check, so a large report is sent less often.
const INTERVAL_PER_CHECK: f64 = 0.2;
/// A new worker's first portions are slow because the browser compiles what they call. That is no
/// long search, and a report of it would only hold up the verdict.
const PORTIONS_BEFORE_REPORT: u64 = 20;
/// A run of no more steps than this is sampled in full.
const SAMPLES: u64 = 64;
/// The most that one explanation may take.
pub(crate) const ERRAND_FUEL: u64 = 2 * DEFAULT_FUEL;

/// Does a portion of the work on a question, and gives the answer once there is one.
pub(crate) type Errand = Box<dyn FnMut() -> Option<News>>;

pub(crate) struct Verification {
    session: Session,
    stage: Stage,
    /// The session's revision in the last report.
    reported: Option<u64>,
    next_report: f64,
    portions: u64,
    /// At most one for each kind of question.
    errands: Vec<(Discriminant<Request>, Errand)>,
    /// The tracer of the last check asked about, which keeps its checkpoints between steps.
    tracer: Option<(u32, Tracer)>,
    seeking: Option<Seek>,
    refining: Kept,
}

struct Seek {
    check: u32,
    step: u64,
    task: Task<'static, (Tracer, TraceStep)>,
}

/// Gives a task a portion of fuel. In the end it gives its result, or none if it took too long.
pub(crate) fn portion_of<T>(task: &mut Task<'static, T>) -> Option<Option<T>> {
    let result = task.advance(PORTION);
    (result.is_some() || task.spent() >= ERRAND_FUEL).then_some(result)
}

pub(crate) fn errand<T: 'static>(
    mut task: Task<'static, T>,
    tell: impl Fn(Option<T>) -> News + 'static,
) -> Errand {
    Box::new(move || portion_of(&mut task).map(&tell))
}

/// Evenly spaced steps of a run, in order. A run is given up that has no heap in its second half.
async fn samples(mut tracer: Tracer, fuel: &Fuel) -> Vec<TraceStep> {
    let (mut steps, mut index) = (Vec::<TraceStep>::new(), u64::MAX);
    loop {
        let step = tracer.step(index, fuel).await;
        let (is_early, stride) = (step.index < step.length / 2, step.length.div_ceil(SAMPLES));
        let next = step.index.checked_sub(stride.max(1));
        steps.extend((!step.heap.is_empty()).then_some(step));
        match next.filter(|_| !is_early || !steps.is_empty()) {
            Some(next) => index = next,
            None => return steps.into_iter().rev().collect(),
        }
    }
}

impl Verification {
    pub(crate) fn new(mut session: Session, fuel: u64, now: f64) -> Self {
        session.limit(fuel);
        Self {
            session,
            stage: Stage::Working,
            reported: None,
            next_report: now + REPORT_INTERVAL,
            portions: 0,
            errands: Vec::new(),
            tracer: None,
            seeking: None,
            refining: Kept::default(),
        }
    }

    pub(crate) fn percent(&self) -> u8 {
        self.session.percent()
    }

    fn is_verifying(&self) -> bool {
        matches!(self.stage, Stage::Working | Stage::Settled)
    }

    /// Answers at once, or starts the work whose answer [`Verification::work`] gives.
    pub(crate) fn answer(&mut self, question: Request, explain: Explain) -> Option<News> {
        let kind = discriminant(&question);
        let errand = match question {
            Request::Stop if self.is_verifying() => {
                self.stage = Stage::Stopped;
                return Some(News::Report(self.session.report(), self.stage));
            }
            Request::Continue { fuel } if !self.is_verifying() => {
                self.session.limit(fuel);
                self.stage = Stage::Working;
                return Some(News::Report(self.session.report(), self.stage));
            }
            Request::Line { file, line } => {
                let knowledge = self.session.line_knowledge(&file, line);
                return Some(News::Line { file, line, knowledge });
            }
            Request::Harness { check } => return Some(News::Harness(self.session.harness(check))),
            Request::Outline { check } => {
                let tracer = self.session.tracer(check);
                let task = Task::new(|fuel| async move { Some(tracer?.outline(&fuel).await) });
                errand(task, move |outline| News::Outline(check, outline.flatten()))
            }
            Request::Samples { check } => {
                let tracer = self.session.tracer(check);
                let task = Task::new(|fuel| async move { Some(samples(tracer?, &fuel).await) });
                errand(task, move |steps| News::Samples(check, steps.flatten().unwrap_or_default()))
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
                return None;
            }
            other => explain(&self.session, &self.refining, other)?,
        };
        self.errands.retain(|(other, _)| *other != kind);
        self.errands.push((kind, errand));
        None
    }

    /// Gives each piece of work a portion of fuel, and says whether any remains.
    pub(crate) fn work(&mut self, now: f64, news: &mut Vec<News>) -> bool {
        if self.is_verifying() {
            news.extend(self.verify(now));
        }
        news.extend(self.seek());
        self.errands.retain_mut(|(_, errand)| errand().map(|answer| news.push(answer)).is_none());
        self.is_verifying() || self.seeking.is_some() || !self.errands.is_empty()
    }

    fn verify(&mut self, now: f64) -> Option<News> {
        let progress = self.session.advance(PORTION);
        let has_fuel = !self.session.is_exhausted();
        let stage = match progress {
            Progress::Working if has_fuel => Stage::Working,
            Progress::Working => Stage::Exhausted,
            Progress::Settled if has_fuel => Stage::Settled,
            _ => Stage::Finished,
        };
        let revision = Some(self.session.revision());
        self.portions += 1;
        let is_late = now >= self.next_report && self.portions > PORTIONS_BEFORE_REPORT;
        let is_due = revision != self.reported && is_late;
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
}
