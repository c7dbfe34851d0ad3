//! A plain run of the program: its input, its output and how it ended.

use std::rc::Rc;

use invar_report::Ending;
use invar_report::protocol::{Output, Request};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum RunPhase {
    #[default]
    Idle,
    Unsent,
    Running,
    Ended(Ending),
    Stopped,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    pub input: String,
    pub output: Rc<Output>,
    pub phase: RunPhase,
    /// The job whose text was run.
    pub job: u32,
    number: u32,
}

impl Run {
    /// Forgets the last run, and keeps counting so that its late output is ignored.
    pub fn reset(&mut self, input: String) {
        *self = Self { input, number: self.number + 1, ..Self::default() };
    }

    pub fn start(&mut self, job: u32) {
        self.reset(self.input.clone());
        (self.phase, self.job) = (RunPhase::Unsent, job);
    }

    pub fn is_running(&self) -> bool {
        matches!(self.phase, RunPhase::Unsent | RunPhase::Running)
    }

    pub fn stop(&mut self) {
        if self.is_running() {
            self.phase = RunPhase::Stopped;
        }
    }

    pub fn ask(&mut self) -> Option<Request> {
        (self.phase == RunPhase::Unsent).then(|| {
            self.phase = RunPhase::Running;
            Request::Run { run: self.number, input: self.input.clone() }
        })
    }

    pub fn accept(&mut self, number: u32, output: Output, ending: Option<Ending>) {
        if number == self.number && self.is_running() {
            self.output = output.into();
            self.phase = ending.map_or(RunPhase::Running, RunPhase::Ended);
        }
    }
}
