//! The playground's worker: it answers the page's requests a few milliseconds at a time.
//!
//! It comes in two builds: a quick one that a page starts with, and the full one.
//!
//! The clock decides only when to pause and when to report. What is reported in the end depends on
//! fuel alone, so it is what the command line reports.

pub mod binding;
mod execution;
mod explanation;
mod refinement;
mod verification;

use std::collections::VecDeque;

use invar::protocol::{HEARTBEAT, News, Request, Response};
use invar::{Cache, Options, Roster, Session, SourceFile};

use self::execution::Execution;
use self::explanation::Explain;
use self::verification::Verification;

/// The work between two looks at the clock.
const PORTION: u64 = 25_000;
/// The milliseconds between two looks at the page's requests.
const SLICE: f64 = 4.0;

/// The world outside the worker.
pub trait Host {
    /// In milliseconds.
    fn now(&self) -> f64;
    fn post(&mut self, response: Response);
}

pub struct Service {
    roster: Roster,
    explain: Explain,
    /// The answers for each function, so that an edit costs only what it affects.
    cache: Cache,
    requests: VecDeque<Request>,
    job: u32,
    files: Vec<SourceFile>,
    options: Options,
    verification: Option<Verification>,
    execution: Option<Execution>,
    last_heartbeat: f64,
}

impl Service {
    /// Has the cheap engines, traces and runs. It leaves other questions unanswered.
    pub fn quick() -> Self {
        Self::new(Roster::QUICK, |_, _, _| None)
    }

    pub fn full() -> Self {
        Self::new(Roster::FULL, explanation::explain)
    }

    fn new(roster: Roster, explain: Explain) -> Self {
        Self {
            roster,
            explain,
            cache: Cache::default(),
            requests: VecDeque::new(),
            job: 0,
            files: Vec::new(),
            options: Options::default(),
            verification: None,
            execution: None,
            last_heartbeat: 0.0,
        }
    }

    /// Only queues, so that of several edits that arrive together just the last is read.
    pub fn receive(&mut self, request: Request) {
        if matches!(request, Request::Check { .. }) {
            self.requests.clear();
        }
        self.requests.push_back(request);
    }

    /// Works for one slice, and says whether work remains.
    pub fn work(&mut self, host: &mut impl Host) -> bool {
        let mut news = Vec::new();
        while let Some(request) = self.requests.pop_front() {
            self.start(request, host.now(), &mut news);
        }
        let start = host.now();
        let (is_busy, now) = loop {
            let now = host.now();
            let is_verifying = self.verification.as_mut().is_some_and(|it| it.work(now, &mut news));
            self.execution.take_if(|execution| !execution.work(now, &mut news));
            let is_busy = is_verifying || self.execution.is_some();
            if !is_busy || !news.is_empty() || now - start >= SLICE {
                break (is_busy, now);
            }
        };
        if is_busy && now - self.last_heartbeat >= HEARTBEAT {
            self.last_heartbeat = now;
            news.push(News::Busy(self.verification.as_ref().map_or(0, Verification::percent)));
        }
        news.into_iter().for_each(|news| host.post(Response { job: self.job, news }));
        is_busy
    }

    fn start(&mut self, request: Request, now: f64, news: &mut Vec<News>) {
        match request {
            Request::Check { job, files, options, fuel } => {
                // The old job's memory is freed before the new one's is taken.
                (self.verification, self.execution) = (None, None);
                match Session::with(&files, &options, &|_| None, self.roster, Some(&self.cache)) {
                    Ok(session) => self.verification = Some(Verification::new(session, fuel, now)),
                    Err(diagnostic) => news.push(News::Rejected(diagnostic)),
                }
                (self.job, self.files, self.options) = (job, files, options);
                self.last_heartbeat = now;
            }
            Request::Run { run, input } => {
                let Self { files, options, roster, .. } = self;
                self.execution = Some(Execution::new(run, files, options, *roster, input, now));
            }
            Request::StopRun => self.execution = None,
            question => {
                news.extend(
                    self.verification.as_mut().and_then(|it| it.answer(question, self.explain)),
                );
            }
        }
    }
}

#[cfg(test)]
mod tests;
