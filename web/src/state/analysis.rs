//! The verification of the current text, and the health of the worker that does it.

use std::collections::HashMap;
use std::rc::Rc;

use invar_report::protocol::{Request, Stage};
use invar_report::{Check, Diagnostic, LineKnowledge, MAX_EFFORT, Report, Status, fuel_for};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    /// The worker has yet to be told of the current text.
    #[default]
    Unsent,
    /// The worker has yet to answer. What is shown is about an earlier text.
    Sent,
    Reported(Stage),
    Rejected,
    /// The user stopped the worker before its first answer.
    Halted,
    /// Two workers in a row died on this text.
    Crashed,
}

/// Which worker answers. A page starts with a quick one, which has only the cheap engines, while
/// the full one loads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Analyst {
    #[default]
    Quick,
    /// The full worker has yet to be told of the text, about which the quick one's answers stand.
    Relieving,
    /// The quick worker's answers stand until the full one has as many.
    CatchingUp,
    Full,
}

/// What the quick worker cannot do with this much is better left to the full one.
const QUICK_FUEL: u64 = 10_000_000;

#[derive(Clone, Debug, Default)]
pub struct Analysis {
    pub job: u32,
    pub analyst: Analyst,
    pub phase: Phase,
    /// The latest report, which outlives its text so that the page stays still during typing.
    pub report: Option<Rc<Report>>,
    pub error: Option<Diagnostic>,
    pub percent: u8,
    /// How often the user has asked to try harder on this text.
    pub effort: u32,
    /// The lines that were asked about, and the answers that are in.
    lines: HashMap<(String, u32), Option<Option<LineKnowledge>>>,
    /// How many workers have died on this text.
    deaths: u32,
}

impl Analysis {
    /// The text or the options changed.
    pub fn restart(&mut self) {
        self.job += 1;
        (self.phase, self.percent, self.deaths, self.effort) = (Phase::Unsent, 0, 0, 0);
        if self.analyst != Analyst::Quick {
            self.analyst = Analyst::Full;
        }
    }

    /// The fuel to send the text with, if the worker has yet to be told of it.
    pub fn ask(&mut self) -> Option<u64> {
        match (self.phase, self.analyst) {
            (Phase::Unsent, _) => self.phase = Phase::Sent,
            (Phase::Reported(_), Analyst::Relieving) => self.analyst = Analyst::CatchingUp,
            (_, Analyst::Relieving) => self.analyst = Analyst::Full,
            _ => return None,
        }
        Some(self.fuel())
    }

    fn fuel(&self) -> u64 {
        if self.analyst == Analyst::Quick { QUICK_FUEL } else { fuel_for(self.effort) }
    }

    /// The stage to show a report at, unless it would take back what the quick worker has told.
    pub fn stage_of(&self, report: &Report, stage: Stage) -> Option<Stage> {
        let (open, is_stopped) = (report.tally().unknown, Phase::Reported(Stage::Stopped));
        let is_behind = self.phase == Phase::Reported(Stage::Settled)
            || self.fresh().is_some_and(|shown| shown.tally().unknown < open);
        match (self.analyst, stage) {
            (Analyst::Full, _) => Some(stage),
            (Analyst::CatchingUp, Stage::Working) if is_behind => None,
            (Analyst::Quick, _) | (_, Stage::Working) if self.phase == is_stopped => {
                Some(Stage::Stopped)
            }
            // The full worker may settle what is open, and will re-check what is proved.
            (Analyst::Quick, _) if open > 0 || stage == Stage::Working => Some(Stage::Working),
            (Analyst::Quick, _) => Some(Stage::Settled),
            _ => Some(stage),
        }
    }

    /// Says whether another worker gets to try.
    pub fn survive_death(&mut self) -> bool {
        let (deaths, effort) = (self.deaths + 1, self.effort);
        self.restart();
        (self.deaths, self.effort) = (deaths, effort);
        if deaths > 1 {
            self.phase = Phase::Crashed;
        }
        deaths == 1
    }

    pub fn can_try_harder(&self) -> bool {
        self.phase == Phase::Reported(Stage::Exhausted) && self.effort < MAX_EFFORT
    }

    /// Takes the verification up where it stopped, with more fuel if it has none left.
    pub fn go_on(&mut self) -> Option<Request> {
        if self.can_try_harder() {
            (self.effort, self.percent) = (self.effort + 1, 0);
        } else if self.phase != Phase::Reported(Stage::Stopped) {
            return None;
        }
        self.phase = Phase::Reported(Stage::Working);
        Some(Request::Continue { fuel: self.fuel() })
    }

    pub fn accept(&mut self, report: Report, stage: Stage) {
        (self.phase, self.report, self.error) = (Phase::Reported(stage), Some(report.into()), None);
        self.lines.clear();
        if self.analyst == Analyst::CatchingUp {
            self.analyst = Analyst::Full;
        }
    }

    pub fn reject(&mut self, diagnostic: Diagnostic) {
        (self.phase, self.error) = (Phase::Rejected, Some(diagnostic));
    }

    /// The report, if it is about the text that is there now.
    pub fn fresh(&self) -> Option<&Report> {
        self.report.as_deref().filter(|_| matches!(self.phase, Phase::Reported(_)))
    }

    /// Whether the verdict is still to come.
    pub fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Unsent | Phase::Sent | Phase::Reported(Stage::Working))
    }

    pub fn is_busy(&self) -> bool {
        self.is_running() || self.phase == Phase::Reported(Stage::Settled)
    }

    /// The value of `data-verdict`.
    pub fn verdict(&self) -> &'static str {
        match (self.phase, self.fresh()) {
            _ if self.is_running() => "running",
            (_, Some(report)) => report.verdict.into(),
            (Phase::Halted, _) => "unknown",
            _ => "error",
        }
    }

    /// The class and icon of a check.
    pub fn tone(&self, check: &Check) -> &'static str {
        match check.status {
            Status::Unknown if self.phase == Phase::Reported(Stage::Working) => "running",
            Status::Unknown if check.suppressed => "suppressed",
            Status::Proved if check.never_reached.is_some() => "unreached",
            status => status.into(),
        }
    }

    /// The outer option is empty until the worker has answered.
    pub fn line(&self, file: &str, line: u32) -> Option<Option<&LineKnowledge>> {
        self.fresh()?;
        Some(self.lines.get(&(file.into(), line))?.as_ref()?.as_ref())
    }

    pub fn ask_line(&mut self, file: &str, line: u32) -> Option<Request> {
        let key = (file.to_owned(), line);
        if self.fresh().is_none() || self.lines.contains_key(&key) {
            return None;
        }
        self.lines.insert(key, None);
        Some(Request::Line { file: file.into(), line })
    }

    pub fn learn_line(&mut self, file: String, line: u32, knowledge: Option<LineKnowledge>) {
        self.lines.insert((file, line), Some(knowledge));
    }
}
