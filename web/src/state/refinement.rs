//! The rounds of the refinement loop, cut into the stages that a textbook names.
//!
//! The worker runs a round only when the timeline has come to the end of the one before.

use invar_report::protocol::{Refinement, RefinementEnd, Request};
use invar_report::{Round, RoundOutcome};

use super::inquiry::Inquiry;
use super::timeline::Timeline;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Explore,
    Counterexample,
    Infeasible,
    Interpolants,
    Predicates,
    /// The last stage of a round that refines nothing.
    Verdict,
}

pub fn stages(round: &Round) -> &'static [Stage] {
    use Stage::*;
    match round.outcome {
        RoundOutcome::Spurious { .. } => {
            &[Explore, Counterexample, Infeasible, Interpolants, Predicates]
        }
        _ if round.outcome.path().is_empty() => &[Explore, Verdict],
        _ => &[Explore, Counterexample, Verdict],
    }
}

#[derive(Clone, Debug, Default)]
pub struct Rounds {
    pub timeline: Timeline,
    /// The user's own, which the first round starts from.
    pub predicates: Vec<String>,
    /// The job, and the number of the request.
    recording: Inquiry<(u32, u32), Refinement>,
    requests: u32,
    /// The job for which the present predicates were last sent.
    job: Option<u32>,
    /// The job of the recording, unless the predicates have changed since.
    recorded_job: Option<u32>,
}

/// The loop as it stands at one step.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub round: &'a Round,
    /// From 1.
    pub number: usize,
    pub stage: Stage,
    /// The position of the round's first stage.
    pub start: u64,
}

impl Moment<'_> {
    pub fn end(&self) -> u64 {
        self.start + stages(self.round).len() as u64
    }
}

impl Rounds {
    pub fn at(position: u64, predicates: Vec<String>) -> Self {
        Self { timeline: Timeline::at(position), predicates, ..Self::default() }
    }

    /// Starts over from other predicates.
    pub fn start_from(&mut self, predicates: Vec<String>) {
        (self.predicates, self.job, self.recorded_job) = (predicates, None, None);
        (self.timeline.position, self.timeline.is_playing) = (0, false);
    }

    pub fn recording(&self) -> Option<&Refinement> {
        self.recording.answer().map(|it| &**it)
    }

    pub fn is_waiting(&self, job: u32) -> bool {
        self.recording.awaited().is_some_and(|question| question.0 == job)
    }

    pub fn is_fresh(&self, job: u32) -> bool {
        self.recorded_job == Some(job)
    }

    /// The last stage of each round.
    fn moments(&self) -> impl Iterator<Item = Moment<'_>> {
        let mut start = 0;
        let rounds = self.recording().map_or(&[][..], |it| &it.rounds);
        rounds.iter().enumerate().map(move |(index, round)| {
            let stage = stages(round).last().copied().unwrap_or(Stage::Verdict);
            let moment = Moment { round, number: index + 1, stage, start };
            start = moment.end();
            moment
        })
    }

    fn known_steps(&self) -> u64 {
        self.moments().last().map_or(0, |last| last.end())
    }

    /// Whether the timeline stands in a round that has not been run yet.
    pub fn is_ahead(&self) -> bool {
        self.timeline.position >= self.known_steps()
    }

    /// While a round is awaited, this is the end of the one before.
    pub fn moment(&self) -> Option<Moment<'_>> {
        let position = self.timeline.position;
        let moment = self.moments().take_while(|it| it.start <= position).last()?;
        let stage = usize::try_from(position - moment.start).ok();
        let stage = stage.and_then(|index| stages(moment.round).get(index));
        Some(Moment { stage: stage.copied().unwrap_or(moment.stage), ..moment })
    }

    /// Where each round but the first starts.
    pub fn starts(&self) -> Vec<u64> {
        self.moments().skip(1).map(|it| it.start).collect()
    }

    pub fn next_round(&self) -> Option<u64> {
        let end = self.moment()?.end();
        (self.timeline.position < end && end < self.timeline.length).then_some(end)
    }

    pub fn ask(&mut self, job: u32) -> Option<Request> {
        let rounds = if self.job != Some(job) {
            // After an edit, the page comes back to the round that it showed.
            self.moment().map_or(1, |moment| moment.number)
        } else {
            let recording = self.recording().filter(|_| !self.is_waiting(job))?;
            let is_due = self.timeline.position.saturating_add(1) >= self.known_steps();
            (recording.end.is_none() && is_due).then_some(recording.rounds.len() + 1)?
        };
        (self.job, self.requests) = (Some(job), self.requests + 1);
        self.recording.ask((job, self.requests));
        let (request, predicates) = (self.requests, self.predicates.clone());
        Some(Request::Refine { request, predicates, rounds: rounds as u32 })
    }

    pub fn accept(&mut self, job: u32, request: u32, recording: Refinement) {
        let (goes_on, is_refused) =
            (recording.end.is_none(), matches!(recording.end, Some(RefinementEnd::Refused { .. })));
        if self.recording.accept(&(job, request), Some(recording)) && self.job == Some(job) {
            self.recorded_job = Some(job);
            let ahead = if goes_on { self.known_steps().max(self.timeline.position) } else { 0 };
            // An edit that breaks a predicate for a moment must not lose the place.
            if !is_refused {
                self.timeline.set_length(self.known_steps().max(ahead.saturating_add(1)));
            }
        }
    }
}

/// The conditions in a list. A comma inside brackets or quotes separates nothing.
pub fn split_predicates(list: &str) -> Vec<String> {
    let (mut depth, mut is_quoted) = (0_u32, false);
    let parts = list.split(|letter| {
        match letter {
            '\'' => is_quoted = !is_quoted,
            '(' | '[' if !is_quoted => depth += 1,
            ')' | ']' if !is_quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        matches!(letter, ',' | ';') && depth == 0 && !is_quoted
    });
    parts.map(str::trim).filter(|part| !part.is_empty()).map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_is_split_outside_brackets_and_quotes() {
        let parts = split_predicates(" x < MAX(a, b),c == ','; i, ");
        assert_eq!(parts, ["x < MAX(a, b)", "c == ','", "i"]);
    }
}
