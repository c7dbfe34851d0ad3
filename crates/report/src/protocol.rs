//! The messages between the playground's page and its worker.
//!
//! Each edit starts a job with a new number. The worker drops all work of earlier jobs, and the
//! page drops their responses. Page and worker always come from one build, so unlike links these
//! messages are free to change.

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Ending, Fixpoint, Iteration, LineKnowledge, Options, Report};
use crate::{SourceFile, TraceStep};

/// A busy worker is heard from at least this often, in milliseconds.
pub const HEARTBEAT: f64 = 250.0;
/// A run's output is cut off after this many bytes.
pub const MAX_OUTPUT: usize = 100_000;

/// All but `Check` are about the latest job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    Check {
        job: u32,
        files: Vec<SourceFile>,
        options: Options,
    },
    /// Ends the verification with the answers found so far.
    Stop,
    Line {
        file: String,
        line: u32,
    },
    Trace {
        check: u32,
        step: u64,
    },
    Harness {
        check: u32,
    },
    Fixpoint(Iteration),
    Run {
        run: u32,
        input: String,
    },
    StopRun,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    pub job: u32,
    pub news: News,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum News {
    /// The worker is alive, and has spent this percentage of the verification's fuel.
    Busy(u8),
    Rejected(Diagnostic),
    Report(Report, Stage),
    Line {
        file: String,
        line: u32,
        knowledge: Option<LineKnowledge>,
    },
    /// `state` is absent if the check is not violated.
    Trace {
        check: u32,
        step: u64,
        state: Option<TraceStep>,
    },
    Harness(Option<String>),
    /// The recording is absent if it ran out of fuel.
    Fixpoint(Iteration, Option<Fixpoint>),
    /// All output so far, and how the run ended if it has.
    Run {
        run: u32,
        output: Output,
        ending: Option<Ending>,
    },
}

/// How final a report is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// An unknown check may yet be answered.
    Working,
    /// The verdict is final, and invariants may follow.
    Settled,
    Finished,
    Stopped,
}

/// Standard output and standard error, interleaved as a terminal shows them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    /// The program wrote more than [`MAX_OUTPUT`].
    pub is_cut: bool,
}
