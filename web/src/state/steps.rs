//! The recording of the fixpoint iteration, and what it shows at one step.

use std::ops::Range;

use invar_report::protocol::Request;
use invar_report::{Binding, Fixpoint, FixpointStep, FlowGraph, Iteration, Point, StepKind};

use super::inquiry::Inquiry;
use super::timeline::{Move, Timeline};

/// The most points that are drawn or tabulated at once.
const MOST_POINTS: usize = 60;

#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub timeline: Timeline,
    pub is_textbook: bool,
    /// By the job and the way of iterating.
    recording: Inquiry<(u32, Iteration), Fixpoint>,
}

/// The iteration as it stands after one step.
pub struct Moment<'a> {
    pub step: &'a FixpointStep,
    pub graph: &'a FlowGraph,
    /// The steps of this analysis of this function so far, with their positions in the timeline.
    pub history: Vec<(u64, &'a FixpointStep)>,
    /// For each point, the step that gave it its current state.
    pub latest: Vec<Option<(u64, &'a FixpointStep)>>,
}

impl Steps {
    pub fn at(position: u64, is_textbook: bool) -> Self {
        Self { timeline: Timeline::at(position), is_textbook, ..Self::default() }
    }

    pub fn recording(&self) -> Option<&Fixpoint> {
        self.recording.answer().map(|it| &**it)
    }

    fn question(&self, job: u32) -> (u32, Iteration) {
        (job, if self.is_textbook { Iteration::TEXTBOOK } else { Iteration::default() })
    }

    pub fn is_waiting(&self, job: u32) -> bool {
        self.recording.awaited() == Some(&self.question(job))
    }

    pub fn is_fresh(&self, job: u32) -> bool {
        self.recording.answered() == Some(&self.question(job))
    }

    pub fn ask(&mut self, job: u32) -> Option<Request> {
        let question = self.question(job);
        self.recording.ask(question).then_some(Request::Fixpoint(question.1))
    }

    pub fn accept(&mut self, question: (u32, Iteration), recording: Option<Fixpoint>) {
        if self.recording.accept(&question, recording) {
            self.timeline.set_length(self.recording().map_or(0, |it| it.steps.len() as u64));
        }
    }

    pub fn toggle_textbook(&mut self) {
        self.is_textbook = !self.is_textbook;
        self.timeline.reduce(Move::First);
    }

    pub fn widenings(&self) -> impl Iterator<Item = u64> {
        let steps = self.recording().into_iter().flat_map(|recording| (0..).zip(&recording.steps));
        steps.filter(|(_, step)| step.kind == StepKind::Widening).map(|(position, _)| position)
    }

    pub fn next_widening(&self) -> Option<u64> {
        self.widenings().find(|&position| position > self.timeline.position)
    }

    pub fn moment(&self) -> Option<Moment<'_>> {
        let Fixpoint { graphs, steps, .. } = self.recording()?;
        let step = steps.get(usize::try_from(self.timeline.position).ok()?)?;
        let graph = graphs.get(step.graph as usize)?;
        let so_far = (0..=self.timeline.position).zip(steps);
        let history: Vec<_> = so_far.filter(|(_, each)| each.visit == step.visit).collect();
        let mut latest = vec![None; graph.points.len()];
        for &entry in &history {
            *latest.get_mut(entry.1.point as usize)? = Some(entry);
        }
        Some(Moment { step, graph, history, latest })
    }
}

impl<'a> Moment<'a> {
    pub fn point(&self) -> &'a Point {
        &self.graph.points[self.step.point as usize]
    }

    /// The points around the active one. The window moves in jumps, so the drawing seldom changes.
    pub fn window(&self) -> Range<usize> {
        let (count, stride) = (self.graph.points.len(), MOST_POINTS / 2);
        let start = (self.step.point as usize / stride * stride).saturating_sub(stride / 2);
        let start = start.min(count.saturating_sub(MOST_POINTS));
        start..count.min(start + MOST_POINTS)
    }
}

/// A step's state on one line, with only the variables that are `wanted`.
pub fn summary(step: &FixpointStep, wanted: impl Fn(&Binding) -> bool) -> String {
    match step.state.as_deref() {
        None => "⊥".into(),
        Some([]) => "⊤".into(),
        Some(bindings) => {
            let shown = bindings.iter().filter(|binding| wanted(binding));
            shown.map(|it| format!("{}: {}", it.name, it.value)).collect::<Vec<_>>().join(", ")
        }
    }
}
