//! The recording of the shape analysis, and the place in each of its three views.

use invar_report::link::View;
use invar_report::protocol::Request;
use invar_report::{Engine, HeapAnalysis, HeapDrawing, HeapPoint, HeapStep, HeapStepKind};
use invar_report::{HeapSummary, Location};

use super::State;
use super::inquiry::Inquiry;
use super::timeline::{Move, Timeline};

#[derive(Clone, Debug, Default)]
pub struct Heaps {
    /// Through the points of the program, the steps of the analysis, and the summaries.
    timelines: [Timeline; 3],
    /// Whether the user or a link has chosen a point.
    pub is_placed: bool,
    /// Each by the job.
    pub applies: Inquiry<u32, bool>,
    pub recording: Inquiry<u32, HeapAnalysis>,
}

/// The Heap views, in the order of their timelines.
pub const HEAP_VIEWS: [View; 3] = [View::Heap, View::HeapSteps, View::HeapSummaries];

fn side(view: View) -> usize {
    HEAP_VIEWS.iter().position(|&it| it == view).unwrap_or(0)
}

impl Heaps {
    pub fn at(view: View, position: u64) -> Self {
        let timelines = HEAP_VIEWS.map(|it| Timeline::at(if it == view { position } else { 0 }));
        Self { timelines, is_placed: view == View::Heap, ..Self::default() }
    }

    pub fn timeline(&self, view: View) -> &Timeline {
        &self.timelines[side(view)]
    }

    pub fn reduce(&mut self, view: View, step: Move) {
        self.timelines[side(view)].reduce(step);
        self.is_placed |= view == View::Heap;
    }

    pub fn pause(&mut self) {
        self.timelines.iter_mut().for_each(|timeline| timeline.is_playing = false);
    }

    pub fn recording(&self) -> Option<&HeapAnalysis> {
        self.recording.answer().map(|it| &**it)
    }

    /// Whether each execution is in one of the heaps at its point.
    pub fn is_complete(&self) -> bool {
        self.recording().is_some_and(|it| it.gave_up.is_none())
    }

    pub fn is_fresh(&self, job: u32) -> bool {
        self.recording.answered() == Some(&job)
    }

    pub fn is_waiting(&self, job: u32) -> bool {
        [self.applies.awaited(), self.recording.awaited()].contains(&Some(&job))
    }

    fn index(&self, view: View) -> usize {
        self.timeline(view).position as usize
    }

    pub fn point(&self) -> Option<&HeapPoint> {
        self.recording()?.points.get(self.index(View::Heap))
    }

    pub fn step(&self) -> Option<&HeapStep> {
        self.recording()?.steps.get(self.index(View::HeapSteps))
    }

    pub fn summary(&self) -> Option<&HeapSummary> {
        self.recording()?.summaries.get(self.index(View::HeapSummaries))
    }

    pub fn drawing(&self, index: u32) -> Option<&HeapDrawing> {
        self.recording()?.drawings.get(index as usize)
    }

    /// The loop heads among the points, or the merges among the steps.
    pub fn milestones(&self, view: View) -> Vec<u64> {
        let is_milestone = |&position: &u64| match self.recording() {
            Some(it) if view == View::Heap => {
                it.points.get(position as usize).is_some_and(|point| point.is_loop_head)
            }
            it => it
                .and_then(|it| it.steps.get(position as usize))
                .is_some_and(|step| step.kind == HeapStepKind::Merge),
        };
        (0..self.timeline(view).length).filter(is_milestone).collect()
    }

    /// The place in the code that a view is about.
    pub fn location(&self, view: View) -> Option<&Location> {
        match view {
            View::Heap => Some(&self.point()?.location),
            View::HeapSteps => Some(&self.step()?.location),
            View::HeapSummaries => Some(&self.summary()?.location),
            _ => None,
        }
    }

    /// The point that stands for a line, with its position. Of a loop's, that is its head.
    pub fn on_line(&self, file: &str, line: u32) -> Option<(u64, &HeapPoint)> {
        let points = (0..).zip(&self.recording()?.points);
        let here = points.filter(|(_, it)| it.location.line == line && it.location.file == file);
        here.min_by_key(|(_, point)| !point.is_loop_head)
    }

    /// Goes to a line's point, or to the first one below a line that has none.
    pub fn go_to(&mut self, file: &str, line: u32) {
        let points = self.recording().into_iter().flat_map(|it| &it.points);
        let in_file = points.map(|point| &point.location).filter(|it| it.file == file);
        let nearest = in_file.map(|it| it.line).min_by_key(|&it| (it < line, it.abs_diff(line)));
        if let Some((position, _)) = nearest.and_then(|line| self.on_line(file, line)) {
            self.reduce(View::Heap, Move::To(position));
        }
    }
}

impl State {
    pub fn shows_heaps(&self) -> bool {
        HEAP_VIEWS.contains(&self.view)
    }

    /// Whether the results rest on heaps, which are then the invariants of their loops.
    pub fn has_shape_proofs(&self) -> bool {
        let mut checks = self.analysis.report.iter().flat_map(|report| &report.checks);
        checks.any(|check| check.engine == Some(Engine::Shape))
    }

    /// The heaps at the head of a loop, where they are a part of the results.
    pub fn shapes_at(&self, location: &Location) -> Option<&HeapPoint> {
        let (_, point) = self.heaps.on_line(&location.file, location.line)?;
        (self.has_shape_proofs() && self.heaps.is_complete() && !point.heaps.is_empty())
            .then_some(point)
    }

    pub(super) fn ask_for_heaps(&mut self, questions: &mut Vec<Request>) {
        let job = self.analysis.job;
        if self.is_watching() && self.heaps.applies.ask(job) {
            questions.push(Request::HasShapes);
        }
        let is_wanted =
            self.shows_heaps() || !self.analysis.is_running() && self.has_shape_proofs();
        if is_wanted && self.heaps.recording.ask(job) {
            questions.push(Request::Heaps);
        }
    }

    pub(super) fn take_heaps(&mut self, recording: Option<HeapAnalysis>) {
        let is_first = self.heaps.recording().is_none();
        // An edit that leaves nothing to draw for a moment must not lose the place.
        if let Some(it) = recording.as_ref().filter(|it| !it.points.is_empty()) {
            let lengths = [it.points.len(), it.steps.len(), it.summaries.len()];
            for (timeline, length) in self.heaps.timelines.iter_mut().zip(lengths) {
                timeline.set_length(length as u64);
            }
        }
        self.heaps.recording.accept(&self.analysis.job, recording);
        if is_first {
            self.place_heaps();
            self.follow_steps();
        }
    }

    /// Starts at what is selected, or else at a loop, where the heaps tell most, or at the end.
    pub(super) fn place_heaps(&mut self) {
        let Some(recording) = self.heaps.recording().filter(|_| !self.heaps.is_placed) else {
            return;
        };
        let head = recording.points.iter().position(|point| point.is_loop_head);
        match self.selected().map(|it| it.location().clone()) {
            Some(location) => self.heaps.go_to(&location.file, location.line),
            None => {
                self.heaps.reduce(View::Heap, head.map_or(Move::Last, |it| Move::To(it as u64)))
            }
        }
    }
}
