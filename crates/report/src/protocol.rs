//! The messages between the playground's page and its worker.
//!
//! Each edit starts a job with a new number. The worker drops all work of earlier jobs, and the
//! page drops their responses. Page and worker always come from one build, so unlike links these
//! messages are free to change.

use serde::{Deserialize, Serialize};

use crate::{Condition, Dependence, Diagnostic, Ending, Fixpoint, Focus, HeapAnalysis};
use crate::{LineKnowledge, Options, Outline, PipelineStage, Report, Round, Setup, Size};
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
        fuel: u64,
    },
    /// Pauses the verification, and reports the answers found so far.
    Stop,
    /// Goes on from where the verification stopped, until it has had this much fuel in all.
    Continue {
        fuel: u64,
    },
    Line {
        file: String,
        line: u32,
    },
    Trace {
        check: u32,
        step: u64,
    },
    Outline {
        check: u32,
    },
    /// Steps from all over a failing run, by which the cells of its heap get their places.
    Samples {
        check: u32,
    },
    Harness {
        check: u32,
    },
    Condition(Standing),
    Certificate,
    Dependence(Focus),
    /// The size of the program after each stage, when it is sliced for this.
    Stages(Focus),
    /// The program as C after one of those stages.
    Listing(Focus, PipelineStage),
    HasShapes,
    Heaps,
    /// Runs the refinement loop until it has this many rounds. With the predicates of the request
    /// before, it goes on from there.
    Refine {
        request: u32,
        predicates: Vec<String>,
        rounds: u32,
    },
    /// One recording, or two to compare.
    Fixpoint {
        request: u32,
        setups: Vec<Setup>,
    },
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
    Outline(u32, Option<Outline>),
    /// Empty if the run has no heap.
    Samples(u32, Vec<TraceStep>),
    Harness(Option<String>),
    Condition(Standing, Option<Condition>),
    Certificate(Option<String>),
    /// Absent if the focus is no variable, or if the fuel ran out.
    Dependence(Focus, Option<Dependence>),
    Stages(Focus, Option<Vec<(PipelineStage, Size)>>),
    /// Absent if the fuel ran out.
    Listing(Focus, PipelineStage, Option<Result<String, Diagnostic>>),
    /// Whether the shape analysis has anything to show of this program.
    HasShapes(bool),
    /// Absent if the fuel ran out.
    Heaps(Option<HeapAnalysis>),
    /// With the number of the request.
    Refinement(u32, Refinement),
    /// With the number of the request. The recordings are absent if they ran out of fuel.
    Fixpoint(u32, Option<Vec<Fixpoint>>),
    /// All output so far, and how the run ended if it has.
    Run {
        run: u32,
        output: Output,
        ending: Option<Ending>,
    },
}

/// A check, and as much of its answer as its condition depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    pub check: u32,
    pub is_open: bool,
    /// No more invariants will be found.
    pub is_final: bool,
}

/// How final a report is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// An unknown check may yet be answered.
    Working,
    /// The verdict is final, and invariants may follow.
    Settled,
    Finished,
    /// The fuel is spent, and more might answer an unknown check.
    Exhausted,
    Stopped,
}

/// The refinement loop, as far as it has been run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refinement {
    pub rounds: Vec<Round>,
    /// Absent while there may be another round.
    pub end: Option<RefinementEnd>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RefinementEnd {
    Finished,
    /// There are too many rounds, or the next takes too much fuel.
    TooLong,
    /// One of the user's predicates makes no sense.
    Refused {
        predicate: String,
        error: Diagnostic,
    },
}

/// Standard output and standard error, interleaved as a terminal shows them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub text: String,
    /// The program wrote more than [`MAX_OUTPUT`].
    pub is_cut: bool,
}
